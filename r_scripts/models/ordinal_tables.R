# The tables of a cumulative link model, and what emmeans must be told of one.

ordinal_coefficients <- function(fit, level, ...) {
  ordinal_table(fit$slopes, ordinal_thresholds(fit), ordinal_covariance(fit), level, ...)
}

# A threshold's distance from zero is a convention and no hypothesis; only clm gives it a p-value.
ordinal_table <- function(slopes, thresholds, covariance, level, tests_thresholds = FALSE) {
  estimate <- c(slopes, thresholds)
  table <- wald_table(estimate, with_aliased(root_or_nan(diag(covariance)), estimate), level)
  is_slope <- seq_along(estimate) <= length(slopes)
  if (!tests_thresholds) table$p_value[!is_slope] <- NA
  new_table(component = ifelse(is_slope, "location", "threshold"), table)
}

# The slopes alone, on the latent scale.
ordinal_inference <- function(fit) {
  slopes <- seq_len(count_slopes(fit$slopes))
  covariance <- ordinal_covariance(fit)[slopes, slopes, drop = FALSE]
  list(list(estimate = fit$slopes, covariance = covariance, df = Inf))
}

ordinal_parameters <- function(fit, covariance = ordinal_covariance(fit)) {
  named_parameters(c(fit$slopes, ordinal_thresholds(fit)), covariance)
}

ordinal_means <- function(fit, newdata, shift = 0) {
  eta <- linear_predictor_of(fit, newdata, c(0, fit$slopes))
  distribution <- link_distribution(ordinal_link(fit))
  function(values) {
    thresholds <- utils::tail(values, length(ordinal_thresholds(fit)))
    cuts <- outer(-eta(c(0, values)) - shift, c(-Inf, thresholds, Inf), `+`)
    found <- between_cuts(distribution, cuts[, -ncol(cuts), drop = FALSE], cuts[, -1, drop = FALSE])
    `colnames<-`(found, classes_of(fit))
  }
}

ordinal_slope_covariance <- function(fit, ...) {
  require_no_aliases(fit$slopes)
  ordinal_inference(fit)[[1]]$covariance
}

ordinal_profile <- function(fit, level) {
  limits <- matrix(NA_real_, length(fit$slopes), 2)
  if (count_slopes(fit$slopes)) limits[!is.na(fit$slopes), ] <- ordinal_profile_limits(fit, level)
  limits
}

ordinal_scored <- function(fit) {
  list(
    problem = ordinal_problem(fit, equation_of(fit), fit$slopes),
    estimate = c(na.omit(fit$slopes), ordinal_thresholds(fit)), order = ordinal_order(fit),
    link = ordinal_link(fit)
  )
}

# confint() refits by the same optimizer, so where that is misled it is given z-scores, and clm.
ordinal_profile_limits <- function(fit, level) {
  if (any(fit$diverging)) {
    refuse("Under separation the likelihood has no maximum to profile from. Mend that first.")
  }
  if (fit$repaired || anyNA(fit$slopes)) {
    return(profile_on_z_scores(fit, level))
  }
  raw <- attempted(matrix(confint(fit, level = level), ncol = 2))
  if (!is_near_unit_scale(estimable_slope_columns(fit, model.frame(fit)))) {
    fault <- repair_note(
      "ordinal-profile",
      "confint() is misled by a predictor's unit or origin, so the profile is clm's, on z-scores."
    )
    in_errors <- function(limits) limits / ordinal_std_errors(fit)[seq_along(fit$slopes)]
    return(mended(as_attempted(raw), profile_on_z_scores(fit, level), fault, in_errors, 0.01))
  }
  if (is.null(raw$error) || !repairing()) {
    return(as_attempted(raw))
  }
  note("R's confint() ", raw$failure, ", so these limits are from clm's profile.")
  profile_on_z_scores(fit, level)
}

