# Sandwich covariances, and the Wald tests that use them.

# `type` is "HC0" to "HC3", "newey_west" or "driscoll_kraay". `cluster` is of the rows used.
sandwich_covariance <- function(fit, type, cluster, lag, prewhite) {
  if (identical(type, "driscoll_kraay")) {
    return(panel_covariance(fit, cluster, lag))
  }
  if (!is.null(cluster)) {
    return(sandwich::vcovCL(fit, cluster_codes(cluster), type = type))
  }
  if (type != "newey_west") {
    return(sandwich::vcovHC(fit, type = type))
  }
  if (!is.null(lag) && lag >= nobs(fit) - 1) {
    refuse_input("`lag` is ", lag, ", but must be below ", nobs(fit) - 1, " here.")
  }
  sandwich::NeweyWest(fit, lag = lag, prewhite = prewhite)
}

# `panel` has each row's unit, and the rank of its time.
panel_covariance <- function(fit, panel, lag) {
  unit <- cluster_codes(as.integer(panel[[1]]))
  periods <- max(cluster_codes(as.integer(panel[[2]])))
  if (isTRUE(lag >= periods)) refuse_input("`lag` must be below the ", periods, " periods.")
  if (periods < 20) {
    note(
      "Driscoll and Kraay's errors rest on the periods, and with only ", periods, " they are too ",
      "small. `cluster` names the units first, and then the times."
    )
  }
  time <- as.integer(panel[[2]])
  sandwich::vcovPL(fit, unit, match(time, sort(unique(time))), lag = lag %||% "NW1987")
}

# sandwich multiplies cross-products, which squares the conditioning: a predictor a million times
# its spread from zero leaves it three digits. On orthogonal columns it loses none.
steady_covariance <- function(fit, type, cluster, lag, prewhite) {
  of <- function(fit) sandwich_covariance(fit, type, cluster, lag, prewhite)
  attempt <- attempted(of(fit))
  kept <- seq_len(fit$rank)
  triangle <- if (fit$rank) qr.R(fit$qr)[kept, kept, drop = FALSE]
  if (!repairing() || !fit$rank || rcond(t(t(triangle) / sqrt(colSums(triangle^2)))) > 1e-4) {
    return(as_attempted(attempt))
  }
  if (identical(type, "newey_west") && is.null(lag)) {
    # The choice of lag depends on the columns' coding.
    lag <- attempted(floor(sandwich::bwNeweyWest(fit, prewhite = prewhite)))$value
    if (is.null(lag)) refuse("R cannot choose a lag for predictors so far from zero. Give `lag`.")
  }
  basis <- backsolve(triangle, diag(fit$rank))
  exact <- basis %*% of(on_basis(fit, basis)) %*% t(basis)
  dimnames(exact) <- rep(list(names(which(!is.na(coef(fit))))), 2)
  if (is.null(attempt$failure) && isTRUE(all(abs(diag(attempt$value) / diag(exact) - 1) < 1e-5))) {
    return(as_attempted(attempt))
  }
  note_repair(
    "sandwich-digits",
    "sandwich lost accuracy on a predictor that is far from zero or nearly collinear, so it was ",
    "given orthogonal columns."
  )
  exact
}

# `df` are those of R's tests with it.
robust_covariance <- function(fit, type = NULL, cluster = NULL, lag = NULL, prewhite = TRUE,
                              df = Inf) {
  covariance <- steady_covariance(fit, type, cluster, lag, prewhite)
  clustered_by(covariance, if (!identical(type, "driscoll_kraay")) cluster, df)
}

# What sandwich reads of a fit, as if its columns were multiplied by the inverse of its QR's R.
on_basis <- function(fit, basis) {
  kept <- seq_len(fit$rank)
  columns <- fit$qr$pivot[kept]
  fit$x <- model.matrix(fit)
  fit$x[, columns] <- fit$x[, columns, drop = FALSE] %*% basis
  fit$qr$qr[kept, kept] <- fit$qr$qr[kept, kept] * lower.tri(basis) + diag(fit$rank)
  fit
}

# Of the hypothesis that its rows times the estimates are all zero.
wald_chisq <- function(estimate, covariance, hypothesis) {
  spread <- hypothesis %*% covariance %*% t(hypothesis)
  if (repairing() && is_indefinite(spread)) {
    note("The covariance gives a negative variance to what is tested, so there is no test.")
    return(NA_real_)
  }
  scaled <- on_unit_diagonal(spread)
  if (anyNA(scaled) || qr(scaled, tol = 1e-10)$rank < nrow(hypothesis)) {
    note("The covariance is singular (too few clusters?), so there is no joint test.")
    return(NA_real_)
  }
  z <- hypothesis %*% estimate / sqrt(abs(diag(spread)))
  drop(crossprod(z, solve(scaled, z)))
}

# As cov2cor, except that a negative variance becomes -1.
on_unit_diagonal <- function(covariance) covariance / tcrossprod(sqrt(abs(diag(covariance))))

# Whether some combination of the estimates has a negative variance, beyond rounding errors.
is_indefinite <- function(covariance) {
  known <- which(diag(covariance) != 0)
  scaled <- on_unit_diagonal(covariance[known, known, drop = FALSE])
  length(known) && all(is.finite(scaled)) && min(eigen(scaled, TRUE, TRUE)$values) < -1e-6
}

wald_test <- function(estimate, covariance, hypothesis, df_residual = Inf) {
  df <- test_df(covariance, df_residual)
  test <- chisq_or_f(wald_chisq(estimate, covariance, hypothesis), nrow(hypothesis), df)
  with_clusters(test, covariance, df_denominator = df)
}

# A chi-square as it is or, where its scale was estimated on `df_residual`, as an F.
chisq_or_f <- function(chisq, df, df_residual) {
  list(
    statistic = if (is.finite(df_residual)) chisq / df else chisq,
    df = df,
    p_value = pf(chisq / df, df, df_residual, lower.tail = FALSE)
  )
}

# That every coefficient but the intercept is zero.
slopes_test <- function(fit, covariance, df_residual = Inf) {
  estimate <- na.omit(coef(fit))
  slopes <- diag(length(estimate))[names(estimate) != "(Intercept)", , drop = FALSE]
  if (nrow(slopes)) wald_test(estimate, covariance, slopes, df_residual) else no_test()
}

no_test <- function() list(statistic = NA_real_, df = 0L, p_value = NA_real_)
