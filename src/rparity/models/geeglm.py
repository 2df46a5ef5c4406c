"""Generalized estimating equations: population-averaged models for clustered data."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import pandas as pd

from rparity.base.checks import Count, Positive, Proportion, checked
from rparity.base.glossary import Column
from rparity.data import Frame, Label
from rparity.data.roles import ByRole
from rparity.errors import InputError
from rparity.fitting import FIT, Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.usual_tables import LinkPredictions
from rparity.fitting.wording import Fact, Wording
from rparity.formula.grammar import PLAIN
from rparity.models import glm
from rparity.models.distributions import proper_name
from rparity.models.linear_predictor import AS_LINEAR, ClusteredFit
from rparity.results import description_of
from rparity.runtime.jobs import run
from rparity.script import Code, rcode

Family = Literal["gaussian", "binomial", "poisson", "Gamma", "gamma"]
Link = Literal["identity", "log", "logit", "probit", "cloglog", "inverse"]
Structure = Literal["independence", "exchangeable", "ar1", "unstructured"]
StdErr = Literal["sandwich", "jackknife"]

_STD_ERR = {"sandwich": None, "jackknife": "jack"}
_FOLLOW_TIME = ("ar1", "unstructured")
_OF_VARIANT = ("id", "corstr", "time", "std_err")
_NO_LIKELIHOOD = (
    "A GEE has no likelihood, hence no AIC. Compare fits by the QIC in glance(), or test terms by "
    "anova() or drop1()."
)
_COLUMNS: dict[str, str | Column] = {
    "max_cluster_size": Column("The number of rows in the largest cluster", "Largest cluster"),
    "qic": Column(
        "Pan's criterion: twice CIC minus twice the quasi-likelihood", "QIC", decimals=1, at_foot=42
    ),
    "qicu": Column("QIC with the number of coefficients in place of CIC", "QICu", decimals=1),
    "cic": Column("The correlation information criterion, for the choice of `corstr`", "CIC"),
}


class GeeglmFit(glm.FamilyFit, ClusteredFit, LinkPredictions):
    """A population-averaged model, with standard errors that allow for clusters.

    It has no likelihood. `anova` and `drop1` give Wald chi-square tests from the fit's covariance,
    as `car::Anova` would, and type 1 and nested fits get those of `anova.geeglm`. A coefficient's
    `statistic` is z, whose square is R's Wald statistic.

    `glance` has `geepack::QIC`, the scale parameter as `dispersion`, and the Wald test of all
    coefficients but the intercept. `predict` gives the means of `predict.glm`, with standard errors
    from the fit's own covariance. `emmeans` uses that covariance too, which is a repair if it is
    the jackknife's, and as in R has the residual degrees of freedom.
    """

    _columns = _COLUMNS
    _plain_table = "z_table"
    declaration = can.Declaration(
        "geeglm_model",
        PLAIN,
        (*AS_LINEAR, can.TermTests(("Wald",)), can.Slopes("link"), can.Means()),
        by_optimizer=True,
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        given, label = self._recipe.arguments, description_of(self).label
        structure = given["corstr"].replace("ar1", "AR(1)")
        if given["corstr"] in _FOLLOW_TIME:
            structure += " in " + (label(given["time"]) if given["time"] else "the rows' order")
        errors = f"{given['std_err']}, clustered by {label(given['id'])}"
        count = run(self._script, "length(fit$native$geese$clusz)").value.item()
        tests = f"Wald tests with {given['std_err']} standard errors"
        family = proper_name(self.family)
        return self._with_ratios(
            f"Generalized estimating equations model ({family}, {self.link} link)",
            ("z" if options.get("df") is None else "t", "χ²", "Wald test"),
            reading=f"Effects are population averages. The working correlation is {structure}. "
            f"P-values are from {tests}.",
            facts=(
                Fact("Working correlation", structure),
                Fact("Standard errors", f"{errors} ({count:,} clusters)"),
                Fact("Tests", tests),
            ),
            # By the columns' names, since their labels may be alike or absent.
            variant=", ".join(f"{name}={given[name]!r}" for name in _OF_VARIANT if given[name]),
        )

    def _lacks(self) -> Mapping[type[can.Capability], str]:
        return {can.Likelihood: _NO_LIKELIHOOD, can.Subsets: _NO_LIKELIHOOD}

    def _diagnostics(self) -> Sequence[str]:
        return ("collinearity", "residuals")

    def working_correlation(self, *, level: Proportion = 0.95) -> pd.DataFrame:
        """The estimated working correlations, with Wald confidence intervals.

        The estimates and standard errors are those of `summary.geeglm`. `alpha` is the correlation
        of any two rows of a cluster or, under AR(1), of two that are one step of time apart. An
        unstructured correlation has a row for each pair of visits.

        Args:
            level: The confidence level of the intervals.

        Returns:
            A table with a row for each correlation, and the columns `term`, `estimate`,
            `std_error`, `conf_low` and `conf_high`.
        """
        if self._recipe.arguments["corstr"] == "independence":
            raise InputError('Under corstr="independence" no correlation is estimated.')
        return self._table(rcode.call("gee_correlation", FIT, level), level=level)


@checked
def geeglm(
    formula: str,
    data: Frame,
    *,
    id: str,
    family: Family = "gaussian",
    link: Link | None = None,
    corstr: Structure = "independence",
    time: str | None = None,
    std_err: StdErr = "sandwich",
    weights: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    event: Label | None = None,
    epsilon: Positive | None = None,
    maxit: Count | None = None,
    repair: bool = True,
) -> GeeglmFit:
    """Fit generalized estimating equations (GEE), for clustered data or repeated measures.

    The coefficients are population-averaged effects. The rows may be in any order, but ids that
    recur in runs of several rows are refused as ambiguous. A cluster may have up to 1,000 rows. A
    fit with fewer than 50 clusters gets a warning, as does one that has not converged. Separation
    is refused.

    Args:
        formula: An R formula, such as "y ~ x + log(z)". Any offset goes in it. A binomial outcome
            has two values, or is a proportion with `weights` as its numbers of trials.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        id: The name of the column whose clusters, such as subjects, are independent of one another.
        family: The outcome's distribution, which sets the variance function. The scale parameter is
            always estimated, so there are no quasi families.
        link: The name of the link function. By default, the family's usual link.
        corstr: The working correlation within a cluster. "unstructured" takes at most 20 visits.
        time: For "ar1" and "unstructured", the name of the column of numbers, dates or ordered
            levels that identifies the visit: R's `waves`. By default, a row's position in its
            cluster. As a repair, AR(1) counts the time between visits in their common step.
        std_err: The standard errors: "sandwich", or geepack's approximate "jackknife" (`std.err =
            "jack"`).
        weights: The name of a column of prior weights, which are inverse-variance weights.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        event: The value of a two-valued outcome whose probability is modelled. By default it is 1,
            True, a Categorical's second level, the yes of a yes/no pair, or the second value in R's
            order.
        epsilon: The change in the parameters at which the iterations stop. R's default is 1e-4.
        maxit: The maximum number of iterations. R's default is 25.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `GeeglmFit`. Its `coefficients()`, `working_correlation()`, `glance()` and `predict()`
        give tables.

    In R:
        `geepack::geeglm(formula, family, data, id = id, corstr = corstr)`, on the complete rows

    Examples:
        >>> import rparity as rp
        >>> children = rp.datasets.load("geepack::ohio")
        >>> fit = rp.geeglm("resp ~ age + smoke", children, id="id", family="binomial")
        >>> fit.coefficients()[["term", "estimate", "std_error"]].round(3)
                  term  estimate  std_error
        0  (Intercept)    -1.884      0.114
        1          age    -0.113      0.044
        2        smoke     0.272      0.178
    """
    recipe = Recipe.of(geeglm, locals())
    roles = {"id": ByRole("ids", id)}
    if time is not None:
        if corstr not in _FOLLOW_TIME:
            raise InputError('`time` applies only to corstr="ar1" or "unstructured". Leave it out.')
        roles["time"] = ByRole("times", time)
    in_r = glm.r_family(family)
    design = GeeglmFit._prepare(recipe, formula, data, roles=roles, set_aside=id)
    design = glm.with_outcome_of(design, in_r, event)
    control = rcode.call("geepack::geese.control", epsilon=epsilon, maxit=maxit)
    given: dict[str, object] = {
        "family": rcode.call(in_r, link=link),
        "id": design.bound["id"],
        "waves": design.bound.get("time"),
        "corstr": corstr,
        "std.err": _STD_ERR[std_err],
        "control": control if epsilon or maxit else None,
    }
    call = design.call("geepack::geeglm", **given)
    # The plain call stands only where it gives the same numbers, but it must not crash R.
    if corstr == "unstructured":
        given["waves"] = None
    given["subset"] = design.arguments["subset"] or Code("complete.cases(dat)")
    plain = design.with_coded_factors("geepack::geeglm", **given)
    return GeeglmFit._estimate(recipe, design, call, plain=plain)
