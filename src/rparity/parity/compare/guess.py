"""R's table as it would be under some causes, and the evidence that such a guess is held to."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rparity.parity.compare import student
from rparity.parity.compare.causes import Cause
from rparity.parity.reference import cells
from rparity.parity.reference.contents import LIMITS, Floats, in_order, magnitudes

Mask = NDArray[np.bool_]

ON_RATIO_SCALE = ("estimate", *LIMITS)


@dataclass(frozen=True)
class Guess:
    """`numbers` are on the link scale, and NaN where the guess predicts none.

    `ratios` says that the candidate's are exponentiated. `origin` is each row's position in R's
    table. A `foreign` row is a parameter that R lacks, so R has no standard error for it.
    """

    keys: Mapping[str, list[str]]
    numbers: Mapping[str, Floats]
    ratios: bool
    origin: cells.Positions
    foreign: Mask
    leeway: Mapping[str, Floats | float] = field(default_factory=dict)
    """What its cause adds to a column's tolerance."""

    @property
    def labels(self) -> NDArray[Any]:
        return cells.labels(self.keys, len(self.origin))

    def has(self, *names: str) -> bool:
        return all(name in self.numbers or name in self.keys for name in names)

    def shown(self, name: str) -> Floats:
        values = self.numbers[name]
        return np.exp(values) if self.ratios and name in ON_RATIO_SCALE else values

    def having(self, **columns: Any) -> "Guess":
        n = len(self.origin)
        known = {k: np.full(n, v, float) for k, v in columns.items() if k in self.numbers}
        return replace(self, numbers={**self.numbers, **known})

    def showing(self, columns: Mapping[str, Floats]) -> "Guess":
        logged = ON_RATIO_SCALE if self.ratios else ()
        return self.having(**{k: np.log(v) if k in logged else v for k, v in columns.items()})

    def knowing_only(self, name: str, rows: Mask | bool = True) -> "Guess":
        """The columns that follow from this one become unknown in these rows."""
        order = [column for column in in_order(self.numbers) if column not in self.keys]
        later = order[order.index(name) + 1 :]
        return self.having(**{k: np.where(rows, np.nan, self.numbers[k]) for k in later})

    def where(self, key: str, value: str) -> Mask:
        return np.array([own == value for own in self.keys.get(key, [""] * len(self.origin))], bool)

    def with_row(self, keys: Mapping[str, str], estimate: float = np.nan) -> "Guess":
        return Guess(
            {name: [*own, keys.get(name, "")] for name, own in self.keys.items()},
            {
                name: np.append(values, estimate if name == "estimate" else np.nan)
                for name, values in self.numbers.items()
            },
            self.ratios,
            np.append(self.origin, 0),
            np.append(self.foreign, True),
        )

    def is_symmetric(self) -> bool:
        if not self.has("estimate", "std_error", *LIMITS):
            return False
        low, high = (self.numbers[name] for name in LIMITS)
        return not (abs(low + high - 2 * self.numbers["estimate"]) > 1e-7 * (high - low)).any()

    def with_margin(self, multiple: Floats | float) -> "Guess":
        estimate, margin = self.numbers["estimate"], multiple * self.numbers["std_error"]
        return self.having(conf_low=estimate - margin, conf_high=estimate + margin)

    def tested_on(self, df: Floats | float) -> "Guess":
        if not self.has("p_value"):
            return self
        usual = self.numbers["estimate"] / self.numbers["std_error"]
        found = student.p_values(usual, df)
        return self.having(p_value=np.where(np.isnan(self.numbers["p_value"]), np.nan, found))


class Explained(NamedTuple):
    """Of a `refitted` model only the estimates are evidence: its errors have other conventions."""

    guess: Guess
    cause: Cause
    refitted: bool = False


