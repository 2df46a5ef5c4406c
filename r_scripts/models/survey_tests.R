# Tests of the terms of a survey's model: Wald tests, or Rao and Scott's working likelihood ratio as
# in survey::regTermTest(method = "LRT").
#
# regTermTest refits by update(), which loses the contrasts and lets a smaller Cox model take in
# more rows. So the models are refitted on their columns, by the record's `own$on_columns(fit, x)`.
# That gives a `deviance`, the design-based `covariance`, the `naive` one, and the residual `df`.

# `is_tested` is of the larger model's columns. A Cox model has no estimate for the first.
rao_scott_test <- function(smaller, larger, is_tested) {
  at <- which(utils::tail(is_tested, nrow(larger$naive)))
  unit <- tcrossprod(sqrt(diag(larger$naive)[at]))
  effects <- solve(larger$naive[at, at] / unit, larger$covariance[at, at] / unit)
  effects <- Re(eigen(effects, only.values = TRUE)$values)
  gain <- max(smaller$deviance - larger$deviance, 0)
  p_value <- if (larger$df > 0) {
    survey::pFsum(gain, rep(1, length(at)), effects, larger$df, FALSE, "saddlepoint")
  }
  list(
    df = length(at), statistic = gain / mean(effects), p_value = p_value %||% NA_real_,
    df_residual = larger$df
  )
}

# `left_out` is as in `refitted_tests`.
rao_scott_terms <- function(fit, left_out, equation = model$equations(fit)[[1]]) {
  testable_slopes(fit, equation$x)
  assign <- attr(equation$x, "assign")
  without <- function(terms) {
    model$own$on_columns(fit, equation$x[, !assign %in% terms, drop = FALSE])
  }
  whole <- without(NULL)
  bind_tables(lapply(seq_along(labels(equation$terms)), function(i) {
    others <- left_out(equation$terms, i)
    if (!is.null(others)) {
      larger <- if (length(others)) without(others) else whole
      test <- rao_scott_test(without(c(others, i)), larger, assign[!assign %in% others] == i)
      new_table(term = labels(equation$terms)[i], test, test = "Rao-Scott")
    }
  }))
}

rao_scott_reduction <- function(smaller, larger, names, test) {
  inner <- model$equations(smaller)[[1]]
  outer <- model$equations(larger)[[1]]
  testable_slopes(larger, outer$x)
  reduction(inner, outer, names)
  x <- cbind(inner$x, outer$x)
  colnames(x) <- make.unique(colnames(x))
  kept <- which(is_estimable(x))
  on_columns <- function(at) model$own$on_columns(larger, x[, at, drop = FALSE])
  rao_scott_test(on_columns(kept[kept <= ncol(inner$x)]), on_columns(kept), kept > ncol(inner$x))
}

# R's bare warning of a test on no degrees of freedom, where the fit has given its own.
without_no_df <- function(tests) without_warning("NaNs produced", tests)

survey_sequential <- function(fit, test = NULL) {
  if (!identical(test, "LR")) refuse_input('For tests of type 1, pass test="LR".')
  rao_scott_terms(fit, function(terms, i) seq_along(labels(terms))[-seq_len(i)])
}

survey_marginal <- function(fit, type, test = NULL) {
  if (!identical(test, "LR")) {
    without_no_df(wald_marginal(fit, type, test))
  } else if (type == 2) {
    rao_scott_terms(fit, containing_terms)
  } else {
    rao_scott_terms(with_sum_contrasts(fit), function(terms, i) integer())
  }
}

survey_deletions <- function(fit, test = NULL) {
  if (!identical(test, "LR")) {
    return(without_no_df(wald_deletions(fit, test)))
  }
  rao_scott_terms(fit, function(terms, i) if (may_be_dropped(terms, i)) integer())
}

survey_nested <- function(fits, names, test = NULL) {
  require_comparable_fits(fits)
  is_ratio <- identical(test, "LR")
  compare <- if (is_ratio) rao_scott_reduction else wald_reduction_test
  table <- without_no_df(wald_nested(fits, names, test, compare))
  table$df_residual <- vapply(fits[match(table$model, names)], survey_df, 0)
  new_table(table, test = if (is_ratio) "Rao-Scott")
}

survey_df <- function(fit, test = NULL) {
  if (identical(test, "Wald")) Inf else fit$native$df.residual %||% fit$native$degf.resid
}

survey_term_tests <- list(
  sequential = survey_sequential, marginal = survey_marginal, deletions = survey_deletions,
  nested = survey_nested, joint_df = survey_df
)

# The size of the `design` in a fit's rows, and the Wald test of all its slopes.
survey_glance <- function(fit, data, design, ..., without = NULL) {
  design <- design_glance(design)
  estimate <- na.omit(fit$estimate)
  slopes <- names(estimate) != "(Intercept)"
  covariance <- fit$covariance[slopes, slopes, drop = FALSE]
  test <- no_test()
  if (any(slopes) && sum(slopes) <= design$df && !anyNA(covariance)) {
    test <- wald_test(estimate[slopes], covariance, diag(sum(slopes)), survey_df(fit))
  }
  new_table(
    rows_counted(fit$weights, data), design[!names(design) %in% c("n_obs", "df", without)], test,
    df_residual = survey_df(fit), ...
  )
}
