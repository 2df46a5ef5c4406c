"""Slopes, comparisons and predictions averaged over a fit's rows, as in marginaleffects."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import pandas as pd

from rparity.analyses.effects.marginal_means import (
    GridValues,
    Names,
    require_predictors,
    values_in_r,
)
from rparity.base.checks import Proportion, as_list, checked
from rparity.data import Frame, Label, Snapshot
from rparity.errors import DataError, InputError
from rparity.fitting import DAT, FIT, Fit
from rparity.fitting import capabilities as can
from rparity.fitting.sandwich_options import Cluster, Df, Lag, Sandwich, Vcov
from rparity.formula import syntax
from rparity.results import table
from rparity.script import Code, rcode

AveragedFit = Annotated[Fit, can.Means]
Change = (
    Literal["reference", "pairwise", "sequential", "sd", "2sd", "iqr", "minmax"]
    | float
    | Sequence[Label]
)

_STEPS = syntax.LOGIC | {"cut", "floor", "ceiling", "round", "trunc", "signif", "sign", "%/%"}
_STEPS |= {"as.integer", "factor", "as.factor", "ordered", "interaction"}
_BARE = {"I", "("}
_POLYNOMIAL = _BARE | {"+", "-", "*", "scale", "poly"}


@checked
def avg_slopes(
    fit: AveragedFit,
    variables: Names = (),
    *,
    by: Names = (),
    at: GridValues | None = None,
    level: Proportion = 0.95,
    vcov: Vcov | None = None,
    cluster: Cluster | None = None,
    lag: Lag | None = None,
    prewhite: bool | None = None,
    df: Df | None = None,
    data: Frame | None = None,
    repair: bool | None = None,
) -> pd.DataFrame:
    """Compute average marginal effects on the response scale.

    They are effects on what the fit's `predict` gives: for a Cox model the relative hazard, and for
    `survreg` the median time. A factor or a 0/1 column gets the difference from its first level.
    The tests are t tests where the model's own are.

    Standard errors are by the delta method, with derivatives that do not depend on the
    predictors' units. As repairs, case weights, binomial trials and sampling weights count in the
    average, and an effect that is not estimable is missing.

    Args:
        fit: A fitted model. The printed table says what is predicted.
        variables: The names of the predictors' columns. By default, all of them.
        by: The names of columns, in the model or not, within whose groups the rows are averaged.
        at: Values by predictor, such as `{"age": [30, 60]}`. Every row is given each in turn.
        level: The confidence level of the intervals.
        vcov: Robust (sandwich) standard errors: "HC0" to "HC3", "newey_west" or "driscoll_kraay".
        cluster: The name of a column, or several, for cluster-robust standard errors.
        lag: The lag of Newey-West or Driscoll-Kraay standard errors. By default R chooses it.
        prewhite: False computes Newey-West standard errors without prewhitening, as Stata does.
        df: The degrees of freedom of the tests and confidence intervals, in place of the model's.
            inf gives z tests, which are the default of marginaleffects.
        data: The original table, needed only if the fit was pickled without a column that is named
            here.
        repair: False gives the numbers of marginaleffects itself, without any repair. By default,
            the fit's setting.

    Returns:
        A table with a row for each `term`, `contrast` and `by` group: `estimate`, `std_error`,
        `statistic`, `p_value`, `conf_low` and `conf_high`.

    In R:
        `marginaleffects::avg_slopes(fit, variables, df = df)`, with `type = "risk"` for a Cox
        model.

    Examples:
        >>> import rparity as rp
        >>> births = rp.datasets.load("MASS::birthwt")
        >>> fit = rp.glm("low ~ lwt + smoke", births, family="binomial")
        >>> rp.avg_slopes(fit)[["term", "contrast", "estimate", "std_error"]].round(4)
            term contrast  estimate  std_error
        0    lwt    dY/dX   -0.0027     0.0012
        1  smoke    1 - 0    0.1431     0.0693
    """
    changed = [_variable(fit, name) for name in _predictors(fit, as_list(variables))]
    errors = (Sandwich(vcov, cluster, lag, prewhite), data, df)
    return _averages(fit, "Average slopes", "slope", changed, by, at, level, errors)


@checked
def avg_comparisons(
    fit: AveragedFit,
    variables: Names | Mapping[str, Change] = (),
    *,
    comparison: Literal["difference", "ratio", "lnratio", "lnor"] = "difference",
    exponentiate: bool = False,
    by: Names = (),
    at: GridValues | None = None,
    level: Proportion = 0.95,
    vcov: Vcov | None = None,
    cluster: Cluster | None = None,
    lag: Lag | None = None,
    prewhite: bool | None = None,
    df: Df | None = None,
    data: Frame | None = None,
    repair: bool | None = None,
) -> pd.DataFrame:
    """Compare the average predictions at two values of a predictor.

    For a probability these are risk differences and risk ratios. Standard errors are by the delta
    method. As repairs, case weights, binomial trials and sampling weights count in the average, and
    a comparison that is not estimable is missing.

    Args:
        fit: A fitted model. The printed table says what is predicted.
        variables: The names of the predictors' columns; by default, all of them. A numeric one
            rises by 1, and a factor's levels are compared with its first. A mapping gives another
            change: two values, of which the lower number is the base; for a number, a step, "sd",
            "2sd", "iqr" or "minmax"; for a factor, "pairwise" or "sequential".
        comparison: How the two averages are compared. A "ratio" is tested against 1, as by
            `hypothesis = 1` in R. Its logarithm, "lnratio", with `exponentiate`, has a better
            confidence interval. "lnor" is the log odds ratio.
        exponentiate: Turn "lnratio" or "lnor" into a ratio. `std_error` stays on the log scale.
        by: The names of columns, in the model or not, within whose groups the rows are averaged.
        at: Values by predictor, such as `{"age": [30, 60]}`. Every row is given each in turn.
        level: The confidence level of the intervals.
        vcov: Robust (sandwich) standard errors: "HC0" to "HC3", "newey_west" or "driscoll_kraay".
        cluster: The name of a column, or several, for cluster-robust standard errors.
        lag: The lag of Newey-West or Driscoll-Kraay standard errors. By default R chooses it.
        prewhite: False computes Newey-West standard errors without prewhitening, as Stata does.
        df: The degrees of freedom of the tests and confidence intervals, in place of the model's.
            inf gives z tests, which are the default of marginaleffects.
        data: The original table, needed only if the fit was pickled without a column that is named
            here.
        repair: False gives the numbers of marginaleffects itself, without any repair. By default,
            the fit's setting.

    Returns:
        A table with a row for each `term`, `contrast` and `by` group: `estimate`, `std_error`,
        `statistic`, `p_value`, `conf_low` and `conf_high`.

    In R:
        `marginaleffects::avg_comparisons(fit, variables, comparison = comparison, df = df)`

    Examples:
        >>> import rparity as rp
        >>> births = rp.datasets.load("MASS::birthwt")
        >>> fit = rp.glm("low ~ lwt + smoke", births, family="binomial")
        >>> ratio = rp.avg_comparisons(fit, "smoke", comparison="lnratio", exponentiate=True)
        >>> ratio[["term", "estimate", "conf_low", "conf_high"]].round(2)
            term  estimate  conf_low  conf_high
        0  smoke      1.56      1.03       2.36
    """
    if exponentiate and not comparison.startswith("ln"):
        raise InputError('`exponentiate` applies to comparison="lnratio" or "lnor".')
    changes = variables if isinstance(variables, Mapping) else {}
    names = _predictors(fit, as_list(variables))
    changed = [{"name": name, "change": _change(name, changes.get(name))} for name in names]
    errors = (Sandwich(vcov, cluster, lag, prewhite), data, df)
    kind = {"difference": "difference", "lnor": "odds ratio"}.get(comparison, "ratio")
    is_risk = fit.handle.has(can.Probabilities) and comparison != "lnor"
    logged = "log " * (comparison.startswith("ln") and not exponentiate)
    title = f"Average {logged}{kind}s"
    options: dict[str, Any] = {
        "null": 1 if comparison == "ratio" else None,
        "exponentiate": exponentiate,
        "estimate": logged + "risk " * is_risk + kind,
    }
    return _averages(fit, title, comparison, changed, by, at, level, errors, **options)


@checked
def avg_predictions(
    fit: AveragedFit,
    variables: Names | GridValues = (),
    *,
    by: Names = (),
    at: GridValues | None = None,
    level: Proportion = 0.95,
    vcov: Vcov | None = None,
    cluster: Cluster | None = None,
    lag: Lag | None = None,
    prewhite: bool | None = None,
    df: Df | None = None,
    data: Frame | None = None,
    repair: bool | None = None,
) -> pd.DataFrame:
    """Average the predictions over the fit's rows, with some predictors set to given values.

    These are also called predictive margins. Standard errors are by the delta method, and a
    relative hazard is tested against 1. As repairs, case weights, binomial trials and sampling
    weights count in the average, and an average that is not estimable is missing.

    Args:
        fit: A fitted model. The printed table says what is predicted.
        variables: The names of the predictors to set. A factor is set to each of its levels, and a
            number to each value of its five-number summary. A mapping gives other values. With
            none, the rows stay as they are.
        by: The names of columns, in the model or not, within whose groups the rows are averaged.
        at: Values by predictor, such as `{"age": [30, 60]}`. Every row is given each in turn.
        level: The confidence level of the intervals.
        vcov: Robust (sandwich) standard errors: "HC0" to "HC3", "newey_west" or "driscoll_kraay".
        cluster: The name of a column, or several, for cluster-robust standard errors.
        lag: The lag of Newey-West or Driscoll-Kraay standard errors. By default R chooses it.
        prewhite: False computes Newey-West standard errors without prewhitening, as Stata does.
        df: The degrees of freedom of the tests and confidence intervals, in place of the model's.
            inf gives z tests, which are the default of marginaleffects.
        data: The original table, needed only if the fit was pickled without a column that is named
            here.
        repair: False gives the numbers of marginaleffects itself, without any repair. By default,
            the fit's setting.

    Returns:
        A table with a row for each `level` of the variables in each `by` group: `estimate`,
        `std_error`, `statistic`, `p_value`, `conf_low` and `conf_high`.

    In R:
        `marginaleffects::avg_predictions(fit, variables = variables, df = df)`

    Examples:
        >>> import rparity as rp
        >>> births = rp.datasets.load("MASS::birthwt")
        >>> fit = rp.glm("low ~ lwt + smoke", births, family="binomial")
        >>> rp.avg_predictions(fit, "smoke")[["term", "level", "estimate", "std_error"]].round(3)
            term level  estimate  std_error
        0  smoke     0     0.256      0.040
        1  smoke     1     0.399      0.056
    """
    stated = variables if isinstance(variables, Mapping) else dict.fromkeys(as_list(variables))
    errors = (Sandwich(vcov, cluster, lag, prewhite), data, df)
    null = 1 if fit.handle.terms_of(can.Means).within_strata else None
    title = "Average predictions"
    return _averages(fit, title, "prediction", [{}], by, at, level, errors, stated, null)


def predictions_at(
    fit: Fit, stated: Mapping[str, Any], at: Mapping[str, Any], options: Mapping[str, Any]
) -> pd.DataFrame:
    """For a plot. A variable whose values are None gets the usual ones."""
    errors = (Sandwich(options["vcov"], options["cluster"]), None, None)
    return _averages(
        fit, "Predictions", "prediction", [{}], (), at, options["level"], errors, stated
    )


def ratios_along(
    fit: Fit, name: str, values: Sequence[float], reference: float, options: Mapping[str, Any]
) -> pd.DataFrame:
    """For a plot: the average prediction at each value, over that at the `reference`."""
    errors = (Sandwich(options["vcov"], options["cluster"]), None, None)
    _predictors(fit, [name], "along")
    changed = [{"name": name, "change": values_in_r(name, [reference, value])} for value in values]
    level = options["level"]
    found = _averages(fit, "Ratios", "lnratio", changed, (), None, level, errors, exponentiate=True)
    # marginaleffects takes the lower of two numbers as the base, in whichever order they come.
    below, ratios = [value < reference for value in values], ["estimate", "conf_low", "conf_high"]
    found.loc[below, ratios] = (
        1 / found.loc[below, ["estimate", "conf_high", "conf_low"]].to_numpy()
    )
    return found


def _predictors(fit: Fit, names: list[str], argument: str = "variables") -> list[str]:
    """By default those that have an effect to estimate."""
    formula = fit.handle.design.formula
    require_predictors(fit, names, argument)
    if fit.handle.terms_of(can.Means).within_strata:
        tree = formula.tree
        strata = {name for v in tree.predictors if v.function == "strata" for name in v.symbols}
        for name in (name for name in names if name in strata):
            raise InputError(
                f"`{argument}` names {name!r}, which is in strata(). Each stratum has a baseline "
                "hazard of its own, so this model does not compare them. Name it in `by` instead."
            )
    found = list(dict.fromkeys(names)) or formula.effect_columns()
    if not found:
        raise InputError("The model has no predictor.")
    return found


def _variable(fit: Fit, name: str) -> dict[str, object]:
    tree = fit.handle.design.formula.tree
    own = [v for v in tree.predictors if name in v.symbols and not tree.is_special(v)]
    calls = ([n.value for n in v.nodes if n.kind == "call" and n.value not in _BARE] for v in own)
    heads = {names[0] for names in calls if names}
    is_transformed = any(variable.calls - _POLYNOMIAL for variable in own)
    return {"name": name, "has_steps": bool(heads & _STEPS), "is_transformed": is_transformed}


def _change(name: str, change: Any) -> object:
    if change is None or isinstance(change, str):
        return change
    if hasattr(change, "__len__") and len(change) == len(set(change)) == 2:
        return values_in_r(name, change)
    if hasattr(change, "__len__") or change == 0:
        raise InputError(f"The change in {name!r} must be two different values, or a step.")
    return change


def _averages(
    fit: Fit,
    title: str,
    comparison: str,
    variables: Sequence[Mapping[str, object]],
    by: Names,
    at: GridValues | None,
    level: float,
    errors: tuple[Sandwich, Frame | None, float | None],
    stated: Mapping[str, Any] = {},
    null: float | None = None,
    exponentiate: bool = False,
    estimate: str = "",
) -> pd.DataFrame:
    groups, at = as_list(by), at or {}
    for argument, names in (("at", at), ("variables", stated)):
        if names:
            _predictors(fit, list(names), argument)
    named = [*stated, *at, *groups]
    for name in (name for name in named if named.count(name) > 1):
        raise InputError(f"{name!r} is named twice in `variables`, `at` and `by`.")
    script = fit.handle.parameters(*errors)
    others = _other_columns(fit, groups, errors[1])
    values = {n: v if v is None else values_in_r(n, v) for n, v in {**stated, **at}.items()}
    query = rcode.call(
        "averages",
        *(FIT, DAT, Code("parameters"), comparison, rcode.call("list", *variables)),
        by=groups or None,
        at=values or None,
        shown=list(stated) or None,
        level=level,
        null=null,
        others=Code("others") if others else None,
    )
    if exponentiate:
        query = rcode.call("without_log_labels", query)
    is_ours = fit.handle.with_rows().handle.design.repair
    steps = ", with standard errors from unit-free derivatives" if is_ours else ""
    return table(
        script.then(inputs=others) if others else script,
        query,
        since=fit.handle.script,
        level=level,
        method=f"{title} of {fit.handle.terms_of(can.Means).quantity}{steps}",
        exponentiate=exponentiate,
        estimate=estimate or title.removeprefix("Average ").removesuffix("s"),
        interval="delta method",
    )


def _other_columns(fit: Fit, by: list[str], data: Frame | None) -> dict[str, Snapshot]:
    design = fit.handle.with_columns(data).handle.design
    columns = [design.source.column(name) for name in by]
    for column in (c for c in columns if c.missing()[fit.handle.used_rows()].any()):
        raise DataError(f"`by` names {column.name!r}, which is missing in some of the fit's rows.")
    others = tuple(column for column in columns if column.name not in design.frame.by_name)
    return {"others": Snapshot(others, len(design.source))} if others else {}
