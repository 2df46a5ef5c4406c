# What the penalized fits share.
#
# Their functions work on a "design": the list of `penalized_design`, with the settings, the folds
# and what cross-validation found, under the names of cv.glmnet. It is the fit's `own`.
# A "solution" has `lambda` and `coefficients`: a matrix (terms by lambda) for each response.

# Its `estimate` is that of R's coef(). A group lasso has none until it is cross-validated.
penalized_fit <- function(native, design) {
  estimate <- numeric()
  if (length(design[["cvm"]])) {
    lambda <- chosen_lambda(design, design$penalty)
    estimates <- interpolated_estimates(model$penalty$path(design), lambda)
    estimate <- stats::setNames(c(estimates), rep(rownames(estimates), ncol(estimates)))
  }
  new_fit(
    native, design$frame, design$terms, estimate, compared_given = NULL,
    covariance = NULL, df = Inf, contrasts = design$contrasts,
    weights_mean = "grouped cases", draws = is.null(design[["fold_column"]]), own = design
  )
}

is_grouped <- function(design) !is.null(design[["gglasso.fit"]])

chosen_lambda <- function(design, penalty) {
  if (is.numeric(penalty)) penalty else design[[paste0("lambda.", penalty)]]
}

# A matrix of terms by responses. A reference may have put another `solver` in the design.
penalized_estimates <- function(design, penalty) {
  if (length(design[["solver"]])) {
    return(do.call(cbind, design$solver(design, chosen_lambda(design, penalty))$coefficients))
  }
  design <- under_rule(design, penalty)
  lambda <- chosen_lambda(design, penalty)
  path <- model$penalty$path(design)
  interpolated <- interpolated_estimates(path, lambda)
  if (!repairing() || any(abs(path$lambda - lambda) <= 1e-12 * lambda)) {
    return(interpolated)
  }
  solution <- model$penalty$solve(design, lambda)
  if (!isTRUE(abs(solution$lambda - lambda) <= 1e-8 * lambda)) {
    refuse("The fit does not converge at penalty=", lambda, ". Use a larger one.")
  }
  estimates <- solution_at(solution, 1)
  if (!same_numbers(estimates, interpolated)) {
    warn_repair(
      "penalty-off-path", "penalty=", lambda, " is not on the path, where R's coef() interpolates ",
      "or, beyond the path's ends, answers for another penalty. The model was refitted at exactly ",
      "this penalty."
    )
  }
  estimates
}

solution_at <- function(solution, at) {
  vapply(solution$coefficients, function(path) path[, at], solution$coefficients[[1]][, 1])
}

# What coef(s = lambda) gives in glmnet and in gglasso.
interpolated_estimates <- function(path, lambda) {
  place <- which(abs(path$lambda - lambda) <= 1e-12 * lambda)[1]
  if (is.na(place)) place <- stats::approx(path$lambda, seq_along(path$lambda), lambda, rule = 2)$y
  share <- place %% 1
  (1 - share) * solution_at(path, floor(place)) + share * solution_at(path, ceiling(place))
}

warn_path_end <- function(design) {
  if (design$lambda.min == min(design$lambda)) {
    warn(
      "Cross-validation does best at the smallest lambda of the path (",
      signif(design$lambda.min, 3), "), so less penalty, or none, may predict better. See ",
      "cv_errors(), or lower `lambda_min_ratio`."
    )
  } else if (design$lambda.min == max(design$lambda)) {
    note(
      "Cross-validation does best at the largest lambda of the path (",
      signif(design$lambda.min, 3), "): no penalized term improves the predictions."
    )
  }
}

# ---- Losses ----

# `eta` is a matrix with a column for each response.
penalized_mean <- function(eta, family) {
  if (family == "multinomial") {
    return(exp(log_softmax(eta)))
  }
  list(gaussian = identity, binomial = plogis, poisson = exp)[[family]](eta)
}

