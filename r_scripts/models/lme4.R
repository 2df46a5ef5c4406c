# Reading an lme4 fit, and its profile and bootstrap confidence intervals.

lme4_fixed <- function(native) {
  estimate <- lme4::fixef(native)
  covariance <- if (length(estimate)) as.matrix(vcov(native, correlation = FALSE))
  list(estimate = estimate, covariance = covariance)
}

lme4_varying <- function(native) {
  random_terms_of(lme4::getME(native, "flist"), lme4::VarCorr(native), "location")
}

# `factors` has each grouping once, and its "assign" says which one each term is of.
random_terms_of <- function(factors, covariances, part) {
  assign <- attr(factors, "assign")
  lapply(seq_along(assign), function(at) {
    list(
      part = part, name = names(factors)[assign[at]], by = factors[[assign[at]]],
      covariance = unclass(covariances[[at]])[, , drop = FALSE],
      place = sum(assign[1:at] == assign[at])
    )
  })
}

# `effects` are those of a grouping, for all its terms.
modes_in <- function(effects, term, covariances) {
  if (is.list(covariances)) covariances <- covariances[[term$place]]
  list(modes = as.matrix(effects[colnames(term$covariance)]), covariances = covariances)
}

lme4_modes <- function(native, term, with_variances) {
  effects <- lme4::ranef(native, condVar = with_variances)[[term$name]]
  modes_in(effects, term, attr(effects, "postVar"))
}

# ---- Confidence intervals ----

is_on_centred_columns <- function(part) any(rowSums(part$basis != 0) > 1)

# The intervals are of the package's own parameters, and carry over to the user's only by a scale.
require_own_parameters <- function(parts) {
  for (each in parts) {
    if (is_on_centred_columns(each)) {
      refuse_input(
        "The fit was repaired with centred predictors, whose profile confidence intervals are not ",
        "those of ", quoted(colnames(each$x)), ". Centre the predictor in the formula, and fit ",
        "again."
      )
    }
  }
}

# The attempt at lme4's profile. By default it stops at a deviance 1e-9 below the fit's, which is
# far finer than its optimizers are.
profile_attempt <- function(fit, which, level) {
  # A glmer's profile overwrites the fit in place, whose random effects can then all be 0.
  copy <- unserialize(serialize(fit$native, NULL, xdr = FALSE))
  tolerance <- if (repairing()) 1e-3 else 1e-9
  attempted(without_warning("^slightly lower deviances", suppressMessages(
    confint(copy, which, level, signames = FALSE, devtol = tolerance)
  )))
}

profiled <- function(attempt) {
  if (length(attempt$error)) {
    refuse("lme4's profile ", attempt$failure, ". Use a simpler model, or another `interval`.")
  }
  if (length(attempt$warnings)) {
    warn(
      "lme4's profile likelihood is not smooth, as happens near a singular fit, so these ",
      "confidence intervals are only approximate. Compare them with those of another `interval`."
    )
  }
  attempt$value
}

# The same `fit` on rescaled predictors, and the `attempt` at its profile. NULL unless it is sound.
profile_on_unit_columns <- function(fit, level) {
  rescaled <- highest_refit(fit, function(x) {
    diag(1 / column_reach(x), ncol(x))[, is_estimable(x, 1e-7), drop = FALSE]
  })
  is_same_fit <- isTRUE(abs(rescaled$own$log_lik - fit$own$log_lik) < 0.01)
  attempt <- if (is_same_fit) profile_attempt(rescaled, "beta_", level)
  if (length(attempt$value) && !length(attempt$warnings)) list(fit = rescaled, attempt = attempt)
}

lme4_profile <- function(fit, level) {
  fixed <- fit$own$equations$location
  attempt <- if (!is_on_centred_columns(fixed)) profile_attempt(fit, "beta_", level)
  is_sound <- length(attempt$value) && !length(attempt$warnings)
  second <- if (repairing() && !is_sound) profile_on_unit_columns(fit, level)
  if (length(second)) {
    warn_repair(
      "mixed-profile",
      "lme4's profile fails or is erratic on this fit, as it can be with a predictor in large or ",
      "small units. These confidence intervals are from the same model on rescaled predictors."
    )
    fit <- second$fit
    attempt <- second$attempt
  }
  require_own_parameters(fit$own$equations)
  basis <- fit$own$joint_basis
  limits <- matrix(NA_real_, length(fit$estimate), 2)
  # A matrix product would spread one missing confidence limit to all.
  own <- profiled(attempt)[max.col(basis != 0, "first"), ]
  limits[!is.na(fit$estimate), ] <- rowSums(basis) * own
  limits
}

profile_limits <- function(fit, level) {
  require_own_parameters(fit$own$blocks)
  limits <- profiled(profile_attempt(fit, "theta_", level))
  function(names) limits[names, , drop = FALSE]
}

spread_parameters <- function(fit) {
  c(variance_components(fit)$sd, random_correlations(fit)$estimate)
}

# A function of a bootstrap sample's number. The outcomes are those that lme4::bootMer would draw.
parametric_draws <- function(fit, n) {
  outcomes <- simulate(fit$native, n)
  function(number) {
    native <- attempted(suppressMessages(lme4::refit(fit$native, outcomes[[number]])))$value
    if (is.null(native)) {
      return(NA * spread_parameters(fit))
    }
    fit$native <- native
    fit$own$blocks <- lapply(fit$own$blocks, with_covariance_of, lme4_varying(native))
    spread_parameters(fit)
  }
}

# `table`, with percentile confidence intervals from the bootstrap's `draws`.
with_percentiles <- function(table, draws, level) {
  failed <- sum(is.na(draws[, 1]))
  if (failed) {
    warn(failed, " of ", nrow(draws), " bootstrap samples could not be fitted, and are left out.")
  }
  columns <- seq_len(nrow(table)) + if (length(table$sd)) 0 else ncol(draws) - nrow(table)
  limits <- vapply(columns, FUN.VALUE = c(0, 0), function(at) {
    resampled <- list(R = nrow(draws), call = quote(boot()))
    utils::capture.output(found <- boot::boot.ci(resampled, level, "perc", t0 = 0, t = draws[, at]))
    found$percent[4:5] %||% c(NA, NA)
  })
  new_table(table, conf_low = limits[1, ], conf_high = limits[2, ])
}
