# Cumulative link mixed models, through ordinal::clmm. A fit also keeps what a polr fit does.

fit_clmm <- function(call) {
  fixed <- `[[<-`(call, "formula", reformulas::nobars(as_called(call$formula)))
  ordinal_frame(fixed)
  with_polr_parts(fit_mixed(call))
}

with_polr_parts <- function(fit) {
  parts <- list(fit$coefficients, fit$estimate[fit$part == "threshold"], fit$covariance)
  fit[c("slopes", "zeta", "vcov")] <- parts
  fit$method <- sub("logit", "logistic", fit$family$link)
  fit
}

tight_clmm <- function(fit) with_polr_parts(tight_mixed(fit))

clmm_fixed <- function(native) {
  if (isTRUE(native$optRes$convergence != 0) && max(abs(native$gradient)) > 0.01) {
    warning("clmm did not converge", call. = FALSE)
  }
  own <- seq_along(native$coefficients)
  covariance <- attempted(vcov(native))$value[own, own, drop = FALSE]
  # A variance of zero leaves the Hessian singular, but not in the coefficients.
  if (is.null(covariance) && min(abs(unlist(lapply(native$ST, diag)))) < 1e-3) {
    covariance <- attempted(solve(native$Hessian[own, own, drop = FALSE]))$value
  }
  parts <- ifelse(own > length(native$alpha), "location", "threshold")
  names <- paste(parts, names(native$coefficients), sep = "~")
  named_fixed(native$coefficients, covariance %||% diag(NaN, length(own)), names)
}

# The thresholds take the intercept's place, with the other sign.
clmm_basis <- function(design) {
  basis <- joint_basis(design)
  classes <- levels(design$equations$location$model[[1]])
  cuts <- paste0("threshold~", utils::head(classes, -1), "|", classes[-1])
  slopes <- rbind(basis[-1, -1, drop = FALSE], -basis[rep(1, length(cuts)), -1, drop = FALSE])
  joint <- cbind(slopes, rbind(matrix(0, nrow(basis) - 1, length(cuts)), diag(length(cuts))))
  `dimnames<-`(joint, lapply(dimnames(basis), function(names) c(names[-1], cuts)))
}

clmm_varying <- function(native) {
  random_terms_of(native$gfList, lapply(native$ST, tcrossprod), "location")
}

# ranef.clmm has the variances of the modes, and not their covariances.
clmm_modes <- function(native, term, with_variances) {
  effects <- ordinal::ranef(native, condVar = TRUE)[[term$name]]
  own <- colnames(term$covariance)
  unknown <- matrix(NA_real_, length(own), length(own))
  covariances <- apply(attr(effects, "condVar")[own], 1, `diag<-`, x = unknown)
  modes_in(effects, term, array(covariances, c(length(own), length(own), nrow(effects))))
}

native_log_lik <- function(native, basis) logLik(native)

clmm_family <- function(native) list(family = "ordinal", link = native$link)

clmm_controls <- expression(
  ordinal::clmm.control(innerCtrl = "noWarn", iter.max = 1000, eval.max = 2000),
  ordinal::clmm.control("ucminf", innerCtrl = "noWarn")
)

clmm_diverging <- function(fit) {
  errors <- root_or_nan(diag(fit$covariance))[seq_len(count_slopes(fit$slopes))]
  spreads <- apply(estimable_slope_columns(fit, fit$model), 2, function(x) diff(range(x)))
  diverging <- logical(length(fit$estimate))
  if (!isTRUE(all(errors * spreads < 5))) {
    problem <- ordinal_problem(fit, fit, fit$slopes)
    diverging[!is.na(fit$estimate)] <- diverging_parameters(problem$constraints(), problem$basis)
  }
  diverging
}

describe_clmm <- function(fit, data) {
  empty <- setdiff(levels(as_called(fit$call$data)[[names(fit$model)[1]]]), classes_of(fit))
  if (length(empty)) note("Left out, as no complete row has it: the outcome ", quoted(empty), ".")
  doubt_laplace(fit)
  describe_mixed(fit, data)
}

