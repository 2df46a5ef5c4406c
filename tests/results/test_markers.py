"""Markers are planted in the rows outside a subset, and nothing that can be sent on has them.

The models come from the contract's cases, which every declared model must have.
"""

import base64
import inspect
import json
import pickle
import re
import struct

import numpy as np
import pandas as pd
import pytest
from contract import cases
from pandas.testing import assert_frame_equal
from support import assert_close, data, results_of_script, warning

import rparity as rp
from rparity.requests import run_request

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")
TEXT, NUMBER = "Zq7withdrew", 7_900_123
CONSENT = "consent == 'yes'"
SPELLINGS = [
    *(TEXT.encode(encoding) for encoding in ("utf-8", "utf-16-le", "utf-32-le")),
    *(struct.pack(layout, NUMBER) for layout in ("<d", ">d", "<f", "<i", ">i")),
    *(form.format(NUMBER).encode() for form in ("{}", "{:,}", "{:.6e}", "{:.4e}")),
]
MODELS = {model.function: model for model in reversed(cases.models())}


def markers_in(content):
    content = content.encode() if isinstance(content, str) else content
    found = [spelling for spelling in SPELLINGS if spelling in content]
    embedded = re.findall(rb"base64,([\w+/=]+)", content)
    return found + [each for part in embedded for each in markers_in(base64.b64decode(part))]


def assert_clean(folder, results):
    """Writes every output of the results, and searches them with all else in the folder."""
    (folder / "results.pickle").write_bytes(pickle.dumps(results))
    (folder / "script.R").write_text(rp.r_code(results), "utf-8")
    rp.export(results, folder / "export")
    rp.record(results, folder / "reference.json", data=True, seeds=0)
    page = rp.report(results, folder / "report.html", include_data=True)
    (folder / "page.pickle").write_bytes(pickle.dumps(page))
    assert_clean_files(folder)


