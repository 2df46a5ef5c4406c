# What a classifier is judged on: a table of `row`, `observed` (0 or 1) and `score`.

# `response` is as glm() takes it: 0/1, proportions with weights, or successes and failures.
# A row that stands for several trials is repeated.
scored_rows <- function(response, score, weights = NULL, rows = seq_along(score)) {
  score <- as.numeric(score)
  one_trial_each <- is.null(dim(response)) && isTRUE(all(weights == 1))
  if (one_trial_each && !anyNA(score) && isTRUE(all(response == 0 | response == 1))) {
    return(new_table(row = rows, observed = as.integer(response), score = score))
  }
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
  if (sum(times) == 0 || sum(times) > 5e7) {
    refuse(
      "The outcome and weights stand for ", format(sum(times), big.mark = ",", scientific = FALSE),
      " cases, but a classifier is judged case by case, on 1 to 50 million. Rescale the counts."
    )
  }
  new_table(
    row = rep(rep(rows[complete], each = 2), times),
    observed = rep(rep(1:0, nrow(counts)), times),
    score = rep(rep(score[complete], each = 2), times)
  )
}

# The outcome and weights of the fit's own rows, or of `newdata`, and their positions in the data.
judged_rows <- function(fit, newdata = NULL, weights = NULL) {
  if (is.null(newdata)) {
    weights <- model.weights(fit$frame)
    return(list(row = used_rows(fit), outcome = unname(fit$frame[[1]]), weights = weights))
  }
  outcome <- eval(attr(fit$terms, "predvars")[[2]], newdata, globalenv())
  list(row = seq_len(NROW(outcome)), outcome = outcome, weights = weights)
}

# `score` has the event's probability in each of those rows.
fit_scores <- function(fit, data, newdata = NULL, weights = NULL, score) {
  if (length(newdata)) score <- without_inestimable(new_table(p = score), fit, data, newdata)$p
  judged <- judged_rows(fit, newdata, weights)
  scored_rows(judged$outcome, score, judged$weights, judged$row)
}

# poly(), and on some processors a matrix product, rounds equal rows differently. R would rank them
# by that last bit, which moves the area and lets a threshold fall between identical cases. They are
# always tied here, with a warning if that changes the `numbers(scored)` that the analysis uses.
with_true_ties <- function(scored, predictors, numbers = NULL) {
  distinct <- if (repairing()) sort(unique(scored$score))
  near <- which(diff(distinct) <= 1e-8 * distinct[-1])
  close <- which(scored$score %in% distinct[c(near, near + 1)])
  if (!length(close) || !length(predictors)) {
    return(scored)
  }
  codes <- lapply(predictors, function(x) match(x[scored$row[close]], x[scored$row[close]]))
  pattern <- do.call(paste, unname(codes))
  tied <- scored$score[close][match(pattern, pattern)]
  # Rows may also differ only in what the fit ignores: a term of the lasso at 0, or x in x > 3.
  distinct <- sort(unique(tied))
  lowest <- distinct[diff(c(-1, distinct)) > 1e-13 * distinct * (1 - distinct)]
  rounded <- scored
  scored$score[close] <- lowest[findInterval(tied, lowest)]
  is_changed <- any(scored$score != rounded$score)
  if (length(numbers) && is_changed && !same_numbers(numbers(rounded), numbers(scored))) {
    warn_repair(
      "rounding-ties", "rounding gave equal rows different probabilities. They are taken as tied."
    )
  }
  scored
}

# For each case, how many of the other class have a lower score, with a tie as a half. The area, its
# variance and the corners of the ROC curve follow from these.
placements <- function(scored) {
  rank(scored$score) - stats::ave(scored$score, scored$observed, FUN = rank)
}

given_scores <- function(formula, data) {
  frame <- model.frame(formula, data, na.action = na.pass)
  if (is.character(frame[[2]]) || is.factor(frame[[2]]) && !is.ordered(frame[[2]])) {
    refuse("The score ", quoted(names(frame)[2]), " must be a number or an ordered Categorical.")
  }
  if (NCOL(frame[[2]]) > 1) refuse_formula("The score must be one number for each row.")
  if (any(is.infinite(frame[[2]]))) {
    refuse(
      "The score ", quoted(names(frame)[2]), " is infinite in ", sum(is.infinite(frame[[2]])),
      " of its rows, as log(0) would be. Drop those rows or transform it otherwise."
    )
  }
  scored_rows(frame[[1]], frame[[2]])
}

require_both_classes <- function(scored) {
  if (length(unique(scored$observed)) < 2) {
    found <- if (scored$observed[1] == 1) "events" else "non-events"
    refuse("All ", nrow(scored), " rows are ", found, "; this needs both classes.")
  }
}

require_class_sizes <- function(observed, least, purpose, remedy = "") {
  sizes <- c(events = sum(observed), "non-events" = sum(1 - observed))
  if (min(sizes) < least) {
    refuse(
      purpose, " needs at least ", least, " rows of each class, but the ", names(which.min(sizes)),
      " have ", min(sizes), ".", remedy
    )
  }
}

require_probabilities <- function(scored) {
  outside <- scored$score < 0 | scored$score > 1
  if (any(outside)) {
    refuse(
      "This needs probabilities, but ", sum(outside), " scores lie outside 0 to 1; they run from ",
      signif(min(scored$score), 4), " to ", signif(max(scored$score), 4), ". Divide percentages ",
      "by 100, or fit a binomial glm to the score and pass that."
    )
  }
}
