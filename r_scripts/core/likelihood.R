# What fits of a discrete outcome report: pseudo-R-squared, events per parameter, and links.

# `n` counts cases, and `k` the parameters that AIC counts.
pseudo_r_squared <- function(log_lik, null_log_lik, k, n) {
  cox_snell <- -expm1(2 * (null_log_lik - log_lik) / n)
  list(
    r2_mcfadden = 1 - log_lik / null_log_lik,
    adj_r2_mcfadden = 1 - (log_lik - k) / null_log_lik,
    r2_cox_snell = cox_snell,
    r2_nagelkerke = cox_snell / -expm1(2 * null_log_lik / n)
  )
}

likelihood_ratio <- function(larger, smaller, df) {
  # An optimizer's last digits can put the larger model just below the smaller.
  if (any(df > 0 & larger < smaller - 1e-3, na.rm = TRUE)) {
    warn(
      "A smaller model has a higher likelihood than one that contains it, so the larger model is ",
      "not at its maximum. Their likelihood ratio statistic is given as 0. Check the larger ",
      "model's convergence."
    )
  }
  statistic <- ifelse(df > 0, pmax(2 * (larger - smaller), 0), NA_real_)
  p_value <- pchisq(statistic, df, lower.tail = FALSE)
  list(statistic = statistic, df = as.integer(df), p_value = p_value)
}

# The columns of glance() that compare a fit with its intercepts and offsets alone.
# `null_of(offsets)` gives the logLik of that model, or of the one without the offsets.
against_null <- function(fit, null_of, n) {
  own <- stats::logLik(fit$native)
  null <- null_of(TRUE)
  test <- likelihood_ratio(c(own), c(null), attr(own, "df") - attr(null, "df"))
  if (!all(vapply(model$equations(fit), holds_intercept, NA))) test <- no_test()
  shares <- function(null) {
    c(list(null_log_lik = c(null)), pseudo_r_squared(c(own), c(null), attr(own, "df"), n))
  }
  has_offset <- !is.null(model.offset(fit$frame))
  c(test, if (has_offset) {
    mended(shares(null_of(FALSE)), shares(null), null_model_fault())
  } else {
    shares(null)
  })
}

# A likelihood ratio tests a fit only against a model within it.
holds_intercept <- function(equation) {
  attr(equation$terms, "intercept") || spans(equation$x, matrix(1, nrow(equation$x)))
}

refitted_null <- function(fit) {
  function(offsets) refit_log_lik(refit_on_columns(fit, null_equations(fit, offsets)), fit)
}

null_model_fault <- function() {
  repair_note(
    "pseudo-r2-offset",
    "pscl::pR2 leaves the offset out of its null model, and so credits it to the terms. The null ",
    "model of this pseudo-R-squared has the intercept and the offset."
  )
}

rows_counted <- function(weights, data) {
  list(n_obs = sum(weights > 0), n_dropped = nrow(data) - sum(weights > 0))
}

# `events` is the size of the rarest class, or the sum of the counts.
events_per_slope <- function(events, slopes) if (slopes > 0) events / slopes else Inf

warn_few_events <- function(per_parameter, remedy = NULL) {
  if (per_parameter < 10) {
    doubt(
      "few_events",
      "Only ", format(min(signif(per_parameter, 2), 9.9)), " events per parameter; below 10, ",
      "estimates are unstable and biased away from zero. ",
      remedy %||% "Use fewer terms or more rows."
    )
  }
}

count_slopes <- function(estimates) sum(!is.na(estimates) & names(estimates) != "(Intercept)")

# The distribution behind a link: the log of either tail, the log density, and the latter's slope.
link_distribution <- function(link) {
  from_stats <- function(p, d, slope) {
    list(
      log_tail = function(q, upper = FALSE) p(q, lower.tail = !upper, log.p = TRUE),
      log_density = function(q) d(q, log = TRUE),
      slope = slope
    )
  }
  extreme_value <- function(sign) {
    hazard <- function(q) exp(pmin(sign * q, 100))
    list(
      log_tail = function(q, upper = FALSE) {
        if (upper == (sign > 0)) -hazard(q) else log(-expm1(-hazard(q)))
      },
      log_density = function(q) sign * q - hazard(q),
      slope = function(q) sign * (1 - hazard(q))
    )
  }
  switch(link,
    logistic = ,
    logit = from_stats(plogis, dlogis, function(q) -tanh(q / 2)),
    probit = from_stats(pnorm, dnorm, function(q) -q),
    cauchit = from_stats(pcauchy, dcauchy, function(q) -2 * q / (1 + q^2)),
    cloglog = extreme_value(1),
    loglog = extreme_value(-1)
  )
}

# Whether the columns of `x` have the moderate scale and origin that optimizers expect.
is_near_unit_scale <- function(x) {
  spread <- apply(x, 2, sd)
  all(spread > 0.01 & spread < 100 & abs(colMeans(x)) < 10 * spread)
}

without_warning <- function(pattern, expression) {
  withCallingHandlers(expression, warning = function(w) {
    if (grepl(pattern, conditionMessage(w))) tryInvokeRestart("muffleWarning")
  })
}

# The record's `criteria` of a model whose package has logLik() and nobs().
own_criteria <- function(fit, log_lik = logLik(fit$native)) {
  information_criteria(log_lik, nobs(fit$native), attr(log_lik, "nobs") %||% nobs(fit$native))
}

information_criteria <- function(log_lik, n, n_for_bic = n) {
  k <- attr(log_lik, "df")
  aic <- stats::AIC(log_lik)
  list(
    n_parameters = k,
    log_lik = as.numeric(log_lik),
    aic = aic,
    aicc = if (n > k + 1 || is.na(aic)) aic + 2 * k * (k + 1) / (n - k - 1) else Inf,
    bic = stats::AIC(log_lik, k = log(n_for_bic))
  )
}
