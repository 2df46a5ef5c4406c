version: 1
data: {dataset: "MASS::Pima.tr"}
steps:
  model: {call: glm, formula: type ~ glu + bmi, family: binomial}
  confusion: {call: confusion_matrix, of: model, data: {dataset: "MASS::Pima.te"}}
  curve: {call: roc, of: model}
  bootstrap: {call: bootstrap, of: curve, boot_n: 50}
  age: {call: roc, formula: type ~ age}
  delong: {call: roc_test, of: [curve, age]}
  calibration: {call: calibration, of: model, groups: 5}
  brier: {call: brier_score, of: model}
  grouped: {call: hosmer_lemeshow, of: model}
  smooth: {call: le_cessie, of: model}
  validated: {call: cv_auc, of: model, nfolds: 4, repeats: 2}
