"""Estimated marginal means, their contrasts and trends, through emmeans."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

import pandas as pd

from rparity.base.checks import Proportion, Seed, as_list, checked, describe
from rparity.base.numbers import capitalized, enumerated, significant
from rparity.data import Frame, Label, label
from rparity.errors import InputError, listing, require_known
from rparity.fitting import DAT, FIT, Fit
from rparity.fitting import capabilities as can
from rparity.fitting.contrasts import ContrastMatrix
from rparity.fitting.sandwich_options import Cluster, Lag, Sandwich, Vcov
from rparity.results import Computation, Headed, description_of, with_facts
from rparity.results.description import description_after
from rparity.runtime.jobs import run, run_aloud
from rparity.script import Code, Script, rcode

MarginalFit = Annotated[Fit, can.Grid]
Names = str | Sequence[str]
GridValues = Mapping[str, Label | Sequence[Label]]
Scale = Literal["link", "response"]
Averaging = Literal["equal", "proportional", "outer", "cells", "flat"]
Mode = Literal["cum_prob", "exc_prob", "mean_class", "count", "zero", "prob0"]
Family = Literal[
    "pairwise", "revpairwise", "trt_vs_ctrl", "consec", "poly", "eff", "del_eff", "mean_chg",
    "helmert",
]  # fmt: skip
Adjustment = Literal[
    "none", "tukey", "dunnettx", "sidak", "scheffe", "bonferroni", "holm", "hochberg", "hommel",
    "BH", "BY", "fdr", "mvt",
]  # fmt: skip
_Kind = TypeVar("_Kind", bound="GridResult")
_MEANS = Code("means")
_MOST_PAIRS = 10_000


class GridResult(Headed):
    """Estimates over a reference grid. Its script binds `means`."""

    _on_response: bool
    _grid: "_Grid"
    _is_by_satterthwaite: bool

    def _plain(self, level: float, adjust: str | None, **contrast: object) -> tuple[Code, ...]:
        """The same table by emmeans' own calls."""
        grid, scale = self._grid, "response" if self._on_response else None
        names = {"specs": grid.specs or "1", "by": grid.by or None}
        at = {name: rcode.call("unlist", values_in_r(name, v)) for name, v in grid.at.items()}
        given = {"var": grid.trend, "at": at or None, "weights": grid.weights, "data": DAT}
        given |= {"lmer.df": "satterthwaite"} if self._is_by_satterthwaite else {}
        function = "emmeans::emtrends" if grid.trend else "emmeans::emmeans"
        found = rcode.call(function, FIT, **names, **given)
        found = rcode.call("emmeans::contrast", found, **contrast) if contrast else found
        found = rcode.call("summary", found, infer=True, level=level, adjust=adjust, type=scale)
        names["specs"] = grid.specs or None
        return (rcode.call("marginal_rows", found, **names, contrasts=bool(contrast) or None),)

    def _estimates(
        self, level: float = 0.95, adjust: str = "none", seed: int = 42, across_groups: bool = False
    ) -> Code:
        given = {"seed": seed, "across_groups": across_groups or None}
        return rcode.call("marginal_estimates", _MEANS, level, adjust, **given)

    def contrasts(
        self,
        method: Family | ContrastMatrix = "pairwise",
        *,
        reference: Label | None = None,
        adjust: Adjustment | None = None,
        across_groups: bool = False,
        differences: bool = False,
        interaction: bool | Sequence[Family] = False,
        level: Proportion = 0.95,
        seed: Seed = 42,
    ) -> pd.DataFrame:
        """Compare the estimates within each `by` group, as `emmeans::contrast` does.

        Args:
            method: One of the contrast methods of emmeans, or your own contrasts by name, each a
                mapping from levels to weights. Levels are written as in the column `level`, and one
                that is left out has weight 0.
            reference: The level that "trt_vs_ctrl" compares the others with. By default, the first.
            adjust: The adjustment for multiple comparisons. By default it is the method's own, such
                as Tukey's for "pairwise".
            across_groups: Adjust for the tests of all the groups together, as `summary(by = NULL)`
                does in R.
            differences: With scale="response", compare by differences, as after `regrid` in R.
                Otherwise a log or logit scale that is transformed back gives ratios.
            interaction: Give interaction contrasts. True applies `method` along each factor of
                `specs` in turn, and a list names a method for each. As in R, they are not adjusted
                unless you ask.
            level: The confidence level of the intervals.
            seed: The seed of R's random number generator, for the adjustment "mvt".

        Returns:
            A table with a row for each `contrast` in each `by` group: `estimate`, `std_error`,
            `df`, `statistic`, `p_value`, `conf_low`, `conf_high`, and the `adjust` applied.

        Examples:
            >>> import rparity as rp
            >>> looms = rp.datasets.load("datasets::warpbreaks")
            >>> means = rp.emmeans(rp.lm("breaks ~ wool + tension", looms), "tension")
            >>> means.contrasts()[["contrast", "estimate", "p_value", "adjust"]].round(3)
              contrast  estimate  p_value adjust
            0    L - M    10.000    0.034  tukey
            1    L - H    14.722    0.001  tukey
            2    M - H     4.722    0.447  tukey
        """
        families = [method] * interaction if isinstance(interaction, bool) else list(interaction)
        if families and (reference is not None or not isinstance(method, str)):
            raise InputError("`interaction` takes families of contrasts, and no `reference`.")
        if not isinstance(interaction, bool) and (method != "pairwise" or not families):
            raise InputError("List a family for each factor in `interaction`, and no `method`.")
        if reference is not None and method != "trt_vs_ctrl":
            raise InputError('`reference` applies only with method="trt_vs_ctrl".')
        if differences and not self._on_response:
            raise InputError('`differences` applies only to estimates with scale="response".')
        if all(family in ("pairwise", "revpairwise") for family in families or [method]):
            self._check_pairs()
        query = rcode.call(
            "marginal_contrasts",
            _MEANS,
            _method_in_r(method),
            reference=reference,
            adjust=adjust,
            across_groups=across_groups or None,
            level=level,
            differences=differences,
            seed=seed,
            interaction=list(map(_method_in_r, families)) or None,
        )
        plain = self._plain(level, adjust, method=_method_in_r(method), ref=reference)
        # A ratio of ratios is not a hazard ratio.
        own: dict[str, Any] = {"estimate": ""} if families else {}
        if trend := self._grid.trend:
            own["estimate"] = f"contrast of the slopes of {description_of(self).label(trend)}"
        return self._table(query, level=level, plain=plain, **own)

    def _check_pairs(self) -> None:
        """The estimates are computed only if the size of the grid does not settle it."""
        if math.comb(int(run(self._script, "nrow(means$grid@grid)").value[0]), 2) <= _MOST_PAIRS:
            return
        levels = self._shown()["level"]
        if (pairs := len(levels) * (levels.nunique() - 1) // 2) > _MOST_PAIRS:
            raise InputError(
                f"There are {pairs:,} pairs of estimates to compare; the limit is {_MOST_PAIRS:,}. "
                'Keep fewer levels with `at`, or use a `method` such as "trt_vs_ctrl" or "eff".'
            )

    def _main(self) -> Computation:
        return Computation(self._script, self._estimates(), plain=self._plain(0.95, "none"))


def _method_in_r(method: str | ContrastMatrix) -> object:
    if isinstance(method, str):
        return method if method == "mean_chg" else method.replace("_", ".")
    if not method or not all(any(weights.values()) for weights in method.values()):
        raise InputError("`method` needs at least one contrast, each with a weight other than 0.")
    return {name: {label(k): v for k, v in weights.items()} for name, weights in method.items()}


class MarginalMeans(GridResult):
    """Estimated marginal means."""

    def means(
        self,
        *,
        level: Proportion = 0.95,
        adjust: Adjustment = "none",
        across_groups: bool = False,
        seed: Seed = 42,
    ) -> pd.DataFrame:
        """Give the estimated marginal means. Each is tested against zero on the link scale.

        Args:
            level: The confidence level of the intervals.
            adjust: The adjustment for multiple comparisons within each `by` group.
            across_groups: Adjust for the tests of all the groups together, as `summary(by = NULL)`
                does in R.
            seed: The seed of R's random number generator, for the adjustment "mvt".

        Returns:
            A table with a row for each `level` in each `by` group: `estimate`, `std_error`, `df`,
            `statistic`, `p_value`, `conf_low` and `conf_high`.
        """
        query = self._estimates(level, adjust, seed, across_groups)
        return self._table(query, level=level, plain=self._plain(level, adjust))


class MarginalTrends(GridResult):
    """Estimated marginal slopes."""

    def trends(
        self,
        *,
        level: Proportion = 0.95,
        adjust: Adjustment = "none",
        across_groups: bool = False,
        seed: Seed = 42,
    ) -> pd.DataFrame:
        """Give the estimated marginal slopes. Each is tested against zero.

        Args:
            level: The confidence level of the intervals.
            adjust: The adjustment for multiple comparisons within each `by` group.
            across_groups: Adjust for the tests of all the groups together, as `summary(by = NULL)`
                does in R.
            seed: The seed of R's random number generator, for the adjustment "mvt".

        Returns:
            A table with a row for each `level` in each `by` group: `estimate`, `std_error`, `df`,
            `statistic`, `p_value`, `conf_low` and `conf_high`.
        """
        query = self._estimates(level, adjust, seed, across_groups)
        return self._table(query, level=level, plain=self._plain(level, adjust))


@checked
def emmeans(
    fit: MarginalFit,
    specs: Names = (),
    *,
    by: Names = (),
    at: GridValues | None = None,
    scale: Scale | None = None,
    mode: Mode | None = None,
    weights: Averaging = "equal",
    vcov: Vcov | None = None,
    cluster: Cluster | None = None,
    lag: Lag | None = None,
    data: Frame | None = None,
    repair: bool | None = None,
) -> MarginalMeans:
    """Compute estimated marginal means: predictions averaged over the other factors' levels.

    They are also called least-squares means or adjusted means. A quantile regression keeps its own
    standard errors. A name or a level in `at` that the model does not have is refused.

    Args:
        fit: A fitted model.
        specs: The names of the columns whose levels get a mean each. With none, the overall mean.
        by: The names of columns whose levels form separate groups of means, contrasts and
            adjustments.
        at: Values or levels for any predictor, by name. Otherwise a numeric predictor, or the
            variable of an offset, is held at its mean, or at both its values if it has two.
        scale: "response" transforms the means back after averaging, from the link and from an
            outcome such as log(y). An ordinal fit then gives each category's probability. The
            default is "link", but "response" for a multinomial or two-part fit.
        mode: Another quantity: "cum_prob", "exc_prob" or "mean_class" of an ordinal fit, or
            "count", "zero" or "prob0" of a two-part fit.
        weights: How the levels that are averaged over are weighted, as in emmeans: equally, or by
            their frequencies in one of several ways.
        vcov: Robust (sandwich) standard errors: "HC0" to "HC3", "newey_west" or "driscoll_kraay".
        cluster: The name of a column, or several, for cluster-robust standard errors.
        lag: The lag of Newey-West or Driscoll-Kraay standard errors. By default R chooses it.
        data: The original table, needed only if the fit was pickled without a column that is named
            here.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A `MarginalMeans`. Its `means()` and `contrasts()` give tables.

    In R:
        `emmeans::emmeans(fit, specs, by)`. An `lmrob` fit is given as to `emmeans::qdrg`.

    Examples:
        >>> import rparity as rp
        >>> looms = rp.datasets.load("datasets::warpbreaks")
        >>> means = rp.emmeans(rp.lm("breaks ~ wool + tension", looms), "tension")
        >>> means.means()[["level", "estimate", "conf_low", "conf_high"]].round(1)
          level  estimate  conf_low  conf_high
        0     L      36.4      30.9       41.9
        1     M      26.4      20.9       31.9
        2     H      21.7      16.2       27.2
    """
    grid = _Grid(as_list(specs), as_list(by), at or {}, scale, mode, weights)
    return grid.estimate(
        MarginalMeans, fit, *fit.handle.covariance(Sandwich(vcov, cluster, lag), data)
    )


@checked
def emtrends(
    fit: MarginalFit,
    var: str,
    specs: Names = (),
    *,
    by: Names = (),
    at: GridValues | None = None,
    scale: Scale | None = None,
    mode: Mode | None = None,
    weights: Averaging = "equal",
    vcov: Vcov | None = None,
    cluster: Cluster | None = None,
    lag: Lag | None = None,
    data: Frame | None = None,
    repair: bool | None = None,
) -> MarginalTrends:
    """Compute estimated marginal slopes of a numeric predictor, at the levels of other ones.

    A slope is the difference over a thousandth of the predictor's range, taken at its mean.

    Args:
        fit: A fitted model.
        var: The name of the numeric predictor's column.
        specs: The names of the columns whose levels get a slope each. With none, the overall slope.
        by: The names of columns whose levels form separate groups of slopes, contrasts and
            adjustments.
        at: Values or levels for any predictor, by name, including `var`.
        scale: "link" gives slopes of the linear predictor, and "response" slopes of the mean
            itself, as after `regrid` in R. The default is "link", but "response" for a multinomial
            or two-part fit.
        mode: The slope of another quantity: "cum_prob", "exc_prob" or "mean_class" of an ordinal
            fit, or "count", "zero" or "prob0" of a two-part fit.
        weights: How the levels that are averaged over are weighted, as in emmeans: equally, or by
            their frequencies in one of several ways.
        vcov: Robust (sandwich) standard errors: "HC0" to "HC3", "newey_west" or "driscoll_kraay".
        cluster: The name of a column, or several, for cluster-robust standard errors.
        lag: The lag of Newey-West or Driscoll-Kraay standard errors. By default R chooses it.
        data: The original table, needed only if the fit was pickled without a column that is named
            here.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A `MarginalTrends`. Its `trends()` and `contrasts()` give tables.

    In R:
        `emmeans::emtrends(fit, specs, var, by = by)`

    Examples:
        >>> import rparity as rp
        >>> flowers = rp.datasets.load("datasets::iris")
        >>> fit = rp.lm("Sepal.Length ~ Petal.Length * Species", flowers)
        >>> slopes = rp.emtrends(fit, "Petal.Length", "Species")
        >>> slopes.trends()[["level", "estimate", "std_error"]].round(3)
                level  estimate  std_error
        0      setosa     0.542      0.277
        1  versicolor     0.828      0.102
        2   virginica     0.996      0.087
    """
    grid = _Grid(as_list(specs), as_list(by), at or {}, scale, mode, weights, var)
    return grid.estimate(
        MarginalTrends, fit, *fit.handle.covariance(Sandwich(vcov, cluster, lag), data)
    )


@dataclass(frozen=True)
class _Grid:
    specs: list[str]
    by: list[str]
    at: GridValues
    scale: Scale | None
    mode: Mode | None
    weights: Averaging
    trend: str | None = None

    def estimate(
        self, kind: type[_Kind], fit: Fit, script: Script, covariance: Code | None
    ) -> _Kind:
        self._check_names(fit)
        response, options = self._quantity(fit)
        call = rcode.call(
            "marginal_grid",
            FIT,
            DAT,
            specs=self.specs or None,
            by=self.by or None,
            at={name: values_in_r(name, values) for name, values in self.at.items()} or None,
            weights=self.weights,
            response=response,
            options=options,
            parameters=covariance and rcode.call("model$parameters", FIT, covariance),
            trend=self.trend,
        )
        script = script.then(rcode.assign("means", call))
        wording = fit.handle.wording()
        ratio = wording.main_ratio()
        with_facts(script, ratio=ratio.name.lower() if ratio else "")
        if response and wording.quantity:
            with_facts(script, method=f"on the scale of the {wording.quantity}")
        if not response and (link_scale := wording.link_scale()):
            with_facts(script, method=link_scale)
        others, warnings = run_aloud(script, "marginal_description(means)", fit.handle.script)
        averaged, held, values = map(list, others)
        with_facts(script, averaged_over=tuple(averaged), held=self._held(held, values))
        quantity = wording.quantity or "response"
        scale = f"On the scale of the {quantity if response else 'linear predictor'}"
        scale += f" ({self.mode})" if self.mode else ""
        named = description_of(fit).label
        title = f"Marginal trends in {named(self.trend)}" if self.trend else "Marginal means"
        model = f"{fit.handle.title}: {fit.formula}"
        conditions = map(capitalized, description_after(script).conditions_in_words())
        lines = (title, model, scale, *conditions, *wording.of_df())
        by_satterthwaite = wording.df == "Satterthwaite"
        return kind(script, warnings, fit.provenance, lines, response, self, by_satterthwaite)

    def _held(self, names: list[str], values: list[float]) -> dict[str, str]:
        """The covariates at their means, and what `at` sets that the rows do not show."""
        held = {name: significant(value, 4) for name, value in zip(names, values, strict=True)}
        return held | {
            name: enumerated([label(value) for value in _listed(given)])
            for name, given in self.at.items()
            if name not in self.specs + self.by
        }

    def _check_names(self, fit: Fit) -> None:
        given = {"specs": self.specs, "by": self.by, "at": self.at, "var": as_list(self.trend)}
        for argument, names in given.items():
            require_predictors(fit, names, argument)
        named = self.specs + self.by
        if repeated := {name for name in named if named.count(name) > 1}:
            raise InputError(f"{listing(sorted(repeated))} is named twice in `specs` and `by`.")

    def _quantity(self, fit: Fit) -> can.Quantity:
        grid = fit.handle.terms_of(can.Grid)
        if self.mode not in (None, *grid.modes):
            advice = f" Its modes are {listing(grid.modes)}." if grid.modes else ""
            raise InputError(f"mode={self.mode!r} does not apply to {describe(type(fit))}.{advice}")
        return grid.quantity(self.scale, self.mode)


def require_predictors(fit: Fit, names: Iterable[str], argument: str) -> None:
    fault = ", which is not a column among the model's predictors"
    require_known(
        names, fit.handle.design.formula.predictor_columns(), f"`{argument}` names", fault
    )


def _listed(values: Label | Sequence[Label]) -> list[Any]:
    is_several = isinstance(values, Iterable) and not isinstance(values, str)
    return list(values) if is_several else [values]  # type: ignore[arg-type]


def values_in_r(name: str, values: Label | Sequence[Label]) -> Code:
    if not (listed := _listed(values)):
        raise InputError(f"`at` has no value for {name!r}.")
    return rcode.call("list", *listed)
