# Accelerated failure times, through survival::survreg.

fit_survreg <- function(call) solved_survreg(timed_design(call, has_baseline = FALSE))

# survreg can stop at its 30 iterations, or give every estimate as NA without a word.
solved_survreg <- function(design) {
  if (!ncol(design$x)) refuse_formula("There is no coefficient to estimate. Add an intercept.")
  if (design$call$dist == "exponential" && length(design$strata)) {
    refuse_formula("Here strata() gives each its own scale, which the exponential fixes at 1.")
  }
  diverging <- survreg_diverging(design)
  estimable <- is_estimable(design$x, 1e-7)
  is_sound <- function(attempt) {
    found <- attempt$value
    is_lost <- is.na(found$coefficients) & estimable & !diverging
    length(found) && !length(attempt$warnings) && !any(is_lost) && all(is.finite(found$var))
  }
  attempt <- attempted(native_fit(design))
  is_mended <- FALSE
  if (!is_sound(attempt) && !any(diverging) && repairing()) {
    # Beside a large scale, survreg takes the small information of every column for aliasing.
    other <- attempted(native_fit(
      design, init = survreg_start(design), maxiter = 500, toler.chol = if (all(estimable)) 1e-100
    ))
    is_mended <- is_sound(other)
    if (is_mended) attempt <- other
  }
  converged <- is_sound(attempt)
  attempt$warnings <- Filter(function(w) !grepl("converge", conditionMessage(w)), attempt$warnings)
  fit <- timed_fit(design, as_attempted(attempt), colnames(design$x))
  fit[c("diverging", "converged")] <- list(diverging, converged)
  fit$settled <- converged || any(diverging)
  if (is_mended) {
    note_repair("survreg-start", "R's default call did not converge. This fit had another start.")
  }
  fit
}

survreg_link <- function(fit) {
  if (fit$call$dist %in% c("gaussian", "logistic")) "identity" else "log"
}

# Least squares on the times, censored or not, and a scale wide enough for all of them.
survreg_start <- function(design) {
  y <- make.link(survreg_link(design))$linkfun(stop_times(design$y)) - (design$offset %||% 0)
  line <- lm.fit(design$x, y)
  scales <- if (design$call$dist != "exponential") max(nlevels(design$strata), 1) else 0
  unname(c(replace(coef(line), is.na(coef(line)), 0), rep(log(max(abs(line$residuals))), scales)))
}

# A censored row fits no worse as its predictor moves away for ever; any other row does.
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

log_scales <- function(fit) {
  if (ncol(fit$var) > length(coef(fit))) {
    strata <- if (length(fit$scale) > 1) paste0(": ", names(fit$scale))
    stats::setNames(log(fit$scale), paste0("Log(scale)", strata))
  }
}

survreg_coefficients <- function(fit, level) {
  component <- rep(c("location", "scale"), c(length(coef(fit)), length(log_scales(fit))))
  new_table(component = component, timed_coefficients(fit, level, c(coef(fit), log_scales(fit))))
}

# The errors of values whose gradient is `x` on the coefficients, and `slope` on their log `scale`.
survreg_errors <- function(fit, x, slope, scale) {
  on_scales <- outer(scale, seq_along(log_scales(fit)), "==") * slope
  gradient <- cbind(x[, !is.na(coef(fit)), drop = FALSE], on_scales)
  delta_errors(gradient, timed_covariance(fit, c(coef(fit), log_scales(fit))))
}

survreg_hazard_ratios <- function(fit, level) {
  if (!fit$dist %in% c("weibull", "exponential") || length(fit$scale) > 1) {
    refuse_input("Only a Weibull or exponential model with one scale has proportional hazards.")
  }
  slopes <- names(coef(fit)) != "(Intercept)"
  estimate <- -coef(fit)[slopes] / fit$scale
  x <- -diag(length(slopes))[slopes, , drop = FALSE] / fit$scale
  errors <- survreg_errors(fit, x, -estimate, rep(1, sum(slopes)))
  wald_table(estimate, errors + 0 * estimate, level, timed_inference(fit)[[1]]$df)
}

survreg_criteria <- function(fit) information_criteria(fit, nrow(fit$model))

survreg_glance <- function(fit, data) {
  scale <- if (length(fit$scale) == 1) unname(fit$scale)
  timed_glance(
    fit, data, scale = scale, shape = if (fit$dist == "weibull" && length(scale)) 1 / scale,
    null_log_lik = fit$loglik[1], survreg_criteria(fit)
  )
}

