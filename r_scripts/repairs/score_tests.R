# The score tests of add1 and drop1, where they contradict those of anova().
#
# The statistic is what the larger model's columns explain of the smaller model's working residuals.
# add1 takes the offset off those residuals, and both functions assume that there is an intercept.

with_addition_scores <- function(table, native, added) {
  if (is.null(native$offset) && attr(native$terms, "intercept")) {
    return(table)
  }
  of_added <- match_terms(added$term, added$labels)
  with_scores(table, native, vapply(seq_along(added$labels), FUN.VALUE = 0, function(i) {
    rao_score(native, added$x[, of_added %in% c(NA, i), drop = FALSE], native$terms)
  }))
}

with_deletion_scores <- function(table, native) {
  if (attr(native$terms, "intercept")) {
    return(table)
  }
  x <- model.matrix(native)
  with_scores(table, native, vapply(match(table$term[-1], labels(native$terms)), function(i) {
    smaller <- stats::glm.fit(
      x[, attr(x, "assign") != i, drop = FALSE], native$y, native$prior.weights,
      offset = native$offset, family = native$family, control = native$control
    )
    rao_score(smaller, x, native$terms)
  }, 0))
}

rao_score <- function(smaller, x, terms) {
  has_intercept <- attr(terms, "intercept") > 0
  explaining <- stats::glm.fit(x, smaller$residuals, smaller$weights, intercept = has_intercept)
  max(explaining$null.deviance - explaining$deviance, 0)
}

with_scores <- function(table, native, scores) {
  right <- table
  right$statistic <- c(NA, scores / summary(native)$dispersion)
  df <- replace(table$df, table$df %in% 0, NA)
  right$p_value <- pchisq(right$statistic, df, lower.tail = FALSE)
  mended(table, right, slack = 1e-6, repair_note(
    "score-tests",
    "R's score tests of single terms are wrong with an offset or without an intercept. These rest ",
    "on the scores that anova() gives for each pair of fits."
  ))
}
