# The ICC and the R-squared of a mixed model, from its fixed, random and residual variance.
#
# They are performance's, from insight::get_variance, unless that departs from the definitions of
# Nakagawa, Johnson and Schielzeth (2017), which `defined_variances` follows.

variance_shares <- function(fit) {
  null <- if (needs_mean(fit)) null_mixed(fit)
  if (repairing()) {
    return(shares_of(mended_variances(fit, null)))
  }
  shares_of(if (is_as_written(fit)) insight_variances(fit, null) else defined_variances(fit, null))
}

shares_of <- function(parts) {
  explained <- parts[["fixed"]] + parts[["random"]]
  known_random <- if (is.na(parts[["random"]])) 0 else parts[["random"]]
  list(
    icc = parts[["random"]] / (parts[["random"]] + parts[["residual"]]),
    r2_marginal = parts[["fixed"]] / (parts[["fixed"]] + known_random + parts[["residual"]]),
    r2_conditional = explained / (explained + parts[["residual"]])
  )
}

# Whether the residual variance on the link's scale depends on the outcome's mean.
needs_mean <- function(fit) {
  fit$family$family == "beta" ||
    fit$family$link == "log" && !fit$family$family %in% c("binomial", "Gamma")
}

# insight would fit it from the call, and take a failure for a residual variance of zero.
null_mixed <- function(fit) {
  for (part in if (length(fit$own$equations$zero)) names(fit$own$equations) else "location") {
    fit$own$equations[[part]]$x <- cbind("(Intercept)" = rep(1, nrow(fit$frame)))
  }
  tryCatch(refit_mixed(fit), error = function(e) NULL)
}

insight_variances <- function(fit, null) {
  null_model <- null$native %||% fit$native
  found <- if (length(null) || !needs_mean(fit)) {
    attempted(suppressMessages(
      insight::get_variance(fit$native, null_model = null_model, verbose = FALSE)
    ))$value
  }
  if (!is.list(found) || !isTRUE(found$var.residual > 0)) found <- list()
  parts <- list(fixed = found$var.fixed, random = found$var.random, residual = found$var.residual)
  vapply(parts, function(part) part %||% NA_real_, 0)
}

# What is wrong with R's values is judged on R's own fit, which may not be the one that was kept. A
# value that R leaves missing is filled in without a repair.
mended_variances <- function(fit, null) {
  ours <- defined_variances(fit, null)
  again <- function() attempt_as_written(fit$call, mixed_design(fit$call))$fit
  raw <- if (is_as_written(fit)) fit else tryCatch(unrepaired(again()), error = function(e) NULL)
  if (is.null(raw)) {
    return(ours)
  }
  theirs <- insight_variances(raw, null)
  right <- if (is_as_written(fit)) ours else defined_variances(raw, null)
  shares <- lapply(list(theirs, right), function(parts) unlist(shares_of(parts)))
  is_given <- !is.na(shares[[1]])
  is_right <- same_numbers(shares[[1]][is_given], shares[[2]][is_given], 1e-9)
  notes <- if (!is_right) share_faults(raw, theirs)
  if (length(notes)) warn_repairs(notes)
  if (is_right && all(is_given) && is_as_written(fit)) theirs else ours
}

share_faults <- function(fit, theirs) {
  has_slopes <- any(unlist(lapply(fit$own$blocks, function(b) colnames(b$x))) != "(Intercept)")
  by_row <- mean(summed_variances(fit, 0 * fit$weights + 1))
  is_random_off <- !same_numbers(theirs[["random"]], by_row, 1e-12)
  has_precisions <- fit$weights_mean == "inverse variances"
  is_misstated <- length(fit$own$equations$zero) || fit$family$family %in% c("nbinom1", "gaussian")
  c(
    if (counts_cases(fit)) {
      repair_note(
        "icc-cases", "performance's R-squared and ICC change with how the cases are grouped into ",
        "rows. These are the values with one row for each case or trial."
      )
    },
    if (has_precisions || needs_mean(fit) && length(model.offset(fit$frame))) {
      repair_note(
        "icc-units", "performance's R-squared and ICC are those of a row whose ",
        if (has_precisions) "weight" else "exposure", " is 1, and so change with its unit. ",
        "These are the values for the average row."
      )
    },
    if (needs_mean(fit) && is_misstated) {
      repair_note(
        "icc-residual", "performance's R-squared and ICC misstate the residual variance of this ",
        "family. These take it from the outcome's mean and variance."
      )
    },
    if (is_random_off || needs_mean(fit) && has_slopes) {
      repair_note(
        "icc-random-effects", "performance's R-squared and ICC leave out random effects that are ",
        "singular, are uncorrelated or have no matching fixed effect. These values count them all."
      )
    }
  )
}

defined_variances <- function(fit, null) {
  counts <- row_counts(fit)
  estimate <- na.omit(fit$estimate[fit$own$part == "location"])
  overdispersion <- counted_mean(summed_variances(fit, counts, by_case = TRUE), counts)
  c(
    fixed = counted_sd(fixed_columns(fit)[, names(estimate), drop = FALSE] %*% estimate, counts)^2,
    random = counted_mean(summed_variances(fit, counts), counts),
    residual = residual_variance(fit, null, counts) + overdispersion
  )
}

# The variance of each row's random part. An effect for each case is residual, and is summed apart.
summed_variances <- function(fit, counts, by_case = FALSE) {
  is_summed <- function(b) b$part == "location" && (nlevels(b$by) >= sum(counts)) == by_case
  Reduce(`+`, lapply(Filter(is_summed, fit$own$blocks), random_variances), 0 * counts)
}

# On the scale of the link. It is missing where performance defines none.
residual_variance <- function(fit, null, counts) {
  family <- fit$family$family
  link <- fit$family$link
  if (family %in% c("binomial", "ordinal")) {
    return(unname(c(logit = pi^2 / 3, probit = 1, cloglog = pi^2 / 6)[link]))
  }
  if (length(fit$own$equations$dispersion) || needs_mean(fit) && is.null(null)) {
    return(NA_real_)
  }
  if (family == "gaussian" && link == "identity") {
    precisions <- if (fit$weights_mean == "inverse variances") fit$weights else 1
    return(sigma(fit$native)^2 * mean(1 / precisions))
  }
  switch(paste(family, link),
    "poisson sqrt" = 0.25,
    "poisson identity" = , "beta probit" = , "beta cloglog" = NA_real_,
    lognormal_variance(fit, null, counts)
  )
}

# The variance of the logarithm of a log-normal variable with the outcome's mean and variance.
lognormal_variance <- function(fit, null, counts) {
  dispersion <- sigma(fit$native)
  mean <- if (length(null)) overall_mean(null, counts)
  squared_variation <- switch(fit$family$family,
    Gamma = dispersion^2,
    gaussian = (dispersion / mean)^2,
    poisson = 1 / mean,
    tweedie = dispersion * mean^(unname(glmmTMB::family_params(fit$native)) - 2),
    fit$family$variance(mean, dispersion) / mean^2
  )
  logits <- if (length(fit$own$equations$zero)) mixed_predictor(fit, "zero", NULL, "fitted")$eta
  log1p(squared_variation) - if (length(logits)) log1p(-counted_mean(plogis(logits), counts)) else 0
}

# The mean under the model without fixed effects, over the rows' own exposures.
overall_mean <- function(null, counts) {
  eta <- null$estimate[[1]] + (model.offset(null$frame) %||% 0) + 0 * counts
  if (null$family$link != "log") {
    return(counted_mean(null$family$linkinv(eta), counts))
  }
  counted_mean(exp(eta + summed_variances(null, counts) / 2), counts)
}
