births <- transform(MASS::birthwt, n = ifelse(lwt > 130, 4, 1), race = factor(race))
each_case <- births[rep(seq_len(nrow(births)), births$n), ]
light <- transform(births, n = 1 * (lwt < 150))
wine <- transform(ordinal::wine, x = (seq_along(rating) - 1) %% 9 / 4)
chemists <- pscl::bioChemists
means <- function(fit, ...) suppressMessages(predict(emmeans::emmeans(fit, ...)))
on_response <- function(fit, ...) {
  suppressMessages(predict(emmeans::emmeans(fit, ...), type = "response"))
}
with_smoke <- function(fit, rows, value, ...) predict(fit, transform(rows, smoke = value), ...)
gaps <- function(fit, rows) c(with_smoke(fit, rows, 1) - with_smoke(fit, rows, 0))
risks <- function(fit) marginaleffects::avg_predictions(fit, variables = "smoke")$estimate
effect <- function(fit) {
  suppressWarnings(marginaleffects::avg_comparisons(fit, variables = "smoke"))$estimate
}

# ---- Averages ----

of_cases <- glm(low ~ lwt + smoke, binomial, each_case)
proof(
  "average_with_case_weights",
  r = risks(glm(low ~ lwt + smoke, binomial, births, n)), twin = risks(of_cases),
  right = sapply(0:1, function(v) mean(with_smoke(of_cases, each_case, v, type = "response")))
)

surveyed <- function(rows) {
  survey::svyglm(bwt ~ lwt * smoke, survey::svydesign(~1, weights = ~n, data = rows))
}
proof(
  "average_with_sampling_weights",
  r = effect(surveyed(transform(births, n = 0.7 * n))),
  twin = effect(surveyed(transform(each_case, n = 0.7))),
  right = weighted.mean(gaps(lm(bwt ~ lwt * smoke, births, weights = n), births), births$n)
)

of_light <- lm(bwt ~ lwt * smoke, subset(light, n > 0))
proof(
  "average_with_weights_of_zero",
  r = effect(lm(bwt ~ lwt * smoke, light, weights = n)), twin = effect(of_light),
  right = mean(gaps(of_light, subset(light, n > 0)))
)

# The mean of a hurdle without predictors, by its own likelihood in the logit of a positive count,
# the log of the counts' mean and the log of theta.
hurdle_mean <- function(p) plogis(p[1]) * exp(p[2]) / (1 - dnbinom(0, exp(p[3]), mu = exp(p[2])))
hurdle_errors <- function(y) {
  fit <- pscl::hurdle(y ~ 1, dist = "negbin")
  at <- unname(c(rev(coef(fit)), log(fit$theta)))
  deviance <- function(p) {
    of_counts <- dnbinom(y[y > 0], exp(p[3]), mu = exp(p[2]), log = TRUE) -
      log1p(-dnbinom(0, exp(p[3]), mu = exp(p[2])))
    -sum(dbinom(y > 0, 1, plogis(p[1]), log = TRUE)) - sum(of_counts)
  }
  slopes <- numDeriv::grad(hurdle_mean, at)
  c(
    mean = hurdle_mean(at), known = sqrt(drop(slopes[2:1] %*% vcov(fit) %*% slopes[2:1])),
    estimated = sqrt(drop(slopes %*% solve(optimHess(at, deviance), slopes)))
  )
}
set.seed(1)
drawn <- replicate(200, hurdle_errors(rnbinom(300, 1.2, mu = 2)))
misses <- function(error) mean(abs(drawn["mean", ] - 2) > qnorm(0.9) * drawn[error, ])
proof(
  "average_of_a_hurdle",
  r = marginaleffects::avg_predictions(
    pscl::hurdle(art ~ 1, chemists, dist = "negbin"), newdata = chemists
  )$std.error,
  right = hurdle_errors(chemists$art)[["estimated"]],
  rates = c(stated = 0.2, r = misses("known"), right = misses("estimated"), n = 200)
)

# ---- An empty cell ----

looms <- subset(warpbreaks, wool == "A" | tension != "H")
cells <- tapply(looms$breaks, looms[c("wool", "tension")], mean)
by_tension <- function(fit) {
  found <- marginaleffects::avg_comparisons(
    fit, variables = "wool", by = "tension", newdata = fit$model, vcov = FALSE
  )
  found$estimate[order(as.character(found$tension))]
}
ordered_as <- function(levels) {
  lm(breaks ~ wool * tension, transform(looms, tension = factor(looms$tension, levels)))
}
first_low <- ordered_as(c("L", "H", "M"))
first_middle <- ordered_as(c("M", "H", "L"))
proof(
  "average_over_an_empty_cell",
  r = by_tension(first_low), twin = by_tension(first_middle),
  right = (cells["B", ] - cells["A", ])[c("H", "L", "M")]
)
wool_b <- data.frame(wool = "B", tension = c("L", "H"))
proof(
  "prediction_in_an_empty_cell",
  r = predict(first_low, wool_b), twin = predict(first_middle, wool_b),
  right = cells["B", c("L", "H")]
)

