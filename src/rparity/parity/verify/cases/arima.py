"""forecast's paper and help pages, Brockwell and Davis's lake, and Stata's airline model."""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers

# Net generation in the United States, 1949 to 2003, in billions of kWh: expsmooth's `usnetelec`.
_ELECTRICITY = """
296.1 334.1 375.3 403.8 447 476.3 550.3 603.9 634.6 648.5 713.4 759.2 797.1 857.9 920 987.2 1058.4
1147.5 1217.8 1332.8 1445.5 1535.1 1615.9 1753 1864.1 1870.3 1920.8 2040.9 2127.4 2209.4 2250.7
2289.6 2298 2244.4 2313.4 2419.5 2473 2490.5 2575.3 2707.4 2967.3 3038 3073.8 3083.9 3197.2 3247.5
3353.5 3444.2 3492.2 3620.3 3694.8 3802.1 3736.6 3858.5 3848
"""


def _series(values: str) -> pd.DataFrame:
    (rows,) = rp.evaluate_r(f"data.frame(y = c({values}), t = seq_along({values}))").values()
    return rows


def _terms(fit: rp.ArimaFit) -> pd.DataFrame:
    return fit.coefficients().set_index("term")


def electricity() -> Numbers:
    rows = pd.DataFrame({"y": map(float, _ELECTRICITY.split()), "year": range(1949, 2004)})
    fit = rp.arima("y ~ 1", rows, time="year")
    yield "electricity", _terms(fit)
    yield "electricity", fit.glance().iloc[0].rename({"sigma_squared": "sigma2"})
    future = fit.forecast(h=10).set_index("time")
    yield "electricity.forecast_2004", future["estimate"][2004]
    yield "electricity.upper_2013", future["conf_high"][2013]


def lake() -> Numbers:
    rows = _series("LakeHuron")
    fit = rp.arima("I(y - 570) ~ t", rows, order=(2, 0, 0))
    yield "lake_trend", _terms(fit).rename({"t": "slope"})
    fit = rp.arima("I(y - mean(y)) ~ 0", rows, order=(1, 0, 1))
    yield "lake_arma", _terms(fit)
    yield "lake_arma.sigma2", fit.glance()["ml_sigma_squared"][0]


def airline() -> Numbers:
    rows = _series("diff(diff(log(AirPassengers), 12))")
    fit = rp.arima("y ~ 0", rows, order=(0, 0, 1), seasonal=(0, 0, 1), period=12)
    yield "airline", fit.glance().iloc[0]
    rows = _series("AirPassengers").head(96)
    fit = rp.arima("y ~ 1", rows, order=(0, 1, 1), seasonal=(0, 1, 1), period=12, box_cox=0)
    # The source counts the residuals of the periods that differencing uses up, as it does below.
    yield "log_scale", fit.accuracy(repair=False).set_index("measure")


def internet_users() -> Numbers:
    fit = rp.arima("y ~ 1", _series("WWWusage"))
    yield "www", _terms(fit)
    yield "www.sigma2", fit.glance()["sigma_squared"][0]
    test = fit.ljung_box(lags=10, repair=False).iloc[0]
    yield "www.ljung_box", test.rename({"statistic": "estimate"})
