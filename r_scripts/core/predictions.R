# Model matrices and predictions, for fits whose package has none, or none that takes every formula.

# The model matrix and offset of the fit's own rows, or of `newdata` with NA for incomplete rows.
# Not model.matrix(fit): lmrob stores a weighted one, and rq has no method.
linear_design <- function(fit, newdata = NULL) {
  terms <- delete.response(fit$terms)
  frame <- frame_to_predict(fit, newdata)
  list(x = model.matrix(terms, frame, fit$contrasts), offset = model.offset(frame) %||% 0)
}

# `covariance` leaves out the aliased terms, which count as zero.
linear_prediction_table <- function(design, estimate, covariance, level, df) {
  x <- design$x[, !is.na(estimate), drop = FALSE]
  predicted <- drop(x %*% estimate[!is.na(estimate)]) + design$offset
  with_limits(predicted, sqrt(rowSums((x %*% covariance) * x)), qt((1 + level) / 2, df))
}

with_limits <- function(estimate, std_error, critical) {
  margin <- std_error * critical
  limits <- list(conf_low = estimate - margin, conf_high = estimate + margin)
  new_table(estimate = estimate, std_error = std_error, limits)
}

frame_matrix <- function(frame, contrasts = NULL) {
  model.matrix(attr(frame, "terms"), frame, contrasts)
}

# `values` and `errors` have a row for each row to predict, and a column for each of `responses`, or
# just one. Intervals are symmetric under `link` and transformed back, so they stay within range.
predictions_on_all_rows <- function(fit, data, newdata, values, errors, link, level,
                                    responses = NULL) {
  values <- on_all_rows(values, fit, data, newdata)
  estimate <- as.vector(t(values))
  std_error <- as.vector(t(on_all_rows(errors, fit, data, newdata)))
  slope <- switch(link,
    identity = 1,
    log = estimate,
    logit = estimate * (1 - estimate)
  )
  limit <- function(sign) {
    margin <- sign * qnorm((1 + level) / 2) * std_error / slope
    # A probability that has been rounded to 0 or 1 has no logit.
    margin[slope <= 0] <- 0
    switch(link,
      identity = estimate + margin,
      log = estimate * exp(margin),
      logit = plogis(qlogis(pmin(estimate, 1)) + margin)
    )
  }
  new_table(
    response = if (!is.null(responses)) rep(responses, nrow(values)),
    estimate = estimate, std_error = std_error, conf_low = limit(-1), conf_high = limit(1)
  )
}

# An optimizer that failed can leave a negative variance, which the fit's own warning explains.
root_or_nan <- function(variance) sqrt(replace(variance, which(variance < 0), NaN))

delta_errors <- function(gradient, covariance) {
  root_or_nan(rowSums((gradient %*% covariance) * gradient))
}

on_response_scale <- function(table, family) {
  eta <- table$estimate
  low <- table$conf_low
  high <- table$conf_high
  if (grepl("inverse|sqrt|mu\\^", family$link)) {
    # These links turn back or have a pole at zero, which an interval must not cross.
    low <- ifelse(eta > 0, pmax(low, 0), low)
    high <- ifelse(eta < 0, pmin(high, -0), high)
  }
  new_table(
    estimate = family$linkinv(eta),
    std_error = table$std_error * abs(family$mu.eta(eta)),
    conf_low = pmin(family$linkinv(low), family$linkinv(high)),
    conf_high = pmax(family$linkinv(low), family$linkinv(high))
  )
}

# The record's `predict` of a model with one linear predictor. A confidence interval is symmetric on
# the link scale and then transformed, so it stays within the mean's range.
linear_predict <- function(fit, data, newdata = NULL, level, scale = "response") {
  design <- linear_design(fit, newdata)
  df <- if (is.function(fit$df)) fit$df(design$x[, !is.na(fit$estimate), drop = FALSE]) else fit$df
  table <- linear_prediction_table(design, fit$estimate, fit$covariance, level, df)
  if (scale == "response" && length(fit$family)) table <- on_response_scale(table, fit$family)
  row_table(fit, data, table, newdata = newdata)
}

# The record's `augment` of such a model.
linear_augment <- function(fit, data) {
  observed <- as.numeric(fit$frame[[1]])
  fitted <- linear_means(fit, NULL)(na.omit(fit$estimate))
  row_table(fit, data, observed = observed, fitted = fitted, residual = observed - fitted)
}
