"""The suite's cases: a model, its data and options, the table that is asked for, and why."""

from collections.abc import Iterator
from typing import Any, NamedTuple


class Plan(NamedTuple):
    name: str
    model: str
    formula: str
    probes: str
    data: str
    options: dict[str, Any]
    call: str
    asked: dict[str, Any]
    required: tuple[str, ...]
    unjudged: tuple[str, ...]


ERRORS = ("estimate", "std_error")
LIMITS = ("estimate", "conf_low", "conf_high")
TEST = ("statistic", "p_value")

# By name: the predictors, the model's further options, and what the case probes.
PROBES: dict[str, tuple[str, dict[str, Any], str]] = {
    "plain": ("x + z + g", {}, "An ordinary fit, with two numbers and a factor."),
    "numeric": ("x + z", {}, "Two numbers alone: the model that the other cases depart from."),
    "interaction": ("x * g + h", {}, "A slope for each level of a factor."),
    "small": ("x + z", {}, "Few rows, where a slip of one in a count shows."),
    "units": ("dose + income", {}, "One predictor is near 1e-6, and the other near 1e8."),
    "years": ("x + year + I(year^2)", {}, "A calendar year and its square: nearly collinear."),
    "weights": ("x + z", {"weights": "w"}, "Weights from 1 to 4."),
    "zero_weights": ("x + z", {"weights": "w0"}, "Rows of weight zero count for nothing."),
    "offset": ("x + z + offset(log(exposure))", {}, "An offset, whose coefficient is 1."),
    "missing": ("x_gaps + z", {}, "A gap in the model drops a row, and one in `unused` does not."),
    "aliased": ("x + z + total", {}, "`total` is the sum of the others, so it has no estimate."),
    "sum_contrasts": ("x + g", {"contrasts": "sum"}, "Contrasts that sum to zero."),
}


def case(
    name: str,
    formula: str,
    probes: str,
    data: str = "main",
    call: str = "coefficients",
    asked: dict[str, Any] | None = None,
    required: tuple[str, ...] = ("estimate",),
    unjudged: tuple[str, ...] = (),
    **options: Any,
) -> Plan:
    model = name.partition("-")[0]
    return Plan(name, model, formula, probes, data, options, call, asked or {}, required, unjudged)


def usual(
    stem: str, outcome: str, names: str, data: str = "main", more: str = "", **options: Any
) -> Iterator[Plan]:
    for name in dict.fromkeys(names.replace("plain", "plain numeric").split()):
        predictors, own, probes = PROBES[name]
        rows = "small" if name == "small" else data
        label = f"{stem}-{name.replace('_', '-')}"
        yield case(label, f"{outcome} ~ {predictors}{more}", probes, rows, **options, **own)


def errors(name: str, formula: str, probes: str, data: str, asked: Any, **options: Any) -> Plan:
    return case(name, formula, probes, data, asked=asked, required=ERRORS, **options)


def glance(name: str, formula: str, probes: str, data: str = "main", **options: Any) -> Plan:
    return case(name, formula, probes, data, "glance", **{"required": ("log_lik",)} | options)


