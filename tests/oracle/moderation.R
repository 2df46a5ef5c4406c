# A simple slope is the predictor's coefficient once the moderator is shifted to be zero there.
air <- na.omit(airquality[c("Ozone", "Wind", "Temp", "Month", "Day")])
air$hot <- air$Ozone > 40
air$grade <- cut(air$Ozone, c(0, 20, 50, 200), ordered_result = TRUE)
probes <- mean(air$Day) + c(-1, 0, 1) * sd(air$Day)

shifted <- function(tested, at = probes) {
  t(sapply(at, function(day) tested(replace(air, "Day", air$Day - day))["Wind", 1:2]))
}
plain <- function(fitter, formula, ...) {
  function(d) coef(summary(fitter(formula, data = d, ...)))
}
linear <- Ozone ~ Wind * Day + factor(Month)

t_tests <- t(sapply(probes, function(day) {
  fit <- lm(linear, transform(air, Day = Day - day))
  c(day, coef(summary(fit))["Wind", ], confint(fit, level = 0.9)["Wind", ])
}))
emit("lm", t_tests)
emit("percentiles", shifted(plain(lm, linear), quantile(air$Day, c(0.16, 0.5, 0.84))))
emit("weighted", shifted(function(d) coef(summary(lm(Ozone ~ Wind * Day, d, weights = Temp)))))
emit("clustered", shifted(function(d) {
  fit <- lm(linear, d)
  lmtest::coeftest(fit, sandwich::vcovCL(fit, cluster = d$Temp))
}))
emit("binomial", shifted(plain(glm, hot ~ Wind * Day, family = binomial)))
emit("poisson", shifted(plain(glm, Ozone ~ Wind * Day + offset(log(Temp)), family = quasipoisson)))
emit("glm_nb", shifted(plain(MASS::glm.nb, Ozone ~ Wind * Day)))
emit("ordinal", shifted(plain(ordinal::clm, grade ~ Wind * Day)))
emit("rlm", shifted(plain(MASS::rlm, Ozone ~ Wind * Day)))
emit("lmrob", shifted(function(d) {
  set.seed(42)
  coef(summary(robustbase::lmrob(Ozone ~ Wind * Day, d)))
}))
emit("rq", do.call(rbind, lapply(c(0.31, 0.63), function(tau) {
  shifted(function(d) coef(summary(quantreg::rq(Ozone ~ Wind * Day, tau, d), se = "ker")))
})))

emit("levels", t(sapply(levels(iris$Species), function(level) {
  fit <- lm(Sepal.Length ~ Petal.Width * relevel(Species, level), iris)
  coef(summary(fit))["Petal.Width", ]
})))
emit("groups", do.call(rbind, lapply(c(0.5, 2), function(width) {
  coef(summary(lm(Sepal.Length ~ Species * I(Petal.Width - width), iris)))[2:3, ]
})))

three_way <- function(temp) {
  shifted(function(d) coef(summary(lm(Ozone ~ Wind * Day * I(Temp - temp), d))))
}
emit("held", three_way(70))
emit("averaged", three_way(mean(air$Temp)))
emit("curved", shifted(function(d) {
  coef(summary(lm(Ozone ~ (Wind + I(Wind^2)) * Day, transform(d, Wind = Wind - mean(Wind)))))
}))
emit("logged", shifted(function(d) {
  coef(summary(lm(Ozone ~ Wind * Day, transform(d, Wind = log(Wind)))))
}))

fit <- glm(hot ~ Wind * Day, binomial, air)
grid <- expand.grid(Wind = seq(min(air$Wind), max(air$Wind), length.out = 25), Day = probes)
emit("lines", unlist(predict(fit, grid, type = "response", se.fit = TRUE)[1:2]))

# Boundaries by searching for where the shifted model's t equals the critical value.
t_at <- function(at) coef(summary(lm(mpg ~ wt * I(hp - at), mtcars)))["wt", ]
boundaries <- function(critical) {
  roots <- c(
    uniroot(function(at) t_at(at)[3] + critical, c(100, 400), tol = 1e-12)$root,
    uniroot(function(at) t_at(at)[3] - critical, c(300, 5000), tol = 1e-12)$root
  )
  cbind(roots, t(sapply(roots, t_at))[, 1:2])
}
pointwise <- boundaries(qt(0.975, 28))
emit("pointwise", pointwise)
emit("simultaneous", boundaries(sqrt(2 * qf(0.9, 2, 28))))
emit("share", mean(sapply(mtcars$hp, t_at)[4, ] < 0.05))
emit("band", t(sapply(seq(52, 335, length.out = 5), function(at) {
  c(at, confint(lm(mpg ~ wt * I(hp - at), mtcars))["wt", ])
})))
