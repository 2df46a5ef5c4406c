"""What a user of R or statsmodels types first."""

import pytest
from support import data

import rparity as rp
from rparity.errors import suggestion
from rparity.runtime.process import WorkerProcess


@pytest.mark.parametrize(
    ("typed", "kind", "pointer"),
    [
        ("fit.params", AttributeError, 'fit.coefficients()["estimate"]'),
        ("fit.tidy()", AttributeError, "Use fit.coefficients()."),
        ("fit.confint()", AttributeError, '"conf_low"'),
        ("fit.aic", AttributeError, 'fit.glance()["aic"]'),
        ("fit.coeficients()", AttributeError, "Did you mean 'coefficients'"),
        ("rp.ols", AttributeError, "rp.lm("),
        ("rp.Anova", AttributeError, "Did you mean 'anova'"),
        ("rp.glm('mpg ~ wt', cars, offset='hp')", TypeError, "offset(log("),
        ("fit.predict(type='response')", rp.InputError, 'scale="response"'),
        ("rp.lm('mpg ~ wt', cars, weights='1/wt')", rp.DataError, "not an expression"),
        ("rp.lm('Surv(mpg, am) ~ wt', cars)", rp.FormulaError, "coxph"),
    ],
)
def test_it_gets_a_pointer(typed, kind, pointer):
    cars = data("mtcars")
    with pytest.raises(kind) as raised:
        eval(typed, {"rp": rp, "cars": cars, "fit": rp.lm("mpg ~ wt", cars)})
    assert pointer in str(raised.value)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("mgp", "mpg"),
        ("wgt", "wt"),
        ("Weight", "weight"),
        ("Surv", None),
        ("1/weight", None),
        ("y", None),
    ],
)
def test_only_a_likely_slip_gets_a_guess(typed, meant):
    advice = suggestion(typed, ["mpg", "wt", "sum", "weight", "cyl"])
    assert advice == f"Did you mean {meant!r}?" if meant else "Did you mean" not in advice


def test_a_small_fit_and_its_table_are_one_trip_to_r(monkeypatch):
    cars, trips, exchange = data("mtcars"), [], WorkerProcess.exchange
    rp.lm("mpg ~ wt", cars)  # The check of a formula is remembered.
    monkeypatch.setattr(
        WorkerProcess, "exchange", lambda *given: trips.append(1) or exchange(*given)
    )
    fit = rp.lm("mpg ~ wt", cars.head(20))
    first = fit.coefficients()
    assert len(trips) == 1
    first["estimate"] = 0
    assert fit.coefficients()["estimate"].ne(0).all()
