"""The references that the authors of R and of its packages ask for."""

import functools
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from rparity.base.checks import checked
from rparity.results.result import Computed, computation_of
from rparity.results.standalone import Computation
from rparity.runtime import added
from rparity.runtime.jobs import packages_used, run
from rparity.runtime.sessions import attached_by, attaching
from rparity.script import Script, rcode


@checked
def citation(results: Computed | Mapping[str, Computed]) -> pd.DataFrame:
    """List the references to cite for R and for each R package that computed the results.

    Args:
        results: A result, a table exactly as rparity returned it (not a copy), or a dict of several
            by name.

    Returns:
        A DataFrame with a row for each reference: the `package`, its `version`, and the reference
        as text in `reference` and as BibTeX in `bibtex`.

    In R:
        `citation()` and `citation("package")`

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fit = rp.lm("mpg ~ wt + hp", cars)
        >>> "car" in rp.citation(rp.anova(fit))["package"].tolist()
        True
    """
    items = results.values() if isinstance(results, Mapping) else [results]
    return references(map(computation_of, items))


def references(computations: Iterable[Computation]) -> pd.DataFrame:
    computations = list(computations)
    used = {name for each in computations for name in _packages(each)}
    library = added.library() if any(attached_by(each.script) for each in computations) else None
    return _of_packages(tuple(sorted(used, key=str.casefold)), library).copy()


def _packages(computation: Computation) -> set[str]:
    """The code of `evaluate_r` never runs in a worker."""
    script, query, *_ = computation
    is_apart = script.is_users_code and not attached_by(script)
    return set() if is_apart else packages_used(script, query)


@functools.lru_cache(64)
def _of_packages(names: tuple[str, ...], library: Path | None) -> pd.DataFrame:
    script = Script(attaching()) if library else None
    found: pd.DataFrame = run(script, rcode.call("citations", names)).value
    return found
