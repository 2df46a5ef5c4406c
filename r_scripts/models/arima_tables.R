# The tables of a regression with ARIMA errors: its fit, its residuals and its forecasts.

arima_order <- function(native) {
  text <- function(at) paste0("(", paste(native$arma[at], collapse = ","), ")")
  is_seasonal <- any(native$arma[c(3, 7, 4)] > 0)
  paste0(text(c(1, 6, 2)), if (is_seasonal) paste0(text(c(3, 7, 4)), "[", native$arma[5], "]"))
}

# What a heading says of the fit.
arima_facts <- function(fit) {
  series <- fit$own$series
  counts <- fit$native$arma[6:7]
  list(
    differences = toString(paste(c("d", "D"), "=", counts)[counts > 0]),
    order = arima_order(fit$native), n_periods = length(series$y), n_missing = sum(is.na(series$y)),
    step = step_in_words(series$clock), has_mean = "intercept" %in% names(fit$native$coef)
  )
}

step_in_words <- function(clock) {
  if (!is.object(clock$origin)) {
    return(format(clock$step, digits = 4))
  }
  units <- if (clock$by_month) c(year = 12, month = 1) else c(day = 86400, hour = 3600, minute = 60)
  unit <- c(units[clock$step %% units == 0], second = 1)[1]
  paste0(format(clock$step / unit, digits = 4), " ", names(unit), if (clock$step != unit) "s")
}

arima_glance <- function(fit, data) {
  native <- fit$native
  slopes <- diag(length(fit$estimate))[names(fit$estimate) %in% colnames(fit$own$series$x), ]
  residuals <- replace(native$residuals, fit$own$starts, NA)
  new_table(
    rows_counted(fit$weights, data), n_missing_periods = sum(is.na(native$x)),
    order = arima_order(native), sigma = sqrt(native$sigma2), sigma_squared = native$sigma2,
    ml_sigma_squared = mean(residuals^2, na.rm = TRUE),
    if (length(slopes)) wald_test(fit$estimate, fit$covariance, rbind(slopes)) else no_test(),
    own_criteria(fit), converged = fit$verdict$settled
  )
}

# The arguments of Python's arima() that fit this model without a search.
arima_choices <- function(fit) {
  terms <- names(fit$native$coef)
  c(fit$native$arma[c(1, 6, 2, 3, 7, 4)], "drift" %in% terms, "intercept" %in% terms)
}

# ---- Residuals ----

# The innovations, on any Box-Cox scale, for the `periods` that are asked about.
innovations <- function(fit, periods = seq_along(fit$native$x)) {
  starts <- if (repairing()) fit$own$starts
  if (any(starts %in% periods)) {
    warn_repair(
      "arima-first-residuals", "Differencing uses up ", length(starts), " of the periods. R gives ",
      "them residuals that depend only on the level of the series, and here they are left out."
    )
  }
  replace(c(fit$native$residuals), starts, NA)[periods]
}

on_own_scale <- function(values, native, ...) {
  if (is.null(native$lambda)) values else c(forecast::InvBoxCox(values, c(native$lambda), ...))
}

# A row for each period.
arima_periods <- function(fit) {
  native <- fit$native
  observed <- c(native$x)
  innovation <- innovations(fit)
  fitted <- on_own_scale(on_box_cox_scale(observed, native$lambda) - innovation, native)
  new_table(
    time = times_of_steps(fit$own$series$clock, seq_along(observed)), observed = observed,
    fitted = fitted, residual = observed - fitted, innovation = innovation
  )
}

arima_augment <- function(fit, data) {
  row_table(fit, data, arima_periods(fit)[fit$own$series$steps, -1])
}

arima_accuracy <- function(fit, data, newdata = NULL, time = NULL) {
  native <- fit$native
  if (is.null(newdata)) {
    native$fitted <- replace(native$x, TRUE, arima_periods(fit)$fitted)
    found <- forecast::accuracy(native)
  } else {
    ahead <- arima_forecast(fit, data, newdata, 0.95, time = time)$estimate
    observed <- new_outcomes(fit, newdata)
    if (all(is.na(observed - ahead))) refuse("No row of `newdata` has an outcome and a forecast.")
    is_seasonal <- native$arma[5] > 1
    found <- forecast::accuracy(
      structure(list(mean = ahead, x = native$x), class = "forecast"), observed,
      test = seq_along(ahead), d = +!is_seasonal, D = +is_seasonal
    )
  }
  found <- found[1, c("ME", "RMSE", "MAE", "MPE", "MAPE", "MASE")]
  new_table(measure = names(found), estimate = found)
}

new_outcomes <- function(fit, newdata) {
  as.numeric(eval(attr(fit$terms, "predvars")[[2]], newdata, environment(fit$terms)))
}

# For each lag, the length of a series without gaps that has as many pairs of values. acf() divides
# by that, but Box.test() and the bounds of plot.acf() take the number of values.
lengths_by_pairs <- function(values, lags) {
  seen <- !is.na(values)
  pairs <- vapply(seq_len(lags), function(lag) sum(seen[which(seen) + lag], na.rm = TRUE), 0)
  found <- pairs + seq_len(lags)
  if (!repairing() || all(found == sum(seen))) {
    return(sum(seen))
  }
  warn_repair(
    "arima-gaps", "R's test and bounds for autocorrelation ignore the gaps in a series, and so ",
    "find it too often. Here each lag counts only the pairs of periods that both have a residual."
  )
  found
}

