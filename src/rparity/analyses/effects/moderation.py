"""Moderation: a predictor's slope at values of a variable that it interacts with."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import pandas as pd

from rparity.analyses.effects.moderator_values import Probes, probes_in_r
from rparity.base.checks import Proportion, Range, checked
from rparity.data import Frame, Label
from rparity.fitting import DAT, FIT, Fit
from rparity.fitting import capabilities as can
from rparity.fitting.sandwich_options import Cluster, Lag, Sandwich, Vcov
from rparity.fitting.wording import Wording
from rparity.results import Computation, Headed, description_of, with_facts
from rparity.runtime.jobs import run, run_aloud
from rparity.script import Code, Script, rcode

SlopedFit = Annotated[Fit, can.Slopes]
_SETUP, _INFERENCES, _PROBES, _LINES = map(Code, ("setup", "sets", "probes", "lines"))


class SimpleSlopes(Headed):
    """A predictor's slope at chosen values of a moderator."""

    _level: float
    _has_family: bool
    _of_model: Wording
    _by_emtrends: Code

    def _main(self) -> Computation:
        return Computation(self._script, "slopes", plain=(self._by_emtrends,))

    def _main_table(self) -> pd.DataFrame:
        return self.slopes()

    def slopes(self, *, exponentiate: bool = False) -> pd.DataFrame:
        """Give the predictor's slope at each value of the moderator.

        For a categorical predictor, each level is compared with the first.

        Args:
            exponentiate: Give ratios, such as odds ratios. `std_error` and `statistic` stay on the
                link scale.

        Returns:
            A table with a row for each `moderator_value`: `estimate`, `std_error`, `statistic`,
            `p_value`, `conf_low` and `conf_high`. `probe` says how the value was chosen.
        """
        facts: dict[str, Any] = {"method": self._of_model.link_scale() or None}
        if exponentiate:
            ratio = self._of_model.main_ratio()
            facts = {"estimate": ratio.name.lower() if ratio else "exp(b)"}
        plain = self._by_emtrends
        return self._table(
            "slopes", level=self._level, exponentiate=exponentiate, plain=plain, **facts
        )

    def lines(self, *, scale: Literal["response", "link"] = "response") -> pd.DataFrame:
        """Give the fitted line along the predictor at each value of the moderator, for a plot.

        The linear predictor is averaged over the other variables and the offset.

        Args:
            scale: "response" for the mean, or "link" for the linear predictor. An ordinal fit stays
                on its latent scale.

        Returns:
            A table with a row for each `moderator_value` and `predictor_value`, and the `estimate`
            with its pointwise confidence interval.
        """
        family = Code("fit$family") if self._has_family and scale == "response" else None
        query = rcode.call("simple_lines", _SETUP, _INFERENCES, _PROBES, self._level, family=family)
        return self._table(query, level=self._level)


class JohnsonNeyman(Headed):
    """The values of a moderator at which a predictor's slope is significant."""

    _main_query = rcode.call("significance_regions", _LINES, _SETUP)
    _level: float

    def boundaries(self, *, all_roots: bool = False) -> pd.DataFrame:
        """Give the values of the moderator at which the slope's significance changes.

        Args:
            all_roots: Also give those outside the observed range, which are marked `extrapolated`.

        Returns:
            A table with up to two rows for each slope: the `moderator_value`, and the slope there
            as `estimate`.
        """
        return self._table(rcode.call("region_boundaries", _LINES, all_roots))

    def regions(self) -> pd.DataFrame:
        """Divide the moderator's observed range at the boundaries.

        Returns:
            A table with a row for each region, from `moderator_low` to `moderator_high`: whether
            the slope is `significant`, its `sign`, and the number (`n`) and proportion (`share`) of
            the rows in the region.
        """
        return self._table(self._main_query)

    def glance(self) -> pd.DataFrame:
        """Summarize the region of significance.

        Returns:
            A table with a row for each slope: the moderator's observed range, `critical_value`,
            `n_boundaries`, and in `share_significant` the proportion of the rows in the region.
        """
        return self._table(rcode.call("region_glance", _LINES, _SETUP))

    def band(self, *, points: Annotated[int, Range(2, 10**6, closed=True)] = 101) -> pd.DataFrame:
        """Give the slope and its confidence band across the observed range, for a plot.

        Args:
            points: The number of evenly spaced values of the moderator.

        Returns:
            A table with a row for each `moderator_value`: `estimate`, `conf_low`, `conf_high` and
            whether the slope is `significant`.
        """
        return self._table(rcode.call("region_band", _LINES, points), level=self._level)


