"""Other programs' conventions for tests and confidence intervals, as changes to R's table."""

import math
from functools import partial

import numpy as np

from rparity.parity.compare import student
from rparity.parity.compare.causes import cause
from rparity.parity.compare.guess import Evidence, Explained, Guess, Hypothesis
from rparity.parity.reference.contents import LIMITS

_WITH_DISPERSION = ("gaussian", "Gamma", "inverse.gaussian")


def _on(df: float, guess: Guess, seen: Evidence) -> Guess:
    changed = guess.tested_on(df).having(df=df)
    multiple = student.critical_values(seen.level, df)
    return changed.with_margin(multiple) if guess.is_symmetric() else changed


def _has_normal_limits(guess: Guess, seen: Evidence) -> bool:
    normal = student.critical_values(seen.level, np.inf)
    return guess.is_symmetric() and not (abs(guess.multiple() / normal - 1) > 1e-7).any()


def wald_for_profile(guess: Guess, seen: Evidence) -> Explained | None:
    if not guess.has("estimate", "std_error", *LIMITS) or guess.is_symmetric():
        return None
    words = (
        "the candidate has Wald confidence intervals, where the reference has profile-likelihood "
        "intervals. statsmodels has only Wald intervals; R gives them with "
        'coefficients(interval="wald").'
    )
    changed = guess.with_margin(student.critical_values(seen.level, np.inf))
    return Explained(changed, cause("Wald for profile", words))


def z_for_t(guess: Guess, seen: Evidence) -> Explained | None:
    if not guess.has("estimate", "std_error"):
        return None
    degrees = "the residual degrees of freedom. Pass use_t=True to statsmodels' fit()."
    if guess.has("df"):
        degrees = "the degrees of freedom in the reference's column `df`."
    if seen.step.model.get("class") == "lmerModLmerTest":
        degrees = "each term's own degrees of freedom, which statsmodels' MixedLM does not have."
    words = (
        "the tests or confidence intervals use the normal distribution, where R's use Student's t "
        "with "
    )
    return Explained(_on(np.inf, guess, seen), cause("z for t", words + degrees))


def z_limits(guess: Guess, seen: Evidence) -> Explained | None:
    if not guess.is_symmetric():
        return None
    words = (
        "the confidence intervals use the normal distribution, where R's use Student's t, as its "
        "tests do."
    )
    changed = guess.with_margin(student.critical_values(seen.level, np.inf))
    return Explained(changed, cause("z for t", words))


def t_limits(guess: Guess, seen: Evidence) -> Explained | None:
    if not _has_normal_limits(guess, seen) or not np.isfinite(df := seen.df_of(guess)).all():
        return None
    words = (
        "the confidence intervals use Student's t, as both programs' tests do. R's Wald intervals "
        "for a glm, from confint.default, use the normal distribution even so."
    )
    changed = guess.with_margin(student.critical_values(seen.level, df))
    return Explained(changed, cause("t limits", words))


def _on_other_df(of: str, guess: Guess, seen: Evidence) -> Explained | None:
    df = seen.residual_df() if of == "residual" else seen.counts().get("G", 0) - 1
    if not guess.has("estimate", "std_error") or not df > 0:
        return None
    words = f"the tests or intervals use Student's t on the {df:g} {of} degrees of freedom"
    if np.all(seen.df_of(guess) == np.inf):
        words += ", where R's use the normal distribution. Pass use_t=False in statsmodels."
        return Explained(_on(df, guess, seen), cause("t for z", words))
    return Explained(_on(df, guess, seen), cause("Other degrees of freedom", f"{words}."))


def tail_by_subtraction(guess: Guess, seen: Evidence) -> Explained | None:
    if "p_value" not in seen.given.numbers:
        return None
    ours, theirs = guess.numbers["p_value"], seen.theirs(guess, "p_value")[0]
    step = np.finfo(float).eps / 2  # Between the doubles just under 1.
    is_on_a_step = np.isclose(theirs, np.round(theirs / step) * step, 1e-12, 0)
    is_lost = is_on_a_step & (ours < 1e-6) & (np.abs(theirs - ours) <= 4 * step)
    words = "the p-values are accurate only to 4e-16, as 1 minus a distribution function is."
    changed = guess.having(p_value=np.where(is_lost, theirs, ours))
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
    words = (
        f"R counts {counted} as a parameter and the candidate does not. statsmodels has no setting "
        "for it: add 2 to its AIC, and log(n) to its BIC. Differences between models are the same."
    )
    changed = guess.having(aic=aic, bic=bic, aicc=np.nan)
    return Explained(changed, cause(f"AIC without {counted.split()[0]}", words))


HYPOTHESES: tuple[Hypothesis, ...] = (
    wald_for_profile,
    t_limits,
    z_for_t,
    z_limits,
    partial(_on_other_df, "residual"),
    partial(_on_other_df, "clusters'"),
    tail_by_subtraction,
    aic_without_sigma,
)
