births <- MASS::birthwt
with_x <- function(x) cbind(births, x = eval(substitute(x), births))
logistf <- function(rows, formula = low ~ x + smoke, ...) {
  do.call(logistf::logistf, list(formula, rows, ...))
}

# The penalized log-likelihood, written so that no probability rounds to 0 or 1.
penalized <- function(beta, x, offset = 0) {
  eta <- drop(x %*% beta) + offset
  information <- crossprod(x, dlogis(eta) * x)
  sum(plogis((2 * births$low - 1) * eta, log.p = TRUE)) + c(determinant(information)$modulus) / 2
}

# Its maximum over the coefficients that are missing in `held`.
summit <- function(x, held = rep(NA, ncol(x)), offset = 0) {
  free <- is.na(held)
  height <- function(at) penalized(replace(held, free, at), x, offset)
  at <- nlminb(numeric(sum(free)), function(at) -height(at))$par
  at <- at - solve(numDeriv::hessian(height, at), numDeriv::grad(height, at))
  list(estimate = replace(held, free, at), height = height(at))
}

# The profile limits of the second coefficient, each within `reach` of the estimate.
limits <- function(x, reach) {
  best <- summit(x)
  excess <- function(slope) 2 * (best$height - summit(x, c(NA, slope, NA))$height) - qchisq(0.95, 1)
  vapply(reach, function(step) uniroot(excess, best$estimate[2] + c(0, step), tol = 1e-9)$root, 0)
}

columns <- function(x) cbind(1, eval(substitute(x), births), births$smoke)

local({
  raw <- coef(suppressWarnings(logistf(with_x(age / 1e5), pl = FALSE)))
  right <- summit(columns(age))$estimate * c(1, 1e5, 1)
  heights <- vapply(list(raw, right), penalized, 0, columns(age / 1e5))
  proof("estimates_in_small_units", r = raw, right = right, heights = heights)
})

local({
  raw <- suppressWarnings(logistf(with_x(bwt / 1000)))
  x <- columns(bwt / 1000 - 2.5)
  best <- summit(x)$estimate
  right <- best - c(2.5 * best[2], 0, 0)
  heights <- vapply(list(coef(raw), right), penalized, 0, columns(bwt / 1000))
  proof("estimates_under_separation", r = coef(raw), right = right, heights = heights)

  # logistf's covariance adds each row's leverage to its weight.
  variance <- dlogis(drop(x %*% best))
  leverage <- hat(sqrt(variance) * x, intercept = FALSE)
  error <- sqrt(solve(crossprod(x, (1 + leverage) * variance * x))[2, 2])
  of_slope <- function(fit) c(sqrt(vcov(fit)[2, 2]), fit$ci.lower[2], fit$ci.upper[2])
  proof(
    "errors_and_limits_under_separation",
    r = of_slope(raw), twin = of_slope(logistf(with_x(bwt / 1000 - 2.5))),
    right = c(error, limits(x, c(-200, 40)))
  )
})

local({
  of_slope <- function(fit) c(fit$ci.lower[2], fit$ci.upper[2])
  proof(
    "limits_far_from_zero",
    r = of_slope(logistf(with_x(age %% 4 + 2000))), twin = of_slope(logistf(with_x(age %% 4))),
    right = limits(columns(age %% 4), c(-1, 1))
  )
})

local({
  of_smoking <- function(rows) {
    qchisq(logistf(rows)$prob[3], 1, lower.tail = FALSE)
  }
  mixed <- with(births, smoke + ftv / 2 + ui / 2 + lwt / 1e4)
  x <- cbind(1, mixed, births$smoke)
  proof(
    "smaller_model_in_small_units",
    r = of_smoking(cbind(births, x = mixed / 1000)), twin = of_smoking(cbind(births, x = mixed)),
    right = 2 * (summit(x)$height - summit(x, c(NA, NA, 0))$height)
  )
})

local({
  gain <- function(formula) 2 * -diff(logistf(with_x(age), formula, pl = FALSE)$loglik)
  x <- columns(age)[, -1]
  proof(
    "null_model_without_an_intercept",
    r = gain(low ~ 0 + x + smoke), twin = gain(low ~ 0 + smoke + x),
    right = 2 * (summit(x)$height - penalized(c(0, 0), x))
  )
})

local({
  rows <- with_x(lwt / 100)
  fit <- logistf(rows, low ~ smoke + offset(x), pl = FALSE)
  x <- cbind(1, births$smoke)
  proof(
    "firth_predicts_its_own_rows",
    r = predict(fit, rows, type = "response"), twin = fit$predict,
    right = plogis(x %*% summit(x, offset = rows$x)$estimate + rows$x)
  )
})
