"""Marginal means where emmeans alone would mislead, and bad input."""

import contextlib

import numpy as np
import pandas as pd
import pytest
from support import assert_close, data, quietly, repairing

import rparity as rp


def test_a_centred_predictor_keeps_the_datas_mean():
    fit = rp.lm("mpg ~ I(wt - mean(wt))", data("mtcars"))
    with repairing("from the grid"):
        means = rp.emmeans(fit, "wt", at={"wt": [2, 3]}).means()
    line = np.polyfit(data("mtcars")["wt"], data("mtcars")["mpg"], 1)
    assert_close(means["estimate"], np.polyval(line, [2, 3]))


@pytest.mark.parametrize(
    "outcome", ["log(breaks / 2)", "log(breaks, 10)", "I(breaks^2)", "log(breaks + breaks)"]
)
def test_an_outcome_that_cannot_be_transformed_back(outcome):
    fit = rp.lm(f"{outcome} ~ wool", data("warpbreaks"))
    with quietly():
        means = rp.emmeans(fit, "wool", scale="response")
    assert "cannot be transformed back" in means.warnings[-1]
    assert_close(means.means()["estimate"], fit.coefficients()["estimate"].cumsum())


@pytest.mark.parametrize("outcome", ["log(breaks + 1)", "log(1 + breaks)", "log1p(breaks)"])
def test_a_shifted_outcome_is_transformed_back(outcome):
    looms = data("warpbreaks")
    with repairing("guesses the inverse") if "1 +" in outcome else contextlib.nullcontext():
        means = rp.emmeans(rp.lm(f"{outcome} ~ wool", looms), "wool", scale="response").means()
    assert_close(
        means["estimate"], np.expm1(np.log1p(looms["breaks"]).groupby(looms["wool"]).mean())
    )


def test_a_power_link_is_undone():
    looms = data("warpbreaks")
    fit = rp.glm("breaks ~ wool", looms, family="poisson", link=0.3)
    with pytest.warns(rp.RWarning, match="for the identity"):
        means = rp.emmeans(fit, "wool", scale="response").means()
    assert_close(means["estimate"], looms.groupby("wool")["breaks"].mean(), rtol=1e-7)


@pytest.mark.parametrize(
    ("name", "forward", "back"),
    [
        ("log", np.log, np.exp),
        ("log2", np.log2, np.exp2),
        ("log10", np.log10, lambda eta: 10**eta),
        ("log1p", np.log1p, np.expm1),
        ("sqrt", np.sqrt, np.square),
    ],
)
def test_a_shifted_outcome_under_a_link(name, forward, back):
    looms = data("warpbreaks")
    fit = rp.glm(f"{name}(breaks + 2) ~ wool", looms, family="Gamma", link="log")
    with repairing("guesses the inverse"):
        means = rp.emmeans(fit, "wool", scale="response")
    eta = rp.emmeans(fit, "wool").means()
    expected = back(forward(looms["breaks"] + 2).groupby(looms["wool"]).mean()) - 2
    assert_close(means.means()["estimate"], expected, rtol=1e-7)
    slope = (back(np.exp(eta["estimate"] + 1e-6)) - back(np.exp(eta["estimate"] - 1e-6))) / 2e-6
    assert_close(means.means()["std_error"], slope * eta["std_error"], rtol=1e-6)
    difference = means.contrasts(differences=True)["estimate"]
    assert_close(difference, expected["A"] - expected["B"], rtol=1e-6)


def test_the_event_is_the_fits_own():
    pima = data("MASS::Pima.tr").assign(older=lambda d: d["age"] > 30)
    fit = rp.glm("factor(type) ~ older", pima, family="binomial", event="No")
    means = rp.emmeans(fit, "older", scale="response").means()
    assert_close(means["estimate"], (pima["type"] == "No").groupby(pima["older"]).mean(), rtol=1e-7)


def test_columns_named_as_emmeans_names_its_own():
    names = {"wool": "SE", "tension": "сила нити", "breaks": "a-b"}
    looms = data("warpbreaks")
    fit = rp.lm("`a-b` ~ SE * `сила нити`", looms.rename(columns=names))
    found = rp.emmeans(fit, "сила нити", by="SE").contrasts()
    plain = rp.emmeans(rp.lm("breaks ~ wool * tension", looms), "tension", by="wool").contrasts()
    pd.testing.assert_frame_equal(found.iloc[:, 3:], plain.iloc[:, 3:])


