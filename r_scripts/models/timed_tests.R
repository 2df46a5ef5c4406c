# Tests of the terms of a model of times: likelihood ratios of refits, which keep the strata and
# the offset, or Wald's where the errors are robust.

is_by_wald <- function(fit, test) {
  if (identical(test, "LR") && is_robust(fit)) {
    refuse_input("A likelihood ratio takes the rows for independent. Use the Wald tests here.")
  }
  identical(test, "Wald") || is_robust(fit)
}

timed_submodel <- function(fit, equations) {
  x <- equations$location$x
  if (identical(colnames(x), colnames(fit$x)) && all(x == fit$x)) {
    return(stats::logLik(fit))
  }
  if (!ncol(x)) refuse_formula("This needs a model with an intercept.")
  varying <- intersect(varying_columns(fit), colnames(x))
  x[, varying] <- fit$x[, varying]
  fit$x <- x
  stats::logLik(with_refit_noted(model$solved(design_of(fit))))
}

named_test <- function(table, is_wald) new_table(table, test = if (is_wald) "Wald" else "LR")

# The rows that have an outcome and a weight, whether or not their predictors are complete.
rows_with_outcome <- function(fit) {
  terms <- attr(fit$model, "terms")
  offsets <- vapply(as.list(attr(terms, "variables"))[1 + attr(terms, "offset")], deparse1, "")
  formula <- reformulate(c("1", offsets), terms[[2]], env = globalenv())
  frame <- frame_of_call(fit$call, formula)
  attr(frame, "row.names")[frame_weights(frame) > 0]
}

# The table of R's own `anova` or `car::Anova`, which need a fit of the user's formula.
package_term_tests <- function(fit, type, rows = rows_with_outcome(fit)) {
  call <- fit$call
  data <- as_called(call$data)
  for (name in intersect(names(fit$contrasts), names(data))) {
    data[[name]] <- structure(factor(data[[name]]), contrasts = fit$contrasts[[name]])
  }
  call[c("data", "subset")] <- list(data, rows)
  call$contrasts <- NULL
  table <- if (type == 1) anova(as_called(call)) else car::Anova(as_called(call), type = type)
  table <- table[rownames(table) != "NULL", ]
  new_table(
    term = rownames(table), df = as.integer(round(table$Df)),
    statistic = anova_column(table, "LR Chisq", "Chisq", "Deviance"),
    p_value = anova_column(table, "Pr(>Chisq)", "Pr(>Chi)", "Pr(>|Chi|)")
  )
}

# The tests of `type`, where R's own would have the `faults` in their smaller models.
sound_term_tests <- function(fit, type, faults, right = refitted_of_type(fit, type)) {
  if (length(faults) && !repairing()) {
    return(named_test(package_term_tests(fit, type), FALSE))
  }
  if (length(faults)) {
    note_repair(
      "survival-term-tests",
      "R's smaller models would ", paste(faults, collapse = " and "), ". These tests are of the ",
      "model as it was fitted."
    )
  }
  named_test(right, FALSE)
}

refitted_of_type <- function(fit, type) {
  if (type == 1) refitted_sequential(fit) else refitted_marginal(fit, type)
}

varies_in_offset <- function(fit) any(fit[["offset"]] != fit[["offset"]][1])

# car has no likelihood ratios with strata, and neither has R with tt(). With one term, car calls
# anova().
cox_likelihood_tests <- function(fit, type) {
  is_in_r <- !length(varying_columns(fit)) && (type == 1 || is.null(fit[["strata"]]))
  faults <- c(
    if (varies_in_offset(fit)) "lose the offset",
    if (type == 1 && fit$weights_mean != "none") "lose the weights"
  )
  sound_term_tests(fit, type, if (is_in_r && length(labels(fit$terms)) > 1) faults)
}

# Strata have a scale each, which anova() tests as a term in its turn.
survreg_likelihood_tests <- function(fit, type) {
  is_stratified <- !is.null(fit[["strata"]])
  if (type > 1 && (is_stratified || length(labels(fit$terms)) > 1)) {
    faults <- c(
      if (varies_in_offset(fit)) "lose the offset",
      if (!attr(fit$terms, "intercept")) "gain an intercept"
    )
    return(sound_term_tests(fit, type, if (!is_stratified) faults))
  }
  faults <- if (length(rows_with_outcome(fit)) > nrow(fit$model)) "take in rows with missing values"
  if (is_stratified) {
    return(sound_term_tests(fit, type, faults, package_term_tests(fit, type, used_rows(fit))))
  }
  sound_term_tests(fit, type, faults)
}

timed_deletions <- function(fit, test = NULL) {
  is_wald <- is_by_wald(fit, test)
  named_test((if (is_wald) wald_deletions else refitted_deletions)(fit), is_wald)
}

timed_joint_df <- function(fit, test = NULL) suppressWarnings(model$inference(fit)[[1]]$df)

timed_nested <- function(fits, names, test = NULL) {
  setting <- function(fit) {
    list(partition(fit[["strata"]]), partition(fit[["cluster"]]), is_robust(fit), fit[["method"]])
  }
  transforms <- unique(Filter(length, lapply(fits, function(fit) fit$call$tt[[3]])))
  if (length(unique(lapply(fits, setting))) > 1 || length(transforms) > 1) {
    refuse_input("Nested fits must have the same strata, ties, clusters and kind of errors.")
  }
  is_wald <- is_by_wald(fits[[1]], test)
  table <- (if (is_wald) wald_nested else refitted_nested)(fits, names)
  named_test(table[names(table) != "df_residual"], is_wald)
}

timed_term_tests <- function(likelihood_tests) {
  list(
    sequential = function(fit, test = NULL) {
      if (is_by_wald(fit, test)) wald_sequential(fit) else likelihood_tests(fit, 1)
    },
    marginal = function(fit, type, test = NULL) {
      if (!is_by_wald(fit, test)) {
        return(likelihood_tests(fit, type))
      }
      named_test(wald_marginal(fit, type), TRUE)
    },
    deletions = timed_deletions, nested = timed_nested
  )
}

cox_term_tests <- timed_term_tests(cox_likelihood_tests)

survreg_term_tests <- timed_term_tests(survreg_likelihood_tests)
