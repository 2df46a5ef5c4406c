"""Every table that can be had of a fit, found from the public signatures.

A new analysis joins by itself. It needs an entry here only for a required argument of a new name.
"""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import pandas as pd
from contract.tables import tables_of

import rparity as rp
from rparity.base.checks import fits
from rparity.requests import catalog
from rparity.requests.catalog import Signature


def _coefficient_of_z(fit, design):
    return next(name for name in fit.vcov() if name.strip("`").endswith(design.name("z")))


def _terms(design, *columns):
    return [design.written(column) for column in columns]


REQUIRED = {
    "newdata": lambda fit, design: design.rows("new"),
    "var": lambda fit, design: design.name("x"),
    "predictor": lambda fit, design: design.name("x"),
    "moderator": lambda fit, design: design.name("u" if "u" in design.terms else "g"),
    "hypotheses": lambda fit, design: f"{_coefficient_of_z(fit, design)} = 0",
    "expression": lambda fit, design: f"2 * {_coefficient_of_z(fit, design)}",
    "exposure": lambda fit, design: design.name("z"),
    "by": lambda fit, design: design.name("h"),
    "scope": lambda fit, design: "year + flag",
    "b": lambda fit, design: fit.update(design.written(". ~ . - z")),
}
"""By the argument's name."""

_BY_LEVEL = {"specs": lambda fit, design: design.name("g")}
_IN_ORDER = {"order_by": "visit"}
USUAL = {
    "emmeans": _BY_LEVEL,
    "emtrends": _BY_LEVEL,
    "avg_slopes": {"variables": lambda fit, design: [design.name("x"), design.name("z")]},
    "avg_comparisons": {
        "variables": lambda fit, design: {design.name("g"): ["a", "b"], design.name("z"): "sd"}
    },
    "avg_predictions": {"variables": lambda fit, design: design.name("g")},
    "all_subsets": {"keep": lambda fit, design: _terms(design, "x", "g"), "max_terms": 1},
    "cv_auc": {"nfolds": 3, "repeats": 1},
    "stability_selection": {"subsamples": 4},
    "survival": {"times": [20, 60]},
    "incidence": {"times": [20, 60]},
    "dwtest": _IN_ORDER,
    "bgtest": _IN_ORDER,
    "gqtest": _IN_ORDER,
}
"""By the function's name: arguments that make its answer one that no coding changes, or quick."""

OPTIONS = {
    "newdata": REQUIRED["newdata"],
    "vcov": "HC0",
    "cluster": "site",
    "standardize": True,
    "scale": "response",
    "weights": "proportional",
    "type": 3,
    "interval": "profile",
    "by": lambda fit, design: design.name("h"),
    "comparison": "lnratio",
    "random_effects": False,
}
"""Each makes another question of every function that takes it."""

PRESENTERS = {"model_table", "paper_table", "report", "record", "compare", "check_reference"}
"""They show or store the other tables, and compute none."""


class Question(NamedTuple):
    name: str
    function: Callable
    arguments: dict

    def tables(self, fit, design):
        given = {k: v(fit, design) if callable(v) else v for k, v in self.arguments.items()}
        answer = self.function(fit, **given)
        found = tables_of(answer)
        found.pop("contrasts", None)  # Their signs follow the order of the levels.
        # Slopes that the model makes equal differ by rounding errors alone.
        if "specs" in given and ("var" not in given or "x:g" in design.terms):
            found["contrasts"] = answer.contrasts({"b less a": {"b": 1, "a": -1}})
        return found


def _takes(signature, option, value):
    if option not in signature.keys(after=1) or signature.is_required(option):
        return False
    is_default = not callable(value) and signature.parameters[option].default == value
    return not is_default and (callable(value) or fits(value, signature.hints[option]))


def questions_for(fit):
    functions = {n: f for n, f in catalog.functions().items() if n not in PRESENTERS}
    methods = catalog.methods(type(fit), (pd.DataFrame,))
    methods.pop("update", None)  # It gives a fit, which is another design.
    for name, function in {**functions, **methods}.items():
        signature = Signature.of(function)
        first = next(iter(signature.parameters))
        hint = signature.hints.get(first, object)
        if not fits(fit, hint) or (name in functions and fits(pd.DataFrame(), hint)):
            continue
        required = filter(signature.is_required, signature.keys(after=1))
        usual = {key: REQUIRED[key] for key in required} | USUAL.get(name, {})
        yield Question(name, function, usual)
        for option, value in OPTIONS.items():
            if _takes(signature, option, value):
                yield Question(f"{name}({option})", function, usual | {option: value})


class Answer(NamedTuple):
    """The `tables` by name, or the `error`; and the warnings."""

    tables: dict
    error: Exception | None
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, work):
        tables, error = {}, None
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                tables = work()
            except Exception as raised:
                error = raised
        return cls(tables, error, tuple(str(each.message) for each in caught))

    @property
    def is_raw_error(self):
        """An error in R's or Python's own words, which names no cause."""
        return self.error is not None and not isinstance(self.error, rp.InputError)