@pytest.mark.parametrize("kind", [str, "category"])
@pytest.mark.parametrize("contrasts", ["treatment", "sum"])
def test_a_factor_reordered_in_the_formula(kind, contrasts):
    looms = data("warpbreaks").astype({"tension": kind})
    fit = rp.lm('breaks ~ relevel(factor(tension), "M")', looms, contrasts=contrasts)
    means = rp.emmeans(fit, "tension").means()
    assert_close(means["estimate"], looms.groupby("tension")["breaks"].mean()[means["level"]])
    with pytest.raises(rp.InputError, match="Make it a column"):
        rp.emmeans(rp.lm('breaks ~ wool + (tension == "M")', looms), "wool")


def test_a_trend_in_a_variable_of_the_offset():
    fit = rp.lm("mpg ~ wt + offset(2 * wt)", data("mtcars"))
    with pytest.raises(rp.InputError, match="in an offset"):
        rp.emtrends(fit, "wt")
    slope = np.polyfit(data("mtcars")["wt"], data("mtcars")["mpg"], 1)[0]
    assert_close(rp.emtrends(fit, "wt", scale="response").trends()["estimate"], slope, rtol=1e-8)


def test_a_trend_over_time():
    days = pd.DataFrame({"day": pd.date_range("2020", periods=5), "y": [1, 3, 2, 5, 4]})
    with quietly():
        fit = rp.lm("y ~ day", days)
    assert rp.emtrends(fit, "day").trends()["estimate"][0] * 86400 == pytest.approx(0.8)


@pytest.mark.parametrize("model", [rp.lm, rp.polr, rp.clm, rp.multinom, rp.zeroinfl, rp.hurdle])
@pytest.mark.parametrize("grouping", ["factor(kid5)", "cut(kid5, c(-1, 0, 1, 3))"])
def test_chosen_levels_of_a_number_that_the_formula_makes_a_factor(model, grouping):
    chemists = data("pscl::bioChemists").assign(art=lambda d: d["art"].clip(upper=3))
    at = {"kid5": [2, 0], "ment": [5]}
    grid = pd.DataFrame({"kid5": [2, 0] * 2, "fem": ["Men"] * 2 + ["Women"] * 2, "ment": 5})
    with quietly():
        fit = model(f"art ~ {grouping} + fem + ment", chemists)
        means = rp.emmeans(fit, ["kid5", "fem"], at=at, scale="response").means()
        trends = rp.emtrends(fit, "ment", ["kid5", "fem"], at=at, scale="response").trends()
    predicted, beside = (
        fit.predict(rows)["estimate"].to_numpy().reshape(4, -1)
        for rows in (grid, grid.assign(ment=5.077))
    )
    assert means["level"][:4].tolist() == ["2, Men", "0, Men", "2, Women", "0, Women"]
    assert_close(means["estimate"], predicted, rtol=1e-8)
    assert_close(trends["estimate"], (beside - predicted) / 0.077, rtol=1e-6)


def test_held_rows_and_unused_levels():
    flowers = data("iris").assign(gappy=[np.nan] * 50 + [1, 2] * 50)
    with quietly():
        fit = rp.lm("Sepal.Length ~ Species + Sepal.Width + gappy", flowers).update(". ~ . - gappy")
    expected = rp.emmeans(rp.lm(fit.formula, flowers[50:]), "Species").means()
    pd.testing.assert_frame_equal(rp.emmeans(fit, "Species").means(), expected)


def test_a_nested_factor_is_labelled_with_its_nest():
    fit = rp.lm("len ~ supp / factor(dose)", data("ToothGrowth"))
    with pytest.warns(rp.RWarning, match="nesting structure"):
        means = rp.emmeans(fit, "dose").means().set_index("level")
    cell = data("ToothGrowth").query("supp == 'VC' and dose == 2")["len"]
    assert means.loc["2, VC", "estimate"] == pytest.approx(cell.mean())


def test_more_combinations_of_levels_than_emmeans_holds():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(rng.choice(list("pqrst"), (300, 6)), columns=list("abcdef"))
    fit = rp.lm("y ~ .", frame.assign(y=rng.normal(size=300)), contrasts="sum")
    intercept, *effects = fit.coefficients()["estimate"][:5]
    assert_close(rp.emmeans(fit, "a").means()["estimate"][:4], intercept + np.array(effects))
    with pytest.raises(rp.DataError, match="limit of 10,000 rows"):
        rp.emmeans(fit, "a", weights="cells")


