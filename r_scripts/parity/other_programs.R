# The estimates, errors and likelihoods that other programs have and R's packages do not.

# What a pseudo-inverse gives: R's solution, projected on the rows of the model matrix.
least_norm_table <- function(fit, level) {
  own <- model$inference(fit)[[1]]
  known <- !is.na(own$estimate)
  rows <- svd(model.matrix(fit), nu = 0, nv = sum(known))$v
  projection <- tcrossprod(rows)[, known, drop = FALSE]
  estimate <- stats::setNames(drop(projection %*% own$estimate[known]), names(known))
  errors <- sqrt(diag(projection %*% own$covariance %*% t(projection)))
  wald_table(estimate, errors, level, own$df)
}

# Each row's log density, where a weight `w` divides the dispersion.
other_densities <- list(
  gaussian = function(y, mu, w, scale) dnorm(y, mu, sqrt(scale / w), log = TRUE),
  Gamma = function(y, mu, w, scale) dgamma(y, w / scale, w / scale / mu, log = TRUE),
  inverse.gaussian = function(y, mu, w, scale) {
    -(w * (y - mu)^2 / (scale * y * mu^2) + log(2 * pi * scale * y^3 / w)) / 2
  },
  binomial = function(y, mu, w, scale) w * (dbeta(mu, 1 + y, 2 - y, log = TRUE) - log(2))
)

with_other_likelihood <- function(glance, fit) {
  density <- other_densities[[fit$family$family]]
  rows <- density(fit$y, fitted(fit), fit$prior.weights, glance$dispersion)
  gain <- sum(rows[fit$prior.weights > 0]) - glance$log_lik
  new_table(log_lik = glance$log_lik + gain, glance[c("aic", "bic")] - 2 * gain)
}

# The inverse of the joint information adds, to lme4's covariance, what theta's passes on.
with_variances_free <- function(fit, level) {
  deviance <- lme4::getME(fit$native, "devfun")
  theta <- lme4::getME(fit$native, "theta")
  on.exit(deviance(theta))
  estimates_at <- function(theta) {
    deviance(theta)
    environment(deviance)$pp$beta(1)
  }
  moves <- numDeriv::jacobian(estimates_at, theta)
  added <- moves %*% solve(numDeriv::hessian(deviance, theta) / 2, t(moves))
  own <- lmer_coefficients(fit, level, "Satterthwaite")
  stopifnot(isTRUE(all.equal(estimates_at(theta), own$estimate)))
  errors <- sqrt(own$std_error^2 + diag(added))
  with_own_df(stats::setNames(own$estimate, own$term), errors, level, own$df)
}

# MASS rounds the normal quartile in its scale, and has n - 1 in a variance that Huber has n in.
rlm_variant <- function(fit, name, level) {
  tuning <- intersect(c("k", "c"), names(formals(fit$psi)))[1]
  exact <- stats::setNames(list(robust_tuning(fit) * 0.6745 / qnorm(0.75)), tuning)
  fit <- do.call(refit, c(list(fit, acc = 1e-13, maxit = 2000), exact))
  slopes <- fit$psi(fit$wresid / fit$s, deriv = 1)
  n <- length(slopes)
  part <- fit$rank * var(slopes) / (n * mean(slopes)^2)
  errors <- sqrt(diag(rlm_covariance(fit))) * (1 + part * (n - 1) / n) / (1 + part)
  wald_table(coef(fit), errors, level)
}

rq_variant <- function(fit, name, level) {
  if (!startsWith(name, "kernel")) {
    fit$covariances <- rq_covariances(fit, name)
    return(rq_coefficients(fit, level))
  }
  problem <- rq_problem(fit)
  errors <- lapply(rq_by_tau(fit), function(one) {
    kernel_errors(problem$x, problem$y, coef(one), one$tau, if (name == "kernel_low") min else max)
  })
  list(std_error = unlist(errors))
}

