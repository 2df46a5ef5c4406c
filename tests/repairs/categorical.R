births <- transform(
  MASS::birthwt,
  size = ordered(1 + (bwt > 2500) + (bwt > 3200)), cases = 1 + ftv, o = lwt / 100
)
repeated <- births[rep(seq_len(nrow(births)), births$cases), ]
with_x <- function(x) cbind(births, x = eval(substitute(x), births))
polr <- function(...) do.call(MASS::polr, list(..., Hess = TRUE))
clm <- function(...) do.call(ordinal::clm, list(...))
multinom <- function(...) {
  do.call(nnet::multinom, list(..., Hess = TRUE, model = TRUE, trace = FALSE))
}
tight_multinom <- function(...) multinom(..., reltol = 1e-15, maxit = 1000)

of_slopes <- function(values) values[grepl("(^|:)(x|age|smoke)$", names(values))]
estimates <- function(fit) {
  if (inherits(fit, "clm")) c(fit$beta, fit$alpha) else c(t(coef(fit)), fit$zeta)
}
z_values <- function(fit) {
  errors <- sqrt(diag(vcov(fit)))
  of_slopes(unname(c(t(coef(fit)), fit$zeta)) / errors)
}

# Each row's log-likelihood, with the slopes first and then the thresholds.
ordinal_rows <- function(parameters, x, y, cdf = plogis, offset = 0) {
  slopes <- seq_len(NCOL(x))
  eta <- drop(cbind(x) %*% parameters[slopes]) + offset
  cuts <- c(-Inf, parameters[-slopes], Inf)
  log(cdf(cuts[as.integer(y) + 1] - eta) - cdf(cuts[as.integer(y)] - eta))
}

# ---- The maximum of the likelihood ----

local({
  formula <- size ~ x + smoke
  plain <- with_x(age / 10)
  proof(
    "polr_in_large_units",
    r = z_values(polr(formula, with_x(age * 100))), twin = z_values(polr(formula, plain)),
    right = z_values(clm(formula, data = plain))
  )
  proof(
    "clm_far_from_zero",
    r = z_values(clm(formula, data = with_x(age + 1e7))),
    twin = z_values(clm(formula, data = plain)),
    right = z_values(polr(formula, plain, control = list(reltol = 1e-14)))
  )
  proof(
    "multinom_far_from_zero",
    r = z_values(multinom(formula, with_x(age + 2000))), twin = z_values(multinom(formula, plain)),
    right = z_values(tight_multinom(formula, plain))
  )
  height <- function(terms) c(logLik(clm(reformulate(terms, "size"), data = plain)))
  proof(
    "tests_by_refits_in_small_units",
    r = car::Anova(polr(formula, with_x(age / 1e6)))[[1]],
    twin = car::Anova(polr(formula, plain))[[1]],
    right = 2 * (height(c("x", "smoke")) - c(height("smoke"), height("x")))
  )
})

local({
  raw <- estimates(polr(size ~ I(age / 1e6) + smoke, births))
  right <- estimates(clm(size ~ age + smoke, data = births)) * c(1e6, 1, 1, 1)
  height <- function(at) sum(ordinal_rows(at, cbind(births$age / 1e6, births$smoke), births$size))
  proof("polr_in_small_units", r = raw, right = right, heights = c(height(raw), height(right)))
})

local({
  other <- clm(ordered(cyl) ~ mpg, data = mtcars)
  proof(
    "polr_finds_no_start",
    r = estimates(polr(ordered(cyl) ~ mpg, mtcars)), right = estimates(other),
    heights = c(-Inf, logLik(other))
  )
})

local({
  raw <- estimates(polr(size ~ age + smoke, births, method = "cauchit"))
  x <- cbind(births$age, births$smoke)
  height <- function(at) sum(ordinal_rows(at, x, births$size, pcauchy))
  right <- raw
  for (step in 1:8) {
    right <- right - solve(numDeriv::hessian(height, right), numDeriv::grad(height, right))
  }
  proof("polr_with_cauchy_tails", r = raw, right = right, heights = c(height(raw), height(right)))
})

local({
  limits <- function(rows) confint(clm(size ~ x + smoke, data = rows))[1, ]
  best <- clm(size ~ age + smoke, data = births)
  excess <- function(slope) {
    held <- clm(size ~ smoke + offset(x), data = cbind(births, x = slope * births$age))
    2 * (best$logLik - held$logLik) - qchisq(0.95, 1)
  }
  proof(
    "clm_profile_far_from_zero",
    r = limits(with_x(age + 2000)), twin = limits(with_x(age)),
    right = sapply(c(-0.2, 0.2), function(step) {
      uniroot(excess, best$beta[["age"]] + c(0, step), tol = 1e-10)$root
    })
  )
})

