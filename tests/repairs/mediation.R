options(warn = -1)
pima <- MASS::Pima.tr

mediated <- function(first, second, ...) {
  set.seed(42)
  mediation::mediate(first, second, treat = "t", mediator = "glu", ...)
}
indirect <- function(found) c(found$d0, found$d0.ci)

local({
  drawn <- function(rows, values) {
    first <- lm(glu ~ t + age + ped, rows)
    second <- lm(bp ~ t + glu + age + ped, rows)
    mediated(first, second, sims = 300, control.value = values[1], treat.value = values[2])
  }
  small <- transform(pima, t = bmi * 1e-9)
  raw <- drawn(small, c(0, 1e-9))
  columns <- c("t", "glu", "age", "ped")
  even <- replace(small, columns, data.frame(scale(small[columns])))
  right <- drawn(even, (c(0, 1e-9) - mean(small$t)) / sd(small$t))
  # One draw in 20 should lie outside the central 95% of the product of the two paths.
  path <- function(formula, term) {
    found <- coef(summary(lm(formula, pima)))[term, ]
    rnorm(1e5, found[1], found[2])
  }
  products <- path(glu ~ bmi + age + ped, "bmi") * path(bp ~ bmi + glu + age + ped, "glu")
  central <- quantile(products, c(0.025, 0.975))
  outside <- function(found) mean(findInterval(found$d0.sims, central) != 1)
  proof(
    "draws_in_a_small_unit",
    r = indirect(raw), right = indirect(right),
    rates = c(stated = 0.05, r = outside(raw), right = outside(right), n = 300)
  )
})

# The package evaluates a model's call again, so the call holds its data.
pima$y <- ordered(cut(pima$bp, c(0, 66, 76, 200), labels = FALSE))
ordinal_in <- function(origin, ...) {
  rows <- cbind(pima, t = pima$bmi, z = pima$age + origin)
  first <- do.call("lm", list(glu ~ t + z, rows))
  second <- eval(as.call(list(quote(MASS::polr), y ~ t + glu + z, rows, ...)))
  mediated(first, second, sims = 2, boot = TRUE, control.value = 25, treat.value = 35)$d0
}
proof(
  "ordinal_outcome_far_from_zero",
  r = ordinal_in(2e4), twin = ordinal_in(0),
  right = ordinal_in(-30, control = list(reltol = 1e-14))
)

local({
  curve <- function(unit = 1, origin = 0) {
    cars <- transform(mtcars, t = hp, glu = wt, mpg = mpg * unit, qsec = qsec + origin)
    found <- mediated(lm(glu ~ t + qsec, cars), lm(mpg ~ t + glu + qsec, cars), sims = 2)
    mediation::medsens(found, rho.by = 0.4)$d0 / unit
  }
  # Imai, Keele and Yamamoto (2010), theorem 4.
  both <- lm(cbind(wt, mpg) ~ hp + qsec, mtcars)
  spreads <- apply(residuals(both), 2, sd)
  r <- cor(residuals(both))[1, 2]
  rho <- seq(-0.6, 0.6, 0.4)
  exact <- coef(both)["hp", "wt"] * spreads[2] / spreads[1] *
    (r - rho * sqrt((1 - r^2) / (1 - rho^2)))
  proof("sensitivity_in_a_small_unit", r = curve(1e-3), twin = curve(), right = exact)
  proof("sensitivity_far_from_zero", r = curve(origin = 1e5), twin = curve(), right = exact)
})

local({
  binary <- function(t, ...) {
    pima$t <- t
    indirect(mediated(lm(glu ~ t, pima), glm(type ~ t + glu, binomial, pima), sims = 30, ...))
  }
  older <- ifelse(pima$age > 30, "b", "a")
  proof(
    "ordered_treatment",
    r = binary(ordered(older), control.value = "a", treat.value = "b"),
    twin = binary(factor(older), control.value = "a", treat.value = "b"),
    right = binary(as.numeric(older == "b"))
  )
})

local({
  rows <- transform(pima, t = as.numeric(age > 30))
  first <- lm(glu ~ t, rows)
  second <- glm(type ~ t + glu, binomial("probit"), rows)
  fitted <- mediated(first, second, sims = 300)
  set.seed(42)
  raw <- with(mediation::medsens(fitted, rho.by = 0.5, sims = 300), cbind(d0, lower.d0, upper.d0))
  # For each draw, the structural model whose errors correlate at rho and which implies the fitted
  # probit. The effect is then an integral over the mediator's error.
  set.seed(42)
  drawn <- function(fit) {
    t(coef(fit) + t(matrix(rnorm(300 * length(coef(fit))), 300) %*% chol(vcov(fit))))
  }
  alpha <- drawn(first)
  spread <- sigma(first) * sqrt(198 / rchisq(300, 198))
  beta <- drawn(second)
  effect <- function(i, rho) {
    rest <- sqrt(1 - rho^2)
    slope <- beta[i, "glu"] * rest - rho / spread[i]
    intercept <- beta[i, 1] * rest + rho * alpha[i, 1] / spread[i]
    chance <- function(t) {
      given <- function(e) {
        mediator <- alpha[i, 1] + alpha[i, 2] * t + spread[i] * e
        pnorm((intercept + slope * mediator + rho * e) / rest) * dnorm(e)
      }
      integrate(given, -Inf, Inf, rel.tol = 1e-10)$value
    }
    chance(1) - chance(0)
  }
  right <- t(vapply(c(-0.5, 0, 0.5), FUN.VALUE = numeric(3), function(rho) {
    effects <- vapply(1:300, effect, 0, rho)
    c(mean(effects), quantile(effects, c(0.025, 0.975)))
  }))
  # At rho = 0 the limits should leave out one in 20 of mediate()'s own draws.
  outside <- function(curve) mean(findInterval(fitted$d0.sims, curve[2, -1]) != 1)
  proof(
    "binary_outcome",
    r = raw, right = right,
    rates = c(stated = 0.05, r = outside(raw), right = outside(right), n = 300)
  )
})
