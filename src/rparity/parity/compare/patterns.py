"""The causes that show in one column's numbers, and need no knowledge of the model."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from rparity.errors import listing
from rparity.parity.compare import student
from rparity.parity.compare.causes import cause
from rparity.parity.compare.guess import Evidence, Explained, Guess, Mask
from rparity.parity.reference.contents import LIMITS, Floats

_LEVELS = (0.5, 0.68, 0.8, 0.85, 0.9, 0.95, 0.975, 0.98, 0.99, 0.995, 0.999)
# A difference is evidence when it is this many times what printing and tolerances explain.
_CLEARLY = 10
_BY_CHANCE, _SHARP = 1e-3, 0.03
_MOST_SWAPPED = 200


class Column(NamedTuple):
    """Both programs' numbers, and how far apart they may be."""

    name: str
    ours: Floats
    theirs: Floats
    margin: Floats

    @classmethod
    def of(cls, name: str, guess: Guess, seen: Evidence) -> "Column":
        theirs, slack = seen.theirs(guess, name)
        return cls(name, guess.shown(name), theirs, slack + seen.allowed(guess, name))

    def beyond(self, times: float = 1) -> Mask:
        return np.abs(self.theirs - self.ours) > times * self.margin


def swapped_rows(guess: Guess, _: Evidence, column: Column) -> Explained | None:
    moved = column.beyond()
    if not 2 <= moved.sum() <= _MOST_SWAPPED or column.beyond(_CLEARLY).sum() < 2:
        return None
    values = column.ours.copy()
    values[np.flatnonzero(moved)[np.argsort(column.theirs[moved])]] = np.sort(values[moved])
    words = f"{listing(guess.labels[moved])} have one another's numbers in {column.name!r}."
    changed = guess.knowing_only(column.name, moved).showing({column.name: values})
    return Explained(changed, cause("Swapped rows", words))


def swapped_columns(guess: Guess, _: Evidence, column: Column) -> Explained | None:
    others = [name for name in guess.numbers if name != column.name]
    if not others or not column.beyond(_CLEARLY).any():
        return None
    gaps = [np.nan_to_num(abs(guess.shown(n) - column.theirs), nan=0).max() for n in others]
    source = others[int(np.argmin(gaps))]
    if (guess.shown(source) % 1 == 0).all():  # Counts are equal by chance.
        return None
    changed = guess.showing({column.name: guess.shown(source)}).having(**{source: np.nan})
    words = f"the candidate's {column.name!r} is R's {source!r}."
    return Explained(changed, cause("Swapped columns", words))


def flipped_rows(guess: Guess, _: Evidence, column: Column) -> Explained | None:
    flipped, values = column.beyond(), guess.numbers[column.name]
    if not column.beyond(_CLEARLY).any():
        return None
    changed = guess.knowing_only(column.name, flipped)
    changed = changed.having(**{column.name: np.where(flipped, -values, values)})
    where = f" for {listing(guess.labels[flipped])}" if guess.keys else ""
    words = f"the candidate has the negative of R's {column.name!r}{where}."
    return Explained(changed, cause("One flipped sign", words))


def other_level(guess: Guess, seen: Evidence, column: Column) -> Explained | None:
    if column.name not in LIMITS or not guess.is_symmetric() or not seen.is_wald:
        return None
    # The candidate's own width, since its estimate or standard error may be a little off.
    given = {name: seen.theirs(guess, name)[0] for name in seen.given.numbers}
    own = guess.showing(given).numbers
    middle = (own["conf_low"] + own["conf_high"]) / 2
    middle = middle if {*LIMITS} <= given.keys() else own["estimate"]
    multiple = np.abs(own[column.name] - middle) / own["std_error"]
    options = [
        (student.critical_values(level, df), level, f"at the {100 * level:g}% level")
        for df in (seen.df_of(guess), np.inf)
        for level in _LEVELS
        if not np.isnan(df).all()
    ]
    options += [(np.array([z]), 0, f"at {z:g} standard errors") for z in (1.96, 2)]
    nearest, level, words = min(options, key=lambda each: np.nansum(np.abs(each[0] - multiple)))
    if level == seen.level or not (level or seen.level == 0.95):
        return None
    name = "Another level" if level else "Rounded critical value"
    words = f"the confidence limits are {words}, and R's at the {100 * seen.level:g}% level."
    return Explained(guess.with_margin(nearest), cause(name, words))