# ---- Levels that no row has ----

local({
  formula <- size ~ age + smoke
  proof(
    "polr_with_an_empty_class",
    r = estimates(polr(formula, transform(births, size = ordered(size, c(1, 2, 2.5, 3))))),
    twin = estimates(polr(formula, births)), right = estimates(clm(formula, data = births))
  )
  races <- function(levels) transform(births, race = factor(race, levels))
  # polr leaves out the last level's coefficient, which rparity's table shows as missing.
  proof(
    "polr_with_an_empty_reference",
    r = append(estimates(polr(size ~ race, races(0:3))), NA, 2),
    twin = estimates(polr(size ~ race, races(1:3))),
    right = estimates(clm(size ~ race, data = races(1:3)))
  )
  counts <- table(births$race, births$size)
  logits <- log(counts[, -1] / counts[, 1])
  proof(
    "multinom_with_an_empty_reference",
    r = estimates(multinom(size ~ race, races(0:3))),
    twin = estimates(multinom(size ~ race, races(1:3))),
    right = rbind(logits[1, ], sweep(logits[-1, ], 2, logits[1, ]))
  )
})

# ---- Offsets ----

local({
  fit <- polr(size ~ smoke + offset(o), births)
  other <- estimates(clm(size ~ smoke + offset(o), data = births))
  of_class <- function(class) exp(ordinal_rows(other, births$smoke, class, offset = births$o))
  proof(
    "polr_predicts_its_own_rows",
    r = t(predict(fit, births, "probs")), twin = t(fitted(fit)), right = t(sapply(1:3, of_class))
  )
  utils::capture.output(shares <- pscl::pR2(fit))
  proof(
    "polr_null_model_with_an_offset",
    r = shares[["llhNull"]], twin = logLik(polr(size ~ offset(o), births)),
    right = logLik(clm(size ~ offset(o), data = births))
  )
})

# ---- Sandwich covariances ----

# From numerical derivatives of `rows(parameters)`, each row's weighted log-likelihood.
by_derivatives <- function(rows, parameters, cluster = NULL) {
  scores <- numDeriv::jacobian(rows, parameters)
  if (length(cluster)) scores <- rowsum(scores, cluster)
  moves <- scores %*% solve(numDeriv::hessian(function(at) sum(rows(at)), parameters))
  sqrt(colSums(moves^2) * if (length(cluster)) nrow(scores) / (nrow(scores) - 1) else 1)
}

local({
  formula <- size ~ age + smoke
  errors <- function(fit, of = sandwich::sandwich) of_slopes(sqrt(diag(of(fit))))
  x_of <- function(rows) cbind(rows$age, rows$smoke)
  of_cases <- by_derivatives(
    function(at) ordinal_rows(at, x_of(repeated), repeated$size),
    estimates(clm(formula, data = repeated))
  )[1:2]
  proof(
    "polr_sandwich_of_cases",
    r = errors(polr(formula, births, weights = quote(cases))),
    twin = errors(polr(formula, repeated)), right = of_cases
  )
  proof(
    "clm_sandwich_of_cases",
    r = errors(clm(formula, data = births, weights = quote(cases))),
    twin = errors(clm(formula, data = repeated)), right = of_cases
  )
  multinomial_rows <- function(at) {
    logits <- cbind(0, cbind(1, x_of(repeated)) %*% matrix(at, 3))
    logits[cbind(seq_len(nrow(logits)), repeated$size)] - log(rowSums(exp(logits)))
  }
  proof(
    "multinom_sandwich_of_cases",
    r = errors(multinom(formula, births, weights = quote(cases))),
    twin = errors(multinom(formula, repeated)),
    right = by_derivatives(multinomial_rows, estimates(tight_multinom(formula, repeated)))[-c(1, 4)]
  )
  proof(
    "polr_sandwich_of_sampling_weights",
    r = errors(polr(formula, births, weights = quote(7 * o))),
    twin = errors(polr(formula, births, weights = quote(o))),
    right = by_derivatives(
      function(at) births$o * ordinal_rows(at, x_of(births), births$size),
      estimates(clm(formula, data = births, weights = quote(o)))
    )[1:2]
  )
  with_offset <- function(rows) clm(size ~ age + smoke + offset(o), data = rows)
  clustered <- function(fit) sandwich::vcovCL(fit, births$lwt, type = "HC0")
  proof(
    "clm_sandwich_with_an_offset",
    r = errors(with_offset(births), clustered),
    twin = errors(with_offset(transform(births, o = o - 1)), clustered),
    right = by_derivatives(
      function(at) ordinal_rows(at, x_of(births), births$size, offset = births$o),
      estimates(with_offset(births)), births$lwt
    )[1:2]
  )
})

