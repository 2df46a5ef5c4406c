"""Moderation: a predictor's slope at values of a variable that it interacts with."""

from collections.abc import Mapping
from typing import Annotated, Literal

import pandas as pd

from rparity.analyses.effects.moderator_values import Probes, probes_in_r
from rparity.base.checks import Proportion, Range, checked
from rparity.data import Frame, Label
from rparity.fitting import DAT, FIT, Fit
from rparity.fitting import capabilities as can
from rparity.fitting.sandwich_options import Cluster, Lag, Sandwich, Vcov
from rparity.results import Computation, Headed, description_of
from rparity.runtime.jobs import run, run_aloud
from rparity.script import Code, Script, rcode

SlopedFit = Annotated[Fit, can.Slopes]
_SETUP, _INFERENCES, _PROBES, _LINES = map(Code, ("setup", "sets", "probes", "lines"))


class SimpleSlopes(Headed):
    """A predictor's slope at chosen values of a moderator."""

    _level: float
    _has_family: bool
    _quantity: str
    _by_emtrends: Code

    def _main(self) -> Computation:
        return Computation(self._script, "slopes", plain=(self._by_emtrends,))

    def slopes(self, *, exponentiate: bool = False) -> pd.DataFrame:
        """A row for each probe, and for a categorical predictor each level against the first.

        Args:
            exponentiate: Ratios; `std_error` and `statistic` stay on the link scale.
        """
        plain = self._by_emtrends
        return self._table("slopes", level=self._level, exponentiate=exponentiate, plain=plain)

    def lines(self, *, scale: Literal["response", "link"] = "response") -> pd.DataFrame:
        """The fitted line along the predictor at each probe, with pointwise limits, for a plot.

        The linear predictor is averaged over the other variables and the offset.

        Args:
            scale: That of the mean or of the linear predictor. An ordinal fit has the latent one.
        """
        family = Code("fit$family") if self._has_family and scale == "response" else None
        query = rcode.call("simple_lines", _SETUP, _INFERENCES, _PROBES, self._level, family=family)
        return self._table(query, level=self._level)


class JohnsonNeyman(Headed):
    """The values of a moderator at which a predictor's slope is significant."""

    _main_query = rcode.call("significance_regions", _LINES, _SETUP)
    _level: float

    def boundaries(self, *, all_roots: bool = False) -> pd.DataFrame:
        """The moderator's values at which significance changes (none to two), with the slope there.

        Args:
            all_roots: Also those outside the observed range, which are marked `extrapolated`.
        """
        return self._table(rcode.call("region_boundaries", _LINES, all_roots))

    def regions(self) -> pd.DataFrame:
        """The stretches of the observed range between boundaries, with their shares of rows."""
        return self._table(self._main_query)

    def glance(self) -> pd.DataFrame:
        """The observed range, the critical value, and the share of rows in the region."""
        return self._table(rcode.call("region_glance", _LINES, _SETUP))

    def band(self, *, points: Annotated[int, Range(2, 10**6, closed=True)] = 101) -> pd.DataFrame:
        """The slope with its confidence band across the observed range, for a plot.

        Args:
            points: The number of evenly spaced values of the moderator.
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
    """The slope of a predictor at values of a moderator, on the scale of the linear predictor.

    Each is a sum of coefficients, tested with the fit's own covariance and degrees of freedom.
    Where the slope depends on the moderator alone, it is that of `emmeans::emtrends`.

    Args:
        fit: A fit in which the two interact.
        predictor: A column, or a variable as the formula writes it, such as "log(dose)".
        moderator: Likewise; numeric or categorical.
        at: "sd" (the mean and one SD either side), "percentiles" (16, 50, 84) or values. By default
            "sd", or each value of a categorical or two-valued moderator. They come from the fit's
            rows or cases; one outside the data is marked and warned of.
        holding: Values for other variables. A slope that depends on any that is not held is
            averaged over the fit's rows, with a warning.
        level: The coverage of the limits.
        vcov: A sandwich covariance, as in the fit's `coefficients`.
        cluster: A column or several, for clustered errors as in `coefficients`.
        lag: Newey and West's lag, or Driscoll and Kraay's; by default R chooses it.
        data: The table again, for a fit that was pickled without the column `cluster`.
        repair: By default the fit's. False gives R's raw answer.
    """
    values, label = Code("setup$moderator$values"), Code("setup$moderator$label")
    slopes = rcode.call("simple_slopes_table", _SETUP, _INFERENCES, _PROBES, level)
    script = _with_setup(
        fit,
        predictor,
        moderator,
        holding,
        fit.handle.covariance(Sandwich(vcov, cluster, lag), data),
    ).then(
        rcode.assign(
            "probes",
            rcode.call("moderator_probes", values, probes_in_r(at), label, Code("setup$counts")),
        ),
        rcode.assign("slopes", slopes),
    )
    warnings, heading = _finish(fit, script, "Simple slopes", holding)
    has_family = fit.handle.terms_of(can.Slopes).scale == "link"
    quantity = fit.handle.wording().quantity
    plain = _by_emtrends(run(script, _PROBES).value, predictor, moderator, holding, level)
    return SimpleSlopes(
        script, warnings, fit.provenance, heading, level, has_family, quantity, plain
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
    """The Johnson-Neyman region: the values of a moderator at which a slope is significant.

    Args:
        fit: A fit in which the two interact.
        predictor: A column, or a variable as the formula writes it, such as "log(dose)".
        moderator: Likewise; numeric, and such that the slope is a straight line in it.
        simultaneous: Potthoff's region, which holds at all values at once, not at each alone.
        holding: Values for other variables, as in `simple_slopes`.
        level: The band's coverage; the tests are at 1 - level.
        vcov: A sandwich covariance, as in the fit's `coefficients`.
        cluster: A column or several, for clustered errors as in `coefficients`.
        lag: Newey and West's lag, or Driscoll and Kraay's; by default R chooses it.
        data: The table again, for a fit that was pickled without the column `cluster`.
        repair: By default the fit's. False gives R's raw answer.
    """
    script = _with_setup(
        fit,
        predictor,
        moderator,
        holding,
        fit.handle.covariance(Sandwich(vcov, cluster, lag), data),
    )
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
    found: tuple[Script, Code | None],
) -> Script:
    script, covariance = found
    sets = rcode.call("model$parameters", FIT, covariance=covariance)
    setup = rcode.call("moderation_setup", FIT, DAT, predictor, moderator, holding=holding)
    return script.then(rcode.assign("setup", setup), rcode.assign("sets", sets))


def _finish(
    fit: Fit, script: Script, title: str, holding: Mapping[str, Label] | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Run it all. Returns its warnings, once raised, and a heading."""
    query = "c(setup$predictor$label, setup$moderator$label)"
    (predictor, moderator), warnings = run_aloud(script, query, fit.handle.script)
    label = description_of(fit).label
    title += f" of {label(predictor)} by {label(moderator)}"
    lines = [title, f"{fit.handle.title}: {fit.formula}"]
    if holding:
        lines.append("Holding " + ", ".join(f"{label(n)} = {v}" for n, v in holding.items()))
    if fit.handle.terms_of(can.Slopes).scale != "outcome":
        lines.append("Slopes are on the scale of the linear predictor")
    return warnings, (*lines, *fit.handle.wording().of_df())
