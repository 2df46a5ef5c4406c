# Firth's logistic regression, through logistf::logistf.
#
# It runs as the `method` of glm(), for logistf's own object takes no subset or contrasts and
# predicts without the offset. The covariance is logistf's unless the fit's `interval` is "wald".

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

# logistf gives up once a probability rounds to 1, as it does at a logit of 37, but goes on to -709.
# An event has the likelihood and the information of a non-event at the opposite logit.
as_non_events <- function(cases) {
  sign <- 1 - 2 * cases$y
  cases$x <- sign * cases$x
  cases$o <- sign * cases$o
  cases$y <- 0
  cases
}

# The routine within logistf(), which would build a second model frame and fit the null model too.
# Coefficients that are not `free` stay at zero, while the penalty remains that of all of `x`.
logistf_fit <- function(cases, x = cases$x, is_patient = FALSE, free = NULL) {
  control <- logistf_control(is_patient)
  cases$x <- x
  if (is_patient) cases <- as_non_events(cases)
  fit <- utils::getFromNamespace("logistf.fit", "logistf")(
    cases$x, cases$y, cases$w, cases$o,
    control = control, modcontrol = logistf::logistf.mod.control(terms.fit = free)
  )
  converged <- fit$iter < control$maxit && !fit$warning_prob
  list(
    coefficients = fit$beta, errors = sqrt(diag(fit$var)), loglik = fit$loglik, iter = fit$iter,
    converged = converged
  )
}

run_logistf <- function(cases, x, pl = FALSE, ...) {
  load_logistf()
  cases$x <- x
  do.call(logistf::logistf, list(y ~ 0 + x + offset(o), cases, pl = pl, weights = quote(w), ...))
}

# The limits of the coefficients numbered in `columns`, a row for each.
logistf_limits <- function(cases, x, level, columns, is_patient = FALSE) {
  cases$x <- x
  if (is_patient) cases <- as_non_events(cases)
  fit <- run_logistf(
    cases, cases$x,
    pl = TRUE, alpha = 1 - level, plconf = columns, control = logistf_control(is_patient),
    plcontrol = do.call(logistf::logistpl.control, list(maxit = 1000, maxstep = 1)[is_patient])
  )
  limits <- cbind(fit$ci.lower, fit$ci.upper)[columns, , drop = FALSE]
  # Where its search fails, logistf gives the last value that it tried.
  if (is_patient) limits[!abs(fit$pl.conv[, c("lower, loglik", "upper, loglik")]) < 1e-4] <- NA
  limits
}

# The penalty is indifferent to units and origins, but logistf's steps and stopping rule are not.
firth_estimates <- function(cases) {
  attempt <- attempted(logistf_fit(cases))
  if (isTRUE(attempt$value$converged) || !repairing()) {
    return(as_attempted(attempt))
  }
  white <- orthogonal_basis(cases$x)
  fit <- logistf_fit(cases, cases$x %*% white, is_patient = TRUE)
  fit$coefficients <- drop(white %*% fit$coefficients)
  fit$errors <- NULL
  fit$loglik <- fit$loglik - sum(log(abs(diag(white))))
  fault <- attempt$failure %||% paste("stopped unconverged after", attempt$value$iter, "iterations")
  fit$fault <- repair_note("firth-convergence", fault)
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
  if (!any(estimable)) refuse_formula("There is no coefficient to estimate.")
  kept <- x[, estimable, drop = FALSE]
  found <- firth_estimates(firth_cases(kept, y, weights, offset))
  coefficients <- stats::setNames(rep(NA_real_, ncol(x)), colnames(x))
  coefficients[estimable] <- found$coefficients
  eta <- drop(kept %*% found$coefficients) + offset
  mu <- family$linkinv(eta)
  working <- firth_weights(kept, weights, mu, control$interval)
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
    penalized = found$loglik[[1]], fault = found$fault, repaired = !is.null(found$fault),
    logistf_errors = found$errors
  )
}

# The W of the covariance, the inverse of X'WX. logistf adds each row's leverage to its weight.
firth_weights <- function(x, weights, mu, interval) {
  variance <- mu * (1 - mu)
  if (interval == "profile") {
    weights <- weights + rowSums(qr.Q(qr(x * sqrt(weights * variance), tol = 0))^2)
  }
  weights * variance
}

describe_firth <- function(fit, data) {
  note_aliased(coef(fit))
  if (fit$repaired) {
    note_mended(
      fit$fault, "That can happen when a predictor is far from unit scale, or a fitted ",
      "probability rounds to 1. These numbers are from logistf's fit on rescaled predictors."
    )
  }
  if (!fit$converged) {
    remedy <- " iterations. Rescale or drop predictors."
    doubt("unconverged", "The fit did not converge in ", fit$iter, remedy)
  }
  describe_fit(fit, data)
}