def assert_clean_files(folder):
    files = {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert files
    assert {name: found for name, each in files.items() if (found := markers_in(each))} == {}


def with_withdrawn(frame):
    """Three rows more, without consent, that have a marker in every cell and in their labels."""
    marked = {}
    for name, column in frame.items():
        is_number = pd.api.types.is_numeric_dtype(column)
        added = [NUMBER] * 3 if is_number else [f"{TEXT} {name}"] * 3
        values = [*added[:1], *column, *added[1:]]
        if isinstance(column.dtype, pd.CategoricalDtype):
            values = pd.Categorical(values, [added[0], *column.cat.categories], column.cat.ordered)
        marked[name] = values
    marked["consent"] = [TEXT, *["yes"] * len(frame), TEXT, None]
    marked["unused"] = pd.Categorical([TEXT] * len(marked["consent"]))
    table = pd.DataFrame(marked, [TEXT, *map(str, frame.index), f"{TEXT} 2", f"{TEXT} 3"])
    # As a Stata or SPSS file leaves them.
    coded = {name: {"9": table[name].iloc[0]} for name in table.select_dtypes("category")}
    table.attrs = {"labels": {"unused": TEXT}, "value_labels": coded}
    return table


def with_ids(frame, model):
    """Whatever takes clusters gets ids that are markers, in every row."""
    takes = inspect.signature(getattr(rp, model.function)).parameters
    ids = [f"{TEXT} ward {at % 20}" for at in range(len(frame))]
    if "cluster" in takes:
        inexact = {"method": "efron"} if model.function == "clogit" else {}
        return frame.assign(ward=ids), model.arguments | inexact | {"cluster": "ward"}
    return frame, model.arguments


def marked_case(model):
    """`.` would take in the consent. A spline keeps its edge, and a marker ruins a polynomial."""
    frame = model.frame()
    outcome, terms = model.formula.split(" ~ ")
    terms = " + ".join(frame.columns.drop(outcome)) if terms == "." else terms
    frame, arguments = with_ids(with_withdrawn(frame), model)
    formula = f"{outcome} ~ " + re.sub(r"(ns|poly)\((\w+), \d\)", r"scale(\2)", terms)
    return frame, rp.Model(getattr(rp, model.function), formula, subset=CONSENT, **arguments)


def revived(result):
    return pickle.loads(pickle.dumps(result))


def test_every_model_is_searched():
    assert MODELS.keys() == cases.of_a_formula()


def test_the_search_finds_what_is_planted(tmp_path):
    fit = rp.lm("breaks ~ tension", with_withdrawn(data("warpbreaks")))
    saved = fit.save(tmp_path / "fit.json").read_bytes()
    for content in (saved, pickle.dumps(fit), fit.r_code(), rp.report(fit, include_data=True).html):
        assert len(markers_in(content)) >= 2


@pytest.mark.parametrize("case", MODELS.values(), ids=str)
def test_no_output_of_a_model_has_an_excluded_row(case, tmp_path):
    frame, model = marked_case(case)
    fit = model.fit(frame)
    assert fit.provenance.rows_dropped == (0, 3, len(frame) - 2, len(frame) - 1)
    loaded = rp.load(fit.save(tmp_path / "fit.json"))
    assert_frame_equal(loaded.coefficients(), fit.coefficients(), check_exact=True)
    many = rp.fit_many(model, frame)
    (tmp_path / "many.pickle").write_bytes(pickle.dumps(many))
    (tmp_path / "many.R").write_text(many.r_code(), "utf-8")
    assert_frame_equal(revived(many).glance(), many.glance())
    assert_clean(tmp_path, {"fit": fit})


@pytest.fixture
def looms():
    rows = data("warpbreaks").assign(x=np.arange(54) % 7, site=["north", "south"] * 27)
    frame = with_withdrawn(rows.assign(many=(rows["breaks"] > 26).astype(int)))
    return frame.assign(ward=[f"{TEXT} {at % 9}" for at in range(57)])


def test_follow_ups_take_no_other_column_of_those_rows(looms, tmp_path):
    fit = rp.lm("breaks ~ tension", looms, subset=CONSENT, weights="x")
    results = {
        "wider": fit.update(". ~ . + wool"),
        "robust": fit.coefficients(cluster="ward"),
        "by": rp.avg_predictions(fit, by="site"),
        "means": rp.emmeans(fit, "tension"),
        "influence": rp.influence(fit),
        "roc": rp.roc(rp.glm("many ~ x", looms, family="binomial", subset=CONSENT)),
    }
    assert_clean(tmp_path, results)


def test_a_request_writes_nothing_of_those_rows(looms, tmp_path):
    looms.to_parquet(tmp_path / "looms.parquet")
    (tmp_path / "request.yaml").write_text(
        "version: 1\ndata: {path: looms.parquet}\nsteps:\n"
        f"  model: {{call: lm, formula: breaks ~ tension + x, subset: {CONSENT}}}\n"
        f"  each: {{call: lm, formula: breaks ~ x, by: site, subset: {CONSENT}}}\n"
    )
    run = run_request(tmp_path / "request.yaml")
    run.write(tmp_path / "out")
    (tmp_path / "out/run.pickle").write_bytes(pickle.dumps(run))
    assert_clean_files(tmp_path / "out")


@pytest.mark.parametrize("function", [rp.polr, rp.clm, rp.multinom])
def test_no_warning_names_a_level_of_those_rows(looms, function, tmp_path):
    fit = function("tension ~ wool + factor(site)", looms, subset=CONSENT)
    fit.save(tmp_path / "fit.json")
    assert_clean(tmp_path, {"fit": fit})


def test_every_type_of_column_and_index_loses_those_rows(tmp_path):
    is_out = np.arange(12) % 4 == 0
    numbers = np.where(is_out, NUMBER, np.arange(12) ** 2 % 7)
    texts = np.where(is_out, TEXT, ["a", "b", "b"] * 4)
    columns = [
        *(
            pd.Series(numbers, dtype=kind)
            for kind in ("int32", "Int64", "float32", "int64[pyarrow]")
        ),
        *(pd.Series(texts, dtype=kind) for kind in (object, "string[pyarrow]", "category")),
        pd.Series(numbers.astype("datetime64[s]")),
        pd.Series(numbers.astype("datetime64[s]")).dt.tz_localize("UTC"),
        pd.Series(numbers.astype("timedelta64[s]")),
        pd.Series(numbers > 2),
    ]
    for column in columns:
        frame = pd.DataFrame({"y": np.sin(range(12)), "x": column, "out": is_out})
        for index in ("x", ["x", "y"]):
            fit = rp.lm("y ~ x", frame.set_index(index, drop=False), subset="!out")
            assert markers_in(pickle.dumps(fit) + fit.save(tmp_path / "f.json").read_bytes()) == []
            again = revived(fit).update(". ~ .", data=frame.set_index(index, drop=False))
            for each in (again, revived(fit).update(". ~ ."), rp.load(tmp_path / "f.json")):
                assert_frame_equal(each.coefficients(), fit.coefficients())


def test_a_survey_keeps_of_those_rows_only_its_design(tmp_path):
    schools = data("survey::apiclus1")[["api00", "ell", "stype", "dnum", "pw"]]
    marked = with_withdrawn(schools).assign(pw=30.0)
    marked["dnum"] = [f"{TEXT} {at}" for at in marked["dnum"]]
    domain = rp.svydesign(marked, ids="dnum", weights="pw").subset(CONSENT)
    fit = rp.svyglm("api00 ~ ell + stype", domain)
    loaded = rp.load(fit.save(tmp_path / "fit.json"))
    mean = rp.svymean("api00", domain, by="stype")
    assert_clean(tmp_path, {"design": domain, "fit": fit, "mean": mean})
    code = """design <- subset(survey::svydesign(~dnum, weights = ~pw, data = d), consent == 'yes')
        survey::SE(survey::svyglm(api00 ~ ell + stype, design))"""
    expected = rp.evaluate_r(code, {"d": marked})["result"]["estimate"]
    for each in (fit, loaded):
        assert_close(each.coefficients()["std_error"], expected)
    narrower = (each.subset("stype == 'E'") for each in (domain, revived(domain)))
    assert_frame_equal(*(rp.svymean("api00", each) for each in narrower))


def test_many_fits_hold_no_excluded_row_or_group_and_no_raw_id(tmp_path):
    rows = data("survival::veteran")
    frame = with_withdrawn(rows.assign(arm=rows["trt"].map({1: "a", 2: "b"})))
    frame.loc[f"{TEXT} 2", "arm"] = "a"
    frame["ward"] = [f"{TEXT} {at % 30}" for at in range(len(frame))]
    model = rp.Model(rp.coxph, "Surv(time, status) ~ scale(age)", cluster="ward", subset=CONSENT)
    many = rp.fit_many(model, frame, by="arm")
    assert_clean(tmp_path, {"many": many})
    alone = model.fit(frame[frame["arm"] == "a"]).coefficients()
    assert_frame_equal(revived(many)["a"].coefficients(), alone)
    assert_frame_equal(revived(revived(many)).coefficients(level=0.9), many.coefficients(level=0.9))
    unrestricted = rp.Model(rp.coxph, "Surv(time, status) ~ age", cluster="ward")
    assert markers_in(pickle.dumps(rp.fit_many(unrestricted, frame.iloc[1:-2], by="arm"))) == []


def test_each_of_many_models_keeps_only_its_own_rows(looms):
    looms = looms.assign(breaks=looms["breaks"].clip(upper=99)).reset_index(drop=True)
    models = [rp.Model(rp.lm, "breaks ~ 1"), rp.Model(rp.lm, "breaks ~ x", subset=CONSENT)]
    many = rp.fit_many(models, looms)
    assert markers_in(pickle.dumps(many)) == []
    assert revived(many).glance()["n_obs"].tolist() == [57, 54]


def test_repeated_measures_name_no_subject(tmp_path):
    rows = data("nlme::Orthodont")
    rows["Subject"] = TEXT + rows["Subject"].astype(str)
    complete = rows.iloc[4:]
    rows.iloc[:4, rows.columns.get_loc("distance")] = [NUMBER, NUMBER, NUMBER, np.nan]
    with warning("1 of the 27 subjects"):
        found = rp.repeated_anova(rows, "distance", "Subject", "age", "Sex")
    assert found.provenance.rows_dropped == (0, 1, 2, 3)
    assert_clean(tmp_path, {"anova": found})
    alone = rp.repeated_anova(complete, "distance", "Subject", "age", "Sex")
    assert_frame_equal(found.tests(), alone.tests())


OF_EVERY_ROW = [
    "scale(hp) + poly(wt, 2)",
    "ns(hp, 3) + bs(wt, 4)",
    "I(hp - mean(hp - mean(hp)) - median(hp)) + I(scale(wt, TRUE, FALSE)^2) + I(qsec / sd(qsec))",
    "cut(hp, 3) + cut(wt, quantile(wt), include.lowest = TRUE) + factor(carb)",
]


@pytest.mark.parametrize("terms", OF_EVERY_ROW)
def test_a_term_of_every_row_is_r_s_without_those_rows(terms, tmp_path):
    cars, condition = data("mtcars"), "disp < median(disp) * 1.6 & !is.na(hp)"
    fit = rp.lm(f"mpg ~ {terms}", cars, subset=condition)
    code = f"""ns <- splines::ns; bs <- splines::bs
        fit <- lm(mpg ~ {terms}, d, subset = {condition})
        list(estimates = coef(fit), fitted = unname(fitted(fit)))"""
    expected = {name: t["estimate"] for name, t in rp.evaluate_r(code, {"d": cars}).items()}
    is_out = cars["disp"] >= cars["disp"].median() * 1.6
    path = fit.save(tmp_path / "fit.json")
    for column in json.loads(path.read_text("utf-8"))["data"]["columns"]:
        assert pd.isna(column["values"]).tolist() == is_out.tolist()
    for each in (fit, rp.load(path), revived(fit).update(". ~ .")):
        assert_close(each.coefficients()["estimate"], expected["estimates"], 1e-9)
        assert_close(each.predict(cars[~is_out].head(3))["estimate"], expected["fitted"][:3], 1e-9)
    other = rp.lm(f"mpg ~ {terms}", cars[~is_out])
    from_r = results_of_script(rp.export({"a": fit, "b": other}, tmp_path / "export"))
    assert_close(from_r["a/estimate"], expected["estimates"], 1e-9)
    assert_close(from_r["b/estimate"], other.coefficients()["estimate"])


@pytest.mark.parametrize("case", MODELS.values(), ids=str)
def test_every_model_scales_by_the_rows_that_r_does(case):
    frame = case.frame()
    frame["u"] = np.sin(np.arange(len(frame)) ** 2) + 3 * (np.arange(len(frame)) == 5)
    frame["kept"] = np.arange(len(frame)) != 5
    # nlme takes the subset first.
    rows = frame["kept"] & frame[case.gappy].notna() if case.function == "gls" else slice(None)
    frame["z"] = (frame["u"] - frame["u"][rows].mean()) / frame["u"][rows].std()
    outcome, terms = case.formula.split(" ~ ")
    terms = case.gappy if terms == "." else terms
    scaled, by_hand = (
        getattr(rp, case.function)(
            f"{outcome} ~ {z} + {terms}", frame, subset="kept", **case.arguments
        )
        for z in ("scale(u)", "z")
    )
    assert_close(scaled.coefficients()["estimate"], by_hand.coefficients()["estimate"], 1e-4, 1e-7)


def test_a_term_that_needs_those_rows_says_so_and_stays_r_s():
    cars = data("mtcars")
    for term in ("splines::ns(hp, 2)", "as.numeric(factor(carb))"):
        with warning("hold '(hp|carb)' of the rows outside the subset"):
            fit = rp.lm(f"mpg ~ {term}", cars, subset="carb != 2")
        expected = rp.evaluate_r(f"coef(lm(mpg ~ {term}, d, carb != 2))", {"d": cars})["result"]
        assert_close(revived(fit).update(". ~ .").coefficients()["estimate"], expected["estimate"])


def test_a_new_term_of_every_row_needs_the_table_again():
    cars = data("mtcars")
    fit = revived(rp.lm("mpg ~ hp", cars, subset="am == 1"))
    with pytest.raises(rp.DataError, match=r"scale\(hp\) from every row.*`data=`"):
        fit.update(". ~ scale(hp)")
    slope = fit.update(". ~ scale(hp)", data=cars).coefficients()["estimate"][1]
    assert slope == pytest.approx(fit.coefficients()["estimate"][1] * cars["hp"].std())


def test_a_pooled_fit_says_that_it_holds_them(tmp_path):
    imputed = rp.mice(data("mice::nhanes"), m=2, maxit=1)
    fit = rp.pool(rp.Model(rp.lm, "chl ~ scale(bmi)", subset="age < 3"), imputed)
    with warning("holds the rows outside the subset"):
        path = fit.save(tmp_path / "fit.json")
    assert_frame_equal(rp.load(path).coefficients(), fit.coefficients())
