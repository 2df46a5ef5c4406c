"""Two routes to one number agree, and what is not estimable is missing, with a warning."""

import pickle
import re
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from contract.tables import tables_of

import rparity as rp
from invariance.questions import Answer
from rparity.fitting import capabilities as can


def _same(one, other, rtol=1e-6):
    one, other = (np.asarray(each, float).ravel() for each in (one, other))
    assert np.isfinite(one).any(), "there is nothing to compare"
    np.testing.assert_allclose(one, other, rtol, rtol * np.nanmax(np.abs(one)))


def _used(fit, design):
    return design.data.iloc[fit.handle.used_rows()]


def _has_rows(fit, design):
    return isinstance(fit, rp.FitWithRows)


def _counted(fit, design):
    """The rows that count, each with its weight in an average."""
    rows, meaning = _used(fit, design), design.weights_mean
    if design.family.name.startswith("svy"):
        return rows["exposure"]
    weights = rows["w"] if "weights" in design.options else pd.Series(1.0, rows.index)
    return (weights**0 if meaning == "inverse variances" else weights)[weights > 0]


def own_rows_as_new_rows(fit, design):
    """They get the predictions of the fit's own rows, which are its fitted values."""
    rows = design.data.loc[_counted(fit, design).index]
    own, new = fit.predict().loc[rows.index], fit.predict(rows)
    for column in {"estimate", "std_error"} & set(own):
        _same(own[column], new[column])
    fitted = fit.augment()
    is_relative = design.family.outcome == "time" or fit.handle.wording().quantity
    if "fitted" in fitted and "response" not in own and not is_relative:
        _same(fitted.loc[rows.index, "fitted"], new["estimate"])


def average_prediction(fit, design):
    weights = _counted(fit, design)
    each = fit.predict(design.data.loc[weights.index])["estimate"].to_numpy()
    mean = np.average(each.reshape(len(weights), -1), axis=0, weights=weights)
    _same(rp.avg_predictions(fit)["estimate"], mean)


def average_comparison(fit, design):
    """It is the difference between two average predictions."""
    levels = rp.avg_predictions(fit, {"g": ["a", "b"]}).groupby("level")["estimate"]
    difference = levels.get_group("b").to_numpy() - levels.get_group("a").to_numpy()
    _same(rp.avg_comparisons(fit, {"g": ["a", "b"]})["estimate"], difference)


def simple_slopes_and_trends(fit, design):
    """A slope that depends on the moderator alone is the same by either."""
    trends = rp.emtrends(fit, "x", "g", scale="link").trends()
    slopes = rp.simple_slopes(fit, "x", "g").slopes()
    _same(slopes[["estimate", "std_error"]], trends[["estimate", "std_error"]])


def probabilities_sum_to_one(fit, design):
    totals = [fit.predict(design.new.iloc[:5]).groupby(level=0)["estimate"].sum()]
    totals += [rp.avg_predictions(fit, {"g": ["a", "b"]}).groupby("level")["estimate"].sum()]
    if fit.handle.has(can.Grid) and not design.has_empty_cell:
        means = rp.emmeans(fit, "g", at={"g": ["a", "b"]}, scale="response").means()
        totals += [means.groupby("level")["estimate"].sum()]
    _same(np.concatenate(totals), np.ones(sum(map(len, totals))))


def counts_of_rows(fit, design):
    """In `glance`, and in the tables that count rows or cases."""
    glance, weights = fit.glance().iloc[0], _counted(fit, design)
    meaning = design.weights_mean
    assert glance["n_obs"] == len(weights), "n_obs"
    assert glance["n_obs"] + glance["n_dropped"] == len(design.data), "n_dropped"
    if meaning == "sampling":
        return
    if "n_events" in glance and "status" in design.data:
        _same(glance["n_events"], (design.data.loc[weights.index, "status"] == 1).sum())
    if fit.handle.has(can.Classes) or fit.handle.has(can.Probabilities):
        _same(rp.confusion_matrix(fit).counts()["n"].sum(), weights.sum())
    if fit.handle.has(can.Counts):
        counts = rp.count_frequencies(fit)
        _same(counts[["observed", "expected"]].sum(), [weights.sum()] * 2)


