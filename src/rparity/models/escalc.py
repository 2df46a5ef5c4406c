"""The effect sizes of a meta-analysis: what each measure is, and its computation."""

import re
from collections.abc import Collection, Mapping
from typing import Annotated, Literal, NamedTuple

import pandas as pd

from rparity.base.checks import Range, checked
from rparity.data import Frame, Source
from rparity.data.lapsing import tie_label
from rparity.data.source import to_pandas
from rparity.errors import DataError, InputError, either
from rparity.fitting import DAT
from rparity.results.result import computation_of, remember, table
from rparity.script import Script, rcode

Computed = Literal[
    "RR", "OR", "PETO", "RD", "IRR", "IRD", "MD", "SMD", "SMDH", "ROM", "COR", "ZCOR", "PR", "PLO",
    "PLN", "IR", "IRLN", "MN",
]  # fmt: skip


class Measure(NamedTuple):
    """`label` names what is analysed, and `natural` what the R function `inverse` makes of it.

    Any one of its `inputs` gives it. Only the ratio of two groups has a `symbol`.
    """

    label: str
    inputs: tuple[str, ...]
    natural: str = ""
    inverse: str = ""
    symbol: str = ""


def _ratio(name: str, symbol: str, *inputs: str) -> Measure:
    return Measure(f"log {name}", inputs, name, "exp", symbol)


_TABLE = ("ai bi ci di", "ai n1i ci n2i")
_MEANS, _RATES, _SHARE = "m1i sd1i n1i m2i sd2i n2i", "x1i t1i x2i t2i", ("xi ni", "xi mi")
MEASURES = {
    "RR": _ratio("risk ratio", "RR", *_TABLE),
    "OR": _ratio("odds ratio", "OR", *_TABLE),
    "PETO": _ratio("Peto odds ratio", "OR", *_TABLE),
    "RD": Measure("risk difference", _TABLE),
    "IRR": _ratio("incidence rate ratio", "IRR", _RATES),
    "IRD": Measure("incidence rate difference", (_RATES,)),
    "HR": _ratio("hazard ratio", "HR"),
    "MD": Measure("mean difference", (_MEANS,)),
    "SMD": Measure("standardized mean difference", (_MEANS,)),
    "SMDH": Measure("standardized mean difference (unequal variances)", (_MEANS,)),
    "ROM": _ratio("ratio of means", "ROM", _MEANS),
    "COR": Measure("correlation coefficient", ("ri ni",)),
    "ZCOR": Measure("Fisher's z of the correlation", ("ri ni",), "correlation", "tanh"),
    "PR": Measure("raw proportion", _SHARE),
    "PLO": Measure("logit of the proportion", _SHARE, "proportion", "plogis"),
    "PLN": Measure("log proportion", _SHARE, "proportion", "exp"),
    "IR": Measure("incidence rate", ("xi ti",)),
    "IRLN": Measure("log incidence rate", ("xi ti",), "incidence rate", "exp"),
    "MN": Measure("raw mean", ("mi sdi ni",)),
}
_COUNTS = ("ai", "bi", "ci", "di", "x1i", "x2i", "xi")
_LIKE_A_TOTAL = re.compile(r"n[._]?[12cet]?i?|.*total.*", re.IGNORECASE)


def measure_labelled(label: str | None) -> str | None:
    return next((name for name, measure in MEASURES.items() if measure.label == label), None)


def require_inputs(measure: str, given: Collection[str], where: str = "") -> None:
    inputs = MEASURES[measure].inputs
    if set(given) not in [set(each.split()) for each in inputs]:
        wanted = either([f"({', '.join(each.split())})" for each in inputs])
        raise InputError(
            f'The measure "{measure}" takes the columns {wanted}{where}, and was given '
            f"({', '.join(given)})."
        )


def warnings_of_inputs(source: Source, columns: Mapping[str, str]) -> tuple[str, ...]:
    """Refuses a column that is not of numbers. R would take any numbers for counts."""
    found = []
    for argument, name in columns.items():
        column = source.finite_column(name, argument)
        if column.kind != "number":
            raise DataError(
                f"`{argument}` must name numbers, but {name!r} is of kind {column.kind}."
            )
        if argument in _COUNTS and (column.values % 1 > 0).any():
            found.append(f"`{argument}` is a count, but {name!r} has fractions. Check the column.")
        if argument in ("bi", "di") and _LIKE_A_TOTAL.fullmatch(name):
            found.append(
                f"`{argument}` counts those without the event, but {name!r} looks like a group's "
                "size. Give sizes as `n1i` and `n2i`."
            )
    return tuple(found)


