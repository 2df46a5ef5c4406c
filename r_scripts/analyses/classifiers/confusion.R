# Confusion matrices: predicted against observed classes.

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
  if (!sum(confusion[, 2])) note("No row is predicted to be an event, so precision is undefined.")
  if (!sum(confusion[2, ])) note("No row is an event, so recall is undefined.")
  metrics_of(confusion, confusion[2, 2], confusion[1, 2], confusion[2, 1])
}

metrics_of <- function(confusion, tp, fp, fn) {
  n <- sum(confusion)
  new_table(
    n_obs = n, tp = tp, fp = fp, fn = fn, tn = n - tp - fp - fn,
    accuracy = sum(diag(confusion)) / n, precision = tp / (tp + fp), recall = tp / (tp + fn),
    f1 = 2 * tp / (2 * tp + fp + fn)
  )
}

# `row`, `observed`, `predicted` and `weight`, for the fit's own rows or the complete new ones.
classified_rows <- function(fit, data, newdata = NULL, weights = NULL) {
  classes <- classes_of(fit)
  predicted <- classes[likeliest_class(model$probabilities(fit, frame_to_predict(fit, newdata)))]
  if (length(newdata)) {
    predicted <- without_inestimable(new_table(class = predicted), fit, data, newdata)$class
  }
  judged <- judged_rows(fit, newdata, weights)
  rows <- new_table(
    row = judged$row, observed = as_classes(judged$outcome, classes),
    predicted = factor(predicted, classes), weight = judged$weights %||% 1
  )
  complete <- stats::complete.cases(rows)
  if (!any(complete)) refuse("No row has both an outcome and a prediction.")
  if (!all(complete)) note("Left out for a missing outcome or class: ", sum(!complete), " rows.")
  rows[complete, ]
}

# A class that is never predicted, or never observed, keeps its column and its row.
class_confusion <- function(rows) {
  cases <- whole_weights(rows$weight, "A confusion matrix")
  tapply(as.integer(cases), rows[c("observed", "predicted")], sum, default = 0L)
}

# A row for each class, taken as the event against all the others.
class_metrics <- function(confusion) {
  tp <- diag(confusion)
  fp <- as.integer(colSums(confusion)) - tp
  fn <- as.integer(rowSums(confusion)) - tp
  classes <- rownames(confusion)
  if (any(tp + fp == 0)) {
    note("No row is predicted as ", quoted(classes[tp + fp == 0]), ", so precision is undefined.")
  }
  if (any(tp + fn == 0)) {
    note("No row is ", quoted(classes[tp + fn == 0]), ", so recall is undefined.")
  }
  new_table(response = classes, metrics_of(confusion, tp, fp, fn))
}