cases_of_firth <- function(fit, offset = fit$offset) {
  x <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]
  firth_cases(x, fit$y, fit$prior.weights, offset %||% numeric(nrow(x)))
}

# With "profile", the limits and the chi-square tests are logistf's, from the penalized likelihood.
firth_coefficients <- function(fit, level, interval = fit$control$interval) {
  estimable <- !is.na(coef(fit))
  x <- model.matrix(fit)[, estimable, drop = FALSE]
  root <- sqrt(firth_weights(x, fit$prior.weights, fit$fitted.values, interval))
  errors <- sqrt(diag(chol2inv(qr.R(qr(x * root, tol = 0)))))
  if (interval == "profile") errors <- fit$logistf_errors %||% errors
  table <- wald_table(coef(fit), with_aliased(errors, coef(fit)), level)
  if (interval == "profile") {
    table[estimable, c("conf_low", "conf_high")] <- firth_profile(fit, level)
    without <- vapply(seq_len(ncol(x)), function(j) {
      c(firth_submodel(fit, list(list(x = x[, -j, drop = FALSE], offset = fit$offset))))
    }, 0)
    test <- likelihood_ratio(fit$penalized, without, rep(1, length(without)))
    table$statistic[estimable] <- test$statistic
    table$p_value[estimable] <- test$p_value
  }
  table
}

firth_profile <- function(fit, level) {
  cases <- cases_of_firth(fit)
  columns <- seq_len(ncol(cases$x))
  attempt <- attempted(logistf_limits(cases, cases$x, level, columns))
  if (!repairing() || is.null(attempt$error) && !length(attempt$warnings)) {
    return(as_attempted(attempt))
  }
  fault <- repair_note(
    "firth-convergence",
    "logistf's search for the limits did not converge, so it was run on rescaled predictors."
  )
  mended(suppressWarnings(as_attempted(attempt)), rescaled_profile(cases, level), fault)
}

# Whitening only rescales the coefficient of the last column.
rescaled_profile <- function(cases, level) {
  columns <- seq_len(ncol(cases$x))
  last <- length(columns)
  limits <- t(vapply(columns, function(j) {
    x <- cases$x[, c(columns[-j], j), drop = FALSE]
    white <- orthogonal_basis(x)
    found <- suppressWarnings(logistf_limits(cases, x %*% white, level, last, is_patient = TRUE))
    white[last, last] * if (white[last, last] > 0) found else rev(found)
  }, c(0, 0)))
  if (anyNA(limits)) {
    note(
      "Some confidence limits are missing: they lie so far out that logistf's search cannot reach ",
      "them, as happens when a numeric predictor separates the classes. The tests are not affected."
    )
  }
  limits
}

# The penalized log-likelihood of a model within the fit, under the penalty of the whole fit.
firth_submodel <- function(fit, equations) {
  inner <- equations[[1]]$x
  offset <- equations[[1]]$offset %||% numeric(nrow(inner))
  cases <- cases_of_firth(fit, offset)
  own <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]
  free <- match(colnames(inner), colnames(own))
  is_subset <- length(free) == ncol(inner) && !anyNA(free) && all(own[, free] == inner)
  raw <- if (is_subset && !fit$repaired) {
    attempted(logistf_fit(cases, free = if (length(free)) free else 0))$value
  }
  value <- raw$loglik
  if (is.null(raw) || !raw$converged && repairing()) {
    value <- rescaled_submodel(fit, inner, offset) - sum(log(abs(diag(orthogonal_basis(cases$x)))))
    if (is_subset && !fit$repaired && !isTRUE(abs(value - raw$loglik) < 1e-7)) {
      note_repair(
        "firth-convergence",
        "logistf did not converge on a smaller model, so its predictors were rescaled."
      )
    }
  } else if (!raw$converged) {
    note_unconverged_submodel()
  }
  structure(value, df = ncol(inner), penalized = TRUE)
}

rescaled_submodel <- function(fit, inner, offset) {
  cases <- firth_cases(cbind(inner, model.matrix(fit)), fit$y, fit$prior.weights, offset)
  x <- cases$x[, is_estimable(cases$x), drop = FALSE]
  free <- if (ncol(inner)) seq_len(ncol(inner)) else 0
  within <- logistf_fit(cases, x %*% orthogonal_basis(x), is_patient = TRUE, free = free)
  if (!within$converged) note_unconverged_submodel()
  within$loglik
}

note_unconverged_submodel <- function() {
  note("A smaller model did not converge, so its test cannot be trusted.")
}

