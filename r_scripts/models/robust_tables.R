# The tables of a robust fit.

# ---- What the two fits name differently ----

is_lmrob <- function(fit) inherits(fit$native, "lmrob")

is_rejected <- function(weights) weights < 0.1 / length(weights)

# car tests the terms of an rlm fit by F, and those of an lmrob fit by chi-square.
robust_joint_df <- function(fit, test = NULL) {
  by_f <- if (is.null(test)) !is_lmrob(fit) else test == "F"
  if (by_f) nrow(fit$frame) - nrow(fit$covariance) else Inf
}

# In residual scales: where Huber's weight starts to fall, or where any other reaches zero.
robust_tuning <- function(native) {
  if (!inherits(native, "lmrob")) {
    return(formals(native$psi)[["k"]] %||% formals(native$psi)[["c"]])
  }
  if (native$control$psi == "bisquare") {
    return(native$control$tuning.psi)
  }
  lqq <- attr(robustbase::.psi.const(native$control$tuning.psi, "lqq"), "constants")
  (lqq[1] + lqq[2] * (lqq[3] + 1)) / (lqq[3] - 1)
}

# Renaud and Victoria-Feser (2010), with the fit's weights in the factor that makes it consistent.
rlm_r_squared <- function(native) {
  intercept <- attr(native$terms, "intercept")
  kinks <- c(0, sort(setdiff(unlist(Filter(is.numeric, formals(native$psi))), 0)), Inf)
  moment <- function(power) {
    height <- function(r) r^power * native$psi(r) * dnorm(r)
    piece <- function(from, to) integrate(height, from, to, rel.tol = 1e-12)$value
    sum(mapply(piece, utils::head(kinks, -1), kinks[-1]))
  }
  consistency <- moment(0) / moment(2)
  weights <- native$w * native$weights
  outcome <- drop(native$x %*% coef(native)) + native$residuals
  total <- sum(weights * (outcome - intercept * weighted.mean(outcome, weights))^2)
  left <- sum(weights * native$residuals^2)
  share <- if (native$rank > intercept) (total - left) / (total + left * (consistency - 1)) else 0
  n <- length(outcome)
  list(r_squared = share, adj_r_squared = 1 - (1 - share) * (n - intercept) / (n - native$rank))
}

lmrob_r_squared <- function(native) {
  r_squared_of <- function(native) {
    summary <- summary(native)
    list(r_squared = summary$r.squared, adj_r_squared = summary$adj.r.squared)
  }
  if (is.null(native$weights) && is.null(native$offset)) {
    return(r_squared_of(native))
  }
  as_lm <- native
  as_lm$fitted.values <- native$fitted.values - (native$offset %||% 0)
  as_lm$rweights <- native$rweights * (native$weights %||% 1)
  mended(r_squared_of(native), r_squared_of(as_lm), repair_note(
    "lmrob-r-squared",
    "the robust R-squared uses the weights and leaves out the offset, as lm's does; ",
    "summary.lmrob does neither."
  ))
}

# ---- Tables ----

# The overall Wald test. A fit without a covariance has said why already.
slopes_test_if_any <- function(fit, df_residual) {
  if (isTRUE(all(diag(fit$covariance) > 0))) {
    return(slopes_test(fit, fit$covariance, df_residual))
  }
  like(no_test(), df = count_slopes(fit$estimate))
}

robust_glance <- function(fit, data, test = NULL) {
  weights <- fit$own$robustness
  explained <- (if (is_lmrob(fit)) lmrob_r_squared else rlm_r_squared)(fit$native)
  if (repairing() && fit$own$has_zero_scale) explained[] <- NA_real_
  new_table(
    n_obs = length(weights), n_dropped = nrow(data) - length(weights), explained,
    sigma = fit$own$scale, slopes_test_if_any(fit, robust_joint_df(fit, test)),
    df_residual = robust_joint_df(fit, "F"), tuning = robust_tuning(fit$native),
    mean_weight = mean(weights), n_rejected = sum(is_rejected(weights)),
    n_below_half = sum(weights < 0.5), iterations = fit$own$iterations %||% 0L,
    converged = fit$native$converged
  )
}

robust_augment <- function(fit, data) {
  weights <- unname(fit$own$robustness)
  row_table(
    fit, data, observed = as.numeric(fit$frame[[1]]), fitted = fit$native$fitted.values,
    residual = fit$native$residuals, robustness_weight = weights, rejected = is_rejected(weights)
  )
}

# Positions in `dat` of the rows whose weight is under `below`, lowest first.
downweighted_rows <- function(fit, below) {
  weights <- unname(fit$own$robustness)
  used_rows(fit)[order(weights)[seq_len(sum(weights < below))]]
}

robust_downweighted <- function(fit, data, below) {
  take_rows(robust_augment(fit, data), downweighted_rows(fit, below))
}

# The numbers of predict.lmrob, which forms an n by n matrix to get them.
lmrob_predict <- function(fit, data, newdata = NULL, level) {
  if (!is.null(newdata) && anyNA(fit$estimate)) {
    warn(
      "The fit has aliased terms, so a prediction is valid only for a row in which they are the ",
      "same linear combination of the others. Drop those terms from the formula."
    )
  }
  linear_predict(fit, data, newdata, level)
}

# predict.rlm takes the residual scale in place of the one behind the coefficients' standard errors.
rlm_predict <- function(fit, ...) {
  fit$covariance <- fit$covariance * (fit$own$scale / summary(fit$native)$stddev)^2
  linear_predict(fit, ...)
}
