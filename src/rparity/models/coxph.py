"""Cox's proportional hazards, and Fine and Gray's for competing risks."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal

import pandas as pd

from rparity.base.checks import Proportion, checked
from rparity.base.glossary import Column
from rparity.data import Frame, Label
from rparity.errors import DataError, FormulaError, InputError, listing
from rparity.fitting import DAT, FIT, Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.design import Design
from rparity.fitting.times import Events, with_times
from rparity.fitting.wording import HAZARD, Fact, Ratio, Wording
from rparity.formula.grammar import Grammar
from rparity.models.time_to_event import TIME_TO_EVENT, TimedFit, Times
from rparity.runtime.jobs import run
from rparity.script import Code, rcode

ConfType = Literal["log", "log-log", "plain", "logit", "arcsin"]
Residual = Literal[
    "martingale", "deviance", "score", "dfbeta", "dfbetas", "schoenfeld", "scaledsch"
]
_OF_TIME = {"identity": "t", "log": "log(t)", "log1p": "log1p(t)", "sqrt": "sqrt(t)"}
_MOST_MEANS_NAMED = 6


_RELATIVE = can.Means(
    "the hazard, relative to that of the stratum's mean row or, without strata, of the mean row "
    "with 0/1 columns at 0",
    within_strata=True,
)

_COLUMNS: dict[str, str | Column] = {
    "n_competing": Column("The rows with a competing event", "Competing events"),
    "concordance": Column(
        "Harrell's C: the share of comparable pairs whose order the model has right",
        in_sentence="concordance C",
        at_foot=26,
    ),
    "concordance_std_error": Column("Its standard error", "SE of the concordance"),
}


class HazardsFit(TimedFit):
    """A fit whose R object is one from `coxph`."""

    _columns = _COLUMNS
    _plain_predict = "relative_hazards"

    def _diagnostics(self) -> Sequence[str]:
        own = ("proportional hazards", "collinearity")
        return ("infinite estimates", *own * self.handle.has(can.Hazards))

    def predict(
        self,
        newdata: Frame | None = None,
        *,
        scale: Literal["response", "link"] = "response",
        reference: Literal["strata", "sample", "zero"] = "strata",
        level: Proportion = 0.95,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """Each row's hazard over that of a reference row, which the table's method names.

        The log of it and its error are those of `predict(type = "lp", se.fit = TRUE)`.

        Args:
            newdata: Rows to predict; by default the fit's own.
            scale: The ratio, or its logarithm. The limits and the error are transformed.
            reference: The mean row of the row's stratum; the mean row of all, but with 0/1 columns
                at 0, which is also the default without strata; or a row of zeros.
            level: The coverage of the limits.
            repair: By default the fit's. False gives R's raw answer.
        """
        facts = "list(names(fit$estimate), fit$native$means, nlevels(fit$own$strata) > 1)"
        terms, means, is_stratified = run(self._script, facts).value
        if reference == "zero":
            row = "a row in which every term is 0"
        elif reference == "strata" and is_stratified[0]:
            row = "the mean row of its stratum"
        else:
            values = [] if means is None else map("{} = {:.4g}".format, terms, means)
            row = listing(values, _MOST_MEANS_NAMED).replace("'", "")
        has_offset = any(v.function == "offset" for v in self._design.formula.tree.predictors)
        method = f"{'log ' * (scale == 'link')}hazard relative to {row}"
        method += ", with the mean offset" * has_offset
        given: dict[str, Any] = {"scale": scale, "reference": reference, "level": level}
        return self._predictions(newdata, "model$predict", None, method, **given)


class CoxphFit(HazardsFit):
    """A Cox model. Its BIC counts events, as R's does.

    `emmeans` gives log hazards against a row in which every term is 0, so read their contrasts. In
    `augment`, `fitted` is the number of events that the model expects by a row's time, `residual`
    is the martingale residual, and `linear_predictor` is centred.
    """

    declaration = can.Declaration(
        "coxph_model",
        Grammar(("survival::Surv",), ("survival::strata", "tt")),
        (*TIME_TO_EVENT, _RELATIVE, can.TermTests(("LR", "Wald")), can.Likelihood(), can.Hazards()),
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        ties, of_time = (self._recipe.arguments[name] for name in ("ties", "tt"))
        varying = f"A term tt(x) is x times {_OF_TIME[of_time]}." if self._varies() else ""
        return Wording(
            "Cox proportional hazards model",
            *self._overall(),
            ratios={"": HAZARD},
            reading=varying,
            facts=(
                *self._facts(),
                Fact("Ties", ties.capitalize()),
                *[Fact("", varying)] * self._varies(),
            ),
            measures={"log_lik": "partial_log_lik"},
            quantity="hazard relative to a row in which every term is 0",
            is_named_after=True,
        )

    def _varies(self) -> bool:
        return any(v.function == "tt" for v in self._design.formula.tree.predictors)

    def _lacks(self) -> Mapping[type[can.Capability], str]:
        constant = (can.Grid, can.Vif, can.Hazards, can.Survival, can.Means) * self._varies()
        return dict.fromkeys(constant, "R has none for a fit whose effects vary with time.")

    def _diagnostics(self) -> Sequence[str]:
        return (*super()._diagnostics(), *["residuals"] * (not self._varies()))

    def overall_tests(self) -> pd.DataFrame:
        """The likelihood-ratio, Wald and score tests of all slopes, as in `summary()`."""
        return self._table(rcode.call("cox_overall_tests", FIT))

    def residuals(self, type: Residual = "martingale") -> pd.DataFrame:
        """R's `residuals`, on the data's index. Schoenfeld's have a line for each event instead.

        Args:
            type: All but the first two have a line for each coefficient.
        """
        query = rcode.call("cox_residuals", FIT, DAT, type)
        return self._table(query) if type in ("schoenfeld", "scaledsch") else self._row_table(query)

    def survival(
        self,
        newdata: Frame,
        times: Times | None = None,
        *,
        conf_type: ConfType = "log",
        level: Proportion = 0.95,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """Each row's chance to be free of the event at each time, by `survfit(fit, newdata)`.

        A time after the last one observed keeps the last value, and is marked `extrapolated`.

        Args:
            newdata: The rows. Their number times that of the data's times may be 5 million.
            times: By default, those of the events.
            conf_type: The scale on which the limits are symmetric.
            level: The coverage of the limits.
            repair: By default the fit's. False gives R's raw answer.
        """
        return self._curves(newdata, times, "share free of", conf_type=conf_type, level=level)


@checked
def coxph(
    formula: str,
    data: Frame,
    *,
    event: Events | None = None,
    ties: Literal["efron", "breslow", "exact"] = "efron",
    cluster: str | None = None,
    weights: str | None = None,
    robust: bool | None = None,
    tt: Literal["log", "log1p", "identity", "sqrt"] | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    repair: bool = True,
) -> CoxphFit:
    """Fit Cox's proportional hazards model by `survival::coxph`.

    Args:
        formula: `Surv(time, status) ~ ...` or `Surv(start, stop, status) ~ ...`. It may have
            `strata(columns)`, offsets, `ns()` and `bs()`, and `tt(column)`.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        event: The status that is the event, or several; any other is censored. It is needed unless
            the status is 0/1, a Boolean, yes/no or a condition. Of 1/2 it is 2, with a warning.
        ties: How events at one time count. "exact" takes no weights and no robust errors.
        cluster: The column of subjects or other clusters, which makes the errors robust.
        weights: The column of weights. Whole numbers count cases; others make the errors robust.
        robust: Whether the errors are robust, if not as `cluster` and `weights` imply.
        tt: The function of time by which `tt(x)` multiplies x. That takes a row for each subject at
            each event, of which there may be 5 million.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        repair: False gives R's raw answers where they would be corrected.
    """
    recipe = Recipe.of(coxph, locals())
    if ties == "exact" and (cluster or weights or robust):
        raise InputError('ties="exact" takes no `cluster`, `weights` or `robust`. Use "efron".')
    outcome = partial(with_times, kinds=("right", "counting"), event=event)
    design = CoxphFit._prepare(recipe, formula, data, outcome=outcome)
    assert design.timing is not None
    if robust and cluster is None and design.timing.kind == "counting":
        raise InputError("Robust errors of start-stop data need the subjects. Pass `cluster`.")
    given = {"ties": ties, "cluster": design.bound.get("cluster"), "robust": robust}
    given["tt"] = _of_time(design, tt)
    plain = design.with_coded_factors("survival::coxph", **given)
    return CoxphFit._estimate(recipe, design, design.call("survival::coxph", **given), plain=plain)


def _of_time(design: Design, transform: str | None) -> Code | None:
    varying = [v for v in design.formula.tree.predictors if v.function == "tt"]
    if not varying:
        if transform is not None and not design.source.is_refit:
            raise InputError("`tt` is given, but the formula has no term tt(x).")
        return None
    if transform is None:
        raise FormulaError(f'{varying[0].text} needs its function of time, such as tt="log".')
    for variable in varying:
        kinds = [design.frame.by_name[name].kind for name in variable.symbols]
        if kinds not in (["number"], ["logical"]):
            raise DataError(f"{variable.text} must have one column, of numbers or Booleans.")
    return Code(f"function(x, t, ...) x * {_OF_TIME[transform]}")


class FinegrayFit(HazardsFit):
    """A Fine-Gray model. Its ratios are of subdistribution hazards, and its errors are robust."""

    declaration = can.Declaration(
        "finegray_model",
        Grammar(("survival::Surv",), ("survival::strata",)),
        (*TIME_TO_EVENT, _RELATIVE, can.TermTests(("Wald",)), can.Hazards()),
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        censored = self._recipe.arguments["censored"]
        rivals = f"Any status but the event and {0 if censored is None else censored} competes."
        return Wording(
            "Fine-Gray model",
            *self._overall(),
            ratios={"": Ratio("Subdistribution hazard ratio", "SHR")},
            reading=rivals,
            quantity="subdistribution hazard relative to a row in which every term is 0",
            facts=(*self._facts(), Fact("", rivals)),
            is_named_after=True,
        )

    def incidence(
        self,
        newdata: Frame,
        times: Times | None = None,
        *,
        level: Proportion = 0.95,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """Each row's chance to have had the event by each time: 1 less `survfit(fit, newdata)`.

        Args:
            newdata: The rows.
            times: By default, those of the events.
            level: The coverage of the limits.
            repair: By default the fit's. False gives R's raw answer.
        """
        return self._curves(newdata, times, "cumulative incidence of", level=level)


@checked
def finegray(
    formula: str,
    data: Frame,
    *,
    event: Label,
    censored: Label | None = None,
    cluster: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    repair: bool = True,
) -> FinegrayFit:
    """Fit subdistribution hazards: `survival::finegray` of the complete rows, then `coxph`.

    That has `weights = fgwt`, and robust errors with each row of the data as a cluster. A row with
    a competing event is split at each later event, into 5 million rows at most.

    Args:
        formula: `Surv(time, status) ~ ...`. Each of any `strata()` has its own censoring too.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        event: The status that is modelled. Any other that is not `censored` competes with it.
        censored: The status of a row with no event; by default 0.
        cluster: The column of larger clusters, such as hospitals.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        repair: False gives R's raw answers where they would be corrected.
    """
    recipe = Recipe.of(finegray, locals())
    outcome = partial(with_times, kinds=("right",), event=event, censored=censored, competing=True)
    design = FinegrayFit._prepare(recipe, formula, data, outcome=outcome)
    call = design.call("survival::finegray", cluster=design.bound.get("cluster"))
    stratified = [v.text for v in design.formula.tree.predictors if v.function == "strata"]
    formula = design.formula.text_with_response("Surv(fgstart, fgstop, fgstatus)")
    by = Code(" + ".join([f"{design.response} ~ .", *stratified]))
    plain = [
        "dat$fgrow <- seq_len(nrow(dat))",
        rcode.assign("dat", rcode.call("survival::finegray", by, Code("na.omit(dat)"))),
        *design.with_coded_factors(
            "survival::coxph", formula=formula, weights=Code("fgwt"), cluster=Code("fgrow")
        ),
    ]
    return FinegrayFit._estimate(recipe, design, call, plain=plain)
