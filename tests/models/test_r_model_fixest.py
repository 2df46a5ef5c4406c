"""An added package through `r_model`: fixest's published numbers, its traps, and hostile text."""

import random
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from support import assert_close, cell, data, lacking, printed, quietly, warning

import rparity as rp
from rparity.script import rcode

# Each would create the file `@` if a package evaluated it, alone or pasted into other code.
PAYLOADS = [
    "{file.create('@')}",
    ".[file.create('@')]",
    "file.create('@')",
    "a`+file.create('@')+`b",
    'a"+file.create("@")+"',
    "a);file.create('@');(b",
    "x\nfile.create('@')",
    "'@' |> file.create()",
]
PADDING = ["", " ", "x", "é", "\\", "`", "{", "::", "alias1_", "%", "#"]


@pytest.fixture(scope="module", autouse=True)
def _fixest():
    try:
        rp.install("fixest")
    except rp.SetupError as error:
        lacking(str(error))


def feols(formula, rows, **arguments):
    return rp.r_model("fixest::feols", formula, rows, **arguments)


def test_the_published_numbers_come_out(cli):
    finished = cli("verify", "--section", "fixest")
    assert (finished.status, "25 of 25 passed" in finished.out) == (0, True), finished.out


def test_the_kind_of_standard_errors_and_the_outcome_are_stated():
    panel = data("fixest::base_did")
    assert "IID, not clustered" in repr(feols("y ~ x1 | id", panel))
    fit = feols("y ~ x1 | period + id", panel, vcov="cluster")
    assert "Standard errors are clustered by period" in str(rp.model_table(fit))
    assert "t(9) = " in rp.apa(fit)
    assert any(line.startswith("r-fixest=") for line in fit.provenance.added_packages)
    assert f"fixest {fit.provenance.packages['fixest']}" in rp.report(fit).html
    assert "fixest" in rp.citation(fit)["package"].tolist()
    assert "r-fixest=" in str(rp.record(fit, seeds=0).steps["result"])
    demand = feols("qty ~ t | price ~ speed2 + wave2", data("fixest::fulton"))
    assert "fitted to qty (N = 97)" in rp.apa(demand)


def test_the_traps_that_the_guide_names():
    """The figures are those of plain R."""
    panel, cohorts = data("fixest::base_did"), data("fixest::base_stagg")
    with warning("collinear with other terms: 'period::10:treat'"):
        table = feols("y ~ x1 + i(period, treat) | id + period", panel).coefficients()
    assert cell(table, "period::1:treat") == printed("-8.01")
    with warning("collinear with other terms: 'x1'"):
        feols("y ~ x1 + treat:post | id + period", panel.assign(x1=panel["x1"] * 1e-7))
    singles = feols("mpg ~ wt | carb", data("mtcars"), vcov="cluster")
    assert data("mtcars")["carb"].iloc[list(singles.provenance.rows_dropped)].tolist() == [6, 8]
    assert feols("mpg ~ wt | carb", data("mtcars"), fixef_rm="none").provenance.rows_used == 32
    dummy = feols("y ~ x1 + I(time_to_treatment >= 0) | id + year", cohorts)
    assert dummy.coefficients()["estimate"][1] == printed("-3.68")
    cohorts["year_treated"] = cohorts["year_treated"].where(cohorts["year_treated"] < 100)
    with quietly():
        fit = feols("y ~ x1 + sunab(year_treated, year) | id + year", cohorts)
    assert fit.evaluate_r("aggregate(fit, 'att')")["Estimate"][0] == printed("-3.59")
    with pytest.raises(rp.InputError, match=r"method of vcov\(\)"):
        fit.vcov()
    with warning("no prediction for some rows"):
        feols("y ~ x1 | id", panel).predict(panel.head(1).assign(id=-1))
    with pytest.raises(rp.InputError, match="one model at a time"):
        feols("c(y, x1) ~ treat", panel)


def test_a_pattern_for_labels_that_have_aliases_is_refused():
    rows = data("mtcars").assign(g=np.resize(["Retail (food)", "Retail other", "Mining"], 32))
    for term in ('keep = "@Retail"', 'ref = "Retail"', 'bin = list(R = "@Retail")'):
        with pytest.raises(rp.DataError, match="reads the labels of 'g'"):
            feols(f"mpg ~ i(g, {term})", rows)
    with pytest.raises(rp.DataError, match="only by an alias"):
        feols('mpg ~ ..("^d")', rows.rename(columns={"disp": "disp (in)"}))
    table = feols('mpg ~ i(g, ref = "Retail (food)")', rows).coefficients()
    assert_close(table["estimate"][0], rows["mpg"][::3].mean())


