"""Holds a library's answer to each case against R's."""

import shlex
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import yaml

from rparity.base.checks import as_list, checked
from rparity.base.paths import user_path
from rparity.base.progress import counting
from rparity.errors import InputError, RparityError, require_known
from rparity.parity.compare import causes, reading
from rparity.parity.compare.comparison import Names, against
from rparity.parity.compare.judging import Relative, Settings
from rparity.parity.compare.verdict import failure
from rparity.parity.reference.storage import read_reference
from rparity.parity.suite.answers import Adapter, adapter_of
from rparity.parity.suite.cases import Case, cases, reference_of
from rparity.parity.suite.outcomes import Outcome
from rparity.parity.suite.scoreboard import Scoreboard


@checked
def score(
    answers: str | Path | Adapter,
    *,
    expected: str | Path | Mapping[str, str] | None = None,
    only: Names = (),
    require: Names = (),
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
        only: What to score: the names of families, tables or cases, or patterns such as
            `*-weights`. By default, every case is scored.
        require: The cases that fail if they are not attempted, named as for `only`.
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
    known, chosen = _expected(expected, every), _named(every, only, "only") or every
    needed = _named(every, require, "require")
    settings = Settings(tolerance=tolerance, allow=causes.names_to_allow(allow), is_exact=True)
    adapter = adapter_of(answers)
    outcomes = []
    with counting("suite") as show:
        for at, case in enumerate(chosen, start=1):
            usual = set() if strict else {*causes.CONVENTIONS} - {*case.answer["refused"]}
            found = _outcome(case, adapter, settings._replace(allow=settings.allow | usual))
            if found.status == "not attempted" and case in needed:
                found = Outcome(case, "failed", failure("It is required, and was not attempted."))
            outcomes.append(found._replace(reason=known.get(case.name)))
            show("Cases", at, len(chosen))
    version = read_reference(reference_of(chosen[0])).versions["r"]
    title = f"Scored against R {version}" + (f", within {tolerance:g}" if tolerance else "")
    options = [f"--allow={name}" for name in sorted(settings.allow)] + ["--strict"] * strict
    options += [f"--tolerance={tolerance}"] * bool(tolerance)
    rerun = shlex.join(["rparity", "suite", "score", str(answers), *options]) + " --only <case>"
    if callable(answers):
        given = {"allow": allow, "tolerance": tolerance, "strict": strict}
        rerun = "".join(f", {name}={value!r}" for name, value in given.items() if value)
        rerun = f"suite.score({getattr(answers, '__name__', 'answer')}, only='<case>'{rerun})"
    return Scoreboard(title, tuple(outcomes), rerun)


def _named(every: list[Case], names: Names, argument: str) -> list[Case]:
    labels = {case.name: (case.name, case.family, case.table["call"]) for case in every}
    known = [label for own in labels.values() for label in own]
    found = {name: {k for k in known if fnmatchcase(k, name)} for name in as_list(names)}
    unknown = [name for name, matches in found.items() if not matches]
    require_known(unknown, known, f"`{argument}` names no family or case:")
    return [c for c in every if any(own.intersection(labels[c.name]) for own in found.values())]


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
    except (Exception, SystemExit) as error:  # The library's own failure is this case's result.
        return Outcome(case, "failed", failure(f"It raised {type(error).__name__}: {error}"))
    if candidate is None:
        return Outcome(case, "not attempted", failure(""))
    rows = {name: case.answer[name] for name in ("unjudged", "optional")}
    settings = settings._replace(require=case.answer["required"], **rows)
    try:
        verdict = against(read_reference(reference_of(case)), reading.kept(candidate), settings)
    except RparityError as error:
        return Outcome(case, "failed", failure(f"Its answer cannot be read: {error}"))
    status = "failed" if not verdict else "convention" if verdict.allowed else "passed"
    return Outcome(case, status, verdict)
