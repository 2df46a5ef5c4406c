"""Each case's fit and table as calls of plain R, on its `data` read with text as factors."""

import re
from typing import Any

from conformance import series, structures
from conformance.cases import Plan

from rparity.script import rcode

DESIGN = ("ids", "strata", "weights", "fpc")
FEW_CLUSTERS = {"site": 12, "rater": 8}


def r_call(plan: Plan, own: str) -> str:
    """`own` is the call that rparity made, where that needs nothing of rparity's."""
    options, (left, _, right) = plan.options, plan.formula.partition(" ~ ")
    call = re.sub(r"fit_(\w+)", lambda found: options[found[1]], own)
    call = call.replace("data = dat", "data = data")
    x = f"model.matrix(~ {right}, data)"
    match plan.model:
        case "polr" | "clm" | "clmm":
            return call.replace(f"({left} ~", f"(factor({left}) ~")
        case "multinom" if "reference" in options:
            return call.replace(f"({left} ~", f'(relevel({left}, "{options["reference"]}") ~')
        case "cfa" if "ordered" in options:
            return call.replace("data = variables", "data = data")
        case "arima":
            return series.r_call(plan)
        case "roc":
            return f'pROC::roc({plan.formula}, data = data, levels = 0:1, direction = "<")'
        case "glmnet":
            given = [f'family = "{options.get("family", "gaussian")}"']
            given += [f"alpha = {options.get('alpha', 1):g}", f"lambda = {options['penalty']}"]
            given += ["weights = data$w"] * ("weights" in options)
            given += ["offset = log(data$exposure)"] * ("offset" in right)
            given += ["standardize = FALSE"] * ("standardize" in options)
            return f"glmnet::glmnet({x}[, -1], data${left}, {', '.join(given)})"
        case "group_lasso":
            y = f'2 * data${left} - 1, loss = "logit"' if "family" in options else f"data${left}"
            z_scores = f"scale({x}[, -1]) / sqrt(1 - 1 / nrow(data))"
            groups = f'group = attr({x}, "assign")[-1]'
            return f"gglasso::gglasso({z_scores}, {y}, {groups}, lambda = {options['penalty']})"
        case "finegray":
            rows = "cbind(data, id = seq_len(nrow(data))), na.action = na.omit"
            split = call.replace(f"~ {right}, data = data", f"~ {right} + id, data = {rows}")
            formula = f"Surv(fgstart, fgstop, fgstatus) ~ {right}"
            return f"survival::coxph({formula}, data = {split}, weights = fgwt, cluster = id)"
        case "svyglm" | "svycoxph":
            named = {"ids": 1} | {key: options[key] for key in DESIGN if key in options}
            design = ", ".join(f"{key} = ~{column}" for key, column in named.items())
            return call.replace("= design", f"= survey::svydesign({design}, data = data)")
        case "pool":
            fit = call.removeprefix("mice::pool of ")
            return f"mice::pool(lapply(split(data, data$imputation), function(data) {fit}))"
    return call


SUMMARY = "coef(summary(fit))"
BY_PART = "do.call(rbind, coef(summary(fit)))"
COEFFICIENTS = {
    "zeroinfl": BY_PART,
    "hurdle": BY_PART,
    "glmmtmb": BY_PART,
    "rma": "with(fit, data.frame(estimate = c(b), se, p = pval, row.names = "
    'sub("intrcpt", "(Intercept)", rownames(b))))',
    "survreg": "summary(fit)$table",
    "gam": "summary(fit)$p.table",
    "bam": "summary(fit)$p.table",
    "pool": "summary(fit, conf.int = TRUE)",
    "glmnet": "cbind(estimate = coef(fit)[, 1])",
    "multinom": "data.frame(estimate = c(t(coef(fit))), se = unname(sqrt(diag(vcov(fit)))))",
    "firth": "with(fit, cbind(coefficients, se = sqrt(diag(var)), p = prob, lower = ci.lower, "
    "upper = ci.upper))",
    "group_lasso": "local({x <- eval(fit$call$x[[2]]); "
    'b <- fit$beta[, 1] / attr(x, "scaled:scale") / sqrt(1 - 1 / nrow(x)); '
    'cbind(estimate = c(Intercept = fit$b0[[1]] - sum(b * attr(x, "scaled:center")), b))})',
}


