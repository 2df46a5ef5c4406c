# Generalized linear models, through stats::glm.

fit_glm <- function(call) {
  # describe_glm() tells of successes that are not whole numbers, and of a failure to converge.
  found <- with_extremes_noted(as_called(call$family)$link, without_covered_warning(
    "algorithm did not converge", without_warning("non-integer .* binomial", converged_glm(call))
  ))
  glm_fit(found$native, call, verdict = c(found$verdict, list(settled = found$native$converged)))
}

glm_fit <- function(native, call, verdict) {
  native$call <- call
  if (is_binomial(native$family)) native$family <- with_quiet_start(native$family)
  if (!is.null(call$start)) {
    # Starting coefficients suit one design only; the fitted predictor suits any.
    rows <- match(seq_len(nrow(as_called(call$data))), attr(native$model, "row.names"))
    call$etastart <- unname(native$linear.predictors)[rows]
    call$start <- NULL
  }
  fit_like_lm(
    native, glm_covariance(native),
    if (estimates_dispersion(native)) native$df.residual else Inf, verdict = verdict,
    call = call, family = native$family, weights = unname(native$prior.weights),
    weights_mean = glm_weights_mean(native$family, native$model)
  )
}

# summary() would spend an iteration's time on deviance residuals, which only these fields feed.
glm_covariance <- function(native) {
  of_rows <- c("y", "fitted.values", "prior.weights")
  native[of_rows] <- lapply(native[of_rows], `[`, 1)
  without_warning("zero weight", summary(native))$cov.scaled
}

# A family's start warns of such successes in every refit of anova(), drop1() and confint().
with_quiet_start <- function(family) {
  quietly <- function(step) call("suppressWarnings", step)
  family$initialize <- as.expression(lapply(as.expression(family$initialize), quietly))
  family
}

describe_glm <- function(fit, data) {
  native <- fit$native
  described <- describe_fit(fit, data)
  warn_aliased(fit$estimate)
  if (is_repaired(fit) && !inherits(native, "negbin")) {
    warn_mended(
      fit$verdict$fault, "Its iterations had run away from the maximum, as they can with large ",
      "weights. These numbers are from a fit that started nearer the outcome's mean."
    )
  }
  if (is.finite(fit$df)) doubt_exact_fit(fit, native$fitted.values, native$y - native$fitted.values)
  is_discrete <- is_binomial(fit$family) || is_count_fit(fit)
  diverging <- if (is_discrete) glm_diverging(native)
  warn_unfinished_glm(native, any(diverging), isTRUE(fit$verdict$astray))
  if (is_discrete) warn_sparse_events(native, diverging)
  if (is_binomial(fit$family)) warn_fractional_cases(fit)
  described
}

# A quasi family takes any proportions. The slack is R's, for proportions that were rounded.
warn_fractional_cases <- function(fit) {
  is_quasi <- fit$family$family != "binomial"
  counts <- c(fit$weights * fit$native$y, fit$weights, use.names = FALSE)
  if (!is_whole(frame_weights(fit$frame)) && (!is_quasi || all(fit$native$y %in% 0:1))) {
    warn(
      "The weights are not whole numbers, but these standard errors treat them as numbers of ",
      "cases. For a survey's weights use svyglm(); for others, pass vcov=\"HC0\" to coefficients()."
    )
  } else if (!is_quasi && !is_whole(counts, 0.001)) {
    warn(
      "The outcome does not give whole numbers of successes and failures, as a binomial ",
      'likelihood needs. Give a proportion its trials as `weights`, or use family="quasibinomial".'
    )
  }
}

# Against an intercept and any offset, so that y ~ 0 + g and y ~ g agree. Binomial rows count trial
# by trial, so that grouping them changes nothing.
glm_pseudo_r_squared <- function(native) {
  weights <- native$prior.weights
  log_lik <- by_case <- c(stats::logLik(native))
  if (is_binomial(native$family)) {
    risk <- fitted(native)
    by_case <- sum(weights * (native$y * log(risk) + (1 - native$y) * log1p(-risk)))
  }
  shares <- function(null_deviance) {
    gain <- (null_deviance - native$deviance) / 2
    c(
      list(null_log_lik = log_lik - gain),
      pseudo_r_squared(by_case, by_case - gain, native$rank, sum(weights))
    )
  }
  if (attr(native$terms, "intercept") && is.null(native$offset)) {
    return(shares(native$null.deviance))
  }
  mean <- rep(weighted.mean(native$y, weights), length(weights))
  intercept_only <- sum(native$family$dev.resids(native$y, mean, weights))
  if (is.null(native$offset)) {
    return(shares(intercept_only))
  }
  mended(shares(intercept_only), shares(deviance_of_intercept(native)), null_model_fault())
}

