"""Additive models, against tests/oracle/wrapped.R and the traps' known values."""

import random

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from support import assert_close, cell, data, oracle, printed, quietly, repairing, warning

import rparity as rp

BOTH = ["estimate", "std_error"]
FORMULA = "Ozone ~ half + s(Wind, by = half, k = 5) + s(Temp)"


def agrees(table, key):
    assert_close(table, oracle("wrapped")[key], 1e-7)


@pytest.fixture(scope="module")
def air():
    rows = data("airquality")
    return rows.assign(half=np.where(rows["Day"] > 15, "late", "early"))


@pytest.fixture(scope="module")
def counts(air):
    with quietly():
        return rp.gam(FORMULA, air, family="nb")


def explained(fit):
    return 100 * fit.glance()["deviance_explained"][0]


def test_the_tables_of_smooths(counts):
    agrees(counts.smooths().iloc[:, 1:], "smooths")
    assert list(counts.smooths()["term"]) == ["s(Wind):halfearly", "s(Wind):halflate", "s(Temp)"]
    agrees(counts.glance()["theta"], "theta")
    agrees(counts.concurvity().iloc[:, 1:], "concurvity")
    agrees(counts.k_check(seed=7).iloc[:, 1:], "k")


def test_the_first_row_of_concurvity_is_the_intercept_s(counts):
    first = counts.concurvity().iloc[0]
    assert first["term"] == "(Intercept)"
    agrees(first["worst"], "intercept explained")


def test_the_other_arguments(air):
    with quietly():
        fits = [rp.gam(f"Ozone ~ {x} + s(Temp)", air, method="ML") for x in ("Wind", "s(Wind)")]
        agrees(rp.anova(*fits).iloc[1][["df", "statistic", "p_value"]], "nested")
        selected = rp.gam("Ozone ~ s(Wind) + s(Day)", air, select=True, gamma=1.4)
        agrees(selected.smooths()["edf"], "selected")
        fast = rp.bam("Ozone ~ te(Wind, Temp, k = 4) + half", air, discrete=True)
        agrees(fast.predict(air.head(4))[BOTH], "discrete")
        agrees(rp.gam("Ozone ~ half + s(Wind)", air, contrasts="sum").coefficients()[BOTH], "sum")
    with repairing("weight zero"):
        fit = rp.gam("Ozone ~ s(Wind)", air.assign(w=1.0 * (air["Day"] > 3)), weights="w")
    agrees(fit.coefficients()[BOTH], "positive weights")


def test_a_likelihood_ratio_has_the_larger_fit_s_dispersion_in_either_order(air):
    rows = air.dropna().iloc[:, ::-1]  # The outcome then has another alias in each fit.
    with quietly():
        fits = [rp.gam(f"Ozone ~ {terms}", rows) for terms in ("s(Wind)", "s(Wind) + s(Temp)")]
    for pair in (fits, fits[::-1]):
        agrees(rp.anova(*pair, test="LR").iloc[1][["statistic", "p_value"]], "likelihood ratio")


def test_fits_with_as_many_coefficients_are_compared_in_one_order(air):
    rows = air.dropna()
    with quietly():
        fits = [rp.gam(f"Ozone ~ {x}", rows) for x in ("s(Wind)", "s(Wind, k = 9) + Temp")]
        pd.testing.assert_frame_equal(rp.anova(*fits), rp.anova(*fits[::-1]))


@pytest.mark.parametrize("factors", ["wool, tension", "tension, wool"])
def test_discrete_random_effects_go_to_their_own_cells(factors):
    looms = data("warpbreaks")
    fit = rp.bam(f"breaks ~ s({factors}, bs = 're')", looms, discrete=True)
    agrees(fit.predict(looms)[BOTH], factors)
    agrees(fit.predict()[BOTH], factors)
    (term,) = fit.smooths()["term"]
    effects = fit.curves(term).set_index("level")["estimate"]
    cells = looms[term[2:-1].split(",")].astype(str).agg(":".join, axis=1)
    intercept = cell(fit.coefficients(), "(Intercept)")
    assert_close(effects[cells] + intercept, oracle("wrapped")[factors][:54], 1e-7)


@pytest.mark.parametrize(
    ("term", "cause"),
    [
        ("s(x, by = id)", "500 curves, and the limit is 100"),
        ("s(x, id, bs = 'fs')", "over 3,000 coefficients"),
        ("s(id, g, bs = 're')", "over 3,000 coefficients"),
        ("te(x, id, bs = c('cr', 're'), k = c(8, 5))", "over 3,000 coefficients"),
    ],
)
def test_a_smooth_of_too_many_groups_is_refused(term, cause):
    at = np.arange(6000)
    rows = pd.DataFrame({"y": np.sin(at), "x": at, "id": at % 500, "g": at % 7})
    with pytest.raises(rp.DataError, match=cause):
        rp.gam(f"y ~ {term}", rows.astype({"id": "category", "g": "category"}))


