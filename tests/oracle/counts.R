# Count models, as a user of R would fit them.
library(MASS)
library(pscl)

students <- bioChemists
students$years <- 1 + students$kid5 / 4
students$cases <- 1 + seq_len(nrow(students)) %% 3
formula <- art ~ fem + log1p(ment) + offset(log(years)) | log1p(ment)
fits <- list(
  zip = zeroinfl(formula, students),
  zinb = zeroinfl(formula, students, dist = "negbin"),
  zi_probit = zeroinfl(formula, students, link = "probit"),
  zi_cloglog = zeroinfl(formula, students, link = "cloglog"),
  zi_cauchit = zeroinfl(formula, students, link = "cauchit", weights = cases),
  hurdle = hurdle(formula, students),
  hurdle_nb = hurdle(formula, students, dist = "negbin", weights = cases),
  hurdle_censored = hurdle(formula, students, dist = "geometric", zero.dist = "poisson")
)
for (name in names(fits)) {
  fit <- fits[[name]]
  emit(name, c(coef(fit), sqrt(diag(vcov(fit)))))
  converged <- update(fit, reltol = 1e-15)
  emit(paste0(name, "/converged"), c(coef(converged), sqrt(diag(vcov(converged)))))
  emit(paste0(name, "/converged/pearson"), residuals(converged, "pearson"))
  for (type in c("response", "count")) emit(paste0(name, "/", type), predict(fit, students, type))
  emit(paste0(name, "/prob"), t(predict(fit, students, "prob")[, 1:3]))
  emit(paste0(name, "/pearson"), residuals(fit, "pearson"))
  emit(paste0(name, "/glance"), c(logLik(fit), AIC(fit), BIC(fit), fit$df.residual))
}

fit <- fits$zinb
null <- zeroinfl(art ~ offset(log(years)) | 1, students, dist = "negbin")
emit("zinb/theta", fit$theta * c(1, fit$SE.logtheta))
emit("zinb/null", logLik(null))
emit("zinb/zero", predict(fit, type = "zero"))
emit("zinb/cluster", sqrt(diag(sandwich::vcovCL(fit, cluster = students$phd))))
single <- glm.nb(art ~ fem + log1p(ment) + offset(log(years)), students)
emit("zinb/zeros", c(
  sum(predict(fit, type = "prob")[, 1]), sum(dnbinom(0, mu = fitted(single), size = single$theta)),
  AIC(single) - AIC(fit), 0, BIC(single) - BIC(fit), 0
))
without <- list(
  zeroinfl(art ~ log1p(ment) + offset(log(years)) | log1p(ment), students),
  zeroinfl(art ~ fem + offset(log(years)) | log1p(ment), students),
  zeroinfl(art ~ fem + log1p(ment) + offset(log(years)) | 1, students)
)
emit("zip/drop1", sapply(without, function(smaller) lmtest::lrtest(smaller, fits$zip)$Chisq[2]))
emit("hurdle/zero", fitted(glm(art > 0 ~ log1p(ment), binomial, students, epsilon = 1e-12)))
fit <- zeroinfl(formula, students[rep(seq_len(nrow(students)), students$cases), ], dist = "negbin")
emit("zinb/repeated", c(coef(fit), sqrt(diag(vcov(fit)))))
summed <- students
contrasts(summed$fem) <- contr.sum(2)
emit("hurdle/sum", coef(hurdle(art ~ fem * scale(phd), summed)))

fit <- glm.nb(Days ~ Sex * Age + Eth, quine)
emit("nb", coef(summary(fit)))
emit("nb/profile", confint(fit))
emit("nb/glance", c(fit$theta, fit$SE.theta, logLik(fit), AIC(fit), BIC(fit), deviance(fit)))
emit("nb/pseudo", pR2(fit)[c("llhNull", "G2", "McFadden", "r2ML", "r2CU")])
emit("nb/new", unlist(predict(fit, quine[1:5, ], type = "response", se.fit = TRUE)[1:2]))
emit("nb/type2", car::Anova(fit))
emit("nb/nested", anova(update(fit, . ~ Eth), fit)[2, 6:8])
emit("nb/HC3", sqrt(diag(sandwich::vcovHC(fit))))

# glm.nb loses theta here, so the likelihood is maximized directly.
lumpy <- data.frame(y = c(rep(0, 18), 1, 200, rep(0, 17), 2, 3, 900), x = rep(0:1, each = 20))
best <- optim(
  c(2, 1, -3),
  function(p) -sum(dnbinom(lumpy$y, exp(p[3]), mu = exp(p[1] + p[2] * lumpy$x), log = TRUE)),
  method = "BFGS", hessian = TRUE, control = list(reltol = 1e-15)
)
emit("nb/lumpy", c(exp(best$par[3]) * c(1, sqrt(solve(best$hessian)[3, 3])), -best$value))

fit <- glm(breaks ~ wool + tension, poisson, warpbreaks)
mu <- fitted(fit)
excess <- ((warpbreaks$breaks - mu)^2 - warpbreaks$breaks) / mu
emit("dispersion/quadratic", coef(summary(lm(excess ~ 0 + mu)))[1:3])
emit("dispersion/linear", coef(summary(lm(excess ~ 1)))[1:3])
statistics <- c(deviance(fit), sum(residuals(fit, "pearson")^2))
emit("poisson/fit", c(statistics, pchisq(statistics, 50, lower.tail = FALSE), statistics / 50))
emit("poisson/pseudo", pR2(fit)[c("llhNull", "G2", "McFadden", "r2ML", "r2CU")])
