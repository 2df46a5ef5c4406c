# Ordinal and multinomial models, as a user of R would fit them.
library(MASS)
library(nnet)
library(ordinal)

people <- housing[rep(seq_len(nrow(housing)), housing$Freq), ]
survey <- carData::WVS[seq(1, 5381, by = 6), ]
survey$decades <- survey$age / 10
formula <- poverty ~ decades + religion * gender

for (method in c("logistic", "probit", "cloglog", "loglog")) {
  fit <- polr(formula, survey, method = method, Hess = TRUE)
  emit(paste0("polr/", method), coef(summary(fit)))
  emit(paste0("polr/", method, "/new"), t(predict(fit, survey[1:9, ], type = "probs")))
}
for (link in c("logit", "probit", "cloglog", "loglog", "cauchit")) {
  fit <- clm(formula, data = survey, link = link)
  emit(paste0("clm/", link), coef(summary(fit))[c(3:6, 1:2), 1:3])
  emit(paste0("clm/", link, "/new"), t(predict(fit, survey[1:9, -1])$fit))
}

fit <- polr(formula, survey, Hess = TRUE)
emit("polr/terms", rownames(coef(summary(fit))))
emit("polr/profile", confint(fit, level = 0.9))
emit("polr/glance", c(logLik(fit), AIC(fit), BIC(fit), deviance(fit), fit$df.residual))
emit("polr/pseudo", pscl::pR2(fit)[c("llhNull", "G2", "McFadden", "r2ML", "r2CU")])
emit("polr/type2", car::Anova(fit))
emit("polr/drop1", drop1(fit, test = "Chisq")[-1, c("Df", "AIC", "LRT")])
emit("polr/nested", anova(update(fit, . ~ decades), fit)[2, 5:7])
emit("polr/HC0", sqrt(diag(sandwich::sandwich(fit))))
emit("polr/cluster", sqrt(diag(sandwich::vcovCL(fit, cluster = survey$age, type = "HC1"))))
emit("polr/standardized", coef(summary(update(fit, . ~ scale(decades) + religion * gender)))[, 1:2])
emit("polr/confusion", t(table(survey$poverty, predict(fit))))
emit("clm/profile", confint(clm(formula, data = survey), level = 0.9))
fit <- clm(poverty ~ decades + religion * gender, data = survey)
emit("clm/nominal", nominal_test(fit)[-1, c("LRT", "Df", "logLik")])
emit("brant", brant::brant(polr(Sat ~ Infl + Type + Cont, people, Hess = TRUE)))
for (j in 1:2) {
  above <- glm(as.integer(poverty) > j ~ decades + religion * gender, binomial, survey)
  emit(paste0("split/", j), coef(summary(above))[-1, 1:2])
  below <- update(above, as.integer(poverty) <= j ~ ., family = binomial("cloglog"))
  emit(paste0("split/cloglog/", j), -coef(below)[-1])
}

# polr stops if it is given `contrasts`, so the factors carry them.
summed <- survey
contrasts(summed$religion) <- contr.sum(2)
contrasts(summed$gender) <- contr.sum(2)
fit <- polr(formula, summed, Hess = TRUE)
emit("polr/sum", coef(summary(fit))[, 1:2])
emit("polr/sum/profile", confint(fit))
emit("polr/type3", car::Anova(fit, type = 3))

fit <- polr(Sat ~ Infl + offset(0.3 * (Cont == "High")), housing, weights = Freq, Hess = TRUE)
emit("weighted", coef(summary(fit))[, 1:2])
emit("weighted/fitted", t(fitted(fit)))
emit("weighted/null", logLik(update(fit, . ~ . - Infl)))

survey$opinion <- relevel(factor(survey$poverty, ordered = FALSE), "Too Much")
fit <- multinom(opinion ~ decades + religion * gender, survey, trace = FALSE)
emit("multinom", c(t(coef(fit)), t(summary(fit)$standard.errors)))
emit("multinom/new", t(predict(fit, survey[1:9, ], type = "probs")))
emit("multinom/glance", c(logLik(fit), AIC(fit), BIC(fit), deviance(fit)))
emit("multinom/pseudo", pscl::pR2(fit)[c("llhNull", "G2", "McFadden", "r2ML", "r2CU")])
emit("multinom/type2", car::Anova(fit))
fit <- multinom(Sat ~ Infl + offset(cbind(0, 0.1 * Freq, 0)), housing, Freq, trace = FALSE)
emit("multinom/offset", c(t(coef(fit)), t(summary(fit)$standard.errors)))
emit("multinom/offset/fitted", t(fitted(fit)))
# With two classes it is a logistic regression, for which sandwich has a method.
fit <- glm(degree ~ decades, binomial, survey, epsilon = 1e-12)
emit("multinom/two", c(coef(fit), sqrt(diag(sandwich::vcovCL(fit, cluster = survey$age)))))

glass <- data.frame(type = fgl$type, scale(fgl[c("RI", "Na", "Mg", "Al", "Si", "Ca")]))
emit("glass/deviance", deviance(multinom(type ~ ., glass, maxit = 5000, reltol = 0, trace = FALSE)))
