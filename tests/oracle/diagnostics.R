test_values <- function(test) c(test$statistic, test$parameter, test$p.value)

fits <- list(
  numeric = lm(mpg ~ wt + hp + qsec, mtcars),
  gaps = lm(Ozone ~ log(Wind) + Temp + factor(Month), airquality),
  polynomial = lm(mpg ~ poly(wt, 2) + hp, mtcars),
  gaussian = glm(mpg ~ wt + hp, gaussian, mtcars),
  weighted = lm(mpg ~ wt + hp + offset(drat), mtcars, weights = carb - 1),
  logistic = glm(type ~ glu + bmi + age, binomial, MASS::Pima.tr),
  counts = glm(Claims ~ District + Age + offset(log(Holders)), poisson, MASS::Insurance),
  overdispersed = MASS::glm.nb(Days ~ Eth + Age, MASS::quine),
  gamma = glm(Ozone ~ Wind + Temp, Gamma("log"), airquality)
)
for (name in names(fits)) {
  fit <- fits[[name]]
  put <- function(what, value) emit(paste(name, what), value)
  put("vif", as.matrix(car::vif(fit))[, 1])
  put("rows", names(hatvalues(fit)))
  put("influence", cbind(
    hatvalues(fit), rstandard(fit), rstudent(fit), cooks.distance(fit), dffits(fit)
  ))
  outliers <- car::outlierTest(fit)
  put("outlier rows", names(outliers$rstudent))
  put("outliers", cbind(outliers$rstudent, outliers$p, pmin(outliers$bonf.p, 1)))
  if (match(name, names(fits)) > 5) next
  put("shapiro", test_values(shapiro.test(residuals(fit))))
  put("bp", test_values(lmtest::bptest(fit)))
  put("bp plain", test_values(lmtest::bptest(fit, studentize = FALSE)))
  put("reset", test_values(lmtest::resettest(fit)))
  put("reset regressor", test_values(lmtest::resettest(fit, power = 3, type = "regressor")))
  if (name == "weighted") next
  for (side in c("greater", "two.sided", "less")) {
    put(paste("dw", side), test_values(lmtest::dwtest(fit, alternative = side)))
  }
}
emit("factor scaled", car::vif(fits$gaps)[, 3])
air <- airquality[!is.na(airquality$Ozone), ]
emit("dw ordered", test_values(lmtest::dwtest(fits$gaps, order.by = air$Day + air$Month / 10)))

# Centring, by hand on the model's rows.
centred <- transform(air, Wind = Wind - mean(Wind), Temp = Temp - mean(Temp))
emit("vif centred", car::vif(lm(Ozone ~ Wind * Temp + Day, centred)))
emit("vif raw", car::vif(lm(Ozone ~ Wind * Temp + Day, air)))
emit("vif by factor", car::vif(glm(Ozone ~ Wind * factor(Month), poisson, centred))[, 1])
many <- mtcars[rep(1:32, mtcars$carb - 1), ]
emit("vif weighted", car::vif(lm(mpg ~ I(wt - mean(wt)) * I(hp - mean(hp)), many)))

# Other models. Where car has no method, a GVIF is a ratio of determinants of the covariance.
by_determinants <- function(covariance, term) {
  sapply(unique(term), function(one) {
    own <- term == one
    det(as.matrix(covariance[own, own])) * det(as.matrix(covariance[!own, !own])) / det(covariance)
  })
}
cars <- transform(mtcars, wt = wt - mean(wt), qsec = qsec - mean(qsec), gear = ordered(gear))
emit("rlm vif", car::vif(MASS::rlm(mpg ~ wt * qsec + factor(cyl), cars))[, 1])
emit("rq vif", car::vif(lm(mpg ~ wt * qsec + factor(cyl), cars))[, 1])
set.seed(42)
emit("lmrob vif", car::vif(robustbase::lmrob(stack.loss ~ ., stackloss)))
housing <- MASS::housing
emit("polr vif", car::vif(MASS::polr(Sat ~ Infl * Cont + Type, housing, Freq, Hess = TRUE))[, 1])
emit("multinom vif", car::vif(lm(Freq ~ Infl * Cont + Type, housing, weights = Freq))[, 1])
chemists <- transform(pscl::bioChemists, kid5 = kid5 - mean(kid5), phd = phd - mean(phd))
emit("glm_nb vif", car::vif(MASS::glm.nb(art ~ kid5 * phd + mar, chemists)))
ordinal <- ordinal::clm(ordered(pmin(art, 3)) ~ kid5 * phd + mar, data = chemists)
emit("clm vif", by_determinants(vcov(ordinal)[4:7, 4:7], 1:4))
hurdle <- vcov(pscl::hurdle(art ~ kid5 + mar | kid5 + phd + mar, pscl::bioChemists))
emit("hurdle vif", c(
  by_determinants(hurdle[2:3, 2:3], 1:2), by_determinants(hurdle[5:7, 5:7], 1:3)
))

