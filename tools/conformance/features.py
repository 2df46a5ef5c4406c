"""What each case has that another may lack, and what a program that ignored it would fit.

The scoreboard locates a bug by these features, and a test shows that ignoring any fails its case.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from conformance.cases import Plan


class Feature(NamedTuple):
    """One with no `plan` is the model's very shape, or a default, and so cannot be ignored."""

    words: str
    plan: Plan | None = None
    change: Callable[[pd.DataFrame], pd.DataFrame] = pd.DataFrame.copy


def _complete(data: pd.DataFrame) -> pd.DataFrame:
    return data.dropna() if "unused" in data else data.fillna(0)


def _untied(data: pd.DataFrame) -> pd.DataFrame:
    """Each row just after the one before, as a loop over the sorted rows has them."""
    return data.assign(weeks=data["weeks"] + np.arange(len(data)) / len(data) / 1e3)


def _rounded(data: pd.DataFrame) -> pd.DataFrame:
    """A solver that ignores the units keeps only the leading digits."""
    return data.assign(income=data["income"].round(-7))


def _unaliased(data: pd.DataFrame) -> pd.DataFrame:
    return data.assign(total=data["total"] + np.sin(np.arange(len(data))) / 1e3)


# A pattern in the formula; and what replaces it, or the change to the data, if it is ignored.
IN_FORMULA: dict[str, tuple[str, Any]] = {
    "a factor": (r"(?<!strata\()\b[gh]\b", None),
    "an interaction": (r" \* ", " + "),
    "an offset": (r" \+ offset\(log\(exposure\)\)", ""),
    "no intercept": (r"\b0 \+ ", ""),
    "predictors in extreme units": ("income", _rounded),
    "a calendar year": (r" \+ year\b(?! \+ I)| \+ I\(year\^2\)", ""),
    "high powers of a predictor": (r" \+ I\(z\^5\)", ""),
    "orthogonal polynomials": (r"poly\(z, 3\)", "poly(z, 3, raw = TRUE)"),
    "an aliased predictor": ("total", _unaliased),
    "missing values": ("_gaps", _complete),
    "a labelled outcome": ("reply", None),
    "several trials in a row": (r"cbind\(successes, failures\)", "I(successes > failures)"),
    "tied times": ("weeks", _untied),
    "strata": (r" \+ strata\(g\)", ""),
    "late entry": ("entry, ", ""),
    "random effects": (r"\| (unit|site)", None),
    "random slopes": (r"\(visit \|+ unit\)", "(1 | unit)"),
    "independent random effects": (r"\|\|", "|"),
    "nested groups": ("site / ", ""),
    "crossed groups": (r" \+ \(1 \| rater\)", ""),
    "a predictor that is constant within groups": (r"\+ site \+", None),
    "other predictors in the zero part": (r" \| x$", ""),
    "tied scores": ("~ grade", None),
}
IN_DATA = {
    "small": "few rows",
    "separated": "separation",
    "tied": "many best fits",
    "halved": "a curve that is flat at the quantile",
}
# The others are named as `option=value`.
IN_OPTIONS = {
    "weights": "weights",
    "cluster": "clustered standard errors",
    "ids": "clusters",
    "strata": "strata",
    "fpc": "a finite population",
    "by": "groups of means",
    "at": "given values of a covariate",
    "level": "another confidence level",
    "ziformula": "zero inflation",
    "variance_by": "unequal variances",
    "censored": "competing risks",
}
# These say what to fit, and are the same in all of a family's cases.
UNREMARKABLE = ("penalty", "id", "time", "times", "group", "event", "specs", "lag", "epsilon")
UNREMARKABLE += ("period", "h")
UNREMARKABLE += ("variance",)
# Under the default, a feature says so, since a bug may lie in the default's own code.
DEFAULTS: dict[str, dict[str, Any]] = {
    "glm": {"family": "gaussian"},
    "polr": {"method": "logistic"},
    "clm": {"link": "logit"},
    "zeroinfl": {"dist": "poisson"},
    "hurdle": {"dist": "poisson"},
    "rlm": {"psi": "huber"},
    "rq": {"tau": 0.5, "se": "nid"},
    "glmnet": {"family": "gaussian"},
    "gls": {"reml": True},
    "arima": {"order": [0, 0, 0]},
    "lmer": {"reml": True},
    "geeglm": {"corstr": "independence"},
    "rma": {"method": "REML"},
    "survreg": {"dist": "weibull"},
    "survfit": {"conf_type": "log"},
    "gam": {"method": "GCV.Cp"},
    "anova": {"type": 2},
    "emmeans": {"weights": "equal"},
    "contrasts": {"method": "pairwise", "adjust": "none"},
}
GOES_WITH = {
    "vcov": ("lag", "prewhite"),
    "correlation": ("time", "group"),
    "corstr": ("time",),
    "ids": ("fpc",),
}
CANONICAL = {"binomial": "logit", "poisson": "log", "gaussian": "identity", "Gamma": "inverse"}


