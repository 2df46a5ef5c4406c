# What the checks of counts need of a glm.

glm_zero_totals <- function(native) {
  is_rate <- !is_whole(native$y) && any(native$prior.weights != 1)
  cases <- if (is_rate) as.numeric(native$prior.weights > 0) else native$prior.weights
  mu <- native$fitted.values * if (is_rate) native$prior.weights else 1
  none <- dnbinom(0, size = native[["theta"]] %||% Inf, mu = mu)
  list(observed_zeros = sum(cases[native$y == 0]), expected_zeros = sum(cases * none))
}

glm_counts <- list(frequencies = glm_count_frequencies, zeros = glm_excess_zeros)
