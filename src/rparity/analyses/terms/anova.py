"""Tests of a model's terms, and of nested models."""

from typing import Annotated, Any, Literal

import pandas as pd

from rparity.analyses.terms.comparable import gather, require_comparable
from rparity.base.checks import checked
from rparity.data import Frame
from rparity.errors import InputError
from rparity.fitting import FIT, Fit, FitWithRows
from rparity.fitting import capabilities as can
from rparity.fitting.intercepts import zero_means_notes
from rparity.fitting.sandwich_options import Cluster, Lag, Sandwich, Vcov
from rparity.results import table
from rparity.runtime.jobs import run
from rparity.script import Code, rcode

TestedFit = Annotated[Fit, can.TermTests]
NestedFit = Annotated[Fit, can.NestedTests]
Refitted = Annotated[FitWithRows, can.TermTests]
Test = Literal["F", "LR", "Wald", "Rao"]


@checked
def anova(
    fit: TestedFit | NestedFit,
    *larger: TestedFit | NestedFit,
    type: Literal[1, 2, 3, "I", "II", "III"] | None = None,
    test: Test | Literal["rank"] | None = None,
    vcov: Vcov | None = None,
    cluster: Cluster | None = None,
    lag: Lag | None = None,
    data: Frame | None = None,
    repair: bool | None = None,
) -> pd.DataFrame:
    """Test each term of one fit, or compare nested fits.

    By default the tests of terms are of type II, whereas R's `anova(fit)` is of type I. For `clm`
    and two-part fits each test is a likelihood-ratio test of two refits, with one equation changed
    at a time. Firth's tests use the penalty of the largest model.

    Args:
        fit: The fit whose terms are tested, or one of the fits to compare.
        larger: Other fits to the same rows, in any order. Each must contain the next smaller one,
            and is tested against it.
        type: 1 adds the terms in order. 2, the default, tests each term after all those that do not
            contain it. 3 tests each term after all the others.
        test: The test statistic. A linear model has "F". A glm has "LR", the likelihood ratio,
            except that type 1 and nested fits use "F" where the dispersion is estimated, as in R.
            "Wald" is for types 2 and 3, and "Rao", the score test, for type 1 and nested fits. A
            robust regression has the Wald chi-square or its F form, which is the default for `rlm`.
            `rq` has that F test, from its own standard errors, and for nested fits the "rank" test
            of `anova.rq`.
        vcov: Robust (sandwich) standard errors: "HC0" to "HC3", "newey_west" or "driscoll_kraay".
            The tests are then Wald tests.
        cluster: The name of a column, or several, for cluster-robust standard errors.
        lag: The lag of Newey-West or Driscoll-Kraay standard errors. By default R chooses it.
        data: The original table, needed only if the fit was pickled without a column that is named
            here.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table with a row for each `term`, or for each `model` from the smallest, and its `df`,
        `statistic` and `p_value`. A linear model also has sums of squares.

    In R:
        `car::Anova(fit, type = 2)`, and `anova(fit)` for type 1. Nested fits get
        `anova(smaller, larger)`, or `lmtest::waldtest` with robust standard errors. The tests of
        `clm` and two-part fits are those of `lmtest::lrtest`, and Firth's those of
        `logistf::logistftest`.

    Examples:
        >>> import rparity as rp
        >>> looms = rp.datasets.load("datasets::warpbreaks")
        >>> fit = rp.lm("breaks ~ wool * tension", looms)
        >>> rp.anova(fit)[["term", "df", "statistic", "p_value"]].round(3)
                   term  df  statistic  p_value
        0          wool   1      3.765    0.058
        1       tension   2      8.498    0.001
        2  wool:tension   2      4.189    0.021
        3     Residuals  48        NaN      NaN
    """
    if larger and type is not None:
        raise InputError("`type` applies to the terms of one fit, not to a comparison of fits.")
    if not fit.handle.has(can.TermTests):
        if not larger or test not in (None, "LR"):
            raise InputError("This model has only the likelihood-ratio test of two or more fits.")
        return _nested([fit, *larger], test, Sandwich(vcov, cluster, lag), data)
    number = len(type) if isinstance(type, str) else type or 2
    asked, offered = Sandwich(vcov, cluster, lag), fit.handle.terms_of(can.TermTests).tests
    is_wald = number != 1 and not larger[1:] and (test in (None, "Wald") or offered == ("F",))
    asked = fit.handle.errors(asked) if is_wald else fit.handle.without_default(asked)
    script, covariance = (larger[-1] if larger else fit).handle.covariance(asked, data)
    _check_test(fit, test, covariance is not None, marginal=not larger and number != 1)
    if larger:
        return _nested([fit, *larger], test, asked, data)
    if number == 1 and covariance is not None:
        raise InputError("`vcov` and `cluster` apply to types 2 and 3, not to type 1.")
    of_refit = covariance and Code(f"function(fit) {covariance}")
    queries = {f"type_{at}": term_tests(at, test, of_refit) for at in (1, 2, 3)}
    queries["type_3_as_coded"] = rcode.call("unrepaired", queries["type_3"])
    query = queries.pop(f"type_{number}")
    method = ", ".join([type_of_tests(number), *fit.handle.wording().of_df() * (test != "LR")])
    plain = _plain_term_tests(fit, number, test)
    if covariance is not None:
        options = ({"vcov.": covariance.plain, "test.statistic": own} for own in (None, "Wald"))
        tables = (rcode.call("car::Anova", FIT, type=number, **each) for each in options)
        plain = [rcode.call("term_table", own) for own in tables]
    facts: dict[str, Any] = {"method": method, "others": queries, "plain": plain}
    facts |= _of_smooths(fit)
    return table(script, query, since=fit.handle.script, notes=zero_means_notes(fit), **facts)


