from contract.cases import Model
from support import data

import rparity as rp

MODELS = [
    Model(
        "arima",
        "longley",
        "Employed ~ Unemployed + GNP.deflator",
        "GNP.deflator",
        ". ~ Unemployed",
        {"order": [1, 0, 0], "time": "Year"},
    ),
]


def forecasts():
    years = data("longley")
    alone = rp.arima("GNP ~ 1", years, time="Year", box_cox=0)
    fit = rp.arima("Employed ~ Unemployed", years.head(14), order=[0, 1, 1], time="Year")
    return [alone, alone.forecast(h=3, bias_adjust=True), fit.forecast(years.tail(2))]


ANALYSES = {
    "arima": forecasts,
    "adf_test": lambda: rp.adf_test(data("LakeHuron"), "LakeHuron", trend="linear"),
    "kpss_test": lambda: rp.kpss_test(data("AirPassengers"), "log(AirPassengers)", differences=1),
}
