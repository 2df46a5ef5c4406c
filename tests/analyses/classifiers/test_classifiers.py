"""ROC curves, thresholds, calibration and cross-validation against classifiers.R, to 1e-10."""

import pytest
from support import assert_close, data, oracle

import rparity as rp

# These data have equal rows, and so tied scores.
pytestmark = pytest.mark.filterwarnings("ignore:.*cvAUC counts a tied pair:rparity.RWarning")

COUNTS = ["threshold", "tp", "fp", "fn", "tn", "sensitivity", "specificity"]
MEASURES = [*COUNTS, "ppv", "npv", "accuracy"]
LIMITS = ["conf_low", "conf_high"]
PAIRED = ["auc_a", "auc_b", *LIMITS, "statistic", "p_value"]
PI = 3.141592653589793


def expected(key):
    return oracle("classifiers")[key]


def fit(formula="type ~ glu + bmi + ped", **options):
    return rp.glm(formula, data("MASS::Pima.tr"), family="binomial", **options)


CURVES = {
    "own": lambda: rp.roc(fit()),
    "new": lambda: rp.roc(fit(), data("MASS::Pima.te")),
    "tied": lambda: rp.roc("type ~ age", data("MASS::Pima.tr")),
}


@pytest.mark.parametrize("name", CURVES)
def test_the_curve_and_its_area(name):
    curve = CURVES[name]()
    assert_close(curve.auc(level=0.9), expected(f"{name} auc"))
    resampled = curve.auc(level=0.9, method="bootstrap", boot_n=100, seed=7)
    assert_close(resampled[LIMITS], expected(f"{name} bootstrap"))
    assert_close(curve.curve()[MEASURES], expected(f"{name} curve"))


@pytest.mark.parametrize("name", CURVES)
def test_thresholds(name):
    curve = CURVES[name]()
    assert_close(curve.threshold()[MEASURES], expected(f"{name} youden"))
    assert_close(curve.threshold("closest")[MEASURES], expected(f"{name} closest"))
    assert_close(curve.threshold("cost", cost=PI)[MEASURES], expected(f"{name} cost"))


@pytest.mark.parametrize("name", CURVES)
def test_a_cost_at_another_prevalence(name):
    readings = CURVES[name]().threshold("cost", cost=7, prevalence=0.1)
    assert_close(readings[COUNTS].head(1), expected(f"{name} rare"))


def test_the_threshold_is_chosen_again_in_procs_own_resamples():
    resampled = CURVES["new"]().bootstrap(boot_n=60, seed=3)
    rates = ["threshold", "sensitivity", "specificity", "ppv", "npv", "accuracy"]
    limits = resampled.intervals().set_index("measure").loc[rates, LIMITS]
    assert_close(limits, expected("chosen again"))
    assert_close(resampled.replicates()[rates].quantile([0.025, 0.975]).T, expected("chosen again"))
    assert_close(resampled.draws()["row"], expected("draws"))


def test_accuracy_against_the_baseline():
    test = CURVES["own"]().accuracy_test(0.4)
    assert_close(test[["accuracy", *LIMITS, "p_value"]], expected("accuracy"))


@pytest.mark.parametrize("side", ["two.sided", "less", "greater"])
def test_delongs_paired_test(side):
    test = rp.roc_test(fit(), CURVES["tied"](), alternative=side)
    assert_close(test[PAIRED], expected(f"paired {side}"))


def test_delongs_test_of_two_samples():
    test = rp.roc_test(fit(), CURVES["new"](), paired=False)
    assert_close(test[["auc_a", "auc_b", "statistic", "df", "p_value"]], expected("unpaired"))
    at_its_p = rp.roc_test(fit(), CURVES["new"](), paired=False, level=1 - test["p_value"].item())
    assert at_its_p[LIMITS].abs().min(axis=None) < 1e-10


@pytest.mark.parametrize("rearrange", [lambda air: air, lambda air: air.sort_values("Wind")])
def test_curves_are_paired_on_the_rows_that_they_share(rearrange):
    air = data("airquality")
    curves = rp.roc("Temp > 80 ~ Ozone", air), rp.roc("Temp > 80 ~ Solar.R", rearrange(air))
    assert "Note: Left out for a missing outcome or score: 37 rows." in str(curves[0])
    with pytest.warns(rp.RWarning, match="111 rows .* 5 of the first and 35 of the second"):
        assert_close(rp.roc_test(*curves)[PAIRED], expected("shared"))


