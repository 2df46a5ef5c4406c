# Tests of the terms of a regression with ARIMA errors, and of nested fits.

# The same process, with other regressors.
arima_submodel <- function(fit, equations) {
  series <- fit$own$series
  x <- equations[[1]]$x[match(seq_along(series$y), series$steps), , drop = FALSE]
  x <- x[, colnames(x) != "(Intercept)", drop = FALSE]
  if (identical(c(x), c(series$x))) {
    return(stats::logLik(fit$native))
  }
  native <- best_arima(fit$call$by, replace(series, "x", list(if (ncol(x)) x)))
  with_refit_noted(list(verdict = list(settled = native$code == 0)))
  stats::logLik(native)
}

arima_sequential <- function(fit, test = NULL) {
  if (!identical(test, "LR")) refuse_input('For this model, tests of type 1 need test="LR".')
  refitted_sequential(fit)
}

arima_marginal <- function(fit, type, test = NULL) {
  if (identical(test, "LR")) refitted_marginal(fit, type) else wald_marginal(fit, type)
}

arima_deletions <- function(fit, test = NULL) {
  if (identical(test, "LR")) refitted_deletions(fit) else wald_deletions(fit)
}

# Fits that differ only in their predictors have the Wald test by default.
arima_nested <- function(fits, names, test = NULL) {
  require_comparable_fits(fits)
  periods <- lapply(fits, function(fit) fit$own$series$steps[order(used_rows(fit))])
  if (length(unique(periods)) > 1) {
    refuse_input("These fits put their rows in different periods. Give each the same `time`.")
  }
  processes <- vapply(fits, function(fit) {
    constants <- intersect(c("intercept", "drift"), names(fit$native$coef))
    paste(c(paste0("ARIMA", arima_order(fit$native)), constants), collapse = " + ")
  }, "")
  if (any(processes != processes[1])) {
    if (identical(test, "Wald")) refuse_input('Fits of different orders need test="LR".')
    names <- paste0(processes, ": ", names)
  } else if (!identical(test, "LR")) {
    return(wald_nested(fits, names))
  }
  sorted <- order(vapply(fits, function(fit) length(fit$estimate), 0L))
  fits <- fits[sorted]
  for (i in seq_along(fits)[-1]) require_nested_arima(fits[i - 1:0], names[sorted][i - 1:0])
  likelihood_ratios(lapply(fits, function(fit) stats::logLik(fit$native)), names[sorted])
}

# `pair` has the smaller fit first.
require_nested_arima <- function(pair, names) {
  x <- lapply(pair, function(fit) {
    columns <- least_squares_columns(fit$call$by, fit$own$series, fit$native$arma[6:7])
    columns[fit$own$series$steps, , drop = FALSE]
  })
  inner <- pair[[1]]$native$arma
  added <- (pair[[2]]$native$arma - inner)[1:5]
  is_within <- all(added[1:4] >= 0) && (!added[5] || !any(inner[3:4] > 0)) &&
    length(pair[[1]]$estimate) < length(pair[[2]]$estimate) && spans(x[[2]], x[[1]])
  if (!is_within) refuse_not_nested(names)
  if (all(added[1:2] > 0) || all(added[3:4] > 0)) {
    warn(
      "The larger fit adds both an AR and an MA term. These can cancel, so the p-value is not ",
      "valid. Add one at a time, or use aic_table()."
    )
  }
}

arima_term_tests <- like(
  refitted_term_tests,
  sequential = arima_sequential, marginal = arima_marginal, deletions = arima_deletions,
  nested = arima_nested, submodel = arima_submodel
)
