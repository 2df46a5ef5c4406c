"""The cases whose table is not a model's coefficients: curves, tests, means and variances."""

from collections.abc import Iterator
from typing import Any

from conformance import series, structures
from conformance.cases import ERRORS, LIMITS, TEST, Plan, case, of_models

TIMED, WEEKS = "Surv(time, status)", "Surv(weeks, status)"
COMPETING: dict[str, Any] = {"event": "relapse", "censored": "censored"}
LOGIT: dict[str, Any] = {"family": "binomial"}
UNITS = " + (1 | unit)"


def curves() -> Iterator[Plan]:
    def at(name: str, formula: str, probes: str, data: str = "main", **options: Any) -> Plan:
        times = [2, 4, 6] if "weeks" in formula else [5, 10, 20]
        return case(f"survfit-{name}", formula, probes, data, "at", {"times": times}, **options)

    whole = f"{TIMED} ~ 1"
    yield at("plain", whole, "Kaplan and Meier's curve.")
    yield at("ties", f"{WEEKS} ~ 1", "A row censored at an event's time is at risk of it.")
    yield at("small", whole, "Greenwood's standard errors on few rows.", "small", required=ERRORS)
    yield at("groups", f"{TIMED} ~ g", "A curve for each level.")
    yield at("entry", "Surv(entry, time, status) ~ 1", "Late entry.")
    yield at("weights", whole, "Weights from 1 to 4.", weights="w")
    yield at("level", whole, "90% limits.", level=0.9, required=LIMITS)
    for name, scale in (("log-log", "log-log"), ("linear", "plain")):
        yield at(name, whole, f"Limits on the {name} scale.", conf_type=scale, required=LIMITS)
    yield at("competing", "Surv(time, fate) ~ 1", "Aalen and Johansen's curve.", **COMPETING)
    for name, formula, data, probes in (
        ("quartiles", whole, "main", "The times at which the curve crosses each quartile."),
        ("quartiles-ties", f"{WEEKS} ~ 1", "main", "Quartiles under heavy ties."),
        ("quartiles-flat", whole, "halved", "On a flat stretch, a quantile is its midpoint."),
    ):
        yield case(f"survfit-{name}", formula, probes, data, "quantiles")
    for name, formula, time in (("mean", whole, 25), ("mean-ties", f"{WEEKS} ~ 1", 5.5)):
        probes = "The area under the curve, up to a time."
        yield case(f"survfit-{name}", formula, probes, "main", "restricted_mean", {"time": time})


def tests_of_curves() -> Iterator[Plan]:
    for name, formula, probes, options in (
        ("two", f"{TIMED} ~ h", "The log-rank test of two groups.", {}),
        ("three", f"{TIMED} ~ g", "Three groups need the covariances.", {}),
        ("small", f"{TIMED} ~ h", "Few rows.", {"data": "small"}),
        ("ties", f"{WEEKS} ~ h", "Ties need the hypergeometric variance.", {}),
        ("log-rank", f"{WEEKS} ~ g", "Three groups under heavy ties.", {}),
        ("strata", f"{TIMED} ~ h + strata(g)", "Risk sets within strata.", {}),
        ("peto", f"{TIMED} ~ h", "Each time weighted by the pooled curve before it.", {"rho": 1}),
        ("peto-ties", f"{WEEKS} ~ h", "Peto and Peto's test under heavy ties.", {"rho": 1}),
    ):
        yield case(f"survdiff-{name}", formula, probes, call="", required=TEST, **options)


def means() -> Iterator[Plan]:
    crossed, mixed = "y ~ g * h", "y ~ g + x" + UNITS
    for name, formula, probes, asked, options in (
        ("lm-means", "y ~ g", "The mean of each level.", {}, {}),
        ("lm-means-covariate", "y ~ g + x", "A covariate is held at its mean.", {}, {}),
        ("lm-means-at", "y ~ g + x", "A covariate at a given value.", {"at": {"x": 1}}, {}),
        ("lm-means-additive", "y ~ g + h", "The levels of h count equally.", {}, {}),
        ("lm-means-interaction", crossed, "The mean of the cells' means.", {}, {}),
        ("lm-means-by", crossed, "Means within each level of h.", {"by": "h"}, {}),
        ("lm-means-proportional", crossed, "h by its frequency.", {"weights": "proportional"}, {}),
        ("lm-means-cells", "y ~ g + h", "Each cell by its frequency.", {"weights": "cells"}, {}),
        ("lm-means-weights", "y ~ g + x", "The mean of x is unweighted.", {}, {"weights": "w"}),
        ("lm-means-missing", "y ~ g + x_gaps", "The mean of x is of the rows used.", {}, {}),
        ("glm-means", "binary ~ g + h", "Means of the log odds.", {}, LOGIT),
        ("glm-means-response", "binary ~ g + h", "Transformed last.", {"scale": "response"}, LOGIT),
        ("lmer-means", mixed, "Means of a mixed model.", {}, {"data": "panel"}),
    ):
        yield case(name, formula, probes, call="emmeans", asked={"specs": "g"} | asked, **options)

    def contrasts(name: str, formula: str, probes: str, asked: Any, **options: Any) -> Plan:
        asked = {"specs": "g", "method": "pairwise", "adjust": "none"} | asked
        required = ("estimate", "p_value") if asked["adjust"] != "none" else ERRORS
        options |= {"call": "contrasts", "asked": asked, "required": required}
        return case(name, formula, probes, **options)

    yield contrasts("lm-contrasts", "y ~ g + x", "Each pair's difference, unadjusted.", {})
    for adjust in ("tukey", "bonferroni", "holm", "sidak", "scheffe"):
        probes, asked = f"{adjust.title()}'s adjustment.", {"adjust": adjust}
        yield contrasts(f"lm-contrasts-{adjust}", "amount ~ g + x", probes, asked)
    for name, method in (("control", "trt_vs_ctrl"), ("consecutive", "consec")):
        probes = f"The contrasts {method}."
        yield contrasts(f"lm-contrasts-{name}", "y ~ g + x", probes, {"method": method})
    yield contrasts("lm-contrasts-interaction", crossed, "Averaged over h.", {})
    yield contrasts("lm-contrasts-by", crossed, "Within each level of h.", {"by": "h"})
    probes, asked = "Each level of h is a family.", {"by": "h", "adjust": "bonferroni"}
    yield contrasts("lm-contrasts-by-adjusted", crossed, probes, asked)
    yield contrasts("glm-contrasts", "binary ~ g + h", "Log odds ratios.", {}, **LOGIT)
    asked = {"scale": "response"}
    yield contrasts("glm-contrasts-ratios", "binary ~ g + h", "Odds ratios.", asked, **LOGIT)
    yield contrasts("lmer-contrasts", mixed, "Contrasts of a mixed model.", {}, data="panel")


