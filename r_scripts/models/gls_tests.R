# Tests of the terms of a gls fit, and of nested fits.

gls_joint_df <- function(fit, test = NULL) if (identical(test, "F")) fit$df else Inf

gls_sequential <- function(fit, test = NULL) {
  require_a_term(fit)
  if (identical(test, "LR")) refuse_input("Type 1 has F tests here. Leave `test` out.")
  table <- anova(gls_as_written(fit))
  new_table(
    term = rownames(table), df = table$numDF, statistic = table[["F-value"]],
    # anova.gls's 1 - pf() rounds small values to zero.
    p_value = pf(table[["F-value"]], table$numDF, fit$df, lower.tail = FALSE),
    df_residual = fit$df
  )
}

gls_deletions <- function(fit, test = NULL) {
  is_by_likelihood <- !is_reml(fit) && (test %||% "LR") == "LR"
  if (is_by_likelihood) refitted_deletions(fit) else wald_deletions(fit, test)
}

gls_submodel <- function(fit, equations) {
  working <- gls_working_columns(fit$call, fit$frame, equations$location$x, fit$own$series)
  logLik(best_gls(fit$call, working$call))
}

# anova.gls takes any two fits for nested, and only warns where REML makes their ratio meaningless.
gls_nested <- function(fits, names, test = NULL) {
  log_liks <- lapply(fits, function(fit) logLik(fit$native))
  sizes <- vapply(log_liks, attr, 0, "df")
  sorted <- nesting_order(sizes, names, function(i, j) is_within_gls(fits[[i]], fits[[j]]))
  if (identical(test, "F")) {
    errors <- lapply(fits, function(fit) names(fit$native$modelStruct))
    if (length(unique(errors)) > 1) {
      refuse_input("The F test compares terms, so the fits must have the same error structure.")
    }
    return(wald_nested(fits, names, test))
  }
  require_comparable_fits(fits)
  likelihood_ratios(log_liks[sorted], names[sorted])
}

is_within_gls <- function(inner, outer) {
  has_structure <- function(name, columns) {
    of <- function(fit) {
      rows <- in_data_order(fit$own$series[columns], fit$own$series)
      list(fit$call[[name]][[1]], lapply(rows, function(values) match(values, values)))
    }
    is.null(inner$call[[name]]) || identical(of(inner), of(outer))
  }
  x <- lapply(list(inner, outer), function(fit) in_data_order(fit$own$x, fit$own$series))
  has_structure("correlation", c("group", "time")) && has_structure("weights", "stratum") &&
    spans(x[[2]], x[[1]])
}

gls_term_tests <- like(
  wald_term_tests,
  sequential = gls_sequential, deletions = gls_deletions, nested = gls_nested,
  joint_df = gls_joint_df, submodel = gls_submodel
)
