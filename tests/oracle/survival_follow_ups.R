attachNamespace("survival")
veteran <- transform(survival::veteran, w = 1 + age %% 3)
cox <- function(terms, ...) {
  formula <- reformulate(terms, "Surv(time, status)")
  do.call(survival::coxph, list(formula, veteran, model = TRUE, ...))
}

risk <- function(...) predict(cox(...), veteran, type = "risk")
emit("risk strata", risk("karno + strata(celltype)"))
emit("risk offset", risk("karno + I(prior > 0) + strata(celltype) + offset(age / 50)"))
emit("risk weights", risk("karno + strata(celltype)", weights = quote(w)))

counts <- summary(survfit(Surv(time, status) ~ x, aml, weights = rep(10, 23)))$table
emit("aml", counts[, c("records", "n.start", "events")])

# Without new rows, survfit() gives each stratum's curve at the mean offset.
for (terms in c("1", "strata(trt)", "offset(w)", "strata(trt) + offset(w)")) {
  base <- summary(survfit(cox(terms)), c(50, 100))
  at <- if (grepl("strata", terms)) c(3, 4, 1, 2) else c(1, 2, 1, 2)
  ratio <- if (grepl("offset", terms)) exp(c(1, 1, 3, 3) - mean(veteran$w)) else 1
  share <- base$surv[at]^ratio
  emit(terms, c(share, share * ratio * base$std.err[at] / base$surv[at]))
}

tests <- anova(survreg(Surv(time, status) ~ karno + strata(celltype) + age, veteran))
emit("survreg strata", tests[-1, c("Df", "Deviance", "Pr(>Chi)")])

emit("karno", coef(cox("karno")))
emit("zph", cox.zph(cox("age + trt"))$table[, "chisq"])
emit("zph fails", inherits(try(cox.zph(cox("I(age * 1e9) + trt")), silent = TRUE), "try-error"))
