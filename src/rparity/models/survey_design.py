"""Survey designs."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd

from rparity.base.checks import Positive, Proportion, Range, as_list, checked
from rparity.base.glossary import Column as Heading
from rparity.data import Column, Frame, Snapshot, Source
from rparity.data.balancing import balancing_of
from rparity.data.roles import ByRole
from rparity.errors import DataError, InputError, listing
from rparity.fitting.subset import within
from rparity.formula.condition import read_condition
from rparity.results import Result, description_of
from rparity.results.description import with_facts, with_labels
from rparity.results.provenance import Provenance
from rparity.runtime.jobs import run_steps
from rparity.script import Code, Script, rcode

Columns = str | Sequence[str]
Lonely = Literal["fail", "adjust", "average", "remove", "certainty"]
Replication = Literal[
    "BRR", "Fay", "JK1", "JK2", "JKn", "bootstrap", "ACS", "successive-difference", "other"
]
Sampling = Mapping[str, Any]
"""The arguments of `svydesign` other than the data, with a list for each that names columns.

With replicate weights it also has `repweights`, and the other arguments of those as `replicates`.
"""

_ROLES: dict[str, Any] = {"ids": "ids", "strata": "strata"}
_ROLES |= dict.fromkeys(("weights", "fpc", "repweights"), "weights")
_COLUMNS = {"n_replicates": Heading("The number of replicate weights", at_foot=15)}


def roles_of(sampling: Sampling) -> dict[str, ByRole]:
    return {
        f"{argument}{at}": ByRole(role, name)
        for argument, role in _ROLES.items()
        for at, name in enumerate(sampling.get(argument, ()), start=1)
    }


def facts_of_sampling(sampling: Sampling, source: Source) -> dict[str, Any]:
    """Rows that a propensity score has balanced are no survey, and are not called one."""
    balancing = balancing_of(source, sampling["weights"])
    is_survey = not balancing or any(map(sampling.get, ("strata", "fpc", "repweights")))
    return {
        "weights": "".join(sampling["weights"]),
        "weights_mean": "sampling",
        "strata": tuple(sampling["strata"]),
        "clusters": tuple(sampling["ids"]),
        "errors": "design" if is_survey else "robust",
        "errors_from": _replicates_in_words(sampling),
        "balancing": balancing,
    }


def _replicates_in_words(sampling: Sampling) -> str:
    if "replicates" not in sampling:
        return ""
    return f"{len(sampling['repweights']):,} replicate weights ({sampling['replicates']['type']})"


def whole_columns(sampling: Sampling) -> list[str]:
    """Those that the design needs for the rows outside a domain too. Ids are held as numbers."""
    return [role.name for role in roles_of(sampling).values() if role.role != "ids"]


def design_call(sampling: Sampling, bound: Mapping[str, str]) -> Code:
    """`bound` has R's name of each of `roles_of`."""

    def of(argument: str) -> Code | None:
        names = [bound[f"{argument}{at + 1}"] for at in range(len(sampling.get(argument, ())))]
        return Code(f"~{' + '.join(names)}") if names else None

    given: dict[str, Any] = {argument: of(argument) for argument in _ROLES}
    if replicates := sampling.get("replicates"):
        given |= {name.replace("_", "."): value for name, value in replicates.items()}
        return rcode.call("survey::svrepdesign", **given, data=Code("dat"))
    given |= {"ids": of("ids") or Code("~1"), "nest": sampling["nest"] or None}
    return rcode.call("survey::svydesign", **given, data=Code("dat"))


def design_lines(sampling: Sampling, bound: Mapping[str, str], source: Source) -> list[str]:
    """They bind `design`."""
    groups = (bound[key] for key, column in roles_of(sampling).items() if column.role != "weights")
    making = rcode.call("checked_survey", design_call(sampling, bound), sampling["lonely_psu"])
    if "pairs" in source.stated_balancing:
        making = rcode.call("without_warning", "No weights", making)
    return [*(f"{g} <- as_group_codes({g})" for g in groups), rcode.assign("design", making)]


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
    return (
        "; ".join(filter(None, [*parts, _replicates_in_words(sampling)]))
        or "a simple random sample"
    )


