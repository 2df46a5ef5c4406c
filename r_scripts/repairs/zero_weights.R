# Rows of weight zero add nothing to a fit, but some packages count them as observations.

rows_that_count <- function(frame, weights, counted_by) {
  if (any(weights == 0) && !is.null(counted_by)) {
    warn_repair(
      "zero-weights",
      "computed without the ", sum(weights == 0), " rows of weight zero, which ", counted_by,
      " would count as observations."
    )
  }
  as.integer(attr(frame, "row.names"))[weights > 0]
}

# Before a fit. With no `counted_by`, the package would leave them out itself.
call_without_zero_weights <- function(call, counted_by = NULL) {
  if (!is.null(call$weights) && (repairing() || is.null(counted_by))) {
    frame <- frame_of_call(call)
    call$subset <- rows_that_count(frame, frame_weights(frame), counted_by)
  }
  call
}

# After one, for sandwich and logLik.glm. The scores of other models leave such rows out.
without_zero_weights <- function(fit) {
  if (!any(fit$weights == 0) || !repairing() || !inherits(fit$native, "lm")) {
    return(fit)
  }
  refit(fit, rows = rows_that_count(fit$frame, fit$weights, "R"))
}
