# Firth's logistic regression, through logistf::logistf.
#
# logistf() takes no subset, contrasts or proportions, so its fitting routine is given the model
# matrix. The covariance is logistf's unless the call has `pl = FALSE`, which asks for Wald's tests.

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
  rows <- (at + 1L) %/% 2L
  cases <- list2DF(list(y = 1 - at %% 2L, w = counts[at], o = offset[rows]))
  cases$x <- unname(x)[rows, , drop = FALSE]
  cases
}

# logistf's search for equal rows to merge changes no estimate, and costs as much as the fit.
logistf_control <- function(...) {
  load_logistf()
  logistf::logistf.control(collapse = FALSE, ...)
}

patient_steps <- list(maxit = 1000, maxstep = 1)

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
logistf_routine <- function() utils::getFromNamespace("logistf.fit", "logistf")

# Coefficients that are not `free` stay at zero, while the penalty remains that of all the columns.
logistf_fit <- function(cases, free = NULL, control = logistf_control()) {
  force(control)
  found <- logistf_routine()(
    cases$x, cases$y, cases$w, cases$o,
    control = control, modcontrol = logistf::logistf.mod.control(terms.fit = free)
  )
  list(
    coefficients = found$beta, errors = sqrt(diag(found$var)), loglik = found$loglik,
    iter = found$iter, converged = found$iter < control$maxit && !found$warning_prob
  )
}

# The estimates are indifferent to units and origins, but logistf's steps and stopping rule are not.
# The log-likelihood has the penalty of the `columns`, and `...` are logistf's tolerances.
rescaled_logistf_fit <- function(cases, free = NULL, columns = cases$x, ...) {
  rescaling <- sum(log(abs(diag(orthogonal_basis(columns)))))
  basis <- orthogonal_basis(cases$x)
  cases$x <- cases$x %*% basis
  found <- logistf_fit(as_non_events(cases), free, do.call(logistf_control, c(patient_steps, ...)))
  own <- list(coefficients = drop(basis %*% found$coefficients), loglik = found$loglik - rescaling)
  c(own, found[c("iter", "converged")])
}

# The confidence limits of the coefficients numbered in `columns`, a row for each.
logistf_limits <- function(cases, level, columns, steps = list()) {
  control <- do.call(logistf_control, steps)
  # After the whole model, logistf fits one without each column, for tests that are not read here.
  whole <- NULL
  whole_fit <- function(...) whole <<- whole %||% logistf_routine()(...)
  found <- do.call(calling_instead(logistf::logistf, logistf.fit = whole_fit), list(
    y ~ 0 + x + offset(o), cases,
    weights = quote(w), alpha = 1 - level, plconf = columns, control = control,
    plcontrol = do.call(logistf::logistpl.control, steps)
  ))
  limits <- cbind(found$ci.lower, found$ci.upper)[columns, , drop = FALSE]
  # Where its search fails, logistf gives the last value that it tried.
  if (length(steps)) limits[!abs(found$pl.conv[, c("lower, loglik", "upper, loglik")]) < 1e-4] <- NA
  limits
}

firth_estimates <- function(cases) {
  attempt <- attempted(logistf_fit(cases))
  if (isTRUE(attempt$value$converged) || !repairing()) {
    return(as_attempted(attempt))
  }
  fault <- attempt$failure %||% paste("stopped unconverged after", attempt$value$iter, "iterations")
  c(rescaled_logistf_fit(cases), list(fault = repair_note("firth-convergence", fault)))
}

# What `estimator` finds on the estimable columns, which are kept in `x`.
firth_on_columns <- function(x, y, weights, offset, estimator = firth_estimates) {
  estimable <- is_estimable(x[weights > 0, , drop = FALSE])
  if (!any(estimable)) refuse_formula("There is no coefficient to estimate.")
  estimate <- stats::setNames(rep(NA_real_, ncol(x)), colnames(x))
  x <- x[, estimable, drop = FALSE]
  found <- estimator(firth_cases(x, y, weights, offset))
  eta <- drop(x %*% found$coefficients) + offset
  found$coefficients <- replace(estimate, estimable, found$coefficients)
  c(found, list(x = x, y = y, offset = offset, eta = eta, mu = binomial()$linkinv(eta)))
}

