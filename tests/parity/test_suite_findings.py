"""What the scoreboard makes of other programs: their conventions, and where their bugs lie."""

import dataclasses
import json
import shlex
import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from conformance import likelihoods
from scipy import special, stats
from support import ROOT

import rparity as rp
from rparity import suite
from rparity.parity.suite.cases import reference_of

CASES = {case.name: case for case in suite.cases()}
FIXTURES = ROOT / "tests/parity/fixtures"


def right(name):
    return rp.read_reference(reference_of(CASES[name])).tables["answer"]


def outcome(name, table, **options):
    return suite.score(lambda _: table, only=name, **options).outcomes[0]


def wald(table, df=np.inf, limits_df=None, subtracted=False):
    statistic = table["estimate"] / table["std_error"]
    tail = 1 - stats.t.cdf(abs(statistic), df) if subtracted else stats.t.sf(abs(statistic), df)
    margin = stats.t.ppf(0.975, df if limits_df is None else limits_df) * table["std_error"]
    limits = {"conf_low": table["estimate"] - margin, "conf_high": table["estimate"] + margin}
    return table.loc[:, :"std_error"].assign(statistic=statistic, p_value=2 * tail, **limits)


def fishers():
    table, x = right("firth-plain"), CASES["firth-plain"].read("matrix").to_numpy()
    mu = special.expit(x @ table["estimate"])
    return table.assign(std_error=np.sqrt(np.diag(np.linalg.inv(x.T * mu * (1 - mu) @ x))))


def log_log():
    table = right("survfit-ties")
    s = table["estimate"]
    power = np.exp(stats.norm.ppf(0.975) * table["std_error"] / (s * np.log(s)))
    return table.assign(conf_low=s ** (1 / power), conf_high=s**power)


def without_x():
    x, y = CASES["lm-aliased"].read("matrix").drop(columns="x"), CASES["lm-aliased"].read()["y"]
    estimate, (squares,), *_ = np.linalg.lstsq(x, y)
    errors = np.sqrt(np.diag(np.linalg.inv(x.T @ x)) * squares / 237)
    return pd.DataFrame({"term": x.columns, "estimate": estimate, "std_error": errors})


def rubins():
    table = right("pool-lm")
    df = 4 * (1 + 1 / table["riv"]) ** 2
    return wald(table, df).assign(df=df)


def by_the_design(name):
    return wald(right(name), len(CASES[name].read()) - 1, subtracted=True)


def times_errors(name, factor):
    return right(name).eval("std_error = std_error * @factor")


TINY, OTHER_DF = "Tiny p-values by subtraction", "Other degrees of freedom"
FISHER, DROPPED = "Errors from Fisher's information", "Another aliased term dropped"
RATIO = "Constant ratio"
CONVENTIONS = [
    ("lm-plain", lambda: wald(right("lm-plain"), subtracted=True), {"z for t", TINY}),
    ("lm-plain", lambda: wald(right("lm-plain"), np.inf, 235), {"z for t", "t limits"}),
    ("lmer-plain", lambda: wald(right("lmer-plain"), 278, subtracted=True), {OTHER_DF, TINY}),
    ("firth-plain", fishers, {FISHER}),
    ("firth-plain", lambda: wald(fishers()), {FISHER, "Wald for profile"}),
    ("survfit-ties", log_log, {"Limits on another scale"}),
    ("lm-aliased", lambda: wald(without_x(), 237), {DROPPED}),
    ("lm-aliased", lambda: wald(without_x(), subtracted=True), {DROPPED, "z for t", TINY}),
    (
        "lm-aliased",
        lambda: without_x().set_index("term").reindex(right("lm-aliased")["term"], fill_value=0),
        {DROPPED, "Zero for an aliased term"},
    ),
    ("svyglm-plain", lambda: wald(right("svyglm-plain"), 32 - 4), {OTHER_DF}),
    ("svyglm-logit", lambda: wald(right("svyglm-logit")), {"z for t"}),
    ("pool-lm", rubins, {OTHER_DF}),
    # Its p-values are too small to show the degrees of freedom, which only the limits do.
    ("svyglm-weights", lambda: by_the_design("svyglm-weights"), {OTHER_DF, TINY}),
    ("geeglm-logit", lambda: wald(times_errors("geeglm-logit", (60 / 59) ** 0.5)), {RATIO}),
    ("geeglm-ar1", lambda: wald(times_errors("geeglm-ar1", (60 / 57) ** 0.5)), {RATIO}),
    (
        "geeglm-plain",
        lambda: wald(times_errors("geeglm-plain", (60 / 59) ** 0.5), 59),
        {RATIO, "t for z"},
    ),
]


