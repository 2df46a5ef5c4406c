# Sandwich covariances of an lm or a glm, repaired where the sandwich package loses digits.

# `type` is "HC0" to "HC3", "newey_west" or "driscoll_kraay". `cluster` is of the rows used.
sandwich_covariance <- function(native, type, cluster, lag, prewhite) {
  if (identical(type, "driscoll_kraay")) {
    return(panel_covariance(native, cluster, lag))
  }
  if (!is.null(cluster)) {
    return(sandwich::vcovCL(native, cluster_codes(cluster), type = type))
  }
  if (type != "newey_west") {
    return(sandwich::vcovHC(native, type = type))
  }
  if (!is.null(lag) && lag >= nobs(native) - 1) {
    refuse_input("`lag` is ", lag, ", but must be below ", nobs(native) - 1, " here.")
  }
  sandwich::NeweyWest(native, lag = lag, prewhite = prewhite)
}

# `panel` has each row's unit, and the rank of its time.
panel_covariance <- function(native, panel, lag) {
  unit <- cluster_codes(as.integer(panel[[1]]))
  periods <- max(cluster_codes(as.integer(panel[[2]])))
  if (isTRUE(lag >= periods)) refuse_input("`lag` must be below the ", periods, " periods.")
  if (periods < 20) {
    warn(
      "Driscoll and Kraay's standard errors need 20 periods or more, and with only ", periods,
      " they are too small. Check that `cluster` names the units first, and then the times."
    )
  }
  time <- as.integer(panel[[2]])
  sandwich::vcovPL(native, unit, match(time, sort(unique(time))), lag = lag %||% "NW1987")
}

# sandwich multiplies cross-products, which squares the conditioning: a predictor a million times
# its standard deviation from zero leaves it three digits. On orthogonal columns it loses none.
accurate_covariance <- function(native, type, cluster, lag, prewhite) {
  of <- function(native) sandwich_covariance(native, type, cluster, lag, prewhite)
  attempt <- attempted(of(native))
  kept <- seq_len(native$rank)
  triangle <- if (native$rank) qr.R(native$qr)[kept, kept, drop = FALSE]
  if (!repairing() || !native$rank || rcond(t(t(triangle) / sqrt(colSums(triangle^2)))) > 1e-4) {
    return(as_attempted(attempt))
  }
  if (identical(type, "newey_west") && is.null(lag)) {
    # The choice of lag depends on the columns' coding.
    lag <- attempted(floor(sandwich::bwNeweyWest(native, prewhite = prewhite)))$value
    if (is.null(lag)) refuse("R cannot choose a lag for predictors so far from zero. Give `lag`.")
  }
  basis <- backsolve(triangle, diag(native$rank))
  exact <- basis %*% of(on_basis(native, basis)) %*% t(basis)
  dimnames(exact) <- rep(list(names(which(!is.na(coef(native))))), 2)
  if (is.null(attempt$failure) && isTRUE(all(abs(diag(attempt$value) / diag(exact) - 1) < 1e-5))) {
    return(as_attempted(attempt))
  }
  warn_repair(
    "sandwich-digits",
    "sandwich lost accuracy on a predictor that is far from zero or nearly collinear, so it was ",
    "given a model matrix with orthogonal columns."
  )
  exact
}

# `df` are those of R's tests with it.
robust_covariance <- function(native, type = NULL, cluster = NULL, lag = NULL, prewhite = TRUE,
                              df = Inf) {
  covariance <- accurate_covariance(native, type, cluster, lag, prewhite)
  clustered_by(covariance, if (!identical(type, "driscoll_kraay")) cluster, df)
}

# What sandwich reads of a fit, as if its columns were multiplied by the inverse of its QR's R.
on_basis <- function(native, basis) {
  kept <- seq_len(native$rank)
  columns <- native$qr$pivot[kept]
  native$x <- model.matrix(native)
  native$x[, columns] <- native$x[, columns, drop = FALSE] %*% basis
  native$qr$qr[kept, kept] <- native$qr$qr[kept, kept] * lower.tri(basis) + diag(native$rank)
  native
}
