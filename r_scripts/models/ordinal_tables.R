# The tables of a cumulative link model, and what emmeans must be told of one.

ordinal_coefficients <- function(fit, level, ...) {
  ordinal_table(ordinal_slopes(fit), ordinal_thresholds(fit), fit$covariance, level, ...)
}

# A threshold's distance from zero is a convention and no hypothesis; only clm gives it a p-value.
ordinal_table <- function(slopes, thresholds, covariance, level, tests_thresholds = FALSE) {
  estimate <- c(slopes, thresholds)
  table <- wald_table(estimate, with_aliased(root_or_nan(diag(covariance)), estimate), level)
  is_slope <- seq_along(estimate) <= length(slopes)
  if (!tests_thresholds) table$p_value[!is_slope] <- NA
  new_table(component = ifelse(is_slope, "location", "threshold"), table)
}

polr_table <- function(native, level) ordinal_table(coef(native), native$zeta, vcov(native), level)

clm_coefficients <- function(fit, ...) clm_table(fit$native, ...)

clm_table <- function(native, level, tests_thresholds = FALSE) {
  slopes <- c(native$beta, native$zeta)
  table <- ordinal_table(slopes, native$alpha, clm_covariance(native), level, TRUE)
  cuts <- ncol(native$tJac)
  sizes <- c(length(native$beta), length(native$zeta), cuts, length(native$alpha) - cuts)
  table$component <- rep(c("location", "scale", "threshold", "nominal"), sizes)
  if (!tests_thresholds) table$p_value[table$component == "threshold"] <- NA
  table
}

ordinal_glance <- function(fit, data) {
  categorical_glance(fit, data, count_slopes(ordinal_slopes(fit)))
}

ordinal_profile <- function(fit, level) {
  known <- !is.na(ordinal_slopes(fit))
  limits <- matrix(NA_real_, length(known), 2)
  if (any(known)) limits[known, ] <- ordinal_profile_limits(fit, level)
  limits
}

# confint() refits by the same optimizer, so where that is misled it is given z-scores, and clm.
ordinal_profile_limits <- function(fit, level) {
  if (any(found_diverging(fit))) {
    refuse(
      "Under separation the likelihood has no maximum to profile from. Merge sparse levels, or ",
      "drop the term that causes it."
    )
  }
  if (is_repaired(fit) || inherits(fit$native, "mended_fit") || anyNA(fit$estimate)) {
    return(profile_on_z_scores(fit, level))
  }
  raw <- attempted(matrix(confint(fit$native, level = level), ncol = 2))
  if (!is_near_unit_scale(estimable_slope_columns(fit))) {
    fault <- repair_note(
      "ordinal-profile",
      "confint() is misled by a predictor's unit or origin, so the confidence intervals are from ",
      "clm's profile likelihood, with centred and scaled predictors."
    )
    in_errors <- function(limits) limits / root_or_nan(diag(fit$covariance))[seq_len(nrow(limits))]
    return(mended(as_attempted(raw), profile_on_z_scores(fit, level), fault, in_errors, 0.01))
  }
  if (is.null(raw$error) || !repairing()) {
    return(as_attempted(raw))
  }
  note("R's confint() ", raw$failure, ", so these intervals are from clm's profile likelihood.")
  profile_on_z_scores(fit, level)
}

profile_on_z_scores <- function(fit, level) {
  equations <- one_equation(fit)
  scaled <- scale(estimable_slope_columns(fit))
  equations$location$x <- cbind("(Intercept)" = 1, scaled)
  call <- bquote(ordinal::clm(link = .(fit$family$link)))
  call <- on_working_columns(call, fit$frame, equations)$call
  matrix(confint(as_called(call), level = level), ncol = 2) / attr(scaled, "scaled:scale")
}

# predict.polr() stops if a term is aliased.
ordinal_predictor <- function(fit, frame = fit$frame) {
  equation <- equation_of(fit, frame)
  slopes <- ordinal_slopes(fit)
  drop(equation$x %*% c(0, replace(slopes, is.na(slopes), 0))) + (equation$offset %||% 0)
}

ordinal_probabilities <- function(fit, frame = fit$frame) {
  class_shares(fit$family$link, outer(-ordinal_predictor(fit, frame), ordinal_thresholds(fit), `+`))
}

ordinal_means <- function(fit, newdata, shift = 0) {
  design <- estimable_design(fit, newdata, c(NA, ordinal_slopes(fit)))
  design$offset <- design$offset + shift
  through_predictors(list(design), function(eta, thresholds) {
    shares <- class_shares(fit$family$link, outer(-eta[[1]], unname(thresholds), `+`))
    `colnames<-`(shares, classes_of(fit))
  })
}

ordinal_predict <- function(fit, data, newdata = NULL, level, scale = "response") {
  frame <- frame_to_predict(fit, newdata)
  x <- estimable_slope_columns(fit, frame)
  eta <- ordinal_predictor(fit, frame)
  # The gradient is in the slopes, and then in the thresholds numbered in `cuts`.
  errors_of <- function(gradient, cuts = NULL) {
    used <- c(seq_len(ncol(x)), ncol(x) + cuts)
    delta_errors(gradient, fit$covariance[used, used, drop = FALSE])
  }
  if (scale == "link") {
    return(predictions_on_all_rows(fit, data, newdata, eta, errors_of(x), "identity", level))
  }
  cuts <- outer(-eta, ordinal_thresholds(fit), `+`)
  density <- exp(link_distribution(fit$family$link)$log_density(cuts))
  errors <- do.call(cbind, lapply(seq_len(ncol(cuts) + 1), function(class) {
    around <- intersect(class - 0:1, seq_len(ncol(cuts)))
    by_cuts <- sweep(density[, around, drop = FALSE], 2, ifelse(around == class, 1, -1), `*`)
    errors_of(cbind(-rowSums(by_cuts) * x, by_cuts), around)
  }))
  values <- class_shares(fit$family$link, cuts)
  predictions_on_all_rows(fit, data, newdata, values, errors, "logit", level, classes_of(fit))
}

ordinal_augment <- function(fit, data) {
  categorical_augment(fit, data, linear_predictor = ordinal_predictor(fit))
}

polr_grid_arguments <- function(fit, data, response, ...) {
  if (anyNA(fit$estimate)) {
    refuse_input("emmeans cannot take a polr fit with aliased terms. Fit it with clm.")
  }
  c(native_grid_arguments(fit, data), loglog_arguments(fit, response))
}

loglog_arguments <- function(fit, response) {
  loglog <- list(
    linkfun = function(mu) -log(-log(mu)), linkinv = function(eta) exp(-exp(-eta)),
    mu.eta = function(eta) exp(-eta - exp(-eta)), valideta = function(eta) TRUE, name = "loglog"
  )
  if (fit$family$link == "loglog") link_arguments(loglog, response)
}

clm_grid_arguments <- function(fit, data, mode, ...) {
  if (!is.null(model.offset(fit$frame)) && is.null(mode)) {
    refuse_input("emmeans has no latent scale for a clm fit with an offset. Use polr.")
  }
  native_grid_arguments(fit, data)
}

ordinal_grid_faults <- function(fit, mode, trend, ...) {
  if (length(trend) && length(mode)) {
    repair_note("emmeans-paired-rows", "emtrends pairs the wrong rows of an ordinal fit's grid.")
  }
}

polr_grid <- list(arguments = polr_grid_arguments, faults = ordinal_grid_faults)

clm_grid <- like(polr_grid, arguments = clm_grid_arguments)
