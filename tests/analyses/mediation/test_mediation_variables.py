"""Mediation: the traps, what is withheld, awkward data and bad input."""

from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from support import assert_close, data, printed, quietly

import rparity as rp

pytestmark = pytest.mark.filterwarnings("ignore:The confidence intervals rest on:rparity.RWarning")


def effect(mediation, name, column="estimate"):
    return mediation.effects().set_index("effect").loc[name, column]


def test_every_equation_uses_the_same_rows():
    cars = data("mtcars")
    cars.loc[cars.index[0], "wt"] = cars.loc[cars.index[-1], "mpg"] = np.nan
    mediation = rp.mediate(cars, treatment="am", mediators=["wt"], outcome="mpg")
    assert effect(mediation, "direct") == printed("0.3702773")
    assert mediation.provenance.rows_dropped == (0, 31)


def test_the_treatment_values_follow_the_data_and_are_stated():
    arguments = (data("airquality"), "Wind", "Temp", "Ozone")
    chosen = rp.mediate(*arguments, interaction=True, control_value=10, treat_value=11)
    assert effect(chosen, "indirect_control") == printed("-2.490618")
    assert "Wind from 10 to 11" in repr(chosen)
    wind = data("airquality").dropna(subset="Ozone")["Wind"]
    values = rp.mediate(*arguments, interaction=True).glance()[["control_value", "treat_value"]]
    assert_close(values, [wind.mean() - wind.std(), wind.mean() + wind.std()])
    with pytest.warns(rp.RWarning, match="observed only from 2.3 to 20.7"):
        unmeasured = rp.mediate(*arguments, interaction=True, control_value=0, treat_value=1)
    assert effect(unmeasured, "indirect_control") == printed("-5.527")


def test_a_mistyped_level_is_refused():
    arguments = (data("iris"), "Species", "Petal.Length", "Sepal.Length")
    with pytest.raises(rp.InputError, match="`treat_value` is 'Virginica', but 'Species' has only"):
        rp.mediate(*arguments, control_value="setosa", treat_value="Virginica")
    with pytest.warns(rp.RWarning, match="is 2.34, which is not between 0 and 1"):
        right = rp.mediate(*arguments, control_value="setosa", treat_value="virginica")
    assert effect(right, "indirect") == printed("3.699669")
    assert right.sensitivity().curve().set_index("rho").loc[0, "estimate"] == printed("3.699669")
    with quietly():
        unstated = rp.mediate(*arguments)
    assert "compare the first two, 'setosa', 'versicolor'" in unstated.warnings[0]


