# Mixed models of other families, and with equations for zeros and dispersion, through glmmTMB.

tmb_parts <- c(cond = "location", zi = "zero", disp = "dispersion")

tmb_fixed <- function(native) {
  estimates <- unclass(glmmTMB::fixef(native))
  terms <- unlist(lapply(estimates, names))
  parts <- rep(names(estimates), lengths(estimates))
  covariance <- vcov(native, full = TRUE)
  at <- match(paste0(ifelse(parts == "cond", "", paste0(parts, "~")), terms), rownames(covariance))
  names <- paste(tmb_parts[parts], terms, sep = "~")
  named_fixed(unlist(estimates), unclass(covariance)[at, at, drop = FALSE], names)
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

is_count_family <- function(family) grepl("poisson|nbinom", family$family)

# A logit of the zeros, or a log of the dispersion, that runs off is known by its vast error.
tmb_diverging <- function(fit) {
  spread <- function(column) if (all(column == 1)) 1 else diff(range(column))
  reach <- unlist(lapply(fit$equations, function(each) apply(each$x, 2, spread)))
  errors <- with_aliased(root_or_nan(diag(fit$covariance)), fit$estimate)
  is_far <- abs(fit$estimate) * reach > 8 & !(errors * reach < 100 & !is.na(errors))
  diverging <- unname(fit$part != "location" & is_far & !is.na(fit$estimate))
  if (is_count_family(fit$family) || fit$family$family == "tweedie") {
    counts <- glm_of_fixed(fit, poisson())
    diverging[fit$part == "location"] <- glm_diverging(counts, fit$x)
  }
  diverging
}

describe_tmb <- function(fit, data) {
  dispersion <- tmb_dispersion(fit)$dispersion
  largest <- max(fit$model[[1]])
  excess <- switch(fit$family$family, nbinom1 = dispersion, nbinom2 = largest / dispersion)
  if (isTRUE(excess < 1e-3)) {
    doubt("theta", 'The counts vary no more than Poisson counts do. Use family="poisson".')
  }
  describe_mixed(fit, data)
}

tmb_dispersion <- function(fit) {
  is_single <- is.null(fit$equations$dispersion) && !fit$family$family %in% c("poisson", "gaussian")
  list(
    dispersion = if (is_single) sigma(fit$native),
    power = if (fit$family$family == "tweedie") glmmTMB::family_params(fit$native)
  )
}

tmb_coefficients <- function(fit, level) {
  new_table(component = fit$part, mixed_coefficients(fit, level))
}

# The same from the package's own `coef(summary(fit))`.
table_of_parts <- function(summaries, level) {
  summaries <- Filter(length, summaries)
  parts <- rep(tmb_parts[names(summaries)], vapply(summaries, nrow, 0))
  new_table(component = parts, table_of_summary(do.call(rbind, summaries), level))
}

tmb_glance <- function(fit, data) mixed_glance(fit, data, tmb_dispersion(fit))

glmmtmb_model <- like(
  glmer_model,
  weights_mean = as_grouped_cases,
  describe = describe_tmb, coefficients = tmb_coefficients, glance = tmb_glance,
  diverging = tmb_diverging, fixed = tmb_fixed, varying = tmb_varying, modes = tmb_modes,
  log_lik = tmb_log_lik, controls = tmb_controls, is_delicate = has_uneven_equation,
  without_groups = NULL, profile = NULL, double_bar = "by column", refuse_cause = NULL,
  has_second_hessian = TRUE
)
