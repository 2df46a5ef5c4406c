version: 1
data: {dataset: "datasets::airquality"}
steps:
  model: {call: lm, formula: Ozone ~ Wind * Temp + factor(Month)}
  robust: {call: coefficients, of: model, vcov: HC3}
  clustered: {call: coefficients, of: model, cluster: Day, standardize: true}
  predicted:
    call: predict
    of: model
    newdata: {columns: {Wind: [5, 12], Temp: [70, 85], Month: [5, 8]}}
    interval: prediction
  terms: {call: anova, of: model}
  deletions: {call: drop1, of: model}
  elimination: {call: backward, of: model}
  criteria: {call: aic_table, of: [model, elimination.fit]}
  squares: {call: sums_of_squares, of: model}
  sizes: {call: effect_sizes, of: model}
  months: {call: lm, formula: Ozone ~ Wind, by: Month}
  split: {call: train_test_split, data: {dataset: "datasets::women"}, fraction: 0.7}
