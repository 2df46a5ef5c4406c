# A classifier's decisions against the truth.

# Rows are observed and columns predicted, the non-event first.
binary_confusion <- function(scored, threshold) {
  table(factor(scored$observed, 0:1), factor(scored$score > threshold, c(FALSE, TRUE)))
}

confusion_counts <- function(confusion, levels) {
  new_table(
    observed = rep(levels, each = length(levels)),
    predicted = rep(levels, length(levels)),
    n = as.vector(t(confusion))
  )
}

binary_metrics <- function(confusion) {
  tn <- confusion[1, 1]
  fp <- confusion[1, 2]
  fn <- confusion[2, 1]
  tp <- confusion[2, 2]
  if (tp + fp == 0) note("No row is predicted to be an event, so precision is undefined.")
  if (tp + fn == 0) note("No row is an event, so recall is undefined.")
  new_table(
    n_obs = sum(confusion), tp = tp, fp = fp, fn = fn, tn = tn,
    accuracy = (tp + tn) / sum(confusion),
    precision = tp / (tp + fp),
    recall = tp / (tp + fn),
    f1 = 2 * tp / (2 * tp + fp + fn)
  )
}
