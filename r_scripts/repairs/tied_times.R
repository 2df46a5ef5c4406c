# Which times count as tied, in the models and the curves of a time to an event.

# To absorb rounding errors, R ties times that differ by 1.5e-8 of their mean, or of 1. Far from
# zero, or in a huge unit, that is much of their range, so the tolerance is based on the range. The
# result is NULL where R's own ties stand.
with_own_ties <- function(y) {
  times <- sort(unique(c(unclass(y)[, -ncol(y)])))
  size <- mean(abs(times))
  usual <- sqrt(.Machine$double.eps) * max(size, 1)
  own <- max(sqrt(.Machine$double.eps) * diff(range(times)), 1e-14 * size)
  count <- function(tolerance) 1 + sum(diff(times) > tolerance)
  if (!repairing() || count(own) <= count(usual)) {
    return(NULL)
  }
  warn_repair(
    "merged-times",
    "R would merge the ", count(own), " different times into ", count(usual),
    ", as it ties those that agree to eight digits. They were kept apart."
  )
  survival::aeqSurv(y, own / max(size, 1))
}

with_ties_settled <- function(design) {
  tied <- with_own_ties(design$y)
  design[c("y", "timefix")] <- list(tied %||% design$y, is.null(tied))
  design
}
