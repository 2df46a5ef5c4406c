version: 1
data: {dataset: "datasets::swiss"}
steps:
  lasso: {call: glmnet, formula: Fertility ~ ., nfolds: 5, nlambda: 10, lambda_min_ratio: 0.005}
  stability: {call: stability_selection, of: lasso, subsamples: 10}
  groups:
    call: group_lasso
    formula: breaks ~ wool + tension
    data: {dataset: "datasets::warpbreaks"}
    nfolds: 5
    nlambda: 8
