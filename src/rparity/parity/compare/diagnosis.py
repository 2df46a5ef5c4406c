"""Names the cause of a mismatch, by testing each known one on the numbers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rparity.parity.compare import codings, conventions, patterns, recorded, remainder
from rparity.parity.compare.causes import KINDS, Cause
from rparity.parity.compare.guess import Evidence, Explained, Guess, Hypothesis
from rparity.parity.reference import cells
from rparity.parity.reference.contents import in_order

# A cause holds if it leaves at most this proportion of a number's magnitude unexplained (the
# candidate may have stopped early too), and no more than a twentieth of the difference.
_CLOSE, _CLOSE_IF_DIRECT, _NEARER = 5e-3, 1e-6, 20
_ROUGHLY = 6
_FIRST = ("estimate", "std_error", "sum_sq")

Chain = tuple[Explained, ...]


class Diagnosis(NamedTuple):
    """The causes, R's table under them, and the words for what they leave unexplained."""

    causes: list[Cause]
    guess: Guess
    seen: Evidence
    rest: list[str]


def diagnose(judged: cells.Judged, is_exact: bool) -> Diagnosis:
    failed = judged.cells[~judged.cells["passed"]]
    with np.errstate(all="ignore"):
        seen = Evidence(judged)
        if of_rows := remainder.different_rows(seen, failed):
            return Diagnosis([of_rows], seen.start, seen, [])
        trial = _Trial(seen, is_exact)
        chain, left = trial.search(set(failed["quantity"]))
        named = {(each.cause.name, each.cause.kind): each.cause for each in reversed(chain)}
        causes = sorted(named.values(), key=lambda each: list(KINDS).index(each.name))
        guess = trial.guess(chain)
        for finding in (remainder.other_terms, remainder.lost_digits) if not chain else ():
            if found := finding(seen, failed):
                return Diagnosis([found], guess, seen, [])
        rest = [remainder.no_cause(left, failed, bool(chain))] if left else []
    return Diagnosis(causes, guess, seen, rest)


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
            return not same or found.guess.keys != before.keys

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
