"""Mediation: how much of a treatment's effect passes through other variables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import pandas as pd

from rparity.analyses.mediation.equations import (
    BY_PATHS,
    CHAIN,
    CONTRAST,
    EQUATIONS,
    PATHS,
    BootstrapInterval,
    Chain,
    ChainResult,
    PathResult,
    chain_design,
    finish,
    path_method,
)
from rparity.analyses.mediation.sensitivity import RhoStep, Sensitivity, sensitivity_of
from rparity.base.checks import Proportion, Range, Seed, checked
from rparity.data import Frame, Label
from rparity.errors import DataError, InputError
from rparity.fitting import limits
from rparity.fitting.wording import Fact
from rparity.parallel.executors import Jobs
from rparity.results.doubts import with_warnings
from rparity.runtime.jobs import run
from rparity.script import Code, rcode

OutcomeFamily = Literal["gaussian", "binomial", "poisson", "quasipoisson", "negbin", "ordinal"]
Draws = Annotated[int, Range(2, 10**7, closed=True)]
_FOR_R = 'method="quasi_bayesian"'
_SCALES = {
    "binomial": "the event's probability",
    "gaussian": "the outcome's mean",
    "ordinal": "each category's probability",
}
_MEDIATIONS = Code("mediations")
_SIMS = Code("mediations[[1]]$sims")


class Mediation(PathResult):
    """A mediation with a continuous outcome."""

    _interaction: bool

    def effects(self) -> pd.DataFrame:
        """Give the paths, and the indirect, direct and total effects.

        A product of paths is not normally distributed, so it has a bootstrap confidence interval
        and no p-value.

        Returns:
            A table with a row for each `effect`: `a`, `b` and `indirect` for each `mediator`, then
            `direct`, `total` and `proportion`. In a serial mediation `d` is one mediator's path to
            another, and each route has its own `indirect`. `method` says how each confidence
            interval was computed.
        """
        return self._main_table()

    def sobel(self) -> pd.DataFrame:
        """Test each indirect effect by Sobel's test, which takes it to be normally distributed.

        Returns:
            A table with a row for each indirect effect: `estimate`, `std_error`, the z `statistic`,
            `p_value`, `conf_low` and `conf_high`.
        """
        query = rcode.call("sobel_tests", CHAIN, EQUATIONS, self._level)
        return self._table(query, level=self._level)

    def coefficients(self) -> pd.DataFrame:
        """Give the coefficients of the regressions.

        Returns:
            A coefficient table in which `equation` is "mediator", "outcome", or "total" for the
            regression of the outcome without the mediators.
        """
        return self._coefficients("c(equation_fits(equations), list(total = total_fit(chain)))")

    def sensitivity(self, *, rho_by: RhoStep = 0.1, repair: bool | None = None) -> Sensitivity:
        """Find how the indirect effect would change under unmeasured confounding.

        The effect is recomputed along rho, the correlation of the two equations' error terms. This
        is `mediation::medsens`, for this mediation's two treatment values rather than 0 and 1. It
        needs a single mediator and no weights.

        Args:
            rho_by: The step of the grid of correlations.
            repair: False gives the package's own curve, even on a scale where it stops short or
                fails. By default, the mediation's setting.

        Returns:
            A `Sensitivity`. Its `curve()` and `threshold()` give tables.
        """
        return sensitivity_of(
            self, binary=False, interaction=self._interaction, rho_by=rho_by, repair=repair
        )


class SimulatedResult(ChainResult):
    """A mediation by the mediation package. Its script binds `mediations`, one per mediator."""

    _title = "Causal mediation"

    def glance(self) -> pd.DataFrame:
        """Summarize the rows, the treatment contrast and the simulation.

        Returns:
            A table of one row, with `n_obs`, `n_dropped`, `control_value`, `treat_value`, the
            number of simulations or resamples (`n_draws`), and the number that failed (`n_failed`).
        """
        return self._glance(_SIMS, Code("failed_draws(mediations)"))

    def coefficients(self) -> pd.DataFrame:
        """Give the coefficients of the regressions, those of the outcome on its link scale.

        Returns:
            A coefficient table in which `equation` is "mediator" or "outcome".
        """
        return self._coefficients("causal_equations(mediations)")


class CausalMediation(SimulatedResult):
    """A mediation with a binary, count or continuous outcome, by the mediation package."""

    _family: str
    _interaction: bool

    def effects(self) -> pd.DataFrame:
        """Give the indirect, direct and total effects, on the scale of the outcome.

        Returns:
            A table with a row for each `effect`: `indirect` (the average causal mediation effect,
            ACME), `direct` (the average direct effect, ADE), `total` and `proportion`. The first
            two are averages of the rows that end in `_control` and `_treated`, which hold the other
            path at one value of the treatment.
        """
        return self._main_table()

    def sensitivity(
        self,
        *,
        rho_by: RhoStep = 0.1,
        sims: Draws = 1000,
        seed: Seed = 42,
        repair: bool | None = None,
    ) -> Sensitivity:
        """Find how the indirect effect would change under unmeasured confounding.

        The effect is recomputed along rho, the correlation of the two equations' error terms. This
        is `mediation::medsens`, for this mediation's two treatment values rather than 0 and 1. It
        needs a single mediator and no weights. A binary outcome is refitted by probit regression.

        Args:
            rho_by: The step of the grid of correlations.
            sims: For a binary outcome, the number of quasi-Bayesian simulations.
            seed: The seed of R's random number generator, for those simulations.
            repair: False gives the package's own curve, which for a binary outcome misses the
                fitted effect at rho = 0. By default, the mediation's setting.

        Returns:
            A `Sensitivity`. Its `curve()` and `threshold()` give tables.
        """
        options = {"interaction": self._interaction, "rho_by": rho_by}
        if self._family == "gaussian":
            if (sims, seed) != (1000, 42):
                raise InputError("`sims` and `seed` apply only to a binary outcome's sensitivity.")
            return sensitivity_of(self, repair=repair, binary=False, **options)
        if self._family != "binomial" or self._interaction:
            found = "an interaction" if self._interaction else f"family={self._family!r}"
            raise InputError(
                "The sensitivity analysis is defined for a continuous outcome, or a binary one "
                f"with no interaction, and this mediation has {found}."
            )
        options |= {"sims": sims, "seed": seed}
        refitted = "The outcome is refitted by probit"
        found_by = sensitivity_of(self, refitted, repair=repair, binary=True, **options)
        return replace(found_by, provenance=replace(self.provenance, seed=seed))


class OrdinalMediation(SimulatedResult):
    """A mediation with an ordinal outcome."""

    def effects(self) -> pd.DataFrame:
        """Give the effects on the probability of each category.

        Returns:
            A table with a row for each category (`response`) and `effect`: the indirect (ACME) and
            direct (ADE) effects at both treatment values, and `total`.
        """
        return self._main_table()

    def draws(self) -> pd.DataFrame:
        """List the rows of each bootstrap resample.

        Returns:
            A table of `draw`, the resample's number, and `row`, a position in the data from 1.
        """
        rows = rcode.call("boot_rows", self.provenance.rows_used, _SIMS, self.provenance.seed)
        return self._table(rcode.call("resample_table", CHAIN, rows))


@checked
def mediate(
    data: Frame,
    treatment: str,
    mediators: str | Sequence[str],
    outcome: str,
    covariates: str | Sequence[str] = (),
    *,
    family: OutcomeFamily = "gaussian",
    link: Literal["logit", "probit"] | None = None,
    event: Label | None = None,
    order: Sequence[Label] | None = None,
    control_value: Label | None = None,
    treat_value: Label | None = None,
    interaction: bool = False,
    serial: bool = False,
    weights: str | None = None,
    method: Literal["quasi_bayesian", "bootstrap"] | None = None,
    sims: Draws | None = None,
    level: Proportion = 0.95,
    interval: BootstrapInterval | None = None,
    seed: Seed = 42,
    repair: bool = True,
    jobs: Jobs = None,
) -> Mediation | CausalMediation | OrdinalMediation:
    """Split a treatment's effect into an indirect effect through mediators and a direct effect.

    Every equation is fitted to the same rows. By default a continuous outcome gets products of
    least-squares paths with bootstrap confidence intervals, and any other outcome gets the causal
    mediation analysis of R's mediation package. The effects are causal only if there is no
    unmeasured confounding.

    Args:
        data: A pandas, polars or Arrow table. Rows with a missing value in any variable are dropped
            and counted.
        treatment: The name of a column. Like every other variable, it may also be an expression
            such as "log(dose)".
        mediators: One or more numeric variables. In the bootstrap of a continuous outcome they act
            in parallel; otherwise each is analysed without the others.
        outcome: The outcome variable.
        covariates: The variables that every equation adjusts for.
        family: The outcome's distribution. Its model is fitted by `lm`, `glm`, `MASS::glm.nb` or
            `MASS::polr`.
        link: The link of a binary or ordinal outcome. By default, "logit".
        event: The value of a two-valued outcome that counts as 1.
        order: The categories of an ordinal outcome, lowest first, unless the column has an order.
        control_value: The treatment's value that the effects start from. By default it is the first
            level. For a numeric treatment, a linear mediation gives effects per unit; otherwise it
            is the lower of two values, or the mean minus one SD.
        treat_value: The treatment's value that the effects go to. By default it is the second
            level, the higher of two values, or the mean plus one SD.
        interaction: Whether a mediator's effect on the outcome may depend on the treatment.
        serial: Whether each mediator may depend on those before it, as in model 6 of PROCESS. Each
            route then has its own indirect effect. It needs 2 to 6 mediators and the bootstrap of a
            continuous outcome.
        weights: The name of a column of sampling weights, for every equation and average.
        method: "quasi_bayesian" is `mediation::mediate` with its own defaults: 1,000 simulations,
            and a numeric treatment from 0 to 1. "bootstrap" resamples the rows: for the paths of a
            continuous outcome, and otherwise by `mediate(boot = TRUE)`. An ordinal outcome is
            always bootstrapped.
        sims: The number of resamples or simulations. By default it is 2,000, or 1,000 with
            method="quasi_bayesian".
        level: The confidence level of the intervals. The proportion mediated is given only if the
            total effect's interval excludes zero.
        interval: The kind of bootstrap confidence interval for a continuous outcome. By default,
            "bias_corrected".
        seed: The seed of R's random number generator, for the resamples or simulations.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.
        jobs: The number of worker processes for the bootstrap of a continuous outcome. The result
            does not depend on it. The mediation package always uses one.

    Returns:
        A `Mediation` for the bootstrap of a continuous outcome, an `OrdinalMediation` for an
        ordinal outcome, and otherwise a `CausalMediation`. Each has `effects()`, `coefficients()`
        and `glance()`.

    In R:
        For a continuous outcome, `lm` for each equation and the products of their coefficients.
        Otherwise `mediation::mediate(sims = 2000)`, between the two treatment values.
        method="quasi_bayesian" is that function's default call.

    Examples:
        >>> import rparity as rp
        >>> air = rp.datasets.load("datasets::airquality")
        >>> effects = rp.mediate(air, "Wind", "Temp", "Ozone").effects()
        >>> effects[["effect", "estimate", "conf_low", "conf_high"]].round(2)
               effect  estimate  conf_low  conf_high
        0           a     -1.36     -1.78      -0.93
        1           b      1.84      1.34       2.34
        2    indirect     -2.50     -3.37      -1.75
        3      direct     -3.06     -4.37      -1.74
        4       total     -5.55     -6.92      -4.18
        5  proportion      0.45      0.28       0.64
    """
    by_paths = family == "gaussian" and method != "quasi_bayesian"
    _check_options(family, link, interval, method, by_paths)
    sims = sims or (1000 if method == "quasi_bayesian" else 2000)
    design, roles = chain_design(
        data,
        treatment,
        mediators,
        outcome,
        covariates,
        family=family,
        event=event,
        order=order,
        weights=weights,
        repair=repair,
    )
    chain = Chain.of(design, roles, seed, BY_PATHS if by_paths else "mediation::mediate()")
    if serial and (interaction or not by_paths or not 2 <= len(chain.named("mediator")) <= 6):
        raise InputError(
            "`serial` needs 2 to 6 mediators and the bootstrap of a continuous outcome, with no "
            "`interaction`."
        )
    per_unit = family == "gaussian" and not interaction
    script = chain.with_contrast(control_value, treat_value, per_unit or method == "quasi_bayesian")
    if by_paths:
        interval = interval or "bias_corrected"
        equations = rcode.call("mediation_equations", CHAIN, CONTRAST, interaction, serial)
        script = chain.resampled(script.then(rcode.assign("equations", equations)), sims, jobs)
        arguments = (CHAIN, CONTRAST, EQUATIONS, PATHS, level, interval)
        script = script.then(rcode.assign("mediated", rcode.call("mediation_effects", *arguments)))
        warnings, contrast = finish(chain, script, per_unit)
        how = Fact(
            "Method", path_method(sims, interval) + ", in series" * serial, _FOR_R * (not serial)
        )
        return Mediation(
            script, warnings, chain.provenance, chain, level, contrast, how, interaction
        )
    boot = family == "ordinal" or method == "bootstrap"
    _check_memory(chain.provenance.rows_used, sims, 1 if boot else 12)
    options = {"interaction": interaction, "boot": boot, "sims": sims, "level": level, "seed": seed}
    fitter = Code("fit_polr") if family == "ordinal" else None
    call = rcode.call(
        "causal_mediations", CHAIN, CONTRAST, family, link=link, ordinal_fitter=fitter, **options
    )
    script = script.then(
        "chain <- with_package_treatment(chain)",
        rcode.assign(_MEDIATIONS, call),
        rcode.assign("mediated", rcode.call("causal_effects", CHAIN, _MEDIATIONS, level)),
    )
    scale = f"as changes in {_SCALES.get(family, 'the mean count')}"
    warnings, contrast = finish(chain, script, per_unit, scale)
    script = with_warnings(script, (), run(script, "causal_doubts(mediations)").value)
    draws = f"{sims:,} {'bootstrap resamples' if boot else 'quasi-Bayesian simulations'}"
    is_usual = method == "quasi_bayesian" or family == "ordinal"
    how = Fact("Method", f"R's mediation package, with {draws}", _FOR_R * (not is_usual))
    shared = (script, warnings, chain.provenance, chain, level, contrast, how)
    if family == "ordinal":
        return OrdinalMediation(*shared)
    return CausalMediation(*shared, family, interaction)


def _check_options(
    family: str, link: str | None, interval: str | None, method: str | None, by_paths: bool
) -> None:
    if link is not None and family not in ("binomial", "ordinal"):
        raise InputError(f"`link` applies to a binary or ordinal outcome, not family={family!r}.")
    if interval is not None and not by_paths:
        raise InputError(
            "`interval` applies only to the bootstrap of a continuous outcome. The mediation "
            "package's confidence limits are percentiles."
        )
    if (family, method) == ("ordinal", "quasi_bayesian"):
        raise InputError("The mediation package has only the bootstrap for an ordinal outcome.")


def _check_memory(rows: int, sims: int, matrices: int) -> None:
    """The mediation package holds about this many matrices of rows by simulations at once."""
    needed, limit = 8 * matrices * rows * sims, limits.memory_limit()
    if needed > limit:
        raise DataError(
            f"{sims:,} simulations for {rows:,} rows would need about {needed / 2**30:,.1f} GB of "
            f"memory, where there are {limit / 2**30:,.1f}. Lower `sims`, or use fewer rows."
        )
