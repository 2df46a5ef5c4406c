"""Negative binomial regression."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from rparity.base.checks import Count, Positive, checked
from rparity.data import Frame
from rparity.fitting import Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.outcome import with_count_outcome
from rparity.fitting.wording import Wording
from rparity.formula.grammar import PLAIN
from rparity.models.glm import LinkFit, with_start
from rparity.models.linear_predictor import AS_IN_LM
from rparity.script import rcode


class GlmNbFit(LinkFit):
    """A negative binomial regression: a count model whose variance is mu + mu^2 / theta."""

    declaration = can.Declaration(
        "glm_nb_model",
        PLAIN,
        (
            *AS_IN_LM,
            can.TermTests(("LR", "Wald")),
            can.Slopes("link"),
            can.Counts(),
            can.Discrete(),
        ),
        by_optimizer=True,
        fast_record="fast_glm_nb_model",
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        title = f"Negative binomial regression ({self.link} link)"
        return self._link_wording(title, options, by_t=False)

    def _glance_notes(self, is_wald: bool) -> tuple[str, ...]:
        # The null model of its likelihood ratio always has an intercept.
        return super()._glance_notes(is_wald) if is_wald else ()

    def _diagnostics(self) -> Sequence[str]:
        return ("count fit", "zeros", "collinearity", "rows", "counts")


class FixedThetaFit(GlmNbFit):
    """A negative binomial regression with a fixed theta, which R fits as a glm."""

    declaration = can.Declaration(
        "fixed_theta_model",
        PLAIN,
        (*AS_IN_LM, can.TermTests(("F", "LR", "Wald", "Rao")), can.Slopes("link"), can.Discrete()),
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        theta = self._recipe.arguments["theta"]
        title = f"Negative binomial regression ({self.link} link, theta fixed at {theta:g})"
        return self._link_wording(title, options, by_t=True)

    def _diagnostics(self) -> Sequence[str]:
        return ("collinearity", "rows")


@checked
def glm_nb(
    formula: str,
    data: Frame,
    *,
    link: Literal["log", "sqrt", "identity"] = "log",
    theta: Positive | None = None,
    weights: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    start: Sequence[float] | None = None,
    epsilon: Positive | None = None,
    maxit: Count | None = None,
    fast: bool = False,
    repair: bool = True,
) -> GlmNbFit:
    """Fit a negative binomial regression, for overdispersed counts.

    The variance is mu + mu^2 / theta. `glance()` has theta and its standard error. Where R's search
    for theta does not converge though there is a maximum, the converged fit is returned with a
    warning.

    Args:
        formula: An R formula, such as "visits ~ age + offset(log(years))". Any offset goes in it.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        link: The name of the link function.
        theta: A fixed value for theta, which is otherwise estimated. As in R, a dispersion is then
            estimated as well, and the tests are t and F.
        weights: The name of a column of prior weights. `.` in the formula leaves it out.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        start: A starting value for each coefficient.
        epsilon: The convergence tolerance. R's default is 1e-8.
        maxit: The maximum number of iterations. R's default is 25.
        fast: Whether to reach the same maximum by a quicker route, for large data. The estimates
            are within 0.01 standard errors of it, and the last digits can differ from R's.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `GlmNbFit`. Its `coefficients()`, `glance()` and `predict()` give tables.

    In R:
        `MASS::glm.nb(formula, data)`. With `theta`, it is `glm(formula,
        MASS::negative.binomial(theta), data)`.

    Examples:
        >>> import rparity as rp
        >>> pupils = rp.datasets.load("MASS::quine")
        >>> fit = rp.glm_nb("Days ~ Eth + Sex", pupils)
        >>> fit.coefficients()[["term", "estimate", "std_error"]].round(3)
                  term  estimate  std_error
        0  (Intercept)     2.963      0.135
        1         EthN    -0.574      0.159
        2         SexM     0.213      0.159
    """
    recipe = Recipe.of(glm_nb, locals())
    design = with_count_outcome(GlmNbFit._prepare(recipe, formula, data), whole=False)
    given = {"start": start, "epsilon": epsilon, "maxit": maxit}
    if theta is None:
        return GlmNbFit._estimate(recipe, design, design.call("MASS::glm.nb", link=link, **given))
    family = with_start(rcode.call("MASS::negative.binomial", theta, link=link), fast)
    return FixedThetaFit._estimate(recipe, design, design.call("glm", family=family, **given))
