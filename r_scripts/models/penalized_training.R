# A penalized fit in cross-validation. Its penalty is chosen again from each fold's training rows:
# one that the held-out rows had helped to choose would inflate the AUC.

# The record's `train`. `rows` are the training cases' rows in the data.
train_penalized_fold <- function(fit, x, y, offset, rows) {
  design <- like(
    fit$own,
    x = structure(x[, -1], dimnames = list(NULL, colnames(fit$own$x))), y = y, weights = NULL,
    offset = if (!is.null(fit$own$offset)) offset,
    foldid = as.integer(factor(fit$own$foldid[match(rows, used_rows(fit))]))
  )
  if (is_grouped(design)) design <- with_column_scales(design)
  estimates <- if (is.numeric(design$penalty)) {
    model$penalty$solve(design, design$penalty)$coefficients[[1]]
  } else {
    require_trainable(design)
    tuned <- do.call(model$penalty$tune, c(list(design), unlist(design$path_length)))
    penalized_estimates(tuned, design$penalty)
  }
  list(coefficients = as.vector(estimates), converged = TRUE, linkinv = plogis)
}
