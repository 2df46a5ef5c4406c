# The simplex method's solution, found sooner where there are many rows.

# An interior-point method tells which rows the line passes through. If that corner is the only
# solution, it is the simplex's too. Otherwise the simplex method chooses.
simplex_solution <- function(x, y, tau = 0.5, ...) {
  decomposition <- qr(x)
  if (decomposition$rank == ncol(x) && !...length()) {
    orthogonal <- x %*% backsolve(qr.R(decomposition), diag(sqrt(nrow(x)), ncol(x)))
    # With heavy tails the standard deviation is that of a few rows, and too coarse a unit.
    scaled <- y / if (mad(y) > 0) mad(y) else sd(y)
    solved_by <- function(solver) attempted(solver(orthogonal, scaled, tau)$coefficients)$value
    # The quicker starts from a random sample of rows, on which the corner does not depend.
    near <- solved_by(quantreg::rq.fit.pfn) %||% solved_by(quantreg::rq.fit.fnb)
    corner <- attempted(only_solution(x, y, tau, abs(scaled - orthogonal %*% near)))$value
    if (length(corner)) {
      return(corner)
    }
  }
  quantreg::rq.fit.br(x, y, tau, ...)
}

# The line through the nearest rows, if no other row is on it and their dual values are inside 0..1.
only_solution <- function(x, y, tau, distances) {
  corner <- sort(order(distances)[seq_len(ncol(x))])
  coefficients <- solve(x[corner, , drop = FALSE], y[corner])
  residuals <- y - x %*% coefficients
  dual <- replace(as.numeric(residuals > 0), corner, 1 - tau)
  dual[corner] <- 1 - tau - solve(t(x[corner, , drop = FALSE]), crossprod(x, dual - (1 - tau)))
  is_alone <- min(abs(residuals[-corner])) > 1e-13 * max(abs(x) %*% abs(coefficients))
  if (is_alone && all(abs(dual[corner] - 0.5) < 0.5 - 1e-6)) {
    list(coefficients = coefficients, x = x, y = y, residuals = residuals, dual = dual)
  }
}

# quantreg's function of this name, which from 10,000 `rows` on finds that solver for its own.
with_quick_simplex <- function(name, rows) {
  home <- environment(quantreg::rq)
  if (rows < 10000) {
    return(home[[name]])
  }
  quick <- list2env(list(rq.fit.br = simplex_solution), parent = home)
  for (each in c(name, "rq.fit", "rq.wfit")) quick[[each]] <- `environment<-`(home[[each]], quick)
  quick[[name]]
}
