attachNamespace("survival")
tabled <- function(name, fit) emit(name, c(coef(fit), sqrt(diag(vcov(fit)))))
both <- case ~ spontaneous + induced + strata(stratum)

fit <- clogit(both, infert)
tabled("exact", fit)
emit("relative", predict(fit, type = "risk"))
odds <- exp(fit$linear.predictors)
emit("chance", odds / ave(odds, infert$stratum, FUN = sum))
exposures <- paste(infert$spontaneous, infert$induced)
kinds <- lengths(lapply(split(exposures, infert$stratum), unique))
emit("concordant", sum(kinds == 1))

for (method in c("exact", "efron", "breslow", "approximate")) {
  tabled(paste0("pooled_", method), clogit(
    case ~ spontaneous + induced + strata(pooled.stratum), infert, method = method
  ))
}
tabled("broken", clogit(both, infert[!infert$stratum %in% 1:2, ]))

infert$w <- 1 + infert$stratum %% 2
again <- transform(infert[infert$w == 2, ], stratum = stratum + 100)
tabled("repeated", clogit(both, rbind(infert, again)))
tabled("sampled", clogit(both, infert, weights = w / 3, cluster = stratum, method = "efron"))

aged <- clogit(case ~ spontaneous + age + strata(stratum), infert)
emit("beside_age", coef(aged)[[1]])
emit("beside_age_test", aged$loglik[2] * 2 - aged$loglik[1] * 2)

shifted <- function(formula) survival::clogit(formula, infert)$loglik[2]
emit("with_offset", 2 * (
  shifted(case ~ spontaneous + induced + offset(induced^2 / 4) + strata(stratum)) -
    shifted(case ~ spontaneous + offset(induced^2 / 4) + strata(stratum))
))
