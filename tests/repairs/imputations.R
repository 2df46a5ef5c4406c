impute <- function(rows, seed = 42, ...) {
  suppressWarnings(mice::mice(rows, printFlag = FALSE, seed = seed, ...))
}

local({
  quakes <- quakes[1:200, ]
  z <- c(scale(quakes$long))
  gaps <- seq_len(200) %% 3 == 1
  depths <- function(method, x = z, unit = 1) {
    y <- switch(method,
      logreg = cut(quakes$depth, c(0, 300, 700), letters[1:2], ordered_result = TRUE),
      polyreg = ,
      polr = cut(quakes$depth, c(0, 100, 300, 550, 700), letters[1:4], ordered_result = TRUE),
      quakes$depth / 100 * unit
    )
    rows <- data.frame(x = x, lat = quakes$lat + 20, y = replace(y, gaps, NA))
    imputed <- impute(rows, m = 2, maxit = 3, method = c("", "", method))
    as.numeric(mice::complete(imputed, 2)$y[gaps]) / unit
  }
  # On z-scores, none of mice's models is in trouble.
  in_other_units <- function(name, method, ...) {
    ordinary <- depths(method)
    proof(name, r = depths(method, ...), twin = ordinary, right = ordinary)
  }
  in_other_units("a_tiny_predictor", "pmm", z / 1e3)
  in_other_units("a_tiny_outcome", "norm", unit = 1e-3)
  in_other_units("a_huge_predictor", "pmm", z * 1e12)
  in_other_units("a_far_predictor", "norm", 1e5 + z)
  in_other_units("a_far_predictor_of_two_labels", "logreg", 1e10 + z)
  in_other_units("a_year_in_midastouch", "midastouch", 2000 + 5 * z)
  in_other_units("a_year_in_a_multinomial_model", "polyreg", 2000 + 5 * z)
  in_other_units("a_far_predictor_in_an_ordinal_model", "polr", 1e5 + z)
})

# Barnard and Rubin (1999). `share` is that of the variance that is due to the missing values.
small_sample_df <- function(large_sample_df, share, complete) {
  1 / (1 / large_sample_df + 1 / (complete * (complete + 1) / (complete + 3) * (1 - share)))
}

by_hand <- function(estimates, variances, complete) {
  m <- length(estimates)
  between <- (1 + 1 / m) * var(estimates)
  total <- mean(variances) + between
  share <- between / total
  c(mean(estimates), sqrt(total), small_sample_df((m - 1) / share^2, share, complete))
}

by_mice <- function(estimates, variances, complete) {
  found <- mice::pool.scalar(estimates, variances, n = complete, k = 0)
  c(found$qbar, sqrt(found$t), found$df)
}

p_of <- function(pooled) 2 * pt(-abs(pooled[1] / pooled[2]), pooled[3])

# No value of these models is missing, so each imputation gives the same fit.
local({
  twice <- function(pool, row, complete) pool(rep(row[[1]], 2), rep(row[[2]]^2, 2), complete)
  mixed <- lme4::lmer(uptake ~ Type + (1 | Plant), CO2)
  of_means <- coef(summary(lm(uptake ~ Type, aggregate(uptake ~ Plant + Type, CO2, mean))))[2, ]
  proof(
    "an_effect_between_subjects",
    r = twice(by_mice, coef(summary(mixed))[2, ], df.residual(mixed)),
    twin = twice(by_mice, of_means, 10), right = twice(by_hand, of_means, 10)
  )
  fit <- lm(count ~ 1, InsectSprays)
  clustered <- c(coef(fit), sqrt(sandwich::vcovCL(fit, InsectSprays$spray)))
  of_means <- coef(summary(lm(count ~ 1, aggregate(count ~ spray, InsectSprays, mean))))[1, ]
  proof(
    "a_mean_of_few_clusters",
    r = twice(by_mice, clustered, df.residual(fit)), twin = twice(by_mice, of_means, 5),
    right = twice(by_hand, of_means, 5)
  )
})