def features_of(plan: Plan) -> list[Feature]:
    return [*_of_formula(plan), *_of_options(plan), *_implied(plan)]


def _of_formula(plan: Plan) -> Iterator[Feature]:
    for words, (pattern, instead) in IN_FORMULA.items():
        if not re.search(pattern, plan.formula) or (plan.model, words) == (
            "pool",
            "missing values",
        ):
            continue
        if words == "a factor" and plan.call != "coefficients":
            continue
        if plan.call == "random_correlations":  # Without random slopes there is no such table.
            instead = None
        if callable(instead):
            yield Feature(words, plan, instead)
        else:
            other = plan._replace(formula=re.sub(pattern, instead or "", plan.formula))
            yield Feature(words, None if instead is None else other)
    if plan.data in IN_DATA:
        yield Feature(IN_DATA[plan.data])


def _of_options(plan: Plan) -> Iterator[Feature]:
    for field, owner in (("options", plan.model), ("asked", plan.call)):
        given, defaults = getattr(plan, field), DEFAULTS.get(owner, {})
        if field == "options" and plan.model == "coxph" and "weeks" in plan.formula:
            defaults = {"ties": "efron"}
        for name, value in (defaults | given).items():
            if name in UNREMARKABLE or (name, value) == ("alpha", 1):
                continue
            if (name, plan.call) == ("contrasts", "anova"):  # Type III tests imply them.
                continue
            words = f"{name}={value}"
            if (field, name) != ("asked", "weights"):
                words = IN_OPTIONS.get(name, words)
            rest = {key: own for key, own in given.items() if key != name}
            rest |= {name: defaults[name]} if name in defaults else {}
            if name == "family" and value.startswith("quasi") and plan.model == "glm":
                rest[name] = value.removeprefix("quasi")
                yield Feature("a quasi-likelihood", plan._replace(options=rest))
                yield Feature(words)
            elif name == "prewhite":
                yield Feature(words, plan._replace(asked=rest | {name: not value}))
            elif name in ("family", "model", "censored") or defaults.get(name) == value:
                yield Feature(words)
            else:
                rest = {key: own for key, own in rest.items() if key not in GOES_WITH.get(name, ())}
                yield Feature(words, plan._replace(**{field: rest}))


def _implied(plan: Plan) -> Iterator[Feature]:
    options, asked, right = plan.options, plan.asked, plan.formula.partition("~")[2]
    family = options.get("family", "gaussian")
    is_robust = bool({"vcov", "cluster"} & {*options, *asked})
    has_errors = plan.model in ("lm", "glm", "coxph") and plan.call == "coefficients"
    link = CANONICAL.get(family.removeprefix("quasi"))
    is_glm, is_of_means = plan.model == "glm", plan.call in ("emmeans", "contrasts")
    holds = {
        "robust standard errors": is_robust,
        "model-based standard errors": has_errors and not is_robust,
        "an estimated dispersion": is_glm and family not in ("binomial", "poisson"),
        f"link={link}": is_glm and "link" not in options,
        "a link that is not canonical": is_glm and options.get("link", link) != link,
        "weights of zero": options.get("weights") == "w0",
        "two ways of clustering": isinstance(asked.get("cluster"), list),
        "few clusters": asked.get("cluster") == "site",
        "a ridge penalty": options.get("alpha", 1) < 1,
        "a lasso penalty": plan.model == "glmnet" and options.get("alpha", 1) > 0,
        "an adjustment for multiplicity": asked.get("adjust", "none") != "none",
        "a covariate": plan.call == "anova" and " x" in right,
        "a covariate at its mean": is_of_means and " x" in right and "at" not in asked,
        "an average over a factor": is_of_means and " h" in right and "by" not in asked,
        "several curves": plan.model == "survfit" and right != " 1",
        "three groups": plan.model == "survdiff" and right == " g",
        "an estimated scale": plan.model == "survreg" and options.get("dist") != "exponential",
        "skewed residuals": plan.model == "rlm" and plan.formula.startswith("amount"),
        "times with gaps": "time" in options and plan.data in ("panel", "quarters"),
    }
    yield from (Feature(words) for words, is_so in holds.items() if is_so)
