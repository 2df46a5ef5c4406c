"""Fits by group against a loop in many_fits.R."""

import pytest
from support import assert_close, data, oracle

import rparity as rp

NUMBERS = ["estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_by_month(jobs):
    air, r = data("airquality"), oracle("many")
    line = rp.Model(rp.lm, "Ozone ~ scale(Wind) + Temp", weights="Day")
    many = rp.fit_many(line, air, by="Month", jobs=jobs)
    assert_close(many.coefficients(level=0.9)[NUMBERS], r["lm"])
    assert_close(many.glance()[["n_obs", "aic"]], r["glance"])
    assert_close(many.apply(rp.anova)["p_value"], r["anova"])
    rates = rp.fit_many(
        rp.Model(rp.glm, "Ozone ~ Temp", family="poisson"), air, by="Month", jobs=jobs
    )
    assert_close(rates.coefficients()[NUMBERS[:4]], r["glm"])


@pytest.mark.parametrize("key", ["lm", "glance"])
def test_small_linear_models_are_fitted_in_one_loop_in_r(key, monkeypatch):
    """A group that fails in the loop is fitted alone, which would hide a fault of the loop."""
    monkeypatch.delattr("rparity.many.tasks._fit_alone")
    line = rp.Model(rp.lm, "Ozone ~ scale(Wind) + Temp", weights="Day")
    many = rp.fit_many(line, data("airquality"), by="Month", jobs=1)
    found = many.coefficients(level=0.9)[NUMBERS] if key == "lm" else many.glance()
    assert_close(found[NUMBERS if key == "lm" else ["n_obs", "aic"]], oracle("many")[key])
