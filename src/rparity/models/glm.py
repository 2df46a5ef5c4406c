"""Generalized linear models, and what other models of R's families share with them."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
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
    design = (with_gaussian_outcome if family == "gaussian" else with_numeric_outcome)(
        design, event
    )
    is_count = family == "poisson"
    return with_note_of_fractions(design, outcome_column(design)) if is_count else design


def is_of_risks(design: Design, family: str) -> bool:
    """A Poisson model of a 0/1 outcome, with no time at risk."""
    has_offset = any(variable.function == "offset" for variable in design.formula.tree.predictors)
    if not family.endswith("poisson") or has_offset:
        return False
    column = None if design.event else outcome_column(design)
    return column is None or bool(np.isin(column.values[~column.missing()], (0, 1)).all())


def ratio_of_link(family: str, link: str, design: Design) -> Ratio | None:
    family = "binomial" if is_of_risks(design, family) else family
    if link == "log":
        named = {"poisson": RATE, "negbin": RATE, "binomial": Ratio("Risk ratio", "RR")}
        return named.get(family, Ratio("Ratio of means", "exp(b)"))
    return {"logit": ODDS, "cloglog": HAZARD}.get(link)


class FamilyFit(FitWithRows):
    """A fit of one of R's families of distributions, through a link."""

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
        """Predicted means, by `predict.glm(type = "response")`; scale="link" is R's default.

        Args:
            newdata: Rows to predict; by default the fit's own.
            scale: The mean (a probability, a count), the linear predictor, or as in `lm` each
                term's part of that.
            interval: A glm has limits for the mean only: normal on the link scale, transformed.
            level: The coverage of the limits.
            repair: By default the fit's. False gives R's raw answer.
        """
        if scale == "terms":
            return self._predictions(newdata, "predicted_terms", method="link scale", level=level)
        return self._predictions(newdata, method=f"{scale} scale", scale=scale, level=level)


def _judge_risk_errors(errors: str | None) -> Verdict:
    return judged(
        bool(errors),
        "A Poisson model of a 0/1 outcome gives risk ratios",
        f"Its standard errors are {errors}, as that model needs.",
        "Its own standard errors are too large for such an outcome. Quote robust ones.",
    )


class GlmFit(LinkFit):
    """A generalized linear model."""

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
        title = f"Generalized linear model ({self.family}, {self.link} link)"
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
        """One row: `summary.glm`'s figures, `anova(null, fit)`, and `pscl::pR2` of the cases.

        The test's null model is R's: the offset, and an intercept only if the fit has one. That of
        `null_log_lik` and the pseudo-R-squared always has an intercept.

        Args:
            vcov: As in `coefficients`; the test is then a Wald test.
            cluster: A column or several, for clustered errors as in `coefficients`.
            lag: Newey and West's lag, or Driscoll and Kraay's; by default R chooses it.
            prewhite: False leaves out Newey and West's prewhitening, as Stata does.
            data: The table again, for a fit that was pickled without the column `cluster`.
            test: As in R, F where the dispersion is estimated, and else the likelihood ratio.
            repair: By default the fit's. False gives R's raw answer.
        """
        if test is not None and Sandwich(vcov, cluster).is_asked:
            raise InputError("`test` uses the deviance, not `vcov` or `cluster`.")
        if test == "F" and self.family in ("binomial", "poisson"):
            raise InputError(f"The {self.family} family fixes the dispersion, so it has no F test.")
        return self._glance(
            *self.handle.sandwich(Sandwich(vcov, cluster, lag, prewhite), data), test=test
        )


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
    repair: bool = True,
) -> GlmFit:
    """Fit a generalized linear model by `stats::glm`.

    A binomial or Poisson fit is checked for estimates that have no finite value (separation), of
    which R's own warning is no guide, and for fewer than 10 events per parameter. Where R's
    iterations run away, as they can with large weights, the fit is repaired by another start.

    Args:
        formula: An R formula; offsets go in it. A binomial outcome is two-valued, a proportion with
            `weights` as its trials, or cbind(successes, failures).
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        family: Any of R's families.
        link: The link's name, or a number for that power of the mean. By default the family's.
        variance: The variance function of family="quasi".
        weights: The column of prior weights. `.` in the formula leaves it out.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        event: The value of a two-valued outcome that is modelled. By default 1, True, a
            Categorical's second level, the yes of a yes/no pair, or the second in R's order.
        start: Starting values of the coefficients.
        epsilon: The relative change in deviance at which the fit stops; R's default is 1e-8.
        maxit: The most iterations; R's default is 25.
        repair: False gives R's raw answers where they would be corrected.
    """
    recipe = Recipe.of(glm, locals())
    in_r = r_family(family)
    if variance is not None and family != "quasi":
        raise InputError(f'`variance` applies only to family="quasi", not to {family!r}.')
    design = with_outcome_of(GlmFit._prepare(recipe, formula, data), in_r, event)
    r_link = link if link is None or isinstance(link, str) else rcode.call("power", link)
    call = design.call(
        "glm",
        family=rcode.call(in_r, link=r_link, variance=variance),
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
            f"{'of zero or more' if counts else 'above zero'}. Mend it or choose another family."
        )
    if "length of 'start'" in message:
        return InputError(f"`start` needs one value for each coefficient. {error.brief}")
    if "start" in recipe.arguments and any(sign in message for sign in _NEEDS_START):
        return DataError(
            f"{error.brief}\nWith this link the means can leave the family's range. Give `start` "
            "values that keep them inside it, or use the family's default link."
        )
    return error
