# What a café's new menu did to its customers' spending, satisfaction and visits.
# The data and the questions are those of the DataSuite 2 manual, "Regression basics".
version: 1
report: {title: The café's new menu}
data:
  dataset: cafe
steps:
  Spending:
    call: lm
    formula: spend_after ~ spend_before + age + branch
  Spending terms: {call: anova, of: Spending}
  Spending subsets: {call: all_subsets, of: Spending}
  Spending quantiles:
    call: rq
    formula: spend_after ~ spend_before
    tau: [0.1, 0.5, 0.9]

  # Does taste matter less to those who waited long?
  Satisfaction:
    call: lm
    formula: overall ~ taste * wait
  Taste by waiting: {call: simple_slopes, of: Satisfaction, predictor: taste, moderator: wait}
  Where taste matters: {call: johnson_neyman, of: Satisfaction, predictor: taste, moderator: wait}
  Items:
    call: glmnet
    formula: overall ~ taste + fresh + value + friendly + quick + slow

  # Does taste raise spending by way of satisfaction?
  Mediation: {call: mediate, treatment: taste, mediators: overall, outcome: spend_after}
  Sensitivity: {call: sensitivity, of: Mediation}

  Recommending:
    call: glm
    formula: recommend ~ overall
    family: binomial
  Slowness:
    call: polr
    formula: slow ~ wait + branch
  Visits as Poisson:
    call: glm
    formula: visits_after ~ branch + age
    family: poisson
  Visits:
    call: glm_nb
    formula: visits_after ~ branch + age
