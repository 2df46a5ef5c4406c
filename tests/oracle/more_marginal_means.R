# emmeans of additive, survey, pooled and repeated-measures models, and other pooled follow-ups.
emmeans <- emmeans::emmeans
emtrends <- emmeans::emtrends
joint_tests <- emmeans::joint_tests
lung <- survival::lung

emit_grid <- function(key, grid) {
  table <- as.list(summary(grid))
  emit(key, unlist(table[match("SE", names(table)) + -1:1]))
}
emit_tests <- function(key, tests) emit(key, as.data.frame(tests)[c("df1", "df2", "p.value")])

looms <- lm(breaks ~ wool * tension, warpbreaks)
emit_tests("simple effects", joint_tests(looms, by = "wool"))
emit("simple effects F", joint_tests(looms, by = "wool")$F.ratio)
counts <- glm(breaks ~ wool * tension, poisson, warpbreaks)
emit("joint chi-square", joint_tests(counts)$Chisq)
emit_tests("equal slopes", joint_tests(lm(Sepal.Length ~ Petal.Length * Species, iris))[3, ])

births <- transform(MASS::birthwt, race = factor(race), visits = factor(ftv))
additive <- mgcv::gam(bwt ~ race + s(lwt, by = race, k = 4) + s(visits, bs = "re"), data = births)
emit_grid("gam", emmeans(additive, "race", at = list(lwt = 150), weights = "proportional"))
emit_grid("gam trends", emtrends(additive, "race", "lwt"))
large <- mgcv::bam(low ~ race + s(lwt, k = 4), binomial, births, discrete = TRUE)
emit_grid("bam", emmeans(large, "race", type = "response"))

utils::data(api, package = "survey")
design <- survey::svydesign(~dnum, weights = ~pw, data = apiclus2)
domain <- survey::svyglm(api00 ~ stype + awards + ell, subset(design, meals > 10))
emit_grid("survey", emmeans(
  domain, "stype", weights = "proportional", data = subset(apiclus2, meals > 10)
))

# The multivariate model, with the first factor within subjects varying fastest.
wide <- as.matrix(carData::OBrienKaiser[-(1:2)])
groups <- carData::OBrienKaiser[1:2]
cells <- emmeans::ref_grid(
  lm(wide ~ treatment * gender, groups),
  mult.levs = list(hour = 1:5, phase = c("pre", "post", "fup"))
)
emit_grid("repeated", emmeans(cells, "phase", by = "treatment"))
emit_grid("repeated pairs", pairs(emmeans(cells, "phase", by = "treatment")))
emit_grid("repeated weights", emmeans(cells, "phase", weights = "proportional"))
emit_tests("repeated tests", joint_tests(emmeans(cells, c("phase", "treatment")), by = "treatment"))
emit("repeated at", mean(tapply(rowMeans(wide[, 1:2]), groups, mean)))

patients <- transform(
  lung[c("time", "status", "age", "sex", "wt.loss", "meal.cal")], sex = factor(sex)
)
imputed <- mice::mice(patients, 5, seed = 1, printFlag = FALSE)
tables <- mice::complete(imputed, "all")
fitted_to_each <- function(fitter, ...) {
  mice::as.mira(lapply(tables, function(rows) do.call(fitter, list(..., data = rows))))
}
linear <- fitted_to_each(lm, time ~ sex * wt.loss + meal.cal)
emit_grid("pooled", emmeans(linear, "sex"))
emit_grid("pooled pairs", pairs(emmeans(linear, "sex")))
emit_grid("pooled trends", emtrends(linear, "sex", "wt.loss"))
logit <- fitted_to_each(glm, I(status == 2) ~ sex + meal.cal, family = binomial)
emit_grid("pooled logit", emmeans(logit, "sex", type = "response"))
ordinal <- fitted_to_each(MASS::polr, cut(time, c(0, 200, 400, 2000)) ~ sex + wt.loss, Hess = TRUE)
emit("pooled ordinal", summary(emmeans(ordinal, "sex", mode = "mean.class"))$mean.class)

emit("pooled groups", mice::pool(fitted_to_each(lm, time ~ I(wt.loss > 5)))$pooled$estimate)

rubin <- function(estimates, variances, df = Inf) {
  found <- mice::pool.scalar(estimates, variances, n = df, k = 0)
  c(found$qbar, sqrt(found$t), found$df)
}
robust <- sapply(fitted_to_each(lm, time ~ sex + meal.cal)$analyses, function(fit) {
  c(-coef(fit)[[2]], sandwich::vcovHC(fit, "HC3")[2, 2])
})
emit("pooled robust", rubin(robust[1, ], robust[2, ], 30))

new <- patients[c(2, 4), ]
predicted <- mice::predict_mi(linear, new, se.fit = TRUE, interval = "confidence")
emit("predicted", cbind(predicted$fit[, 1], predicted$se.fit))
on_link <- lapply(logit$analyses, predict, new[1, ], se.fit = TRUE)
link <- rubin(sapply(on_link, `[[`, "fit"), sapply(on_link, `[[`, "se.fit")^2, 225)
emit("predicted probability", plogis(link[1] + c(0, -1, 1) * qt(0.975, link[3]) * link[2]))
emit("predicted own rows", rowMeans(sapply(linear$analyses, fitted)))

# Li, Meng, Raghunathan and Rubin (1991), from their formulas.
tests <- lapply(tables, function(rows) {
  fit <- survival::coxph(survival::Surv(time, status) ~ sex + wt.loss + meal.cal, rows)
  survival::cox.zph(fit)$table
})
emit("hazards", t(sapply(1:4, function(row) {
  d <- sapply(tests, `[`, row, "chisq")
  k <- tests[[1]][row, "df"]
  r <- (1 + 1 / 5) * var(sqrt(d))
  statistic <- max(0, (mean(d) / k - 6 / 4 * r) / (1 + r))
  df <- k^(-3 / 5) * 4 * (1 + 1 / r)^2
  c(statistic, k, df, pf(statistic, k, df, lower.tail = FALSE))
})))
