"""The pieces of sentences and verdicts. `Markup.format` escapes all that is put into it."""

import math
from collections.abc import Iterable, Mapping, Sequence

from markupsafe import Markup

from rparity.base import numbers
from rparity.base.numbers import with_minus
from rparity.errors import DataError
from rparity.fitting.wording import Row, Verdict

ALPHA = 0.05
AIC_BANDS = "A difference below 2 is negligible, 4 to 7 is considerable, and over 10 decisive."
MOST_TERMS = 12
TIE = "\N{NO-BREAK SPACE}"
_EQUALS = f"{TIE}={TIE}"


def is_known(row: Row, *names: str) -> bool:
    return all(not math.isnan(row.get(name, math.nan)) for name in names)


def as_sentence(clause: str) -> str:
    return f"{numbers.capitalized(clause).removesuffix('.')}."


def said_of_each(clauses: Mapping[str, Iterable[str]]) -> list[str]:
    """Each clause once, after the names of those that it holds for unless it holds for all."""
    holders: dict[str, list[str]] = {}
    for name, own in clauses.items():
        for clause in filter(None, own):
            holders.setdefault(clause.removesuffix("."), []).append(name)
    return [
        as_sentence(text) if names == [*clauses] else f"{numbers.enumerated(names, 99)}: {text}."
        for text, names in holders.items()
    ]


def equation(symbol: str, figure: str) -> Markup:
    """APA sets Latin symbols in italics, but not Greek ones or abbreviations."""
    is_italic = symbol[0].isascii() and len(symbol.rstrip("²¹")) == 1
    form = Markup(f"<i>{{}}</i>{_EQUALS}{{}}" if is_italic else f"{{}}{_EQUALS}{{}}")
    return form.format(symbol, with_minus(figure))


def estimate(
    symbol: str, row: Row, level: float | None = 0.95, least: int = 2, kind: str = "CI"
) -> Markup:
    low, high = row.get("conf_low", math.nan), row.get("conf_high", math.nan)
    decimals = numbers.decimals_of_interval(low, high, least)
    text = equation(symbol, numbers.number(row["estimate"], decimals, 2 if math.isnan(low) else 1))
    if interval := numbers.interval(low, high, decimals):
        name = f"{numbers.percent(level)} {kind}" if level else kind
        return text + ", " + f"{name} {with_minus(interval)}".replace(" ", TIE)
    return text


def p_text(p: float) -> Markup:
    return Markup("<i>p</i>{}").format(f" {numbers.p_relation(p)}".replace(" ", TIE))


def degrees(df: float) -> str:
    """An approximation to the degrees of freedom can be huge, and then says only that."""
    is_rough = df >= 1000 and not float(df).is_integer()
    return numbers.count((math.inf if df > 1e5 else round(df)) if is_rough else df)


def outcome_of_test(symbol: str, row: Row, *df: float, decimals: int = 2) -> Markup:
    """As in "t(197) = 13.40, p < .001"."""
    text = equation(symbol, numbers.number(row["statistic"], decimals))
    if df:
        within = f",{TIE}".join(degrees(value).replace(",", "") for value in df)
        text = text.replace(_EQUALS, f"({within}){_EQUALS}", 1)
    return Markup("{}, {}").format(text, p_text(row["p_value"]))


def judged(is_sound: bool, finding: Markup | str, sound: str, unsound: str) -> Verdict:
    return Verdict("sound", finding, sound) if is_sound else Verdict("concern", finding, unsound)


def holds(test: Row) -> bool:
    if not is_known(test, "statistic", "p_value"):
        raise DataError("The test has no value on these data.")
    return bool(test["p_value"] >= ALPHA)


def terms_apart(tests: Sequence[Row]) -> tuple[str, str]:
    """Clauses that name the terms whose own tests reject: if the overall one holds, and if not."""
    terms = numbers.enumerated([test["term"] for test in tests if test["p_value"] < ALPHA])
    return (f", though {terms} alone would suggest it", f", for {terms}") if terms else ("", "")


def pearson_dispersion(test: Row, remedy: str) -> Verdict:
    return judged(
        holds(test),
        f"Ratio {numbers.number(test['dispersion'], 2)}; Pearson "
        + outcome_of_test("χ²", test, test["df"]),
        "No evidence of overdispersion.",
        "The counts vary more than the model allows (overdispersion), so its standard errors are "
        f"too small. Try {remedy}.",
    )
