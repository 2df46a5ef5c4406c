# Negative binomial regression, through MASS::glm.nb.

fit_glm_nb <- function(call) {
  # glm.nb starts from a Poisson fit, which warns of every fractional count.
  attempt <- attempted(without_warning("non-integer", eval(call, globalenv())))
  fit <- attempt$value
  if (isTRUE(grepl("length of 'start'", attempt$failure))) as_attempted(attempt)
  settled <- !is.null(fit) && fit$converged && is.null(fit$th.warn)
  if (settled || !repairing()) {
    return(as_attempted(attempt))
  }
  frame <- frame_of_call(call, drop.unused.levels = TRUE)
  if (!any(frame[[1]] * frame_weights(frame) > 0)) {
    refuse("The outcome is zero in every row used. There is nothing to explain.")
  }
  require_varying_outcome(frame)
  # A limit that the user set is not ours to lift.
  best <- if (is.null(call$maxit)) glm_nb_by_profile(call, frame)
  if (!is.null(best) && !isTRUE(best$twologlik < fit$twologlik - 1e-6)) {
    fault <- repair_note("theta-search", attempt$failure %||% "did not converge")
    best[c("repaired", "fault", "shortfall")] <- list(TRUE, fault, Inf)
    return(best)
  }
  if (is.null(fit)) {
    refuse(
      "The fit ", attempt$failure, ". If the counts vary no more than a Poisson's, use glm() ",
      'with family="poisson"; if the link is not the log, try that.'
    )
  }
  fit
}

# glm.nb's own steps in theta can overshoot and never return. A search over the profile likelihood
# cannot. NULL if it finds no maximum, as for counts that are not overdispersed.
glm_nb_by_profile <- function(call, frame) {
  y <- frame[[1]]
  weights <- frame_weights(frame)
  if (any(y != round(y))) {
    return(NULL)
  }
  at <- function(log_theta) {
    fixed <- call[!names(call) %in% c("link", "epsilon")]
    fixed[[1]] <- quote(glm)
    fixed$family <- do.call(MASS::negative.binomial, list(exp(log_theta), link = call$link))
    fixed$control <- list(epsilon = 1e-12, maxit = 500)
    attempted(eval(fixed, globalenv()))$value
  }
  twice_log_lik <- function(log_theta, fit = at(log_theta)) {
    if (is.null(fit)) {
      return(-1e300)
    }
    2 * sum(weights * dnbinom(y, size = exp(log_theta), mu = fitted(fit), log = TRUE))
  }
  log_theta <- optimize(twice_log_lik, c(-10, 12), maximum = TRUE, tol = 1e-7)$maximum
  fit <- at(log_theta)
  if (log_theta < -9.9 || log_theta > 11 || !isTRUE(fit$converged)) {
    return(NULL)
  }
  jet <- count_jet(y, log(fitted(fit)), exp(log_theta), 1:2, 2)
  fit$theta <- exp(log_theta)
  fit$SE.theta <- fit$theta / sqrt(-sum(weights * jet$second[, 4]))
  fit$twologlik <- twice_log_lik(log_theta, fit)
  fit$aic <- 2 * (fit$rank + 1) - fit$twologlik
  structure(fit, class = c("negbin", class(fit)))
}

describe_glm_nb <- function(fit, data) {
  if (!is.null(fit$fault)) {
    note_mended(fit$fault, "These numbers are from a search for the theta of highest likelihood.")
  }
  if (!is.null(fit$th.warn)) {
    # Where theta only grows without end, the coefficients are a sound Poisson fit's.
    doubt(
      if (fit$theta > 100 * mean(fit$fitted.values)) "theta" else "unconverged",
      "theta did not converge, and ", signif(fit$theta, 3), " is only where the fit stopped. If ",
      'it is huge, the counts are not overdispersed: use glm() with family="poisson". Else ',
      "raise `maxit`, or try a two-part model."
    )
  }
  describe_glm(fit, data)
}

# The null model has a theta of its own, while R's null deviance keeps the fit's.
glm_nb_glance <- function(fit, data, covariance = NULL) {
  fit <- without_zero_weights(fit)
  compared <- against_null(fit, refitted_null(fit), sum(fit$prior.weights))
  if (!is.null(covariance)) compared <- utils::modifyList(compared, slopes_test(fit, covariance))
  new_table(
    rows_counted(fit$prior.weights, data), compared, deviance = fit$deviance,
    df_residual = fit$df.residual, null_deviance = fit$null.deviance, df_null = fit$df.null,
    lm_criteria(fit), theta = fit$theta, theta_std_error = fit$SE.theta, glm_zeros(fit),
    events_per_parameter = glm_events(fit), iterations = fit$iter,
    converged = fit$converged && is.null(fit$th.warn)
  )
}

glm_nb_subset_fitter <- function(fit, plan) {
  fit <- without_zero_weights(fit)
  refitting_subset_fitter(fit, plan, df = function(k) nobs(fit) - k + 1)
}

glm_nb_facts <- function(fit) {
  variants <- c(profile_if_small(fit), if (fit$family$link == "log") "theta_free")
  c(link_facts(fit, "negbin"), list(theta = fit$theta, variants = c(variants, "theta_one")))
}

# As in R, the tests of one fit's terms keep its theta, while nested fits each have their own.
glm_nb_term_tests <- like(linear_term_tests, nested = refitted_nested)

glm_nb_model <- list(
  weights_mean = as_glm_weights,
  fit = fit_glm_nb, describe = describe_glm_nb, coefficients = glm_coefficients,
  glance = glm_nb_glance, summary = summary_text, inference = glm_inference, facts = glm_nb_facts,
  frame = model.frame, terms = own_terms, equations = one_equation, ready = for_new_data,
  augment = glm_augment, predict = glm_predict,
  term_tests = glm_nb_term_tests, criteria = glm_criteria, subsets = glm_nb_subset_fitter,
  covariance = robust_covariance, profile = glm_profile, grid = glm_grid,
  slope_covariance = own_slope_covariance, vif = car_vif, diverging = glm_diverging,
  frequencies = glm_count_frequencies, zeros = glm_excess_zeros, tighten = tight_glm_nb,
  parameters = glm_inference, means = linear_means, joint_df = by_chi_square
)

fixed_theta_facts <- function(fit) link_facts(fit, "glm")

fixed_theta_model <- like(glm_model, facts = fixed_theta_facts)