clmm_coefficients <- function(fit, level) ordinal_coefficients(fit, level, !repairing())

# The same from the package's own fit.
clmm_table <- function(native, level, tests_thresholds) {
  order <- c(length(native$alpha) + seq_along(native$beta), seq_along(native$alpha))
  ordinal_table(native$beta, native$alpha, vcov(native)[order, order], level, tests_thresholds)
}

clmm_probabilities <- function(fit, newdata, effects) {
  predictor <- mixed_predictor(fit, "location", newdata, effects)
  distribution <- link_distribution(fit$family$link)
  predictor$values <- over_effects(predictor, effects, function(eta) {
    cuts <- outer(-eta, c(-Inf, fit$zeta, Inf), `+`)
    between_cuts(distribution, cuts[, -ncol(cuts), drop = FALSE], cuts[, -1, drop = FALSE])
  })
  predictor
}

clmm_predict <- function(fit, data, newdata = NULL, scale, effects, level) {
  if (scale == "link") {
    return(mixed_predict(fit, data, newdata, scale, effects, level))
  }
  if (effects == "zero") {
    note_typical_group(fit)
    return(class_probabilities(fit, data, newdata, level))
  }
  found <- clmm_probabilities(fit, newdata, effects)
  by_line <- function(values) c(t(on_all_rows(values, fit, data, newdata)))
  estimate <- by_line(found$values)
  is_new <- if (effects == "fitted") by_line(array(found$in_new_group, dim(found$values)))
  new_table(
    response = rep_len(classes_of(fit), length(estimate)), estimate = estimate, new_group = is_new
  )
}

clmm_augment <- function(fit, data) {
  found <- clmm_probabilities(fit, NULL, "fitted")
  categorical_augment(fit, data, found$values, found$eta)
}

clmm_grid <- function(fit, data, response, ...) {
  if (response) note_typical_group(fit)
  object <- fit[c("terms", "model", "contrasts", "xlevels", "coefficients", "covariance")]
  object <- c(object, fit[c("slopes", "zeta", "method")], list(lev = classes_of(fit)))
  object$call <- quote(polr(formula))
  c(polr_grid(structure(object, class = "polr"), data, response), list(vcov. = fit$covariance))
}

# emmeans counts the rows of weight zero, which the fit leaves out.
clmm_grid_rows <- function(fit, data, mode) rows_complete_in(fit$call$formula, fit, data)

clm_log_lik <- function(fit, call) {
  logLik(as_called(`[[<-`(call[names(call) != "nAGQ"], 1, quote(ordinal::clm))))
}

clmm_means <- function(fit, newdata) {
  eta <- function(effects) mixed_predictor(fit, "location", newdata, effects)$eta
  ordinal_means(fit, newdata, eta("fitted") - eta("zero"))
}

clmm_model <- like(
  glmer_model,
  weights_mean = as_cases,
  fit = fit_clmm, describe = describe_clmm, coefficients = clmm_coefficients,
  augment = clmm_augment, predict = clmm_predict, probabilities = ordinal_probabilities,
  probability_errors = ordinal_probability_errors, term_tests = mixed_term_tests, grid = clmm_grid,
  grid_rows = clmm_grid_rows, grid_faults = ordinal_grid_faults, diverging = clmm_diverging,
  tighten = tight_clmm,
  fixed = clmm_fixed, joint_basis = clmm_basis, varying = clmm_varying, modes = clmm_modes,
  log_lik = native_log_lik, family = clmm_family, controls = clmm_controls, profile = NULL,
  is_delicate = has_uneven_equation, without_groups = clm_log_lik, fewest_groups = 3,
  drops_zero_weights = TRUE, double_bar = "not at all", refuse_cause = NULL,
  parameters = ordinal_parameters, means = clmm_means
)
