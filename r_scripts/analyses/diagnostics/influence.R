# Leverage, influence and outliers, through stats.

# R leaves rows of weight zero out of these measures.
influence_measures <- function(fit) {
  if (!n_estimable(fit)) refuse_input("The model has no coefficient for a row to influence.")
  require_spare_rows(fit, 2)
  if (family(fit$native)$family == "gaussian") require_residuals(least_squares_problem(fit))
  kept <- fit$weights > 0
  if (!all(kept)) note("The ", sum(!kept), " rows of weight zero have no measures of influence.")
  deletions <- row_deletions(fit, do.coef = FALSE)
  measures <- deletion_measures(fit$native, deletions, used_rows(fit)[kept])
  alone <- measures$leverage == 1
  measures[alone, -(1:2)] <- NA
  if (any(alone)) {
    warn(
      "The fit passes through the rows of leverage 1 whatever their outcome, so they have no ",
      "studentized residual, Cook's distance or DFFITS. Their positions, from 1, are ",
      quoted(measures$row[alone]), ". Look for a level that only one row has."
    )
  }
  # R turns an infinite measure into NaN.
  unbounded <- which(deletions$sigma == 0 & !alone & repairing())
  measures[unbounded, c("student_residual", "dffits")] <- Inf * measures$std_residual[unbounded]
  if (anyNA(measures[!alone, ])) {
    note(
      "Some rows have missing values, because R's one-step approximation gives no residual scale ",
      "without them."
    )
  }
  measures
}

deletion_measures <- function(native, deletions = stats::influence(native, do.coef = FALSE),
                              rows = as.integer(names(deletions$hat))) {
  new_table(
    row = rows, leverage = deletions$hat,
    std_residual = rstandard(native, deletions),
    student_residual = rstudent(native, deletions),
    cooks_distance = cooks.distance(native, deletions),
    dffits = dffits(native, deletions)
  )
}

# R finds the residual scale without a row by a subtraction. If that row holds all but a trace of
# the sum of squares, rounding errors or NaN are left, so the scale is taken from a fit without it.
row_deletions <- function(fit, ...) {
  deletions <- stats::influence(fit$native, ...)
  family <- family(fit$native)
  if (!repairing() || family$family != "gaussian" || family$link != "identity") {
    return(deletions)
  }
  share_left <- deletions$sigma / stats::sigma(fit$native)
  dominant <- which(deletions$hat < 1 & (is.na(share_left) | share_left < 1e-5))
  if (length(dominant)) {
    deletions$sigma[dominant] <- vapply(dominant, scale_without, 0, least_squares_problem(fit))
    warn_repair(
      "dominant-row",
      "row ", quoted(used_rows(fit)[fit$weights > 0][dominant]), " (counted from 1) is so ",
      "far off that R loses the other rows' residual scale. Its studentized residual, DFFITS and ",
      "DFBETAS are from a fit without it, and are infinite if that fit is exact."
    )
  }
  deletions
}

scale_without <- function(row, problem) {
  y <- problem$y[-row]
  weights <- problem$weights[-row]
  rest <- stats::lm.wfit(problem$x[-row, , drop = FALSE], y, weights)
  left <- sum(weights * rest$residuals^2)
  if (left <= rounding_floor(y, weights)) 0 else sqrt(left / df.residual(rest))
}

# For p coefficients and n rows.
rules_of_thumb <- function(p, n) {
  c(leverage = 2 * p / n, std_residual = 2, cooks_distance = 4 / n, dffits = 2 * sqrt(p / n))
}

influence_cutoffs <- function(measures, p) {
  cutoff <- rules_of_thumb(p, nrow(measures))
  sizes <- abs(measures[names(cutoff)])
  new_table(
    measure = names(cutoff),
    rule = c("2 p / n", "2", "4 / n", "2 sqrt(p / n)"),
    cutoff = cutoff,
    n = mapply(function(size, limit) sum(size > limit, na.rm = TRUE), sizes, cutoff),
    largest = vapply(sizes, max, 0, na.rm = TRUE)
  )
}

influence_rows <- function(measures, p, n) {
  cutoff <- rules_of_thumb(p, nrow(measures))
  rows <- lapply(measures[-1], `[`, match(seq_len(n), measures$row))
  beyond <- function(measure) abs(rows[[measure]]) > cutoff[[measure]]
  new_table(
    rows, high_leverage = beyond("leverage"), large_residual = beyond("std_residual"),
    influential = beyond("cooks_distance") | beyond("dffits") | rows$leverage == 1
  )
}

# Without a row of leverage 1 some coefficient has no estimate, where R has a change of zero.
dfbeta_rows <- function(fit, measures, n) {
  deletions <- row_deletions(fit)
  by_line <- function(values) {
    values[measures$leverage == 1, ] <- NA
    t(values[match(seq_len(n), measures$row), , drop = FALSE])
  }
  changes <- dfbeta(fit$native, deletions)
  new_table(
    term = rep(colnames(changes), n), dfbeta = by_line(changes),
    dfbetas = by_line(dfbetas(fit$native, deletions))
  )
}

# The points of plot.lm()'s first two panels, with its smoother and its line through the quartiles.
residual_plot_points <- function(fit, measures, n) {
  kept <- fit$weights > 0
  is_glm <- !is.null(fit$family)
  x <- unname(if (is_glm) predict(fit$native) else fitted(fit$native))[kept]
  residual <- unname(residuals(fit$native, "pearson"))[kept]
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

# car::outlierTest()'s numbers, which for a negative binomial fit are from t, as for a linear one.
outlier_table <- function(native, measures, alpha) {
  residual <- measures$student_residual
  df <- if (class(native)[1] == "glm") Inf else df.residual(native) - 1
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