def tests_of_terms() -> Iterator[Plan]:
    def anova(name: str, formula: str, probes: str, asked: Any, **options: Any) -> Plan:
        return case(name, formula, probes, call="anova", asked=asked, required=TEST, **options)

    for number in (1, 2, 3):
        probes, asked = f"Type {'I' * number} tests in an unbalanced design.", {"type": number}
        summed: dict[str, Any] = {"contrasts": "sum"} if number == 3 else {}
        yield anova(f"lm-anova-{number}", "y ~ g * h", probes, asked)
        yield anova(f"lm-anova-{number}-covariate", "y ~ x * g", probes, asked, **summed)
        yield anova(f"lm-anova-{number}-additive", "y ~ g + h", probes, asked, **summed)
        if number != 2:
            yield anova(
                f"glm-logit-anova-{number}", "binary ~ x * g", probes, asked, **LOGIT | summed
            )
    yield anova("lm-anova-weights", "y ~ g * h", "Weighted sums of squares.", {}, weights="w")
    probes = "Likelihood ratio tests of type II."
    yield anova("glm-logit-anova", "binary ~ x * g", probes, {}, **LOGIT)
    yield anova("glm-logit-anova-additive", "binary ~ x + g", probes, {}, **LOGIT)
    yield anova("glm-logit-anova-wald", "binary ~ x + g", "Wald tests.", {"test": "Wald"}, **LOGIT)
    yield anova("glm-poisson-anova", "count ~ x + g", probes, {}, family="poisson")
    yield anova("coxph-anova", f"{TIMED} ~ x + g", probes, {})
    probes = "F tests on Satterthwaite's degrees of freedom."
    yield anova("lmer-anova", "y ~ x + g" + UNITS, probes, {}, data="panel")
    yield anova("lmer-anova-3", "y ~ g * h" + UNITS, probes, {"type": 3}, data="panel")


def mixed_models() -> Iterator[Plan]:
    slopes = "visit + (visit | unit)"
    for name, effects, probes, options in (
        ("", "z" + UNITS, "random intercepts, by REML", {}),
        ("-ml", "z" + UNITS, "a fit by maximum likelihood", {"reml": False}),
        ("-weights", "z" + UNITS, "a weighted fit", {"weights": "w"}),
        ("-between", "site" + UNITS, "a predictor that is constant within units", {}),
        ("-slopes", slopes, "correlated intercepts and slopes", {}),
        ("-uncorrelated", "visit + (visit || unit)", "independent intercepts and slopes", {}),
        ("-nested", "(1 | site / unit)", "units within sites", {}),
        ("-crossed", "(1 | unit) + (1 | rater)", "units crossed with raters", {}),
    ):
        formula, options = f"y ~ x + {effects}", {"data": "panel", **options}
        asked: dict[str, Any] = {"call": "variance_components", "required": ("variance",)}
        yield case(
            f"lmer-variances{name}", formula, f"The variances of {probes}.", **asked | options
        )
        probes = f"Satterthwaite's degrees of freedom of {probes}."
        yield case(f"lmer-df{name}", formula, probes, required=("df",), **options)
    for name, options in (("", {}), ("-ml", {"reml": False}), ("-weights", {"weights": "w"})):
        probes = "The correlation of random intercepts and slopes."
        options |= {"data": "panel", "call": "random_correlations"}
        yield case(f"lmer-correlation{name}", f"y ~ x + {slopes}", probes, **options)
    probes, asked = "Kenward and Roger's degrees of freedom.", {"df": "kenward_roger"}
    options = {"data": "panel", "asked": asked, "required": (*ERRORS, "df")}
    yield case("lmer-df-kenward-roger", f"y ~ x + {slopes}", probes, **options)
    options = {"data": "panel", "call": "variance_components", "required": ("variance",)}
    probes = "The variance, by Laplace's approximation."
    yield case("glmer-variances", "binary ~ x + z" + UNITS, probes, **options | LOGIT)


def all_plans() -> list[Plan]:
    groups = (curves, tests_of_curves, means, tests_of_terms, mixed_models)
    groups += (series.plans, structures.plans)
    plans = [*of_models(), *(plan for group in groups for plan in group())]
    models = list(dict.fromkeys(plan.model for plan in plans))
    return sorted(plans, key=lambda plan: models.index(plan.model))
