# Least squares, through stats::lm.

fit_lm <- function(call) lm_fit(as_called(call))

lm_fit <- function(native) {
  # summary() would write out the name of every row.
  summary <- summary(like(native, fitted.values = c(native$fitted.values, use.names = FALSE)))
  covariance <- vcov(summary, complete = FALSE)
  # vcov() rounds the last bit otherwise.
  diag(covariance) <- summary$coefficients[, 2]^2
  fit_like_lm(native, covariance, native$df.residual, weights_mean = "inverse variances")
}

# For a package whose object keeps its frame, terms and codings as lm's does.
fit_like_lm <- function(native, covariance, df, ..., estimate = coef(native)) {
  new_fit(
    native, native$model, native$terms, estimate, covariance, df, compared_given = NULL,
    contrasts = native$contrasts, xlevels = native$xlevels, ...
  )
}

# Its package's predict() takes the terms and levels from its own object.
ready_like_lm <- function(fit, data, newdata) {
  fit <- for_new_data(fit, data, newdata)
  fit$native[c("terms", "xlevels")] <- list(fit$terms, fit$xlevels)
  fit
}

describe_lm <- function(fit, data) {
  warn_aliased(fit$estimate, " If it is only nearly collinear, lower `tol`.")
  described <- describe_fit(fit, data)
  doubt_exact_fit(fit, fit$native$fitted.values, fit$native$residuals)
  described
}

lm_sandwich <- function(fit, ...) robust_covariance(fit$native, ..., df = fit$df)

lm_glance <- function(fit, data, covariance = NULL) {
  summary <- summary(fit$native)
  f <- summary$fstatistic
  test <- if (!is.null(covariance)) {
    slopes_test(fit, covariance, fit$df)
  } else if (is.null(f)) {
    no_test()
  } else {
    p_value <- pf(f[1], f[2], f[3], lower.tail = FALSE)
    list(statistic = f[1], df = as.integer(f[2]), p_value = p_value)
  }
  new_table(
    rows_counted(fit$weights, data),
    r_squared = summary$r.squared, adj_r_squared = summary$adj.r.squared,
    r_squared_gap = summary$r.squared - summary$adj.r.squared,
    f_squared = summary$r.squared / (1 - summary$r.squared), sigma = summary$sigma, test,
    df_residual = fit$df, deviance = deviance(fit$native), own_criteria(fit)
  )
}

lm_augment <- function(fit, data) {
  observed <- as.numeric(fit$frame[[1]])
  residual <- residuals(fit$native)
  row_table(fit, data, observed = observed, fitted = fitted(fit$native), residual = residual)
}

lm_predict <- function(fit, data, newdata = NULL, ...) {
  row_table(fit, data, lm_predictions(fit$native, newdata, ...), newdata = newdata)
}

# Without `newdata`, the fit's own rows. `weights` are the new rows', for prediction intervals.
lm_predictions <- function(native, newdata = NULL, interval, level, weights = NULL) {
  # predict.lm() tells by missing() whether these were given.
  given <- Filter(Negate(is.null), list(newdata = newdata, weights = weights))
  arguments <- list(native, se.fit = TRUE, interval = interval, level = level)
  predicted <- do.call(predict, c(arguments, given))
  limits <- list(conf_low = predicted$fit[, "lwr"], conf_high = predicted$fit[, "upr"])
  new_table(estimate = predicted$fit[, "fit"], std_error = predicted$se.fit, limits)
}

# A line for each row and term, and last for the constant, so that they sum to the linear predictor.
predicted_terms <- function(fit, data, newdata = NULL, level) {
  require_a_term(fit)
  found <- predict(fit$native, newdata, type = "terms", se.fit = TRUE)
  offset <- linear_design(fit, newdata)$offset
  constant <- 0 * found$fit[, 1] + attr(found$fit, "constant")
  rest <- cbind("(offset)" = offset, "(constant)" = constant)
  rest <- rest[, c(any(offset != 0, na.rm = TRUE), TRUE), drop = FALSE]
  by_line <- function(values) c(t(on_all_rows(values, fit, data, newdata)))
  critical <- qt((1 + level) / 2, fit$df)
  errors <- by_line(cbind(found$se.fit, NA * rest))
  table <- with_limits(by_line(cbind(found$fit, rest)), errors, critical)
  new_table(term = rep_len(c(colnames(found$fit), colnames(rest)), nrow(table)), table)
}

lm_facts <- function(fit) c(plain_facts(fit), variants = if (anyNA(fit$estimate)) "least_norm")

lm_model <- like(
  linear_model,
  fit = fit_lm, describe = describe_lm, glance = lm_glance, augment = lm_augment,
  ready = ready_like_lm, predict = lm_predict, term_tests = linear_term_tests,
  subsets = lm_subset_fitter, sandwich = lm_sandwich, grid = native_grid, inflation = car_inflation,
  reference = like(plain_reference, facts = lm_facts)
)
