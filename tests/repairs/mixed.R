options(warn = -1)
lmer <- function(...) suppressMessages(eval.parent(`[[<-`(match.call(), 1, quote(lmerTest::lmer))))
glmer <- lme4::glmer
tmb <- glmmTMB::glmmTMB
clmm <- ordinal::clmm

sleep <- transform(lme4::sleepstudy, year = Days + 2000, late = Days > 4, copy = Subject)
epil <- transform(MASS::epil, year = period + 2000, late = period > 2)
herds <- lme4::cbpp
cattle <- herds[rep(seq_len(nrow(herds)), herds$size), ]
cattle$ill <- as.numeric(sequence(herds$size) <= cattle$incidence)
wine <- transform(ordinal::wine, x = 0:71 %% 5 - 2)
machines <- droplevels(subset(as.data.frame(nlme::Machines), Machine != "C"))
machines <- transform(machines, dummy = +(Machine == "B"), sign = 1 - 2 * (Machine == "B"))
by_trials <- cbind(incidence, size - incidence) ~ period + (1 | herd)
by_cow <- ill ~ period + (1 | herd)

errors <- function(fit) {
  sqrt(diag(as.matrix(if (inherits(fit, "glmmTMB")) vcov(fit)$cond else vcov(fit))))
}
variances <- function(fit) with(as.data.frame(lme4::VarCorr(fit)), vcov[is.na(var2)])
shares <- function(fit) {
  found <- performance::r2_nakagawa(fit)
  c(performance::icc(fit)$ICC_adjusted, found$R2_marginal, found$R2_conditional)
}
shares_of <- function(fixed, random, residual) {
  c(random / (random + residual), c(fixed, fixed + random) / (fixed + random + residual))
}
fixed_variance <- function(fit) var(predict(fit, re.form = NA, type = "link"))
tmb_variances <- function(fit) glmmTMB::VarCorr(fit)$cond[[1]]

# ---- Random terms ----

proof(
  "double_bar_lmer",
  r = errors(lmer(score ~ Machine + (Machine || Worker), machines)),
  twin = errors(lmer(score ~ Machine + (dummy || Worker), machines)),
  right = errors(nlme::lme(score ~ Machine, machines, list(Worker = nlme::pdDiag(~Machine))))
)
proof(
  "double_bar_glmer",
  r = AIC(glmer(y ~ late + (late || subject), epil, poisson)),
  twin = AIC(glmer(y ~ late + (as.numeric(late) || subject), epil, poisson)),
  right = AIC(tmb(y ~ late + diag(late | subject), epil, poisson))
)

local({
  by_sum <- list(Machine = "contr.sum")
  by_nlme <- nlme::lme(score ~ sign, machines, list(Worker = nlme::pdSymm(~sign)))
  proof(
    "contrasts_lmer",
    r = variances(lmer(score ~ Machine + (Machine | Worker), machines, contrasts = by_sum)),
    twin = variances(lmer(score ~ Machine + (sign | Worker), machines, contrasts = by_sum)),
    right = c(diag(nlme::getVarCov(by_nlme)), sigma(by_nlme)^2)
  )
  some <- seq(1, 36, 9)
  uncorrelated <- function(levels) {
    machines$Machine <- factor(machines$Machine, levels)
    fit <- tmb(score ~ Machine + (Machine || Worker), machines, contrasts = by_sum)
    c(errors(fit), fitted(fit)[some])
  }
  signed <- lmer(score ~ sign + (sign || Worker), machines, REML = FALSE)
  proof(
    "contrasts_uncorrelated",
    r = uncorrelated(c("A", "B")), twin = uncorrelated(c("B", "A")),
    right = c(errors(signed), fitted(signed)[some])
  )
})

