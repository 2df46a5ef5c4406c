# Sandwich covariances of ordinal, multinomial and two-part fits, from their rows' scores.

# The model's `scores` are a `problem`, whose at() also gives `scores()` for the rows of positive
# weight, the fit's `estimate`, the `order` of that in the package's covariance if it differs, and
# an ordinal fit's `link`.
score_covariance <- function(fit, type = "HC0", cluster = NULL) {
  scored <- model$scores(fit)
  counted <- frame_weights(fit$frame) > 0
  codes_in <- function(rows) if (!is.null(cluster)) cluster_codes(take_rows(cluster, rows))
  from_scores <- function() covariance_from_scores(fit, scored, type, codes_in(which(counted)))
  from_package <- function() {
    given <- if (repairing()) cluster else codes_in(seq_along(counted))
    package_covariance(fit, type, given, scored$order %||% TRUE)
  }
  fault <- repair_note(
    "sandwich-scores",
    "sandwich's errors are wrong for this fit, as they are with weights, an offset or an ",
    "inexact Hessian, so they were computed from its scores.",
    if (counts_cases(fit)) " A row of weight 3 counts as three cases, not as one sampled unit."
  )
  # sandwich knows no loglog link, so there it has no answer to repair.
  covariance <- if (identical(scored$link, "loglog")) {
    from_scores()
  } else {
    mended(from_package(), from_scores(), fault, function(found) root_or_nan(diag(found)))
  }
  clustered_by(covariance, take_rows(cluster, which(counted)))
}

package_covariance <- function(fit, type, cluster, order) {
  covariance <- if (is.null(cluster)) {
    sandwich::sandwich(fit, adjust = type == "HC1")
  } else {
    sandwich::vcovCL(fit, cluster, type = type)
  }
  covariance[order, order, drop = FALSE]
}

# As in the sandwich package, a theta takes no part.
covariance_from_scores <- function(fit, scored, type, codes) {
  basis <- scored$problem$basis
  point <- solve(basis, scored$estimate, tol = 0)
  own <- seq_len(length(point) - length(fit[["theta"]]))
  scores <- scored$problem$at(point)$scores()[, own, drop = FALSE]
  counts <- row_counts(fit)[row_counts(fit) > 0]
  n <- sum(counts)
  adjustment <- if (type == "HC1") (n - (length(codes) > 0)) / (n - length(own)) else 1
  bread <- tcrossprod(newton_state(scored$problem, point)$root)[own, own]
  moves <- scores %*% bread %*% t(basis[own, own])
  # A row's score is the sum of its cases' equal scores, each of which is squared by itself.
  adjustment * if (is.null(codes)) crossprod(moves / sqrt(counts)) else by_clusters(moves, codes)
}

# Each way of clustering counts once, so what two have in common is taken off again.
by_clusters <- function(moves, codes) {
  ways <- as_ways(codes)
  sets <- unlist(lapply(seq_along(ways), utils::combn, x = length(ways), simplify = FALSE), FALSE)
  Reduce(`+`, lapply(sets, function(set) {
    sums <- rowsum(moves, partition(do.call(paste, unname(ways[set]))))
    -(-1)^length(set) * nrow(sums) / (nrow(sums) - 1) * crossprod(sums)
  }))
}
