# Sandwich covariances of ordinal, multinomial and two-part fits, from their rows' scores.

# The at() of the fit's `problem` also gives `scores()`, for the rows of positive weight. `order`
# has the places of the fit's estimates in the package's covariance.
score_covariance <- function(fit, problem, type = "HC0", cluster = NULL, order = TRUE) {
  counted <- fit$weights > 0
  codes_in <- function(rows) if (!is.null(cluster)) cluster_codes(take_rows(cluster, rows))
  from_scores <- function() covariance_from_scores(fit, problem, type, codes_in(which(counted)))
  from_package <- function() {
    given <- if (repairing()) cluster else codes_in(seq_along(counted))
    package_covariance(fit$native, type, given)[order, order, drop = FALSE]
  }
  fault <- repair_note(
    "sandwich-scores",
    "sandwich's standard errors are wrong for this fit, as they are with weights, an offset or an ",
    "inexact Hessian, so they were computed from its scores.",
    if (counts_cases(fit)) " A row of weight 3 counts as three cases, not as one sampled unit."
  )
  # sandwich knows no loglog link, so there it has no answer to repair.
  covariance <- if (identical(fit$family$link, "loglog")) {
    from_scores()
  } else {
    mended(from_package(), from_scores(), fault, function(found) root_or_nan(diag(found)))
  }
  clustered_by(covariance, take_rows(cluster, which(counted)))
}

package_covariance <- function(native, type, cluster) {
  if (is.null(cluster)) {
    return(sandwich::sandwich(native, adjust = type == "HC1"))
  }
  sandwich::vcovCL(native, cluster, type = type)
}

# As in the sandwich package, a theta takes no part.
covariance_from_scores <- function(fit, problem, type, codes) {
  state <- state_at(problem, problem$estimate)
  own <- seq_len(nrow(fit$covariance))
  scores <- problem$at(state$point)$scores()[, own, drop = FALSE]
  counts <- row_counts(fit)[row_counts(fit) > 0]
  n <- sum(counts)
  adjustment <- if (type == "HC1") (n - (length(codes) > 0)) / (n - length(own)) else 1
  moves <- scores %*% tcrossprod(state$root)[own, own] %*% t(problem$basis[own, own])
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
