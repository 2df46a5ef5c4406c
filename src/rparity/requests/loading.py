"""A saved fit, fitted again from its file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import rparity
from rparity.analyses.missing.mice import mice
from rparity.base.checks import checked
from rparity.base.paths import user_path
from rparity.data.as_json import table_from_json
from rparity.errors import InputError, RparityError, muted, warn
from rparity.fitting import Fit, stored
from rparity.many.model import Model
from rparity.many.pooled import pool
from rparity.models.survey_design import restored_design
from rparity.requests import catalog, first_format

# Across processors, an optimizer's results differ by up to 1e-8.
_MOVED = 1e-6


@checked
def load(path: str | Path) -> Fit:
    """Open a fitted model that `fit.save` wrote.

    The model is refitted from the data in the file, with a warning if a coefficient or its standard
    error differs from the saved one. The file holds no code and is checked as any call is, so a
    colleague's is safe to open.

    Args:
        path: The JSON file of the saved fit.

    Returns:
        A fit of the class that was saved, such as `LmFit`, with all its methods.

    In R:
        The call of the saved model, such as `lm(formula, data)`. The fit's `r_code()` shows it.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> path = rp.lm("mpg ~ wt", cars).save("fuel.json")
        >>> rp.load(path).coefficients()[["term", "estimate", "std_error"]].round(3)
                  term  estimate  std_error
        0  (Intercept)    37.285      1.878
        1           wt    -5.344      0.559
    """
    contents = stored.read(user_path(path))
    try:
        fit, notes = _of_version_1(contents) if contents["version"] == 1 else _opened(contents)
    except RparityError as error:
        raise type(error)(f"{path}: {error}") from None
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"{path} is damaged: {error!r}.") from None
    warn(notes)
    return replace(fit, warnings=(*fit.warnings, *notes)) if notes else fit


def _opened(contents: dict[str, Any]) -> tuple[Fit, list[str]]:
    fit = _refitted(contents)
    return fit, _moved(fit, contents)


def _of_version_1(stored_then: dict[str, Any]) -> tuple[Fit, list[str]]:
    """Its numbers are kept, though today's rules would refuse it or impute it otherwise."""
    contents, notes = first_format.brought_forward(stored_then), []
    with muted():
        try:
            fit, moved = _opened(contents)
        except InputError as refusal:
            contents["arguments"]["repair"] = False
            try:
                fit, moved = _opened(contents)
            except RparityError:
                raise refusal from None
            notes.append(f"This fit is opened with repair=False, as it is now refused. {refusal}")
    if moved and "mice" in contents:
        contents["data"]["as_saved"]["draws"] = True
        with muted():
            former, still_moved = _opened(contents)
        if not still_moved:
            fit, moved = former, []
            notes.append(
                "The imputations are those that this fit was saved with. `mice` now standardizes "
                "other columns before it draws, so a new call gives other imputations."
            )
    warn(fit.warnings)
    return fit, notes + moved


def _refitted(contents: dict[str, Any]) -> Fit:
    functions = catalog.models() | {name: getattr(rparity, name) for name in ("svyglm", "svycoxph")}
    if contents["model"] not in functions:
        raise InputError(f"This rparity has no model {contents['model']!r}.")
    model = Model(functions[contents["model"]], contents["formula"], **contents["arguments"])
    rows = table_from_json(contents["data"])
    design = restored_design(rows, contents["svydesign"]) if "svydesign" in contents else None
    if "pool" not in contents:
        return model.fit(design or rows)
    options = dict(contents["pool"])
    options["dfcom"] = options["dfcom"] and float(options["dfcom"])
    with muted():  # The pooled fit repeats them.
        imputations = mice(rows, **contents["mice"])
    return pool(model, imputations, design=design, **options)


def _moved(fit: Fit, contents: dict[str, Any]) -> list[str]:
    saved, versions = contents["coefficients"], contents["written_by"]
    with muted():
        table = fit.coefficients()
    since = f"since rparity {versions['rparity']} with R {versions['r']} saved this fit"
    if table["term"].tolist() != saved["term"]:
        return [f"The coefficients are not the same ones {since}. Its data or the software differ."]
    for name in (name for name in stored.COMPARED if name in saved):
        now, then = table[name].to_numpy(float), np.array(saved[name], dtype=float)
        slack = _MOVED * np.nan_to_num(table.get("std_error", 0), posinf=0)
        has_moved = ~np.isclose(now, then, _MOVED, 0, equal_nan=True) & ~(abs(now - then) <= slack)
        for at in np.flatnonzero(has_moved)[:1]:
            return [
                f"Numbers have moved {since}: the {name} of {saved['term'][at]!r} was "
                f"{then[at]:.8g}, and is {now[at]:.8g}. Its data or the software differ."
            ]
    return []
