# lme4's own likelihood, maximized in a fortieth of the evaluations that its default search takes.
#
# lme4 first fits the model without Laplace's correction, which is quick. That fit's covariance puts
# the parameters in units of standard errors, where the deviance is nearly a sum of squares.

# The result of the glmer `call`. It stops unless the search ends at a clear maximum.
quick_glmer <- function(call) {
  derivatives <- NULL
  search <- function(fn, par, lower, upper, control) {
    found <- search_in_standard_errors(fn, par, lower)
    derivatives <<- found$derivatives
    found
  }
  # At lme4's own `tolPwrss`, the deviance is too rough for derivatives.
  call$control <- lme4::glmerControl(
    list("nloptwrap", search),
    tolPwrss = 1e-12, calc.derivs = FALSE, check.scaleX = "ignore"
  )
  native <- as_called(call)
  # As in lme4, a large or singular fit has standard errors that take the variances as known.
  limits <- call$control$checkConv
  is_small <- nobs(native) < limits$check.conv.nobsmax &&
    length(derivatives$gradient) < limits$check.conv.nparmax
  native@optinfo["derivs"] <- list(if (is_small && !lme4::isSingular(native)) derivatives)
  # lme4 cannot invert the Hessian of predictors in very different units.
  stopifnot(length(unless_warned(vcov(native))) > 0)
  # profile() and refit() call the fit's optimizer on other functions.
  native@optinfo[c("optimizer", "is_quick")] <- list("bobyqa", TRUE)
  native@call$control <- quote(lme4::glmerControl("bobyqa", tolPwrss = 1e-12))
  native
}

# `par` has the parameters of the random effects, and then the fixed effects.
search_in_standard_errors <- function(deviance, par, lower) {
  root <- environment(deviance)$pp$RX()
  random <- seq_len(length(par) - ncol(root))
  fixed_basis <- backsolve(root, diag(ncol(root)))
  at_start <- deviance(par)
  units <- vapply(random, FUN.VALUE = 0, function(at) {
    step <- 0.02 * (seq_along(par) == at)
    0.02 / sqrt(max((deviance(par + 2 * step) + at_start) / 2 - deviance(par + step), 1e-3))
  })
  basis <- block_diagonal(list(diag(units, length(units)), fixed_basis))
  at <- function(point) deviance(par + drop(basis %*% point))
  bounds <- c((lower - par)[random] / units, lower[-random])
  control <- list(rhobeg = 1, rhoend = 1e-4, npt = 2 * length(par) + 1, maxfun = 100 * length(par))
  found <- minqa::bobyqa(0 * par, at, bounds, control = control)
  near <- central_derivatives(at, found$par)
  # Half of this is the squared distance to the maximum, in standard errors.
  stopifnot(sum(backsolve(chol(near$Hessian), near$gradient, transpose = TRUE)^2) < 2e-5)
  inverse <- solve(basis, tol = 0)
  list(
    par = pmax(par + drop(basis %*% found$par), lower), fval = found$fval, conv = 0,
    feval = found$feval, derivatives = list(
      gradient = drop(near$gradient %*% inverse),
      Hessian = crossprod(inverse, near$Hessian %*% inverse)
    )
  )
}

# fdHess() steps forward for the mixed derivatives, so its mean with a mirror image is central.
central_derivatives <- function(at, point) {
  towards <- function(sign) {
    nlme::fdHess(0 * point, function(step) at(point + sign * step), .relStep = 5e-3, minAbsPar = 1)
  }
  ahead <- towards(1)
  list(gradient = ahead$gradient, Hessian = (ahead$Hessian + towards(-1)$Hessian) / 2)
}