@pytest.mark.parametrize(("name", "table", "names"), CONVENTIONS)
def test_conventions_are_named_and_combine(name, table, names):
    found = outcome(name, table())
    assert (found.status, {*found.verdict.allowed}) == ("convention", names), found.verdict
    # No convention hides a slip beside it.
    assert outcome(name, table().eval("std_error = 1.01 * std_error")).status == "failed"


def test_nlmes_own_tables_pass_unless_the_case_probes_the_degrees_of_freedom():
    tables = rp.evaluate_r(
        """table <- function(...) summary(nlme::lme(..., data = d))$tTable
        list(
          "lmer-numeric" = table(y ~ x + z, ~ 1 | unit),
          "lmer-ml" = table(y ~ x + z, ~ 1 | unit, method = "ML"),
          "lmer-nested" = table(y ~ x, ~ 1 | site / unit),
          "lmer-df-between" = table(y ~ x + site, ~ 1 | unit)
        )""",
        {"d": CASES["lmer-numeric"].read().assign(site=CASES["lmer-nested"].read()["site"])},
    )
    between = tables.pop("lmer-df-between")
    for name, table in tables.items():
        for own in (table, table.drop(columns="DF")):
            found = outcome(name, own)
            assert found.status == "convention" and OTHER_DF in found.finding, found.verdict
        assert outcome(name, table.assign(DF=table["DF"] + 1)).status == "failed"
    assert outcome("lmer-df-between", between).status == "failed"
    verdict = rp.compare(reference_of(CASES["lmer-df-between"]), between, allow=OTHER_DF)
    assert verdict and "58 or 222 containment" in repr(verdict)


def test_a_correction_of_the_variance_is_a_mistake_on_the_standard_error():
    found = outcome("geeglm-plain", wald(times_errors("geeglm-plain", 60 / 59)))
    assert found.status == "failed" and "which is G / (G - 1)" in found.finding


def with_log_theta(slopes=1, theta=1):
    reference = rp.read_reference(reference_of(CASES["hurdle-negbin"]))
    table = reference.tables["answer"].loc[:, :"estimate"].copy()
    table["estimate"] *= slopes
    own = reference.steps["answer"].model["theta"]
    table.loc[len(table)] = "count", "Log(theta)", theta * np.log(own)
    return table


def one_sided(table):
    return table.assign(p_value=table["p_value"] / 2)


def permuted(name):
    table = right(name)
    return wald(table.assign(std_error=table["std_error"].to_numpy().reshape(2, -1).T.ravel()))


@pytest.mark.parametrize(
    ("name", "table", "opening", "words"),
    [
        ("hurdle-negbin", lambda: with_log_theta([1, 1.1, 1, 1, 1]), "estimate of count, x", "1.1"),
        ("hurdle-negbin", lambda: with_log_theta(theta=2), "estimate of count, Log", "factor of 2"),
        ("firth-plain", lambda: one_sided(wald(fishers())), "p_value", "one-sided"),
        ("firth-weights", lambda: one_sided(wald(right("firth-weights"))), "p_value", "one-sided"),
        ("multinom-plain", lambda: permuted("multinom-plain"), "std_error", "Swapped rows"),
        ("glm_nb-likelihood", lambda: {"log_lik": -540, "theta": 1}, "theta", "fails 'log_lik'"),
    ],
)
def test_a_finding_is_of_what_no_convention_excuses(name, table, opening, words):
    found = outcome(name, table())
    assert found.status == "failed" and found.finding.startswith(opening), found.finding
    assert words in found.finding
    assert not any(allowed in found.finding for allowed in found.verdict.allowed)


def test_a_convention_does_not_undo_what_a_case_probes():
    for name, table in (
        ("glm-logit-profile", wald(right("glm-logit-profile"))),
        ("survfit-log-log", right("survfit-plain")),
        ("lmer-df", wald(right("lmer-df"), 280).assign(df=280)),
        ("lm-contrasts-tukey", wald(right("lm-contrasts-tukey"), 236)),
        ("survfit-quartiles-flat", [5, 12, 25]),
        ("glm-means-response", wald(right("glm-means-response"))),
        ("glm-quasipoisson-plain", right("glm-quasipoisson-plain")[["term", "estimate"]]),
    ):
        assert outcome(name, table).status == "failed", name


