"""`gls` against gls.R, and the traps of `nlme::gls`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from support import assert_close, data, oracle, printed, quietly, repairing

import rparity as rp

NUMBERS = ["estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high"]
MEANS = ["estimate", "std_error", "df", "conf_low", "conf_high"]


def lake():
    levels = rp.evaluate_r("data.frame(level = c(LakeHuron), year = c(time(LakeHuron)))")
    return next(iter(levels.values()))


@pytest.fixture(scope="module")
def frames():
    whole, teeth = lake(), data("nlme::Orthodont")
    holed = whole.assign(level=whole["level"].mask(whole.index.isin([4, 5, 39, 76])))
    teeth = teeth.assign(visit=teeth["age"] / 2).sort_values(["Subject", "age"])
    air = data("airquality").assign(day=range(1, 154))
    return {"lake": whole, "holed": holed, "teeth": teeth, "air": air, "cars": data("mtcars")}


BOTH = {"correlation": "compound_symmetry", "group": "Subject", "variance_by": "Sex"}
GRID = {
    "series": ("level ~ year", "lake", {"correlation": "ar1", "time": "year"}),
    "gaps": ("level ~ year", "holed", {"time": "year", "reml": False}),
    "learnt": ("log(Ozone) ~ scale(Wind) + poly(Temp, 2) + factor(Month)", "air", {"time": "day"}),
    "groups": ("distance ~ age * Sex", "teeth", {"time": "visit", "group": "Subject"}),
    "both": ("distance ~ age * Sex", "teeth", BOTH),
    "spread": ("mpg ~ wt + hp", "cars", {"variance_by": "cyl", "reml": False}),
    "plain": ("mpg ~ wt + hp", "cars", {}),
}


@pytest.fixture(scope="module")
def fitted(frames):
    def fit(name, **more):
        formula, frame, arguments = GRID[name]
        return rp.gls(formula, frames[frame], **arguments | more)

    return fit


def r(*key):
    return oracle("gls")[" ".join(key)]


@pytest.mark.parametrize("name", GRID)
def test_tables_are_those_of_nlme(name, fitted):
    fit = fitted(name)
    table = fit.coefficients(level=0.9)
    assert table["term"].tolist() == r(name, "terms")
    assert_close(table[NUMBERS], r(name, "coefficients"))
    errors = fit.error_structure(level=0.9)
    assert_close(errors[["estimate", "conf_low", "conf_high"]], r(name, "errors"))
    assert_close(fit.glance()[["sigma", "log_lik", "aic", "bic"]], r(name, "glance"))
    rows = fit.augment().dropna()
    assert_close(rows[["fitted", "pearson_residual", "std_residual"]], r(name, "rows"))
    assert_close(rp.anova(fit, type=1)[["df", "statistic"]], r(name, "type 1"))
    assert_close(rp.anova(fit)[["df", "statistic", "p_value"]], r(name, "type 2"), 1e-8)


def test_the_ovary_model_of_pinheiro_and_bates():
    """Mixed-Effects Models in S and S-PLUS (2000), section 5.4, and nlme's own example."""
    formula = "follicles ~ sin(2 * pi * Time) + cos(2 * pi * Time)"
    fit = rp.gls(formula, data("nlme::Ovary"), correlation="ar1", group="Mare")
    assert fit.error_structure()["estimate"][0] == printed("0.75321")
    assert fit.glance()["log_lik"][0] == printed("-780.73")


@pytest.mark.parametrize("name", ["series", "gaps", "groups"])
def test_the_order_of_the_rows_changes_nothing(name, frames, fitted):
    formula, frame, arguments = GRID[name]
    shuffled, fit = frames[frame].sample(frac=1, random_state=3), fitted(name)
    other = rp.gls(formula, shuffled, **arguments)
    pd.testing.assert_frame_equal(other.coefficients(), fit.coefficients(), check_exact=True)
    assert other.augment().index.equals(shuffled.index)
    assert_close(other.augment().loc[frames[frame].index], fit.augment().to_numpy())


