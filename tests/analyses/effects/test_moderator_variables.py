"""Simple slopes and the Johnson-Neyman region on awkward fits, and bad input."""

import numpy as np
import pandas as pd
import pytest
from support import assert_close, data, quietly

import rparity as rp

SLOPE = ["estimate", "std_error"]


def slopes(formula, frame=None, predictor="wt", moderator="hp", **options):
    fit = rp.lm(formula, data("mtcars") if frame is None else frame)
    return rp.simple_slopes(fit, predictor, moderator, **options).slopes()


def test_probes_outside_the_data_are_marked():
    with pytest.warns(rp.RWarning, match="from 52 to 335, so the estimate at 400 is an extrap"):
        table = slopes("mpg ~ wt * hp", at=np.array([52, 400]))
    assert table["extrapolated"].tolist() == [False, True]


@pytest.mark.parametrize(
    "formula",
    [
        "mpg ~ wt + hp + I(wt * hp)",
        "mpg ~ I(wt - mean(wt)) * I(hp - mean(hp))",
        "mpg ~ scale(wt) * poly(hp, 1)",
        "mpg ~ wt * hp + I(2 * hp)",
    ],
)
def test_other_spellings_of_one_model(formula):
    with quietly():
        assert_close(slopes(formula)[SLOPE], slopes("mpg ~ wt * hp")[SLOPE], rtol=1e-8)


@pytest.mark.parametrize("kind", [int, bool, str, "category"])
def test_a_two_valued_moderator_of_any_kind(kind):
    cars = data("mtcars").rename(columns={"am": "коробка передач"})
    cars["коробка передач"] = cars["коробка передач"].astype(int).astype(kind)
    table = slopes("mpg ~ wt * `коробка передач`", cars, moderator="коробка передач")
    groups = data("mtcars").groupby("am")
    assert_close(table["estimate"], [np.polyfit(g["wt"], g["mpg"], 1)[0] for _, g in groups])


def test_probes_come_from_the_rows_that_count():
    cars = data("mtcars").assign(w=[0.0] * 4 + [1.0] * 28, qsec=[np.nan] * 4 + [1, 2] * 14)
    expected = slopes("mpg ~ wt * hp", cars[4:])[["moderator_value", *SLOPE]]
    with quietly():
        held = rp.lm("mpg ~ wt * hp + qsec", cars).update(". ~ . - qsec")
        for fit in (held, rp.lm("mpg ~ wt * hp", cars, weights="w")):
            assert_close(rp.simple_slopes(fit, "wt", "hp").slopes()[expected.columns], expected)


def test_an_empty_cell_has_no_slope():
    with quietly():
        fit = rp.lm("breaks ~ wool * tension", data("warpbreaks")[9:])
    with pytest.warns(rp.RWarning, match="empty cell"):
        table = rp.simple_slopes(fit, "wool", "tension").slopes()
    means = data("warpbreaks")[9:].pivot_table("breaks", "tension", "wool", observed=True)
    assert_close(table["estimate"], means["B"] - means["A"])


def test_the_region_does_not_depend_on_the_moderators_origin():
    cars = data("mtcars")
    plain, far = (
        rp.johnson_neyman(rp.lm("mpg ~ wt * hp", frame), "wt", "hp").boundaries()["moderator_value"]
        for frame in (cars, cars.assign(hp=cars["hp"] + 1e5))
    )
    assert_close(far - 1e5, plain, rtol=1e-6)


def test_a_region_without_a_boundary():
    region = rp.johnson_neyman(
        rp.lm("qsec ~ drat * wt", data("mtcars")), "drat", "wt", level=0.9999
    )
    assert region.boundaries(all_roots=True).empty
    assert region.regions()[["significant", "n"]].to_numpy().tolist() == [[False, 32]]
    assert region.glance()["share_significant"].tolist() == [0]


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("mpg ~ wt + hp", {}, "'hp' is in no interaction with 'wt'"),
        ("mpg ~ wt + hp * qsec", {}, "in no interaction with 'wt'"),
        ("mpg ~ wt * qsec", {}, "moderator 'hp' is in no term"),
        ("mpg ~ wt * hp", {"moderator": "wt"}, "in two roles"),
        ("mpg ~ wt * hp", {"holding": {"hp": 1}}, "in two roles"),
        ("mpg ~ wt * hp", {"at": []}, "`at` is empty"),
        ("mpg ~ wt * hp", {"at": ["high"]}, "'hp' is numeric"),
        ("mpg ~ wt * log(hp)", {"at": [-1]}, "cannot be computed with 'hp' at -1"),
        ("mpg ~ wt * factor(cyl)", {"moderator": "cyl", "at": [5]}, "levels of 'factor.cyl.' are"),
        ("mpg ~ wt * factor(cyl)", {"moderator": "cyl", "at": "sd"}, "is categorical"),
        ("mpg ~ round(wt) * hp", {}, "not smooth in 'wt'"),
        ("mpg ~ log(wt) * hp + wt", {"predictor": "log(wt)"}, "cannot change on its own"),
        ("mpg ~ wt * hp + offset(wt)", {}, "also in an offset"),
    ],
)
def test_bad_input(formula, options, message):
    with pytest.raises(rp.InputError, match=message):
        slopes(formula, **options)


def test_fits_and_moderators_that_do_not_apply():
    cars = data("mtcars")
    with pytest.raises(rp.InputError, match="is categorical"):
        rp.johnson_neyman(rp.lm("mpg ~ wt * factor(cyl)", cars), "wt", "cyl")
    with pytest.raises(rp.InputError, match="not a straight line in 'hp'"):
        rp.johnson_neyman(rp.lm("mpg ~ wt * log(hp)", cars), "wt", "hp")
    with pytest.raises(rp.InputError, match="glm, glm_nb or lm, not a fit of rlm"):
        rp.simple_slopes(rp.rlm("mpg ~ wt * hp", cars), "wt", "hp", vcov="HC3")
    with pytest.raises(rp.InputError, match="but is a fit of multinom"), quietly():
        rp.simple_slopes(rp.multinom("Sat ~ Infl * Cont", data("MASS::housing")), "Infl", "Cont")


def test_from_a_request(cli, tmp_path):
    (tmp_path / "request.yaml").write_text("""
version: 1
data: {dataset: "datasets::mtcars"}
steps:
  model: {call: lm, formula: mpg ~ wt * hp}
  probed: {call: simple_slopes, of: model, predictor: wt, moderator: hp, at: percentiles}
  table: {call: slopes, of: probed}
  region: {call: johnson_neyman, of: model, predictor: wt, moderator: hp}
  roots: {call: boundaries, of: region, all_roots: true}
""")
    assert cli("run", tmp_path / "request.yaml", "--out", tmp_path).status == 0
    expected = slopes("mpg ~ wt * hp", at="percentiles")[SLOPE]
    assert_close(pd.read_csv(tmp_path / "table.csv")[SLOPE], expected)
    assert len(pd.read_csv(tmp_path / "roots.csv")) == 2
