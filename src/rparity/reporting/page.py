"""One self-contained HTML page for any results."""

import base64
import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd
from markupsafe import Markup

from rparity.base.authorship import REPORT, sealed
from rparity.base.checks import checked
from rparity.base.numbers import counted, printable
from rparity.base.output import check_file, write_file
from rparity.base.paths import user_path
from rparity.errors import InputError, by_kind
from rparity.fitting import Fit
from rparity.reporting import analyses
from rparity.reporting.blocks import Paragraph
from rparity.reporting.estimates import Estimates
from rparity.reporting.exhibits import Exhibit
from rparity.reporting.fits import add_fit
from rparity.reporting.paper import grid
from rparity.reporting.paper.models import side_by_side
from rparity.reporting.paper.table import ModelTable
from rparity.reporting.presented import Subject, named
from rparity.reporting.section import Section, noting
from rparity.results import Computation, Result, standalone
from rparity.results.citation import references
from rparity.results.provenance import Provenance
from rparity.script import sending

Shown: TypeAlias = Subject | ModelTable

_MOST_VALUES_IN_THE_SCRIPT = 40_000
_MOST_SCRIPT_BYTES = 1_000_000
_MOST_SIDE_BY_SIDE = 6


@dataclass(frozen=True, repr=False)
class Report:
    """A finished HTML report. A notebook displays it.

    Attributes:
        title: The title of the page.
        html: The text of the page.
    """

    title: str
    html: str
    _computations: Mapping[str, Computation]
    _has_data: bool

    @checked
    def save(self, path: str | Path, *, force: bool = False) -> Path:
        """Write the page to a file.

        Args:
            path: The file to write, whose name must end in .html.
            force: Whether to replace a file that rparity did not write, or that has been edited
                since.

        Returns:
            The path of the file.
        """
        return write_file(page_path(path, force=force), self.html, force=force)

    @checked
    def export(self, folder: str | Path, *, force: bool = False) -> Path:
        """Write the R script that reproduces the page's numbers, with its data beside it.

        Args:
            folder: The folder to write into. It is created if it does not exist.
            force: Whether to replace a file that rparity did not write, or that has been edited
                since.

        Returns:
            The path of the script, `analysis.R`.
        """
        return standalone.export(self._computations, user_path(folder), force=force)

    def __reduce__(self) -> tuple[Any, ...]:
        return sending.reduced(self)

    def __repr__(self) -> str:
        return f"<Report {self.title!r}, {len(self.html) // 1000:,} kB>"

    def _repr_html_(self) -> str:
        frame = 'style="width:100%;height:44rem;border:0" sandbox="allow-downloads"'
        # In a frame without an address of its own, a link to `#x` would load the notebook.
        page = self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        return f'<iframe {frame} srcdoc="{html.escape(page)}"></iframe>'


