"""`rparity suite export` and `rparity suite score`."""

from pathlib import Path
from typing import Annotated

import typer

from rparity.cli.shared import MISMATCH, Force
from rparity.parity.suite import cases, scoreboard, scoring

app = typer.Typer(
    help="Score any library against R, on cases that ship with rparity. Needs no R.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(help="Where to write a folder for each case.")],
    force: Force = False,
) -> None:
    """Write each case as case.json, beside its data, its model matrix and R's answer."""
    print(f"{len(cases.export(folder, force=force))} cases are in {folder}")


@app.command()
def score(
    answers: Annotated[
        Path,
        typer.Argument(
            help="A folder of CASE.csv or CASE.json, or a Python file with answer(case)."
        ),
    ],
    out: Annotated[
        list[Path] | None,
        typer.Option(
            help="Also write .md, .html or JUnit .xml, or the failures as .yaml. May be repeated."
        ),
    ] = None,
    expected: Annotated[
        Path | None, typer.Option(help="A YAML file of known failures, as `case: the reason`.")
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(help="Score only this family, table, case or pattern. May be repeated."),
    ] = None,
    require: Annotated[
        list[str] | None,
        typer.Option(help="Fail these cases, named as for --only, if they are not attempted."),
    ] = None,
    allow: Annotated[
        list[str] | None,
        typer.Option(help="A further cause to count as a convention. May be repeated."),
    ] = None,
    tolerance: Annotated[float | None, typer.Option(help="A wider relative tolerance.")] = None,
    strict: Annotated[
        bool,
        typer.Option("--strict", help="Count any convention that is not in --allow as a failure."),
    ] = False,
    force: Force = False,
) -> None:
    """Score a library's answers. Exits with 1 if a case fails unexpectedly, or none is tried."""
    for path in out or ():
        scoreboard.require_writable(path, force=force)
    board = scoring.score(
        answers,
        expected=expected,
        only=only or (),
        require=require or (),
        allow=allow or (),
        tolerance=tolerance,
        strict=strict,
    )
    for path in out or ():
        board.save(path, force=force)
    print(board)
    raise typer.Exit(0 if board.passed else MISMATCH)
