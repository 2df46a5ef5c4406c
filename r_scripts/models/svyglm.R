# Regressions on a survey's design, through survey::svyglm.

# survey's coef() leaves out the aliased terms, which `estimate` keeps as missing values.
fit_svyglm <- function(call) {
  fit <- under_design(as_called(call$design), as_called(call))
  fit$estimate <- fit$coefficients
  fit
}

describe_svyglm <- function(fit, data) {
  described <- describe_fit(fit, data)
  note_aliased(fit$coefficients)
  note_lacking_variance(fit)
  diverging <- svyglm_diverging(fit)
  note_unfinished_glm(fit, any(diverging))
  names <- names(fit$coefficients)
  remedy <- "Merge sparse levels, or drop the term."
  note_separation(names, diverging, names == "(Intercept)", remedy)
  described
}

note_lacking_variance <- function(fit) {
  if (is_exact_svyglm(fit)) {
    return(doubt(
      "exact", "The model fits its rows exactly, so it has no standard errors or tests. Look for ",
      "a predictor that restates the outcome."
    ))
  }
  lacking <- names(which(lacks_variance(fit)))
  if (length(lacking)) {
    note(
      "There is no standard error for ", quoted(lacking), ": the rows that decide such an ",
      "estimate lie in one sampling unit, or all have one value. Merge sparse levels, or take a ",
      "larger domain."
    )
  }
  design_df <- survey::degf(fit$survey.design)
  if (fit$df.residual <= 0 && design_df > 0) {
    note(
      "The design has too few clusters for ", fit$rank, " coefficients, so there are no p-values ",
      "or confidence intervals. For a predictor that varies within clusters, df=", design_df,
      " tests on the design's own degrees of freedom."
    )
  } else if (fit$df.residual <= 0) {
    note("The rows have no two sampling units in one stratum, so there are no p-values.")
  }
}

is_exact_svyglm <- function(fit) {
  weights <- fit$prior.weights
  sum(weights * (fit$y - fit$fitted.values)^2) <= rounding_floor(fit$y, weights) &&
    !is_binomial_fit(fit)
}

# For each estimable coefficient, whether R's variance is zero for want of sampling units that
# could differ. The zero of a stratum that was taken whole is true, and there the units do differ.
lacks_variance <- function(fit) {
  design <- fit$survey.design
  floor <- 1e-12 * diag(fit$naive.cov) * mean(fit$weights * fit$residuals^2)
  is_zero <- diag(fit$cov.unscaled) < floor
  if (is_exact_svyglm(fit) || is_one_unit(design)) {
    is_zero[] <- TRUE
  } else if (any(is_zero, na.rm = TRUE)) {
    x <- model.matrix(fit)[, !is.na(fit$coefficients), drop = FALSE]
    scores <- rowsum(x * fit$weights * fit$residuals, design$cluster[[1]])
    is_zero <- is_zero & colSums((scores %*% fit$naive.cov)^2) < floor
  }
  stats::setNames(is_zero %in% TRUE, rownames(fit$naive.cov))
}

svyglm_covariance <- function(fit) {
  covariance <- vcov(fit)
  if (repairing()) {
    lacking <- lacks_variance(fit)
    covariance[lacking, ] <- covariance[, lacking] <- NaN
  }
  covariance
}

svyglm_diverging <- function(fit) {
  if (is_binomial_fit(fit) || is_count_fit(fit)) glm_diverging(fit) else FALSE
}

svyglm_inference <- function(fit) {
  list(list(estimate = fit$coefficients, covariance = svyglm_covariance(fit), df = fit$df.residual))
}

svyglm_coefficients <- function(fit, level) {
  errors <- with_aliased(sqrt(diag(svyglm_covariance(fit))), fit$coefficients)
  wald_table(fit$coefficients, errors, level, fit$df.residual)
}

svyglm_df <- function(fit, test = NULL) if (identical(test, "Wald")) Inf else fit$df.residual