def linear() -> Iterator[Plan]:
    yield from usual("lm", "y", " ".join(PROBES))
    yield case("lm-no-intercept", "y ~ 0 + g + x", "No intercept: every level has a column.")
    yield case("lm-missing-outcome", "y_gaps ~ x + z", "Rows with no outcome go.")
    yield case(
        "lm-quintic", "y ~ z + I(z^2) + I(z^3) + I(z^4) + I(z^5)", "Raw powers to the fifth."
    )
    yield case("lm-orthogonal", "y ~ poly(z, 3)", "R's orthonormal polynomials.")
    for kind in ("HC0", "HC1", "HC2", "HC3"):
        probes = f"{kind} errors."
        yield errors(f"lm-{kind.lower()}", "y ~ x + z", probes, "small", {"vcov": kind})
    probes, asked = "HC3 errors under weights.", {"vcov": "HC3"}
    yield errors("lm-hc3-weights", "y ~ x + z", probes, "main", asked, weights="w")
    probes = "HC1 errors on nearly collinear columns."
    yield errors("lm-hc1-years", "y ~ year + I(year^2)", probes, "main", {"vcov": "HC1"})
    for name, cluster, probes in (
        ("clusters", "unit", "Errors by 60 clusters."),
        ("few-clusters", "site", "Errors by only 12 clusters."),
        ("two-way-clusters", ["unit", "rater"], "Errors clustered in two ways."),
    ):
        yield errors(f"lm-{name}", "y ~ x + z", probes, "panel", {"cluster": cluster})
    for name, prewhite in (("newey-west", False), ("newey-west-prewhitened", True)):
        asked = {"vcov": "newey_west", "lag": 4, "prewhite": prewhite}
        probes = f"Newey and West's errors, {'after' if prewhite else 'without'} prewhitening."
        yield errors(f"lm-{name}", "y ~ x + z", probes, "series", asked)
    yield case(
        "lm-level", "y ~ x + z", "90% limits.", "small", asked={"level": 0.9}, required=LIMITS
    )
    yield glance("lm-likelihood", "y ~ x + z + g", "The likelihood, and R squared.")
    probes = "Without an intercept, R squared is about zero and not about the mean."
    yield glance("lm-r-squared", "y ~ 0 + x + z", probes, required=("r_squared",))
    yield glance("lm-likelihood-weights", "y ~ x + z", "The likelihood under weights.", weights="w")


def generalized() -> Iterator[Plan]:
    yield from usual("glm-logit", "binary", " ".join(PROBES), family="binomial")
    names = "plain interaction small units years weights offset missing aliased"
    yield from usual("glm-poisson", "count", names, family="poisson")
    yield from usual("glm-gamma", "amount", "plain small units weights", family="Gamma", link="log")
    quasi: dict[str, Any] = {"family": "quasipoisson", "required": ERRORS}
    yield from usual("glm-quasipoisson", "spread", "plain offset", **quasi)
    logit: dict[str, Any] = {"family": "binomial"}
    for link in ("probit", "cloglog", "cauchit"):
        probes = f"The {link} link, where the expected information is not the observed one."
        yield case(f"glm-{link}", "binary ~ x + z", probes, link=link, **logit)
    yield case("glm-logit-labels", "reply ~ x + z", "The event is the second label.", **logit)
    trials = "cbind(successes, failures) ~ x + z"
    yield case("glm-logit-trials", trials, "Successes out of several trials.", **logit)
    probes = "Trials, and a dispersion."
    yield errors("glm-quasibinomial", trials, probes, "main", {}, family="quasibinomial")
    probes = "Level c has only events, so its estimate is infinite. The other terms have limits."
    yield case(
        "glm-logit-separation", "partial ~ x + g", probes, "separated", unjudged=("gc",), **logit
    )
    yield case(
        "glm-gaussian", "y ~ x + z", "A normal outcome, whose dispersion is estimated.", "small"
    )
    yield case("glm-gaussian-log", "amount ~ x + z", "A normal outcome, log link.", link="log")
    yield case("glm-gamma-inverse", "amount ~ x + z", "Gamma's own link.", family="Gamma")
    probes = "An inverse Gaussian outcome."
    yield case(
        "glm-inverse-gaussian", "amount ~ x + z", probes, family="inverse.gaussian", link="log"
    )
    asked: dict[str, Any] = {"interval": "profile"}
    probes = "Limits from the profile likelihood."
    yield case(
        "glm-logit-profile",
        "binary ~ x + z",
        probes,
        "small",
        asked=asked,
        required=LIMITS,
        **logit,
    )
    asked, probes = {"exponentiate": True}, "Odds ratios. Their errors stay those of the logs."
    yield case("glm-logit-ratios", "binary ~ x + z", probes, asked=asked, **logit)
    probes = "Errors by 60 clusters."
    yield errors(
        "glm-logit-clusters", "binary ~ x + z", probes, "panel", {"cluster": "unit"}, **logit
    )
    probes = "HC0 errors of an overdispersed count."
    yield errors(
        "glm-poisson-hc0", "spread ~ x + z", probes, "main", {"vcov": "HC0"}, family="poisson"
    )
    yield glance("glm-logit-likelihood", trials, "It has the binomial coefficients.", **logit)
    formula, probes = "count ~ x + offset(log(exposure))", "The null deviance keeps the offset."
    both = ("log_lik", "null_deviance")
    yield glance("glm-poisson-likelihood", formula, probes, family="poisson", required=both)
    probes = "A likelihood with a dispersion."
    yield glance("glm-gamma-likelihood", "amount ~ x + z", probes, family="Gamma", link="log")
    probes = "Average marginal effects on the probability."
    yield case("glm-logit-slopes", "binary ~ x + z", probes, call="avg_slopes", **logit)


