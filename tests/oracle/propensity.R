men <- MatchIt::lalonde
covariates <- treat ~ age + educ + race + married + nodegree + re74 + re75
e <- fitted(glm(covariates, binomial, men))
treated <- men$treat == 1
ate <- ifelse(treated, 1 / e, 1 / (1 - e))
att <- ifelse(treated, 1, e / (1 - e))
emit("ATE", ate)
emit("ATT", att)
emit("ATO", ifelse(treated, 1 - e, e))
emit("stabilized", ate * ifelse(treated, 185, 429) / 614)
emit("trimmed", pmin(ate, quantile(ate, 0.95)))
emit("trimmed ATT", ifelse(treated, 1, pmin(att, quantile(att[!treated], 0.9))))

# MatchIt's summary of any weights.
balanced <- function(name, found, weights = found$weights) {
  found$weights <- weights
  tables <- summary(found, pair.dist = FALSE)
  emit(paste(name, "before"), tables$sum.all[-1, 1:3])
  emit(paste(name, "after"), tables$sum.matched[-1, 1:4])
}
strata <- MatchIt::matchit(covariates, men, method = "subclass", estimand = "ATE")
balanced("ATE", structure(unclass(strata)[names(strata) != "subclass"], class = "matchit"), ate)

errors <- function(fit) c(coef(fit), sqrt(diag(vcov(fit))))
matchings <- list(
  plain = list(), caliper = list(caliper = 0.2, link = "linear.logit"),
  two = list(caliper = 0.1, ratio = 2)
)
for (name in names(matchings)) {
  found <- do.call(MatchIt::matchit, c(list(covariates, men), matchings[[name]]))
  balanced(name, found)
  rows <- MatchIt::match_data(found, data = men)
  emit(paste(name, "rows"), rownames(rows))
  emit(paste(name, "sets"), c(as.integer(rows$subclass), rows$weights))
  pairs <- survey::svydesign(~subclass, weights = ~weights, data = rows)
  emit(paste(name, "effect"), errors(survey::svyglm(re78 ~ treat, pairs)))
  least_squares <- lm(re78 ~ treat, rows, weights = weights)
  emit(paste(name, "sandwich"), sqrt(diag(sandwich::vcovCL(least_squares, rows$subclass, "HC0"))))
}
emit("HC0", sqrt(diag(sandwich::vcovHC(lm(re78 ~ treat, men, weights = ate), "HC0"))))

women <- survival::rotterdam
e <- fitted(glm(hormon ~ age + nodes, binomial, women))
women$w <- ifelse(women$hormon == 1, 1 - e, e)
emit("hazards", errors(survival::coxph(survival::Surv(dtime, death) ~ hormon, women, w)))
