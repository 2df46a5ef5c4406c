# Generalized linear models, through stats::glm.

describe_glm <- function(fit, data) {
  described <- describe_fit(fit, data)
  note_aliased(coef(fit))
  if (isTRUE(fit[["repaired"]]) && !inherits(fit, "negbin")) {
    note_mended(
      fit$fault, "It had run away from the maximum, as it can with large weights. This fit ",
      "started nearer the outcome's mean."
    )
  }
  if (estimates_dispersion(fit)) doubt_exact_fit(fit, fit$y - fit$fitted.values)
  is_discrete <- is_binomial_fit(fit) || is_count_fit(fit)
  diverging <- if (is_discrete) glm_diverging(fit)
  note_unfinished_glm(fit, any(diverging))
  if (is_discrete) note_sparse_events(fit, diverging)
  if (is_binomial_fit(fit) && all(fit$y %in% 0:1) && !is_whole(fit$prior.weights)) {
    note(
      "The weights are not whole numbers, but these standard errors take them for numbers of ",
      "cases. For a survey's weights use svyglm(); for others, pass vcov=\"HC0\" to the table."
    )
  }
  described
}

note_unfinished_glm <- function(fit, is_separated) {
  if (isTRUE(fit[["astray"]])) {
    doubt(
      "unconverged",
      "The fit did not converge, though R says that it did: it ran away to a deviance of ",
      signif(fit$deviance, 4), ", where the null model has ", signif(fit$null.deviance, 4), ". ",
      if (repairing()) "Give `start` values." else "Leave out repair=False to mend it."
    )
  } else if (!fit$converged && !is_separated) {
    # More iterations are no remedy for separation.
    doubt(
      "unconverged",
      "The fit stopped after ", fit$iter, " iterations. Raise `maxit`, or give `start` values."
    )
  } else if (fit$boundary) {
    doubt(
      "boundary",
      "The fit ends where a mean reaches the edge of the family's range, so its standard errors ",
      "do not hold. Use the family's default link."
    )
  }
}

is_binomial_fit <- function(fit) endsWith(fit$family$family, "binomial")

is_count_fit <- function(fit) grepl("poisson$|^Negative Binomial", fit$family$family)

note_sparse_events <- function(fit, diverging) {
  names <- names(fit$coefficients)
  is_binomial <- is_binomial_fit(fit)
  remedy <- if (is_binomial) "Use firth(), or merge" else "Those rows are all zero: merge"
  remedy <- paste(remedy, "sparse levels, or drop the term.")
  note_separation(names, diverging, names == "(Intercept)", remedy)
  # A quasi family's outcome need not count anything.
  if (!estimates_dispersion(fit)) {
    note_few_events(glm_events(fit), if (is_binomial) "Use fewer terms, or firth().")
  }
}

glm_events <- function(fit) {
  events <- sum(fit$prior.weights * fit$y)
  if (is_binomial_fit(fit)) events <- min(events, sum(fit$prior.weights) - events)
  events_per_slope(events, count_slopes(fit$coefficients))
}

zero_totals <- function(y, probability, weights) {
  list(observed_zeros = sum(weights[y == 0]), expected_zeros = sum(weights * probability))
}

glm_zeros <- function(fit) {
  rows <- count_rows(fit)
  zero_totals(rows$y, dnbinom(0, size = fit[["theta"]] %||% Inf, mu = rows$mu), rows$cases)
}

# A count fit's rows as counts, their means, and the cases that each stands for. Where a weighted
# outcome has fractions it is a rate, and its weights are the exposures.
count_rows <- function(fit) {
  weights <- fit$prior.weights
  if (is_whole(fit$y) || all(weights == 1)) {
    return(list(y = fit$y, mu = fit$fitted.values, cases = weights))
  }
  list(y = weights * fit$y, mu = weights * fit$fitted.values, cases = as.numeric(weights > 0))
}

# Against an intercept and any offset, so that y ~ 0 + g and y ~ g agree. Binomial rows count trial
# by trial, so that grouping them changes nothing.
glm_pseudo_r_squared <- function(fit) {
  weights <- fit$prior.weights
  log_lik <- by_case <- c(stats::logLik(fit))
  if (is_binomial_fit(fit)) {
    by_case <- sum(weights * (fit$y * log(fitted(fit)) + (1 - fit$y) * log1p(-fitted(fit))))
  }
  shares <- function(null_deviance) {
    gain <- (null_deviance - fit$deviance) / 2
    c(
      list(null_log_lik = log_lik - gain),
      pseudo_r_squared(by_case, by_case - gain, fit$rank, sum(weights))
    )
  }
  if (attr(fit$terms, "intercept") && is.null(fit$offset)) {
    return(shares(fit$null.deviance))
  }
  mean <- rep(weighted.mean(fit$y, weights), length(weights))
  intercept_only <- sum(fit$family$dev.resids(fit$y, mean, weights))
  if (is.null(fit$offset)) {
    return(shares(intercept_only))
  }
  mended(shares(intercept_only), shares(deviance_of_intercept(fit)), null_model_fault())
}

# With the fit's offset.
deviance_of_intercept <- function(fit) {
  if (attr(fit$terms, "intercept")) {
    return(fit$null.deviance)
  }
  without_warning("non-integer", stats::glm.fit(
    matrix(1, length(fit$y)), fit$y, fit$prior.weights,
    mustart = fit$fitted.values, offset = fit$offset, family = fit$family, control = fit$control
  ))$deviance
}

estimates_dispersion <- function(fit) {
  !inherits(fit, "negbin") && is.na(family(fit)$dispersion %||% NA)
}

glm_test_df <- function(fit) if (estimates_dispersion(fit)) fit$df.residual else Inf

