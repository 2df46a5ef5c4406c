"""Kaplan-Meier and Aalen-Johansen curves, and tests of their equality."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal

import pandas as pd

from rparity.base.checks import Proportion, Range, checked
from rparity.data import Frame, Label
from rparity.errors import InputError
from rparity.fitting.design import Design, Timing, prepare
from rparity.fitting.times import Events, with_times
from rparity.formula.grammar import Grammar
from rparity.models.coxph import ConfType
from rparity.models.time_to_event import Times, in_order
from rparity.results import Headed, table, with_facts
from rparity.results.description import description_after
from rparity.runtime.decode import single_values
from rparity.runtime.jobs import run_aloud
from rparity.script import Code, rcode

Adjustment = Literal["holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "none"]
_CURVES = Code("curves")
_FIRST_EVENT = 2  # Among the states, after the one that all start in.


class SurvivalCurves(Headed):
    """Kaplan-Meier curves, or with competing events Aalen-Johansen curves.

    Each `group` has its survival probability, or with competing events the probability of each
    `state`. The state "(none)" is that of having had no event.
    """

    _main_query = "curve_glance(curves)"
    _level: float
    _event: str

    def _of_event(self, function: str, *arguments: object, estimate: str = "") -> pd.DataFrame:
        query = rcode.call(function, _CURVES, *arguments)
        return self._table(
            query, level=self._level, method=f"event: {self._event}", estimate=estimate
        )

    def _share(self) -> str:
        return description_after(self._script).estimate

    def glance(self) -> pd.DataFrame:
        """The number of rows and events in each group, and its median survival time.

        Returns:
            A row for each `group`, with `n_obs`, `n_events`, and without competing events the
            `median` and its confidence interval. For start-stop data, `n_obs` counts intervals of
            time, and not subjects. With weights, `n_events` is the sum of the events' weights, and
            `n_cases` is the sum of all.
        """
        return self._of_event("curve_glance")

    def curve(self) -> pd.DataFrame:
        """Every step of each curve, as in R's `summary(censored = TRUE)`.

        Returns:
            A row for each `group` and `time`, with `n_risk`, `n_events`, `n_censored`, the
            `estimate`, its `std_error`, `conf_low` and `conf_high`.
        """
        return self._of_event("curve_table", estimate=self._share())

    def at(self, times: Times) -> pd.DataFrame:
        """The curves at chosen times, as in R's `summary(times = times, extend = TRUE)`.

        Events and censored rows are counted since the previous time. After a group's last time, its
        curve keeps its last value and is marked `extrapolated`. With late entry, `n_risk` is
        repaired so that it counts no row that has yet to enter.

        Args:
            times: A time, or several, in the unit of the data.

        Returns:
            A row for each `group` and `time`, with `n_risk`, `n_events`, `n_censored`, the
            `estimate`, its `std_error`, `conf_low` and `conf_high`.

        Examples:
            >>> import rparity as rp
            >>> lung = rp.datasets.load("survival::lung")
            >>> curves = rp.survfit("Surv(time, status) ~ sex", lung, event=2)
            >>> curves.at(365)[["group", "n_risk", "estimate"]].round(3)
               group  n_risk  estimate
            0  sex=1    35.0     0.336
            1  sex=2    30.0     0.526
        """
        return self._of_event("curve_table", in_order(times, "times"), estimate=self._share())

    def quantiles(
        self, probabilities: Proportion | Sequence[Proportion] = (0.25, 0.5, 0.75)
    ) -> pd.DataFrame:
        """The quantiles of the survival time, as in R's `quantile`.

        Args:
            probabilities: The proportions that have had the event by the times wanted.

        Returns:
            A row for each `group` and `probability`, with the time as `estimate`, and its
            confidence interval. A quantile that the curve never reaches is NaN.
        """
        return self._of_event(
            "curve_quantiles", in_order(probabilities, "probabilities"), estimate="quantile"
        )

    def restricted_mean(self, time: float | None = None) -> pd.DataFrame:
        """The restricted mean survival time, as in R's `summary(rmean = time)`.

        Args:
            time: The time up to which the mean is taken. By default, as in R, it is the last time
                in the data.

        Returns:
            A row for each `group`, with the `estimate`, its `std_error` and its confidence
            interval. With competing events, there is a row for the mean time in each `state`.
        """
        return self._of_event("restricted_means", time, self._level, estimate="restricted mean")


def _design(
    formula: str,
    data: Frame,
    event: Events | None,
    censored: Label | None,
    kinds: Sequence[str],
    specials: tuple[str, ...] = (),
    weights: str | None = None,
    repair: bool = True,
) -> tuple[Design, Timing]:
    competing = censored is not None
    kinds = ("right",) if competing else kinds
    outcome = partial(with_times, kinds=kinds, event=event, censored=censored, competing=competing)
    grammar = Grammar(("survival::Surv",), specials)
    design = prepare(formula, data, weights, grammar=grammar, outcome=outcome, repair=repair)
    assert design.timing is not None
    return design, design.timing


@checked
def survfit(
    formula: str,
    data: Frame,
    *,
    event: Events | None = None,
    censored: Label | None = None,
    weights: str | None = None,
    conf_type: ConfType = "log",
    level: Proportion = 0.95,
    repair: bool = True,
) -> SurvivalCurves:
    """Estimate Kaplan-Meier survival curves, or Aalen-Johansen curves for competing risks.

    Args:
        formula: An R formula, `Surv(time, status) ~ 1` or `Surv(time, status) ~ groups`, with at
            most 500 groups. Without competing events, the outcome may be
            `Surv(start, stop, status)`, for late entry.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        event: The value of the status that is the event, or several. Any other value is censored.
            It is needed unless the status is 0/1, a Boolean, yes/no or a condition. For a status of
            1/2 the default is 2, with a warning.
        censored: For competing risks, the value of the status for a row with no event. Every other
            value is then an event, and `event` restricts the tables to one of them.
        weights: The name of a column of case weights. `.` in the formula leaves it out.
        conf_type: The scale on which the confidence intervals are symmetric. SAS and Stata use
            "log-log".
        level: The confidence level of the intervals.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `SurvivalCurves`. Its `glance()` gives the median survival times, and `at()`, `curve()`,
        `quantiles()` and `restricted_mean()` give other tables. `plot_survival` draws it.

    In R:
        `survival::survfit(formula, data, conf.type = conf_type)`

    Examples:
        >>> import rparity as rp
        >>> lung = rp.datasets.load("survival::lung")
        >>> curves = rp.survfit("Surv(time, status) ~ sex", lung, event=2)
        >>> curves.glance()[["group", "n_events", "median", "conf_low", "conf_high"]]
           group  n_events  median  conf_low  conf_high
        0  sex=1       112   270.0     212.0      310.0
        1  sex=2        53   426.0     348.0      550.0
    """
    design, timing = _design(
        formula, data, event, censored, ("right", "counting"), (), weights, repair
    )
    notes = design.notes
    if censored is None and timing.n_others > 1:
        notes += (
            f"Every other status ({design.outcome_levels[0]}) counts as censored. If one is a "
            "competing event, 1 minus this curve overstates the risk: pass `censored`.",
        )
    limits = {"conf.int": level, "conf.type": conf_type}
    call = design.call("survival::survfit", contrasts=None, **limits)
    state = _FIRST_EVENT if None not in (event, censored) else None
    made = rcode.call("survival_curves", rcode.call("quote", call), state=state)
    script = design.script(rcode.assign("curves", made), call=call)
    asked = ("seq_len(nrow(dat))[-curves$rows]", "sum(status_counts(curves)[, -1])")
    query = rcode.call("list", *map(Code, asked), rcode.call("curve_facts", _CURVES))
    with design.diagnosing():
        (dropped, events, facts), warnings = run_aloud(script, query, None, *notes)
    provenance = design.provenance(dropped)
    with_facts(script, **provenance.facts(), **single_values(facts), interval=f"{conf_type} scale")
    with_facts(script, estimate="survival probability" if censored is None else "probability")
    counted = f"{round(float(events[0]), 1):,.15g} events{' of any kind' * (censored is not None)}"
    counted += ", by weight" * (weights is not None)
    described = description_after(script)
    lines = (
        f"{'Kaplan-Meier' if censored is None else 'Aalen-Johansen'} curves: {design.formula.text}",
        described.sample_in_words(),
        f"Event: {described.event_in_words()}; {counted}",
        f"{100 * level:.10g}% confidence intervals: on the {conf_type} scale",
    )
    return SurvivalCurves(script, warnings, provenance, lines, level, timing.event)


@checked
def survdiff(
    formula: str,
    data: Frame,
    *,
    event: Events | None = None,
    censored: Label | None = None,
    rho: Annotated[float, Range(-10, 10, closed=True)] = 0,
    pairwise: bool = False,
    adjust: Adjustment | None = None,
    by_group: bool = False,
    repair: bool = True,
) -> pd.DataFrame:
    """Test whether survival curves differ: the log-rank test, or Gray's test for competing risks.

    Args:
        formula: An R formula, `Surv(time, status) ~ groups`, with at most 100 groups and any
            `strata()`.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        event: The value of the status that is the event, or several. Any other value is censored.
            It is needed unless the status is 0/1, a Boolean, yes/no or a condition. For a status of
            1/2 the default is 2, with a warning.
        censored: For competing risks, the value of the status for a row with no event. Every other
            value is then an event, and each is tested unless `event` names one.
        rho: The power of the pooled survival curve that weights each time. 0 is the log-rank test,
            and 1 the Peto-Peto test.
        pairwise: Whether to test each pair of groups, on its own rows.
        adjust: The adjustment of the pairwise p-values, by `p.adjust`. The default is Holm's.
        by_group: Whether to give each group's `observed` and `expected` numbers of events in place
            of the test.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        One row, with the chi-squared `statistic`, its `df` and `p_value`. Gray's test has a row for
        each event, as `state`, and pairwise tests have one for each `contrast`.

    In R:
        `survival::survdiff(formula, data, rho = rho)`, or with `censored` the tests of
        `cmprsk::cuminc`.

    Examples:
        >>> import rparity as rp
        >>> lung = rp.datasets.load("survival::lung")
        >>> test = rp.survdiff("Surv(time, status) ~ sex", lung, event=2)
        >>> test[["statistic", "df", "p_value"]].round(4)
           statistic  df  p_value
        0    10.3267   1   0.0013
    """
    if adjust is not None and not pairwise:
        raise InputError("`adjust` applies only with pairwise=True.")
    if by_group and (pairwise or censored is not None):
        raise InputError("`by_group` cannot be combined with `pairwise` or `censored`.")
    design, timing = _design(
        formula, data, event, censored, ("right",), ("survival::strata",), None, repair
    )
    call = design.call("survival::survdiff", contrasts=None, rho=rho)
    compared = rcode.call("compared_times", rcode.call("quote", call))
    script = design.script(rcode.assign("rows", compared), call=call)
    function = "pairwise_curve_tests" if pairwise else "equal_curves_test"
    query = rcode.call(
        "expected_by_group" if by_group else function,
        Code("rows"),
        rho,
        state=_FIRST_EVENT if None not in (event, censored) else None,
        adjust=(adjust or "holm") if pairwise else None,
    )
    test = ("log-rank" if censored is None else "Gray's") + " test" + f", rho = {rho:g}" * bool(rho)
    with design.diagnosing():
        method = f"{test}; event: {timing.event}"
        return table(script, query, since=None, notes=design.notes, method=method)
