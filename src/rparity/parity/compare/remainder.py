"""What can be said of a mismatch that no change to R's table explains."""

import numpy as np
import pandas as pd

from rparity.errors import listing
from rparity.parity.compare.causes import Cause, cause
from rparity.parity.compare.guess import Evidence
from rparity.parity.reference import cells


def different_rows(seen: Evidence, failed: pd.DataFrame) -> Cause | None:
    n_ours, n_theirs = len(seen.start.origin), seen.given.n_rows
    counts = failed[(failed["quantity"] == "n_obs") & (failed["status"] == cells.DIFFERS)]
    if len(counts):
        n_ours, n_theirs = counts["reference"].iloc[0], counts["candidate"].iloc[0]
    elif seen.table.keys or n_theirs in (0, n_ours):
        return None
    dropped = len(seen.step.about.get("rows_dropped", ()))
    words = f"the candidate has {n_theirs:,.10g} and R {n_ours:,.10g}."
    words += f" R dropped {dropped:,} as incomplete." * bool(dropped)
    if n_theirs == seen.step.about.get("rows_used"):
        words += " R does not count rows of weight zero."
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
    are_rounded = all(0 < n < 10 and float(f"{a:.{n - 1}e}") == b for a, b, n in rounded)
    if are_rounded and (theirs % 1).any():  # A wrong count is a rounded one by chance.
        words = (
            "the numbers are R's, rounded. Give them as text, as in a CSV file, to have them held "
            "to their printed digits."
        )
        return cause("Rounding", words)
    return None


def no_cause(left: list[str], failed: pd.DataFrame, is_rest: bool) -> str:
    text = f"No known cause fits the {'remaining ' * is_rest}differences in {listing(left)}."
    return text if is_rest else text + _unpaired(failed)
