"""Generalized linear models, and what other models of R's families share with them."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import pandas as pd

from rparity.base.checks import Count, Positive, Proportion, checked
from rparity.data import Frame, Label
from rparity.errors import DataError, InputError, RError
from rparity.fitting import Contrasts, FitWithRows, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.design import Design
from rparity.fitting.outcome import (
    outcome_column,
    with_binary_outcome,
    with_gaussian_outcome,
    with_note_of_fractions,
    with_numeric_outcome,
)
from rparity.fitting.phrases import judged
from rparity.fitting.sandwich_options import Cluster, Lag, Sandwich, Vcov
from rparity.fitting.wording import (
    HAZARD,
    ODDS,
    RATE,
    Diagnostic,
    Ratio,
    Verdict,
    Wording,
    is_sandwich,
    limits_fact,
)
from rparity.formula.grammar import OF_TRIALS
from rparity.models.discrete import z_tests
from rparity.models.distributions import proper_name
from rparity.models.linear_predictor import AS_IN_LM, LinearPredictorFit
from rparity.script import Code, rcode

Family = Literal[
    "gaussian", "binomial", "poisson", "Gamma", "gamma", "inverse_gaussian", "inverse.gaussian",
    "quasibinomial", "quasipoisson", "quasi",
]  # fmt: skip
Link = Literal[
    "identity", "log", "logit", "probit", "cauchit", "cloglog", "sqrt", "inverse", "1/mu^2"
]
Variance = Literal["constant", "mu(1-mu)", "mu", "mu^2", "mu^3"]

_R_NAMES = {"gamma": "Gamma", "inverse_gaussian": "inverse.gaussian", "nb": "negbin"}
_DEFAULT_LINKS = {
    "gaussian": "identity",
    "binomial": "logit",
    "poisson": "log",
    "negbin": "log",
    "Gamma": "inverse",
    "inverse.gaussian": "1/mu^2",
    "quasibinomial": "logit",
    "quasipoisson": "log",
    "quasi": "identity",
}
_NEEDS_START = ("starting values", "no valid set of coefficients", "cannot correct step size")


def r_family(family: str) -> str:
    return _R_NAMES.get(family, family)


def _family_of(recipe: Recipe) -> str:
    return r_family(recipe.arguments.get("family", "nb"))  # glm_nb has no such argument.


def no_ratios_under(link: str) -> str:
    return f"Under the {link} link, exponentiated coefficients are not ratios."


def with_outcome_of(design: Design, family: str, event: Label | None) -> Design:
    if family.endswith("binomial"):
        return with_binary_outcome(design, event)
    if family == "gaussian":
        return with_gaussian_outcome(design, event)
    design = with_numeric_outcome(design, event)
    return with_note_of_fractions(design, outcome_column(design)) if family == "poisson" else design


def with_start(family: Code, fast: bool) -> Code:
    """R text for a family, which under fast=True starts each fit near its maximum."""
    return rcode.call("with_fast_start", family) if fast else family


def is_of_risks(design: Design, family: str) -> bool:
    """A Poisson model of a 0/1 outcome, with no time at risk."""
    has_offset = any(variable.function == "offset" for variable in design.formula.tree.predictors)
    if not family.endswith("poisson") or has_offset:
        return False
    return bool(design.event) or outcome_column(design).is_zero_or_one()


def ratio_of_link(family: str, link: str, design: Design) -> Ratio | None:
    family = "binomial" if is_of_risks(design, family) else family
    if link == "log":
        named = {"poisson": RATE, "negbin": RATE, "binomial": Ratio("Risk ratio", "RR")}
        return named.get(family, Ratio("Ratio of means", "exp(b)"))
    return {"logit": ODDS, "cloglog": HAZARD}.get(link)


class FamilyFit(FitWithRows):
    """A fit with one of R's families of distributions, and a link function."""

    @classmethod
    def _estimate(cls, recipe: Recipe, design: Design, call: Code, **options: Any) -> Self:
        try:
            return super()._estimate(recipe, design, call, **options)
        except RError as error:
            raise _explained(error, design, recipe) from None

    @property
    def family(self) -> str:
        """The family's name in R, or "negbin" for the negative binomial."""
        return _family_of(self._recipe)

    @property
    def link(self) -> str:
        """The link's name in R."""
        link = self._recipe.arguments["link"] or _DEFAULT_LINKS[self.family]
        return link if isinstance(link, str) else f"mu^{link:g}"

    def _with_ratios(self, title: str, tests: tuple[str, str, str], **own: Any) -> Wording:
        if ratio := ratio_of_link(self.family.removeprefix("quasi"), self.link, self._design):
            return Wording(title, *tests, ratios={"": ratio}, **own)
        return Wording(title, *tests, no_ratios=(no_ratios_under(self.link),), **own)


