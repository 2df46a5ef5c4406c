"""Makes a reference of a request or of results."""

import hashlib
import itertools
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeAlias

import pandas as pd

from rparity import __version__
from rparity.analyses.classifiers.split import Split
from rparity.analyses.survival.curves import SurvivalCurves
from rparity.base.checks import Range, checked
from rparity.base.output import check_file
from rparity.base.paths import user_path
from rparity.errors import InputError, muted, warn
from rparity.fitting import DAT, FIT, Fit
from rparity.parity.record import alternatives, fingerprints, reruns, tolerances
from rparity.parity.record.draws import draws_of
from rparity.parity.record.own_code import OwnCode
from rparity.parity.reference.contents import (
    ONLY_TABLE,
    Reference,
    Step,
    Table,
    full_name,
    plain,
)
from rparity.reporting.exhibits import Exhibit
from rparity.results import Computation, standalone
from rparity.results.description import description_after
from rparity.results.provenance import Provenance
from rparity.results.result import Result, _origins, computation_of
from rparity.runtime.jobs import about_runtime, package_versions, run
from rparity.script import rcode

SEEDS = 20
Seeds = Annotated[int, Range(0, 1000, closed=True)]
Recordable: TypeAlias = Result | pd.DataFrame | Split
Results: TypeAlias = Recordable | Mapping[str, Recordable | str]

_OF_ROWS = (
    "augment", "predict", "curve", "replicates", "draws", "random_effects", "group_coefficients",
    "residuals",
)  # fmt: skip


class Depth(NamedTuple):
    """How much to compute. Without `derived` the tolerances are the minimum ones."""

    derived: bool = True
    seeds: int = SEEDS
    draws: bool = False
    data: bool = False
    methods: tuple[str, ...] | None = None
    """For a fit, the only methods to call."""


@checked
def record(
    source: str | Path | Results,
    path: str | Path | None = None,
    *,
    draws: bool = False,
    data: bool = False,
    seeds: Seeds = SEEDS,
    force: bool = False,
) -> Reference:
    """Record R's results and their tolerances, as a reference for comparisons that need no R.

    For a result, the table of each method that needs no argument is recorded, except for tables
    with a row for each row or group of the data. To record one of those, pass the table itself.

    Args:
        source: The path of a YAML request, or of a folder of them; or a result, a table, or a dict
            of them by name. The steps of a folder's requests are named `<request>/<step>`.
        path: The JSON file to write, or for a folder of requests, the folder to write into. By
            default nothing is written.
        draws: Whether to record the random folds, splits and resamples, so that another program
            can use the same ones.
        data: Whether to put the data into the R script, which then runs by itself.
        seeds: The number of further seeds from which the Monte Carlo error of a random result is
            estimated.
        force: Whether to replace a file that rparity did not write, or that has been edited.

    Returns:
        A `Reference`, which `compare` takes. Its `tables` are R's tables by name, and its `script`
        is the R code that gives them.

    Examples:
        >>> import rparity as rp
        >>> fit = rp.lm("mpg ~ wt", rp.datasets.load("datasets::mtcars"))
        >>> list(rp.record({"model": fit}, "fuel.json").tables)
        ['model.coefficients', 'model.glance']
    """
    depth = Depth(True, seeds, draws, data)
    source = user_path(source) if isinstance(source, str | Path) else source
    path = None if path is None else user_path(path)
    if not (isinstance(source, Path) and source.is_dir()):
        return _recorded(source, path, depth, force)
    steps: dict[str, Step] = {}
    for request in requests_in(source):
        own = _recorded(request, path and path / f"{request.stem}.json", depth, force)
        steps |= {f"{request.stem}/{name}": step for name, step in own.steps.items()}
    return Reference(steps, own.versions, own.options)


def requests_in(folder: Path) -> list[Path]:
    files = (path for path in sorted(folder.iterdir()) if not path.name.startswith("."))
    found = [path for path in files if path.suffix.lower() in fingerprints.ENDINGS]
    if not found:
        raise InputError(f"{folder} holds no YAML request.")
    stems = [path.stem.casefold() for path in found]
    for twice in (path for path in found if stems.count(path.stem.casefold()) > 1):
        raise InputError(f"Two requests in {folder} would be recorded as {twice.stem}.json.")
    return found