# ---- Marginal means ----

races <- data.frame(race = factor(1:3))
of_heavy <- lm(bwt ~ race + heavy, transform(births, heavy = lwt > 150))
proof(
  "means_over_groups_of_a_number",
  r = means(lm(bwt ~ race + I(lwt > 150), births), "race"), twin = means(of_heavy, "race"),
  right = rowMeans(sapply(c(FALSE, TRUE), function(v) predict(of_heavy, cbind(races, heavy = v))))
)

plain <- lm(bwt ~ race + lwt, births)
proof(
  "means_beside_a_centred_number",
  r = means(lm(bwt ~ race + I(lwt - mean(lwt)), births), "race", at = list(lwt = 160)),
  twin = means(plain, "race", at = list(lwt = 160)), right = predict(plain, cbind(races, lwt = 160))
)

with_gaps <- transform(chemists, art = ifelse(ment < 15, art, NA))
complete <- na.omit(with_gaps)
of_complete <- pscl::hurdle(art ~ fem + ment, complete)
sexes <- data.frame(fem = c("Men", "Women"))
proof(
  "means_of_a_two_part_fit_with_missing_outcomes",
  r = means(pscl::hurdle(art ~ fem + ment, with_gaps), "fem", mode = "count"),
  twin = means(of_complete, "fem", mode = "count"),
  right = predict(of_complete, cbind(sexes, ment = mean(complete$ment)), "count")
)

of_cases <- glm(low ~ lwt + race, binomial, each_case)
proof(
  "means_with_case_weights",
  r = means(glm(low ~ lwt + race, binomial, births, n), "race"), twin = means(of_cases, "race"),
  right = predict(of_cases, cbind(races, lwt = mean(each_case$lwt)))
)

kept <- subset(light, n > 0)
proof(
  "means_with_weights_of_zero",
  r = means(lm(bwt ~ lwt + race, light, weights = n), "race"),
  twin = means(lm(bwt ~ lwt + race, kept), "race"),
  right = predict(lm(bwt ~ lwt + race, kept), cbind(races, lwt = mean(kept$lwt)))
)

shifted <- lm(log(1 + breaks) ~ tension, warpbreaks)
proof(
  "means_of_a_shifted_logarithm",
  r = on_response(shifted, "tension"), twin = expm1(means(shifted, "tension")),
  right = expm1(tapply(log1p(warpbreaks$breaks), warpbreaks$tension, mean))
)

cube_root <- glm(breaks ~ tension, quasi(power(1 / 3), "mu"), warpbreaks)
proof(
  "means_under_a_power_link",
  r = on_response(cube_root, "tension"),
  twin = predict(cube_root, data.frame(tension = c("L", "M", "H")), "response"),
  right = tapply(warpbreaks$breaks, warpbreaks$tension, mean)
)

warm <- data.frame(temp = "warm")
loglog <- MASS::polr(rating ~ temp, wine, method = "loglog", Hess = TRUE)
proof(
  "probabilities_under_the_loglog_link",
  r = means(loglog, "rating", at = as.list(warm), mode = "prob"),
  twin = predict(loglog, warm, "probs"),
  right = predict(ordinal::clm(rating ~ temp, data = wine, link = "loglog"), warm)$fit
)

in_unit <- function(formula, unit) {
  do.call(lm, list(formula, transform(mtcars, wt = mtcars$wt * unit)))
}
additive <- mpg ~ wt + factor(am) + factor(cyl)
errors <- function(unit) summary(emmeans::emmeans(in_unit(additive, unit), "am"))$SE
of_means <- cbind(1, mean(mtcars$wt), 0:1, 1 / 3, 1 / 3)
proof(
  "errors_beside_a_large_predictor",
  r = errors(1e8), twin = errors(1),
  right = sqrt(diag(of_means %*% vcov(in_unit(additive, 1)) %*% t(of_means)))
)

crossed <- mpg ~ wt + factor(cyl) * factor(gear)
of_eights <- function(unit) means(in_unit(crossed, unit), "gear", at = list(cyl = 8))
eights <- data.frame(wt = mean(mtcars$wt), cyl = 8, gear = 3:5)
proof(
  "empty_cell_beside_a_large_predictor",
  r = of_eights(1e8), twin = of_eights(1),
  right = predict(in_unit(crossed, 1), eights, rankdeficient = "NA")
)

