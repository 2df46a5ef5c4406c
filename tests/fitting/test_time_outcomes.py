"""A time or a duration as the outcome is its number of seconds, or of days for a date."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import quietly

import rparity as rp

AT = np.arange(30)
DAYS = 1 + AT * 7 % 11 + AT % 5 * 3
STAY = pd.Series(pd.to_timedelta(DAYS, "D"))
OUTCOMES = {
    "duration": (STAY, DAYS * 86_400, "seconds"),
    "time": (pd.Timestamp(0) + STAY, DAYS * 86_400, "seconds since 1970"),
    "date": ((pd.Timestamp(0) + STAY).dt.date, DAYS, "days since 1970"),
}


@pytest.mark.parametrize("kind", OUTCOMES)
@pytest.mark.parametrize("function", ["lm", "glm", "gam", "rlm", "rq", "lmer"])
def test_it_is_modelled_as_its_number(function, kind):
    times, numbers, unit = OUTCOMES[kind]
    rows = pd.DataFrame({"x": np.sin(AT), "g": AT % 5})
    formula = "y ~ x" + " + (1 | g)" * (function == "lmer")
    with quietly():
        fit = getattr(rp, function)(formula, rows.assign(y=times))
        plain = getattr(rp, function)(formula, rows.assign(y=numbers))
        assert_frame_equal(fit.coefficients(), plain.coefficients())
        assert_frame_equal(fit.augment(), plain.augment())
    assert f"Note: Column 'y' holds times, which R counts in {unit}." in fit.warnings