# With the fit's offset.
deviance_of_intercept <- function(native) {
  if (attr(native$terms, "intercept")) {
    return(native$null.deviance)
  }
  with_extremes_noted(native$family$link, without_warning("non-integer", stats::glm.fit(
    matrix(1, length(native$y)), native$y, native$prior.weights,
    mustart = native$fitted.values, offset = native$offset, family = native$family,
    control = native$control
  )))$deviance
}

# As in R, summary() tests by t where the dispersion is estimated, while confint.default() and
# lmtest::coeftest() always use the normal.
glm_coefficients <- function(fit, level) {
  errors <- with_aliased(sqrt(diag(fit$covariance)), fit$estimate)
  wald_table(fit$estimate, errors, level, fit$df, interval_df = Inf)
}

glm_table <- function(native, level) summary_table(native, level, interval_df = Inf)

glm_profile <- function(fit, level) {
  matrix(with_extremes_noted(fit$family$link, confint(fit$native, level = level)), ncol = 2)
}

glm_criteria <- function(fit) own_criteria(without_zero_weights(fit))

glm_sandwich <- function(fit, ...) robust_covariance(fit$native, ...)

glm_infinite_estimates <- function(fit) glm_diverging(fit$native)

# The test of anova(null, fit), which is F where the dispersion is estimated.
glm_null_test <- function(native, dispersion, test = NULL) {
  df <- native$df.null - native$df.residual
  if (df <= 0) {
    return(no_test())
  }
  by_f <- (test %||% usual_test(native)) == "F"
  chisq <- (native$null.deviance - native$deviance) / dispersion
  chisq_or_f(chisq, df, if (!by_f) Inf else if (native$df.residual) native$df.residual else NaN)
}

glm_glance <- function(fit, data, covariance = NULL, test = NULL) {
  fit <- without_zero_weights(fit)
  native <- fit$native
  family <- fit$family$family
  dispersion <- summary(native)$dispersion
  overall <- glm_null_test(native, dispersion, test)
  if (!is.null(covariance)) overall <- slopes_test(fit, covariance)
  new_table(
    rows_counted(fit$weights, data),
    if (family == "binomial") list(n_cases = sum(fit$weights)),
    overall, glm_deviances(native), dispersion = dispersion, own_criteria(fit),
    if (family %in% c("binomial", "poisson")) {
      c(glm_pseudo_r_squared(native), list(events_per_parameter = glm_events(native)))
    },
    if (family == "poisson") glm_zero_totals(native), iterations = native$iter,
    converged = native$converged
  )
}

glm_deviances <- function(native) {
  list(
    deviance = native$deviance, df_residual = native$df.residual,
    null_deviance = native$null.deviance, df_null = native$df.null
  )
}

glm_augment <- function(fit, data) {
  native <- fit$native
  row_table(
    fit, data, observed = as.numeric(native$y), fitted = fitted(native),
    linear_predictor = native$linear.predictors, residual = residuals(native, "response"),
    deviance_residual = residuals(native, "deviance"),
    pearson_residual = residuals(native, "pearson")
  )
}

glm_predict <- function(fit, data, newdata = NULL, ...) {
  row_table(fit, data, glm_predictions(fit$native, newdata, ...), newdata = newdata)
}

# Intervals are symmetric on the link scale and then transformed, so they stay in the mean's range.
glm_predictions <- function(native, newdata = NULL, scale, level) {
  link <- predict(native, newdata, se.fit = TRUE)
  table <- with_limits(link$fit, link$se.fit, qnorm((1 + level) / 2))
  if (scale == "response") on_response_scale(table, native$family) else table
}

glm_grid_arguments <- function(fit, data, response, ...) {
  link <- unclass(fit$family)[c("linkfun", "linkinv", "mu.eta", "valideta")]
  link$name <- fit$family$link
  is_power <- startsWith(link$name, "mu^")
  c(native_grid_arguments(fit, data), if (is_power) link_arguments(link, response))
}

glm_model <- like(
  linear_model,
  fit = fit_glm, describe = describe_glm, coefficients = glm_coefficients, glance = glm_glance,
  augment = glm_augment, ready = ready_like_lm, predict = glm_predict, term_tests = glm_term_tests,
  criteria = glm_criteria, subsets = glm_subset_fitter, sandwich = glm_sandwich,
  profile = glm_profile, grid = like(native_grid, arguments = glm_grid_arguments),
  inflation = car_inflation, diverging = glm_infinite_estimates, counts = glm_counts,
  train = train_fold, reference = glm_reference
)
