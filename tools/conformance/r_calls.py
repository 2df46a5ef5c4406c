"""Each case's fit as one call of plain R, on its `data` read with text as factors."""

import re

from conformance.cases import Plan

DESIGN = ("ids", "strata", "weights", "fpc")


def r_call(plan: Plan, own: str) -> str:
    """`own` is the call that rparity made, where that needs nothing of rparity's."""
    options, (left, right) = plan.options, plan.formula.split(" ~ ")
    call = re.sub(r"fit_(\w+)", lambda found: options[found[1]], own)
    call = call.replace("data = dat", "data = data")
    x = f"model.matrix(~ {right}, data)"
    match plan.model:
        case "polr" | "clm" | "clmm":
            return call.replace(f"({left} ~", f"(factor({left}) ~")
        case "multinom" if "reference" in options:
            return call.replace(f"({left} ~", f'(relevel({left}, "{options["reference"]}") ~')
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
