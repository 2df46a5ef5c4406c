"""Weighting and matching on the propensity score."""

from typing import Annotated, Any, Literal

import pandas as pd

from rparity.base.checks import Count, Positive, Range, checked
from rparity.base.glossary import Column
from rparity.data import Frame, Label
from rparity.data.balancing import Balancing, remember_weights
from rparity.errors import DataError, InputError, listing, muted, warn
from rparity.fitting import DAT, FIT
from rparity.models.glm import GlmFit, glm
from rparity.models.survey_design import SurveyDesign, svydesign
from rparity.results import Computation, Result, description_of, with_facts
from rparity.results.doubts import with_warnings
from rparity.results.result import remember
from rparity.runtime.jobs import run
from rparity.script import Code, rcode

_POPULATIONS = {
    "ATE": "the average treatment effect (ATE)",
    "ATT": "the average effect among the treated (ATT)",
    "ATO": "the average effect in the overlap population (ATO)",
}
_COLUMNS: dict[str, str | Column] = {
    "treated": "Whether the row is in the treated group",
    "propensity_score": "The fitted probability of being treated",
    "weights": "The row's weight, which is 0 if it was not matched",
    "subclass": "The number of the row's matched set",
    "treated_before": Column("The mean or proportion among the treated", "Treated, before"),
    "control_before": Column("The mean or proportion among the controls", "Control, before"),
    "smd_before": Column("The standardized mean difference: treated minus control", "SMD, before"),
    "treated_after": Column("The treated rows' mean, weighted or matched", "Treated, after"),
    "control_after": Column("The controls' mean, weighted or matched", "Control, after"),
    "smd_after": Column("The standardized mean difference, weighted or matched", "SMD, after"),
    "variance_ratio": "The treated rows' variance over the controls', weighted or matched",
    "n_used": Column("The number of rows that are matched, or have a weight", "Rows used"),
    "n_effective": Column("Kish's effective sample size", "Effective sample size", decimals=1),
    "n_outside": Column("The rows with a score outside the other group's range", "Outside range"),
    "largest_weight": "The largest weight in the group",
}


