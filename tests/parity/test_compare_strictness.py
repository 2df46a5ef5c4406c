"""Wrong candidates that could slip through `compare`, and right ones that could be turned away."""

import numpy as np
import pandas as pd
import pytest
from support import data, quietly

import rparity as rp


@pytest.fixture(scope="module")
def fit():
    return rp.lm("I(mpg / 1000) ~ wt + hp", data("mtcars"))


@pytest.fixture(scope="module")
def reference(fit):
    return rp.record(fit)


@pytest.mark.parametrize("cell", ["0", "0.0", "-0.0", "<1", ">-1"])
def test_a_table_with_no_digits_fails(cell, reference):
    assert not rp.compare(reference, dict.fromkeys(["Intercept", "wt", "hp"], cell))


def test_a_bare_zero_has_the_decimals_of_its_column(reference):
    assert rp.compare(reference, {"Intercept": "0.0372", "wt": "-0.0039", "hp": "0"})
    assert not rp.compare(reference, {"Intercept": "0.0372", "wt": "0", "hp": "0"})
    assert not rp.compare(reference, {"hp": "0.000"}, table="coefficients")


def test_a_line_that_a_long_table_lacks_is_missing(fit, reference):
    verdict = rp.compare(reference, fit.coefficients().melt("term", var_name="quantity").iloc[1:])
    assert verdict.table.loc[~verdict.table["passed"], "status"].tolist() == [
        "missing from the candidate"
    ]
    assert "optimizer" not in verdict.causes[0]


def test_columns_that_were_not_compared_are_named(fit, reference):
    verdict = rp.compare(reference, fit.coefficients().drop(columns="std_error"))
    assert verdict.notes == ["Not in the candidate, so not compared: 'std_error'."]


def test_the_number_of_rows_is_exact(fit, reference):
    assert not rp.compare(reference, fit.coefficients().assign(n_obs=31), tolerance=0.1)
    assert not rp.compare(reference, {"n_obs": "3e+01"})


@pytest.mark.parametrize("tolerance", [np.nan, np.inf, {"estimate": np.nan}])
def test_a_tolerance_must_be_finite(tolerance, fit, reference):
    with pytest.raises(rp.InputError):
        rp.compare(reference, fit.coefficients(), tolerance=tolerance)


def test_row_labels_are_names_and_row_numbers_are_not(fit, reference):
    table = fit.coefficients()
    matlab = table.rename(columns={"term": "Row", "statistic": "tStat", "p_value": "pValue"})
    assert rp.compare(reference, matlab.iloc[::-1])
    assert not rp.compare(reference, matlab.assign(Row=["(Intercept)", "hp", "wt"]))
    assert rp.compare(reference, table.rename(columns={"term": "variable"}).reset_index())
    groups = pd.DataFrame({"group": ["a", "b"], "estimate": [1.5, 2.5]})
    assert rp.compare(groups, pd.Series({"b": 2.5, "a": 1.5}))
    assert not rp.compare(groups, pd.Series({"b": 1.5, "a": 2.5}))


def test_a_count_that_jumps_has_no_tenfold_tolerance():
    with quietly():
        lasso = rp.glmnet("mpg ~ .", data("mtcars"), nfolds=4)
        reference = rp.record(lasso.cv_curve(), seeds=0)
    wrong = lasso.cv_curve().assign(n_selected=lambda curve: curve["n_selected"] + 4)
    cells = rp.compare(reference, wrong).table
    assert not cells.loc[cells["quantity"] == "n_selected", "passed"].any()


def test_a_model_with_no_sigma_is_not_said_to_count_one():
    logit = rp.glm("am ~ wt", data("mtcars"), family="binomial")
    verdict = rp.compare(logit, {"aic": logit.glance()["aic"][0] - 2})
    assert verdict.causes == ["No known cause fits the differences in 'aic'."]


def test_one_rough_number_is_no_evidence_of_a_cause():
    logit = rp.glm("am ~ wt", data("mtcars"), family="binomial")
    (cause,) = rp.compare(logit, {"wt": "4"}).causes
    assert cause.startswith("No known cause")


def test_too_few_digits_is_no_pass():
    cars = rp.record(rp.lm("mpg ~ wt + hp", data("mtcars")))
    terms = ["Intercept", "wt", "hp"]
    for estimates in (["37", "-4", "0"], ["37.22727", "-4", "-0.03"]):
        (cause,) = rp.compare(cars, dict(zip(terms, estimates, strict=True))).causes
        assert cause.startswith("Too few digits")
    table = {"term": terms, "estimate": ["37.2", "-3.88", "-0.0318"]}
    assert "to their printed digits" in repr(rp.compare(cars, table))
    assert not rp.compare(cars, table | {"se": ["2", "1", "0.01"]})


def test_require_demands_columns(fit, reference):
    table = fit.coefficients()
    assert rp.compare(reference, table, require=["std_error", "p_value"])
    verdict = rp.compare(reference, table[["term", "estimate"]], require=["std_error", "aic"])
    assert verdict.causes == ["Required columns: the candidate lacks 'std_error', 'aic'."]
    with pytest.raises(rp.InputError, match="Did you mean 'std_error'"):
        rp.compare(reference, table, require="std_eror")


def test_a_tolerance_only_loosens():
    articles = data("pscl::bioChemists")
    fit = rp.zeroinfl("art ~ kid5 + phd", articles)
    (table,) = rp.record(fit.coefficients()).steps["result"].tables.values()
    edge = table.values.assign(**{n: table.values[n] + 0.9 * t for n, t in table.tolerance.items()})
    for tolerance in (None, 0, 1e-4, {"estimate": 1e-12}):
        assert rp.compare(fit, edge, tolerance=tolerance)


def test_an_aliased_term_may_be_left_out_and_no_other():
    with quietly():
        fit = rp.lm("mpg ~ wt + I(2 * wt) + hp", data("mtcars"))
    assert rp.compare(fit, fit.coefficients().dropna())
    assert not rp.compare(fit, fit.coefficients().dropna().iloc[1:])


def test_repeated_keys_in_another_order():
    lung = data("survival::lung")
    table = rp.survfit("Surv(time, status == 2) ~ sex", lung).at([100, 200, 300, 400])
    shuffled = table.sample(frac=1, random_state=0)
    assert rp.compare(table, shuffled)
    assert not rp.compare(table, shuffled.assign(time=table["time"].to_numpy()))
    assert not rp.compare(table, shuffled[["group", "estimate"]])


@pytest.mark.filterwarnings("ignore:Repaired. the proportion")
def test_an_interval_too_narrow_fails_though_each_limit_is_within_its_spread():
    def effects(seed):
        roles = ("treat", "job_seek", "depress2")
        with pytest.warns(rp.RWarning, match="proportion mediated .* is withheld"):
            found = rp.mediate(data("mediation::jobs"), *roles, method="quasi_bayesian", seed=seed)
        return found.effects()

    reference, limits = rp.record(effects(42)), ["conf_low", "conf_high"]
    for seed in (1, 2, 3):
        table = effects(seed)
        assert rp.compare(reference, table)
        middle = table[limits].mean(axis=1)
        for share in (0.84, 1.2):
            verdict = rp.compare(
                reference, table.assign(**{n: middle + share * (table[n] - middle) for n in limits})
            )
            assert "width" in set(verdict.table.loc[~verdict.table["passed"], "quantity"])