def r_table(plan: Plan) -> str:
    """R's own table of `fit`, under its own headings wherever R has one."""
    asked = plan.asked
    if plan.model in structures.MODELS:
        return structures.r_table(plan)
    if plan.model == "arima":
        return series.r_table(plan)
    match plan.call:
        case "coefficients":
            return _coefficients(plan)
        case "anova":
            return _tests(plan.model, asked.get("type", 2), asked.get("test"))
        case "emmeans" | "contrasts":
            return _means(plan)
        case "glance":
            more = {
                "lm": ", r_squared = summary(fit)$r.squared",
                "glm": ", deviance = deviance(fit), null_deviance = fit$null.deviance",
                "glm_nb": ", theta = fit$theta",
            }.get(plan.model, "")
            return f"data.frame(log_lik = c(logLik(fit)), aic = AIC(fit), bic = BIC(fit){more})"
        case "avg_slopes":
            return 'marginaleffects::avg_slopes(fit)[c("term", "estimate", "std.error", "p.value")]'
        case "variance_components":
            return "subset(as.data.frame(lme4::VarCorr(fit)), is.na(var2))"
        case "random_correlations":
            pairs = "subset(as.data.frame(lme4::VarCorr(fit)), !is.na(var2))"
            return f"with({pairs}, data.frame(grp, term = var1, other = var2, estimate = sdcor))"
        case "auc":
            return 'setNames(data.frame(t(c(pROC::ci.auc(fit)))), c("lower", "auc", "upper"))'
        case "at":
            found = f"summary(fit, times = c({', '.join(map(str, asked['times']))}))"
            if "censored" in plan.options:
                return f"with({found}, data.frame(time, estimate = pstate[, 2], se = std.err[, 2]))"
            return f"{found[:-1]}, data.frame = TRUE)"
        case "quantiles":
            return "with(quantile(fit), data.frame(estimate = unname(quantile), lower, upper))"
        case "restricted_mean":
            found = f"summary(fit, rmean = {asked['time']})$table"
            return f't({found}[c("rmean", "se(rmean)")])'
    return "data.frame(chisq = fit$chisq, p = fit$pvalue)"


def _coefficients(plan: Plan) -> str:
    asked = plan.asked
    if cluster := asked.get("cluster"):
        groups = cluster if isinstance(cluster, list) else [cluster]
        df = f", df = {FEW_CLUSTERS[groups[-1]] - 1}" if groups[-1] in FEW_CLUSTERS else ""
        return f"lmtest::coeftest(fit, sandwich::vcovCL(fit, ~ {' + '.join(groups)}){df})[, ]"
    if "lag" in asked:
        errors = (
            f"NeweyWest(fit, lag = {asked['lag']}, prewhite = {str(asked['prewhite']).upper()})"
        )
        return f"lmtest::coeftest(fit, sandwich::{errors})[, ]"
    if "vcov" in asked:
        return f'lmtest::coeftest(fit, sandwich::vcovHC(fit, "{asked["vcov"]}"))[, ]'
    if asked.keys() & {"level", "interval"}:
        return f"cbind(estimate = coef(fit), confint(fit, level = {asked.get('level', 0.95)}))"
    if "exponentiate" in asked:
        return "cbind(estimate = exp(coef(fit)))"
    if "df" in asked:
        return 'coef(summary(fit, ddf = "Kenward-Roger"))'
    if plan.model == "rq":
        return f'coef(summary(fit, se = "{plan.options.get("se", "nid")}"))'
    return COEFFICIENTS.get(plan.model, SUMMARY)


def _tests(model: str, number: int, test: str | None) -> str:
    if model == "lmer":
        return f"anova(fit, type = {number})"
    if model == "coxph":
        return 'drop1(fit, test = "Chisq")[-1, ]'
    if number == 1 and model == "glm":
        return 'setNames(anova(fit)[-1, c(1, 2, 5)], c("Df", "LR Chisq", "Pr(>Chi)"))'
    by = f', test.statistic = "{test}"' * bool(test)
    return "anova(fit)" if number == 1 else f"car::Anova(fit, type = {number}{by})"


def _means(plan: Plan) -> str:
    asked: dict[str, Any] = dict(plan.asked)
    method, adjust = asked.pop("method", None), asked.pop("adjust", None)
    asked |= {"type": asked.pop("scale", None)}
    asked |= {"lmer.df": "satterthwaite"} if plan.model == "lmer" else {}
    found = rcode.call("emmeans::emmeans", rcode.Code("fit"), **asked)
    if method:
        found = rcode.call("emmeans::contrast", found, method.replace("_", "."), adjust=adjust)
    return " ".join(f"summary({found}, infer = TRUE)".split())
