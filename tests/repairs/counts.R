students <- transform(pscl::bioChemists[seq(1, 915, 5), ], cases = 1 + kid5, rate = art / phd)
repeated <- students[rep(seq_len(nrow(students)), students$cases), ]
with_x <- function(x) cbind(students, x = eval(substitute(x), students))
zeroinfl <- function(...) do.call(pscl::zeroinfl, list(...))
hurdle <- function(...) do.call(pscl::hurdle, list(...))

# Each row's log-likelihood, from the count's mean and the logit of the zero equation.
inflated <- function(y, mu, logit, theta = Inf) {
  log((y == 0) * plogis(logit) + plogis(-logit) * dnbinom(y, size = theta, mu = mu))
}
hurdled <- function(y, mu, logit) {
  log(ifelse(y == 0, plogis(-logit), plogis(logit) * dpois(y, mu) / -expm1(-mu)))
}

# The maximum of the sum of `rows(parameters)`, by numerical derivatives.
maximum_of <- function(rows, size) {
  height <- function(at) sum(rows(at))
  at <- nlminb(numeric(size), function(at) -height(at))$par
  covariance <- solve(-numDeriv::hessian(height, at))
  at <- at + drop(covariance %*% numDeriv::grad(height, at))
  list(
    estimate = at, height = height(at), std_error = sqrt(diag(covariance)),
    robust_error = sqrt(colSums((numDeriv::jacobian(rows, at) %*% covariance)^2))
  )
}

for (name in c("zeroinfl", "hurdle")) {
  fit <- get(name)
  rows <- if (name == "hurdle") hurdled else inflated

  z_values <- function(data) with(list(own = fit(art ~ x, data)), coef(own) / sqrt(diag(vcov(own))))
  best <- with(with_x(ment / 10), {
    maximum_of(function(at) rows(art, exp(at[1] + at[2] * x), at[3] + at[4] * x), 4)
  })
  proof(
    paste0(name, "_in_large_units"),
    r = z_values(with_x(ment * 100))[c(2, 4)], twin = z_values(with_x(ment / 10))[c(2, 4)],
    right = (best$estimate / best$std_error)[c(2, 4)]
  )

  weighted <- fit(art ~ fem | 1, students, weights = quote(cases))
  unweighted <- fit(art ~ fem | 1, repeated)
  best <- with(repeated, maximum_of(size = 3, function(at) {
    rows(art, exp(at[1] + at[2] * (fem == "Women")), at[3])
  }))
  errors <- function(fit) sqrt(diag(sandwich::sandwich(fit)))
  proof(
    paste0(name, "_sandwich_of_cases"),
    r = errors(weighted), twin = errors(unweighted), right = best$robust_error
  )
  criteria <- function(height, n) c(-2 * height + c(3 * log(n), 6 + 24 / (n - 4)), n - 3)
  of_fit <- function(fit) criteria(c(logLik(fit)), attr(logLik(fit), "nobs"))
  proof(
    paste0(name, "_criteria_of_cases"),
    r = of_fit(weighted), twin = of_fit(unweighted), right = criteria(best$height, nrow(repeated))
  )
}

local({
  theta <- function(...) {
    with(zeroinfl(art ~ fem | ment, dist = "negbin", ...), theta * c(1, SE.logtheta))
  }
  best <- with(repeated, maximum_of(size = 5, function(at) {
    inflated(art, exp(at[1] + at[2] * (fem == "Women")), at[3] + at[4] * ment, exp(at[5]))
  }))
  proof(
    "theta_of_a_weighted_zeroinfl",
    r = theta(data = students, weights = quote(cases)), twin = theta(data = repeated),
    right = exp(best$estimate[5]) * c(1, best$std_error[5])
  )
})

local({
  raw <- logLik(suppressWarnings(zeroinfl(art ~ fem | x, with_x(2000 + ment), dist = "negbin")))
  right <- with(students, maximum_of(size = 5, function(at) {
    inflated(art, exp(at[1] + at[2] * (fem == "Women")), at[3] + at[4] * ment, exp(at[5]))
  }))$height
  proof("zeroinfl_stranded_on_a_plateau", r = raw, right = right, heights = c(raw, right))
})

# With one factor, each group's mean is its estimate at any theta.
local({
  y <- c(rep(0, 18), 1, 200, rep(0, 17), 2, 3, 900)
  x <- rep(0:1, each = 20)
  height <- function(theta) sum(dnbinom(y, size = theta, mu = ave(y, x), log = TRUE))
  raw <- tryCatch(suppressWarnings(MASS::glm.nb(y ~ x)), error = function(e) NULL)
  right <- optimize(height, c(1e-4, 10), maximum = TRUE, tol = 1e-10)
  proof(
    "theta_that_overshoots",
    r = raw$theta, right = right$maximum,
    heights = c(if (is.null(raw)) -Inf else logLik(raw), right$objective)
  )
})

local({
  null_log_lik <- function(fit) {
    utils::capture.output(shares <- pscl::pR2(fit))
    shares[["llhNull"]]
  }
  y <- students$art
  exposure <- students$phd
  proof(
    "glm_nb_null_model_with_an_offset",
    r = null_log_lik(MASS::glm.nb(art ~ fem + offset(log(phd)), students)),
    twin = logLik(MASS::glm.nb(art ~ offset(log(phd)), students)),
    right = maximum_of(size = 2, function(at) {
      dnbinom(y, size = exp(at[2]), mu = exposure * exp(at[1]), log = TRUE)
    })$height
  )
  proof(
    "zeroinfl_null_model_with_an_offset",
    r = null_log_lik(pscl::zeroinfl(art ~ fem + offset(log(phd)) | 1, students)),
    twin = logLik(zeroinfl(art ~ offset(log(phd)) | 1, students)),
    right = maximum_of(function(at) inflated(y, exposure * exp(at[1]), at[2]), 2)$height
  )
})

# AER is not installed. Its test of a linear variance is the t test that this score's mean is zero.
local({
  checks <- function(y, mu, deviance, df) {
    test <- t.test(((y - mu)^2 - y) / mu)
    c(test$estimate, test$statistic, deviance, df)
  }
  of_fit <- function(...) {
    fit <- do.call(glm, list(..., family = poisson))
    checks(fit$y, fitted(fit), deviance(fit), df.residual(fit))
  }
  by_group <- function(rows, exposure) {
    y <- rows$art
    mu <- exposure * ave(y, rows$fem, FUN = sum) / ave(exposure, rows$fem, FUN = sum)
    checks(y, mu, 2 * sum(dpois(y, y, log = TRUE) - dpois(y, mu, log = TRUE)), length(y) - 2)
  }
  proof(
    "poisson_tests_of_cases",
    r = of_fit(art ~ fem, data = students, weights = quote(cases)),
    twin = of_fit(art ~ fem, data = repeated), right = by_group(repeated, rep(1, nrow(repeated)))
  )
  proof(
    "poisson_tests_of_a_rate",
    r = of_fit(rate ~ fem, data = students, weights = quote(phd)),
    twin = of_fit(art ~ fem + offset(log(phd)), data = students),
    right = by_group(students, students$phd)
  )
})