def test_a_centred_mad_fails_each_robust_case():
    for name in ("rlm-bisquare", "rlm-skewed"):
        x, y = CASES[name].read("matrix").to_numpy(), CASES[name].read("outcome")["y"].to_numpy()
        estimate = np.linalg.lstsq(x, y)[0]
        for _ in range(50):
            z = (r := y - x @ estimate) / (stats.median_abs_deviation(r) / 0.6745)
            bisquare = np.maximum(1 - (z / 4.685) ** 2, 0) ** 2
            w = bisquare if "bisquare" in name else np.minimum(1, 1.345 / abs(z))
            estimate = np.linalg.solve(x.T * w @ x, x.T * w @ y)
        assert outcome(name, estimate).status == "failed", name


@pytest.mark.parametrize("name", ["lm-plain", "lm-small", "glm-logit-plain", "svyglm-plain"])
@pytest.mark.parametrize("off", [1.00006, 1.00009, 1.00017])
def test_exact_intervals_are_not_called_rounded_under_a_wider_tolerance(name, off):
    table = wald(right(name).eval("std_error = std_error * @off"))
    for own in (table, table.drop(columns="p_value")):
        assert "Rounded" not in repr(outcome(name, own, tolerance=1e-4).verdict)


def test_a_failure_can_be_acted_on_from_the_scoreboard_alone(tmp_path, cli):
    (folder := tmp_path / "my answers").mkdir()
    for name, factor in (("lm-weights", 1 / 1.6), ("lm-small", np.sqrt(33 / 36))):
        table = right(name).loc[:, :"std_error"]
        table = table.assign(std_error=factor * table["std_error"])
        table.to_csv(folder / f"{name}.csv", index=False)
    text = cli("suite", "score", folder, "--strict").out
    assert "by a factor of 0.625" in text and "0.4 digits" in text and "Weights from 1 to 4" in text
    assert "the square root of (n - k) / n" in text and CASES["lm-small"].r_call in text
    command = shlex.split(text.partition("rerun: ")[2].splitlines()[0])
    again = cli(*command[1:])
    assert again.status == 1 and "1 unexpected" in again.out and "--strict" in command


def altered(case, **files):
    """The case as a program sees it that misreads these files."""

    class Misread(type(case)):
        def read(self, file="data"):
            return files.get(file, lambda table: table)(case.read(file))

    return Misread(**{field.name: getattr(case, field.name) for field in dataclasses.fields(case)})


def fitted(case, **files):
    if case.table == {"call": "coefficients", "options": {}} and "aliased" not in case.name:
        return likelihoods.answer(altered(case, **files), None)
    return None


def changing(column, change):
    return lambda case: fitted(
        case, outcome=lambda t: t.assign(**{column: change} if column in t else {})
    )


def scaling(feature, column, rows=slice(None)):
    def answer(case):
        table = right(case.name)
        if column in table and feature in ("", *case.features):
            table.loc[table.index[rows], column] *= np.linspace(1.02, 1.1, len(table))[rows]
        return table

    return answer


@pytest.mark.parametrize(
    ("only", "answer", "words"),
    [
        ("glm_nb", changing("weights", lambda t: np.sqrt(t["weights"])), "with weights, and"),
        ("polr", changing("offset", lambda t: np.exp(t["offset"])), "without (polr-numeric)"),
        ("coxph", changing("start", 0), "one case with late entry"),
        ("coxph", scaling("ties=efron", "estimate"), "every case with ties=efron"),
        ("glm", scaling("an estimated dispersion", "std_error"), "has 'estimate' right"),
        ("lm", scaling("vcov=HC3", "std_error"), "every case with vcov=HC3"),
        ("survdiff", scaling("tied times", "statistic"), "every case with tied times"),
        ("lm-means*", scaling("a covariate at its mean", "estimate"), "a covariate at its mean"),
        ("multinom", scaling("", "p_value"), "Fails in every case. The first column to go wrong"),
        ("survreg", scaling("dist=weibull", "estimate", slice(-1, None)), "only for 'Log(scale)'"),
        ("rq", lambda case: 1 / ("_gaps" not in case.formula) and right(case.name), "missing val"),
    ],
)
def test_a_bug_is_located_by_the_pattern_of_its_failures(only, answer, words):
    text = repr(suite.score(answer, only=only)).partition("Where it fails")[2]
    assert words in text and text.count("pattern: ") == 1, text


