"""What is drawn is what the result tables hold."""

import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from support import assert_close, data, pages, python, quietly

import rparity as rp
from rparity.reporting.plots import canvas


@pytest.fixture
def ax():
    return Figure(layout="constrained").add_subplot()


@pytest.fixture(scope="module")
def cars():
    return rp.lm("mpg ~ wt * hp", data("mtcars"))


@pytest.fixture(scope="module")
def logit():
    return rp.glm("type ~ glu + bmi", data("MASS::Pima.tr"), family="binomial")


def drawn_words(ax):
    """Drawing is when matplotlib would read mathematics, or miss a letter and warn."""
    content = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(content, format="svg")
    return pages.svg_words(content.getvalue())


def test_the_scatter_has_the_data_the_line_both_bands_and_lowess(ax):
    frame = data("cars")
    fit = rp.lm("dist ~ poly(speed, 2)", frame)
    assert rp.plot_scatter(fit, level=0.9, ax=ax) is ax
    line, low, high, smooth = ax.lines
    grid = pd.DataFrame({"speed": line.get_xdata()})
    assert_close(ax.collections[0].get_offsets(), frame[["speed", "dist"]])
    assert_close(line.get_ydata(), fit.predict(grid)["estimate"])
    limits = fit.predict(grid, interval="prediction", level=0.9)
    assert_close(np.c_[low.get_ydata(), high.get_ydata()], limits[["conf_low", "conf_high"]])
    top = ax.collections[1].get_paths()[0].vertices[:, 1].max()
    assert top == fit.predict(grid, level=0.9)["conf_high"].max()
    assert_close(smooth.get_xydata(), rp.lowess("dist ~ speed", frame).curve())


@pytest.mark.parametrize("function", [rp.rq, rp.lowess])
def test_a_plot_without_a_band_refuses_a_confidence_level(function):
    with quietly():
        fit = function("mpg ~ wt", data("mtcars"))
    with pytest.raises(rp.InputError, match="no confidence band"):
        rp.plot_scatter(fit, level=0.9)


def test_other_predictors_are_held_where_the_note_says(ax):
    fit = rp.lm("Sepal.Length ~ Species + Petal.Width + Sepal.Width", data("iris").iloc[10:140])
    rp.plot_scatter(fit, "Sepal.Width", smooth=False, ax=ax)
    assert "Petal.Width = 1.3, Species = versicolor" in ax.texts[0].get_text()
    x, y = ax.lines[0].get_data()
    held = pd.DataFrame({"Sepal.Width": x, "Species": "versicolor", "Petal.Width": 1.3})
    assert_close(y, fit.predict(held)["estimate"])


def test_residual_plots_draw_the_rows_and_name_the_largest(cars):
    one, two, three = Figure().subplots(3)
    measured = rp.influence(cars)
    rp.plot_residuals(cars, ax=one), rp.plot_qq(measured, ax=two), rp.plot_influence(cars, ax=three)
    rows = measured.augment()
    assert_close(one.collections[0].get_offsets(), cars.augment()[["fitted", "residual"]])
    points = measured.residuals()[["normal_quantile", "std_residual"]]
    assert_close(two.collections[0].get_offsets(), points)
    assert_close(three.collections[0].get_offsets(), rows[["leverage", "std_residual"]])
    assert [t.get_text() for t in three.texts] == list(rows["cooks_distance"].nlargest(3).index)


@pytest.mark.parametrize("options", [{}, {"standardize": True}, {"exponentiate": True}])
def test_coefficients_are_raw_standardized_or_ratios(logit, options, ax):
    rp.plot_coefficients(logit, **options, ax=ax)
    table = logit.coefficients(**options).iloc[1:]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["glu", "bmi"]
    assert_close(ax.lines[0].get_xdata(), table["estimate"])
    limits = [segment[:, 0] for segment in ax.collections[0].get_segments()]
    assert_close(limits, table[["conf_low", "conf_high"]])
    assert (ax.get_xscale() == "log") == ("exponentiate" in options)
    assert ax.get_xlim()[0] < table["conf_low"].min() < table["conf_high"].max() < ax.get_xlim()[1]


