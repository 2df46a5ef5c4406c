"""Survey designs."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from rparity.base.checks import as_list, checked
from rparity.data import Column, Frame, Snapshot, Source
from rparity.data.roles import ByRole
from rparity.errors import DataError
from rparity.fitting.subset import within
from rparity.formula.condition import read_condition
from rparity.results import Result, description_of
from rparity.results.description import with_facts, with_labels
from rparity.results.provenance import Provenance
from rparity.runtime.jobs import run_steps
from rparity.script import Code, Script, rcode

Columns = str | Sequence[str]
Lonely = Literal["fail", "adjust", "average", "remove", "certainty"]
Sampling = Mapping[str, Any]
"""The arguments of `svydesign` other than the data, with a list for each that names columns."""

_ROLES: dict[str, Any] = {"ids": "ids", "strata": "strata", "weights": "weights", "fpc": "weights"}


def roles_of(sampling: Sampling) -> dict[str, ByRole]:
    return {
        f"{argument}{at}": ByRole(role, name)
        for argument, role in _ROLES.items()
        for at, name in enumerate(sampling[argument], start=1)
    }


def facts_of_sampling(sampling: Sampling) -> dict[str, Any]:
    return {
        "weights": "".join(sampling["weights"]),
        "weights_mean": "sampling",
        "strata": tuple(sampling["strata"]),
        "clusters": tuple(sampling["ids"]),
        "errors": "design",
    }


def whole_columns(sampling: Sampling) -> list[str]:
    """Those that the design needs for the rows outside a domain too. Ids are held as numbers."""
    return [role.name for role in roles_of(sampling).values() if role.role != "ids"]


def design_call(sampling: Sampling, bound: Mapping[str, str]) -> Code:
    """`bound` has R's name of each of `roles_of`."""

    def of(argument: str) -> Code | None:
        names = [bound[f"{argument}{at + 1}"] for at in range(len(sampling[argument]))]
        return Code(f"~{' + '.join(names)}") if names else None

    given = {argument: of(argument) for argument in _ROLES} | {"ids": of("ids") or Code("~1")}
    return rcode.call("survey::svydesign", **given, nest=sampling["nest"] or None, data=Code("dat"))


def in_words(sampling: Sampling, label: Callable[..., str]) -> str:
    words = {
        "strata": "stratified by",
        "ids": "clustered by",
        "weights": "weighted by",
        "fpc": "finite population correction from",
    }
    parts = [f"{words[key]} {label(*sampling[key])}" for key in words if sampling[key]]
    parts += [f"strata with one sampling unit: {sampling['lonely_psu']}"] * (
        sampling["lonely_psu"] != "fail"
    )
    return "; ".join(parts) or "a simple random sample"


class SurveyDesign(Result):
    """A survey's rows and their sampling design. A pickle of it keeps only the design's columns."""

    _main_query = "design_glance(design)"
    _source: Source
    _sampling: Sampling
    _domain: str | None

    def subset(self, condition: str) -> "SurveyDesign":
        """Restrict the design to a domain (a subpopulation), as R's `subset(design, ...)` does.

        Filtering the table before `svydesign` gives wrong standard errors.

        Args:
            condition: A condition on columns, such as "age > 60". A summary in it, such as
                `mean(age)`, is computed from the whole table.

        Returns:
            A `SurveyDesign` for the domain.
        """
        domain = f"({self._domain}) & ({condition})" if self._domain else condition
        read_condition(condition)  # By itself, lest its brackets close the domain's.
        return designed(self._source, self._sampling, domain)

    def glance(self) -> pd.DataFrame:
        """The size of the design.

        Returns:
            One row, with `n_obs`, `n_clusters`, `n_strata`, the degrees of freedom `df` of
            `survey::degf`, and the sum of the weights as `n_population`.
        """
        return self._table(self._main_query)

    def _heading(self) -> list[str]:
        where = f", where {self._domain}" * bool(self._domain)
        return [
            f"Survey design: {in_words(self._sampling, description_of(self).label)}",
            f"{self.provenance.rows_used:,} rows{where}",
        ]


