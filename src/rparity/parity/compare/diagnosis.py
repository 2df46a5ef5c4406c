"""Names the cause of a mismatch, by testing each known one on the numbers."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rparity.parity.compare import codings, conventions, patterns, recorded, remainder
from rparity.parity.compare.causes import KINDS, Cause
from rparity.parity.compare.guess import Evidence, Explained, Guess, Hypothesis
from rparity.parity.reference import cells
from rparity.parity.reference.contents import LIMITS

# A cause holds if it leaves at most this proportion of a number's magnitude unexplained (the
# candidate may have stopped early too), and no more than a twentieth of the difference.
_CLOSE, _CLOSE_IF_DIRECT, _NEARER = 5e-3, 1e-6, 20
_ROUGHLY = 6
# Each column follows from those before it, so the first that differs points to the cause.
_ORDER = ("estimate", "std_error", "sum_sq", "statistic", "p_value", *LIMITS, "log_lik")

Chain = tuple[Explained, ...]


class Diagnosis(NamedTuple):
    """The causes, R's table under them, and the words for what they leave unexplained."""

    causes: list[Cause]
    guess: Guess
    seen: Evidence
    rest: list[str]


def diagnose(judged: cells.Judged) -> Diagnosis:
    failed = judged.cells[~judged.cells["passed"]]
    with np.errstate(all="ignore"):
        seen = Evidence(judged)
        if of_rows := remainder.different_rows(seen, failed):
            return Diagnosis([of_rows], seen.start, seen, [])
        trial = _Trial(seen)
        chain, left = trial.search(set(failed["quantity"]))
        causes = sorted((each.cause for each in chain), key=lambda c: list(KINDS).index(c.name))
        guess = trial.guess(chain)
        for finding in (remainder.other_terms, remainder.lost_digits) if not chain else ():
            if found := finding(seen, failed):
                return Diagnosis([found], guess, seen, [])
        rest = [remainder.no_cause(seen, guess, left, failed, bool(chain))] if left else []
    return Diagnosis(causes, guess, seen, rest)


class _Trial:
    """Tries causes, singly and together, on one table of a candidate."""

    def __init__(self, seen: Evidence) -> None:
        self.seen = seen
        self.columns = sorted(seen.given.numbers, key=lambda n: (*_ORDER, n).index(n))
        self.close = _CLOSE_IF_DIRECT if seen.is_direct else _CLOSE
        self._recorded = recorded.hypotheses(seen)

    def guess(self, chain: Chain) -> Guess:
        return chain[-1].guess if chain else self.seen.start

    def search(self, failed: set[str]) -> tuple[Chain, list[str]]:
        """The causes that hold, and the columns that none explains."""
        chain: Chain = ()
        left: list[str] = []
        for at, column in (pair for pair in enumerate(self.columns) if pair[1] in failed):
            if self.misfit(chain, column) > 0:
                chain = self._best(chain, column)
            misfit = self.misfit(chain, column) / _leeway(chain)
            is_evidence = column == "estimate" or not any(each.refitted for each in chain)
            if is_evidence and (misfit > self.close or not chain):
                left.append(column)
                if column == "estimate" and misfit > _CLOSE:
                    singles = (longer for longer in self._extensions((), column) if not longer[1:])
                    chain = next(filter(self._holds_in_part, singles), chain)
                if column in _ORDER[:3] and misfit > _CLOSE:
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
                misfit <= min(self.close, before[column] / _NEARER) * _leeway(longer)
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
        used = {each.cause.name for each in chain}

        def matters(found: Explained | None) -> bool:
            if found is None or found.cause.name in used:
                return False
            same = np.array_equal(found.guess.shown(column), guess.shown(column), equal_nan=True)
            return not same or found.guess.keys != guess.keys

        known = (*self._recorded, *conventions.HYPOTHESES, *codings.HYPOTHESES)
        alone = {each: found for each in known if (found := each(guess, seen)) and matters(found)}
        yield from ((*chain, found) for found in alone.values())
        numbers = patterns.Column.of(column, guess, seen)
        for pattern in () if any(each.refitted for each in chain) else patterns.PATTERNS:
            found = pattern(guess, seen, numbers)
            # It was fitted to the numbers, so it counts only where it gives them exactly.
            if found and matters(found) and self.misfit((*chain, found), column) == 0:
                yield (*chain, found)
        for found in alone.values() if column == "std_error" else ():
            numbers = patterns.Column.of(column, found.guess, seen)
            corrected = patterns.constant_ratio(found.guess, seen, numbers)
            if corrected and corrected.cause.kind == "convention":
                yield (*chain, found, corrected)
        longer: dict[tuple[Hypothesis, ...], Chain] = {(h,): (*chain, f) for h, f in alone.items()}
        for size in (2, 3) if column == "estimate" and seen.given.n_rows < 1000 else (2,):
            for added in itertools.combinations(alone, size):
                former = longer.get(added[:-1])
                if former and added[-1] not in self._recorded:
                    found = added[-1](former[-1].guess, seen)
                    if found and found.cause.name not in (each.cause.name for each in former):
                        longer[added] = (*former, found)
                        yield longer[added]

    def _holds_in_part(self, chain: Chain) -> bool:
        """Whether it gives the estimates that it changes, such as one equation's, if not all."""
        before, after = self.seen.start, self.guess(chain)
        if len(after.origin) != len(before.origin) or chain[0].cause.kind == "mistake":
            return False
        ours, (theirs, slack) = after.shown("estimate"), self.seen.theirs(after, "estimate")
        size = np.abs(ours)
        changed = ~np.isnan(theirs) & (abs(ours - before.shown("estimate")) > 0.1 * size)
        near = np.abs(theirs - ours) - slack <= _CLOSE * size
        # One number, or numbers of one digit, are near by chance.
        sharp = slack <= _CLOSE * size
        return bool((changed & sharp).sum() > 1 and near[changed].all())

    def misfit(self, chain: Chain, name: str) -> float:
        """The worst difference beyond its tolerance, as a proportion of the number."""
        seen, guess = self.seen, self.guess(chain)
        rows, column = seen.rows(guess), seen.given.numbers[name]
        if name == self.columns[0]:
            lacking = rows.missing[np.isin(guess.origin[rows.missing], seen.wanted)]
            if len(rows.extra) or not np.isnan(guess.numbers[name][lacking]).all():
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


def _leeway(chain: Chain) -> float:
    return _ROUGHLY if any(each.rough for each in chain) else 1
