# The LOWESS smoother, through stats::lowess.

# lowess() returns its values in the order of x.
smooth_by_row <- function(x, y, ...) {
  y[order(x)] <- stats::lowess(x, y, ...)$y
  y
}

smoothed_points <- function(frame, f, iter = NULL) {
  predictors <- predictors_of(frame)
  if (length(predictors) != 1 || !is.null(model.offset(frame)) || NCOL(predictors[[1]]) > 1) {
    refuse_formula("LOWESS takes one predictor and no offset, as in 'y ~ x'.")
  }
  if (is_categorical(predictors[[1]])) {
    refuse(quoted(names(predictors)), " is categorical; LOWESS needs a numeric predictor.")
  }
  if (!nrow(frame)) stop("no row is complete")
  diagnose_frame(frame)
  x <- as.numeric(predictors[[1]])
  y <- as.numeric(frame[[1]])
  if (length(unique(x)) < 5) {
    refuse(
      quoted(names(predictors)), " has ", length(unique(x)), " different values in the complete ",
      "rows; LOWESS needs at least 5. Compare the means at each value instead."
    )
  }
  new_table(
    row = as.integer(attr(frame, "row.names")),
    predictor = x,
    observed = y,
    fitted = smooth_by_row(x, y, f = f, iter = iter %||% robustness_passes(y))
  )
}

# lowess() would take the rarer of two values for outliers, and discard it.
robustness_passes <- function(y) if (length(unique(y)) == 2 && repairing()) 0 else 3

smoothed_curve <- function(points, at = sort(unique(points$predictor))) {
  estimate <- stats::approx(points$predictor, points$fitted, at, ties = mean)$y
  if (anyNA(estimate)) {
    note(
      "The curve runs from ", min(points$predictor), " to ", max(points$predictor),
      ", and has no value at ", quoted(at[is.na(estimate)]), "."
    )
  }
  new_table(predictor = at, estimate = estimate)
}
