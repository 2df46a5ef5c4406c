both <- function(fit) c(coef(fit), sqrt(diag(vcov(fit))))
quiet <- function(expression) suppressWarnings(expression)

# ---- Additive models ----
air <- transform(airquality, half = factor(ifelse(Day > 15, "late", "early")))
fit <- mgcv::gam(Ozone ~ half + s(Wind, by = half, k = 5) + s(Temp), mgcv::nb(), air)
emit("smooths", summary(fit)$s.table)
emit("theta", fit$family$getTheta(TRUE))
emit("concurvity", t(mgcv::concurvity(fit)))
set.seed(7)
emit("k", mgcv::k.check(fit))
smaller <- mgcv::gam(Ozone ~ Wind + s(Temp), data = air, method = "ML")
larger <- mgcv::gam(Ozone ~ s(Wind) + s(Temp), data = air, method = "ML")
emit("nested", unlist(anova(smaller, larger, test = "F")[2, c("Df", "F", "Pr(>F)")]))
complete <- na.omit(airquality)
pair <- lapply(c(Ozone ~ s(Wind), Ozone ~ s(Wind) + s(Temp)), mgcv::gam, data = complete)
tested <- anova(pair[[1]], pair[[2]], test = "Chisq")[2, ]
emit("likelihood ratio", c(tested$Deviance / pair[[2]]$sig2, tested[["Pr(>Chi)"]]))
for (term in c("wool, tension", "tension, wool")) {
  formula <- as.formula(paste0("breaks ~ s(", term, ", bs = 're')"))
  cells <- mgcv::bam(formula, data = warpbreaks, discrete = TRUE)
  emit(term, unlist(predict(cells, warpbreaks, se.fit = TRUE)))
}
selected <- mgcv::gam(Ozone ~ s(Wind) + s(Day), data = air, select = TRUE, gamma = 1.4)
emit("selected", summary(selected)$edf)
fast <- mgcv::bam(Ozone ~ te(Wind, Temp, k = 4) + half, data = air, discrete = TRUE)
emit("discrete", unlist(predict(fast, air[1:4, ], se.fit = TRUE, discrete = FALSE)))
coded <- air
contrasts(coded$half) <- "contr.sum"
emit("sum", summary(mgcv::gam(Ozone ~ half + s(Wind), data = coded))$p.table[, 1:2])
late <- air[air$Day > 3, ]
emit("positive weights", summary(mgcv::gam(Ozone ~ s(Wind), data = late))$p.table[, 1:2])

# ---- Imputations ----
filled <- function(imputed) unlist(data.matrix(mice::complete(imputed, 2)))
impute <- function(rows, ...) quiet(mice::mice(rows, printFlag = FALSE, seed = 42, ...))
imputed <- impute(mice::nhanes2)
emit("completed", filled(imputed))
emit("trace", aperm(imputed$chainMean[-1, , ], c(2, 3, 1)))
emit("methods", filled(impute(mice::nhanes2, method = c("", "norm", "cart", "pmm"))))
formulas <- mice::make.formulas(mice::nhanes)
formulas$chl <- chl ~ age * bmi
emit("formulas", filled(impute(mice::nhanes, formulas = formulas)))
states <- data.frame(income = state.x77[, "Income"] * 10, murder = state.x77[, "Murder"])
states$region <- replace(factor(as.integer(state.region)), seq(1, 50, 4), NA)
states$murder[seq(2, 50, 5)] <- NA
emit("states", unlist(data.matrix(states)))
emit("income", filled(impute(states)))
columns <- c("estimate", "std.error", "df")
pooled <- function(fits, ...) unlist(summary(mice::pool(fits, ...))[columns])
attachNamespace("survival")
lungs <- impute(lung[c("time", "status", "age", "meal.cal", "wt.loss")])
emit("cox", pooled(with(lungs, coxph(Surv(time, status) ~ age + meal.cal + wt.loss))))
emit("stated df", pooled(with(imputed, lm(chl ~ bmi)), dfcom = 10))
emit("one df", mice::D1(with(imputed, lm(chl ~ age + bmi)), with(imputed, lm(chl ~ age)))$result)
emit("two df", mice::D1(with(lungs, lm(time ~ age + wt.loss)), with(lungs, lm(time ~ 1)))$result)
by_rubin <- function(fits, term, covariance = vcov, df = Inf) {
  estimates <- sapply(fits, function(fit) coef(fit)[[term]])
  variances <- sapply(fits, function(fit) covariance(fit)[term, term])
  found <- mice::pool.scalar(estimates, variances, df, 0)
  c(found$qbar, sqrt(found$t), found$df)
}
emit("robust", by_rubin(with(imputed, lm(chl ~ bmi))$analyses, "bmi", sandwich::vcovHC, 23))