@pytest.mark.parametrize("family", ["gaussian", "poisson", "ordinal"])
def test_transformed_variables_and_any_names(family):
    breaks = data("airquality").dropna().assign(Ozone=lambda d: d["Ozone"] // 40)
    plain = breaks.assign(Wind=np.log(breaks["Wind"]))
    odd = breaks.rename(columns={"Wind": "сила ветра", "Temp": "outcome", "Ozone": "dat"})
    options = {"family": family, "sims": 10}
    with quietly():
        expected = rp.mediate(plain, "Wind", "Temp", "Ozone", **options)
        found = rp.mediate(odd, "log(`сила ветра`)", "outcome", "dat", **options)
        assert "log(`сила ветра`)" in found.coefficients()["term"].tolist()
    assert_close(found.effects()["estimate"], expected.effects()["estimate"], rtol=1e-8)


def test_an_ordered_treatment_gives_what_an_unordered_one_does():
    pima = data("MASS::Pima.tr").assign(older=lambda d: pd.cut(d["age"], [0, 30, 99]))
    unordered = pima.assign(older=pima["older"].cat.as_unordered())
    ordered, expected = (
        rp.mediate(frame, "older", "glu", "type", family="binomial", sims=30).effects()
        for frame in (pima, unordered)
    )
    pd.testing.assert_frame_equal(ordered, expected)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_the_proportion_is_withheld_with_its_reason(family):
    with pytest.warns(rp.RWarning, match="withheld: the total effect is not significant"):
        mediation = rp.mediate(data("mtcars"), "am", "wt", "carb", family=family, sims=50)
    assert np.isnan(effect(mediation, "proportion"))
    assert not any("Repaired" in text for text in mediation.warnings)
    assert "not significant" in effect(mediation, "proportion", "method")
    assert "sequential ignorability" in repr(mediation)


def test_few_draws_are_disclosed():
    with pytest.warns(rp.RWarning, match="rest on 999 resamples"):
        rp.mediate(data("mtcars"), "hp", "wt", "mpg", sims=999)


def test_draws_all_to_one_side_give_percentile_limits():
    with pytest.warns(rp.RWarning, match="plain percentiles"):
        mediation = rp.mediate(data("mtcars"), "hp", "wt", "mpg", sims=2, seed=3)
    assert effect(mediation, "indirect", "method") == "percentile bootstrap"


def test_failed_resamples_of_an_ordinal_outcome_are_counted():
    cars = data("mtcars").assign(rare=["yes"] * 2 + ["no"] * 30)
    with quietly():
        mediation = rp.mediate(cars, "qsec", "drat", "gear", ["rare"], family="ordinal", sims=30)
    lacking = (mediation.draws().groupby("draw")["row"].min() > 2).sum()
    assert 0 < lacking == mediation.glance()["n_failed"][0]
    assert any(f"in {lacking} of the 30 resamples" in text for text in mediation.warnings)
    assert mediation.effects().notna().all(axis=None)
    assert not any("Repaired" in text for text in mediation.warnings)


def test_units_and_origins_change_no_result():
    cars = data("mtcars")
    far = cars.assign(hp=cars["hp"] + 1e8, wt=cars["wt"] * 1e6, mpg=cars["mpg"] / 1e6)
    plain, moved = (rp.mediate(frame, "hp", "wt", "mpg") for frame in (cars, far))
    for column in ("estimate", "conf_low", "conf_high"):
        assert_close(
            effect(moved, "indirect", column) * 1e6, effect(plain, "indirect", column), 1e-7
        )


@pytest.mark.parametrize(("outcome", "covariate"), [(1e-5, 1), (1e6, 1), (1, 1e9)])
def test_the_sensitivity_curve_on_any_scale_is_the_closed_form(outcome, covariate):
    """Imai, Keele and Yamamoto (2010), theorem 4."""
    cars = data("mtcars")
    design = np.column_stack([np.ones(32), cars[["hp", "qsec"]]])
    slopes = np.linalg.lstsq(design, cars[["wt", "mpg"]])[0]
    errors = cars[["wt", "mpg"]] - design @ slopes
    r, ratio = errors.corr().iloc[0, 1], errors["mpg"].std() / errors["wt"].std()
    scaled = cars.assign(mpg=cars["mpg"] * outcome, qsec=cars["qsec"] * covariate)
    sensitivity = rp.mediate(scaled, "hp", "wt", "mpg", "qsec").sensitivity
    with quietly():
        found = sensitivity(rho_by=0.2)
    assert any("z-scores" in text for text in found.warnings) == (outcome <= 1)
    rho = found.curve()["rho"]
    exact = slopes[1, 0] * ratio * (r - rho * np.sqrt((1 - r**2) / (1 - rho**2)))
    assert_close(found.curve()["estimate"] / outcome, exact, rtol=1e-6)


@pytest.mark.parametrize(("family", "outcome"), [("poisson", "carb"), ("ordinal", "gear")])
def test_the_package_runs_on_one_worker_whatever_jobs_is(family, outcome):
    with quietly():
        alone, shared = (
            rp.mediate(data("mtcars"), "qsec", "drat", outcome, family=family, sims=5, jobs=jobs)
            for jobs in (1, 2)
        )
    pd.testing.assert_frame_equal(alone.effects(), shared.effects(), check_exact=True)


def test_separation_in_the_outcomes_equation_is_named():
    cars = data("mtcars")
    with quietly():
        mediation = rp.mediate(cars, "hp", "wt", "am", "I(gear > 3)", family="binomial", sims=5)
    assert any("Separation" in text and "I(gear > 3)TRUE" in text for text in mediation.warnings)


def test_simulation_on_a_lopsided_scale():
    pima = data("MASS::Pima.tr")
    options = {"family": "binomial", "sims": 150}
    roles = ("bmi", "glu", "type", ["age", "ped"])
    plain = rp.mediate(pima, *roles, **options)
    with pytest.warns(rp.RWarning, match="computed on z-scores"):
        far = rp.mediate(pima.assign(age=pima["age"] * 1e9), *roles, **options)
    error = effect(plain, "total", "std_error")
    assert effect(far, "total") == pytest.approx(effect(plain, "total"), abs=error / 3)
    assert effect(far, "total", "std_error") == pytest.approx(error, rel=0.25)


def test_the_sensitivity_of_a_binary_outcome_finds_a_known_confounder():
    """The mediator has no effect at all; its error has a correlation of 0.6 with the outcome's."""
    x, shared, own = np.random.default_rng(1).normal(size=(3, 5000))
    frame = pd.DataFrame({"x": x, "m": x + 2 * shared, "y": 0.3 * x + 0.6 * shared + 0.8 * own > 0})
    mediation = rp.mediate(frame, "x", "m", "y", family="binomial", link="probit", sims=40)
    with pytest.warns(rp.RWarning, match="corrected curve"):
        sensitivity = mediation.sensitivity(sims=40)
    assert sensitivity.threshold()["rho"].tolist() == [0.6, 0.6]
    at_zero = sensitivity.curve().query("rho == 0")["estimate"]
    assert at_zero.tolist() == pytest.approx([effect(mediation, "indirect")] * 2, abs=0.005)


@pytest.mark.parametrize(("family", "sims"), [("binomial", 20), ("ordinal", 8)])
def test_the_package_reports_progress(family, sims, monkeypatch):
    labels = []

    @contextmanager
    def recording(_):
        yield lambda label, *_: labels.append(label)

    monkeypatch.setattr("rparity.runtime.jobs.counting", recording)
    outcome = "vs" if family == "binomial" else "gear"
    with quietly():
        rp.mediate(data("mtcars"), "disp", "drat", outcome, family=family, sims=sims, seed=7)
    assert "Mediation" in labels


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"mediators": ["name"]}, "mediator 'name' is categorical"),
        ({"mediators": ["factor(cyl)"]}, "is categorical"),
        ({"mediators": []}, "`mediators` is empty"),
        ({"mediators": ["wt", "wt"]}, "twice as a mediator"),
        ({"mediators": ["hp"]}, "only one role"),
        ({"covariates": ["mpg"]}, "as the outcome and in the covariate mpg"),
        ({"covariates": ["I(hp^2)"]}, "as the treatment and in the covariate"),
        ({"covariates": ["qsek"]}, "no column 'qsek'.*Did you mean 'qsec'"),
        ({"covariates": ["offset(qsec)"]}, "takes no offset"),
        ({"covariates": ["log(qsec) + drat"]}, "must be one variable"),
        ({"covariates": ["system('ls')"]}, "system"),
        ({"covariates": ["double"]}, "Not estimable .* 'double'"),
        ({"covariates": ["name"]}, "only 32 complete rows"),
        ({"covariates": ["empty"]}, "No row is complete"),
        ({"covariates": ["log(am)"]}, "infinite"),
        ({"treatment": "one"}, "treatment 'one' has one value"),
        ({"treatment": "poly(hp, 2)"}, "must be one column"),
        ({"control_value": 1}, "Give both"),
        ({"control_value": 1, "treat_value": 1}, "are both 1"),
        ({"control_value": "low", "treat_value": "high"}, "'hp' is numeric"),
        ({"family": "multinomial"}, "`family` must be one of"),
        ({"family": "poisson"}, "must be counts"),
        ({"family": "binomial"}, "binary outcome is 0 or 1"),
        ({"family": "ordinal", "outcome": "am"}, "two categories"),
        ({"family": "ordinal", "outcome": "name"}, "no stated order"),
        ({"family": "poisson", "outcome": "carb", "interval": "percentile"}, "`interval` applies"),
        ({"family": "poisson", "outcome": "carb", "event": 1}, "`event` applies"),
        ({"link": "probit"}, "`link` applies"),
        ({"order": [1, 2]}, "`order` applies"),
    ],
)
def test_bad_input(changes, message):
    cars = data("mtcars")
    cars = cars.assign(name=cars.index, one=1, empty=np.nan, double=2 * cars["wt"])
    arguments = {"treatment": "hp", "mediators": ["wt"], "outcome": "mpg"} | changes
    with pytest.raises(rp.InputError, match=message):
        rp.mediate(cars, **arguments)


