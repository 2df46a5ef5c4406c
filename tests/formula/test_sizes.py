"""A term or a table of contrasts that would take minutes is refused."""

import numpy as np
import pandas as pd
import pytest

import rparity as rp

AT = np.arange(800)
ROWS = pd.DataFrame({"y": np.sin(AT), "x": AT * 10.0, "k": (AT % 400).astype(str)})


@pytest.mark.parametrize(
    "term",
    [
        "cut(x, 1e7)",
        "cut(x, br = 10^7)",
        "cut(x, 1:10000000)",
        "poly(x, 100000L, raw = TRUE)",
        "ns(x, df = 2 * 1e5)",
        "splines::bs(x, degree = 1e5)",
    ],
)
def test_a_term_of_too_many_pieces_is_refused(term):
    with rp.time_limit(20), pytest.raises(rp.FormulaError, match="the limit is 1,000"):
        rp.lm(f"y ~ {term}", ROWS)


def test_a_large_knot_or_break_is_no_size():
    fit = rp.lm("y ~ ns(x, knots = 5000) + cut(x, c(-1, 2000, 9000))", ROWS)
    assert len(fit.coefficients()) == 4


def test_too_many_pairs_are_refused_and_other_contrasts_are_not():
    means = rp.emmeans(rp.lm("y ~ k", ROWS), "k")
    with rp.time_limit(20), pytest.raises(rp.InputError, match="79,800 pairs.*limit is 10,000"):
        means.contrasts()
    assert len(means.contrasts("trt_vs_ctrl", adjust="none")) == 399


def test_pairs_are_counted_within_groups():
    rows = ROWS.assign(k=(AT % 80).astype(str), arm=(AT // 400).astype(str))
    assert len(rp.emmeans(rp.lm("y ~ k + arm", rows), "arm", by="k").contrasts()) == 80
