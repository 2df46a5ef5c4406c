"""What a diagnostic's numbers mean, in plain words. The bands are listed in docs/report.md."""

import math
from bisect import bisect_right

import pandas as pd
from markupsafe import Markup

from rparity.base import numbers
from rparity.base.numbers import (
    banded,
    counted,
    decimals_within_band,
    enumerated,
    number,
    share,
)
from rparity.fitting.phrases import (
    ALPHA,
    as_sentence,
    equation,
    estimate,
    holds,
    is_known,
    judged,
    outcome_of_test,
    p_text,
    terms_apart,
)
from rparity.fitting.wording import Row, Status, Verdict
from rparity.reporting.sentences import wald_test
from rparity.results.doubts import Doubt


def convergence(glance: Row) -> Verdict | None:
    if glance.get("converged", True):
        return None
    return Verdict("concern", "Not reached", "Some numbers only show where the optimizer stopped.")


def failure(doubt: Doubt) -> Verdict:
    if doubt.kind == "unconverged":
        return Verdict(
            "concern", "Not reached", "The estimates only show where the optimizer stopped."
        )
    return Verdict("concern", "Failed", as_sentence(doubt.text))


def _chance(glance: Row) -> str:
    """What to add to a measure's grade."""
    is_chance = glance.get("p_value", 0) >= ALPHA
    return " The overall test is not significant, though." if is_chance else ""


def effect_size(glance: Row) -> Verdict | None:
    if not is_known(glance, "f_squared") or not glance.get("df", 0) > 0:
        return None
    marks = (0.02, 0.15, 0.35)
    size = ("negligible", "small", "medium", "large")[bisect_right(marks, glance["f_squared"])]
    meaning = f"A {size} effect, by Cohen's benchmarks of 0.02, 0.15 and 0.35."
    meaning += _chance(glance) * (size != "negligible")
    return Verdict("reading", equation("f²", banded(glance["f_squared"], marks, 2)), meaning)


def shrinkage(glance: Row) -> Verdict | None:
    if not is_known(glance, "r_squared_gap"):
        return None
    gap = glance["r_squared_gap"]
    return judged(
        gap <= 0.05,
        Markup("<i>R²</i> exceeds adjusted <i>R²</i> by {}").format(
            share(gap, decimals_within_band(gap, (0.01, 0.05), 3))
        ),
        "Minimal (below .01)." if gap < 0.01 else "Acceptable (.01 to .05).",
        "Marked (above .05): there are many terms for so few rows. Report adjusted R².",
    )


def mcfadden(glance: Row) -> Verdict | None:
    if not is_known(glance, "r2_mcfadden") or not glance.get("converged", True):
        return None
    value = glance["r2_mcfadden"]
    words = "An excellent fit" if value >= 0.2 else "Short of an excellent fit"
    meaning = f"{words}, which by McFadden's guide starts at .20. It runs far below an ordinary R²."
    figure = share(value, decimals_within_band(value, [0.2], 3))
    meaning += _chance(glance) * (value >= 0.2)
    return Verdict("reading", "McFadden's " + equation("R²", figure), meaning)


def events(glance: Row) -> Verdict | None:
    if not glance.get("events_per_parameter", float("inf")) < float("inf"):
        return None
    value = glance["events_per_parameter"]
    return judged(
        value >= 10,
        number(value if value >= 10 else min(value, 9.9), 1),
        "Enough: the usual rule asks for 10.",
        "Below the usual 10, so the estimates are unstable. Use fewer terms or more rows.",
    )


def linearity(test: Row) -> Verdict:
    return judged(
        holds(test),
        "RESET " + outcome_of_test("F", test, test["df"], test["df_residual"]),
        "No evidence of a non-linear relation that the model misses.",
        "The relation is curved, or a predictor is missing. This puts the coefficients "
        "themselves in doubt, not only their precision.",
    )


def equal_variance(test: Row, errors: str) -> Verdict:
    is_equal = holds(test)
    finding = "Breusch-Pagan " + outcome_of_test("χ²", test, test["df"])
    if errors and not is_equal:
        meaning = f"The residual variance is not constant, so standard errors are {errors}."
        return Verdict("reading", finding, meaning)
    return judged(
        is_equal,
        finding,
        "No evidence of unequal residual variance (heteroscedasticity).",
        "The residual variance is not constant (heteroscedasticity). The coefficients are still "
        "valid, but report robust standard errors.",
    )


