"""The headings of marginal means and of moderation name the variables by their labels."""

import pytest
from support import data

import rparity as rp


@pytest.fixture(scope="module")
def fit():
    cars = data("mtcars")
    cars.attrs["labels"] = {"wt": "Weight", "hp": "Power", "cyl": "Cylinders", "qsec": "Time"}
    return rp.lm("mpg ~ wt * hp + factor(cyl) + qsec", cars)


def test_marginal_trends(fit):
    lines = str(rp.emtrends(fit, "wt", at={"wt": 3, "hp": 100, "qsec": 17.5})).splitlines()
    assert lines[0] == "Marginal trends in Weight"
    assert "Averaged over the levels of Cylinders" in lines
    assert "At Weight = 3, Power = 100, Time = 17.5" in lines


@pytest.mark.parametrize("analysis", [rp.simple_slopes, rp.johnson_neyman])
def test_moderation(fit, analysis):
    lines = str(analysis(fit, "wt", "hp", holding={"qsec": 17.5})).splitlines()
    assert lines[0].endswith(" of Weight by Power")
    assert "Holding Time = 17.5" in lines
