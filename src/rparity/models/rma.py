"""Meta-analysis: from its arguments to metafor's call."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

from rparity.base.checks import Range, checked
from rparity.data import Frame, Snapshot, Source
from rparity.data.roles import ByRole
from rparity.errors import DataError, FormulaError, InputError
from rparity.fitting import Contrasts, Recipe
from rparity.fitting.design import Design
from rparity.fitting.fit import fitting_line
from rparity.fitting.outcome import with_numeric_outcome
from rparity.formula.tree import Variable
from rparity.models.escalc import (
    MEASURES,
    Computed,
    measure_labelled,
    require_inputs,
    warnings_of_inputs,
)
from rparity.models.rma_fit import RmaFit
from rparity.results.description import facts_of
from rparity.script import Code, rcode

Method = Literal["REML", "ML", "DL", "PM", "HE", "HS", "SJ", "EB", "EE", "FE", "MH"]
Struct = Literal["UN", "CS", "HCS", "DIAG", "ID"]

_LOOKS_LIKE = {
    "variance": ("a standard error", r"(.*[._])?(sei?|std[._]?err(or)?)([._].*)?"),
    "std_error": ("a variance", r"(.*[._])?(vi?|var(iance)?)([._].*)?"),
}
_LIKE_A_RATIO = re.compile(r"(?!l(n|og))(.*[._ ])?(a?(hr|or|i?rr)|.*ratio)", re.IGNORECASE)
_ONLY_WITH_BARS = ("dfs", "struct", "correlation", "covariance")


class _Numbers(ByRole):
    """A number for each study, which is no weight."""

    def vector(self, source: Source, argument: str) -> Snapshot:
        warnings_of_inputs(source, {argument: self.name})
        return Snapshot.vector(source.column(self.name))


class _Variances(_Numbers):
    def vector(self, source: Source, argument: str) -> Snapshot:
        (column,) = super().vector(source, argument).columns
        if argument in _LOOKS_LIKE and (is_wrong := column.values <= 0).any():
            at = int(is_wrong.argmax())
            raise DataError(
                f"`{argument}` must be above zero, but {self.name!r} has {column.values[at]:g} in "
                f"row {source.index[at]}. Correct that row or leave it out."
            )
        return Snapshot.vector(column)


@checked
def rma(
    formula: str,
    data: Frame,
    *,
    variance: str | None = None,
    std_error: str | None = None,
    method: Method = "REML",
    test: Literal["z", "t", "knha", "adhoc"] = "z",
    measure: Literal[Computed, "HR"] | None = None,
    counts: Mapping[str, str] | None = None,
    dfs: Literal["contain", "residual"] | None = None,
    struct: Struct | None = None,
    correlation: Annotated[float, Range(-1, 1)] | None = None,
    covariance: Mapping[str, str] | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    repair: bool = True,
) -> RmaFit:
    """Fit a meta-analysis or meta-regression, to effect sizes of known sampling variance.

    It warns of z tests on few studies, of a Knapp-Hartung interval that is narrower than the z
    interval, and of random terms that are crossed or leave out the rows' own heterogeneity.

    Args:
        formula: "yi ~ 1" pools the effect sizes `yi`, and other terms are moderators. `(1 | study /
            row)` makes a multilevel model. `(outcome | study)` makes a multivariate one, with a
            random effect for each level of the factor `outcome`.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        variance: The name of the column of sampling variances. Give it or `std_error`.
        std_error: The name of the column of standard errors.
        method: The estimator of the between-study variance: "REML", "ML", DerSimonian-Laird "DL",
            Paule-Mandel "PM", Hedges "HE", Hunter-Schmidt "HS", Sidik-Jonkman "SJ" or empirical
            Bayes "EB". "EE", or "FE", gives a common effect. So does Mantel-Haenszel's "MH", which
            suits rare events. Random terms take "REML" or "ML".
        test: "z", "t", Knapp and Hartung's "knha", or "adhoc", which is "knha" unless that would
            lower a standard error. Random terms take "z" or "t".
        measure: What the effect sizes are, as in `escalc`, or "HR" for log hazard ratios. It names
            them in tables and plots. By default, the measure with which `escalc` labelled them.
        counts: For "MH", the columns that `escalc` was given, as in `{"ai": "deaths", ...}`.
        dfs: For t tests with random terms, the degrees of freedom. "contain", the default here,
            counts the groups. "residual", which is R's default, counts the rows.
        struct: The covariance of the effects of `(outcome | study)`: unstructured "UN", the default
            here; one correlation, "HCS"; that and one variance, "CS", which is R's default; no
            correlation, "DIAG"; or that and one variance, "ID".
        correlation: An assumed correlation of the sampling errors within a study. The studies are
            the groups of the first column after a `|`.
        covariance: With `(outcome | study)`, known sampling covariances: for each outcome, the name
            of the column that has a row's covariance with that outcome in its study.
        subset: A condition on columns, such as "year > 1990". Other rows count as dropped.
        contrasts: The coding of categorical moderators: one such as "sum" for all, or one for each
            by name.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        An `RmaFit`. Its `coefficients()`, `pooled()`, `heterogeneity()` and `glance()` give tables.

    In R:
        `metafor::rma(formula, vi = variance, data = data, method = method, test = test)`. With
        random terms it is `rma.mv(..., random = , struct = "UN", dfs = "contain")`, and for "MH"
        `rma.mh()`.

    Examples:
        >>> import rparity as rp
        >>> trials = rp.datasets.load("metadat::dat.bcg")
        >>> effects = rp.escalc("RR", trials, ai="tpos", bi="tneg", ci="cpos", di="cneg")
        >>> fit = rp.rma("yi ~ 1", effects, variance="vi")
        >>> fit.pooled(back_transform=True)[["estimate", "conf_low", "conf_high"]].round(2)
           estimate  conf_low  conf_high
        0      0.49      0.34        0.7
    """
    recipe = Recipe.of(rma, locals())
    if (variance is None) == (std_error is None):
        raise InputError('Name the column of `variance` or of `std_error`, as in variance="vi".')
    if (method == "MH") != (counts is not None):
        raise InputError('method="MH" and `counts` go together. Give both or neither.')
    kind, spread = ("variance", variance) if variance is not None else ("std_error", str(std_error))
    columns = {kind: spread, **(counts or {})}
    if counts is not None and not all(re.fullmatch(r"[a-d]i|[nxt][12]i", key) for key in counts):
        raise InputError("The keys of `counts` are arguments of escalc(), such as 'ai' and 'n1i'.")
    columns |= {f"covariance_{at}": name for at, name in enumerate((covariance or {}).values())}
    role = _Numbers if counts else _Variances  # Mantel and Haenszel's method needs no variance.
    roles = {argument: role("weights", name) for argument, name in columns.items()}
    design = with_numeric_outcome(
        RmaFit._prepare(recipe, formula, data, roles=roles, set_aside=spread)
    )
    design.refuse_offset("A meta-analysis", "Subtract it from the effect sizes.")
    design = replace(
        design, notes=(*design.notes, *warnings_of_inputs(design.source, counts or {}))
    )
    if re.fullmatch(_LOOKS_LIKE[kind][1], spread, re.IGNORECASE):
        mixup = f"{spread!r} looks like {_LOOKS_LIKE[kind][0]}, but was given as `{kind}`."
        design = replace(design, notes=(*design.notes, mixup))
    named, labels = _labelled(design, measure)
    design = replace(design, notes=(*design.notes, *_warnings_of_scale(design, named)))
    own = {"vi" if kind == "variance" else "sei": design.bound[kind]}
    if bars := [term for term in design.formula.tree.predictors if term.groups]:
        function, given = "metafor::rma.mv", _with_random_terms(design, bars, recipe.arguments)
    elif idle := [name for name in _ONLY_WITH_BARS if recipe.arguments[name] is not None]:
        raise InputError(f"`{idle[0]}` applies only with a random term, such as (outcome | study).")
    elif counts is not None:
        given = _mantel_haenszel(design, named, counts, test)
        call = rcode.call("metafor::rma.mh", **given, subset=design.arguments["subset"])
        lines = [fitting_line(design.call("metafor::rma.mh", **given, **own))]
        return RmaFit._estimate(recipe, design, call, lines=lines, facts={"labels": labels})
    elif method in ("EE", "FE") and test in ("knha", "adhoc"):
        raise InputError("Knapp and Hartung's method is for random effects. Leave `test` out.")
    else:
        function, given = "metafor::rma", dict(own)
    given |= {"method": "EE" if method == "FE" else method, "test": test}
    call, plain = design.call(function, **given), design.with_coded_factors(function, **given)
    return RmaFit._estimate(recipe, design, call, plain=plain, facts={"labels": labels})


def _labelled(design: Design, measure: str | None) -> tuple[str | None, dict[str, str]]:
    """The measure, and the columns' labels with that of the effect sizes."""
    facts = facts_of(design.script())
    outcome, labels = facts["outcome"], facts["labels"]
    known = measure_labelled(labels.get(outcome))
    if measure and known and measure != known:
        raise InputError(
            f'{outcome!r} is labelled as the {labels[outcome]}, so `measure` is not "{measure}". '
            'If that label is out of date, remove it from the table\'s attrs["labels"].'
        )
    return measure or known, ({outcome: MEASURES[measure].label} if measure else {}) | labels