def normality(test: Row) -> Verdict:
    return judged(
        holds(test),
        "Shapiro-Wilk " + outcome_of_test("W", test, decimals=3),
        "No evidence that the residuals are not normally distributed.",
        "The residuals are not normally distributed. In a large sample the tests still hold, but "
        "a bounded or skewed outcome may suit another model. See the Q-Q plot.",
    )


def independence(test: Row, options: Row | None = None) -> Verdict:
    """`test` is two-sided."""
    finding = "Durbin-Watson " + outcome_of_test("d", test)
    if holds(test):
        found = "No evidence of autocorrelation between neighbouring rows"
        is_far = abs(test["statistic"] - 2) > 0.5
        return Verdict("reading", finding, found + ", though d is far from 2" * is_far + ".")
    sign = "positively" if test["statistic"] < 2 else "negatively"
    found = f"Neighbouring rows' residuals correlate {sign}."
    if options and options.get("vcov") == "newey_west":
        return Verdict("reading", finding, f"{found} Newey-West standard errors allow for that.")
    remedy = (
        "If they are ordered by time or place, model that with gls or arima, or use Newey-West "
        "standard errors."
    )
    return Verdict("concern", finding, f"{found} {remedy}")


def collinearity(table: pd.DataFrame) -> Verdict:
    worst = table.sort_values("vif_per_df", ascending=False, na_position="first").iloc[0]
    name = "VIF" if worst["df"] == 1 else "GVIF per df"
    flagged = table.loc[table["collinearity"] != "low", "term"].tolist()
    return judged(
        not flagged,
        f"Largest {name} = {banded(worst['vif_per_df'], (5, 10), 2)}, for {worst['term']}",
        "Low: below 5.",
        f"{worst['collinearity'].capitalize()} (moderate from 5, high from 10). The data can "
        f"hardly separate the effect of {enumerated(flagged)} from those of the other terms.",
    )


def outliers(table: pd.DataFrame, labels: list[str]) -> Verdict:
    worst = table.iloc[0]
    found = [label for label, flag in zip(labels, table["outlier"], strict=True) if flag]
    size = numbers.with_minus(number(worst["student_residual"], 2))
    finding = f"Largest studentized residual {size}, in row {labels[0]}; Bonferroni "
    return judged(
        not found,
        finding + p_text(worst["p_bonferroni"]),
        "No residual is larger than chance would explain.",
        f"Larger residuals than chance would explain: {'rows' if found[1:] else 'row'} "
        f"{enumerated(found)}. Check the data there. The fit includes every such row.",
    )


def influential_rows(cooks: Row, label: str) -> Verdict:
    finding = f"Largest Cook's distance {banded(cooks['largest'], [1], 3)}, in row {label}"
    if cooks["largest"] > 1:
        meaning = "Above 1: that row is influential. It was kept; compare a fit without it."
        return Verdict("concern", finding, meaning)
    if not cooks["n"]:
        return Verdict("sound", finding, "No row is beyond the usual cut-off of 4 / n.")
    meaning = (
        f"{counted(cooks['n'], 'row')} beyond the usual cut-off of 4 / n, as some are in any "
        "sample. They are rows to look at; none was removed."
    )
    return Verdict("reading", finding, meaning)


def separation(*rows: Row) -> Verdict:
    terms = list(dict.fromkeys(row["term"] for row in rows if row["infinite"] is True))
    return judged(
        not terms,
        f"Infinite: {enumerated(terms)}" if terms else "None",
        "Every estimate is finite, so none needs Firth's penalty on that account.",
        "These estimates and their tests mean nothing: they only show where the optimizer "
        "stopped. No penalty was applied. Merge sparse levels or, for a binary outcome, use "
        "Firth's penalized regression.",
    )


def infinite(*rows: Row) -> Verdict:
    meaning = (
        "These estimates only show where the optimizer stopped, as when a group has no event. "
        "Merge such levels."
    )
    found = separation(*rows)
    return found._replace(meaning=meaning if found.status == "concern" else "Every one is finite.")


def proportional_hazards(*tests: Row) -> Verdict:
    *terms, overall = tests
    though, which = terms_apart(terms)
    return judged(
        holds(overall),
        "Grambsch-Therneau " + wald_test({"df_denominator": math.inf, **overall}),
        f"No evidence that the effects change with time{though}.",
        f"The effects change with time{which}. A hazard ratio is then an average over the "
        "follow-up. Stratify by such a term, or let its effect vary with time.",
    )


