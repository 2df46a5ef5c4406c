# Accelerated failure time models, through survival::survreg.

fit_survreg <- function(call) solved_survreg(survival_design(call, has_baseline = FALSE))

# survreg can stop at its 30 iterations, or give every estimate as NA without a warning.
solved_survreg <- function(design) {
  if (!ncol(design$x)) refuse_formula("There is no coefficient to estimate. Add an intercept.")
  if (design$call$dist == "exponential" && length(design$strata)) {
    refuse_formula(
      "In survreg, strata() gives each stratum its own scale, which the exponential distribution ",
      "fixes at 1. Use another `dist`, or leave strata() out."
    )
  }
  diverging <- survreg_diverging(design)
  estimable <- is_estimable(design$x, 1e-7)
  is_sound <- function(attempt) {
    found <- attempt$value
    is_lost <- is.na(found$coefficients) & estimable & !diverging
    length(found) && !length(attempt$warnings) && !any(is_lost) && all(is.finite(found$var))
  }
  attempt <- attempted(survival_native(design))
  if (!is_sound(attempt) && !any(diverging) && repairing()) {
    # Beside a large scale, survreg takes the small information of every column for aliasing.
    other <- attempted(survival_native(
      design, init = survreg_start(design), maxiter = 500, toler.chol = if (all(estimable)) 1e-100
    ))
    if (is_sound(other)) {
      warn_repair(
        "survreg-start", "R's default call did not converge. This fit used other starting values."
      )
      attempt <- other
    }
  }
  survival_fit(
    without_warning("converge", as_attempted(attempt)), design, colnames(design$x),
    compared_given = NULL, family = survreg_family(design),
    verdict = survival_verdict(is_sound(attempt), diverging)
  )
}

survreg_family <- function(design) {
  gaussian(if (design$call$dist %in% c("gaussian", "logistic")) "identity" else "log")
}

# Least squares on the times, censored or not, and a scale wide enough for all of them.
survreg_start <- function(design) {
  y <- survreg_family(design)$linkfun(stop_times(design$y)) - (design$offset %||% 0)
  line <- lm.fit(design$x, y)
  scales <- if (design$call$dist != "exponential") max(nlevels(design$strata), 1) else 0
  unname(c(replace(coef(line), is.na(coef(line)), 0), rep(log(max(abs(line$residuals))), scales)))
}

# A censored row fits no worse as its linear predictor goes to infinity; any other row does.
survreg_diverging <- function(design) {
  status <- status_of(design$y)
  side <- if (attr(design$y, "type") == "left") status - 1 else (status == 0) - (status == 2)
  diverging <- logical(ncol(design$x))
  if (!all(is_estimable(design$x[side == 0, , drop = FALSE]))) {
    estimable <- is_estimable(design$x)
    basis <- orthogonal_basis(design$x[, estimable, drop = FALSE])
    x <- design$x[, estimable, drop = FALSE] %*% basis
    constraints <- rbind(x[side >= 0, , drop = FALSE], -x[side <= 0, , drop = FALSE])
    diverging[estimable] <- diverging_parameters(constraints, basis)
  }
  diverging
}

# Standard errors, from the gradient `x` on the coefficients and `slope` on the log of the `scale`.
survreg_errors <- function(fit, x, slope, scale) {
  gradient <- cbind(x, outer(scale, seq_along(log_scales(fit$native)), "==") * slope)
  delta_errors(gradient[, !is.na(fit$estimate), drop = FALSE], fit$covariance)
}

survreg_hazard_ratios <- function(fit, level) {
  if (!fit$call$dist %in% c("weibull", "exponential") || length(fit$native$scale) > 1) {
    refuse_input("Only a Weibull or exponential model with one scale has proportional hazards.")
  }
  slopes <- names(location_estimates(fit)) != "(Intercept)"
  estimate <- -location_estimates(fit)[slopes] / fit$native$scale
  x <- -diag(length(slopes))[slopes, , drop = FALSE] / fit$native$scale
  errors <- survreg_errors(fit, x, -estimate, rep(1, sum(slopes)))
  wald_table(estimate, errors + 0 * estimate, level, survival_df(fit))
}

survreg_glance <- function(fit, data) {
  scale <- if (length(fit$native$scale) == 1) unname(fit$native$scale)
  survival_glance(
    fit, data, scale = scale, shape = if (fit$call$dist == "weibull" && length(scale)) 1 / scale,
    null_log_lik = fit$native$loglik[1], own_criteria(fit)
  )
}

