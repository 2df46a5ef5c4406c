# The table and the plot of the record's `hazards`, which is a test by survival::cox.zph.

hazards_table <- function(tested) {
  table <- tested$table
  new_table(
    term = rownames(table), statistic = table[, 1], df = as.integer(table[, "df"]),
    df_denominator = if ("df_denominator" %in% colnames(table)) table[, "df_denominator"],
    p_value = table[, "p"]
  )
}

# What plot.cox.zph draws for one coefficient.
schoenfeld_points <- function(fit, transform, term) {
  tested <- model$hazards(fit, transform, terms = FALSE)
  at <- match(term, colnames(tested$y))
  if (length(unique(tested$x)) < 5) refuse("There are too few event times to smooth.")
  smooth <- plot(tested[at], plot = FALSE)
  along <- if (transform == "log") log(smooth$x) else smooth$x
  residual <- unname(tested$y[, at])
  smooth <- new_table(
    estimate = smooth$y[, 1], conf_low = pmin(smooth$y[, 2], smooth$y[, 3]),
    conf_high = pmax(smooth$y[, 2], smooth$y[, 3])
  )
  weights <- tested$weights
  if (repairing() && any(abs(weights - 1) > 1e-8)) {
    warn_repair(
      "schoenfeld-weights", "R would scale and smooth the residuals as if each event had a weight ",
      "of 1, which moves the curve off the coefficient. Here they have their weights."
    )
    residual <- fit$estimate[[term]] + (residual - fit$estimate[[term]]) * mean(weights)
    variance <- tested$var[at, at] * mean(weights)
    smooth <- weighted_spline(tested$x, residual, variance, weights, counts_cases(fit), along)
  }
  smooth <- new_table(x = along, smooth)
  list(x = tested$x, time = tested$time, residual = residual, smooth = smooth)
}

# That plot's natural spline at the points `along`, by weighted least squares, within two standard
# errors. Each `y` has this `variance`.
weighted_spline <- function(x, y, variance, weights, are_cases, along) {
  known <- !is.na(y)
  weights <- weights[known]
  places <- c(along, x[known])
  counts <- c(rep(1, length(along)), if (are_cases) round(weights) else 1 * (weights > 0))
  basis <- splines::ns(places, knots = counted_quantile(places, counts, 1:2 / 3), intercept = TRUE)
  rows <- basis[-seq_along(along), ]
  smoother <- solve(crossprod(rows, weights * rows), t(weights * rows))
  smoother <- basis[seq_along(along), ] %*% smoother
  errors <- sqrt(variance * smoother^2 %*% (1 / counts[-seq_along(along)]))
  with_limits(drop(smoother %*% y[known]), drop(errors), 2)[c("estimate", "conf_low", "conf_high")]
}
