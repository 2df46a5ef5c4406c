"""Linear and generalized linear mixed models."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import pandas as pd

from rparity.base.checks import Proportion, Range, Seed, checked
from rparity.data import Frame, Label
from rparity.errors import DataError, InputError
from rparity.fitting import FIT, Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.fit import fitting_line
from rparity.fitting.outcome import with_binary_outcome, with_count_outcome, with_numeric_outcome
from rparity.fitting.wording import OF_REML, Diagnostic, Fact, Wording, limits_fact
from rparity.formula.grammar import Grammar
from rparity.models.distributions import proper_name
from rparity.models.glm import no_ratios_under, ratio_of_link
from rparity.models.linear_predictor import Interval
from rparity.models.mixed import AS_MIXED, MixedFit
from rparity.models.mixed_write_up import check_of_dispersion
from rparity.parallel.pieces import Jobs, repeat
from rparity.results import table
from rparity.script import Code, rcode

Df = Literal["satterthwaite", "kenward_roger"]
Spread = Literal["profile", "bootstrap"]
Draws = Annotated[int, Range(39, 100_000, closed=True)]
Nodes = Annotated[int, Range(1, 100, closed=True)]

_DF = {"satterthwaite": "Satterthwaite", "kenward_roger": "Kenward-Roger"}
_MOST_SIMULATED = 100_000_000
_DEFAULT_LINKS = {"binomial": "logit", "poisson": "log"}


class Lme4Fit(MixedFit):
    """A fit by lme4, whose variance components can have confidence intervals."""

    def variance_components(
        self,
        *,
        interval: Spread | None = None,
        level: Proportion | None = None,
        boot_n: Draws | None = None,
        seed: Seed | None = None,
        jobs: Jobs = None,
    ) -> pd.DataFrame:
        """The variance and standard deviation of each random effect, as R's `VarCorr` gives them.

        Args:
            interval: The confidence intervals of `sd`, as in R's `confint`: "profile" for the
                profile likelihood, or "bootstrap" for the percentiles of a parametric bootstrap. By
                default there are none.
            level: The confidence level of the intervals. The default is 0.95.
            boot_n: The number of bootstrap samples, by default 500. That number times the number of
                rows may not exceed 100 million.
            seed: The seed of R's random number generator, for the bootstrap. The default is 42.
            jobs: The number of workers that share the work, or an executor. The result does not
                depend on it.

        Returns:
            A row for each random effect, with its `group`, `term`, `variance` and `sd`, and
            `conf_low` and `conf_high` if asked for. Any residual variance comes last.
        """
        return self._spread("variance_components", interval, level, boot_n, seed, jobs)

    def random_correlations(
        self,
        *,
        interval: Spread | None = None,
        level: Proportion | None = None,
        boot_n: Draws | None = None,
        seed: Seed | None = None,
        jobs: Jobs = None,
    ) -> pd.DataFrame:
        """The correlations between the random effects of each term, as R's `VarCorr` gives them.

        Args:
            interval: The confidence intervals, as in R's `confint`: "profile" for the profile
                likelihood, or "bootstrap" for the percentiles of a parametric bootstrap. By default
                there are none.
            level: The confidence level of the intervals. The default is 0.95.
            boot_n: The number of bootstrap samples, by default 500. That number times the number of
                rows may not exceed 100 million.
            seed: The seed of R's random number generator, for the bootstrap. The default is 42.
            jobs: The number of workers that share the work, or an executor. The result does not
                depend on it.

        Returns:
            A row for each pair of random effects, `term` and `other`, with their `group`, the
            `estimate`, and `conf_low` and `conf_high` if asked for.
        """
        return self._spread("random_correlations", interval, level, boot_n, seed, jobs)

    def _spread(
        self,
        function: str,
        interval: Spread | None,
        level: float | None,
        boot_n: int | None,
        seed: int | None,
        jobs: Jobs,
    ) -> pd.DataFrame:
        if interval != "bootstrap" and (boot_n, seed) != (None, None):
            raise InputError('`boot_n` and `seed` apply only with interval="bootstrap".')
        if interval is None and level is not None:
            raise InputError("`level` applies only with an `interval`.")
        script, query, level = self._script, rcode.call(function, FIT), level or 0.95
        if interval == "profile":
            script = script.then(rcode.assign("limits", rcode.call("profile_limits", FIT, level)))
            query = rcode.call(function, FIT, Code("limits"))
        if interval == "bootstrap":
            n = boot_n or 500
            if n * self.provenance.rows_used > _MOST_SIMULATED:
                raise DataError(
                    f"{n:,} bootstrap samples of {self.provenance.rows_used:,} rows are over the "
                    'limit of 100 million values. Lower `boot_n`, or use interval="profile".'
                )
            seeding = rcode.call("set.seed", 42 if seed is None else seed)
            script = script.then(seeding, f"draw <- {rcode.call('parametric_draws', FIT, n)}")
            script = repeat(script, "draws", Code("draw"), n, "Bootstrap", jobs)
            query = rcode.call("with_percentiles", query, Code("draws"), level)
        method = interval and f"{interval} confidence intervals"
        return table(script, query, since=self._script, level=level, method=method)

    def _queries(self, level: float, **arguments: Any) -> tuple[Code, str]:
        ddf = arguments.get("ddf") or _DF.get(self._recipe.arguments.get("df", ""))
        summary = rcode.call("coef", rcode.call("summary", FIT, ddf=ddf))
        query = rcode.call("model$coefficients", FIT, level=level, **arguments)
        return query, rcode.call("table_of_summary", summary, level)


class LmerFit(Lme4Fit):
    """A linear mixed model.

    `anova` and `drop1` give lmerTest's F tests, of type II by default. With test="LR" they give
    likelihood-ratio tests by maximum likelihood. Nested fits are refitted by maximum likelihood, as
    in R, and test="F" compares their fixed effects alone. All F and t tests, including those of
    `emmeans` and `simple_slopes`, use the fit's method for the degrees of freedom.
    """

    declaration = can.Declaration(
        "lmer_model",
        Grammar(bars=True),
        (
            *AS_MIXED,
            can.TermTests(("F", "LR"), own_table="lmer_f_table"),
            can.Grid(can.on_either_scale),
            can.Slopes("outcome"),
        ),
        by_optimizer=True,
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        given = self._recipe.arguments
        df = _DF[options.get("df") or given["df"]]
        is_profiled = options.get("interval") == "profile"
        facts = [Fact("Degrees of freedom", df), *[limits_fact(options)] * is_profiled]
        return Wording(
            f"Linear mixed model ({'REML' if given['reml'] else 'ML'})",
            *("t", "F", "F test"),
            reading=f"Tests have {df} degrees of freedom.",
            facts=tuple(facts),
            is_profiled=is_profiled,
            measures=OF_REML if given["reml"] else {},
            df=df,
        )

    def _with_defaults(self, options: Mapping[str, Any]) -> "LmerFit":
        if options.get("df") in (None, self._recipe.arguments["df"]):
            return self
        script = self._script.then(rcode.assign("fit$own$ddf", _DF[options["df"]]))
        recipe = Recipe(lmer, self._recipe.arguments | {"df": options["df"]})
        return replace(self, _script=script, _recipe=recipe)

    def coefficients(
        self,
        *,
        df: Df | None = None,
        level: Proportion = 0.95,
        interval: Interval = "wald",
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """The fixed effects, with t tests and confidence intervals, as in lmerTest's `summary`.

        Args:
            df: The method for the degrees of freedom, by default the fit's. The Kenward-Roger
                method also enlarges the standard errors.
            level: The confidence level of the intervals.
            interval: "wald" for t intervals, or "profile" for the profile likelihood intervals of
                R's `confint`, which are refused with weights.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A row for each fixed effect, with its `estimate`, `std_error`, `statistic`, `p_value`,
            `conf_low`, `conf_high` and degrees of freedom, `df`.
        """
        return self._coefficients(level, interval=interval, ddf=df and _DF[df])


class GlmerFit(Lme4Fit):
    """A generalized linear mixed model.

    `anova` gives the Wald tests of `car::Anova`, or likelihood-ratio tests with test="LR". `drop1`,
    type 1 tests and comparisons of nested fits use likelihood-ratio tests by default.
    """

    declaration = can.Declaration(
        "glmer_model",
        Grammar(responses=("cbind",), bars=True),
        (
            *AS_MIXED,
            can.TermTests(("Wald", "LR")),
            can.Grid(can.on_either_scale),
            can.Slopes("link"),
            can.Discrete(),
        ),
        by_optimizer=True,
        fast_record="fast_glmer_model",
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        family, nodes = self._recipe.arguments["family"], self._recipe.arguments["nagq"]
        link = self._recipe.arguments["link"] or _DEFAULT_LINKS[family]
        ratio = ratio_of_link(family, link, self._design)
        return Wording(
            f"Generalized linear mixed model ({proper_name(family)}, {link} link)",
            *("z", "χ²", "Wald test"),
            ratios={"": ratio} if ratio else {},
            no_ratios=() if ratio else (no_ratios_under(link),),
            reading="Effects are conditional on the random effects.",
            facts=(limits_fact(options), Fact("Likelihood", approximation(nodes))),
            variant=approximation(nodes),
            is_profiled=options.get("interval") == "profile",
        )

    def _diagnostics(self) -> Sequence[str | Diagnostic]:
        return (check_of_dispersion(self), *super()._diagnostics())

    def coefficients(
        self,
        *,
        level: Proportion = 0.95,
        exponentiate: bool = False,
        interval: Interval = "wald",
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """The fixed effects, with z tests and confidence intervals, as in R's `summary`.

        Args:
            level: The confidence level of the intervals.
            exponentiate: Whether to give exponentiated coefficients, such as odds ratios or rate
                ratios. `std_error` and `statistic` stay on the link scale.
            interval: "wald" for Wald intervals, or "profile" for the profile likelihood intervals
                of R's `confint`.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A row for each fixed effect, with its `estimate`, `std_error`, `statistic`, `p_value`,
            `conf_low` and `conf_high`.
        """
        return self._coefficients(level, exponentiate, interval=interval)


def approximation(nodes: int) -> str:
    return "by Laplace's approximation" if nodes == 1 else f"by quadrature at {nodes} nodes"


@checked
def lmer(
    formula: str,
    data: Frame,
    *,
    reml: bool = True,
    df: Df = "satterthwaite",
    weights: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    repair: bool = True,
) -> LmerFit:
    """Fit a linear mixed model, with random intercepts and slopes.

    Args:
        formula: An R formula with random-effects terms such as (1 | g), (x | g), (x || g) or (1 |
            a/b).
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        reml: Whether to fit by restricted maximum likelihood (REML). False gives maximum
            likelihood, which `aic_table` needs to compare fixed effects.
        df: The method for the degrees of freedom of every test that follows. The Kenward-Roger
            method needs REML, no weights, and at most about 3,000 rows that groups connect.
        weights: The name of a column of inverse-variance weights. They do not count cases.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        An `LmerFit`. Its `coefficients()` gives the fixed effects, and `variance_components()`,
        `random_effects()`, `glance()` and `predict()` give other tables.

    In R:
        `lmerTest::lmer(formula, data)`

    Examples:
        >>> import rparity as rp
        >>> sleep = rp.datasets.load("lme4::sleepstudy")
        >>> fit = rp.lmer("Reaction ~ Days + (Days | Subject)", sleep)
        >>> fit.coefficients()[["term", "estimate", "std_error", "df"]].round(2)
                  term  estimate  std_error    df
        0  (Intercept)    251.41       6.82  17.0
        1         Days     10.47       1.55  17.0
    """
    recipe = Recipe.of(lmer, locals())
    design = with_numeric_outcome(LmerFit._prepare_mixed(recipe, formula, data, "lm"))
    call = design.call("lmerTest::lmer", REML=None if reml else False)
    lines = [rcode.assign("ddf", _DF[df]), fitting_line(call)]
    return LmerFit._estimate(recipe, design, call, lines=lines)


@checked
def glmer(
    formula: str,
    data: Frame,
    *,
    family: Literal["binomial", "poisson", "Gamma", "gamma"],
    link: Literal["logit", "probit", "cloglog", "cauchit", "log", "sqrt", "identity"] | None = None,
    nagq: Nodes = 1,
    weights: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    event: Label | None = None,
    fast: bool = False,
    repair: bool = True,
) -> GlmerFit:
    """Fit a generalized linear mixed model, such as a mixed logistic or Poisson regression.

    lme4 evaluates the likelihood with limited precision, so its standard errors can be a few
    percent off. They are then repaired. The fit warns if Laplace's approximation moves an estimate
    by more than a fifth of its standard error.

    Args:
        formula: An R formula with random-effects terms such as (1 | g), (x | g), (x || g) or (1 |
            a/b). A binomial outcome has two values, is a proportion with its trials in `weights`,
            or is cbind(successes, failures).
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        family: "binomial" or "poisson". The gamma family is refused, because lme4 gets it wrong:
            use `glmmtmb`.
        link: The link function. The default is the logit for a binomial outcome, and the log for
            counts.
        nagq: The number of nodes of adaptive Gauss-Hermite quadrature, where 1 is Laplace's
            approximation. More than 1 needs a single random effect.
        weights: The name of a column of prior weights, such as the numbers of trials of a
            proportion.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        event: The value of a two-valued outcome that counts as the event. By default it is 1, True,
            yes, or else the second level.
        fast: Whether to reach the same maximum by a quicker route, for large data. The estimates
            are within 0.01 standard errors of it, and the last digits can differ from R's.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `GlmerFit`. Its `coefficients()` gives the fixed effects, and `variance_components()`,
        `random_effects()`, `glance()` and `predict()` give other tables.

    In R:
        `lme4::glmer(formula, data, family, nAGQ = nagq)`

    Examples:
        >>> import rparity as rp
        >>> bacteria = rp.datasets.load("MASS::bacteria")
        >>> fit = rp.glmer("y ~ trt + (1 | ID)", bacteria, family="binomial", nagq=9)
        >>> fit.coefficients(exponentiate=True)[["term", "estimate"]].round(2)
                  term  estimate
        0  (Intercept)     10.05
        1      trtdrug      0.30
        2     trtdrug+      0.49
    """
    recipe = Recipe.of(glmer, locals())
    if family not in _DEFAULT_LINKS:
        raise InputError(
            "lme4 gets the variances and the likelihood of a Gamma model wrong. Use "
            'glmmtmb(..., family="Gamma", link="log").'
        )
    if event is not None and family != "binomial":
        raise InputError('`event` applies only to family="binomial".')
    design = GlmerFit._prepare_mixed(recipe, formula, data, "glm")
    if family == "binomial":
        design = with_binary_outcome(design, event)
    else:
        design = with_count_outcome(design, whole=True)
    given = {"family": rcode.call(family, link=link), "nAGQ": nagq if nagq > 1 else None}
    return GlmerFit._estimate(recipe, design, design.call("lme4::glmer", **given))