class Evidence:
    """One table of a candidate, beside what the reference knows."""

    def __init__(self, judged: cells.Judged) -> None:
        self.given, self.table, self.step = judged.given, judged.place.table, judged.place.step
        self.level = self.table.level or 0.95
        n, ratios = len(self.table.values), self.table.exponentiated
        plain = Guess(judged.keys, judged.expected, ratios, np.arange(n), np.zeros(n, bool))
        self.start = plain.showing(judged.expected)
        self._judged = judged
        self._sizes = magnitudes(judged.expected, ratios)
        self._rows = [(judged.keys, judged.rows)]

    @cached_property
    def is_wald(self) -> bool:
        """Whether R tests each estimate over its standard error, with no adjustment."""
        may_not_be = self.start.has("df") or self.step.model.get("class") == "firth"
        is_tested = self.start.has("estimate", "std_error", "p_value")
        return is_tested and not (may_not_be and np.isnan(self.df_of(self.start)).all())

    def counts(self) -> dict[str, float]:
        """As far as they are known: the rows, the coefficients and the clusters."""
        numbers, model = self.start.numbers, self.step.model
        facts = {"n": "n_obs", "G": "n_clusters"}
        found = {letter: float(model[fact]) for letter, fact in facts.items() if fact in model}
        if "df_residual" in numbers and "n" in found and len(self.start.origin) == 1:
            found["k"] = found["n"] - numbers["df_residual"][0]
        elif self.start.has("term", "estimate"):
            quantiles = len(set(self.start.keys.get("tau", "1")))
            found["k"] = float(np.isfinite(numbers["estimate"]).sum() / quantiles)
        if len(numbers.get("n_clusters", ())):
            found["G"] = float(numbers["n_clusters"][0])
        return {letter: found[letter] for letter in "nkG" if letter in found}

    def residual_df(self) -> float:
        counts = self.counts()
        return counts.get("n", np.nan) - counts.get("k", np.nan)

    def df_of(self, guess: Guess) -> Floats | float:
        """The degrees of freedom that give its p-values, or NaN."""
        if guess.has("estimate", "std_error", "p_value"):
            own = (guess.numbers.get("df", np.nan), self.step.model.get("df", np.nan))
            for df in (np.inf, *own, self.residual_df()):
                found = guess.tested_on(df).numbers["p_value"]
                if np.allclose(found, guess.numbers["p_value"], 1e-6, 0, equal_nan=True):
                    return df
        return np.nan

    def rows(self, guess: Guess) -> cells.Rows:
        for keys, rows in self._rows:
            if keys == guess.keys:
                return rows
        rows = cells.line_up(guess.keys, len(guess.origin), self.given)
        wanted = np.union1d(self._judged.rows.ours, self._judged.rows.missing)
        rows = rows._replace(missing=rows.missing[np.isin(guess.origin[rows.missing], wanted)])
        self._rows.append((guess.keys, rows))
        return rows

    def theirs(self, guess: Guess, name: str) -> tuple[Floats, Floats]:
        """In the guess's rows, the candidate's numbers and their slack. A bound is NaN."""
        rows, column = self.rows(guess), self.given.numbers[name]
        values, slack = np.full((2, len(guess.origin)), np.nan)
        values[rows.ours] = np.where(column.side == 0, column.values, np.nan)[rows.theirs]
        slack[rows.ours] = column.slack[rows.theirs]
        return values, slack

    def sizes(self, guess: Guess, name: str) -> Floats:
        needed = {n: guess.shown(n) for n in (name, "std_error") if n in guess.numbers}
        return magnitudes(needed, guess.ratios)[name]

    def allowed(self, guess: Guess, name: str) -> Floats:
        """Each tolerance carries over as a proportion of its number."""
        before, size = self._judged.allowed[name], self._sizes[name]
        shares = np.where(size > 0, before / size, np.nan)
        known = shares[np.isfinite(shares)]
        shares = np.where((size > 0) | np.isnan(before), shares, known.max(initial=0))
        carried: Floats = shares[guess.origin] * self.sizes(guess, name)
        return carried + guess.leeway.get(name, 0.0)


Hypothesis = Callable[[Guess, Evidence], Explained | None]
"""It gives None where it cannot apply."""