# The sandwich of Greene's Econometric Analysis, with Hall and Sheather's bandwidth. A row on the
# line takes the `extreme` of the two weights.
kernel_errors <- function(x, y, estimate, tau, extreme) {
  residuals <- drop(y - x %*% estimate)
  shares <- tau + c(-1, 1) * quantreg::bandwidth.rq(tau, length(y))
  width <- min(sqrt(mean((y - mean(y))^2)), IQR(residuals) / 1.34) * diff(qnorm(shares))
  density <- mean(0.75 * pmax(1 - (residuals / width)^2, 0)) / width
  weights <- ifelse(residuals > 0, tau, 1 - tau)
  weights[abs(residuals) < 1e-9 * mean(abs(residuals))] <- extreme(tau, 1 - tau)
  sqrt(colSums((weights / density * x %*% chol2inv(qr.R(qr(x, tol = 0))))^2))
}

# glm takes the expected information, which is the observed one only under the canonical link.
observed_errors <- function(fit) {
  family <- family(fit)
  score <- function(eta) {
    mu <- family$linkinv(eta)
    fit$prior.weights * (fit$y - mu) * family$mu.eta(eta) / family$variance(mu)
  }
  eta <- fit$linear.predictors
  step <- 1e-5 * pmax(abs(eta), mean(abs(eta)))
  x <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]
  information <- crossprod(x, (score(eta - step) - score(eta + step)) / (2 * step) * x)
  sqrt(diag(solve(information, tol = 0)) * summary(fit)$dispersion)
}

errors_with_theta_free <- function(fit) {
  summit(glm_nb_problem(fit), c(stats::na.omit(coef(fit)), log(fit$theta)))$std_error
}

# From a Hessian that lacks the block between the count part and the zero part.
errors_of_separate_parts <- function(fit) {
  information <- solve(vcov(fit), tol = 0)
  part <- rep(1:2, lengths(fit$coefficients))
  sqrt(diag(solve(information * outer(part, part, `==`), tol = 0)))
}

estimates_at_theta_one <- function(fit) {
  family <- MASS::negative.binomial(1, link = family(fit)$link)
  x <- model.matrix(fit)
  glm.fit(x, fit$y, fit$prior.weights, offset = fit$offset, family = family)$coefficients
}

# scikit-learn's defaults: half the squared slopes, against the summed loss of a classifier
# (C = 1) and against the mean loss of the others (alpha = 1).
ridge_estimates <- function(fit) {
  if (inherits(fit, "multinom")) {
    problem <- multinom_scored(fit)$problem
    others <- length(fit$lev) - 1
    # It has an equation for every class, and the penalty makes them sum to zero.
    between <- diag(others) - (others > 1) / (others + 1)
    penalty <- between %x% diag(as.numeric(fit$vcoefnames != "(Intercept)"), length(fit$vcoefnames))
  } else {
    x <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]
    problem <- glm_problem(fit, x)
    weight <- if (family(fit)$link == "logit") 1 else sum(fit$prior.weights)
    penalty <- diag(weight * (colnames(x) != "(Intercept)"), ncol(x))
  }
  penalty <- crossprod(problem$basis, penalty %*% problem$basis)
  plain <- problem$at
  problem$at <- function(point) {
    found <- plain(point)
    list(
      value = found$value - sum(point * penalty %*% point) / 2,
      gradient = found$gradient - drop(penalty %*% point),
      information = found$information + penalty
    )
  }
  summit(problem, numeric(ncol(penalty)))$estimate
}

# Less half the deviance, with the expected information.
glm_problem <- function(fit, x) {
  basis <- orthogonal_basis(x)
  x <- x %*% basis
  family <- family(fit)
  at <- function(point) {
    eta <- drop(x %*% point) + (fit$offset %||% 0)
    mu <- family$linkinv(eta)
    slope <- fit$prior.weights * family$mu.eta(eta) / family$variance(mu)
    list(
      value = -sum(family$dev.resids(fit$y, mu, fit$prior.weights)) / 2,
      gradient = drop(crossprod(x, slope * (fit$y - mu))),
      information = crossprod(x, slope * family$mu.eta(eta) * x)
    )
  }
  list(at = at, basis = basis, reach = rep(1, ncol(x)))
}
