"""Another program's table, wide or long, read as the columns of one of R's."""

import functools
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rparity.base.glossary import glossary
from rparity.data import label
from rparity.errors import InputError
from rparity.parity.reference.contents import Floats, Table

# Other programs' headings, in lower case and without punctuation.
_HEADINGS = {
    "term": (
        "name", "names", "variable", "parameter", "predictor", "feature", "covariate", "source",
    ),
    "estimate": (
        "coef", "coefficient", "coefficients", "params", "beta", "b", "value", "auc", "surv",
        "emmean", "prob", "rate", "response", "ratio", "oddsratio", "rmean",
    ),
    "std_error": ("robustse", "stderr", "se", "bse", "standarderror", "secoef", "sermean"),
    "statistic": (
        "t", "z", "tvalue", "zvalue", "tvalues", "tstat", "tratio", "zratio", "f", "fvalue",
        "chisq", "lrchisq", "lrt",
    ),
    "p_value": (
        "p", "pval", "pvalues", "prt", "prz", "pt", "pz", "prf", "prchi", "prchisq", "probt",
        "punc", "prw",
    ),
    "conf_low": ("lower", "cilow", "cilower", "lwr", "coeflower", "lowercl", "asymplcl"),
    "conf_high": ("upper", "cihigh", "ciupper", "upr", "coefupper", "uppercl", "asympucl"),
    "df": ("numdf",),
    "df_denominator": ("dendf",),
    "group": ("grp", "strata"),
    "variance": ("vcov",),
    "sd": ("sdcor",),
    "n_events": ("nevent",),
    "cumulative_hazard": ("cumhaz",),
    "sum_sq": ("ss",),
    "mean_sq": ("ms",),
    "r_squared": ("r2",),
    "adj_r_squared": ("adjr2",),
    "n_obs": ("n",),
    "log_lik": ("llf", "loglikelihood"),
}  # fmt: skip
_ROW_LABELS = ("", "unnamed0", "index", "row")
_MEANING = {heading: name for name, headings in _HEADINGS.items() for heading in headings}
_MEANING |= {name.replace("_", ""): name for name in _HEADINGS}
_QUANTITIES = ("quantity", "column", "statistic", "variable", "name", "stat", "measure")
_PERCENTILE = re.compile(r"\[?(0?\.\d+)\]?|(?:CI ?\[?|(?=.*%))(\d+\.?\d*) ?%?\]?", re.IGNORECASE)
_NUMBER = re.compile(r"(<=?|>=?)? *([-+]?(\d*)\.?(\d*)(?:[eE]([-+]?\d{1,3}))?)", re.ASCII)
_MISSING = {"", "na", "nan", "-nan", "<na>", "null", "none", "missing", "."}
_INFINITE = {"inf": math.inf, "+inf": math.inf, "-inf": -math.inf}
_FULL_PRECISION = 15

Place = Callable[[int, str], str]


class Absent:
    """The cell that a long table has no line for."""


@dataclass(frozen=True, eq=False)
class Part:
    """One table of a candidate, with its headings and cells as they were given.

    A `lenient` one is a library's fit, of which only the cells that R also reports are judged.
    """

    cells: pd.DataFrame
    origin: str
    place: Place
    name: str | None = None
    lenient: bool = False
    notes: tuple[str, ...] = ()
    slack: Mapping[str, Floats] = field(default_factory=dict)


class Numbers(NamedTuple):
    """`slack` is half a unit of the last printed digit. `side` is -1 for "<x" and 1 for ">x"."""

    values: Floats
    slack: Floats
    side: NDArray[Any]
    present: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Given:
    """A part under the column names of one table."""

    n_rows: int
    lenient: bool
    keys: dict[str, list[str]] = field(default_factory=dict)
    numbers: dict[str, Numbers] = field(default_factory=dict)
    texts: dict[str, list[Any]] = field(default_factory=dict)


