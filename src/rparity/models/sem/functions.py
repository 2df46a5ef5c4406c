"""The functions that fit structural equation models. They differ only in lavaan's defaults."""

from collections.abc import Sequence
from typing import Annotated, Literal

from rparity.base.checks import Range, Seed, checked
from rparity.data import Frame
from rparity.models.sem.estimation import estimate
from rparity.models.sem.fit import SemFit
from rparity.parallel.executors import Jobs

Estimator = Literal["ML", "MLM", "MLR", "WLSMV"]
Missing = Literal["listwise", "fiml", "ml", "pairwise"]
Equal = Literal[
    "loadings", "intercepts", "thresholds", "means", "regressions", "residuals",
    "residual.covariances", "lv.variances", "lv.covariances",
]  # fmt: skip
Resamples = Annotated[int, Range(39, 20_000, closed=True)]


@checked
def sem(
    model: str,
    data: Frame,
    *,
    estimator: Estimator | None = None,
    missing: Missing | None = None,
    ordered: bool | str | Sequence[str] = False,
    group: str | None = None,
    group_equal: Equal | Sequence[Equal] = (),
    group_partial: str | Sequence[str] = (),
    std_lv: bool = False,
    orthogonal: bool = False,
    meanstructure: bool | None = None,
    fixed_x: bool | None = None,
    parameterization: Literal["delta", "theta"] | None = None,
    subset: str | None = None,
    bootstrap: Resamples | None = None,
    seed: Seed | None = None,
    jobs: Jobs = None,
    repair: bool = True,
) -> SemFit:
    """Fit a path model, or a structural equation model with latent variables.

    A model may have 200 variables. One that is not identified or does not converge gets a warning,
    and is not written up. Where the variables' units mislead lavaan, the fit is repaired.

    Args:
        model: The model in lavaan's syntax, with a statement on each line or after each `;`. It
            may have only numbers, labels and arithmetic, and never runs as R code.
        data: A pandas, polars or Arrow table. A categorical predictor becomes dummy variables.
        estimator: "ML", the default; "MLR" or "MLM", which are robust to non-normality; or "WLSMV",
            which ordered variables always get.
        missing: "listwise" drops incomplete rows, as the default does with a warning. "fiml", or
            "ml", is full-information maximum likelihood, and "pairwise" is for ordered variables.
        ordered: The indicators and outcomes that are binary or ordinal, or True for all of them.
        group: The name of a column in each of whose groups the model is fitted. The groups are in
            the order of its levels, and the first is the reference for latent means.
        group_equal: The kinds of parameters that are equal in all groups, such as "loadings".
        group_partial: Parameters that stay free in spite of `group_equal`, such as "x3 ~ 1".
        std_lv: Whether a factor's scale is set by a variance of 1, and not by its first loading.
        orthogonal: Whether the latent variables are uncorrelated.
        meanstructure: Whether to model the means too. By default, only where that is needed.
        fixed_x: Whether the model is conditional on its observed predictors. By default it is,
            except that as a repair "fiml" models incomplete ones, and so keeps their rows.
        parameterization: For ordered variables, whether the total ("delta", the default) or the
            residual ("theta") variance of each underlying response is 1.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        bootstrap: A number of resamples, from which all standard errors and confidence intervals
            then come. They are those of lavaan's `se = "bootstrap"` with `iseed = seed`.
        seed: The seed of the bootstrap. The default is 42.
        jobs: The number of workers for the bootstrap, or an executor. The result is the same.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `SemFit`. Its `coefficients()`, `fit_measures()` and `effects()` give tables.

    In R:
        `lavaan::sem(model, data)`, with the groups in the order of their levels

    Examples:
        >>> import rparity as rp
        >>> nations = rp.datasets.load("lavaan::PoliticalDemocracy")
        >>> model = "ind60 =~ x1 + x2 + x3; dem60 =~ y1 + y2 + y3 + y4; dem60 ~ ind60"
        >>> table = rp.sem(model, nations).coefficients()
        >>> table.query("op == '~'")["term"].tolist()
        ['dem60~ind60']
    """
    return estimate(sem, locals())


