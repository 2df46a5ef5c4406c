# Least squares, through stats::lm.

describe_lm <- function(fit, data) {
  note_aliased(coef(fit), " If it is only nearly one, lower `tol`.")
  note_saturated(fit)
  describe_fit(fit, data)
}

note_saturated <- function(fit) {
  if (fit$df.residual == 0) {
    note(
      "The model has as many coefficients as rows (", fit$rank, "), so it fits them exactly and ",
      "leaves nothing from which to estimate an error variance. Use fewer terms or more rows."
    )
  }
}

lm_coefficients <- function(fit, level, covariance = NULL) {
  estimate <- coef(fit)
  errors <- if (is.null(covariance)) summary(fit)$coefficients[, 2] else sqrt(diag(covariance))
  wald_table(estimate, with_aliased(errors, estimate), level, fit$df.residual)
}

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
  do.call(new_table, c(
    list(n_obs = nobs(fit), n_dropped = nrow(data) - nobs(fit)),
    list(r_squared = summary$r.squared, adj_r_squared = summary$adj.r.squared),
    list(r_squared_gap = summary$r.squared - summary$adj.r.squared),
    list(f_squared = summary$r.squared / (1 - summary$r.squared), sigma = summary$sigma),
    test,
    list(df_residual = fit$df.residual, deviance = deviance(fit)),
    information_criteria(fit)
  ))
}

lm_augment <- function(fit, data) {
  observed <- as.numeric(model.frame(fit)[[1]])
  table <- new_table(observed = observed, fitted = fitted(fit), residual = residuals(fit))
  with_gaps(table, used_rows(fit), nrow(data))
}

# Without `newdata`, the fit's own rows. `weights` are the new rows' own, for prediction limits.
lm_predict <- function(fit, data, newdata = NULL, interval, level, weights = NULL) {
  arguments <- list(fit, newdata = newdata, se.fit = TRUE, interval = interval, level = level)
  # predict.lm() tells by missing() whether these were given.
  predicted <- do.call(predict, Filter(Negate(is.null), c(arguments, list(weights = weights))))
  table <- new_table(
    estimate = predicted$fit[, "fit"],
    std_error = predicted$se.fit,
    conf_low = predicted$fit[, "lwr"],
    conf_high = predicted$fit[, "upr"]
  )
  if (is.null(newdata)) with_gaps(table, used_rows(fit), nrow(data)) else table
}
