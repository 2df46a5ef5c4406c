cars <- transform(mtcars, cyl = factor(cyl))

result <- function(test) c(test$statistic, test$p.value)

by_f <- function(smaller, larger) unlist(anova(smaller, larger)[2, c("F", "Pr(>F)")])

by_r_squared <- function(auxiliary, df) {
  statistic <- nobs(auxiliary) * summary(auxiliary)$r.squared
  c(statistic, pchisq(statistic, df, lower.tail = FALSE))
}

by_variances <- function(fit, rows) {
  side <- function(at) lm(fit$model[[1]][at] ~ 0 + model.matrix(fit)[at, ])
  result(var.test(side(-rows), side(rows), alternative = "greater"))
}

# The chance of a smaller Durbin-Watson statistic, by inverting its characteristic function.
durbin_watson <- function(fit) {
  x <- model.matrix(fit)
  e <- residuals(fit)
  d <- sum(diff(e)^2) / sum(e^2)
  away <- diag(nrow(x)) - x %*% solve(crossprod(x), t(x))
  roots <- eigen(crossprod(diff(away)) - d * away, TRUE, TRUE)$values
  step <- 0.002
  at <- seq(step / 2, 10, step)
  heights <- vapply(at, function(t) Im(prod((1 - 2i * t * roots)^-0.5)) / t, 0)
  c(d, 0.5 - step * sum(heights) / pi)
}

# Each test from its definition, for a fit with nothing unusual.
by_definition <- list(
  bptest = function(fit) by_r_squared(lm(residuals(fit)^2 ~ model.matrix(fit)), fit$rank - 1),
  resettest = function(fit) {
    y <- fit$model[[1]]
    x <- model.matrix(fit)
    by_f(lm(y ~ x), lm(y ~ x + I(fitted(fit)^2) + I(fitted(fit)^3)))
  },
  dwtest = durbin_watson,
  bgtest = function(fit) {
    e <- residuals(fit)
    by_f(lm(e ~ 0 + model.matrix(fit)), lm(e ~ 0 + model.matrix(fit) + c(0, e[-length(e)])))
  },
  gqtest = function(fit) by_variances(fit, 1:16)
)

local({
  trend <- list(cyl = cbind(c(4, 6, 8)))
  spellings <- list(
    offset = list(lm(mpg ~ wt + offset(qsec), cars), lm(I(mpg - qsec) ~ wt, cars)),
    contrasts = list(lm(mpg ~ wt + cyl, cars, contrasts = trend), lm(mpg ~ wt + cyl, mtcars)),
    tolerance = list(lm(mpg ~ wt + I(carb + 1e8), cars, tol = 1e-12), lm(mpg ~ wt + carb, cars)),
    aliases = list(lm(mpg ~ wt + I(2 * wt), cars), lm(mpg ~ wt, cars)),
    weights = list(
      lm(mpg ~ wt, cars, weights = carb),
      lm(I(sqrt(carb) * mpg) ~ 0 + sqrt(carb) + I(sqrt(carb) * wt), cars)
    )
  )
  with_other_twins <- list(bptest = "weights", resettest = "weights")
  for (name in names(by_definition)) {
    test <- getExportedValue("lmtest", name)
    if (name == "bgtest") test <- function(fit) lmtest::bgtest(fit, type = "F")
    for (cause in setdiff(names(spellings), with_other_twins[[name]])) {
      fits <- spellings[[cause]]
      proof(
        paste0(name, "_with_", cause),
        r = result(test(fits[[1]])), twin = result(test(fits[[2]])),
        right = by_definition[[name]](fits[[2]])
      )
    }
  }
})

local({
  weighted_by <- function(unit) lm(mpg ~ wt, cars, weights = carb * unit)
  proof(
    "bptest_with_weights",
    r = result(lmtest::bptest(weighted_by(1))), twin = result(lmtest::bptest(weighted_by(10))),
    right = by_r_squared(lm(carb * residuals(weighted_by(1))^2 ~ wt, cars), 1)
  )
})