# The weighted fit, as the unweighted one that it stands for.
cars <- transform(subset(mtcars, carb > 1), root = sqrt(carb - 1))
whitened <- lm(I(root * (mpg - drat)) ~ 0 + root + I(root * wt) + I(root * hp), cars)
koenker <- function(auxiliary) {
  statistic <- nobs(auxiliary) * summary(auxiliary)$r.squared
  c(statistic, auxiliary$rank - 1, pchisq(statistic, auxiliary$rank - 1, lower.tail = FALSE))
}
f_test <- function(smaller, larger) unlist(anova(smaller, larger)[2, c(5, 3, 1, 6)])
emit("right shapiro", test_values(shapiro.test(residuals(whitened))))
emit("right dw", test_values(lmtest::dwtest(whitened)))
emit("right bp", koenker(lm(residuals(whitened)^2 ~ wt + hp, cars)))
score <- car::ncvTest(lm(mpg ~ wt + hp + offset(drat), cars, weights = carb - 1), ~ wt + hp)
emit("right bp plain", c(score$ChiSquare, score$Df, score$p))
weighted <- lm(mpg ~ wt + hp + offset(drat), cars, weights = carb - 1)
cars$fitted <- fitted(weighted) - cars$drat
emit("right reset", f_test(weighted, update(weighted, . ~ . + I(fitted^2) + I(fitted^3))))
emit("right reset regressor", f_test(weighted, update(weighted, . ~ . + I(wt^3) + I(hp^3))))

through_zero <- lm(mpg ~ 0 + wt + qsec, mtcars)
emit("no intercept bp", koenker(lm(residuals(through_zero)^2 ~ wt + qsec, mtcars)))
dummy <- lm(mpg ~ wt + am, mtcars)
emit("dummy reset", f_test(dummy, update(dummy, . ~ . + I(wt^2) + I(wt^3))))

curved <- lm(Employed ~ Year, longley)
emit("year reset", f_test(curved, update(curved, . ~ poly(Year, 3))))
trend <- lm(breaks ~ wool + as.numeric(tension), warpbreaks)
emit("trend", c(lmtest::bptest(trend)$p.value, lmtest::dwtest(trend)$p.value))

set.seed(7)
large <- residuals(lm(x ~ 1, data.frame(x = as.numeric(treering))))
emit("large shapiro", test_values(shapiro.test(sample(large, 5000))))

fit <- fits$gaps
emit("quantiles", qnorm(ppoints(nobs(fit)))[rank(rstandard(fit), ties.method = "first")])
emit("smooth", approx(lowess(fitted(fit), residuals(fit)), xout = fitted(fit), ties = mean)$y)
emit("quartiles", quantile(rstandard(fit), c(0.25, 0.75)))
n <- nobs(fit)
emit("beyond", c(
  sum(hatvalues(fit) > 2 * 7 / n), sum(abs(rstandard(fit)) > 2),
  sum(cooks.distance(fit) > 4 / n), sum(abs(dffits(fit)) > 2 * sqrt(7 / n))
))

# Last, because loading logistf breaks car::ncvTest.
p <- logistf::logistf(type ~ glu + bmi + age, MASS::Pima.tr, pl = FALSE)$predict
emit("firth vif", car::vif(lm(p ~ glu + bmi + age, MASS::Pima.tr, weights = p * (1 - p))))
