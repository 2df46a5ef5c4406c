"""Arithmetic on coefficients' names, rebuilt as R text on b1, b2 and so on."""

import re
from collections.abc import Sequence

from rparity.errors import InputError, listing, suggestion
from rparity.formula.arithmetic import ALLOWED, FUNCTIONS, MOST_CHARACTERS, NUMBER, arithmetic
from rparity.script import Code


def sides_of(text: str, names: Sequence[str]) -> list[Code]:
    """The sides of an equation. Where two coefficients' names match, the longer is meant."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"An expression has at most {MOST_CHARACTERS:,} characters.")
    spellings = _spellings(names)
    known = "|".join(map(_pattern, sorted(spellings, key=len, reverse=True))) or "(?!)"
    token = re.compile(
        rf"\s*(?:(?P<function>(?:{'|'.join(FUNCTIONS)})(?=\s*\())|(?P<number>{NUMBER})"
        r"|(?P<sign>\*\*|==|[-+*/^()=]))",
        re.ASCII,
    )
    name = re.compile(rf"\s*({known})(?![\w.:])")
    by_squeezed = {"".join(key.split()): at for key, at in spellings.items()}
    sides: list[list[str]] = [[]]
    at, was_number = 0, False
    while text[at:].strip():
        if found := name.match(text, at):
            number = spellings.get(found[1]) or by_squeezed["".join(found[1].split())]
            sides[-1] += ["*"] * was_number + [f"b{number}"]
        elif not (found := token.match(text, at)):
            word = re.split(r"[\s+*/^=-]", text[at:].strip())[0]
            raise InputError(
                f"{text!r} has {word!r}, which is no coefficient, number or operator. "
                f"{suggestion(word, names)}"
            )
        elif found["sign"] in ("=", "=="):
            sides.append([])
        else:
            sides[-1].append(repr(float(found[0])) if found["number"] else found[0].strip())
        at, was_number = found.end(), found.lastgroup == "number"
    if not any(re.fullmatch(r"b\d+", part) for side in sides for part in side):
        raise InputError(f"{text!r} names no coefficient. They are {listing(names)}.")
    return [_checked(" ".join(side), text) for side in sides]


def _spellings(names: Sequence[str]) -> dict[str, int]:
    found: dict[str, int] = {}
    for spell in (
        lambda name: re.sub(r"\(Intercept\)", "Intercept", name),
        lambda name: name.replace("`", ""),
        lambda name: f"`{name}`",
        str,
    ):
        found |= {spell(name): at for at, name in enumerate(names, start=1)}
    return found


def _pattern(name: str) -> str:
    """R writes spaces into a call, which a user need not."""
    return r"\s*".join(map(re.escape, name.split(" "))) if "(" in name else re.escape(name)


def _checked(side: str, text: str) -> Code:
    if (code := arithmetic(side)) is None:
        raise InputError(f"{text!r} is not arithmetic. {ALLOWED}")
    return code