class Propensity(Result):
    """Rows that are weighted or matched on their propensity score. Printing shows their balance.

    Attributes:
        fit: The logistic regression of the treatment, whose fitted values are the scores.
    """

    _main_query = "balance"
    _columns = _COLUMNS
    fit: GlmFit
    _estimand: str
    _method: str
    """In words, as "weighting for the average treatment effect (ATE)"."""
    _is_matched: bool

    def balance(self) -> pd.DataFrame:
        """Compare the groups' covariates before and after the weighting or matching.

        Both differences are divided by one unadjusted standard deviation, as in MatchIt's
        `summary`: that of the treated for the ATT, and otherwise the groups' pooled one.

        Returns:
            A row for each `variable` of the formula or `level` of a factor, with the groups' means,
            the standardized mean differences `smd_before` and `smd_after`, and the `variance_ratio`
            after. A spline is represented by its column, and two levels by the second.
        """
        return self._table(self._main_query)

    def glance(self) -> pd.DataFrame:
        """The size of each group, and the range of its scores.

        Returns:
            A row for each `group`, with `n_obs`, the `n_used` that were matched, the effective
            sample size `n_effective`, and the `n_outside` the other group's range of scores.
        """
        return self._table("propensity_glance(sample)", method="propensity scores by group")

    def augment(self) -> pd.DataFrame:
        """Each row's score and weight.

        Returns:
            A DataFrame on the index of the data, with `treated`, `propensity_score`, `weights` and,
            after matching, the matched set `subclass`. An incomplete row has missing values.
        """
        query = "with_gaps(sample, used_rows(fit), nrow(dat))"
        return self._table(query, self.fit.handle.design.source.index, method="propensity scores")

    def weights(self) -> pd.Series:
        """The weights alone. For a model of the outcome, use `weighted()` or `design()`.

        Returns:
            A Series on the index of the data. It is missing in an incomplete row, and 0 in an
            unmatched one.
        """
        weights = self.augment()["weights"]
        remember_weights(weights.to_numpy(float, copy=True), self._balancing())
        return weights

    def weighted(self) -> pd.DataFrame:
        """The complete rows with their weights, for a model or curve with `weights="weights"`.

        `lm`, `glm`, `glm_nb` and `coxph` then have robust standard errors by default.

        Returns:
            The data, with the new columns `propensity_score` and `weights`.
        """
        if self._is_matched:
            raise InputError("These rows were matched. Use matched().")
        return self._rows()

    def matched(self) -> pd.DataFrame:
        """The matched rows, as MatchIt's `match_data` gives them.

        `lm`, `glm`, `glm_nb` and `coxph` of them cluster their standard errors by matched set.

        Returns:
            Those rows of the data, with the new columns `propensity_score`, `weights` and the
            matched set `subclass`.
        """
        if not self._is_matched:
            raise InputError('These rows were weighted. Use weighted(), or pass method="match".')
        return self._rows()

    def design(self) -> SurveyDesign:
        """The weighted or matched rows as a design, from which to model the outcome.

        Every result of it has robust standard errors, clustered by any matched sets, and repeats
        any caution about balance or overlap. The standard errors treat the scores as known.

        Returns:
            A `SurveyDesign`, for `svyglm`, `svycoxph`, `table_one` and the other survey functions.
        """
        rows = self._rows()
        columns = rows.attrs["balancing"]
        return svydesign(rows, ids=columns.get("pairs"), weights=columns.get("weights"))

    def _balancing(self) -> Balancing:
        doubts = Balancing(doubts=list(description_of(self).doubts))
        return doubts | {"pairs": "subclass"} if self._is_matched else doubts

    def _rows(self) -> pd.DataFrame:
        data, added = self.fit.handle.design.source.frame(), self.augment().drop(columns="treated")
        if taken := [name for name in added if name in data]:
            raise DataError(f"The data already have the columns {listing(taken)}. Rename them.")
        rows = data.assign(**{str(name): values.array for name, values in added.items()})
        rows = rows.loc[(added["weights"] > 0).to_numpy()].copy()
        balancing = self._balancing()
        if not self._is_matched or rows["weights"].nunique() > 1:
            balancing["weights"] = "weights"
        labels = {"weights": f"propensity-score weights for the {self._estimand}"}
        labels |= {"subclass": "propensity-matched set"} if self._is_matched else {}
        rows.attrs |= {"balancing": balancing, "labels": data.attrs.get("labels", {}) | labels}
        query = "subset(cbind(row = used_rows(fit), sample), weights > 0)"
        return remember(rows, Computation(self._script, query))

    def _treatment(self) -> str:
        return description_of(self.fit).event_in_words()

    def _heading(self) -> list[str]:
        groups = self.glance().to_dict("records")
        sizes = (f"{g['group']} {g['n_used']:,} of {g['n_obs']:,}" for g in groups)
        effective = " and ".join(f"{g['n_effective']:,.0f}" for g in groups)
        return [
            f"Propensity-score {self._method}: {self.fit.formula}",
            f"{description_of(self).rows_in_words()}; the treatment is {self._treatment()}",
            f"Rows used: {', '.join(sizes)}; effective sample sizes {effective}",
        ]

    def _cautions(self) -> tuple[str, ...]:
        return self.warnings


