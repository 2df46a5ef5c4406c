# emmeans takes a weight that is small beside the others in its row for zero, whatever its units. A
# predictor such as an income or a timestamp then spoils the standard errors, the test of what can
# be estimated and the rank in Scheffe's adjustment.

# The grid itself where emmeans gets these right, and otherwise an equivalent one where it does.
rescaled_grid <- function(grid, adjust = "none") {
  if (!repairing() || !can_be_rescaled(grid)) {
    return(grid)
  }
  rescaled <- with_unit_weights(grid)
  estimable <- estimable_rows(rescaled)
  weights <- active_weights(grid)
  kept <- weights * matrix(apply(weights, 1, zapsmall) != 0, nrow(weights), byrow = TRUE)
  variance <- grid_variances(grid, weights)
  is_off <- abs(grid_variances(grid, kept) - variance) > 1e-9 * abs(variance)
  rank_of <- function(grid) qr(zapsmall(grid@linfct))$rank
  wrong <- c(
    "standard errors" = any(is_off & estimable),
    "test of what can be estimated" = any(estimable != estimable_rows(grid)),
    "rank for Scheffe's adjustment" = adjust == "scheffe" && rank_of(rescaled) != rank_of(grid)
  )
  if (!any(wrong)) {
    return(grid)
  }
  warn_repair(
    "emmeans-units",
    "with predictors in units this unlike, emmeans gets the ", toString(names(which(wrong))),
    " wrong."
  )
  rescaled@misc$estHook <- estimates_by_all_weights
  rescaled
}

# A model with a hook of its own, as clm with a scale part has, keeps all its weights.
can_be_rescaled <- function(grid) {
  is.null(grid@misc$estHook) && all(is.finite(grid@linfct), is.finite(grid@V))
}

# The same estimates from coefficients in other units, in which each one's weights reach about 1.
with_unit_weights <- function(grid) {
  active <- !is.na(grid@bhat)
  units <- apply(abs(grid@linfct), 2, max)
  # A weight that is only rounding error, as a centred predictor's mean is, must stay small.
  effect <- replace(0 * units, active, units[active] * sqrt(abs(diag(grid@V))))
  units <- 2^round(log2(ifelse(effect > 1e-10 * max(effect), units, pmax(units, 1))))
  grid@linfct <- sweep(grid@linfct, 2, units, "/")
  grid@bhat <- grid@bhat * units
  own_df <- grid@dffun
  grid@dffun <- function(k, dfargs) own_df(k * units[active], dfargs)
  grid@V <- grid@V * tcrossprod(units[active])
  if (!is.na(grid@nbasis[1])) grid@nbasis <- qr.Q(qr(grid@nbasis * units, LAPACK = TRUE))
  grid
}

estimable_rows <- function(grid) estimability::is.estble(grid@linfct, grid@nbasis, 1e-8)

active_weights <- function(grid) grid@linfct[, !is.na(grid@bhat), drop = FALSE]

grid_variances <- function(grid, weights) rowSums((weights %*% grid@V) * weights)

# emmeans calls this for the estimate, standard error and degrees of freedom of each row shown.
estimates_by_all_weights <- function(object, ...) {
  weights <- active_weights(object)
  found <- cbind(
    drop(weights %*% object@bhat[!is.na(object@bhat)]) + (object@grid[[".offset."]] %||% 0),
    sqrt(grid_variances(object, weights)),
    apply(weights, 1, object@dffun, object@dfargs)
  )
  found[!estimable_rows(object), ] <- NA
  shown <- object@misc$display
  if (length(shown) == nrow(found)) found[shown, , drop = FALSE] else found
}