def page_path(path: str | Path, *, force: bool) -> Path:
    """Other endings are refused, so that a typo cannot overwrite the data."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report's name must end in .html, but is {Path(path).name!r}.")
    return check_file(path, REPORT, force=force)


@checked
def report(
    results: Shown | Sequence[Shown] | Mapping[str, Shown | str],
    path: str | Path | None = None,
    *,
    title: str = "Regression report",
    options: Mapping[str, Any] | None = None,
    notes: Sequence[str] = (),
    include_data: bool = False,
    force: bool = False,
) -> Report:
    """Write results up as one HTML page that needs no other file and no network.

    A model's section has its warnings, coefficients, sentences in APA style, plots, and the
    diagnostics that suit it, each with a verdict. The page ends with the software versions, the
    references to cite and an R script.

    Args:
        results: A fit, any other result, or a table, including those of `table_one` and
            `model_table`. Give several as a list, or as a dict from headings to results.
        path: The .html file to write. By default nothing is written.
        title: The title of the page.
        options: Arguments of `coefficients()` for every fit, such as `{"vcov": "HC3"}`.
        notes: Warnings of your own for the top of the page, such as those of `read_data`.
        include_data: Whether to put the columns that were used into the page's R script, if they
            hold at most 40,000 values. By default they are left out, since a report is often
            shared.
        force: Whether to replace a file that rparity did not write, or that has been edited since.

    Returns:
        A `Report`, which a notebook displays. Its `save()` writes the page, and `export()` its R
        script.

    In R:
        No call corresponds to it. The page's own script gives its numbers under `Rscript`.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> terms = rp.anova(rp.lm("mpg ~ wt + hp", cars))
        >>> page = rp.report({"Tests of terms": terms}, "cars.html", title="Fuel economy")
        >>> page.title
        'Fuel economy'
    """
    target = None if path is None else page_path(path, force=force)
    subjects = named(results)
    if options and not any(isinstance(subject, Fit) for subject in subjects.values()):
        raise InputError("`options` are for the coefficients of fits, and there is none here.")
    made = make_page(
        title, notes, make_sections(subjects, options or {}, {}), subjects, {}, include_data
    )
    if target is not None:
        made.save(target, force=force)
    return made


class Written(NamedTuple):
    section: Section
    estimates: Estimates | None


def section_of(name: str, subject: Any, options: Mapping[str, Any], call: str) -> Written:
    section, estimates = Section(name, call), None
    with noting() as notes:
        if isinstance(subject, Result):
            section.warn(subject.warnings)
        if isinstance(subject, Fit):
            section.title = subject.handle.title
            estimates = add_fit(section, subject, options)
        else:
            _add_other(section, subject)
    section.warn(notes)
    return Written(section, estimates)


def make_sections(
    subjects: Mapping[str, Any],
    options: Mapping[str, Any],
    calls: Mapping[str, str],
    ready: Mapping[str, Written] = {},
) -> list[Section]:
    sections = []
    by_outcome: dict[str, dict[str, Estimates]] = {}
    for name, subject in subjects.items():
        written = ready.get(name) or section_of(name, subject, options, calls.get(name, ""))
        sections.append(written.section)
        if written.estimates:
            by_outcome.setdefault(written.estimates.outcome(), {})[name] = written.estimates
    for outcome, models in by_outcome.items():
        if 1 < len(models) <= _MOST_SIDE_BY_SIDE:
            section = Section(f"Models of {outcome}", "Side by side")
            with section.attempt("The table"):
                section.add(Paragraph(Markup(grid.to_html(side_by_side(models))), "frame"))
            section.warnings, section.notes = [], []  # Each is in its own model's section.
            sections.append(section)
    return sections


def _add_other(section: Section, subject: Any) -> None:
    if isinstance(subject, Result):
        analyses.add_result(section, subject)
    elif isinstance(subject, pd.DataFrame):
        section.warn(subject.attrs.get("warnings", ()))
        analyses.add_table(section, subject)
    elif isinstance(subject, ModelTable):
        section.add(Paragraph(Markup(subject.to_html()), "frame"))
    elif isinstance(subject, Exhibit):
        section.warn(subject.warnings)
        section.add(subject.block)
    elif isinstance(subject, str):
        section.add(Paragraph(subject, "verbatim"))
    else:
        for part, frame in subject._asdict().items():  # The page is no place for rows of data.
            size = f"{counted(len(frame), 'row')} of {counted(frame.shape[1], 'column')}"
            section.add(Paragraph(f"{part}: {size}."))


def make_page(
    title: str,
    notes: Sequence[str],
    sections: list[Section],
    subjects: Mapping[str, Any],
    first: Mapping[str, Computation],
    include_data: bool,
    files_read: Sequence[str] = (),
) -> Report:
    """The computations in `first` lead the page's script."""
    import jinja2

    computations = dict(first)
    for section in sections:
        computations |= {k: v for k, v in section.computations.items() if k not in first}
    most = _MOST_VALUES_IN_THE_SCRIPT if include_data else -1
    script, has_data = standalone.script_alone(computations, most)
    is_shown = bool(computations) and len(script.encode()) <= _MOST_SCRIPT_BYTES
    provenances = {n: s.provenance for n, s in subjects.items() if isinstance(s, Result)}
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rparity.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    warnings, notes = by_kind(notes)
    text = environment.get_template("report.html").render(
        title=title,
        warnings=warnings,
        notes=notes,
        files_read=files_read,
        sections=sections,
        versions=_versions(list(provenances.values()), script),
        seeds={name: p.seed for name, p in provenances.items() if p.seed is not None},
        hashes={n: s.provenance.data_hash for n, s in subjects.items() if isinstance(s, Fit)},
        references=references(computations.values())["reference"].drop_duplicates().tolist(),
        has_code=bool(computations),
        script=script if is_shown else None,
        script_base64=base64.b64encode(script.encode()).decode() if is_shown else None,
        has_data=has_data,
    )
    return Report(title, sealed(printable(text), "html"), computations, has_data and is_shown)


def _versions(provenances: list[Provenance], script: str) -> dict[str, list[str]]:
    """Results that were unpickled may have been made with other versions than each other."""
    used = set(re.findall(r"\b([A-Za-z][\w.]*)::", script))
    found: dict[str, list[str]] = {"Software": [], "R packages": []}
    for each in provenances or [Provenance(data_hash="", rows_used=0)]:
        found["Software"] += [f"rparity {each.rparity_version}", f"R {each.r_version}"]
        packages = sorted(used & each.packages.keys(), key=str.casefold)
        found["R packages"] += (f"{name} {each.packages[name]}" for name in packages)
    return {label: list(dict.fromkeys(items)) for label, items in found.items() if items}
