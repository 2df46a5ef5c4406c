"""fast=True reaches the maximum that plain R reaches at tight tolerances, and says that it did."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from contract.tables import assert_plain_r_gives
from differential.families import FAMILIES
from invariance import judge
from invariance.changes import Change
from invariance.designs import draw
from invariance.exemptions import NOT_ASKED
from support import assert_close, data, oracle

import rparity as rp
from rparity.runtime.jobs import run

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")
TERMS = "age + dose + region"
COUNTS = f"visits ~ {TERMS} + offset(log(years))"
MODELS = {
    "logit": (rp.glm, f"event ~ {TERMS}", {"family": "binomial", "weights": "w"}),
    "cauchit": (rp.glm, f"event ~ {TERMS}", {"family": "binomial", "link": "cauchit"}),
    "poisson": (rp.glm, COUNTS, {"family": "poisson"}),
    "gamma": (rp.glm, f"cost ~ {TERMS}", {"family": "Gamma", "link": "log"}),
    "glm_nb": (rp.glm_nb, COUNTS, {"weights": "w"}),
    "polr": (rp.polr, f"grade ~ {TERMS}", {"weights": "w"}),
    "multinom": (rp.multinom, f"grade ~ {TERMS}", {"weights": "w"}),
    "zeroinfl": (rp.zeroinfl, f"{COUNTS} | dose", {"dist": "negbin"}),
    "hurdle": (rp.hurdle, f"{COUNTS} | dose", {"weights": "w"}),
    "glmer": (rp.glmer, f"event ~ {TERMS} + (1 | site)", {"family": "binomial"}),
}
FAST = Change("fast", lambda design: replace(design, options=design.options | {"fast": True}), "")
HAVE_IT = [
    family for family in FAMILIES if family.name in {f.__name__ for f, *_ in MODELS.values()}
]


def study():
    columns = oracle("fast").items()
    return pd.DataFrame({k.removeprefix("data/"): v for k, v in columns if k.startswith("data/")})


def fitted(name, rows=None):
    function, formula, options = MODELS[name]
    return function(formula, study()[:rows], fast=True, **options)


def fell_back(fit):
    return any("did not suit fast=True" in text for text in fit.warnings)


@pytest.mark.parametrize("name", MODELS)
def test_it_reaches_the_maximum(name):
    fit, plain = fitted(name), oracle("fast")
    table, errors = fit.coefficients(), plain[f"{name}/std_error"]
    assert not fell_back(fit)
    assert not any(text.startswith("Repaired") for text in fit.warnings)
    assert (abs(table["estimate"] - plain[f"{name}/estimate"]) < 0.01 * errors).all()
    assert_close(table["std_error"], errors, rtol=1e-3)
    assert_close(fit.glance()["log_lik"], plain[f"{name}/log_lik"], rtol=0, atol=1e-3)


def test_a_glm_has_one_step_left_to_take_and_so_have_its_refits():
    fit = fitted("logit")
    assert fit.glance()["iterations"].item() == 1
    assert fit.update(". ~ . - dose").glance()["iterations"].item() == 1
    by_r = "with(fit$native, glm.fit(cbind(1, dat$age), y, family = family))$iter"
    assert run(fit.handle.script, by_r).value.tolist() == [1]


def test_refits_in_r_take_the_quick_route():
    query = "refit(fit, formula = update(fit$terms, ~ . - dose))$native$niter[[1]]"
    assert run(fitted("polr").handle.script, query).value.item() <= 1


@pytest.mark.parametrize("family", HAVE_IT, ids=lambda family: family.name)
def test_every_follow_up_agrees_with_that_of_the_default_fit(family):
    design = draw(family, 4, empty_cell=False)
    # By default glm's standard errors are of its last iteration but one, wherever it started.
    design.options.update({"epsilon": 1e-12} if family.name == "glm" else {})
    default = judge.Study(design)
    questions = [
        question
        for question in judge.questions_for(default.fit)
        if not any(each.covers(default.design, question.name) for each in NOT_ASKED)
        and (family.name != "glmer" or question.name not in ("step", "backward"))
    ]
    assert not fell_back(FAST.apply(default.design).fit())
    assert list(map(str, judge.after_changes(default, [FAST], questions))) == []


@pytest.mark.parametrize("name", ["logit", "glm_nb", "polr", "multinom", "zeroinfl", "glmer"])
def test_it_says_how_it_was_fitted_and_its_script_reproduces_it(name, tmp_path):
    fit = fitted(name, None if name == "logit" else 600)
    assert "Fitted: with fast=True" in repr(fit)
    assert_plain_r_gives({"table": fit.coefficients()}, tmp_path)


def test_a_report_and_a_saved_fit_keep_it(tmp_path):
    fit = fitted("polr", 600)
    assert "with fast=True" in fit.report(tmp_path / "fit.html").read_text("utf-8")
    again = rp.load(fit.save(tmp_path / "fit.json"))
    assert "with fast=True" in repr(again)
    pd.testing.assert_frame_equal(again.coefficients(), fit.coefficients(), check_exact=True)


@pytest.mark.parametrize(
    ("function", "formula", "options"),
    [
        (rp.multinom, "Species ~ Petal.Length", {}),
        (rp.polr, "round(Sepal.Width) ~ Petal.Length + I(2 * Petal.Length)", {}),
        (rp.glm_nb, "round(Sepal.Length) ~ Petal.Length", {}),
        (
            rp.glmer,
            "round(Sepal.Length^2) ~ I(Petal.Width * 1e7) + I(Sepal.Width / 1e4) + (1 | Species)",
            {"family": "poisson"},
        ),
    ],
    ids=["separation", "an aliased term", "no overdispersion", "wild units"],
)
def test_a_model_without_a_clear_maximum_gets_the_default_fit(function, formula, options):
    fast, default = (function(formula, data("iris"), fast=f, **options) for f in (True, False))
    assert fell_back(fast)
    assert fast.doubts == default.doubts
    pd.testing.assert_frame_equal(fast.coefficients(), default.coefficients(), check_exact=True)


def test_a_mixture_with_few_structural_zeros_is_not_left_at_a_lower_maximum():
    random = np.random.default_rng(19)
    rows = pd.DataFrame(random.normal(size=(600, 3)), columns=["a", "b", "c"])
    counts = random.negative_binomial(2, 2 / (2 + np.exp(1 + 0.5 * rows["a"])))
    rows["y"] = counts * (random.random(600) > 0.02)
    fast, raw = (
        rp.zeroinfl("y ~ a + b + c", rows, dist="negbin", **route).glance()["log_lik"].item()
        for route in ({"fast": True}, {"repair": False})
    )
    assert fast >= raw - 1e-3


def test_separation_in_a_glm_is_still_found():
    flowers = data("iris").assign(setosa=lambda rows: rows["Species"] == "setosa")
    fit = rp.glm("setosa ~ Petal.Length", flowers, family="binomial", fast=True)
    assert "separation" in fit.doubts[0]


def test_a_follow_up_without_repairs_is_of_rs_default_call():
    rows = study()[:600]
    raw = rp.multinom(f"grade ~ {TERMS}", rows, repair=False).coefficients()
    found = rp.multinom(f"grade ~ {TERMS}", rows, fast=True).coefficients(repair=False)
    pd.testing.assert_frame_equal(found, raw, check_exact=True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"repair": False}, "only one of them"), ({"start": [0, 0]}, "its own starting values")],
)
def test_arguments_that_it_would_overrule_are_refused(options, cause):
    with pytest.raises(rp.InputError, match=cause):
        rp.glm("am ~ wt", data("mtcars"), family="binomial", fast=True, **options)
