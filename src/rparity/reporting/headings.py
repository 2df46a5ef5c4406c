"""Columns under the names that a reader knows them by."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from rparity.base import numbers
from rparity.base.glossary import glossary
from rparity.fitting.phrases import degrees
from rparity.results import Description

_HEADINGS = {
    "conf_low": "Lower confidence limit",
    "conf_high": "Upper confidence limit",
    "p_value": "p",
    "p_bonferroni": "Bonferroni p",
    "auc_p_value": "DeLong's p",
    "score_low": "Lowest score",
    "score_high": "Highest score",
    "mean_sq": "Mean square",
    "n_obs": "Observations",
    "n_dropped": "Rows dropped",
    "n_risk": "At risk",
    "n_cases": "Weighted N",
    "df_denominator": "Denominator df",
    "n_left": "Still missing",
    "n_failed": "Failed resamples",
    "share": "Proportion",
    "share_significant": "Proportion significant",
    "prior_share": "Prior importance",
    "n_positive": "Positive in",
    "n_negative": "Negative in",
    "n_mixed": "Mixed in",
    "df_residual": "Residual df",
    "df_null": "Null df",
    "sigma": "Residual SD",
    "r_squared_gap": "R² minus adjusted R²",
    "r2_mcfadden": "McFadden's R²",
    "adj_r2_mcfadden": "Adjusted McFadden's R²",
    "r2_cox_snell": "Cox and Snell's R²",
    "r2_nagelkerke": "Nagelkerke's R²",
    "p_greenhouse_geisser": "Greenhouse-Geisser p",
    "p_huynh_feldt": "Huynh-Feldt p",
    "epsilon_greenhouse_geisser": "Greenhouse-Geisser ε",
    "epsilon_huynh_feldt": "Huynh-Feldt ε",
    "f_squared": "Cohen's f²",
    "theta_std_error": "SE of θ",
    "cooks_distance": "Cook's distance",
    "std_residual": "Standardized residual",
    "student_residual": "Studentized residual",
    "youden": "Youden's J",
}
_CAPITALS = (
    "aic", "bic", "auc", "vif", "ppv", "npv", "tp", "fp", "fn", "tn", "dffits", "se", "cv", "icc",
    "sd", "reml", "edf", "fmi", "riv",
)  # fmt: skip
_PHRASES = {"std_error": "SE", "log_lik": "log-likelihood", "r_squared": "R²", "eta_squared": "η²"}
_PHRASES |= {"sum_sq": "sum of squares", "treat_value": "treatment value"}
_WORDS = {word: word.upper() for word in _CAPITALS} | {
    "aicc": "AICc",
    "adj": "Adjusted",
    "df": "df",
    "n": "n",
    "tau": "τ",
    "rho": "ρ",
    "theta": "θ",
    "lambda": "λ",
}
_ROUGH = ("aic", "aicc", "bic", "deviance", "null_deviance", "events_per_parameter")


def on_adjustment(table: pd.DataFrame) -> list[str]:
    """A sentence for each of emmeans' corrections for multiplicity."""
    known = {"mvt": "multivariate t", "dunnettx": "Dunnett", "BY": "Benjamini-Yekutieli"}
    known |= dict.fromkeys(("fdr", "BH"), "Benjamini-Hochberg")
    names = dict.fromkeys(table.get("adjust", ()))
    form = f"{'Some' if len(names) > 1 else 'The'} p values have the {{}} adjustment."
    adjusted = (name for name in names if isinstance(name, str) and name != "none")
    return [form.format(known.get(name, name.capitalize())) for name in adjusted]


def heading(column: str) -> str:
    if own := _HEADINGS.get(column) or (column in glossary() and glossary()[column].heading):
        return own
    if column.startswith("delta_"):
        return "Δ" + heading(column.removeprefix("delta_"))
    first, *rest = re.sub(
        "|".join(_PHRASES), lambda found: _PHRASES[found[0]], column.removeprefix("n_")
    ).split("_")
    initial = numbers.capitalized(first) if first.isascii() else first
    return " ".join([_WORDS.get(first, initial), *(_WORDS.get(w, w) for w in rest)])


def of_table(columns: Iterable[str], described: Description) -> dict[str, str]:
    """An interval is headed under `conf_low`. A column that is not ours is a user's."""
    heads = {n: heading(n) if n in glossary() else described.label(n) for n in columns}
    own = {
        "statistic": described.statistic,
        "estimate": numbers.capitalized(described.estimate),
        "std_error": "SE of log" * described.is_exponentiated,
        "moderator_value": described.label(described.moderator),
    }
    if "conf_high" in heads:
        kind = described.interval_symbol()
        own["conf_low"] = f"{numbers.percent(described.level)} {kind}" if described.level else kind
    return {name: own.get(name) or numbers.printable(text) for name, text in heads.items()}


def figure(column: str, value: Any, decimals: int = 3, least: int = 1) -> str:
    """A value to the precision that its column deserves."""
    if isinstance(value, float):
        if numbers.is_p_value(column):
            return numbers.p_value(value)
        if re.search("(^|_)(r_squared|r2)(_|$)", column) and 0 < abs(value) < 1e-4:
            return "< 0.001" if value > 0 else "0.000"
        if column in glossary() and (own := glossary()[column].decimals) is not None:
            return numbers.number(value, own)
        if column.removeprefix("reml_") in _ROUGH or column.endswith("log_lik"):
            return numbers.number(value, 1)
        if column.partition("_")[0] == "df":
            return degrees(value)
        if column.partition("_")[0] == "n" or column == "observed_zeros":
            return numbers.count(value)
        return numbers.number(value, decimals, least)
    return str(value) if column == "time" and isinstance(value, int) else numbers.cell(value)
