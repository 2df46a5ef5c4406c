# Estimates that have no finite value, found by linear programming.
#
# Each row s of `constraints` belongs to an observation, which fits no worse along a direction b
# if sb >= 0. A direction that harms none and helps some can be followed for ever.

# For each parameter, whether such a direction changes it. `basis` turns b into the parameters.
diverging_parameters <- function(constraints, basis) {
  size <- sqrt(rowSums(constraints^2))
  constraints <- constraints[size > 0, , drop = FALSE] / size[size > 0]
  overlapping <- rep(TRUE, nrow(constraints))
  while (any(overlapping)) {
    # Rows already separated constrain nothing more: enough of the first direction rescues them.
    rest <- constraints[overlapping, , drop = FALSE]
    separated <- drop(rest %*% separating_direction(rest)) > 1e-7
    if (!any(separated)) break
    overlapping[overlapping] <- !separated
  }
  if (all(overlapping) || !any(overlapping)) {
    return(rep(!any(overlapping), nrow(basis)))
  }
  # The directions of divergence span all that the overlapping rows leave undetermined.
  width <- ncol(constraints)
  spectrum <- svd(constraints[overlapping, , drop = FALSE], nu = 0, nv = width)
  free <- seq_len(width) > sum(spectrum$d > 1e-8 * spectrum$d[1])
  moved_by(spectrum$v[, free, drop = FALSE], basis, 1e-6)
}

# Which parameters change along any of some directions of unit length.
moved_by <- function(directions, basis, tolerance) {
  rowSums((basis %*% directions)^2) > tolerance^2 * rowSums(basis^2)
}

# Maximizes the sum of sb subject to every sb >= 0 and |b| <= 1. Few rows bind, so the programme
# starts with none and takes in those that its solution violates most.
separating_direction <- function(constraints) {
  width <- ncol(constraints)
  objective <- colSums(constraints)
  binding <- integer()
  repeat {
    rows <- constraints[binding, , drop = FALSE]
    direction <- best_direction(objective, rows)
    margin <- drop(constraints %*% direction)
    margin[binding] <- 0
    violated <- which(margin < -1e-10)
    violated <- violated[!duplicated(margin[violated])]
    if (!length(violated)) {
      return(direction)
    }
    binding <- c(binding, utils::head(violated[order(margin[violated])], 5 * width))
  }
}

# lpSolve's variables are not negative, so b is a difference of two vectors.
best_direction <- function(objective, rows) {
  width <- length(objective)
  rows[abs(rows) < 1e-13] <- 0
  for (scaling in c(0, 196, 4)) {
    solution <- lpSolve::lp(
      "max", c(objective, -objective),
      rbind(cbind(-rows, rows), diag(2 * width)), "<=", rep(0:1, c(nrow(rows), 2 * width)),
      scale = scaling
    )
    if (solution$status == 0) {
      return(solution$solution[seq_len(width)] - solution$solution[-seq_len(width)])
    }
  }
  warn("The linear programme that checks for separation failed, so separation is not ruled out.")
  numeric(width)
}

# `constants` marks intercepts and thresholds, which are named only if nothing else diverges.
warn_separation <- function(names, diverging, constants = names == "(Intercept)",
                            remedy = "Merge sparse levels, or drop the term.") {
  if (any(diverging)) {
    if (any(diverging & !constants)) diverging <- diverging & !constants
    doubt(
      "separation",
      "Separation: the outcome is predicted perfectly in some rows, so there is no finite ",
      "estimate for ", quoted(names[diverging]), ". Such an estimate, its standard error and its ",
      "p-value only show where the fit stopped. ", remedy
    )
  }
}

# `table` is the fit's coefficient table, in which an aliased term has no estimate.
separation_table <- function(table, diverging) {
  keys <- table[intersect(c("component", "response", "term", "estimate"), names(table))]
  infinite <- logical(nrow(table))
  # A glm's verdict covers its aliased terms too, and a two-part model's ends with its thetas.
  covered <- which(length(diverging) >= nrow(table) | !is.na(keys$estimate))
  infinite[covered] <- diverging[seq_along(covered)]
  new_table(keys, infinite = infinite)
}
