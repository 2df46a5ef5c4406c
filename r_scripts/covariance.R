# Sandwich covariances, and the Wald tests that use them.

# `type` is one of "HC0" to "HC3" or "newey_west". `cluster` has a value for each row of `dat`.
robust_covariance <- function(fit, type = NULL, cluster = NULL, lag = NULL) {
  if (!is.null(cluster)) {
    return(sandwich::vcovCL(fit, cluster = cluster_codes(cluster[used_rows(fit)]), type = type))
  }
  if (type != "newey_west") {
    return(sandwich::vcovHC(fit, type = type))
  }
  if (!is.null(lag) && lag >= nobs(fit) - 1) {
    refuse("`lag` is ", lag, ", but must be below ", nobs(fit) - 1, " here.", kind = "input")
  }
  sandwich::NeweyWest(fit, lag = lag)
}

# Codes, because vcovCL() would count a factor's unused levels as clusters.
cluster_codes <- function(cluster) {
  if (anyNA(cluster)) {
    refuse(
      "The `cluster` column is missing in ", sum(is.na(cluster)), " of the rows that the fit ",
      "used. Drop those rows before fitting."
    )
  }
  codes <- match(cluster, unique(cluster))
  if (max(codes) < 2) refuse("The `cluster` column has one value; it needs at least two.")
  codes
}

# The joint test that the rows of `hypothesis` times the estimates are zero: F, or chi-square.
wald_test <- function(estimate, covariance, hypothesis, df_residual = Inf) {
  value <- hypothesis %*% estimate
  spread <- hypothesis %*% covariance %*% t(hypothesis)
  df <- nrow(hypothesis)
  if (anyNA(spread) || qr(cov2cor(spread), tol = 1e-10)$rank < df) {
    note("The covariance is singular (too few clusters?), so there is no joint test.")
    return(list(statistic = NA_real_, df = df, p_value = NA_real_))
  }
  z <- value / sqrt(diag(spread))
  chisq <- drop(crossprod(z, solve(cov2cor(spread), z)))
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

no_test <- function() {
  list(statistic = NA_real_, df = 0L, p_value = NA_real_)
}
