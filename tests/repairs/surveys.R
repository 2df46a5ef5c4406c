local({
  utils::data(api, package = "survey", envir = environment())
  design <- survey::svydesign(~dnum, weights = ~pw, data = apiclus1)
  surveyed <- function(formula) survey::svyglm(formula, design, family = quasipoisson())
  # A weighted glm has the same estimates.
  weighted <- function(formula) {
    do.call(glm, list(formula, quasipoisson(), apiclus1, weights = apiclus1$pw))
  }
  means <- function(fit, rows) as.vector(predict(fit, apiclus1[rows, ], type = "response"))
  first_rows <- function(name, formula, plainly = formula) {
    fit <- surveyed(formula)
    proof(name, r = means(fit, 1:5), twin = fitted(fit)[1:5], right = means(weighted(plainly), 1:5))
  }
  with_offset <- api.stu ~ ell + offset(log(enroll))
  first_rows("an_offset", with_offset)
  first_rows("a_polynomial", api.stu ~ poly(ell, 2), api.stu ~ ell + I(ell^2))
  first_rows("a_mean_in_a_term", api.stu ~ I(ell - mean(ell)), api.stu ~ ell)
  # Under the canonical link, the fitted values have the outcome's mean. All weights are equal.
  fit <- surveyed(with_offset)
  proof(
    "an_average_with_an_offset",
    r = mean(means(fit, TRUE)), twin = mean(fitted(fit)), right = mean(apiclus1$api.stu)
  )
})

local({
  utils::data(api, package = "survey", envir = environment())
  design <- survey::svydesign(~dnum, weights = ~pw, data = apiclus1)
  fit <- survey::svyglm(api.stu ~ awards, design, family = quasipoisson())
  proof(
    "the_test_of_a_contrast",
    r = summary(pairs(emmeans::emmeans(fit, "awards", data = apiclus1)))$p.value,
    twin = coef(summary(fit))[2, 4], right = survey::regTermTest(fit, ~awards)$p
  )
})

library(survival)

local({
  formula <- Surv(time, status) ~ karno + age
  design <- survey::svydesign(~1, weights = ~w, data = transform(veteran, w = 3))
  statistics <- function(fit) cox.zph(fit)$table[, "chisq"]
  theirs <- statistics(do.call(survey::svycoxph, list(formula, design)))
  proof(
    "proportional_hazards_with_equal_weights",
    r = theirs, twin = statistics(coxph(formula, veteran)), right = theirs * nrow(veteran)
  )
})

local({
  kept <- outer((seq_len(nrow(lung)) - 1) %% 8, 0:7, "!=")
  jackknife <- survey::svrepdesign(
    data = lung, weights = ~age, repweights = lung$age * kept * 8 / 7, type = "JK1", scale = 7 / 8
  )
  # With replicate weights, svycoxph finds its columns only if it makes the formula itself.
  fitted <- function(formula, design) {
    do.call(survey::svycoxph, list(str2lang(deparse1(formula)), design, method = "breslow"))
  }
  statistics <- function(fit) cox.zph(fit)$table[, "chisq"]
  formula <- Surv(time, status == 2) ~ sex
  weighted <- coxph(formula, lung, weights = age / mean(age), ties = "breslow")
  linearized <- fitted(formula, survey::svydesign(~1, weights = ~age, data = lung))
  proof(
    "proportional_hazards_with_replicate_weights",
    r = statistics(fitted(formula, jackknife)), twin = statistics(weighted),
    right = statistics(linearized) * nrow(lung)
  )
  formula <- Surv(time, status == 2) ~ sex + wt.loss
  replicates <- apply(kept, 2, function(rows) {
    coef(coxph(formula, lung[rows, ], weights = age, ties = "breslow"))
  })
  proof(
    "replicate_weights_of_incomplete_rows",
    r = survey::SE(fitted(formula, jackknife)),
    twin = survey::SE(fitted(formula, subset(jackknife, !is.na(wt.loss)))),
    right = sqrt(7 / 8 * rowSums((replicates - rowMeans(replicates))^2))
  )
})
