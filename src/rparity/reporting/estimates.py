"""A fit's coefficients as they are reported."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from rparity.analyses.diagnostics.separation import separation
from rparity.base.numbers import count
from rparity.errors import InputError, suggestion
from rparity.fitting import Fit
from rparity.fitting import capabilities as can
from rparity.fitting.wording import Ratio, is_sandwich
from rparity.reporting.curve_terms import Curve, curves_among, joint_test
from rparity.reporting.terms import Terms
from rparity.results import description_of

ANY_RATIO = Ratio("exp(b)", "exp(b)")
ANCILLARY = ("threshold", "scale")
"""The components that hold no effect of a predictor."""


def options_for(method: Callable[..., Any], options: Mapping[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in options.items() if k in inspect.signature(method).parameters}


def require_options(result: Any, options: Mapping[str, Any]) -> None:
    known = inspect.signature(result.coefficients).parameters
    for name in options.keys() - known.keys():
        raise InputError(
            f"`{name}` does not apply to the coefficients of this model ({result._heading()[0]}). "
            + suggestion(name, known)
        )


class Estimates:
    """A fit's tables under one choice of the arguments of its `coefficients()`.

    `ratios` is None unless they were asked for, or are the custom and were not declined.
    """

    is_one_model = True

    def __init__(
        self, fit: Fit, options: Mapping[str, Any], labels: Mapping[str, str] = {}
    ) -> None:
        options = dict(options)
        if options.get("repair") is not None:
            raise InputError("`repair` is no option here. Pass it to the model's own function.")
        if (data := options.pop("data", None)) is not None:
            fit = fit.handle.with_columns(data)
        wanted = options.pop("exponentiate", None)
        require_options(fit, options | ({"exponentiate": True} if wanted else {}))
        self.fit: Fit = fit.handle.with_defaults(options)
        self.options = options
        self.level: float = options.get("level", 0.95)
        self.is_sandwich = is_sandwich(self.fit.handle.with_errors(options))
        self.wording = self.fit.handle.wording(options)
        self.write_up = self.fit.handle.write_up()
        self.table = fit.coefficients(**options)
        self.terms = Terms(fit, labels)
        self.description = description_of(self.table).with_labels(self.terms.described.labels)
        self.write_up.description = self.description
        self.doubts = self.description.cautions()
        self.has_failed = any(doubt.failed for doubt in self.doubts)
        if "df" in self.table and math.isfinite(df := self.table["df"].iloc[0]):
            self.wording = replace(self.wording, statistic="t")
            if options.get("df") is not None or "n_clusters" in self.table:
                said = f"The coefficients have t tests on {count(df)} degrees of freedom."
                reading = f"{self.wording.reading} {said}".strip()
                self.wording = replace(self.wording, reading=reading)
        self.curves = curves_among(self.table.to_dict("records"), self.terms)
        self.ratios: pd.DataFrame | None = None
        if wanted or (wanted is None and self.wording.ratios):
            self.ratios = fit.coefficients(**options, **{"exponentiate": True})  # noqa: PIE804

    def glance(self) -> pd.DataFrame:
        return self.fit.glance(**options_for(self.fit.glance, self.options))

    def summaries(self, glance: pd.DataFrame) -> list[dict[Any, Any]]:
        return glance.rename(columns=dict(self.wording.measures)).to_dict("records")

    def labelled(self) -> pd.DataFrame:
        """For a report, whose facts give the clusters. Infinite degrees of freedom only mean z."""
        idle = ["n_clusters", *["df"] * (self.description.statistic == "z")]
        idle += self.write_up.parts_of_terms
        shown = self.table.drop(columns=idle, errors="ignore")
        return shown.assign(term=list(map(self.terms.label, shown["term"])))

    def meaningful(self) -> list[bool]:
        """For each coefficient, whether it may be written up."""
        failures = [doubt.kind for doubt in self.doubts if doubt.failed]
        if failures == ["separation"] and self.fit.handle.has(can.Discrete):
            return list(~separation(self.fit)["infinite"])
        return [not failures] * len(self.table)

    def ratio_of(self, row: Mapping[Any, Any]) -> Ratio | None:
        """What a row of `ratios` is, or None if that row is to be read from `table`."""
        is_ancillary = row.get("component") in ANCILLARY
        if self.ratios is None or is_ancillary or self.terms.naming(row["term"]):
            return None
        if not self.wording.ratios:
            return ANY_RATIO
        return self.wording.ratios.get(row.get("component", ""))

    def is_baseline(self, row: Mapping[Any, Any]) -> bool:
        """Whether it is an intercept that, exponentiated, is none of the ratios."""
        return bool(row["term"] == "(Intercept)" and not self.wording.intercept)

    def rows(self) -> list[tuple[dict[Any, Any], Ratio | None]]:
        """Each coefficient as it is to be quoted, with the name of its ratio if it is one."""
        plain = self.table.to_dict("records")
        ratios = plain if self.ratios is None else self.ratios.to_dict("records")
        curved = {at for curve in self.curves for at in curve.rows}
        names = (None if at in curved else self.ratio_of(row) for at, row in enumerate(plain))
        return [(r if name else p, name) for p, r, name in zip(plain, ratios, names, strict=True)]

    def is_effect(self, row: Mapping[Any, Any]) -> bool:
        own = self.terms.naming(row["term"])
        return row.get("component") not in ANCILLARY and (own is None or own.is_effect)

    def test_of(self, curve: Curve) -> pd.DataFrame | None:
        return None if self.has_failed else joint_test(self.fit, self.table, curve, self.options)

    def names(self) -> list[str]:
        """All that `labels`, `keep` and `omit` may name."""
        response = self.fit.handle.design.formula.response
        own = (name for term in self.table["term"] for name in self.terms.spellings(term))
        return [*own, response.text, *self.fit.handle.design.formula.columns]

    def ratio_heading(self) -> str | None:
        kinds = list(dict.fromkeys(filter(None, map(self.ratio_of, self.table.to_dict("records")))))
        names = (ratio.name.lower() if at else ratio.name for at, ratio in enumerate(kinds))
        return " or ".join(names) or None

    @property
    def symbol(self) -> str:
        return "β" if self.options.get("standardize") else "b"

    def outcome(self) -> str:
        """The caller may have labelled a whole `Surv()`."""
        given = self.terms.given_for(self.fit.handle.design.formula.response.text)
        return (self.description.censoring and given) or self.description.outcome_in_words()


def block_label(row: Mapping[Any, Any]) -> str:
    """The quantile, the response or the group that a row belongs to, if any."""
    return f"τ = {row['tau']:g}" if "tau" in row else str(row.get("response", row.get("group", "")))


def component_label(row: Mapping[Any, Any]) -> str:
    """What goes before the row's term, if it is not of the model's one main equation."""
    component: str = row.get("component", "location")
    name = component.capitalize() + " equation" * (component not in ANCILLARY)
    return f"{name}: " * (component != "location")
