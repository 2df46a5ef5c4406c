"""The labels of columns in place of their names, in the text that R puts in a table."""

import re
from typing import Any

import pandas as pd

from rparity.results.description import Description

NAMING_COLUMNS = ("mediator", "term", "variable", "other")
_BY_LEVEL = ("contr.treatment", "contr.SAS")
_RATIO = re.compile(r"(ln\()?(?:mean|odds)\((.*)\) / (?:mean|odds)\((.*)\)(?(1)\))")
_EFFECTS = {
    "[abd]": r"path \g<0>",
    "direct|indirect|total": r"\g<0> effect",
    "indirect_total": "total indirect effect",
    "proportion": "proportion mediated",
    "index": "index of moderated mediation",
    "change_at_mean": "change in the indirect effect at the mean",
}


def effect_in_words(effect: str) -> str:
    """Of a mediation, as "direct effect under treatment" for "direct_treated"."""
    kind, *side = re.split("_(?=control$|treated$)", effect)
    named = (m.expand(text) for key, text in _EFFECTS.items() if (m := re.fullmatch(key, kind)))
    return " under ".join([next(named, kind), *(s.replace("treated", "treatment") for s in side)])


def labelled_term(text: str, described: Description) -> str:
    """A term or a coefficient of a table that has no fit at hand, with its columns' labels."""
    in_formula = set(re.findall(r"[\w.]+\(?", described.formula))
    factors = {s: n for n in (*described.references, *described.codings) for s in (n, f"`{n}`")}

    def factor(part: str) -> str:
        # The factor `s` does not own the column `size` or the smooth `s(x)`.
        head = re.split(r"(?<=\()", part)[0]
        owners = (
            s for s in factors if part.startswith(s) and (head not in in_formula or head in s)
        )
        owner = max(owners, key=len, default="")
        name, suffix = factors.get(owner, ""), part[len(owner) :]
        if described.label(name) == name or not suffix:
            return described.label(part)
        is_level = described.codings.get(name, "contr.treatment") in _BY_LEVEL
        return described.label(name) + (f": {suffix}" if is_level else f" ({suffix})")

    parts = [text] if text in described.labels else re.split(r":(?![^(]*\))", text)
    labelled = list(map(factor, parts))
    return text if labelled == parts else " × ".join(labelled)


def labelled_values(text: str, described: Description) -> str:
    """As "Sex = male, Stage = 2" for "sex=male, stage=2".

    R's name for a ratio says "ln" even once it is exponentiated, so only its two sides are kept.
    """
    if (ratio := _RATIO.fullmatch(text)) and (described.method or described.estimate):
        return ratio.expand(r"\2 against \3")
    pattern = r"(^|, | - | / )((?:(?! [-/] )[^=,<>!])+?) ?=(?!=) ?"
    return re.sub(pattern, lambda m: f"{m[1]}{labelled_term(m[2], described)} = ", text)


def labelled(table: pd.DataFrame, described: Description | None = None) -> pd.DataFrame:
    """With labels in place of the names of columns of the data, in the cells that hold such."""
    described = described or Description.from_attrs(table.attrs)
    if not (described.labels or described.method or described.measures):
        return table
    if not table.columns.is_unique:
        return table

    def cell(key: str, text: Any) -> Any:
        if not isinstance(text, str):
            return text
        if key == "measure":
            return described.measures.get(text, text)
        if key == "effect":
            return effect_in_words(text)
        is_valued = key in ("by", "contrast") or (key == "group" and "=" in text)
        return (labelled_values if is_valued else labelled_term)(text, described)

    keys = {*NAMING_COLUMNS, "by", "contrast", "group", "effect", "measure"}.intersection(table)
    return table.assign(**{key: [cell(key, text) for text in table[key]] for key in keys})
