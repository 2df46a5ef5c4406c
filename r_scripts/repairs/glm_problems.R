# The likelihoods of generalized linear models, as newton_check.R takes them.
#
# `rows` is a glm, or a list of its `y`, `prior.weights`, `offset` and `family`.

# What a problem needs of the rows that have a weight, and the `basis` that whitens their columns.
weighted_rows <- function(rows, x, basis_of = orthogonal_basis) {
  used <- rows$prior.weights > 0
  # Without their names, which R would otherwise write out for every row.
  of_used <- function(values) c(if (all(used)) values else values[used], use.names = FALSE)
  if (!all(used)) x <- x[used, , drop = FALSE]
  basis <- basis_of(x)
  offset <- of_used(rows$offset) %||% 0
  list(
    x = x, basis = basis, y = of_used(rows$y), offset = offset,
    weights = of_used(rows$prior.weights),
    point_near = function(eta) c(crossprod(basis, crossprod(x, of_used(eta) - offset))) / nrow(x)
  )
}

whitened_rows <- function(rows, x) {
  own <- weighted_rows(rows, x)
  own$x <- own$x %*% own$basis
  c(own, list(reach = column_reach(own$x)))
}

# Minus half the deviance, with the expected information. It starts from any means `mu` of the rows.
glm_problem <- function(rows, x, ...) {
  own <- weighted_rows(rows, x, ...)
  family <- rows$family
  at <- function(point) {
    eta <- linear_predictor_of(own, own$basis %*% point)
    mu <- family$linkinv(eta)
    slope <- family$mu.eta(eta)
    weights <- own$weights * slope / family$variance(mu)
    list(
      value = -sum(family$dev.resids(own$y, mu, own$weights)) / 2,
      gradient = c(crossprod(own$basis, crossprod(own$x, weights * (own$y - mu)))),
      information = crossprod(own$basis, crossprod(sqrt(weights * slope) * own$x) %*% own$basis)
    )
  }
  start <- function() own$point_near(family$linkfun(rows$mu))
  list(at = at, basis = own$basis, reach = rep(1, ncol(x)), start = start)
}

# In the coefficients and then the log of theta, for the log link.
glm_nb_problem <- function(rows, x) {
  own <- whitened_rows(rows, x)
  owner <- c(rep(1, ncol(x)), 2)
  columns <- list(own$x, matrix(1, nrow(own$x)))
  at <- function(point) {
    eta <- drop(own$x %*% point[owner == 1]) + own$offset
    summed_jet(count_jet(own$y, eta, exp(point[owner == 2]), 1:2, 2), columns, own$weights, owner)
  }
  start <- function() c(own$point_near(log(rows$y + 0.5)), 0)
  basis <- block_diagonal(list(own$basis, diag(1)))
  list(at = at, basis = basis, reach = c(own$reach, 1), start = start)
}
