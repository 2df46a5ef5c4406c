"""Puts every question to a design and to its changed forms, and lists what disagrees."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

import rparity as rp
from invariance import routes
from invariance.agreement import differences
from invariance.changes import CHANGES
from invariance.designs import draw, weight_meaning
from invariance.exemptions import EXEMPTIONS, NOT_ASKED
from invariance.questions import Answer, questions_for

_SAMPLED = re.compile(r"\(|subgroups|univariable")
"""The options, and the analyses that fit many models."""
_PER_UNIT = re.compile("emtrends|simple_slopes|johnson_neyman")


class Finding(NamedTuple):
    design: str
    check: str
    table: str
    detail: str

    def __str__(self):
        return f"{self.design} | {self.check} | {self.table} | {self.detail}"


class Study:
    """A design with its fit, and each answer once it has been asked for."""

    def __init__(self, design):
        self.design, self._answers = design, {}
        self.fitting = Answer.of(lambda: {"fit": design.fit()})
        self.fit = self.fitting.tables.get("fit")
        if self.fit is not None:
            self.design = replace(design, weights_mean=weight_meaning(self.fit))

    def answer(self, question):
        if question.name not in self._answers:
            self._answers[question.name] = Answer.of(lambda: question.tables(self.fit, self.design))
        return self._answers[question.name]


def _exemptions(change, design, table=""):
    return [each for each in EXEMPTIONS if each.covers(change, design, table)]


def _is_exempt(changes, design, table=""):
    return any(not e.columns for change in changes for e in _exemptions(change, design, table))


def _brief(error):
    return f"{type(error).__name__}: {str(error).splitlines()[0][:200]}" if error else "a table"


def _disagreements(study, other, question, changes):
    """As the table's name and what differs. The count of numbers that were compared comes last."""
    design, before, after = study.design, study.answer(question), other.answer(question)
    if after.is_raw_error or (before.error is None) != (after.error is None):
        yield question.name, f"gives {_brief(before.error)}, and then {_brief(after.error)}"
    for method in before.tables.keys() & after.tables.keys():
        name = question.name if method == "table" else f"{question.name}.{method}"
        if _is_exempt(changes, design, name):
            continue
        table = before.tables[method]
        patterns = [e.columns for change in changes for e in _exemptions(change, design, name)]
        ignored = [
            c for c in {*table, *after.tables[method]} if any(re.fullmatch(p, c) for p in patterns)
        ]
        found = differences(
            table, after.tables[method], changes, design, ignored=ignored,
            is_rough=study.fit.declaration.by_optimizer, is_per_unit=bool(_PER_UNIT.match(name)),
        )  # fmt: skip
        if details := [detail for _, detail in found]:
            yield name, "; ".join(details[:3])


def after_changes(study, changes, questions):
    """The findings under these changes, made all at once. Only a finding is traced to one."""
    design = study.design
    for change in changes:
        design = change.apply(design) or design
    other, label = Study(design), ", ".join(change.name for change in changes)
    if other.fit is None:
        found = {None: [("fit", f"gives {_brief(other.fitting.error)}")]}
    else:
        asked = (q for q in questions if not _is_exempt(changes, design, q.name))
        found = {q.name: list(_disagreements(study, other, q, changes)) for q in asked}
    again = [q for q in questions if None in found or found.get(q.name)]
    if again and len(changes) > 1:
        halves = (changes[: len(changes) // 2], changes[len(changes) // 2 :])
        if traced := [each for half in halves for each in after_changes(study, half, again)]:
            return traced
    return [Finding(str(design), label, *each) for own in found.values() for each in own]


def batches(design):
    """The changes that apply. Those of a batch are made together, in one fit.

    A change that excuses some rows or tables goes only with others that excuse much the same.
    """
    found = defaultdict(list)
    for change in CHANGES:
        if change.apply(design) and not _is_exempt([change], design):
            found[change.batch].append(change)
    return list(found.values())


def study_of(family, seed):
    """A model that cannot set an aliased term aside refuses an empty cell, and is tried without."""
    study = Study(draw(family, seed))
    is_refused = isinstance(study.fitting.error, rp.InputError) and study.design.has_empty_cell
    return Study(draw(family, seed, empty_cell=False)) if is_refused else study


def findings(family, seed, share_of_options=1.0):
    """What disagrees, and the number of tables that were had of the design."""
    study = study_of(family, seed)
    design = study.design
    if study.fit is None:
        return [Finding(str(design), "as drawn", "fit", _brief(study.fitting.error))], 0
    rng = np.random.default_rng(seed)
    questions = [
        q
        for q in questions_for(study.fit)
        if not _SAMPLED.search(q.name) or rng.random() < share_of_options
    ]
    questions = [q for q in questions if not any(e.covers(design, q.name) for e in NOT_ASKED)]
    found = [
        Finding(str(design), "as drawn", question.name, _brief(study.answer(question).error))
        for question in questions
        if study.answer(question).is_raw_error
    ]
    found += [Finding(str(design), *each) for each in routes.disagreements(study)]
    for changes in batches(design):
        found += after_changes(study, changes, questions)
    return found, sum(len(study.answer(question).tables) for question in questions)
