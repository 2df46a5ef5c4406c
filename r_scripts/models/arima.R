# Regression with ARIMA errors, through forecast::Arima and forecast::auto.arima.

# ---- Fitting ----

# `call` makes the series. Its argument `by` is forecast's call, which reads that as `series`.
fit_arima <- function(call) {
  by <- call$by
  series <- as_called(`[[<-`(call, "by", NULL))
  require_arima_series(by, series)
  native <- best_arima(by, series)
  if (!all(native$mask) || !isTRUE(native$sigma2 > 0)) {
    refuse("The differences of the series are constant, so it has no random part to model.")
  }
  native$series <- names(series$frame)[1]
  native$call$xreg <- NULL # predict() would look it up again by name.
  estimate <- arima_estimates(native)
  if (is_search(by)) call$by <- call_with_orders(native) # Refits keep what was chosen.
  new_fit(
    native, series$frame, attr(series$frame, "terms"), estimate,
    matrix(native$var.coef, length(estimate), dimnames = rep(list(names(estimate)), 2)), Inf,
    contrasts = series$contrasts, compared_given = given_differences(native),
    verdict = list(settled = native$code == 0), call = call,
    own = list(series = series, starts = starting_periods(native), is_chosen = is_search(by))
  )
}

is_search <- function(by) is.null(by$order)

arima_estimates <- function(native) {
  stats::setNames(native$coef, sub("^intercept$", "(Intercept)", names(native$coef)))
}

# A table `of_ratios` is about to be exponentiated.
arima_table <- function(native, level, of_ratios = FALSE) {
  table <- wald_table(arima_estimates(native), root_or_nan(diag(as.matrix(native$var.coef))), level)
  if (of_ratios && length(process <- seq_len(sum(native$arma[1:4])))) {
    note("AR and MA coefficients give no ratios, and are blank where the others are exponentiated.")
    table[process, c("estimate", "conf_low", "conf_high")] <- NA
  }
  table
}

arima_coefficients <- function(fit, level, ...) arima_table(fit$native, level, ...)

require_arima_series <- function(by, series) {
  taken <- grep("^(s?(ar|ma)\\d+|intercept|drift)$", colnames(series$x), value = TRUE)
  if (length(taken)) {
    refuse(quoted(taken), " is R's name for one of this model's own coefficients. Rename it.")
  }
  if (length(by$lambda) && any(series$y <= 0, na.rm = TRUE)) {
    refuse("`box_cox` needs an outcome above zero, and it falls to ", min(series$frame[[1]]), ".")
  }
  orders <- rbind(eval(by$order) %||% c(0, 0, 0), eval(by$seasonal) %||% 0)
  left <- nrow(series$frame) - sum(orders[, 2] * c(1, frequency(series$y)))
  count <- sum(orders[, -2]) + ncol(least_squares_columns(by, series, orders[, 2]))
  if (left < count + 3) {
    refuse(
      "The series is too short: this model needs ", count + 3, " values after any differencing, ",
      "and has ", max(left, 0), ". Use a simpler model, or more periods."
    )
  }
}

# The likelihood is that of the differences, on the Box-Cox scale. Without either it is the
# outcome's own, and compares with that of lm or gls.
given_differences <- function(native) {
  value <- c(native$model$Delta, lambda = native$lambda)
  refusal <- paste(
    "Likelihoods can be compared only between fits with the same differences and the same",
    "`box_cox`: otherwise the outcome's unit decides which is best. Give each fit such an `order`,",
    "and choose the differences by kpss_test()."
  )
  likelihood_given(if (length(value)) value, refusal)
}

# The periods that differencing uses up, of which nothing can be predicted. They are the first ones
# unless some of those are missing: then they are the first to tell of each unknown starting value.
starting_periods <- function(native) {
  size <- length(native$model$Delta)
  seen <- which(!is.na(native$x))
  if (all(seq_len(size) %in% seen)) {
    return(seq_len(size))
  }
  later <- matrix(0, length(native$x) - size, size)
  later <- stats::filter(later, native$model$Delta, "recursive", init = diag(size)[size:1, ])
  paths <- qr(t(rbind(diag(size), later)[seen, ]))
  if (paths$rank < size) {
    refuse(
      "Some season has no value in any cycle, so seasonal differences cannot be taken. Number the ",
      "periods that occur in a new `time`, and count only those in `period`."
    )
  }
  seen[paths$pivot[seq_len(size)]]
}

