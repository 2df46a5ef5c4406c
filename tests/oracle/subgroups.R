# Subgroup analyses and crude models, as an R user would write them.
strata <- survival::strata
lung <- survival::lung
colon <- survival::colon

births <- MASS::birthwt
by_level <- function(values, fit_on) do.call(rbind, lapply(sort(unique(values)), fit_on))
slope <- function(fit, term, covariance = vcov(fit)) {
  cbind(coef(fit)[term], sqrt(diag(covariance))[term])
}

logit <- function(formula, rows = births) glm(formula, binomial, rows)
by_race <- function(level) logit(low ~ smoke + lwt, births[births$race == level, ])
emit("race", by_level(births$race, function(level) slope(by_race(level), "smoke")))
emit("race counts", cbind(table(births$race), tapply(births$low, births$race, sum)))
smaller <- logit(low ~ smoke + lwt + factor(race))
larger <- logit(low ~ smoke * factor(race) + lwt)
emit("race LR", anova(smaller, larger, test = "LRT")[2, 5])
emit("race Rao", anova(smaller, larger, test = "Rao")[2, 6])
emit("race Wald", lmtest::waldtest(smaller, larger, test = "Chisq")[2, 4])
robust <- function(fit) sandwich::vcovHC(fit, "HC0")
emit("race HC0", by_level(births$race, function(level) {
  slope(by_race(level), "smoke", robust(by_race(level)))
}))
emit("race HC0 test", lmtest::waldtest(smaller, larger, vcov = robust, test = "Chisq")[2, 4])
emit("ui", by_level(births$ui, function(level) {
  slope(logit(low ~ smoke + lwt + factor(race), births[births$ui == level, ]), "smoke")
}))

# The reduction of a term that holds the variable, in a model with no intercept.
emit("nested", by_level(births$ui, function(level) {
  slope(lm(bwt ~ smoke + lwt, births[births$ui == level, ]), "smoke")
}))

# Three arms, weights, clusters, and a variable with missing values that the model has as a number.
colon$times <- survival::Surv(colon$time, colon$status)
colon$w <- 1 + colon$age / 100
known <- colon[!is.na(colon$differ), ]
cox <- function(formula, rows = known) {
  do.call(survival::coxph, list(formula, rows, weights = rows$w, cluster = rows$id))
}
arms <- c("rxLev", "rxLev+5FU")
emit("cox", by_level(known$differ, function(level) {
  slope(cox(times ~ rx + age + strata(etype), known[known$differ == level, ]), arms)
}))
joint <- function(fit) {
  own <- grep(":", names(coef(fit)))
  chisq <- coef(fit)[own] %*% solve(vcov(fit)[own, own], coef(fit)[own])
  pchisq(chisq, length(own), lower.tail = FALSE)
}
emit("cox differ", joint(cox(times ~ rx * factor(differ) + age + strata(etype))))
emit("cox etype", joint(cox(times ~ rx * strata(etype) + age + differ)))
emit("cox events", tapply(known$status, known$differ, sum))

emit("trials", with(esoph, rowsum(cbind(ncases + ncontrols, ncases), tobgp)))

utils::data(api, package = "survey")
design <- survey::svydesign(~dnum, weights = ~pw, data = apiclus1)
emit("survey", by_level(apiclus1$stype, function(level) {
  coef(summary(survey::svyglm(api00 ~ ell + meals, subset(design, stype == level))))["ell", -3]
}))
emit("survey test", survey::regTermTest(
  survey::svyglm(api00 ~ ell * stype + meals, design), ~ ell:stype
)$p)
emit("survey crude", coef(summary(survey::svyglm(api00 ~ meals, design)))[2, 1:2])

imputed <- mice::mice(lung[c("time", "age", "sex", "wt.loss")], 8, seed = 1, printFlag = FALSE)
pooled <- function(fits) unlist(summary(mice::pool(fits))[2, c("estimate", "std.error", "df")])
emit("pooled", by_level(1:2, function(level) {
  pooled(mice::as.mira(lapply(mice::complete(imputed, "all"), function(rows) {
    lm(time ~ wt.loss + age, rows[rows$sex == level, ])
  })))
}))
emit("pooled test", mice::D1(
  with(imputed, lm(time ~ wt.loss * sex + age)), with(imputed, lm(time ~ wt.loss + sex + age))
)$result[4])
emit("pooled crude", pooled(with(imputed, lm(time ~ wt.loss))))

orthodont <- as.data.frame(nlme::Orthodont)
emit("mixed test", anova(lmerTest::lmer(distance ~ age * Sex + (1 | Subject), orthodont))[3, 6])

# Crude models on the rows of the adjusted one.
rows <- na.omit(lung[c("time", "status", "age", "sex", "wt.loss", "ph.ecog")])
rows$times <- survival::Surv(rows$time, rows$status)
crude <- function(formula, terms) slope(survival::coxph(formula, rows), terms)
emit("crude", rbind(
  crude(times ~ age + I(age^2) + strata(sex), c("age", "I(age^2)")),
  crude(times ~ wt.loss + strata(sex), "wt.loss"),
  crude(times ~ ph.ecog + strata(sex), "ph.ecog"),
  crude(times ~ wt.loss * ph.ecog + strata(sex), "wt.loss:ph.ecog")
))
emit("crude rows", nrow(rows))
emit("crude smoke", slope(logit(low ~ smoke), "smoke", robust(logit(low ~ smoke))))
emit("crude spline", car::Anova(lm(bwt ~ splines::ns(lwt, 3), births))[1, 3])
