# Whether a count model allows for the variance and the zeros of its data. Weights count cases.

# A glm's rows as counts, their means, and the cases that each stands for. Where a weighted outcome
# has fractions it is a rate, and its weights are the exposures.
rows_as_counts <- function(native, cases = stats::weights(native, "prior")) {
  y <- model.response(model.frame(native), "numeric")
  if (is_whole(y) || all(cases == 1)) {
    return(list(y = y, mu = fitted(native), cases = cases))
  }
  list(y = cases * y, mu = cases * fitted(native), cases = as.numeric(cases > 0))
}

# `test(rows, df)` on those rows. R takes a row for one count, whatever its weight.
on_counts <- function(fit, what, test) {
  plain <- rows_as_counts(fit$native, rep(1, nrow(fit$frame)))
  if (!repairing() || all(fit$weights == 1)) {
    if (!df.residual(fit$native)) refuse(what, " needs more rows than coefficients.")
    return(test(plain, df.residual(fit$native)))
  }
  rows <- rows_as_counts(fit$native)
  rows$cases <- whole_weights(rows$cases, what)
  df <- sum(rows$cases) - sum(!is.na(fit$estimate))
  if (df <= 0) refuse(what, " needs more rows than coefficients.")
  meaning <- if (counts_cases(fit)) "numbers of cases" else "the exposures of a rate"
  fault <- repair_note(
    "count-test-weights", "R's test leaves the weights out. They are taken as ", meaning, " here."
  )
  mended(test(plain, df.residual(fit$native)), test(rows, df), fault)
}

pearson_statistic <- function(native) sum(residuals(native, type = "pearson")^2)

dispersion_score_test <- function(fit, power, alternative) {
  on_counts(fit, "The dispersion test", function(rows, df) {
    cameron_trivedi_test(fit$native, power, alternative, rows, df)
  })
}

# The test of alpha = 0, where the variance is mu + alpha * mu^power.
cameron_trivedi_test <- function(native, power, alternative, rows, df = df.residual(native)) {
  mu <- rows$mu
  auxiliary <- lm.wfit(cbind(mu^(power - 1)), ((rows$y - mu)^2 - rows$y) / mu, rows$cases)
  variance <- sum(rows$cases * auxiliary$residuals^2) / (sum(rows$cases) - 1)
  std_error <- sqrt(variance / sum(rows$cases * mu^(2 * power - 2)))
  z <- auxiliary$coefficients / std_error
  p_values <- list(two.sided = 2 * pnorm(-abs(z)), greater = pnorm(-z), less = pnorm(z))
  new_table(
    dispersion = pearson_statistic(native) / df, estimate = auxiliary$coefficients,
    std_error = std_error, statistic = z, p_value = p_values[[alternative]]
  )
}

# The proportion of the counts whose means are too small for the tests of fit.
small_count_share <- function(fit) {
  rows <- rows_as_counts(fit$native)
  sum(rows$cases[rows$mu < 5]) / sum(rows$cases)
}

has_small_counts <- function(fit) small_count_share(fit) > 0.2

deviance_and_pearson_tests <- function(native, df = df.residual(native)) {
  statistic <- c(deviance(native), pearson_statistic(native))
  new_table(
    test = c("deviance", "Pearson"), statistic = statistic, df = as.integer(df),
    p_value = pchisq(statistic, df, lower.tail = FALSE), dispersion = statistic / df
  )
}

count_fit_tests <- function(fit) {
  tests <- function(rows, df) deviance_and_pearson_tests(fit$native, df)
  table <- on_counts(fit, "The test of fit", tests)
  if (has_small_counts(fit)) {
    warn(
      round(100 * small_count_share(fit)), "% of the fitted counts are below 5. When over 20% ",
      "are, these statistics do not follow the chi-square distribution, and their p-values are ",
      "unreliable. Compare observed and expected counts with count_frequencies() instead."
    )
  }
  table
}

# An outcome of 0 or 1 has only the variance that its mean implies.
can_show_dispersion <- function(fit) {
  y <- fit$frame[[1]]
  is_binary <- all(if (is.matrix(y)) y[, 1] == 0 | y[, 2] == 0 else y %in% 0:1 | fit$weights == 0)
  df.residual(fit$native) > 0 && !is_binary
}

pearson_dispersion <- function(fit) {
  repeats <- if (fit$weights_mean == "cases") sum(row_counts(fit)) - sum(fit$weights > 0) else 0
  df <- df.residual(fit$native) + repeats
  statistic <- pearson_statistic(fit$native)
  new_table(chisq_or_f(statistic, df, Inf), dispersion = statistic / df)
}