local({
  fits_of <- function(imputed, formula) {
    mice::as.mira(lapply(mice::complete(imputed, "all"), function(rows) lm(formula, rows)))
  }
  d1 <- function(imputed, formula) {
    mice::D1(fits_of(imputed, formula), fits_of(imputed, update(formula, . ~ 1)))$result[1, ]
  }
  slope_by_hand <- function(fits) {
    rows <- sapply(fits$analyses, function(fit) coef(summary(fit))[2, ])
    by_hand(rows[1, ], rows[2, ]^2, fits$analyses[[1]]$df.residual)
  }
  air <- airquality[c("Ozone", "Day", "Month")]
  five <- impute(air)
  fits <- fits_of(five, Ozone ~ Month)
  proof(
    "one_coefficient_in_five_imputations",
    r = d1(five, Ozone ~ Month)[[4]], twin = summary(mice::pool(fits))$p.value[2],
    right = p_of(slope_by_hand(fits))
  )

  few <- impute(mice::nhanes[1:7, c("bmi", "chl")], m = 6, seed = 14)
  fits <- fits_of(few, chl ~ bmi)
  proof(
    "more_degrees_of_freedom_than_complete_data_have",
    r = d1(few, chl ~ bmi)[[3]], twin = summary(mice::pool(fits))$df[2],
    right = slope_by_hand(fits)[3]
  )

  # Li, Raghunathan and Rubin (1991), for 2 slopes in 3 imputations: a column of `completed` each.
  joint_by_hand <- function(x, completed) {
    fits <- lm.fit(x, completed)
    slopes <- fits$coefficients[-1, ]
    within <- solve(crossprod(x))[-1, -1] * mean(colSums(fits$residuals^2)) / fits$df.residual
    increase <- (1 + 1 / 3) * sum(diag(solve(within, cov(t(slopes))))) / 2
    statistic <- mahalanobis(rowMeans(slopes), 0, (1 + increase) * within) / 2
    share <- increase / (1 + increase)
    c(statistic, small_sample_df(3 / share^2, share, fits$df.residual))
  }
  three <- impute(air, m = 3)
  theirs <- d1(three, Ozone ~ Day + Month)[c(1, 3)]
  # Whatever the data, mice::D1 then has the same statistic on 4 degrees of freedom.
  stopifnot(theirs[2] == 4)
  x <- model.matrix(~ Day + Month, air)
  gaps <- is.na(air$Ozone)
  set.seed(1)
  tests <- replicate(1000, {
    y <- rnorm(nrow(x))
    joint_by_hand(x, replicate(3, replace(y, gaps, mice::mice.impute.norm(y, !gaps, x[, -1]))))
  })
  rate <- function(df) mean(pf(tests[1, ], 2, df, lower.tail = FALSE) < 0.05)
  proof(
    "two_coefficients_in_three_imputations",
    r = theirs, right = joint_by_hand(x, sapply(mice::complete(three, "all"), `[[`, "Ozone")),
    rates = c(stated = 0.05, r = rate(4), right = rate(tests[2, ]), n = 1000)
  )
})

local({
  tables <- mice::complete(mice::mice(mice::nhanes2, 5, seed = 1, printFlag = FALSE), "all")
  fits <- function(formula) lapply(tables, function(rows) do.call(lm, list(formula, rows)))
  means <- function(formula) {
    found <- emmeans::emmeans(mice::as.mira(fits(formula)), "age", at = list(bmi = 30))
    as.data.frame(found)[c("emmean", "SE")]
  }
  new <- data.frame(age = levels(mice::nhanes2$age), bmi = 30)
  each <- mice::predict_mi(fits(chl ~ age + scale(bmi)), new, se.fit = TRUE, interval = "conf")
  proof(
    "a_term_that_follows_the_imputed_values",
    r = means(chl ~ age + scale(bmi)), twin = means(chl ~ age + bmi),
    right = cbind(each$fit[, 1], each$se.fit)
  )
})

local({
  fits <- mice::as.mira(rep(list(lm(mpg ~ am, mtcars)), 3))
  statistic <- coef(summary(fits$analyses[[1]]))[2, 3]
  proof(
    "a_contrast_with_nothing_imputed",
    r = summary(pairs(emmeans::emmeans(fits, "am")))$p.value,
    twin = summary(mice::pool(fits))$p.value[2], right = 2 * pt(-statistic, 30 * 31 / 33)
  )
})
