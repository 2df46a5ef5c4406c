# Who is a manager? A logistic regression with backward elimination, checked on held-out rows.
# The data and the steps are those of HSE UX LAB's "Data Analysis + R: World of Linear Models"
# (2021), chapter 21.
version: 1
report:
  title: Who is a manager?
data:
  dataset: managers
steps:
  Full model:
    call: glm
    formula: lvl ~ .
    family: binomial
  Terms: {call: anova, of: Full model}
  Elimination: {call: backward, of: Full model}
  Criteria: {call: aic_table, of: [Full model, Elimination.fit], names: [full, final]}

  Split: {call: train_test_split, fraction: 0.7, seed: 5432}
  Trained:
    call: glm
    formula: lvl ~ .
    family: binomial
    data: Split.train
  Held-out decisions: {call: confusion_matrix, of: Trained, data: Split.test, threshold: 0.8}
  Held-out ROC: {call: roc, of: Trained, data: Split.test}
