"""What can be said of a mismatch that no change to R's table explains."""

import numpy as np
import pandas as pd

from rparity.errors import listing
from rparity.parity.compare.causes import Cause, cause
from rparity.parity.compare.guess import Evidence, Guess
from rparity.parity.reference import cells
from rparity.parity.reference.contents import Floats

# In standard errors, and as a proportion where there are none. Leaving out one row in 1,000 moves
# an estimate by about 0.03 of its standard error.
_EARLY_STOP, _EARLY_STOP_SHARE = 5e-3, 5e-3
_ROUGH_ERRORS = 1e-4
# On predictors this unlike in scale, a solver loses its digits to rounding, however long it runs.
_ILL_SCALED = 1e9


def different_rows(seen: Evidence, failed: pd.DataFrame) -> Cause | None:
    n_ours, n_theirs = len(seen.start.origin), seen.given.n_rows
    counts = failed[(failed["quantity"] == "n_obs") & (failed["status"] == cells.DIFFERS)]
    if len(counts):
        n_ours, n_theirs = counts["reference"].iloc[0], counts["candidate"].iloc[0]
    elif seen.table.keys or n_theirs in (0, n_ours):
        return None
    dropped = len(seen.step.about.get("rows_dropped", ()))
    words = f"the candidate has {n_theirs:,.10g} and R {n_ours:,.10g}."
    if dropped and abs(n_theirs - n_ours) == dropped:
        reason = "kept or filled" if n_theirs > n_ours else "has no missing values in place of"
        words += f" It {reason} the {dropped:,} that R dropped as incomplete."
    elif n_theirs == seen.step.about.get("rows_used"):
        words += " R does not count rows of weight zero."
    else:
        words += (
            " R drops a row only if a variable of the formula is missing in it, where dropna() "
            "looks at every column: pass subset=, with the formula's variables."
        )
    return cause("Different rows", words)


def other_terms(seen: Evidence, failed: pd.DataFrame) -> Cause | None:
    rows = seen.rows(seen.start)
    if not len(rows.ours) or not failed["status"].isin([cells.MISSING, cells.EXTRA]).all():
        return None
    renaming = " `terms` renames one." if len(rows.missing) and len(rows.extra) else ""
    return cause("Other terms", f"the rest agree.{_unpaired(failed)}{renaming}")


def _unpaired(failed: pd.DataFrame) -> str:
    verbs = {cells.MISSING: "lacks", cells.EXTRA: "has, and R lacks,"}
    verbs["NaN in the candidate only"] = "has no number for"
    terms = {verb: failed.loc[failed["status"] == s, "term"].unique() for s, verb in verbs.items()}
    return "".join(f" The candidate {v} {listing(own)}." for v, own in terms.items() if len(own))


def lost_digits(seen: Evidence, failed: pd.DataFrame) -> Cause | None:
    ours, theirs = (failed[side].to_numpy(float) for side in ("reference", "candidate"))
    if not np.isfinite([ours, theirs]).all():
        return None
    digits = [len(f"{v:.14e}".partition("e")[0].strip("-0").replace(".", "")) for v in theirs]
    single = theirs.astype(np.float32)
    # A program prints such a number in full, or in the fewest digits that give it back.
    is_printed = np.array([float(str(value)) for value in single]) == theirs
    is_single = (single == theirs) | is_printed | (np.abs(theirs) < 1e-37)
    is_near = np.median(np.abs(theirs / ours - 1)) < 1e-2
    if is_single.all() and is_near and sum(n > 7 for n in digits) > 1:
        words = "its numbers have single precision, about 7 digits. Use doubles, or a `tolerance`."
        return cause("float32", words)
    rounded = zip(ours, theirs, digits, strict=True)
    if all(0 < n < 10 and float(f"{full:.{n - 1}e}") == short for full, short, n in rounded):
        words = (
            "the numbers are R's, rounded. Give them as text, as in a CSV file, to have them held "
            "to their printed digits."
        )
        return cause("Rounding", words)
    return None


def no_cause(
    seen: Evidence, guess: Guess, left: list[str], failed: pd.DataFrame, is_rest: bool
) -> str:
    text = f"No known cause fits the {'remaining ' * is_rest}differences in {listing(left)}."
    text += "" if is_rest else _unpaired(failed)
    if left[0] == "estimate" and _fits_an_early_stop(seen, guess):
        text += (
            " They are small and in most terms, as when an optimizer stops early: tighten the "
            "candidate's, or pass a `tolerance`."
        )
    elif left[0] == "std_error" and _are_slight(seen, guess, "std_error", _ROUGH_ERRORS):
        text += (
            " The standard errors differ by under 0.01%, as from a numerical Hessian or the "
            "weights of an earlier iteration. A `tolerance` accepts that."
        )
    return text


def _fits_an_early_stop(seen: Evidence, guess: Guess) -> bool:
    """Most estimates are then off by far less than their standard errors, which are off too."""
    if not guess.has("std_error"):
        return _are_slight(seen, guess, "estimate", _EARLY_STOP_SHARE)
    errors = guess.numbers["std_error"]
    if np.nanmax(errors, initial=0) > _ILL_SCALED * np.nanmin(errors, initial=np.inf):
        return False
    shares = _EARLY_STOP * errors / (1 if guess.ratios else np.abs(guess.numbers["estimate"]))
    has_errors = guess is seen.start and "std_error" in seen.given.numbers
    return _are_slight(
        seen, guess, "estimate", np.where(errors > 0, shares, _EARLY_STOP_SHARE)
    ) and (not has_errors or _are_slight(seen, guess, "std_error", 0.1))


def _are_slight(seen: Evidence, guess: Guess, name: str, share: Floats | float) -> bool:
    """Whether an iterative fit's column differs in most rows, and in none by over this fraction."""
    rows = seen.rows(guess)
    if seen.is_direct or not seen.step.model or len(rows.missing) or len(rows.extra):
        return False
    ours, theirs = guess.shown(name), seen.theirs(guess, name)[0]
    known = (np.abs(ours) > 0) & ~np.isnan(seen.allowed(guess, name))
    known &= np.isin(np.arange(len(ours)), rows.ours)
    gaps = np.abs(theirs / ours - 1)
    return bool((gaps <= share)[known].all() and (gaps > 1e-12)[known].sum() > known.sum() / 2)
