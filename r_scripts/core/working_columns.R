# Fitting on working columns, and mapping the results back.
#
# A package may take no contrasts, stop at a name in backticks, or fail to converge on a year or
# an income. So it is given the model matrix itself, under plain names and perhaps rescaled. The
# working columns are `x %*% basis`, and the model's own estimates are `basis` times theirs.

# ---- Bases ----

unscaled_basis <- function(x) diag(ncol(x))

# The triangular matrix that turns the columns of `x` into orthogonal ones of unit size.
orthogonal_basis <- function(x) backsolve(qr.R(qr(x, tol = 0)), diag(sqrt(nrow(x)), ncol(x)))

# The same in a third of the time, and with half the digits.
cholesky_basis <- function(x) backsolve(chol(crossprod(x)), diag(sqrt(nrow(x)), ncol(x)))

# It brings the columns to a usual size and, only if they are nearly collinear as a year is with the
# intercept, makes them orthogonal. Aliased columns get rows of zeros.
standardizing_basis <- function(x) {
  kept <- is_estimable(x, 1e-7)
  basis <- diag(ncol(x))[, kept, drop = FALSE]
  x <- x[, kept, drop = FALSE]
  size <- sqrt(colMeans(x^2))
  if (ncol(x) > 1 && kappa(crossprod(x) / tcrossprod(size), exact = TRUE) > 150) {
    orthogonal <- orthogonal_basis(x)
    # Rounding must not hide an intercept.
    if (all(x[, 1] == 1)) orthogonal[1, 1] <- 1
    return(basis %*% sweep(orthogonal, 2, sign(diag(orthogonal)), `*`))
  }
  reach <- column_reach(x)
  sweep(basis, 2, ifelse(reach > 0.1 & reach < 20, 1, size), `/`)
}

column_reach <- function(x) vapply(seq_len(ncol(x)), function(j) max(abs(x[, j])), 0)

# ---- There ----

# The `call` for the working columns of some `equations`, each a list of `x` and any `offset`, and
# each equation's basis, in `bases`. The rows of a basis have the model's own names, and its columns
# the working ones. The data have the outcome `y`, any weights `w`, and the columns in `others`.
# `arrange(call, sides)` puts the formulas in the call, from the text of each equation's right side.
on_working_columns <- function(call, frame, equations, basis_of = unscaled_basis, others = list(),
                               arrange = joined_by_bars) {
  columns <- c(list(y = unname(.subset2(frame, 1)), w = frame_weights(frame)), others)
  sides <- bases <- list()
  for (at in seq_along(equations)) {
    x <- equations[[at]]$x
    basis <- equations[[at]]$basis %||% basis_of(x)
    has_intercept <- identical(colnames(x)[1], "(Intercept)") &&
      all(basis[, 1] == (seq_len(ncol(x)) == 1))
    slopes <- sprintf("x%d_%d", at, seq_len(ncol(basis) - has_intercept))
    dimnames(basis) <- list(colnames(x), c("(Intercept)"[has_intercept], slopes))
    working <- if (identical(unname(basis), diag(ncol(x)))) x else x %*% basis
    columns[slopes] <- lapply(seq_along(slopes) + has_intercept, function(j) unname(working[, j]))
    offset <- if (length(equations[[at]]$offset)) paste0("offset", at)
    columns[offset] <- list(equations[[at]]$offset)
    terms <- c(as.integer(has_intercept), slopes, sprintf("offset(%s)", offset))
    sides[[at]] <- paste(terms, collapse = " + ")
    bases[[at]] <- basis
  }
  names(sides) <- names(bases) <- names(equations)
  call[intersect(c("subset", "contrasts", "start", "etastart", "weights"), names(call))] <- NULL
  call$data <- structure(columns, class = "data.frame", row.names = .set_row_names(nrow(frame)))
  if (!is.null(model.weights(frame))) call$weights <- quote(w)
  list(call = arrange(call, sides), bases = bases)
}

joined_by_bars <- function(call, sides) {
  if (any(sides == "0" | startsWith(unlist(sides), "0 + offset"))) {
    refuse_formula("This needs a model with no coefficient at all. Add an intercept.")
  }
  call$formula <- as.formula(paste("y ~", paste(sides, collapse = " | ")), globalenv())
  call
}

# ---- And back ----

# The model's own `estimate` and `covariance`, from those of the working columns of all `bases` in
# turn. Parameters that follow these, as a scale does, stay as they are. What is NA is aliased.
from_working_columns <- function(bases, estimate, covariance = NULL) {
  rest <- utils::tail(estimate, length(estimate) - sum(vapply(bases, ncol, 0L)))
  basis <- block_diagonal(c(bases, list(diag(length(rest)))))
  rownames(basis) <- c(unlist(lapply(bases, rownames), use.names = FALSE), names(rest))
  known <- !is.na(estimate)
  if (length(covariance) && nrow(covariance) > sum(known)) covariance <- covariance[known, known]
  is_estimated <- rowSums(basis[, known, drop = FALSE] != 0) > 0
  own <- stats::setNames(rep(NA_real_, nrow(basis)), rownames(basis))
  basis <- basis[is_estimated, known, drop = FALSE]
  own[is_estimated] <- basis %*% estimate[known]
  list(estimate = own, covariance = if (length(covariance)) basis %*% covariance %*% t(basis))
}

block_diagonal <- function(blocks) {
  owner <- function(size) rep(seq_along(blocks), vapply(blocks, size, 0L))
  whole <- matrix(0, length(owner(nrow)), length(owner(ncol)))
  whole[outer(owner(nrow), owner(ncol), `==`)] <- unlist(blocks)
  whole
}