def test_marginal_means_have_satterthwaite_s_df_in_any_order(frames, fitted):
    shuffled = frames["teeth"].sample(frac=1, random_state=3)
    with quietly():
        fit = rp.gls("distance ~ age * Sex", shuffled, time="visit", group="Subject")
        contrast = rp.emmeans(fit, "Sex").contrasts()
        for weights in ("equal", "proportional"):
            means = rp.emmeans(fitted("both"), "age", at={"age": [8, 14]}, weights=weights)
            assert_close(means.means()[MEANS], r("means", weights), 1e-8)
    assert_close(contrast[[*MEANS[:3], "statistic", "p_value"]], r("contrast"), 1e-8)


def test_a_predictor_s_unit_changes_no_degrees_of_freedom(frames):
    teeth = frames["teeth"].assign(age=lambda rows: 1e9 * rows["age"])
    with repairing("units this unlike"):
        fit = rp.gls("distance ~ age * Sex", teeth, time="visit", group="Subject")
        overall = rp.emmeans(fit).means()
    assert_close(overall[MEANS], r("overall"), 1e-3)


def test_scale_and_poly_learn_from_the_complete_rows_as_in_gls(frames, fitted):
    fit, complete = fitted("learnt"), frames["air"].dropna(subset="Ozone")
    assert_close(fit.predict(complete.iloc[[0, 29, 59, 79, 109]])["estimate"], r("new air"))
    means = rp.emmeans(fit, "Month", scale="response").means()
    assert_close(means[MEANS], r("air means"), 1e-7)


def test_tests_of_terms_and_of_nested_fits(fitted):
    both, by_ml = fitted("both"), fitted("both", reml=False)
    marginal = rp.anova(both, type=3, test="F", repair=False)
    assert_close(marginal[["df", "statistic"]], r("marginal F"), 1e-9)
    assert_close(
        rp.anova(fitted("both", variance_by=None), both)["statistic"][1], r("errors nested")
    )
    assert_close(rp.anova(by_ml.update(". ~ age"), by_ml)["statistic"][1], r("terms nested"))
    assert_close(rp.drop1(fitted("spread"))[["aic", "statistic"]], r("drop1"), 1e-8)
    by_f = rp.anova(both.update(". ~ age + Sex"), both, test="F")
    assert_close(by_f["statistic"][1], r("marginal F")[-1], 1e-9)


def test_likelihoods_that_cannot_be_compared_are_refused(fitted):
    both = fitted("both")
    smaller = both.update(". ~ age")
    for compare in (rp.anova, rp.aic_table):
        with pytest.raises(rp.InputError, match="reml=False"):
            compare(smaller, both)
    with pytest.raises(rp.InputError, match="of one kind"):
        rp.anova(fitted("both", reml=False), both)
    with pytest.raises(rp.InputError, match="not a smaller special case"):
        rp.anova(fitted("groups"), both)
    with pytest.raises(rp.InputError, match="the same error structure"):
        rp.anova(fitted("both", variance_by=None), both, test="F")
    with pytest.raises(rp.InputError, match="no likelihood-ratio test"):
        rp.drop1(both, test="LR")


def test_without_a_time_a_dropped_row_is_still_a_gap(frames):
    arguments = {"correlation": "ar1", "reml": False}
    with repairing("neighbours"):
        fit = rp.gls("level ~ year", frames["holed"], **arguments)
    assert_close(fit.coefficients(level=0.9)[NUMBERS], r("gaps coefficients"))
    raw = rp.gls("level ~ year", frames["holed"], **arguments, repair=False)
    assert_close(raw.coefficients()["estimate"], r("neighbours"))