def _of_smooths(fit: Fit) -> dict[str, Any]:
    """The p-value of a smooth is not quite that of its statistic's distribution."""
    return {"statistic": fit.handle.wording().overall} if fit.handle.has(can.Smooths) else {}


def _in_r(test: str | None) -> list[str]:
    """What R's `anova` and `drop1` may call this test."""
    return ["F", "Chisq"] if test is None else [test.replace("LR", "Chisq")]


def _plain_term_tests(fit: TestedFit, number: int, test: str | None) -> list[str]:
    if tidy := fit.handle.terms_of(can.TermTests).own_table:
        return [rcode.call(tidy, rcode.call("anova", FIT, type=number))]
    by_update = rcode.call("tests_by_update", FIT, type=number)
    if number != 1:
        by_car = rcode.call("car::Anova", FIT, type=number, **{"test.statistic": test})
        return [rcode.call("term_table", by_car), *_plain_wald_tests(number), by_update]
    tables = (rcode.call("anova", FIT, test=name) for name in _in_r(test))
    by_deviance = (f"deviance_table({own}[-1, ], fit)" for own in tables)
    return ["term_table(anova(fit))", *by_deviance, "wald_rows(anova(fit))", by_update]


def _plain_wald_tests(number: int) -> list[str]:
    tests = ({"test.statistic": name} for name in ("Chisq", "F", "Wald"))
    return [f"wald_rows({rcode.call('car::Anova', FIT, type=number, **own)})" for own in tests]


def _plain_nested(names: list[str], test: str | None) -> list[str]:
    """For fits that were given from the smallest, or from the largest."""
    fits = [Code(f"fit_{at + 1}") for at in range(len(names))]
    queries: list[str] = []
    for models, labels in ((fits, names), (fits[::-1], names[::-1])):
        tables = (rcode.call("anova", *models, test=name) for name in _in_r(test))
        queries += [rcode.call("nested_table", own, labels, models[-1]) for own in tables]
        for form in ("logLik({})", "logLik(lme4::refitML({}))"):
            log_liks = rcode.call("list", *(Code(form.format(model)) for model in models))
            queries.append(rcode.call("likelihood_ratios", log_liks, labels))
        tables = (rcode.call("lmtest::waldtest", *models, test=name) for name in _in_r(None))
        queries += [rcode.call("wald_steps", own, labels) for own in tables]
    return queries


def term_tests(number: int, test: str | None = None, covariance: Code | None = None) -> Code:
    if number == 1:
        return rcode.call("model$term_tests$sequential", FIT, test=test)
    return rcode.call("model$term_tests$marginal", FIT, number, test=test, covariance=covariance)


def type_of_tests(number: int) -> str:
    return f"Type {'I' * number} tests"


def _check_test(fit: TestedFit, test: str | None, robust: bool, marginal: bool) -> None:
    declared = fit.handle.terms_of(can.TermTests)
    offered = declared.tests
    if robust and "Wald" in offered:
        offered = ("Wald",)
    elif not marginal and "LR" in offered and not declared.has_nested_wald:
        offered = tuple(name for name in offered if name != "Wald")
    if marginal:
        offered = tuple(name for name in offered if name not in ("Rao", "rank"))
    if test is not None and test not in offered:
        raise InputError(f"`test` is {test!r}, but this comparison offers {' or '.join(offered)}.")