class SurveyDesign(Result):
    """A survey's rows and their sampling design. A pickle of it keeps only the design's columns."""

    _main_query = "design_glance(design)"
    _columns = _COLUMNS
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
            One row, with `n_obs`, `n_clusters` and `n_strata` or else `n_replicates`, the degrees
            of freedom `df` of `survey::degf`, and the sum of the weights as `n_population`.
        """
        return self._table(self._main_query)

    def _is_weighted(self) -> bool:
        return bool(self._sampling["weights"] or self._sampling["fpc"])

    def _heading(self) -> list[str]:
        where = f", where {self._domain}" * bool(self._domain)
        return [
            f"Survey design: {in_words(self._sampling, description_of(self).label)}",
            f"{self.provenance.rows_used:,} rows{where}",
        ]


def designed(source: Source, sampling: Sampling, domain: str | None) -> SurveyDesign:
    if len(source) < 2:
        raise DataError("`data` must have at least two rows.")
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
    bound = {key: key for key in roles}
    lines = [
        f"dat <- data.frame(row = seq_len({len(source)}))",
        *design_lines(sampling, bound, source),
    ]
    if domain is not None:
        inputs["domain"] = Snapshot.vector(Column("rows", "number", np.flatnonzero(holds) + 1.0))
        lines += ["design <- design[domain, ]"]
    script = Script(*lines, inputs=inputs, call=design_call(sampling, bound))
    warnings = run_steps(script, None, *notes)
    provenance = Provenance(
        data_hash=Snapshot(tuple(v.columns[0] for v in inputs.values()), len(source)).digest,
        rows_used=int(holds.sum()),
        rows_dropped=tuple(np.flatnonzero(~holds).tolist()),
    )
    facts = provenance.facts() | facts_of_sampling(sampling, source)
    with_facts(script, **facts, subset=domain or "")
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
        A `SurveyDesign`, to pass to `svymean`, `svyglm`, `table_one` and the like. Its `subset()`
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
    return designed(Source.of(data), sampling | {"nest": nest, "lonely_psu": lonely_psu}, None)


@checked
def svrepdesign(
    data: Frame,
    *,
    weights: str,
    repweights: Columns,
    type: Replication,
    combined_weights: bool = True,
    rho: Proportion | None = None,
    scale: Positive | None = None,
    rscales: Sequence[Annotated[float, Range(0, closed=True)]] | None = None,
    mse: bool | None = None,
) -> SurveyDesign:
    """Describe a survey by the replicate weights that its publisher supplies.

    Take `type` and its constants from the survey's documentation, since the standard errors depend
    on them.

    Args:
        data: A pandas, polars or Arrow table.
        weights: The name of the column of sampling weights.
        repweights: The names of the columns of replicate weights, or one regular expression that
            finds them, such as "PWGTP[0-9]+".
        type: How the replicates were made, by R's name for it.
        combined_weights: Whether the replicate weights include the sampling weights. False says
            that they are multipliers of those.
        rho: For "Fay", the factor by which the weights of half the sample were shrunk.
        scale: For "JK1", "JKn", "bootstrap" and "other", the multiplier of the variance.
        rscales: For the same types, a multiplier for each replicate's squared deviation.
        mse: Whether the deviations are from the full sample's estimate, and not from the mean of
            the replicates. By default that holds only for "ACS", as in R.

    Returns:
        A `SurveyDesign`, which every function takes that takes one from `svydesign`.

    In R:
        `survey::svrepdesign(weights = weights, repweights = repweights, type = type, data = data)`

    Examples:
        >>> import rparity as rp
        >>> arrests = rp.datasets.load("survey::scd").assign(w=1)
        >>> halves = {"r1": [2, 0, 2, 0, 2, 0], "r2": [2, 0, 0, 2, 0, 2]}
        >>> halves |= {"r3": [0, 2, 2, 0, 0, 2], "r4": [0, 2, 0, 2, 2, 0]}
        >>> rows = arrests.assign(**halves)
        >>> design = rp.svrepdesign(rows, weights="w", repweights=list(halves), type="BRR")
        >>> rp.svymean("alive", design)[["estimate", "std_error"]].round(2)
           estimate  std_error
        0     46.33       3.58
    """
    source, names = Source.of(data), as_list(repweights)
    if isinstance(repweights, str):
        try:
            names = list(filter(re.compile(repweights).search, source.names))
        except re.error as error:
            raise InputError(f"`repweights` is not a regular expression: {error}.") from None
    if len(names) < 2 or len({weights, *names}) <= len(names):
        raise InputError(
            f"`repweights` gives {listing(names) or 'no column'}, but must give two columns or "
            "more, each once, and not the sampling weights."
        )
    if (type == "Fay") != (rho is not None):
        raise InputError('`rho` goes with type="Fay", which needs it.')
    rscales = None if rscales is None else list(rscales)
    if (scale, rscales) != (None, None) and type not in ("JK1", "JKn", "bootstrap", "other"):
        raise InputError(f"The type {type!r} sets its own `scale` and `rscales`. Leave them out.")
    replicates: dict[str, Any] = {"type": type, "combined_weights": combined_weights, "rho": rho}
    replicates |= {"scale": scale, "rscales": rscales}
    replicates |= {"mse": type == "ACS" if mse is None else mse}
    sampling = {"ids": [], "strata": [], "weights": [weights], "fpc": [], "lonely_psu": "fail"}
    return designed(source, sampling | {"repweights": names, "replicates": replicates}, None)


def restored_design(rows: Frame, stored: Sampling) -> SurveyDesign:
    """From a saved fit, through the checks of the public functions."""
    given = dict(stored)
    domain, weights = given.pop("subset"), next(iter(given.pop("weights")), None)
    if "replicates" in given:
        own = {"weights": weights, "repweights": given["repweights"], **given["replicates"]}
        design = svrepdesign(rows, **own)
    else:
        design = svydesign(rows, **given, weights=weights)
    return design if domain is None else design.subset(domain)
