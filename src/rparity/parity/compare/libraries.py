"""Fits of statsmodels and scikit-learn as tables. Their numbers are laid out, never converted."""

import itertools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rparity.data import label
from rparity.errors import InputError
from rparity.fitting.levels import level_name
from rparity.parity.compare.candidates import Part
from rparity.parity.compare.terms import translate
from rparity.parity.reference.contents import Table

OF_TERMS = ("estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high")
# Our column, and the attributes that may hold it. A GLM's `bic` is not of the likelihood.
OF_FITS = {
    "n_obs": ("nobs",),
    "r_squared": ("rsquared",),
    "adj_r_squared": ("rsquared_adj",),
    "df_residual": ("df_resid",),
    "deviance": ("deviance", "ssr"),
    "null_deviance": ("null_deviance",),
    "log_lik": ("llf",),
    "aic": ("aic",),
    "bic": ("bic_llf", "bic"),
}
_ZERO_PART = re.compile(r"^(?:inflate|zm)_")
_UNNAMED = re.compile(r"x\d+")


def library_of(candidate: object) -> str | None:
    packages = {kind.__module__.partition(".")[0] for kind in type(candidate).__mro__}
    return next((name for name in ("statsmodels", "sklearn") if name in packages), None)


def coefficient_part(fit: Any, table: Table, terms: Sequence[str] | None) -> Part:
    """The fit's coefficients, in the layout and at the confidence level of `table`."""
    if library_of(fit) == "statsmodels":
        cells = _statsmodels(fit, table)
    else:
        cells = _scikit_learn(fit, table, terms)
    notes = _name_by_position(cells, table)
    ending = getattr(fit, "mle_retvals", None) or {}
    if not np.all(ending.get("converged", True)):
        notes += ('The candidate says that it did not converge. Try fit(method="newton").',)
    return Part(cells, type(fit).__name__, lambda *_: type(fit).__name__, None, True, notes)


def glance_part(fit: Any, only: Sequence[str] = tuple(OF_FITS)) -> Part | None:
    """What a statsmodels result says of the fit as a whole."""
    if library_of(fit) != "statsmodels" or not hasattr(fit, "params"):
        return None
    found = {}
    for column in only:
        for attribute in OF_FITS[column]:
            try:
                found[column] = [float(getattr(fit, attribute))]
            except (AttributeError, NotImplementedError):
                continue
            break
    found = {column: value for column, value in found.items() if not np.isnan(value[0])}
    if np.any(np.not_equal(getattr(fit.model, "freq_weights", 1), 1)):
        # These count its cases, and R's the rows.
        found = {c: value for c, value in found.items() if c not in ("df_residual", "bic")}
    name = type(fit).__name__
    return Part(pd.DataFrame(found), name, lambda *_: name, lenient=True) if found else None


def _statsmodels(fit: Any, table: Table) -> pd.DataFrame:
    if not hasattr(fit, "params"):
        raise InputError(
            f"This {type(fit).__name__} has no `params`. Pass the result of its fit()."
        )
    estimate = np.asarray(fit.params, float)
    columns = {"estimate": estimate}
    if hasattr(fit, "bse"):  # A regularized fit has none.
        limits = np.asarray(fit.conf_int(alpha=1 - (table.level or 0.95)), float).reshape(-1, 2)
        columns |= {"std_error": fit.bse, "statistic": fit.tvalues, "p_value": fit.pvalues}
        columns |= {"conf_low": limits[:, 0], "conf_high": limits[:, 1]}
    cells = pd.DataFrame({n: np.asarray(v, float).ravel(order="F") for n, v in columns.items()})
    labelled = isinstance(fit.params, pd.Series | pd.DataFrame)
    names = [str(name) for name in (fit.params.index if labelled else fit.model.exog_names)]
    if estimate.ndim == 2:
        outcomes = [label(name) for name in fit.model._ynames_map.values()][1:]
        outcomes = [re.sub(r"^.*?\[(.*)\]$", r"\1", name) for name in outcomes]
        cells["response"] = np.repeat(outcomes, len(names))
        names *= len(outcomes)
    if hasattr(fit.model, "transform_threshold_params"):
        cuts = fit.model.k_levels - 1
        cells["component"] = ["location"] * (len(names) - cuts) + ["threshold"] * cuts
    elif any(map(_ZERO_PART.match, names)):
        cells["component"] = ["zero" if _ZERO_PART.match(name) else "count" for name in names]
        names = [_ZERO_PART.sub("", name) for name in names]
    if hasattr(fit, "results_zero") and hasattr(fit.model.data.orig_exog, "columns"):
        # A hurdle model calls the columns of both its parts x1, x2, ...
        own = itertools.cycle(map(str, fit.model.data.orig_exog.columns))
        names = [name if name == "alpha" else next(own) for name in names]
    if hasattr(fit, "fe_params"):  # The rest are variances, on a scale of their own.
        cells, names = cells.head(fit.k_fe), names[: fit.k_fe]
    if hasattr(fit, "q"):
        cells["tau"] = fit.q
    return cells.assign(term=names)


def _scikit_learn(fit: Any, table: Table, terms: Sequence[str] | None) -> pd.DataFrame:
    if not hasattr(fit, "coef_"):
        raise InputError(
            f"This {type(fit).__name__} has no `coef_`. Pass a fitted linear model; the "
            "coefficients at the end of a pipeline are on its transformed scale."
        )
    slopes = np.atleast_2d(np.asarray(fit.coef_, float))
    unnamed = [f"x{at + 1}" for at in range(slopes.shape[1])]
    names = [str(name) for name in getattr(fit, "feature_names_in_", unnamed)]
    if terms is not None:
        if len(terms) != len(names):
            raise InputError(f"`terms` has {len(terms)} names for {len(names)} features.")
        names = list(terms)
    if getattr(fit, "fit_intercept", True):
        intercepts = np.broadcast_to(fit.intercept_, len(slopes))
        slopes, names = np.column_stack([intercepts, slopes]), ["(Intercept)", *names]
    columns: dict[str, Any] = {}
    if len(slopes) > 1:
        if not hasattr(fit, "classes_"):
            raise InputError(f"This {type(fit).__name__} has several outcomes. Fit one at a time.")
        responses = set(table.values.get("response", ()))
        classes = [level_name(name, responses) for name in fit.classes_]
        left_out = set(classes) - (responses or set(classes))
        if len(left_out) == 1:
            # It has an equation for every class; only their differences are identified.
            base = classes.index(left_out.pop())
            slopes = np.delete(slopes - slopes[base], base, axis=0)
            del classes[base]
        columns["response"] = np.repeat(classes, len(names))
    if hasattr(fit, "quantile"):
        columns["tau"] = fit.quantile
    return pd.DataFrame({"term": names * len(slopes), "estimate": slopes.ravel(), **columns})


def _name_by_position(cells: pd.DataFrame, table: Table) -> tuple[str, ...]:
    """A fit to a bare array calls its columns x1, x2, ..., which can only be matched in order."""
    names = list(dict.fromkeys(cells["term"]))
    known = list(dict.fromkeys(table.values["term"]))
    matched = translate(names, known)
    unnamed = [name for name in names if matched[name] not in known]
    left = [name for name in known if name not in matched.values()]
    every_one = len(unnamed) == len(left) == sum(map(bool, map(_UNNAMED.fullmatch, names)))
    if not (unnamed and every_one and all(map(_UNNAMED.fullmatch, unnamed))):
        return ()
    cells["term"] = cells["term"].replace(dict(zip(unnamed, left, strict=True)))
    return ("The candidate's columns have no names, so they were taken in R's order.",)
