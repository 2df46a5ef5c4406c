# The Wald tests of car::Anova for an lm or glm, by arithmetic that no predictor's unit affects.
#
# car finds each hypothesis from the rank of a product of covariances, which with a time in seconds
# or an income in an interaction comes out wrong, degrees of freedom and all.

# The table of `term_table`, with gaps for the terms that the covariance cannot test.
wald_terms <- function(fit, type, covariance = NULL) {
  assign <- fit$assign %||% attr(model.matrix(fit), "assign")
  tested <- setdiff(unique(assign), if (type == 2) 0)
  joint <- if (is.null(covariance)) explained_by(fit) else wald_chisq_of(coef(fit), covariance)
  added <- suppressWarnings(added_by_terms(fit$terms, assign, tested, type, joint))
  scale <- if (is.null(covariance)) summary(fit)$dispersion %||% sigma(fit)^2 else 1
  if (inherits(fit, "glm")) {
    return(new_table(added[1:2], chisq_or_f(added$value / scale, added$df, Inf)[-2]))
  }
  sum_sq <- if (is.null(covariance)) c(added$value, deviance(fit))
  df <- c(added$df, fit$df.residual)
  new_table(
    term = c(added$term, "Residuals"), sum_sq = sum_sq, mean_sq = if (length(sum_sq)) sum_sq / df,
    df = df, chisq_or_f(c(added$value / scale, NA), df, fit$df.residual)[-2]
  )
}

# What each term adds to the `joint` statistic of the columns of those that contain it, for type 2.
added_by_terms <- function(terms, assign, tested, type, joint) {
  of_terms <- function(terms) if (length(terms)) joint(assign %in% terms) else 0
  value <- vapply(tested, function(i) {
    ignored <- if (type == 2) containing_terms(terms, i)
    max(of_terms(c(i, ignored)) - of_terms(ignored), 0)
  }, 0)
  df <- vapply(tested, function(i) sum(assign == i), 0L)
  list(term = c("(Intercept)", labels(terms))[tested + 1], df = df, value = value)
}

# For some columns, the sum of squares that they add to all the others.
explained_by <- function(fit) {
  triangle <- qr.R(fit$qr)
  effects <- fit$effects[seq_len(fit$rank)]
  function(columns) sum(qr.resid(qr(triangle[, !columns, drop = FALSE], tol = 0), effects)^2)
}

wald_chisq_of <- function(estimate, covariance) {
  function(tested) wald_chisq(estimate, covariance, diag(length(estimate))[tested, , drop = FALSE])
}

has_every_test <- function(table) all(is.finite(table$statistic) | table$term == "Residuals")

same_tests <- function(table, exact) {
  off <- abs(table$statistic - exact$statistic) > 1e-4 * exact$statistic + 1e-7
  identical(table$df, exact$df) && !any(off, na.rm = TRUE)
}
