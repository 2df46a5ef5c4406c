"""What became of each case, and where the pattern of failures puts a bug."""

from collections.abc import Iterator, Sequence
from itertools import combinations, repeat
from typing import NamedTuple

import numpy as np
import pandas as pd

from rparity.errors import listing
from rparity.parity.compare.verdict import Comparison
from rparity.parity.reference import cells
from rparity.parity.reference.contents import in_order
from rparity.parity.suite.cases import Case

_NO_CELLS = cells.as_frame("", [])


class Outcome(NamedTuple):
    """`trouble` says why there is no `verdict`, and `reason` why the case is known to fail."""

    case: Case
    status: str
    trouble: str = ""
    verdict: Comparison | None = None
    reason: str | None = None

    @property
    def is_unexpected(self) -> bool:
        return self.status == "failed" and self.reason is None

    @property
    def compared(self) -> pd.DataFrame:
        return _NO_CELLS if self.verdict is None else self.verdict.table

    @property
    def digits(self) -> float:
        main = self.compared[self.compared["quantity"].isin(["estimate", "std_error"])]
        return float(np.minimum((main if len(main) else self.compared)["digits"].min(), 15))

    @property
    def wrong(self) -> pd.DataFrame:
        """The failed cells of the column that goes wrong first, the worst first."""
        failed = self.compared[~self.compared["passed"]]
        return failed[failed["quantity"].isin(in_order(set(failed["quantity"]))[:1])]

    @property
    def cell(self) -> str:
        if (wrong := self.wrong).empty:
            return ""
        _, term, quantity, ours, theirs, digits, allowed, _, status = wrong.iloc[0]
        text = f"{quantity} of {term}".removesuffix(" of ")
        if status != cells.DIFFERS:
            return f"{text}: {status}" + f", for {ours:.10g}" * (not np.isnan(ours)) + "."
        text += f" is {theirs:.10g}, for {ours:.10g} ± {allowed:.1e}: {digits:.1f} digits agree."
        ratios = (wrong["candidate"] / wrong["reference"]).agg(["min", "max"])
        factor = " to ".join(dict.fromkeys(f"{r:.{int(digits) + 4}g}" for r in ratios))
        n_rows = (self.compared["quantity"] == quantity).sum()
        return f"{text} It is wrong in {len(wrong)} of {n_rows} rows, by a factor of {factor}."

    @property
    def finding(self) -> str:
        """The conventions' names, with any factor; or all that is known of a failure."""
        if self.verdict is None:
            return self.trouble
        if self.verdict:
            said = (note[9:] for note in self.verdict.notes if note.startswith("Allowed. "))
            return "; ".join(text if "R's times" in text else text.split(":")[0] for text in said)
        causes = [text for text in self.verdict.causes if not text.startswith("No known")]
        return " ".join([self.cell, *causes]).strip()


def locations(outcomes: Sequence[Outcome]) -> Iterator[tuple[Outcome, str]]:
    """Each new failure, with what sets it and its like apart from the passes of the same table."""
    tables: dict[tuple[str, str], list[Outcome]] = {}
    for each in outcomes:
        is_judged = len(each.compared) and "Required columns" not in each.finding
        if is_judged or each.trouble.startswith("It raised"):
            tables.setdefault((each.case.family, each.case.table["call"]), []).append(each)
    for group in tables.values():
        firsts = [(o, next(iter(o.wrong["quantity"]), "")) for o in group if o.is_unexpected]
        firsts = [(each, first) for each, first in firsts if first or each.trouble]
        for quantity in in_order(dict.fromkeys(first for _, first in firsts)):
            wrong = [each for each, first in firsts if first == quantity]
            passes = (each for each in group if each.status != "failed")
            right = [o for o in passes if not quantity or quantity in {*o.compared["quantity"]}]
            case = group[0].case
            table = f"{case.family}, {case.table['call']}".removesuffix(f", {case.family}")
            for found, where in _patterns(wrong, right):
                yield from zip(found, repeat(f"{table}: {where} {_what(found, quantity)}"))


def _having(features: Sequence[str], among: list[Outcome]) -> list[Outcome]:
    return [each for each in among if {*features} <= {*each.case.features}]


def _patterns(wrong: list[Outcome], right: list[Outcome]) -> Iterator[tuple[list[Outcome], str]]:
    """Takes the feature, or pair of them, that most of `wrong` have and none of `right`."""

    def marks(each: Outcome) -> list[tuple[str, ...]]:
        sets = (own for n in (1, 2) for own in combinations(each.case.features, n))
        return [own for own in sets if right and not _having(own, right)]

    def twins(features: Sequence[str]) -> list[str]:
        """For each failure, the nearest pass that has all its other features."""
        rests = ({*each.case.features} - {*features} for each in _having(features, wrong))
        found = (sorted(_having([*r], right), key=lambda o: len(o.case.features)) for r in rests)
        return list(dict.fromkeys(own[0].case.name for own in found if own))

    # Where the passes agree hardly better than the failures, the tolerance alone divides them.
    fewest = pd.concat(each.wrong for each in wrong)["digits"].min()
    if not all(map(marks, wrong)) or np.median([o.digits for o in right]) < fewest + 1:
        where = f"No feature marks these, but it passes {listing(o.case.name for o in right)}."
        yield wrong, where if right else "Fails in every case."
        return
    while wrong:
        sets = list(dict.fromkeys(own for each in wrong for own in marks(each)))
        best = max(sets, key=lambda own: (len(_having(own, wrong)), -len(own), len(twins(own))))
        found = _having(best, wrong)
        # Features that these failures cannot tell apart are all named.
        alike = [s[0] for s in sets if len(s) == 1 and len(_having(s, found)) == len(found)]
        named = alike if len(best) == 1 and not twins(best) else best
        where = f"Fails in every case with {' and '.join(named)}"
        passes = f", and passes the nearest without ({', '.join(twins(named))})"
        yield found, f"{where}{passes * bool(twins(named))}."
        wrong = [each for each in wrong if not _having(best, [each])]


def _what(found: list[Outcome], quantity: str) -> str:
    if not quantity:
        return "It raises an exception."
    compared, wrong = pd.concat(o.compared for o in found), pd.concat(o.wrong for o in found)
    columns = in_order(set(compared["quantity"]))
    text = f"The first column to go wrong is {quantity!r}"
    terms = [{*term.split(", ")} for term in compared["term"][compared["quantity"] == quantity]]
    shared = set.intersection(*({*term.split(", ")} for term in wrong["term"]))
    if shared := shared - set.intersection(*terms):
        text += f", and only for {listing(sorted(shared))}"
    earlier = columns[: columns.index(quantity)]
    return f"{text}; it has {listing(earlier)} right." if earlier else f"{text}."
