"""One term under the names that R, patsy, formulaic, Julia and pandas give it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from decimal import Decimal

_INTERCEPTS = {"(intercept)", "intercept", "const", "constant", "_cons"}
_TRENDS = {"Linear": "L", "Quadratic": "Q", "Cubic": "C"}
_ARGUMENTS = r"""(?:[^()"']|"[^"]*"|'[^']*'|\((?:[^()]|\([^()]*\))*\))*"""
_FIRST_ARGUMENT = r"""(?:[^(),]|\((?:[^()]|\([^()]*\))*\))+"""
_RULES: list[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]] = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"""\bQ\((["'])(.*?)\1\)|`(.*?)`""", lambda found: found[2] or found[3]),
        (r"\b(?:np|numpy|math)\.(?=\w+\()", ""),
        # patsy and formulaic: g[T.b], or g[b] where there is no intercept.
        (r"\[(?:T\.)?(.*?)\](?=:|$)", r"\1"),
        (r"\.(Linear|Quadratic|Cubic)\b", lambda found: f".{_TRENDS[found[1]]}"),
        # Julia: "g: b & x", and ":(x ^ 2)" in older versions.
        (r"(?:^|(?<=& )):\((.*?)\)(?= &|$)", r"\1"),
        (r": ", ""),
        (r" & ", ":"),
        (r"\*\*", "^"),
        # R names the level 100000 "1e+05".
        (r"\d(?:\.\d+)?e[+-]\d\d+", lambda found: f"{Decimal(found[0]):f}"),
        (r"(?<=\d)\.0+(?!\d)", ""),
        (r"(?:True|true|False|false)(?=:|$)", lambda found: found[0].upper()),
        (r"\s+", ""),
    )
]
_SUM = re.compile(r"([^:]+)\[S\.(.*?)\](?=:|$)")
_WRAPPER = re.compile(
    r"(?<![\w.])(?:C|I|factor|as\.factor|ordered|relevel|categorical)"
    rf"\(({_FIRST_ARGUMENT})(?:,{_ARGUMENTS})?\)"
)


def canonical(name: str) -> str:
    """A form that all languages' names of one term share. It is for matching, not for show."""
    if name.strip().casefold() in _INTERCEPTS:
        return "(Intercept)"
    if name == "Residual":
        return "Residuals"
    if name.isalnum() and not name.endswith(("rue", "alse")):
        return name
    for pattern, replacement in _RULES:
        name = pattern.sub(replacement, name)
    unwrapped = 1
    while unwrapped:
        name, unwrapped = _WRAPPER.subn(r"\1", name)
    return ":".join(sorted(name.split(":")))


def loosely(name: str) -> str:
    """Also takes pandas' dummy `g_b`, a threshold `a/b`, pingouin's `a * b` and a bare Boolean."""
    parts = canonical(name.replace(" * ", ":")).replace("_", "").replace("/", "|").split(":")
    return ":".join(sorted(part.removesuffix("TRUE") for part in parts))


def _with_numbered_sums(names: list[str]) -> dict[str, str]:
    """R numbers sum contrasts. patsy names them by level, `g[S.a]`, in the order of the levels."""
    numbers: dict[str, dict[str, int]] = {}

    def number(found: re.Match[str]) -> str:
        levels = numbers.setdefault(found[1], {})
        return f"{found[1]}[{levels.setdefault(found[2], len(levels) + 1)}]"

    return {name: _SUM.sub(number, name) if "[S." in name else name for name in names}


def translate(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """For each name, the known name that means the same, or else the name itself.

    The strictest reading that matches wins, and one that fits two known names matches neither.
    """
    found = {name: name for name in names}
    unclaimed = set(known)
    pending = [name for name in found if name not in unclaimed]
    unclaimed -= found.keys()
    numbered = _with_numbered_sums(pending)
    for spell in (canonical, loosely):
        if not pending:
            break
        spelled = {name: spell(name) for name in unclaimed}
        counts = Counter(spelled.values())
        by_spelling = {form: name for name, form in spelled.items() if counts[form] == 1}
        forms = {name: spell(numbered[name]) for name in pending}
        matched = {name: by_spelling[form] for name, form in forms.items() if form in by_spelling}
        found |= matched
        unclaimed -= set(matched.values())
        pending = [name for name in pending if name not in matched]
    return found