class LinkFit(FamilyFit, LinearPredictorFit):
    """A fit whose R object is, or extends, one from `glm`."""

    _plain_table, _plain_predict = "glm_table", "glm_predictions"

    def _link_wording(self, title: str, options: Mapping[str, Any], by_t: bool) -> Wording:
        return self._with_ratios(
            title,
            ("t", "F", "F test") if by_t and not is_sandwich(options) else z_tests(options),
            facts=(limits_fact(options),),
            variant=self._recipe.arguments.get("variance") or "",
            is_profiled=options.get("interval") == "profile",
        )

    def predict(
        self,
        newdata: Frame | None = None,
        *,
        scale: Literal["response", "link", "terms"] = "response",
        interval: Literal["confidence"] = "confidence",
        level: Proportion = 0.95,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """Predicted means, with standard errors and confidence intervals.

        The numbers are those of `predict.glm(type = "response")`. R's default is scale="link".

        Args:
            newdata: A table of the rows to predict. By default, the rows of the fit's own data.
            scale: "response" gives the mean, such as a probability or an expected count, and "link"
                the linear predictor. "terms" gives each term's centred contribution to the linear
                predictor, then any offset and the constant.
            interval: Only "confidence", since a glm has no prediction intervals. They are symmetric
                on the link scale, and then transformed.
            level: The confidence level of the intervals.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A table on the index of the rows, with `estimate`, `std_error`, `conf_low` and
            `conf_high`. `extrapolated` marks a row with a numeric predictor outside its range in
            the fit's rows. With scale="terms", each row has a line for each `term`.
        """
        if scale == "terms":
            return self._predictions(newdata, "predicted_terms", method="link scale", level=level)
        return self._predictions(newdata, method=f"{scale} scale", scale=scale, level=level)


def _judge_risk_errors(errors: str | None) -> Verdict:
    return judged(
        bool(errors),
        "A Poisson model of a 0/1 outcome gives risk ratios",
        f"Its standard errors are {errors}, as that model needs.",
        "The model-based standard errors are too large for such an outcome. Report robust "
        "standard errors.",
    )


class GlmFit(LinkFit):
    """A generalized linear model, as `glm` fits it."""

    declaration = can.Declaration(
        "glm_model",
        OF_TRIALS,
        (
            *AS_IN_LM,
            can.TermTests(("LR", "F", "Wald", "Rao")),
            can.Slopes("link"),
            can.LeastSquares(),
            can.Probabilities(by_likelihood=True),
            can.Counts(),
            can.Discrete(),
        ),
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        title = f"Generalized linear model ({proper_name(self.family)}, {self.link} link)"
        return self._link_wording(title, options, by_t=self.family not in ("binomial", "poisson"))

    def _lacks(self) -> Mapping[type[can.Capability], str]:
        family, is_quasi = self.family, self.family.startswith("quasi")
        reasons = {
            can.Likelihood: is_quasi and "has no likelihood, hence no AIC. Use anova()",
            can.Subsets: is_quasi and "has no likelihood, hence no AICc. Use drop1()",
            can.LeastSquares: (family, self.link) != ("gaussian", "identity")
            and f"with the {self.link} link is not least squares. See influence(fit).residuals()",
            can.Probabilities: not family.endswith("binomial") and "is not a binomial fit",
            can.Counts: family != "poisson"
            and 'gives no probabilities of counts. Use family="poisson"',
            can.Discrete: not family.endswith(("binomial", "poisson"))
            and "is of neither classes nor counts",
        }
        return {kind: f"A {family} glm {reason}." for kind, reason in reasons.items() if reason}

    def _diagnostics(self) -> Sequence[str | Diagnostic]:
        if is_of_risks(self._design, self.family):
            return (Diagnostic("Standard errors", None, _judge_risk_errors), "collinearity", "rows")
        own = {
            "gaussian": ("assumptions",) if self.link == "identity" else (),
            "binomial": ("separation", "binomial dispersion"),
            "quasibinomial": ("separation",),
            "poisson": ("Poisson dispersion", "count fit", "zeros"),
        }.get(self.family, ())
        last: tuple[str, ...] = ("counts",) if self.family == "poisson" else ()
        last += ("classification",) if self.family.endswith("binomial") else ()
        return (*own, "collinearity", "rows", "robust errors", *last)

    def glance(
        self,
        *,
        vcov: Vcov | None = None,
        cluster: Cluster | None = None,
        lag: Lag | None = None,
        prewhite: bool | None = None,
        data: Frame | None = None,
        test: Literal["F", "LR"] | None = None,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """The measures of fit, and the overall test against the null model.

        The numbers are those of `summary.glm`, `anova(null, fit)` and `pscl::pR2`, with binomial
        trials counted one by one. The test's null model is R's: it has the offset, and an intercept
        only if the fit has one. The null model of `null_log_lik` and the pseudo-R-squared measures
        always has an intercept.

        Args:
            vcov: Robust (sandwich) standard errors: "HC0" to "HC3", "newey_west" or
                "driscoll_kraay". The overall test is then a Wald test, as in `lmtest::waldtest`.
            cluster: The name of a column, or several, for cluster-robust standard errors. The
                overall test is then a Wald test.
            lag: The maximum lag for "newey_west" or "driscoll_kraay". By default R chooses it.
            prewhite: False leaves out the prewhitening of "newey_west", as Stata does.
            data: The original table, needed only if the fit was pickled without a column that is
                named here.
            test: "F", or "LR" for the likelihood-ratio test. As in R, the default is F where the
                dispersion is estimated, and otherwise the likelihood-ratio test.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A table of one row, with `n_obs`, `n_dropped`, the test's `statistic`, `df` and
            `p_value`, `deviance`, `dispersion`, `log_lik`, `aic` and `bic`. A binomial or Poisson
            fit also has pseudo-R-squared measures, such as `r2_mcfadden`.
        """
        if test is not None and Sandwich(vcov, cluster).is_asked:
            raise InputError("`test` uses the deviance, not `vcov` or `cluster`.")
        if test == "F" and self.family in ("binomial", "poisson"):
            raise InputError(f"The {self.family} family fixes the dispersion, so it has no F test.")
        asked = Sandwich(vcov, cluster, lag, prewhite)
        asked = self.handle.without_default(asked) if test else asked
        return self._glance(*self.handle.sandwich(asked, data), test=test)


@checked
def glm(
    formula: str,
    data: Frame,
    *,
    family: Family = "gaussian",
    link: Link | Positive | None = None,
    variance: Variance | None = None,
    weights: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    event: Label | None = None,
    start: Sequence[float] | None = None,
    epsilon: Positive | None = None,
    maxit: Count | None = None,
    fast: bool = False,
    repair: bool = True,
) -> GlmFit:
    """Fit a generalized linear model, such as a logistic or Poisson regression.

    A binomial or Poisson fit is checked for infinite estimates (separation), and for fewer than 10
    events per parameter. R's warning of fitted probabilities of 0 or 1 is no guide to separation,
    and is only a note. Where R's iterations diverge, as they can with large weights, the fit is
    repaired from other starting values.

    Args:
        formula: An R formula, such as "y ~ x + log(z)". Any offset goes in it. A binomial outcome
            has two values, or is a proportion with `weights` as its numbers of trials, or is
            cbind(successes, failures).
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        family: The outcome's distribution, as R names its families: "binomial" for logistic
            regression, "poisson" for counts, and so on.
        link: The name of the link function, or a number for that power of the mean. By default, the
            family's usual link.
        variance: The variance function of family="quasi".
        weights: The name of a column of prior weights. `.` in the formula leaves it out.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        event: The value of a two-valued outcome whose probability is modelled. By default it is 1,
            True, a Categorical's second level, the yes of a yes/no pair, or the second value in R's
            order.
        start: A starting value for each coefficient.
        epsilon: The relative change in deviance at which the iterations stop. R's default is 1e-8.
        maxit: The maximum number of iterations. R's default is 25.
        fast: Whether to reach the same maximum by a quicker route, for large data. The estimates
            are within 0.01 standard errors of it, and the last digits can differ from R's.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `GlmFit`. Its `coefficients()`, `glance()` and `predict()` give tables.

    In R:
        `glm(formula, family, data)`

    Examples:
        >>> import rparity as rp
        >>> births = rp.datasets.load("MASS::birthwt")
        >>> fit = rp.glm("low ~ smoke + lwt", births, family="binomial")
        >>> odds_ratios = fit.coefficients(exponentiate=True)
        >>> odds_ratios[["term", "estimate", "conf_low", "conf_high"]].round(2)
                  term  estimate  conf_low  conf_high
        0  (Intercept)      1.86      0.39       8.86
        1        smoke      1.97      1.04       3.72
        2          lwt      0.99      0.98       1.00
    """
    recipe = Recipe.of(glm, locals())
    in_r = r_family(family)
    if variance is not None and family != "quasi":
        raise InputError(f'`variance` applies only to family="quasi", not to {family!r}.')
    design = with_outcome_of(GlmFit._prepare(recipe, formula, data), in_r, event)
    r_link = link if link is None or isinstance(link, str) else rcode.call("power", link)
    call = design.call(
        "glm",
        family=with_start(rcode.call(in_r, link=r_link, variance=variance), fast),
        start=start,
        epsilon=epsilon,
        maxit=maxit,
    )
    return GlmFit._estimate(recipe, design, call)


def _explained(error: RError, design: Design, recipe: Recipe) -> Exception:
    message, family = error.r_message, _family_of(recipe)
    if "values" in message and ("negative" in message or "positive" in message):
        column = outcome_column(design)
        counts = family.endswith("poisson")
        at = int((column.values < 0 if counts else column.values <= 0).argmax())
        return DataError(
            f"The outcome {column.name!r} is {column.values[at]:g} in row "
            f"{design.source.index[at]}, but the {family} family needs values "
            f"{'of zero or more' if counts else 'above zero'}. Correct it, or choose another "
            "family."
        )
    if "length of 'start'" in message:
        return InputError(f"`start` needs one value for each coefficient. {error.brief}")
    if "start" in recipe.arguments and any(sign in message for sign in _NEEDS_START):
        return DataError(
            f"{error.brief}\nWith this link the means can leave the family's range. Give `start` "
            "values that keep them inside it, or use the family's default link."
        )
    return error
