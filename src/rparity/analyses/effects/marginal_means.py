"""Estimated marginal means and trends: the reference grid that emmeans is asked for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from rparity.analyses.effects.marginal_tables import GridResult, MarginalMeans, MarginalTrends
from rparity.analyses.terms.repeated_anova import RepeatedAnova
from rparity.base.checks import as_list, checked, describe
from rparity.base.numbers import capitalized, enumerated, significant
from rparity.data import Frame, Label, label
from rparity.errors import InputError, listing, require_known
from rparity.fitting import DAT, FIT, Fit
from rparity.fitting import capabilities as can
from rparity.fitting.sandwich_options import Cluster, Lag, Sandwich, Vcov
from rparity.results import Result, description_of, with_facts
from rparity.results.description import description_after
from rparity.runtime.jobs import run, run_aloud
from rparity.script import Code, Script, rcode

MarginalFit = Annotated[Fit, can.Grid]
Names = str | Sequence[str]
GridValues = Mapping[str, Label | Sequence[Label]]
Scale = Literal["link", "response"]
Averaging = Literal["equal", "proportional", "outer", "cells", "flat"]
Mode = Literal["cum_prob", "exc_prob", "mean_class", "count", "zero", "prob0"]
_Kind = TypeVar("_Kind", bound=GridResult)
_NO_PREDICTOR = ", which is not a column among the model's predictors"


@checked
def emmeans(
    fit: MarginalFit | RepeatedAnova,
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
        fit: A fitted model, a pooled one, or the result of `repeated_anova`.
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
        A `MarginalMeans`. Its `means()`, `contrasts()` and `joint_tests()` give tables.

    In R:
        `emmeans::emmeans(fit, specs, by)`. An `lmrob` fit is given as to `emmeans::qdrg`, a
        pooled fit as `with(imputations, model)`, and a repeated-measures ANOVA as its
        `lm(cells ~ between)` with `mult.levs`.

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
    asked = Sandwich(vcov, cluster, lag)
    if isinstance(fit, Fit):
        return grid.of_fit(MarginalMeans, fit, asked, data)
    if asked.is_asked or mode or data is not None:
        raise InputError("`mode`, `vcov`, `cluster`, `lag` and `data` apply only to a fit.")
    return grid.of_repeated(fit, repair)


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
        A `MarginalTrends`. Its `trends()`, `contrasts()` and `joint_tests()` give tables.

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
    return grid.of_fit(MarginalTrends, fit, Sandwich(vcov, cluster, lag), data)


@dataclass(frozen=True)
class _Grid:
    specs: list[str]
    by: list[str]
    at: GridValues
    scale: Scale | None
    mode: Mode | None
    weights: Averaging
    trend: str | None = None

    def of_fit(self, kind: type[_Kind], fit: Fit, asked: Sandwich, data: Frame | None) -> _Kind:
        script, covariance = fit.handle.covariance(asked, data)
        self._check_names(fit.handle.design.formula.predictor_columns())
        response, options = self._quantity(fit)
        call = rcode.call(
            "marginal_grid",
            FIT,
            DAT,
            **self._arguments(),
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
        if m := description_of(fit).n_imputations:
            said = [description_after(script).method, f"pooled over {m} imputations"]
            with_facts(script, method=", ".join(filter(None, said)))
        quantity = wording.quantity or "response"
        scale = f"On the scale of the {quantity if response else 'linear predictor'}"
        scale += f" ({self.mode})" if self.mode else ""
        scale += f", pooled over {m} imputations" * bool(m)
        lines = [f"{fit.handle.title}: {fit.formula}", scale, *wording.of_df()]
        plain = self._plain_call(is_by_satterthwaite=wording.df == "Satterthwaite")
        return self._result(kind, fit, script, lines, response, plain)

    def of_repeated(self, anova: RepeatedAnova, repair: bool | None) -> MarginalMeans:
        self._check_names(list(run(anova._script, "unname(found$names)").value))
        call = rcode.call("repeated_grid", Code("found"), **self._arguments())
        lines = [rcode.assign("repair", repair is not False), rcode.assign("means", call)]
        method = "from the multivariate model, which does not assume sphericity"
        script = with_facts(anova._script.then(*lines), method=method)
        return self._result(
            MarginalMeans, anova, script, [anova._heading()[0], capitalized(method)]
        )

    def _arguments(self) -> dict[str, object]:
        at = {name: values_in_r(name, values) for name, values in self.at.items()}
        named = {"specs": self.specs, "by": self.by, "at": at, "weights": self.weights}
        return {name: value or None for name, value in named.items()}

    def _result(
        self,
        kind: type[_Kind],
        of: Result,
        script: Script,
        lines: list[str],
        response: bool = False,
        plain: Code | None = None,
    ) -> _Kind:
        """`script` binds `means`. `lines` name the model and the scale."""
        others, warnings = run_aloud(script, "marginal_description(means)", of._script)
        averaged, held, values, column, (is_geometric,) = map(list, others)
        with_facts(script, averaged_over=tuple(averaged), held=self._held(held, values))
        if column and isinstance(of, Fit):
            is_mean = of.handle.has(can.Means) and of.handle.terms_of(can.Means) == can.Means()
            is_geometric = bool(is_geometric and is_mean)
            with_facts(script, back_transformed=column[0], is_geometric=is_geometric)
            lines = [*lines, f"Outcome: {description_after(script).outcome_in_words()}"]
        named = description_of(of).label
        title = f"Marginal trends in {named(self.trend)}" if self.trend else "Marginal means"
        conditions = map(capitalized, description_after(script).conditions_in_words())
        heading = (title, *lines[:2], *conditions, *lines[2:])
        named_in = (self.specs, self.by, self.trend)
        return kind(script, warnings, of.provenance, heading, response, *named_in, plain)

    def _plain_call(self, is_by_satterthwaite: bool) -> Code:
        names = {"specs": self.specs or "1", "by": self.by or None}
        at = {name: rcode.call("unlist", values_in_r(name, v)) for name, v in self.at.items()}
        given = {"var": self.trend, "at": at or None, "weights": self.weights, "data": DAT}
        given |= {"lmer.df": "satterthwaite"} if is_by_satterthwaite else {}
        function = "emmeans::emtrends" if self.trend else "emmeans::emmeans"
        return rcode.call(function, FIT, **names, **given)

    def _held(self, names: list[str], values: list[float]) -> dict[str, str]:
        """The covariates at their means, and what `at` sets that the rows do not show."""
        held = {name: significant(value, 4) for name, value in zip(names, values, strict=True)}
        return held | {
            name: enumerated([label(value) for value in _listed(given)])
            for name, given in self.at.items()
            if name not in self.specs + self.by
        }

    def _check_names(self, predictors: list[str]) -> None:
        given = {"specs": self.specs, "by": self.by, "at": self.at, "var": as_list(self.trend)}
        for argument, names in given.items():
            require_known(names, predictors, f"`{argument}` names", _NO_PREDICTOR)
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
    predictors = fit.handle.design.formula.predictor_columns()
    require_known(names, predictors, f"`{argument}` names", _NO_PREDICTOR)


def _listed(values: Label | Sequence[Label]) -> list[Any]:
    is_several = isinstance(values, Iterable) and not isinstance(values, str)
    return list(values) if is_several else [values]  # type: ignore[arg-type]


def values_in_r(name: str, values: Label | Sequence[Label]) -> Code:
    if not (listed := _listed(values)):
        raise InputError(f"`at` has no value for {name!r}.")
    return rcode.call("list", *listed)