def test_moderation_plots_follow_their_tables(cars):
    one, two = Figure().subplots(2)
    slopes, region = rp.simple_slopes(cars, "wt", "hp"), rp.johnson_neyman(cars, "wt", "hp")
    rp.plot_simple_slopes(slopes, ax=one), rp.plot_johnson_neyman(region, ax=two)
    drawn = [np.diff(line.get_ydata())[0] / np.diff(line.get_xdata())[0] for line in one.lines]
    assert_close(drawn, slopes.slopes()["estimate"])
    assert (one.get_xlabel(), two.get_xlabel()) == ("wt", "hp")
    significant = region.regions().query("significant")[["moderator_low", "moderator_high"]]
    assert_close([bar[:, 0] for bar in two.collections[1].get_segments()], significant)


def test_the_sensitivity_curve(ax):
    sensitivity = rp.mediate(data("mtcars"), "hp", "wt", "mpg", sims=1000).sensitivity()
    rp.plot_sensitivity(sensitivity, ax=ax)
    assert_close(ax.lines[0].get_xydata(), sensitivity.curve()[["rho", "estimate"]])


def test_importance_has_each_terms_prior_share(cars, ax):
    subsets = rp.all_subsets(cars)
    rp.plot_importance(subsets, ax=ax)
    table = subsets.importance().set_index("term").loc[[t.get_text() for t in ax.get_yticklabels()]]
    assert_close([bar.get_width() for bar in ax.patches], table["importance"])
    assert_close(ax.lines[0].get_xdata(), [0.6, 0.6, 0.2])


def test_averaged_coefficients(cars, ax):
    subsets = rp.all_subsets(cars.update(". ~ wt + hp"))
    rp.plot_coefficients(subsets, intercept=True, ax=ax)
    assert_close(ax.lines[0].get_xdata(), subsets.coefficients()["estimate"])


def test_the_quantile_fan_has_a_line_for_each_quantile(ax):
    fit = rp.rq("foodexp ~ income", data("quantreg::engel"))
    rp.plot_quantile_fan(fit, ax=ax)
    drawn = [np.polyfit(*line.get_data(), 1)[::-1] for line in ax.lines]
    assert_close(np.ravel(drawn), fit.coefficients()["estimate"], rtol=1e-8)
    assert len(ax.collections[0].get_offsets()) == 235
    assert len({str(line._unscaled_dash_pattern) for line in ax.lines}) == 3


def test_penalty_paths_and_the_cross_validation_curve():
    one, two = Figure().subplots(2)
    fit = rp.glmnet("mpg ~ .", data("mtcars"))
    rp.plot_paths(fit, ax=one), rp.plot_cv_curve(fit, ax=two)
    first = one.get_legend().get_texts()[0].get_text()
    path = fit.path()
    assert_close(one.lines[2].get_xydata(), path.loc[path["term"] == first, ["lambda", "estimate"]])
    assert len(one.collections[0].get_segments()) == 10 - 8
    marks = [line.get_xdata()[0] for line in two.lines[:2]]
    assert_close(marks, fit.glance()[["lambda_min", "lambda_1se"]])
    assert_close(two.lines[2].get_xydata(), fit.cv_curve()[["lambda", "cv_error"]])


def test_roc_and_calibration(logit):
    one, two = Figure().subplots(2)
    held_out = rp.roc(logit, data("MASS::Pima.te"))
    rp.plot_roc({"_own": logit, "new": held_out}, ax=one), rp.plot_calibration(logit, ax=two)
    x, y = one.lines[2].get_data()
    assert_close(np.sum(-np.diff(x) * (y[1:] + y[:-1]) / 2), held_out.auc()["estimate"])
    assert one.get_legend().get_texts()[0].get_text().startswith("_own: AUC")
    groups = rp.calibration(logit).groups()
    assert_close(two.lines[1].get_xydata(), groups[["mean_score", "estimate"]])


