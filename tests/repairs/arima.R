errors_of <- function(fit) sqrt(diag(fit$var.coef))

# The log-likelihood of a regression with AR errors, by their covariance matrix and with no filter.
ar_height <- function(y, x) {
  function(at) {
    ar <- utils::head(at, -ncol(x))
    if (any(Mod(polyroot(c(1, -ar))) <= 1)) {
      return(-1e10)
    }
    root <- t(chol(toeplitz(ARMAacf(ar, lag.max = length(y) - 1))))
    errors <- forwardsolve(root, y - x %*% utils::tail(at, ncol(x)))
    -length(y) / 2 * log(sum(errors^2)) - sum(log(diag(root)))
  }
}

ar_maximum <- function(y, x, start) {
  control <- list(fnscale = -1, reltol = 1e-14, maxit = 5000, ndeps = 0 * start + 1e-4)
  found <- optim(start, ar_height(y, x), control = control, hessian = TRUE)
  list(estimate = found$par, errors = sqrt(diag(solve(-found$hessian))), height = found$value)
}

local({
  year <- 1875:1972 - 1920
  y <- c(LakeHuron)
  slope <- function(unit) errors_of(forecast::Arima(y, c(2, 0, 0), xreg = year * unit))[4]
  proof(
    "years_in_thousandths",
    r = 1000 * slope(1000), twin = slope(1),
    right = ar_maximum(y, cbind(1, year), c(1, -0.3, 579, 0))$errors[4]
  )
})

local({
  errors <- function(unit) errors_of(forecast::Arima(c(lh) * unit, c(1, 0, 0))) / c(1, unit)
  proof(
    "an_outcome_in_hundreds_of_millions",
    r = errors(1e8), twin = errors(1), right = ar_maximum(c(lh), matrix(1, 48), c(0.5, 2))$errors
  )
})

local({
  y <- log(AirPassengers)
  airline <- function(y) coef(forecast::Arima(y, c(0, 1, 1), c(0, 1, 1)))
  proof(
    "passengers_at_a_high_level",
    r = airline(y + 1e5), twin = airline(y),
    right = coef(arima(diff(diff(y, 12)), c(0, 0, 1), c(0, 0, 1), include.mean = FALSE))
  )
})

local({
  q <- function(values) Box.test(values, 10, "Ljung-Box")$statistic
  of_walk <- function(y) q(residuals(forecast::Arima(c(y), c(0, 1, 0))))
  proof(
    "residuals_of_a_random_walk",
    r = of_walk(LakeHuron), twin = of_walk(LakeHuron - 580), right = q(diff(LakeHuron))
  )
})

local({
  y <- c(JohnsonJohnson)
  found <- ar_maximum(y, matrix(1, length(y)), c(0.4, 0.5, 5))
  # R's call stops with an error, and so has no height.
  proof(
    "starting_values_that_are_not_stationary",
    r = coef(forecast::Arima(y, c(2, 0, 0)))[1:2], right = found$estimate[1:2],
    heights = c(NA, found$height)
  )
})

local({
  # Each lag's sum of products, against its variance for white noise.
  by_pairs <- function(y) {
    y <- (y - mean(y, na.rm = TRUE)) / sqrt(mean((y - mean(y, na.rm = TRUE))^2, na.rm = TRUE))
    sum(sapply(1:10, function(lag) {
      products <- na.omit(utils::head(y, -lag) * utils::tail(y, -lag))
      sum(products)^2 / length(products) * (1 + 2 / (length(products) + lag))
    }))
  }
  by_r <- function(y) Box.test(y, 10, "Ljung-Box")$statistic[[1]]
  on_working_days <- function(y) replace(y, (seq_along(y) - 1) %% 7 > 4, NA)
  set.seed(1)
  found <- replicate(1000, {
    y <- on_working_days(rnorm(348))
    c(r = by_r(y), right = by_pairs(y))
  })
  y <- on_working_days(c(Nile))
  proof(
    "working_days_only",
    r = by_r(y), right = by_pairs(y),
    rates = c(stated = 0.05, rowMeans(found > qchisq(0.95, 10)), n = 1000)
  )
})
