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
from rparity.models.glm import LinkFit
from rparity.models.linear_predictor import AS_IN_LM
from rparity.script import rcode


class GlmNbFit(LinkFit):
    """A count model whose variance is mu + mu^2 / theta."""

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
    """A glm of the negative binomial family."""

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
    repair: bool = True,
) -> GlmNbFit:
    """Fit a negative binomial model by `MASS::glm.nb`. theta and its error are in `glance()`.

    Where glm.nb loses its way to theta, the converged fit is returned with a warning.

    Args:
        formula: An R formula; offsets go in it.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        link: The link's name.
        theta: A fixed value, for `glm(family = MASS::negative.binomial(theta))`. As in R, a
            dispersion is then estimated on top of it, and tests are t and F.
        weights: The column of prior weights. `.` in the formula leaves it out.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        start: Starting values of the coefficients.
        epsilon: The change at which the fit stops; R's default is 1e-8.
        maxit: The most iterations; R's default is 25.
        repair: False gives R's raw answers where they would be corrected.
    """
    recipe = Recipe.of(glm_nb, locals())
    design = with_count_outcome(GlmNbFit._prepare(recipe, formula, data), whole=False)
    given = {"start": start, "epsilon": epsilon, "maxit": maxit}
    if theta is None:
        return GlmNbFit._estimate(recipe, design, design.call("MASS::glm.nb", link=link, **given))
    family = rcode.call("MASS::negative.binomial", theta, link=link)
    return FixedThetaFit._estimate(recipe, design, design.call("glm", family=family, **given))