# For each of `times` adjacent lines of a row: its `x`, its predictor `eta`, and its `stratum`.
survreg_lines <- function(fit, rows, times) {
  at <- rep(seq_len(nrow(rows$x)), each = times)
  x <- rows$x[, !is.na(location_estimates(fit)), drop = FALSE]
  eta <- drop(x %*% na.omit(fit$estimate)[seq_len(ncol(x))]) + (rows$offset %||% 0)
  stratum <- stratum_numbers(rows)[at]
  list(
    x = rows$x[at, , drop = FALSE], eta = eta[at], stratum = stratum,
    scale = fit$native$scale[stratum]
  )
}

standard_distribution <- function(fit) {
  survival::survreg.distributions[[fit$call$dist]]$dist %||% fit$call$dist
}

survreg_predict <- function(fit, data, newdata = NULL, scale, quantiles = NULL, level) {
  rows <- rows_to_predict(fit, newdata)
  lines <- survreg_lines(fit, rows, max(length(quantiles), 1))
  shift <- if (length(quantiles)) survival::qsurvreg(quantiles, 0, 1, standard_distribution(fit))
  shift <- (shift %||% 0) * lines$scale
  table <- with_limits(
    lines$eta + shift, survreg_errors(fit, lines$x, shift, lines$stratum),
    qt((1 + level) / 2, survival_df(fit))
  )
  if (scale == "response") table <- on_response_scale(table, fit$family)
  on_predicted_rows(table, rows, fit, data, newdata, Filter(length, list(probability = quantiles)))
}

# The confidence limits are those of the standardized time, transformed.
survreg_survival <- function(fit, data, newdata, times = NULL, level) {
  rows <- rows_to_predict(fit, newdata)
  last <- max(stop_times(fit$own$y))
  times <- times %||% seq(min(0, stop_times(fit$own$y)), last, length.out = 101)[-1]
  require_few_points(nrow(rows$x), length(times))
  lines <- survreg_lines(fit, rows, length(times))
  z <- (fit$family$linkfun(times) - lines$eta) / lines$scale
  errors <- survreg_errors(fit, lines$x / lines$scale, replace(z, is.infinite(z), 0), lines$stratum)
  margin <- errors * qt((1 + level) / 2, survival_df(fit))
  standard <- standard_distribution(fit)
  beyond <- function(z) 1 - survival::psurvreg(z, 0, 1, standard)
  table <- new_table(
    estimate = beyond(z),
    std_error = errors * ifelse(z > -Inf, survival::dsurvreg(z, 0, 1, standard), 0),
    conf_low = beyond(z + margin), conf_high = beyond(z - margin),
    cumulative_hazard = abs(log(beyond(z))), extrapolated = rep(times > last, nrow(rows$x))
  )
  on_predicted_rows(table, rows, fit, data, newdata, list(time = times))
}

survreg_augment <- function(fit, data) {
  row_table(
    fit, data, time = stop_times(fit$own$y), observed = as.numeric(status_of(fit$own$y) > 0),
    linear_predictor = fit$native$linear.predictors,
    deviance_residual = residuals(fit$native, "deviance")
  )
}

tight_survreg <- function(fit) refit(fit, rel.tolerance = 1e-13, maxiter = 200)

survreg_medians <- function(fit, newdata) {
  stratum <- stratum_numbers(rows_to_predict(fit, newdata))
  middle <- survival::qsurvreg(0.5, 0, 1, standard_distribution(fit))
  median_of <- function(eta, log_scales) {
    fit$family$linkinv(eta[[1]] + middle * if (length(log_scales)) exp(log_scales)[stratum] else 1)
  }
  through_predictors(list(estimable_design(fit, newdata)), median_of, unit = min(fit$native$scale))
}

# Strata have a scale each, which anova() tests as a term in its turn.
survreg_likelihood_tests <- function(fit, type) {
  is_stratified <- !is.null(fit$own$strata)
  if (type > 1 && (is_stratified || length(labels(fit$terms)) > 1)) {
    faults <- c(
      if (varies_in_offset(fit)) "lose the offset",
      if (!attr(fit$terms, "intercept")) "gain an intercept"
    )
    return(sound_term_tests(fit, type, if (!is_stratified) faults))
  }
  faults <- if (length(rows_with_outcome(fit)) > nrow(fit$frame)) "take in rows with missing values"
  if (is_stratified) {
    return(sound_term_tests(fit, type, faults, package_term_tests(fit, type, used_rows(fit))))
  }
  sound_term_tests(fit, type, faults)
}

survreg_model <- like(
  survival_model,
  fit = fit_survreg, glance = survreg_glance, augment = survreg_augment,
  ready = for_new_data_and_offset, predict = survreg_predict, means = survreg_medians,
  survival = survreg_survival,
  term_tests = survival_term_tests(survreg_likelihood_tests, solved_survreg),
  reference = like(plain_reference, tighten = tight_survreg)
)
