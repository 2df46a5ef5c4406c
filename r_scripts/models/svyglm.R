# Regressions on a survey's design, through survey::svyglm.

# survey's coef() leaves out the aliased terms, and its degrees of freedom can be negative.
fit_svyglm <- function(call) {
  native <- under_design(as_called(call$design), as_called(call))
  native$call <- call
  fit <- fit_like_lm(
    native, vcov(native), max(native$df.residual, 0),
    estimate = native$coefficients, family = native$family,
    weights = unname(native$prior.weights), weights_mean = "sampling"
  )
  lacking <- repairing() & lacks_variance(fit)
  fit$covariance[lacking, ] <- fit$covariance[, lacking] <- NaN
  fit
}

describe_svyglm <- function(fit, data) {
  described <- describe_fit(fit, data)
  warn_aliased(fit$estimate)
  warn_lacking_variance(fit)
  diverging <- if (is_binomial(fit$family) || is_count_fit(fit)) glm_diverging(fit$native)
  warn_unfinished_glm(fit$native, any(diverging))
  warn_separation(names(fit$estimate), diverging)
  described
}

warn_lacking_variance <- function(fit) {
  if (is_exact_svyglm(fit)) {
    return(doubt(
      "exact", "The model fits its rows exactly, so it has no standard errors or tests. Look for ",
      "a predictor that restates the outcome."
    ))
  }
  lacking <- names(which(lacks_variance(fit)))
  if (length(lacking)) {
    warn(
      "There is no standard error for ", quoted(lacking), ": the rows that determine such an ",
      "estimate lie in one sampling unit, or all have one value. Merge sparse levels, or take a ",
      "larger domain."
    )
  }
  design_df <- survey::degf(fit$native$survey.design)
  if (fit$df == 0 && design_df > 0) {
    warn(
      "The design has too few clusters for ", fit$native$rank, " coefficients, so there are no ",
      "p-values or confidence intervals. For a predictor that varies within clusters, df=",
      design_df, " tests on the design's own degrees of freedom."
    )
  } else if (fit$df == 0) {
    warn(
      "No stratum has rows from two sampling units, so the design has no degrees of freedom and ",
      "there are no p-values. Take a larger domain."
    )
  }
}

is_exact_svyglm <- function(fit) {
  y <- fit$native$y
  !is_binomial(fit$family) &&
    sum(fit$weights * (y - fit$native$fitted.values)^2) <= rounding_floor(y, fit$weights)
}

# For each estimable coefficient, whether R's variance is zero for want of sampling units that
# could differ. The zero of a stratum that was taken whole is true, and there the units do differ.
lacks_variance <- function(fit) {
  native <- fit$native
  design <- native$survey.design
  floor <- 1e-12 * diag(native$naive.cov) * mean(native$weights * native$residuals^2)
  is_zero <- diag(native$cov.unscaled) < floor
  if (is_exact_svyglm(fit) || is_one_unit(design)) {
    is_zero[] <- TRUE
  } else if (any(is_zero, na.rm = TRUE)) {
    x <- model.matrix(native)[, !is.na(fit$estimate), drop = FALSE]
    scores <- rowsum(x * native$weights * native$residuals, design$cluster[[1]])
    is_zero <- is_zero & colSums((scores %*% native$naive.cov)^2) < floor
  }
  stats::setNames(is_zero %in% TRUE, rownames(native$naive.cov))
}

svyglm_df <- function(fit, test = NULL) if (identical(test, "Wald")) Inf else fit$native$df.residual

svyglm_glance <- function(fit, data) {
  native <- fit$native
  design <- design_glance(native$survey.design)
  slopes <- names(coef(native)) != "(Intercept)"
  covariance <- fit$covariance[slopes, slopes, drop = FALSE]
  test <- no_test()
  if (any(slopes) && sum(slopes) <= design$df && !anyNA(covariance)) {
    test <- wald_test(coef(native)[slopes], covariance, diag(sum(slopes)), fit$df)
  }
  new_table(
    rows_counted(fit$weights, data), design[c("n_clusters", "n_strata", "n_population")],
    test, df_residual = native$df.residual, deviance = native$deviance,
    null_deviance = native$null.deviance, converged = native$converged
  )
}

