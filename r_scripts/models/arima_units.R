# Where R's ARIMA fit depends on the units or the origin of the data, a fit in standard units.
#
# stats::arima takes its Hessian in steps of 0.001, whatever a coefficient's size. It also starts a
# differenced series from zero, give or take 1,000 standard deviations of an innovation.

best_arima <- function(by, series) {
  rough <- rough_fit(by, series, differences_asked(by))
  delayedAssign("raw", attempted(eval(by, list(series = series))))
  # Least squares foretells most faults, so that one fit is usually enough.
  is_suspect <- length(arima_faults(rough, by, series)) > 0
  if (!repairing() || !is_suspect && is_sound_arima(raw$value, by, series)) {
    return(unless_failed(raw))
  }
  # A slight fault does not mislead a search, which then need not be repeated.
  has_orders <- is_search(by) && !is_suspect && is_sound_arima(raw$value, by, series, slack = 25)
  again <- if (has_orders) call_with_orders(raw$value) else by
  native <- unless_failed(attempted(in_standard_units(again, series)))
  faults <- arima_faults(precision_of(native), by, series)
  if (!length(faults)) faults <- fault_of_attempt(raw, native)
  if (!length(faults)) {
    return(as_attempted(raw))
  }
  last <- length(faults)
  faults[last] <- paste(faults[last], "The model was fitted in standard units, and converted back.")
  warn_repairs(faults)
  native
}

differences_asked <- function(by) c(eval(by$order)[2] %||% 0, eval(by$seasonal)[2] %||% 0)

is_sound_arima <- function(native, by, series, ...) {
  # A search discards any model that lacks a standard error, as a drift in tiny units may.
  could_drift <- is_search(by) && sum(native$arma[6:7]) == 1
  isTRUE(native$code == 0) && !length(arima_faults(precision_of(native), by, series, ...)) &&
    !(could_drift && sqrt(native$sigma2) < 0.003 * length(native$model$Delta))
}

fault_of_attempt <- function(raw, native) {
  if (!isTRUE(raw$value$code == 0)) {
    fault <- raw$failure %||% "stopped before it had converged"
    repair_note("arima-optimizer", "R's default call ", fault, ".")
  } else if (!identical(model_chosen(raw$value), model_chosen(native))) {
    repair_note("arima-units", "R's search chooses another model for data in these units.")
  }
}

model_chosen <- function(native) c(native$arma, names(native$coef))

unless_failed <- function(attempt) {
  if (length(attempt$error)) refuse("The fit ", attempt$failure, ". Use a simpler model.")
  as_attempted(attempt)
}

on_box_cox_scale <- function(y, lambda) {
  if (is.null(lambda)) c(y) else c(forecast::BoxCox(y, lambda))
}

asks_for_mean <- function(by, series) series$has_mean && !isFALSE(by$include.mean %||% by$allowmean)

least_squares_columns <- function(by, series, differences) {
  has_mean <- asks_for_mean(by, series) && !sum(differences)
  cbind(
    matrix(0, length(series$y), 0), "(Intercept)" = if (has_mean) 1,
    drift = if (isTRUE(by$include.drift)) seq_along(series$y), series$x
  )
}

# By least squares on the differences. It has the fields of `precision_of`, and its columns `x`.
rough_fit <- function(by, series, differences) {
  y <- on_box_cox_scale(series$y, eval(by$lambda))
  x <- least_squares_columns(by, series, differences)
  rows <- na.omit(differenced(cbind(y, x), differences, frequency(series$y)))
  if (nrow(rows) < 2) refuse("Too few of the series' values have neighbours to take differences.")
  changes <- rows[, -1, drop = FALSE]
  what <- if (sum(differences)) "arima after differencing" else "arima"
  if (isTRUE(by$include.drift)) what <- paste(what, "with drift=True, which adds a trend in time")
  if (ncol(x)) require_estimable(changes, what)
  found <- lm.fit(changes, rows[, 1])
  left <- found$residuals - mean(found$residuals)
  require_residuals(list(y = rows[, 1], weights = rep(1, nrow(rows)), residuals = left))
  sigma <- sqrt(mean(found$residuals^2))
  starts <- seq_len(sum(differences * c(1, frequency(series$y))))
  list(
    n = nrow(rows), sigma = sigma, errors = if (ncol(x)) sigma / svd(changes, 0, 0)$d,
    starts = y[starts] - x[starts, , drop = FALSE] %*% found$coefficients, x = changes
  )
}

# `errors` are the standard errors along the principal axes of the regression's coefficients, and
# `starts` the regression's error terms in the periods that differencing uses up.
precision_of <- function(native) {
  own <- which(seq_along(native$coef) > sum(native$arma[1:4]) & native$mask)
  variances <- if (length(own)) eigen(native$var.coef[own, own], TRUE, TRUE)$values
  list(
    n = native$nobs, sigma = sqrt(native$sigma2), errors = sqrt(abs(variances %||% numeric())),
    starts = error_terms(native)[seq_along(native$model$Delta)]
  )
}

