# The group lasso, through gglasso::gglasso.

# gglasso takes the columns as they come; glmnet's scaling makes their units immaterial.
with_z_scales <- function(design, standardize, x = design$x) {
  design$center <- standardize * colMeans(x)
  design$spread <- sqrt(colMeans(scale(x, scale = FALSE)^2))^standardize
  design
}

with_column_scales <- function(design, standardize) {
  constant <- constant_columns(design$x)
  if (length(constant)) {
    refuse("The group lasso cannot take the constant columns ", quoted(constant), ". Drop them.")
  }
  x <- solver_columns(design)
  design <- with_z_scales(design, standardize, x)
  # Unpenalized columns far from zero would slow the solver, and centring changes no estimate.
  free <- !design$penalized & !is.null(design[["basis"]])
  design$center[free] <- colMeans(x)[free]
  design$precision <- if (design$family == "gaussian") gglasso_precision(var(design$y)) else 1
  design
}

# gglasso's stopping rule is absolute. It ends at once on an outcome of small spread, which is given
# the rule of a variance of 1, and it never ends on one whose rounding errors exceed the rule.
gglasso_precision <- function(variance) {
  if (variance > 1e16) {
    return(1e-12 * variance)
  }
  if (variance >= 0.01 || !repairing()) {
    return(1)
  }
  note_repair(
    "group-lasso-stopping",
    "gglasso's stopping rule is absolute, so it was scaled to the outcome's spread."
  )
  variance
}

group_weights <- function(design) {
  sqrt(tabulate(design$group)) * design$penalized[!duplicated(design$group)]
}

gglasso_path <- function(design, rows = TRUE, ...) {
  is_binary <- design$family == "binomial"
  gglasso::gglasso(
    scale(solver_columns(design)[rows, , drop = FALSE], design$center, design$spread),
    if (is_binary) 2 * design$y[rows] - 1 else design$y[rows],
    group = design$group,
    loss = if (is_binary) "logit" else "ls",
    pf = group_weights(design),
    eps = 1e-8 * design$precision,
    ...
  )
}

gglasso_solution <- function(design, path = design$gglasso.fit) {
  slopes <- path$beta / design$spread
  intercepts <- path$b0 - colSums(slopes * design$center)
  coefficients <- rbind("(Intercept)" = intercepts, own_slopes(design, slopes))
  list(lambda = path$lambda, coefficients = list(coefficients))
}

solve_gglasso <- function(fit, lambda, rows = TRUE) {
  gglasso_solution(fit, gglasso_path(fit, rows, lambda = lambda))
}

# The sums of the held-out losses of one fold and of their squares, for each lambda.
gglasso_fold <- function(fit, held) {
  lambda <- fit$gglasso.fit$lambda
  trained <- model$solve(fit, lambda, !held)
  eta <- cbind(1, fit$x[held, , drop = FALSE]) %*% trained$coefficients[[1]]
  losses <- matrix(NA_real_, sum(held), length(lambda))
  for (at in seq_len(ncol(eta))) losses[, at] <- row_losses(fit, held, eta[, at], fit$measure)
  c(colSums(losses), colSums(losses^2))
}

# The numbers of cv.gglasso, which itself reports no progress and runs on one core.
with_gglasso_errors <- function(fit, fold_sums) {
  n <- length(fit$y)
  means <- matrix(colSums(fold_sums) / n, ncol = 2)
  reached <- !is.na(means[, 1])
  fit$lambda <- fit$gglasso.fit$lambda[reached]
  fit$cvm <- means[reached, 1]
  fit$cvsd <- sqrt(pmax(means[reached, 2] - fit$cvm^2, 0) / (n - 1))
  best <- which.min(fit$cvm)
  fit$lambda.min <- fit$lambda[best]
  fit$lambda.1se <- max(fit$lambda[fit$cvm <= fit$cvm[best] + fit$cvsd[best]])
  note_path_end(fit)
  fit
}

gglasso_facts <- function(fit) list(class = "gglasso")

group_lasso_model <- like(
  glmnet_model,
  describe = describe_fit, facts = gglasso_facts, path = gglasso_solution, solve = solve_gglasso,
  precise = precise_gglasso, other = NULL
)
