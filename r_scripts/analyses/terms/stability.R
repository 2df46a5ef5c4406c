# Stability selection: Meinshausen and Buhlmann (2010), with Shah and Samworth's (2013) pairs.

# A matrix of candidates by lambda: whether any coefficient of the candidate is non-zero.
selected_candidates <- function(candidates, coefficients) {
  nonzero <- Reduce(`|`, lapply(coefficients, function(path) path[-1, , drop = FALSE] != 0))
  kept <- !is.na(candidates$of_column)
  rowsum(nonzero[kept, , drop = FALSE] + 0, candidates$of_column[kept]) > 0
}

half_samples <- function(fit, penalty, subsamples) {
  design <- model$penalty$design(fit)
  n <- nrow(fit$frame)
  lambda <- model$penalty$lambda(design, penalty)
  estimates <- model$penalty$estimates(design, penalty)
  candidates <- model$penalty$candidates(design)
  list(
    rows = matrix(replicate(subsamples, sample.int(n, n %/% 2)), ncol = subsamples),
    grid = c(design$lambda[design$lambda > lambda * (1 + 1e-12)], lambda),
    candidates = candidates,
    selected = rowSums(selected_candidates(candidates, list(estimates))) > 0
  )
}

# For each candidate: whether half `i` selects it at the last lambda, whether it does anywhere on
# the grid, and whether its complement does. NA where a half cannot be fitted.
half_selections <- function(fit, halves, i) {
  on_path <- function(rows) {
    solution <- tryCatch(
      suppressWarnings(model$penalty$solve(model$penalty$design(fit), halves$grid, rows)),
      error = function(condition) NULL
    )
    if (length(solution$lambda) < length(halves$grid) || !all(is.finite(solution$lambda))) {
      return(matrix(NA, length(halves$selected)))
    }
    selected_candidates(halves$candidates, solution$coefficients)
  }
  half <- on_path(halves$rows[, i])
  c(half[, ncol(half)], rowSums(half) > 0, rowSums(on_path(-halves$rows[, i])) > 0)
}

selection_frequencies <- function(halves, selections) {
  part <- rep(1:3, each = length(halves$selected))
  fitted <- stats::complete.cases(selections)
  cause <- "In a half, the outcome is constant, a class is too rare, or the fit does not converge."
  if (!any(fitted)) refuse("No pair of halves could be fitted. ", cause, " More rows are needed.")
  if (!all(fitted)) {
    warn(sum(!fitted), " of ", length(fitted), " pairs of halves were left out. ", cause)
  }
  shares <- split(colMeans(selections[fitted, , drop = FALSE]), part)
  list(at_lambda = shares[[1]], on_path = (shares[[2]] + shares[[3]]) / 2, pairs = sum(fitted))
}

stability_frequencies <- function(halves, frequencies) {
  new_table(
    term = halves$candidates$names,
    selected = halves$selected,
    frequency = frequencies$at_lambda
  )
}

stability_pairs <- function(halves, frequencies, threshold) {
  new_table(
    term = halves$candidates$names,
    frequency = frequencies$on_path,
    stable = frequencies$on_path >= threshold - 1e-12
  )
}

stability_bound <- function(fit, halves, frequencies, threshold) {
  q <- sum(frequencies$on_path)
  p <- length(frequencies$on_path)
  bound <- q^2 / ((2 * threshold - 1) * p)
  if (threshold < q / p) {
    bound <- NA_real_
    warn(
      "There is no bound on false selections: a half selects ", signif(q, 3), " of ", p,
      " terms on average, so chance alone can reach a frequency of ", threshold, ". The smallest ",
      "usable threshold is ", signif(q / p, 3), "."
    )
  } else if (bound >= p) {
    warn(
      "The bound on false selections, ", signif(bound, 3), ", is no smaller than the number of ",
      "terms, ", p, ", so it says nothing. Raise `threshold`."
    )
  }
  new_table(
    n_pairs = frequencies$pairs,
    n_half = nrow(halves$rows),
    n_complement = nrow(fit$frame) - nrow(halves$rows),
    n_candidates = p,
    mean_selected = q,
    threshold = threshold,
    min_threshold = max(q / p, 0.5),
    n_stable = sum(frequencies$on_path >= threshold - 1e-12),
    false_selections = bound
  )
}
