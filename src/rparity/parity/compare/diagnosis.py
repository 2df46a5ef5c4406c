"""Names the cause of a mismatch, by testing each known one on the numbers."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from rparity.errors import listing
from rparity.parity.compare import codings, conventions, patterns, recorded
from rparity.parity.compare.causes import KINDS, Cause, cause
from rparity.parity.compare.guess import Evidence, Explained, Guess, Hypothesis
from rparity.parity.reference import cells
from rparity.parity.reference.contents import in_order

# A cause holds if it leaves at most this proportion of a number's magnitude unexplained (the
# candidate may have stopped early too), and no more than a twentieth of the difference.
_CLOSE, _CLOSE_IF_DIRECT, _NEARER = 5e-3, 1e-6, 20
_ROUGHLY = 6
_FIRST = ("estimate", "std_error", "sum_sq")

Chain = tuple[Explained, ...]


def diagnose(seen: Evidence, failed: pd.DataFrame, is_exact: bool) -> tuple[list[str], Chain]:
    """The causes, then the words for what they leave unexplained; and R's table under each."""
    if of_rows := _different_rows(seen, failed):
        return [of_rows], ()
    chain, left = _Trial(seen, is_exact).search(set(failed["quantity"]))
    if not chain and (found := _other_terms(seen, failed) or _lost_digits(failed)):
        return [found], ()
    named = {(each.cause.name, each.cause.kind): each.cause for each in reversed(chain)}
    causes = sorted(named.values(), key=lambda each: list(KINDS).index(each.name))
    rest = f"No known cause fits the {'remaining ' * bool(chain)}differences in {listing(left)}."
    return [*causes, *[rest if chain else rest + _unpaired(failed)] * bool(left)], chain


