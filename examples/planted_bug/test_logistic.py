from pathlib import Path

import logistic

from rparity.testing import assert_matches_r


def test_the_coefficients_are_those_of_r():
    assert_matches_r(logistic.table(), Path(__file__).with_name("reference.json"))
