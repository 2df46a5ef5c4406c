ohio <- geepack::ohio
pigs <- geepack::dietox
# anova.geeglm looks for it by name.
invisible(list2env(list(geese.fit = geepack::geese.fit), globalenv()))

local({
  # The sandwich by hand, which no order of the rows can change.
  fit <- glm(resp ~ age + smoke, binomial, ohio, control = list(epsilon = 1e-12))
  errors <- function(rows) {
    sqrt(diag(vcov(geepack::geeglm(resp ~ age + smoke, binomial, rows, id = id))))
  }
  proof(
    "rows_sorted_by_age",
    r = errors(ohio[order(ohio$age), ]), twin = errors(ohio),
    right = sqrt(diag(sandwich::vcovCL(fit, ohio$id, "HC0", cadjust = FALSE)))
  )
})

alpha_of <- function(rows) {
  fit <- geepack::geeglm(
    Weight ~ Time + Cu, data = rows, id = rows$Pig, waves = rows$at, corstr = "ar1"
  )
  fit$geese$alpha
}

local({
  rows <- pigs[pigs$Time %in% c(1:3, 10:11), ]
  in_weeks <- alpha_of(transform(rows, at = factor(Time, 1:11)))
  proof(
    "weeks_with_a_gap",
    r = alpha_of(transform(rows, at = Time)), twin = in_weeks, right = in_weeks
  )
})

local({
  rows <- transform(pigs, at = Time, Weight = replace(Weight, seq_along(Weight) %% 5 == 0, NA))
  in_order <- geepack::geeglm(Weight ~ Time + Cu, data = rows, id = Pig, corstr = "ar1")
  proof("a_missed_visit", r = in_order$geese$alpha, twin = alpha_of(rows), right = alpha_of(rows))
})

local({
  rows <- transform(pigs, w = 1 * (seq_along(Weight) %% 5 > 0))
  estimates <- function(rows) {
    coef(geepack::geeglm(Weight ~ Time, gaussian, rows, w, id = Pig, corstr = "exchangeable"))
  }
  without <- estimates(rows[rows$w > 0, ])
  proof("rows_of_weight_zero", r = estimates(rows), twin = without, right = without)
})

local({
  gain <- function(criterion, unit) {
    rows <- transform(pigs, y = Weight * unit)
    of <- function(formula) {
      criterion(do.call(geepack::geeglm, list(formula, Gamma("log"), rows, id = quote(Pig))))
    }
    of(y ~ 1) - of(y ~ Time)
  }
  qicu <- function(fit) geepack::QIC(fit)[["QICu"]]
  # The deviance is -2 times the quasi-likelihood, but for a term in the outcome alone.
  by_deviance <- function(fit) sum(Gamma()$dev.resids(fit$y, fitted(fit), 1)) + 2 * fit$rank
  proof(
    "gamma_in_another_unit",
    r = gain(qicu, 1), twin = gain(qicu, 1000), right = gain(by_deviance, 1)
  )
})

local({
  rows <- transform(ohio, w = 1 + id %% 3)
  criteria <- function(rows) {
    fit <- do.call(geepack::geeglm, list(resp ~ age, binomial, rows, quote(w), id = quote(id)))
    geepack::QIC(fit)[c("QICu", "CIC")]
  }
  scaled <- transform(rows, w = w / mean(w))
  # Of a 0/1 outcome, the deviance is -2 times the quasi-likelihood.
  by_deviance <- deviance(glm(resp ~ age, quasibinomial, scaled, weights = w)) + 2 * 2
  proof(
    "weights_in_another_unit",
    r = criteria(rows), twin = criteria(transform(rows, w = 10 * w)),
    right = c(by_deviance, suppressWarnings(criteria(scaled))[["CIC"]])
  )
})

local({
  rows <- pigs[seq_len(nrow(pigs)) %% 5 != 0, ]
  fitted <- function(formula) {
    eval(bquote(geepack::geeglm(.(formula), data = rows, id = Pig, waves = Time, corstr = "ar1")))
  }
  alone <- fitted(Weight ~ Time)
  proof(
    "first_term_with_skipped_visits",
    r = anova(fitted(Weight ~ Time + Cu))$X2[1], twin = anova(alone)$X2,
    right = coef(summary(alone))["Time", "Wald"]
  )
})

local({
  rows <- ohio[ohio$id %% 4 == 0, ]
  fit <- geepack::geeglm(resp ~ factor(smoke) + age, binomial, rows, id = id, std.err = "jack")
  means <- emmeans::emmeans(fit, "smoke", data = rows)
  chosen <- emmeans::emmeans(fit, "smoke", data = rows, vcov.method = fit$geese$vbeta.ajs)
  proof(
    "jackknife_error_of_a_contrast",
    r = summary(pairs(means))$SE, twin = coef(summary(fit))[2, "Std.err"],
    right = summary(pairs(chosen))$SE
  )
  fit <- geepack::geeglm(resp ~ age + smoke, binomial, rows, id = id, std.err = "jack")
  proof(
    "jackknife_test_of_the_last_term",
    r = anova(fit)$X2[2], twin = coef(summary(fit))["smoke", "Wald"],
    right = coef(fit)[["smoke"]]^2 / fit$geese$vbeta.ajs[3, 3]
  )
})
