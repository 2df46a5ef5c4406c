# Cautions: warnings that must go wherever a fit's numbers go. doubts.py words each `kind`.

doubt <- function(kind, ...) warning(warningCondition(paste0(...), kind = kind, class = "doubt"))

# The `value` of `expression`, with the text of its warnings and the kinds of its cautions.
with_doubts <- function(expression) {
  notes <- doubts <- character()
  value <- withCallingHandlers(expression, warning = function(w) {
    notes <<- c(notes, trimws(conditionMessage(w)))
    if (inherits(w, "doubt")) doubts <<- c(doubts, w$kind)
  })
  list(value = value, notes = notes, doubts = doubts)
}

# The residual sum of squares below which residuals are rounding errors.
rounding_floor <- function(y, weights) {
  1e-16 * sum(weights * (y - weighted.mean(y, weights))^2) + 1e-28 * sum(weights * y^2)
}

# For a fit whose tests rest on the size of its residuals, of which it has `df` degrees of freedom.
doubt_exact_fit <- function(fit, fitted, residuals, df = fit$df) {
  if (df == 0) {
    return(doubt(
      "exact",
      "The model has as many coefficients as rows (", sum(!is.na(fit$estimate)), "), so it fits ",
      "them exactly and leaves nothing from which to estimate an error variance. Use fewer terms ",
      "or more rows."
    ))
  }
  # The first rows settle it for nearly every fit, without a pass over a million.
  first <- seq_len(min(length(residuals), 100))
  may_be_exact <- max(abs(residuals[first])) <= 1e-5 * max(abs(fitted[first]))
  if (isTRUE(may_be_exact) || !is.null(model.weights(fit$frame))) {
    weights <- frame_weights(fit$frame)
    if (isTRUE(sum(weights * residuals^2) <= rounding_floor(fitted, weights))) {
      doubt(
        "exact",
        "The model fits its rows exactly, so its standard errors and tests only measure rounding ",
        "errors. Look for a predictor that restates the outcome."
      )
    }
  }
}
