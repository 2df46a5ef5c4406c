"""Every model and every follow-up as a request's step, each beside its bare R call."""

from typing import NamedTuple

import numpy as np
import pandas as pd

import rparity as rp

TERMS = "age + income + dose + region + sex + age:dose"
TIMED, BY_CLINIC = "survival::Surv(days, died)", " + (1 | clinic)"


def sample(seed, rows):
    """A study in its own units: skewed and far-from-zero predictors, and a rare level."""
    random = np.random.default_rng(seed)
    clinic = np.arange(rows) // 10
    age, dose = np.round(random.normal(50, 12, rows)), random.gamma(2, 1, rows)
    income = random.lognormal(3.5, 0.5, rows)
    region = random.choice(4, rows, p=[0.4, 0.3, 0.2, 0.1])
    sex = random.integers(2, size=rows)
    eta = 0.03 * (age - 50) - 0.008 * (income - 35) + 0.25 * (dose - 2) + 0.2 * region - 0.3 * sex
    eta += 0.5 * random.normal(size=rows // 10)[clinic]
    latent = eta + random.logistic(size=rows)
    grade = np.digitize(latent, [-1, 0.2, 1.3])
    death, end = random.exponential(500 / np.exp(eta)), random.uniform(0, 1500, rows)
    visits = random.negative_binomial(3, 3 / (3 + np.exp(1 + eta / 2)))
    return pd.DataFrame(
        {
            "age": age,
            "income": income,
            "dose": dose,
            "region": np.array(["east", "north", "south", "west"])[region],
            "sex": np.array(["female", "male"])[sex],
            "extra": random.normal(size=rows),
            "clinic": clinic,
            "visit": np.arange(rows) % 10,
            "weight": random.uniform(1, 9, rows),
            "score": eta + random.standard_t(4, rows),
            "event": 1 * (latent > 0.5),
            "grade": pd.Categorical(grade, ordered=True),
            "visits": visits * (random.random(rows) > 0.25),
            "days": np.ceil(np.minimum(death, end)),
            "died": 1 * (death < end),
            "cause": (death < end) * random.integers(1, 3, rows),
        }
    )


class Model(NamedTuple):
    """In `in_r`, `{}` stands for the formula and the data."""

    outcome: str
    in_r: str
    arguments: dict = {}  # noqa: RUF012
    more: str = ""

    def formula(self):
        return f"{self.outcome.removeprefix('survival::')} ~ {TERMS}{self.more}"

    def r_call(self):
        return self.in_r.format(f"{self.outcome} ~ {TERMS}{self.more}, data = d")


LOGIT = {"family": "binomial"}
MATRIX = f"x <- model.matrix(~ {TERMS}, d)[, -1]"
MODELS = {
    "lm": Model("score", "lm({})"),
    "glm": Model("event", "glm({}, family = binomial)", LOGIT),
    "glm_nb": Model("visits", "MASS::glm.nb({})"),
    "firth": Model("event", "logistf::logistf({})"),
    "polr": Model("grade", "MASS::polr({}, Hess = TRUE)"),
    "clm": Model("grade", "ordinal::clm({})"),
    "multinom": Model("grade", "nnet::multinom({}, trace = FALSE)"),
    "zeroinfl": Model("visits", "pscl::zeroinfl({})"),
    "hurdle": Model("visits", "pscl::hurdle({})"),
    "rlm": Model("score", "MASS::rlm({})"),
    "lmrob": Model("score", "robustbase::lmrob({})"),
    "rq": Model("score", "quantreg::rq({}, tau = 1:3 / 4)"),
    "gls": Model(
        "score",
        "nlme::gls({}, correlation = nlme::corAR1(form = ~ visit | clinic))",
        {"correlation": "ar1", "time": "visit", "group": "clinic"},
    ),
    "geeglm": Model(
        "event",
        "geepack::geeglm({}, family = binomial, id = clinic, corstr = 'exchangeable')",
        LOGIT | {"id": "clinic", "corstr": "exchangeable"},
    ),
    "lmer": Model("score", "lmerTest::lmer({})", more=BY_CLINIC),
    "glmer": Model("event", "lme4::glmer({}, family = binomial)", LOGIT, BY_CLINIC),
    "glmmtmb": Model(
        "visits", "glmmTMB::glmmTMB({}, family = poisson)", {"family": "poisson"}, BY_CLINIC
    ),
    "clmm": Model("grade", "ordinal::clmm({})", more=BY_CLINIC),
    "coxph": Model(TIMED, "survival::coxph({})"),
    "survreg": Model(TIMED, "survival::survreg({})"),
    "finegray": Model(
        "Surv(days, cause)",
        "{{ long <- survival::finegray(survival::Surv(days, factor(cause)) ~ ., "
        "cbind(d, row = seq_len(nrow(d))), etype = 1); "
        f"survival::coxph(survival::Surv(fgstart, fgstop, fgstatus) ~ {TERMS}, long, "
        "weights = fgwt, cluster = row) }}",
        {"event": 1},
    ),
    "clogit": Model("event", "{{ library(survival); clogit({}) }}", more=" + strata(clinic)"),
    "gam": Model("score", "mgcv::gam({})", more=" + s(weight)"),
    "bam": Model("score", "mgcv::bam({})", more=" + s(weight)"),
    "glmnet": Model("score", f"{{{{ {MATRIX}; glmnet::cv.glmnet(x, d$score) }}}}"),
    "group_lasso": Model(
        "score",
        f"{{{{ {MATRIX}; gglasso::cv.gglasso(scale(x), d$score, c(1:4, 4, 4:6), nfolds = 10) }}}}",
    ),
    "svyglm": Model(
        "score",
        f"survey::svyglm(score ~ {TERMS}, survey::svydesign(~clinic, weights = ~weight, data = d))",
    ),
    "pool": Model(
        "score",
        f"with(mice::mice(incomplete(d), printFlag = FALSE), lm(score ~ {TERMS}))",
    ),
}
"""Each is called on the frame `d`."""
IMPUTED = ["score", "age", "income", "dose", "region", "sex"]
R_SETUP = f"""
pdf(NULL)
incomplete <- function(d) {{
  d$income[d$extra > 1.3] <- NA
  type.convert(d[c({", ".join(map(repr, IMPUTED))})], as.is = FALSE)
}}
drawn <- function(plot) {{ png(tempfile(), type = "cairo"); on.exit(dev.off()); print(plot) }}
"""


def fitted(name, frame):
    model = MODELS[name]
    if name == "svyglm":
        return rp.svyglm(model.formula(), rp.svydesign(frame, ids="clinic", weights="weight"))
    if name == "pool":
        incomplete = frame.assign(income=frame["income"].mask(frame["extra"] > 1.3))
        return rp.pool(rp.Model(rp.lm, model.formula()), rp.mice(incomplete[IMPUTED]))
    return getattr(rp, name)(model.formula(), frame, **model.arguments)


class FollowUp(NamedTuple):
    """`in_r` works on `fit`, and is empty where R has no such call. `but` is by model."""

    in_r: str = ""
    arguments: dict = {}  # noqa: RUF012
    but: dict = {}  # noqa: RUF012


def _for(models, code):
    return dict.fromkeys(models.split(), code)


# R moves a term in both equations at once, and rparity in each.
_BY_PART = _for("hurdle zeroinfl", "")
_LARGER = "anova(fit, update(fit, . ~ . + extra))"
_OF_ROWS = "predict(fit, se.fit = TRUE)"
_SLOPE = {"predictor": "age", "moderator": "dose"}
_TRENDS = "summary(emmeans::emtrends(fit, 'dose', 'age', at = list(dose = 1:3)), infer = TRUE)"
_ROC = "pROC::roc(d$event, c(predict(fit, type = 'response')), quiet = TRUE, ci = TRUE)"
FOLLOW_UPS = {
    "glance": FollowUp("summary(fit); AIC(fit)"),
    "summary": FollowUp("capture.output(summary(fit))"),
    "vcov": FollowUp("vcov(fit)"),
    "augment": FollowUp("cbind(fitted(fit), residuals(fit))"),
    "predict": FollowUp(_OF_ROWS, but=_for("polr multinom", "predict(fit, type = 'probs')")),
    "anova": FollowUp(
        "car::Anova(fit)",
        but=_for("lmer", "anova(fit, type = 2)")
        | _for("clm clmm clogit hurdle zeroinfl", "")  # car has only Wald tests of these.
        | _for("gam bam", "anova(fit)"),
    ),
    "drop1": FollowUp(
        "drop1(fit, test = 'Chisq')",
        but=_for("firth", "drop1(fit)") | _for("gam bam", "anova(fit)") | _BY_PART,
    ),
    "add1": FollowUp(
        _LARGER,
        {"scope": "extra"},
        _for("lm glm glm_nb", "add1(fit, ~ . + extra, test = 'Chisq')") | _BY_PART,
    ),
    "step": FollowUp("step(fit, trace = 0)", but=_BY_PART),
    "backward": FollowUp(),
    "subgroups": FollowUp(
        "for (s in c('female', 'male')) summary(update(fit, . ~ . - sex, data = d[d$sex == s, ])); "
        "anova(fit, update(fit, . ~ . + income:sex))",
        {"exposure": "income", "by": "sex"},
    ),
    "all_subsets": FollowUp("", {"keep": ["age", "dose", "region"]}),
    "aic_table": FollowUp("c(AIC(fit), BIC(fit))"),
    "linear_hypothesis": FollowUp("car::linearHypothesis(fit, 'dose = 0')", {"hypotheses": ""}),
    "delta_method": FollowUp("car::deltaMethod(fit, '2 * dose')", {"expression": ""}),
    "vif": FollowUp("suppressMessages(car::vif(fit))"),
    "emmeans": FollowUp("summary(emmeans::emmeans(fit, 'region'))", {"specs": "region"}),
    "emtrends": FollowUp("summary(emmeans::emtrends(fit, ~1, 'age'))", {"var": "age"}),
    "simple_slopes": FollowUp(_TRENDS, _SLOPE),
    "johnson_neyman": FollowUp("", _SLOPE),
    "avg_slopes": FollowUp("marginaleffects::avg_slopes(fit)"),
    "avg_comparisons": FollowUp("marginaleffects::avg_comparisons(fit)"),
    "avg_predictions": FollowUp(
        "marginaleffects::avg_predictions(fit, variables = 'region')", {"variables": "region"}
    ),
    "influence": FollowUp("influence.measures(fit)"),
    "outlier_test": FollowUp("car::outlierTest(fit)"),
    "bgtest": FollowUp("lmtest::bgtest(fit)"),
    "bptest": FollowUp("lmtest::bptest(fit)"),
    "dwtest": FollowUp("lmtest::dwtest(fit)"),
    "gqtest": FollowUp("lmtest::gqtest(fit)"),
    "resettest": FollowUp("lmtest::resettest(fit)"),
    "shapiro_test": FollowUp("shapiro.test(residuals(fit))"),
    "brant": FollowUp("capture.output(brant::brant(fit))"),
    "nominal_test": FollowUp("ordinal::nominal_test(fit)"),
    "scale_test": FollowUp("ordinal::scale_test(fit)"),
    "cox_zph": FollowUp("survival::cox.zph(fit)"),
    "roc": FollowUp(_ROC),
    "cv_auc": FollowUp("", {"repeats": 1}),
    "stability_selection": FollowUp("", {"subsamples": 10}),
    "equal_slopes_test": FollowUp("anova(fit); anova(fit, joint = FALSE)"),
    "survival": FollowUp("survival::survfit(fit, d[1:3, ])", {"newdata": None}),
    "incidence": FollowUp("survival::survfit(fit, d[1:3, ])", {"newdata": None}),
    "residuals": FollowUp("lapply(c('martingale', 'deviance', 'dfbeta'), residuals, object = fit)"),
    "probabilities": FollowUp("predict(fit, type = 'prob')"),
    "random_effects": FollowUp("as.data.frame(nlme::ranef(fit, condVar = TRUE))"),
    "group_coefficients": FollowUp("coef(fit)"),
    "random_term_tests": FollowUp(but=_for("lmer", "lmerTest::ranova(fit)")),
    "concurvity": FollowUp("mgcv::concurvity(fit)"),
    "k_check": FollowUp("mgcv::k.check(fit)"),
    "smooths": FollowUp("summary(fit)"),
    "plot_predictions": FollowUp(
        "p <- marginaleffects::avg_predictions(fit, variables = list(age = seq(20, 80, 2.5))); "
        "drawn(matplot(p$age, cbind(p$estimate, p$conf.low, p$conf.high), 'l'))",
        {"along": "age"},
    ),
    "plot_scatter": FollowUp("", {"predictor": "age"}),
    "plot_quantile_fan": FollowUp("", {"predictor": "age"}),
    "plot_survival": FollowUp("drawn(plot(survival::survfit(fit, d[1:3, ])))", {"newdata": None}),
    "plot_residuals": FollowUp(but=_for("lm glm glm_nb rlm svyglm", "drawn(plot(fit, 1))")),
    "plot_qq": FollowUp("drawn(plot(fit, 2))"),
    "plot_influence": FollowUp("drawn(plot(fit, 5))"),
    "plot_schoenfeld": FollowUp("drawn(plot(survival::cox.zph(fit)[1]))", {"term": "age"}),
    "plot_smooth": FollowUp("drawn(plot(fit))"),
    "plot_random_effects": FollowUp("drawn(lattice::dotplot(nlme::ranef(fit)))"),
    "plot_cv_curve": FollowUp("drawn(plot(fit))"),
    "plot_roc": FollowUp(f"drawn(plot({_ROC}))"),
}
"""Any other public function or method that takes a fit is timed with no arguments and no R call."""

REFITTING = {
    "add1",
    "all_subsets",
    "anova",
    "backward",
    "drop1",
    "r_code",
    "record",
    "subgroups",
    "univariable",
    "report",
    "step",
}
"""They fit the model again, and so are left out where one fit is slow."""