def test_draws_that_cannot_fit_in_memory(monkeypatch):
    monkeypatch.setattr("rparity.fitting.limits.memory_limit", lambda: 2**20)
    with pytest.raises(rp.DataError, match="Lower `sims`"):
        rp.mediate(data("mtcars"), "hp", "wt", "carb", family="poisson")


def test_sensitivity_where_it_is_not_defined():
    with quietly():
        parallel = rp.mediate(data("mtcars"), "hp", ["wt", "qsec"], "mpg")
        counts = rp.mediate(data("mtcars"), "hp", ["wt", "qsec"], "carb", family="poisson", sims=5)
    with pytest.raises(rp.InputError, match="defined for one mediator"):
        parallel.sensitivity()
    with pytest.raises(rp.InputError, match="family='poisson'"):
        counts.sensitivity()
    assert "must not be added" in counts.warnings[0]


def test_a_moderator_in_two_roles():
    with pytest.raises(rp.InputError, match="only one role"):
        rp.moderated_mediation(data("mtcars"), "hp", "wt", "mpg", "wt")


def test_from_a_request(cli, tmp_path):
    (tmp_path / "request.yaml").write_text("""
version: 1
data: {dataset: "datasets::mtcars"}
steps:
  paths: {call: mediate, treatment: hp, mediators: [wt], outcome: mpg}
  effects: {call: effects, of: paths}
  confounding: {call: sensitivity, of: paths, rho_by: 0.2}
  moderated: {call: moderated_mediation, treatment: hp, mediators: wt, outcome: mpg,
              moderator: qsec, at: [16, 19]}
  index: {call: index, of: moderated}
  counts: {call: mediate, treatment: hp, mediators: wt, outcome: carb, family: poisson, sims: 9}
""")
    assert cli("run", tmp_path / "request.yaml", "--out", tmp_path, "--jobs", "2").status == 0
    expected = rp.mediate(data("mtcars"), "hp", "wt", "mpg").effects()
    assert_close(pd.read_csv(tmp_path / "effects.csv")["conf_low"], expected["conf_low"])
    assert pd.read_csv(tmp_path / "index.csv")["effect"].tolist() == ["change_at_mean"]