local({
  by_sum <- list(late = "contr.sum")
  epil$sign <- 1 - 2 * epil$late
  proof(
    "contrasts_glmer",
    r = variances(glmer(y ~ late + (late | subject), epil, poisson, contrasts = by_sum))[1],
    twin = variances(glmer(y ~ late + (sign | subject), epil, poisson, contrasts = by_sum))[1],
    right = tmb_variances(tmb(y ~ sign + (sign | subject), epil, poisson))[1]
  )
  sleep <- transform(sleep, y = ordered(findInterval(Reaction, c(270, 320))), sign = 1 - 2 * late)
  treated <- ordinal::VarCorr(clmm(y ~ late + (late | Subject), data = sleep, contrasts = by_sum))
  proof(
    "contrasts_clmm",
    r = treated$Subject[1],
    twin = ordinal::VarCorr(clmm(y ~ late + (sign | Subject), data = sleep))$Subject[1],
    # The effect midway between the two levels.
    right = c(1, 0.5) %*% treated$Subject %*% c(1, 0.5)
  )
})

# ---- The fit ----

local({
  raw <- lmer(Reaction ~ year + (year | Subject), sleep)
  by_nlme <- nlme::lme(Reaction ~ Days, sleep, ~ Days | Subject)
  proof(
    "optimum_lmer",
    r = c(errors(raw)[2], logLik(raw)), right = c(errors(by_nlme)[2], logLik(by_nlme)),
    heights = c(logLik(raw), logLik(by_nlme))
  )
  raw <- glmer(y ~ period + (year | subject), epil, poisson)
  best <- tmb(y ~ period + (period | subject), epil, poisson)
  proof("optimum_glmer", r = AIC(raw), right = AIC(best), heights = c(logLik(raw), logLik(best)))
  height <- -tmb(y ~ period + (I(1e4 * year) | subject), epil, poisson)$fit$objective
  strict <- lme4::glmerControl("bobyqa", tolPwrss = 1e-10)
  best <- glmer(y ~ period + (period | subject), epil, poisson, control = strict)
  proof(
    "optimum_glmmtmb",
    r = 2 * 5 - 2 * height, right = AIC(best), heights = c(height, logLik(best))
  )
  raw <- clmm(rating ~ temp + I(1e4 * x + 4e4) + (1 | judge), data = wine)
  clm2 <- ordinal::clm2
  best <- ordinal::clmm2(rating ~ temp + x, random = judge, data = wine)
  proof(
    "optimum_clmm",
    r = raw$beta, right = best$beta / c(1, 1e4), heights = c(logLik(raw), logLik(best))
  )
})

local({
  in_unit <- function(fitter, unit) {
    errors(fitter(y ~ x + (1 | subject), transform(epil, x = age * unit), poisson)) * c(1, unit)
  }
  # Laplace's approximation by hand, and its Hessian by Richardson's extrapolation.
  height <- function(p) {
    eta <- p[1] + p[2] * epil$age / 30
    totals <- rowsum(cbind(epil$y, exp(eta)), epil$subject)
    u <- log((totals[, 1] + 0.5) / totals[, 2])
    curvature <- function(u) totals[, 2] * exp(u) + 1 / p[3]^2
    for (step in 1:30) u <- u + (totals[, 1] - totals[, 2] * exp(u) - u / p[3]^2) / curvature(u)
    sum(dpois(epil$y, exp(eta + u[factor(epil$subject)]), TRUE)) +
      sum(dnorm(u, 0, p[3], TRUE) - log(curvature(u) / (2 * pi)) / 2)
  }
  peak <- nlminb(c(2, -0.5, 1), function(p) -height(p))$par
  by_hand <- sqrt(diag(solve(-numDeriv::hessian(height, peak))))[1:2] / c(1, 30)
  proof("errors_glmer", r = in_unit(glmer, 1000), twin = in_unit(glmer, 400), right = by_hand)
  proof("errors_glmmtmb", r = in_unit(tmb, 100), twin = in_unit(tmb, 1), right = by_hand)
})

local({
  in_unit <- function(unit) {
    fit <- glmer(y ~ x + (1 | subject), transform(epil, x = lbase * unit), poisson)
    c(confint(fit, "beta_", quiet = TRUE) * c(1, unit))
  }
  exact <- confint(tmb(y ~ lbase + (1 | subject), epil, poisson), 1:2, method = "uniroot")
  proof("profile_in_large_units", r = in_unit(1e4), twin = in_unit(1), right = c(exact[, 1:2]))
})

