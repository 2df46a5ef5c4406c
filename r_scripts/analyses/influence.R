# Leverage, influence and outliers, through stats and car::outlierTest.

require_deletable_rows <- function(fit) {
  if (!fit$rank) refuse("The model has no coefficient for a row to influence.", kind = "input")
  require_spare_rows(fit, 2)
  if (!inherits(fit, "glm") || family(fit)$family == "gaussian") {
    require_residuals(least_squares_problem(fit))
  }
}

# R leaves rows of weight zero out of these measures.
influence_measures <- function(fit) {
  require_deletable_rows(fit)
  kept <- case_weights(fit) > 0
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
  if (anyNA(measures[!alone, ])) {
    note("Without one of its rows the model fits exactly, so that row's measures are undefined.")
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

# The points of plot.lm()'s first two panels, with its smoother and its line through the quartiles.
residual_plot_points <- function(fit, measures, n) {
  kept <- case_weights(fit) > 0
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

outlier_table <- function(fit, alpha) {
  require_deletable_rows(fit)
  rows <- used_rows(fit)[case_weights(fit) > 0]
  test <- car::outlierTest(fit, cutoff = alpha, n.max = Inf, labels = rows)
  new_table(
    row = as.integer(names(test$rstudent)),
    student_residual = test$rstudent,
    p_value = test$p,
    p_bonferroni = pmin(test$bonf.p, 1),
    outlier = test$signif
  )
}
