# How often each count occurs, beside how often a count model expects it. Weights count cases.

# Single counts where 30 classes or so can hold the bulk of them, and else ranges of equal width.
# Zero keeps a class of its own, and the last class is open.
count_class_tops <- function(y, weights) {
  below <- cumsum(weights[order(y)])
  ends <- sort(y)[findInterval(c(0.005, 0.995) * sum(weights), below, left.open = TRUE) + 1]
  if (ends[2] < 30) ends[1] <- 0
  width <- ceiling((diff(ends) + 1) / 30)
  tops <- seq(ends[1] + width - 1, ends[2] + width - 1, by = width)
  c(unique(c(if (any(y == 0 & weights > 0)) 0, tops)), Inf)
}

# `scaling` is what a zero equation multiplies the probability of every positive count by.
count_classes <- function(y, weights, mu, theta, scaling = 1) {
  if (any(y != round(y))) refuse("The outcome has fractions, so it has no frequencies of counts.")
  tops <- count_class_tops(unname(y), weights)
  above <- vapply(tops, FUN.VALUE = 0, function(top) {
    sum(weights * scaling * pnbinom(top, size = theta, mu = mu, lower.tail = FALSE))
  })
  class <- factor(findInterval(y, tops, left.open = TRUE) + 1L, seq_along(tops))
  new_table(
    count_low = c(0, utils::head(tops, -1) + 1),
    count_high = tops,
    observed = tapply(weights, class, sum, default = 0),
    expected = -diff(c(sum(weights), above))
  )
}

zero_counts <- function(y, probability, weights) {
  list(observed_zeros = sum(weights[y == 0]), expected_zeros = sum(weights * probability))
}
