# The frequencies and the zeros that a Poisson or negative binomial glm expects.

glm_count_frequencies <- function(fit) {
  count_classes(fit$native$y, fit$weights, fitted(fit$native), fit$native[["theta"]] %||% Inf)
}

glm_zero_totals <- function(native) {
  rows <- rows_as_counts(native)
  zero_counts(rows$y, dnbinom(0, size = native[["theta"]] %||% Inf, mu = rows$mu), rows$cases)
}

glm_excess_zeros <- function(fit) {
  name <- if (is.null(fit$native[["theta"]])) "poisson" else "negbin"
  new_table(model = name, glm_zero_totals(fit$native), model$criteria(fit)[c("aic", "bic")])
}

glm_counts <- list(frequencies = glm_count_frequencies, zeros = glm_excess_zeros)
