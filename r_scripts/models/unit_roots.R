# Tests of whether a series is stationary, through urca.

# The values to test. ur.df stops at a missing one, and ur.kpss would close the gap.
values_to_test <- function(series, differences, lags) {
  if (anyNA(series$y)) {
    refuse(
      sum(is.na(series$y)), " of the ", length(series$y), " periods have no value, and this test ",
      "needs them all. Choose a stretch without gaps by `subset`, or fill them in."
    )
  }
  values <- c(differenced(c(series$y), differences, frequency(series$y)))
  if (length(values) < 2 * lags + 10) {
    refuse("There are only ", length(values), " values to test, and it takes ", 2 * lags + 10, ".")
  }
  # There, lm would take the lagged level for the constant, and ur.df then test another term.
  if (sd(values) <= 1e-6 * abs(mean(values))) {
    refuse("The values to test are constant to six digits. If they do vary, subtract a baseline.")
  }
  line <- .lm.fit(cbind(1, seq_along(values)), values)
  require_residuals(list(y = values, weights = rep(1, length(values)), residuals = line$residuals))
  values
}

adf_table <- function(found) {
  count <- length(found@res)
  trend <- c(none = "nc", drift = "c", trend = "ct")[[found@model]]
  # Below 20 values punitroot prints that they may be too few.
  utils::capture.output(p_value <- urca::punitroot(found@teststat[1], count, trend))
  if (count < 20) warn("With fewer than 20 values, the p-value is only a rough one.")
  lags <- length(found@y) - count - 1L
  new_table(n = count, lags = lags, statistic = found@teststat[1], p_value = p_value)
}

kpss_table <- function(found) {
  critical <- found@cval[1, ]
  new_table(
    n = length(found@y), lags = found@lag, statistic = found@teststat,
    critical_10 = critical[["10pct"]], critical_5 = critical[["5pct"]],
    critical_1 = critical[["1pct"]]
  )
}
