air <- na.omit(airquality)
iris$Species <- factor(iris$Species)

# The naive bootstrap: a row for each number of `statistic`, with its estimate, SD and limits.
bootstrap <- function(data, statistic, sims = 200, level = 0.95, corrected = TRUE) {
  estimate <- statistic(data)
  set.seed(42)
  draws <- replicate(sims, statistic(data[sample(nrow(data), replace = TRUE), ]))
  draws <- matrix(draws, ncol = sims)
  draws <- draws[, !is.na(colSums(draws)), drop = FALSE]
  tails <- c(1 - level, 1 + level) / 2
  rows <- lapply(seq_along(estimate), function(i) {
    z0 <- qnorm(mean(draws[i, ] < estimate[i]))
    at <- if (corrected) pnorm(2 * z0 + qnorm(tails)) else tails
    c(estimate[i], sd(draws[i, ]), quantile(draws[i, ], at))
  })
  structure(do.call(rbind, rows), failed = sims - ncol(draws))
}
slope <- function(formula, data, term) coef(lm(formula, data))[term]
tested <- function(fit, term) c(coef(summary(fit))[term, ], confint(fit)[term, ])

first <- lm(Temp ~ Wind + log(Solar.R) + factor(Month), air)
second <- lm(Ozone ~ Wind + Temp + log(Solar.R) + factor(Month), air)
total <- update(second, . ~ . - Temp)
emit("paths", rbind(
  tested(first, "Wind"), tested(second, "Temp"), tested(second, "Wind"), tested(total, "Wind")
))
emit("terms", c(names(coef(first)), names(coef(second)), names(coef(total))))
emit("coefficients", rbind(coef(summary(first)), coef(summary(second)), coef(summary(total))))
one <- function(d) {
  indirect <- slope(formula(first), d, "Wind") * slope(formula(second), d, "Temp")
  c(indirect, indirect / slope(formula(total), d, "Wind"))
}
emit("single", bootstrap(air, one))
emit("percentile", bootstrap(air, one, level = 0.8, corrected = FALSE))
a <- tested(first, "Wind")
b <- tested(second, "Temp")
error <- sqrt(a[1]^2 * b[2]^2 + b[1]^2 * a[2]^2)
emit("sobel", c(a[1] * b[1], error, 2 * pnorm(-abs(a[1] * b[1] / error))))
set.seed(42)
emit("rows", replicate(3, as.integer(rownames(air))[sample(nrow(air), replace = TRUE)]))

emit("parallel", bootstrap(iris, function(d) {
  b <- coef(lm(Sepal.Length ~ Species + Petal.Length + Sepal.Width, d))
  a <- coef(lm(cbind(Petal.Length, Sepal.Width) ~ Species, d))
  each <- (a[2, ] - a[3, ]) * b[4:5]
  c(each, sum(each))
}))

# Two of the six levels of carb have one car each, and two of the cars have the treatment.
mtcars$rare <- as.numeric(seq_len(32) %in% c(4, 17))
rare <- bootstrap(mtcars, function(d) {
  slope(wt ~ factor(carb) + rare, d, "rare") * slope(mpg ~ factor(carb) + rare + wt, d, "wt")
})
emit("rare", rare)
emit("rare failed", attr(rare, "failed"))

from_package <- function(first, second, ..., sims = 60) {
  set.seed(42)
  suppressWarnings(mediation::mediate(first, second, sims = sims, ...))
}
summarized <- function(x, names) {
  do.call(rbind, lapply(names, function(name) {
    estimate <- x[[if (name == "tau") "tau.coef" else name]]
    cbind(estimate, x[[paste0(name, ".p")]], t(matrix(x[[paste0(name, ".ci")]], 2)))
  }))
}
averaged <- c("d.avg", "d0", "d1", "z.avg", "z0", "z1", "tau")

first <- lm(Temp ~ Wind + Solar.R, air)
second <- lm(Ozone ~ Wind * Temp + Solar.R, air)
crossed <- from_package(
  first, second,
  treat = "Wind", mediator = "Temp", control.value = 8, treat.value = 12, boot = TRUE, sims = 2
)
# The package's direct effects carry the noise of one simulated mediator, so these are the means.
outcome_at <- function(wind, wind_for_mediator) {
  mediator <- predict(first, transform(air, Wind = wind_for_mediator))
  mean(predict(second, transform(air, Wind = wind, Temp = mediator)))
}
direct <- c(outcome_at(12, 8) - outcome_at(8, 8), outcome_at(12, 12) - outcome_at(8, 12))
emit("interaction", c(
  crossed$d.avg, crossed$d0, crossed$d1, mean(direct), direct, outcome_at(12, 12) - outcome_at(8, 8)
))

