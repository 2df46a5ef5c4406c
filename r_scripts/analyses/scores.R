# What a classifier is judged on: a table of `row`, `observed` (0 or 1) and `score`.

# `response` is as glm() takes it: 0/1, proportions with weights, or successes and failures.
# A row that stands for several trials is repeated.
scored_rows <- function(response, score, weights = NULL, rows = seq_along(score)) {
  weights <- weights %||% 1
  counts <- weights * if (NCOL(response) == 2) response else cbind(response, 1 - response)
  complete <- stats::complete.cases(counts, score)
  if (!any(complete)) refuse("No row has both an outcome and a score.")
  if (!all(complete)) note("Left out for a missing outcome or score: ", sum(!complete), " rows.")
  counts <- counts[complete, , drop = FALSE]
  if (any(counts < 0 | abs(counts - round(counts)) > 1e-7)) {
    refuse(
      "The outcome and weights do not give whole numbers of events and non-events, which a ",
      "classifier's measures count. Give the outcome as 0/1 and weights as numbers of cases."
    )
  }
  times <- as.vector(t(round(counts)))
  new_table(
    row = rep(rep(rows[complete], each = 2), times),
    observed = rep(rep(1:0, nrow(counts)), times),
    score = rep(rep(as.numeric(score)[complete], each = 2), times)
  )
}

fitted_scores <- function(fit) {
  scored_rows(fit$y, fitted(fit), fit$prior.weights, used_rows(fit))
}

new_scores <- function(fit, newdata, weights = NULL) {
  response <- eval(attr(fit$terms, "predvars")[[2]], newdata, globalenv())
  scored_rows(response, predict(fit, newdata, type = "response"), weights)
}

given_scores <- function(formula, data) {
  frame <- model.frame(formula, data, na.action = na.pass)
  if (is.character(frame[[2]]) || is.factor(frame[[2]]) && !is.ordered(frame[[2]])) {
    refuse("The score ", quoted(names(frame)[2]), " must be a number or an ordered Categorical.")
  }
  if (NCOL(frame[[2]]) > 1) refuse("The score must be one number a row.", kind = "formula")
  scored_rows(frame[[1]], frame[[2]])
}

require_both_classes <- function(scored) {
  if (length(unique(scored$observed)) < 2) {
    found <- if (scored$observed[1] == 1) "events" else "non-events"
    refuse("All ", nrow(scored), " rows are ", found, "; this needs both classes.")
  }
}