def counts() -> Iterator[Plan]:
    names = "plain interaction small units years weights offset missing"
    yield from usual("glm_nb", "spread", names)
    both = ("log_lik", "theta")
    yield glance("glm_nb-likelihood", "spread ~ x + z", "The likelihood and theta.", required=both)
    for model in ("zeroinfl", "hurdle"):
        yield from usual(model, "zeros", "plain units weights missing")
        formula = "zeros ~ x + z + offset(log(exposure)) | x"
        yield case(f"{model}-offset", formula, "An offset in the count part alone.")
        yield case(f"{model}-years", "zeros ~ x + year | x", "A calendar year, far from zero.")
        yield case(f"{model}-negbin", "zeros ~ x + z | x", "Negative binomial.", dist="negbin")


def categorical() -> Iterator[Plan]:
    yield from usual("firth", "binary", "plain small units weights missing")
    for outcome, kind in (("complete", "Complete"), ("partial", "Quasi-complete")):
        probes = f"{kind} separation, under which Firth's estimates stay finite."
        yield case(f"firth-separation-{outcome}", f"{outcome} ~ x + g", probes, "separated")
    yield from usual("polr", "grade", "plain interaction units weights offset missing")
    yield case("polr-years", "grade ~ x + year", "A calendar year, far from zero.")
    for link in ("probit", "cloglog"):
        yield case(f"polr-{link}", "grade ~ x + z", f"The {link} link.", method=link)
    yield from usual("clm", "grade", "plain small units weights missing")
    yield case("clm-probit", "grade ~ x + z", "The probit link.", link="probit")
    yield case("clm-scale", "grade ~ x + z", "The latent spread depends on x.", scale="~ x")
    yield from usual("multinom", "choice", "plain interaction units weights missing")
    yield case("multinom-years", "choice ~ x + year", "A calendar year, far from zero.")
    yield case("multinom-reference", "choice ~ x + z", "Another reference.", reference="car")
    yield case("roc-auc", "binary ~ x", "The area under the curve.", call="auc")
    yield case("roc-limits", "binary ~ x", "DeLong's limits.", call="auc", required=LIMITS)
    yield case(
        "roc-ties", "binary ~ grade", "A score of four values: ties count a half.", call="auc"
    )


def robust() -> Iterator[Plan]:
    yield from usual("rlm", "y_outliers", "plain small units years weights missing")
    yield case("rlm-bisquare", "y_outliers ~ x + z", "Tukey's bisquare.", psi="bisquare")
    yield case("rlm-skewed", "amount ~ x + z", "Skewed residuals, whose median is not zero.")
    yield from usual("lmrob", "y_outliers", "plain small units missing")
    yield from usual("rq", "y_outliers", "plain small units weights missing", tau=0.5)
    yield case("rq-upper", "y ~ x + z", "The upper decile.", tau=0.9)
    yield case("rq-ties", "y ~ g", "Many fits have the least loss; any passes.", "tied", tau=0.5)
    probes = "Errors that take one density for all rows."
    yield errors("rq-iid", "y ~ x + z", probes, "main", {}, tau=0.25, se="iid")


