"""`rparity suite`, as a maintainer uses it."""

import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
import yaml
from support import ROOT, python

import rparity as rp
from rparity import suite
from rparity.parity.suite.cases import reference_of
from rparity.script import rcode

EXAMPLES = ROOT / "examples/suite"
CASES = {case.name: case for case in suite.cases()}


def right(name):
    return rp.read_reference(reference_of(CASES[name])).tables["answer"]


@pytest.fixture
def answers(tmp_path):
    """One that passes, one by a convention, one that is wrong and one that cannot be read."""
    folder = tmp_path / "answers"
    folder.mkdir()
    right("lm-plain").to_csv(folder / "lm-plain.csv", index=False)
    less = right("lm-likelihood").eval("aic = aic - 2")[["log_lik", "aic"]]
    less.to_json(folder / "lm-likelihood.json", orient="records", double_precision=15)
    right("coxph-plain").eval("estimate = -estimate").to_csv(folder / "coxph-plain.csv")
    (folder / "rq-plain.csv").write_text("term,estimate\nx,<script>\x00\n")
    return folder


def statuses(board):
    return {o.case.name: o.status for o in board.outcomes if o.status != "not attempted"}


def test_both_commands_need_no_r_and_rs_own_answers_pass(tmp_path):
    output = python(
        """
        import pathlib, rparity as rp
        from rparity.cli import main

        def run(*words):
            try:
                main(["suite", *words])
            except SystemExit as ended:
                print(words[0], "exits", ended.code)

        run("export", "cases")
        run("score", "cases")
        for path in pathlib.Path("cases").glob("*/reference.json"):
            rp.read_reference(path).tables["answer"].to_csv(path.with_name("answer.csv"))
        run("score", "cases", "--strict")
        """,
        cwd=tmp_path,
        RPARITY_HOME=tmp_path / "home",
        RPARITY_RUNTIME=tmp_path / "no such R",
    )
    assert "no case was attempted.\nscore exits 1" in output
    assert re.search(rf"\nall +{len(CASES)} +0 +0 +0 +15.0\n(?s:.*)score exits 0", output)
    assert not (tmp_path / "home").exists()
    case = json.loads((tmp_path / "cases/zeroinfl-units/case.json").read_text("utf-8"))
    assert "short of the maximum" in case["r_default_is_wrong"]
    assert all(
        (tmp_path / "cases/zeroinfl-units" / name).exists() for name in case["files"].values()
    )
    page = (ROOT / "docs/suite.md").read_text("utf-8")
    assert all(f"`{field}`" in page for field in [*case, *case["answer"]])
    assert f"\n{len(CASES)} cases ship" in page


def test_each_status_in_each_format(answers, cli, tmp_path):
    outputs = [f"--out={tmp_path}/board.{ending}" for ending in ("md", "html", "xml")]
    for _ in range(2):
        finished = cli("suite", "score", answers, *outputs)
        assert finished.status == 1
    assert re.search(rf"\nall +1 +1 +2 +{len(CASES) - 4} ", finished.out)
    markdown, page = ((tmp_path / f"board.{ending}").read_text() for ending in ("md", "html"))
    for text in (finished.out, markdown, page):
        assert all(
            words in text for words in ("AIC without sigma", "Flipped sign", "cannot be read")
        )
    assert "<script" not in page and "\\<script" in markdown
    junit = ElementTree.parse(tmp_path / "board.xml").find("testsuite")
    counts = [int(junit.get(name)) for name in ("tests", "failures", "skipped")]
    assert counts == [len(CASES), 2, len(CASES) - 4]
    assert "estimate" in junit.find("testcase[@name='coxph-plain']/failure").text


def test_expected_failures(answers, cli, tmp_path):
    known = tmp_path / "known.yaml"
    assert cli("suite", "score", answers, "--out", known).status == 1
    assert cli("suite", "score", answers, "--expected", known).status == 0
    assert cli("suite", "score", answers, "--expected", known, "--strict").status == 1
    assert suite.score(answers, expected=known, strict=True, allow="aic without sigma")
    assert not suite.score(answers, expected={"coxph-plain": "a sign"})
    mended = suite.score(answers, expected={"lm-plain": ""}, only="lm")
    assert "and did not: lm-plain" in repr(mended)
    with pytest.raises(rp.InputError, match="Did you mean 'lm-plain'"):
        suite.score(answers, expected={"lm-plian": ""})


def test_nothing_attempted_fails_in_junit_too():
    board = suite.score(lambda case: None, expected={"lm-plain": "not yet"})
    assert not board
    assert ElementTree.fromstring(board.to_junit()).find("testsuite").get("failures") == "1"


