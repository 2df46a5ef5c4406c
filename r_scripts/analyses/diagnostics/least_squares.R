# What the analyses of a least-squares fit share, and its sums of squares and effect sizes.

n_estimable <- function(fit) sum(!is.na(fit$estimate))

# The fit's rows of positive weight: its estimable columns, and its outcome minus the offset.
least_squares_problem <- function(fit) {
  kept <- fit$weights > 0
  y <- as.numeric(fit$frame[[1]]) - (model.offset(fit$frame) %||% 0)
  list(
    x = model.matrix(fit$native)[kept, !is.na(fit$estimate), drop = FALSE],
    y = as.numeric(y)[kept],
    weights = unname(fit$weights)[kept],
    residuals = unname(residuals(fit$native, "response"))[kept],
    kept = kept
  )
}

require_residuals <- function(problem) {
  if (sum(problem$weights * problem$residuals^2) <= rounding_floor(problem$y, problem$weights)) {
    refuse(
      "The model fits its ", length(problem$y), " rows exactly, so its residuals are rounding ",
      "errors and say nothing. Look for a predictor that restates the outcome, or use fewer terms."
    )
  }
  problem
}

# As in summary.lm(), they are taken about zero where the model has no intercept.
sums_of_squares_table <- function(fit) {
  problem <- least_squares_problem(fit)
  intercept <- attr(fit$terms, "intercept")
  if (!intercept) note("The model has no intercept, so its sums of squares are taken about zero.")
  explained <- problem$y - problem$residuals
  explained <- explained - intercept * weighted.mean(explained, problem$weights)
  df <- c(n_estimable(fit) - intercept, df.residual(fit$native))
  sum_sq <- ifelse(df > 0, c(sum(problem$weights * explained^2), deviance(fit$native)), 0)
  sum_sq <- c(sum_sq, sum(sum_sq))
  df <- as.integer(c(df, sum(df)))
  if (any(df == 0)) note("A sum of squares on no degrees of freedom has no mean square.")
  term <- c("Model", "Residuals", "Total")
  new_table(term = term, sum_sq = sum_sq, df = df, mean_sq = sum_sq / df)
}

# `tests` is a table of the fit's terms with their sums of squares, and the residuals' last.
effect_size_table <- function(fit, tests) {
  require_residuals(least_squares_problem(fit))
  is_term <- seq_len(nrow(tests)) < nrow(tests) & tests$term != "(Intercept)"
  sum_sq <- tests$sum_sq[is_term]
  if (anyNA(sum_sq)) {
    note("No effect size for ", quoted(tests$term[is_term][is.na(sum_sq)]), ", which is aliased.")
  }
  new_table(
    term = tests$term[is_term],
    sum_sq = sum_sq,
    df = tests$df[is_term],
    eta_squared = sum_sq / sums_of_squares_table(fit)$sum_sq[3],
    partial_eta_squared = sum_sq / (sum_sq + deviance(fit$native)),
    f_squared = sum_sq / deviance(fit$native)
  )
}