def penalized() -> Iterator[Plan]:
    scale = " The penalty is on z-scores, against the mean loss."
    for name, alpha in (("lasso", 1.0), ("ridge", 0.0), ("net", 0.5)):
        for stem, outcome, family, penalty in (
            ("", "y", "gaussian", 0.3),
            ("-logit", "binary", "binomial", 0.03),
        ):
            probes, formula = f"alpha is {alpha:g}.{scale}", f"{outcome} ~ x + z + g + exposure"
            options = {"alpha": alpha, "penalty": penalty, "family": family}
            yield case(f"glmnet-{name}{stem}", formula, probes, **options)
    yield from usual("glmnet", "y", "numeric small weights", penalty=0.3)
    yield from usual("glmnet-ridge", "y", "small", penalty=3.0, alpha=0.0)
    yield case("glmnet-units", "y ~ x + income", "One predictor is near 1e8.", penalty=0.3)
    yield from usual("glmnet-poisson", "count", "offset", penalty=0.1, family="poisson", alpha=0.0)
    probes = "The penalty is on the columns in their own units."
    yield case("glmnet-raw", "y ~ x + z + g", probes, penalty=0.3, standardize=False)
    probes = "A factor's columns leave the model together."
    yield case("group_lasso-plain", "y ~ x + z + g + h", probes, penalty=0.2)
    yield case("group_lasso-logit", "binary ~ x + z + g", probes, penalty=0.02, family="binomial")


def correlated() -> Iterator[Plan]:
    in_time: dict[str, Any] = {"correlation": "ar1", "time": "t"}
    yield case("gls-ar1", "y ~ x + z", "AR(1) errors, by REML.", "series", **in_time)
    yield case("gls-ar1-ml", "y ~ x + z", "AR(1) errors, by ML.", "series", reml=False, **in_time)
    options = {"correlation": "ar1", "time": "visit", "group": "unit"}
    yield case("gls-gaps", "y ~ x + z", "AR(1) in units that miss visits.", "panel", **options)
    yield case("gls-variances", "y ~ x + z", "A variance for each level.", variance_by="g")
    yield errors("geeglm-plain", "y ~ x + z", "Sandwich errors by unit.", "panel", {}, id="unit")
    options = {"id": "unit", "family": "binomial"}
    yield errors("geeglm-logit", "binary ~ x + z", "A binary outcome.", "panel", {}, **options)
    options = {"id": "unit", "corstr": "exchangeable"}
    yield case("geeglm-exchangeable", "y ~ x + z", "Equal correlations.", "panel", **options)
    options = {"id": "unit", "corstr": "ar1", "time": "visit"}
    yield case("geeglm-ar1", "y ~ x + z", "AR(1) in units that miss visits.", "panel", **options)
    known: dict[str, Any] = {"variance": "exposure"}
    for name, probes, options in (
        ("reml", "A meta-regression, with the between-study variance by REML.", {}),
        ("dl", "DerSimonian and Laird's estimator.", {"method": "DL"}),
        ("common", "No variance between the studies.", {"method": "EE"}),
        ("knha", "Knapp and Hartung's standard errors.", {"method": "DL", "test": "knha"}),
    ):
        yield errors(f"rma-{name}", "y ~ x + z", probes, "small", {}, **known | options)
    units = " + (1 | unit)"
    yield from usual("lmer", "y", "plain units weights offset missing", "panel", units)
    for name, effects, probes in (
        ("slopes", "visit + (visit | unit)", "Correlated intercepts and slopes."),
        ("uncorrelated", "visit + (visit || unit)", "Independent intercepts and slopes."),
        ("nested", "(1 | site / unit)", "Units within sites."),
        ("crossed", "(1 | unit) + (1 | rater)", "Units crossed with raters."),
    ):
        yield case(f"lmer-{name}", f"y ~ x + {effects}", probes, "panel")
    formula = "y ~ x + z" + units
    yield errors("lmer-ml", formula, "Maximum likelihood.", "panel", {}, reml=False)
    probes = "Kenward and Roger's errors and degrees of freedom."
    options = {"asked": {"df": "kenward_roger"}, "required": (*ERRORS, "df")}
    yield case("lmer-kenward-roger", formula, probes, "panel", **options)
    yield glance("lmer-likelihood", formula, "The restricted likelihood.", "panel")
    yield from usual("glmer-logit", "binary", "plain units", "panel", units, family="binomial")
    yield from usual("glmer-poisson", "count", "plain offset", "panel", units, family="poisson")
    probes = "Adaptive quadrature at 15 points."
    yield case(
        "glmer-quadrature", "binary ~ x" + units, probes, "panel", family="binomial", nagq=15
    )
    yield from usual("glmmtmb", "spread", "plain offset", "panel", units)
    yield case("glmmtmb-beta", "share ~ x + z", "Beta regression.", family="beta")
    probes = "A zero-inflated negative binomial with random intercepts."
    yield case("glmmtmb-zeros", "zeros ~ x + z" + units, probes, "panel", ziformula="~ x")
    yield from usual("clmm", "grade", "plain missing", "panel", units)


