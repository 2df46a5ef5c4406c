"""A library's results on the suite, for a terminal, a page and a CI service."""

import html
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import yaml

from rparity.base.authorship import SCOREBOARD, sealed
from rparity.base.checks import checked
from rparity.base.output import check_file, write_file
from rparity.errors import InputError, either
from rparity.parity.suite.outcomes import Outcome, locations
from rparity.reporting.paper.grid import markdown_text, one_line

STATUSES = ("passed", "convention", "failed", "not attempted")
_KEY = (
    "A convention is a named difference in method, under which the answer has R's numbers. For "
    "each case, the digits are the fewest significant digits, up to 15, that any estimate or "
    "standard error shares with R's; the table gives their median."
)
_STYLE = (
    "body{font:15px/1.5 system-ui,sans-serif;max-width:62rem;margin:2rem auto;padding:0 1rem}"
    "table{border-collapse:collapse}th,td{padding:.15rem .7rem;border-bottom:1px solid #d9dde2;"
    "text-align:left;vertical-align:top}td:first-child{min-width:9rem}"
    ".counts :is(td,th)+*{text-align:right}.counts tr:last-child{font-weight:600}"
)
_MARK = "rparity suite score"
_ACCOUNT = ["case", "finding", "probe", "in R", "rerun"]

Rows = list[list[str]]


