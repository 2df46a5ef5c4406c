# What emmeans must be told of a two-part model, and what it gets wrong.

two_part_grid_arguments <- function(fit, data, taken, mode, ...) {
  repeats <- if (repairing()) sum(row_counts(fit)) - fit$native$n else 0
  fit$native$df.residual <- fit$native$df.residual + repeats
  mode <- workable_mode(fit$native, mode)
  c(native_grid_arguments(fit, data), weights_argument(fit, taken), mode = mode)
}

# pscl does not record the rows that it drops, so emmeans takes all that have the predictors.
two_part_grid_rows <- function(fit, data, mode) {
  terms <- fit$native$terms[[if (isTRUE(mode %in% c("count", "zero"))) mode else "full"]]
  rows_complete_in(delete.response(terms), fit, data)
}

# For a hurdle's probability of zero, emmeans gives the zero part the columns of both parts, and
# stops if those are more. Its grid of mean counts serves instead, as the check then refills it.
workable_mode <- function(native, mode) {
  labels <- function(part) attr(native$terms[[part]], "term.labels")
  if (!inherits(native, "hurdle") || mode != "prob0" || all(labels("count") %in% labels("zero"))) {
    return(mode)
  }
  if (!repairing()) {
    refuse_input(
      "emmeans has no probability of zero for a hurdle whose zero part lacks a term of the ",
      "counts. Fit without repair=False to have it computed."
    )
  }
  "response"
}

# emmeans' delta method is wrong for a zero-inflated fit's probability of zero and for a hurdle's
# link other than the logit. It treats theta as known, and adds the counts' offset to a hurdle's
# zero part.
with_two_part_check <- function(grid, fit, mode) {
  if (!mode %in% c("response", "prob0")) {
    return(grid)
  }
  # The grid's terms keep what the formula learned from the data's columns.
  fit$terms <- grid@model.info$terms
  quantity <- two_part_response(fit, grid@grid, if (mode == "prob0") "none" else mode)
  estimate <- unname(quantity(two_part_estimates(fit$native)))
  whole <- two_part_covariance(fit)
  covariance <- if (anyNA(whole)) {
    matrix(NA_real_, length(estimate), length(estimate))
  } else {
    slopes <- by_delta_method(quantity, two_part_estimates(fit$native), whole)$jacobian
    slopes %*% whole %*% t(slopes)
  }
  agrees <- function(ours, theirs) isTRUE(all(abs(theirs - ours) <= 1e-4 * ours))
  theirs <- list(estimate = drop(grid@linfct %*% grid@bhat), variance = diag(vcov(grid)))
  errors_agree <- anyNA(covariance) || agrees(diag(covariance), theirs$variance)
  if (agrees(estimate, theirs$estimate) && errors_agree) {
    return(grid)
  }
  warn_repair(
    "emmeans-two-part",
    "emmeans misstates this quantity or its standard error, so both were computed from the fit, ",
    "by the delta method."
  )
  grid@linfct <- diag(length(estimate))
  grid@bhat <- estimate
  grid@V <- covariance
  if (mode == "prob0") grid@misc$estName <- "emmean"
  grid
}

two_part_grid <- list(
  arguments = two_part_grid_arguments, rows = two_part_grid_rows, check = with_two_part_check
)
