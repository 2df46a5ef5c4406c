version: 1
data: {dataset: "survival::veteran"}
steps:
  curves: {call: survfit, formula: "Surv(time, status) ~ trt"}
  log_rank: {call: survdiff, formula: "Surv(time, status) ~ celltype + strata(trt)"}
  cox: {call: coxph, formula: "Surv(time, status) ~ karno + celltype"}
  hazards: {call: cox_zph, of: cox}
  weibull: {call: survreg, formula: "Surv(time, status) ~ karno + celltype"}
  melanoma:
    call: finegray
    formula: Surv(time, status) ~ ulcer + thickness
    event: 1
    censored: 2
    data: {dataset: "MASS::Melanoma"}
  matched:
    call: clogit
    formula: case ~ spontaneous + induced + strata(stratum)
    data: {dataset: "datasets::infert"}
