"""A model fitted to each imputation, and pooled."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from rparity.analyses.missing.mice import Imputations
from rparity.analyses.survival.hazards import cox_zph
from rparity.base.checks import Proportion, as_list, checked, describe
from rparity.base.glossary import Column
from rparity.data import Frame, Snapshot, Source
from rparity.errors import DataError, InputError, Note, listing, muted, warn
from rparity.fitting import Fit, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.design import DAT, FIT, NEWDATA
from rparity.fitting.rows import numeric_predictors, on_index
from rparity.fitting.sandwich_options import Cluster, Df, Sandwich, Vcov
from rparity.fitting.stored import Contents
from rparity.fitting.usual_tables import WaldTable
from rparity.fitting.wording import Diagnostic, Fact, Verdict, Wording
from rparity.formula import Formula
from rparity.formula.condition import columns_in
from rparity.formula.grammar import PLAIN
from rparity.formula.terms import terms_of
from rparity.many.model import Model
from rparity.models.survey_design import SurveyDesign, designed
from rparity.parallel.pieces import Jobs, repeat
from rparity.reporting.verdicts import proportional_hazards
from rparity.results import table
from rparity.results.description import facts_of, with_facts
from rparity.results.doubts import KINDS, Warned, with_warnings
from rparity.runtime.jobs import run
from rparity.script import Code, Script, rcode


class Pooling(NamedTuple):
    function: Callable[..., Fit]
    imputations: Imputations
    survey: SurveyDesign | None
    errors: Sandwich
    dfcom: float | None


_COLUMNS: dict[str, str | Column] = {
    "n_imputations": Column("The number of imputations", "Imputations", at_foot=15),
    "riv": "The relative increase in variance that the missing values cause",
    "fmi": "The fraction of missing information",
}
_OF_THE_MODEL = (can.Means(), can.Grid(can.on_either_scale), can.Hazards())
"""A pooled fit has these only if its model does, and then on that model's terms."""