def patterns_of(answer, only):
    return repr(suite.score(answer, only=only)).partition("Where it fails")[2]


def test_when_most_cases_fail_no_feature_or_ratio_is_claimed():
    def answer(case):
        if case.table["call"] != "coefficients":
            return None
        table = right(case.name)
        column = "estimate" if "a factor" in case.features else "std_error"
        return table if "gamma" in case.name else table.eval(f"{column} = 0.997 * {column}")

    board = suite.score(answer, only=["glm-poisson-*", "glm-gamma-n*", "glm-probit"])
    text = repr(board)
    assert text.count("Fails in 12 of 13 cases, with no feature") == text.count("pattern: ") == 2
    assert "by a relative 0.003" in text and RATIO not in text


def test_a_pattern_claims_no_more_cases_than_it_has():
    assert "Fails in its one case." in patterns_of(scaling("", "estimate"), "glm-logit-slopes")
    text = patterns_of(scaling("late entry", "estimate"), "coxph")
    assert "Fails in one case with late entry" in text
    text = patterns_of(scaling("family=poisson", "std_error"), "glm-*poisson-*")
    assert "glm-poisson-plain" in text and "quasipoisson-" not in text.partition("pattern")[0]


def test_the_nearest_passes_differ_least():
    def answer(case):
        is_wrong = {"an interaction", "type=2"} <= {*case.features}
        return scaling("", "statistic")(case) if is_wrong else right(case.name)

    assert "without (lm-anova-2-additive, lm-anova-1-cov" in patterns_of(answer, "lm-anova*")


def test_the_page_defines_every_key_and_column():
    page = (ROOT / "docs/suite.md").read_text("utf-8")
    names = {name for c in CASES.values() for name in (*c.answer["keys"], *c.answer["columns"])}
    assert [name for name in sorted(names) if f"`{name}`" not in page] == []


def test_an_adapter_that_exits_fails(tmp_path, cli):
    (tmp_path / "inside.py").write_text("import sys\ndef answer(case):\n    sys.exit()\n")
    (tmp_path / "outside.py").write_text("import sys\nsys.exit(0)\n")
    finished = cli("suite", "score", tmp_path / "inside.py", "--only", "roc")
    assert finished.status == 1 and "It raised SystemExit" in finished.out
    assert cli("suite", "score", tmp_path / "outside.py").status == 2


def test_cases_can_be_required(tmp_path, cli):
    right("coxph-plain").to_csv(tmp_path / "coxph-plain.csv")
    assert cli("suite", "score", tmp_path).status == 0
    assert cli("suite", "score", tmp_path, "--require", "coxph-pl*").status == 0
    finished = cli("suite", "score", tmp_path, "--require", "coxph")
    assert finished.status == 1 and "required, and was not attempted" in finished.out
    assert cli("suite", "score", tmp_path, "--require", "cox").status == 2


def test_junit_has_the_attributes_that_jenkins_requires():
    board = suite.score(lambda case: 0.5, only="roc")
    found = ElementTree.fromstring(board.to_junit()).find("testsuite")
    assert found.keys() == ["name", "errors", "tests", "failures", "skipped"]
    assert "rerun: suite.score(" in found.find("testcase/failure").text


def test_cases_of_version_1_still_open(tmp_path):
    for line in (FIXTURES / "cases-version-1.txt").read_text().splitlines():
        name, data = line.split()
        assert CASES[name]._stored["data"] == data  # It is named by its hash.
    folder = shutil.copytree(FIXTURES / "case-version-1", tmp_path / "cases") / "survfit-ties"
    before = json.loads((folder / "case.json").read_text())
    rp.read_reference(folder / "reference.json").tables["answer"].to_csv(folder / "answer.csv")
    assert rp.compare(folder / "reference.json", folder / "answer.csv")
    assert suite.score(folder.parent, require="survfit-ties", strict=True)
    suite.export(tmp_path / "now")
    now = json.loads((tmp_path / "now/survfit-ties/case.json").read_text())
    assert now["version"] == 1 and now.keys() >= before.keys()
    assert now["answer"].keys() >= before["answer"].keys()