curve <- function(x, ...) {
  force(x)
  set.seed(42)
  found <- suppressWarnings(mediation::medsens(x, ...))
  list(
    control = cbind(found$rho, found$d0, found$lower.d0, found$upper.d0, c(found$R2tilde.prod)),
    treated = cbind(found$rho, found$d1, found$lower.d1, found$upper.d1, c(found$R2tilde.prod)),
    threshold = cbind(found$err.cr.d, found$R2star.d.thresh, found$R2tilde.d.thresh)
  )
}
plain <- from_package(
  first, lm(Ozone ~ Wind + Temp + Solar.R, air),
  treat = "Wind", mediator = "Temp", sims = 2
)
found <- curve(plain, rho.by = 0.2)
emit("curve", found$control)
emit("threshold", found$threshold)
air$wide <- air$Solar.R * 100
emit("curve wide", curve(rho.by = 0.2, from_package(
  lm(Temp ~ Wind + wide, air), lm(Ozone ~ Wind + Temp + wide, air),
  treat = "Wind", mediator = "Temp", sims = 2
))$control)
air$step <- (air$Wind - 8) / 4
found <- curve(rho.by = 0.25, from_package(
  lm(Temp ~ step + Solar.R, air), lm(Ozone ~ step * Temp + Solar.R, air),
  treat = "step", mediator = "Temp", sims = 2
))
emit("curve interaction", rbind(found$control, found$treated))

pima <- MASS::Pima.tr
apart <- mean(pima$bmi) + c(-1, 1) * sd(pima$bmi)
first <- lm(glu ~ bmi + age, pima)
binary <- function(second) {
  from_package(
    first, second,
    treat = "bmi", mediator = "glu", control.value = apart[1], treat.value = apart[2]
  )
}
logit <- binary(glm(type ~ bmi + glu + age, binomial, pima))
emit("binomial", summarized(logit, c(averaged, "n.avg")))
emit("probit", summarized(binary(glm(type ~ bmi * glu + age, binomial("probit"), pima)), averaged))
pima$year <- 1990 + pima$npreg %% 5
adjusted_for <- function(covariate) {
  pima$covariate <- covariate
  summarized(names = averaged, from_package(
    lm(glu ~ bmi + covariate + ped, pima), glm(type ~ bmi + glu + covariate + ped, binomial, pima),
    treat = "bmi", mediator = "glu", control.value = apart[1], treat.value = apart[2]
  ))
}
emit("year", adjusted_for(pima$year))
emit("lopsided", adjusted_for(pima$age * 1e9))
pima$step <- (pima$bmi - apart[1]) / diff(apart)
found <- curve(sims = 20, rho.by = 0.25, from_package(
  lm(glu ~ step + age, pima), glm(type ~ step + glu + age, binomial("probit"), pima),
  treat = "step", mediator = "glu", sims = 2
))
emit("curve binary", rbind(found$control, found$treated))

chemists <- pscl::bioChemists[seq(6, 900, 6), ]
count <- function(second) {
  summarized(names = averaged, from_package(
    lm(ment ~ fem, chemists), second,
    treat = "fem", mediator = "ment", control.value = "Women", treat.value = "Men"
  ))
}
emit("poisson", count(glm(art ~ fem + ment, poisson, chemists)))
emit("quasipoisson", count(glm(art ~ fem + ment, quasipoisson, chemists)))
emit("negbin", count(MASS::glm.nb(art ~ fem + ment, chemists)))

air$band <- factor(air$Ozone %/% 40)
emit("ordinal far", summarized(names = c("d0", "d1", "z0", "z1", "tau"), from_package(
  lm(Temp ~ Wind, air), MASS::polr(band ~ Wind + Temp, air),
  treat = "Wind", mediator = "Temp", control.value = 8, treat.value = 12, boot = TRUE, sims = 5
)))

pima$pressure <- cut(pima$bp, c(0, 65, 78, 200), ordered_result = TRUE)
ordinal <- from_package(
  lm(bmi ~ type + age, pima), MASS::polr(pressure ~ type + bmi + age, pima),
  treat = "type", mediator = "bmi", control.value = "No", treat.value = "Yes",
  boot = TRUE, sims = 15
)
emit("ordinal", summarized(ordinal, c("d0", "d1", "z0", "z1", "tau")))
set.seed(42)
emit("ordinal rows", t(boot::boot(1:200, function(d, i) i, 15)$t))

w <- mean(air$Solar.R) + c(-1, 0, 1) * sd(air$Solar.R)
moderated <- function(first, second) {
  bootstrap(air, function(d) {
    # A product that is not in the equation counts as zero.
    a <- c(coef(lm(first, d)), "Wind:Solar.R" = 0)[c("Wind", "Wind:Solar.R")]
    b <- c(coef(lm(second, d)), "Temp:Solar.R" = 0)[c("Temp", "Temp:Solar.R")]
    a_at <- a[1] + a[2] * w
    b_at <- b[1] + b[2] * w
    c(a_at * b_at, a[2] * b_at[2] + b[2] * a_at[2])
  })
}
emit("both", moderated(Temp ~ Wind * Solar.R + Day, Ozone ~ Wind + Temp * Solar.R + Day))
emit("first", moderated(Temp ~ Wind * Solar.R + Day, Ozone ~ Wind + Temp + Day))
emit("second", moderated(Temp ~ Wind + Day, Ozone ~ Wind + Temp * Solar.R + Day))
emit("direct", moderated(Temp ~ Wind * Solar.R + Day, Ozone ~ (Wind + Temp) * Solar.R + Day))

# With every path moderated by a factor, each level is a mediation of its own.
emit("levels", bootstrap(iris, function(d) {
  each <- sapply(split(d, d$Species), function(part) {
    slope(Petal.Length ~ Sepal.Width, part, 2) *
      slope(Sepal.Length ~ Petal.Length + Sepal.Width, part, 2)
  })
  c(each, each[-1] - each[1])
}))