@checked
def propensity(
    formula: str,
    data: Frame,
    method: Literal["weights", "match"] = "weights",
    estimand: Literal["ATE", "ATT", "ATO", "overlap"] | None = None,
    *,
    stabilize: bool = False,
    trim: Annotated[float, Range(0.5, 1)] | None = None,
    caliper: Positive | None = None,
    ratio: Count = 1,
    scale: Literal["response", "link"] = "response",
    event: Label | None = None,
    repair: bool = True,
) -> Propensity:
    """Balance two groups by weighting or matching on the propensity score.

    The score is from a logistic regression. A standardized difference above 0.1 that remains, or
    poor overlap, gives a caution that follows the rows into every model of the outcome.

    Args:
        formula: An R formula, "treatment ~ covariates". The treatment has two values.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        method: "weights" weights every row. "match" gives each treated row its nearest controls,
            without replacement, starting from the largest score.
        estimand: The population whose average effect is wanted: "ATE", everyone, the default for
            weights; "ATT", the treated, which is all that matching offers; or "ATO" (also
            "overlap"), those who could have had either treatment.
        stabilize: Whether to multiply weights for the ATE by the proportion in the row's group.
        trim: A quantile, such as 0.99, to which all larger weights are reduced. For the ATT it is
            that of the controls' weights.
        caliper: The largest distance within a match, in standard deviations of the score on its
            `scale`. A treated row that has no control within it is left out.
        ratio: The number of controls for each treated row.
        scale: "response" matches on the probability, as MatchIt does by default, and "link" on its
            logit, for which a caliper of 0.2 is usual.
        event: The value that marks the treated. By default it is 1, True, yes, or else the second
            level.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `Propensity`. Its `design()` is for models of the outcome, `balance()` compares the
        groups, and `weights()` or `matched()` gives the rows' weights or the matched rows.

    In R:
        With `e <- fitted(glm(formula, binomial, data))`, the weights are `h / ifelse(treated, e,
        1 - e)`, where `h` is 1, `e` or `e * (1 - e)`. Matching is
        `MatchIt::matchit(formula, data, caliper = caliper, ratio = ratio)`, with
        `link = "linear.logit"` for scale="link".

    Examples:
        >>> import rparity as rp
        >>> men = rp.datasets.load("MatchIt::lalonde")
        >>> scores = rp.propensity("treat ~ age + educ + race + re74", men, estimand="ATO")
        >>> fit = rp.svyglm("re78 ~ treat", scores.design())
        >>> fit.coefficients()[["term", "estimate", "std_error"]].round()
                  term  estimate  std_error
        0  (Intercept)    5335.0      461.0
        1        treat    1270.0      765.0
    """
    is_matched = method == "match"
    target = (estimand or ("ATT" if is_matched else "ATE")).replace("overlap", "ATO")
    misplaced = {
        'Matching estimates only estimand="ATT".': is_matched and target != "ATT",
        '`trim` is for method="weights".': is_matched and trim,
        '`stabilize` is for weights with estimand="ATE".': stabilize and target != "ATE",
        '`caliper`, `ratio` and `scale` are for method="match".': not is_matched
        and (caliper, ratio, scale) != (None, 1, "response"),
    }
    for message in filter(misplaced.get, misplaced):
        raise InputError(message)
    if is_matched:
        making = rcode.call("matched_sample", FIT, scale, ratio, caliper=caliper)
        words = f"matching of nearest neighbours (1:{ratio}, without replacement)"
        words += " on the logit of the score" * (scale == "link")
        words += f", within a caliper of {caliper:g} standard deviations" if caliper else ""
    else:
        making = rcode.call("weighted_sample", FIT, target, stabilize, trim=trim)
        words = f"weighting for {_POPULATIONS[target]}" + ", stabilized" * stabilize
        words += f", trimmed at the {trim:g} quantile" if trim else ""
    with muted():
        fit = glm(formula, data, family="binomial", event=event, repair=repair)
    # The scores are the same under any contrasts.
    warn(of_fit := [text for text in fit.warnings if text not in fit.handle.trend_notes()])
    # The fit's own cautions are about its coefficients, which nobody interprets here.
    fitted = fit.handle.script.steps_after(None)[0]
    script = fitted.then(
        rcode.assign("sample", making),
        rcode.assign("balance", rcode.call("balance_table", FIT, DAT, Code("sample"), target)),
    )
    checks = f"c(doubt_balance(balance), {rcode.call('doubt_overlap', Code('sample'), target)})"
    told, raised = run(script, f"with_doubts({checks})", since=fitted)
    unit = "treated rows'" if target == "ATT" else "pooled"
    facts: dict[str, Any] = {"outcome": "", "event": ""}
    facts["method"] = f"standardized mean differences (SMD) use the {unit} SD before adjustment"
    script = with_warnings(with_facts(script, **facts), told["notes"], told["doubts"])
    warn(raised)
    return Propensity(script, (*of_fit, *raised), fit.provenance, fit, target, words, is_matched)