def survival() -> Iterator[Plan]:
    timed, weeks = "Surv(time, status)", "Surv(weeks, status)"
    names = "plain interaction small units years weights offset missing aliased"
    yield from usual("coxph", timed, names)
    for ties in ("efron", "breslow", "exact"):
        probes = f"Heavy ties, by the {ties.title()} method."
        yield case(f"coxph-ties-{ties}", f"{weeks} ~ x + z", probes, "small", ties=ties)
    yield case("coxph-strata", f"{timed} ~ x + z + strata(g)", "A baseline for each level.")
    for name, more, probes, options in (
        ("many", "", "Dozens of events at one time.", {}),
        ("weights", "", "Efron's method under weights.", {"weights": "w"}),
        ("strata", " + strata(g)", "Ties within strata.", {}),
    ):
        yield case(f"coxph-ties-{name}", f"{weeks} ~ x + z{more}", probes, **options)
    yield case("coxph-entry", "Surv(entry, time, status) ~ x + z", "Late entry.")
    probes = "Errors by 60 clusters."
    yield errors("coxph-clusters", f"{timed} ~ x + z", probes, "panel", {}, cluster="unit")
    yield from usual("survreg", timed, "plain units weights missing")
    for dist in ("lognormal", "loglogistic", "exponential"):
        yield case(f"survreg-{dist}", f"{timed} ~ x + z", f"The {dist} distribution.", dist=dist)
    competing = {"event": "relapse", "censored": "censored"}
    yield from usual("finegray", "Surv(time, fate)", "plain missing", **competing)
    yield from usual("clogit", "binary", "plain missing", "panel", " + strata(unit)")


def others() -> Iterator[Plan]:
    for name, outcome, options in (
        ("gam-gcv", "wave", {}),
        ("gam-reml", "wave", {"method": "REML"}),
        ("gam-logit", "wave_binary", {"method": "REML", "family": "binomial"}),
        ("gam-poisson", "wave_count", {"method": "REML", "family": "poisson"}),
        ("bam-plain", "wave", {}),
    ):
        probes = "The parametric terms beside a thin-plate smooth."
        yield case(name, f"{outcome} ~ x + h + s(z)", probes, **options)
    design = {"ids": "psu", "strata": "stratum", "weights": "weight"}
    for name, formula, probes, options in (
        ("plain", "y ~ x + z + g", "Strata, clusters and weights.", design),
        ("numeric", "y ~ x + z", "Strata, clusters and weights, with no factor.", design),
        ("clusters", "y ~ x + z", "No strata.", {"ids": "psu", "weights": "weight"}),
        ("fpc", "y ~ x + z", "A finite population.", design | {"fpc": "population"}),
        ("weights", "y ~ x + z", "Sampling weights alone.", {"weights": "weight"}),
        ("logit", "binary ~ x + z", "A binary outcome.", design | {"family": "quasibinomial"}),
        ("missing", "y ~ x_gaps + z", "Rows with gaps stay in the design.", design),
    ):
        yield errors(f"svyglm-{name}", formula, probes, "sample", {}, **options)
    probes = "A Cox model with strata, clusters and weights."
    yield errors("svycoxph-plain", "Surv(time, status) ~ x + z", probes, "sample", {}, **design)
    probes = "Rubin's rules on five given imputations."
    yield errors("pool-lm", "y ~ x_gaps + z", probes, "main", {}, model="lm")
    options = {"model": "glm", "family": "binomial", "epsilon": 1e-14}
    yield errors("pool-logit", "binary ~ x_gaps + z", probes, "main", {}, **options)


def of_models() -> list[Plan]:
    groups = (linear, generalized, counts, categorical, robust, penalized, correlated, survival)
    return [plan for group in (*groups, others) for plan in group()]
