# Generalized linear models, through stats::glm.

describe_glm <- function(fit, data) {
  note_aliased(coef(fit))
  if (estimates_dispersion(fit)) note_saturated(fit)
  is_discrete <- is_binomial_fit(fit) || is_count_fit(fit)
  diverging <- if (is_discrete) glm_diverging(fit)
  # More iterations are no remedy for separation.
  if (!fit$converged && !any(diverging)) {
    note("The fit stopped after ", fit$iter, " iterations. Raise `maxit`, or give `start` values.")
  }
  if (is_discrete) note_sparse_events(fit, diverging)
  describe_fit(fit, data)
}

is_binomial_fit <- function(fit) {
  endsWith(fit$family$family, "binomial")
}

is_count_fit <- function(fit) {
  endsWith(fit$family$family, "poisson") || inherits(fit, "negbin")
}

note_sparse_events <- function(fit, diverging) {
  names <- names(fit$coefficients)
  is_binomial <- is_binomial_fit(fit)
  remedy <- if (is_binomial) "Use firth(), or merge" else "Those rows are all zero: merge"
  remedy <- paste(remedy, "sparse levels, or drop the term.")
  note_separation(names, diverging, names == "(Intercept)", remedy)
  # A quasi family's outcome need not count anything.
  if (!estimates_dispersion(fit)) {
    note_few_events(glm_events(fit), if (is_binomial) "Use fewer terms, or firth().")
  }
}

glm_events <- function(fit) {
  events <- sum(fit$prior.weights * fit$y)
  if (is_binomial_fit(fit)) events <- min(events, sum(fit$prior.weights) - events)
  events_per_slope(events, count_slopes(fit$coefficients))
}

zero_totals <- function(y, probability, weights) {
  list(observed_zeros = sum(weights[y == 0]), expected_zeros = sum(weights * probability))
}

glm_zeros <- function(fit) {
  probability <- dnbinom(0, size = fit[["theta"]] %||% Inf, mu = fit$fitted.values)
  zero_totals(fit$y, probability, fit$prior.weights)
}

# Against the intercept and the offset, which is R's null only if the model has an intercept.
# Binomial rows count trial by trial, so that grouping them changes nothing.
glm_pseudo_r_squared <- function(fit) {
  weights <- fit$prior.weights
  null_deviance <- if (attr(fit$terms, "intercept")) {
    fit$null.deviance
  } else {
    ones <- matrix(1, length(weights))
    family <- fit$family
    null <- suppressWarnings(glm.fit(ones, fit$y, weights, offset = fit$offset, family = family))
    null$deviance
  }
  gain <- (null_deviance - fit$deviance) / 2
  log_lik <- by_case <- c(stats::logLik(fit))
  if (is_binomial_fit(fit)) {
    by_case <- sum(weights * (fit$y * log(fitted(fit)) + (1 - fit$y) * log1p(-fitted(fit))))
  }
  c(
    list(null_log_lik = log_lik - gain),
    pseudo_r_squared(by_case, by_case - gain, fit$rank, sum(weights))
  )
}

estimates_dispersion <- function(fit) {
  !inherits(fit, "negbin") && is.na(family(fit)$dispersion)
}

# As in R, summary() tests by t where the dispersion is estimated, while confint.default() and
# lmtest::coeftest() always use the normal.
glm_coefficients <- function(fit, level, covariance = NULL, profile = FALSE) {
  estimate <- coef(fit)
  errors <- if (is.null(covariance)) summary(fit)$coefficients[, 2] else sqrt(diag(covariance))
  df <- if (is.null(covariance) && estimates_dispersion(fit)) fit$df.residual else Inf
  table <- wald_table(estimate, with_aliased(errors, estimate), level, df, interval_df = Inf)
  if (profile) {
    limits <- matrix(confint(fit, level = level), ncol = 2)
    table$conf_low <- limits[, 1]
    table$conf_high <- limits[, 2]
    open <- !is.na(estimate) & is.na(rowSums(limits))
    if (any(open)) note("The profile never reaches a limit for ", quoted(table$term[open]), ".")
  }
  table
}

# The likelihood-ratio test of anova(null, fit, test = "Chisq").
glm_null_test <- function(fit, dispersion) {
  df <- fit$df.null - fit$df.residual
  if (df <= 0) {
    return(no_test())
  }
  statistic <- (fit$null.deviance - fit$deviance) / dispersion
  list(statistic = statistic, df = df, p_value = pchisq(statistic, df, lower.tail = FALSE))
}

glm_glance <- function(fit, data, covariance = NULL) {
  dispersion <- summary(fit)$dispersion
  do.call(new_table, c(
    list(n_obs = nobs(fit), n_dropped = nrow(data) - nobs(fit)),
    if (is.null(covariance)) glm_null_test(fit, dispersion) else slopes_test(fit, covariance),
    list(deviance = fit$deviance, df_residual = fit$df.residual),
    list(null_deviance = fit$null.deviance, df_null = fit$df.null, dispersion = dispersion),
    information_criteria(fit),
    if (fit$family$family %in% c("binomial", "poisson")) {
      c(glm_pseudo_r_squared(fit), list(events_per_parameter = glm_events(fit)))
    },
    if (fit$family$family == "poisson") glm_zeros(fit),
    list(iterations = fit$iter, converged = fit$converged)
  ))
}

glm_augment <- function(fit, data) {
  table <- new_table(
    observed = as.numeric(fit$y),
    fitted = fitted(fit),
    linear_predictor = fit$linear.predictors,
    residual = residuals(fit, "response"),
    deviance_residual = residuals(fit, "deviance"),
    pearson_residual = residuals(fit, "pearson")
  )
  with_gaps(table, used_rows(fit), nrow(data))
}

# Limits are normal on the link scale and then transformed, so they stay within the mean's range.
glm_predict <- function(fit, data, newdata = NULL, scale, level) {
  link <- predict(fit, newdata, se.fit = TRUE)
  margin <- qnorm((1 + level) / 2) * link$se.fit
  table <- new_table(
    estimate = link$fit,
    std_error = link$se.fit,
    conf_low = link$fit - margin,
    conf_high = link$fit + margin
  )
  if (scale == "response") table <- on_response_scale(table, family(fit))
  if (is.null(newdata)) with_gaps(table, used_rows(fit), nrow(data)) else table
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