def _recorded(source: Path | Results, path: Path | None, depth: Depth, force: bool) -> Reference:
    of_request = fingerprints.of(source) if isinstance(source, Path) else ()
    results = results_of(source)
    if path is not None:
        check_file(path, "reference", force=force)
    reference = replace(capture(results, depth, with_script=True), fingerprints=of_request)
    if path is not None:
        reference.write(path, force=force)
    return reference


def results_of(source: str | Path | Results) -> Mapping[str, Any]:
    if isinstance(source, str | Path):
        from rparity.requests import run_request

        return {n: r for n, r in run_request(source).results.items() if not isinstance(r, Exhibit)}
    if isinstance(source, Mapping) and not source:
        raise InputError("There is nothing to record: the mapping is empty.")
    return source if isinstance(source, Mapping) else {"result": source}


def capture(results: Mapping[str, Any], depth: Depth, *, with_script: bool = False) -> Reference:
    steps = {}
    computations: dict[str, Computation] = {}
    by_script = {r._script.key: r for r in results.values() if isinstance(r, Result)}
    for name, result in results.items():
        with muted():
            # They are kept, and the caller did not ask for each of these tables.
            frames, drawn = _frames(result, depth), draws_of(result) if depth.draws else None
        traced = {n: f for n, f in frames.items() if id(f) in _origins or with_script}
        own = {method: computation_of(frame) for method, frame in traced.items()}
        steps[name] = _step(result, frames, own, by_script, depth, drawn)
        if depth.draws and drawn is None and any(t.spread for t in steps[name].tables.values()):
            warn([
                f"The random draws of {name!r} cannot be listed, so another program will be held "
                "to it only within Monte Carlo error."
            ])  # fmt: skip
        computations |= {full_name(name, method): found for method, found in own.items()}
        if isinstance(result, Split):
            computations |= {f"{name}.{n}": computation_of(f) for n, f in result._asdict().items()}
    if not with_script:
        return Reference(steps)
    options = {"draws": depth.draws, "data": depth.data, "seeds": depth.seeds}
    return Reference(
        steps, versions(), options, standalone.script_text(computations, with_data=depth.data)
    )


def versions() -> dict[str, Any]:
    about = about_runtime()
    found = {"rparity": __version__, "r": about["r_version"], "blas": about["blas"]}
    return found | {"packages": dict(package_versions())}


def _frames(result: Any, depth: Depth) -> dict[str, pd.DataFrame]:
    from rparity.requests import catalog

    if not isinstance(result, Result):
        return {ONLY_TABLE: result} if isinstance(result, pd.DataFrame) else {}
    only = depth.methods if isinstance(result, Fit) else None
    frames = {}
    for name, method in catalog.methods(type(result)).items():
        signature = catalog.Signature.of(method)
        parameters = list(signature.parameters.values())[1:]
        plain_call = all(p.default is not p.empty or p.kind == p.VAR_KEYWORD for p in parameters)
        wanted = name not in _OF_ROWS if only is None else name in only
        if wanted and plain_call and signature.returns is pd.DataFrame:
            # A method that does not apply to this result says so when it is called.
            with suppress(InputError):
                frames[name] = method(result)
    if only is None:
        frames = {n: f for n, f in frames.items() if not _is_of_rows(f, result.provenance)}
    shown = result._main_table()
    if not any(shown.equals(frame) for frame in frames.values()):
        frames = {"main": shown} | frames
    return frames


def _is_of_rows(frame: pd.DataFrame, provenance: Provenance) -> bool:
    """Such a table would give the data away."""
    if not frame.index.equals(pd.RangeIndex(len(frame))):
        return True
    n = provenance.rows_used + len(provenance.rows_dropped)
    return len(frame) > 1 and "term" not in frame and len(frame) % n in (0, provenance.rows_used)