def constant_ratio(guess: Guess, seen: Evidence, column: Column) -> Explained | None:
    name, ours, theirs, margin = column
    known = np.isfinite(theirs / ours) & np.isfinite(margin)
    if not known.any() or name == "n_obs":
        return None
    ratios, halves = (theirs / ours)[known], np.abs(margin / ours)[known]
    halves *= np.maximum(1, np.abs(ratios))
    low, high = (ratios - halves).max(), (ratios + halves).min()
    ratio = float(low + high) / 2
    # How likely each row would be to fall on this ratio by chance.
    chances = np.sort(np.minimum(1, 2 * halves / min(abs(ratio - 1), abs(ratio))))
    if low > high or not chances.prod() < 10 * _BY_CHANCE:
        return None
    known_ratios = [each for each in _known_ratios(name, seen) if low <= each[0] <= high]
    # An optimizer that stops early shrinks every estimate by nearly the same small proportion.
    if not known_ratios and (chances[1:].prod() > _BY_CHANCE or chances[0] > _SHARP):
        return None
    nearest = min(known_ratios, key=lambda each: abs(each[0] - ratio), default=(ratio, "", True))
    ratio, equals, is_mistake = nearest
    words = f"the candidate's {name!r} is R's times {ratio:.6g}{equals}."
    changed = guess.knowing_only(name) if name == "estimate" else guess
    changed = changed.showing({name: ratio * ours})
    if name == "std_error" and guess.has("estimate"):
        own = guess.numbers
        changed = changed.having(statistic=own.get("statistic", np.nan) / ratio)
        changed = changed.tested_on(seen.df_of(guess))
        if guess.is_symmetric():
            changed = changed.with_margin((own["conf_high"] - own["estimate"]) / own["std_error"])
    return Explained(changed, cause("Constant ratio", words, is_mistake=is_mistake))


def _known_ratios(name: str, seen: Evidence) -> Iterator[tuple[float, str, bool]]:
    """Each with its words, and whether it is a mistake. There are G clusters and k coefficients."""
    if name == "p_value":
        yield 0.5, ", as in a one-sided test", True
    n, k, g = (np.float64(seen.counts().get(letter, np.nan)) for letter in "nkG")
    fractions = [("n", "(n - k)", n / (n - k)), ("n", "(n - 1)", n / (n - 1))]
    fractions += [("(n - 1)", "(n - k)", (n - 1) / (n - k))]
    fractions += [("G", "(G - 1)", g / (g - 1)), ("G", "(G - k)", g / (g - k))]
    fractions += [("(G (n - 1))", "((G - 1) (n - k))", g * (n - 1) / (g - 1) / (n - k))]
    values = ", ".join(f"{letter} = {value:g}" for letter, value in seen.counts().items())
    is_variance = name == "dispersion"
    for top, bottom, value in fractions if is_variance or name in ("std_error", "sigma") else ():
        for words, ratio in ((f"{top} / {bottom}", value), (f"{bottom} / {top}", 1 / value)):
            words = f"{words}, with {values}"
            yield float(np.sqrt(ratio)), f", which is the square root of {words}", is_variance
            yield float(ratio), f", which is {words}", not is_variance


PATTERNS: tuple[Callable[[Guess, Evidence, Column], Explained | None], ...] = (
    other_level,
    flipped_rows,
    swapped_rows,
    swapped_columns,
    constant_ratio,
)
