# Wald tests.

# Of the hypothesis that its rows times the estimates are all zero.
wald_chisq <- function(estimate, covariance, hypothesis) {
  spread <- hypothesis %*% covariance %*% t(hypothesis)
  if (repairing() && is_indefinite(spread)) {
    warn("The covariance matrix gives what is tested a negative variance, so there is no test.")
    return(NA_real_)
  }
  scaled <- on_unit_diagonal(spread)
  if (anyNA(scaled) || qr(scaled, tol = 1e-10)$rank < nrow(hypothesis)) {
    warn("The covariance matrix is singular (too few clusters?), so there is no joint test.")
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
    statistic = if (all(is.finite(df_residual))) chisq / df else chisq,
    df = df,
    p_value = pf(chisq / df, df, df_residual, lower.tail = FALSE)
  )
}

# That every coefficient but the intercept is zero.
slopes_test <- function(fit, covariance = fit$covariance, df_residual = Inf) {
  estimate <- na.omit(fit$estimate)
  slopes <- diag(length(estimate))[names(estimate) != "(Intercept)", , drop = FALSE]
  if (nrow(slopes)) wald_test(estimate, covariance, slopes, df_residual) else no_test()
}

no_test <- function() list(statistic = NA_real_, df = 0L, p_value = NA_real_)
