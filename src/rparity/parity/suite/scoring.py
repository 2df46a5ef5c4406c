"""Holds a library's answer to each case against R's."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml

from rparity.base.checks import as_list, checked
from rparity.base.paths import user_path
from rparity.base.progress import counting
from rparity.errors import InputError, RparityError, require_known
from rparity.parity.compare import causes, reading
from rparity.parity.compare.comparison import Names, against
from rparity.parity.compare.judging import Relative, Settings
from rparity.parity.reference.contents import Reference
from rparity.parity.reference.storage import read_reference
from rparity.parity.suite.answers import Adapter, adapter_of
from rparity.parity.suite.cases import Case, cases, reference_of
from rparity.parity.suite.scoreboard import Outcome, Scoreboard

_MAIN = ("estimate", "std_error")


@checked
def score(
    answers: str | Path | Adapter,
    *,
    expected: str | Path | Mapping[str, str] | None = None,
    only: Names = (),
    allow: Names = (),
    tolerance: Relative | None = None,
    strict: bool = False,
) -> Scoreboard:
    """Score a library against R on the conformance suite. It needs neither R nor the network.

    Args:
        answers: The library's answers: a folder with a table for each case; or a function that
            takes a `Case` and returns its table, or None if it does not attempt it; or a Python
            file that defines such a function as `answer`.
        expected: The cases that are known to fail, each with its reason; or a YAML file of them.
        only: The names of the families or cases to score. By default, all are scored.
        allow: The names of further causes of differences to count as conventions, such as
            "Breslow ties".
        tolerance: A relative tolerance, which applies where it is wider than the recorded one. The
            scoreboard states it.
        strict: Whether to count a convention that is not in `allow` as a failure.

    Returns:
        A `Scoreboard`, which is true if some case was attempted and none failed unexpectedly. Its
        `cases` and `families` are tables, and `save(path)` writes it.

    Examples:
        >>> import numpy as np
        >>> from rparity import suite
        >>> def answer(case):
        ...     x, y = case.read("matrix"), case.read("outcome")["y"]
        ...     return dict(zip(x.columns, np.linalg.lstsq(x, y, rcond=None)[0]))
        >>> suite.score(answer, only="lm-plain").cases[["case", "status"]]
               case  status
        0  lm-plain  passed
    """
    every = cases()
    known, chosen = _expected(expected, every), _chosen(every, only)
    allowed = causes.names_to_allow(allow).union(() if strict else causes.CONVENTIONS)
    settings, adapter = Settings(tolerance=tolerance, allow=allowed), adapter_of(answers)
    outcomes = []
    with counting("suite") as show:
        for at, case in enumerate(chosen, start=1):
            outcomes.append(_outcome(case, adapter, settings)._replace(reason=known.get(case.name)))
            show("Cases", at, len(chosen))
    version = read_reference(reference_of(chosen[0])).versions["r"]
    title = f"Scored against R {version}" + (f", within {tolerance:g}" if tolerance else "")
    return Scoreboard(title, tuple(outcomes))


def _chosen(every: list[Case], only: Names) -> list[Case]:
    names = as_list(only)
    known = [*(case.family for case in every), *(case.name for case in every)]
    require_known(names, known, "`only` names no family or case:")
    return [case for case in every if not names or {case.name, case.family} & {*names}]


def _expected(
    given: str | Path | Mapping[str, str] | None, every: Sequence[Case]
) -> dict[str, str]:
    found: object = given or {}
    if isinstance(given, str | Path):
        try:
            found = yaml.load(user_path(given).read_bytes(), yaml.BaseLoader) or {}
        except (OSError, yaml.YAMLError) as error:
            raise InputError(f"{given} cannot be read: {error}") from None
    if isinstance(found, list) and all(isinstance(name, str) for name in found):
        found = dict.fromkeys(found, "")
    if not isinstance(found, Mapping) or not all(isinstance(v, str) for v in found.values()):
        raise InputError(f"{given} must have a line for each failure, as `case: the reason`.")
    require_known(found, (case.name for case in every), "The expected failures name no case:")
    return dict(found)


def _outcome(case: Case, adapter: Adapter, settings: Settings) -> Outcome:
    try:
        candidate = adapter(case)
    except NotImplementedError:
        candidate = None
    except Exception as error:  # The library's own failure is this case's result.
        return Outcome(case, "failed", causes=[f"It raised {type(error).__name__}: {error}"])
    if candidate is None:
        return Outcome(case, "not attempted")
    settings = settings._replace(require=case.answer["required"])
    try:
        verdict = against(_reference(case), reading.kept(candidate), settings)
    except RparityError as error:
        return Outcome(case, "failed", causes=[f"Its answer cannot be read: {error}"])
    quantity, digits = (verdict.table[name].to_numpy() for name in ("quantity", "digits"))
    is_main = np.isin(quantity, _MAIN)
    digits = digits[(is_main if is_main.any() else True) & ~np.isnan(digits)]
    status = "failed" if not verdict else "convention" if verdict.allowed else "passed"
    is_partial = "std_error" in case.answer["columns"] and "std_error" not in quantity
    fewest = float(min(digits.min(), 15)) if len(digits) else np.nan
    return Outcome(case, status, fewest, is_partial, verdict.causes, verdict)


def _reference(case: Case) -> Reference:
    """A term with no finite estimate gets a tolerance of NaN, which leaves it out."""
    reference = read_reference(reference_of(case))
    if not case.answer["unjudged"]:
        return reference
    ((name, step),) = reference.steps.items()
    ((method, table),) = step.tables.items()
    is_unjudged = table.values["term"].isin(case.answer["unjudged"])
    tolerance = {n: np.where(is_unjudged, np.nan, own) for n, own in table.tolerance.items()}
    tables = {method: replace(table, tolerance=tolerance)}
    return replace(reference, steps={name: replace(step, tables=tables)})