profile_on_z_scores <- function(fit, level) {
  equations <- one_equation(fit)
  scaled <- scale(estimable_slope_columns(fit, model.frame(fit)))
  equations$location$x <- cbind("(Intercept)" = 1, scaled)
  call <- call_on_columns(clm_call(fit), model.frame(fit), equations)
  matrix(confint(eval(call, globalenv()), level = level), ncol = 2) / attr(scaled, "scaled:scale")
}

clm_call <- function(fit) bquote(ordinal::clm(link = .(ordinal_link(fit))))

ordinal_glance <- function(fit, data) categorical_glance(fit, data, count_slopes(fit$slopes))

# predict.polr() stops if a term is aliased.
ordinal_predictor <- function(fit, frame = model.frame(fit)) {
  equation <- equation_of(fit, frame)
  slopes <- ordinal_slopes(fit, equation$x)
  drop(equation$x %*% c(0, replace(slopes, is.na(slopes), 0))) + (equation$offset %||% 0)
}

ordinal_probabilities <- function(fit, frame = model.frame(fit)) {
  cuts <- outer(-ordinal_predictor(fit, frame), c(-Inf, ordinal_thresholds(fit), Inf), `+`)
  distribution <- link_distribution(ordinal_link(fit))
  between_cuts(distribution, cuts[, -ncol(cuts), drop = FALSE], cuts[, -1, drop = FALSE])
}

estimable_slope_columns <- function(fit, frame) {
  equation_of(fit, frame)$x[, c(FALSE, !is.na(fit$slopes)), drop = FALSE]
}

ordinal_probability_errors <- function(fit, frame) {
  x <- estimable_slope_columns(fit, frame)
  covariance <- ordinal_covariance(fit)
  cuts <- outer(-ordinal_predictor(fit, frame), ordinal_thresholds(fit), `+`)
  density <- exp(link_distribution(ordinal_link(fit))$log_density(cuts))
  do.call(cbind, lapply(seq_len(ncol(cuts) + 1), function(class) {
    around <- intersect(class - 0:1, seq_len(ncol(cuts)))
    by_cuts <- sweep(density[, around, drop = FALSE], 2, ifelse(around == class, 1, -1), `*`)
    used <- c(seq_len(ncol(x)), ncol(x) + around)
    delta_errors(cbind(-rowSums(by_cuts) * x, by_cuts), covariance[used, used, drop = FALSE])
  }))
}

ordinal_link_scale <- function(fit, data, newdata = NULL, level) {
  frame <- frame_to_predict(fit, newdata)
  x <- estimable_slope_columns(fit, frame)
  errors <- delta_errors(x, ordinal_inference(fit)[[1]]$covariance)
  of <- function(values) on_all_rows(values, fit, data, newdata)
  predictions_with_limits(of(ordinal_predictor(fit, frame)), of(errors), "identity", level)
}

ordinal_augment <- function(fit, data) {
  categorical_augment(fit, data, ordinal_probabilities(fit), ordinal_predictor(fit))
}

polr_grid <- function(fit, data, response, ...) {
  if (anyNA(fit$slopes)) {
    refuse_input("emmeans cannot take a polr fit with aliased terms. Fit it with clm.")
  }
  loglog <- list(
    linkfun = function(mu) -log(-log(mu)), linkinv = function(eta) exp(-exp(-eta)),
    mu.eta = function(eta) exp(-eta - exp(-eta)), valideta = function(eta) TRUE, name = "loglog"
  )
  c(plain_grid(fit, data), if (fit$method == "loglog") link_arguments(loglog, response))
}

clm_grid <- function(fit, data, mode, ...) {
  if (!is.null(model.offset(fit$model)) && is.null(mode)) {
    refuse_input("emmeans has no latent scale for a clm fit with an offset. Use polr.")
  }
  plain_grid(fit, data)
}

ordinal_grid_faults <- function(fit, mode, trend, ...) {
  if (length(trend) && length(mode)) {
    repair_note("emmeans-paired-rows", "emtrends pairs the wrong rows of an ordinal fit's grid.")
  }
}
