# The stratified bootstrap of a ROC curve, on the resamples that pROC draws.

# The resamples of a million scores would not fit in memory, so what is kept of each is the state
# of the generator before it was drawn.
roc_resamples <- function(scored, n) {
  require_class_sizes(scored$observed, 2, "The bootstrap")
  distinct <- sort(unique(scored$score))
  plan <- list(
    others = which(scored$observed == 0), events = which(scored$observed == 1),
    distinct = distinct, place = match(scored$score, distinct)
  )
  plan$states <- lapply(seq_len(n), function(i) {
    state <- globalenv()$.Random.seed
    draw_by_class(plan)
    if (i %% 16 == 0) report_progress("Drawing resamples", i, n)
    state
  })
  plan
}

draw_by_class <- function(plan) {
  lapply(plan[c("others", "events")], function(at) at[sample.int(length(at), replace = TRUE)])
}

roc_resample <- function(plan, i) {
  list2env(list(.Random.seed = plan$states[[i]]), globalenv())
  draw_by_class(plan)
}

roc_bootstrap_measures <- function() {
  c("auc", "threshold", "sensitivity", "specificity", "youden", "ppv", "npv", "f1", "accuracy")
}

# The area; then, with a rule, the other measures for each reading of the cost.
resampled_roc <- function(plan, i, rule = NULL, cost = NULL, prevalence = NULL) {
  drawn <- roc_resample(plan, i)
  counts <- lapply(drawn, function(at) as.numeric(tabulate(plan$place[at], length(plan$distinct))))
  below <- cumsum(counts$others) - counts$others / 2
  area <- sum(counts$events * below) / prod(lengths(drawn))
  if (is.null(rule)) {
    return(area)
  }
  present <- counts$events + counts$others > 0
  fn <- c(0, cumsum(counts$events[present]))
  tn <- c(0, cumsum(counts$others[present]))
  points <- c(
    score_cuts(plan$distinct[present]),
    list(tp = length(drawn$events) - fn, fp = length(drawn$others) - tn, fn = fn, tn = tn)
  )
  chosen <- chosen_points(points, rule, cost_readings(cost), prevalence, FALSE)
  measures_in_order(area, chosen, prevalence)
}

measures_in_order <- function(area, chosen, prevalence) {
  found <- c(list(auc = area), chosen, point_measures(chosen, prevalence))
  as.vector(do.call(rbind, found[roc_bootstrap_measures()]))
}

roc_percentiles <- function(values, level) {
  probabilities <- c(1 - level, 1 + level) / 2
  limits <- quantile(values, probabilities, names = FALSE, na.rm = TRUE)
  # Nothing lies between the thresholds -Inf and Inf to interpolate.
  ifelse(is.nan(limits), c(-Inf, Inf), limits)
}

bootstrap_auc_table <- function(curve, replicates, level) {
  limits <- roc_percentiles(replicates[, 1], level)
  if (limits[1] == limits[2]) {
    warn("The AUC is the same in nearly all resamples, so its confidence interval has zero width.")
  }
  new_table(estimate = as.numeric(curve$auc), conf_low = limits[1], conf_high = limits[2])
}

roc_intervals <- function(curve, replicates, rule, cost = NULL, prevalence = NULL, level) {
  chosen <- chosen_points(roc_points(curve), rule, cost_readings(cost), prevalence)
  estimate <- measures_in_order(as.numeric(curve$auc), chosen, prevalence)
  measure <- rep_len(roc_bootstrap_measures(), length(estimate))
  undefined <- colSums(is.na(replicates))
  if (any(undefined > 0) || anyNA(estimate)) {
    warn(
      quoted(unique(measure[undefined > 0 | is.na(estimate)])), " is undefined where a threshold ",
      "puts all rows in one class. Its confidence interval leaves out up to ", max(undefined),
      " of the ", nrow(replicates), " resamples."
    )
  }
  limits <- apply(replicates, 2, roc_percentiles, level)
  new_table(
    cost = rep(unlist(cost_readings(cost)), each = length(roc_bootstrap_measures())),
    measure = measure, estimate = estimate, conf_low = limits[1, ], conf_high = limits[2, ]
  )
}

roc_replicates <- function(replicates, cost = NULL) {
  measures <- roc_bootstrap_measures()
  readings <- unlist(cost_readings(cost))
  values <- matrix(t(replicates), ncol = length(measures), byrow = TRUE)
  new_table(
    resample = rep(seq_len(nrow(replicates)), each = max(1, length(readings))),
    cost = rep(readings, nrow(replicates)), stats::setNames(asplit(values, 2), measures)
  )
}

roc_draws <- function(plan, scored) {
  n <- length(plan$states)
  if (as.numeric(n) * nrow(scored) > 1e8) {
    refuse_input("The resamples would make a table of over 100 million rows. Lower `boot_n`.")
  }
  drawn <- unlist(lapply(seq_len(n), roc_resample, plan = plan), use.names = FALSE)
  new_table(
    resample = rep(seq_len(n), each = nrow(scored)),
    row = scored$row[drawn], observed = scored$observed[drawn]
  )
}
