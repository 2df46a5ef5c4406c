birthwt <- MASS::birthwt
insurance <- MASS::Insurance
menarche <- transform(MASS::menarche, share = Menarche / Total)
low <- low ~ lwt + factor(race) * smoke

fits <- list(
  logit = glm(low, binomial, birthwt),
  probit = glm(low, binomial("probit"), birthwt),
  cauchit = glm(low ~ lwt + smoke, binomial("cauchit"), birthwt),
  cloglog = glm(low, binomial("cloglog"), birthwt),
  log_binomial = glm(low ~ smoke + ht, binomial("log"), birthwt, start = c(-1, 0, 0)),
  factor_outcome = glm(type ~ glu + bmi, binomial, MASS::Pima.tr),
  logical_outcome = glm(Temp > 80 ~ Ozone + Wind, binomial, airquality),
  counts = glm(cbind(ncases, ncontrols) ~ agegp + alcgp, binomial, esoph),
  proportions = glm(share ~ Age, binomial, menarche, weights = Total),
  quasibinomial = glm(cbind(ncases, ncontrols) ~ agegp + tobgp, quasibinomial, esoph),
  poisson = glm(breaks ~ wool * tension, poisson, warpbreaks),
  poisson_sqrt = glm(breaks ~ wool + tension, poisson("sqrt"), warpbreaks),
  poisson_identity = glm(breaks ~ wool + tension, poisson("identity"), warpbreaks),
  offset = glm(Claims ~ District + Age + offset(log(Holders)), poisson, insurance),
  quasipoisson = glm(breaks ~ wool + tension, quasipoisson, warpbreaks),
  gaussian = glm(mpg ~ wt + hp, gaussian, mtcars, weights = qsec),
  gaussian_log = glm(mpg ~ wt + hp, gaussian("log"), mtcars),
  gamma = glm(Ozone ~ Wind + Temp, Gamma("log"), airquality),
  gamma_inverse = glm(mpg ~ wt + hp, Gamma, mtcars),
  inverse_gaussian = glm(mpg ~ wt + qsec, inverse.gaussian, mtcars),
  quasi = glm(Volume ~ Girth + Height, quasi(power(1 / 3), "mu^2"), trees)
)

for (name in names(fits)) {
  fit <- fits[[name]]
  data <- eval(fit$call$data)
  put <- function(what, value) emit(paste(name, what), value)
  s <- summary(fit)
  put("terms", names(coef(fit)))
  put("coefficients", cbind(coef(s), confint.default(fit)))
  put("profile", suppressWarnings(confint(fit, level = 0.8)))
  put("glance", c(
    nobs(fit), fit$deviance, fit$df.residual, fit$null.deviance, fit$df.null, s$dispersion,
    logLik(fit), AIC(fit), BIC(fit), fit$iter
  ))
  padded <- update(fit, na.action = na.exclude)
  put("augment", sapply(c("response", "deviance", "pearson"), residuals, object = padded))
  for (type in c("link", "response")) {
    put(type, do.call(cbind, predict(fit, head(data), type = type, se.fit = TRUE)[1:2]))
  }
  v <- sandwich::vcovHC(fit, "HC1")
  put("HC1", cbind(lmtest::coeftest(fit, v)[, ], lmtest::coefci(fit, vcov. = v)))
  put("type 1", rev(anova(fit))[-1, 1])
  put("type 2", car::Anova(fit))
  put("drop1", drop1(fit, test = "Chisq"))
}

fit <- fits$gamma
null <- update(fit, . ~ 1, data = na.omit(airquality[c("Ozone", "Wind", "Temp")]))
emit("null test", anova(null, fit, test = "Chisq")[2, "Pr(>Chi)"])
emit("nested F", anova(null, fit)[2, c("F", "Pr(>F)")])
emit("F tests", car::Anova(fit, test.statistic = "F"))
emit("offset null test", anova(
  update(fits$offset, . ~ offset(log(Holders))), fits$offset,
  test = "Chisq"
)[2, c("Deviance", "Df", "Pr(>Chi)")])

fit <- fits$logit
emit("ratios", exp(cbind(coef(fit), confint.default(fit))))
emit("Wald tests", car::Anova(fit, test.statistic = "Wald")[c("Df", "Chisq", "Pr(>Chisq)")])
emit("type 3", car::Anova(update(fit, contrasts = list("factor(race)" = "contr.sum")), type = 3))
link <- predict(fit, head(birthwt), se.fit = TRUE)
emit("limits", plogis(link$fit + outer(link$se.fit, qnorm(c(0.025, 0.975)))))
emit("cluster", sqrt(diag(sandwich::vcovCL(fit, cluster = ~age))))
emit("standardized", coef(summary(glm(
  low ~ scale(lwt) + factor(race) * scale(smoke), binomial, birthwt
))))
emit("standardized with start", coef(fits$log_binomial)[-1] * sapply(birthwt[c("smoke", "ht")], sd))

positive <- glm(mpg ~ wt, data = mtcars[mtcars$am == 1, ])
emit("zero weights", c(AIC(positive), BIC(positive)))

auc <- function(y, score, ...) {
  pROC::ci.auc(pROC::roc(y, score, direction = "<", quiet = TRUE), ...)[c(2, 1, 3)]
}
fit <- fits$factor_outcome
scores <- predict(fit, MASS::Pima.te, type = "response")
emit("auc", auc(MASS::Pima.tr$type, fitted(fit)))
emit("auc new", auc(MASS::Pima.te$type, scores, conf.level = 0.8))
emit("confusion", t(table(MASS::Pima.te$type, scores > 0.3)))
trials <- c(esoph$ncases, esoph$ncontrols)
emit("auc counts", auc(rep(rep(1:0, each = 88), trials), rep(rep(fitted(fits$counts), 2), trials)))

# Backward elimination by hand.
fit <- glm(low ~ age + lwt + factor(race) * smoke + ftv + ht, binomial, birthwt)
dropped <- p_values <- NULL
repeat {
  tests <- drop1(fit, test = "Chisq")
  worst <- which.max(tests[["Pr(>Chi)"]])
  if (tests[worst, "Pr(>Chi)"] <= 0.05) break
  dropped <- c(dropped, rownames(tests)[worst])
  p_values <- c(p_values, tests[worst, "Pr(>Chi)"])
  fit <- update(fit, paste(". ~ . -", rownames(tests)[worst]))
}
emit("backward terms", dropped)
emit("backward p", p_values)
emit("backward fit", coef(fit))
