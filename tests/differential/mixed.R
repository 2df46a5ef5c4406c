# The answers of plain.R for the mixed models.

tmb <- function(formula, family, zeros, weights) {
  family <- switch(family, Gamma = Gamma("log"), poisson = poisson(), glmmTMB::nbinom2())
  zeros <- as.formula(if (zeros == "None") "~0" else zeros, globalenv())
  given <- list(formula, quote(d), family, zeros, weights = substitute(weights))
  eval(as.call(c(quote(glmmTMB::glmmTMB), given)), globalenv())
}

with_site <- function(fit, fixed, data = d) with_formula(fit, paste(fixed, "+ (1 | site)"), data)

complete <- function(fit) d[rownames(model.frame(fit)), ]

# update() and drop1() would take in the rows that a dropped term had left out.
on_own_rows <- function(answer) {
  function(fit) {
    globals <- globalenv()
    whole <- d
    on.exit(globals$d <- whole)
    if (grepl("scale|mean|poly", deparse1(formula(fit)))) {
      return(NULL)
    }
    globals$d <- complete(fit)
    answer(eval(getCall(fit), globals))
  }
}

location <- function(value) if (is.list(value)) value$cond else value

site_slopes <- function(fit) {
  fit <- with_site(fit, "y ~ x * g")
  own <- c("x", "x:gb", "x:gc")
  weights <- cbind(1, rbind(0, diag(2)))
  estimates <- if (inherits(fit, "clmm")) coef(fit) else location(nlme::fixef(fit))
  covariance <- as.matrix(location(vcov(fit)))[own, own]
  list(
    estimate = weights %*% estimates[own],
    std_error = sqrt(diag(weights %*% covariance %*% t(weights)))
  )
}

site_separated <- function(fit) {
  lowest <- if (is.factor(d$y)) levels(d$y)[1] else 0
  fit <- with_site(fit, "y ~ x + apart", cbind(d, apart = +(d$y %in% lowest & d$z < 5)))
  estimates <- if (inherits(fit, "clmm")) coef(fit) else location(nlme::fixef(fit))
  list(infinite = abs(estimates[c("x", "apart")]) > c(8, 3.5))
}

mode_table <- function(fit) {
  modes <- as.data.frame(nlme::ranef(fit))
  list(estimate = modes$condval, std_error = modes$condsd)
}

shares <- function(fit) {
  found <- performance::r2_nakagawa(fit)
  icc <- performance::icc(fit)
  list(r2_marginal = found$R2_marginal, icc = if (is.list(icc)) icc$ICC_adjusted else NA_real_)
}

f_tests <- function(tabulate) {
  columns <- c(statistic = "F value", df_denominator = "DenDF", p_value = "Pr(>F)")
  function(fit) named(tabulate(fit), columns)
}

own_df <- function(table) named(table, estimate = 1, std_error = 2, df = 3, p_value = 5)

as_in_lme4 <- c(inflation, by_likelihood["criteria"], list(
  glance = function(fit) c(criteria(fit), shares(fit)),
  variances = function(fit) {
    table <- as.data.frame(lme4::VarCorr(fit))
    list(variance = table$vcov[is.na(table$var2)])
  },
  modes = mode_table,
  augment = function(fit) list(fitted = fitted(fit), pearson_residual = residuals(fit, "pearson")),
  predict = function(fit) list(estimate = predict(fit, new, type = "response")),
  typical = function(fit) list(estimate = predict(fit, new, re.form = NA, type = "response")),
  simple_slopes = site_slopes
))

answers$lmer <- c(as_in_lme4, marginal(lmer.df = "satterthwaite"), list(
  coefficients = function(fit) own_df(coef(summary(fit))),
  kenward_roger = function(fit) {
    if (lme4::isREML(fit) && is.null(d$w)) own_df(coef(summary(fit, ddf = "Kenward-Roger")))
  },
  type_1 = f_tests(function(fit) anova(fit, type = 1)),
  type_2 = f_tests(function(fit) anova(fit, type = 2)),
  type_3 = f_tests(anova),
  drop1 = f_tests(drop1),
  random_terms = on_own_rows(function(fit) list(log_lik = lmerTest::ranova(fit)$logLik[-1]))
))

ratio_deletions <- on_own_rows(function(fit) {
  list(aic = drop1(fit, test = "Chisq")$AIC[-1])
})

answers$glmer <- c(as_in_lme4, marginal(), marginal_tests, list(
  coefficients = function(fit) tested(coef(summary(fit))),
  drop1 = ratio_deletions,
  separation = site_separated
))

if_mixed <- function(answer) function(fit) if (length(nlme::ranef(fit)$cond)) answer(fit)

answers$glmmtmb <- modifyList(answers$glmer, list(
  coefficients = function(fit) tested(do.call(rbind, coef(summary(fit)))),
  glance = criteria,
  variances = if_mixed(function(fit) list(variance = nlme::VarCorr(fit)$cond$site)),
  modes = if_mixed(mode_table),
  typical = function(fit) {
    found <- predict(fit, new, re.form = NA, type = "response", se.fit = TRUE)
    # With such columns, its second Hessian is not that of vcov().
    is_even <- !grepl("year|income", deparse1(formula(fit)))
    c(list(estimate = found$fit), if (is_even) list(std_error = found$se.fit))
  },
  vif = function(fit) {
    x <- model.matrix(reformulas::nobars(formula(fit)), d)
    list(vif = inflation_by_formula(vcov(fit)$cond[-1, -1], x))
  },
  separation = function(fit) if (family(fit)$family == "nbinom2") site_separated(fit)
))

# Beside a variance of zero clmm may have no standard errors. Then that variance is held at zero.
clmm_summary <- function(fit) {
  table <- coef(summary(fit))
  if (!anyNA(table) || nlme::VarCorr(fit)$site > 1e-6) {
    return(table)
  }
  fixed <- seq_len(nrow(table))
  errors <- sqrt(diag(solve(fit$Hessian[fixed, fixed])))
  z <- table[, 1] / errors
  cbind(table[, 1], errors, z, 2 * pnorm(-abs(z)))
}

answers$clmm <- c(marginal()[c("contrasts", "trends")], by_likelihood["criteria"], list(
  slopes = function(fit) tested(clmm_summary(fit)[names(fit$beta), ]),
  means = function(fit) {
    if (is.null(attr(fit$terms, "offset"))) grid_table(emmeans::emmeans(fit, "g"))
  },
  glance = criteria,
  variances = function(fit) list(variance = nlme::VarCorr(fit)$site),
  modes = function(fit) list(estimate = nlme::ranef(fit)$site[[1]]),
  drop1 = ratio_deletions,
  vif = function(fit) {
    slopes <- names(fit$beta)
    list(vif = inflation_by_formula(vcov(fit)[slopes, slopes], model.matrix(fit$terms, d)))
  },
  simple_slopes = site_slopes,
  separation = site_separated
))