@pytest.mark.parametrize(
    "times",
    [
        5 * np.arange(98),
        1990 + np.round(np.arange(98) / 12, 3),
        pd.date_range("2001-01-01", periods=98, freq="MS").date,
        pd.date_range("2001-01-31", periods=98, freq="QE"),
        pd.date_range("2021-02-01", periods=98, freq="D", tz="Europe/Oslo"),
        pd.date_range("2021-02-01", periods=98, freq="15min"),
    ],
    ids=["fives", "twelfths", "months", "quarters", "local days", "minutes"],
)
def test_time_counts_in_the_series_own_steps(times, frames):
    with repairing("moves in steps of"):
        fit = rp.gls("level ~ year", frames["holed"].assign(at=times), time="at", reml=False)
    assert_close(fit.coefficients(level=0.9)[NUMBERS], r("gaps coefficients"))


def test_days_and_ordered_levels_are_steps_as_they_are(frames):
    days = pd.date_range("2021-02-01", periods=98).date
    levels = pd.Categorical(days.astype(str), ordered=True)
    for times in (days, levels):
        rows = frames["lake"].assign(at=times).drop(index=[4, 5, 39, 76])
        fit = rp.gls("level ~ year", rows, time="at", reml=False)
        assert_close(fit.coefficients(level=0.9)[NUMBERS], r("gaps coefficients"))


def test_r_s_start_is_left_where_no_two_times_are_adjacent(frames):
    fives = frames["lake"].assign(at=5 * frames["lake"]["year"])
    raw = rp.gls("level ~ year", fives, time="at", repair=False)
    assert_close(raw.coefficients()["estimate"], r("stuck"))
    sparse = frames["lake"].iloc[np.cumsum([2, 3] * 19) - 1]
    assert r("sparse best") > r("sparse raw") + 1
    with repairing("another start"):
        fit = rp.gls("level ~ year", sparse, time="year")
    assert_close(fit.glance()["log_lik"], r("sparse best"), 1e-8)
    assert_close(fit.glance(repair=False)["log_lik"], r("sparse raw"))


def test_a_correlation_near_one_is_found_where_r_s_first_step_fails():
    rats, arguments = data("nlme::BodyWeight"), {"time": "Time", "group": "Rat"}
    with repairing("not invertible"):
        fit = rp.gls("weight ~ Time * Diet", rats, **arguments)
    assert_close(fit.glance()["log_lik"], r("rats"), 1e-9)
    assert rp.compare(fit, fit.coefficients()[["term", "estimate"]].round(4).astype(str))
    with pytest.raises(rp.DataError, match="not invertible"):
        rp.gls("weight ~ Time * Diet", rats, **arguments, repair=False)


@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        ("distance ~ age", {"time": "age"}, "repeats within a series, as in rows 1 and 5"),
        ("distance ~ age", {"time": "age", "group": "Sex"}, "repeats within a series"),
        ("distance ~ age", {"time": "Sex"}, "has no order"),
        ("distance ~ age", {"time": "uneven"}, "has fractions"),
        ("distance ~ age", {"time": "far"}, "over a million steps"),
        ("distance ~ age", {"time": "missing"}, "No row is complete"),
        ("distance ~ age", {"time": "endless"}, "infinite"),
        ("distance ~ age", {"time": "agee"}, "no column 'agee'"),
        ("distance ~ age", {"group": "Subject"}, "needs a `correlation`"),
        ("distance ~ age", BOTH | {"time": "age"}, "applies only to"),
        ("distance ~ age", BOTH | {"group": "far"}, "Every `group` has one row"),
        ("distance ~ age", {"variance_by": "far"}, "too few for a variance"),
        ("distance ~ age + visit", BOTH, "Not estimable in gls.*'visit'"),
        ("distance ~ age + offset(visit)", BOTH, "takes no offset"),
        ("age ~ visit", BOTH, "fits its 108 rows exactly"),
        ("distance ~ age + missing", BOTH, "No row is complete"),
    ],
)
def test_bad_input_is_refused_with_its_cause(formula, arguments, message, frames):
    at = np.arange(108)
    extra = {
        "uneven": np.sqrt(at),
        "far": at**3,
        "missing": np.nan,
        "endless": np.r_[at[1:], np.inf],
    }
    with pytest.raises(rp.InputError, match=message):
        rp.gls(formula, frames["teeth"].assign(**extra), **arguments)


