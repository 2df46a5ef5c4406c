"""Recomputes the numbers that two texts and some papers print, each to its printed digits."""

import csv
import importlib
import inspect
import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from types import ModuleType
from typing import Any, Literal, NamedTuple

from rparity.base.resources import REFERENCE_OUTPUTS
from rparity.errors import RparityError, muted
from rparity.parity.verify.cases import Numbers, cells
from rparity.runtime import added
from rparity.runtime.locate import locate

_FOLDER = REFERENCE_OUTPUTS / "documented"
_OF_PAPERS = REFERENCE_OUTPUTS / "published"
_BOUNDS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Check(NamedTuple):
    """`expected` is `printed`, or for an erratum its correction. `value` is in the printed unit."""

    id: str
    printed: str
    expected: str
    value: float | None
    status: Literal["pass", "fail", "not_run"]
    reason: str = ""


def sections() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.csv"))


def published_sections() -> list[str]:
    return sorted(path.stem for path in _OF_PAPERS.glob("*.csv"))


def lacking_package(section: str) -> str | None:
    """The R package that a section's cases need, if it has to be added and has not been."""
    module = section in published_sections() and _module(section)
    needed: str | None = getattr(module, "ADDED_PACKAGE", None)
    return None if needed in {each.name for each in added.listed(locate())} else needed


def _module(section: str) -> ModuleType:
    return importlib.import_module(f"rparity.parity.verify.cases.{section}")


def agrees(value: float, printed: str) -> bool:
    """Within half a unit of the last printed digit, inclusive; or on the right side of a bound."""
    if not math.isfinite(value):
        return False
    digits = printed.lstrip("<>=")
    bound = printed.removesuffix(digits)
    number = Decimal(digits.removesuffix("%"))
    if bound:
        return bool(_BOUNDS[bound](value, float(number)))
    half_unit = Decimal(5).scaleb(int(number.as_tuple().exponent) - 1)
    # At 15 digits, 23/40 is 0.575 and not the double just below it.
    return abs(Decimal(f"{value:.15g}") - number) <= half_unit


def verify(section: str) -> list[Check]:
    values, failures = _run_cases(section)
    folder = _OF_PAPERS if section in published_sections() else _FOLDER
    with (folder / f"{section}.csv").open(encoding="utf-8", newline="") as file:
        numbers = list(csv.DictReader(file))
    checks = []
    for number in numbers:
        name, printed = number["id"], number["printed"]
        expected = number.get("corrected") or printed
        if found := values.get(_words(name)):
            if len(found) > 1:
                raise ValueError(f"The cases yield several values for {name}: {found}")
            value = float(found[0]) * (100 if printed.endswith("%") else 1)
            passed = agrees(value, expected)
            checks.append(Check(name, printed, expected, value, "pass" if passed else "fail"))
        else:
            reason = "; ".join(failures) or "no case computes it"
            checks.append(Check(name, printed, expected, None, "not_run", reason))
    return checks


def _words(name: str) -> str:
    """Case and punctuation do not count in an id."""
    return " ".join(re.findall(r"[a-z\d]+", name.lower()))


def _run_cases(section: str) -> tuple[dict[str, list[Any]], list[str]]:
    values: dict[str, list[Any]] = {}
    failures: dict[str, None] = {}
    for case in _cases(section):
        try:
            with muted():
                # The texts show doubtful fits on purpose.
                for name, value in (cell for found in case() for cell in cells(*found)):
                    values.setdefault(_words(f"{section}.{name}"), []).append(value)
        except RparityError as error:
            failures[f"{type(error).__name__}: {error}"] = None
    return values, list(failures)


def _cases(section: str) -> list[Callable[[], Numbers]]:
    module = _module(section)
    members, name = inspect.getmembers(module, inspect.isgeneratorfunction), module.__name__
    return [case for title, case in members if title[0] != "_" and case.__module__ == name]
