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


class Outcome(NamedTuple):
    """`reason` says why the case is known to fail."""

    case: Case
    status: str
    verdict: Comparison
    reason: str | None = None

    @property
    def is_unexpected(self) -> bool:
        return self.status == "failed" and self.reason is None

    @property
    def digits(self) -> float:
        table = self.verdict.table
        main = table[table["quantity"].isin(["estimate", "std_error"])]
        return float(np.minimum((main if len(main) else table)["digits"].min(), 15))

    @property
    def failed(self) -> pd.DataFrame:
        return self.verdict.table[~self.verdict.table["passed"]]

    @property
    def wrong(self) -> pd.DataFrame:
        """The failed cells of the column that goes wrong first, the worst first."""
        return self.failed[self.failed["quantity"] == self.first]

    @property
    def first(self) -> str:
        return next(iter(in_order({*self.failed["quantity"]})), "")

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
        n_rows = (self.verdict.table["quantity"] == quantity).sum()
        return f"{text} It is wrong in {len(wrong)} of {n_rows} rows, by a factor of {factor}."

    @property
    def finding(self) -> str:
        """The conventions' names, with any factor; or all that is known of a failure."""
        if self.verdict:
            said = (note[9:] for note in self.verdict.notes if note.startswith("Allowed. "))
            return "; ".join(text if "R's times" in text else text.split(":")[0] for text in said)
        causes = [text for text in self.verdict.causes if not text.startswith("No known")]
        if also := {*self.case.answer["required"]} & {*self.failed["quantity"]} - {self.first}:
            causes.append(f"Of the required columns, it also fails {listing(sorted(also))}.")
        return " ".join([self.cell, *causes]).strip()


def locations(outcomes: Sequence[Outcome]) -> Iterator[tuple[Outcome, str]]:
    """Each new failure, with what sets it and its like apart from the passes of the same table."""
    tables: dict[tuple[str, str], list[Outcome]] = {}
    for each in outcomes:
        is_judged = len(each.verdict.table) and "Required columns" not in each.finding
        if is_judged or each.finding.startswith("It raised"):
            tables.setdefault((each.case.family, each.case.table["call"]), []).append(each)
    for (family, call), group in tables.items():
        table = f"{family}, {call}".removesuffix(f", {family}")
        failed = [o for o in group if o.is_unexpected and (o.first or o.verdict.table.empty)]
        passes = [each for each in group if each.status != "failed"]
        alike = [[o for o in failed if o.first == q] for q in in_order({o.first for o in failed})]
        found = [pattern for wrong in alike for pattern in _patterns(wrong, passes)]
        # Among so many failures, some features would mark a few of them by chance.
        if len(failed) > len(passes) and len(found) > 1:
            found = [(wrong, "") for wrong in alike]
        n = sum(each.status == "failed" for each in group)
        some = f"{n} of {len(group)} cases, with no feature to mark them"
        count = some if passes else "every case" if n > 1 else "its one case"
        for wrong, where in found:
            text = f"{table}: Fails in {where or count}. {_what(wrong, len(wrong) < n)}"
            yield from zip(wrong, repeat(text))


def _having(features: Sequence[str], among: list[Outcome]) -> list[Outcome]:
    return [each for each in among if {*features} <= {*each.case.features}]


def _patterns(wrong: list[Outcome], passes: list[Outcome]) -> Iterator[tuple[list[Outcome], str]]:
    """Takes the feature, or pair of them, that most of `wrong` have and none of `passes`."""
    right = [o for o in passes if wrong[0].first in {"", *o.verdict.table["quantity"]}]

    def marks(each: Outcome) -> list[tuple[str, ...]]:
        sets = (own for n in (1, 2) for own in combinations(each.case.features, n))
        return [own for own in sets if right and not _having(own, right)]

    def twins(features: Sequence[str]) -> list[str]:
        """For each failure, the pass that has all its other features, and differs least."""
        found = []
        for own in ({*each.case.features} for each in _having(features, wrong)):
            others = [each.case for each in _having([*own - {*features}], right)]
            gaps = [(len(own - {*case.features}), len(case.features)) for case in others]
            found += [others[gaps.index(min(gaps))].name] if others else []
        return list(dict.fromkeys(found))

    # Where the passes agree hardly better than the failures, the tolerance alone divides them.
    fewest = pd.concat(each.wrong for each in wrong)["digits"].min()
    if not all(map(marks, wrong)) or np.median([o.digits for o in right]) < fewest + 1:
        yield wrong, ""
        return
    while wrong:
        sets = list(dict.fromkeys(own for each in wrong for own in marks(each)))
        best = max(sets, key=lambda own: (len(_having(own, wrong)), -len(own), len(twins(own))))
        found = _having(best, wrong)
        # Features that these failures cannot tell apart are all named.
        alike = [s[0] for s in sets if len(s) == 1 and len(_having(s, found)) == len(found)]
        named = alike if len(best) == 1 and not twins(best) else best
        where = f"{'every' if found[1:] else 'one'} case with {' and '.join(named)}"
        nearest = f", and passes the nearest without ({', '.join(twins(named))})"
        yield found, f"{where}{nearest * bool(twins(named))}"
        wrong = [each for each in wrong if not _having(best, [each])]


def _what(found: list[Outcome], is_a_part: bool) -> str:
    if not (quantity := found[0].first):
        return "It raises an exception."
    compared, wrong = pd.concat(o.verdict.table for o in found), pd.concat(o.wrong for o in found)
    columns = in_order(set(compared["quantity"]))
    text = f"{'Here the' if is_a_part else 'The'} first column to go wrong is {quantity!r}"
    terms = [{*term.split(", ")} for term in compared["term"][compared["quantity"] == quantity]]
    shared = set.intersection(*({*term.split(", ")} for term in wrong["term"]))
    if shared := shared - set.intersection(*terms):
        text += f", and only for {listing(sorted(shared))}"
    sizes = (wrong["candidate"] / wrong["reference"] - 1).abs().agg(["median", "max"]).dropna()
    if shown := " and at most ".join(dict.fromkeys(f"{size:.2g}" for size in sizes)):
        text += f", by a relative {shown}"
    earlier = columns[: columns.index(quantity)]
    return f"{text}; it has {listing(earlier)} right." if earlier else f"{text}."