@checked
def escalc(
    measure: Computed,
    data: Frame,
    *,
    ai: str | None = None,
    bi: str | None = None,
    ci: str | None = None,
    di: str | None = None,
    n1i: str | None = None,
    n2i: str | None = None,
    x1i: str | None = None,
    x2i: str | None = None,
    t1i: str | None = None,
    t2i: str | None = None,
    m1i: str | None = None,
    m2i: str | None = None,
    sd1i: str | None = None,
    sd2i: str | None = None,
    xi: str | None = None,
    mi: str | None = None,
    ri: str | None = None,
    ti: str | None = None,
    sdi: str | None = None,
    ni: str | None = None,
    add: Annotated[float, Range(0, closed=True)] | None = None,
    to: Literal["only0", "all", "if0all", "none"] | None = None,
    drop00: bool = False,
    append: bool = True,
) -> pd.DataFrame:
    """Compute each study's effect size and its sampling variance, for a meta-analysis.

    Each argument from `ai` to `ni` names a column. The first group is compared with the second, and
    a ratio is given as its logarithm. `yi` is labelled with the measure in `attrs["labels"]`, from
    which `rma` knows it for as long as the column has these values.

    Args:
        measure: From a 2 by 2 table, the risk ratio "RR", the odds ratio "OR" or "PETO", or the
            risk difference "RD". From events and person-time, the rate ratio "IRR" or difference
            "IRD". From two means, their difference "MD", Hedges' g "SMD", "SMDH" for unequal
            variances, or their ratio "ROM". A correlation "COR", or its Fisher's z "ZCOR". In one
            group, a proportion "PR", its logit "PLO" or log "PLN", a rate "IR" or its log "IRLN",
            or a mean "MN".
        data: A pandas, polars or Arrow table, with a row for each effect size.
        ai: The number with the event in the first group.
        bi: The number without the event in the first group. Give it or `n1i`.
        ci: The number with the event in the second group.
        di: The number without the event in the second group. Give it or `n2i`.
        n1i: The size of the first group.
        n2i: The size of the second group.
        x1i: The number of events in the first group, for a rate.
        x2i: The number of events in the second group.
        t1i: The person-time of the first group.
        t2i: The person-time of the second group.
        m1i: The mean of the first group.
        m2i: The mean of the second group.
        sd1i: The standard deviation in the first group.
        sd2i: The standard deviation in the second group.
        xi: The number of events in a single group.
        mi: The number without the event, in place of `ni`. For "MN", the mean.
        ri: The correlation.
        ti: The person-time of a single group.
        sdi: The standard deviation in a single group.
        ni: The size of the sample.
        add: What to add to the counts of a study. By default it is 1/2, with a warning if over a
            fifth of the studies need it.
        to: The studies to add it to. By default "only0", those with a count of zero.
        drop00: Whether a study with no events in either group, or only events, has no effect size.
        append: False gives the two new columns alone.

    Returns:
        A pandas copy of `data` with the effect size `yi` and its variance `vi`, which replace any
        columns of those names.

    In R:
        `metafor::escalc(measure, ai = , bi = , ci = , di = , data = data)`

    Examples:
        >>> import rparity as rp
        >>> trials = rp.datasets.load("metadat::dat.bcg")
        >>> effects = rp.escalc("RR", trials, ai="tpos", bi="tneg", ci="cpos", di="cneg")
        >>> effects[["author", "yi", "vi"]].head(1).round(3)
            author     yi     vi
        0  Aronson -0.889  0.326
    """
    columns = {name: value for name, value in locals().items() if name[-1] == "i" and value}
    require_inputs(measure, columns)
    if (add is not None or to or drop00) and columns.keys().isdisjoint(_COUNTS):
        raise InputError(f'`add`, `to` and `drop00` are for counts, which "{measure}" has not.')
    if drop00 and "xi" in columns:
        raise InputError("`drop00` is for the comparison of two groups. Leave it out.")
    frame = to_pandas(data)
    if not len(source := Source(frame)):
        raise DataError("`data` has no rows.")
    notes = warnings_of_inputs(source, columns)
    given = {argument: rcode.name(name) for argument, name in columns.items()}
    call = rcode.call(
        "metafor::escalc", measure, **given, data=DAT, add=add, to=to, drop00=drop00 or None
    )
    script = Script(inputs={"dat": source.snapshot(dict.fromkeys(columns.values()))}, call=call)
    query = rcode.call("effect_sizes", rcode.call("quote", call))
    effects = table(script, query, since=None, index=source.index, notes=notes)
    found = (
        frame.assign(**{name: effects[name].to_numpy() for name in ("yi", "vi")})
        if append
        else effects
    )
    labels = {"yi": MEASURES[measure].label, "vi": "sampling variance"}
    found.attrs = found.attrs | effects.attrs | {"labels": source.labels | labels}
    tie_label(found, "yi")
    return remember(found, computation_of(effects))
