"""Linear and generalized linear mixed models, through lme4."""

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
    """A fit of lme4's, whose variances have limits."""

    def variance_components(
        self,
        *,
        interval: Spread | None = None,
        level: Proportion | None = None,
        boot_n: Draws | None = None,
        seed: Seed | None = None,
        jobs: Jobs = None,
    ) -> pd.DataFrame:
        """The variance of each random effect, as in `VarCorr`, and last any residual one.

        Args:
            interval: Limits for `sd`, by `confint`: the profile's, or the percentiles of a
                parametric bootstrap.
            level: Their coverage; by default 0.95.
            boot_n: The bootstrap's draws; by default 500. Times the rows, at most 100 million.
            seed: The bootstrap's seed; by default 42.
            jobs: The workers that share the work; the result does not depend on it.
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
        """The correlation of each pair of effects that share a bar, as in `VarCorr`.

        Args:
            interval: As in `variance_components`.
            level: Likewise.
            boot_n: Likewise.
            seed: Likewise.
            jobs: The workers that share the work; the result does not depend on it.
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
                    f"{n:,} draws of {self.provenance.rows_used:,} rows are over the limit of 100 "
                    'million values. Lower `boot_n`, or use interval="profile".'
                )
            seeding = rcode.call("set.seed", 42 if seed is None else seed)
            script = script.then(seeding, f"draw <- {rcode.call('parametric_draws', FIT, n)}")
            script = repeat(script, "draws", Code("draw"), n, "Bootstrap", jobs)
            query = rcode.call("with_percentiles", query, Code("draws"), level)
        method = interval and f"{interval} limits"
        return table(script, query, since=self._script, level=level, method=method)

    def _queries(self, level: float, **arguments: Any) -> tuple[Code, str]:
        ddf = arguments.get("ddf") or _DF.get(self._recipe.arguments.get("df", ""))
        summary = rcode.call("coef", rcode.call("summary", FIT, ddf=ddf))
        query = rcode.call("model$coefficients", FIT, level=level, **arguments)
        return query, rcode.call("table_of_summary", summary, level)


class LmerFit(Lme4Fit):
    """A linear mixed model.

    `anova` and `drop1` give lmerTest's F tests, of type II unless told otherwise, or with test="LR"
    likelihood ratios by ML. Nested fits are refitted by ML, as in R; test="F" compares their fixed
    terms alone. All of these, `emmeans` and `simple_slopes` have the fit's `df`.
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
            facts=(*facts, *[Fact("Weights are", "precisions")] * bool(given["weights"])),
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
        """The fixed effects of lmerTest's `summary`, with t limits on each one's `df`.

        Args:
            df: By default the fit's. Kenward and Roger's also enlarges the standard errors.
            level: The coverage of the limits.
            interval: "wald", or "profile" for R's `confint`, which is refused with weights.
            repair: By default the fit's. False gives R's raw answer.
        """
        return self._coefficients(level, interval=interval, ddf=df and _DF[df])


class GlmerFit(Lme4Fit):
    """A generalized linear mixed model.

    `anova` gives `car::Anova`'s Wald tests, or with test="LR" likelihood ratios, which `drop1`,
    type 1 and nested fits have by default.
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
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        family, nodes = self._recipe.arguments["family"], self._recipe.arguments["nagq"]
        link = self._recipe.arguments["link"] or _DEFAULT_LINKS[family]
        ratio = ratio_of_link(family, link, self._design)
        return Wording(
            f"Generalized linear mixed model ({family}, {link} link)",
            *("z", "χ²", "Wald test"),
            ratios={"": ratio} if ratio else {},
            no_ratios=() if ratio else (no_ratios_under(link),),
            reading="Effects are those within a group.",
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
        """The fixed effects of `summary`, with Wald limits.

        Args:
            level: The coverage of the limits.
            exponentiate: Ratios; `std_error` and `statistic` stay on the link scale.
            interval: "wald", or "profile" for R's `confint`.
            repair: By default the fit's. False gives R's raw answer.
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
    """Fit a linear mixed model by `lmerTest::lmer`.

    Args:
        formula: An R formula with terms such as (1 | g), (x | g), (x || g) or (1 | a/b).
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        reml: False gives maximum likelihood, which `aic_table` needs to compare fixed terms.
        df: The degrees of freedom of every test that follows. Kenward and Roger's need REML and no
            weights, and at most about 3,000 rows that groups connect.
        weights: The column of precisions. They do not count cases.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        repair: False gives R's raw answers where they would be corrected.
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
    repair: bool = True,
) -> GlmerFit:
    """Fit a generalized linear mixed model by `lme4::glmer`.

    lme4's standard errors can be a few percent off, as its likelihood is found roughly; they are
    then repaired. It warns if Laplace's approximation moves an estimate by a fifth of its error.

    Args:
        formula: As in `lmer`. A binomial outcome is two-valued, a proportion with `weights` as its
            trials, or cbind(successes, failures).
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        family: "binomial" or "poisson". A Gamma is refused, as lme4 gets it wrong: use `glmmtmb`.
        link: By default the logit or the log.
        nagq: The nodes of adaptive quadrature; 1 is Laplace's approximation. More need a single
            random effect.
        weights: The column of prior weights.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        event: As in `glm`.
        repair: False gives R's raw answers where they would be corrected.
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
    is_binomial = family == "binomial"
    design = (
        with_binary_outcome(design, event)
        if is_binomial
        else with_count_outcome(design, whole=True)
    )
    given = {"family": rcode.call(family, link=link), "nAGQ": nagq if nagq > 1 else None}
    return GlmerFit._estimate(recipe, design, design.call("lme4::glmer", **given))
