"""Generalized estimating equations: a model of the population's mean, for rows in clusters."""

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
from rparity.models.linear_predictor import AS_LINEAR, ClusteredFit
from rparity.runtime.jobs import run
from rparity.script import Code, rcode

Family = Literal["gaussian", "binomial", "poisson", "Gamma", "gamma"]
Link = Literal["identity", "log", "logit", "probit", "cloglog", "inverse"]
Structure = Literal["independence", "exchangeable", "ar1", "unstructured"]
StdErr = Literal["sandwich", "jackknife"]

_STD_ERR = {"sandwich": None, "jackknife": "jack"}
_FOLLOW_TIME = ("ar1", "unstructured")
_NO_LIKELIHOOD = (
    "A GEE has no likelihood, hence no AIC. Compare fits by the QIC in glance(), or test terms by "
    "anova() or drop1()."
)
_COLUMNS: dict[str, str | Column] = {
    "max_cluster_size": Column("The rows of the largest cluster", "Largest cluster"),
    "qic": Column(
        "Pan's criterion: twice CIC less twice the quasi-likelihood", "QIC", decimals=1, at_foot=42
    ),
    "qicu": Column("QIC with the number of coefficients in place of CIC", "QICu", decimals=1),
    "cic": Column("The correlation information criterion, for the choice of `corstr`", "CIC"),
}


class GeeglmFit(glm.FamilyFit, ClusteredFit, LinkPredictions):
    """A model of the population's mean, with standard errors that allow for clusters.

    It has no likelihood. `anova` and `drop1` give Wald's chi-squares, as `car::Anova` would by the
    fit's covariance, and type 1 and nested fits get those of `anova.geeglm`. `glance` has
    `geepack::QIC`, the scale as `dispersion`, and Wald's test of all slopes. `predict` gives the
    means of `predict.glm`, with standard errors from the fit's own covariance. `emmeans` takes that
    covariance too, even the jackknife's, and as in R has the residual degrees of freedom. A
    coefficient's `statistic` is z, whose square is R's Wald statistic.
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
        given = self._recipe.arguments
        structure = given["corstr"].replace("ar1", "AR(1)")
        if given["corstr"] in _FOLLOW_TIME:
            structure += " in " + (given["time"] or "the rows' order")
        errors = f"{given['std_err']}, clustered by {given['id']}"
        sizes = "c(sum(fit$weights > 0), length(fit$native$geese$clusz))"
        rows, count = run(self._script, sizes).value
        tests = f"Wald's, with {given['std_err']} standard errors"
        return self._with_ratios(
            f"Generalized estimating equations model ({self.family}, {self.link} link)",
            ("z" if options.get("df") is None else "t", "χ²", "Wald test"),
            reading=f"Effects are population averages, from {rows:,} observations in {count:,} "
            f"clusters. The working correlation is {structure}. Tests are {tests}.",
            facts=(
                Fact("Working correlation", structure),
                Fact("Standard errors", f"{errors} ({count:,} clusters)"),
                Fact("Tests", tests),
            ),
            variant=f"{structure}; {errors}",
        )

    def _lacks(self) -> Mapping[type[can.Capability], str]:
        return {can.Likelihood: _NO_LIKELIHOOD, can.Subsets: _NO_LIKELIHOOD}

    def _diagnostics(self) -> Sequence[str]:
        return ("collinearity", "residuals")

    def working_correlation(self, *, level: Proportion = 0.95) -> pd.DataFrame:
        """The correlations of `summary.geeglm`, with Wald confidence intervals.

        `alpha` is that of any two rows of a cluster or, under AR(1), of two that are one step of
        time apart. An unstructured correlation has a row for each pair of visits.

        Args:
            level: The coverage of the limits.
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
    """Fit generalized estimating equations by `geepack::geeglm`, on the complete rows.

    The rows may be in any order, but ids that recur in runs are refused as ambiguous. A cluster
    may have 1,000 rows. Fewer than 50 clusters get a warning, as does a fit that has not
    converged. Separation is refused.

    Args:
        formula: An R formula; offsets go in it. A binomial outcome is two-valued, or a proportion
            with `weights` as its trials.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        id: The column whose clusters are independent of one another.
        family: The scale is always estimated, so there are no quasi families.
        link: By default the family's.
        corstr: The working correlation within a cluster. "unstructured" takes at most 20 visits.
        time: For "ar1" and "unstructured", the column of numbers, dates or ordered levels that
            names the visit: R's `waves`. By default a row's place in its cluster. AR(1) counts gaps
            in the times' common step, as a repair.
        std_err: The sandwich, or geepack's approximate jackknife, `std.err = "jack"`.
        weights: The column of prior weights, which divide a row's variance.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        event: As in `glm`.
        epsilon: The change in the parameters at which the fit stops; R's default is 1e-4.
        maxit: The most iterations; R's default is 25.
        repair: False gives R's raw answers where they would be corrected.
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
