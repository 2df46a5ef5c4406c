# Choosing a threshold, and a classifier's measures there.
#
# `points` is a list of `threshold`, `lowest_score` and the counts `tp`, `fp`, `fn` and `tn`.

# The predictive values, F1 and accuracy follow from the two rates by Bayes' rule, so they can be
# had for a population in which the event is rarer or commoner than in the sample.
point_measures <- function(points, prevalence = NULL) {
  events <- points$tp + points$fn
  others <- points$tn + points$fp
  sensitivity <- points$tp / events
  specificity <- points$tn / others
  prevalence <- prevalence %||% (events[1] / (events[1] + others[1]))
  tp <- prevalence * sensitivity
  fn <- prevalence * points$fn / events
  tn <- (1 - prevalence) * specificity
  fp <- (1 - prevalence) * points$fp / others
  list(
    sensitivity = sensitivity, specificity = specificity, youden = sensitivity + specificity - 1,
    prevalence = prevalence, ppv = tp / (tp + fp), npv = tn / (tn + fn),
    f1 = 2 * tp / (2 * tp + fp + fn),
    accuracy = tp + tn, baseline_accuracy = max(prevalence, 1 - prevalence)
  )
}

points_table <- function(points, prevalence = NULL) {
  new_table(points, point_measures(points, prevalence))
}

# The positions of the points that a rule ranks first, the one nearest the corner (0, 1) leading.
# pROC compares with `==`, so there it is rounding that decides between equally good points.
best_points <- function(points, rule, cost = NULL, prevalence = NULL) {
  events <- points$tp[1]
  others <- points$fp[1]
  missed <- points$fn / events
  alarms <- points$fp / others
  prevalence <- prevalence %||% (events / (events + others))
  distance <- missed^2 + alarms^2
  loss <- switch(rule,
    youden = missed + alarms,
    closest_topleft = distance,
    cost = cost * prevalence * missed + (1 - prevalence) * alarms
  )
  tied <- which(loss <= min(loss) * (1 + 1e-14))
  tied[order(round(distance[tied], 14))]
}

# A cost has two readings: a false negative costs that many false positives, or the reverse.
cost_readings <- function(cost) {
  if (is.null(cost)) list(NULL) else as.list(unique(c(cost, 1 / cost)))
}

# One point for each reading, for a resample or a test. pROC's ci.coords() stops at a tie.
chosen_points <- function(points, rule, readings = list(NULL), prevalence = NULL,
                          warn_ties = TRUE) {
  at <- vapply(readings, function(reading) {
    best <- best_points(points, rule, reading, prevalence)
    if (warn_ties && length(best) > 1) {
      warn(
        "The thresholds ", quoted(signif(sort(points$threshold[best]), 6)), " are equally good by ",
        "this rule. The one nearest the corner (0, 1) is given, or the lower of two as near."
      )
    }
    best[1]
  }, 0L)
  lapply(points, `[`, at)
}

threshold_table <- function(curve, rule, cost = NULL, prevalence = NULL) {
  rows <- lapply(cost_readings(cost), function(reading) {
    best <- package_thresholds(curve, rule, reading, prevalence)
    if (length(best) > 1) {
      warn(length(best), " thresholds are equally good by this rule, so each has a row.")
    }
    points <- lapply(roc_points(curve), `[`, best)
    new_table(rule = rule, cost = reading, decisions_table(points, prevalence))
  })
  stack_rows(rows)
}

# The positions on the curve of all that pROC finds equally good.
package_thresholds <- function(curve, rule, cost, prevalence) {
  weights <- c(cost %||% 1, if (is.null(cost)) 0.5 else prevalence %||% mean(curve$response))
  method <- if (rule == "closest_topleft") "closest.topleft" else "youden"
  best <- pROC::coords(curve, "best", best.method = method, best.weights = weights)
  which(curve$thresholds %in% best$threshold)
}

points_at <- function(curve, thresholds) {
  points <- roc_points(curve)
  at <- findInterval(thresholds, points$lowest_score) + 1
  points <- lapply(points, `[`, at)
  points$threshold <- thresholds
  points
}

decisions_table <- function(points, prevalence = NULL) {
  table <- points_table(points, prevalence)
  if (anyNA(table$ppv)) note("No row is predicted to be an event, so `ppv` is undefined.")
  if (anyNA(table$npv)) note("Every row is predicted to be an event, so `npv` is undefined.")
  table
}

# Whether the accuracy exceeds that of always predicting the larger class.
baseline_test <- function(curve, threshold = NULL, level) {
  point <- if (is.null(threshold)) {
    chosen_points(roc_points(curve), "youden")
  } else {
    points_at(curve, threshold)
  }
  n <- length(curve$predictor)
  right <- point$tp + point$tn
  baseline <- max(length(curve$cases), length(curve$controls)) / n
  limits <- stats::binom.test(right, n, conf.level = level)$conf.int
  new_table(
    threshold = point$threshold, n_obs = n, accuracy = right / n,
    conf_low = limits[1], conf_high = limits[2], baseline_accuracy = baseline, statistic = right,
    p_value = stats::binom.test(right, n, baseline, alternative = "greater")$p.value
  )
}
