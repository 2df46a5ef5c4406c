"""`rparity record` and `rparity compare`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from rparity.base.output import write_file
from rparity.base.paths import user_path
from rparity.cli.shared import MISMATCH, Force
from rparity.errors import InputError
from rparity.parity.compare import comparison
from rparity.parity.record import drift, recording

_STREAM = Path("-")


def record(
    request: Annotated[Path, typer.Argument(help="A YAML request, or a folder of them.")],
    out: Annotated[
        Path | None,
        typer.Option(
            help="The JSON file, or the folder, to write. By default, beside the request."
        ),
    ] = None,
    check: Annotated[
        bool,
        typer.Option("--check", help="Write nothing, and report what has changed in R's results."),
    ] = False,
    draws: Annotated[
        bool, typer.Option("--draws", help="Also record the random folds, splits and resamples.")
    ] = False,
    data: Annotated[bool, typer.Option("--data", help="Put the data in the R script.")] = False,
    seeds: Annotated[
        int | None,
        typer.Option(
            help="The number of seeds from which the Monte Carlo error of a random result is "
            f"estimated. The default is {recording.SEEDS}."
        ),
    ] = None,
    force: Force = False,
) -> None:
    """Record R's results for a request, as a reference for `compare`."""
    request = user_path(request)
    out = user_path(out or (request if request.is_dir() else request.with_suffix(".json")))
    if not check:
        seeds = recording.SEEDS if seeds is None else seeds
        recording.record(request, out, draws=draws, data=data, seeds=seeds, force=force)
        each = recording.requests_in(request) if request.is_dir() else ()
        print(*([out / f"{path.stem}.json" for path in each] or [out]), sep="\n")
        return
    if draws or data or seeds is not None:
        raise InputError("--check takes --draws, --data and --seeds from the reference.")
    found = drift.check_reference(request, out)
    print(found)
    raise typer.Exit(0 if found.passed else MISMATCH)


def compare(
    reference: Annotated[Path, typer.Argument(help="A file from `rparity record`, or a folder.")],
    candidate: Annotated[
        Path,
        typer.Argument(help="Your program's CSV or JSON table, a folder, or - for standard input."),
    ],
    table: Annotated[
        str | None, typer.Option(help="The table to compare with, such as model.glance.")
    ] = None,
    tolerance: Annotated[
        list[str] | None,
        typer.Option(help="A relative tolerance, or COLUMN=TOLERANCE, which may be repeated."),
    ] = None,
    term: Annotated[
        list[str] | None, typer.Option(help="Rename a term, as YOUR_NAME=R_NAME. May be repeated.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            help="Rename a column, as YOUR_NAME=R_NAME, or omit it, as YOUR_NAME=. May be repeated."
        ),
    ] = None,
    require: Annotated[
        list[str] | None,
        typer.Option(help="A column that the candidate must have. May be repeated."),
    ] = None,
    allow: Annotated[
        list[str] | None,
        typer.Option(help='A cause of differences to accept, such as "z for t". May be repeated.'),
    ] = None,
    shared_draws: Annotated[
        bool | None,
        typer.Option(
            "--shared-draws/--own-draws", help="Whether the candidate used R's folds or resamples."
        ),
    ] = None,
    json_file: Annotated[
        Path | None,
        typer.Option("--json", help="Write the full comparison to this file, or print it with -."),
    ] = None,
    force: Force = False,
) -> None:
    """Compare another program's table with R's, and say why it differs. Needs no R."""
    verdict = comparison.compare(
        reference,
        sys.stdin.buffer if candidate == _STREAM else candidate,
        table=table,
        tolerance=_tolerance(tolerance or []),
        terms=_pairs(term or [], "--term") or None,
        columns={theirs: ours or None for theirs, ours in _pairs(column or [], "--column").items()},
        require=require or (),
        allow=allow or (),
        shared_draws=shared_draws,
    )
    if json_file is not None and json_file != _STREAM:
        write_file(json_file, verdict.to_json(), force=force)
    print(verdict.to_json().rstrip() if json_file == _STREAM else verdict)
    raise typer.Exit(0 if verdict.passed else MISMATCH)


def _pairs(words: list[str], option: str) -> dict[str, str]:
    for word in words:
        if "=" not in word:
            raise InputError(f"{option} takes NAME=VALUE here, not {word!r}.")
    return {name: value for name, _, value in (word.rpartition("=") for word in words)}


def _tolerance(words: list[str]) -> float | dict[str, float] | None:
    try:
        if len(words) == 1 and "=" not in words[0]:
            return float(words[0])
        return {name: float(text) for name, text in _pairs(words, "--tolerance").items()} or None
    except InputError:
        raise
    except ValueError:
        raise InputError(f"--tolerance takes numbers such as 1e-6, not {words}.") from None