emit("rlm", by_rubin(with(lungs, MASS::rlm(time ~ wt.loss))$analyses, "wt.loss", df = 226))
few <- impute(mice::nhanes[1:9, c("age", "bmi", "chl")])
emit("few rows", mice::D1(with(few, lm(chl ~ age + bmi)), with(few, lm(chl ~ 1)))$result)

# ---- Surveys ----
api <- new.env()
utils::data(api, package = "survey", envir = api)
two <- survey::svydesign(~ dnum + snum, fpc = ~ fpc1 + fpc2, data = api$apiclus2)
with_errors <- function(found) c(coef(found), survey::SE(found))
emit("two stages", with_errors(survey::svymean(~enroll, two, na.rm = TRUE)))
emit("shares", with_errors(survey::svymean(~stype, two)))
emit("by", with_errors(survey::svyby(~api00, ~stype, two, survey::svytotal)))
emit("t limits", confint(survey::svymean(~api00, two), df = survey::degf(two)))
emit("counts", both(survey::svyglm(enroll ~ stype, two, family = quasipoisson())))
for (choice in c("adjust", "average", "remove", "certainty")) {
  options(survey.lonely.psu = choice)
  lonely <- survey::svydesign(~1, strata = ~cname, weights = ~pw, data = api$apistrat)
  error <- survey::SE(survey::svymean(~api00, lonely))
  emit(choice, c(error, both(survey::svyglm(api00 ~ ell, lonely))))
}
one <- survey::svydesign(~dnum, weights = ~pw, data = api$apiclus1)
crowded <- survey::svyglm(api00 ~ poly(ell, 3) * stype + meals * mobility + emer, one)
emit("crowded", coef(summary(crowded, df.resid = survey::degf(one)))[, 4])
counties <- survey::svyby(~api00, ~cname, one, survey::svymean)
emit("counties", with_errors(counties))
emit("districts of counties", with(api$apiclus1, lengths(tapply(dnum, cname, unique))))
emit("county totals", with_errors(survey::svyby(~api00, ~cname, one, survey::svytotal)))
crossed <- survey::svyby(~api00, ~ stype + awards, one, survey::svymean)
emit("two groupings", with_errors(crossed))
emit("crossed labels", sprintf("stype = %s, awards = %s", crossed$stype, crossed$awards))
emit("total with gaps", with_errors(survey::svytotal(~enroll, two, na.rm = TRUE)))
emit("share with gaps", 100 * coef(survey::svymean(~ as.numeric(is.na(enroll)), two)))
with_interval <- function(found) c(with_errors(found), confint(found))
for (method in c("logit", "likelihood", "beta", "xlogit", "wilson")) {
  emit(method, with_interval(survey::svyciprop(~ I(api00 > 850), one, method, level = 0.9)))
}
high <- subset(one, stype == "H")
emit("domain proportion", with_interval(survey::svyciprop(~ I(awards == "Yes"), high)))
emit("normal proportion", with_interval(survey::svyciprop(~ I(awards == "Yes"), one, df = Inf)))
emit("without the aliased", survey::SE(predict(survey::svyglm(ell ~ api00 + api99, one))))
census <- transform(api$apistrat, fpc = ifelse(stype == "E", 100, fpc))
census <- survey::svydesign(~1, strata = ~stype, fpc = ~fpc, data = census)
emit("census", both(survey::svyglm(api00 ~ stype, census)))
schools <- impute(api$apiclus1[c("api00", "avg.ed", "ell")])
fits <- lapply(mice::complete(schools, "all"), function(rows) {
  rows <- cbind(rows, api$apiclus1[c("dnum", "pw")])
  survey::svyglm(api00 ~ avg.ed, survey::svydesign(~dnum, weights = ~pw, data = rows))
})
emit("pooled survey", by_rubin(fits, "avg.ed", df = 13))
