"""fixest's vignettes, through `r_model`: gravity, a panel, instruments and event studies."""

import rparity as rp
from rparity.parity.verify.cases import Numbers

ADDED_PACKAGE = "fixest"


def _feols(formula: str, data: str, vcov: str = "NULL") -> rp.RModelFit:
    rows = rp.datasets.load(f"fixest::{data}")
    return rp.r_model("fixest::feols", formula, rows, vcov=rp.r(vcov))


def _value(fit: rp.RModelFit, code: str) -> float:
    return float(fit.evaluate_r(code)["estimate"][0])


def gravity() -> Numbers:
    trade = rp.datasets.load("fixest::trade")
    terms = "log(dist_km) | Origin + Destination + Product + Year"
    for name, by in {"two_way": "~ Origin + Destination", "product": "~ Product"}.items():
        fit = rp.r_model("fixest::fepois", f"Euros ~ {terms}", trade, vcov=rp.r(by))
        yield f"gravity.{name}_se", fit.coefficients()["std_error"][0]
    yield "gravity.distance", fit.coefficients()["estimate"][0]
    yield "gravity.adjusted_pseudo_r2", _value(fit, "r2(fit, 'apr2')")
    fit = _feols(f"log(Euros) ~ {terms}", "trade", "~ Destination + Origin")
    names = {"estimate": "distance", "std_error": "two_way_se"}
    yield "gravity_ols", fit.coefficients().iloc[0].rename(names)
    yield "gravity_ols.within_r2", fit.glance()["within_r_squared"][0]


def panel() -> Numbers:
    errors = {"cluster": "~ id", "two_way": "~ id + period", "newey_west": "NW(2) ~ id + period"}
    for name, vcov in errors.items():
        table = _feols("y ~ x1 | period", "base_did", vcov).coefficients()
        yield f"panel.{name}_se", table["std_error"][0]
    yield "panel.x1", table["estimate"][0]


def instruments() -> Numbers:
    fit = _feols("qty ~ t | price ~ speed2 + wave2", "fulton")
    yield "iv.price", fit.coefficients().set_index("term").loc["fit_price"]
    tests = {"first_stage_f": "'ivf1'", "wu_hausman": "'wh'", "sargan": "'sargan'"}
    for name, test in (tests | {"first_stage_wald": "'ivwald1', cluster = 'day'"}).items():
        yield f"iv.{name}", _value(fit, f"fitstat(fit, {test})[[1]]$stat")


def event_studies() -> Numbers:
    fit = _feols("y ~ x1 + i(period, treat, 5) | id + period", "base_did")
    yield "event", fit.coefficients().rename({1: "period_1", 9: "period_10"})
    yield "event.within_r2", fit.glance()["within_r_squared"][0]
    fit = _feols("y ~ x1 + sunab(year_treated, year) | id + year", "base_stagg")
    yield "staggered.x1", fit.coefficients()["estimate"][0]
    average = fit.evaluate_r("aggregate(fit, 'att')")
    yield "staggered.att", average["Estimate"][0]
    yield "staggered.att_se", average["Std. Error"][0]
