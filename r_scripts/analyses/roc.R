# ROC curves, through pROC.

# Left to itself, pROC picks the direction that flatters the score.
roc_curve <- function(scored) {
  require_both_classes(scored)
  pROC::roc(scored$observed, scored$score, levels = c(0, 1), direction = "<")
}

auc_table <- function(curve, level) {
  limits <- pROC::ci.auc(curve, conf.level = level, method = "delong")
  new_table(estimate = as.numeric(curve$auc), conf_low = limits[1], conf_high = limits[3])
}