local({
  with_powers <- function(fit) {
    by_f(fit, update(fit, ~ . + I(f^2) + I(f^3), data = transform(cars, f = fitted(fit))))
  }
  weighted <- lm(mpg ~ wt + hp, cars, weights = carb)
  f <- fitted(weighted)
  root <- sqrt(cars$carb)
  x <- root * model.matrix(weighted)
  y <- root * cars$mpg
  proof(
    "resettest_with_weights",
    r = result(lmtest::resettest(weighted)), twin = with_powers(weighted),
    right = by_f(lm(y ~ 0 + x), lm(y ~ 0 + x + I(root * f^2) + I(root * f^3)))
  )
})

# `p_values()` draws data for which the hypothesis holds, and gives R's p-value and the right one.
rejection_rates <- function(p_values, n = 500) {
  set.seed(1)
  c(stated = 0.05, rowMeans(replicate(n, p_values()) < 0.05), n = n)
}

local({
  koenker <- function(fit) by_r_squared(lm(residuals(fit)^2 ~ model.matrix(fit)), 2)
  through_zero <- lm(mpg ~ 0 + wt + qsec, cars)
  proof(
    "bptest_through_zero",
    r = result(lmtest::bptest(through_zero)), right = koenker(through_zero),
    rates = rejection_rates(function() {
      x <- matrix(rnorm(200), 100)
      fit <- lm(rowSums(x) + rnorm(100) ~ 0 + x)
      c(r = lmtest::bptest(fit)$p.value[[1]], right = koenker(fit)[2])
    })
  )
})

local({
  of_regressors <- function(formula) {
    result(lmtest::resettest(lm(formula, cars), type = "regressor"))
  }
  proof(
    "powers_far_from_zero",
    r = of_regressors(mpg ~ I(wt + 2000)), twin = of_regressors(mpg ~ wt),
    right = by_f(lm(mpg ~ wt, cars), lm(mpg ~ poly(wt, 3), cars))
  )
  formulas <- list(powers_of_a_dummy = mpg ~ wt + am, powers_of_a_boolean = mpg ~ wt + I(am == 1))
  for (name in names(formulas)) {
    proof(
      name,
      r = of_regressors(formulas[[name]]), twin = of_regressors(mpg ~ wt + factor(am)),
      right = by_f(lm(mpg ~ wt + am, cars), lm(mpg ~ poly(wt, 3) + am, cars))
    )
  }
})

local({
  rows <- 1:95
  fit <- lm(y ~ x, data.frame(x = rows^2 %% 23, y = rows^3 %% 113))
  proof(
    "pans_sum",
    r = lmtest::dwtest(fit)$p.value, twin = lmtest::dwtest(fit, iterations = 200)$p.value,
    right = durbin_watson(fit)[2]
  )
})

local({
  batch <- factor(pmin(0:31 %/% 2, 7))
  fit <- lm(mpg ~ wt + batch, cars)
  proof(
    "levels_on_one_side",
    r = result(lmtest::gqtest(fit)), right = by_variances(fit, 1:16),
    rates = rejection_rates(function() {
      fit <- lm(rnorm(32) ~ wt + batch, cars)
      c(r = lmtest::gqtest(fit)$p.value[[1]], right = by_variances(fit, 1:16)[[2]])
    })
  )
})

local({
  coded <- transform(cars, y = replace(mpg, 1, 999999999), first = 1:32 == 1)
  others <- predict(lm(y ~ wt, coded[-1, ]), coded[1, ], se.fit = TRUE)
  proof(
    "code_for_a_missing_value",
    r = rstudent(lm(y ~ wt, coded))[1], twin = coef(summary(lm(y ~ wt + first, coded)))[3, 3],
    right = (coded$y[1] - others$fit) / sqrt(others$se.fit^2 + others$residual.scale^2)
  )
})