class Renaming:
    """The caller's `columns`: our name for a heading, or None to leave its column out."""

    def __init__(self, columns: Mapping[str, str | None] | None = None) -> None:
        self.columns, self.unused = dict(columns or {}), set(columns or ())

    def of(self, heading: Any) -> Any:
        self.unused.discard(heading)
        return self.columns.get(heading, heading)

    def applied(self, cells: pd.DataFrame, origin: str) -> pd.DataFrame:
        headings = [self.of(str(heading).strip()) for heading in cells.columns]
        for twice in (h for at, h in enumerate(headings) if h is not None and h in headings[:at]):
            raise InputError(f"{origin} has the column {twice!r} twice.")
        if None in headings:
            cells = cells.iloc[:, [heading is not None for heading in headings]]
        return cells.set_axis([heading for heading in headings if heading is not None], axis=1)


def read_frame(
    frame: pd.DataFrame, renaming: Renaming, origin: str = "The candidate", name: str | None = None
) -> list[Part]:
    rows = [f"row {at}" for at in range(len(frame))]
    named = [level for level in frame.index.names if level in glossary() and level not in frame]
    if named:
        frame = frame.reset_index(named)
    elif frame.index.inferred_type == "string" and "term" not in frame:
        frame = frame.reset_index(names="", allow_duplicates=True)
    return split(frame.reset_index(drop=True), renaming, origin, rows, name)


def split(
    cells: pd.DataFrame, renaming: Renaming, origin: str, rows: Sequence[str], name: str | None
) -> list[Part]:
    """A wide table is one part. A long one has a part for each `table` and set of keys."""
    cells = renaming.applied(cells, origin)
    folded = {heading.casefold(): heading for heading in cells.columns}
    quantity = next((folded[word] for word in _QUANTITIES if word in folded), None)
    if "value" not in folded or quantity is None or not _names_quantities(cells[quantity], folded):
        return [Part(cells, origin, lambda at, c: f"{origin}, {rows[at]}, column {c!r}", name)]
    value, table = folded["value"], folded.get("table")
    keys = [heading for heading in cells.columns if heading not in (quantity, value, table)]
    texts = {h: [text_of(cell) for cell in cells[h].tolist()] for h in cells if h != value}
    quantities = [renaming.of(text) for text in texts[quantity]]
    groups: dict[tuple[str | None, bool], list[int]] = {}
    for at in (at for at, own in enumerate(quantities) if own is not None):
        keyed = any(texts[key][at] for key in keys)
        groups.setdefault((texts[table][at] if table else name, keyed), []).append(at)
    values = cells[value].tolist()
    parts = []
    for (named, keyed), lines in groups.items():
        labels = {key: texts[key] for key in keys if keyed}
        parts.append(_widened(lines, labels, quantities, values, origin, rows, named))
    return parts


def _names_quantities(column: "pd.Series[Any]", folded: dict[str, str]) -> bool:
    """`name, value` may as well be terms and their estimates."""
    if "quantity" in folded or "column" in folded:
        return True
    words = [text_of(cell) for cell in column.drop_duplicates().tolist()]
    known = [w for w in words if len(w) > 2 and meaning(w, glossary()) not in (None, "term")]
    return 2 * len(known) > len(words)


def _widened(
    lines: list[int],
    keys: dict[str, list[str]],
    quantities: list[str],
    values: list[Any],
    origin: str,
    rows: Sequence[str],
    name: str | None,
) -> Part:
    wide: dict[tuple[tuple[str, ...], int], dict[str, int]] = {}
    repeats: dict[tuple[tuple[str, ...], str], int] = {}
    for at in lines:
        key = tuple(column[at] for column in keys.values())
        repeats[key, quantities[at]] = repeat = repeats.get((key, quantities[at]), 0) + 1
        wide.setdefault((key, repeat), {})[quantities[at]] = at
    found = list(wide.values())
    columns: dict[str, list[Any]] = {k: [key[i] for key, _ in wide] for i, k in enumerate(keys)}
    for quantity in dict.fromkeys(quantities[at] for at in lines):
        columns[quantity] = [values[row[quantity]] if quantity in row else Absent for row in found]
    cells = pd.DataFrame(columns, dtype=object)
    return Part(cells, origin, lambda at, c: f"{origin}, {rows[found[at][c]]}", name or None)


