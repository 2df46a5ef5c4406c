"""Cox regression, and what other models of hazards share with it."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal

import pandas as pd

from rparity.base.checks import Proportion, checked
from rparity.base.glossary import Column
from rparity.data import Frame
from rparity.errors import DataError, FormulaError, InputError, listing
from rparity.fitting import DAT, FIT, Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.design import Design
from rparity.fitting.sandwich_options import balanced_errors, with_errors_repaired
from rparity.fitting.times import Events, with_times
from rparity.fitting.wording import HAZARD, Fact, Wording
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


RELATIVE: can.Means = can.Means(
    "the hazard relative to a row at the means of its stratum or, without strata, at the overall "
    "means with 0/1 predictors at 0",
    within_strata=True,
)

_COLUMNS: dict[str, str | Column] = {
    "n_competing": Column("The number of rows with a competing event", "Competing events"),
    "concordance": Column(
        "Harrell's C: the proportion of comparable pairs that the model orders correctly",
        in_sentence="concordance C",
        at_foot=26,
    ),
    "concordance_std_error": Column(
        "The standard error of the concordance", "SE of the concordance"
    ),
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
        """Each row's hazard ratio against a reference row, which is named above the printed table.

        Its logarithm, and the standard error of that, are those of R's
        `predict(type = "lp", se.fit = TRUE)`.

        Args:
            newdata: The rows to predict. By default, those that the model was fitted to.
            scale: "response" for the hazard ratio, or "link" for its logarithm. The confidence
                interval and the standard error are transformed with it.
            reference: "strata" is a row at the means of the row's own stratum. "sample" is one at
                the overall means, with 0/1 predictors at 0, which is also the default without
                strata. "zero" is one in which every term is 0.
            level: The confidence level of the intervals.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A row for each row of `newdata`, on its index, with the `estimate`, its `std_error`,
            `conf_low` and `conf_high`.
        """
        facts = "list(names(fit$estimate), fit$native$means, nlevels(fit$own$strata) > 1)"
        terms, means, is_stratified = run(self._script, facts).value
        if reference == "zero":
            row = "a row in which every term is 0"
        elif reference == "strata" and is_stratified[0]:
            row = "a row at the means of its stratum"
        else:
            values = [] if means is None else map("{} = {:.4g}".format, terms, means)
            row = listing(values, _MOST_MEANS_NAMED).replace("'", "")
        has_offset = any(v.function == "offset" for v in self._design.formula.tree.predictors)
        method = f"{'log ' * (scale == 'link')}hazard relative to {row}"
        method += ", with the mean offset" * has_offset
        given: dict[str, Any] = {"scale": scale, "reference": reference, "level": level}
        return self._predictions(newdata, method=method, **given)


class CoxphFit(HazardsFit):
    """A Cox proportional hazards model. As in R, its BIC takes the events as the sample size.

    `emmeans` gives log hazard ratios against a row in which every term is 0, so only their
    contrasts mean much. In `augment`, `fitted` is the number of events that the model expects by a
    row's time, `residual` is the martingale residual, and `linear_predictor` is centred.
    """

    declaration = can.Declaration(
        "coxph_model",
        Grammar(("survival::Surv",), ("survival::strata", "tt")),
        (*TIME_TO_EVENT, RELATIVE, can.TermTests(("LR", "Wald")), can.Likelihood(), can.Hazards()),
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
        """The likelihood-ratio, Wald and score tests of all coefficients, as in R's `summary`.

        Returns:
            A row for each `test`, with its `statistic`, `df` and `p_value`. A fit with robust
            standard errors also has the robust score test.
        """
        return self._table(rcode.call("cox_overall_tests", FIT))

    def residuals(self, type: Residual = "martingale") -> pd.DataFrame:
        """Martingale, deviance, score, dfbeta or Schoenfeld residuals, as in R's `residuals`.

        Args:
            type: The kind of residual, by R's name. All but "martingale" and "deviance" have a
                value for each coefficient, which `term` names.

        Returns:
            The `residual` of each row, on the data's index. Schoenfeld residuals have a row for
            each event instead, with its `time`.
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
        """Each row's predicted survival probability at each time, by R's `survfit(fit, newdata)`.

        A time after the last one observed keeps the last value, and is marked `extrapolated`.

        Args:
            newdata: The rows to predict. Their number times the number of distinct times in the
                data may not exceed 5 million.
            times: The times at which to predict. By default, those of the events.
            conf_type: The scale on which the confidence intervals are symmetric. SAS and Stata use
                "log-log".
            level: The confidence level of the intervals.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A row for each row of `newdata` and each `time`, with the `estimate`, its `std_error`,
            `conf_low` and `conf_high`, and the `cumulative_hazard`.

        Examples:
            >>> import rparity as rp
            >>> lung = rp.datasets.load("survival::lung")
            >>> fit = rp.coxph("Surv(time, status) ~ age + sex", lung, event=2)
            >>> fit.survival(lung.head(1), times=[180, 365])[["time", "estimate"]].round(3)
                time  estimate
            1  180.0     0.622
            1  365.0     0.269
        """
        return self._curves(
            newdata, times, "probability of remaining free of", conf_type=conf_type, level=level
        )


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
    """Fit a Cox proportional hazards model, for hazard ratios.

    Args:
        formula: An R formula, `Surv(time, status) ~ ...` or `Surv(start, stop, status) ~ ...`. It
            may have `strata(columns)`, offsets, the splines `ns()` and `bs()`, and `tt(column)` for
            a time-varying effect.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        event: The value of the status that is the event, or several. Any other value is censored.
            It is needed unless the status is 0/1, a Boolean, yes/no or a condition. For a status of
            1/2 the default is 2, with a warning.
        ties: The method for tied event times. "exact" takes no weights and has no robust standard
            errors.
        cluster: The name of a column of subjects or other clusters, for cluster-robust standard
            errors. For the `matched()` rows of `propensity` it is the matched set, as a repair.
        weights: The name of a column of weights. Whole numbers count cases, and any others make the
            standard errors robust.
        robust: Whether to give robust (sandwich) standard errors. By default, `cluster` and
            `weights` decide.
        tt: The function of time by which `tt(x)` multiplies x. R then needs a row for each subject
            at risk at each event, and there may be at most 5 million of those.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `CoxphFit`. Its `coefficients(exponentiate=True)` gives the hazard ratios, and `glance()`,
        `survival()`, `predict()` and `residuals()` give other tables.

    In R:
        `survival::coxph(formula, data, ties = ties)`

    Examples:
        >>> import rparity as rp
        >>> lung = rp.datasets.load("survival::lung")
        >>> fit = rp.coxph("Surv(time, status) ~ age + sex", lung, event=2)
        >>> ratios = fit.coefficients(exponentiate=True)
        >>> ratios[["term", "estimate", "conf_low", "conf_high"]].round(3)
          term  estimate  conf_low  conf_high
        0  age     1.017     0.999      1.036
        1  sex     0.599     0.431      0.831
    """
    recipe = Recipe.of(coxph, locals())
    if ties == "exact" and (cluster or weights or robust):
        raise InputError('ties="exact" takes no `cluster`, `weights` or `robust`. Use "efron".')
    outcome = partial(with_times, kinds=("right", "counting"), event=event)
    design = CoxphFit._prepare(recipe, formula, data, outcome=outcome)
    assert design.timing is not None
    is_counting, needed = design.timing.kind == "counting", balanced_errors(design)
    if cluster is None and robust is not False and ties != "exact":
        if needed.cluster:  # The recipe stays the caller's, so a refit decides afresh.
            by_set = Recipe(coxph, recipe.arguments | {"cluster": needed.cluster})
            design = with_errors_repaired(CoxphFit._prepare(by_set, formula, data, outcome=outcome))
        elif needed.vcov and not is_counting:
            robust = True  # As in R, and there is nothing to confirm.
    if robust and is_counting and "cluster" not in design.bound:
        raise InputError(
            "Robust standard errors for start-stop data need the subjects. Pass `cluster`."
        )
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
