# Conditional logistic regression. As survival::clogit does, it fits a Cox model in which all rows
# have one time and each matched set is a stratum.

fit_clogit <- function(call) {
  design <- survival_design(call, times_of = function(case) survival::Surv(1 + 0 * case, case))
  design$call[[1]] <- quote(survival::coxph)
  design$call$ties <- if (call$method == "approximate") "breslow" else call$method
  design$call$method <- NULL
  design$sets <- matched_sets(design)
  require_feasible_sets(design)
  fit <- solved_clogit(design)
  fit$call <- call
  fit
}

# The numbers of cases and controls in each set.
matched_sets <- function(design) {
  count <- function(status) tabulate(design$strata[status_of(design$y) == status], sets)
  sets <- nlevels(design$strata)
  list(cases = count(1), controls = count(0), is_whole = count(1) > 0 & count(0) > 0)
}

# For each row and column, whether the value differs from the first of its set.
differs_in_set <- function(design, x = slope_matrix(design$x)) {
  set <- as.integer(design$strata)
  x != x[match(set, set), , drop = FALSE]
}

is_informative <- function(design) {
  sets <- design$sets
  differing <- design$strata[rowSums(differs_in_set(design)) > 0]
  sets$is_whole & (ncol(design$x) == 1 | tabulate(differing, length(sets$cases)) > 0)
}

# R's recursion goes as deep as a set has rows, and its sum over the choices of cases overflows.
require_feasible_sets <- function(design) {
  cases <- design$sets$cases
  size <- as.numeric(cases + design$sets$controls) * (cases > 0)
  if (!any(design$sets$is_whole)) refuse("No matched set has both a case and a control.")
  steps <- sum(size * (cases - 1)) * ncol(design$x)^2
  is_beyond <- max(size) > 20000 || max(lchoose(size, cases)) > 650 || steps > 1e9
  if (design$call$ties == "exact" && is_beyond) {
    refuse(
      "With up to ", max(size), " rows and ", max(cases), " cases in a set, the exact likelihood ",
      "is beyond R. Sets this large can enter a binomial glm as a factor."
    )
  }
  if (is.null(design$cluster) && !is_whole(design$weights %||% 1)) {
    refuse_input(
      "With weights that are not whole numbers, R's robust standard errors would treat the rows ",
      "of a set as independent, and be too small. Name the column of the sets in `cluster`."
    )
  }
}

solved_clogit <- function(design) {
  fit <- solved_cox(design)
  # With no column that varies within a set, R may divide one rounding error by another.
  if (repairing() && !all(is.na(fit$estimate)) && !any(differs_in_set(design))) {
    warn_repair(
      "clogit-constant-terms",
      "R's estimates for terms that are constant within every set would be rounding errors. They ",
      "are missing here."
    )
    fit <- solved_cox(replace(design, "x", list(design$x * (col(design$x) == 1))))
    fit$own <- design
  }
  fit$compared_given <- likelihood_given(
    list("sets", design$call$ties, partition(design$strata)),
    "A conditional likelihood compares only with another of the same matched sets and method."
  )
  fit
}

# A set gives no more information than the fewer of its cases and its controls.
events_per_matched_slope <- function(fit) {
  design <- fit$own
  weights <- if (counts_cases(fit)) fit$weights else 1
  status <- status_of(design$y)
  counts <- rowsum(weights * cbind(status, 1 - status), as.integer(design$strata))
  events <- sum(pmin(counts[, 1], counts[, 2])[is_informative(design)])
  events_per_slope(events, count_slopes(fit$estimate))
}

warn_sets <- function(design) {
  sets <- design$sets
  if (!all(sets$is_whole)) {
    note(
      "Of the ", length(sets$cases), " matched sets, ", sum(!sets$cases), " have no case and ",
      sum(!sets$controls), " have no control among the rows used. Such sets carry no information, ",
      "though their rows are counted. A missing value in one row of a pair loses the whole pair."
    )
  }
  if (design$call$ties != "exact" && any(sets$cases > 1)) {
    warn(
      sum(sets$cases > 1), " of the ", length(sets$cases), " sets have several cases. For those, ",
      "this method only approximates the conditional likelihood, and biases odds ratios towards ",
      '1. method="exact" does not.'
    )
  }
  is_unclustered <- length(design$weights) && !length(design$cluster)
  if (is_unclustered && any(differs_in_set(design, cbind(design$weights)))) {
    warn(
      "The weights vary within sets, and are treated as frequency weights. If they are sampling ",
      "weights, the standard errors are too small: name the column of the sets in `cluster`."
    )
  }
  if (length(design$cluster) && any(differs_in_set(design, cbind(design$cluster)))) {
    warn(
      "Some matched sets lie in several clusters. The rows of a set are not independent, so the ",
      "standard errors may be too small. Use clusters that hold whole sets."
    )
  }
}

describe_clogit <- function(fit, data) {
  warn_sets(fit$own)
  warn_aliased(fit$estimate, " A term that is constant within every matched set has no estimate.")
  doubt_survival_verdict(fit, "no control is more exposed than its case", "Use fewer terms.")
  warn_few_events(events_per_matched_slope(fit), "Use fewer terms or more matched sets.")
  found <- with_event_facts(describe_fit(fit, data), fit)
  # These facts would call each counted row a case. Here a case is a row with the event.
  if (counts_cases(fit)) found$facts[c("n_cases", "weights_mean")] <- NULL
  found
}

clogit_glance <- function(fit, data) {
  table <- survival_glance(
    fit, data, n_sets = nlevels(fit$own$strata), n_uninformative = sum(!is_informative(fit$own)),
    null_log_lik = fit$native$loglik[1], own_criteria(fit)
  )
  replace(table, "events_per_parameter", events_per_matched_slope(fit))
}

clogit_augment <- function(fit, data) {
  observed <- status_of(fit$own$y)
  residual <- fit$native$residuals
  row_table(fit, data, observed = observed, fitted = observed - residual, residual = residual)
}

# The sets are no part of the grid, which would otherwise have rows for each of them.
clogit_grid_arguments <- function(fit, ...) {
  fit$terms[[3]] <- as.call(c(quote(list), as.list(attr(fit$terms, "variables"))[-(1:2)]))
  arguments <- survival_grid_arguments(fit, ...)
  arguments$object$x <- within_strata(fit$own$x, fit$own$strata)
  arguments
}

clogit_model <- like(
  survival_model,
  fit = fit_clogit, describe = describe_clogit, glance = clogit_glance, augment = clogit_augment,
  predict = cox_predict, parameters = cox_parameters,
  term_tests = survival_term_tests(cox_likelihood_tests, solved_clogit),
  grid = list(arguments = clogit_grid_arguments),
  reference = like(plain_reference, tighten = tight_cox)
)