def _n_estimable(fit: Fit) -> int:
    return int(run(fit.handle.script, "sum(!is.na(fit$estimate))").value[0])


def _nested(fits: list[Fit], test: str | None, asked: Sandwich, data: Frame | None) -> pd.DataFrame:
    wordings = (fit.handle.wording() for fit in fits)
    kinds = dict.fromkeys(f"{each.kind or each.title} {each.variant}".strip() for each in wordings)
    if len(kinds) > 1:
        raise InputError(f"Nested fits must be of one kind, but these are: {' and '.join(kinds)}.")
    require_comparable(fits)
    if asked.is_asked:  # The test is by the larger fit's covariance.
        fits = sorted(fits, key=_n_estimable)
    names = [fit.formula for fit in fits]
    script, covariance = fits[-1].handle.covariance(asked, data)
    if covariance is None:
        script, models = gather([(fit.handle.script, "fit") for fit in fits], "fit")
        script = script.then(
            rcode.assign("repair", any(fit.handle.design.repair for fit in fits)),
            rcode.assign("model", Code(fits[0].declaration.record)),
        )
        query = rcode.call("model$term_tests$nested", models, names, test=test)
        method = fits[0].handle.wording().nested_by
        return table(script, query, since=None, method=method, plain=_plain_nested(names, test))
    if len(fits) > 2:
        raise InputError("With `vcov` or `cluster`, compare two fits at a time.")
    script = script.then(borrowed={"smaller": (fits[0].handle.covariance(asked, data)[0], "fit")})
    query = rcode.call("model$term_tests$nested_wald", Code("smaller"), FIT, names, covariance)
    return table(script, query, since=fits[1].handle.script)


@checked
def drop1(fit: TestedFit, *, test: Test | None = None, repair: bool | None = None) -> pd.DataFrame:
    """Test the removal of each term that no interaction contains.

    A model that has no `drop1` method in R gets the tests of `anova`. For a linear model `aic` is
    R's `extractAIC`, which differs from that of `glance()` by a constant.

    Args:
        fit: The fit whose terms are tested.
        test: The test statistic. By default it is "F" where the dispersion is estimated, and
            otherwise "LR", the likelihood ratio. "Rao" is a glm's score test. A robust regression
            has "Wald" and "F".
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table with a row for each `term`, and its `df`, `statistic` and `p_value`. Where the model
        is refitted, `aic` is that without the term, and the first row, `<none>`, is the fit itself.

    In R:
        `drop1(fit, test = "F")`, or `test = "Chisq"` for the likelihood ratio.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fit = rp.lm("mpg ~ wt + hp + qsec", cars)
        >>> rp.drop1(fit)[["term", "aic", "p_value"]].round(3)
             term     aic  p_value
        0  <none>  64.331      NaN
        1      wt  87.527    0.000
        2      hp  63.908    0.244
        3    qsec  63.840    0.255
    """
    require_deletion_test(fit, test)
    fit.handle.without_default()
    query = rcode.call("model$term_tests$deletions", FIT, test=test)
    tables = (rcode.call("drop1", FIT, test=name) for name in _in_r(test))
    plain: list[str] = [rcode.call("deletion_table", own, FIT) for own in tables]
    plain += ['likelihood_deletions(drop1(fit, test = "Chisq"), fit)', *_plain_wald_tests(2)]
    if tidy := fit.handle.terms_of(can.TermTests).own_table:
        plain = [rcode.call(tidy, rcode.call("drop1", FIT))]
    return fit.handle.table(query, notes=zero_means_notes(fit), plain=plain, **_of_smooths(fit))


def require_deletion_test(fit: TestedFit, test: str | None) -> None:
    offered = fit.handle.terms_of(can.TermTests).tests
    if test in ("F", "LR") and test not in offered and offered[0] == "Wald":
        kind = "F" if test == "F" else "likelihood-ratio"
        raise InputError(f'This fit has no {kind} test of its terms. Pass test="Wald".')
    if test == "F" and test not in offered:
        raise InputError(
            f'`test` is "F", but {fit.handle.title} has only the likelihood ratio. Leave it out.'
        )
    if test == "Rao" and test not in offered:
        raise InputError(f'test="Rao" is for a glm, and this is: {fit.handle.title}.')
    if test == "Wald" and offered[0] != "Wald":
        raise InputError('test="Wald" is for a robust fit here. For this one, use anova().')
