# Plain R's half of a proof, under the name of the Python function.
#
# `r` is the answer of the call that the docstring names; it may be an error. `right` is the answer
# of an independent route. One more argument is the evidence for the check:
# - `twin`, for "invariance" and "consistency": R's answer from an input that must give the same
#   numbers, or the package's other output that must agree with them;
# - `heights`, for "optimum": the objective to be maximized, at R's answer and at the right one;
# - `rates`, for "error rate": the `stated` rate, and the rates of `r` and `right` in `n` seeded
#   simulations.
proof <- function(name, r, right, twin = NULL, heights = NULL, rates = NULL) {
  answer <- function(value) suppressWarnings(tryCatch(value, error = function(e) NULL))
  parts <- list(
    r = answer(r), right = right, twin = answer(twin), heights = heights,
    rates = rates[c("stated", "r", "right", "n")]
  )
  for (part in names(Filter(length, parts))) emit(paste0(name, "/", part), parts[[part]])
}