def covariance_and_table(fit, design):
    _same(np.diag(fit.vcov()) ** 0.5, fit.coefficients()["std_error"], 1e-5)


def saved_and_pickled_copies(fit, design):
    with tempfile.TemporaryDirectory() as folder:
        copies = rp.load(fit.save(Path(folder, "fit.json"))), pickle.loads(pickle.dumps(fit))
    for copy in copies:
        for method in ("coefficients", "glance"):
            pd.testing.assert_frame_equal(getattr(copy, method)(), getattr(fit, method)())
        if _has_rows(fit, design):
            pd.testing.assert_frame_equal(copy.predict(design.new), fit.predict(design.new))


def order_of_anovas_arguments(fit, design):
    """Either order gives one test, or is refused."""
    smaller = fit.update(". ~ . - z")
    answers = [
        Answer.of(lambda f=f: tables_of(rp.anova(*f))) for f in ((smaller, fit), (fit, smaller))
    ]
    assert not any(answer.is_raw_error for answer in answers), [a.error for a in answers]
    tests = [a.tables["table"].dropna(subset="p_value") for a in answers if not a.error]
    if len(tests) == 2:
        _same(*(table[["statistic", "p_value"]].abs() for table in tests))


def empty_cell(fit, design):
    """No row has g = c with h = yes, and the last new row does."""
    cell, asked = design.new.tail(1), {}
    for name in ("predict", "survival", "incidence", "probabilities"):
        if hasattr(type(fit), name):
            asked[name] = lambda name=name: getattr(fit, name)(cell)
    if fit.handle.has(can.Means):
        asked["avg_predictions"] = lambda: rp.avg_predictions(fit, {"g": ["c"]})
        asked["avg_comparisons"] = lambda: rp.avg_comparisons(fit, "h")
        asked["avg_slopes"] = lambda: rp.avg_slopes(fit, "x", at={"g": "c", "h": "yes"})
    if fit.handle.has(can.Grid):
        asked["emmeans"] = lambda: rp.emmeans(fit, at={"g": "c"}).means()
    for name, ask in asked.items():
        answer = Answer.of(lambda ask=ask: {"": ask()})
        if answer.error:
            assert re.search("aliased|with an offset", str(answer.error)), (
                f"{name} gives {answer.error}"
            )
            continue
        assert answer.tables[""]["estimate"].isna().all(), f"{name} gives a number"
        assert any("empty cell" in text for text in answer.warnings), f"{name} does not warn"


def _having(capability):
    return lambda fit, design: fit.handle.has(capability) and _has_rows(fit, design)


ROUTES = {
    own_rows_as_new_rows: _has_rows,
    average_prediction: _having(can.Means),
    average_comparison: lambda fit, design: fit.handle.has(can.Means),
    probabilities_sum_to_one: lambda fit, design: design.family.outcome in ("ordered", "classes"),
    simple_slopes_and_trends: lambda fit, design: (
        fit.handle.has(can.Slopes)
        and "x:g" in design.terms
        and not {"x:u", "g:h"} & set(design.terms)
        and not (isinstance(fit, rp.ClmFit) and "offset" in fit.formula)  # emtrends refuses it.
    ),
    counts_of_rows: _has_rows,
    covariance_and_table: lambda fit, design: fit.handle.has(can.Parameters),
    saved_and_pickled_copies: lambda fit, design: True,
    order_of_anovas_arguments: _having(can.TermTests),
    # A penalty makes every coefficient estimable.
    empty_cell: lambda fit, design: design.has_empty_cell and fit.handle.has(can.Parameters),
}


def disagreements(study):
    for route, applies in ROUTES.items():
        if applies(study.fit, study.design):
            error = Answer.of(lambda route=route: route(study.fit, study.design)).error
            if error:
                yield (
                    "two routes",
                    route.__name__,
                    f"{type(error).__name__}: {' '.join(str(error).split())[:300]}",
                )
