# Wald tests of terms by a model's `parameters`, as in car::Anova and car::linearHypothesis.
#
# The terms are those of the first equation, whose columns are found by name among the estimates.
# Other parameters may follow them, and a Cox model's baseline hazard stands in for its intercept.

# Which columns of `x` are `estimated`, with their `estimate`, `covariance` and `df(hypothesis)`.
testable_slopes <- function(fit, x, test = NULL, parameters = model$parameters(fit)[[1]]) {
  require_a_term(fit)
  at <- match(make.unique(colnames(x)), make.unique(names(parameters$estimate)))
  stopifnot(!is.na(at) | colnames(x) == "(Intercept)")
  estimate <- parameters$estimate[na.omit(at)]
  if (anyNA(estimate)) {
    refuse("Not estimable: ", quoted(names(which(is.na(estimate)))), ". Leave their terms out.")
  }
  rows <- cumsum(!is.na(parameters$estimate))[na.omit(at)]
  covariance <- parameters$covariance[rows, rows, drop = FALSE]
  require_errors(list(covariance = covariance))
  own <- diag(nrow(parameters$covariance))[rows, , drop = FALSE]
  df <- function(hypothesis) denominator_df(fit, parameters, test, hypothesis %*% own)
  list(estimated = !is.na(at), estimate = estimate, covariance = covariance, df = df)
}

denominator_df <- function(fit, parameters, test = NULL, hypothesis = NULL) {
  own <- model$term_tests$joint_df
  if (is.null(own)) min(df_of_sums(parameters, hypothesis)) else own(fit, test)
}

by_chi_square <- function(fit, test = NULL) Inf

# A function of some of the estimates: the chi-square of their all being zero.
wald_chisq_of <- function(estimate, covariance) {
  function(tested) wald_chisq(estimate, covariance, diag(length(estimate))[tested, , drop = FALSE])
}

# For type 3, each term's `joint` statistic. For type 2, what it adds to that of the terms that
# contain it. `assign` has the term of each estimate.
added_by_terms <- function(terms, assign, type, joint, tested = unique(assign)) {
  if (type == 2) tested <- setdiff(tested, 0)
  of_terms <- function(terms) if (length(terms)) joint(assign %in% terms) else 0
  value <- vapply(tested, function(i) {
    ignored <- if (type == 2) containing_terms(terms, i)
    max(of_terms(c(i, ignored)) - of_terms(ignored), 0)
  }, 0)
  df <- vapply(tested, function(i) sum(assign == i), 0L)
  list(term = c("(Intercept)", labels(terms))[tested + 1], df = df, value = value)
}

# `is_tested(terms, i)` chooses the terms.
wald_term_table <- function(fit, test, type, is_tested = function(terms, i) TRUE) {
  if (identical(test, "LR")) refuse_input("This fit has no likelihood-ratio test of its terms.")
  equation <- model$equations(fit)[[1]]
  slopes <- testable_slopes(fit, equation$x, test)
  assign <- attr(equation$x, "assign")[slopes$estimated]
  tested <- Filter(function(i) is_tested(equation$terms, i), unique(assign))
  joint <- wald_chisq_of(slopes$estimate, slopes$covariance)
  added <- added_by_terms(equation$terms, assign, type, joint, tested)
  df_of_term <- function(i) slopes$df(diag(length(assign))[assign == i, , drop = FALSE])
  df <- unlist(lapply(match(added$term, c("(Intercept)", labels(equation$terms))) - 1, df_of_term))
  tests <- chisq_or_f(added$value, added$df, df)
  new_table(added[1:2], tests[-2], df_residual = if (all(is.finite(df))) df)
}

wald_sequential <- function(fit, test = NULL) {
  refuse_input("This fit has Wald tests of type 2 or 3, and no type 1.")
}

wald_marginal <- function(fit, type, test = NULL) {
  wald_term_table(if (type == 3) with_sum_contrasts(fit) else fit, test, type)
}

wald_deletions <- function(fit, test = NULL) wald_term_table(fit, test, 3, may_be_dropped)

# A row for each fit, from the smallest, tested by its own covariance against the one above.
wald_nested <- function(fits, names, test = NULL, compare = wald_reduction_test) {
  sizes <- vapply(fits, function(fit) sum(is_estimable(model$equations(fit)[[1]]$x)), 0L)
  sorted <- order(sizes)
  tests <- lapply(seq_along(fits)[-1], function(i) {
    pair <- sorted[i - 1:0]
    compare(fits[[pair[1]]], fits[[pair[2]]], names[pair], test)
  })
  column <- function(name) c(NA, unlist(lapply(tests, `[[`, name)))
  new_table(
    model = names[sorted], df_residual = nrow(fits[[1]]$frame) - sizes[sorted],
    df = column("df"), statistic = column("statistic"), p_value = column("p_value")
  )
}

wald_reduction_test <- function(smaller, larger, names, test) {
  outer <- model$equations(larger)[[1]]
  slopes <- testable_slopes(larger, outer$x, test)
  inner <- model$equations(smaller)[[1]]
  hypothesis <- reduction(inner, outer, names)[, slopes$estimated, drop = FALSE]
  wald_test(slopes$estimate, slopes$covariance, hypothesis, slopes$df(hypothesis))
}

# A record's `term_tests`. `test` is "F", "LR", "Wald" or "Rao", or NULL for the model's usual one.
#   sequential(fit, test), marginal(fit, type, test): the tables of type 1, and of types 2 and 3.
#   deletions(fit, test): the table of drop1().
#   nested(fits, names, test): a row for each fit.
# It may also have:
#   joint_df(fit, test): the denominator's degrees of freedom in a Wald test, or Inf for the
#     chi-square. Without it they are the fewest that the parameters' `df` gives a row of it.
#   joint_test(fit, weights, rhs): the package's own test of a linear hypothesis.
#   submodel(fit, equations): the logLik of a model within the fit, for `refitted_term_tests`.
#   lean(fit): the fit, with a quicker call for refits of which only the likelihood is read.
#   formula(fit): the formula that step() edits, where that is more than the fit's `terms`.
#   additions(fit, terms, test, has_lost_rows), scores(fit, moves, k): the package's own add1(), and
#     its own criteria for step(). Without them each model is refitted.
#   nested_wald(smaller, larger, names, covariance): the test of two fits by a sandwich covariance.
wald_term_tests <- list(
  sequential = wald_sequential, marginal = wald_marginal, deletions = wald_deletions,
  nested = wald_nested
)
