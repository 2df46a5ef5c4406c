"""Kaplan-Meier and Aalen-Johansen curves, and tests of their equality."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal

import pandas as pd

from rparity.base.checks import Proportion, Range, checked
from rparity.data import Frame, Label
from rparity.errors import InputError, warn
from rparity.fitting.design import Design, Timing, prepare
from rparity.fitting.times import Events, with_times
from rparity.formula.grammar import Grammar
from rparity.models.coxph import ConfType
from rparity.models.time_to_event import Times, in_order
from rparity.results import Headed, table, with_facts
from rparity.results.description import description_after
from rparity.runtime.decode import single_values
from rparity.runtime.jobs import run
from rparity.script import Code, rcode

Adjustment = Literal["holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "none"]
_CURVES = Code("curves")
_FIRST_EVENT = 2  # Among the states, after the one that all start in.


class SurvivalCurves(Headed):
    """For each `group`, the share free of the event, or with competing ones in each `state`.

    The state "(none)" is that of having had no event.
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
        """Each group's rows and events, and without competing events its median with limits.

        Of start-stop data `n_obs` counts intervals of time, and not subjects. With weights,
        `n_events` is the sum of the events' weights, and `n_cases` that of all.
        """
        return self._of_event("curve_glance")

    def curve(self) -> pd.DataFrame:
        """Every step of each curve, as in `summary(censored = TRUE)`."""
        return self._of_event("curve_table", estimate=self._share())

    def at(self, times: Times) -> pd.DataFrame:
        """The curves at some times, by `summary(times =, extend = TRUE)`.

        Events and censorings are counted since the time before. After a group's last time its
        curve keeps its last value, and is marked `extrapolated`. With late entry, `n_risk` is
        repaired to count no row that has yet to enter.

        Args:
            times: In the unit of the data.
        """
        return self._of_event("curve_table", in_order(times, "times"), estimate=self._share())

    def quantiles(
        self, probabilities: Proportion | Sequence[Proportion] = (0.25, 0.5, 0.75)
    ) -> pd.DataFrame:
        """The times by which some shares have had the event, by `quantile`; NaN if none is reached.

        Args:
            probabilities: Those shares.
        """
        return self._of_event(
            "curve_quantiles", in_order(probabilities, "probabilities"), estimate="quantile"
        )

    def restricted_mean(self, time: float | None = None) -> pd.DataFrame:
        """The mean time free of the event, or in each state, by `summary(rmean =)`.

        Args:
            time: Where the count stops; by default, as in R, at the last time of all.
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
    """Kaplan-Meier curves by `survival::survfit`, or with `censored` Aalen-Johansen's.

    Args:
        formula: `Surv(time, status) ~ 1`, or `~ groups`, of which there may be 500. Without
            competing events it may be `Surv(start, stop, status)`, for late entry.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        event: The status that is the event, or several; any other is censored. It is needed unless
            the status is 0/1, a Boolean, yes/no or a condition. Of 1/2 it is 2, with a warning.
        censored: The status of a row with no event, where all the others compete. Then `event`
            keeps the tables to one of them.
        weights: The column of case weights. `.` in the formula leaves it out.
        conf_type: The scale on which the limits are symmetric. SAS and Stata use "log-log".
        level: The coverage of the limits.
        repair: False gives R's raw answers where they would be corrected.
    """
    design, timing = _design(
        formula, data, event, censored, ("right", "counting"), (), weights, repair
    )
    notes = design.notes
    if censored is None and timing.n_others > 1:
        notes += (
            f"Every other status ({design.outcome_levels[0]}) counts as censored. If one is a "
            "competing event, 1 less this curve overstates the risk: pass `censored`.",
        )
    limits = {"conf.int": level, "conf.type": conf_type}
    call = design.call("survival::survfit", contrasts=None, **limits)
    state = _FIRST_EVENT if None not in (event, censored) else None
    made = rcode.call("survival_curves", rcode.call("quote", call), state=state)
    script = design.script(rcode.assign("curves", made), call=call)
    asked = ("seq_len(nrow(dat))[-curves$rows]", "sum(status_counts(curves)[, -1])")
    query = rcode.call("list", *map(Code, asked), rcode.call("curve_facts", _CURVES))
    with design.diagnosing():
        (dropped, events, facts), warnings = run(script, query)
    warn(warnings := (*notes, *warnings))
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
        f"Confidence intervals: on the {conf_type} scale",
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
    """The log-rank test of `survival::survdiff`, or with `censored` Gray's, of `cmprsk::cuminc`.

    Args:
        formula: `Surv(time, status) ~ groups`, of which there may be 100, with any `strata()`.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        event: The status that is the event, or several; any other is censored. It is needed unless
            the status is 0/1, a Boolean, yes/no or a condition. Of 1/2 it is 2, with a warning.
        censored: The status of a row with no event, where all the others compete. Each is tested,
            unless `event` names one.
        rho: The power of the pooled curve that weights each time; 1 is Peto and Peto's test.
        pairwise: Test each pair of groups on its own rows.
        adjust: The correction of the pairs' p-values, by `p.adjust`; by default Holm's.
        by_group: In place of the test, each group's observed and expected events.
        repair: False gives R's raw answers where they would be corrected.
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
