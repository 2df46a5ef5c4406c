# Which predictions a fit with aliased coefficients can make.
#
# R counts an aliased coefficient as zero. Where a prediction needs it, as one for an empty cell
# does, the result then changes with the order of the terms and of a factor's levels.

count_aliased <- function(fit) sum(is.na(fit$estimate))

# For each row of `newdata`, whether its prediction can be estimated; or, given the rows that it is
# a change `from`, whether that change can. An incomplete row counts as estimable.
is_predictable <- function(fit, data, newdata, from = NULL) {
  if (!repairing() || !count_aliased(fit)) {
    return(rep(TRUE, nrow(newdata)))
  }
  own <- data[used_rows(fit)[fit$weights > 0], , drop = FALSE]
  Reduce(`&`, lapply(model$equations(fit), function(equation) {
    matrix_of <- matrix_maker(fit, equation, data, own)
    wanted <- matrix_of(newdata) - if (length(from)) matrix_of(from) else 0
    wanted[!stats::complete.cases(wanted), ] <- 0
    is_estimable_sum(wanted, matrix_of(own))
  }))
}

# Whether each row of `weights` on the coefficients can be estimated from the model matrix `seen`.
# The columns are standardized, or estimability's tolerance would depend on their units and origins.
is_estimable_sum <- function(weights, seen) {
  is_constant <- colnames(seen) == "(Intercept)"
  origins <- colMeans(seen) * any(is_constant) * !is_constant
  units <- apply(abs(sweep(seen, 2, origins)), 2, max)
  units[units <= 1e-12 * abs(origins)] <- 1
  standardized <- function(x) {
    scale(x - rowSums(x[, is_constant, drop = FALSE]) %o% origins, FALSE, units)
  }
  estimability::is.estble(standardized(weights), estimability::nonest.basis(standardized(seen)))
}

# A function of rows that gives their model matrix. Strata each have an intercept, so there a row
# counts by how it differs from the first of its stratum.
matrix_maker <- function(fit, equation, data, own) {
  terms <- equation$terms
  frozen <- lapply(attr(terms, "variables")[-1], freeze, data)
  attr(terms, "predvars") <- as.call(c(quote(list), frozen))
  levels <- .getXlevels(terms, fit$frame)
  of_terms <- function(rows) {
    frame <- model.frame(terms, rows, na.action = na.pass, xlev = levels)
    model.matrix(terms, frame, attr(equation$x, "contrasts"))
  }
  strata <- Filter(function(each) is.call(each) && each[[1]] == "strata", model_variables(fit))
  if (!length(strata) || sum(!is_estimable(equation$x, 1e-7)) >= count_aliased(fit)) {
    return(of_terms)
  }
  stratum <- function(rows) do.call(paste, rows[unlist(lapply(strata, all.vars))])
  seen <- of_terms(own)
  function(rows) of_terms(rows) - seen[match(stratum(rows), stratum(own), 1), , drop = FALSE]
}

model_variables <- function(fit) as.list(attr(attr(fit$frame, "terms"), "variables"))[-1]

warn_not_estimable <- function() {
  warn(
    "Some estimates are missing, because they rest on an empty cell or an aliased term. Merge ",
    "sparse levels, or leave that term out."
  )
}

repair_not_estimable <- function() {
  warn_repair(
    "not-estimable",
    "some values rest on an empty cell or an aliased term, and are not estimable. They are left ",
    "missing, where R's would change with the order of the terms and levels."
  )
}

# A table of predictions for `newdata`, with as many adjacent lines for each row.
without_inestimable <- function(table, fit, data, newdata) {
  known <- is_predictable(fit, data, newdata)
  if (all(known)) {
    return(table)
  }
  repair_not_estimable()
  unknown <- rep(!known, each = nrow(table) / length(known))
  keys <- c("response", "term", "tau", "time", "state", "new_group")
  for (name in setdiff(names(table), keys)) table[[name]][unknown] <- NA
  table
}