# As in R, summary() tests by t where the dispersion is estimated, while confint.default() and
# lmtest::coeftest() always use the normal.
glm_coefficients <- function(fit, level) {
  errors <- with_aliased(summary(fit)$coefficients[, 2], coef(fit))
  wald_table(coef(fit), errors, level, glm_test_df(fit), interval_df = Inf)
}

glm_inference <- function(fit, covariance = NULL) lm_inference(fit, covariance, glm_test_df(fit))

glm_profile <- function(fit, level) matrix(confint(fit, level = level), ncol = 2)

glm_criteria <- function(fit) lm_criteria(without_zero_weights(fit))

# The test of anova(null, fit), which is F where the dispersion is estimated.
glm_null_test <- function(fit, dispersion, test = NULL) {
  df <- fit$df.null - fit$df.residual
  if (df <= 0) {
    return(no_test())
  }
  by_f <- (test %||% usual_test(fit)) == "F"
  chisq <- (fit$null.deviance - fit$deviance) / dispersion
  chisq_or_f(chisq, df, if (!by_f) Inf else if (fit$df.residual) fit$df.residual else NaN)
}

glm_glance <- function(fit, data, covariance = NULL, test = NULL) {
  fit <- without_zero_weights(fit)
  dispersion <- summary(fit)$dispersion
  new_table(
    n_obs = nobs(fit), n_dropped = nrow(data) - nobs(fit),
    if (fit$family$family == "binomial") list(n_cases = sum(fit$prior.weights)),
    if (is.null(covariance)) glm_null_test(fit, dispersion, test) else slopes_test(fit, covariance),
    deviance = fit$deviance, df_residual = fit$df.residual, null_deviance = fit$null.deviance,
    df_null = fit$df.null, dispersion = dispersion, lm_criteria(fit),
    if (fit$family$family %in% c("binomial", "poisson")) {
      c(glm_pseudo_r_squared(fit), list(events_per_parameter = glm_events(fit)))
    },
    if (fit$family$family == "poisson") glm_zeros(fit), iterations = fit$iter,
    converged = fit$converged
  )
}

glm_augment <- function(fit, data) {
  row_table(
    fit, data, observed = as.numeric(fit$y), fitted = fitted(fit),
    linear_predictor = fit$linear.predictors, residual = residuals(fit, "response"),
    deviance_residual = residuals(fit, "deviance"), pearson_residual = residuals(fit, "pearson")
  )
}

# Limits are normal on the link scale and then transformed, so they stay within the mean's range.
glm_predict <- function(fit, data, newdata = NULL, scale, level) {
  link <- predict(fit, newdata, se.fit = TRUE)
  table <- with_limits(link$fit, link$se.fit, qnorm((1 + level) / 2))
  if (scale == "response") table <- on_response_scale(table, family(fit))
  row_table(fit, data, table, newdata = newdata)
}

glm_grid <- function(fit, data, response, ...) {
  link <- unclass(fit$family)[c("linkfun", "linkinv", "mu.eta", "valideta")]
  link$name <- fit$family$link
  c(plain_grid(fit, data), if (startsWith(link$name, "mu^")) link_arguments(link, response))
}

glm_model <- list(
  weights_mean = as_glm_weights,
  fit = fit_glm, describe = describe_glm, coefficients = glm_coefficients, glance = glm_glance,
  summary = summary_text, inference = glm_inference, facts = glm_facts,
  frame = model.frame, terms = own_terms, equations = one_equation, ready = for_new_data,
  augment = glm_augment, predict = glm_predict,
  term_tests = linear_term_tests, criteria = glm_criteria, subsets = glm_subset_fitter,
  covariance = robust_covariance, profile = glm_profile, grid = glm_grid,
  slope_covariance = own_slope_covariance, vif = car_vif, diverging = glm_diverging,
  frequencies = glm_count_frequencies, zeros = glm_excess_zeros, train = train_fold,
  tighten = tight_glm, other = glm_with_link,
  parameters = glm_inference, means = linear_means, joint_df = by_chi_square
)

# How far one more scoring step would move a linear predictor. It reuses the fit's last QR.
glm_next_move <- function(fit) {
  family <- fit$family
  slope <- family$mu.eta(fit$linear.predictors)
  score <- fit$prior.weights * fit$residuals * slope^2 / family$variance(fit$fitted.values)
  used <- fit$weights > 0
  root <- sqrt(fit$weights[used])
  max(abs(qr.fitted(fit$qr, unname(score[used] / root)) / root))
}

# For each coefficient of a binomial or log-linear count fit, whether it is infinite.
glm_diverging <- function(fit, x = model.matrix(fit)) {
  diverging <- logical(length(fit$coefficients))
  link <- fit$family$link
  if (!fit$rank || !link %in% c("logit", "probit", "cauchit", "cloglog", "log")) {
    return(diverging)
  }
  # Under separation a step moves a logit by 0.37 or more, but a link with thinner tails by less.
  if (fit$converged && isTRUE(glm_next_move(fit) < if (link == "logit") 0.01 else 0.001)) {
    return(diverging)
  }
  used <- fit$prior.weights > 0
  estimable <- !is.na(fit$coefficients)
  x <- x[used, estimable, drop = FALSE]
  basis <- orthogonal_basis(x)
  x <- x %*% basis
  y <- fit$y[used]
  # Under the log link nothing gains from a predictor that rises without end.
  may_not_rise <- y < 1 | link == "log"
  constraints <- rbind(x[y > 0, , drop = FALSE], -x[may_not_rise, , drop = FALSE])
  diverging[estimable] <- diverging_parameters(constraints, basis)
  diverging
}
