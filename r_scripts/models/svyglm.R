# Regressions on a survey's design, through survey::svyglm.

# survey's coef() leaves out the aliased terms, and its degrees of freedom can be negative.
fit_svyglm <- function(call) {
  native <- svyglm_native(call)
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

# With replicate weights, svyglm would take the `subset` twice.
svyglm_native <- function(call) {
  design <- as_called(call$design)
  if (!is_replicated(design)) {
    return(under_design(design, as_called(call)))
  }
  for (name in intersect(c("g", "data"), names(design$variables))) {
    refuse("With replicate weights, R's svyglm cannot take a column named '", name, "'. Rename it.")
  }
  if (length(call$subset)) call$design <- design[as_called(call$subset), ]
  call$subset <- NULL
  native <- explaining_error("Infinite/NA values", under_design(design, as_called(call)), {
    x <- model.matrix(as_called(call$formula), droplevels(as_called(call$design)$variables))
    refuse_aliased(colnames(x)[!is_estimable(x)])
  })
  if (!is.list(native)) refuse("Some replicate has none of these rows. Take a larger domain.")
  native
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
      "The design has too few clusters for ", fit$native$rank, " coefficients, so by default ",
      "there are no p-values or confidence intervals. For a predictor that varies within ",
      "clusters, df=", design_df, " tests on the design's own degrees of freedom."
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
  } else if (any(is_zero, na.rm = TRUE) && !is_replicated(design)) {
    x <- model.matrix(native)[, !is.na(fit$estimate), drop = FALSE]
    scores <- rowsum(x * native$weights * native$residuals, design$cluster[[1]])
    is_zero <- is_zero & colSums((scores %*% native$naive.cov)^2) < floor
  }
  stats::setNames(is_zero %in% TRUE, rownames(native$naive.cov))
}

svyglm_glance <- function(fit, data, ...) {
  native <- fit$native
  survey_glance(
    fit, data, native$survey.design, deviance = native$deviance,
    null_deviance = native$null.deviance, converged = native$converged, ...
  )
}

svyglm_on_columns <- function(fit, x) {
  sample <- fit$native$survey.design
  sample$variables <- list2DF(list(shift = fit$native$offset %||% numeric(nrow(x))))
  sample$variables$y <- .subset2(fit$frame, 1)
  sample$variables$x <- x
  formula <- if (ncol(x)) y ~ 0 + x + offset(shift) else refuse_formula("This needs an intercept.")
  fitting <- bquote(survey::svyglm(.(formula), sample, family = .(fit$family)))
  native <- under_design(sample, eval(fitting))
  list(
    deviance = native$deviance, covariance = vcov(native), naive = native$naive.cov,
    df = native$df.residual
  )
}

svyglm_ready <- function(fit, data, newdata) ready_like_lm(fit, in_domain(fit, data), newdata)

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
  term_tests = survey_term_tests, own = list(on_columns = svyglm_on_columns),
  diverging = glm_infinite_estimates,
  reference = like(plain_reference, facts = link_facts, tighten = tight_svyglm), criteria = NULL,
  grid = svyglm_grid, inflation = NULL
)