def designed(source: Source, sampling: Sampling, domain: str | None) -> SurveyDesign:
    roles = roles_of(sampling)
    holds, notes = np.ones(len(source), bool), tuple[str, ...]()
    if domain is not None:
        source = within(domain, source, spared=whole_columns(sampling))
        assert source.exclusion is not None
        holds, notes = source.exclusion.kept, source.exclusion.warnings
    inputs = {key: role.vector(source, key.rstrip("0123456789")) for key, role in roles.items()}
    for key, vector in inputs.items():
        if (gaps := vector.columns[0].missing()).any():
            raise DataError(
                f"{roles[key].name!r} is missing in row {source.index[int(gaps.argmax())]}, and "
                "every row needs its place in the design. Drop rows that were not in the sample."
            )
    call = design_call(sampling, {key: key for key in roles})
    lines = [f"dat <- data.frame(row = seq_len({len(source)}))"]
    lines += [rcode.assign("design", rcode.call("checked_survey", call, sampling["lonely_psu"]))]
    if domain is not None:
        inputs["domain"] = Snapshot.vector(Column("rows", "number", np.flatnonzero(holds) + 1.0))
        lines += ["design <- design[domain, ]"]
    script = Script(*lines, inputs=inputs, call=call)
    warnings = run_steps(script, None, *notes)
    provenance = Provenance(
        data_hash=Snapshot(tuple(v.columns[0] for v in inputs.values()), len(source)).digest,
        rows_used=int(holds.sum()),
        rows_dropped=tuple(np.flatnonzero(~holds).tolist()),
    )
    with_facts(script, **provenance.facts(), **facts_of_sampling(sampling), subset=domain or "")
    with_labels(script, source.labels, [role.name for role in roles.values()])
    return SurveyDesign(script, warnings, provenance, source, sampling, domain)


@checked
def svydesign(
    data: Frame,
    *,
    ids: Columns | None = None,
    strata: Columns | None = None,
    weights: str | None = None,
    fpc: Columns | None = None,
    nest: bool = False,
    lonely_psu: Lonely = "fail",
) -> SurveyDesign:
    """Describe a survey's sampling design: its clusters, strata and weights.

    Args:
        data: A pandas, polars or Arrow table of the whole sample. For a part of it, use the
            design's `subset`.
        ids: The name of the column of clusters (primary sampling units), or one for each stage. By
            default, each row is its own cluster.
        strata: The name of the column of strata, or one for each stage.
        weights: The name of the column of sampling weights: how many of the population each row
            stands for.
        fpc: For the finite population correction, the name of a column with the population's size
            or the sampling fraction, or one for each stage.
        nest: Whether each stratum numbers its clusters afresh.
        lonely_psu: What to do with a stratum that has one sampling unit, as in R's option
            `survey.lonely.psu`. "fail" refuses it, "adjust" centres it at the grand mean, "average"
            gives it the average variance of the other strata, and "remove" and "certainty" give it
            none.

    Returns:
        A `SurveyDesign`, to pass to `svymean`, `svytotal`, `svyciprop` or `svyglm`. Its `subset()`
        gives a domain, and `glance()` its size.

    In R:
        `survey::svydesign(ids, strata = strata, weights = weights, fpc = fpc, data = data)`

    Examples:
        >>> import rparity as rp
        >>> schools = rp.datasets.load("survey::apiclus1")
        >>> design = rp.svydesign(schools, ids="dnum", weights="pw", fpc="fpc")
        >>> design.glance().round()
           n_obs  n_clusters  n_strata  df  n_population
        0    183          15         1  14        6194.0
    """
    named = {"ids": ids, "strata": strata, "weights": weights, "fpc": fpc}
    sampling: dict[str, Any] = {argument: as_list(given) for argument, given in named.items()}
    source = Source.of(data)
    if len(source) < 2:
        raise DataError("`data` must have at least two rows.")
    return designed(source, sampling | {"nest": nest, "lonely_psu": lonely_psu}, None)
