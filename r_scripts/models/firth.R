# Firth's logistic regression, through logistf::logistf.
#
# It runs as the `method` of glm(), for logistf's own object takes no subset or contrasts and
# predicts without the offset. The covariance is then glm's: the inverse of X'WX at the estimates.

# logistf brings in formula.tools, whose as.character() of a formula breaks other packages.
load_logistf <- function() {
  loadNamespace("logistf")
  methods <- get(".__S3MethodsTable__.", baseenv())
  rm(list = intersect("as.character.formula", names(methods)), envir = methods)
}

# logistf takes only 0 and 1, so a proportion becomes two weighted rows.
firth_cases <- function(x, y, weights, offset) {
  counts <- rbind(weights * (1 - y), weights * y)
  at <- which(counts > 0, useNames = FALSE)
  rows <- (at + 1) %/% 2
  cases <- list2DF(list(y = 1 - at %% 2, w = counts[at], o = offset[rows]))
  cases$x <- unname(x)[rows, , drop = FALSE]
  cases
}

# logistf's search for equal rows to merge changes no estimate, and costs as much as the fit.
logistf_control <- function(is_patient) {
  load_logistf()
  if (is_patient) {
    logistf::logistf.control(maxit = 1000, maxstep = 1, collapse = FALSE)
  } else {
    logistf::logistf.control(collapse = FALSE)
  }
}

# The routine within logistf(), which would build a second model frame and fit the null model too.
# Coefficients that are not `free` stay at zero, while the penalty remains that of all of `x`.
logistf_fit <- function(cases, x = cases$x, is_patient = FALSE, free = NULL) {
  control <- logistf_control(is_patient)
  fit <- utils::getFromNamespace("logistf.fit", "logistf")(
    x, cases$y, cases$w, cases$o,
    control = control, modcontrol = logistf::logistf.mod.control(terms.fit = free)
  )
  converged <- fit$iter < control$maxit
  list(coefficients = fit$beta, loglik = fit$loglik, iter = fit$iter, converged = converged)
}

run_logistf <- function(cases, x, pl = FALSE, ...) {
  load_logistf()
  cases$x <- x
  do.call(logistf::logistf, list(y ~ 0 + x + offset(o), cases, pl = pl, weights = quote(w), ...))
}

# The limits of the coefficients numbered in `columns`, a row for each.
logistf_limits <- function(cases, x, level, columns, is_patient = FALSE) {
  fit <- run_logistf(
    cases, x,
    pl = TRUE, alpha = 1 - level, plconf = columns, control = logistf_control(is_patient),
    plcontrol = do.call(logistf::logistpl.control, list(maxit = 1000, maxstep = 1)[is_patient])
  )
  cbind(fit$ci.lower, fit$ci.upper)[columns, , drop = FALSE]
}

# The penalty is indifferent to units and origins, but logistf's steps and stopping rule are not.
firth_estimates <- function(cases, repair) {
  attempt <- attempted(logistf_fit(cases))
  if (isTRUE(attempt$value$converged) || !repair) {
    return(as_attempted(attempt))
  }
  white <- whitening(cases$x)
  fit <- logistf_fit(cases, cases$x %*% white, is_patient = TRUE)
  fit$coefficients <- drop(white %*% fit$coefficients)
  fit$loglik <- fit$loglik - sum(log(abs(diag(white))))
  fit$fault <- attempt$failure %||% "did not converge in its 25 iterations"
  fit
}

# What glm.fit() returns, at Firth's estimates.
firth_method <- function(x, y, weights, offset, family, control, intercept, ...) {
  stopifnot(nrow(x) > 0)
  weights <- weights %||% rep(1, NROW(y))
  offset <- offset %||% numeric(NROW(y))
  trials <- if (NCOL(y) == 2) rowSums(y) else rep(1, NROW(y))
  y <- if (NCOL(y) == 2) ifelse(trials > 0, y[, 1] / trials, 0) else y + 0
  weights <- weights * trials
  used <- weights > 0
  estimable <- is_estimable(x[used, , drop = FALSE])
  if (!any(estimable)) refuse("There is no coefficient to estimate.", kind = "formula")
  kept <- x[, estimable, drop = FALSE]
  found <- firth_estimates(firth_cases(kept, y, weights, offset), control$repair)
  coefficients <- stats::setNames(rep(NA_real_, ncol(x)), colnames(x))
  coefficients[estimable] <- found$coefficients
  eta <- drop(kept %*% found$coefficients) + offset
  mu <- family$linkinv(eta)
  working <- weights * family$mu.eta(eta)
  pivot <- order(!estimable)
  decomposition <- qr((x[, pivot, drop = FALSE] * sqrt(working))[used, , drop = FALSE], tol = 0)
  decomposition[c("rank", "pivot", "tol")] <- list(sum(estimable), pivot, 1e-10)
  deviance <- function(mu) sum(family$dev.resids(y, mu, weights))
  null <- if (intercept) (sum(weights * y) + 0.5) / (sum(weights) + 1) else family$linkinv(offset)
  list(
    coefficients = coefficients, residuals = (y - mu) / family$mu.eta(eta), fitted.values = mu,
    rank = sum(estimable), qr = decomposition, family = family, linear.predictors = eta,
    deviance = deviance(mu), null.deviance = deviance(null),
    aic = family$aic(y, trials, mu, weights) + 2 * sum(estimable),
    iter = found$iter[[1]], weights = working, prior.weights = weights,
    df.residual = sum(used) - sum(estimable), df.null = sum(used) - intercept, y = y,
    converged = found$converged, boundary = FALSE,
    penalized = found$loglik[[1]], fault = found$fault, repaired = !is.null(found$fault)
  )
}

