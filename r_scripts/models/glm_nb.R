# Negative binomial regression, through MASS::glm.nb.

fit_glm_nb <- function(call) {
  # glm.nb starts from a Poisson fit, which warns of every fractional count.
  attempt <- attempted(
    with_extremes_noted(call$link, without_warning("non-integer", as_called(call)))
  )
  raw <- attempt$value
  if (isTRUE(grepl("length of 'start'", attempt$failure))) as_attempted(attempt)
  settled <- !is.null(raw) && has_settled_theta(raw)
  if (settled || !repairing()) {
    return(glm_nb_fit(as_attempted(attempt), call))
  }
  frame <- frame_of_call(call, drop.unused.levels = TRUE)
  if (!any(frame[[1]] * frame_weights(frame) > 0)) {
    refuse("The outcome is zero in every row used. There is nothing to explain.")
  }
  require_varying_outcome(frame)
  # A limit that the user set is not ours to lift.
  best <- if (is.null(call$maxit)) glm_nb_by_profile(call, frame)
  if (!is.null(best) && !isTRUE(best$twologlik < raw$twologlik - 1e-6)) {
    fault <- repair_note("theta-search", attempt$failure %||% "did not converge")
    return(glm_fit(best, call, verdict = mended_verdict(fault)))
  }
  if (is.null(raw)) {
    refuse(
      "The fit ", attempt$failure, ". If the counts are not overdispersed, use glm() with ",
      'family="poisson". If you chose another link than the log, try the log link.'
    )
  }
  glm_nb_fit(raw, call)
}

has_settled_theta <- function(native) native$converged && is.null(native$th.warn)

glm_nb_fit <- function(native, call) {
  glm_fit(native, call, verdict = list(converged = has_settled_theta(native)))
}

# glm.nb's own steps in theta can overshoot and never return. A search over the profile likelihood
# cannot. NULL if it finds no maximum, as for counts that are not overdispersed.
glm_nb_by_profile <- function(call, frame) {
  y <- frame[[1]]
  if (any(y != round(y))) {
    return(NULL)
  }
  at <- function(log_theta) {
    fixed <- call_at_theta(call[names(call) != "epsilon"], exp(log_theta))
    fixed$control <- list(epsilon = 1e-12, maxit = 500)
    attempted(eval(fixed, globalenv()))$value
  }
  twice_log_lik <- function(log_theta, fit = at(log_theta)) {
    if (is.null(fit)) -1e300 else twice_negbin_log_lik(fit, exp(log_theta))
  }
  log_theta <- optimize(twice_log_lik, c(-10, 12), maximum = TRUE, tol = 1e-7)$maximum
  fit <- at(log_theta)
  if (log_theta < -9.9 || log_theta > 11 || !isTRUE(fit$converged)) {
    return(NULL)
  }
  with_theta(fit, exp(log_theta))
}

call_at_theta <- function(call, theta) {
  call[[1]] <- quote(glm)
  call$family <- do.call(MASS::negative.binomial, list(theta, link = call$link))
  call[names(call) != "link"]
}

# glm.nb would search for theta afresh, so glm() makes the object.
quick_glm_nb <- function(call) {
  frame <- frame_of_call(call, drop.unused.levels = TRUE)
  equation <- new_equation(attr(frame, "terms"), frame, eval(call$contrasts))
  problem_of <- function(weights) {
    rows <- list(y = frame[[1]], prior.weights = weights, offset = equation$offset)
    glm_nb_problem(rows, equation$x)
  }
  is_suited <- call$link == "log" && is_whole(frame[[1]])
  best <- if (is_suited) quick_maximum(problem_of, frame_weights(frame))
  if (is.null(best)) {
    return(NULL)
  }
  theta <- exp(utils::tail(best$target, 1))
  fixed <- `[[<-`(call_at_theta(call, theta), "start", utils::head(best$target, -1))
  native <- with_theta(as_called(fixed), theta)
  native$family <- with_fast_start(native$family)
  if (!anyNA(coef(native))) glm_nb_fit(native, call)
}

fit_glm_nb_fast <- function(call) quickly(quick_glm_nb(call), fit_glm_nb(call))

# What glm.nb adds to a glm at a given theta.
with_theta <- function(native, theta) {
  # With the rows' names, the jet's matrices would write out each of them.
  rows <- lapply(native[c("y", "fitted.values")], c, use.names = FALSE)
  jet <- count_jet(rows$y, log(rows$fitted.values), theta, 1:2, 2)
  native$theta <- theta
  native$SE.theta <- theta / sqrt(-sum(native$prior.weights * jet$second[, 4]))
  native$twologlik <- 2 * sum(native$prior.weights * jet$value)
  native$aic <- 2 * (native$rank + 1) - native$twologlik
  structure(native, class = union("negbin", class(native)))
}

twice_negbin_log_lik <- function(native, theta) {
  2 * sum(native$prior.weights * dnbinom(native$y, size = theta, mu = fitted(native), log = TRUE))
}

describe_glm_nb <- function(fit, data) {
  native <- fit$native
  if (is_repaired(fit)) {
    search <- "These numbers are from a search of the profile likelihood for its maximum in theta."
    warn_mended(fit$verdict$fault, search)
  }
  if (!is.null(native$th.warn)) {
    # Where theta only grows without bound, the coefficients are those of a valid Poisson fit.
    doubt(
      if (native$theta > 100 * mean(native$fitted.values)) "theta" else "unconverged",
      "theta did not converge, and ", signif(native$theta, 3), " is only where the fit stopped. ",
      'If it is huge, the counts are not overdispersed: use glm() with family="poisson". ',
      "Otherwise raise `maxit`, or try zeroinfl() or hurdle()."
    )
  }
  describe_glm(fit, data)
}

# The null model has a theta of its own, while R's null deviance keeps the fit's.
glm_nb_glance <- function(fit, data, covariance = NULL) {
  fit <- without_zero_weights(fit)
  native <- fit$native
  compared <- against_null(fit, refitted_null(fit), sum(fit$weights))
  if (!is.null(covariance)) compared <- utils::modifyList(compared, slopes_test(fit, covariance))
  new_table(
    rows_counted(fit$weights, data), compared, glm_deviances(native), own_criteria(fit),
    theta = native$theta, theta_std_error = native$SE.theta, glm_zero_totals(native),
    events_per_parameter = glm_events(native), iterations = native$iter,
    converged = has_settled_theta(native)
  )
}

glm_nb_subset_fitter <- function(fit, plan) {
  fit <- without_zero_weights(fit)
  refitting_subset_fitter(fit, plan, df = function(k) nobs(fit$native) - k + 1)
}

# As in R, the tests of one fit's terms keep its theta, while nested fits each have their own.
glm_nb_term_tests <- like(glm_term_tests, nested = refitted_nested)

glm_nb_model <- like(
  glm_model,
  fit = fit_glm_nb, describe = describe_glm_nb, glance = glm_nb_glance,
  term_tests = glm_nb_term_tests, subsets = glm_nb_subset_fitter, train = NULL,
  reference = glm_nb_reference
)

fast_glm_nb_model <- like(glm_nb_model, fit = fit_glm_nb_fast)

fixed_theta_model <- like(glm_model, reference = like(glm_reference, facts = link_facts))
