"""Calibration: whether predicted probabilities agree with observed proportions."""

from typing import Annotated, Literal

import pandas as pd

from rparity.analyses.classifiers.scores import SCORED, Scores, Scoring, score
from rparity.base.checks import Count, Proportion, Range, checked
from rparity.data import Frame, Label
from rparity.errors import InputError
from rparity.fitting import FIT, Fit
from rparity.fitting import capabilities as can
from rparity.results import Headed, table
from rparity.runtime.jobs import run_steps
from rparity.script import Code, rcode

_GROUPED = Code("grouped")


class Calibration(Headed):
    """Rows grouped by their predicted probability, with the observed proportions of events."""

    _main_query = rcode.call("calibration_table", _GROUPED, level=0.95)

    def groups(self, *, level: Proportion = 0.95) -> pd.DataFrame:
        """Give each group's mean predicted probability and observed proportion of events.

        Args:
            level: The confidence level of the exact (Clopper-Pearson) intervals of `binom.test`.

        Returns:
            A table with a row for each `group`: `n`, `n_events`, `expected_events`, `mean_score`,
            and the observed proportion as `estimate`, with `conf_low` and `conf_high`.
        """
        return self._table(rcode.call("calibration_table", _GROUPED, level=level), level=level)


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
    """Compare predicted probabilities with the observed proportions of events, in groups.

    The rows are grouped at the quantiles of their probabilities.

    Args:
        model: A binomial fit, or a formula "outcome ~ probability".
        data: The table with a formula's columns, or new rows for a fit. Without it, a fit is
            evaluated on its own rows.
        newdata: Another name for `data`.
        groups: The number of groups. Equal probabilities stay together, which may leave fewer.
            "distinct" makes a group of each distinct probability.
        event: With a formula, the value of the outcome that counts as the event.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A `Calibration`. Its `groups()` gives the table, and `plot_calibration` draws it.

    In R:
        R has no single call. The groups are cut at `quantile(p, seq(0, 1, 1 / groups))`, and each
        confidence interval is that of `binom.test`.

    Examples:
        >>> import rparity as rp
        >>> train = rp.datasets.load("MASS::Pima.tr")
        >>> fit = rp.glm("type ~ glu + bmi", train, family="binomial")
        >>> rp.calibration(fit, groups=4).groups()[["n", "mean_score", "estimate"]].round(2)
            n  mean_score  estimate
        0  50        0.08      0.06
        1  50        0.20      0.24
        2  50        0.38      0.34
        3  50        0.71      0.72
    """
    call = rcode.call("calibration_groups", SCORED, groups=None if groups == "distinct" else groups)
    scores = score(model, data, newdata, event, repair, rests_on=Code(f"{call}$n"))
    script = scores.script.then(rcode.assign(_GROUPED, call))
    warnings = run_steps(script, scores.script, *scores.warnings)
    title = "Calibration: the proportion of events by predicted probability"
    return Calibration(script, warnings, scores.provenance, (title, *scores.heading()))


