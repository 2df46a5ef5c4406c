# Cumulative link mixed models, through ordinal::clmm.

fit_clmm <- function(call) {
  ordinal_frame(`[[<-`(call, "formula", without_bars(as_called(call$formula))))
  fit_mixed(call)
}

clmm_fixed <- function(native) {
  if (isTRUE(native$optRes$convergence != 0) && max(abs(native$gradient)) > 0.01) {
    warning("clmm did not converge", call. = FALSE)
  }
  own <- names(native$coefficients)
  covariance <- attempted(vcov(native))$value[own, own, drop = FALSE]
  # A variance of zero leaves the Hessian singular, but not in the coefficients.
  if (is.null(covariance) && min(abs(unlist(lapply(native$ST, diag)))) < 1e-3) {
    covariance <- attempted(solve(native$Hessian[own, own, drop = FALSE]))$value
  }
  list(estimate = native$coefficients, covariance = covariance)
}

# The thresholds take the intercept's place, with the other sign.
clmm_basis <- function(equations) {
  basis <- equations$location$basis
  classes <- levels(equations$location$frame[[1]])
  cuts <- paste0(utils::head(classes, -1), "|", classes[-1])
  slopes <- rbind(basis[-1, -1, drop = FALSE], -basis[rep(1, length(cuts)), -1, drop = FALSE])
  joint <- cbind(slopes, rbind(matrix(0, nrow(basis) - 1, length(cuts)), diag(length(cuts))))
  dimnames(joint) <- lapply(dimnames(basis), function(names) c(names[-1], cuts))
  structure(joint, part = rep(c("location", "threshold"), c(nrow(basis) - 1, length(cuts))))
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

clmm_family <- function(native) list(family = "ordinal", link = native$link)

clmm_controls <- expression(
  ordinal::clmm.control(innerCtrl = "noWarn", iter.max = 1000, eval.max = 2000),
  ordinal::clmm.control("ucminf", innerCtrl = "noWarn")
)

# Whether the likelihood has no slope, and the Hessian's curvature, along each of the Hessian's own
# axes. That takes two evaluations for each parameter, where a refit takes a hundred.
is_confirmed_clmm <- function(native) {
  setup <- as_called(`[[<-`(native$call, "doFit", FALSE))
  # A single random intercept has routines of its own.
  name <- paste0(if (native$nAGQ > 1) "getNAGQ" else "getNLA", if (length(setup$ntau)) ".ssr")
  height <- function(step) utils::getFromNamespace(name, "ordinal")(setup, native$optRes$par + step)
  sizes <- sqrt(diag(native$Hessian))
  axes <- eigen(native$Hessian / tcrossprod(sizes), symmetric = TRUE)
  stopifnot(length(sizes) == length(native$optRes$par), axes$values > 0)
  steps <- 0.2 * sweep(axes$vectors / sizes, 2, sqrt(axes$values), `/`)
  up <- apply(steps, 2, height)
  down <- apply(-steps, 2, height)
  curvatures <- (up + down - 2 * height(0)) / 0.2^2
  sum(((up - down) / 0.4)^2) < 0.02^2 && all(abs(curvatures - 1) < 0.004)
}

is_clmm_delicate <- function(fit, ...) {
  has_ill_scaled_equation(fit) && !isTRUE(attempted(is_confirmed_clmm(fit$native))$value)
}

clmm_diverging <- function(fit) {
  errors <- root_or_nan(diag(fit$covariance))[seq_len(count_slopes(ordinal_slopes(fit)))]
  spreads <- apply(estimable_slope_columns(fit), 2, function(x) diff(range(x)))
  diverging <- logical(length(fit$estimate))
  if (!isTRUE(all(errors * spreads < 5))) {
    problem <- ordinal_problem(fit)
    diverging[!is.na(fit$estimate)] <- diverging_parameters(problem$constraints(), problem$basis)
  }
  diverging
}

describe_clmm <- function(fit, data) {
  empty <- setdiff(levels(as_called(fit$call$data)[[names(fit$frame)[1]]]), classes_of(fit))
  if (length(empty)) {
    warn("Left out, as no complete row has it: the outcome level ", quoted(empty), ".")
  }
  doubt_laplace(fit)
  describe_mixed(fit, data)
}

clmm_coefficients <- function(fit, level) ordinal_coefficients(fit, level, !repairing())

# The same from the package's own fit.
clmm_table <- function(native, level, tests_thresholds) {
  order <- clm_order(native)
  ordinal_table(native$beta, native$alpha, vcov(native)[order, order], level, tests_thresholds)
}

clmm_probabilities <- function(fit, newdata, effects) {
  predictor <- mixed_predictor(fit, "location", newdata, effects)
  predictor$values <- over_effects(predictor, effects, function(eta) {
    class_shares(fit$family$link, outer(-eta, ordinal_thresholds(fit), `+`))
  })
  predictor
}

clmm_predict <- function(fit, data, newdata = NULL, scale, effects, level) {
  if (scale == "link") {
    return(mixed_predict(fit, data, newdata, scale, effects, level))
  }
  if (effects == "zero") {
    warn_typical_group(fit)
    return(ordinal_predict(fit, data, newdata, level))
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

clmm_grid_arguments <- function(fit, data, response, ...) {
  if (response) warn_typical_group(fit)
  if (anyNA(fit$estimate)) refuse_input("emmeans cannot take aliased terms here. Leave them out.")
  reshape <- function(basis, mode) with_thresholds(basis, mode %||% "latent", fit)
  arguments <- linear_grid_arguments(fit, data, link = NULL, reshape = reshape)
  c(arguments, loglog_arguments(fit, response))
}

# The latent scale is measured from the mean threshold. Every other `mode` starts from a row for
# each threshold, of which emmeans' own hook makes probabilities.
with_thresholds <- function(basis, mode, fit) {
  cuts <- names(ordinal_thresholds(fit))
  x <- basis$X[, -1, drop = FALSE]
  basis[c("bhat", "V")] <- list(unname(fit$estimate), fit$covariance)
  if (mode == "latent") {
    return(replace(basis, "X", list(cbind(x, matrix(-1 / length(cuts), nrow(x), length(cuts))))))
  }
  basis$X <- cbind(rep(-1, length(cuts)) %x% x, diag(length(cuts)) %x% rep(1, nrow(x)))
  basis$misc <- list(
    ylevs = list(cut = cuts), tran = fit$family$link, inv.lbl = "cumprob", offset.mult = -1,
    respName = deparse1(outcome_expression(fit)), mode = mode, postGridHook = ".clm.postGrid"
  )
  basis
}

# emmeans counts the rows of weight zero, which the fit leaves out.
clmm_grid_rows <- function(fit, data, mode) rows_complete_in(fit$call$formula, fit, data)

clmm_means <- function(fit, newdata) {
  eta <- function(effects) mixed_predictor(fit, "location", newdata, effects)$eta
  ordinal_means(fit, newdata, eta("fitted") - eta("zero"))
}

clmm_grid <- list(
  arguments = clmm_grid_arguments, rows = clmm_grid_rows, faults = ordinal_grid_faults
)

# clmm has no family() and no intercept, needs `fewest_groups`, and itself `drops_zero_weights`.
clmm_hooks <- list(
  fixed = clmm_fixed, varying = clmm_varying, modes = clmm_modes, controls = clmm_controls,
  is_delicate = is_clmm_delicate, double_bar = "not at all", without_groups = "ordinal::clm",
  weights_mean = "cases", family = clmm_family, joint_basis = clmm_basis, fewest_groups = 3,
  drops_zero_weights = TRUE
)

clmm_model <- like(
  mixed_model,
  fit = fit_clmm, describe = describe_clmm, coefficients = clmm_coefficients,
  augment = clmm_augment, predict = clmm_predict, probabilities = ordinal_probabilities,
  means = clmm_means, term_tests = mixed_term_tests, grid = clmm_grid, diverging = clmm_diverging,
  own = clmm_hooks
)