# ---- Tests of terms ----

local({
  # `fit` and `other` fit a formula: by the package that car is given, and by another route.
  last_term <- function(name, smaller, larger, fit, other) {
    gain <- function(of) {
      heights <- lapply(c(smaller, larger), function(formula) logLik(of(formula)))
      c(attr(heights[[2]], "df") - attr(heights[[1]], "df"), 2 * (heights[[2]] - heights[[1]]))
    }
    utils::capture.output(table <- car::Anova(fit(larger)))
    proof(name, r = table[nrow(table), 2:1], twin = gain(fit), right = gain(other))
  }
  last_term(
    "anova_of_a_probit", size ~ age, size ~ age + smoke,
    function(formula) polr(formula, births, method = "probit"),
    function(formula) clm(formula, data = births, link = "probit")
  )
  last_term(
    "anova_with_an_offset", size ~ ht + offset(o), size ~ ht + smoke + offset(o),
    function(formula) polr(formula, births), function(formula) clm(formula, data = births)
  )
  last_term(
    "anova_without_an_intercept", size ~ 0 + o + ht, size ~ 0 + o + ht + smoke,
    function(formula) multinom(formula, births), function(formula) tight_multinom(formula, births)
  )
  rows <- subset(births, race != 3 | smoke == 0)
  last_term(
    "anova_with_an_empty_cell", size ~ factor(race) + smoke, size ~ factor(race) * smoke,
    function(formula) polr(formula, rows), function(formula) clm(formula, data = rows)
  )
})

local({
  tests <- function(levels) {
    rows <- transform(births, race = factor(race, levels))
    car::Anova(polr(size ~ race * smoke, rows), type = 3)[[1]]
  }
  columns <- transform(births, a = (race == 1) - (race == 3), b = (race == 2) - (race == 3))
  terms <- list(c("a", "b"), "smoke", c("I(a * smoke)", "I(b * smoke)"))
  height <- function(kept) c(logLik(clm(reformulate(unlist(kept), "size"), data = columns)))
  proof(
    "polr_tests_of_type_3",
    r = tests(1:3), twin = tests(3:1),
    right = 2 * (height(terms) - sapply(1:3, function(i) height(terms[-i])))
  )
})

# ---- Proportional odds ----

brant <- function(fit) {
  utils::capture.output(table <- brant::brant(fit))
  table[, 1]
}

# Brant's omnibus test of three classes, from the covariance of the two splits' scores.
wald_of_splits <- function(terms, rows) {
  splits <- lapply(1:2, function(cut) {
    glm(reformulate(terms, bquote(as.integer(size) > .(cut))), binomial, rows)
  })
  x <- model.matrix(splits[[1]])
  meat <- crossprod(x, fitted(splits[[2]]) * (1 - fitted(splits[[1]])) * x)
  between <- vcov(splits[[1]]) %*% meat %*% vcov(splits[[2]])
  spread <- vcov(splits[[1]]) + vcov(splits[[2]]) - between - t(between)
  gap <- (coef(splits[[1]]) - coef(splits[[2]]))[-1]
  sum(gap * solve(spread[-1, -1], gap))
}

proof(
  "brant_of_cases",
  r = brant(polr(size ~ age, births, weights = quote(cases))),
  twin = brant(polr(size ~ age, repeated)), right = rep(wald_of_splits("age", repeated), 2)
)

local({
  tests <- brant(polr(size ~ age + x, with_x(smoke - 0.06092 * age)))
  proof(
    "brant_omnibus_below_one_of_its_parts",
    r = tests[1], twin = tests[2], right = wald_of_splits(c("age", "smoke"), births)
  )
})

local({
  tests <- function(test, rows) test(clm(size ~ x + smoke, data = rows))$LRT[-1]
  gains <- function(part) {
    height <- function(...) c(logLik(clm(size ~ age + smoke, data = births, ...)))
    relaxed <- function(formula) do.call(height, stats::setNames(list(formula), part))
    2 * (c(relaxed(~age), relaxed(~smoke)) - height())
  }
  proof(
    "nominal_test_far_from_zero",
    r = tests(ordinal::nominal_test, with_x(age + 1e5)),
    twin = tests(ordinal::nominal_test, with_x(age)), right = gains("nominal")
  )
  proof(
    "scale_test_in_small_units",
    r = tests(ordinal::scale_test, with_x(age / 1e9)),
    twin = tests(ordinal::scale_test, with_x(age)), right = gains("scale")
  )
})
