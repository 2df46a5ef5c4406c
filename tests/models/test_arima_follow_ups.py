"""ARIMA fits on times as people give them, and their refits, tests and write-ups."""

import numpy as np
import pandas as pd
import pytest
from models.test_arima import BOTH, SEASONAL_AR, agrees, belts, law, series  # noqa: F401
from support import assert_close, repairing, warning

import rparity as rp

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")

WEEKS = pd.date_range("2019-12-02", periods=98, freq="7D")
MONTHS = pd.date_range("2015-01-01", periods=98, freq="MS")
QUARTERS = pd.period_range("2005Q1", periods=98, freq="Q")
DAYS = pd.bdate_range("2023-01-02", periods=98)


def lake(times, **options):
    rows = series("LakeHuron").head(len(times)).assign(t=times)
    return rp.arima("y ~ 1", rows, time="t", **{"order": (1, 0, 0), **options})


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (WEEKS.strftime("%G-W%V"), WEEKS),
        *((MONTHS.strftime(form), MONTHS) for form in ("%B %Y", "%b-%Y", "%YM%m")),
        (QUARTERS.strftime("Q%q %Y"), QUARTERS.start_time),
        ([str(year) for year in range(1875, 1973)], range(1875, 1973)),
        (pd.Categorical(range(1875, 1973)), range(1875, 1973)),
    ],
)
def test_times_may_be_as_people_type_them(typed, meant):
    assert list(lake(typed).series()["time"]) == list(meant)


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (
            WEEKS.where(WEEKS != "2020-01-06", pd.Timestamp("2020-01-07")),
            "is 7 days, but from 2019-12-30 to 2020-01-07 it is 8 days",
        ),
        (
            [pd.Timestamp(2019 + at // 52, 1, 1) + pd.Timedelta(weeks=at % 52) for at in range(98)],
            "to 2020-01-01 it is 8 days",
        ),
        (42005 + (MONTHS - MONTHS[0]).days, "usual step of `time` is 31"),
        ([f"{year}-{year - 1999:02}" for year in range(2000, 2012)], "fiscal years"),
    ],
)
def test_times_that_would_give_another_step_are_refused(times, cause):
    with pytest.raises(rp.DataError, match=cause):
        lake(times)


def test_times_that_are_not_used_as_meant_are_pointed_out():
    with warning("Only 5 in every 7 periods.*period=7"):
        lake(DAYS, seasonal=(1, 0, 0), period=5)
    rows = series("LakeHuron").set_index(WEEKS.rename("week"))
    with pytest.raises(rp.DataError, match="reset_index"):
        rp.arima("y ~ 1", rows, time="week")
    fit = rp.arima("y ~ t", rows.head(90), order=(1, 0, 0))
    assert "warnings" not in fit.forecast(rows.tail(8)).attrs
    with warning("index of `newdata` are not used"):
        fit.forecast(rows.tail(3))
    with warning("these are forecasts"):
        fit.predict(rows.head(90))


def test_each_lag_has_the_bound_of_its_own_pairs():
    fit, z = lake(DAYS), 1.959963984540054
    with repairing("gaps in a series"):
        found = fit.autocorrelations(lags=7)["bound"]
    pairs = np.array([DAYS.isin(DAYS + pd.Timedelta(days=lag)).sum() for lag in range(1, 8)])
    assert_close(found, z / np.sqrt(pairs + np.arange(1, 8)))
    assert_close(fit.autocorrelations(lags=7, repair=False)["bound"], [z / np.sqrt(98)] * 7)


def test_refits_keep_what_a_search_chose(tmp_path):
    rows = series("LakeHuron")
    fit = rp.arima("y ~ t", rows - rows.mean())
    smaller = fit.update(". ~ 1")
    agrees([*smaller.handle.arguments["order"], smaller.handle.arguments["intercept"]], "chosen")
    found = smaller.coefficients()[BOTH].to_numpy().ravel("F")
    agrees([*found, smaller.glance()["aic"][0]], "refitted")
    assert_close(rp.drop1(fit, test="LR")["aic"][1:], smaller.glance()["aic"])
    assert_close(rp.anova(smaller, fit)["statistic"][1:], rp.anova(fit)["statistic"])
    assert_close(rp.step(fit).steps()["aic"][:1], fit.glance()["aic"])
    added = rp.add1(fit, "I(t^2)")["statistic"][1:]
    assert_close(added, fit.update(". ~ . + I(t^2)").coefficients()["statistic"][-1:] ** 2)
    for each in (fit, smaller):
        loaded = rp.load(each.save(tmp_path / "fit.json"))
        pd.testing.assert_frame_equal(loaded.coefficients(), each.coefficients())


def test_terms_and_nested_orders_have_likelihood_ratio_tests(law):  # noqa: F811
    def other(**options):
        rows = belts().head(180).sample(frac=1, random_state=1)
        return rp.arima(law.formula, rows, **{**SEASONAL_AR, "time": "date", **options})

    orders = rp.anova(law, other(order=(0, 0, 0)))
    agrees([rp.anova(law, test="LR")["statistic"][0], orders["statistic"][1]], "belts ratios", 1e-6)
    assert orders["model"][0].startswith("ARIMA(0,0,0)(1,0,0)[12]")
    for test in ("LR", "Wald"):
        assert rp.backward(law, test=test, alpha=1e-30).fit.formula == "log(drivers) ~ 1"
    with warning("can cancel"):
        rp.anova(law, other(order=(2, 0, 1)))
    for options, cause in [
        ({"order": (0, 0, 2)}, "aic_table"),
        ({"order": (1, 1, 1)}, "same differences"),
        ({"time": None}, "same `time`"),
    ]:
        with pytest.raises(rp.InputError, match=cause):
            rp.anova(law, other(**options))


def test_ar_and_ma_coefficients_are_never_ratios(law):  # noqa: F811
    plain, ratios = law.coefficients(), law.coefficients(exponentiate=True)
    assert_close(ratios["estimate"], [np.nan, np.nan, *np.exp(plain["estimate"][2:])])
    table = rp.model_table(law, exponentiate=True)
    assert f"{plain['estimate'][0]:.2f}" in str(table)
    assert "rror process estimates are not exponentiated" in " ".join(str(table).split())
    assert "ar1" not in rp.apa(law)


def test_accuracy_is_rs_for_a_hold_out_sample_and_with_a_missing_predictor(law):  # noqa: F811
    agrees(law.accuracy(belts().tail(12)[::-1])["estimate"], "belts hold-out")
    rows = belts().head(180)
    rows = rows.assign(PetrolPrice=rows["PetrolPrice"].mask(rows.index == 49))
    agrees(rp.arima(law.formula, rows, **SEASONAL_AR).accuracy()["estimate"], "belts gap accuracy")


def test_forecasts_and_the_kpss_test_are_written_up():
    ahead = lake(range(1875, 1973), subset="t < 1970").forecast(h=1)
    text = " ".join(str(rp.paper_table(ahead)).split())
    assert " 1970 " in text.replace("t < 1970", "") and "confidence" not in text
    assert "from the fit to the rows where t < 1970" in text
    assert "restricted" not in text + repr(ahead)
    said = rp.apa(rp.kpss_test(series("LakeHuron"), "y"))
    assert "which is above the 5% critical value of 0.463" in said
