"""A model's text is data: what is read, what is refused, and that none of it runs."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import assert_close, data, quietly

import rparity as rp
from rparity.models.sem import meaning
from rparity.models.sem.syntax import read_model
from rparity.models.sem.variables import Variables
from rparity.models.sem.writing import Writer


@pytest.fixture(scope="module")
def pupils():
    return data("lavaan::HolzingerSwineford1939")


@pytest.mark.parametrize(
    "spelling",
    [
        "f=~x1+x2+x3;x4~f",
        "\ufeff# A comment\r\n  f = ~ x1 +\r\n\tx2 ! another\r\n + x3\r\n\r\nx4 ~ f;",
        "f =~ 1*x1 + NA*`x2` + start(1/2)*x3\nx4\xa0~ 0.3?f",
        "f =~ x1; f =~ x2 + x3; f =~ (2 - 1)*x1; x4 ~ label('my path')*f",
    ],
)
def test_spellings_of_one_model_agree(spelling, pupils):
    usual = rp.sem("f =~ x1 + x2 + x3\nx4 ~ f", pupils).coefficients()
    fit = rp.sem(spelling, pupils)
    assert fit.coefficients()["term"].tolist() == usual["term"].tolist()
    assert_close(fit.coefficients()["estimate"], usual["estimate"], rtol=1e-5)
    assert read_model(fit.formula).text == fit.formula


@pytest.mark.parametrize(
    ("second_line", "cause"),
    [
        ("x4 = f", "Write =~ for loadings"),
        ("x4 ~ f +", "nothing follows '+'"),
        ("x4 ~ f x5", "is not a variable"),
        ("x4 ~ f - x5", "is not a variable"),
        ("x4 ~ log(x5)", "Compute it as a column"),
        ("x4 ~ f ~ x5", "two operators"),
        ("x4 ~", "nothing stands to the right"),
        ("a*x4 ~ f", "only variables"),
        ("x4 ~ x55", "'x55' is no column and no latent variable"),
        ("x4 ~ x4", "one variable on both sides"),
        ("x4 ~ f:x5", "a product with the latent 'f'"),
        ("x4 ~ c(1, 2*f", "brackets do not match"),
        ("x4 ~ c(1, 2)*f", "there is no `group`"),
        ("x4 ~ c(1, a)*f", "numbers among labels"),
        ("x4 ~ 1*f + 2*f", "two fixed values"),
        ("x4 ~ (1/0)*f", "cannot modify"),
        ("x4 ~ 1e999*f", "cannot modify"),
        ("x4 ~ equal('f=~x5')*f", "which the model does not state"),
        ("x4 ~ equal('q()')*f", "takes one parameter"),
        ("g =~ x4:x6", "cannot be a product"),
        ("x4 ~ a*f; d := abs(a)", "sqrt(a^2)"),
        ("x4 ~~ 1", "needs a variable"),
        ("x4 | t1", "must be named in `ordered`"),
        ("x4 | x5", "called t1, t2"),
        ("d := a*b", "'a' is no label"),
        ("d + e := 1", "begins with one name"),
        ("1 == 1", "names no label"),
        ("g <~ x4 + x5", "composites"),
        ("level: 2", "Multilevel models are not offered"),
    ],
)
def test_a_fault_names_its_line_and_cause(second_line, cause, pupils):
    with pytest.raises(rp.FormulaError, match=rf"^Line 2 of the model: .*{re.escape(cause)}"):
        rp.sem(f"f =~ x1 + x2 + x3  # the first line\n{second_line}", pupils)


@pytest.mark.parametrize(
    "form",
    [
        "x1 ~ {}*x2", "x1 ~ c({})*x2", "x1 ~ start({})*x2", "x1 ~ label({})*x2", "x1 ~ {}?x2",
        "x1 ~ lower({})*x2", "x1 ~ a*x2; d := a*{}", "x1 ~ a*x2; a == {}", "x1 ~ a*x2; {} > a",
        "x1 ~ a*x2; d := exp({})", 'x1 ~ equal("{}")*x2',
    ],
)  # fmt: skip
def test_a_call_is_refused_wherever_lavaan_would_run_it(form, pupils, tmp_path):
    with pytest.raises(rp.FormulaError, match="Line 1"):
        rp.sem(form.format(f"file.create('{tmp_path}/ran')"), pupils)
    assert not (tmp_path / "ran").exists()


def test_names_labels_and_levels_that_are_code_stay_text(pupils, tmp_path):
    code = f"file.create('{tmp_path}/ran')"
    rows = pupils.rename(columns={"x1": code, "school": f"{code}+1", "sex": "out"})
    rows[f"{code}+1"] = rows[f"{code}+1"].cat.rename_categories([code, '");q("'])
    rows["out"] = rows["out"].map({1: "a", 2: code})
    model = f'`f()` =~ `{code}` + x2 + x3; `f()` ~ c("q()", `{code};`)*out; `d()` := 2*`q()`'
    fit = rp.sem(
        model, rows, group=f"{code}+1", group_equal="loadings", group_partial="`f()` =~ x3"
    )
    table = fit.coefficients()
    assert {code, f"out{code}", "2*`q()`"} <= {*table["rhs"]}
    assert {"q()", f"{code};", "d()"} <= {*table["label"]}
    assert code in fit.summary()
    assert not (tmp_path / "ran").exists()


def test_equal_is_a_shared_label(pupils):
    by_label = rp.cfa("f =~ x1 + a*x2 + a*x3 + x4; d := a**2", pupils).coefficients()["estimate"]
    found = rp.cfa('f =~ x1 + x2 + equal("f=~x2")*x3 + x4', pupils).coefficients()["estimate"]
    assert_close([*found, found[2] ** 2], by_label, rtol=1e-6)


def test_a_model_past_the_limits_is_refused(pupils):
    with pytest.raises(rp.FormulaError, match="at most 100,000 characters"):
        rp.sem("x1 ~ x2" + " " * 100_000, pupils)
    with pytest.raises(rp.FormulaError, match="the limit is 200"):
        rp.sem("\n".join(f"f{at} =~ x1" for at in range(201)), pupils)
    with pytest.raises(rp.FormulaError, match="is not arithmetic"):
        rp.sem("x1 ~ a*x2; d := " + "(" * 900 + "a" + ")" * 900, pupils)


WORDS = "x1 x2 x3 f a b c NA t1 start label exp system out 'q()' 1 0 .5 1e3 =~ ~ ~~ | := == >"
PIECES = [*WORDS.split(), "`a b`", *'++*-/^(),:?;\n#`"\\${é\0']
MODEL = "f =~ x1 + a * x2 + start ( 1 ) * x3 \n x4 ~ b * f ; c := exp ( a ) * b ; a > 0"
SOUND = MODEL.split(" ")
EDITS = st.lists(st.tuples(st.integers(0, len(SOUND)), st.integers(0, 1), st.sampled_from(PIECES)))
CALLS = re.compile(r"([\w.]+)\(")


def edited(edits):
    words = list(SOUND)
    for at, replaced, piece in edits[:3]:
        words[at : at + replaced] = [piece]
    return " ".join(words)


TEXTS = EDITS.map(edited) | st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join)


@settings(max_examples=1500)
@given(TEXTS | st.text(max_size=30))
def test_any_text_is_refused_or_written_anew_with_only_known_calls(pupils, text):
    try:
        model = read_model(text)
        roles = meaning.roles_of(model, rp.data.Source(pupils))
        frame = rp.data.Source(pupils).snapshot(roles.observed)
        written = Writer(model, roles, Variables({}, {}, []), None, frame).model()
    except rp.InputError:
        return
    assert re.fullmatch(r"(?:[\w.+*/^(),:;=~|<> -]|'')+", written, re.ASCII)
    assert set(CALLS.findall(written)) <= {"c", "start", "exp"}
    assert read_model(model.text).text == model.text


@settings(max_examples=100)
@given(EDITS.map(edited))
def test_no_edit_of_a_model_gives_a_raw_error(pupils, text):
    try:
        with quietly():
            table = rp.sem(text, pupils).coefficients()
    except rp.InputError:
        return
    assert len(table)
