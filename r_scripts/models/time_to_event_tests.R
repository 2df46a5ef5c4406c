# Tests of the terms of a survival model: likelihood-ratio tests of refits, which keep the strata
# and the offset, or Wald tests where the standard errors are robust.

is_by_wald <- function(fit, test) {
  if (identical(test, "LR") && is_robust(fit)) {
    refuse_input(
      "A likelihood-ratio test assumes independent rows, but this fit has robust standard errors. ",
      "Use the Wald tests."
    )
  }
  identical(test, "Wald") || is_robust(fit)
}

# The `submodel` of a model whose designs are fitted by `solve`.
survival_submodel <- function(solve) {
  function(fit, equations) {
    x <- equations$location$x
    design <- fit$own
    if (identical(colnames(x), colnames(design$x)) && all(x == design$x)) {
      return(stats::logLik(fit$native))
    }
    if (!ncol(x)) refuse_formula("This needs a model with an intercept.")
    varying <- intersect(varying_columns(design), colnames(x))
    x[, varying] <- design$x[, varying]
    refit_log_lik(solve(replace(design, "x", list(x))), fit)
  }
}

# It is a third of coxph's time.
without_concordance <- function(fit) {
  fit$call$concordance <- fit$own$call$concordance <- FALSE
  fit
}

named_test <- function(table, is_wald) new_table(table, test = if (is_wald) "Wald" else "LR")

# The rows that have an outcome and a weight, whether or not their predictors are complete.
rows_with_outcome <- function(fit) {
  terms <- attr(fit$frame, "terms")
  offsets <- vapply(as.list(attr(terms, "variables"))[1 + attr(terms, "offset")], deparse1, "")
  formula <- reformulate(c("1", offsets), terms[[2]], env = globalenv())
  frame <- frame_of_call(fit$call, formula)
  attr(frame, "row.names")[frame_weights(frame) > 0]
}

# The table of R's own `anova` or `car::Anova`, which need a fit of the user's formula.
package_term_tests <- function(fit, type, rows = rows_with_outcome(fit)) {
  call <- fit$call
  data <- as_called(call$data)
  call[c("data", "subset")] <- list(with_contrasts_set(data, data, fit$contrasts), rows)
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
    warn_repair(
      "survival-term-tests",
      "R's smaller models would ", paste(faults, collapse = " and "), ". These tests are of the ",
      "model as it was fitted."
    )
  }
  named_test(right, FALSE)
}

varies_in_offset <- function(fit) any(fit$own$offset != fit$own$offset[1])

survival_nested <- function(fits, names, test = NULL) {
  require_comparable_fits(fits)
  setting <- function(fit) {
    list(partition(fit$own$strata), partition(fit$own$cluster), is_robust(fit))
  }
  transforms <- unique(Filter(length, lapply(fits, function(fit) fit$call$tt[[3]])))
  if (length(unique(lapply(fits, setting))) > 1 || length(transforms) > 1) {
    refuse_input("Nested fits must have the same strata, clusters and kind of standard errors.")
  }
  is_wald <- is_by_wald(fits[[1]], test)
  table <- (if (is_wald) wald_nested else refitted_nested)(fits, names)
  named_test(table[names(table) != "df_residual"], is_wald)
}

# `likelihood_tests(fit, type)` gives the model's likelihood-ratio tests of type 1, 2 or 3.
survival_term_tests <- function(likelihood_tests, solve) {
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
    deletions = function(fit, test = NULL) {
      is_wald <- is_by_wald(fit, test)
      named_test((if (is_wald) wald_deletions else refitted_deletions)(fit), is_wald)
    },
    nested = survival_nested, submodel = survival_submodel(solve), lean = without_concordance
  )
}
