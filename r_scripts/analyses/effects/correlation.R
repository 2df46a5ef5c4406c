# Pearson's correlations: of columns, and of a linear model's outcome with its predictors.

# A row for each pair of `columns`. With `partial`, the remaining columns are controls too.
correlation_table <- function(data, columns, given = NULL, partial, complete, level) {
  if (complete) data <- data[stats::complete.cases(data), , drop = FALSE]
  pairs <- utils::combn(columns, 2)
  rows <- lapply(seq_len(ncol(pairs)), function(i) {
    report_progress("Correlations", i, ncol(pairs))
    controls <- c(given, if (partial) setdiff(columns, pairs[, i]))
    pair_correlation(stats::na.omit(data[c(pairs[, i], controls)]), level)
  })
  values <- as.data.frame(do.call(rbind, rows))
  values[c("n", "df")] <- lapply(values[c("n", "df")], as.integer)
  new_table(variable = pairs[1, ], other = pairs[2, ], values)
}

# The first two columns, with the rest held constant.
pair_correlation <- function(frame, level) {
  pair <- vapply(frame[1:2], as.numeric, numeric(nrow(frame)))
  controls <- qr(control_matrix(frame[-(1:2)]))
  df <- nrow(frame) - 1 - controls$rank
  if (df < 2) {
    refuse(
      "Only ", nrow(frame), " rows are complete in ", quoted(names(frame)), "; their correlation ",
      "needs at least ", max(controls$rank, 1) + 3, "."
    )
  }
  left <- qr.resid(controls, scale(pair, scale = FALSE))
  for (i in 1:2) require_variation(pair[, i], left[, i], names(frame)[i], names(frame)[-(1:2)])
  zero_order <- cor(pair[, 1], pair[, 2])
  r <- if (controls$rank > 1) cor(left[, 1], left[, 2]) else zero_order
  # cor.test()'s t and Fisher's interval, with one degree of freedom fewer for each control.
  statistic <- sqrt(df) * r / sqrt(1 - r^2)
  limits <- tanh(atanh(r) + c(-1, 1) * qnorm((1 + level) / 2) / sqrt(df - 1))
  c(
    n = nrow(frame), estimate = r, statistic = statistic, df = df,
    p_value = 2 * pt(-abs(statistic), df), conf_low = limits[1], conf_high = limits[2],
    zero_order = zero_order,
    semipartial = if (controls$rank > 1) cor(pair[, 1], left[, 2]) else zero_order
  )
}

# Centred, so that a control far from zero is not taken for the constant.
control_matrix <- function(controls) {
  columns <- lapply(unname(controls), function(values) {
    if (is_categorical(values)) {
      outer(values, unique(values)[-1], "==")
    } else {
      as.numeric(values) - mean(as.numeric(values))
    }
  })
  do.call(cbind, c(list(rep(1, nrow(controls))), columns))
}

require_variation <- function(values, left, name, controls) {
  if (all(values == values[1])) {
    refuse(
      quoted(name), " is ", values[1], " in all ", length(values), " complete rows, so it has no ",
      "correlation. Leave it out."
    )
  }
  if (sum(left^2) <= rounding_floor(values, rep(1, length(values)))) {
    refuse(
      quoted(name), " is a linear combination of ", quoted(controls), ", so nothing is left of it ",
      "when they are held constant. Leave one of them out."
    )
  }
}

# A row for each coefficient. Its t statistic holds both of the adjusted correlations.
predictor_correlations <- function(fit) {
  if (!attr(fit$terms, "intercept")) {
    refuse_input(
      "Correlations are taken about the means, and this model has no intercept. Fit it with one."
    )
  }
  require_a_term(fit)
  problem <- require_residuals(least_squares_problem(fit))
  warn_aliased(fit$estimate, " Such a term has no correlations here.")
  summary <- summary(fit$native)
  t <- summary$coefficients[, "t value"]
  zero_order <- stats::cov.wt(cbind(problem$y, problem$x[, -1]), problem$weights, cor = TRUE)$cor
  slopes <- function(values) with_aliased(values, fit$estimate)[-1]
  sums <- sums_of_squares_table(fit)
  semipartial <- slopes(t * sqrt(sums$mean_sq[2] / sums$sum_sq[3]))
  new_table(
    term = names(fit$estimate)[-1],
    zero_order = slopes(zero_order[1, ]),
    partial = slopes(t / sqrt(t^2 + fit$df)),
    semipartial = semipartial,
    unique_r_squared = semipartial^2,
    p_value = slopes(summary$coefficients[, "Pr(>|t|)"])
  )
}
