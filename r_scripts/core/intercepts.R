# Models without an intercept, in which a factor stands in for it.

# The terms that have a column for each of their levels or cells.
terms_holding_intercept <- function(fit) {
  if (attr(fit$terms, "intercept")) {
    return(character())
  }
  as.character(unique(unlist(lapply(model$equations(fit), function(equation) {
    assign <- attr(equation$x, "assign")
    constant <- matrix(1, nrow(equation$x))
    holds <- function(term) spans(equation$x[, assign == term, drop = FALSE], constant)
    if (all(assign > 0)) labels(equation$terms)[Filter(holds, unique(assign))]
  }))))
}
