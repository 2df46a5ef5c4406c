# Plain R's answers for the cases of series.py. `emit` gives them to the test.

# The call that arima's docstring names.
plain_arima <- function(y, x, order, seasonal = c(0, 0, 0), period = 1, drift = FALSE,
                        box_cox = NULL) {
  y <- ts(y, frequency = period)
  if (identical(order, "auto")) {
    return(forecast::auto.arima(y, xreg = x))
  }
  forecast::Arima(y, order, seasonal, x, include.drift = drift, lambda = box_cox)
}

# Generalized least squares on the differences, with the ARMA covariance written out in full. It
# has no Kalman filter and no starting value. `at` has the AR and MA coefficients, then the others.
exact_likelihood <- function(y, x, arma) {
  seen <- which(stats::complete.cases(y, x))
  sums <- diag(length(y))
  for (lag in rep(c(1, arma[5]), arma[6:7])) {
    sums <- apply(sums, 2, stats::filter, c(rep(0, lag - 1), 1), "recursive")
  }
  used <- arma[6] + arma[5] * arma[7]
  starts <- qr(sums[seen, seq_len(used), drop = FALSE])
  contrasts <- t(qr.Q(starts, complete = TRUE)[, used + seq_len(length(seen) - used)])
  sums <- contrasts %*% sums[seen, ]
  shift <- function(values) if (used) values - rep(values[1, ], each = nrow(values)) else values
  y <- contrasts %*% shift(cbind(y[seen]))
  x <- contrasts %*% shift(x[seen, , drop = FALSE])
  part <- rep(1:4, arma[1:4])
  function(at) {
    product <- function(own, seasonal, sign) {
      spread <- c(rbind(matrix(0, arma[5] - 1, sum(part == seasonal)), at[which(part == seasonal)]))
      sign * convolve(c(1, sign * at[which(part == own)]), rev(c(1, sign * spread)), type = "o")[-1]
    }
    correlations <- ARMAacf(c(product(1, 3, -1), 0), c(product(2, 4, 1), 0), ncol(sums) - 1)
    root <- t(chol(sums %*% toeplitz(correlations) %*% t(sums)))
    errors <- forwardsolve(root, y - x %*% at[seq_along(at) > length(part)])
    -length(y) / 2 * log(sum(errors^2)) - sum(log(diag(root)))
  }
}

# From `found`, the table under test: one step of Newton's method, and the standard errors there.
exact_table <- function(y, x, found, arma) {
  height <- exact_likelihood(y, x, arma)
  root <- t(chol(found$covariance))
  in_errors <- function(z) -height(found$estimate + c(root %*% z))
  zero <- 0 * found$estimate
  curvature <- optimHess(zero, in_errors, control = list(ndeps = zero + 0.005))
  slope <- apply(diag(length(zero)) / 100, 1, function(z) 50 * (in_errors(z) - in_errors(-z)))
  list(
    distance = solve(curvature, slope),
    errors = sqrt(diag(root %*% solve(curvature, t(root))))
  )
}

answer <- function(name, terms, options, future, ours) {
  rows <- read.csv(paste0(name, ".csv"), stringsAsFactors = TRUE)
  rows <- rows[match(seq_len(max(rows$t)), rows$t), ]
  frame <- model.frame(reformulate(terms), rows, na.action = na.pass)
  all <- model.matrix(terms(frame), frame)[, -1, drop = FALSE]
  past <- seq_len(nrow(rows) - future)
  missing <- which(is.na(rows$y + rowSums(all)))
  all[missing, ] <- NA
  x <- if (ncol(all)) all[past, , drop = FALSE]
  y <- replace(rows$y[past], missing, NA)
  fit <- try(do.call(plain_arima, c(list(y, x), options)), silent = TRUE)
  give <- function(key, values) if (length(values)) emit(paste(name, key), values)
  if (!inherits(fit, "try-error")) {
    give("coefficients", c(coef(fit), suppressWarnings(sqrt(diag(as.matrix(fit$var.coef))))))
    give("glance", unlist(fit[c("sigma2", "loglik", "aic", "aicc", "bic")]))
    new <- if (ncol(all)) all[-past, , drop = FALSE]
    fit$call$xreg <- NULL # predict() would look it up again by name.
    ahead <- forecast::forecast(fit, future, level = 90, xreg = new)
    give("forecast", c(ahead$mean, ahead$lower, ahead$upper))
    test <- Box.test(residuals(fit), 12, "Ljung-Box", sum(fit$arma[1:4]))
    give("ljung_box", c(test$statistic, test$parameter))
    give("augment", c(fitted(fit), residuals(fit))[!is.na(y)])
  }
  if (length(ours)) {
    if (length(options$box_cox)) y <- log(y)
    x <- cbind(if (ours$has_mean) 1, if (ours$has_drift) past, all[past, , drop = FALSE])
    ours$covariance <- matrix(ours$covariance, length(ours$estimate))
    exact <- exact_table(y, x, ours, ours$arma)
    give("distance", exact$distance)
    give("errors", exact$errors)
  }
}