svyglm_glance <- function(fit, data) {
  design <- design_glance(fit$survey.design)
  slopes <- names(coef(fit)) != "(Intercept)"
  covariance <- svyglm_covariance(fit)[slopes, slopes, drop = FALSE]
  test <- no_test()
  if (any(slopes) && sum(slopes) <= design$df && !anyNA(covariance)) {
    test <- wald_test(coef(fit)[slopes], covariance, diag(sum(slopes)), fit$df.residual)
  }
  new_table(
    rows_counted(fit$prior.weights, data), design[c("n_clusters", "n_strata", "n_population")],
    test, df_residual = fit$df.residual, deviance = fit$deviance,
    null_deviance = fit$null.deviance, converged = fit$converged
  )
}

# scale(x) and its like were of the domain's rows.
svyglm_ready <- function(fit, data, newdata) {
  rows <- if (is.null(fit$call$subset)) TRUE else as_called(fit$call$subset)
  for_new_data(fit, data[rows, , drop = FALSE], newdata)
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
      note_repair(
        "survey-predictions", "predict.svyglm leaves out an offset, and computes terms such as ",
        "poly(x, 2) afresh from the rows that it is given. These predictions follow the fit."
      )
    }
  }
  right
}

svyglm_predict <- function(fit, data, newdata = NULL, scale, level) {
  right <- function() {
    design <- linear_design(fit, newdata)
    linear_prediction_table(design, fit$coefficients, svyglm_covariance(fit), level, Inf)
  }
  raw <- function() {
    rows <- newdata %||% fit$survey.design$variables
    link <- predict(fit, rows)
    table <- with_limits(coef(link), survey::SE(link), qnorm((1 + level) / 2))
    with_gaps(table, match(names(link), rownames(rows)), nrow(rows))
  }
  table <- predicted_as_fitted(fit, raw(), right(), function(each) each$estimate)
  if (scale == "response") table <- on_response_scale(table, fit$family)
  row_table(fit, data, table, newdata = newdata)
}

svyglm_means <- function(fit, newdata) {
  raw <- function(values) {
    fit$coefficients[!is.na(fit$coefficients)] <- values
    c(predict(fit, newdata, type = "response", se.fit = FALSE))
  }
  predicted_as_fitted(fit, raw, linear_means(fit, newdata), function(means) means(coef(fit)))
}

svyglm_augment <- function(fit, data) {
  row_table(
    fit, data, observed = as.numeric(fit$y), fitted = fit$fitted.values,
    linear_predictor = fit$linear.predictors, residual = fit$y - fit$fitted.values
  )
}

# The Wald tests match coef() to the model matrix by position.
with_every_coefficient <- function(fit) {
  aliased <- names(which(is.na(fit$coefficients)))
  if (length(aliased)) refuse("Not estimable: ", quoted(aliased), ". Leave their terms out.")
  fit
}

svyglm_marginal <- function(fit, ...) wald_marginal(with_every_coefficient(fit), ...)

svyglm_deletions <- function(fit, ...) wald_deletions(with_every_coefficient(fit), ...)

svyglm_nested <- function(fits, names, test = NULL) {
  table <- wald_nested(lapply(fits, with_every_coefficient), names, test)
  table$df_residual <- vapply(fits[match(table$model, names)], `[[`, 0, "df.residual")
  table
}

svyglm_term_tests <- list(
  sequential = wald_sequential, marginal = svyglm_marginal, deletions = svyglm_deletions,
  nested = svyglm_nested
)

svyglm_facts <- function(fit) link_facts(fit, "svyglm")

svyglm_equations <- function(fit) one_equation(fit, fit$model)

tight_svyglm <- function(fit) refit(fit, epsilon = 1e-13, maxit = 100)

svyglm_model <- list(
  weights_mean = as_sampling_weights,
  fit = fit_svyglm, describe = describe_svyglm, coefficients = svyglm_coefficients,
  glance = svyglm_glance, summary = summary_text, inference = svyglm_inference,
  facts = svyglm_facts, frame = own_frame, terms = own_terms, equations = svyglm_equations,
  ready = svyglm_ready, augment = svyglm_augment, predict = svyglm_predict,
  term_tests = svyglm_term_tests, joint_df = svyglm_df, diverging = svyglm_diverging,
  parameters = svyglm_inference, means = svyglm_means, tighten = tight_svyglm
)
