"""A fitted structural equation model, and its tables."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import pandas as pd

from rparity.base.checks import Proportion, as_list
from rparity.base.numbers import enumerated, percent
from rparity.errors import InputError, muted
from rparity.fitting import DAT, FIT, Fit, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.design import Design
from rparity.fitting.wording import Diagnostic, Fact, Wording, WriteUp
from rparity.formula.grammar import PLAIN
from rparity.models.sem.columns import COLUMNS
from rparity.models.sem.write_up import SemWriteUp, checks_of, structure_of
from rparity.results import Computation, description_of
from rparity.results.printing import Captioned
from rparity.results.result import remember
from rparity.runtime.jobs import run_aloud
from rparity.script import Code, Script, rcode

Interval = Literal["percentile", "bias_corrected"]

_TITLES = {"cfa": "Confirmatory factor model", "growth": "Latent growth model"}
_ESTIMATORS = {
    "ML": "maximum likelihood (ML)",
    "MLM": "maximum likelihood with Satorra and Bentler's corrections (MLM)",
    "MLR": "maximum likelihood with Huber-White errors and a scaled test (MLR)",
    "WLSMV": "diagonally weighted least squares with a scaled and shifted test (WLSMV)",
}
_MISSING = {"fiml": "full-information maximum likelihood", "pairwise": "pairwise deletion"}
_MISSING["ml"] = _MISSING["fiml"]


class SemFit(Fit):
    """A path, factor or structural equation model, as `sem`, `cfa` and `growth` give it.

    `glance` has the chi-square test, CFI, TLI, RMSEA with its 90% confidence interval, and SRMR.
    Under a robust estimator its test is the scaled one, and its indices are named as robust or
    scaled. `anova` tests nested fits by `lavTestLRT`. `vcov`, `linear_hypothesis` and
    `delta_method` take the free parameters, as in "y~x", or "y~x.g2" in the second group.
    """

    _columns = COLUMNS
    _plain_table = "lavaan_table"
    declaration = can.Declaration(
        "sem_model", PLAIN, (can.Parameters(), can.NestedTests()), by_optimizer=True
    )

    @classmethod
    def _of(cls, recipe: Recipe, design: Design, call: Code, references: Mapping[str, str]) -> Self:
        describe = f"(\\(...) {rcode.call('describe_sem', Code('...'), references)})"
        # A seed is the bootstrap's, and the fit itself draws nothing.
        unseeded = recipe._replace(arguments=recipe.arguments | {"seed": None})
        fit = cls._estimate(
            unseeded, design, call, describe=describe if references else "model$describe"
        )
        return cls(fit._script, fit.warnings, fit.provenance, design, recipe)

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        given, built, label = self._recipe.arguments, structure_of(self), description_of(self).label
        estimator = given["estimator"] or ("WLSMV" if built.ordered else "ML")
        groups = ", ".join(f"{name} ({size:,})" for name, size in built.groups.items())
        equal = enumerated(as_list(given["group_equal"]))
        if freed := enumerated(as_list(given["group_partial"])):
            equal += f", except {freed}"
        facts = {
            "Estimator": _ESTIMATORS[estimator],
            "Missing values": _MISSING.get(given["missing"], ""),
            "Ordered, by probit": enumerated(list(map(label, built.ordered))),
            f"Groups by {label(given['group'] or '')}": groups,
            "Equal in all groups": equal,
            "Bootstrap": "",
        }
        reading = f"Estimation was by {facts['Estimator']}"
        reading += f", with {facts['Missing values']} for missing values" * bool(
            facts["Missing values"]
        )
        reading += ". Effects on ordered variables are on the probit scale" * bool(built.ordered)
        if built.has_products:
            reading += ". The effect of a variable in a product holds where the other one is zero"
        if groups:
            reading += f". N and the measures of fit are for all groups together: {groups}"
            reading += f". Equal in all groups were the {equal}" * bool(equal)
        if size := given["bootstrap"]:
            kind = (options.get("interval") or "percentile").replace("_", "-")
            level = percent(options.get("level", 0.95))
            facts["Bootstrap"] = f"{size:,} resamples, seed {self.provenance.seed}; {level} {kind}"
            facts["Bootstrap"] += " confidence intervals, beside p-values from z"
            reading += f". Confidence intervals are {kind} intervals from {size:,} resamples"
        usual = "Structural equation model" if built.latent else "Path model"
        return Wording(
            _TITLES.get(self._recipe.function.__name__, usual),
            *("z", "χ²", "scaled " * (estimator != "ML") + "chi-square test"),
            reading=f"{reading}.",
            facts=tuple(Fact(subject, text) for subject, text in facts.items() if text),
            variant=", ".join(filter(None, [estimator, facts["Missing values"]])),
            nested_by="scaled " * (estimator != "ML") + "chi-square difference tests",
            kind="Structural equation model",
        )

    def _diagnostics(self) -> Sequence[Diagnostic]:
        return list(checks_of(self))

    def _write_up(self) -> WriteUp:
        return SemWriteUp(self)

    def _glance(self, script: Script, covariance: Code | None = None, **given: Any) -> pd.DataFrame:
        return self._table("model$glance(fit, dat)", statistic="χ²")

    def _main_table(self) -> pd.DataFrame:
        return self.coefficients()

    def _printed(self) -> list[Captioned]:
        with muted():
            table, glance = self.coefficients(), self.glance()
        table = table.drop(
            columns=[*SemWriteUp.parts_of_terms, *["label"] * (not table["label"].any())]
        )
        of_fit = glance.drop(
            columns=["n_obs", "n_dropped", "converged", "log_lik"], errors="ignore"
        )
        return [("", table), *[("Fit", of_fit)] * ("df" in glance)]

    def _intervals(self, interval: Interval | None) -> tuple[str | None, str]:
        """lavaan's name for a kind of bootstrap interval, and the intervals' method in words."""
        if not self._recipe.arguments["bootstrap"]:
            if interval is not None:
                raise InputError("`interval` needs resamples. Fit with `bootstrap`, such as 2000.")
            return None, "Wald"
        if interval == "bias_corrected":
            return "bca.simple", "bias-corrected bootstrap"
        return None, "percentile bootstrap"

    def coefficients(
        self,
        *,
        level: Proportion = 0.95,
        standardize: bool = False,
        interval: Interval | None = None,
    ) -> pd.DataFrame:
        """The parameters in lavaan's order, as `parameterEstimates` gives them, with z tests.

        Args:
            level: The confidence level of the intervals.
            standardize: Whether to give `standardizedSolution`, in which every variable has a
                variance of 1, dummy variables too. Covariances then are correlations.
            interval: After a bootstrap, "percentile", the default, or "bias_corrected".

        Returns:
            A DataFrame with `term`, its parts `lhs`, `op` and `rhs`, any `group`, and `label`,
            `estimate`, `std_error`, `statistic`, `p_value`, `conf_low` and `conf_high`. A fixed
            parameter has a standard error of 0 and no test.
        """
        in_r, method = self._intervals(interval)
        query, plain = self._queries(level, standardize=standardize or None, interval=in_r)
        return self._table(
            query,
            level=level,
            is_coefficients=True,
            plain="" if self._recipe.arguments["bootstrap"] else plain,
            estimate="standardized " * standardize + "estimate",
            interval=method,
            statistic="z",
        )

    def fit_measures(self, *, unscaled: bool = False) -> pd.DataFrame:
        """Every measure of fit, as `fitMeasures` gives them.

        Args:
            unscaled: Under MLM, MLR and WLSMV a measure such as `chisq` or `cfi` is not valid, and
                is left out in favour of `chisq.scaled` and `cfi.robust`. True includes it.

        Returns:
            A DataFrame with lavaan's name for each `measure`, and its `estimate`.
        """
        return self._table(rcode.call("sem_fit_measures", FIT, unscaled))

    def r_squared(self) -> pd.DataFrame:
        """The proportion of variance explained, as `lavInspect(fit, "rsquare")` gives it.

        Returns:
            A DataFrame with any `group`, each indicator or outcome in `variable`, and `r_squared`.
        """
        return self._table("sem_r_squared(fit)")

    def residual_correlations(self) -> pd.DataFrame:
        """Observed minus implied correlations, as `lavResiduals(fit, "cor.bollen")` gives them.

        Returns:
            A DataFrame with any `group`, each pair in `variable` and `other`, the difference in
            `estimate`, and its z in `statistic`.
        """
        query = "sem_residual_correlations(fit)"
        return self._table(query, estimate="residual correlation", statistic="z")

    def modification_indices(self) -> pd.DataFrame:
        """The gain from freeing each fixed or absent parameter, as `modindices` gives it.

        Indices of zero are left out. Under a robust estimator they are unscaled, and only rank.

        Returns:
            A DataFrame from the largest `modification_index` down, with `term`, `lhs`, `op`, `rhs`,
            any `group`, `expected_change` and `std_expected_change`.
        """
        return self._table("sem_modifications(fit)")

    def equality_tests(self) -> pd.DataFrame:
        """The score test of releasing each equality constraint, as `lavTestScore` gives it.

        It shows which loading or intercept is not invariant. A robust estimator's tests are scaled.

        Returns:
            A DataFrame with each `hypothesis`, and its `statistic`, `df` and `p_value`. The name of
            a parameter of the second group ends in ".g2", and so on.
        """
        return self._table("sem_equality_tests(fit)", method="Score tests", statistic="χ²")

    def reliability(self) -> pd.DataFrame:
        """The reliability of the sum of each factor's observed indicators.

        An indicator that falls as the factor rises is reversed. For ordered items the figures are
        of their underlying continuous responses, and so exceed those of the summed categories.

        Returns:
            A DataFrame with any `group`, the factor in `variable`, `n_items`, `n_reversed`,
            Cronbach's `alpha`, McDonald's `omega`, the `composite_reliability`, which is omega of
            the standardized items, and their average variance extracted, `ave`.
        """
        method = (
            "of the ordered items' underlying responses" if structure_of(self).ordered else None
        )
        return self._table("sem_reliability(fit)", method=method)

    def factor_scores(
        self, *, method: Literal["regression", "bartlett"] = "regression"
    ) -> pd.DataFrame:
        """Each row's estimated values of the latent variables, as `lavPredict` gives them.

        Args:
            method: The regression method, or Bartlett's. For ordered items these are the empirical
                Bayes mode and the maximum likelihood estimate.

        Returns:
            A DataFrame on the data's index, with a column for each latent variable. Rows that the
            fit dropped have missing values.
        """
        if not structure_of(self).latent:
            raise InputError("The model has no latent variable, and so no factor scores.")
        query = rcode.call("sem_scores", FIT, DAT, {"regression": "EBM", "bartlett": "ML"}[method])
        scores = run_aloud(self._script, query, self._script).value
        scores.index = self._design.source.index
        return remember(scores, Computation(self._script, query))

    def effects(
        self, *, level: Proportion = 0.95, interval: Interval | None = None
    ) -> pd.DataFrame:
        """The total, indirect and direct effects of each variable on each that it has a path to.

        They are those of `lavEffects`, with standard errors by the delta method, or by the fit's
        `bootstrap`. An indirect effect sums all routes. For one route, define it by `:=`.

        Args:
            level: The confidence level of the intervals.
            interval: After a bootstrap, "percentile", the default, or "bias_corrected".

        Returns:
            A DataFrame with the kind of `effect`, its `term`, the outcome in `lhs` and the cause in
            `rhs`, any `group`, the usual estimate, test and interval, and `std_estimate`.
        """
        in_r, method = self._intervals(interval)
        query = rcode.call("sem_effects", FIT, level, interval=in_r)
        method = method.replace("Wald", "delta method")
        return self._table(query, level=level, interval=method, statistic="z")

    def invariance(self) -> pd.DataFrame:
        """Test measurement invariance between the groups, by ever more restricted models.

        The models are configural, metric (equal loadings), scalar (and intercepts) and strict (and
        residual variances). Ordered items get equal thresholds before equal loadings, and the
        strict model only under parameterization="theta". With binary items the scalar model
        follows the configural one. Any `group_partial` stays free in each.

        Returns:
            A DataFrame with each `model`, its `chisq`, `df_model` and indices, the `statistic`,
            `df` and `p_value` of `lavTestLRT` against the model before, and the indices' changes.
        """
        built = structure_of(self)
        if not (built.groups and built.latent):
            raise InputError("Measurement invariance needs latent variables and a fit by `group`.")
        return self._table(
            "sem_invariance(fit)", method=self._wording({}).nested_by, statistic="χ²"
        )