def _step(
    result: Any,
    frames: dict[str, pd.DataFrame],
    computations: dict[str, Computation],
    by_script: Mapping[str, Result],
    depth: Depth,
    draws: pd.DataFrame | None,
) -> Step:
    if isinstance(result, str):
        return Step({}, {}, text=str(result))
    if isinstance(result, Split):
        sizes = pd.DataFrame({"part": result._fields, "n": [len(part) for part in result]})
        about = {"seed": reruns.seed_of(computation_of(result.train))}
        return Step({ONLY_TABLE: _table(sizes, None)}, about, draws=draws)
    tables = {name: _table(frame, computations.get(name)) for name, frame in frames.items()}
    notes = [note for frame in frames.values() for note in frame.attrs.get("warnings", ())]
    if not computations:
        return Step(tables, {})
    first = next(iter(computations.values()))
    fits = reruns.fits_in(first.script)
    facts = [dict(run(fit, rcode.call("model_facts", FIT, DAT)).value) for fit in fits]
    nearest = (by_script.get(step.key) for step in reversed(first.script.steps_after(None)))
    owner = result if isinstance(result, Result) else next(filter(None, nearest), None)
    about, model = _about(result, first, owner, facts[0] if len(facts) == 1 else {})
    if model and "n_obs" in frames.get("glance", ()):
        model["n_obs"] = float(frames["glance"]["n_obs"].iloc[0])
    if depth.derived:
        for name, computation in computations.items():
            if any(found["iterative"][0] for found in facts):
                tables[name] = tolerances.from_convergence(tables[name], computation)
            if len(facts) == 1 and not isinstance(first.script, OwnCode):
                tables[name] = alternatives.added(tables[name], computation, facts[0], owner)
            elif isinstance(owner, SurvivalCurves):
                tables[name] = alternatives.of_curves(tables[name], computation)
        tables = tolerances.from_seeds(tables, computations, depth.seeds)
    about = {name: value for name, value in about.items() if value is not None}
    own = () if owner is None else owner.warnings
    if owner is not result and not isinstance(first.script, OwnCode):
        own += run(first.script, "NULL").warnings
    return Step(tables, about, model, tuple(dict.fromkeys((*own, *notes))), draws=draws)


def _table(frame: pd.DataFrame, computation: Computation | None) -> Table:
    values = plain(frame)
    query = computation.query if computation else ""
    exponentiated = computation is not None and computation.exponentiated
    return Table(
        values,
        _keys(values),
        str(query),
        tolerances.least(values, exponentiated),
        tolerances.repeatable_to(computation) if computation else 0.0,
        level=frame.attrs.get("level"),
        exponentiated=exponentiated,
    )


def _keys(values: pd.DataFrame) -> tuple[str, ...]:
    """The leading columns that name a row: text, a quantile, and whole numbers before `term`."""
    names = list(values.columns)
    before_term = names[: names.index("term")] if "term" in names else []

    def names_a_row(name: str) -> bool:
        column = values[name]
        is_group = name in before_term and column.dtype == float and (column % 1 == 0).all()
        return bool(column.dtype == object or name == "tau" or is_group)

    return tuple(itertools.takewhile(names_a_row, names))


def _about(
    result: Any, computation: Computation, owner: Result | None, facts: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The step's provenance and its model's facts. A table has those of its result."""
    kept = ("class", "family", "link", "n_obs", "theta", "df")
    model = {name: facts[name].tolist()[0] for name in kept if name in facts}
    if "containment_df" in facts:
        model["containment_df"] = facts["containment_df"].tolist()
    own = description_after(computation.script)
    if model and own.n_clusters and own.errors != "design":
        model["n_clusters"] = own.n_clusters
    about: dict[str, Any] = {"seed": reruns.seed_of(computation)}
    if owner is not None:
        provenance = owner.provenance
        if provenance.seed is not None and (owner is result or about["seed"] is None):
            about["seed"] = int(provenance.seed)
        return about | {
            "title": owner._heading()[0] if owner is result else None,
            "data_hash": provenance.data_hash,
            "rows_used": int(provenance.rows_used),
            "rows_dropped": list(map(int, provenance.rows_dropped)),
            "event": provenance.event,
            "added_packages": list(provenance.added_packages) or None,
            "reference_levels": dict(provenance.reference_levels) or None,
            "contrasts": dict(provenance.contrasts) or None,
        }, model
    inputs = [s for step in reruns.steps_of(computation.script) for s in step.inputs.values()]
    digests = list(dict.fromkeys(snapshot.digest for snapshot in inputs))
    joined = hashlib.sha256("".join(digests).encode()).hexdigest()
    about["data_hash"] = joined if len(digests) > 1 else next(iter(digests), None)
    if "dropped" in facts:
        about["rows_dropped"] = (facts["dropped"] - 1).tolist()
        about["rows_used"] = inputs[0].n_rows - len(facts["dropped"])
        about["reference_levels"] = {n: v[0] for n, v in dict(facts["references"]).items()} or None
    return about, model
