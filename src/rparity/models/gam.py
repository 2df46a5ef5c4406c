"""Additive models, with smooth terms."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import pandas as pd

from rparity.base.checks import Positive, Proportion, Range, Seed, as_list, checked
from rparity.base.glossary import Column
from rparity.data import Frame, Label
from rparity.errors import FormulaError, InputError, either
from rparity.fitting import FIT, Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.design import Design
from rparity.fitting.outcome import with_count_outcome
from rparity.fitting.usual_tables import WaldTable
from rparity.fitting.wording import Diagnostic, Fact, Wording, WriteUp
from rparity.formula import Variable, syntax
from rparity.formula.grammar import Grammar
from rparity.models import glm
from rparity.models.gam_write_up import Smooths, checks_of_smooths
from rparity.runtime.jobs import run
from rparity.script import Code, rcode

Family = Literal[
    "gaussian", "binomial", "poisson", "nb", "Gamma", "gamma", "inverse_gaussian",
    "inverse.gaussian", "quasibinomial", "quasipoisson",
]  # fmt: skip
Knots = Mapping[str, Sequence[float]]
Terms = str | Sequence[str]

_BASES = ("tp", "ts", "cr", "cs", "cc", "ps", "cp", "bs", "ds", "gp", "ad", "re", "fs", "sz")
_MOST_K = 1_000
# mgcv computes a smooth's variable afresh from new rows, so it may learn nothing from a column.
_GRAMMAR = Grammar(
    responses=("cbind",), specials=("s", "te", "ti"), within=syntax.ARITHMETIC - {"scale", "offset"}
)

_COLUMNS: dict[str, str | Column] = {
    "deviance_explained": Column(
        "1 less the deviance over the null deviance", in_sentence="deviance explained", at_foot=28
    ),
    "edf": "The effective degrees of freedom; a straight line has 1",
    "max_edf": "The most that the smooth's basis allows",
    "k_index": "The variance of neighbouring residuals' differences, as a share of the expected",
    "smoothing_score": "What the choice of smoothness minimized: GCV, UBRE or REML's criterion",
    "other_predictor": "The value of a surface's second predictor",
    "worst": "The concurvity of the shape that the other terms could best stand in for",
    "at_estimate": "The concurvity of the shape that was fitted",
}


class GamFit(WaldTable, glm.FamilyFit):
    """An additive model. `coefficients()` has the parametric terms, and `smooths()` the others.

    `anova` gives the Wald tests of both, and of nested fits `anova.gam`'s approximate test. `drop1`
    and `step` leave the smooths in; to let them go, fit with select=True. For marginal means use
    `avg_predictions`. `coefficients` and `glance` are those of `summary.gam`.
    """

    _columns = _COLUMNS
    declaration = can.Declaration(
        "gam_model",
        _GRAMMAR,
        (
            can.TermTests(("Wald", "F", "LR")),
            can.Likelihood(),
            can.Parameters(),
            can.Means(),
            can.Smooths(),
        ),
        by_optimizer=True,
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        method = run(self._script, "fit$native$method").value[0]
        advice = ", which overfits more often than REML" * (method in ("GCV", "UBRE"))
        by_z = self.family in ("binomial", "poisson", "negbin")
        return self._with_ratios(
            f"Generalized additive model ({self._recipe.arguments['family']}, {self.link} link)",
            ("z", "χ²", "Wald test") if by_z else ("t", "F", "Wald test"),
            facts=(Fact("Smoothness", f"chosen by {method}{advice}"),),
        )

    def _lacks(self) -> Mapping[type[can.Capability], str]:
        is_quasi = self.family.startswith("quasi")
        tree = self._design.formula.tree
        reasons = {
            can.Likelihood: is_quasi and "A quasi family has no likelihood, hence no AIC.",
            can.Smooths: not any(map(tree.is_special, tree.predictors)) and "It has no smooth.",
        }
        return {kind: reason for kind, reason in reasons.items() if reason}

    def _diagnostics(self) -> Sequence[str | Diagnostic]:
        return (*(checks_of_smooths(self) if self.handle.has(can.Smooths) else ()), "residuals")

    def _write_up(self) -> WriteUp:
        return Smooths(self) if self.handle.has(can.Smooths) else WriteUp(self)

    def _queries(self, level: float, **arguments: Any) -> tuple[Code, str]:
        """Only plain names may go to mgcv as they are."""
        is_safe = all(rcode.name(name) == name for name in self._design.formula.columns)
        return super()._queries(level)[0], rcode.call("parametric_table", FIT, level) * is_safe

    def smooths(self, *, repair: bool | None = None) -> pd.DataFrame:
        """Its table of smooth terms: F where the scale is estimated, and else chi-square.

        Args:
            repair: By default the fit's. False gives R's raw answer.
        """
        return self._table(rcode.call("model$smooths", FIT), statistic=self._wording({}).overall)

    def curves(
        self,
        terms: Terms = (),
        *,
        n: Annotated[int, Range(2, 1000, closed=True)] | None = None,
        level: Proportion = 0.95,
    ) -> pd.DataFrame:
        """Each smooth's part of the linear predictor, with pointwise limits, as `plot.gam` has it.

        Args:
            terms: Names in `smooths()`. By default those of one or two numbers, bar random effects.
            n: The points along each number: 100, or 40 for a surface.
            level: The coverage of the limits.
        """
        query = rcode.call("smooth_curves", FIT, as_list(terms) or None, n, level)
        return self._table(query, level=level, method="link scale")

    def k_check(self, *, seed: Seed = 42) -> pd.DataFrame:
        """`mgcv::k.check`. An index well below 1 with a small p-value says that `k` is too small.

        Args:
            seed: That of the permutations, and of the 5,000 rows that are taken of more.
        """
        return self._table(rcode.call("gam_k_check", FIT, seed=seed))

    def concurvity(self) -> pd.DataFrame:
        """`mgcv::concurvity`: how much of each term the others could stand in for, from 0 to 1.

        The first row is mgcv's "para", which is of the first parametric coefficient alone.
        """
        return self._table(rcode.call("gam_concurvity", FIT))

    def _glance_notes(self, is_wald: bool) -> tuple[str, ...]:
        return ()  # It tests no slopes.

    def predict(
        self,
        newdata: Frame | None = None,
        *,
        scale: Literal["response", "link"] = "response",
        exclude: Terms = (),
        level: Proportion = 0.95,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """`predict.gam(type = "response")` or `predict.bam`, with limits.

        After `discrete=True` new rows are not rounded to a grid, so none depends on the others.

        Args:
            newdata: Rows to predict; by default the fit's own.
            scale: The mean, or the linear predictor, on which the limits are normal.
            exclude: Smooths to take as zero, such as "s(subject)". Their columns must still hold a
                known value.
            level: The coverage of the limits.
            repair: By default the fit's. False gives R's raw answer.
        """
        arguments = {"scale": scale, "level": level, "exclude": as_list(exclude) or None}
        return self._predictions(newdata, "model$predict", None, f"{scale} scale", **arguments)


def _check_smooth(smooth: Variable) -> None:
    """mgcv evaluates these arguments, and takes any that it does not know for a variable."""
    arguments = smooth.arguments()
    if all(name for name, _ in arguments):
        raise FormulaError(f"{smooth.text} has no column to smooth.")
    for name, value in arguments:
        literals = [node for node in value.nodes if node.kind != "call"]
        is_listed = value.calls <= {"c"} and bool(literals)
        if name in ("", "by"):
            is_column = value.symbols and not syntax.is_operator(value.nodes[0])
            fault = "" if is_column and "c" not in value.calls else "a column, or I(...) of columns"
        elif name == "bs":
            is_known = all(node.kind == "string" and node.value in _BASES for node in literals)
            fault = "" if is_listed and is_known else either([f'"{each}"' for each in _BASES])
        elif name in ("k", "m", "d"):
            texts = [node.value.removesuffix("L") for node in literals if node.kind == "constant"]
            is_whole = is_listed and len(texts) == len(literals) and all(map(str.isdigit, texts))
            is_small = is_whole and math.prod(map(int, texts)) <= _MOST_K
            fault = "" if is_small else f"whole numbers whose product is at most {_MOST_K:,}"
        else:
            raise FormulaError(f"{smooth.text} has `{name}`; a smooth takes k, bs, m, d and by.")
        if fault:
            raise FormulaError(f"In {smooth.text}, {value.text} must be {fault}.")


def _design(recipe: Recipe, formula: str, data: Frame) -> Design:
    given = recipe.arguments
    design = GamFit._prepare(recipe, formula, data)
    tree = design.formula.tree
    if design.formula.has_dot:
        raise FormulaError("mgcv takes no `.` in a formula. Name the terms.")
    smooths = list(filter(tree.is_special, tree.predictors))
    for smooth in smooths:
        _check_smooth(smooth)
    smoothed = {value.name for each in smooths for name, value in each.arguments() if not name}
    for name in (name for name in given["knots"] or () if name not in smoothed):
        raise InputError(f"`knots` names {name!r}, which no smooth has as it is.")
    if given["family"] != "nb":
        return glm.with_outcome_of(design, glm.r_family(given["family"]), given["event"])
    if given["event"] is not None:
        raise InputError("`event` does not apply to counts.")
    return with_count_outcome(design, whole=False)


def _fitted(function: str, recipe: Recipe, formula: str, data: Frame, **own: object) -> GamFit:
    given, design = recipe.arguments, _design(recipe, formula, data)
    family = glm.r_family(given["family"]).replace("negbin", "mgcv::nb")
    own |= {
        "family": rcode.call(family, link=given["link"]),
        "method": given["method"],
        "select": given["select"] or None,
        "gamma": given["gamma"],
        "knots": given["knots"] or None,
    }
    texts = [column.name for column in design.frame.columns if column.kind == "text"]
    plain = [f"dat${name} <- factor(dat${name})" for name in map(rcode.name, texts)]
    plain += design.with_coded_factors(function, **own)
    return GamFit._estimate(recipe, design, design.call(function, **own), plain=plain)


@checked
def gam(
    formula: str,
    data: Frame,
    *,
    family: Family = "gaussian",
    link: glm.Link | None = None,
    method: Literal["GCV.Cp", "REML", "ML"] = "GCV.Cp",
    select: bool = False,
    gamma: Positive | None = None,
    knots: Knots | None = None,
    weights: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    event: Label | None = None,
    repair: bool = True,
) -> GamFit:
    """Fit a generalized additive model by `mgcv::gam`, with text as factors.

    A smooth that is probably not what was meant is named in a warning, and so is one whose `k` is
    too small. For over 2,000 different values mgcv draws a smooth's knots, from a fixed seed of its
    own.

    Args:
        formula: With terms `s(x)`, `te(x, z)` and `ti(x, z)`, which take `k`, `bs`, `m`, `d` and
            `by`. Offsets go in it.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        family: That of a `glm`, or "nb": the negative binomial, whose theta is found by REML.
        link: By default the family's.
        method: How smoothness is chosen. The default is mgcv's; "REML" overfits less often.
        select: Penalize each smooth's straight part too, so that it can vanish.
        gamma: Above 1, curves are smoother.
        knots: For a column, its knots, or the two ends of its cycle.
        weights: The column of prior weights.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        event: As in `glm`.
        repair: False gives R's raw answers where they would be corrected.
    """
    return _fitted("mgcv::gam", Recipe.of(gam, locals()), formula, data)


@checked
def bam(
    formula: str,
    data: Frame,
    *,
    family: Family = "gaussian",
    link: glm.Link | None = None,
    method: Literal["fREML", "REML", "ML", "GCV.Cp"] = "fREML",
    discrete: bool = False,
    select: bool = False,
    gamma: Positive | None = None,
    knots: Knots | None = None,
    weights: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    event: Label | None = None,
    repair: bool = True,
) -> GamFit:
    """Fit an additive model to many rows by `mgcv::bam`. The other arguments are those of `gam`.

    Args:
        formula: As in `gam`.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        family: As in `gam`.
        link: As in `gam`.
        method: The default is a fast REML.
        discrete: Round the predictors to a fine grid, which is many times faster.
        select: As in `gam`.
        gamma: As in `gam`.
        knots: As in `gam`.
        weights: As in `gam`.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        event: As in `glm`.
        repair: False gives R's raw answers where they would be corrected.
    """
    recipe = Recipe.of(bam, locals())
    if discrete and method != "fREML":
        raise InputError('`discrete` applies only to method="fREML".')
    return _fitted("mgcv::bam", recipe, formula, data, discrete=discrete or None)