# The call that fits this model without a search.
call_with_orders <- function(native, ...) {
  bquote(splice = TRUE, forecast::Arima(
    series$y, order = .(native$arma[c(1, 6, 2)]), seasonal = .(native$arma[c(3, 7, 4)]),
    xreg = series$x, include.mean = .("intercept" %in% names(native$coef)),
    include.drift = .("drift" %in% names(native$coef)), lambda = .(c(native$lambda)), ..(list(...))
  ))
}

tight_arima <- function(fit) {
  refit(fit, by = call_with_orders(fit$native, optim.control = list(reltol = 1e-14, maxit = 1000)))
}

# ---- Cautions ----

describe_arima <- function(fit, data) {
  native <- fit$native
  if (!fit$verdict$settled) {
    doubt("unconverged", "The fit did not converge. Use lower orders, or another difference.")
  } else if (!is_clearly_stationary(native$model)) {
    doubt(
      "boundary", "The AR part is all but non-stationary, and there R's likelihood leaves out the ",
      "first periods and is not valid. Take another difference, or add a trend."
    )
  } else if (!isTRUE(all(diag(fit$covariance) > 0))) {
    doubt(
      "boundary", "The likelihood has no clear maximum, so some standard errors are missing and ",
      "the others are not valid. Use lower orders, or another difference."
    )
  }
  warn_unit_roots(native)
  warn_missing_periods(fit$own$series)
  warn_short_cycle(fit$own$series)
  if (sum(native$arma[6:7]) == 1 && !"drift" %in% names(native$coef)) warn_no_drift(fit)
  is_monthly <- fit$own$series$clock$by_month && fit$own$series$clock$step < 12
  if (fit$own$is_chosen && is.null(fit$call$period) && is_monthly) {
    warn(
      "No seasonal model was tried, because `period` is not given. Pass period=",
      round(12 / fit$own$series$clock$step), " for a yearly cycle, or period=1 for none."
    )
  }
  describe_fit(fit, data)
}

# stats::arima skips any period whose variance is 10,000 times that of an innovation.
is_clearly_stationary <- function(process) {
  variance <- makeARIMA(process$phi, process$theta, numeric())$Pn[1]
  isTRUE(variance > 0 && variance < 1e4)
}

warn_unit_roots <- function(native) {
  part <- rep(c("AR", "MA", "seasonal AR", "seasonal MA"), native$arma[1:4])
  for (name in unique(part)) {
    is_ar <- endsWith(name, "AR")
    roots <- polyroot(c(1, native$coef[which(part == name)] * if (is_ar) -1 else 1))
    if (min(Mod(roots), Inf) < 1.005) {
      warn(
        "The ", name, " part has a root on or near the unit circle, where its standard errors are ",
        "not valid. The series may need one difference ", if (is_ar) "more." else "fewer."
      )
    }
  }
}

warn_missing_periods <- function(series) {
  count <- sum(is.na(series$y))
  if (count > length(series$y) / 2) {
    warn(
      count, " of the ", length(series$y), " periods have no value. If the rows are meant to be ",
      "consecutive periods, number them in a new `time`, or sort them and leave `time` out."
    )
  }
}

# As where `period` counts the working days of a week, or the opening hours of a day.
warn_short_cycle <- function(series) {
  period <- frequency(series$y)
  for (cycle in c(7, 12, 24, 48, 96, 168)) {
    may_be_meant <- period > 1 && cycle > period && length(series$y) > 2 * cycle && anyNA(series$y)
    if (may_be_meant && length(unique(series$steps %% cycle)) == period) {
      warn(
        "Only ", period, " in every ", cycle, " periods have a value, but `period` counts the ",
        "others too, so its lags join different seasons. Pass period=", cycle, ", or sort the ",
        "rows and leave `time` out."
      )
    }
  }
}

# R drops the intercept of a differenced model without a word.
warn_no_drift <- function(fit) {
  residuals <- replace(fit$native$residuals, fit$own$starts, NA)
  z <- mean(residuals, na.rm = TRUE) * sqrt(fit$native$nobs) / sd(residuals, na.rm = TRUE)
  text <- "Differencing removes the intercept, and the model has no drift in its place"
  if (abs(z) > qnorm(0.995)) {
    warn(
      text, ", though the series ", if (z > 0) "rises" else "falls", " steadily. Its forecasts ",
      "will not go on doing so. Pass drift=True with the `order`."
    )
  } else {
    note(text, ".")
  }
}

arima_model <- like(
  linear_model,
  fit = fit_arima, describe = describe_arima, glance = arima_glance, augment = arima_augment,
  coefficients = arima_coefficients, term_tests = arima_term_tests, predict = arima_predict,
  means = NULL, grid = NULL, inflation = NULL,
  reference = like(plain_reference, tighten = tight_arima)
)