local({
  formula <- incidence ~ period + (1 | herd)
  # glmmTMB has the same approximation, and differentiates it exactly.
  exact <- errors(tmb(formula, herds, poisson))
  proof(
    "errors_of_a_rough_likelihood",
    r = errors(glmer(formula, herds, poisson)), twin = exact, right = exact
  )
})

local({
  in_unit <- function(unit) {
    rows <- glmmTMB::Salamanders
    tmb(count ~ x + (1 | spp), cbind(rows, x = rows$DOY * unit), poisson)
  }
  of_effects <- function(fit) as.data.frame(glmmTMB::ranef(fit))$condsd
  # The joint covariance of all parameters, given a Hessian by Richardson's extrapolation.
  fit <- in_unit(1)
  hessian <- numDeriv::jacobian(fit$obj$gr, fit$fit$par)
  report <- TMB::sdreport(fit$obj, fit$fit$par, (hessian + t(hessian)) / 2)
  proof(
    "errors_of_random_effects",
    r = of_effects(in_unit(1e4)), twin = of_effects(fit), right = sqrt(report$diag.cov.random)
  )
})

local({
  # The likelihood at the fit's estimates, with each group's effect integrated out.
  integrated <- function(fit, density) {
    eta <- predict(fit, re.form = NA)
    groups <- split(seq_along(eta), lme4::getME(fit, "flist")[[1]])
    u <- seq(-5, 5, 0.005)
    sum(vapply(groups, FUN.VALUE = 0, function(rows) {
      logs <- colSums(matrix(density(rows, outer(eta[rows], u, `+`)), length(rows)))
      log(sum(exp(logs) * dnorm(u, 0, sqrt(variances(fit)))) * 0.005)
    }))
  }
  fit <- glmer(by_trials, herds, binomial, nAGQ = 15)
  proof(
    "quadrature_binomial",
    r = logLik(fit), twin = logLik(glmer(by_trials, herds, binomial)),
    right = integrated(fit, function(rows, eta) {
      dbinom(herds$incidence[rows], herds$size[rows], plogis(eta), TRUE)
    })
  )
  fit <- glmer(y ~ trt + (1 | subject), epil, poisson, nAGQ = 15)
  proof(
    "quadrature_poisson",
    r = logLik(fit), twin = logLik(glmer(y ~ trt + (1 | subject), epil, poisson)),
    right = integrated(fit, function(rows, eta) dpois(epil$y[rows], exp(eta), TRUE))
  )
})

local({
  teeth <- as.data.frame(nlme::Orthodont)
  joint <- function(unit) {
    teeth$x <- teeth$age * unit
    fit <- lmer(distance ~ x + Sex + (1 | Subject), teeth)
    lmerTest::contestMD(fit, diag(3)[-1, ])[["F value"]]
  }
  by_nlme <- nlme::lme(distance ~ age + Sex, teeth, ~ 1 | Subject)
  slopes <- nlme::fixef(by_nlme)[-1]
  wald <- slopes %*% solve(vcov(by_nlme)[-1, -1], slopes) / 2
  proof("joint_test", r = joint(1e5), twin = joint(1), right = wald)
})

local({
  teeth <- as.data.frame(nlme::Orthodont)
  teeth[["age (years)"]] <- teeth$age
  tested <- function(formula) anova(lmer(formula, teeth), type = 2)[["F value"]]
  # As lmerTest follows SAS, a factor is tested where the number beside it is zero.
  by_nlme <- nlme::lme(distance ~ age * Sex, teeth, ~ 1 | Subject)
  proof(
    "name_in_backticks",
    r = tested(distance ~ `age (years)` * Sex + (1 | Subject)),
    twin = tested(distance ~ age * Sex + (1 | Subject)),
    right = c(anova(by_nlme)["age", "F-value"], anova(by_nlme, type = "marginal")[3:4, "F-value"])
  )
})

