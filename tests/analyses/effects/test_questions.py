"""Covariances, hypotheses and averages, against tests/oracle/questions.R."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from contract.cases import models
from support import assert_close, data, oracle, repairing, warning

import rparity as rp
from rparity.fitting import capabilities as can

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")
BOTH = ["estimate", "std_error"]
TEST = ["statistic", "p_value"]


def agrees(table, key, rtol=1e-8):
    assert_close(table, oracle("questions")[key], rtol)


@pytest.fixture(scope="module")
def fit():
    return rp.lm("mpg ~ wt * hp + qsec", data("mtcars"))


@pytest.fixture(scope="module")
def logit():
    births = data("MASS::birthwt").astype({"race": "category"})
    return rp.glm("low ~ lwt + smoke + race", births, family="binomial", epsilon=1e-14)


@pytest.mark.parametrize("model", models(), ids=str)
def test_a_covariance_has_the_errors_of_the_table(model):
    fit = model.fit()
    if fit.handle.has(can.Parameters):
        assert_close(np.diag(fit.vcov()) ** 0.5, fit.coefficients()["std_error"], 1e-6)
    else:
        with pytest.raises(rp.InputError, match="must be a fit of"):
            fit.vcov()


def test_errors_for_panels(fit):
    chicks = data("ChickWeight").sample(frac=1, random_state=1)
    growth = rp.lm("weight ~ Time + Diet", chicks)
    agrees(growth.vcov(cluster=["Chick", "Time"], repair=False), "two ways")
    agrees(growth.vcov(vcov="driscoll_kraay", cluster=["Chick", "Time"], lag=2), "panel")
    assert set(growth.coefficients(cluster=["Chick", "Time"])["df"]) == {11}
    agrees(fit.vcov(vcov="newey_west", lag=3, prewhite=False), "stata")
    agrees(fit.coefficients(df=5)["p_value"], "on 5 df")
    both = {"cluster": ["Chick", "Time"]}
    assert "clustered by Chick and Time" in str(rp.model_table(growth, **both))


def test_hypotheses(fit, logit):
    agrees(rp.linear_hypothesis(fit, ["wt = 2hp", "qsec + wt:hp = 1"])[TEST], "joint")
    agrees(rp.linear_hypothesis(fit, "wt = hp", vcov="HC3")[TEST], "robust")
    agrees(rp.linear_hypothesis(logit, "race2 - race3")[TEST], "chi")
    ratio = rp.delta_method(logit, "exp(smoke) / race2")
    agrees(ratio[[*BOTH, "conf_low", "conf_high"]], "delta")
    sleep = rp.lmer("Reaction ~ Days + (Days | Subject)", data("lme4::sleepstudy"))
    agrees(rp.linear_hypothesis(sleep, "Days = 8")[["df_denominator", *TEST]], "mixed", 1e-5)
    with warning("divisor does not differ"):
        rp.delta_method(rp.lm("mpg ~ wt + drat", data("mtcars")), "wt / drat")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("wt = system('touch x')", "no coefficient"),
        ("wt; q()", "no coefficient"),
        ("wt * hp = 0", "not linear"),
        ("wt - wt", "says nothing"),
        ("wt = hp = 0", "several"),
        ("wtt = 0", "Did you mean 'wt'"),
        ("wt(hp)", "not arithmetic"),
        ("1 = 2", "names no coefficient"),
    ],
)
def test_a_hypothesis_is_data(fit, text, cause):
    with pytest.raises(rp.InputError, match=cause):
        rp.linear_hypothesis(fit, text)


def test_averages(logit):
    agrees(rp.avg_slopes(logit, "lwt", by="race")[BOTH], "slopes", 1e-5)
    agrees(rp.avg_comparisons(logit, "smoke", vcov="HC3")[BOTH], "risk difference", 1e-6)
    agrees(rp.avg_comparisons(logit, "race", comparison="lnratio")[BOTH], "risk ratio", 1e-6)
    agrees(rp.avg_comparisons(logit, {"lwt": "iqr"})[BOTH], "quartiles", 1e-6)
    stated = rp.avg_comparisons(logit, {"lwt": [100, 150]}, at={"smoke": 1})
    agrees(stated[BOTH], "stated", 1e-6)
    agrees(rp.avg_predictions(logit, "race")[BOTH], "risks", 1e-6)


def test_an_average_has_one_z_in_any_unit():
    random = np.random.default_rng(1)
    income = random.uniform(10_000, 200_000, 500)
    rows = pd.DataFrame({"y": random.logistic(size=500) < income / 1e5 - 1})

    def slope(unit):
        fit = rp.glm("y ~ inc + I(inc^2)", rows.assign(inc=income / unit), family="binomial")
        return rp.avg_slopes(fit)["statistic"]

    assert_close(slope(1), slope(1e5), 1e-6)


def test_the_traps_of_marginaleffects():
    grouped = pd.DataFrame({"x": [0, 1, 2, 3], "n": [1000, 10, 10, 10], "s": [20, 1, 4, 8]})
    fit = rp.glm("cbind(s, n - s) ~ x", grouped, family="binomial")
    with repairing("trials"):
        agrees(rp.avg_slopes(fit)["estimate"], "trials", 1e-5)
    assert rp.avg_slopes(fit, repair=False)["estimate"][0] == pytest.approx(0.226, abs=5e-4)
    centred = rp.avg_slopes(rp.lm("mpg ~ I(wt - mean(wt))", data("mtcars")))
    assert centred["estimate"][0] == pytest.approx(-5.344, abs=5e-4)
    agrees(rp.avg_slopes(rp.lm("mpg ~ wt", data("mtcars").head(8)))["p_value"], "by t", 1e-5)
    with pytest.raises(rp.InputError, match="steps"):
        rp.avg_slopes(rp.lm("mpg ~ I(wt > 3)", data("mtcars")))


def test_the_plot_draws_the_average_predictions(logit):
    line = rp.plot_predictions(logit, "lwt", "smoke").lines[1]
    at = {"lwt": line.get_xdata().tolist()}
    assert_close(line.get_ydata(), rp.avg_predictions(logit, at, at={"smoke": 1})["estimate"])
    levels = rp.plot_predictions(logit, "race").lines[0]
    agrees([*levels.get_ydata(), *oracle("questions")["risks"][3:]], "risks", 1e-6)
    plt.close("all")