class _Trial:
    """Tries causes, singly and together, on one table of a candidate."""

    def __init__(self, seen: Evidence, is_exact: bool) -> None:
        self.seen = seen
        self.columns = in_order(seen.given.numbers)
        kind, link = (seen.step.model.get(fact, "identity") for fact in ("class", "link"))
        is_direct = kind in ("lm", "glm", "svyglm") and link == "identity"
        self.close = 0 if is_exact else _CLOSE_IF_DIRECT if is_direct else _CLOSE
        self._recorded = recorded.hypotheses(seen)

    def guess(self, chain: Chain) -> Guess:
        return chain[-1].guess if chain else self.seen.start

    def _leeway(self, chain: Chain) -> float:
        """scikit-learn's penalized solvers stop well short of their optimum."""
        is_rough = any(each.cause.startswith(("scikit-learn", "glmnet")) for each in chain)
        return _ROUGHLY if is_rough and self.seen.given.lenient else 1

    def search(self, failed: set[str]) -> tuple[Chain, list[str]]:
        """The causes that hold, and the columns that none explains."""
        chain: Chain = ()
        left: list[str] = []
        for at, column in enumerate(self.columns):
            if not self.misfit(chain, column) and (chain or column not in failed):
                continue
            chain = self._best(chain, column)
            # A row for theta is a convention, whatever is wrong with the numbers.
            if not chain and (theta := codings.alpha_for_theta(self.seen.start, self.seen)):
                chain = (theta,) if theta.guess.foreign.any() else ()
            misfit = self.misfit(chain, column) / self._leeway(chain)
            is_evidence = column == "estimate" or not any(each.refitted for each in chain)
            if is_evidence and column in failed and (misfit > self.close or not chain):
                left.append(column)
                # The later columns follow from these, so a cause would fit them only by chance.
                if not self.close or (column in _FIRST and misfit > _CLOSE):
                    left += [name for name in self.columns[at + 1 :] if name in failed]
                    break
        return chain, left + sorted(failed - set(self.columns))

    def _best(self, chain: Chain, column: str) -> Chain:
        """The fewest causes that give the column exactly, or else the nearest that hold."""
        earlier = self.columns[: self.columns.index(column)]
        before = {name: self.misfit(chain, name) for name in (*earlier, column)}
        best, least = chain, np.inf
        for longer in self._extensions(chain, column):
            misfit = self.misfit(longer, column)
            if (
                misfit <= min(self.close, before[column] / _NEARER) * self._leeway(longer)
                and (score := misfit * 3 ** len(longer)) < least
                and not np.isnan(self.guess(longer).numbers[column]).all()
                and all(self.misfit(longer, n) <= max(self.close, before[n]) for n in earlier)
            ):
                best, least = longer, score
                if not score:
                    break
        return best

    def _extensions(self, chain: Chain, column: str) -> Iterator[Chain]:
        """A recorded cause replaces R's numbers, so it comes first and alone of its kind."""
        seen, guess = self.seen, self.guess(chain)

        def matters(found: Explained, before: Guess) -> bool:
            same = np.array_equal(found.guess.shown(column), before.shown(column), equal_nan=True)
            is_looser = column in found.guess.leeway.keys() - before.leeway.keys()
            return not same or is_looser or found.guess.keys != before.keys

        def after(former: Chain, hypotheses: Sequence[Hypothesis]) -> Iterator[tuple[Chain, int]]:
            before, named = self.guess(former), [each.cause for each in former]
            for at, hypothesis in enumerate(hypotheses, start=1):
                found = hypothesis(before, seen)
                if found and matters(found, before) and found.cause not in named:
                    yield (*former, found), len(hypotheses) - at

        known = (*conventions.HYPOTHESES, *codings.HYPOTHESES)
        is_free = not any(each.refitted for each in chain)
        alone = [*after(chain, (*self._recorded, *known))]
        # R's own wrong answer is the last resort, since it may be no more than a convention.
        alone.sort(key=lambda each: each[0][-1].cause.name == "R's unrepaired answer")
        yield from (longer for longer, _ in alone)
        numbers = patterns.Column.of(column, guess, seen)
        for pattern in patterns.PATTERNS if is_free else ():
            found = pattern(guess, seen, numbers)
            # It was fitted to the numbers, so it counts only where it gives them exactly.
            if found and matters(found, guess) and self.misfit((*chain, found), column) == 0:
                yield (*chain, found)
        for longer, _ in alone if column == "std_error" else ():
            numbers = patterns.Column.of(column, longer[-1].guess, seen)
            corrected = patterns.constant_ratio(longer[-1].guess, seen, numbers)
            if corrected and corrected.cause.kind == "convention":
                yield (*longer, corrected)
        for _ in range(2 if column == "estimate" and seen.given.n_rows < 1000 else 1):
            alone = [each for longer, n in alone if n for each in after(longer, known[-n:])]
            yield from (longer for longer, _ in alone)

    def misfit(self, chain: Chain, name: str) -> float:
        """The worst difference beyond its tolerance, as a proportion of the number."""
        seen, guess = self.seen, self.guess(chain)
        rows, column = seen.rows(guess), seen.given.numbers[name]
        is_unpaired = len(rows.extra) or not np.isnan(guess.numbers[name][rows.missing]).all()
        if is_unpaired and name == self.columns[0]:
            return np.inf
        ours, size = guess.shown(name)[rows.ours], seen.sizes(guess, name)[rows.ours]
        allowed = seen.allowed(guess, name)[rows.ours]
        judged = column.present[rows.theirs] & ~np.isnan(allowed)
        if (chain or seen.given.lenient) and name != "estimate":
            judged &= ~np.isnan(ours)
        if name == "estimate" and chain and not guess.ratios and len(size):
            # A refit's estimates may come without standard errors to tell what is small.
            size = np.maximum(size, 0.05 * np.median(size))
        beyond = cells.excess(ours, column, rows.theirs) - allowed
        return float(np.where(beyond > 0, beyond / size, 0)[judged].max(initial=0))


def _different_rows(seen: Evidence, failed: pd.DataFrame) -> Cause | None:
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


def _other_terms(seen: Evidence, failed: pd.DataFrame) -> Cause | None:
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


def _lost_digits(failed: pd.DataFrame) -> Cause | None:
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
