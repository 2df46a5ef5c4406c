# For test_misreadings.py.
fit <- lm(mpg ~ hp + wt + qsec, mtcars)
covariance <- sandwich::vcovCL(fit, mtcars[c("cyl", "carb")])
emit("two-way variances", diag(covariance))
emit("two-way F", car::Anova(fit, vcov. = covariance)$F[1:3])

aliased <- lm(mpg ~ wt + I(2 * wt) + hp, mtcars, weights = qsec)
emit("aliased terms", suppressMessages(car::Anova(aliased))$F)

plain <- lm(Ozone ~ Wind + Solar.R, airquality)
emit("updated", coef(update(plain, . ~ Wind)))
emit("updated on the same rows", coef(lm(Ozone ~ Wind, model.frame(plain))))

emit("means are zero", anova(lm(weight ~ 0, PlantGrowth), lm(weight ~ 0 + group, PlantGrowth))$F[2])

data(api, package = "survey")
design <- survey::svydesign(~dnum, weights = ~pw, data = apiclus1)
sleep <- lme4::sleepstudy
fits <- list(
  svyglm = survey::svyglm(api00 ~ ell, design),
  gam = mgcv::gam(Ozone ~ Wind + s(Temp), data = airquality, method = "REML"),
  lmer = lme4::lmer(Reaction ~ Days + (1 | Subject), sleep)
)
for (name in names(fits)) {
  slope <- c(svyglm = "ell", gam = "Wind", lmer = "Days")[[name]]
  found <- car::linearHypothesis(fits[[name]], paste(slope, "= -3"))
  emit(paste(name, "by car"), found[2, c("Chisq", "Pr(>Chisq)")])
}

patients <- survival::veteran
fit <- survival::coxph(survival::Surv(time, status) ~ karno, patients, cluster = celltype)
emit("clustered z", coef(summary(fit))[, "z"])
