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
        """`a`, `b` and `indirect` for each mediator, then `direct`, `total` and `proportion`.

        In series, `d` is one mediator's path to another, and each route has its `indirect`.
        `method` says where each interval comes from. A product of paths is not normal, so it has
        a bootstrap interval and no p-value.
        """
        return self._main_table()

    def sobel(self) -> pd.DataFrame:
        """Sobel's normal test of each indirect effect."""
        return self._with_intervals(rcode.call("sobel_tests", CHAIN, EQUATIONS, self._level))

    def coefficients(self) -> pd.DataFrame:
        """The regressions: of each `mediator`, of the `outcome`, and of the `total` effect."""
        return self._coefficients("c(equation_fits(equations), list(total = total_fit(chain)))")

    def sensitivity(self, *, rho_by: RhoStep = 0.1, repair: bool | None = None) -> Sensitivity:
        """`mediation::medsens`, for this mediation's two treatment values rather than 0 and 1.

        Args:
            rho_by: The step of the grid of correlations.
            repair: By default the mediation's. False gives the package's curve, even on a scale
                where it stops short or fails.
        """
        return sensitivity_of(
            self, binary=False, interaction=self._interaction, rho_by=rho_by, repair=repair
        )


class SimulatedResult(ChainResult):
    """A mediation by the mediation package. Its script binds `mediations`, one per mediator."""

    _title = "Causal mediation"

    def glance(self) -> pd.DataFrame:
        """One row: the rows used, the treatment's two values, and the draws made and failed."""
        return self._glance(_SIMS, Code("failed_draws(mediations)"))

    def coefficients(self) -> pd.DataFrame:
        """The regressions of the `mediator` and of the `outcome`, the second on its link scale."""
        return self._coefficients("causal_equations(mediations)")


class CausalMediation(SimulatedResult):
    """A mediation with a binary, count or continuous outcome, by the mediation package."""

    _family: str
    _interaction: bool

    def effects(self) -> pd.DataFrame:
        """`indirect` (ACME), `direct` (ADE), `total` and `proportion`, on the outcome's scale.

        The first two are averages of the rows `_control` and `_treated`, which hold the rest of
        the system at one value of the treatment.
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
        """`mediation::medsens`, for this mediation's two treatment values rather than 0 and 1.

        A binary outcome is refitted by probit.

        Args:
            rho_by: The step of the grid of correlations.
            sims: For a binary outcome, the number of quasi-Bayesian draws.
            seed: The seed of those draws.
            repair: By default the mediation's. False gives the package's curve, which for a binary
                outcome misses the fitted effect at rho = 0.
        """
        if self._family == "gaussian":
            if (sims, seed) != (1000, 42):
                raise InputError("`sims` and `seed` apply only to a binary outcome's sensitivity.")
            options = {"binary": False, "interaction": self._interaction, "rho_by": rho_by}
            return sensitivity_of(self, repair=repair, **options)
        if self._family != "binomial" or self._interaction:
            found = "an interaction" if self._interaction else f"family={self._family!r}"
            raise InputError(
                "The sensitivity analysis is defined for a continuous outcome, or a binary one "
                f"with no interaction, and this mediation has {found}."
            )
        found_by = sensitivity_of(
            self,
            "The outcome is refitted by probit",
            binary=True,
            interaction=False,
            rho_by=rho_by,
            sims=sims,
            seed=seed,
            repair=repair,
        )
        return replace(found_by, provenance=replace(self.provenance, seed=seed))


class OrdinalMediation(SimulatedResult):
    """A mediation with an ordinal outcome."""

    def effects(self) -> pd.DataFrame:
        """For each category (`response`): ACME and ADE at both treatment values, and `total`."""
        return self._main_table()

    def draws(self) -> pd.DataFrame:
        """The resamples: for each `draw`, the `row`s of the data, as positions from 1."""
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
    """Split a treatment's effect into the part that passes through mediators and the rest.

    Every equation is fitted to the complete rows. By default a continuous outcome gets products
    of `lm` paths with a bootstrap, and any other `mediation::mediate(sims = 2000)`, between
    treatment values that follow the data. method="quasi_bayesian" is that function's default call.

    Args:
        data: A pandas, polars or Arrow table. Rows with a gap in any variable are dropped.
        treatment: A column, or as in every role one variable of a formula, such as "log(dose)".
        mediators: Numeric variables: parallel in the bootstrap of paths, else one at a time.
        outcome: The variable to explain.
        covariates: Variables that every equation adjusts for.
        family: The outcome's model: `lm`, `glm`, `MASS::glm.nb` or `MASS::polr`.
        link: For a binary or ordinal outcome; "logit" by default.
        event: The value of a two-valued outcome that counts as 1.
        order: The categories of an ordinal outcome, lowest first, unless the column has an order.
        control_value: The treatment's value to start from. By default the first level. For a
            number, a linear mediation is per unit; otherwise the lower of two values, or the mean
            less one SD.
        treat_value: The value to go to: the second level, the higher value, or the mean plus an SD.
        interaction: Whether a mediator's effect on the outcome may depend on the treatment.
        serial: Whether each mediator may depend on those before it, as in PROCESS's model 6. Each
            route has its own indirect effect. For the bootstrap of paths, of 2 to 6.
        weights: The column of sampling weights, which every equation and average takes.
        method: "quasi_bayesian" is `mediation::mediate` with its own defaults: 1,000 draws, and a
            numeric treatment from 0 to 1. "bootstrap" resamples the rows: for the paths of a
            continuous outcome, and else by `mediate(boot = TRUE)`, as an ordinal one always is.
        sims: The number of resamples, or of quasi-Bayesian draws; by default 2,000.
        level: The intervals' coverage, and the one at which the total effect must be significant
            for a proportion mediated to be given.
        interval: The bootstrap limits for a continuous outcome; "bias_corrected" by default.
        seed: The seed of the draws.
        repair: False gives R's raw answers where they would be corrected.
        jobs: The most workers to use. The bootstrap of a continuous outcome is shared among them;
            the mediation package's draws are one stream, and take one.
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
    script = script.then(
        "chain <- with_package_treatment(chain)",
        rcode.assign(
            _MEDIATIONS,
            rcode.call(
                "causal_mediations",
                CHAIN,
                CONTRAST,
                family,
                link=link,
                ordinal_fitter=fitter,
                **options,
            ),
        ),
        rcode.assign("mediated", rcode.call("causal_effects", CHAIN, _MEDIATIONS, level)),
    )
    scale = f"as changes in {_SCALES.get(family, 'the mean count')}"
    warnings, contrast = finish(chain, script, per_unit, scale)
    script = with_warnings(script, (), run(script, "causal_doubts(mediations)").value)
    draws = f"{sims:,} {'bootstrap resamples' if boot else 'quasi-Bayesian simulations'}"
    is_usual = method == "quasi_bayesian" or family == "ordinal"
    how = Fact("Method", f"R's mediation package, with {draws}", _FOR_R * (not is_usual))
    shared = (script, warnings, chain.provenance, chain, level, contrast, how)
    return (
        OrdinalMediation(*shared)
        if family == "ordinal"
        else CausalMediation(*shared, family, interaction)
    )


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
