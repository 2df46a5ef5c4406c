"""A number finds its level, though R names 100000 "1e+05" and 0.0001 "1e-04"."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from support import assert_close, data

import rparity as rp
from rparity.parity.compare.terms import translate

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")


def _cars(values):
    cars = data("mtcars")
    return cars.assign(kind=np.array(values)[cars["gear"].astype(int) - 3])


@pytest.mark.parametrize("values", [[100000, 200000, 300000], [0.0001, 0.0002, 0.1 + 0.2]])
def test_a_reference_and_an_order_are_given_as_numbers(values):
    cars = _cars(values)
    for given, by_gear in (
        (
            rp.multinom("kind ~ qsec", cars, reference=values[2]),
            rp.multinom("gear ~ qsec", cars, reference=5),
        ),
        (
            rp.polr("kind ~ qsec", cars, order=values[::-1]),
            rp.polr("gear ~ qsec", cars, order=[5, 4, 3]),
        ),
    ):
        assert_close(given.coefficients()["estimate"], by_gear.coefficients()["estimate"])


def test_a_plot_takes_its_response_as_a_number():
    fit = rp.glmnet("kind ~ qsec + wt", _cars([1e5, 2e5, 3e5]), family="multinomial", nfolds=3)
    assert rp.plot_paths(fit, response=200000).get_ylabel() == "Coefficient for 2e+05"


def test_compare_pairs_another_program_s_spelling():
    cars = _cars([100000, 200000, 300000])
    theirs = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
    theirs.fit(cars[["qsec"]], cars["kind"])
    assert rp.compare(rp.record(rp.multinom("kind ~ qsec", cars)), theirs).passed
    names = {"C(g)[T.200000]": "factor(g)2e+05", "0.00015": "1.5e-04"}
    assert translate(names, names.values()) == names
