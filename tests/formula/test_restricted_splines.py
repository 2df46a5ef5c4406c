"""The natural spline that is offered for rcs() is the same curve."""

import re

import pytest
from support import assert_close, data

import rparity as rp
from rparity.runtime.jobs import run


@pytest.mark.parametrize(
    ("written", "knots"),
    [
        *((f"rcs(lat, {k})", f"nk = {k}") for k in (3, 4, 6, 7)),
        ("rcs(lat)", "nk = 5"),
        ("rcs(lat, c(-30, -20, -15))", "knots = c(-30, -20, -15)"),
    ],
)
def test_the_advice_gives_the_fit_of_harrells_basis(written, knots):
    with pytest.raises(rp.FormulaError, match=r"Write ns\(lat") as refusal:
        rp.lm(f"depth ~ mag + {written}", data("quakes"))
    advice = re.search(r"Write (.*), which", str(refusal.value))[1]
    basis = f"Hmisc::rcspline.eval(lat, {knots}, inclx = TRUE)"
    expected = run(None, f"unname(fitted(lm(depth ~ mag + {basis}, datasets::quakes)))").value
    fitted = rp.lm(f"depth ~ mag + {advice}", data("quakes")).augment()["fitted"]
    assert_close(fitted, expected, 1e-5)