fit_firth <- function(call, estimator = firth_estimates) {
  frame <- frame_of_call(call, drop.unused.levels = TRUE)
  x <- frame_matrix(frame, eval(call$contrasts))
  y <- frame[[1]]
  y <- if (is.matrix(y)) ifelse(rowSums(y) > 0, y[, 1] / rowSums(y), 0) else as.numeric(y)
  weights <- weights_with_trials(frame)
  own <- firth_on_columns(x, y, weights, model.offset(frame) %||% numeric(nrow(x)), estimator)
  own$interval <- if (isFALSE(call$pl)) "wald" else "profile"
  covariance <- firth_covariance(own$x, weights, own$mu, own$interval)
  terms <- attr(frame, "terms")
  native <- as_logistf(call, own, covariance, weights)
  new_fit(
    native, frame, terms, own$coefficients, covariance, Inf, compared_given = NULL,
    call = call, contrasts = attr(x, "contrasts"), family = binomial(),
    weights = weights, weights_mean = "cases", own = own,
    verdict = list(repaired = length(own$fault) > 0, fault = own$fault, converged = own$converged)
  )
}

# What logistf() makes of its routine's answer, without the tests and intervals, which need refits.
as_logistf <- function(call, own, covariance, weights) {
  structure(class = "logistf", list(
    call = call, method = "Penalized ML", coefficients = own$coefficients[colnames(own$x)],
    var = covariance, terms = colnames(own$x), loglik = c(full = own$loglik), n = sum(weights),
    linear.predictors = own$eta, predict = own$mu, modcontrol = logistf::logistf.mod.control()
  ))
}

# The inverse of X'WX. logistf adds each row's leverage to its weight.
firth_covariance <- function(x, weights, mu, interval) {
  decomposed <- function(weights) qr(x * sqrt(weights * mu * (1 - mu)), tol = 0)
  if (interval == "profile") weights <- weights + rowSums(qr.Q(decomposed(weights))^2)
  structure(chol2inv(qr.R(decomposed(weights))), dimnames = dimnames(x)[c(2, 2)])
}

describe_firth <- function(fit, data) {
  warn_aliased(fit$estimate)
  if (is_repaired(fit)) {
    warn_mended(
      fit$verdict$fault, "That can happen when a predictor is far from unit scale, or a fitted ",
      "probability rounds to 1. These numbers are from logistf's fit on rescaled predictors."
    )
  }
  if (!fit$verdict$converged) {
    remedy <- " iterations. Rescale or drop predictors."
    doubt("unconverged", "The fit did not converge in ", fit$own$iter, remedy)
  }
  describe_fit(fit, data)
}

cases_of_firth <- function(fit, x = fit$own$x, offset = fit$own$offset) {
  firth_cases(x, fit$own$y, fit$weights, offset)
}

# The penalized log-likelihood of the model that has only the estimable columns in `kept`.
firth_with_columns <- function(fit, kept) {
  c(firth_submodel(fit, list(list(x = fit$own$x[, kept, drop = FALSE], offset = fit$own$offset))))
}

# With "profile", the intervals and chi-square tests are logistf's, from the penalized likelihood.
firth_coefficients <- function(fit, level, interval = fit$own$interval) {
  errors <- sqrt(diag(firth_covariance(fit$own$x, fit$weights, fit$own$mu, interval)))
  if (interval == "profile") errors <- fit$own$errors %||% errors
  table <- wald_table(fit$estimate, with_aliased(errors, fit$estimate), level)
  if (interval == "profile") {
    limits <- firth_profile(fit, level)
    without <- vapply(-seq_along(errors), firth_with_columns, 0, fit = fit)
    table[!is.na(fit$estimate), ] <- with_penalized_tests(
      table[!is.na(fit$estimate), ], fit$own$loglik, without, limits
    )
  }
  table
}

# `without` has the penalized log-likelihood of the model that lacks each coefficient.
with_penalized_tests <- function(table, log_lik, without, limits) {
  tests <- likelihood_ratio(log_lik, without, rep(1, length(without)))[c("statistic", "p_value")]
  replace(table, c(names(tests), "conf_low", "conf_high"), c(tests, list(limits[, 1], limits[, 2])))
}

firth_profile <- function(fit, level) {
  cases <- cases_of_firth(fit)
  columns <- seq_len(ncol(cases$x))
  attempt <- attempted(logistf_limits(cases, level, columns))
  if (!repairing() || is.null(attempt$error) && !length(attempt$warnings)) {
    return(as_attempted(attempt))
  }
  fault <- repair_note(
    "firth-convergence",
    "logistf's search for the confidence limits did not converge, so it was run on rescaled ",
    "predictors."
  )
  mended(suppressWarnings(as_attempted(attempt)), rescaled_profile(cases, level), fault)
}

