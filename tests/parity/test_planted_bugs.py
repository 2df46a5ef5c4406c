"""Bugs planted in every family's answers: none passes, most are named, and none is misnamed.

Some are slips in R's own table, and the others are real fits of the wrong thing.
"""

import dataclasses
import re
import runpy
from collections import Counter

import numpy as np
import pytest
from scipy import stats
from support import ROOT, quietly

import rparity as rp
from rparity import suite
from rparity.parity.suite.cases import reference_of

LIMITS = ["conf_low", "conf_high"]
CASES = [
    case
    for case in suite.cases()
    if case.table == {"call": "coefficients", "options": {}}
    and not case.answer["unjudged"]
    and not re.search("aliased|ties", case.name)
]


def two_clear_rows(table, random):
    clear = table["estimate"].abs() > table.get("std_error", 0)
    rows = table.index[clear] if clear.sum() > 1 else table.index[table["estimate"] != 0]
    return random.choice(rows, 2, replace=False)


def swapped(table, random, _):
    rows = two_clear_rows(table, random)
    table.loc[rows, "term"] = table.loc[rows[::-1], "term"].to_numpy()
    is_one_block = table.loc[rows].select_dtypes(exclude="number").iloc[:, :-1].nunique().le(1)
    return table if is_one_block.all() else None


def one_sign(table, random, _):
    table.loc[two_clear_rows(table, random)[0], "estimate"] *= -1
    return table


def all_signs(table, *_):
    return table.loc[:, :"estimate"].assign(estimate=-table["estimate"])


def ratios(table, *_):
    is_finite = table["estimate"].abs().max() < 50
    return (
        table.loc[:, :"estimate"].assign(estimate=np.exp(table["estimate"])) if is_finite else None
    )


def base_ten(table, *_):
    return table.loc[:, :"estimate"].assign(estimate=table["estimate"] / np.log(10))


def errors_by_n(table, _, n):
    shrunk = table["std_error"] * np.sqrt((n - len(table)) / n)
    return table.loc[:, :"std_error"].assign(std_error=shrunk)


def one_tail(table, *_):
    return table.assign(p_value=table["p_value"] / 2)


def ninety(table, *_):
    width = table["conf_high"] - table["estimate"]
    if not np.allclose(width / table["std_error"], stats.norm.ppf(0.975)):
        return None
    margin = stats.norm.ppf(0.95) * table["std_error"]
    return table.assign(conf_low=table["estimate"] - margin, conf_high=table["estimate"] + margin)


def normal_tests(table, _, n):
    normal = 2 * stats.norm.sf(table["statistic"].abs())
    is_t = np.allclose(
        2 * stats.t.sf(table["statistic"].abs(), n - len(table)), table["p_value"], atol=0
    )
    return table.assign(p_value=normal).drop(columns=LIMITS) if is_t else None


def limits_reversed(table, *_):
    return table.assign(conf_low=table["conf_high"], conf_high=table["conf_low"])


def one_cell(table, random, _):
    table.loc[two_clear_rows(table, random)[0], "estimate"] *= random.choice([1.03, 0.8, 3])
    return table


def variances(table, *_):
    return table.assign(std_error=table["std_error"] ** 2)


def last_term_lost(table, *_):
    return table.iloc[:-1]


# With the cause that each is to get; None where `compare` knows none.
SLIPS = {
    swapped: "Swapped rows",
    one_sign: "One flipped sign",
    all_signs: "Flipped sign",
    ratios: "Another scale",
    base_ten: "Constant ratio",
    errors_by_n: "Constant ratio",
    one_tail: "Constant ratio",
    ninety: "Another level",
    normal_tests: "z for t",
    limits_reversed: "Swapped columns",
    last_term_lost: "Other terms",
    one_cell: None,
    variances: None,
}


