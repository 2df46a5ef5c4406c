# The group lasso, through gglasso::gglasso.

# The path alone. Workers may share the folds, whose losses then go to `tuned_gglasso_fit`.
fit_gglasso <- function(call) {
  design <- with_folds(as_called(call[[2]]))
  call[[2]] <- quote(design)
  native <- eval(call, list(design = design), globalenv())
  penalized_fit(native, like(design, gglasso.fit = native))
}

# gglasso takes the columns as they come; glmnet's scaling makes their units immaterial.
with_z_scales <- function(design, standardize, x = design$x) {
  design$center <- standardize * colMeans(x)
  design$spread <- sqrt(colMeans(scale(x, scale = FALSE)^2))^standardize
  design
}

with_column_scales <- function(design) {
  constant <- constant_columns(design$x)
  if (length(constant)) {
    refuse("The group lasso cannot take the constant predictors ", quoted(constant), ". Drop them.")
  }
  x <- solver_columns(design)
  design <- with_z_scales(design, design$standardize, x)
  # Unpenalized columns far from zero would slow the solver, and centring changes no estimate.
  free <- !design$penalized & !is.null(design[["basis"]])
  design$center[free] <- colMeans(x)[free]
  design$precision <- if (design$family == "gaussian") gglasso_precision(var(design$y)) else 1
  design
}

# gglasso's stopping rule is absolute. It ends at once on an outcome of small variance, which is
# given the rule of a variance of 1, and it never ends on one whose rounding errors exceed the rule.
gglasso_precision <- function(variance) {
  if (variance > 1e16) {
    return(1e-12 * variance)
  }
  if (variance >= 0.01 || !repairing()) {
    return(1)
  }
  warn_repair(
    "group-lasso-stopping", "gglasso's stopping rule is absolute, and would stop too early for an ",
    "outcome whose variance is ", signif(variance, 2), ". It was scaled to that variance."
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

solve_gglasso <- function(design, lambda, rows = TRUE) {
  gglasso_solution(design, gglasso_path(design, rows, lambda = lambda))
}

precise_gglasso <- function(design, lambda) {
  design$precision <- 1e-10 * if (design$family == "binomial") 1 else var(design$y)
  gglasso_solution(design, gglasso_path(design, lambda = lambda, maxit = 1e6))
}

# The sums of the held-out losses of one fold and of their squares, for each lambda.
gglasso_fold <- function(design, held) {
  lambda <- design$gglasso.fit$lambda
  trained <- solve_gglasso(design, lambda, !held)
  eta <- cbind(1, design$x[held, , drop = FALSE]) %*% trained$coefficients[[1]]
  losses <- matrix(NA_real_, sum(held), length(lambda))
  for (at in seq_len(ncol(eta))) losses[, at] <- row_losses(design, held, eta[, at], design$measure)
  c(colSums(losses), colSums(losses^2))
}

# The numbers of cv.gglasso, which itself reports no progress and runs on one core.
with_gglasso_errors <- function(design, fold_sums) {
  n <- length(design$y)
  means <- matrix(colSums(fold_sums) / n, ncol = 2)
  reached <- !is.na(means[, 1])
  design$lambda <- design$gglasso.fit$lambda[reached]
  design$cvm <- means[reached, 1]
  design$cvsd <- sqrt(pmax(means[reached, 2] - design$cvm^2, 0) / (n - 1))
  best <- which.min(design$cvm)
  design$lambda.min <- design$lambda[best]
  design$lambda.1se <- max(design$lambda[design$cvm <= design$cvm[best] + design$cvsd[best]])
  warn_path_end(design)
  design
}

tuned_gglasso_fit <- function(fit, fold_sums) {
  penalized_fit(fit$native, with_gglasso_errors(fit$own, fold_sums))
}

tune_gglasso <- function(design, ...) {
  design$gglasso.fit <- gglasso_path(design, ...)
  sums <- lapply(seq_len(max(design$foldid)), function(k) gglasso_fold(design, design$foldid == k))
  with_gglasso_errors(design, do.call(rbind, sums))
}

gglasso_penalty <- like(
  shared_penalty,
  path = gglasso_solution, solve = solve_gglasso, precise = precise_gglasso, tune = tune_gglasso
)

group_lasso_model <- like(
  glmnet_model,
  fit = fit_gglasso, describe = describe_fit, penalty = gglasso_penalty,
  reference = gglasso_reference
)