def _warnings_of_scale(design: Design, measure: str | None) -> Iterator[str]:
    name = str(design.formula.response.name)
    is_ratio = measure and MEASURES[measure].symbol and _LIKE_A_RATIO.fullmatch(name)
    if is_ratio and not (design.source.column(name).values <= 0).any():
        yield (
            f"{name!r} looks like ratios, but was taken for their logarithms. For ratios, write "
            f"log({name}) in the formula, and give the standard errors of the logarithms."
        )


def _mantel_haenszel(
    design: Design, measure: str | None, counts: Mapping[str, str], test: str
) -> dict[str, Any]:
    if str(design.formula.text) != f"{design.formula.response.text} ~ 1" or test != "z":
        raise InputError(
            'Mantel and Haenszel\'s method takes no moderator and no `test`. Write "yi ~ 1", and '
            "compare groups of studies by the fit's subgroups()."
        )
    if measure not in ("OR", "RR", "RD", "IRR", "IRD"):
        raise InputError('method="MH" needs the `measure` "OR", "RR", "RD", "IRR" or "IRD".')
    require_inputs(measure, counts, " in `counts`")
    return {name: design.bound[name] for name in counts} | {"measure": measure}


def _with_random_terms(
    design: Design, bars: list[Variable], given: Mapping[str, Any]
) -> dict[str, object]:
    """The arguments of `rma.mv`."""
    if given["method"] not in ("REML", "ML") or given["test"] not in ("z", "t"):
        raise InputError('With random terms, `method` is "REML" or "ML", and `test` is "z" or "t".')
    if given["dfs"] and given["test"] != "t":
        raise InputError('`dfs` applies only to test="t".')
    parts = [(_inner(bar), bar.arguments()[1][1]) for bar in bars]
    pairs = [(inner, outer) for inner, outer in parts if inner != "1"]
    if len(pairs) > 1 or any("/" in outer.calls for _, outer in pairs):
        raise FormulaError("Only one random term may have a factor, and its groups are not nested.")
    if not pairs and (given["struct"] or given["covariance"] is not None):
        raise InputError("`struct` and `covariance` need a random term such as (outcome | study).")
    spread = design.bound.get("variance") or Code(f"{design.bound['std_error']}^2")
    if given["covariance"] is not None:
        if given["correlation"] is not None or not pairs[0][1].name or not given["covariance"]:
            raise InputError(
                "`covariance` needs its columns, one of studies, and no `correlation`."
            )
        bound = (design.bound[f"covariance_{at}"] for at in range(len(given["covariance"])))
        columns = dict(zip(given["covariance"], bound, strict=True))
        spread = rcode.call("known_covariance", spread, pairs[0][1].text, pairs[0][0], columns)
    elif given["correlation"] is not None:
        study = rcode.name(bars[0].groups[0])
        spread = rcode.call("assumed_covariance", spread, study, given["correlation"])
    return {
        "formula": _without_bars(design),
        "V": spread,
        "random": rcode.call("list", *(Code(f"~{inner} | {outer.text}") for inner, outer in parts)),
        "struct": (given["struct"] or "UN") if pairs else None,
        "dfs": (given["dfs"] or "contain") if given["test"] == "t" else None,
    }


def _inner(bar: Variable) -> Code:
    """What stands before the `|`. Each level of a factor has an effect, with or without `0 +`."""
    inner = bar.arguments()[0][1]
    if inner.function == "+" and inner.arguments()[0][1].text == "0":
        inner = inner.arguments()[1][1]
    if bar.function != "|" or not (inner.text == "1" or inner.name or inner.function == "factor"):
        raise FormulaError(f"A random term is (1 | group) or (factor | group), not ({bar.text}).")
    return inner.text


def _without_bars(design: Design) -> Code:
    marked = design.formula.tree.sides[0].render(lambda term: "\0" if term.groups else term.text)
    right = re.sub(r"^\(\0\)", "1", marked.replace(" + (\0)", ""))
    if "\0" in right:
        raise FormulaError("A random term can only be added to the others, as in x + (1 | study).")
    return Code(f"{design.formula.response.text} ~ {right}")