def test_what_is_doubtful_is_said():
    with quietly():
        gappy = rp.lm("breaks ~ wool * tension", data("warpbreaks")[9:])
    with pytest.warns(rp.RWarning, match="empty cell"):
        assert np.isnan(rp.emmeans(gappy, ["wool", "tension"]).means()["estimate"][0])
    with repairing("Each group counts as a level"):
        rp.emmeans(rp.lm("mpg ~ cut(wt, 3) + am", data("mtcars")), "am")
    with pytest.warns(rp.RWarning, match="'wt' was observed from 1.513 to 5.424"):
        rp.emmeans(rp.lm("mpg ~ wt + offset(wt)", data("mtcars")), at={"wt": 9})
    roots = rp.emmeans(rp.lm("sqrt(mpg) ~ am", data("mtcars")), "am", scale="response")
    with pytest.warns(rp.RWarning, match="scale of the linear predictor"):
        roots.contrasts()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: rp.emmeans(fit, "cly"), "`specs` names 'cly'.*Did you mean 'cyl'"),
        (lambda fit: rp.emmeans(fit, "cyl", at={"hp": 1}), "`at` names 'hp'"),
        (lambda fit: rp.emmeans(fit, "cyl", at={"cyl": [4, 5]}), "`at` has '5'"),
        (lambda fit: rp.emmeans(fit, "cyl", at={"wt": "heavy"}), "'wt' is numeric"),
        (lambda fit: rp.emmeans(fit, "cyl", at={"wt": []}), "no value for 'wt'"),
        (lambda fit: rp.emmeans(fit, "cyl", by="cyl"), "named twice"),
        (lambda fit: rp.emmeans(fit, "cyl", mode="count"), "does not apply to a fit of lm"),
        (lambda fit: rp.emtrends(fit, "cyl"), "has no trend"),
        (lambda fit: rp.emmeans(fit, "wt").contrasts(), "nothing to contrast"),
        (lambda fit: rp.emmeans(fit, "cyl").contrasts({"a": {4: 1, 5: -1}}), "`method` has '5'"),
        (lambda fit: rp.emmeans(fit, "cyl").contrasts({"a": {4: 0}}), "other than 0"),
        (lambda fit: rp.emmeans(fit, "cyl").contrasts(reference=4), "`reference` applies only"),
        (lambda fit: rp.emmeans(fit, "cyl").contrasts(differences=True), "`differences` applies"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(rp.InputError, match=message):
        call(rp.lm("mpg ~ wt + factor(cyl)", data("mtcars")))


@pytest.mark.parametrize(
    ("model", "formula", "options", "message"),
    [
        (rp.clm, "gear ~ vs + offset(wt)", {}, "no latent scale"),
        (rp.polr, "gear ~ vs + I(2 * vs)", {}, "aliased terms"),
        (rp.polr, "gear ~ vs", {"mode": "mean_class", "scale": "link"}, "no link scale"),
        (rp.multinom, "am ~ vs + offset(wt)", {}, "with an offset"),
        (rp.zeroinfl, "I(carb - 1) ~ vs | wt", {"mode": "zero"}, "not in this part"),
        (rp.hurdle, "I(carb - 1) ~ vs", {"scale": "link"}, "no link scale"),
        (rp.hurdle, "I(carb - 1) ~ vs", {"mode": "zero"}, "a ratio and no probability"),
    ],
)
def test_what_emmeans_cannot_do(model, formula, options, message):
    with quietly():
        fit = model(formula, data("mtcars"))
    with pytest.raises(rp.InputError, match=message):
        rp.emmeans(fit, "vs", **options)


def test_from_a_request(cli, tmp_path):
    (tmp_path / "request.yaml").write_text("""
version: 1
data: {dataset: "datasets::warpbreaks"}
steps:
  model: {call: lm, formula: breaks ~ wool * tension}
  cells: {call: emmeans, of: model, specs: tension, by: [wool], at: {tension: [L, H]}}
  ends: {call: contrasts, of: cells, method: {low less high: {L: 1, H: -1}}}
""")
    assert cli("run", tmp_path / "request.yaml", "--out", tmp_path).status == 0
    means = data("warpbreaks").pivot_table("breaks", "wool", "tension", observed=True)
    assert_close(pd.read_csv(tmp_path / "ends.csv")["estimate"], means["L"] - means["H"])


def test_a_model_without_coefficients_has_no_marginal_mean():
    fit = rp.lmer("Reaction ~ 0 + (1 | Subject)", data("lme4::sleepstudy"))
    with pytest.raises(rp.InputError, match="no coefficient"):
        rp.emmeans(fit)
