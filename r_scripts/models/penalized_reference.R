# What a reference keeps of a penalized fit: its solutions to full precision, under glmnet's penalty
# or under scikit-learn's.

# The fit whose tables take their estimates from `solver(design, lambda)`. `...` changes the design.
with_solver <- function(fit, solver = model$penalty$precise, ...) {
  fit$own <- like(fit$own, solver = solver, ...)
  fit
}

penalized_slip <- function(fit, name) {
  if (name == "no_weights") with_solver(fit, weights = NULL) else with_solver(fit, offset = NULL)
}

tight_penalized <- function(fit) {
  path <- model$penalty$path(fit$own)
  precise <- model$penalty$precise(fit$own, path$lambda)
  # Near separation, the end of the path may be out of reach.
  for (k in seq_along(path$coefficients)) {
    path$coefficients[[k]][, seq_along(precise$lambda)] <- precise$coefficients[[k]]
  }
  model$penalty$path <<- function(design) path
  with_solver(fit)
}

# The estimates when the same number is given to scikit-learn as its penalty. It takes columns as
# they come, and its Ridge and LogisticRegression sum the loss where glmnet averages it.
under_other_penalty <- function(fit, name) {
  own <- fit$own
  center <- function(values) weighted.mean(values, fit$weights)
  spread <- function(values) sqrt(center((values - center(values))^2))
  # glmnet scales a Gaussian outcome too, which divides the ridge's part of the penalty by its SD.
  unit <- if (own$family == "gaussian") spread(own$y - (own$offset %||% 0)) else 1
  mixture <- own$alpha + unit * (1 - own$alpha)
  factor <- mixture / if (name == "summed_loss") sum(fit$weights) else 1
  of_z_scores <- function(path) {
    path[1, ] <- path[1, ] + apply(own$x, 2, center) %*% path[-1, ]
    path * c(1, apply(own$x, 2, spread))
  }
  solver <- function(design, lambda) {
    found <- precise_glmnet(design, lambda * factor)
    if (name == "z_scores") found$coefficients <- lapply(found$coefficients, of_z_scores)
    found
  }
  is_scaled <- name %in% c("z_scores", "unscaled_outcome")
  with_solver(fit, solver, alpha = own$alpha / mixture, standardize = is_scaled)
}

glmnet_facts <- function(fit) {
  others <- c("raw_columns", "summed_loss", "unscaled_outcome", "z_scores")
  list(class = "glmnet", refits = if (all(fit$own$penalized) && is.null(fit$own$gamma)) others)
}

gglasso_reference <- list(facts = plain_facts, tighten = tight_penalized, slip = penalized_slip)

glmnet_reference <- like(gglasso_reference, facts = glmnet_facts, other = under_other_penalty)
