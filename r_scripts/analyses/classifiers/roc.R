# ROC curves, through pROC.

# Left to itself, pROC picks the direction that favours the score. To follow it under repair=False,
# the score's sign is reversed here, and that of the thresholds by turned_back().
directed <- function(scored) {
  require_both_classes(scored)
  is_event <- scored$observed == 1
  if (median(scored$score[!is_event]) <= median(scored$score[is_event])) {
    return(scored)
  }
  if (repairing()) {
    warn(
      "The events have the lower median score, but a higher score predicts the event here. If a ",
      "lower score should predict it, write I(-x). With repair=False, pROC would reverse the ",
      "direction."
    )
    return(scored)
  }
  scored$score <- -scored$score
  structure(scored, turned = TRUE)
}

turned_back <- function(table) {
  for (name in intersect(c("threshold", "lowest_score"), names(table))) {
    table[[name]] <- -table[[name]]
  }
  at <- which(table[["measure"]] == "threshold")
  if (length(at)) {
    table[at, c("estimate", "conf_low", "conf_high")] <-
      -table[at, c("estimate", "conf_high", "conf_low")]
  }
  table
}

# `part` has pROC's arguments for a partial area.
roc_curve <- function(scored, part = NULL) {
  require_both_classes(scored)
  curve_of <- function(...) {
    pROC::roc(scored$observed, scored$score, levels = c(0, 1), direction = "<", ...)
  }
  do.call(curve_of, as.list(part))
}

partial_auc_table <- function(scored, part, level, boot_n, seed) {
  require_class_sizes(scored$observed, 2, "The bootstrap")
  curve <- roc_curve(scored, part)
  set.seed(seed)
  auc_table(curve, level, "bootstrap", boot.n = boot_n)
}

rate_at_other <- function(curve, given, values, level, boot_n, seed) {
  require_class_sizes(as.numeric(curve$response), 2, "The bootstrap")
  wanted <- setdiff(c("sensitivity", "specificity"), given)
  found <- pROC::coords(curve, values, given, c("threshold", wanted))
  set.seed(seed)
  limits <- pROC::ci.coords(curve, values, given, wanted, conf.level = level, boot.n = boot_n)[[1]]
  new_table(
    stats::setNames(list(values), given), measure = wanted, estimate = found[[wanted]],
    conf_low = limits[, 1], conf_high = limits[, 3], threshold = as.numeric(found$threshold)
  )
}

auc_table <- function(curve, level, method = "delong", ...) {
  if (min(length(curve$cases), length(curve$controls)) < 2) {
    warn("The AUC has no confidence interval, because one of the classes has a single row.")
  }
  limits <- as.numeric(pROC::ci.auc(curve, conf.level = level, method = method, ...))
  new_table(estimate = as.numeric(curve$auc), conf_low = limits[1], conf_high = limits[3])
}

# The curve's points from the lowest threshold up, with the counts behind pROC's rates.
roc_points <- function(curve) {
  events <- length(curve$cases)
  others <- length(curve$controls)
  tp <- round(curve$sensitivities * events)
  tn <- round(curve$specificities * others)
  cuts <- score_cuts(sort(unique(curve$predictor)))
  c(cuts, list(tp = tp, fp = others - tn, fn = events - tp, tn = tn))
}

# Thresholds are midpoints, as in pROC. Between adjacent doubles there is none; the lower of the
# two then keeps the rule that an event is predicted by a score above the threshold.
score_cuts <- function(distinct) {
  below <- c(-Inf, distinct)
  above <- c(distinct, Inf)
  threshold <- below / 2 + above / 2
  crowded <- threshold == above & is.finite(above)
  threshold[crowded] <- below[crowded]
  list(threshold = threshold, lowest_score = above)
}
