# All subsets of a model's terms: fitting the candidates.
#
# A fitter has the full model's coefficients as `keys`, the `term` of each (0 for one that is
# always there), the `n` of AICc, `df(k)` of a candidate with k parameters, and `row(i)`: the
# subset_row() of candidate i.

subset_fault <- function(cause) match(cause, c("aliased", "failed", "unconverged", "repaired"))

# Any fault, the log-likelihood, its parameters, then estimates and standard errors (NA if absent).
subset_row <- function(present, log_lik, k, estimate, std_error, converged, repaired) {
  values <- rep(NA_real_, 2 * length(present))
  values[c(present, present)] <- c(estimate, std_error)
  fault <- if (!converged) "unconverged" else if (isTRUE(repaired)) "repaired"
  c(if (is.null(fault)) 0 else subset_fault(fault), log_lik, k, values)
}

faulty_row <- function(present, cause) {
  c(subset_fault(cause), rep(NA_real_, 2 + 2 * length(present)))
}

# Any fit that can be made again from some of its columns, with the checks that it had itself.
# MuMIn adjusts its standard errors by any residual degrees of freedom that it finds, hence `df`.
refitting_subset_fitter <- function(fit, plan, n = nobs(fit$native), df = function(k) n - k) {
  equations <- model$equations(fit)
  weights <- frame_weights(fit$frame)
  column_terms <- lapply(seq_along(equations), function(i) {
    c(0L, which(plan$part == i))[attr(equations[[i]]$x, "assign") + 1]
  })
  table <- model$coefficients(fit, 0.95)
  term <- rep_len(unlist(column_terms), nrow(table))
  thresholds <- sum(table$component %in% "threshold")
  if (thresholds) term <- c(column_terms[[1]][-1], integer(thresholds))
  row <- function(i) {
    has <- function(term) has_term(plan$candidates[i], c(0L, plan$bit)[term + 1])
    for (j in seq_along(equations)) {
      equations[[j]]$x <- equations[[j]]$x[, has(column_terms[[j]]), drop = FALSE]
      if (!all(is_estimable(equations[[j]]$x[weights > 0, , drop = FALSE]))) {
        return(faulty_row(has(term), "aliased"))
      }
    }
    one <- tryCatch(suppressWarnings(refit_on_columns(fit, equations)), error = function(e) NULL)
    found <- if (!is.null(one)) model$coefficients(one, 0.95)
    if (is.null(one) || anyNA(found$estimate)) {
      return(faulty_row(has(term), if (is.null(one)) "failed" else "aliased"))
    }
    log_lik <- stats::logLik(one$native)
    converged <- all(one$verdict[["converged"]], one$verdict$settled, !any(one$verdict$diverging))
    k <- attr(log_lik, "df")
    subset_row(has(term), log_lik, k, found$estimate, found$std_error, converged, is_repaired(one))
  }
  keys <- as.list(table[intersect(names(table), c("component", "response", "term"))])
  list(keys = keys, term = term, n = n, df = df, row = row)
}