def slips():
    random = np.random.default_rng(0)
    for family in dict.fromkeys(case.family for case in CASES):
        own = [case for case in CASES if case.family == family]
        for slip, cause in SLIPS.items():
            case = own[random.integers(len(own))]
            reference = rp.read_reference(reference_of(case))
            table = reference.tables["answer"]
            rows = "outcome" if "outcome" in case.files else "data"
            if "std_error" in table or slip in (swapped, one_sign, all_signs, base_ten, one_cell):
                wrong = slip(table, random, len(case.read(rows)))
                yield from [] if wrong is None else [(case, slip.__name__, wrong, cause)]


def refits():
    def fitted(case, formula=None, data=None, **changed):
        data = case.read() if data is None else data
        with quietly():
            fit = getattr(rp, case.model)(formula or case.formula, data, **case.options | changed)
            return fit.coefficients().loc[:, :"estimate"]

    for case in (case for case in CASES if not case.model.startswith(("svy", "pool"))):
        if case.options.get("weights") == "w":
            yield case, "no weights", fitted(case, weights=None), "Weights dropped"
        if "offset" in case.formula:
            formula = case.formula.replace(" + offset(log(exposure))", "")
            yield case, "no offset", fitted(case, formula), "Offset dropped"
        if "x_gaps" in case.formula:
            yield case, "dropna", fitted(case, data=case.read().dropna()), "Different rows"
        if case.name.endswith("plain"):
            lost = 8 if case.model == "clogit" else 3  # Its first set has no case, and so no say.
            yield case, "first rows lost", fitted(case, data=case.read().iloc[lost:]), None


def in_statsmodels():
    answer = runpy.run_path(ROOT / "examples/suite/statsmodels_adapter.py")["answer"]
    named = {case.name: case for case in suite.cases()}
    for name, other, cause in (
        ("lm-hc3", "lm-hc1", "Another HC type"),
        ("lm-hc0", "lm-hc2", "Another HC type"),
        ("lm-small", "lm-hc3", "Another HC type"),
        ("lm-hc2", "lm-small", "Another kind of error"),
        ("lm-newey-west-prewhitened", "lm-newey-west", "Prewhitening"),
        ("lm-anova-2", "lm-anova-1", "Another ANOVA type"),
        ("lm-anova-3", "lm-anova-2", "Another ANOVA type"),
        ("lm-anova-1", "lm-anova-3", "Another ANOVA type"),
        ("coxph-ties-efron", "coxph-ties-breslow", "Breslow ties"),
        ("glm-probit", "glm-logit-labels", "Logit for probit"),
        ("glm-cloglog", "glm-probit", None),
    ):
        yield named[name], other, answer(named[other]), cause
    poisson = dataclasses.replace(named["glm-quasipoisson-plain"], options={"family": "poisson"})
    yield (
        named[poisson.name],
        "no dispersion",
        answer(poisson).bse.rename("std_error"),
        "Constant ratio",
    )
    for name in ("lm-plain", "lm-interaction", "lm-small"):
        x, y = (named[name].read(part).to_numpy("float32") for part in ("matrix", "outcome"))
        yield named[name], "float32", np.linalg.solve(x.T @ x, x.T @ y[:, 1]), "float32"


@pytest.fixture(scope="module")
def found():
    planted = [*slips(), *refits(), *in_statsmodels()]
    return [
        (case, f"{case.name}, {bug}", cause, rp.compare(reference_of(case), wrong))
        for case, bug, wrong, cause in planted
    ]


def names_in(verdict):
    return {text.partition(":")[0] for text in verdict.causes if not text.startswith("No known")}


def test_none_passes(found):
    assert len(found) > 300
    assert len({case.family for case, *_ in found}) > 24
    assert [bug for _, bug, _, verdict in found if verdict] == []


def test_none_gets_a_wrong_cause(found):
    assert {bug: names_in(v) for _, bug, cause, v in found if names_in(v) - {cause}} == {}
    assert [bug for _, bug, _, verdict in found if "optimizer" in repr(verdict)] == []


def test_three_in_four_get_their_cause(found):
    counts = Counter(cause in names_in(verdict) for _, _, cause, verdict in found)
    assert counts[True] >= 0.75 * len(found), counts
