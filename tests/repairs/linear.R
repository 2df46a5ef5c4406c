local({
  all <- transform(mtcars, w = carb - 1)
  kept <- subset(all, w > 0)
  of_both <- function(name, numbers, right, model = lm) {
    fit_to <- function(cars) do.call(model, list(mpg ~ wt + hp, data = cars, weights = quote(w)))
    proof(name, r = numbers(fit_to(all)), twin = numbers(fit_to(kept)), right = right)
  }
  x <- cbind(1, kept$wt, kept$hp, kept$qsec)
  residuals_on <- function(columns) lm.wfit(x[, columns], kept$mpg, kept$w)$residuals
  aic <- function(columns) {
    25 * log(sum(kept$w * residuals_on(columns)^2) / 25) + 2 * length(columns)
  }
  moves <- (kept$w * residuals_on(1:3) * x[, 1:3]) %*% solve(crossprod(sqrt(kept$w) * x[, 1:3]))
  of_both(
    "zero_weights_in_a_sandwich", function(fit) sqrt(diag(sandwich::vcovHC(fit, "HC0"))),
    right = sqrt(colSums(moves^2))
  )
  of_both(
    "zero_weights_in_drop1", function(fit) drop1(fit)$AIC,
    right = c(aic(1:3), aic(c(1, 3)), aic(1:2))
  )
  of_both(
    "zero_weights_in_add1", function(fit) add1(fit, "qsec")$AIC, right = c(aic(1:3), aic(1:4))
  )
  of_both("zero_weights_in_step", function(fit) step(fit, trace = 0)$anova$AIC, right = aic(1:3))
  counts <- function(cars) MASS::glm.nb(hp ~ wt, cars, weights = w)
  densities <- with(counts(kept), dnbinom(y, theta, mu = fitted.values, log = TRUE))
  # drop1 holds theta fixed, and does not count it.
  proof(
    "zero_weights_in_drop1_of_glm_nb",
    r = drop1(counts(all))$AIC[1], twin = drop1(counts(kept))$AIC[1],
    right = 2 * 2 - 2 * sum(kept$w * densities)
  )
  variance <- mean(kept$w * residuals_on(1:3)^2)
  log_lik <- sum(dnorm(residuals_on(1:3), 0, sqrt(variance / kept$w), log = TRUE))
  of_both(
    "zero_weights_in_a_glms_criteria", function(fit) c(AIC(fit), BIC(fit)),
    right = 4 * c(2, log(25)) - 2 * log_lik, model = glm
  )
})

local({
  in_units <- function(unit) {
    car::Anova(lm(mpg ~ x * wt, transform(mtcars, x = disp * unit)))[1:3, "F value"]
  }
  last_two <- function(formula) anova(lm(formula, mtcars))[2:3, "F value"]
  proof(
    "terms_of_unlike_size",
    r = in_units(1e13), twin = in_units(1),
    right = c(last_two(mpg ~ wt * disp)[1], last_two(mpg ~ disp * wt))
  )
})

local({
  patients <- survival::veteran
  reversed <- transform(patients, celltype = factor(celltype, rev(levels(celltype))))
  # The hypothesis is that prior therapy's effects in the four cell types average to zero.
  of_mean_effect <- function(model, outcome) {
    fit <- model(reformulate("celltype + celltype:prior", outcome), data = patients)
    effects <- grep("prior", names(coef(fit)))
    sum(coef(fit)[effects])^2 / sum(vcov(fit)[effects, effects])
  }
  models <- list(lm = lm, glm = glm, rlm = MASS::rlm, coxph = survival::coxph)
  for (name in names(models)) {
    outcome <- if (name == "coxph") quote(survival::Surv(time, status)) else "karno"
    by_car <- function(rows) {
      fit <- models[[name]](reformulate("factor(prior) * celltype", outcome), data = rows)
      table <- if (name == "coxph") car::Anova(fit, 3, "Wald") else car::Anova(fit, type = 3)
      table["factor(prior)", grep("^F|Chisq$", names(table))]
    }
    proof(
      paste0("type_3_of_", name),
      r = by_car(patients), twin = by_car(reversed), right = of_mean_effect(models[[name]], outcome)
    )
  }
})

local({
  cars <- transform(mtcars, x = carb + 1e8)
  fit <- lm(mpg ~ x + wt, cars, tol = 1e-12)
  proof(
    "deletion_at_a_low_tolerance",
    r = drop1(fit, test = "F")["wt", "F value"], twin = anova(update(fit, . ~ x), fit)$F[2],
    right = coef(summary(lm(mpg ~ carb + wt, cars)))["wt", "t value"]^2
  )
})

insurance <- function(terms) {
  do.call(glm, list(as.formula(paste("Claims ~", terms)), poisson, quote(MASS::Insurance)))
}

