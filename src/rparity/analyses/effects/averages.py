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
    """Average marginal effects on the response scale: `marginaleffects::avg_slopes(df = df)`.

    They are of what the fit's `predict` gives: for a Cox model `type = "risk"`, and for `survreg`
    the median. A factor or a 0/1 column gets the difference from its first level. Tests are t
    where the model's are; df=inf is R's default. Standard errors come from central differences
    that are the same in any unit; with repair=False they come from the package's own steps. As
    repairs, case weights, trials and sampling weights count in the average, and what is not
    estimable is missing.

    Args:
        fit: A fitted model. The table's method says what is predicted.
        variables: Columns among the predictors; by default all.
        by: Columns, in the model or not, whose groups of rows are averaged apart.
        at: Values to give a predictor in every row, each in turn.
        level: The coverage of the limits.
        vcov: A sandwich covariance, as in the fit's `coefficients`.
        cluster: A column or several, for clustered errors as in `coefficients`.
        lag: Newey and West's lag, or Driscoll and Kraay's; by default R chooses it.
        prewhite: False leaves out Newey and West's prewhitening, as Stata does.
        df: Degrees of freedom for tests and limits, in place of the model's; inf gives z.
        data: The table again, for a fit that was pickled without the column `cluster`.
        repair: By default the fit's. False gives R's raw answer.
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
    """How the average prediction changes with a predictor: `marginaleffects::avg_comparisons`.

    Of a probability these are risk differences and risk ratios. The rest is as in `avg_slopes`.

    Args:
        fit: A fitted model.
        variables: Columns among the predictors; by default all. A number rises by 1, and a factor's
            levels are compared with its first. A mapping gives another change: two values (of a
            number, the lower is the base); a number's step, "sd", "2sd", "iqr" or "minmax";
            "pairwise" or "sequential".
        comparison: Of the two averages. A "ratio" is tested against 1, as by `hypothesis = 1`;
            "lnratio" with `exponentiate` has better limits. "lnor" is the log of the odds ratio.
        exponentiate: Ratios from "lnratio" or "lnor"; `std_error` stays that of the log.
        by: As in `avg_slopes`.
        at: As in `avg_slopes`.
        level: The coverage of the limits.
        vcov: A sandwich covariance, as in the fit's `coefficients`.
        cluster: A column or several, for clustered errors as in `coefficients`.
        lag: Newey and West's lag, or Driscoll and Kraay's; by default R chooses it.
        prewhite: False leaves out Newey and West's prewhitening, as Stata does.
        df: Degrees of freedom for tests and limits, in place of the model's; inf gives z.
        data: The table again, for a fit that was pickled without the column `cluster`.
        repair: By default the fit's. False gives R's raw answer.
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
    """The average prediction, were every row at some values: `marginaleffects::avg_predictions`.

    A relative hazard is tested against 1. The rest is as in `avg_slopes`.

    Args:
        fit: A fitted model.
        variables: Predictors, whose values are in `level`: a factor's levels, or a number's
            `fivenum`. A mapping gives other values. With none, the rows stay as they are.
        by: As in `avg_slopes`.
        at: As in `avg_slopes`.
        level: The coverage of the limits.
        vcov: A sandwich covariance, as in the fit's `coefficients`.
        cluster: A column or several, for clustered errors as in `coefficients`.
        lag: Newey and West's lag, or Driscoll and Kraay's; by default R chooses it.
        prewhite: False leaves out Newey and West's prewhitening, as Stata does.
        df: Degrees of freedom for tests and limits, in place of the model's; inf gives z.
        data: The table again, for a fit that was pickled without the column `cluster`.
        repair: By default the fit's. False gives R's raw answer.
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
    steps = ", with standard errors by central differences" if fit.handle.design.repair else ""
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
