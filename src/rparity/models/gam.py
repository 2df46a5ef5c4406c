"""Generalized additive models."""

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
from rparity.models.distributions import proper_name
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
        "The proportion of the null deviance that the model explains",
        in_sentence="deviance explained",
        at_foot=28,
    ),
    "edf": "The effective degrees of freedom; a straight line has 1",
    "max_edf": "The largest effective degrees of freedom that the smooth's basis allows",
    "k_index": (
        "The variance of differences between neighbouring residuals, over its expected value"
    ),
    "smoothing_score": "The criterion that chose the smoothness: the GCV, UBRE or REML score",
    "other_predictor": "The value of a surface's second predictor",
    "worst": "The concurvity in the worst case, over all shapes of the smooth",
    "at_estimate": "The concurvity of the fitted shape of the smooth",
}


class GamFit(WaldTable, glm.FamilyFit):
    """A generalized additive model.

    `coefficients` gives the parametric terms and `smooths` the smooth terms, as in `summary.gam`,
    from which `glance` comes too. `anova` gives Wald tests of both kinds of term, and for nested
    fits the approximate test of `anova.gam`. `drop1` and `step` never drop a smooth; to let the fit
    remove one, use select=True. `emmeans` sets random-effect smooths to zero.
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
            can.Grid(can.on_either_scale),
            can.Smooths(),
        ),
        by_optimizer=True,
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        method = run(self._script, "fit$native$method").value[0]
        advice = ", which overfits more often than REML" * (method in ("GCV", "UBRE"))
        by_z = self.family in ("binomial", "poisson", "negbin")
        return self._with_ratios(
            f"Generalized additive model ({proper_name(self.family)}, {self.link} link)",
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
        """The approximate test of each smooth term, as in `summary.gam`.

        Args:
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A row for each smooth, with its effective degrees of freedom `edf`, and the test's `df`,
            `statistic` and `p_value`. The statistic is F where the scale is estimated, and
            chi-squared otherwise.
        """
        return self._table(rcode.call("model$smooths", FIT), statistic=self._wording({}).overall)

    def curves(
        self,
        terms: Terms = (),
        *,
        n: Annotated[int, Range(2, 1000, closed=True)] | None = None,
        level: Proportion = 0.95,
    ) -> pd.DataFrame:
        """Each smooth's contribution to the linear predictor, as `plot.gam` draws it.

        Args:
            terms: The smooths, as `smooths()` names them. By default, all those of one or two
                numeric predictors, except random effects.
            n: The number of points along each predictor. The default is 100, or 40 for a surface.
            level: The confidence level of the intervals.

        Returns:
            A row for each `term` and value of its `predictor`, with the `estimate`, its `std_error`
            and a pointwise confidence interval.
        """
        query = rcode.call("smooth_curves", FIT, as_list(terms) or None, n, level)
        return self._table(query, level=level, method="link scale")

    def k_check(self, *, seed: Seed = 42) -> pd.DataFrame:
        """Check whether each smooth's basis dimension `k` is large enough, by `mgcv::k.check`.

        Args:
            seed: The seed of R's random number generator, for the permutations and for the sample
                of 5,000 rows that is taken from larger data.

        Returns:
            A row for each smooth, with `max_edf`, `edf`, `k_index` and `p_value`. An index well
            below 1 with a small p-value suggests that `k` is too small.
        """
        return self._table(rcode.call("gam_k_check", FIT, seed=seed))

    def concurvity(self) -> pd.DataFrame:
        """How well the other terms can approximate each term, from 0 to 1, by `mgcv::concurvity`.

        Returns:
            A row for each smooth, with mgcv's three measures: `worst`, `at_estimate` and
            `estimate`. The first row is mgcv's "para", which concerns the first parametric
            coefficient alone.
        """
        return self._table(rcode.call("gam_concurvity", FIT))

    def _glance_notes(self, is_wald: bool) -> tuple[str, ...]:
        return ()  # It has no overall test.

    def predict(
        self,
        newdata: Frame | None = None,
        *,
        scale: Literal["response", "link"] = "response",
        exclude: Terms = (),
        level: Proportion = 0.95,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """Predicted means with confidence intervals, by `predict.gam` or `predict.bam`.

        Even after `discrete=True`, new rows are not rounded to a grid, so that no prediction
        depends on the other rows.

        Args:
            newdata: The rows to predict. By default, those that the model was fitted to.
            scale: "response" for the mean, or "link" for the linear predictor, on which the
                confidence intervals are symmetric.
            exclude: Smooths to set to zero, such as "s(subject)". Their columns must still hold a
                value that the fit knows.
            level: The confidence level of the intervals.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A row for each row of `newdata`, on its index, with the `estimate`, its `std_error`,
            `conf_low` and `conf_high`.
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
        raise InputError(
            f"`knots` names {name!r}, which is not an untransformed predictor of any smooth."
        )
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
    """Fit a generalized additive model, with smooth terms whose shape the data choose.

    Text columns are treated as factors. A warning names any smooth that is probably not what was
    meant, or whose `k` is too small. For a predictor with over 2,000 distinct values, mgcv samples
    the knots, with a fixed seed of its own.

    Args:
        formula: An R formula with smooth terms `s(x)`, `te(x, z)` or `ti(x, z)`, which take `k`,
            `bs`, `m`, `d` and `by`. Any offset goes in it.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        family: The outcome's distribution: a family of `glm`, or "nb" for the negative binomial,
            whose theta is estimated by REML.
        link: The link function. By default, the family's usual one.
        method: The criterion that chooses the smoothness. The default is mgcv's; "REML" overfits
            less often.
        select: Whether to penalize the linear part of each smooth too, so that a term can shrink to
            zero.
        gamma: A multiplier of the effective degrees of freedom in the criterion. Values above 1
            give smoother curves.
        knots: For each named column, its knots, or the two ends of its cycle.
        weights: The name of a column of prior weights.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        event: The value of a two-valued outcome that counts as the event. By default it is 1, True,
            yes, or else the second level.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `GamFit`. Its `coefficients()` gives the parametric terms, `smooths()` tests the smooth
        terms, and `curves()`, `glance()` and `predict()` give other tables.

    In R:
        `mgcv::gam(formula, family, data, method = method)`

    Examples:
        >>> import rparity as rp
        >>> trees = rp.datasets.load("datasets::trees")
        >>> fit = rp.gam("Volume ~ s(Girth) + Height", trees, method="REML")
        >>> fit.smooths()[["term", "edf", "statistic"]].round(1)
               term  edf  statistic
        0  s(Girth)  3.3      172.5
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
    """Fit a generalized additive model to a large data set.

    It fits the same models as `gam`, with the same checks, in less time and memory.

    Args:
        formula: An R formula with smooth terms `s(x)`, `te(x, z)` or `ti(x, z)`, which take `k`,
            `bs`, `m`, `d` and `by`. Any offset goes in it.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        family: The outcome's distribution: a family of `glm`, or "nb" for the negative binomial,
            whose theta is estimated by REML.
        link: The link function. By default, the family's usual one.
        method: The criterion that chooses the smoothness. The default, "fREML", is a fast form of
            REML.
        discrete: Whether to round the predictors to a fine grid, which is many times faster. It
            needs method="fREML".
        select: Whether to penalize the linear part of each smooth too, so that a term can shrink to
            zero.
        gamma: A multiplier of the effective degrees of freedom in the criterion. Values above 1
            give smoother curves.
        knots: For each named column, its knots, or the two ends of its cycle.
        weights: The name of a column of prior weights.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        event: The value of a two-valued outcome that counts as the event. By default it is 1, True,
            yes, or else the second level.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `GamFit`. Its `coefficients()` gives the parametric terms, `smooths()` tests the smooth
        terms, and `curves()`, `glance()` and `predict()` give other tables.

    In R:
        `mgcv::bam(formula, family, data, method = method, discrete = discrete)`

    Examples:
        >>> import rparity as rp
        >>> quakes = rp.datasets.load("datasets::quakes")
        >>> fit = rp.bam("stations ~ s(mag)", quakes, discrete=True)
        >>> fit.smooths()[["term", "edf"]].round(1)
             term  edf
        0  s(mag)  6.1
    """
    recipe = Recipe.of(bam, locals())
    if discrete and method != "fREML":
        raise InputError('`discrete` applies only to method="fREML".')
    return _fitted("mgcv::bam", recipe, formula, data, discrete=discrete or None)