local({
  sleep$w <- +(sleep$Days > 0)
  kept <- subset(sleep, w > 0)
  by_nlme <- nlme::lme(Reaction ~ Days, kept, ~ 1 | Subject)
  proof(
    "zero_weights_lmer",
    r = variances(lmer(Reaction ~ Days + (1 | Subject), sleep, weights = w)),
    twin = variances(lmer(Reaction ~ Days + (1 | Subject), kept)),
    right = c(nlme::getVarCov(by_nlme), sigma(by_nlme)^2)
  )
  epil$w <- +(0:235 %% 7 > 0)
  kept <- subset(epil, w > 0)
  proof(
    "zero_weights_glmer",
    r = BIC(glmer(y ~ trt + (1 | subject), epil, poisson, weights = w)),
    twin = BIC(glmer(y ~ trt + (1 | subject), kept, poisson)),
    right = BIC(tmb(y ~ trt + (1 | subject), kept, poisson))
  )
})

local({
  herds[seq(1, 56, 4), c("incidence", "size")] <- 0
  kept <- subset(herds, size > 0)
  proof(
    "zero_trials",
    r = BIC(glmer(by_trials, herds, binomial)), twin = BIC(glmer(by_trials, kept, binomial)),
    right = BIC(tmb(by_trials, kept, binomial))
  )
})

# ---- Shares of variance ----

local({
  of_cows <- shares(glmer(by_cow, cattle, binomial))
  of_herds <- shares(glmer(by_trials, herds, binomial))
  proof("shares_of_trials", r = of_herds, twin = of_cows, right = of_cows)
  herds$ill <- herds$incidence / herds$size
  of_herds <- shares(glmer(ill ~ period + (1 | herd), herds, binomial, weights = size))
  proof("shares_of_proportions", r = of_herds, twin = of_cows, right = of_cows)
})

# performance fits its null model from the call, and so needs the data in the global environment.
epil$w <- ifelse(epil$base > 40, 3, 1)
visits <- epil[rep(seq_len(nrow(epil)), epil$w), ]
of_visits <- shares(glmmTMB::glmmTMB(y ~ lbase + (1 | subject), visits, glmmTMB::nbinom2))
proof(
  "shares_of_weighted_counts",
  r = shares(glmmTMB::glmmTMB(y ~ lbase + (1 | subject), epil, glmmTMB::nbinom2, weights = w)),
  twin = of_visits, right = of_visits
)
wine$w <- ifelse(wine$temp == "warm", 3, 1)
glasses <- wine[rep(1:72, wine$w), ]
of_glasses <- shares(clmm(rating ~ temp + (1 | judge), data = glasses))
proof(
  "shares_of_weighted_ratings",
  r = shares(clmm(rating ~ temp + (1 | judge), data = wine, weights = w)),
  twin = of_glasses, right = of_glasses
)

# In units of the mean exposure, the row that performance describes is the average one.
exposure_proof <- function(name, fitter, family, rows, exposure, term, group) {
  in_unit <- function(unit) {
    rows$time <- exposure / unit
    fit <- function(term) {
      fitter(reformulate(c(term, "offset(log(time))", group), "y"), rows, family)
    }
    parts <- insight::get_variance(fit(term), null_model = fit("1"))
    shares_of(parts$var.fixed, parts$var.random, parts$var.residual)
  }
  proof(name, r = in_unit(1), twin = in_unit(1 / 365), right = in_unit(mean(exposure)))
}
exposure_proof("exposure_glmer", glmer, poisson, epil, epil$base, "trt", "(1 | subject)")
exposure_proof("exposure_nbinom2", tmb, glmmTMB::nbinom2, epil, epil$base, "trt", "(1 | subject)")
exposure_proof(
  "exposure_tweedie", tmb, glmmTMB::tweedie, transform(sleep, y = pmax(Reaction - 250, 0)),
  1 + 0:179 %% 2, "Days", "(1 | Subject)"
)

local({
  weighted <- function(unit) {
    sleep$w <- unit / (1 + sleep$Days)
    shares(lmer(Reaction ~ Days + (1 | Subject), sleep, weights = w))
  }
  fit <- nlme::lme(Reaction ~ Days, sleep, ~ 1 | Subject, weights = ~ I(1 + Days))
  proof(
    "unit_of_precisions",
    r = weighted(1), twin = weighted(9),
    right = shares_of(
      var(fitted(fit, 0)), c(nlme::getVarCov(fit)), mean(attr(fit$residuals, "std")^2)
    )
  )
})