firth_glance <- function(fit, data) {
  x <- model.matrix(fit)
  test_of <- function(kept, df) {
    null <- firth_submodel(fit, list(list(x = x[, kept, drop = FALSE], offset = fit$offset)))
    likelihood_ratio(fit$penalized, c(null), df)
  }
  test <- if (attr(fit$terms, "intercept")) {
    test_of(1, fit$rank - 1)
  } else {
    fault <- repair_note(
      "firth-null-model",
      "without an intercept, logistf's null model keeps the first slope. This one has none."
    )
    mended(test_of(1, fit$rank), test_of(0, fit$rank), fault)
  }
  new_table(
    rows_counted(fit$prior.weights, data), n_cases = sum(fit$prior.weights), test,
    penalized_log_lik = fit$penalized, deviance = fit$deviance,
    df_residual = as.integer(sum(row_counts(fit) * (fit$prior.weights > 0)) - fit$rank),
    events_per_parameter = glm_events(fit), iterations = fit$iter, converged = fit$converged
  )
}

# summary.glm() would print z tests, so these numbers are put in the shape that logistf prints.
firth_summary_text <- function(fit) {
  if (fit$control$interval == "wald") {
    return(summary_text(fit))
  }
  load_logistf()
  table <- stats::na.omit(firth_coefficients(fit, 0.95))
  test <- firth_glance(fit, fit$model)
  shown <- structure(class = "logistf", list(
    call = fit$call, method = "Penalized ML", coefficients = setNames(table$estimate, table$term),
    var = vcov(fit, complete = FALSE), ci.lower = table$conf_low, ci.upper = table$conf_high,
    prob = table$p_value, alpha = 0.05, method.ci = rep("Profile Likelihood", nrow(table)),
    loglik = fit$penalized - c(full = 0, null = test$statistic / 2), df = test$df, n = test$n_cases,
    terms = table$term, modcontrol = logistf::logistf.mod.control()
  ))
  paste(utils::capture.output(invisible(summary(shown))), collapse = "\n")
}

# The same table of logistf's own object, whose tests keep only their p-values.
logistf_coefficients <- function(fit, level, interval) {
  x <- model.matrix(fit$formula, fit$model)
  weights <- frame_weights(fit$model)
  if (interval == "wald") {
    mu <- binomial()$linkinv(drop(x %*% coef(fit)) + (model.offset(fit$model) %||% 0))
    root <- sqrt(firth_weights(x, weights, mu, interval))
    return(wald_table(coef(fit), sqrt(diag(chol2inv(qr.R(qr(x * root, tol = 0))))), level))
  }
  table <- wald_table(coef(fit), sqrt(diag(vcov(fit))), level)
  without <- vapply(seq_len(ncol(x)), function(j) logistf::logistftest(fit, j)$loglik[[2]], 0)
  test <- likelihood_ratio(fit$loglik[["full"]], without, rep(1, ncol(x)))
  table[c("statistic", "p_value")] <- test[c("statistic", "p_value")]
  table[c("conf_low", "conf_high")] <- list(unname(fit$ci.lower), unname(fit$ci.upper))
  table
}

# emmeans tests a logistf fit by t.
firth_grid <- function(fit, data, ...) {
  counts <- row_counts(fit)
  n <- if (repairing() && counts_cases(fit)) sum(counts) else length(counts)
  for (name in if (!repairing()) ordered_factors(fit)) {
    k <- nlevels(fit$model[[name]])
    fit$contrasts[[name]] <- `colnames<-`(contr.treatment(k), colnames(contr.poly(k)))
  }
  c(plain_grid(fit, data), if (fit$control$interval == "profile") list(df = n - fit$rank))
}

ordered_factors <- function(fit) {
  polynomial <- vapply(fit$contrasts, identical, NA, "contr.poly")
  intersect(names(Filter(is.ordered, fit$model)), names(which(polynomial)))
}

# logistf keeps no contrasts, and emmeans' grid has no ordered factor.
firth_grid_faults <- function(fit, ...) {
  if (length(ordered_factors(fit))) {
    repair_note(
      "emmeans-firth-contrasts",
      "emmeans would multiply dummies by an ordered factor's polynomial coefficients."
    )
  }
}

firth_facts <- function(fit) link_facts(fit, "firth")

firth_nested <- function(...) refitted_nested(..., within_largest = TRUE)

firth_term_tests <- like(refitted_term_tests, nested = firth_nested)

firth_model <- list(
  fit = as_called, describe = describe_firth, coefficients = firth_coefficients,
  glance = firth_glance, summary = firth_summary_text, inference = glm_inference,
  facts = firth_facts,
  frame = model.frame, terms = own_terms, equations = one_equation, ready = for_new_data_and_offset,
  augment = glm_augment, predict = glm_predict, weights_mean = as_cases,
  term_tests = firth_term_tests, submodel = firth_submodel, grid = firth_grid,
  grid_faults = firth_grid_faults,
  slope_covariance = own_slope_covariance, vif = car_vif, train = train_fold, tighten = tight_firth,
  parameters = glm_inference, means = linear_means, joint_df = by_chi_square
)
