# Offsets under a log link, where an exposure must enter as its logarithm.

# `y` is what should rise in proportion to the exposure, if the outcome has such a column.
warn_unlogged_offsets <- function(terms, frame, y = NULL) {
  at <- attr(terms, "offset")
  calls <- as.list(attr(terms, "variables"))[at + 1]
  offsets <- variables_of(terms, frame)[at]
  for (i in seq_along(calls)) {
    inner <- calls[[i]][[2]]
    has_log <- any(startsWith(setdiff(all.names(inner), all.vars(inner)), "log"))
    values <- as.numeric(offsets[[i]])
    if (!has_log && looks_like_exposure(values, y)) {
      warn(
        deparse1(calls[[i]]), " looks like an exposure that was not logged: it runs from ",
        signif(min(values), 3), " to ", signif(max(values), 3), ", and an offset is on the log ",
        "scale here, so one unit more multiplies the mean or the rate by 2.72. For an exposure, ",
        "write offset(log(", deparse1(inner), "))."
      )
    }
  }
}

# Size alone cannot tell: the logarithms of populations run from 5 to 20, as hours may. But
# logarithms are not whole numbers, and an outcome follows its exposure far better than exp() of it.
looks_like_exposure <- function(values, y) {
  if (any(values < 0) || all(values == values[1])) {
    return(FALSE)
  }
  if (is_whole(values) && max(values) > 2) {
    return(TRUE)
  }
  if (!is.numeric(y) || NCOL(y) > 1 || any(y < 0) || !any(y[values > 0] > 0)) {
    return(FALSE)
  }
  y <- y[values > 0]
  values <- values[values > 0]
  misfit <- function(exposure) {
    sum(poisson()$dev.resids(y, exposure * sum(y) / sum(exposure), 1))
  }
  isTRUE(misfit(exp(values - max(values))) > 2 * misfit(values))
}

# For a fit that has failed. No logarithm of an exposure comes near 100.
refuse_huge_offset <- function(frame) {
  largest <- max(model.offset(frame), 0)
  if (largest > 100) {
    refuse(
      "The fit failed, and its offset reaches ", signif(largest, 3), ". Under a log link an ",
      "exposure must be logged, as in offset(log(days))."
    )
  }
}

# For a fit with a `family`. The complementary log-log link is the log of a rate, but an ordinal
# model subtracts its offset.
warn_offsets_of_link <- function(fit) {
  if (isTRUE(fit$family$link %in% c("log", "cloglog")) && fit$family$family != "ordinal") {
    frame <- fit$frame
    warn_unlogged_offsets(attr(frame, "terms"), frame, frame[[1]])
  }
}