@checked
def simple_slopes(
    fit: SlopedFit,
    predictor: str,
    moderator: str,
    *,
    at: Probes = None,
    holding: Mapping[str, Label] | None = None,
    level: Proportion = 0.95,
    vcov: Vcov | None = None,
    cluster: Cluster | None = None,
    lag: Lag | None = None,
    data: Frame | None = None,
    repair: bool | None = None,
) -> SimpleSlopes:
    """Compute simple slopes: a predictor's slope at chosen values of a moderator.

    Each is a linear combination of the coefficients, on the scale of the linear predictor. It is
    tested with the fit's own covariance matrix and degrees of freedom.

    Args:
        fit: A fit in which the predictor and the moderator interact.
        predictor: The name of a column, or a variable as the formula writes it, such as
            "log(dose)".
        moderator: The name of a column, or a variable as the formula writes it. It may be numeric
            or categorical.
        at: The moderator's values: "sd" (the mean, and one SD either side), "percentiles" (the
            16th, 50th and 84th) or a list. The default is "sd", or each value of a categorical or
            two-valued moderator. They are computed from the fit's rows or cases. One outside the
            observed range is marked, with a warning.
        holding: Values for other variables, by name. A slope that depends on a variable that is not
            held is averaged over the fit's rows, with a warning.
        level: The confidence level of the intervals.
        vcov: Robust (sandwich) standard errors: "HC0" to "HC3", "newey_west" or "driscoll_kraay".
        cluster: The name of a column, or several, for cluster-robust standard errors.
        lag: The lag of Newey-West or Driscoll-Kraay standard errors. By default R chooses it.
        data: The original table, needed only if the fit was pickled without a column that is named
            here.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A `SimpleSlopes`. Its `slopes()` and `lines()` give tables.

    In R:
        `emmeans::emtrends(fit, moderator, predictor, at = at)`, where the slope depends on the
        moderator alone.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> found = rp.simple_slopes(rp.lm("mpg ~ wt * hp", cars), "wt", "hp")
        >>> found.slopes()[["probe", "moderator_value", "estimate", "std_error"]].round(2)
                 probe  moderator_value  estimate  std_error
        0  mean - 1 SD            78.12     -6.04       0.78
        1         mean           146.69     -4.13       0.53
        2  mean + 1 SD           215.25     -2.22       0.69
    """
    values, label = Code("setup$moderator$values"), Code("setup$moderator$label")
    slopes = rcode.call("simple_slopes_table", _SETUP, _INFERENCES, _PROBES, level)
    script = _with_setup(fit, predictor, moderator, holding, Sandwich(vcov, cluster, lag), data)
    probes = rcode.call("moderator_probes", values, probes_in_r(at), label, Code("setup$counts"))
    script = script.then(rcode.assign("probes", probes), rcode.assign("slopes", slopes))
    warnings, heading = _finish(fit, script, "Simple slopes", holding)
    has_family = fit.handle.terms_of(can.Slopes).scale == "link"
    wording = fit.handle.wording()
    plain = _by_emtrends(run(script, _PROBES).value, predictor, moderator, holding, level)
    return SimpleSlopes(
        script, warnings, fit.provenance, heading, level, has_family, wording, plain
    )


def _by_emtrends(
    probes: pd.DataFrame,
    predictor: str,
    moderator: str,
    holding: Mapping[str, Label] | None,
    level: float,
) -> Code:
    at = {moderator: probes["moderator_value"].tolist(), **(holding or {})}
    trends = rcode.call("emmeans::emtrends", FIT, moderator, predictor, at=at, data=DAT)
    found = rcode.call("marginal_rows", rcode.call("summary", trends, infer=True, level=level))
    labels = {str(name): values.tolist() for name, values in probes.items()}
    return rcode.call("new_table", Code(f"{found}[-1]"), term=predictor, **labels)