@pytest.mark.parametrize(
    ("model", "options"), [(rp.gam, {}), (rp.bam, {}), (rp.bam, {"discrete": True})]
)
def test_an_empty_cell_is_refused(air, model, options):
    rows = air.query("Month < 9 or half == 'early'")
    formula = "Ozone ~ factor(Month) * half + s(Wind)"
    with pytest.raises(rp.DataError, match=r"Not estimable.*'factor\(Month\)9:halflate'"):
        model(formula, rows, **options)


def test_step_can_drop_a_factor_that_has_contrasts(air):
    with quietly():
        fit = rp.gam("Ozone ~ half + s(Wind) + s(Temp)", air, contrasts="sum")
        stepped = rp.step(fit, criterion="bic").fit
    assert "half" not in stepped.formula


def test_a_factor_by_needs_its_main_effect():
    plants = data("CO2")
    with warning(r"s\(conc\) by Type is centred.*Add the term Type"):
        alone = rp.gam("uptake ~ s(conc, by = Type, k = 5)", plants, method="REML")
    assert explained(alone) == printed("43.5")
    assert "Caution: a smooth term" in rp.apa(alone)
    formula = "uptake ~ Type + s(conc, by = Type, k = 5)"
    as_text = plants.assign(Type=plants["Type"].astype(object))
    assert explained(rp.gam(formula, as_text, method="REML")) == printed("79.8")
    with warning("first of the ordered levels has no curve"):
        rp.gam(formula, plants.assign(Type=plants["Type"].cat.as_ordered()))
    with warning("by Type is one curve multiplied"):
        rp.gam(formula, plants.assign(Type=plants["Type"].cat.codes + 1))


def test_too_small_a_basis_is_named():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=400)
    rows = pd.DataFrame({"x": x, "y": np.sin(12 * np.pi * x) + rng.normal(0, 0.3, 400)})
    with warning(r"pattern along 's\(x\)'.*Double `k`"):
        rp.gam("y ~ s(x)", rows)
    fitted = rp.gam("y ~ s(x, k = 40)", rows).augment()["fitted"]
    assert np.std(fitted - np.sin(12 * np.pi * x)) < 0.1
    with pytest.raises(rp.DataError, match=r"s\(conc\) has only 7 different values.*k = 7"):
        rp.gam("uptake ~ s(conc)", data("CO2"))


def test_random_effects_need_a_factor_and_are_excluded_by_name():
    sleep, formula = data("lme4::sleepstudy"), "Reaction ~ Days + s(Subject, bs = 're')"
    fit = rp.gam(formula, sleep, method="REML")
    assert cell(fit.coefficients(), "Days", "std_error") == printed("0.804")
    fifth = sleep.iloc[[5]]
    assert fit.predict(fifth, exclude="s(Subject)")["estimate"].item() == printed("303.7")
    with pytest.raises(rp.InputError, match=r"'Subject', which is not among the terms: 's\("):
        fit.predict(fifth, exclude="Subject")
    numbered = sleep.assign(Subject=sleep["Subject"].astype(int))
    with pytest.raises(rp.DataError, match=r"s\(Subject\) has no factor"):
        rp.gam(formula, numbered)
    with quietly():
        raw = rp.gam(formula, numbered, method="REML", repair=False)
    assert cell(raw.coefficients(), "Days", "std_error") == printed("1.212")


def test_an_offset_counts_in_new_rows():
    rows = data("MASS::Insurance")
    formula = "Claims ~ District + s(log(Holders), k = 4) + offset(log(Holders))"
    with quietly():
        fit = rp.gam(formula, rows, family="poisson")
    assert_close(fit.predict(rows)["estimate"], fit.augment()["fitted"], 1e-8)
    assert_close(rp.avg_predictions(fit)["estimate"], rows["Claims"].mean(), 1e-6)


def test_an_isotropic_smooth_depends_on_units(air):
    with warning(r"s\(Wind,Temp\) .*depends on their units"):
        rp.gam("Ozone ~ s(Wind, Temp)", air)
    with quietly():
        both = [rp.gam("Ozone ~ te(Wind, Temp)", air.eval(f"Wind = Wind * {k}")) for k in (1, 1609)]
    assert explained(both[0]) == pytest.approx(explained(both[1]))
    assert not any("units" in note for note in both[1].warnings)