# Each row's loss as cross-validation counts it, with probabilities kept `margin` from 0 and 1.
row_losses <- function(design, rows, eta, measure, margin = 1e-5) {
  y <- design$y[rows]
  mu <- penalized_mean(as.matrix(eta), design$family)
  if (has_classes(design)) {
    if (design$family == "binomial") mu <- cbind(1 - mu, mu)
    y <- outer(as.integer(y) + is.numeric(y), seq_len(ncol(mu)), "==")
  }
  switch(measure,
    mse = rowSums((y - mu)^2),
    mae = rowSums(abs(y - mu)),
    class = 1 - y[cbind(seq_len(nrow(y)), max.col(mu, "first"))],
    deviance = if (has_classes(design)) {
      -2 * log(pmin(pmax(rowSums(y * mu), margin), 1 - margin))
    } else {
      match.fun(design$family)()$dev.resids(y, drop(mu), 1)
    }
  )
}

penalized_link <- function(x, estimates, offset) {
  sweep(x %*% estimates[-1, , drop = FALSE], 2, estimates[1, ], "+") + (offset %||% 0)
}

# ---- Without the penalty ----

# Estimates (terms by responses) from some rows and columns. Aliased ones are NA.
unpenalized_estimates <- function(design, rows = TRUE, columns = TRUE) {
  x <- cbind(1, design$x[rows, columns, drop = FALSE])
  y <- design$y[rows]
  weights <- design_weights(design)[rows]
  if (design$family == "multinomial") {
    return(multinomial_estimates(x, y, weights))
  }
  fitted <- if (design$family == "gaussian") {
    lm.wfit(x, y, weights, offset = design$offset[rows])
  } else {
    # The quasi families give the same estimates, and take fractional weights and counts quietly.
    family <- match.fun(paste0("quasi", design$family))()
    if (any(weights > 1)) family <- with_calm_start(family)
    suppressWarnings(glm.fit(x, y, weights, offset = design$offset[rows], family = family))
  }
  if (design$family != "gaussian" && (!fitted$converged || glm_next_move(fitted) > 0.1)) {
    warn(
      "The fit without a penalty has no finite estimates (the predictors separate the outcome), ",
      "so the numbers from it only mark where its iterations stopped."
    )
  }
  as.matrix(fitted$coefficients)
}

# On standardized predictors, since nnet stops early on those far from zero.
multinomial_estimates <- function(x, y, weights) {
  units <- z_moments(x[, -1], TRUE, rep(1, nrow(x)))
  fitted <- nnet::multinom(
    y ~ z,
    list(y = y, z = z_score(x[, -1], units$center, units$spread)),
    weights = weights, trace = FALSE, maxit = 5000, reltol = 1e-12, MaxNWts = Inf
  )
  scaled <- cbind(0, t(rbind(coef(fitted))))
  slopes <- scaled[-1, , drop = FALSE] / units$spread
  rbind(scaled[1, ] - colSums(slopes * units$center), slopes)
}

has_rows_to_spare <- function(design, rows = TRUE, columns = TRUE) {
  sum(design_weights(design)[rows] > 0) > length(design$group[columns]) + 1
}

# The selected predictors, fitted once more without a penalty; the others stay at zero.
refit_estimates <- function(design, estimates) {
  kept <- estimates[-1, 1] != 0
  if (!has_rows_to_spare(design, columns = kept)) {
    note(
      "There is no refit: the ", sum(kept), " selected predictors leave no residual degrees of ",
      "freedom."
    )
    return(rep(NA_real_, length(kept) + 1))
  }
  refitted <- replace(estimates[, 1], c(TRUE, kept), unpenalized_estimates(design, TRUE, kept))
  warn_aliased(refitted)
  refitted
}

own_design <- function(fit) fit$own

# A record's `penalty`. Each function but the first takes the `design` that the first gives. A model
# adds its `path`, and three ways to fit again: `solve(design, lambda, rows)` at given values of
# lambda, `precise(design, lambda)` to full precision, and `tune(design)` by cross-validation.
shared_penalty <- list(
  design = own_design, lambda = chosen_lambda, estimates = penalized_estimates,
  candidates = selection_candidates, columns = solver_columns, refit = refit_estimates
)
