# Which mothers have babies of low weight? The data ship with R's MASS package.
version: 1
data:
  dataset: MASS::birthwt
  levels:
    race: {1: white, 2: black, 3: other}
steps:
  model:
    call: glm
    formula: low ~ age + lwt + race + smoke + ht + ui
    family: binomial
  odds: {call: coefficients, of: model, exponentiate: true}
  terms: {call: anova, of: model}
  elimination: {call: backward, of: model}
  criteria: {call: aic_table, of: [model, elimination.fit]}
  curve: {call: roc, of: elimination.fit}
