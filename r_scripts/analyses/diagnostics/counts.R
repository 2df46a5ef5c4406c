# Whether a count model allows for its data's spread, and for their zeros. Weights count cases.

# `test(rows, df)` on the fit's count_rows(). R takes a row for one count, whatever its weight.
on_counts <- function(fit, what, test) {
  plain <- list(y = fit$y, mu = fit$fitted.values, cases = rep(1, length(fit$y)))
  if (!repairing() || all(fit$prior.weights == 1)) {
    if (!fit$df.residual) refuse(what, " needs more rows than coefficients.")
    return(test(plain, fit$df.residual))
  }
  rows <- count_rows(fit)
  rows$cases <- whole_weights(rows$cases, what)
  if (sum(rows$cases) <= fit$rank) refuse(what, " needs more rows than coefficients.")
  meaning <- if (counts_cases(fit)) "numbers of cases" else "the exposures of a rate"
  fault <- repair_note(
    "count-test-weights", "R's test leaves the weights out. They are taken as ", meaning, " here."
  )
  mended(test(plain, fit$df.residual), test(rows, sum(rows$cases) - fit$rank), fault)
}

# Cameron and Trivedi's test of alpha = 0, where the variance is mu + alpha * mu^power.
dispersion_score_test <- function(fit, power, alternative) {
  on_counts(fit, "The dispersion test", function(rows, df) {
    mu <- rows$mu
    auxiliary <- lm.wfit(cbind(mu^(power - 1)), ((rows$y - mu)^2 - rows$y) / mu, rows$cases)
    variance <- sum(rows$cases * auxiliary$residuals^2) / (sum(rows$cases) - 1)
    std_error <- sqrt(variance / sum(rows$cases * mu^(2 * power - 2)))
    z <- auxiliary$coefficients / std_error
    new_table(
      dispersion = sum(residuals(fit, "pearson")^2) / df,
      estimate = auxiliary$coefficients,
      std_error = std_error,
      statistic = z,
      p_value = switch(alternative,
        two.sided = 2 * pnorm(-abs(z)),
        greater = pnorm(-z),
        less = pnorm(z)
      )
    )
  })
}

# The share of the counts whose means are too small for the tests of fit.
small_count_share <- function(fit) {
  rows <- count_rows(fit)
  sum(rows$cases[rows$mu < 5]) / sum(rows$cases)
}

has_small_counts <- function(fit) small_count_share(fit) > 0.2

count_fit_tests <- function(fit) {
  statistic <- c(fit$deviance, sum(residuals(fit, "pearson")^2))
  table <- on_counts(fit, "The test of fit", function(rows, df) {
    new_table(
      test = c("deviance", "Pearson"),
      statistic = statistic,
      df = as.integer(df),
      p_value = pchisq(statistic, df, lower.tail = FALSE),
      dispersion = statistic / df
    )
  })
  if (has_small_counts(fit)) {
    note(
      round(100 * small_count_share(fit)), "% of the fitted counts are below 5. With over a ",
      "fifth, these statistics do not follow the chi-square, so their p-values are no verdict."
    )
  }
  table
}

# An outcome of 0 or 1 has no spread but that which its mean implies.
can_show_dispersion <- function(fit) fit$df.residual > 0 && !all(fit$y %in% 0:1)

pearson_dispersion <- function(fit) {
  df <- fit$df.residual + if (fit$weights_mean == "cases") sum(row_counts(fit)) - fit$n else 0
  statistic <- sum(residuals(fit, type = "pearson")^2)
  new_table(chisq_or_f(statistic, df, Inf), dispersion = statistic / df)
}

zeros_row <- function(fit, name, zeros, n) {
  log_lik <- stats::logLik(fit)
  criteria <- list(aic = stats::AIC(log_lik), bic = stats::AIC(log_lik, k = log(n)))
  new_table(model = name, zeros, criteria)
}

glm_excess_zeros <- function(fit) {
  name <- if (is.null(fit[["theta"]])) "poisson" else "negbin"
  new_table(model = name, glm_zeros(fit), model$criteria(fit)[c("aic", "bic")])
}

# The fit, and then its count equation alone on the same rows.
two_part_excess_zeros <- function(fit) {
  dist <- two_part_kind(fit$call)$dist[["count"]]
  on_columns <- function(call) call_on_columns(call, fit$model, two_part_equations(fit)["count"])
  single <- switch(dist,
    poisson = eval(on_columns(quote(glm(family = poisson))), globalenv()),
    geometric = eval(on_columns(quote(glm(family = MASS::negative.binomial(1)))), globalenv()),
    negbin = fitted_by(fit_glm_nb, on_columns(quote(MASS::glm.nb(link = "log"))))
  )
  if (dist == "geometric") single$theta <- 1
  if (!is.null(single$th.warn)) note("Without the zero equation, theta does not converge.")
  n <- two_part_size(fit)
  table <- rbind(
    zeros_row(fit, paste(two_part_facts(fit)$class, dist), two_part_zeros(fit), n),
    zeros_row(with_refit_noted(single), dist, glm_zeros(single), n)
  )
  gains <- list(aic_gain = table$aic[2] - table$aic, bic_gain = table$bic[2] - table$bic)
  new_table(table, gains)
}