describe_firth <- function(fit, data) {
  note_aliased(coef(fit))
  if (fit$repaired) {
    note(
      "Repaired: logistf's default call ", fit$fault, ", as it can when a predictor is far from ",
      "unit scale. These numbers are from its fit on rescaled predictors, turned back. Pass ",
      "repair=False for R's raw answer."
    )
  }
  if (!fit$converged) {
    note("The fit did not converge in ", fit$iter, " iterations. Rescale or drop predictors.")
  }
  describe_fit(fit, data)
}

cases_of_firth <- function(fit, offset = fit$offset) {
  x <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]
  firth_cases(x, fit$y, fit$prior.weights, offset %||% numeric(nrow(x)))
}

# With `profile`, the limits and the tests are logistf's, from the penalized likelihood.
firth_coefficients <- function(fit, level, profile = FALSE) {
  table <- glm_coefficients(fit, level)
  if (profile) {
    profiled <- firth_profile(cases_of_firth(fit), level, fit$control$repair)
    estimable <- !is.na(table$estimate)
    table[estimable, c("conf_low", "conf_high")] <- profiled
    x <- model.matrix(fit)
    without <- vapply(which(estimable), function(j) {
      kept <- x[, estimable & seq_along(estimable) != j, drop = FALSE]
      c(firth_submodel(fit, list(list(x = kept, offset = fit$offset))))
    }, 0)
    test <- likelihood_ratio(fit$penalized, without, rep(1, length(without)))
    table$statistic[estimable] <- test$statistic
    table$p_value[estimable] <- test$p_value
  }
  table
}

firth_profile <- function(cases, level, repair) {
  columns <- seq_len(ncol(cases$x))
  attempt <- attempted(logistf_limits(cases, cases$x, level, columns))
  if (!repair || is.null(attempt$error) && !length(attempt$warnings)) {
    return(as_attempted(attempt))
  }
  # Whitening only rescales the coefficient of the last column.
  last <- length(columns)
  t(vapply(columns, function(j) {
    x <- cases$x[, c(columns[-j], j), drop = FALSE]
    white <- whitening(x)
    sort(white[last, last] * logistf_limits(cases, x %*% white, level, last, is_patient = TRUE))
  }, c(0, 0)))
}

# The penalized log-likelihood of a model within the fit, under the penalty of the whole fit.
firth_submodel <- function(fit, equations) {
  inner <- equations[[1]]$x
  offset <- equations[[1]]$offset %||% numeric(nrow(inner))
  own <- cases_of_firth(fit, offset)
  cases <- firth_cases(cbind(inner, model.matrix(fit)), fit$y, fit$prior.weights, offset)
  x <- cases$x[, is_estimable(cases$x), drop = FALSE]
  x <- x %*% whitening(x)
  value <- if (ncol(inner)) {
    within <- logistf_fit(cases, x, is_patient = TRUE, free = seq_len(ncol(inner)))
    if (!within$converged) note("A smaller model did not converge, so its test cannot be trusted.")
    within$loglik
  } else {
    p <- plogis(cases$o)
    sum(cases$w * dbinom(cases$y, 1, p, log = TRUE)) +
      c(determinant(crossprod(x * sqrt(cases$w * p * (1 - p))))$modulus) / 2
  }
  structure(value - sum(log(abs(diag(whitening(own$x))))), df = ncol(inner), penalized = TRUE)
}

firth_glance <- function(fit, data) {
  intercept <- matrix(1, length(fit$y), attr(fit$terms, "intercept"))
  null <- c(firth_submodel(fit, list(list(x = intercept, offset = fit$offset))))
  do.call(new_table, c(
    rows_counted(fit$prior.weights, data),
    likelihood_ratio(fit$penalized, null, fit$df.null - fit$df.residual),
    list(penalized_log_lik = fit$penalized),
    list(deviance = fit$deviance, df_residual = fit$df.residual),
    list(events_per_parameter = glm_events(fit), iterations = fit$iter, converged = fit$converged)
  ))
}
