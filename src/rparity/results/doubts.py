"""Cautions about a fit. They are kept on its script, and so reach every result derived from it."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from rparity.errors import Note, Repair
from rparity.script import Script, rcode


class Doubt(NamedTuple):
    """A fit that has `failed` is not written up: its numbers are not estimates."""

    kind: str
    text: str
    failed: bool


_DOUBTS = {
    doubt.kind: doubt
    for doubt in (
        Doubt("unidentified", "the model is not identified", True),
        Doubt("unconverged", "the fit did not converge", True),
        Doubt(
            "separation",
            "some estimates are infinite (separation), and their values mean nothing",
            True,
        ),
        Doubt("exact", "the model fits its rows exactly, so its tests mean nothing", True),
        Doubt("zero_scale", "the residual scale is zero, so there are no valid tests", True),
        Doubt("boundary", "the fit ends on a boundary, where its tests do not hold", True),
        Doubt("improper", "a variance or a correlation has an impossible estimate", False),
        Doubt("theta", "theta has no finite estimate", False),
        Doubt(
            "singular", "some random effects have no variance of their own (a singular fit)", False
        ),
        Doubt("laplace", "Laplace's approximation may bias these estimates", False),
        Doubt("smooth", "a smooth term may not be what was meant; see the fit's warnings", False),
        Doubt("imputation", "the imputations leave out a part of this model", False),
        Doubt("raw", "these are R's raw numbers, which are known to be off", False),
        Doubt("few_events", "there are fewer than 10 events per parameter", False),
        Doubt("few_clusters", "there are few clusters, so the p-values may be too small", False),
        Doubt("small_sample", "the sample is small, so the p-values may be too small", False),
        Doubt("minority", "the fit describes a minority of the rows", False),
        Doubt("unbalanced", "some covariates remain unbalanced (an SMD above 0.1)", False),
        Doubt("overlap", "the groups' propensity scores overlap poorly", False),
        Doubt("unmatched", "over a tenth of the treated have no match, and are left out", False),
    )
}
KINDS = tuple(_DOUBTS)


class Warned(Script):
    """The step after a fit that raises its warnings again, for whoever runs the script."""

    doubts: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def with_warnings(script: Script, notes: Iterable[str], doubts: Iterable[str]) -> Script:
    notes, kinds = tuple(dict.fromkeys(notes)), tuple(doubts)
    lines = [
        rcode.call("message", text)
        if isinstance(text, Note)
        else rcode.call("warning", text, **{"call.": False})
        for text in notes
    ]
    if not lines and not kinds:
        return script
    warned = Warned(*lines, parent=script)
    warned.doubts, warned.notes = kinds, notes
    warned.repairs = tuple(note for note in notes if isinstance(note, Repair))
    return warned


def doubts_of(script: Script) -> list[Doubt]:
    """Those of every fit that the script rests on, the most serious first."""
    steps = script.lineage().values()
    kinds = {kind for step in steps if isinstance(step, Warned) for kind in step.doubts}
    kinds.update(*(step.facts.get("balancing", {}).get("doubts", ()) for step in steps))
    return doubts_named(kinds)


def doubts_named(kinds: Collection[str]) -> list[Doubt]:
    return [doubt for kind, doubt in _DOUBTS.items() if kind in kinds]
