# Leverage, influence and outliers, through stats.

# R leaves rows of weight zero out of these measures.
influence_measures <- function(fit) {
  if (!fit$rank) refuse_input("The model has no coefficient for a row to influence.")
  require_spare_rows(fit, 2)
  is_gaussian <- family(fit)$family == "gaussian"
  if (is_gaussian) require_residuals(least_squares_problem(fit))
  kept <- row_weights(fit) > 0
  if (!all(kept)) note("The ", sum(!kept), " rows of weight zero have no measures of influence.")
  deletions <- stats::influence(fit, do.coef = FALSE)
  measures <- new_table(
    row = used_rows(fit)[kept],
    leverage = deletions$hat,
    std_residual = rstandard(fit, deletions),
    student_residual = rstudent(fit, deletions),
    cooks_distance = cooks.distance(fit, deletions),
    dffits = dffits(fit, deletions)
  )
  alone <- measures$leverage == 1
  measures[alone, -(1:2)] <- NA
  if (any(alone)) {
    note(
      "The fit passes through the rows of leverage 1 whatever their outcome, so they have no ",
      "studentized residual, Cook's distance or DFFITS. Counted from 1: ",
      quoted(measures$row[alone]), "."
    )
  }
  if (is_gaussian) measures <- with_unbounded_rows(measures, deletions$sigma / stats::sigma(fit))
  if (anyNA(measures[!alone, ])) {
    note("R's one-step approximation leaves no scale without some rows, hence their gaps.")
  }
  measures
}

# Where one row alone is off an exact fit, the scale without it is a rounding error, and often
# NaN. R then gives the plainest of outliers no studentized residual.
with_unbounded_rows <- function(measures, scale_left) {
  exact <- measures$leverage < 1 & (is.na(scale_left) | scale_left < 1e-6)
  if (any(exact) && repairing()) {
    note_repair(
      "unproven",
      "the model fits exactly but for row ", quoted(measures$row[exact]), " (counted from 1), ",
      "whose DFFITS and externally studentized residual are infinite."
    )
    measures[exact, c("student_residual", "dffits")] <- Inf * measures$std_residual[exact]
  }
  measures
}

# The usual rules of thumb, for p coefficients and n rows.
influence_cutoffs <- function(measures, p) {
  n <- nrow(measures)
  measure <- c("leverage", "std_residual", "cooks_distance", "dffits")
  cutoff <- c(2 * p / n, 2, 4 / n, 2 * sqrt(p / n))
  sizes <- abs(measures[measure])
  new_table(
    measure = measure,
    rule = c("2 p / n", "2", "4 / n", "2 sqrt(p / n)"),
    cutoff = cutoff,
    n = mapply(function(size, limit) sum(size > limit, na.rm = TRUE), sizes, cutoff),
    largest = vapply(sizes, max, 0, na.rm = TRUE)
  )
}

influence_rows <- function(measures, p, n) {
  cutoffs <- influence_cutoffs(measures, p)
  beyond <- Map(function(size, limit) abs(size) > limit, measures[cutoffs$measure], cutoffs$cutoff)
  flags <- list(
    high_leverage = beyond$leverage,
    large_residual = beyond$std_residual,
    influential = beyond$cooks_distance | beyond$dffits | measures$leverage == 1
  )
  with_gaps(c(measures[-1], flags), measures$row, n)
}

# Without a row of leverage 1 some coefficient has no estimate, where R has a change of zero.
dfbeta_rows <- function(fit, measures, n) {
  deletions <- stats::influence(fit)
  by_line <- function(values) {
    values[measures$leverage == 1, ] <- NA
    t(values[match(seq_len(n), measures$row), , drop = FALSE])
  }
  changes <- dfbeta(fit, deletions)
  new_table(
    term = rep(colnames(changes), n), dfbeta = by_line(changes),
    dfbetas = by_line(dfbetas(fit, deletions))
  )
}

# The points of plot.lm()'s first two panels, with its smoother and its line through the quartiles.
residual_plot_points <- function(fit, measures, n) {
  kept <- row_weights(fit) > 0
  is_glm <- inherits(fit, "glm")
  x <- unname(if (is_glm) fit$linear.predictors else fitted(fit))[kept]
  residual <- unname(residuals(fit, "pearson"))[kept]
  quantile <- stats::qqnorm(measures$std_residual, plot.it = FALSE)$x
  quartiles <- stats::quantile(measures$std_residual, c(0.25, 0.75), names = FALSE, na.rm = TRUE)
  points <- list(
    linear_predictor = x,
    pearson_residual = residual,
    # Robustness steps would take the rarer of a binary outcome's values for outliers.
    smooth = smooth_by_row(x, residual, iter = if (is_glm) 0 else 3),
    std_residual = measures$std_residual,
    normal_quantile = quantile,
    quartile_line = mean(quartiles) + quantile * diff(quartiles) / (2 * qnorm(0.75))
  )
  with_gaps(points, measures$row, n)
}

# car::outlierTest()'s numbers, from the residuals of influence_measures().
outlier_table <- function(fit, alpha) {
  measures <- influence_measures(fit)
  residual <- measures$student_residual
  df <- if (model$facts(fit)$class == "glm") Inf else fit$df.residual - 1
  p_value <- 2 * pt(-abs(residual), df)
  adjusted <- stats::p.adjust(p_value, "bonferroni")
  listed <- order(-abs(residual))[seq_len(max(sum(adjusted <= alpha, na.rm = TRUE), 1))]
  new_table(
    row = measures$row[listed],
    student_residual = residual[listed],
    p_value = p_value[listed],
    p_bonferroni = adjusted[listed],
    outlier = adjusted[listed] <= alpha
  )
}
