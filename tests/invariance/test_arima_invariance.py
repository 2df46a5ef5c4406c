"""The tables of `arima` and of the tests of stationarity, under changes that cannot matter."""

import numpy as np
import pandas as pd
import pytest
from differential.series import SEEDS, draw
from support import assert_close, data

import rparity as rp

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")

MONTHS = pd.period_range("1990-01", periods=250, freq="M")
TIMES = {
    "years with fractions": np.round(1990 + np.arange(250) / 12, 3),
    "every fifth year": 1000 + 5 * np.arange(250),
    "periods": MONTHS,
    "ends of months": MONTHS.to_timestamp(how="end").date,
    "months as text": MONTHS.astype(str),
    "dates as text": MONTHS.strftime("%Y-%m-15"),
    "quarters as text": pd.period_range("1950Q2", periods=250, freq="Q").strftime("%Y Q%q"),
    "local months": MONTHS.to_timestamp().tz_localize("Europe/London"),
    "local days": pd.date_range("2021-03-01", periods=250, tz="America/New_York"),
    "hours as the clocks change": pd.date_range("2021-10-30", None, 250, "h", "Europe/Oslo"),
    "durations": pd.timedelta_range(0, periods=250, freq="90min"),
}
# The outcome's unit and origin, and those of the predictor x.
UNITS = [
    (1e-9, 0, 1, 0), (1e-2, 0, 1, 0), (1e8, 0, 1, 0), (1, 1e6, 1, 0), (1, 300, 1, 0),
    (1, 0, 1e5, 0), (1, 0, 1e-9, 0), (1, 0, 1, 1e5),
]  # fmt: skip


def fitted(case, rows, **changes):
    return rp.arima(case.formula, rows, **{"time": "t", **case.options, **changes})


def tables(fit, future):
    found = [fit.coefficients(), fit.glance().drop(columns="n_dropped"), fit.ljung_box()]
    found += [fit.autocorrelations(), fit.accuracy(), fit.series().drop(columns="time")]
    return [*found, fit.forecast(future).drop(columns="time")]


def assert_same(ones, others):
    for one, other in zip(ones, others, strict=True):
        pd.testing.assert_frame_equal(one, other, check_exact=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_neither_the_order_of_the_rows_nor_how_a_gap_is_written_matters(seed):
    case = draw(seed)
    in_order = case.rows.set_index("t").reindex(range(1, case.rows["t"].max() + 1)).reset_index()
    untimed = fitted(case, in_order, time=None)
    assert_same(tables(fitted(case, case.rows), case.future), tables(untimed, case.future))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("half", range(2))
def test_the_kind_of_the_times_does_not_matter(seed, half):
    case, times = draw(seed), [*TIMES.values()][(seed // 8 + seed + 5 * half) % len(TIMES)]
    rows, future = (each.assign(t=times[each["t"] - 1]) for each in (case.rows, case.future))
    assert_same(tables(fitted(case, case.rows), case.future), tables(fitted(case, rows), future))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("third", range(3))
def test_no_unit_or_origin_matters(seed, third):
    case, (unit, origin, x_unit, x_origin) = draw(seed), UNITS[(seed // 8 + seed + 3 * third) % 8]
    is_logged = "box_cox" in case.options
    # A search may drop the intercept, and an interaction's other term is its effect at zero.
    is_free = case.options["order"] != "auto" and not is_logged
    origin, x_origin = origin * is_free, x_origin * (is_free and "*" not in case.terms)
    rows, future = (
        each.assign(y=each["y"] * unit + origin, x=each["x"] * x_unit + x_origin)
        for each in (case.rows, case.future)
    )
    one, other = fitted(case, case.rows), fitted(case, rows)
    assert one.glance()["order"][0] == other.glance()["order"][0]
    if one.doubts or any("unit circle" in text for text in one.warnings):
        assert seed >= 8, "every case of the sample has a maximum"
        return
    before, after = (fit.coefficients().set_index("term") for fit in (one, other))
    terms = before.index.drop("(Intercept)", errors="ignore")
    per = np.where(terms.str.fullmatch(r"s?(ar|ma)\d") | is_logged, 1, unit)
    per = per / np.where(terms.str.startswith("x"), x_unit, 1)
    errors = before["std_error"][terms]
    moves = (after["estimate"][terms] / per - before["estimate"][terms]) / errors
    assert (moves.abs() < 0.02).all(), "in standard errors"
    assert ((after["std_error"][terms] / per / errors - 1).abs() < 3e-3).all()
    assert_close(other.ljung_box()["statistic"], one.ljung_box()["statistic"], rtol=5e-3)
    limits = ["estimate", "conf_low", "conf_high"]
    before, after = one.forecast(case.future)[limits], other.forecast(future)[limits]
    width = before["conf_high"] - before["conf_low"]
    assert (((after - origin) / unit - before).div(width, axis=0).abs() < 2e-3).all(axis=None)


@pytest.mark.parametrize("name", ["BJsales", "WWWusage", "Nile", "airmiles", "lh"])
def test_a_search_chooses_the_same_model_in_any_unit(name):
    fits = [rp.arima(f"{name} ~ 1", data(name) * unit) for unit in (1, 1e-3, 1e-7, 1e9)]
    assert len({(fit.glance()["order"][0], *fit.coefficients()["term"]) for fit in fits}) == 1


@pytest.mark.parametrize("test", [rp.adf_test, rp.kpss_test])
@pytest.mark.parametrize("trend", ["constant", "linear"])
def test_nor_does_any_matter_to_a_test_of_stationarity(test, trend):
    rows = draw(1).rows
    changed = rows.assign(y=rows["y"] * 1e-9 + 1e-6, t=MONTHS[rows["t"] - 1]).sort_values("y")
    one, other = (test(each, "y", time="t", trend=trend) for each in (rows, changed))
    assert_close(other, one, rtol=1e-7)
