x <- as.matrix(quakes[c("lat", "depth", "mag")])
y <- quakes$stations
spreads <- function(x) sqrt(colMeans(scale(x, scale = FALSE)^2))
z_scores <- function(x) scale(x, scale = spreads(x))
in_own_units <- function(estimate) {
  slopes <- estimate[-1] / spreads(x)
  c(estimate[1] - sum(slopes * colMeans(x)), slopes)
}

# Groups of one column make the group lasso a lasso.
objective <- function(estimate, lambda) {
  -mean((y - cbind(1, x) %*% estimate)^2) / 2 - lambda * sum(abs(estimate[-1]) * spreads(x))
}

# Given its signs the lasso has a closed form, and three slopes have 27 patterns of signs.
exact_lasso <- function(lambda) {
  candidates <- apply(expand.grid(-1:1, -1:1, -1:1), 1, function(signs) {
    on <- signs != 0
    z <- z_scores(x)[, on, drop = FALSE]
    if (any(on)) signs[on] <- solve(crossprod(z), crossprod(z, y) - nrow(z) * lambda * signs[on])
    in_own_units(c(mean(y), signs))
  })
  candidates[, which.max(apply(candidates, 2, objective, lambda))]
}

short_group_path <- function(y) gglasso::gglasso(z_scores(x), y, nlambda = 5, lambda.factor = 0.02)

local({
  lasso <- glmnet::glmnet(x, y, nlambda = 5, lambda.min.ratio = 0.02)
  answers <- list(
    lasso = function(lambda) as.vector(coef(lasso, s = lambda)),
    group_lasso = function(lambda) in_own_units(c(coef(short_group_path(y), s = lambda)))
  )
  lambdas <- c(between_two_lambdas = 2, beyond_the_path = 0.01)
  for (model in names(answers)) {
    for (place in names(lambdas)) {
      lambda <- lambdas[[place]]
      r <- answers[[model]](lambda)
      right <- exact_lasso(lambda)
      heights <- c(objective(r, lambda), objective(right, lambda))
      proof(paste(model, place, sep = "_"), r = r, right = right, heights = heights)
    }
  }
})

# At the path's start no penalized column is in, so the others have their least-squares estimates.
curvature_proof <- function(name, n, curvature) {
  year <- 2000 + seq_len(n) %% 20
  y <- (y[seq_len(n)] + (year - 2010)^2 / 5) / 100
  columns <- function(origin) cbind(quakes$mag[seq_len(n)], year - origin, (year - origin)^2)
  proof(
    name,
    r = curvature(columns(0), y), twin = curvature(columns(2010), y),
    right = coef(lm(y ~ year + I(year^2)))[3]
  )
}

curvature_proof("lasso_year_and_square", 1000, function(x, y) {
  glmnet::glmnet(x, y, penalty.factor = c(1, 0, 0), nlambda = 3)$beta[3, 1]
})

# gglasso crawls for half a minute on all the rows.
curvature_proof("group_lasso_year_and_square", 20, function(x, y) {
  gglasso::gglasso(z_scores(x), y, pf = c(1, 0, 0), nlambda = 3)$beta[3, 1] / spreads(x)[3]
})

local({
  last <- function(unit) in_own_units(coef(short_group_path(y * unit))[, 5]) / unit
  right <- exact_lasso(0.02 * max(abs(crossprod(z_scores(x), y))) / length(y))
  proof("group_lasso_tiny_outcome", r = last(1e-7), twin = last(1), right = right)
})