even <- with(list(at = 0:119), data.frame(g = at %/% 10, x = at %% 2, y = at %% 3))
even$y <- even$y + 2 + even$g + 2 * even$x
of_poisson <- shares(glmmTMB::glmmTMB(y ~ x + (1 | g), even, poisson))
proof(
  "residual_nbinom1",
  r = shares(glmmTMB::glmmTMB(y ~ x + (1 | g), even, glmmTMB::nbinom1)),
  twin = of_poisson, right = of_poisson
)
proof(
  "residual_without_excess_zeros",
  r = shares(glmmTMB::glmmTMB(y ~ x + (1 | g), even, poisson, ziformula = ~1)),
  twin = of_poisson, right = of_poisson
)

local({
  inflated <- function(term, time) {
    rows <- transform(glmmTMB::Salamanders, time = time)
    formula <- reformulate(c(term, "offset(log(time))", "(1 | site)"), "count")
    tmb(formula, rows, poisson, ziformula = ~1)
  }
  by_insight <- function(fit, null) {
    parts <- insight::get_variance(fit, null_model = null)
    shares_of(parts$var.fixed, parts$var.random, parts$var.residual)
  }
  fit <- inflated("mined", 1)
  null <- inflated("1", 1)
  zeros <- plogis(glmmTMB::fixef(fit)$zi)
  y <- 1:200
  chances <- (1 - zeros) * dpois(y, exp(glmmTMB::fixef(null)$cond + c(tmb_variances(null)) / 2))
  residual <- log(sum(chances * y^2) / sum(chances * y)^2)
  proof(
    "residual_with_excess_zeros",
    r = by_insight(fit, null), twin = by_insight(inflated("mined", 365), inflated("1", 365)),
    right = shares_of(fixed_variance(fit), c(tmb_variances(fit)), residual)
  )
})

local({
  logged <- function(formula, unit) {
    tmb(formula, transform(sleep, y = Reaction / unit), gaussian("log"))
  }
  fit <- logged(y ~ Days + (1 | Subject), 100)
  null <- logged(y ~ (1 | Subject), 100)
  mean <- exp(glmmTMB::fixef(null)$cond + c(tmb_variances(null)) / 2)
  proof(
    "residual_under_a_log_link",
    r = shares(fit), twin = shares(logged(y ~ Days + (1 | Subject), 1000)),
    right = shares_of(fixed_variance(fit), c(tmb_variances(fit)), log(1 + sigma(fit)^2 / mean^2))
  )
})

# The mean variance of a row's random part, from lme4's sparse matrices.
by_matrices <- function(fit) {
  random <- sum(lme4::getME(fit, "A")^2) * sigma(fit)^2 / nobs(fit)
  shares_of(var(predict(fit, re.form = NA)), random, sigma(fit)^2)
}
local({
  fit <- lmer(Reaction ~ Days + (Days || Subject), sleep)
  proof(
    "uncorrelated_slope",
    r = shares(fit), right = by_matrices(fit),
    twin = shares(lmer(Reaction ~ Days + (0 + Days | Subject) + (1 | copy), sleep))
  )
  sleep$copy <- sleep$Days
  fit <- lmer(Reaction ~ Days + (copy | Subject), sleep)
  proof(
    "slope_of_no_fixed_term",
    r = shares(fit), right = by_matrices(fit),
    twin = shares(lmer(Reaction ~ Days + (Days | Subject), sleep))
  )
})

early <- transform(epil, x = period - 12)
local({
  fit <- glmmTMB::glmmTMB(y ~ period + (period | subject), epil, poisson)
  null <- tmb(y ~ (period | subject), epil, poisson)
  by_period <- function(fit) diag(cbind(1, 1:4) %*% tmb_variances(fit) %*% rbind(1, 1:4))
  mean <- mean(exp(glmmTMB::fixef(null)$cond + by_period(null) / 2))
  proof(
    "slope_in_the_mean_count",
    r = shares(glmmTMB::glmmTMB(y ~ x + (x | subject), early, poisson)), twin = shares(fit),
    right = shares_of(fixed_variance(fit), mean(by_period(fit)), log(1 + 1 / mean))
  )
})
