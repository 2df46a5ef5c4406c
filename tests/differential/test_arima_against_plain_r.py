"""Generated series: `arima` against forecast's own calls, and against the exact likelihood."""

import functools
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ROOT, assert_close, emitted, quietly, rscript

import rparity as rp
from differential.series import AHEAD, SEEDS, draw
from rparity.script import rcode

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")


@functools.cache
def fitted(seed, repair):
    case = draw(seed, awkward=True)
    with quietly():
        return rp.arima(case.formula, case.rows, time="t", repair=repair, **case.options)


def to_be_checked(fit):
    """Where a fit warns of a boundary, the likelihood has no maximum to find."""
    table = fit.coefficients()
    if table.empty or fit.doubts or any("unit circle" in text for text in fit.warnings):
        return None
    p, d, q, *cycle = map(int, re.findall(r"\d+", fit.glance()["order"][0]))
    ar, differences, ma, period = cycle or (0, 0, 0, 1)
    return {
        "estimate": table["estimate"],
        "covariance": fit.vcov().to_numpy().ravel(),
        "arma": [p, q, ar, ma, period, d, differences],
        "has_mean": "(Intercept)" in set(table["term"]),
        "has_drift": "drift" in set(table["term"]),
    }


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("series")
    parts = (ROOT / "tests/support/emit.R", Path(__file__).with_name("series.R"))
    lines = [part.read_text("utf-8") for part in parts]
    for seed in SEEDS:
        case = draw(seed, awkward=True)
        rows = pd.concat([case.rows, case.future])
        # R reads every bit of a number only in hexadecimal.
        rows.to_csv(folder / f"{seed}.csv", index=False, float_format=lambda v: float(v).hex())
        ours = to_be_checked(fitted(seed, True))
        lines.append(rcode.call("answer", str(seed), case.terms, case.options, AHEAD, ours))
    (folder / "cases.R").write_text("\n".join(lines), "utf-8")
    return emitted(rscript(folder / "cases.R", cwd=folder))


def tables(fit, case):
    rows = fit.augment().loc[case.rows.sort_values("t").index].dropna(subset="observed")
    return {
        "coefficients": fit.coefficients()[["estimate", "std_error"]],
        "glance": fit.glance()[["sigma_squared", "log_lik", "aic", "aicc", "bic"]],
        "forecast": fit.forecast(case.future, level=0.9)[["estimate", "conf_low", "conf_high"]],
        "ljung_box": fit.ljung_box(lags=12)[["statistic", "df"]],
        "augment": rows[["fitted", "innovation"]],
    }


@pytest.mark.parametrize("repair", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_every_table_is_rs_unless_it_was_repaired(seed, repair, plain):
    if f"{seed} glance" not in plain:
        with pytest.raises(rp.DataError, match="The fit failed"):
            fitted(seed, False)
        assert any(text.startswith("Repaired") for text in fitted(seed, True).warnings)
        return
    fit = fitted(seed, repair)
    for name, table in tables(fit, draw(seed, awkward=True)).items():
        told = (*fit.warnings, *table.attrs.get("warnings", ()))
        if any(text.startswith("Repaired") for text in told):
            assert repair
        elif len(table):
            assert_close(table, plain[f"{seed} {name}"], rtol=1e-7, atol=0)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_default_fit_is_at_the_maximum_and_has_its_curvature(seed, plain):
    fit = fitted(seed, True)
    if to_be_checked(fit) is None:
        assert seed >= 8, "every case of the sample has a maximum"
        return
    distance = np.abs(plain[f"{seed} distance"]).max()
    assert distance < 0.02, "in standard errors"
    # R's curvature is in transformed AR coefficients, and so is this one only at the very maximum.
    rtol = 2e-3 + 2 * distance
    assert_close(fit.coefficients()["std_error"], plain[f"{seed} errors"], rtol=rtol, atol=0)