error_terms <- function(native) {
  x <- native$xreg %||% matrix(0, length(native$x), 0)
  on_box_cox_scale(native$x, native$lambda) - c(x %*% native$coef[colnames(x)])
}

# Each limit is where a standard error or sigma would be off by one or two parts in 1,000.
arima_faults <- function(precision, by, series, slack = 1) {
  with_step <- 1e-6 / (precision$n * precision$errors^2)
  with_start <- 1e-6 * sum(precision$starts^2, na.rm = TRUE) / (precision$n * precision$sigma^2)
  # auto.arima also takes a series of tiny values for a constant one.
  size <- max(is_search(by), abs(on_box_cox_scale(series$y, eval(by$lambda))), na.rm = TRUE)
  is_rounded <- any(precision$n * precision$errors > 1e7) || size > 1e7 * precision$sigma
  c(
    if (isTRUE(any(with_step > 2e-3 * slack, is_rounded))) {
      repair_note(
        "arima-units", "R's standard errors are inaccurate for data in these units, because it ",
        "takes the likelihood's curvature in steps of a fixed size."
      )
    },
    if (isTRUE(with_start > 4e-3 * slack)) {
      repair_note(
        "arima-level", "R's fit changes with the level of this series, which differencing should ",
        "remove, because it assumes that the series starts near zero."
      )
    }
  )
}

in_standard_units <- function(by, series) {
  y <- on_box_cox_scale(series$y, eval(by$lambda))
  period <- frequency(series$y)
  differences <- differences_asked(by)
  if (is_search(by)) {
    differences <- chosen_differences(ts(c(scale(y)), frequency = period), series$x)
    by[c("d", "D")] <- differences
  }
  rough <- rough_fit(by, series, differences)
  # A search also tries models without the intercept, for which the origin matters.
  is_shifted <- sum(differences) > 0 || asks_for_mean(by, series) && !is_search(by)
  units <- list(origin = y[1] * is_shifted, origins = series$x[1, ] * is_shifted)
  units$scale <- rough$sigma / max(10, isTRUE(by$include.drift) * length(y) / 10)
  working <- replace(series, "y", list(ts((y - units$origin) / units$scale, frequency = period)))
  if (length(series$x)) {
    shifted <- sweep(series$x, 2, units$origins)
    units$basis <- orthogonal_basis(na.omit(differenced(shifted, differences, period)))
    working$x[] <- shifted %*% units$basis
  }
  lambda <- eval(by$lambda)
  by$lambda <- NULL
  by$optim.control <- by$optim.control %||% list(maxit = 1000)
  # The starting values of R's default method may not be stationary, and then it stops.
  native <- tryCatch(
    eval(by, list(series = working)),
    error = function(e) eval(`[[<-`(by, "method", "ML"), list(series = working))
  )
  in_own_units(native, series, units, lambda)
}

# By auto.arima's own tests, without its search.
chosen_differences <- function(y, x) {
  found <- forecast::auto.arima(
    y, max.p = 0, max.q = 0, max.P = 0, max.Q = 0, xreg = if (length(x)) scale(x)
  )
  found$arma[6:7]
}

# forecast's object, as a sound fit to the series itself would be.
in_own_units <- function(native, series, units, lambda) {
  terms <- names(native$coef)
  slopes <- match(colnames(series$x), terms)
  is_mean <- terms == "intercept"
  map <- diag(ifelse(seq_along(terms) > sum(native$arma[1:4]), units$scale, 1), length(terms))
  if (length(slopes)) {
    map[slopes, slopes] <- units$basis * units$scale
    map[is_mean, slopes] <- -units$origins %*% map[slopes, slopes]
    native$xreg[, terms[slopes]] <- series$x
  }
  native$coef[] <- map %*% native$coef + is_mean * units$origin
  native$var.coef[] <- map %*% matrix(native$var.coef, length(terms)) %*% t(map)
  native$residuals <- replace(native$residuals * units$scale, starting_periods(native), 0)
  native$sigma2 <- sum(native$residuals^2, na.rm = TRUE) / (native$nobs - length(terms))
  # The state ends in the last error terms, from which the differences are summed.
  is_level <- rev(seq_along(native$model$a)) <= length(native$model$Delta)
  level <- units$origin - sum(units$origins * native$coef[slopes])
  native$model$a <- native$model$a * units$scale + is_level * level
  change <- native$nobs * log(units$scale)
  native$loglik <- native$loglik - change
  for (name in c("aic", "aicc", "bic")) native[[name]] <- native[[name]] + 2 * change
  native$x <- series$y
  native$lambda <- if (length(lambda)) structure(lambda, biasadj = FALSE)
  native$fitted <- NULL
  native
}
