"""The families under test. A new one needs an entry here, and its answers in plain.R."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import rparity as rp
from rparity.formula import check_formula

_BY_SITE = " + (1 | site)"
_IN_SETS = " + strata(site)"


class Family(NamedTuple):
    """`r_call` is the plain call, on the frame `d`. `weights` count "cases" or are "prior"."""

    name: str
    outcome: str
    r_call: str
    variants: tuple[dict, ...] = ({},)
    weights: str | None = "prior"
    offsets: bool = True
    endings: tuple[str, ...] = ("",)
    response: str = "y"
    function: Callable | None = None

    def fit(self, formula, data, **options):
        return (self.function or getattr(rp, self.name))(formula, data, **options)

    @property
    def bar(self):
        """The random term of a formula that a question makes up."""
        return _BY_SITE * (_BY_SITE in self.endings)

    @property
    def needed(self):
        """What such a formula must end in: that term, or the matched sets."""
        return self.bar + _IN_SETS * (_IN_SETS in self.endings)


def _glm(family, link, outcome):
    return {"family": family, "link": link, "outcome": outcome}


def _each(argument, *values):
    return tuple({argument: value} for value in values)


def _on_a_survey(model, formula, data, *, nest, **options):
    by = {"strata": "flag", "nest": True} if nest else {}
    design = rp.svydesign(data, ids="site", weights="exposure", lonely_psu="adjust", **by)
    return model(formula, design.subset("year > 1992"), **options)


def _on_imputations(formula, data, **options):
    columns = list(check_formula(formula, list(data)).columns)
    imputations = rp.mice(data[columns], m=4, maxit=2, repair=options.get("repair", True))
    return rp.pool(rp.Model(rp.glm, formula, **options), imputations)


_USUAL = (
    _glm("gaussian", "identity", "number"),
    _glm("binomial", "logit", "binary"),
    _glm("poisson", "log", "count"),
)
_SMOOTHS = (" + s(exposure)", " + s(exposure, by = g, k = 4)", " + ti(x, exposure, k = 3)")
_PENALIZED = (
    {"family": "gaussian", "outcome": "number"},
    {"family": "binomial", "outcome": "binary"},
)

FAMILIES = (
    Family("lm", "number", "lm({formula}, d, {weights})"),
    Family(
        "glm",
        "number",
        "glm({formula}, {family}('{link}'), d, {weights})",
        (
            _glm("binomial", "logit", "binary"),
            _glm("binomial", "probit", "binary"),
            _glm("poisson", "log", "count"),
            _glm("quasipoisson", "log", "count"),
            _glm("quasibinomial", "logit", "binary"),
            _glm("gaussian", "identity", "number"),
            _glm("Gamma", "log", "positive"),
        ),
        "cases",
    ),
    Family("glm_nb", "count", "MASS::glm.nb({formula}, d, {weights})", weights="cases"),
    Family(
        "polr",
        "ordered",
        "MASS::polr({formula}, d, {weights}, method = '{method}', Hess = TRUE)",
        _each("method", "logistic", "logistic", "probit", "cloglog"),
        "cases",
    ),
    Family(
        "clm",
        "ordered",
        "ordinal::clm({formula}, data = d, {weights}, link = '{link}')",
        _each("link", "logit", "logit", "probit", "cloglog"),
        "cases",
    ),
    Family(
        "multinom",
        "classes",
        "nnet::multinom({formula}, d, {weights}, trace = FALSE)",
        weights="cases",
        offsets=False,
    ),
    *(
        Family(
            name,
            "zeros",
            f"pscl::{name}({{formula}}, d, {{weights}}, dist = '{{dist}}')",
            _each("dist", "poisson", "negbin"),
            "cases",
            endings=("", " | x", " | x + h", " | 1"),
        )
        for name in ("zeroinfl", "hurdle")
    ),
    Family("firth", "binary", "logistf::logistf({formula}, d, {weights})", weights="cases"),
    Family("rlm", "number", "MASS::rlm({formula}, d, {weights})"),
    Family("lmrob", "number", "robustbase::lmrob({formula}, d, {weights})"),
    Family(
        "rq", "number", "quantreg::rq({formula}, c(0.25, 0.5, 0.75), d, {weights})", offsets=False
    ),
    Family(
        "gls",
        "number",
        "ordered_gls({formula}, '{correlation}', '{variance_by}', '{reml}')",
        tuple(
            {"correlation": correlation, "group": "site", "variance_by": strata, "reml": reml}
            for correlation in ("ar1", "compound_symmetry")
            for strata, reml in ((None, True), ("h", False))
        ),
        weights=None,
        offsets=False,
    ),
    Family(
        "geeglm",
        "number",
        "complete_geeglm({formula}, {family}('{link}'), '{corstr}', {weights})",
        tuple(
            variant | {"id": "site", "corstr": corstr}
            for variant, corstr in zip(_USUAL, ("ar1", "exchangeable", "independence"), strict=True)
        ),
    ),
    Family(
        "rma",
        "number",
        "meta_regression({formula}, '{method}', '{test}')",
        tuple(
            {"variance": "exposure", "method": method, "test": test}
            for method, test in (("ML", "knha"), ("REML", "z"))
        ),
        weights=None,
        offsets=False,
    ),
    Family(
        "lmer",
        "number",
        "lmerTest::lmer({formula}, d, '{reml}' == 'True', {weights})",
        _each("reml", True, False),
        endings=(_BY_SITE, " + (x | site)", " + (x || site)", " + (1 | site / h)"),
    ),
    Family(
        "glmer",
        "count",
        "lme4::glmer({formula}, d, {family}('{link}'), nAGQ = {nagq}, {weights})",
        (
            _glm("binomial", "logit", "binary") | {"nagq": 1},
            _glm("poisson", "log", "count") | {"nagq": 5},
        ),
        "cases",
        endings=(_BY_SITE,),
    ),
    Family(
        "glmmtmb",
        "count",
        "tmb({formula}, '{family}', '{ziformula}', {weights})",
        (
            {"family": "nbinom2", "ziformula": None},
            {"family": "poisson", "ziformula": "~x", "outcome": "zeros"},
            {"family": "Gamma", "ziformula": None, "outcome": "positive"},
        ),
        "cases",
        endings=(_BY_SITE, _BY_SITE, ""),
    ),
    Family(
        "clmm",
        "ordered",
        "ordinal::clmm({formula}, d, {weights}, link = '{link}')",
        _each("link", "logit", "probit"),
        "cases",
        endings=(_BY_SITE,),
    ),
    Family(
        "coxph",
        "time",
        "timed(quote(coxph), {formula}, ties = '{ties}', cluster = '{cluster}', {weights})",
        (
            {"ties": "efron", "cluster": None},
            {"ties": "breslow", "cluster": None},
            {"ties": "efron", "cluster": "site"},
        ),
        "cases",
        endings=("", "", " + strata(clinic)"),
        response="Surv(y, status == 1)",
    ),
    Family(
        "survreg",
        "time",
        "timed(quote(survreg), {formula}, dist = '{dist}', {weights})",
        _each("dist", "weibull", "lognormal", "loglogistic"),
        "cases",
        response="Surv(y, status == 1)",
    ),
    Family(
        "finegray",
        "time",
        "fine_gray({formula})",
        ({"event": 1},),
        None,
        False,
        response="Surv(y, status)",
    ),
    Family(
        "clogit",
        "binary",
        "matched({formula}, method = '{method}')",
        _each("method", "exact", "efron"),
        weights=None,
        endings=(_IN_SETS,),
    ),
    *(
        Family(
            name,
            "number",
            "mgcv::" + name + "({formula}, {family}('{link}'), d, {weights}, method = '{method}')",
            tuple(
                variant | {"method": method}
                for variant, method in zip(_USUAL, methods, strict=True)
            ),
            endings=_SMOOTHS,
        )
        for name, methods in (("gam", ("GCV.Cp", "REML", "ML")), ("bam", ("fREML",) * 3))
    ),
    Family(
        "svyglm",
        "number",
        "on_a_survey({formula}, {family}('{link}'), '{nest}' == 'True')",
        tuple(variant | {"nest": at % 2 == 0} for at, variant in enumerate(_USUAL)),
        weights=None,
        function=partial(_on_a_survey, rp.svyglm),
    ),
    Family(
        "pool",
        "number",
        "on_imputations({formula}, {family}('{link}'))",
        _USUAL,
        weights=None,
        function=_on_imputations,
    ),
    Family(
        "glmnet",
        "number",
        "cv_glmnet(model.frame({formula}, d, {weights}), '{family}', {alpha})",
        tuple(variant | {"alpha": alpha} for variant in _PENALIZED for alpha in (1, 0.5)),
    ),
    Family(
        "group_lasso",
        "number",
        "cv_gglasso(model.frame({formula}, d), '{family}')",
        _PENALIZED,
        weights=None,
        offsets=False,
    ),
    Family(
        "svycoxph",
        "time",
        "cox_on_a_survey({formula}, '{ties}', '{nest}' == 'True')",
        ({"ties": "efron", "nest": True}, {"ties": "breslow", "nest": False}),
        weights=None,
        endings=("", " + strata(clinic)"),
        response="Surv(y, status == 1)",
        function=partial(_on_a_survey, rp.svycoxph),
    ),
)