@dataclass(frozen=True, repr=False)
class Scoreboard:
    """A library's scores. It is true if some case was attempted, and every failure was expected."""

    title: str
    outcomes: tuple[Outcome, ...]
    rerun: str

    @property
    def passed(self) -> bool:
        return self._is_attempted and not any(each.is_unexpected for each in self.outcomes)

    def __bool__(self) -> bool:
        return self.passed

    @property
    def _is_attempted(self) -> bool:
        return any(each.status != "not attempted" for each in self.outcomes)

    @property
    def cases(self) -> pd.DataFrame:
        """A row for each case, with its `status`, its agreeing `digits` and any `finding`."""
        columns = ["case", "family", "status", "digits", "finding", "expected"]
        rows = (
            (o.case.name, o.case.family, o.status, o.digits, o.finding, o.reason)
            for o in self.outcomes
        )
        return pd.DataFrame(rows, columns=columns)

    @property
    def families(self) -> pd.DataFrame:
        """The number of cases of each status, for each family of models and for all together."""
        cases = self.cases
        cases = cases.assign(**{status: cases["status"] == status for status in STATUSES})
        groups = pd.concat([cases, cases.assign(family="all")]).groupby("family", sort=False)
        return groups.agg(dict.fromkeys(STATUSES, "sum") | {"digits": "median"}).reset_index()

    def _counts(self) -> Rows:
        """The families with no attempt share a row."""
        rows = self.families.to_numpy().tolist()
        if len(idle := [row for row in rows[:-1] if not any(row[1:4])]) > 1:
            others = [f"{len(idle)} others", 0, 0, 0, sum(row[4] for row in idle), np.nan]
            rows = [*(row for row in rows[:-1] if any(row[1:4])), others, rows[-1]]
        shown = [[*map(str, row[:-1]), f"{row[-1]:.1f}".replace("nan", "")] for row in rows]
        return [["family", *STATUSES, "digits"], *shown]

    def _account(self, each: Outcome) -> list[str]:
        """All that it takes to act on a failure."""
        case = each.case
        fault = f" R's default fails too. {case.r_default_is_wrong}" * bool(case.r_default_is_wrong)
        in_r = f"fit <- {case.r_call}; {case.r_table}"
        rerun = self.rerun.replace("<case>", case.name)
        return [case.name, one_line(each.finding), case.probes + fault, in_r, rerun]

    def _sections(self) -> dict[str, Rows]:
        def grouped(heading: str, pairs: Iterable[tuple[Outcome, str]]) -> Rows:
            found: dict[str, list[str]] = {}
            for each, text in pairs:
                found.setdefault(one_line(text), []).append(each.case.name)
            return [["cases", heading], *([", ".join(own), text] for text, own in found.items())]

        every = self.outcomes
        known = (o for o in every if o.status == "failed" and not o.is_unexpected)
        conventions = ((o, o.finding) for o in every if o.status == "convention")
        sections = {
            "Where it fails": grouped("pattern", locations(every)),
            "Failures": [_ACCOUNT, *(self._account(o) for o in every if o.is_unexpected)],
            "Conventions": grouped("convention", conventions),
            "Expected failures": grouped("why", ((o, o.reason or o.finding) for o in known)),
        }
        return {title: rows for title, rows in sections.items() if rows[1:]}

    def _verdict(self) -> str:
        if not self._is_attempted:
            return "Failed: no case was attempted."
        failed = [each for each in self.outcomes if each.status == "failed"]
        n_new = sum(each.is_unexpected for each in failed)
        text = "Failed" if n_new else "Passed"
        text += f": {n_new} unexpected and {len(failed) - n_new} expected failures."
        agreeing = [each for each in self.outcomes if each.status in STATUSES[:2]]
        asked = [each for each in agreeing if "std_error" in each.case.answer["columns"]]
        if n := sum("std_error" not in set(o.verdict.table["quantity"]) for o in asked):
            text += f" {n} of the {len(agreeing)} answers that agree have no standard errors."
        if fixed := [each.case.name for each in agreeing if each.reason is not None]:
            text += f" Expected to fail, and did not: {', '.join(fixed)}."
        return text

    def __repr__(self) -> str:
        head, *counts = self._counts()
        widths = [max(map(len, column)) for column in zip(head, *counts, strict=True)]
        lines = [self.title, ""]
        for first, *others in (head, *counts):
            lines.append("  ".join([first.ljust(widths[0]), *map(str.rjust, others, widths[1:])]))
        # A terminal shows the end, so what matters most comes last.
        for title, (head, *rows) in reversed(self._sections().items()):
            lines += ["", title]
            for name, *texts in rows:
                lines += [f"  {name}", *map("    {}: {}".format, head[1:], texts)]
        return "\n".join([*map(str.rstrip, lines), "", self._verdict()])

    def to_markdown(self) -> str:
        """Give the scoreboard as Markdown.

        Returns:
            The text, with the counts by family and a line for each convention and failure.
        """

        def table(rows: Rows, rule: str) -> str:
            cells = [[markdown_text(cell) for cell in row] for row in rows]
            cells.insert(1, ["---", *[rule] * (len(rows[0]) - 1)])
            return "\n".join(f"| {' | '.join(row)} |" for row in cells)

        parts = [f"<!-- {_MARK} -->\n{self.title}. {markdown_text(self._verdict())}"]
        parts += [table(self._counts(), "---:"), _KEY]
        parts += [
            f"**{title}**\n\n{table(rows, '---')}" for title, rows in self._sections().items()
        ]
        return "\n\n".join(parts) + "\n"

    def to_html(self) -> str:
        """Give the scoreboard as a web page.

        Returns:
            The HTML, with the counts by family and a line for each convention and failure.
        """

        def table(rows: Rows, kind: str = "") -> str:
            frame = pd.DataFrame(rows[1:], columns=rows[0])
            return frame.to_html(index=False, border=0, classes=kind, justify="unset")

        parts = [f'<!doctype html><!-- {_MARK} -->\n<html lang="en"><meta charset="utf-8">']
        parts += [f"<title>{self.title}</title><style>{_STYLE}</style><h1>{self.title}</h1>"]
        parts += [f"<p>{html.escape(self._verdict())}</p>", table(self._counts(), "counts")]
        parts += [f"<p>{_KEY}</p>"]
        parts += [f"<h2>{title}</h2>\n{table(rows)}" for title, rows in self._sections().items()]
        return "\n".join([*parts, "</html>\n"])

    def to_junit(self) -> str:
        """Give the scoreboard as a JUnit report, for a continuous integration service.

        Returns:
            The XML, with a test for each case. A case that was not attempted, or that failed as
            expected, counts as skipped.
        """
        root = ElementTree.Element("testsuites")
        suite = ElementTree.SubElement(root, "testsuite", name=_MARK, errors="0")
        for each in self.outcomes:
            test = ElementTree.SubElement(
                suite, "testcase", classname=each.case.family, name=each.case.name
            )
            if each.is_unexpected:
                failure = ElementTree.SubElement(test, "failure", message=one_line(each.finding))
                failure.text = "\n".join(map("{}: {}".format, _ACCOUNT, self._account(each)))
            elif each.status == "convention":
                ElementTree.SubElement(test, "system-out").text = f"Convention: {each.finding}"
            elif each.status != "passed":
                is_known = each.status == "failed"
                reason = f"Expected to fail. {each.reason}" if is_known else each.status
                ElementTree.SubElement(test, "skipped", message=one_line(reason))
        if not self._is_attempted:
            test = ElementTree.SubElement(suite, "testcase", classname="suite", name="attempted")
            ElementTree.SubElement(test, "failure", message=self._verdict())
        for attribute, tag in (("tests", "."), ("failures", "failure"), ("skipped", "skipped")):
            suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
        ElementTree.indent(root)
        return ElementTree.tostring(root, "unicode") + "\n"

    def to_expected(self) -> str:
        """List the failures, as a start for the `expected` file of `score`.

        Returns:
            YAML text, with each failed case and its reason.
        """
        failed = {o.case.name: o.reason or o.finding for o in self.outcomes if o.status == "failed"}
        return yaml.safe_dump(failed, sort_keys=False, allow_unicode=True, width=100)

    @checked
    def save(self, path: str | Path, *, force: bool = False) -> Path:
        """Write the scoreboard to a file, in the format of its extension.

        Args:
            path: A .md, .html or (for JUnit) .xml file, or a .yaml file of its failures.
            force: Whether to replace a file that rparity did not write, or that has been edited.

        Returns:
            The path of the file.
        """
        path = require_writable(path, force=force)
        ending = path.suffix.lower()
        return write_file(path, sealed(getattr(self, _FORMATS[ending])(), ending[1:]), force=force)


_FORMATS = {".md": "to_markdown", ".html": "to_html", ".xml": "to_junit", ".yaml": "to_expected"}


def require_writable(path: str | Path, *, force: bool) -> Path:
    if Path(path).suffix.lower() not in _FORMATS:
        raise InputError(f"{path} must end in {either(list(_FORMATS))}.")
    return check_file(path, SCOREBOARD, force=force)