# For each of `times` adjacent lines of a row: its `x`, its predictor `eta`, and its `stratum`.
survreg_lines <- function(fit, rows, times) {
  at <- rep(seq_len(nrow(rows$x)), each = times)
  known <- !is.na(coef(fit))
  eta <- drop(rows$x[, known, drop = FALSE] %*% coef(fit)[known]) + (rows$offset %||% 0)
  stratum <- as.integer(rows$strata %||% rep(1, nrow(rows$x)))[at]
  list(
    x = rows$x[at, , drop = FALSE], eta = eta[at], stratum = stratum, scale = fit$scale[stratum]
  )
}

standard_distribution <- function(fit) {
  survival::survreg.distributions[[fit$dist]]$dist %||% fit$dist
}

survreg_rows <- function(fit, newdata) {
  rows <- timed_rows(fit, newdata)
  if (length(rows$offset) && length(newdata)) {
    if (repairing()) {
      note_repair("offset-in-new-rows", "R's predict() would leave the offset out of new rows.")
    } else {
      rows$offset <- NULL
    }
  }
  rows
}

survreg_predict <- function(fit, data, newdata = NULL, scale, quantiles = NULL, level) {
  rows <- survreg_rows(fit, newdata)
  lines <- survreg_lines(fit, rows, max(length(quantiles), 1))
  shift <- if (length(quantiles)) survival::qsurvreg(quantiles, 0, 1, standard_distribution(fit))
  shift <- (shift %||% 0) * lines$scale
  table <- with_limits(
    lines$eta + shift, survreg_errors(fit, lines$x, shift, lines$stratum),
    qt((1 + level) / 2, timed_inference(fit)[[1]]$df)
  )
  if (scale == "response") table <- on_response_scale(table, gaussian(survreg_link(fit)))
  on_timed_rows(table, rows, fit, data, newdata, Filter(length, list(probability = quantiles)))
}

# The limits are those of the standardized time, transformed.
survreg_survival <- function(fit, data, newdata, times = NULL, level) {
  rows <- timed_rows(fit, newdata)
  last <- max(stop_times(fit$y))
  times <- times %||% seq(min(0, stop_times(fit$y)), last, length.out = 101)[-1]
  require_few_points(nrow(rows$x), length(times))
  lines <- survreg_lines(fit, rows, length(times))
  z <- (make.link(survreg_link(fit))$linkfun(times) - lines$eta) / lines$scale
  errors <- survreg_errors(fit, lines$x / lines$scale, replace(z, is.infinite(z), 0), lines$stratum)
  margin <- errors * qt((1 + level) / 2, timed_inference(fit)[[1]]$df)
  standard <- standard_distribution(fit)
  beyond <- function(z) 1 - survival::psurvreg(z, 0, 1, standard)
  table <- new_table(
    estimate = beyond(z),
    std_error = errors * ifelse(z > -Inf, survival::dsurvreg(z, 0, 1, standard), 0),
    conf_low = beyond(z + margin), conf_high = beyond(z - margin),
    cumulative_hazard = abs(log(beyond(z))), extrapolated = rep(times > last, nrow(rows$x))
  )
  on_timed_rows(table, rows, fit, data, newdata, list(time = times))
}

survreg_augment <- function(fit, data) {
  row_table(
    fit, data, time = stop_times(fit$y), observed = as.numeric(status_of(fit$y) > 0),
    linear_predictor = fit$linear.predictors, deviance_residual = residuals(fit$native, "deviance")
  )
}

tight_survreg <- function(fit) refit(fit, rel.tolerance = 1e-13, maxiter = 200)

survreg_parameters <- function(fit) {
  estimate <- c(coef(fit), log_scales(fit))
  covariance <- timed_covariance(fit, estimate)
  named_parameters(estimate, clustered_by(covariance, fit$model[["(cluster)"]]))
}

survreg_medians <- function(fit, newdata) {
  rows <- survreg_rows(fit, newdata)
  x <- rows$x[, !is.na(coef(fit)), drop = FALSE]
  eta <- function(values) drop(x %*% values[seq_len(ncol(x))]) + (rows$offset %||% 0)
  stratum <- survreg_lines(fit, rows, 1)$stratum
  middle <- survival::qsurvreg(0.5, 0, 1, standard_distribution(fit))
  inverse <- make.link(survreg_link(fit))$linkinv
  function(values) {
    scales <- exp(utils::tail(values, length(log_scales(fit))))
    inverse(eta(values) + middle * if (length(scales)) scales[stratum] else fit$scale)
  }
}

survreg_model <- like(
  coxph_model, fit = fit_survreg, solved = solved_survreg, describe = describe_timed,
  coefficients = survreg_coefficients, glance = survreg_glance, facts = plain_facts,
  augment = survreg_augment, predict = survreg_predict, survival = survreg_survival,
  criteria = survreg_criteria, link = survreg_link, tighten = tight_survreg, hazards = NULL,
  parameters = survreg_parameters, means = survreg_medians, term_tests = survreg_term_tests
)
