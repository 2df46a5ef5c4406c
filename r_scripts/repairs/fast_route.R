# fast=True: the maximum of a likelihood by Newton's method, from the fit to a sample of the rows.
#
# The package's own function makes the object without iterating, and the maximum is put into it, as
# in a repair. Anything unusual, such as separation or an aliased term, is left to the default call.

# The value of a `quick` route. If it fails or gives NULL, it is that of the `default`.
quickly <- function(quick, default) {
  attempt <- attempted(tryCatch(quick, refusal = function(refusal) NULL))
  if (!is.null(attempt$value)) {
    return(as_attempted(attempt))
  }
  note(
    "A model did not suit fast=True, and was fitted by R's default call. The guide to large data ",
    "lists the causes, of which an aliased term and a doubtful maximum are the commonest."
  )
  default
}

# The weights, with zeros for all but a seeded sample of the rows.
sampled <- function(weights, size) {
  used <- which(weights > 0)
  kept <- used[without_draws(sample.int(length(used), min(size, length(used))))]
  replace(numeric(length(weights)), kept, weights[kept])
}

# The state at which the climb `is_done`, or NULL. `problem_of(weights)` is as in newton_check.R.
quick_maximum <- function(problem_of, weights, is_done = is_settled) {
  from_start <- function(problem) climb(problem, newton_state(problem, problem$start()), is_done)
  problem <- problem_of(weights)
  rows <- sum(weights > 0)
  size <- max(2000, rows / 16)
  # A sample may lack a rare level, and then has no estimate to start from.
  near <- if (rows > 8000) attempted(from_start(problem_of(sampled(weights, size))))$value
  is_near <- length(near$point) == ncol(problem$basis) && is_done(near)
  start <- if (is_near) state_at(problem, near$target)
  is_usable <- length(start) && !length(start$flat)
  best <- if (is_usable) climb(problem, start, is_done) else from_start(problem)
  if (!is.null(best) && is_done(best)) best
}

# `unfitted` is a fit at its starting values. `problem_of` takes a fit; for `mend`, see
# at_maximum().
at_quick_maximum <- function(unfitted, problem_of, mend) {
  weighted <- function(weights) problem_of(replace(unfitted, "weights", list(weights)))
  best <- quick_maximum(weighted, unfitted$weights)
  if (is.null(best)) {
    return(NULL)
  }
  unfitted$verdict <- list(
    repaired = FALSE, diverging = logical(length(best$point)), settled = TRUE, converged = TRUE
  )
  at_maximum(unfitted, best, mend)
}

# ---- Generalized linear models ----

# The start goes in the family, where the refits of anova(), drop1() and car find it too.
with_fast_start <- function(family) {
  before <- quote(has_start <- length(start) || length(etastart) || length(mustart))
  after <- quote(if (!has_start && ncol(x)) {
    rows <- list(y = y, prior.weights = weights, offset = offset, family = family, mu = mustart)
    mustart <- quickly(means_near_maximum(rows, x), mustart)
  })
  family$initialize <- as.expression(c(before, family$initialize, after))
  # binomial()'s would write out the name of every row, in the time of an iteration.
  aic <- family$aic
  family$aic <- function(y, n, mu, wt, dev) aic(y, n, mu, c(wt, use.names = FALSE), dev)
  family
}

# So near that glm.fit() has one step left to take. `rows` are as glm_problem() takes them.
means_near_maximum <- function(rows, x) {
  family <- rows$family
  # Under other links scoring is not Newton's method, and its last step gains fewer digits.
  is_canonical <- grepl("binomial logit|poisson log", paste(family$family, family$link))
  is_near <- function(state) {
    dispersion <- -2 * state$value / length(rows$y)
    !length(state$flat) && state$gain < dispersion * if (is_canonical) 1 else 1e-3
  }
  problem_of <- function(weights) {
    glm_problem(replace(rows, "prior.weights", list(weights)), x, cholesky_basis)
  }
  best <- quick_maximum(problem_of, rows$prior.weights, is_near)
  means <- if (length(best)) family$linkinv(c(x %*% best$target) + rows$offset)
  if (length(means) && family$validmu(means)) means
}