def test_an_adapters_exception_is_its_cases_alone():
    def answer(case):
        if case.name == "roc-ties":
            raise NotImplementedError
        return right(case.name) if case.family == "roc" else 1 / 0

    board = suite.score(answer, only=["roc", "bam-plain"])
    assert statuses(board) == {"roc-auc": "passed", "roc-limits": "passed", "bam-plain": "failed"}
    assert "ZeroDivisionError" in repr(board)


def test_what_a_case_probes_is_required_and_another_option_is_no_convention():
    def status(name, table, **options):
        return statuses(suite.score(lambda _: table, only=name, **options))[name]

    assert status("lm-small", right("lm-hc3")[["term", "estimate"]]) == "passed"
    assert status("lm-hc3", right("lm-hc3")[["term", "estimate"]]) == "failed"
    assert status("lm-hc3", right("lm-hc1")) == "failed"
    assert status("lm-hc3", right("lm-hc1"), allow="Another HC type") == "convention"
    rough = right("lm-small").eval("estimate = estimate * 1.000001")
    assert [status("lm-small", rough, tolerance=t) for t in (None, 1e-5)] == ["failed", "passed"]
    separated = right("glm-logit-separation")[["term", "estimate"]]
    for table in (separated.iloc[:-1], separated.assign(estimate=[*separated["estimate"][:3], 40])):
        assert status("glm-logit-separation", table) == "passed"
    assert status("glm-logit-separation", separated.iloc[1:]) == "failed"


def test_bad_input_and_the_users_own_files(answers, cli, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    (tmp_path / "empty.py").write_text("")
    (tmp_path / "cases/lm-plain").mkdir(parents=True)
    (tmp_path / "cases/lm-plain/data.csv").write_text("mine")
    for words, message in (
        (["score", answers, "--out", tmp_path / "README.md"], "rparity did not write it"),
        (["score", answers, "--out", tmp_path / "board.pdf"], "must end in"),
        (["score", answers, "--only", "cox"], "coxph"),
        (["score", answers, "--expected", tmp_path / "README.md"], "a line for each failure"),
        (["score", tmp_path / "absent"], "neither a folder"),
        (["score", tmp_path / "empty.py"], "defines no function"),
        (["export", tmp_path / "cases"], "would be overwritten"),
    ):
        finished = cli("suite", *words)
        assert (finished.status, message in finished.err) == (2, True), finished
    assert (tmp_path / "README.md").read_text() == "mine"
    (answers / "lm_small.csv").write_text("")
    assert "No case is named as 'lm_small.csv'" in cli("suite", "score", answers).err


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("library", ["statsmodels", "sklearn", "lifelines", "glum"])
def test_the_published_scoreboard(library):
    """The hard cases' last digits turn on the processor, so only the others are run."""
    expected = yaml.safe_load((EXAMPLES / f"{library}_failures.yaml").read_text("utf-8"))
    page = (ROOT / "docs/scoreboard.md").read_text("utf-8").replace("\\", "")
    assert "**Failures**" not in page
    assert all(name in page and reason in page for name, reason in expected.items())
    if library in ("lifelines", "glum"):  # Only `make scoreboards` has them.
        return
    easy = [name for name in CASES if re.fullmatch(r"(lm|glm-\w+|coxph)-(plain|weights)", name)]
    board = suite.score(EXAMPLES / f"{library}_adapter.py", only=easy)
    assert board and len(statuses(board)) > 6


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_a_program_in_another_language(tmp_path):
    suite.export(tmp_path / "cases")
    command = ["node", EXAMPLES / "least_squares.js", tmp_path / "cases", tmp_path / "answers"]
    subprocess.run(command, check=True)
    assert [*statuses(suite.score(tmp_path / "answers")).values()] == ["passed"] * 16


def test_an_adapter_in_r(tmp_path):
    names = ["clm-scale", "coxph-clusters", "lm-means-by", "lm-anova-2", "survfit-groups"]
    suite.export(tmp_path / "every")
    for name in names:
        shutil.copytree(tmp_path / "every" / name, tmp_path / "cases" / name)
    folders = rcode.literal([str(tmp_path / "cases"), str(tmp_path / "answers")])
    program = (EXAMPLES / "plain_r.R").read_text("utf-8")
    rp.evaluate_r(f"commandArgs <- function(...) {folders}\n{program}\n1")
    assert suite.score(tmp_path / "answers", require=names, strict=True)
