"""Other programs' conventions for tests and confidence intervals, as changes to R's table."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from rparity.parity.compare import student
from rparity.parity.compare.causes import cause
from rparity.parity.compare.guess import Evidence, Explained, Guess, Hypothesis
from rparity.parity.reference.contents import LIMITS, Floats

_WITH_DISPERSION = ("gaussian", "Gamma", "inverse.gaussian")


def _on(df: Floats | float, guess: Guess, seen: Evidence) -> Guess:
    changed = guess.tested_on(df).having(df=df)
    multiple = student.critical_values(seen.level, df)
    return changed.with_margin(multiple) if guess.is_symmetric() else changed


def wald_for_profile(guess: Guess, seen: Evidence) -> Explained | None:
    is_firth = seen.step.model.get("class") == "firth"
    if not (seen.is_wald or is_firth) or not guess.has(*LIMITS) or guess.is_symmetric():
        return None
    words = f"the candidate has Wald intervals{' and tests' * is_firth}, where R profiles them."
    words += ' R gives those with coefficients(interval="wald").'
    changed = guess.with_margin(student.critical_values(seen.level, np.inf))
    if is_firth:
        z = guess.numbers["estimate"] / guess.numbers["std_error"]
        changed = changed.having(statistic=z).tested_on(np.inf)
    return Explained(changed, cause("Wald for profile", words))


def z_for_t(guess: Guess, seen: Evidence) -> Explained | None:
    advice = " Pass use_t=True to fit()." * (seen.given.lenient and not guess.has("df"))
    if seen.step.model.get("class") == "lmerModLmerTest":
        advice = " Each term has its own degrees of freedom, which statsmodels' MixedLM lacks."
    words = f"the tests or confidence intervals use the normal distribution, and R's t.{advice}"
    return Explained(_on(np.inf, guess, seen), cause("z for t", words)) if seen.is_wald else None


def _limits_alone(name: str, guess: Guess, seen: Evidence) -> Explained | None:
    """A program may take its intervals from another distribution than its tests."""
    df = np.inf if name == "z for t" else seen.df_of(seen.start)
    if not seen.is_wald or not guess.is_symmetric() or np.isnan(df).all():
        return None
    words = "the confidence intervals use the normal distribution, and R's Student's t."
    if name == "t limits":
        words = "the intervals use Student's t. For a glm, R's use the normal even beside t tests."
    is_new = name == "z for t" or np.isfinite(df).all()
    changed = guess.with_margin(student.critical_values(seen.level, df))
    return Explained(changed, cause(name, words)) if is_new else None


def _on_other_df(of: str, guess: Guess, seen: Evidence) -> Explained | None:
    model, counts = seen.step.model, seen.counts()
    known = {"residual": [seen.residual_df()], "containment": model.get("containment_df", ())}
    known["clusters'"] = [counts.get("G", 0) - 1]
    if model.get("class") == "svyglm":
        known["design's"] = [model.get("df", np.nan) + counts.get("k", np.nan) - 1]
    levels = [df for df in known.get(of, ()) if df > 0]
    given = seen.given.numbers.keys() & {"df", "p_value", *LIMITS}
    if not (levels and given and seen.is_wald):
        return None
    # Programs differ in the level of grouping at which they test a row, so each takes the nearest.
    options = [_on(df, guess, seen) for df in levels]
    gaps = [[abs(each.shown(n) - seen.theirs(guess, n)[0]) for n in given] for each in options]
    df = np.take(levels, np.nansum(gaps, axis=1).argmin(axis=0))
    shown = " or ".join(f"{each:g}" for each in np.unique(df))
    words = f"the tests or intervals use Student's t on the {shown} {of} degrees of freedom"
    if np.all(seen.df_of(seen.start) == np.inf):
        words += (
            ", where R's use the normal distribution." + " Pass use_t=False." * seen.given.lenient
        )
        return Explained(_on(df, guess, seen), cause("t for z", words))
    return Explained(_on(df, guess, seen), cause("Other degrees of freedom", f"{words}."))


def rubins_older_df(guess: Guess, seen: Evidence) -> Explained | None:
    if not guess.has("riv", "df") or len(guess.origin) < 2 or not seen.is_wald:
        return None
    riv, own = guess.numbers["riv"], guess.numbers["df"]
    # With a share s missing, Barnard and Rubin have 1 / df = s² / (m - 1) + c / (1 - s).
    parts = np.column_stack([(riv / (1 + riv)) ** 2, 1 + riv])
    weights = np.linalg.lstsq(np.nan_to_num(parts), np.nan_to_num(1 / own), None)[0]
    df = np.round(1 / weights[0]) / parts[:, 0]
    changed = _on(df, guess, seen).having(fmi=(riv + 2 / (df + 3)) / (riv + 1))
    words = "the candidate has Rubin's of 1987, without Barnard and Rubin's small-sample term."
    return Explained(changed, cause("Other degrees of freedom", words))


def tail_by_subtraction(guess: Guess, seen: Evidence) -> Explained | None:
    if "p_value" not in seen.given.numbers:
        return None
    theirs, slack = seen.theirs(guess, "p_value")
    step = np.finfo(float).eps / 2  # Between the doubles just under 1.
    is_on_a_step = np.abs(theirs - np.round(theirs / step) * step) <= slack + 1e-12 * theirs
    words = "the p-values are accurate only to 4e-16, as 1 minus a distribution function is."
    changed = replace(guess, leeway={**guess.leeway, "p_value": 4 * step * is_on_a_step})
    return Explained(changed, cause("Tiny p-values by subtraction", words))


def aic_without_sigma(guess: Guess, seen: Evidence) -> Explained | None:
    model, numbers = seen.step.model, guess.numbers
    has_sigma = model.get("class") in ("lm", "rlm") or model.get("family") in _WITH_DISPERSION
    if "n_obs" not in model or not {"aic", "bic"} & {*numbers}:
        return None
    if not has_sigma and "theta" not in model:
        return None
    counted = "theta" if "theta" in model else "sigma (the dispersion)"
    aic, bic = numbers.get("aic", 0) - 2, numbers.get("bic", 0) - math.log(model["n_obs"])
    words = f"R counts {counted} as a parameter: add 2 to the AIC, and log(n) to the BIC."
    changed = guess.having(aic=aic, bic=bic, aicc=np.nan)
    return Explained(changed, cause(f"AIC without {counted.split()[0]}", words))


HYPOTHESES: tuple[Hypothesis, ...] = (
    wald_for_profile,
    partial(_limits_alone, "t limits"),
    z_for_t,
    *(partial(_on_other_df, of) for of in ("residual", "clusters'", "design's", "containment")),
    rubins_older_df,
    partial(_limits_alone, "z for t"),
    tail_by_subtraction,
    aic_without_sigma,
)
