"""Puts generated cases to plain R and to rparity, and classes each table."""

import tempfile
import warnings
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from repairs.proof import all_proofs
from support import ROOT, emitted, rscript

import rparity as rp
from differential.questions import QUESTIONS

LISTED = ("silent", "refused", "unconverged")
_ANSWERS = ("plain", "mixed", "survival", "wrapped", "asked", "matched", "meta")
_BY_DEFAULT = "_by_default"
_ESTIMATES = ("estimate", "fitted", "linear_predictor", "residual")
_R_PARTS = ("support/emit", *(f"differential/{name}" for name in _ANSWERS))


class Finding(NamedTuple):
    """`verdict` is "same", "repaired", "refused", "unanswered" by R, or the faulty "silent".

    A refusal is an error, or a missing value with a warning. It is "unconverged" where numbers
    differ in a fit that warns that it did not converge.
    """

    case: str
    question: str
    repair: bool
    verdict: str
    numbers: int
    detail: str = ""
    repairs: tuple[str, ...] = ()


def _write(frame, path, n_sites):
    exact = frame.select_dtypes("float").map(lambda v: "" if np.isnan(v) else v.hex())
    logical = frame.select_dtypes("bool").map(lambda v: str(v).upper())
    frame.assign(**exact, **logical, n_sites=n_sites).to_csv(path, index=False)


def plain_answers(cases):
    """By case, question and column. A question that R could not answer has no column."""
    with tempfile.TemporaryDirectory() as folder:
        lines = [(ROOT / f"tests/{part}.R").read_text("utf-8") for part in _R_PARTS]
        for case in cases:
            n_sites = len(case.data["site"].cat.categories)
            _write(case.data, Path(folder, f"{case.name}.csv"), n_sites)
            _write(case.new, Path(folder, f"{case.name}-new.csv"), n_sites)
            lines.append(
                f"answer_case('{case.name}', '{case.family.name}', quote({case.r_call()}))"
            )
        Path(folder, "cases.R").write_text("\n".join(lines), "utf-8")
        found = emitted(rscript("cases.R", cwd=folder))
    answers = {case.name: {} for case in cases}
    for key, values in found.items():
        name, question, column = key.split("/")
        answers[name].setdefault(question, {}).update({column: values} if column else {})
    return answers


# docs/departures.md, "Where R has no answer": a variance of 0, and glmmTMB's singular Hessian.
_ANSWERED_WHERE_R_IS_NOT = ("icc", "log_lik", "aic", "bic")


def differences(table, expected, is_mixed=False):
    """Beyond one part in 10,000. A p-value's part is of its logarithm, where that is the larger."""
    for column, theirs in expected.items():
        ours = table[column].to_numpy(float, na_value=np.nan)
        if len(ours) != len(theirs):
            yield column, f"{column} has {len(ours)} rows, and {len(theirs)} in R"
            continue
        share = 1e-4
        if column == "p_value":
            share *= np.maximum(1, -np.log(np.nan_to_num(theirs, nan=1).clip(1e-300)))
        is_close = np.vectorize(np.isclose, [bool])(ours, theirs, share, 1e-12, True)
        is_close |= np.isnan(theirs) & (is_mixed and column in _ANSWERED_WHERE_R_IS_NOT)
        for at in np.flatnonzero(~is_close)[:1]:
            yield column, f"{column}[{at}] is {ours[at]:.8g}, and {theirs[at]:.8g} in R"


def _told(work):
    """What `work` returns, or its refusal, and the names of the repairs that it warned of."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            value = work()
        except rp.RparityError as error:
            value = error
    return value, {name for each in caught for name in getattr(each.message, "repairs", ())}


def _under(repair, columns):
    """Where rparity has a convention, plain R also gives that method's `<column>_by_default`."""
    usual = {name: values for name, values in columns.items() if not name.endswith(_BY_DEFAULT)}
    for name in usual if repair else ():
        usual[name] = columns.get(name + _BY_DEFAULT, usual[name])
    return usual


def _is_excused(column, repairs, table, expected):
    """Only by a proven repair that can reach the column. One for the optimum must not be lower."""
    proofs = [proof for proof in all_proofs() if proof.name in repairs]
    if column in _ESTIMATES:
        return any(proof.reaches == "estimates" for proof in proofs)
    if column == "log_lik" and proofs and all(proof.check == "optimum" for proof in proofs):
        return not (table[column].to_numpy(float) < expected[column]).any()
    return bool(proofs)


def _unless_told(columns, table, expected):
    """The verdict on columns that differ, and that no repair excuses."""
    if "unconverged" in table.attrs.get("doubts", ()):
        return "unconverged"
    warned = [text for text in table.attrs.get("warnings", ()) if text.endswith("no joint test.")]
    if warned and len(table) == len(expected[columns[0]]):
        is_given = table[columns].notna().all(axis=1).to_numpy()
        rest = {column: values[is_given] for column, values in expected.items()}
        if not dict(differences(table[is_given], rest)):
            return "refused"
    return "silent"


def judge(case, answers, repair):
    case = replace(case, options=case.options | {"repair": repair})
    fit, of_fit = _told(lambda: case.family.fit(case.formula, case.data, **case.options))
    for question, columns in answers.items():
        if not columns:
            yield Finding(case.name, question, repair, "unanswered", 0)
            continue
        table, repairs, expected = fit, set(), _under(repair, columns)
        if not isinstance(fit, Exception):
            table, repairs = _told(lambda ask=QUESTIONS[question]: ask(fit, case))
        repairs |= of_fit
        if isinstance(table, Exception):
            verdict = "refused" if isinstance(table, rp.InputError) else "silent"
            detail = f"{type(table).__name__}: {table}"
        elif repairs and not repair:
            verdict, detail = "silent", "repaired under repair=False"
        else:
            found = dict(differences(table, expected, bool(case.family.bar)))
            silent = [c for c in found if not _is_excused(c, repairs, table, expected)]
            verdict = "repaired" if found else "same"
            verdict = _unless_told(silent, table, expected) if silent else verdict
            detail = "; ".join(found[column] for column in silent or found)
        numbers = sum(map(len, expected.values()))
        yield Finding(case.name, question, repair, verdict, numbers, detail, tuple(sorted(repairs)))


def findings(cases):
    answers = plain_answers(cases)
    return [
        finding
        for case in cases
        for repair in (True, False)
        for finding in judge(case, answers[case.name], repair)
    ]
