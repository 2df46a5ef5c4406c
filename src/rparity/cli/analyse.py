"""`rparity fit` and `rparity run`."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
import typer
from yaml import ScalarNode

from rparity.base.checks import describe, options_of
from rparity.base.numbers import capitalized
from rparity.base.output import csv_text, protect
from rparity.base.paths import user_path
from rparity.cli.shared import Force
from rparity.errors import InputError, RequestError, muted, require_known, suggestion, warn
from rparity.files import load_data, read_data
from rparity.files.names import Mentions
from rparity.parallel.executors import dask_client
from rparity.requests import catalog
from rparity.requests.catalog import Signature
from rparity.requests.document import compose, read_as
from rparity.results import description_of


def fit(
    context: typer.Context,
    model: Annotated[str, typer.Argument(help="The model's function, such as lm or glm.")],
    formula: Annotated[str, typer.Argument(help="An R formula, in quotes.")],
    data: Annotated[str, typer.Argument(help="A data file, or a data set such as MASS::birthwt.")],
    format: Annotated[
        Literal["text", "csv"], typer.Option(help="How to print the table. csv has full precision.")
    ] = "text",
    report: Annotated[
        Path | None, typer.Option(help="Also write a report to this HTML file.")
    ] = None,
    force: Force = False,
) -> None:
    """Fit one model and print its coefficients, with any tables of its family's own.

    After the data, any argument of the model or of its coefficients() method is an option:

    \b
      --family binomial --weights n --vcov HC3 --exponentiate

    So is any argument of read_data(), which says how to read the file:

    \b
      --sheet 2 --encoding cp1250 --separator ';' --decimal , --header-row 3
      --missing '[999, n/a]' --keep 'age >= 18'
      --levels '{branch: {1: Riverside, 2: Station}}'

    Where the model has an argument of the same name, the file's is as in --data-missing.
    """
    models = catalog.models()
    require_known([model], models, "There is no model")
    for given in (formula, data):
        if given.startswith("--"):
            raise InputError(f"Put {given} after the formula and the data.")
    is_file = user_path(data).exists() or ("::" not in data and Path(data).suffix)
    if is_file:
        protect(data)
    if report is not None:
        from rparity.reporting import page  # It would add a fifth to the time of a small fit.

        page.page_path(report, force=force)
    of_model, of_table, of_data = _read_options(context.args, Signature.of(models[model]))
    of_data |= {"path": user_path(data)} if is_file else {"dataset": data}
    mentions = Mentions.among([formula, *_texts([*of_model.values(), *of_table.values()])])
    frame = load_data(mentions=mentions, **of_data)
    on_reading = frame.attrs.get("warnings", ())
    warn(on_reading)
    fitted = models[model](formula, frame, **of_model)
    table = fitted.coefficients(**of_table)
    if report is not None:
        noted = replace(fitted, warnings=(*on_reading, *fitted.warnings))
        with muted():  # The page shows them.
            page.report(noted, report, options=of_table, force=force)
    if format == "csv":
        print(csv_text(table), end="")
        if fitted.provenance.event not in (None, "1"):
            print(f"Event: {fitted.provenance.event}", file=sys.stderr)
    else:
        chosen = [f"{name}: {value}" for name, value in of_table.items()]
        shown = partial(pd.DataFrame.to_string, index=False, float_format="{:.6g}".format)
        method = [capitalized(table.attrs["method"])] if "method" in table.attrs else []
        heading = fitted._full_heading(fitted._heading(of_table))
        print(*heading, *chosen, "", *method, shown(table), sep="\n")
        write_up = fitted.handle.with_defaults(of_table).handle.write_up()
        write_up.description = description_of(table)
        for own in (own for own in write_up.tables() if len(own.table)):
            print("", f"{own.caption}:", shown(own.table, na_rep=""), sep="\n")


def _read_options(words: list[str], model: Signature) -> list[dict[str, Any]]:
    """The arguments of the model, of its coefficients() and of read_data()."""
    of_model: dict[str, Any] = {}
    of_table: dict[str, Any] = {}
    of_data: dict[str, Any] = {}
    reader, table = Signature.of(read_data), Signature.of(model.returns.coefficients)
    known = {name: (reader.hints[name], of_data) for name in reader.keys(after=1)}
    known |= {f"data_{name}": own for name, own in known.items() if name in model.parameters}
    known |= {name: (table.hints[name], of_table) for name in table.keys(after=1)}
    known |= {name: (model.hints[name], of_model) for name in model.keys(after=2)}
    words = list(words)
    while words:
        word = words.pop(0)
        option, has_value, text = word.partition("=")
        name = option.removeprefix("--").replace("-", "_")
        if name.startswith("no_") and _is_flag(known.get(name[3:], (None,))[0]) and not has_value:
            name, has_value, text = name[3:], "=", "false"
        if not word.startswith("--") or name not in known:
            advice = suggestion(option, [f"--{name.replace('_', '-')}" for name in known])
            raise InputError(f"{word!r} is not an option of this model. {advice}")
        hint, chosen = known[name]
        name = name.removeprefix("data_")
        if name in chosen:
            advice = "Write a list as [a, b]." if "list" in describe(hint) else "Give it once."
            advice = "Join the conditions with &." if name in ("keep", "subset") else advice
            raise InputError(f"{option} is given twice. {advice}")
        if not has_value:
            follows = bool(words) and not words[0].startswith("--")
            if not follows and bool not in options_of(hint):
                raise InputError(f"{option} needs a value: {describe(hint)}.")
            text = words.pop(0) if follows else "true"
        chosen[name] = _read_value(text, hint, option)
    return [of_model, of_table, of_data]


def _is_flag(hint: Any) -> bool:
    return set(options_of(hint)) - {type(None)} == {bool}


def _texts(value: object) -> Iterator[str]:
    """The text in an option's value, where it may name a column."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value:
            yield from _texts(part)


def _read_value(text: str, hint: Any, option: str) -> Any:
    """A list or a mapping is written as in a request; anything else is taken as typed."""
    node = compose(text if text.startswith(("[", "{")) else "-", option)
    if not text.startswith(("[", "{")):
        node = ScalarNode(node.tag, text, node.start_mark)
    try:
        return read_as(node, hint, option)
    except RequestError:
        advice = " Write a list as [a, b]." * ("list" in describe(hint))
        raise InputError(f"{option} must be {describe(hint)}, not {text!r}.{advice}") from None


def run(
    request: Annotated[Path, typer.Argument(help="A YAML file that lists the analysis's steps.")],
    out: Annotated[Path, typer.Option(help="The folder for the tables, script and report.")],
    jobs: Annotated[
        int | None, typer.Option(min=1, help="The number of R processes to run in parallel.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(help="The address of a Dask scheduler to run on.")
    ] = None,
    force: Force = False,
) -> None:
    """Run a YAML request, and write its tables, R script and report."""
    from rparity.requests.run import check_folder, run_into

    if jobs is not None and scheduler is not None:
        raise InputError("Give --jobs or --scheduler, not both.")
    request, out = user_path(request), user_path(out)
    check_folder(request, out, force=force)
    with nullcontext(jobs) if scheduler is None else dask_client(scheduler) as workers:
        for name in run_into(request, out, jobs=workers, force=force):
            print(out / name)
