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