@pytest.mark.parametrize("tau", [0.5, [0.25, 0.5, 0.75]])
def test_the_points_under_a_fan_are_the_data(tau, ax):
    frame = data("cars").assign(dist=lambda d: d["dist"].mask(d.index == d.index[3]))
    with quietly():
        rp.plot_quantile_fan(rp.rq("dist ~ speed", frame, tau=tau), ax=ax)
    assert_close(ax.collections[0].get_offsets(), frame[["speed", "dist"]].dropna())


def test_observed_against_expected_counts(ax):
    fit = rp.glm_nb("art ~ ment", data("pscl::bioChemists"))
    rp.plot_counts(fit, ax=ax)
    assert ax.patches[0].get_height() == 275
    assert_close(ax.lines[0].get_ydata()[0], fit.glance()["expected_zeros"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("plot", "expected"),
    [
        (lambda fit, ax: rp.plot_scatter(fit, ax=ax), [pages.OUTCOME, pages.PREDICTOR, "база"]),
        (lambda fit, ax: rp.plot_coefficients(fit, ax=ax), ["$x^$ & 50%"]),
        (lambda fit, ax: rp.plot_importance(rp.all_subsets(fit), ax=ax), [pages.PREDICTOR]),
        (lambda fit, ax: rp.plot_influence(fit, ax=ax), ["<i>$^"]),
        (
            lambda fit, ax: rp.plot_simple_slopes(
                rp.simple_slopes(fit, "g", pages.PREDICTOR), ax=ax
            ),
            [pages.PREDICTOR, "$x^$"],
        ),
    ],
)
def test_labels_are_not_mathtext_and_may_be_cyrillic(plot, expected, ax):
    with quietly():
        plot(rp.lm(pages.FORMULA, pages.marked_up()), ax)
    found = drawn_words(ax)
    assert [label for label in expected if label not in found] == []


def test_thinning_leaves_no_row_far_from_a_point(ax):
    x, y = np.random.default_rng(0).standard_t(2, (2, 200_000))
    canvas.points(ax, x, y)
    cover, sample = (collection.get_offsets().data for collection in ax.collections)
    assert len(cover) + len(sample) < 10_000
    span = np.ptp([x, y], axis=1)
    furthest = np.c_[x, y][np.argsort(-np.hypot(x, y))[:2000]]
    distances = np.abs((furthest[:, None] - cover) / span).max(axis=2).min(axis=1)
    assert distances.max() <= 1 / 150
    assert_close(np.ptp(cover, axis=0), span)
    assert "all 200,000" in ax.texts[0].get_text()


def test_matplotlib_is_loaded_only_to_draw_and_makes_axes_if_given_none():
    code = """
        import sys, rparity as rp, rparity.requests.catalog as catalog
        catalog.functions()
        print("matplotlib" in sys.modules, "jinja2" in sys.modules)
        print(rp.plot_qq(rp.lm("dist ~ speed", rp.datasets.load("datasets::cars"))).figure.number)
    """
    assert python(code, MPLBACKEND="agg").split() == ["False", "False", "1"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit, ax: rp.plot_qq(fit, ax=ax.figure), "`ax` must be one matplotlib Axes"),
        (lambda fit, ax: rp.plot_scatter(fit, "wtt", ax=ax), "Did you mean 'wt'"),
        (lambda fit, ax: rp.plot_scatter(fit.update(". ~ factor(cyl)"), ax=ax), "no numeric pred"),
        (lambda fit, ax: rp.plot_coefficients(fit.update(". ~ 1"), ax=ax), "no slope"),
        (lambda fit, ax: rp.plot_roc(fit, ax=ax), "but is a fit of lm"),
        (lambda fit, ax: rp.plot_paths(fit, ax=ax), "a fit of glmnet or group_lasso"),
    ],
)
def test_bad_input_is_named(call, message, cars, ax):
    with pytest.raises(rp.InputError, match=message):
        call(cars, ax)
