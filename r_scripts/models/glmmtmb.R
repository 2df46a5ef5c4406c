# Mixed models of other families, and with equations for zeros and dispersion, through glmmTMB.

tmb_parts <- c(cond = "location", zi = "zero", disp = "dispersion")

tmb_fixed <- function(native) {
  estimates <- unclass(glmmTMB::fixef(native))
  parts <- rep(tmb_parts[names(estimates)], lengths(estimates))
  estimate <- unlist(unname(estimates))
  names(estimate) <- with_part(names(estimate), parts)
  list(estimate = estimate, covariance = unclass(vcov(native, full = TRUE)))
}

tmb_varying <- function(native) {
  covariances <- glmmTMB::VarCorr(native)
  unlist(recursive = FALSE, lapply(names(tmb_parts), function(part) {
    random_terms_of(native$modelInfo$reTrms[[part]]$flist, covariances[[part]], tmb_parts[[part]])
  }))
}

tmb_modes <- function(native, term, with_variances) {
  part <- names(which(tmb_parts == term$part))
  effects <- glmmTMB::ranef(native, condVar = with_variances)[[part]][[term$name]]
  modes_in(effects, term, attr(effects, "condVar"))
}

# glmmTMB withholds it where the Hessian is singular, as it is beside a variance of zero.
tmb_log_lik <- function(native, basis) replace(logLik(native), 1, -native$fit$objective)

tmb_controls <- expression(
  glmmTMB::glmmTMBControl(list(iter.max = 2000, eval.max = 3000)),
  glmmTMB::glmmTMBControl(list(iter.max = 2000, eval.max = 3000, step.max = 0.2))
)

# A diverging coefficient of the zeros or of the dispersion is known by its huge standard error.
tmb_diverging <- function(fit) {
  spread <- function(column) if (all(column == 1)) 1 else diff(range(column))
  reach <- unlist(lapply(fit$own$equations, function(each) apply(each$x, 2, spread)))
  errors <- with_aliased(root_or_nan(diag(fit$covariance)), fit$estimate)
  is_far <- abs(fit$estimate) * reach > 8 & !(errors * reach < 100 & !is.na(errors))
  diverging <- unname(fit$own$part != "location" & is_far & !is.na(fit$estimate))
  if (grepl("poisson|nbinom|tweedie", fit$family$family)) {
    diverging[fit$own$part == "location"] <- fixed_diverging(fit$own$equations$location, poisson())
  }
  diverging
}

describe_tmb <- function(fit, data) {
  dispersion <- tmb_dispersion(fit)$dispersion
  largest <- max(fit$frame[[1]])
  excess <- switch(fit$family$family, nbinom1 = dispersion, nbinom2 = largest / dispersion)
  if (isTRUE(excess < 1e-3)) {
    doubt(
      "theta", "The counts vary no more than Poisson counts do, so the dispersion has no finite ",
      'estimate. Use family="poisson".'
    )
  }
  describe_mixed(fit, data)
}

tmb_dispersion <- function(fit) {
  is_single <- !"dispersion" %in% fit$own$part && !fit$family$family %in% c("poisson", "gaussian")
  list(
    dispersion = if (is_single) sigma(fit$native),
    power = if (fit$family$family == "tweedie") glmmTMB::family_params(fit$native)
  )
}

tmb_coefficients <- function(fit, level) {
  new_table(component = fit$own$part, own_coefficients(fit, level))
}

tmb_parameters <- function(fit, ...) {
  names(fit$estimate) <- with_part(names(fit$estimate), fit$own$part)
  own_parameters(fit, ...)
}

# For a plain script.
table_of_parts <- function(native, level) {
  summaries <- Filter(length, coef(summary(native)))
  parts <- rep(tmb_parts[names(summaries)], vapply(summaries, nrow, 0))
  new_table(component = parts, table_of_summary(do.call(rbind, summaries), level))
}

tmb_glance <- function(fit, data) mixed_glance(fit, data, tmb_dispersion(fit))

# With `has_second_hessian`, the modes' standard errors rest on another Hessian than the estimates'.
tmb_hooks <- list(
  fixed = tmb_fixed, varying = tmb_varying, modes = tmb_modes, controls = tmb_controls,
  is_delicate = has_ill_scaled_equation, double_bar = "by column", log_lik = tmb_log_lik,
  weights_mean = "grouped cases", has_second_hessian = TRUE
)

glmmtmb_model <- like(
  mixed_model,
  describe = describe_tmb, coefficients = tmb_coefficients, glance = tmb_glance,
  parameters = tmb_parameters, diverging = tmb_diverging, own = tmb_hooks
)
