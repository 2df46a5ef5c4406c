"""Simple slopes and the Johnson-Neyman region against moderation.R, which refits for each."""

import pandas as pd
import pytest
from support import assert_close, data, oracle, quietly

import rparity as rp

SLOPE = ["estimate", "std_error"]
TESTED = [*SLOPE, "statistic", "p_value"]
LINEAR = "Ozone ~ Wind * Day + factor(Month)"


def expected(key):
    return oracle("moderation")[key]


def air():
    frame = data("airquality")
    return frame.assign(grade=pd.cut(frame["Ozone"], [0, 20, 50, 200]))


def wind_by_day(fit, predictor="Wind", **options):
    return rp.simple_slopes(fit, predictor, "Day", **options).slopes()


@pytest.mark.parametrize("formula", [LINEAR, "Ozone ~ factor(Month) + Wind * scale(Day)"])
def test_a_linear_fit_probed_on_its_own_rows(formula):
    fit = rp.lm(formula, air(), contrasts="sum")
    columns = ["moderator_value", *TESTED, "conf_low", "conf_high"]
    assert_close(wind_by_day(fit, level=0.9)[columns], expected("lm"))
    assert_close(wind_by_day(fit, at="percentiles")[SLOPE], expected("percentiles"))
    assert_close(wind_by_day(fit, cluster="Temp", repair=False)[SLOPE], expected("clustered"))


def test_a_weighted_fit():
    found = rp.simple_slopes(rp.lm("Ozone ~ Wind * Day", air(), weights="Temp"), "Wind", "Day")
    assert "count each row once" in found.warnings[0]
    assert_close(found.slopes()[SLOPE], expected("weighted"))


# An iterative fit stops at a slightly different place once the moderator is shifted.
@pytest.mark.parametrize(
    ("key", "model", "formula", "options", "rtol"),
    [
        ("binomial", rp.glm, "Ozone > 40 ~ Wind * Day", {"family": "binomial"}, 1e-9),
        (
            "poisson",
            rp.glm,
            "Ozone ~ Wind * Day + offset(log(Temp))",
            {"family": "quasipoisson"},
            1e-9,
        ),
        ("glm_nb", rp.glm_nb, "Ozone ~ Wind * Day", {}, 1e-8),
        ("ordinal", rp.clm, "grade ~ Wind * Day", {}, 1e-6),
        ("ordinal", rp.polr, "grade ~ Wind * Day", {}, 1e-3),
        ("rlm", rp.rlm, "Ozone ~ Wind * Day", {}, 1e-9),
        ("lmrob", rp.lmrob, "Ozone ~ Wind * Day", {}, 1e-5),
        ("rq", rp.rq, "Ozone ~ Wind * Day", {"tau": [0.31, 0.63], "se": "ker"}, 1e-9),
    ],
)
def test_other_fits(key, model, formula, options, rtol):
    with quietly():
        fit = model(formula, air(), **options)
    slopes = wind_by_day(fit)
    assert_close(slopes[SLOPE], expected(key), rtol=rtol)
    with quietly():
        at_zero = wind_by_day(fit, at=[0])
        boundaries = rp.johnson_neyman(fit, "Wind", "Day").boundaries(all_roots=True)
        on_boundary = wind_by_day(fit, at=boundaries["moderator_value"][:1])
    assert_close(at_zero[TESTED], fit.coefficients().query("term == 'Wind'")[TESTED])
    assert (abs(on_boundary["p_value"] - 0.05) < 1e-9).any()


def test_categorical_moderators_and_predictors():
    fit = rp.lm("Sepal.Length ~ Petal.Width * Species", data("iris"), contrasts="helmert")
    slopes = rp.simple_slopes(fit, "Petal.Width", "Species").slopes()
    assert_close(slopes[TESTED], expected("levels"))
    groups = rp.simple_slopes(fit, "Species", "Petal.Width", at=[0.5, 2]).slopes()
    assert_close(groups[TESTED], expected("groups"))
    assert groups["term"].tolist() == ["Speciesversicolor", "Speciesvirginica"] * 2


def test_slopes_that_depend_on_more_than_the_moderator():
    three_way = rp.lm("Ozone ~ Wind * Day * Temp", air())
    assert_close(wind_by_day(three_way, holding={"Temp": 70})[SLOPE], expected("held"))
    curved = rp.lm("Ozone ~ poly(Wind, 2) * Day", air())
    for key, fit in {"averaged": three_way, "curved": curved}.items():
        with pytest.warns(rp.RWarning, match="averaged over the fit's rows"):
            # The curve's derivative is numerical.
            assert_close(wind_by_day(fit)[SLOPE], expected(key), rtol=1e-8)
    logged = rp.lm("Ozone ~ log(Wind) * Day", air())
    assert_close(wind_by_day(logged, "log(Wind)")[SLOPE], expected("logged"))


def test_lines_are_predictions():
    fit = rp.glm("Ozone > 40 ~ Wind * Day", air(), family="binomial")
    assert_close(rp.simple_slopes(fit, "Wind", "Day").lines()[SLOPE], expected("lines"))


def test_the_johnson_neyman_region():
    fit = rp.lm("mpg ~ wt * hp", data("mtcars"))
    region = rp.johnson_neyman(fit, "wt", "hp")
    roots = region.boundaries(all_roots=True)
    assert_close(roots[["moderator_value", *SLOPE]], expected("pointwise"))
    assert roots["extrapolated"].tolist() == [False, True]
    pd.testing.assert_frame_equal(region.boundaries(), roots[:1])
    assert_close(region.glance()["share_significant"], expected("share"))
    assert region.regions()["sign"].tolist() == [-1, 0]
    band = region.band(points=5)
    assert_close(band[["moderator_value", "conf_low", "conf_high"]], expected("band"))
    potthoff = rp.johnson_neyman(fit, "wt", "hp", simultaneous=True, level=0.9)
    roots = potthoff.boundaries(all_roots=True)
    assert_close(roots[["moderator_value", *SLOPE]], expected("simultaneous"))