@checked
def johnson_neyman(
    fit: SlopedFit,
    predictor: str,
    moderator: str,
    *,
    simultaneous: bool = False,
    holding: Mapping[str, Label] | None = None,
    level: Proportion = 0.95,
    vcov: Vcov | None = None,
    cluster: Cluster | None = None,
    lag: Lag | None = None,
    data: Frame | None = None,
    repair: bool | None = None,
) -> JohnsonNeyman:
    """Find the Johnson-Neyman region: the values of a moderator at which a slope is significant.

    Args:
        fit: A fit in which the predictor and the moderator interact.
        predictor: The name of a column, or a variable as the formula writes it, such as
            "log(dose)".
        moderator: The name of a numeric column, or a variable as the formula writes it. The slope
            must be linear in it.
        simultaneous: Give Potthoff's simultaneous region, which holds at all values at once,
            instead of the pointwise one.
        holding: Values for other variables, by name. A slope that depends on a variable that is not
            held is averaged over the fit's rows, with a warning.
        level: The confidence level of the band. The significance level is 1 - level.
        vcov: Robust (sandwich) standard errors: "HC0" to "HC3", "newey_west" or "driscoll_kraay".
        cluster: The name of a column, or several, for cluster-robust standard errors.
        lag: The lag of Newey-West or Driscoll-Kraay standard errors. By default R chooses it.
        data: The original table, needed only if the fit was pickled without a column that is named
            here.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A `JohnsonNeyman`. Its `boundaries()`, `regions()`, `glance()` and `band()` give tables.

    In R:
        Base R has no single call. The boundaries are where the slope's t statistic, from
        `coef(fit)` and `vcov(fit)`, equals `qt((1 + level) / 2, df)` in absolute value.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> region = rp.johnson_neyman(rp.lm("mpg ~ wt * hp", cars), "wt", "hp")
        >>> region.regions()[["moderator_low", "moderator_high", "significant", "n"]].round(1)
           moderator_low  moderator_high  significant   n
        0           52.0           236.5         True  28
        1          236.5           335.0        False   4
    """
    script = _with_setup(fit, predictor, moderator, holding, Sandwich(vcov, cluster, lag), data)
    lines = rcode.call("slope_lines", _SETUP, _INFERENCES, level, simultaneous)
    script = script.then(rcode.assign("lines", lines))
    kind = "simultaneous" if simultaneous else "pointwise"
    title = f"Johnson-Neyman region ({kind}, {100 * level:g}%)"
    warnings, heading = _finish(fit, script, title, holding)
    return JohnsonNeyman(script, warnings, fit.provenance, heading, level)


def _with_setup(
    fit: Fit,
    predictor: str,
    moderator: str,
    holding: Mapping[str, Label] | None,
    asked: Sandwich,
    data: Frame | None,
) -> Script:
    script, covariance = fit.handle.covariance(asked, data)
    sets = rcode.call("model$parameters", FIT, covariance=covariance)
    setup = rcode.call("moderation_setup", FIT, DAT, predictor, moderator, holding=holding)
    return script.then(rcode.assign("setup", setup), rcode.assign("sets", sets))


def _finish(
    fit: Fit, script: Script, title: str, holding: Mapping[str, Label] | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Run it all. Returns its warnings, once raised, and a heading."""
    query = "c(setup$predictor$label, setup$moderator$label)"
    (predictor, moderator), warnings = run_aloud(script, query, fit.handle.script)
    held = {name: str(value) for name, value in (holding or {}).items()}
    label = description_of(fit).label
    with_facts(script, held=held, moderator=moderator)
    title += f" of {label(predictor)} by {label(moderator)}"
    lines = [title, f"{fit.handle.title}: {fit.formula}"]
    if holding:
        lines.append("Holding " + ", ".join(f"{label(n)} = {v}" for n, v in holding.items()))
    if fit.handle.terms_of(can.Slopes).scale != "outcome":
        lines.append("Slopes are on the scale of the linear predictor")
    return warnings, (*lines, *fit.handle.wording().of_df())
