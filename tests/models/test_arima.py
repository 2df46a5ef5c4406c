"""Regression with ARIMA errors, its forecasts, and the tests of stationarity."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from support import assert_close, cell, data, oracle, printed, repairing, warning
from support.pages import Page

import rparity as rp

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")

AIRLINE = {"order": (0, 1, 1), "seasonal": (0, 1, 1), "period": 12}
SEASONAL_AR = {"order": (1, 0, 0), "seasonal": (1, 0, 0), "period": 12}
BOTH, LIMITS = ["estimate", "std_error"], ["estimate", "conf_low", "conf_high"]


def agrees(found, key, rtol=1e-9):
    assert_close(found, oracle("arima")[key], rtol)


def series(name):
    rows = data(name).set_axis(["y"], axis=1)
    return rows.assign(t=np.arange(len(rows)) + 1.0)


def air():
    return series("AirPassengers").assign(month=pd.period_range("1949-01", periods=144, freq="M"))


def belts():
    return data("Seatbelts").assign(date=pd.date_range("1969-01-31", periods=192, freq="ME"))


@pytest.fixture(scope="module")
def law():
    rows = belts().head(180).sample(frac=1, random_state=1)
    return rp.arima("log(drivers) ~ PetrolPrice + law", rows, time="date", **SEASONAL_AR)


def test_the_tables_are_rs_in_rs_order(law):
    assert law.warnings == ()
    assert list(law.coefficients()["term"]) == ["ar1", "sar1", "(Intercept)", "PetrolPrice", "law"]
    agrees(law.coefficients()[BOTH], "belts")
    agrees(law.augment().sort_index()["fitted"], "belts fitted")
    agrees(law.accuracy()["estimate"], "belts accuracy")
    agrees(law.autocorrelations()[["autocorrelation", "partial_autocorrelation"]], "belts acf")
    agrees(law.ljung_box()[["statistic", "df"]], "belts test")
    agrees(law.glance()[["statistic", "p_value"]], "belts joint")
    assert_close(rp.anova(law)["statistic"], law.coefficients()["statistic"][3:] ** 2)


def test_new_rows_are_matched_by_name_and_by_time(law):
    future, expected = belts().tail(12), oracle("arima")["belts forecast"].reshape(3, 12).T
    some = future.iloc[[7, 2], ::-1]
    found = law.forecast(some)
    assert_close(found[LIMITS], expected[[7, 2]])
    assert (list(found.index), list(found["horizon"])) == ([187, 182], [8, 3])
    assert list(found["time"]) == list(some["date"])
    untimed = law.forecast(future[["law", "PetrolPrice"]])
    assert_close(untimed[LIMITS], expected)
    assert list(untimed["time"]) == list(future["date"])
    both = law.predict(belts())["estimate"]
    assert_close(both, [*oracle("arima")["belts fitted"], *expected[:, 0]])
    blank = law.forecast(future.assign(law=future["law"].mask(future.index == 180)))
    assert blank.loc[180, [*LIMITS, "std_error"]].isna().all()
    assert_close(blank[LIMITS][1:], expected[1:])


def test_standard_errors_hold_in_any_unit():
    with repairing("these units"):
        fit = rp.arima("log(drivers) ~ kms + law", belts(), **SEASONAL_AR)
    agrees(fit.coefficients()["std_error"][3:], "kms", 1e-3)
    assert cell(fit.coefficients(), "law", "std_error") == printed("0.0428")
    with warning("no clear maximum"):
        raw = fit.coefficients(repair=False)
    assert np.isnan(cell(raw, "kms", "std_error"))
    with repairing("these units"):
        fit = rp.arima("I(y / 1000) ~ I(t - 46)", series("LakeHuron"), order=(2, 0, 0))
    assert fit.coefficients()["std_error"][3] * 1000 == printed("0.00810")


def test_absent_periods_are_missing_and_do_not_close_up():
    fit = rp.arima("log(y) ~ 1", air().drop(index=[4, 49, 50]), time="month", **AIRLINE)
    agrees(fit.coefficients()[BOTH], "gaps")
    assert not np.allclose(fit.coefficients()["estimate"], oracle("arima")["closed up"], 0.1)
    assert fit.glance().loc[0, ["n_obs", "n_missing_periods"]].tolist() == [141, 3]
    assert "144 along month, in steps of 1 month; 3 missing" in repr(fit)
    # May's first value comes a year late, and is the one that the seasonal difference uses up.
    without = np.flatnonzero(fit.series()["fitted"].isna())
    assert list(without) == [*range(13), 16, 49, 50]
    with warning("index are out of order or unevenly spaced"):
        rp.arima("log(y) ~ 1", air().drop(index=4).set_index("month"), order=(0, 1, 1))


def test_differencing_removes_the_constant_and_drift_brings_it_back():
    rows = series("austres")
    with warning("no drift.*rises steadily"):
        flat = rp.arima("y ~ 1", rows, order=(0, 1, 1))
    assert flat.forecast(20)["estimate"].iloc[-1] == printed("17665")
    with repairing("level of this series"):
        fit = rp.arima("y ~ 1", rows, order=(0, 1, 1), drift=True)
    agrees(fit.forecast(h=20)[LIMITS], "drift", 1e-6)
    agrees(fit.glance()[["sigma_squared", "log_lik", "aic", "aicc", "bic"]], "drift criteria", 1e-5)
    assert fit.forecast(h=20)["estimate"].iloc[-1] == printed("18693")


def test_the_intercept_is_said_to_be_the_mean_and_both_variances_are_given():
    fit = rp.arima("y ~ 1", series("lh"), order=(1, 0, 0))
    assert cell(fit.coefficients(), "(Intercept)") == printed("2.413")
    assert "Intercept: a mean, and not the constant" in repr(fit)
    found = rp.arima("y ~ 1", series("lh"), order=(3, 0, 0)).glance().iloc[0]
    assert found["sigma_squared"] == printed("0.1949")
    assert found["ml_sigma_squared"] == printed("0.1787")


def test_ljung_box_has_enough_lags_and_no_artefacts():
    test = rp.arima("log(y) ~ 1", air(), order=(0, 1, 1), period=12).ljung_box().iloc[0]
    assert (test["lags"], test["df"]) == (24, 23)
    assert 0 < test["p_value"] < 1e-15
    fit = rp.arima("y ~ 1", series("austres"), order=(1, 1, 1))
    with repairing("uses up 1 of the periods"):
        assert fit.ljung_box(lags=24)["p_value"][0] == printed("0.012")
    assert fit.ljung_box(lags=24, repair=False)["p_value"][0] == printed("0.036")


def test_forecasts_under_box_cox_say_whether_they_are_medians():
    fit = rp.arima("y ~ 1", series("lynx"), order=(2, 0, 0), box_cox=0)
    for name, bias_adjust in (("medians", False), ("means", True)):
        found = fit.forecast(h=20, bias_adjust=bias_adjust)
        agrees(found[LIMITS], name)
        assert found.attrs["method"].startswith(f"forecasts of {name}")
    assert "on the log scale" in rp.apa(fit)
    inverse = rp.arima("y ~ 1", series("lynx"), order=(1, 0, 0), box_cox=-0.5)
    with warning("no value on the outcome's scale"):
        found = inverse.forecast(h=5)
    agrees(found[LIMITS], "negative power", 1e-4)


def test_a_repaired_fit_on_the_log_scale_is_that_of_the_logarithm():
    options = {"order": (1, 0, 0), "seasonal": (0, 1, 1), "period": 12, "drift": True}
    with repairing("these units"):
        fit = rp.arima("y ~ 1", air(), box_cox=0, **options)
    found, logged = fit.forecast(), rp.arima("log(y) ~ 1", air(), **options).forecast()
    assert "warnings" not in found.attrs
    assert_close(found[LIMITS], np.exp(logged[LIMITS]))
    assert "Box Cox transformation" in fit.summary()


def test_a_search_says_what_it_can_miss():
    lake = series("LakeHuron")
    quick, full = (rp.arima("y ~ 1", lake, stepwise=each) for each in (True, False))
    assert quick.glance()["aicc"][0] == printed("220.3")
    assert full.glance()["aicc"][0] == printed("213.5")
    assert "can miss the best" in repr(quick)
    assert "p-values take no account" in rp.apa(full)
    tiny = rp.arima("I(y / 1e12) ~ 1", lake, stepwise=False)
    assert_close(tiny.coefficients()[BOTH], full.coefficients()[BOTH], 1e-4)
    with warning("Pass period=12"):
        rp.arima("log(y) ~ 1", air().head(48), time="month")


def test_likelihoods_compare_only_under_the_same_differences():
    lake = series("LakeHuron")
    levels, changes = (rp.arima("y ~ t", lake, order=(1, d, 0)) for d in (0, 1))
    for other in (changes, rp.arima("y ~ t", lake, order=(1, 0, 0), box_cox=0)):
        with pytest.raises(rp.InputError, match="same differences"):
            rp.aic_table(levels, other)
    alike = rp.gls("y ~ t", lake, time="t", reml=False)
    assert rp.aic_table(levels, alike)["delta_aic"].max() < 1e-3
    table = rp.model_table([levels, changes]).to_frame().set_index("term")
    assert (table.loc[["AIC", "AIC, d = 1"]] != "").to_numpy().tolist() == [[1, 0], [0, 1]]


def test_a_fit_at_the_edge_of_its_range_says_so():
    with warning("MA part has a root.*one difference fewer"):
        rp.arima("y ~ 1", series("lh"), order=(0, 2, 1))
    with warning("all but non-stationary"):
        fit = rp.arima("y ~ 1", series("JohnsonJohnson"), order=(1, 0, 1))
    assert "not reported" in rp.apa(fit)


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2001-01-31", periods=51, freq="ME"),
        pd.date_range("2001-01-01", periods=51, freq="QS") + pd.Timedelta(days=14),
        pd.date_range("1950-12-31", periods=51, freq="YE"),
        pd.date_range("2001-01-01", periods=51, freq="28D"),
        pd.date_range("2017-03-01", periods=51, freq="MS", tz="Europe/London"),
        pd.date_range("2021-02-08", periods=51, freq="D", tz="Europe/Oslo"),
        pd.date_range("2021-10-29 02:00", periods=51, freq="h", tz="Europe/Oslo"),
        pd.timedelta_range(0, periods=51, freq="10min"),
        pd.Index(1700 + 5.0 * np.arange(51)),
    ],
)
def test_forecasts_and_absent_periods_get_their_times(times, tmp_path):
    rows = series("lh").assign(t=times[:48]).drop(index=20)
    fit = rp.arima("y ~ 1", rows, order=(1, 0, 0), time="t")
    for each in (fit, pickle.loads(pickle.dumps(fit)), rp.load(fit.save(tmp_path / "fit.json"))):
        assert [*each.series()["time"], *each.forecast(h=3)["time"]] == list(times)
    assert list(fit.forecast(pd.DataFrame({"t": times[[50, 48]]}))["horizon"]) == [3, 1]


def test_a_fit_on_periods_is_saved_and_recorded(tmp_path):
    fit = rp.arima("y ~ 1", air(), time="month", box_cox=0, **AIRLINE)
    loaded = rp.load(fit.save(tmp_path / "fit.json"))
    new = pd.DataFrame({"month": [pd.Period("1961-03")]})
    pd.testing.assert_frame_equal(loaded.forecast(new), fit.forecast(new))
    assert rp.compare(rp.record({"ahead": fit.forecast(h=3)}), loaded.forecast(h=3))


def test_each_group_gets_its_own_series():
    rows = pd.concat([series("lh").assign(g="a"), series("Nile").assign(g="b")])
    many = rp.fit_many(rp.Model(rp.arima, "y ~ 1", order=(1, 0, 0), time="t"), rows, by="g")
    found = many.apply("forecast", h=1)
    assert list(found["time"]) == [49, 101]
    alone = rp.arima("y ~ 1", rows, order=(1, 0, 0), time="t", subset="g == 'b'")
    assert_close(found["estimate"][1:], alone.forecast(h=1)["estimate"])


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        ("y ~ 1", {"seasonal": (0, 1, 1)}, "needs the `period`"),
        ("y ~ 1", {"seasonal": (0, 1, 1, 12)}, "three numbers"),
        ("y ~ 1", {"seasonal": (1, 0, 0), "period": 365}, "limit is 210"),
        ("y ~ 1", {"order": "auto", "seasonal": (0, 1, 1), "period": 12}, "chooses the seasonal"),
        ("y ~ 1", {"order": (0, 2, 1), "drift": True}, "remove any drift"),
        ("y ~ 1", {"stepwise": False}, "applies only"),
        ("y ~ 1", {"subset": "t < 4"}, "too short"),
        ("y ~ 1", {"time": "year"}, "repeats, as in rows 1 and 2"),
        ("y ~ 1", {"time": "code"}, "written as one number"),
        ("y ~ 1", {"time": "name"}, "has 'January'"),
        ("y ~ 1", {"time": "root"}, "no regular step"),
        ("y ~ 1", {"subset": "name != 'May'", **AIRLINE}, "Some season has no value"),
        ("y ~ t", {"order": (0, 1, 1), "drift": True}, "after differencing.*'t'"),
        ("y ~ t", {"drift": True}, "drift=True, which adds a trend.*'t'"),
        ("y ~ drift", {}, "R's name for one of"),
        ("y ~ offset(t)", {}, "no offset"),
        ("y ~ log(t - 1)", {}, "infinite"),
        ("I(y - 200) ~ 1", {"box_cox": 0}, "above zero"),
        ("t ~ 1", {"order": "auto"}, "constant|exactly"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_its_cause(formula, options, cause):
    rows = air()
    months = rows["month"].dt
    rows = rows.assign(year=months.year, code=100 * months.year + months.month, drift=rows["t"])
    rows = rows.assign(name=months.strftime("%B"), root=np.sqrt(rows["t"]))
    with pytest.raises(rp.InputError, match=cause):
        rp.arima(formula, rows, **{"order": (1, 0, 0), **options})


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda fit, new: fit.forecast(h=3), "future values of 'PetrolPrice', 'law'"),
        (lambda fit, new: fit.forecast(0), "`h` must be"),
        (lambda fit, new: fit.forecast(new, h=3), "not both"),
        (lambda fit, new: fit.forecast(new.drop(columns="law")), "no column 'law'"),
        (lambda fit, new: fit.forecast(belts()), "a time after 1983-12-31"),
        (lambda fit, new: fit.forecast(new.assign(date=1.0)), "of kind number"),
        (lambda fit, new: fit.forecast(new, bias_adjust=True), "only to a fit with `box_cox`"),
        (lambda fit, new: fit.forecast(new.set_index("date")), "times in the index"),
        (lambda fit, new: fit.predict(new.rename(columns={"date": "Date"})), "has 'Date'"),
        (lambda fit, new: fit.accuracy(new.drop(columns="drivers")), "no column 'drivers'"),
        (lambda fit, new: rp.plot_scatter(fit, "PetrolPrice"), "plot_forecast"),
        (lambda fit, new: rp.backward(fit, test="F"), 'Pass test="Wald"'),
        (lambda fit, new: rp.anova(fit, type=1, test="Wald"), 'need test="LR"'),
        (lambda fit, new: fit.ljung_box(lags=2), "must exceed the 2"),
        (lambda fit, new: fit.autocorrelations(lags=500), "too few for 500 lags"),
    ],
)
def test_so_is_what_cannot_be_answered(law, ask, cause):
    with pytest.raises(rp.InputError, match=cause):
        ask(law, belts().tail(3))


def test_the_tests_of_stationarity_are_urcas():
    lake = series("LakeHuron")
    usual = rp.adf_test(lake, "y").iloc[0]
    assert (usual["statistic"], usual["p_value"]) == (printed("-3.90"), printed("0.003"))
    for trend, kind in (("none", "none"), ("constant", "drift"), ("linear", "trend")):
        found = rp.adf_test(lake[::-1], "y", time="t", trend=trend, lags=2)
        agrees(found[["statistic", "p_value"]], f"adf {kind}")
        assert (found["n"][0], found["lags"][0]) == (95, 2)
    for trend, kind in (("constant", "mu"), ("linear", "tau")):
        found = rp.kpss_test(air(), "log(y)", trend=trend, differences=1, seasonal_lag=12)
        agrees(found.drop(columns="n"), f"kpss {kind}")


@pytest.mark.parametrize("test", [rp.adf_test, rp.kpss_test])
@pytest.mark.parametrize(
    ("variable", "options", "cause"),
    [
        ("y", {"subset": "t != 9"}, "1 of the 98 periods have no value"),
        ("y", {"lags": 60}, "only 98 values"),
        ("I(y + 1e9)", {}, "subtract a baseline"),
        ("t", {}, "exactly"),
        ("y ~ t", {}, "no formula"),
        ("system('touch x')", {}, "system"),
    ],
)
def test_they_refuse_what_urca_would_get_wrong(test, variable, options, cause):
    with pytest.raises(rp.InputError, match=cause):
        test(series("LakeHuron"), variable, **options)


def test_the_write_ups_say_what_was_fitted(law):
    page = Page(rp.report(law).html)
    assert page.gaps() == []
    assert "The residuals are still autocorrelated" in page.text
    assert "The series and the model" in page.text
    assert "Ljung-Box test of 24 lags" in rp.apa(law)
    ahead = law.forecast(belts().tail(2))
    assert "time = 1984-11-30" in rp.apa(ahead)
    for text in (rp.apa(ahead).replace("\N{NO-BREAK SPACE}", " "), str(rp.paper_table(ahead))):
        assert "95% PI" in text and "CI" not in text
    assert "gls or arima" in Page(rp.report(rp.lm("y ~ t", series("LakeHuron"))).html).text


def test_the_plots_draw_the_tables(law):
    future = belts().tail(12)
    observed, _, ahead, later = rp.plot_forecast(law, future[::-1], ax=Figure().subplots()).lines
    assert_close(observed.get_ydata(), np.log(belts()["drivers"][:180]))
    assert_close(ahead.get_ydata(), oracle("arima")["belts forecast"][:12])
    assert_close(later.get_ydata(), np.log(future["drivers"]))
    (bars,) = rp.plot_acf(law, partial=True, ax=Figure().subplots()).collections
    assert_close([bar[1, 1] for bar in bars.get_segments()], oracle("arima")["belts acf"][24:])


def test_the_command_line_reads_a_file_with_dates(cli, tmp_path):
    belts().head(180)[::-1].to_csv(tmp_path / "belts.csv", index=False)
    options = ["--order", "[1, 0, 0]", "--seasonal", "[1, 0, 0]", "--period", 12, "--time", "date"]
    formula = "log(drivers) ~ PetrolPrice + law"
    done = cli("fit", "arima", formula, tmp_path / "belts.csv", *options, "--format", "csv")
    agrees(pd.read_csv(io.StringIO(done.out))[BOTH], "belts", 1e-6)
