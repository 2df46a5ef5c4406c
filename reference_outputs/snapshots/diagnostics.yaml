version: 1
data: {dataset: "datasets::stackloss"}
steps:
  model: {call: lm, formula: stack.loss ~ .}
  correlations: {call: correlations}
  partial: {call: partial_correlations, of: model}
  smooth: {call: lowess, formula: stack.loss ~ Air.Flow}
  collinearity: {call: vif, of: model}
  normality: {call: shapiro_test, of: model}
  order: {call: dwtest, of: model}
  spread: {call: bptest, of: model}
  shape: {call: resettest, of: model}
  influence: {call: influence, of: model}
  outliers: {call: outlier_test, of: model}
  subsets: {call: all_subsets, of: model}