@checked
def brier_score(
    model: Scoring | str,
    data: Frame | None = None,
    *,
    newdata: Frame | None = None,
    event: Label | None = None,
    repair: bool | None = None,
) -> pd.DataFrame:
    """Compute the Brier score: the mean squared error of predicted probabilities.

    Args:
        model: A binomial fit, or a formula "outcome ~ probability".
        data: The table with a formula's columns, or new rows for a fit. Without it, a fit is
            evaluated on its own rows.
        newdata: Another name for `data`.
        event: With a formula, the value of the outcome that counts as the event.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table of one row. `brier_reference` is the score of always predicting the `prevalence`,
        and `brier_skill` is 1 minus the ratio of `brier` to that.

    In R:
        `mean((p - y)^2)`

    Examples:
        >>> import rparity as rp
        >>> train = rp.datasets.load("MASS::Pima.tr")
        >>> rp.brier_score(rp.glm("type ~ glu + bmi", train, family="binomial")).round(3)
           n_obs  prevalence  brier  brier_reference  brier_skill
        0    200        0.34  0.164            0.224        0.268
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
    """Estimate the calibration intercept and slope of predicted probabilities.

    The intercept is tested against 0; if it is negative, the probabilities are too high. The slope
    is tested against 1; if it is smaller, they are too extreme.

    Args:
        model: A binomial fit, or a formula "outcome ~ probability".
        data: The table with a formula's columns, or new rows for a fit. On its own rows a fit is
            calibrated by construction.
        newdata: Another name for `data`.
        level: The confidence level of the Wald intervals.
        event: With a formula, the value of the outcome that counts as the event.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A coefficient table with the rows "intercept", "slope" and "joint_intercept", which is the
        intercept that is fitted together with the slope.

    In R:
        `glm(y ~ offset(qlogis(p)), binomial)` for the intercept, and `glm(y ~ qlogis(p), binomial)`
        for the slope.

    Examples:
        >>> import rparity as rp
        >>> train = rp.datasets.load("MASS::Pima.tr")
        >>> test = rp.datasets.load("MASS::Pima.te")
        >>> fit = rp.glm("type ~ glu + bmi", train, family="binomial")
        >>> rp.calibration_slope(fit, test)[["term", "estimate", "p_value"]].round(2)
                      term  estimate  p_value
        0        intercept      0.04     0.76
        1            slope      1.02     0.90
        2  joint_intercept      0.05     0.74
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
    """Test the calibration of predicted probabilities, by the Hosmer-Lemeshow test.

    The rows are grouped at the quantiles of their probabilities.

    Args:
        model: A binomial fit, or a formula "outcome ~ probability".
        data: The table with a formula's columns, or new rows for a fit. Without it, a fit is
            evaluated on its own rows.
        newdata: Another name for `data`.
        groups: The number of groups; by default, 10. Equal probabilities stay together, which may
            leave fewer.
        in_sample: Whether the probabilities were fitted to these rows, which takes 2 from the
            degrees of freedom. By default they were, unless a fit is given new rows.
        event: With a formula, the value of the outcome that counts as the event.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table of one row, with the chi-square `statistic`, `df`, `p_value`, and in `n_groups` the
        number of groups that were used.

    In R:
        Base R has no single call. It is Pearson's statistic over groups cut at
        `quantile(p, seq(0, 1, 1 / groups))`.

    Examples:
        >>> import rparity as rp
        >>> train = rp.datasets.load("MASS::Pima.tr")
        >>> fit = rp.glm("type ~ glu + bmi", train, family="binomial")
        >>> rp.hosmer_lemeshow(fit, groups=5).round(3)
           statistic   df  p_value  n_groups
        0      0.468  3.0    0.926         5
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
    """Test a binomial fit's goodness of fit, by the le Cessie-van Houwelingen test.

    It tests the unweighted sum of squared residuals, and needs no groups. On new rows, from which
    nothing was estimated, the statistic is Spiegelhalter's z.

    Args:
        fit: A binomial `glm`. With new rows, any fit that predicts a probability.
        newdata: New rows, with the outcome. Without them, the fit's own rows are tested.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table of one row, with `sum_sq`, `expected_sum_sq`, `std_error`, the z `statistic` and
        `p_value`.

    In R:
        For the logit link, `residuals(rms::lrm(formula, data, x = TRUE, y = TRUE), "gof")`.

    Examples:
        >>> import rparity as rp
        >>> train = rp.datasets.load("MASS::Pima.tr")
        >>> rp.le_cessie(rp.glm("type ~ glu + bmi", train, family="binomial")).round(3)
           sum_sq  expected_sum_sq  std_error  statistic  p_value
        0  32.852           32.629      0.398      0.559    0.576
    """
    scores = score(fit, newdata=newdata)
    if not _is_own(fit, scores):
        return _table_of(scores, rcode.call("le_cessie_table", SCORED))
    if not fit.handle.terms_of(can.Probabilities).by_likelihood:
        raise InputError(
            "On a fit's own rows this test holds for maximum likelihood only, not for a "
            f"{fit.handle.title.lower()}. Pass new rows, or test the plain glm."
        )
    if newdata is not None:
        scores = score(fit)
    return _table_of(scores, rcode.call("le_cessie_table", SCORED, FIT))


def _is_own(fit: Fit, scores: Scores) -> bool:
    """Whether the rows are those of the fit, even if they were passed as new ones."""
    return scores.provenance.data_hash in (fit.provenance.data_hash, fit.handle.design.frame.digest)


def _table_of(scores: Scores, query: Code) -> pd.DataFrame:
    plain = f"{{ scored <- list2DF(list(observed = fit$y, score = fitted(fit))); {query} }}"
    return table(scores.script, query, since=scores.script, notes=scores.warnings, plain=plain)
