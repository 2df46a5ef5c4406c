local({
  fit <- lm(weight ~ Time, ChickWeight)
  id <- as.integer(as.character(ChickWeight$Chick))
  errors <- function(levels) sqrt(diag(sandwich::vcovCL(fit, factor(id, levels))))
  x <- model.matrix(fit)
  moves <- rowsum(x * residuals(fit), id) %*% solve(crossprod(x))
  proof(
    "unused_cluster_levels",
    r = errors(1:499), twin = errors(1:50),
    right = sqrt(colSums(moves^2) * 50 / 49 * (nrow(x) - 1) / (nrow(x) - 2))
  )
})

# How often a true slope of 0 is rejected at 5%, by R's test and by t on the clusters less one.
# `z_of(x, id)` draws an outcome, and gives the slope over its clustered standard error.
rejection_rates <- function(z_of, clusters, n, r_df = Inf) {
  set.seed(1)
  id <- rep(seq_len(clusters), each = 20)
  z <- abs(replicate(n, z_of(rnorm(length(id)), id)))
  c(stated = 0.05, r = mean(z > qt(0.975, r_df)), right = mean(z > qt(0.975, clusters - 1)), n = n)
}

clustered_z <- function(fit, id, term) {
  coef(fit)[[term]] / sqrt(sandwich::vcovCL(fit, id)[term, term])
}

# What the rows of a cluster share.
cluster_effects <- function(id) rnorm(max(id), sd = 0.5)[id]

two_sided <- function(z, df) 2 * pt(-abs(z), df)

local({
  z <- clustered_z(lm(mpg ~ wt, mtcars), mtcars$carb, "wt")
  z_of <- function(x, id) clustered_z(lm(cluster_effects(id) + rnorm(x) ~ x), id, "x")
  proof(
    "few_clusters_in_lm",
    r = two_sided(z, 30), right = two_sided(z, 5), rates = rejection_rates(z_of, 5, 1000, 98)
  )
})

local({
  z <- clustered_z(glm(vs ~ mpg, binomial, mtcars), mtcars$carb, "mpg")
  z_of <- function(x, id) {
    clustered_z(glm(cluster_effects(id) + rlogis(x) > 0 ~ x, binomial), id, "x")
  }
  proof(
    "few_clusters_in_glm",
    r = two_sided(z, Inf), right = two_sided(z, 5), rates = rejection_rates(z_of, 5, 500)
  )
})

local({
  wine <- ordinal::wine
  z <- clustered_z(ordinal::clm(rating ~ temp, data = wine), wine$judge, "tempwarm")
  z_of <- function(x, id) {
    rows <- data.frame(x, y = cut(cluster_effects(id) + rlogis(x), c(-Inf, -1, 1, Inf)))
    clustered_z(ordinal::clm(y ~ x, data = rows), id, "x")
  }
  proof(
    "few_clusters_in_clm",
    r = two_sided(z, Inf), right = two_sided(z, 8), rates = rejection_rates(z_of, 5, 400)
  )
})

local({
  of_slope <- function(fit) sqrt(sandwich::vcovHC(fit, "HC0")[2, 2])
  # The slope is a weighted sum of the working residuals, by the centred predictor.
  by_hand <- function(fit) {
    weights <- fit$weights %||% rep(1, 32)
    x <- mtcars$carb - weighted.mean(mtcars$carb, weights)
    sqrt(sum((weights * x * fit$residuals)^2)) / sum(weights * x^2)
  }
  near <- lm(mpg ~ carb, mtcars)
  far <- lm(mpg ~ I(carb + 1e7), mtcars)
  proof("far_from_zero_in_lm", r = of_slope(far), twin = of_slope(near), right = by_hand(near))
  near <- glm(hp ~ carb, poisson, mtcars)
  far <- glm(hp ~ I(carb + 1e7), poisson, mtcars)
  proof("far_from_zero_in_glm", r = of_slope(far), twin = of_slope(near), right = by_hand(near))
})
