# Calibration: whether predicted probabilities agree with observed proportions.

brier_table <- function(scored) {
  require_probabilities(scored)
  prevalence <- mean(scored$observed)
  brier <- mean((scored$score - scored$observed)^2)
  reference <- prevalence * (1 - prevalence)
  if (reference == 0) note("All rows are of one class, so `brier_skill` is undefined.")
  new_table(
    n_obs = nrow(scored), prevalence = prevalence, brier = brier, brier_reference = reference,
    brier_skill = if (reference > 0) 1 - brier / reference else NA_real_
  )
}

# Groups are cut at the distinct quantiles, so equal probabilities stay together and there may be
# fewer groups than were asked for. With no number, each distinct probability is a group.
calibration_groups <- function(scored, groups = NULL) {
  require_probabilities(scored)
  score <- scored$score
  if (!is.null(groups) && groups > length(score)) {
    refuse_input("`groups` is ", groups, ", but there are only ", length(score), " rows.")
  }
  bin <- score
  if (!is.null(groups)) {
    breaks <- sort(unique(quantile(score, seq(0, 1, 1 / groups), names = FALSE)))
    bin <- pmax(1, findInterval(score, breaks, left.open = TRUE))
  }
  group <- match(bin, sort(unique(bin)))
  n <- tabulate(group)
  sorted <- sort(score)
  new_table(
    group = seq_along(n), score_low = sorted[cumsum(n) - n + 1], score_high = sorted[cumsum(n)],
    n = n, n_events = rowsum(scored$observed, group), expected_events = rowsum(score, group)
  )
}

# The confidence intervals are Clopper and Pearson's, as binom.test() gives them.
calibration_table <- function(grouped, level) {
  n <- grouped$n
  events <- grouped$n_events
  new_table(
    grouped, mean_score = grouped$expected_events / n, estimate = events / n,
    conf_low = qbeta((1 - level) / 2, events, n - events + 1),
    conf_high = qbeta((1 + level) / 2, events + 1, n - events)
  )
}

calibration_line <- function(scored, level) {
  require_probabilities(scored)
  require_both_classes(scored)
  rows <- list(y = scored$observed, logit = qlogis(scored$score))
  if (!all(is.finite(rows$logit))) {
    refuse(sum(!is.finite(rows$logit)), " probabilities are 0 or 1, and have no logit.")
  }
  fits <- lapply(c(y ~ offset(logit), y ~ logit), glm, binomial, rows)
  if (anyNA(coef(fits[[2]]))) refuse("All probabilities are equal, so there is no slope.")
  warn_separation("slope", glm_diverging(fits[[2]])[2], FALSE, "Use more rows.")
  found <- rbind(coef(summary(fits[[1]])), coef(summary(fits[[2]]))[2:1, ])
  new_table(
    term = c("intercept", "slope", "joint_intercept"),
    tested_at(found[, 1], found[, 2], level, Inf, c(0, 1, 0))
  )
}

hosmer_lemeshow_table <- function(scored, groups = NULL, in_sample) {
  require_both_classes(scored)
  grouped <- calibration_groups(scored, groups %||% min(10, nrow(scored)))
  if (nrow(grouped) < 3) {
    refuse(
      "The Hosmer-Lemeshow test needs 3 groups, but the ", length(unique(scored$score)),
      " distinct probabilities fall into ", nrow(grouped), ". Read calibration() instead."
    )
  }
  warn_too_many_rows(nrow(scored), is.null(groups))
  observed <- c(grouped$n_events, grouped$n - grouped$n_events)
  expected <- c(grouped$expected_events, grouped$n - grouped$expected_events)
  if (any(expected < 1)) {
    warn(
      sum(expected < 1), " of the ", length(expected), " expected counts are below 1, where the ",
      "chi-square approximation is poor. Fewer `groups` would be safer."
    )
  }
  statistic <- sum(((observed - expected)^2 / expected)[observed != expected])
  df <- nrow(grouped) - if (in_sample) 2 else 0
  new_table(
    statistic = statistic, df = df, p_value = pchisq(statistic, df, lower.tail = FALSE),
    n_groups = nrow(grouped)
  )
}

warn_too_many_rows <- function(n, default_groups) {
  if (n > 25000) {
    warn(
      "Above 25,000 rows the Hosmer-Lemeshow test rejects even a negligible miscalibration. ",
      "Judge by calibration() instead."
    )
  } else if (n > 1000 && default_groups) {
    warn(
      "Above 1,000 rows the Hosmer-Lemeshow test in ten groups finds departures too small to ",
      "matter. Ask for more `groups`, and see calibration() for their size."
    )
  }
}

# The sum of squares minus its expectation is the sum of (1 - 2p)(y - p). Estimating `fit` from the
# same rows takes away the part of 1 - 2p that the design explains; without a fit nothing goes.
le_cessie_table <- function(scored, fit = NULL) {
  require_both_classes(scored)
  p <- scored$score
  w <- p * (1 - p)
  unexplained <- 1 - 2 * p
  if (!is.null(fit)) {
    at <- match(scored$row, used_rows(fit))
    x <- model.matrix(fit$native)[at, !is.na(fit$estimate), drop = FALSE]
    # The factor is 1 under the logit link.
    x <- x * fit$family$mu.eta(predict(fit$native)[at]) / w
    unexplained <- stats::lm.wfit(x, unexplained, w)$residuals
  }
  variance <- sum(w * unexplained^2)
  if (variance <= 1e-14 * sum(w) || sum(w) < 1e-6) {
    refuse(
      "The le Cessie-van Houwelingen test is undefined here: its statistic cannot vary, as when ",
      "the model has a coefficient for every distinct probability, or separates the classes."
    )
  }
  sum_sq <- sum((scored$observed - p)^2)
  z <- (sum_sq - sum(w)) / sqrt(variance)
  new_table(
    sum_sq = sum_sq, expected_sum_sq = sum(w), std_error = sqrt(variance),
    statistic = z, p_value = 2 * pnorm(-abs(z))
  )
}