def test_a_series_too_long_for_its_matrix_is_refused():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(8000, 2)), columns=["y", "x"])
    with pytest.raises(rp.DataError, match="50 million"):
        rp.gls("y ~ x", rows, correlation="ar1")


def test_a_long_series_with_a_gap_and_too_many_variances_are_refused():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 2)), columns=["y", "x"])
    rows["at"] = np.arange(3000)
    with pytest.raises(rp.DataError, match="limit is then 1,500 rows"):
        rp.gls("y ~ x", rows.drop(index=9), time="at")
    with pytest.raises(rp.DataError, match="limit is then 1,500 rows"):
        rp.gls("y ~ x", rows.assign(y=rows["y"].mask(rows["at"] == 9)), correlation="ar1")
    with pytest.raises(rp.DataError, match="1000 levels, and the limit is 200"):
        rp.gls("y ~ x", rows.assign(at=rows["at"] // 3), variance_by="at")


@pytest.mark.parametrize(
    ("frequency", "code"),
    [
        ("M", "%Y%m"),
        ("M", "%Y.%m"),
        ("M", "%Y%m%d"),
        ("D", "%Y%m%d"),
        ("D", "%Y%j"),
        ("Q", "%Y%q"),
        ("Q", "%Y.%q"),
        ("W", "%Y%W"),
        ("h", "%Y%m%d%H"),
        ("min", "%Y%m%d%H%M"),
    ],
)
def test_a_date_written_as_a_number_is_refused(frequency, code, frames):
    times = pd.period_range("2024-11-01", periods=98, freq=frequency).strftime(code).astype(float)
    with pytest.raises(rp.DataError, match="written as one number"):
        rp.gls("level ~ year", frames["lake"].assign(at=times), time="at")


@pytest.mark.parametrize(("start", "step"), [(19_950, 1), (190_101, 100), (1_801_011_200, 1)])
def test_numbers_that_only_begin_as_a_year_does_are_taken(start, step, frames):
    with quietly():
        fit = rp.gls(
            "level ~ year", frames["lake"].assign(at=start + step * np.arange(98)), time="at"
        )
    assert_close(fit.coefficients(level=0.9)[NUMBERS], r("series coefficients"))


@pytest.mark.parametrize("group", [None, "Sex"])
def test_a_correlation_that_the_terms_absorb_is_a_doubt(group, frames):
    with pytest.warns(rp.RWarning, match="say nothing of Rho"):
        fit = rp.gls(
            "distance ~ Sex", frames["teeth"], correlation="compound_symmetry", group=group
        )
    assert fit.doubts


def test_the_groups_names_stay_behind(frames):
    teeth = frames["teeth"].assign(Subject="patient " + frames["teeth"]["Subject"].astype(str))
    fit = rp.gls("distance ~ age", teeth, time="visit", group="Subject")
    assert b"patient" not in pickle.dumps(fit) + fit.r_code().encode()
    assert pickle.loads(pickle.dumps(fit)).update(". ~ 1").provenance.rows_used == 108


def test_it_is_written_up_and_compared(fitted, tmp_path):
    fit = fitted("series")
    page = fit.report(tmp_path / "page.html").read_text("utf-8")
    assert "AR(1) in year (Phi = 0.8248" in page
    assert f"neighbouring rows correlate at {r('acf')[0]:.2f}" in page
    assert "error terms are AR(1) in year" in rp.model_table([fit]).to_markdown()
    theirs = dict(zip(r("series terms"), r("series coefficients")[:2], strict=True))
    assert rp.compare(fit, theirs)
    assert not rp.compare(fit, {term: 1.001 * value for term, value in theirs.items()})
