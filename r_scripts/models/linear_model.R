# The record to start from, for a model with one linear predictor. Beside it a model needs only its
# `fit` and its `glance`: the rest follows from what new_fit() was given.

linear_model <- list(
  describe = describe_fit, coefficients = own_coefficients, summary = native_summary_text,
  augment = linear_augment, ready = for_new_data, predict = linear_predict,
  equations = one_equation, parameters = own_parameters, means = linear_means,
  term_tests = wald_term_tests, criteria = own_criteria, grid = linear_grid,
  inflation = own_slope_covariance, reference = plain_reference
)
