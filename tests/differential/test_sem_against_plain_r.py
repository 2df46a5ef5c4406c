"""Every table of generated structural equation models, against lavaan given the user's text."""

import pytest
from support import ROOT, assert_close, emitted, quietly, rscript
from support.sem_cases import SHAPES, cases

from rparity.errors import Repair
from rparity.script import Code, rcode

CASES = cases(step=5)
KEYS = {"measures": ["measure"], "effects": ["effect", "lhs", "rhs", "group"]}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sem")
    parts = ("tests/support/emit.R", "tests/differential/sem.R")
    lines = [(ROOT / part).read_text("utf-8") for part in parts]
    for case in CASES:
        case.frame().to_csv(path := folder / f"{case}.csv", index=False)
        options = {name.replace("_", "."): value for name, value in case.options.items()}
        options["group.label"] = ["east", "north"] if "group" in options else None
        rows = rcode.call("read.csv", str(path))
        call = rcode.call(f"lavaan::{SHAPES[case.shape][0]}", case.model, rows, **options)
        lines.append(rcode.call("emit_sem", str(case), Code(call)))
    (folder / "plain.R").write_text("\n".join(lines), "utf-8")
    return emitted(rscript(folder / "plain.R"))


@pytest.mark.parametrize("repair", [True, False])
@pytest.mark.parametrize("case", CASES, ids=str)
def test_each_number_is_lavaans_or_a_repair_is_announced(case, repair, plain):
    with quietly():
        fit = case.fit(repair=repair)
        tables = case.tables(fit)
    is_repaired = any(isinstance(text, Repair) for text in fit.warnings)
    assert repair or not is_repaired
    if is_repaired:  # Its optimum is no worse than R's.
        ours = tables["measures"].set_index("measure")["estimate"]["chisq"]
        at = plain[f"{case} measures rows"].index("chisq")
        assert ours <= plain[f"{case} measures estimate"][at] + 1e-6
        return
    for name, table in tables.items():
        if rows := plain.get(f"{case} {name} rows"):
            keys = table.reindex(columns=KEYS.get(name, ["lhs", "op", "rhs", "group"]))
            table.index = keys.fillna("").agg(" ".join, axis=1)
            assert name == "indices" or table.index.tolist() == rows
            assert len(table) == len(rows)
            table = table.loc[rows]
        table = table.dropna(how="all") if name == "scores" else table
        compared = [column for column in table if f"{case} {name} {column}" in plain]
        assert compared, name
        for column in compared:
            assert_close(table[column], plain[f"{case} {name} {column}"], rtol=1e-6, atol=1e-7)