# By default as in forecast::checkresiduals.
checked_lags <- function(fit, lags) {
  native <- fit$native
  usual <- min(if (native$arma[5] > 1) 2 * native$arma[5] else 10, round(length(native$x) / 5))
  lags <- lags %||% max(usual, sum(native$arma[1:4]) + 3)
  if (lags >= native$nobs) {
    refuse("There are only ", native$nobs, " residuals, which are too few for ", lags, " lags.")
  }
  lags
}

ljung_box_table <- function(fit, lags = NULL) {
  lags <- checked_lags(fit, lags)
  spent <- sum(fit$native$arma[1:4])
  if (lags <= spent) refuse_input("`lags` must exceed the ", spent, " AR and MA coefficients.")
  values <- innovations(fit)
  correlations <- stats::acf(values, lags, plot = FALSE, na.action = na.pass)$acf[-1]
  if (anyNA(correlations)) {
    refuse("At some lag no two periods both have a residual, so there is no test.")
  }
  n <- lengths_by_pairs(values, lags)
  q <- sum(n * (n + 2) / (n - seq_len(lags)) * correlations^2)
  # Box.test takes its p-value from 1, and so gives 0 for any below 1e-16.
  df <- as.integer(lags - spent)
  p_value <- pchisq(q, df, lower.tail = FALSE)
  new_table(lags = as.integer(lags), statistic = q, df = df, p_value = p_value)
}

autocorrelation_table <- function(fit, level, lags = NULL) {
  lags <- checked_lags(fit, lags)
  values <- innovations(fit)
  by <- function(method) c(method(values, lags, plot = FALSE, na.action = na.pass)$acf)
  new_table(
    lag = seq_len(lags), autocorrelation = by(stats::acf)[-1],
    partial_autocorrelation = by(stats::pacf),
    bound = qnorm((1 + level) / 2) / sqrt(lengths_by_pairs(values, lags))
  )
}

# ---- Forecasts ----

# The period of each new row, and what its regressors add. Rows without times follow the series.
new_periods <- function(fit, newdata, time, h = nrow(newdata)) {
  series <- fit$own$series
  steps <- if (is.null(time)) length(series$y) + seq_len(h) else steps_of_times(series$clock, time)
  if (max(steps, 0, na.rm = TRUE) > length(series$y) + 1e5) {
    refuse("A forecast can reach at most 100,000 periods ahead.")
  }
  slopes <- colnames(series$x)
  x <- if (length(slopes)) linear_design(fit, newdata)$x[, slopes, drop = FALSE]
  if (any(is.infinite(x))) refuse("A term is infinite in `newdata`, as log(0) would be.")
  list(steps = steps, added = if (length(slopes)) c(x %*% fit$estimate[slopes]) else 0)
}

# On any Box-Cox scale, with every regressor at zero. Thus no row needs those of earlier periods.
bare_forecasts <- function(fit, h) {
  x <- fit$own$series$x
  zeros <- if (length(x)) matrix(0, h, ncol(x), dimnames = list(NULL, colnames(x)))
  found <- without_warning(
    "not invertible", forecast::forecast(fit$native, h, level = 95, xreg = zeros, lambda = NULL)
  )
  list(mean = c(found$mean), error = (c(found$upper) - c(found$mean)) / qnorm(0.975))
}

arima_forecast <- function(fit, data, newdata = NULL, level, h = nrow(newdata), time = NULL,
                           bias_adjust = FALSE) {
  native <- fit$native
  new <- new_periods(fit, newdata, time, h)
  ahead <- as.integer(new$steps - length(native$x))
  if (!isTRUE(all(ahead > 0))) {
    last <- times_of_steps(fit$own$series$clock, length(native$x))
    refuse(
      "Every row of `newdata` needs a time after ", format(last), ", where the series ends. ",
      "predict() gives the fitted values of earlier ones."
    )
  }
  bare <- bare_forecasts(fit, max(ahead))
  errors <- bare$error[ahead] + 0 * new$added
  table <- with_limits(bare$mean[ahead] + new$added, errors, qnorm((1 + level) / 2))
  if (length(native$lambda)) {
    table <- new_table(
      estimate = on_own_scale(table$estimate, native, bias_adjust, errors^2),
      lapply(table[c("conf_low", "conf_high")], on_own_scale, native)
    )
    if (anyNA(table[!is.na(errors), ])) {
      warn("Under this `box_cox`, some forecasts or limits have no value on the outcome's scale.")
    }
  }
  time <- time %||% times_of_steps(fit$own$series$clock, new$steps)
  new_table(time = whole_if_counted(time, fit$own$series$clock), horizon = ahead, table)
}

# Each row's own regressors, with the prediction of its error term from the periods before it.
arima_predict <- function(fit, data, newdata = NULL, time = NULL) {
  if (is.null(newdata)) {
    return(new_table(estimate = arima_augment(fit, data)$fitted))
  }
  native <- fit$native
  new <- new_periods(fit, newdata, time)
  steps <- replace(new$steps, which(new$steps < 1), NA)
  x <- fit$own$series$x
  past <- on_box_cox_scale(native$x, native$lambda)
  if (length(x)) past <- past - c(x %*% fit$estimate[colnames(x)])
  bare <- past[steps] - innovations(fit, steps)
  ahead <- steps - length(past)
  if (length(later <- which(ahead > 0))) {
    bare[later] <- bare_forecasts(fit, max(ahead[later]))$mean[ahead[later]]
  }
  new_table(estimate = on_own_scale(bare + new$added, native))
}