def test_follow_ups_keep_the_degrees_of_freedom_of_the_clusters():
    air, by_month = data("airquality"), {"vcov": rp.r("~ Month")}
    means = rp.emmeans(feols("Temp ~ Wind", air, **by_month), "Wind").means()
    assert means["df"].tolist() == [4]
    with pytest.raises(rp.InputError, match="absorbed effects"):
        rp.emmeans(feols("Temp ~ Wind | Day", air, **by_month), "Wind")
    model = rp.Model(rp.r_model, "fixest::feols", "Temp ~ Wind", **by_month)
    with quietly():
        pooled = rp.pool(model, rp.mice(air, m=3))
        # Barnard and Rubin's, where neither variable was imputed.
        assert pooled.coefficients()["df"][1] == pytest.approx(4 * 5 / 7, rel=1e-3)
        assert pooled.coefficients(repair=False)["df"][1] > 140


def test_instruments_and_absorbed_effects_are_stated_and_have_no_slopes():
    cars = data("mtcars").rename(columns={"cyl": "n cyl"})
    fit = feols("mpg ~ qsec | `n cyl` | wt ~ disp", cars)
    stated = "Absorbed fixed effects: n cyl. Instrumented: wt. Instruments: disp."
    assert stated in str(rp.model_table(fit))
    fit = feols("mpg ~ qsec | cyl | wt ~ disp", data("mtcars"))
    slopes = rp.avg_slopes(fit)
    assert slopes["term"].tolist() == ["wt", "qsec"]
    assert_close(slopes["estimate"], fit.coefficients()["estimate"], rtol=1e-6)
    with pytest.raises(rp.InputError, match="'disp' has no coefficient"):
        rp.avg_slopes(fit, "disp")
    assert feols("Temp ~ Ozone | Month", data("airquality"), lean=True).provenance.rows_used == 116


def hostile(names, labels):
    """The second column and the last level repeat the fixed effects, and so are reported."""
    rng = np.random.default_rng(1)
    unit = np.arange(60) % 6
    g = np.where(unit == 0, 2, rng.integers(0, 2, 60))
    rows = pd.DataFrame({"y": rng.normal(size=60), "unit": unit, names[0]: rng.normal(size=60)})
    return rows.assign(**{names[1]: unit * 2.0, "g": pd.Categorical.from_codes(g, labels)})


def test_plain_fixest_does_run_such_text(tmp_path):
    payload = PAYLOADS[0].replace("@", str(tmp_path / "ran"))
    with quietly(), suppress(rp.RError):
        code = "coef(fixest::feols(y ~ x + g | unit, d))"
        rp.evaluate_r(code, {"d": hostile(["x", "z"], ["a", "b", payload])})
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize("seed", range(len(PAYLOADS) * 2))
def test_text_in_the_data_never_runs(seed, tmp_path):
    draw, mark = random.Random(seed), tmp_path / "ran"

    def text(at):
        payload = PAYLOADS[(seed + at // 4) % len(PAYLOADS)].replace("@", str(mark))
        padded = draw.choice(PADDING) * (seed >= len(PAYLOADS)) + payload
        return padded + draw.choice(PADDING) * (seed >= len(PAYLOADS)) + " " * at

    labels, names = [text(0), text(1), text(2)], [text(3), text(4)]
    rows, tame = hostile(names, labels), hostile(["x", "z"], ["a", "b", "c"])
    x, z = map(rcode.name, names)
    with quietly():
        for function, formula in [
            ("fixest::feols", "y ~ {x} + {z} + g | unit"),
            ("fixest::feols", "y ~ {x} + i(g) | unit"),
            ("mgcv::gam", "y ~ s({x}, by = g, k = 3) + g"),
        ]:
            fit = rp.r_model(function, formula.format(x=x, z=z), rows)
            table = fit.coefficients()
            expected = rp.r_model(function, formula.format(x="x", z="z"), tame).coefficients()
            assert_close(table["estimate"], expected["estimate"])
            assert any(term.endswith(labels[1]) for term in table["term"])
            fit.summary()
            for ask in (
                lambda: fit.predict(rows.head(3)),  # noqa: B023
                lambda: rp.r_code(rp.anova(fit)),  # noqa: B023
                lambda: rp.emmeans(fit, "g"),  # noqa: B023
                lambda: seed % 4 or rp.avg_comparisons(fit, "g"),  # noqa: B023
            ):
                with suppress(rp.InputError):
                    ask()
        with pytest.raises(rp.RError):
            feols(f"y ~ {z} | unit", rows)
        with suppress(rp.InputError):
            feols("y ~ g | unit", rows.astype({"g": str})).predict(rows.assign(g=text(5)))
        assert rp.r_test("stats::kruskal.test", f"{x} ~ g", rows)["df"][0] == 2
    assert not mark.exists()
