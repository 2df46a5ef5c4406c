"""The `rparity` command. Exit status: 0, 1 for a mismatch, 2 for bad input, 3 if R failed."""

import io
import sys
from typing import Annotated

import typer

from rparity import __version__
from rparity.cli import analyse, parity, runtime, suite, verify
from rparity.cli.shared import BAD_INPUT, FAILURE
from rparity.errors import InputError, Note, RparityError, holding, warnings_to
from rparity.requests.steps import ON_READING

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
app.add_typer(suite.app, name="suite")
app.command()(runtime.setup)
app.command("install")(runtime.add_packages)
app.command("uninstall")(runtime.remove_packages)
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


def _tell(text: str) -> None:
    print(text, file=sys.stderr)


def _print_any_letter() -> None:
    """A file or a pipe gets UTF-8. A terminal can show only its own letters, and escapes others."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def main(arguments: list[str] | None = None) -> None:
    _print_any_letter()
    with (
        holding(ON_READING, lambda path: _tell(f"Reading {path.resolve()}")),
        warnings_to(lambda text: _tell(text if isinstance(text, Note) else f"Warning: {text}")),
    ):
        try:
            app(arguments, prog_name="rparity")
        except RparityError as error:
            _tell(f"Error: {error}")
            sys.exit(BAD_INPUT if isinstance(error, InputError) else FAILURE)
