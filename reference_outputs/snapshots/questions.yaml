version: 1
data: {dataset: "MASS::Pima.tr"}
steps:
  logit: {call: glm, formula: type ~ glu + bmi, family: binomial}
  covariance: {call: vcov, of: logit, vcov: HC0}
  equal: {call: linear_hypothesis, of: logit, hypotheses: glu = bmi}
  ratio: {call: delta_method, of: logit, expression: bmi / glu}
  slopes: {call: avg_slopes, of: logit}
  ratios: {call: avg_comparisons, of: logit, variables: {glu: [100, 140]}, comparison: lnratio}
  risks: {call: avg_predictions, of: logit, variables: bmi}
  additions: {call: add1, of: logit, scope: age + ped}
  stepped: {call: step, of: logit, scope: age + ped + skin}
  calibrated: {call: calibration_slope, of: logit, data: {dataset: "MASS::Pima.te"}}
  line: {call: lm, formula: glu ~ bmi, subset: age > 25}
  serial: {call: bgtest, of: line, order: 2}
  spread: {call: gqtest, of: line}
  wine: {call: clm, formula: rating ~ temp + contact, data: {dataset: "ordinal::wine"}}
  scales: {call: scale_test, of: wine}
  scaled: {call: clm, formula: rating ~ temp, scale: contact, data: {dataset: "ordinal::wine"}}
  risk: {call: glm, formula: low ~ smoke + lwt, family: binomial, data: {dataset: "MASS::birthwt"}}
  within: {call: subgroups, of: risk, exposure: smoke, by: race}
  crude: {call: univariable, of: risk}
  alpha: {call: cronbach_alpha, items: [rating, complaints, learning], data: {dataset: "datasets::attitude"}}