@checked
def cfa(
    model: str,
    data: Frame,
    *,
    estimator: Estimator | None = None,
    missing: Missing | None = None,
    ordered: bool | str | Sequence[str] = False,
    group: str | None = None,
    group_equal: Equal | Sequence[Equal] = (),
    group_partial: str | Sequence[str] = (),
    std_lv: bool = False,
    orthogonal: bool = False,
    meanstructure: bool | None = None,
    fixed_x: bool | None = None,
    parameterization: Literal["delta", "theta"] | None = None,
    subset: str | None = None,
    bootstrap: Resamples | None = None,
    seed: Seed | None = None,
    jobs: Jobs = None,
    repair: bool = True,
) -> SemFit:
    """Fit a confirmatory factor analysis. `sem` describes the arguments in full.

    Args:
        model: The model in lavaan's syntax, which never runs as R code.
        data: A pandas, polars or Arrow table.
        estimator: "ML", the default, "MLR", "MLM", or for ordered variables "WLSMV".
        missing: "listwise", "fiml", or for ordered variables "pairwise".
        ordered: The indicators and outcomes that are binary or ordinal, or True for all of them.
        group: The name of a column in each of whose groups the model is fitted.
        group_equal: The kinds of parameters that are equal in all groups, such as "loadings".
        group_partial: Parameters that stay free in spite of `group_equal`, such as "x3 ~ 1".
        std_lv: Whether a factor's scale is set by a variance of 1, and not by its first loading.
        orthogonal: Whether the latent variables are uncorrelated.
        meanstructure: Whether to model the means too. By default, only where that is needed.
        fixed_x: Whether the model is conditional on its observed predictors.
        parameterization: For ordered variables, "delta", the default, or "theta".
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        bootstrap: A number of resamples, for all standard errors and confidence intervals.
        seed: The seed of the bootstrap. The default is 42.
        jobs: The number of workers for the bootstrap, or an executor.
        repair: False always gives R's own numbers, even where they are provably wrong.

    Returns:
        A `SemFit`. Its `fit_measures()`, `reliability()` and `invariance()` give tables.

    In R:
        `lavaan::cfa(model, data)`, with the groups in the order of their levels

    Examples:
        >>> import rparity as rp
        >>> pupils = rp.datasets.load("lavaan::HolzingerSwineford1939")
        >>> model = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
        >>> rp.cfa(model, pupils).glance()[["statistic", "df", "cfi", "rmsea"]].round(3)
           statistic    df    cfi  rmsea
        0     85.306  24.0  0.931  0.092
    """
    return estimate(cfa, locals())


@checked
def growth(
    model: str,
    data: Frame,
    *,
    estimator: Estimator | None = None,
    missing: Missing | None = None,
    ordered: bool | str | Sequence[str] = False,
    group: str | None = None,
    group_equal: Equal | Sequence[Equal] = (),
    group_partial: str | Sequence[str] = (),
    orthogonal: bool = False,
    fixed_x: bool | None = None,
    parameterization: Literal["delta", "theta"] | None = None,
    subset: str | None = None,
    bootstrap: Resamples | None = None,
    seed: Seed | None = None,
    jobs: Jobs = None,
    repair: bool = True,
) -> SemFit:
    """Fit a latent growth model, to a table with a column for each occasion.

    The factors' means are free, and the indicators' intercepts are zero. `sem` describes the
    arguments in full.

    Args:
        model: The model in lavaan's syntax, which never runs as R code.
        data: A pandas, polars or Arrow table.
        estimator: "ML", the default, "MLR", "MLM", or for ordered variables "WLSMV".
        missing: "listwise", "fiml", or for ordered variables "pairwise".
        ordered: The indicators and outcomes that are binary or ordinal, or True for all of them.
        group: The name of a column in each of whose groups the model is fitted.
        group_equal: The kinds of parameters that are equal in all groups, such as "loadings".
        group_partial: Parameters that stay free in spite of `group_equal`, such as "x3 ~ 1".
        orthogonal: Whether the latent variables are uncorrelated.
        fixed_x: Whether the model is conditional on its observed predictors.
        parameterization: For ordered variables, "delta", the default, or "theta".
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        bootstrap: A number of resamples, for all standard errors and confidence intervals.
        seed: The seed of the bootstrap. The default is 42.
        jobs: The number of workers for the bootstrap, or an executor.
        repair: False always gives R's own numbers, even where they are provably wrong.

    Returns:
        A `SemFit`. Its `coefficients()` has the factors' means as `~1`.

    In R:
        `lavaan::growth(model, data)`, with the groups in the order of their levels

    Examples:
        >>> import rparity as rp
        >>> waves = rp.datasets.load("lavaan::Demo.growth")
        >>> model = "i =~ 1*t1 + 1*t2 + 1*t3 + 1*t4; s =~ 0*t1 + 1*t2 + 2*t3 + 3*t4"
        >>> table = rp.growth(model, waves).coefficients().set_index("term")
        >>> table.loc["s~1", ["estimate", "std_error"]].astype(float).round(3).tolist()
        [1.006, 0.042]
    """
    return estimate(growth, locals())