@pytest.mark.filterwarnings("ignore:.*expected counts are below 1")
@pytest.mark.parametrize("name", ["own", "new", "tied"])
def test_calibration(name):
    model = fit("type ~ npreg") if name == "tied" else fit()
    rows, groups = (data("MASS::Pima.te"), 7) if name == "new" else (None, 10)
    assert_close(rp.hosmer_lemeshow(model, rows, groups=groups), expected(f"{name} hosmer"))
    table = rp.calibration(model, rows, groups=groups).groups(level=0.8)
    columns = ["score_low", "score_high", "n", "mean_score", "estimate", *LIMITS]
    assert_close(table[columns], expected(f"{name} groups"))
    assert_close(rp.brier_score(model, rows)[["brier", "brier_skill"]], expected(f"{name} brier"))


@pytest.mark.parametrize("link", ["logit", "cloglog"])
def test_le_cessie(link):
    test = rp.le_cessie(fit(link=link, epsilon=1e-13))
    assert_close(test["statistic"], expected(f"le cessie {link}"))


def test_le_cessie_on_new_rows_is_spiegelhalters_z():
    test = rp.le_cessie(fit(), data("MASS::Pima.te"))
    assert_close(test["statistic"], expected("spiegelhalter"))


@pytest.mark.parametrize(
    ("name", "formula", "options"),
    [
        ("plain", "low ~ lwt + age + factor(race) + smoke", {}),
        ("tied", "low ~ smoke + ui", {}),
        ("probit", "low ~ lwt + offset(age / -50)", {"link": "probit"}),
        ("knots", "low ~ splines::ns(lwt, 3) + scale(age):smoke + offset(ht)", {}),
        ("weighted", "low ~ lwt + smoke", {"weights": "ftv"}),
    ],
)
def test_cross_validation_is_a_loop_of_glm(name, formula, options):
    model = rp.glm(formula, data("MASS::birthwt"), family="binomial", **options)
    found = rp.cv_auc(model, nfolds=5, repeats=3, seed=11)
    raw = rp.cv_auc(model, nfolds=5, repeats=3, seed=11, repair=False)
    assert_close(raw.auc()[["estimate", "std_error"]], expected(f"cv {name}"))
    assert_close(found.auc()["std_error"], expected(f"cv {name} ties"))
    assert_close(found.draws()[["fold", "score"]], expected(f"cv {name} folds"))
    assert_close(found.folds()["auc"].mean(), expected(f"cv {name}")[0])


def test_cross_validation_of_a_firth_fit_is_a_loop_of_logistf():
    model = rp.firth("low ~ lwt + age + ht", data("MASS::birthwt"))
    found = rp.cv_auc(model, nfolds=5, repeats=3, seed=11)
    assert_close(found.draws()[["fold", "score"]], expected("cv firth folds"))


def test_cross_validation_of_a_penalized_fit_chooses_its_penalty_in_each_fold():
    births = data("MASS::birthwt").assign(part=[row % 4 for row in range(189)])
    options = {"alpha": 0.5, "penalty": "min", "unpenalized": "lwt", "nlambda": 30}
    formula = "low ~ lwt + age + smoke + ht + ui + offset(ptl / 2)"
    model = rp.glmnet(formula, births, family="binomial", foldid="part", **options)
    found = rp.cv_auc(model, nfolds=3, repeats=1, seed=11)
    assert_close(found.draws()[["fold", "score"]], expected("cv net folds"))


def lasso(formula, frame):
    folded = frame.assign(fold=[1, 2, 3, 4, 5] * 40)
    return rp.glmnet(formula, folded, family="binomial", foldid="fold")


OTHER_FITS = {"firth": rp.firth, "lasso": lasso}


@pytest.mark.parametrize("name", OTHER_FITS)
def test_other_fits_are_scored_by_their_own_predictions(name):
    model = OTHER_FITS[name]("type ~ glu + bmi + ped", data("MASS::Pima.tr"))
    assert_close(rp.roc(model).auc(), expected(f"{name} own"))
    assert_close(rp.roc(model, data("MASS::Pima.te")).auc(), expected(f"{name} new"))


def test_a_penalized_fit_is_scored_on_the_probability_scale():
    model = lasso("type ~ .", data("MASS::Pima.tr")[["glu", "bmi", "ped", "type"]])
    assert_close(rp.brier_score(model, data("MASS::Pima.te"))["brier"], expected("lasso brier"))