local({
  rates <- insurance("District + offset(log(Holders))")
  # With an intercept alone, the rate is that of all claims among all holders.
  null <- with(MASS::Insurance, sum(dpois(Claims, Holders * sum(Claims) / sum(Holders), TRUE)))
  fits <- list(rates, insurance("0 + District + offset(log(Holders))"))
  names(fits) <- paste0("null_model_with_an_offset", c("", "_and_no_intercept"))
  for (name in names(fits)) {
    proof(
      name,
      r = pscl::pR2(fits[[name]])[["G2"]], twin = rates$null.deviance - rates$deviance,
      right = 2 * (logLik(rates) - null)
    )
  }
})

local({
  of_holders <- function(name, terms, is_added) {
    smaller <- insurance(terms)
    larger <- insurance(paste(terms, "+ sqrt(Holders)"))
    x <- model.matrix(larger)
    score <- crossprod(x, smaller$y - fitted(smaller))
    by_r <- function() {
      if (is_added) add1(smaller, "sqrt(Holders)", test = "Rao") else drop1(larger, test = "Rao")
    }
    proof(
      name,
      r = by_r()["sqrt(Holders)", "Rao score"], twin = anova(smaller, larger, test = "Rao")$Rao[2],
      right = crossprod(score, solve(crossprod(x, fitted(smaller) * x), score))
    )
  }
  of_holders("added_score_with_an_offset", "District + offset(log(Holders))", TRUE)
  of_holders("added_score_without_an_intercept", "0 + as.numeric(District)", TRUE)
  of_holders("dropped_score_without_an_intercept", "0 + as.numeric(District)", FALSE)
})

local({
  complete <- na.omit(airquality)
  f_of <- function(fit) add1(fit, "Solar.R", test = "F")[2, "F value"]
  proof(
    "missing_values_added_to_lm",
    r = f_of(lm(Ozone ~ Wind, airquality)), twin = f_of(lm(Ozone ~ Wind, complete)),
    right = coef(summary(lm(Ozone ~ Wind + Solar.R, complete)))["Solar.R", "t value"]^2
  )
  counts <- glm(Ozone ~ Wind, poisson, complete)
  proof(
    "missing_values_added_to_glm",
    r = add1(glm(Ozone ~ Wind, poisson, airquality), "Solar.R")$AIC,
    twin = add1(counts, "Solar.R")$AIC, right = c(AIC(counts), AIC(update(counts, ~ . + Solar.R)))
  )
})

local({
  with_qsec <- function(formula) add1(lm(formula, mtcars), "qsec")$RSS
  proof(
    "interaction_written_first",
    r = with_qsec(mpg ~ wt:hp + hp + wt), twin = with_qsec(mpg ~ hp + wt + hp:wt),
    right = c(deviance(lm(mpg ~ wt * hp, mtcars)), deviance(lm(mpg ~ wt * hp + qsec, mtcars)))
  )
})

local({
  births <- transform(MASS::birthwt, w = 20000 + 1000 * (age - 14))
  theirs <- coef(glm(low ~ smoke, quasibinomial, births, w))
  logits <- qlogis(sapply(split(births, ~smoke), with, weighted.mean(low, w)))
  right <- c(logits[1], diff(logits))
  height <- function(b) {
    with(births, sum(w * plogis((2 * low - 1) * (b[1] + b[2] * smoke), log.p = TRUE)))
  }
  proof("runaway_fit", r = theirs, right = right, heights = c(height(theirs), height(right)))
})

candidate_likelihoods <- function(terms, fit_of) {
  sides <- c("1", terms, paste(terms, collapse = " + "))
  sort(vapply(sides, function(side) c(logLik(fit_of(side))), 0))
}

local({
  engines <- function(times, weight) {
    cars <- transform(mtcars[rep(1:32, times), ], w = weight)
    function(side) do.call(glm, list(as.formula(paste("vs ~", side)), binomial, cars, quote(w)))
  }
  deviances <- function(fit_of) drop1(fit_of("drat + hp"))$Deviance
  proof(
    "runaway_smaller_model",
    r = deviances(engines(1, 300)), twin = deviances(engines(300, 1)),
    right = 300 * deviances(engines(1, 1))
  )
  likelihoods <- function(fit_of) candidate_likelihoods(c("drat", "hp"), fit_of)
  proof(
    "runaway_candidate",
    r = likelihoods(engines(1, 300)), twin = likelihoods(engines(300, 1)),
    right = 300 * likelihoods(engines(1, 1))
  )
})

local({
  likelihoods <- function(model, unit) {
    births <- transform(MASS::birthwt, x = lwt / unit)
    candidate_likelihoods(c("x", "smoke"), function(side) {
      model(as.formula(paste("ordered(race) ~", side)), data = births)
    })
  }
  proof(
    "candidates_that_stop_short",
    r = likelihoods(MASS::polr, 1e7), twin = likelihoods(MASS::polr, 100),
    right = likelihoods(ordinal::clm, 100)
  )
})
