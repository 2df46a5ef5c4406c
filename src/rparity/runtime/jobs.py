"""Runs a script in a worker: replay after a crash, progress, and R's conditions."""

import functools
import weakref
from contextlib import suppress
from typing import Any, NamedTuple

from rparity import errors
from rparity.base import settings
from rparity.base.progress import counting
from rparity.errors import Note, Repair
from rparity.runtime import lock, pins
from rparity.runtime.decode import decode
from rparity.runtime.pool import POOL
from rparity.runtime.sessions import pool_for
from rparity.runtime.stopping import stoppable
from rparity.runtime.system import HERE
from rparity.script import Script, rcode

_ATTEMPTS = 4
_PACKAGES: weakref.WeakKeyDictionary[Script, dict[str, list[str]]] = weakref.WeakKeyDictionary()
_READY: weakref.WeakKeyDictionary[Script, dict[str, Any]] = weakref.WeakKeyDictionary()
_REFUSALS: dict[str, type[errors.InputError]] = {
    "data": errors.DataError,
    "formula": errors.FormulaError,
    "input": errors.InputError,
}


class Answer(NamedTuple):
    value: Any
    warnings: tuple[str, ...]


def run(script: Script | None, query: str, *, since: Script | None = None) -> Answer:
    """Evaluate the R expression `query` after `script`.

    The warnings are those of the query and of the steps that follow `since`, cached or not.
    """
    known = _READY.get(script, {}).pop(query, None) if script and since is script else None
    if known is not None:
        return Answer(known, ())
    steps = script.steps_after(since) if script else []
    reply, payload = _exchange_or_replay(script, query, [step.key for step in steps])
    if "error" in reply:
        raise _error(reply["error"], reply["message"], reply["code"])
    told = {key: [_typed(*pair) for pair in pairs] for key, pairs in reply["warnings"].items()}
    if script:
        _PACKAGES.setdefault(script, {})[query] = reply["packages"]
    for step in steps:
        step.repairs = step.repairs or tuple(w for w in told[step.key] if isinstance(w, Repair))
    warnings = (each for key in (*(step.key for step in steps), "query") for each in told[key])
    return Answer(decode(payload), tuple(dict.fromkeys(warnings)))


def run_ahead(script: Script, query: str, likely: str) -> Answer:
    """As `run`. The same trip answers a cheap query that is `likely` to follow, unless it warns."""
    both = f"list({query}, unless_warned({likely}))"
    (value, ahead), warnings = run(script, both)
    _READY[script], _PACKAGES[script][likely] = {likely: ahead}, _PACKAGES[script][both]
    return Answer(value, warnings)


def _typed(text: str, names: list[str]) -> str:
    return Note(text) if names == ["(note)"] else Repair(text, names) if names else text


def packages_used(script: Script, query: str) -> set[str]:
    """The R packages that the script and the query called."""
    if query not in _PACKAGES.get(script, ()):
        run(script, query, since=script)
    return set(_PACKAGES[script][query])


def run_aloud(script: Script, query: str, since: Script | None, *before: str) -> Answer:
    """As `run`, but its warnings follow those from `before` it, and all are raised."""
    value, own = run(script, query, since=since)
    errors.warn(warnings := tuple(dict.fromkeys((*before, *own))))
    return Answer(value, warnings)


def run_steps(script: Script, since: Script | None, *before: str) -> tuple[str, ...]:
    return run_aloud(script, "NULL", since, *before).warnings


def _exchange_or_replay(
    script: Script | None, query: str, new_keys: list[str]
) -> tuple[dict[str, Any], bytearray]:
    cache_bytes = settings.cache_bytes()
    cause = "it was killed as it started"
    for _ in range(_ATTEMPTS):
        with suppress(EOFError), pool_for(script).lease(script.root if script else "") as worker:
            try:
                with stoppable(worker), counting("working in R") as show:
                    return worker.exchange(script, query, cache_bytes, show, new_keys)
            except EOFError:
                cause = worker.last_words()
                raise
    raise errors.WorkerError(f"R's process died {_ATTEMPTS} times on this job: {cause}")


def _error(kind: str, message: str, code: str) -> errors.RparityError:
    if kind in _REFUSALS:
        return _REFUSALS[kind](message)
    if kind == "package":
        return errors.SetupError(f"This call needs the R package {message}. {remedy_for(message)}")
    if message.startswith(("cannot allocate", "memory exhausted", "vector memory")):
        message += ". R ran out of memory: use fewer rows, levels or workers."
    if "computationally singular" in message:
        message += ". Centre or rescale the predictors, or leave out nearly collinear terms."
    error = errors.RError(f"R stopped with: {message}\nIt was running:\n{code[:2000]}")
    error.r_message = message
    return error


def remedy_for(package: str) -> str:
    if settings.other_runtime():
        return "Install it in the R that RPARITY_RUNTIME names."
    if package.lower() in pins.unbuilt(HERE.platform):
        return f"conda-forge does not build it for {HERE}. For this call, use Linux x86-64."
    in_lock = {each.name.removeprefix("r-") for each in lock.read_lock()}
    if package.lower() not in in_lock | pins.r_packages().keys():
        return f'Run `rparity install {package}`, or rp.install("{package}"). Mind its capitals.'
    return "Run `rparity setup`, which adds what is missing or damaged."


@functools.cache
def about_runtime() -> dict[str, str]:
    """The version of R, its BLAS, and the Python that embeds it."""
    with POOL.lease() as worker:
        return worker.about | {"python": str(worker.runtime.python)}


@functools.cache
def package_versions() -> dict[str, str]:
    """The installed version of each pinned R package."""
    names = [name for name in pins.r_packages() if name != "base"]
    found = run(None, rcode.call("package_versions", names)).value
    return {name: str(version[0]) for name, version in dict(found).items()}
