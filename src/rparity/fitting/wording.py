"""How a model is spoken of, and what its report checks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import pandas as pd


class Fact(NamedTuple):
    """A line under a fit's title. Of a convention, `for_r` says how to get R's default."""

    subject: str
    text: str
    for_r: str = ""

    def __str__(self) -> str:
        usual = f" (R's default: {self.for_r})" if self.for_r else ""
        return f"{self.subject}: {self.text}{usual}".removeprefix(": ")


def limits_fact(options: Mapping[str, Any]) -> Fact:
    if options.get("interval") == "profile":
        return Fact("Limits", "profile likelihood")
    return Fact("Limits", "Wald", 'interval="profile"')


def is_sandwich(options: Mapping[str, Any]) -> bool:
    return any(options.get(name) is not None for name in ("vcov", "cluster"))


class Ratio(NamedTuple):
    name: str
    symbol: str


ODDS = Ratio("Odds ratio", "OR")
RATE = Ratio("Rate ratio", "IRR")
HAZARD = Ratio("Hazard ratio", "HR")


@dataclass(frozen=True)
class Wording:
    """`statistic` tests a coefficient, and `overall` all slopes by the test named `overall_by`.

    `ratios` names exponentiated coefficients by `component`, which is "" where there is none, and
    `no_ratios` warns where they are none. `reading` is what a reader must know to get the signs
    right. Nested fits must share the `title` and the `variant`. `measures` renames columns of
    `glance()` that a reader would take for something else. `df` says where the degrees of freedom
    come from, if there is a choice. A title that `is_named_after` a person keeps its capital.
    """

    title: str
    statistic: str
    overall: str
    overall_by: str
    ratios: Mapping[str, Ratio] = field(default_factory=dict)
    no_ratios: tuple[str, ...] = ()
    reading: str = ""
    facts: tuple[Fact, ...] = ()
    variant: str = ""
    is_profiled: bool = False
    measures: Mapping[str, str] = field(default_factory=dict)
    df: str = ""
    is_named_after: bool = False

    def ratios_in_words(self) -> str | None:
        return (
            " or ".join(dict.fromkeys(f"{r.name.lower()}s" for r in self.ratios.values())) or None
        )

    def of_df(self) -> list[str]:
        return [f"{self.df} degrees of freedom"] * bool(self.df)


OF_REML = {"log_lik": "reml_log_lik", "aic": "reml_aic", "aicc": "reml_aicc", "bic": "reml_bic"}
"""`measures` that keep a REML likelihood out of the rows in which models are compared."""


Status = Literal["sound", "concern", "reading", "unavailable"]


class Verdict(NamedTuple):
    """`finding` gives the numbers, and `meaning` says in plain words what follows from them."""

    status: Status
    finding: str
    meaning: str


class Diagnostic(NamedTuple):
    """A check of a model's own: `judge` is given the first row of any `table()`."""

    name: str
    table: Callable[[], pd.DataFrame] | None
    judge: Callable[[Mapping[Any, Any]], Verdict | None]