def discrimination(area: Row) -> Verdict:
    value, marks = area["estimate"], (0.7, 0.8, 0.9)
    grade = ("Poor", "Acceptable", "Good", "Excellent")[bisect_right(marks, value)]
    is_chance = area["conf_low"] <= 0.5
    # Weak discrimination casts no doubt on a model's estimates.
    status: Status = "sound" if value >= 0.7 and not is_chance else "reading"
    grade += ", but its confidence interval reaches 0.5" * (value >= 0.7 and is_chance)
    meaning = f"{grade} (acceptable from 0.7, good from 0.8, excellent from 0.9)."
    return Verdict(
        status, estimate("AUC", area, least=decimals_within_band(value, marks, 2)), meaning
    )


def brier_skill(scores: Row) -> Verdict:
    skill = scores["brier_skill"]
    removed = "under 1%" if skill < 0.01 else f"{skill:.0%}"
    finding = (
        f"Brier score {number(scores['brier'], 3)}, skill {numbers.with_minus(number(skill, 2))}"
    )
    if skill > 1e-9:
        meaning = f"The model removes {removed} of the error of always predicting the base rate."
        return Verdict("sound", finding, meaning)
    meaning = "The probabilities are no better than always predicting the base rate."
    return Verdict("reading", finding, meaning)


def grouped_calibration(test: Row) -> Verdict:
    return judged(
        holds(test),
        "Hosmer-Lemeshow " + outcome_of_test("χ²", test, test["df"]),
        f"No evidence of miscalibration, in {test['n_groups']} groups.",
        f"The probabilities are miscalibrated in some of the {test['n_groups']} groups. The "
        "calibration plot shows where, and by how much.",
    )


def overall_calibration(test: Row) -> Verdict:
    return judged(
        holds(test),
        "le Cessie-van Houwelingen " + outcome_of_test("z", test),
        "No evidence of overall miscalibration.",
        "The probabilities are miscalibrated. A non-linear term or an interaction may be missing.",
    )


def proportional_odds(omnibus: Row, *terms: Row) -> Verdict:
    though, which = terms_apart(terms)
    return judged(
        holds(omnibus),
        "Brant " + outcome_of_test("χ²", omnibus, omnibus["df"]),
        f"No evidence that the coefficients differ between thresholds{though}.",
        f"The coefficients differ between thresholds{which}. An odds ratio is then an average; a "
        "multinomial model gives each level its own.",
    )


def dispersion(test: Row) -> Verdict:
    """`test` is one-sided, for overdispersion. An extreme ratio is flagged whatever it finds."""
    ratio, is_over = test["dispersion"], not holds(test)
    is_under = test["p_value"] > 1 - ALPHA / 2
    finding = f"Ratio {banded(ratio, (0.5, 1, 2), 2)}; " + outcome_of_test("z", test)
    if ratio >= 2 or (is_over and ratio > 1):
        meaning = (
            "The counts vary more than a Poisson model allows (overdispersion), so its standard "
            "errors are too small. Try a negative binomial model."
        )
        unshown = " The test does not show it, as happens where a few rows are the cause."
        return Verdict("concern", finding, meaning + unshown * (not is_over))
    if ratio < 1 and (is_under or ratio <= 0.5):
        meaning = (
            "The counts vary less than a Poisson model expects (underdispersion), so its standard "
            "errors are too large."
        )
        return Verdict("concern", finding, meaning)
    if is_over or is_under:
        return Verdict("reading", finding, "The ratio and the test point opposite ways.")
    return Verdict("sound", finding, "No evidence of overdispersion.")


def count_fit(deviance: Row, pearson: Row) -> Verdict:
    finding = Markup("Deviance {}; Pearson {}").format(
        *(outcome_of_test("χ²", test, test["df"]) for test in (deviance, pearson))
    )
    sound = "No evidence of a lack of fit."
    fits = holds(deviance) and holds(pearson)
    return judged(fits, finding, sound, "The model does not fit the counts.")


def zeros(glance: Row) -> Verdict | None:
    if not is_known(glance, "observed_zeros", "expected_zeros"):
        return None
    observed, expected = glance["observed_zeros"], glance["expected_zeros"]
    finding = f"{numbers.count(observed)} observed, {expected:,.1f} expected"
    # The root of the expected number bounds its standard deviation.
    if abs(observed - expected) < max(5, min(0.25 * expected, 3 * expected**0.5)):
        return Verdict("reading", finding, "There are about as many as the model expects.")
    if observed < expected:
        return Verdict("reading", finding, "There are fewer than the model expects.")
    remedy = "a two-part model" if "theta" in glance else "a negative binomial model first"
    return Verdict("concern", finding, f"Many more than the model can explain. Try {remedy}.")