def test_the_ends_of_a_cycle_and_of_the_data():
    months = np.tile(np.arange(1, 13), 8)
    noise = np.random.default_rng(0).normal(0, 0.1, 96)
    rows = pd.DataFrame({"m": months, "y": np.sin(np.pi * months / 6) + noise})
    with warning(r"makes 1 and 12 one point.*\[0.5, 12.5\] for m"):
        rp.gam("y ~ s(m, bs = 'cc')", rows)
    fit = rp.gam("y ~ s(m, bs = 'cc')", rows, knots={"m": [0.5, 12.5]})
    assert fit.predict(rows.iloc[[0, 11]])["estimate"].tolist() == pytest.approx([0.5, 0], abs=0.08)
    beyond = rp.gam("accel ~ s(times)", data("MASS::mcycle")).predict(
        pd.DataFrame({"times": [100]})
    )
    assert beyond["extrapolated"].item()


def test_a_term_that_separates_is_not_passed_off_as_zero():
    rows = data("MASS::Pima.tr").eval("sure = (type == 'Yes') & (glu > 150)")
    with warning("Separation.*'sureTRUE'"):
        fit = rp.gam("type ~ s(bmi) + sure", rows, family="binomial")
    assert "not reported" in rp.apa(fit)


def test_no_name_reaches_mgcv(air, tmp_path):
    trap = tmp_path / "ran"
    pieces = [
        "a b",
        "1",
        "~",
        "+",
        "(",
        ")",
        "'",
        '"',
        "\\",
        ",",
        ":",
        "Ж",
        "col1_",
        "s",
        "NA",
        "#",
    ]
    rng = random.Random(1)
    names = [["".join(rng.choices(pieces, k=3)) + str(at) for at in range(3)] for _ in range(6)]
    names.append([f"file.create('{trap}')", f"x+file.create('{trap}')", "by"])
    with quietly():
        expected = rp.gam(FORMULA, air)
        for x, z, g in names:
            quoted = {n: "`" + n.replace("\\", "\\\\") + "`" for n in (x, z, g)}
            formula = (
                f"Ozone ~ {quoted[g]} + s({quoted[x]}, by = {quoted[g]}, k = 5) + s({quoted[z]})"
            )
            rows = air.rename(columns={"Wind": x, "Temp": z, "half": g})
            fit = rp.gam(formula, rows)
            assert_close(fit.smooths()["edf"], expected.smooths()["edf"])
            assert_close(fit.predict(rows)["estimate"], expected.predict(air)["estimate"])
            assert fit.smooths()["term"][2] == f"s({quoted[z]})"
            assert "fit_gam" in fit.r_code()
    assert not trap.exists()


@pytest.mark.parametrize(
    "term",
    [
        "s(Wind, k = Temp)", "s(Wind, k = 'a')", "s(Wind, k = 1e9)", "s(Wind, k = exp(2))",
        "s(Wind, bs = Temp)", "s(Wind, bs = 'x(1)')", "s(Wind, xt = 1)", "s(Wind, sp = 1)",
        "s('Wind')", "s(k = 3)", "s(Wind + Temp)", "s(Wind, by = 'half')", "s(scale(Wind))",
        "s(Wind, m = system('true'))", "s(s(Wind))", "I(s(Wind))", "s(Wind):Temp", ".",
        "te(Wind, Temp, k = c(100, 100))", "s(Wind, 5)",
    ],
)  # fmt: skip
def test_a_smooth_takes_only_columns_and_known_literals(air, term):
    with pytest.raises(rp.FormulaError):
        rp.gam(f"Ozone ~ {term}", air)


def test_it_is_written_up_with_its_smooths(counts, tmp_path):
    with quietly():
        assert "For the smooth s(Temp), edf" in rp.apa(counts)
        page = counts.report(tmp_path / "gam.html").read_text("utf-8")
    assert all(text in page for text in ("Smooth terms", "Basis dimension", "Concurvity"))
    ax = rp.plot_smooth(counts, "s(Wind)")
    assert_close(ax.lines[1].get_ydata(), counts.curves("s(Wind):halflate")["estimate"])
    assert ax.get_xlabel() == "Wind"
    plt.close("all")


def test_fewer_contrasts_than_the_levels_allow_give_the_model_that_lm_fits():
    rows, trend = data("warpbreaks"), {"tension": {"trend": {"L": -1, "M": 0, "H": 1}}}
    found, linear = (f("breaks ~ tension", rows, contrasts=trend) for f in (rp.gam, rp.lm))
    assert_close(found.coefficients()[BOTH], linear.coefficients()[BOTH], 1e-8)


def test_rows_of_no_trials_are_left_out_as_those_of_weight_zero_are():
    rows = data("lme4::cbpp").assign(order=range(56))
    idle = rows.head(9).assign(incidence=0, size=0, order=range(60, 69))
    formula = "cbind(incidence, size - incidence) ~ s(order, k = 4)"
    with repairing():
        fit = rp.gam(formula, pd.concat([rows, idle], ignore_index=True), family="binomial")
    without = rp.gam(formula, rows, family="binomial")
    assert_close(fit.coefficients()[BOTH], without.coefficients()[BOTH], 1e-8)
