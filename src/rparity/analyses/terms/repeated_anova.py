"""Repeated-measures ANOVA from long data."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from rparity.base.checks import as_list, checked
from rparity.data import Frame, Snapshot, Source
from rparity.data.snapshot import label, to_column
from rparity.errors import DataError, InputError, listing, warn
from rparity.results import Headed
from rparity.results.description import description_after, with_facts, with_labels
from rparity.results.doubts import with_warnings
from rparity.results.provenance import Provenance
from rparity.runtime.jobs import run
from rparity.script import Code, Script, rcode


class RepeatedAnova(Headed):
    """The univariate tests of a design with factors within subjects."""

    _main_query = "repeated_tests(found)"

    def tests(self) -> pd.DataFrame:
        """Test each term against its own error term, with corrections for non-sphericity.

        A term needs a correction only if it has two or more degrees of freedom within subjects.
        `generalized_eta_squared` takes every factor to be manipulated rather than measured.

        Returns:
            A table with a row for each `term`: its F `statistic` and `p_value`, the corrected
            `p_greenhouse_geisser` and `p_huynh_feldt` with their epsilons, and two effect sizes.
        """
        return self._table(self._main_query)

    def sphericity(self) -> pd.DataFrame:
        """Test sphericity by Mauchly's test.

        Returns:
            A table with a row for each `term` that assumes sphericity, Mauchly's W as its
            `statistic`, and its `p_value`.
        """
        return self._table("sphericity_tests(found)", statistic="W", method="Mauchly's test")


@checked
def repeated_anova(
    data: Frame,
    outcome: str,
    subject: str,
    within: str | Sequence[str],
    between: str | Sequence[str] = (),
    *,
    type: Literal[2, 3] = 3,
) -> RepeatedAnova:
    """Run a repeated-measures ANOVA of a full factorial design, with sum contrasts.

    A subject with a missing cell is left out, and several rows in one cell are averaged, each with
    a warning. There may be up to 500 cells within a subject.

    Args:
        data: A pandas, polars or Arrow table in long form, with a row for each subject and cell.
        outcome: The name of the numeric outcome column.
        subject: The name of the column that identifies the subjects. No two subjects may share a
            value, even in different groups.
        within: The names of the within-subjects factors. Numbers are taken as levels.
        between: The names of the between-subjects factors. Numbers are taken as levels.
        type: The type of the sums of squares: 3, as in SPSS and afex, or 2. They differ only where
            the groups differ in size.

    Returns:
        A `RepeatedAnova`. Its `tests()` and `sphericity()` give tables, and `emmeans` gives its
        marginal means.

    In R:
        `car::Anova(lm(cells ~ between), idata, idesign = ~within, type = 3)`, where `cells` has a
        column for each cell.

    Examples:
        >>> import rparity as rp
        >>> plants = rp.datasets.load("datasets::CO2")
        >>> ends = plants[plants["conc"].isin([95, 1000])]
        >>> found = rp.repeated_anova(ends, "uptake", "Plant", within="conc", between="Type")
        >>> found.tests()[["term", "df", "df_denominator", "statistic"]].round(2)
                term   df  df_denominator  statistic
        0       Type  1.0            10.0      26.81
        1       conc  1.0            10.0     180.12
        2  Type:conc  1.0            10.0      17.30
    """
    within, between = as_list(within), as_list(between)
    names, source = [outcome, subject, *within, *between], Source.of(data)
    if not within:
        raise InputError("`within` is empty. For factors between subjects alone, use lm and anova.")
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"{listing(twice)} is named twice.")
    y, ids, *factors = source.snapshot(names).columns
    if y.kind != "number":
        raise DataError(f"The outcome {outcome!r} must be numbers, but is of kind {y.kind}.")
    if ids.kind == "number":  # R would merge ids of 16 digits.
        ids = to_column(subject, pd.Series(ids.values).map(label, "ignore"))
    frame = Snapshot((y, ids, *factors), len(source))
    given = {"within": within, "between": between or None}
    layout = rcode.call("complete_subjects", Code("dat"), outcome, subject, **given)
    dropped, notes = run(Script(inputs={"dat": frame}), f"{layout}$dropped")
    is_kept = ~np.isin(np.arange(len(source)) + 1, dropped)
    # What is sent on has numbers for the subjects, and nothing of those left out.
    columns = (y, source.ids(subject, "subject"), *factors)
    kept = Snapshot(tuple(column.only_in(is_kept) for column in columns), len(source))
    call = rcode.call("repeated_anova", Code("dat"), outcome, subject, **given, type=type)
    plain = f"car::Anova(lm(cells ~ between), idata, idesign = ~within, type = {type})"
    script = Script(rcode.assign("found", call), inputs={"dat": kept}, call=plain)
    subjects, raised = run(script, "found$n_subjects")
    warn(warnings := tuple(dict.fromkeys((*notes, *raised))))
    provenance = Provenance(
        data_hash=frame.digest,
        rows_used=int(is_kept.sum()),
        rows_dropped=tuple((dropped - 1).tolist()),
    )
    with_labels(script, source.labels, [outcome, *within, *between])
    facts = {
        "outcome": outcome,
        "n_subjects": int(subjects[0]),
        "method": f"Type {'I' * type} tests",
    }
    described = description_after(with_facts(script, **provenance.facts(), **facts))
    script = with_warnings(script, (note for note in notes if note not in raised), ())
    title = f"Repeated-measures ANOVA of {described.label(outcome)}"
    lines = (title, described.sample_in_words(), described.method)
    return RepeatedAnova(script, warnings, provenance, lines)