# Terms such as scale(x) were computed from the domain's rows.
svyglm_ready <- function(fit, data, newdata) {
  rows <- if (is.null(fit$call$subset)) TRUE else as_called(fit$call$subset)
  ready_like_lm(fit, data[rows, , drop = FALSE], newdata)
}

# `right`, with a warning if the `estimates` of predict.svyglm's `raw` differ. Only an offset or a
# term that learns from its column can make them.
predicted_as_fitted <- function(fit, raw, right, estimates) {
  if (!repairing()) {
    return(raw)
  }
  terms <- fit$terms
  has_learned <- !identical(attr(terms, "predvars"), attr(terms, "variables"))
  if (has_learned || length(attr(terms, "offset"))) {
    theirs <- suppressWarnings(tryCatch(estimates(raw), error = function(e) NULL))
    if (!same_numbers(theirs, estimates(right))) {
      warn_repair(
        "survey-predictions", "predict.svyglm leaves out an offset, and computes terms such as ",
        "poly(x, 2) afresh from the rows that it is given. These predictions follow the fit."
      )
    }
  }
  right
}

svyglm_predict <- function(fit, data, newdata = NULL, scale, level) {
  design <- linear_design(fit, newdata)
  right <- linear_prediction_table(design, fit$estimate, fit$covariance, level, Inf)
  raw <- function() {
    rows <- newdata %||% fit$native$survey.design$variables
    link <- predict(fit$native, rows)
    table <- with_limits(coef(link), survey::SE(link), qnorm((1 + level) / 2))
    with_gaps(table, match(names(link), rownames(rows)), nrow(rows))
  }
  table <- predicted_as_fitted(fit, raw(), right, function(each) each$estimate)
  if (scale == "response") table <- on_response_scale(table, fit$family)
  row_table(fit, data, table, newdata = newdata)
}

svyglm_means <- function(fit, newdata) {
  raw <- function(values) {
    fit$native$coefficients[!is.na(fit$estimate)] <- values
    c(predict(fit$native, newdata, type = "response", se.fit = FALSE))
  }
  at_estimate <- function(means) means(coef(fit$native))
  predicted_as_fitted(fit, raw, linear_means(fit, newdata), at_estimate)
}

svyglm_augment <- function(fit, data) {
  native <- fit$native
  row_table(
    fit, data, observed = as.numeric(native$y), fitted = native$fitted.values,
    linear_predictor = native$linear.predictors, residual = native$y - native$fitted.values
  )
}

svyglm_nested <- function(fits, names, test = NULL) {
  table <- wald_nested(fits, names, test)
  table$df_residual <- vapply(fits[match(table$model, names)], svyglm_df, 0)
  table
}

tight_svyglm <- function(fit) refit(fit, epsilon = 1e-13, maxit = 100)

# emmeans takes it for a glm, and so tests proportions and counts on the normal distribution.
is_by_z_in_emmeans <- function(fit) !fit$family$family %in% c("gaussian", "Gamma")

svyglm_grid_arguments <- function(fit, data, ...) {
  if (!repairing() && is_by_z_in_emmeans(fit)) fit$df <- Inf
  linear_grid_arguments(fit, data)
}

svyglm_grid_faults <- function(fit, ...) {
  if (is_by_z_in_emmeans(fit)) {
    repair_note("emmeans-survey-df", "emmeans would ignore the design's degrees of freedom.")
  }
}

svyglm_grid <- list(arguments = svyglm_grid_arguments, faults = svyglm_grid_faults)

svyglm_model <- like(
  linear_model,
  fit = fit_svyglm, describe = describe_svyglm, glance = svyglm_glance, augment = svyglm_augment,
  ready = svyglm_ready, predict = svyglm_predict, means = svyglm_means,
  term_tests = like(wald_term_tests, nested = svyglm_nested, joint_df = svyglm_df),
  diverging = glm_infinite_estimates,
  reference = like(plain_reference, facts = link_facts, tighten = tight_svyglm), criteria = NULL,
  grid = svyglm_grid, inflation = NULL
)
