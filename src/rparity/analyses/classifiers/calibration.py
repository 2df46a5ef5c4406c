"""Calibration: whether predicted probabilities agree with observed proportions."""

from typing import Annotated, Literal

import pandas as pd

from rparity.analyses.classifiers.scores import SCORED, Scores, Scoring, score
from rparity.base.checks import Count, Proportion, Range, checked
from rparity.data import Frame, Label
from rparity.errors import InputError
from rparity.fitting import FIT, Fit
from rparity.fitting import capabilities as can
from rparity.results import Result, table
from rparity.runtime.jobs import run_steps
from rparity.script import Code, rcode

_GROUPED = Code("grouped")


class Calibration(Result):
    """Rows grouped by their predicted probability, with the observed proportions of events."""

    _main_query = rcode.call("calibration_table", _GROUPED, level=0.95)
    _scores: Scores

    def groups(self, *, level: Proportion = 0.95) -> pd.DataFrame:
        """A row for each group: its `mean_score`, and as `estimate` its share of events.

        Args:
            level: The coverage of the share's exact interval, that of `binom.test`.
        """
        return self._table(rcode.call("calibration_table", _GROUPED, level=level), level=level)

    def _heading(self) -> list[str]:
        return [
            "Calibration: the proportion of events by predicted probability",
            *self._scores.heading(),
        ]


@checked
def calibration(
    model: Scoring | str,
    data: Frame | None = None,
    *,
    newdata: Frame | None = None,
    groups: Count | Literal["distinct"] = 10,
    event: Label | None = None,
    repair: bool | None = None,
) -> Calibration:
    """Group rows at the quantiles of their probabilities, and count the events in each group.

    Args:
        model: A binomial fit, or a formula "outcome ~ probability".
        data: The formula's columns, or new rows for a fit, which otherwise is scored on its own.
        newdata: Another name for `data`.
        groups: The most groups: equal probabilities stay together, which may leave fewer.
            "distinct" makes a group of each probability.
        event: With a formula, the outcome's value whose probability it is.
        repair: By default the fit's. False gives R's raw answer.
    """
    call = rcode.call("calibration_groups", SCORED, groups=None if groups == "distinct" else groups)
    scores = score(model, data, newdata, event, repair, rests_on=Code(f"{call}$n"))
    script = scores.script.then(rcode.assign(_GROUPED, call))
    warnings = run_steps(script, scores.script, *scores.warnings)
    return Calibration(script, warnings, scores.provenance, scores)


@checked
def brier_score(
    model: Scoring | str,
    data: Frame | None = None,
    *,
    newdata: Frame | None = None,
    event: Label | None = None,
    repair: bool | None = None,
) -> pd.DataFrame:
    """The probabilities' mean squared error, and their skill against predicting the prevalence.

    Args:
        model: A binomial fit, or a formula "outcome ~ probability".
        data: The formula's columns, or new rows for a fit, which otherwise is scored on its own.
        newdata: Another name for `data`.
        event: With a formula, the outcome's value whose probability it is.
        repair: By default the fit's. False gives R's raw answer.
    """
    return _table_of(score(model, data, newdata, event, repair), rcode.call("brier_table", SCORED))


@checked
def calibration_slope(
    model: Scoring | str,
    data: Frame | None = None,
    *,
    newdata: Frame | None = None,
    level: Proportion = 0.95,
    event: Label | None = None,
    repair: bool | None = None,
) -> pd.DataFrame:
    """Logistic regressions of the outcome on the logit of its probability, with Wald limits.

    The `intercept`, of `glm(y ~ offset(logit))`, is tested against 0: below it the probabilities
    are too high. The `slope`, of `glm(y ~ logit)`, is tested against 1: below it they are too
    extreme. `joint_intercept` is that second fit's.

    Args:
        model: A binomial fit, or a formula "outcome ~ probability".
        data: The formula's columns, or new rows for a fit.
        newdata: Another name for `data`.
        level: The coverage of the limits.
        event: With a formula, the outcome's value whose probability it is.
        repair: By default the fit's. False gives R's raw answer.
    """
    scores = score(model, data, newdata, event, repair)
    notes = scores.warnings
    if not isinstance(model, str) and _is_own(model, scores):
        notes += ("On its own rows a fit is calibrated by construction. Pass new rows.",)
    query = rcode.call("calibration_line", SCORED, level)
    return table(scores.script, query, since=scores.script, notes=notes, level=level)


@checked
def hosmer_lemeshow(
    model: Scoring | str,
    data: Frame | None = None,
    *,
    newdata: Frame | None = None,
    groups: Annotated[int, Range(3, 2**31 - 1, closed=True)] | None = None,
    in_sample: bool | None = None,
    event: Label | None = None,
    repair: bool | None = None,
) -> pd.DataFrame:
    """Hosmer and Lemeshow's test over the groups of `calibration`; `n_groups` were really used.

    Args:
        model: A binomial fit, or a formula "outcome ~ probability".
        data: The formula's columns, or new rows for a fit, which otherwise is scored on its own.
        newdata: Another name for `data`.
        groups: The most groups; by default 10.
        in_sample: Whether the probabilities were fitted to these rows, which takes 2 from the
            degrees of freedom. By default they were, unless a fit is given new rows.
        event: With a formula, the outcome's value whose probability it is.
        repair: By default the fit's. False gives R's raw answer.
    """
    sizes = Code(f"calibration_groups(scored, min({groups or 10}, nrow(scored)))$n")
    scores = score(model, data, newdata, event, repair, rests_on=sizes)
    if in_sample is None:
        in_sample = isinstance(model, str) or _is_own(model, scores)
    query = rcode.call("hosmer_lemeshow_table", SCORED, groups=groups, in_sample=in_sample)
    return _table_of(scores, query)


@checked
def le_cessie(
    fit: Scoring, newdata: Frame | None = None, *, repair: bool | None = None
) -> pd.DataFrame:
    """The le Cessie-van Houwelingen test of the unweighted sum of squares, which needs no groups.

    For a logit it is `residuals(rms::lrm(...), "gof")`. On new rows nothing has been estimated
    from them, and the statistic is Spiegelhalter's z.

    Args:
        fit: A binomial `glm`; with new rows, any fit that predicts a probability.
        newdata: Rows that the fit has not seen.
        repair: By default the fit's. False gives R's raw answer.
    """
    scores = score(fit, None, newdata, None)
    if not _is_own(fit, scores):
        return _table_of(scores, rcode.call("le_cessie_table", SCORED))
    if not fit.handle.terms_of(can.Probabilities).by_likelihood:
        raise InputError(
            "On a fit's own rows this test holds for maximum likelihood only, not for a "
            f"{fit.handle.title.lower()}. Pass new rows, or test the plain glm."
        )
    if newdata is not None:
        scores = score(fit, None, None, None)
    return _table_of(scores, rcode.call("le_cessie_table", SCORED, FIT))


def _is_own(fit: Fit, scores: Scores) -> bool:
    """Whether the rows are those of the fit, even if they were passed as new ones."""
    return scores.provenance.data_hash in (fit.provenance.data_hash, fit.handle.design.frame.digest)


def _table_of(scores: Scores, query: Code) -> pd.DataFrame:
    plain = f"{{ scored <- list2DF(list(observed = fit$y, score = fitted(fit))); {query} }}"
    return table(scores.script, query, since=scores.script, notes=scores.warnings, plain=plain)
