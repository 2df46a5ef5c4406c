test_values <- function(test) {
  c(test$estimate, test$statistic, test$parameter, test$p.value, test$conf.int)
}

columns <- c("Ozone", "Solar.R", "Wind")
pairs_of <- function(data) {
  t(combn(columns, 2, function(pair) {
    test_values(cor.test(data[[pair[1]]], data[[pair[2]]], conf.level = 0.9))
  }))
}
emit("pairwise", pairs_of(airquality))
emit("complete", pairs_of(na.omit(airquality[columns])))

partial <- -cov2cor(solve(cor(swiss)))
emit("network", partial[lower.tri(partial)])

# A partial correlation's test is that of the coefficient.
air <- na.omit(airquality[c("Ozone", "Wind", "Temp", "Month")])
ozone <- residuals(lm(Ozone ~ Temp + factor(Month), air))
wind <- residuals(lm(Wind ~ Temp + factor(Month), air))
both <- lm(Ozone ~ Wind + Temp + factor(Month), air)
limits <- tanh(atanh(cor(ozone, wind)) + qnorm(c(0.025, 0.975)) / sqrt(nrow(air) - 3 - 5))
emit("given", c(
  nrow(air), cor(ozone, wind), coef(summary(both))["Wind", 3:4], df.residual(both), limits,
  cor(air$Ozone, air$Wind), cor(air$Ozone, wind)
))

by_residuals <- function(y, x) {
  t(sapply(seq_len(ncol(x)), function(j) {
    left <- residuals(lm(x[, j] ~ x[, -j]))
    c(cor(y, x[, j]), cor(residuals(lm(y ~ x[, -j])), left), cor(y, left))
  }))
}
frame <- model.frame(Ozone ~ Wind * Temp + factor(Month), airquality)
emit("fit", by_residuals(frame$Ozone, model.matrix(terms(frame), frame)[, -1]))
many <- mtcars[rep(1:32, mtcars$carb - 1), ]
emit("weighted fit", by_residuals(many$mpg - many$drat, cbind(many$wt, many$hp)))

air <- na.omit(airquality[c("Ozone", "Wind")])
curve <- lowess(air$Wind, air$Ozone)
emit("curve", as.data.frame(curve)[!duplicated(curve$x), ])
emit("at", approx(curve, xout = c(5, 10.5), ties = mean)$y)
emit("options", unique(as.data.frame(lowess(log(air$Wind), air$Ozone, f = 0.4, iter = 1)))$y)
emit("binary", unique(as.data.frame(lowess(mtcars$wt, mtcars$am, iter = 0)))$y)
emit("binary raw", unique(as.data.frame(lowess(mtcars$wt, mtcars$am)))$y)

fit <- lm(mpg ~ wt * factor(am) + hp, mtcars)
total <- deviance(lm(mpg ~ 1, mtcars))
sizes <- function(sum_sq) cbind(sum_sq / total, sum_sq / (sum_sq + deviance(fit)))
emit("sums", c(total - deviance(fit), deviance(fit), total))
emit("type 1", sizes(anova(fit)[1:4, "Sum Sq"]))
emit("type 2", sizes(car::Anova(fit)[1:4, "Sum Sq"]))
summed <- update(fit, contrasts = list(`factor(am)` = "contr.sum"))
emit("type 3", sizes(car::Anova(summed, type = 3)[2:5, "Sum Sq"]))
full <- summary(fit)$r.squared
emit("f squared of hp", (full - summary(update(fit, . ~ . - hp))$r.squared) / (1 - full))
emit("glance", c(full / (1 - full), full - summary(fit)$adj.r.squared))
total <- deviance(lm(mpg - drat ~ 1, many))
left <- deviance(lm(mpg - drat ~ wt + hp, many))
emit("weighted sums", c(total - left, left, total))
