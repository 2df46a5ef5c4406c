# Generalized linear models, through stats::glm.

describe_glm <- function(fit, data) {
  note_aliased(coef(fit))
  if (estimates_dispersion(fit)) note_saturated(fit)
  if (!fit$converged) {
    note("The fit stopped after ", fit$iter, " iterations. Raise `maxit`, or give `start` values.")
  }
  describe_fit(fit, data)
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
