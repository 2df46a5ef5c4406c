"""The contract between shared R code and the models, and the order of R's layers."""

import re

import pytest
from support import ROOT

import rparity as rp
from rparity.base.checks import models_that
from rparity.requests import catalog
from rparity.runtime.jobs import run
from rparity.script import definitions

R_SCRIPTS = ROOT / "r_scripts"
LAYERS = {"core": 0, "io": 1, "repairs": 1, "analyses": 2, "parity": 3, "models": 4}
A_FIT = r"(?<![\w$.])(?:fit|refitted|smaller|larger|largest|original|ready)"
ONLY_IN_LM = "qr|df[.]residual|prior[.]weights|linear[.]predictors|fitted[.]values|null[.]deviance"


def code_of(path):
    """Without its comments and strings, save the names in `[["name"]]`."""
    text = re.sub(r'\[\["([\w.]+)"\]\]', r"$\1", path.read_text("utf-8"))
    return re.sub(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|#.*""", "", text)


def files(*layers):
    paths = (path for layer in layers for path in sorted((R_SCRIPTS / layer).rglob("*.R")))
    return {path.relative_to(R_SCRIPTS).as_posix(): code_of(path) for path in paths}


def found(pattern, texts):
    return {(name, match) for name, text in texts.items() for match in re.findall(pattern, text)}


def names_in_r(query):
    return set(run(None, query).value)


def test_nothing_calls_a_later_layer():
    texts = files(*LAYERS)
    layer = {path: LAYERS[path.split("/")[0]] for path in texts}
    home = {name: path for path, name in found(r"(?m)^([\w.]+) <- ", texts)}
    local = found(r"(?m)^ +(?:[\w.]+ <- )*?([\w.]+) <<?- ", texts)
    local |= {
        (p, n)
        for p, own in found(r"function\(([^{]*?)\) ", texts)
        for n in re.findall(r"[\w.]+", own)
    }
    named = found(r"(?<![\w$.:@])([\w.]+)(?![\w.]| = )", texts) - local
    named |= found(r"(?<![\w$.:@])([\w.]+)\(", texts) - local
    upward = [
        (path, name) for path, name in named if name in home and layer[home[name]] > layer[path]
    ]
    assert sorted(upward) == []


def test_shared_code_reads_only_the_declared_fields_of_a_fit():
    declared = names_in_r("names(formals(new_fit))")
    read = found(rf"{A_FIT}\$([\w.]+)", files("core", "analyses"))
    assert len(declared) <= 20
    assert sorted(each for each in read if each[1] not in declared) == []


def test_shared_code_does_not_look_inside_a_package_s_object():
    shared = files("core", "analyses")
    assert sorted(found(r"(?:native|fit\$own)(?:\$|@|\[)[\w.]*|fit\$own\b", shared)) == []
    inside = found(rf"(\w*)\$({ONLY_IN_LM})\b", shared)
    assert sorted(each for each in inside if each[1][0] != "decomposition") == []


def test_shared_code_asks_only_for_the_declared_fields_of_a_record():
    declared = names_in_r("names(record_fields)")
    python = {path.name: path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py")}
    asked = found(r"(?<![\w$.])model\$(\w+)", files(*LAYERS) | python)
    assert len(declared) <= 30
    assert sorted(each for each in asked if each[1] not in declared) == []
    assert sorted(found(r"model\$own\b", files("core", "repairs", "analyses", "parity"))) == []


@pytest.mark.parametrize("name", models_that(lambda declared: True))
def test_a_record_has_no_undeclared_field(name):
    record = catalog.Signature.of(getattr(rp, name)).returns.declaration.record
    assert names_in_r(f"names(Filter(length, {record}))") == definitions.record(record).keys()
    assert definitions.record(record).keys() <= names_in_r("names(record_fields)")
    assert name == "pool" or names_in_r(f"names({record}$reference)") >= {"facts", "slip"}


def test_no_fit_is_relabelled_as_another_package_s():
    relabelling = (
        r'(?:class = |class\(\w+\) <- |`class<-`\(\w+, )(?:c\()?[^)\n]*"(?:lm|glm|mlm|polr)"'
    )
    texts = {path.name: path.read_text("utf-8") for path in R_SCRIPTS.rglob("*.R")}
    lines = found(rf"(?m)^(?!.*list\(class = ).*{relabelling}.*$", texts)
    assert sorted(lines) == []


SOUND = {"native": "NULL", "frame": "model.frame(mpg ~ wt, datasets::mtcars)", "terms": "NULL"}
SOUND |= {"estimate": "c(a = 1, b = NA)", "covariance": "diag(1)", "df": "Inf"}
SOUND |= {"compared_given": "NULL"}


def built(**changes):
    return f"new_fit({', '.join(f'{name} = {value}' for name, value in (SOUND | changes).items())})"


@pytest.mark.parametrize(
    ("field", "value", "complaint"),
    [
        ("df", "-2", "df"),
        ("compared_given", "", "compared_given"),
        ("estimate", "1", "estimate"),
        ("covariance", "diag(2)", "covariance"),
        ("frame", "datasets::mtcars", "frame"),
        ("weights", "1:2 / 1", "weights"),
        ("weights", "rep(2, 32)", "weights_mean"),
    ],
)
def test_the_constructor_refuses_an_unsound_fit(field, value, complaint):
    with pytest.raises(rp.RError, match=f"new_fit: `{complaint}`"):
        run(None, built(**{field: value}))


def fitted_by(fit, fields=""):
    record = f"list(fit = function(call) {fit}{fields})"
    data = "dat <- data.frame(mpg = datasets::mtcars$mpg, wt = datasets::mtcars$wt)"
    return run(None, f"{data}; model <- {record}; fit_model(quote(f(y ~ x)))$df").value


def test_a_scripts_fit_is_held_to_the_datas_rows_and_to_the_fields_of_a_record():
    rows = "model.frame(mpg ~ wt, dat[-3, ])"
    assert fitted_by(built(frame=rows)) == [float("inf")]
    with pytest.raises(rp.RError, match="positions in the data"):
        fitted_by(built(frame=f"`rownames<-`({rows}, NULL)"))
    looms = "model.frame(breaks ~ wool, datasets::warpbreaks)"
    with pytest.raises(rp.RError, match="new_fit: `contrasts`"):
        fitted_by(built(frame=looms, terms=f"terms({looms})"))
    with pytest.raises(rp.RError, match="no field glanse"):
        fitted_by(built(frame=rows), ", glanse = identity")


def test_degrees_of_freedom_by_a_function_reach_the_tests_of_terms():
    native = "lm(mpg ~ wt + hp, datasets::mtcars)"
    parts = "n, n$model, n$terms, coef(n), vcov(n), function(k) ifelse(k[, 2] != 0, 7, 20), NULL"
    query = f"n <- {native}; model <- linear_model; wald_marginal(new_fit({parts}), 2)$p_value"
    plain = f"2 * pt(-abs(coef(summary({native}))[-1, 3]), c(7, 20))"
    assert run(None, query).value == pytest.approx(run(None, f"unname({plain})").value)
    with pytest.raises(rp.RError, match="df < 0"):
        run(None, f"own_coefficients({built(df='function(k) -3')}, 0.95)")


def test_a_fit_needs_no_rows_and_has_no_other_fields():
    table = run(None, f"own_coefficients({built(frame='NULL')}, 0.95)").value
    assert table["std_error"].isna().tolist() == [False, True]
    with pytest.raises(rp.RError, match="no field `coefficients`"):
        run(None, f"coef({built()})")


@pytest.mark.parametrize(
    ("draws", "seed", "complaint"),
    [("FALSE", 1, "does not declare"), ("TRUE", "NULL", "no `seed`")],
)
def test_random_numbers_must_be_declared_and_seeded(draws, seed, complaint):
    def fitted(draws, seed):
        record = f"list(fit = function(call) {built(estimate='c(a = runif(1))', draws=draws)})"
        return run(None, f"model <- {record}; fit_model(quote(f(y ~ x)), {seed})$estimate").value

    with pytest.raises(rp.RError, match=complaint):
        fitted(draws, seed)
    assert fitted("TRUE", 1) == pytest.approx(run(None, "set.seed(1); runif(1)").value)
