"""A regression with ARIMA errors, in a heading, a report, sentences and a table for a paper."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from markupsafe import Markup

import rparity
from rparity.base.glossary import Column
from rparity.errors import DataError
from rparity.fitting.phrases import holds, judged, outcome_of_test
from rparity.fitting.wording import Diagnostic, Fact, Naming, Row, Verdict, Wording, WriteUp
from rparity.results import Description, description_of
from rparity.runtime.decode import single_values
from rparity.runtime.jobs import run

COLUMNS: dict[str, str | Column] = {
    "order": Column("The ARIMA orders (p,d,q), then any seasonal (P,D,Q)[period]", "Orders"),
    "n_missing_periods": Column("The number of periods that have no value", "Missing periods"),
    "sigma_squared": Column(
        "The variance of the innovations, corrected for the number of coefficients",
        "Innovation variance",
    ),
    "ml_sigma_squared": Column(
        "The maximum likelihood estimate of that variance", "Innovation variance (ML)"
    ),
    "transformed_aic": Column("The AIC of a differenced or transformed series", "AIC", decimals=1),
    "transformed_bic": Column("The BIC of a differenced or transformed series", "BIC", decimals=1),
    "horizon": "The number of periods from the end of the series to the one that is forecast",
    "innovation": "The error of the one-step forecast, on the scale on which the model was fitted",
    "lag": "The number of periods between the two values that are correlated",
    "lags": "The number of lags that the test uses",
    "autocorrelation": "The correlation of residuals that are `lag` periods apart",
    "partial_autocorrelation": "That correlation, with the periods between them held constant",
    "bound": "The absolute value within which an autocorrelation of white noise is expected",
    "critical_10": Column(
        "The statistic above which the test rejects at 10%", "10% critical value"
    ),
    "critical_5": Column("The statistic above which the test rejects at 5%", "5% critical value"),
    "critical_1": Column("The statistic above which the test rejects at 1%", "1% critical value"),
}
_PARTS = {"ar": "AR", "ma": "MA", "sar": "Seasonal AR", "sma": "Seasonal MA"}
_OF_CHANGED_SERIES = {"aic": "transformed_aic", "bic": "transformed_bic"}


def _facts_from_r(fit: Any) -> Any:
    return single_values(run(fit.handle.script, "arima_facts(fit)").value)


def _scale(power: float | None) -> str:
    return "" if power is None else f"Box-Cox scale (λ = {power:g})" if power else "log scale"


def _transformations(fit: Any, found: Mapping[str, Any]) -> str:
    """Those on which the likelihood depends, as in "d = 1, log scale"."""
    return ", ".join(filter(None, [found["differences"], _scale(fit.handle.arguments["box_cox"])]))


def wording(fit: Any) -> Wording:
    given, found = fit.handle.arguments, _facts_from_r(fit)
    periods, scale = f"{found['n_periods']:,}, in the order of the rows", _scale(given["box_cox"])
    if given["time"]:
        along = description_of(fit).label(given["time"])
        periods = f"{found['n_periods']:,} along {along}, in steps of {found['step']}"
    missing = found["n_missing"]
    facts = [Fact("Periods", periods + f"; {missing:,} missing" * bool(missing))]
    reading = [f"{missing:,} of its {found['n_periods']:,} periods had no value."] * bool(missing)
    if isinstance(given["order"], str):
        search = f"chosen by AICc in a {'stepwise' if given['stepwise'] else 'full'} search"
        facts.append(Fact("Orders", search + ", which can miss the best" * given["stepwise"]))
        reading.append(f"The orders were {search}, of which the p-values take no account.")
    if found["has_mean"]:
        facts.append(Fact("Intercept", "a mean, and not the constant of the AR equation"))
    return Wording(
        f"Time series model with ARIMA{found['order']} errors" + f" on the {scale}" * bool(scale),
        *("z", "χ²", "Wald test of the predictors"),
        reading=" ".join(reading),
        facts=tuple(facts),
        measures=_OF_CHANGED_SERIES if _transformations(fit, found) else {},
        quantity="forecast of each period from earlier ones, which plot_forecast() draws",
        kind="Time series model",
    )


def of_forecasts(fit: Any, bias_adjust: bool, clause: str) -> dict[str, Any]:
    """Fields of their `Description`. A subset holds for the fit, and not for the new rows."""
    is_plain, subset = fit.handle.arguments["box_cox"] is None, description_of(fit).subset
    kind = "" if is_plain else f" of {'means' if bias_adjust else 'medians'}"
    kind += f" from the fit to the rows where {subset}" * bool(subset)
    return {"method": f"forecasts{kind}, {clause}", "subset": ""}


class Series(WriteUp):
    heading = "The series"

    def pictures(self) -> Iterator[tuple[str, Callable[..., object], float]]:
        level = self.description.level or 0.95
        yield "The series and the model", partial(rparity.plot_forecast, self.fit, level=level), 3.3
        yield "Autocorrelation of the residuals", partial(rparity.plot_acf, self.fit), 3.3

    def sentences(self, glance: Row) -> list[str]:
        try:
            (test,) = self.fit.ljung_box().to_dict("records")
        except DataError:
            return []
        found = "no significant" if holds(test) else "significant"
        return [Markup("The residuals had {} autocorrelation: {}.").format(found, _finding(test))]

    def naming(self, term: str, described: Description) -> Naming | None:
        """The AR and MA coefficients are quoted unasked only if there is no predictor."""
        part = term.rstrip("0123456789")
        if part == term or part not in _PARTS:
            return None
        label = f"{_PARTS[part]} {term.removeprefix(part)}"
        is_alone = not self.fit.handle.design.formula.predictor_columns()
        return Naming("Error process", label, f"the term {term}", is_alone)

    def rows(self) -> dict[tuple[int, str], float]:
        """Criteria share a row of the table only if they can be compared."""
        if not (changes := _transformations(self.fit, _facts_from_r(self.fit))):
            return {}
        (glance,) = self.fit.glance().to_dict("records")
        return {(9, f"{name.upper()}, {changes}"): glance[name] for name in _OF_CHANGED_SERIES}


def white_noise(fit: Any) -> Diagnostic:
    return Diagnostic("Residual autocorrelation", fit.ljung_box, _judge, "Ljung-Box")


def _finding(test: Row) -> Markup:
    return f"Ljung-Box test of {test['lags']} lags, " + outcome_of_test("χ²", test, test["df"])


def _judge(test: Row) -> Verdict:
    return judged(
        holds(test),
        _finding(test),
        "No evidence of autocorrelation that the model leaves out.",
        "The residuals are still autocorrelated, so the standard errors and intervals are not "
        "valid. Add seasonal terms, raise the orders, or take another difference.",
    )
