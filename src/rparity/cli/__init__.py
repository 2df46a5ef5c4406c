"""The `rparity` command. Exit status: 0, 1 for a mismatch, 2 for bad input, 3 if R failed."""

import sys
import warnings
from typing import Annotated, Any

import typer

from rparity import __version__
from rparity.cli import analyse, parity, runtime, verify
from rparity.cli.status import BAD_INPUT, FAILURE
from rparity.errors import InputError, RparityError, RWarning

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(
    analyse.fit
)
app.command()(analyse.run)
app.command()(verify.verify)
app.command()(parity.record)
app.command()(parity.compare)
app.command()(runtime.setup)
app.command()(runtime.doctor)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"rparity {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """R's own regression results, with no R to install."""


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"Warning: {message}", file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("always", RWarning)
        warnings.showwarning = _show_warning
        try:
            app(arguments, prog_name="rparity")
        except RparityError as error:
            print(f"Error: {error}", file=sys.stderr)
            sys.exit(BAD_INPUT if isinstance(error, InputError) else FAILURE)