def text_of(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.strip()
    return "" if cell is Absent or pd.isna(cell) is True else label(cell)


@functools.lru_cache(4096)
def _bare(heading: str) -> str:
    if found := _PERCENTILE.fullmatch(heading):
        return "lower" if float(found[1] or 0) + float(found[2] or 0) / 100 < 0.5 else "upper"
    return re.sub(r"(lower|upper)\d+$", r"\1", re.sub(r"[\W_]", "", heading.casefold()))


def meaning(heading: str, columns: Iterable[Any]) -> str | None:
    """The one of `columns` that another program's heading stands for. They may be R's headings."""
    columns, bare = list(columns), _bare(heading)
    if heading in columns:
        return heading
    same = [name for name in columns if _bare(name) == bare]
    if not same and (ours := _MEANING.get(bare)):
        alike = [name for name in columns if _MEANING.get(_bare(name)) == ours]
        same = [ours] if ours in columns else [name for name in alike if name not in glossary()]
    return same[0] if len(same) == 1 else None


def columns_for(part: Part, table: Table) -> tuple[dict[str, str], list[str]]:
    """Our name for each heading that has one in this table, and the other headings."""
    named: dict[str, str] = {}
    unknown = []
    columns = list(table.values.columns)
    labels = []
    # Beside robust standard errors, R's summary of a Cox model has the model-based ones.
    for heading in sorted(part.cells.columns, key=lambda h: (h not in columns, h != "robust se")):
        name = meaning(heading, columns)
        if name == "term" != heading and _has_fractions(part.cells[heading]):
            name = meaning("estimate", columns)  # As linearmodels' `parameter` is.
        if name is not None and name not in named.values():
            named[heading] = name
        elif _bare(heading) in _ROW_LABELS:
            labels.append(heading)
        else:
            unknown.append(heading)
    key = "term" if "term" in columns else table.keys[0] if len(table.keys) == 1 else None
    for heading in labels:
        if key and key not in named.values() and _names_rows(part.cells[heading], table, key):
            named[heading] = key
    return {heading: named[heading] for heading in part.cells if heading in named}, unknown


def _has_fractions(cells: "pd.Series[Any]") -> bool:
    texts = [text_of(cell) for cell in cells.tolist()]
    return all(map(is_number, texts)) and any("." in text for text in texts)


def _names_rows(labels: "pd.Series[Any]", table: Table, key: str) -> bool:
    """Row numbers are no names, unless R's rows are named by numbers too."""
    return any(not text_of(cell).isdigit() for cell in labels) or (
        set(map(text_of, labels)) == set(map(text_of, table.values[key]))
    )


def read_part(part: Part, table: Table) -> Given:
    given = Given(len(part.cells), part.lenient)
    for heading, name in columns_for(part, table)[0].items():
        column = part.cells[heading]
        if name in table.keys:
            given.keys[name] = key_texts(column.tolist(), name in table.tolerance)
        elif name in table.tolerance:
            given.numbers[name] = _numbers(column, heading, part.place)
            given.numbers[name].slack[:] += part.slack.get(heading, 0)
        else:
            given.texts[name] = [c if c is Absent else text_of(c) for c in column.tolist()]
    _hold_short_numbers(given)
    if "variance" in table.values and "group" in given.keys:  # lme4 numbers a repeated group.
        given.keys["group"] = [re.sub(r"\.\d$", "", name) for name in given.keys["group"]]
    if "term" in given.keys and "component" in table.keys and "component" not in given.keys:
        _split_components(given, set(table.values["component"]))
    return given


def key_texts(cells: list[Any], numeric: bool) -> list[str]:
    # A table that rparity wrote guards a label such as "-1|0" against spreadsheets.
    texts = [t[1:] if t[:2] in ("'=", "'+", "'-", "'@") else t for t in map(text_of, cells)]
    if not numeric:
        return texts
    read = zip(texts, map(_number, texts), strict=True)
    return [text if number is None else f"{number[0]:.12g}" for text, number in read]


def _split_components(given: Given, components: set[str]) -> None:
    """pscl names a coefficient `count_x` or `zero_x`."""
    pairs = [term.partition("_") for term in given.keys["term"]]
    if pairs and all(component in components and term for component, _, term in pairs):
        given.keys["component"] = [component for component, _, _ in pairs]
        given.keys["term"] = [term for _, _, term in pairs]


def _numbers(column: "pd.Series[Any]", heading: str, place: Place) -> Numbers:
    n = len(column)
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(float, na_value=np.nan)
        return Numbers(values, np.zeros(n), np.zeros(n), np.ones(n, bool))
    cells = column.tolist()
    read = []
    for at, cell in enumerate(cells):
        number = _number(cell)
        if number is None:
            raise InputError(
                f"{place(at, heading)}: expected a number, but found {str(cell)[:40]!r}. Write it "
                "with a decimal point and no marks, as -1.25, 3e-8, <0.001 or NA."
            )
        read.append(number)
    values, slack, side, digits = np.array(read, float).reshape(n, 4).T
    if digits.max(initial=0) >= _FULL_PRECISION:
        # Among numbers with every digit, 0.5 is the shortest spelling of a double, not a rounding.
        slack = np.minimum(slack, np.abs(values) * 0.5 * 10.0 ** (1 - _FULL_PRECISION))
    return Numbers(values, slack, side, np.array([cell is not Absent for cell in cells], bool))


def is_number(text: str) -> bool:
    return bool(text) and _number(text) is not None


def _number(cell: Any) -> tuple[float, float, int, int] | None:
    """The value, its slack, its side and its significant digits; None if it is no number."""
    if not isinstance(cell, str):
        try:
            return math.nan if cell is Absent or pd.isna(cell) else float(cell), 0, 0, 0
        except (TypeError, ValueError):
            return None
    text = cell.strip().replace("−", "-")
    found = _NUMBER.fullmatch(text)
    if found is None or not (found[3] or found[4]):
        word = text.casefold().removesuffix("inity")
        return (_INFINITE.get(word, math.nan), 0, 0, 0) if word in _MISSING | {*_INFINITE} else None
    bound, number, whole, decimals, exponent = found.groups()
    if bound:
        return float(number), 0, -1 if bound[0] == "<" else 1, 0
    half_unit = float(f"5e{int(exponent or 0) - len(decimals) - 1}")
    return float(number), half_unit, 0, len((whole + decimals).lstrip("0"))


def _hold_short_numbers(given: Given) -> None:
    """Most programs write a double in its shortest form, which is no sign of rounding."""
    columns = given.numbers.values()
    rounded = [c.slack[(c.slack > 0) & (c.values != 0)] for c in columns]
    usual = np.median(every) if len(every := np.concatenate([[], *rounded])) else 0
    for column, others in zip(columns, rounded, strict=True):
        # "0" and "0.0" have as many decimals as the numbers around them.
        bare = (column.values == 0) & (column.slack >= 0.05)
        column.slack[bare] = np.minimum(column.slack[bare], others.min() if len(others) else usual)
    if "n_obs" in given.numbers:
        given.numbers["n_obs"].slack[:] = given.numbers["n_obs"].slack.clip(max=0.5)  # "1e+05"
    # In a table that has every digit elsewhere, "0.5" is a half.
    if any(((c.slack > 0) & (c.slack <= np.abs(c.values) * 1e-14)).any() for c in columns):
        for column in columns:
            column.slack[column.slack >= 0.05] = 0