with_offset <- pscl::hurdle(art ~ fem + offset(log(phd)) | fem, chemists)
zeros <- tapply(chemists$art == 0, chemists$fem, mean)
proof(
  "zeros_of_a_hurdle_with_an_offset",
  r = means(with_offset, "fem", at = list(phd = 3), mode = "prob0"),
  twin = predict(with_offset, cbind(sexes, phd = 3), "prob")[, 1], right = zeros
)

two_part_errors <- function(fit, ...) summary(emmeans::emmeans(fit, ...))$SE
proof(
  "errors_of_a_probit_hurdle",
  r = two_part_errors(pscl::hurdle(art ~ fem, chemists, link = "probit"), "fem"),
  twin = two_part_errors(pscl::hurdle(art ~ fem, chemists), "fem"),
  right = marginaleffects::predictions(
    pscl::hurdle(art ~ fem, chemists, link = "probit"), newdata = sexes
  )$std.error
)
proof(
  "errors_of_inflated_zeros",
  r = two_part_errors(pscl::zeroinfl(art ~ fem, chemists), "fem", mode = "prob0"),
  twin = two_part_errors(pscl::hurdle(art ~ fem, chemists), "fem", mode = "prob0"),
  right = c(sqrt(zeros * (1 - zeros) / table(chemists$fem)))
)
# emmeans' standard error is that of the simulation above.
proof(
  "errors_of_a_hurdle_with_a_theta",
  r = two_part_errors(pscl::hurdle(art ~ 1, chemists, dist = "negbin"), "1"),
  right = hurdle_errors(chemists$art)[["estimated"]],
  rates = c(stated = 0.2, r = misses("known"), right = misses("estimated"), n = 200)
)

sloped <- ordinal::clm(rating ~ x + temp, data = wine)
at_x <- function(x) colMeans(predict(sloped, data.frame(temp = c("cold", "warm"), x = x))$fit)
density <- rowMeans(dlogis(outer(sloped$alpha, sloped$beta %*% rbind(1.001, 0:1), "-")[, 1, ]))
proof(
  "trends_of_ordinal_probabilities",
  r = suppressMessages(predict(emmeans::emtrends(sloped, "rating", "x", mode = "prob"))),
  twin = (at_x(1.002) - at_x(1)) / 0.002, right = -sloped$beta[["x"]] * diff(c(0, density, 0))
)

plants <- subset(CO2, Type != "Quebec" | Treatment != "nonchilled")
plants <- subset(plants, Treatment == "nonchilled" | conc < 300)
uptakes <- suppressMessages(lmerTest::lmer(uptake ~ Type * Treatment + (1 | conc), plants))
cells <- emmeans::emmeans(uptakes, c("Type", "Treatment"), lmer.df = "satterthwaite")
of_cells <- unique(model.matrix(uptakes))[c(2, 1, 3), ]
by_lmertest <- apply(of_cells, 1, function(row) lmerTest::contest1D(uptakes, row)$df)
proof(
  "degrees_of_freedom_beside_an_empty_cell",
  r = with(summary(pairs(emmeans::regrid(cells))), df[!is.na(estimate)]),
  twin = combn(c(na.omit(summary(cells)$df)), 2, min), right = combn(by_lmertest, 2, min)
)

visits <- subset(births, ftv < 3)
classes <- nnet::multinom(race ~ factor(ftv), visits, trace = FALSE)
proof(
  "multinomial_means_at_some_levels",
  r = means(classes, c("race", "ftv"), at = list(ftv = c(0, 2))),
  twin = t(predict(classes, data.frame(ftv = c(0, 2)), "probs")),
  right = c(proportions(table(visits$race, visits$ftv), 2)[, c("0", "2")])
)

# Last, as logistf loads a package that changes how formulas become text.
graded <- transform(births, race = ordered(race))
penalized <- logistf::logistf(low ~ race, graded)
proof(
  "means_of_an_ordered_factor",
  r = means(penalized, "race"), twin = tapply(penalized$linear.predictors, graded$race, mean),
  right = qlogis((tapply(births$low, births$race, sum) + 0.5) / (table(births$race) + 1))
)

local({
  fit <- lm(bwt ~ race + smoke + ui, subset(births, race != 3 | smoke == 0))
  proof(
    "means_at_a_level_with_an_empty_cell",
    r = means(fit, "ui", by = "race", at = list(race = "3")),
    twin = tail(means(fit, "ui", by = "race"), 2),
    right = predict(fit, data.frame(race = "3", smoke = 0.5, ui = 0:1))
  )
})