class PooledFit(WaldTable):
    """A model's estimates, pooled over several imputations by Rubin's rules.

    `coefficients` is `summary(mice::pool(...), "all")`, with Barnard-Rubin degrees of freedom.
    `anova`, `drop1` and `linear_hypothesis` give the pooled Wald tests of `mice::D1`. `glance` has
    that test for all coefficients but the intercept, and the largest fraction of missing
    information, `fmi`. Averages such as `avg_slopes` are computed in each imputation and pooled.
    It also has `predict`, `emmeans` and `cox_zph` where its model does, but no residuals.
    """

    _columns = _COLUMNS
    _plain_table = ""
    declaration = can.Declaration(
        "pooled_model", PLAIN, (can.TermTests(("Wald", "F")), can.Parameters(), *_OF_THE_MODEL)
    )
    _first: Fit

    def _stored(self) -> Contents:
        """The imputed table, then the columns that only the model uses, which were not imputed."""
        pooling: Pooling = self._recipe.arguments["pooling"]
        own, imputed = self._first.handle.stored(), pooling.imputations
        others = [*own.source.names, *(ids.name for ids in own.source.ids_alone())]
        excluded = [name for name in others if name not in imputed._source]
        around = {"mice": {**imputed._arguments, "exclude": excluded}}
        around |= {"pool": {**pooling.errors._asdict(), "dfcom": pooling.dfcom}}
        del around["pool"]["lag"], around["pool"]["prewhite"]
        source = imputed._source.beside(own.source)
        if own.source.exclusion is not None:
            warn([
                "The imputations rest on every row, so the saved fit holds the rows outside the "
                "subset too. To leave them out, filter the table before mice()."
            ])  # fmt: skip
        return Contents(own.model, own.arguments, source, {**own.around, **around})

    def _with_rows(self) -> Fit:
        return self._first

    def _capabilities(self) -> Sequence[can.Capability]:
        kinds = filter(self._first.handle.has, map(type, _OF_THE_MODEL))
        return (*map(self._first.handle.terms_of, kinds), *self.declaration.capabilities)

    def _lacks(self) -> Mapping[type[can.Capability], str]:
        first = self._first.handle
        reason = f"It does not apply to the model that was pooled ({first.title})."
        return {kind: reason for kind in map(type, _OF_THE_MODEL) if not first.has(kind)}

    def predict(
        self: Annotated["PooledFit", can.Means],
        newdata: Frame | None = None,
        *,
        scale: Literal["response", "link"] = "response",
        level: Proportion = 0.95,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """Each imputation's predicted means, pooled by Rubin's rules, as in `mice::predict_mi`.

        They are pooled on the link scale, and transformed back. The probabilities of several
        classes and the means of a two-part model are pooled as they are. In a mixed model they
        include the groups' effects, whose uncertainty the standard errors leave out.

        Args:
            newdata: The rows to predict, which are not imputed. By default, the fit's own rows as
                each imputation completes them.
            scale: "response" for the mean, or "link" for its value under the link function.
            level: The confidence level of the intervals.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A table on the index of those rows, with `estimate`, `std_error`, `conf_low`,
            `conf_high` and `extrapolated`.
        """
        design, script, rows = self._design, self._script, self._design.source
        if newdata is not None:
            rows = Source.of(newdata, "newdata")
            names = [*design.formula.predictor_columns(), *design.formula.group_columns()]
            script = script.then(inputs={"newdata": design.conform(rows, names)})
        given = {"scale": scale, "level": level, "columns": numeric_predictors(design) or None}
        query = rcode.call("model$predict", FIT, DAT, None if newdata is None else NEWDATA, **given)
        quantity, m = self.handle.terms_of(can.Means).quantity, facts_of(script)["n_imputations"]
        method = (
            f"{quantity}{', on the link scale' * (scale == 'link')}; pooled over {m} imputations"
        )
        return on_index(table(script, query, since=self._script, level=level, method=method), rows)

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        pooling: Pooling = self._recipe.arguments["pooling"]
        first = self._first.handle
        own, (vcov, cluster, *_) = first.wording(), first.errors(pooling.errors)
        by = " and ".join(as_list(cluster))
        errors = [vcov, by and f"clustered by {by}", own.errors]
        within = f" ({', '.join(filter(None, errors))})" * any(errors)
        m, seed = pooling.imputations.m, self.provenance.seed
        return Wording(
            own.title,
            *("t", "F", "pooled Wald test"),
            ratios=own.ratios,
            no_ratios=own.no_ratios,
            reading=(
                f"{own.reading} Estimates and their standard errors{within} were pooled over {m} "
                "imputations by Rubin's rules."
            ).strip(),
            facts=(Fact("Standard errors", f"pooled{within} over {m} imputations, seed {seed}"),),
            variant=f"{own.variant} pooled{within}".strip(),
            is_named_after=own.is_named_after,
            quantity=own.quantity,
        )

    def _diagnostics(self) -> Sequence[Diagnostic]:
        query = "new_table(n_imputations = fit$own$m, share = largest_missing_share(fit))"
        checks = [Diagnostic("Imputations", lambda: self._table(query), _judge_number)]
        if self.handle.has(can.Hazards):
            tests = partial(cox_zph, self)
            checks.append(
                Diagnostic("Proportional hazards", tests, proportional_hazards, "cox.zph")
            )
        return checks


def _judge_number(row: Mapping[Any, Any]) -> Verdict:
    """White, Royston and Wood (2011): as many imputations as the percentage that is missing."""
    m, percentage = row["n_imputations"], math.ceil(100 * row["share"])
    finding = f"{m} imputations, where up to {percentage}% of an estimate's information is missing"
    if m >= percentage:
        return Verdict("sound", finding, "Another seed would give much the same results.")
    enough = 10 * math.ceil(percentage / 10)
    meaning = f"Another seed could change the conclusions. Use {enough} imputations or more."
    return Verdict("concern", finding, meaning)


def _terms(formula: Formula) -> set[frozenset[str]]:
    """Its interactions, each as its variables."""
    terms = (term for side in formula.tree.sides for term in terms_of(side))
    return {frozenset(variable.text for variable in term) for term in terms if len(term) > 1}


def imputed_columns(fit: Fit) -> set[str]:
    """None for a fit that is not pooled."""
    pooling: Pooling | None = fit.handle.arguments.get("pooling")
    gaps = pooling.imputations.missing() if pooling else None
    return set() if gaps is None else set(gaps["variable"][gaps["method"].notna()])


def _left_out(formula: Formula, imputations: Imputations, gaps: pd.DataFrame) -> Iterator[str]:
    """What the model has and the imputation lacks is biased towards no effect."""
    imputed = [name for name in formula.columns if gaps["n_missing"].get(name, 0)]
    own = imputations._formulas
    used = [name for name in formula.columns if name not in formula.group_columns()]
    for name in used:
        lacking = (n for n in imputed if n != name and n in own and not own[n].has_dot)
        unaware = [n for n in lacking if name not in own[n].columns]
        if unaware := imputed if name not in gaps.index else unaware:
            yield (
                f"{listing(unaware)} was imputed without {name!r}, which biases that variable's "
                "associations towards zero. Include it in mice()."
            )
    if groups := imputed and formula.group_columns():
        yield (
            f"The imputation has no random effects for {listing(groups)}, which biases their "
            "estimated variances."
        )
    variables = {str(variable.text): variable for variable in formula.tree.predictors}
    known = [term for each in own.values() for term in _terms(each)]
    for term in sorted(map(sorted, _terms(formula))):
        columns = {symbol for text in term for symbol in variables[text].symbols}
        if set(term) not in known and set(imputed) & {*columns, *formula.response.symbols}:
            yield (
                f"The imputation left out the interaction {':'.join(term)}, which biases it "
                "towards zero. Give it to mice() in `formulas`."
            )


def _per_imputation(first: Fit, errors: Sandwich, imputed: set[str]) -> tuple[Code, dict[str, Any]]:
    """The first fit's steps as R code, and their inputs, which no imputation may change."""
    steps = [s.stands_for or s for s in first.handle.parameters(errors, None).steps_after(None)]
    inputs: dict[str, Snapshot] = {k: v for step in steps for k, v in step.inputs.items()}
    named = {given.columns[0].name for given in inputs.values() if given.is_vector}
    named.update(columns_in(subset) if (subset := first.handle.arguments.get("subset")) else ())
    if varying := sorted(named & imputed):
        raise DataError(
            f"{listing(varying)} was imputed, but the weights, clusters, design and subset of a "
            "pooled fit must be the same in every imputation. Drop its missing rows first."
        )
    code = "\n".join(step.code for step in steps if not isinstance(step, Warned))
    return Code("quote({\n  " + code.replace("\n", "\n  ") + "\n})"), inputs


def _n_still_incomplete(fit: Fit) -> int:
    """The dropped rows, without those that `subset` or a weight of zero leaves out on purpose."""
    design, exclusion = fit.handle.design, fit.handle.design.source.exclusion
    is_wanted = exclusion.kept.copy() if exclusion else np.full(len(design.source), True)
    if design.source.held_rows is not None:
        is_wanted &= np.isin(np.arange(len(is_wanted)), design.source.held_rows)
    if design.weights is not None:
        is_wanted &= design.source.column(design.weights).values != 0
    return int(is_wanted[list(fit.provenance.rows_dropped)].sum())


def _pooled(
    formula: str, data: Source | None, *, pooling: Pooling, jobs: Jobs = None, **options: Any
) -> PooledFit:
    function, imputations, survey, errors, dfcom = pooling
    with muted():
        rows: Any = Source(imputations.complete(1))
        rows.is_imputed, rows.as_saved = True, imputations._source.as_saved
        rows = rows.for_refit(data.held_rows) if data is not None and data.is_refit else rows
        rows = designed(rows, survey._sampling, survey._domain) if survey else rows
        first = function(formula, rows, **options)
    errors = first.handle.errors(errors)
    for name in as_list(errors.cluster):
        first.handle.design.source.keep_ids(name)
    gaps, design = imputations.missing().set_index("variable"), first.handle.design
    design = replace(design, repair=options.get("repair", True))  # Even if the model has none.
    imputed = set(gaps.index[gaps["method"].notna()])
    steps, inputs = _per_imputation(first, errors, imputed)
    has_own_outcome = rcode.literal(imputed.isdisjoint(design.formula.response.symbols))
    layout = f"pooling_layout(fit, dat, parameters, {first.handle.own_table()}, {has_own_outcome})"
    has_sandwich = rcode.literal(errors.is_asked)
    planned = imputations._script.then(
        f"plan <- list(imputations = imputations, steps = {steps}, has_sandwich = {has_sandwich})",
        f"layout <- suppressWarnings(on_imputation(plan, 1, quote({layout})))",
        inputs=inputs,
        call=f"mice::pool of {first.handle.script.steps_after(None)[0].call}",
    )
    row = rcode.call("pooling_row", *map(Code, ("fit", "dat", "parameters", "layout$names")), KINDS)
    work = Code(f"function(i) on_imputation(plan, i, quote({row}))")
    script: Script = repeat(planned, "rows", work, imputations.m, "Imputations", jobs).then(
        rcode.assign("repair", design.repair),
        rcode.assign("model", Code("pooled_model")),
        rcode.assign(
            "fit", rcode.call("pooled_fit", *map(Code, ("plan", "layout", "rows")), dfcom)
        ),
    )
    query = "list(doubts = fit$own$doubts, share = largest_missing_share(fit))"
    found, raised = run(script, query, since=imputations._script)
    doubts = [kind for kind, count in zip(KINDS, found["doubts"], strict=True) if count]
    omissions = list(_left_out(design.formula, imputations, gaps))
    notes = [*imputations.warnings, *design.notes, *raised, *omissions]
    if dropped := _n_still_incomplete(first):
        notes.append(Note.of(f"Rows with values that were not imputed were dropped: {dropped:,}."))
    verdict = _judge_number({"n_imputations": imputations.m, "share": found["share"][0]})
    notes += [f"There are only {verdict.finding}. {verdict.meaning}"] * (verdict.status != "sound")
    notes = list(dict.fromkeys(notes))
    warn(note for note in notes if note not in imputations.warnings)
    # Imputed values change the count of events from one imputation to the next.
    facts = facts_of(first.handle.parameters(errors, None)) | {"n_imputations": imputations.m}
    if not imputed.isdisjoint(design.formula.response.symbols):
        facts["n_events"] = None
    script = with_warnings(
        with_facts(script, **facts), notes, doubts + ["imputation"] * bool(omissions)
    )
    origin = imputations.provenance
    provenance = replace(first.provenance, seed=origin.seed, data_hash=origin.data_hash)
    recipe = Recipe(_pooled, options | {"pooling": pooling})
    return PooledFit(script, tuple(notes), provenance, design, recipe, first)


@checked
def pool(
    model: Model,
    imputations: Imputations,
    *,
    design: SurveyDesign | None = None,
    vcov: Vcov | None = None,
    cluster: Cluster | None = None,
    dfcom: Df | None = None,
    jobs: Jobs = None,
) -> PooledFit:
    """Fit a model to each imputation, and pool the fits by Rubin's rules.

    It warns if the imputation left out a column or an interaction of the model, or if `m` is below
    the percentage of missing information. The setting of `repair` is the model's.

    Args:
        model: A model whose estimates have standard errors, such as
            `Model(rp.glm, "y ~ x", family="binomial")`.
        imputations: The result of `mice`.
        design: For a model of `svyglm`, the survey design of the table that was imputed.
        vcov: Robust (sandwich) standard errors in each imputation: "HC0" to "HC3", "newey_west" or
            "driscoll_kraay".
        cluster: The name of a column, or several, for cluster-robust standard errors in each
            imputation.
        dfcom: The complete-data degrees of freedom. By default they are the residual ones, as in
            mice, or as a repair the model's own where those are fewer, as in `lmer`.
        jobs: The number of workers that share the work, or an executor. The result does not depend
            on it.

    Returns:
        A `PooledFit`. Its `coefficients()` has the pooled estimates, each with its fraction of
        missing information, `fmi`.

    In R:
        `summary(mice::pool(with(imputations, model)))`

    Examples:
        >>> import rparity as rp
        >>> lung = rp.datasets.load("survival::lung")[["time", "age", "wt.loss"]]
        >>> imputations = rp.mice(lung, m=10, seed=1)
        >>> fit = rp.pool(rp.Model(rp.lm, "time ~ age + wt.loss"), imputations)
        >>> fit.coefficients()[["term", "estimate", "std_error", "fmi"]].round(2)
                  term  estimate  std_error   fmi
        0  (Intercept)    417.44      97.63  0.01
        1          age     -1.82       1.54  0.01
        2      wt.loss      0.14       1.09  0.05
    """
    if not can.Parameters.holds(model.fit_class):
        raise InputError(
            f"Rubin's rules need a covariance, which {describe(model.fit_class)} lacks."
        )
    if not model.has_formula:
        raise InputError(f"{model.function.__name__} cannot be pooled. See its argument `missing`.")
    if model.takes_design != (design is not None):
        raise InputError("`design` goes with a Model of svyglm, which needs it.")
    if design and len(design._source) != imputations.provenance.rows_used:
        raise DataError("`design` must be of the table that was imputed.")
    pooling = Pooling(model.function, imputations, design, Sandwich(vcov, cluster), dfcom)
    return _pooled(model.formula, None, pooling=pooling, jobs=jobs, **model.options)
