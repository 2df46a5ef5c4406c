# A binomial glm in cross-validation.

train_fold <- function(fit, x, y, offset, rows) {
  start <- eval(fit$native$call$start)
  control <- fit$native$control
  family <- fit$native$family
  if (family$link == "logit" && is.null(start)) {
    estimates <- plain_logit(x, y, offset, family, control)
    if (!is.null(estimates)) {
      return(list(coefficients = estimates, converged = TRUE, linkinv = family$linkinv))
    }
  }
  found <- glm.fit(x, y, start = start, offset = offset, family = family, control = control)
  c(found, linkinv = family$linkinv)
}

# Reweighted least squares with the start and the stopping rule of glm.fit(), which spends most of
# a small fit on checks and on results that a fold does not need. NULL leaves a hard case to it.
plain_logit <- function(x, y, offset, family, control) {
  mu <- (y + 0.5) / 2
  eta <- qlogis(mu)
  deviance <- -2 * sum(log(abs(1 - y - mu)))
  for (iteration in seq_len(control$maxit)) {
    root <- sqrt(mu * (1 - mu))
    working <- (eta - offset) * root + (y - mu) / root
    step <- stats::.lm.fit(x * root, working, tol = 1e-7)
    if (step$rank < ncol(x) || !ncol(x)) break
    eta <- drop(x %*% step$coefficients) + offset
    if (max(abs(eta)) > 20) break
    mu <- family$linkinv(eta)
    previous <- deviance
    deviance <- -2 * sum(log(abs(1 - y - mu)))
    if (abs(deviance - previous) / (deviance + 0.1) < control$epsilon) {
      return(step$coefficients)
    }
  }
  NULL
}
