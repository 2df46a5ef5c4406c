# Least squares, through stats::lm.

describe_lm <- function(fit, data) {
  note_aliased(coef(fit), " If it is only nearly one, lower `tol`.")
  described <- describe_fit(fit, data)
  doubt_exact_fit(fit)
  described
}

lm_coefficients <- function(fit, level) {
  errors <- with_aliased(summary(fit)$coefficients[, 2], coef(fit))
  wald_table(coef(fit), errors, level, fit$df.residual)
}

lm_inference <- function(fit, covariance = NULL, df = fit$df.residual) {
  list(list(
    estimate = coef(fit), covariance = covariance %||% vcov(fit, complete = FALSE),
    df = test_df(covariance, df)
  ))
}

lm_covariance <- function(fit, ...) robust_covariance(fit, ..., df = fit$df.residual)

lm_criteria <- function(fit) information_criteria(fit, n_for_bic = nobs(logLik(fit)))

lm_glance <- function(fit, data, covariance = NULL) {
  summary <- summary(fit)
  f <- summary$fstatistic
  test <- if (!is.null(covariance)) {
    slopes_test(fit, covariance, fit$df.residual)
  } else if (is.null(f)) {
    no_test()
  } else {
    p_value <- pf(f[1], f[2], f[3], lower.tail = FALSE)
    list(statistic = f[1], df = as.integer(f[2]), p_value = p_value)
  }
  new_table(
    n_obs = nobs(fit), n_dropped = nrow(data) - nobs(fit), r_squared = summary$r.squared,
    adj_r_squared = summary$adj.r.squared,
    r_squared_gap = summary$r.squared - summary$adj.r.squared,
    f_squared = summary$r.squared / (1 - summary$r.squared), sigma = summary$sigma, test,
    df_residual = fit$df.residual, deviance = deviance(fit), lm_criteria(fit)
  )
}

lm_augment <- function(fit, data) {
  observed <- as.numeric(model.frame(fit)[[1]])
  row_table(fit, data, observed = observed, fitted = fitted(fit), residual = residuals(fit))
}

# Without `newdata`, the fit's own rows. `weights` are the new rows' own, for prediction limits.
lm_predict <- function(fit, data, newdata = NULL, interval, level, weights = NULL) {
  arguments <- list(fit, newdata = newdata, se.fit = TRUE, interval = interval, level = level)
  # predict.lm() tells by missing() whether these were given.
  predicted <- do.call(predict, Filter(Negate(is.null), c(arguments, list(weights = weights))))
  limits <- list(conf_low = predicted$fit[, "lwr"], conf_high = predicted$fit[, "upr"])
  table <- new_table(estimate = predicted$fit[, "fit"], std_error = predicted$se.fit, limits)
  row_table(fit, data, table, newdata = newdata)
}

# A line for each row and term, and last for the constant, so that they sum to the linear predictor.
predicted_terms <- function(fit, data, newdata = NULL, level) {
  require_a_term(fit)
  found <- predict(fit, newdata, type = "terms", se.fit = TRUE)
  offset <- linear_design(fit, newdata)$offset
  constant <- 0 * found$fit[, 1] + attr(found$fit, "constant")
  rest <- cbind("(offset)" = offset, "(constant)" = constant)
  rest <- rest[, c(any(offset != 0, na.rm = TRUE), TRUE), drop = FALSE]
  by_line <- function(values) c(t(on_all_rows(values, fit, data, newdata)))
  critical <- qt((1 + level) / 2, model$inference(fit)[[1]]$df)
  errors <- by_line(cbind(found$se.fit, NA * rest))
  table <- with_limits(by_line(cbind(found$fit, rest)), errors, critical)
  new_table(term = rep_len(c(colnames(found$fit), colnames(rest)), nrow(table)), table)
}

lm_model <- list(
  weights_mean = as_inverse_variances,
  fit = as_called, describe = describe_lm, coefficients = lm_coefficients, glance = lm_glance,
  summary = summary_text, inference = lm_inference, facts = lm_facts,
  frame = model.frame, terms = own_terms, equations = one_equation, ready = for_new_data,
  augment = lm_augment, predict = lm_predict,
  term_tests = linear_term_tests, criteria = lm_criteria, subsets = lm_subset_fitter,
  covariance = lm_covariance, grid = plain_grid, slope_covariance = own_slope_covariance,
  vif = car_vif,
  parameters = lm_inference, means = linear_means
)
