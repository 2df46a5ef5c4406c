teeth <- as.data.frame(nlme::Orthodont)
teeth$age[4] <- NA
m <- nlme::lme(distance ~ age + Sex, teeth, random = ~ 1 | Subject, na.action = na.omit)
emit("lme.table", coef(summary(m)))
emit("lme.limits", nlme::intervals(m, 0.9)$fixed[, -2])
emit("lme.vcov", vcov(m))
emit("lme.criteria", c(logLik(m), AIC(m), BIC(m)))
emit("lme.predict", predict(m, teeth[1:3, ], level = 0))
emit("lme.age", unlist(anova(m, L = c(age = 1))))
emit("lme.type_1", anova(m)[["F-value"]])
emit("lme.type_2", car::Anova(m)$Chisq)
emit("lme.means", as.matrix(summary(emmeans::emmeans(m, "Sex"))[2:4]))
by_ml <- function(formula) {
  do.call(nlme::lme, list(formula, nlme::Orthodont, ~ 1 | Subject, method = "ML"))
}
emit("lme.nested", unlist(anova(by_ml(distance ~ age), by_ml(distance ~ age * Sex))[2, 8:9]))

m <- nls(rate ~ Vm * conc / (K + conc), Puromycin, start = list(Vm = 200, K = 0.1))
emit("nls.table", coef(summary(m)))
emit("nls.limits", suppressMessages(confint(m)))

births <- MASS::birthwt
births$race <- c("white (non-H)", "black", "other/x")[births$race]
m <- glm(low ~ lwt + race + smoke, binomial, births, subset = age > 18)
emit("glm.table", coef(summary(m)))
emit("glm.rows", nobs(m))
used <- births[births$age > 18, ]
found <- marginaleffects::avg_comparisons(m, used, variables = "race", by = "smoke")
emit("glm.changes", cbind(found$estimate, found$std.error, found$p.value))
emit("glm.contrasts", found$contrast)

lung <- survival::lung
m <- survival::coxph(survival::Surv(time, status) ~ wt.loss, lung, cluster = age)
emit("cox.table", coef(summary(m))[, -(2:3)])

imputed <- mice::mice(lung[c("time", "age", "wt.loss")], m = 10, seed = 1, printFlag = FALSE)
emit("pooled", as.matrix(summary(mice::pool(with(imputed, lm(time ~ age + wt.loss))))[2:3]))

of_test <- function(test) c(test$statistic, test$parameter, test$p.value)
emit("t", of_test(t <- t.test(mpg ~ am, mtcars, var.equal = TRUE, conf.level = 0.9)))
emit("t.estimates", c(-diff(t$estimate), t$estimate, t$conf.int))
emit("wilcox", of_test(wilcox.test(mpg ~ am, mtcars, exact = FALSE)))
emit("kruskal", of_test(kruskal.test(mpg ~ cyl, mtcars)))
emit("oneway", of_test(oneway.test(mpg ~ cyl, mtcars)))
emit("chisq", of_test(chisq.test(table(mtcars$vs, mtcars$am))))
emit("shapiro", of_test(shapiro.test(mtcars$mpg)))
set.seed(7)
emit("simulated", chisq.test(mtcars$gear, mtcars$vs, simulate.p.value = TRUE)$p.value)

emit("binom", unlist(binom.test(19, 32, 0.6)[c("estimate", "p.value")]))
found <- prop.test(table(mtcars$vs, mtcars$am))
emit("prop", c(found$estimate, found$conf.int, found$p.value))
emit("chisq.subset", with(mtcars[mtcars$cyl > 4, ], suppressWarnings(chisq.test(vs, am))$p.value))
emit("paired", t.test(mtcars$wt, mtcars$drat, paired = TRUE)$p.value)

m <- glmmTMB::glmmTMB(carb ~ wt + (1 | cyl), mtcars, poisson)
emit("tmb.table", coef(summary(m))$cond)
emit("tmb.vcov", vcov(m)$cond)
