for (name in c("Matrix", "survival", "survey")) attachNamespace(name)
data(api)
errors <- function(fit) c(coef(fit), survey::SE(fit))
districts <- svydesign(~dnum, weights = ~pw, data = apiclus1)
stratified <- svydesign(~1, strata = ~stype, weights = ~pw, data = apistrat)

counts <- svytable(~ awards + stype, stratified)
emit("counts", counts)
emit("by column", 100 * prop.table(counts, 2))
emit("of all", 100 * prop.table(counts))
emit("rows", table(apistrat$awards, apistrat$stype))
tested <- function(found) c(found$statistic, found$parameter, found$p.value)
for (statistic in c("F", "Wald", "adjWald")) {
  emit(statistic, tested(svychisq(~ sch.wide + stype, districts, statistic)))
}
data(nhanes)
people <- svydesign(~SDMVPSU, strata = ~SDMVSTRA, weights = ~WTMEC2YR, nest = TRUE, data = nhanes)
emit("with gaps", tested(svychisq(~ HI_CHOL + race, subset(people, RIAGENDR == 2))))
for (type in c("mean", "beta", "xlogit")) {
  domain <- subset(stratified, awards == "Yes")
  emit(type, svyquantile(~enroll, domain, c(0.3, 0.5), 0.1, type)$enroll)
}

# Working likelihood ratios, as regTermTest prints them.
working <- function(found) c(found$chisq / mean(found$lambda), found$df, found$p, found$ddf)
ratios <- function(fit, ...) {
  t(sapply(c(...), function(term) working(survey::regTermTest(fit, term, method = "LRT"))))
}
logistic <- svyglm(HI_CHOL ~ agecat + factor(race) * RIAGENDR, people, family = quasibinomial())
main <- svyglm(HI_CHOL ~ agecat + factor(race) + RIAGENDR, people, family = quasibinomial())
emit("dropped", ratios(logistic, "agecat", "factor(race):RIAGENDR"))
emit("main effects", ratios(main, "factor(race)", "RIAGENDR"))
emit("sequential", t(sapply(anova(main), working)))
emit("nested", working(anova(svyglm(HI_CHOL ~ agecat, people, family = quasibinomial()), logistic)))
counted <- svyglm(api.stu ~ stype + ell + offset(log(enroll)), districts, family = quasipoisson())
emit("offset", ratios(counted, "stype", "ell"))
summed <- update(stratified, a = +(awards == "Yes") - 0.5, y = +(yr.rnd == "Yes") - 0.5, ay = a * y)
emit("type 3", ratios(svyglm(api00 ~ a + y + ay, summed), "a", "y", "ay"))

lung <- transform(survival::lung[!is.na(survival::lung$inst), ], w = age / 10)
hospitals <- svydesign(~inst, weights = ~w, data = lung)
complete <- subset(hospitals, !is.na(wt.loss))
cox <- svycoxph(Surv(time, status == 2) ~ age + wt.loss + strata(sex), complete)
emit("cox", errors(cox))
emit("cox ratios", ratios(cox, "age", "wt.loss"))

# A jackknife, whose weights go to rparity as columns.
replicated <- function(design, name) {
  jackknife <- survey::as.svrepdesign(design, "JK1")
  emit(paste(name, "weights"), weights(jackknife, "analysis"))
  jackknife
}
jackknife <- replicated(districts, "schools")
domain <- subset(jackknife, meals > 20)
emit("replicated mean", errors(svymean(~api00, domain)))
emit("replicated total", errors(svytotal(~enroll, jackknife)))
emit("replicated share", confint(svyciprop(~ I(awards == "Yes"), jackknife)))
emit("replicated median", svyquantile(~api00, jackknife, 0.5)$api00)
emit("replicated test", tested(svychisq(~ sch.wide + stype, jackknife)))
linear <- svyglm(api00 ~ ell + acs.k3, domain)
emit("replicated fit", c(errors(linear), coef(summary(linear))[, 4]))
emit("replicated ratios", ratios(svyglm(api00 ~ ell + stype, design = domain), "ell", "stype"))
complete <- subset(replicated(hospitals, "lung"), !is.na(wt.loss))
emit("replicated cox", errors(svycoxph(Surv(time, status == 2) ~ age + wt.loss, complete)))
multipliers <- weights(jackknife, "replication")
kinds <- list(
  Fay = list(rho = 0.3), ACS = list(mse = TRUE), bootstrap = list(),
  other = list(scale = 0.5, rscales = 1:15 / 15, mse = TRUE)
)
for (type in names(kinds)) {
  given <- list(apiclus1, multipliers, apiclus1$pw, type = type, combined.weights = FALSE)
  emit(type, SE(svymean(~api00, do.call(svrepdesign, c(given, kinds[[type]])))))
}

# Table 1.
described <- subset(stratified, meals > 10)
for (group in c("No", "Yes")) {
  own <- subset(described, awards == group & !is.na(acs.k3))
  quartiles <- coef(svyquantile(~acs.k3, own, 1:3 / 4))
  emit(group, c(coef(svymean(~acs.k3, own)), sqrt(coef(svyvar(~acs.k3, own))), quartiles))
}
emit("shares", prop.table(svytable(~ stype + awards, described), 2))
emit("table tests", c(
  regTermTest(svyglm(acs.k3 ~ awards, described), ~awards)$p,
  svychisq(~ stype + awards, described)$p.value, svyranktest(enroll ~ awards, described)$p.value
))
emit("three groups", svyranktest(enroll ~ stype, districts)$p.value)