# An orthogonal basis only rescales the coefficient of the last column.
rescaled_profile <- function(cases, level) {
  columns <- seq_len(ncol(cases$x))
  last <- length(columns)
  limits <- t(vapply(columns, function(j) {
    x <- cases$x[, c(columns[-j], j), drop = FALSE]
    basis <- orthogonal_basis(x)
    cases$x <- x %*% basis
    found <- suppressWarnings(logistf_limits(as_non_events(cases), level, last, patient_steps))
    basis[last, last] * if (basis[last, last] > 0) found else rev(found)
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
  cases <- cases_of_firth(fit, offset = offset)
  free <- match(colnames(inner), colnames(fit$own$x))
  is_subset <- length(free) == ncol(inner) && !anyNA(free) && all(fit$own$x[, free] == inner)
  is_tried <- is_subset && !is_repaired(fit)
  found <- raw <- if (is_tried) attempted(logistf_fit(cases, if (length(free)) free else 0))$value
  if (is.null(raw) || !raw$converged && repairing()) {
    within <- cases_of_firth(fit, cbind(inner, fit$own$x), offset)
    within$x <- within$x[, is_estimable(within$x), drop = FALSE]
    found <- rescaled_logistf_fit(within, if (ncol(inner)) seq_len(ncol(inner)) else 0, cases$x)
    if (is_tried && !isTRUE(abs(found$loglik - raw$loglik) < 1e-7)) {
      warn_repair(
        "firth-convergence",
        "logistf did not converge on a smaller model, so its predictors were rescaled."
      )
    }
  }
  if (!found$converged) {
    warn("A smaller model did not converge, so its test cannot be trusted. Use fewer predictors.")
  }
  structure(found$loglik, df = ncol(inner), penalized = TRUE)
}

firth_deviances <- function(fit, mu = fit$own$mu) binomial()$dev.resids(fit$own$y, mu, fit$weights)

firth_glance <- function(fit, data) {
  rank <- ncol(fit$own$x)
  test_of <- function(kept, df) likelihood_ratio(fit$own$loglik, firth_with_columns(fit, kept), df)
  test <- if (attr(fit$terms, "intercept")) {
    test_of(1, rank - 1)
  } else {
    fault <- repair_note(
      "firth-null-model",
      "without an intercept, logistf's null model keeps the first coefficient. This one has none."
    )
    mended(test_of(1, rank), test_of(0, rank), fault)
  }
  events <- sum(fit$weights * fit$own$y)
  events <- events_per_slope(min(events, sum(fit$weights) - events), count_slopes(fit$estimate))
  new_table(
    rows_counted(fit$weights, data), n_cases = sum(fit$weights), test,
    penalized_log_lik = fit$own$loglik, deviance = sum(firth_deviances(fit)),
    df_residual = as.integer(sum(row_counts(fit)) - rank), events_per_parameter = events,
    iterations = fit$own$iter, converged = fit$verdict$converged
  )
}

firth_augment <- function(fit, data) {
  own <- fit$own
  residual <- own$y - own$mu
  row_table(
    fit, data, observed = own$y, fitted = own$mu, linear_predictor = own$eta, residual = residual,
    deviance_residual = sign(residual) * sqrt(pmax(firth_deviances(fit), 0)),
    pearson_residual = residual * sqrt(fit$weights / fit$family$variance(own$mu))
  )
}

firth_summary_text <- function(fit) {
  table <- stats::na.omit(firth_coefficients(fit, 0.95))
  if (fit$own$interval == "wald") {
    return(printed(firth_wald_summary(fit, table)))
  }
  test <- firth_glance(fit, fit$frame)
  shown <- utils::modifyList(fit$native, list(
    ci.lower = table$conf_low, ci.upper = table$conf_high, prob = table$p_value, alpha = 0.05,
    method.ci = rep("Profile Likelihood", nrow(table)), df = test$df,
    loglik = fit$own$loglik - c(full = 0, null = test$statistic / 2)
  ))
  paste(utils::capture.output(invisible(summary(shown))), collapse = "\n")
}

# What summary.glm() would find at Firth's estimates.
firth_wald_summary <- function(fit, table) {
  own <- fit$own
  rows <- sum(fit$weights > 0)
  intercept <- attr(fit$terms, "intercept")
  share <- (sum(fit$weights * own$y) + 0.5) / (sum(fit$weights) + 1)
  null <- if (intercept) share else plogis(own$offset)
  trials <- if (is.matrix(fit$frame[[1]])) rowSums(fit$frame[[1]]) else 1
  coefficients <- as.matrix(table[c("estimate", "std_error", "statistic", "p_value")])
  dimnames(coefficients) <- list(table$term, c("Estimate", "Std. Error", "z value", "Pr(>|z|)"))
  structure(class = "summary.glm", list(
    call = fit$call, family = fit$family, coefficients = coefficients, dispersion = 1,
    aliased = is.na(fit$estimate), df.null = rows - intercept, iter = own$iter,
    deviance = sum(firth_deviances(fit)), null.deviance = sum(firth_deviances(fit, null)),
    df = c(nrow(table), rows - nrow(table), length(fit$estimate)), df.residual = rows - nrow(table),
    na.action = attr(fit$frame, "na.action"),
    aic = fit$family$aic(own$y, trials, own$mu, fit$weights) + 2 * nrow(table)
  ))
}

# The same table of the object that logistf() itself gives, whose tests keep only their p-values.
logistf_coefficients <- function(native, level, interval) {
  x <- model.matrix(native$formula, native$model)
  if (interval == "wald") {
    mu <- binomial()$linkinv(drop(x %*% coef(native)) + (model.offset(native$model) %||% 0))
    covariance <- firth_covariance(x, frame_weights(native$model), mu, interval)
    return(wald_table(coef(native), sqrt(diag(covariance)), level))
  }
  table <- wald_table(coef(native), sqrt(diag(vcov(native))), level)
  without <- vapply(seq_len(ncol(x)), function(j) logistf::logistftest(native, j)$loglik[[2]], 0)
  limits <- unname(cbind(native$ci.lower, native$ci.upper))
  with_penalized_tests(table, native$loglik[["full"]], without, limits)
}

# emmeans tests a logistf fit by t.
firth_grid_arguments <- function(fit, data, ...) {
  n <- if (repairing() && counts_cases(fit)) sum(row_counts(fit)) else nrow(fit$frame)
  for (name in if (!repairing()) ordered_factors(fit)) {
    k <- nlevels(fit$frame[[name]])
    fit$contrasts[[name]] <- `colnames<-`(contr.treatment(k), colnames(contr.poly(k)))
  }
  df <- if (fit$own$interval == "profile") n - ncol(fit$own$x)
  c(linear_grid_arguments(fit, data), df = df)
}

ordered_factors <- function(fit) {
  polynomial <- vapply(fit$contrasts, identical, NA, "contr.poly")
  intersect(names(Filter(is.ordered, fit$frame)), names(which(polynomial)))
}

# logistf keeps no contrasts, and emmeans' grid has no ordered factor.
firth_grid_faults <- function(fit, ...) {
  if (length(ordered_factors(fit))) {
    repair_note(
      "emmeans-firth-contrasts",
      "emmeans would multiply dummy variables by an ordered factor's polynomial coefficients."
    )
  }
}

train_firth <- function(fit, x, y, offset, rows) {
  c(firth_on_columns(x, y, rep(1, length(y)), offset), linkinv = fit$family$linkinv)
}

firth_facts <- function(fit) link_facts(fit, "firth")

tight_firth <- function(fit) {
  fit_firth(fit$call, function(cases) {
    found <- rescaled_logistf_fit(cases, lconv = 1e-10, gconv = 1e-10, xconv = 1e-11)
    replace(found, "converged", TRUE)
  })
}

firth_nested <- function(...) refitted_nested(..., within_largest = TRUE)

firth_model <- like(
  linear_model,
  fit = fit_firth, describe = describe_firth, coefficients = firth_coefficients,
  glance = firth_glance, summary = firth_summary_text, augment = firth_augment,
  ready = for_new_data_and_offset,
  term_tests = like(refitted_term_tests, nested = firth_nested, submodel = firth_submodel),
  criteria = NULL, grid = list(arguments = firth_grid_arguments, faults = firth_grid_faults),
  train = train_firth,
  reference = like(plain_reference, facts = firth_facts, tighten = tight_firth)
)
