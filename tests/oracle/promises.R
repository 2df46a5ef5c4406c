# R's own answers, right or wrong, for test_promises.py.
births <- transform(MASS::birthwt, w = 20000 + 1000 * (age - 14))
emit("runaway", coef(glm(low ~ smoke, quasibinomial, births, w)))
calm <- glm(low ~ smoke, quasibinomial, births, w / mean(w))
emit("calm F", drop1(calm, test = "F")[2, "F value"])

fit <- glm(low ~ smoke + I(ptl > 0), binomial, births)
emit("at the mean", summary(emmeans::emmeans(fit, "smoke"))$emmean)

for (terms in c("0 + lwt", "0 + factor(race)", "factor(race)")) {
  fit <- glm(paste("low ~", terms), binomial, births)
  emit(paste("pR2 of", terms), pscl::pR2(fit)[c("llhNull", "McFadden")])
}

fewer <- subset(carData::OBrienKaiser, treatment != "B")
emit("dropped contrasts", coef(lm(post.1 ~ treatment, fewer)))

fit <- lm(log(1 + breaks) ~ wool, warpbreaks)
emit("guessed", summary(emmeans::emmeans(fit, "wool"), type = "response")[[2]])

housing <- subset(MASS::housing, Type != "Tower")
emit("empty level", t(coef(nnet::multinom(Sat ~ Type, housing, Freq, trace = FALSE))))

fit <- lm(breaks ~ wool * tension, warpbreaks[-(1:5), ])
emit("type 3", car::Anova(fit, type = 3)[1:4, "F value"])

best <- pROC::coords(pROC::roc(am ~ wt, mtcars), "best")
emit("turned", best[c("threshold", "sensitivity", "specificity")])

students <- pscl::bioChemists
glm.nb <- MASS::glm.nb # nolint: object_name_linter.
set.seed(42)
found <- mediation::mediate(
  lm(ment ~ phd, students), glm.nb(art ~ phd + ment, students),
  treat = "phd", mediator = "ment", boot = TRUE, sims = 20
)
emit("bootstrap", c(found$d.avg, found$d.avg.ci))

fit <- logistf::logistf(case ~ age + oc + vic + vicl + vis + dia, logistf::sex2)
emit("firth limits", c(fit$ci.lower, fit$ci.upper))

for (name in c("lm", "glm")) {
  fit <- match.fun(name)(mpg ~ wt + factor(cyl), data = mtcars)
  by_carb <- sandwich::vcovCL(fit, mtcars$carb)
  f <- vapply(list("wt", c("factor(cyl)6", "factor(cyl)8")), FUN.VALUE = 0, function(terms) {
    car::linearHypothesis(fit, terms, vcov. = by_carb, test = "F")$F[2]
  })
  emit(paste(name, "terms by few clusters"), c(f, pf(f, 1:2, 5, lower.tail = FALSE)))
}
