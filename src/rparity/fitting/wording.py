"""How a model is spoken of, and what its report checks."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import pandas as pd

from rparity.base.numbers import percent
from rparity.results import Description, description_of

Row = Mapping[Any, Any]


class Fact(NamedTuple):
    """A line under a fit's title. Of a convention, `for_r` says how to get R's default."""

    subject: str
    text: str
    for_r: str = ""

    def __str__(self) -> str:
        usual = f" (R's default: {self.for_r})" if self.for_r else ""
        return f"{self.subject}: {self.text}{usual}".removeprefix(": ")


def limits_fact(options: Mapping[str, Any]) -> Fact:
    subject = f"{percent(options.get('level', 0.95))} confidence intervals"
    if options.get("interval") == "profile":
        return Fact(subject, "profile likelihood")
    return Fact(subject, "Wald", 'interval="profile"')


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
    """`statistic` tests a coefficient, and `overall` the model, by the test named `overall_by`.

    `ratios` names exponentiated coefficients by `component`, which is "" where there is none, and
    `no_ratios` warns where they are none. `reading` is what a reader must know to get the signs
    right. Nested fits must share the `variant`, and the `title` or else a `kind`. `measures`
    renames columns of `glance()` that a reader would take for something else. `df` says where the
    degrees of freedom come from, if there is a choice. A title that `is_named_after` a person keeps
    its capital. `nested_by` names the tests of nested fits, where their table does not show it.
    `quantity` names what the inverse link gives, where that is not the outcome's mean.
    `errors` names standard errors that the call chose, for a fit that is pooled from this one.
    `intercept` names an intercept that is itself the result, and so one of any `ratios`. `rows_are`
    says, in the plural, what the rows are if N would be taken for a number of subjects.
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
    quantity: str = ""
    errors: str = ""
    kind: str = ""
    nested_by: str = ""
    intercept: str = ""
    rows_are: str = ""

    def ratios_in_words(self) -> str | None:
        return (
            " or ".join(dict.fromkeys(f"{r.name.lower()}s" for r in self.ratios.values())) or None
        )

    def main_ratio(self) -> Ratio | None:
        return self.ratios.get("") or self.ratios.get("location")

    def link_scale(self) -> str:
        """Empty without a link. A model that has ratios, or warns that it has none, has one."""
        of_odds = " (log odds)" * (set(self.ratios.values()) == {ODDS})
        logged = f" (log {self.quantity})" if self.main_ratio() and self.quantity else of_odds
        return f"on the scale of the linear predictor{logged}" * bool(self.ratios or self.no_ratios)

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
    """A check. `judge` is given each row of any `table()`, and None from either leaves it out.

    A judge with such a parameter also gets the fit's `glance`, the `options` of its coefficients,
    or its standard `errors` in words. `label` names the table in the R script, if `name` does not.
    """

    name: str
    table: Callable[[], pd.DataFrame | None] | None
    judge: Callable[..., Verdict | None]
    label: str = ""


class Shown(NamedTuple):
    """A table of a report. `names` replace the usual headings of its columns."""

    caption: str
    table: pd.DataFrame
    note: str = ""
    names: Mapping[str, str] = {}


class Naming(NamedTuple):
    """A coefficient that is of no term of a formula: its `label` under a `heading` of a table, and
    its `subject` in a sentence. Only an effect is quoted or plotted without being asked for. It may
    be asked for by its heading, or by one of its `variables`.
    """

    heading: str
    label: str
    subject: str
    is_effect: bool = False
    variables: tuple[str, ...] = ()


class WriteUp:
    """What a family adds to its coefficients. Its fit's `_write_up()` gives a subclass.

    Under the `heading`, a report has the `tables` and the `plots`, which are names in its `PARTS`.
    The coefficient table's `parts_of_terms` only repeat its column `term`, and are not shown.
    If its `sentences` are such as `quotes_effects`, a choice of terms by `keep` leaves them out.
    """

    heading = ""
    plots: tuple[str, ...] = ()
    parts_of_terms: tuple[str, ...] = ()
    quotes_effects = False

    def __init__(self, fit: Any) -> None:
        self.fit, self.description = fit, description_of(fit)

    def tables(self) -> Iterable[Shown]:
        return ()

    def naming(self, term: str, described: Description) -> Naming | None:
        return None

    def on_the_fit(self, glance: Row) -> str:
        """In place of the usual sentence on the overall test and the measures of fit."""
        return ""

    def quoted(self, symbol: str, row: Row) -> tuple[str, Row]:
        """The name and the figures of a coefficient that is no ratio, as a sentence gives them."""
        return symbol, row

    def pictures(self) -> Iterable[tuple[str, Callable[..., object], float]]:
        """Its own figures: a caption, a function that draws on `ax`, and a height in inches."""
        return ()

    def sentences(self, glance: Row) -> Iterable[str]:
        """They follow those on the coefficients, in a report and in `apa`."""
        return ()

    def on_a_term(self, name: str, glance: Row) -> str:
        """The sentence on one of its `terms`."""
        raise NotImplementedError

    def terms(self) -> Mapping[str, tuple[str, float]]:
        """For `model_table`, a cell's text and a p-value for each term without a coefficient."""
        return {}

    def rows(self) -> Mapping[tuple[int, str], float | str]:
        """For `model_table`, figures below the coefficients, each by its place and its label."""
        return {}
