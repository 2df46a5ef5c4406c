# The tables of a robust fit.

# ---- What the two fits name differently ----

robustness_weights <- function(fit) unname(if (inherits(fit, "lmrob")) fit$rweights else fit$w)

is_rejected <- function(weights) weights < 0.1 / length(weights)

# lmtest::coeftest tests an rlm fit by z; summary.lmrob uses t.
robust_test_df <- function(fit) if (inherits(fit, "lmrob")) fit$df.residual else Inf

# car tests the terms of an rlm fit by F, and those of an lmrob fit by chi-square.
robust_joint_df <- function(fit, test = NULL) {
  by_f <- if (is.null(test)) inherits(fit, "rlm") else test == "F"
  if (by_f) length(fit$residuals) - sum(!is.na(coef(fit))) else Inf
}

# Without the aliased terms. It is NA where the scale is zero or lmrob gives none.
robust_fit_covariance <- function(fit) {
  p <- sum(!is.na(coef(fit)))
  if (isTRUE(fit[["withholds_errors"]])) {
    return(matrix(NA_real_, p, p))
  }
  matrix(as.numeric(if (inherits(fit, "lmrob")) fit$cov else rlm_covariance(fit)), p, p)
}

# summary.rlm() takes columns of very unlike size for singular. Powers of two change no digit.
rlm_covariance <- function(fit) {
  sizes <- 2^round(log2(sqrt(colSums(fit$x^2))))
  fit$x <- sweep(fit$x, 2, sizes, "/")
  vcov(fit) / tcrossprod(sizes)
}

# In residual scales: where Huber's weight starts to fall, or where any other reaches zero.
robust_tuning <- function(fit) {
  if (!inherits(fit, "lmrob")) {
    return(formals(fit$psi)[["k"]] %||% formals(fit$psi)[["c"]])
  }
  if (fit$control$psi == "bisquare") {
    return(fit$control$tuning.psi)
  }
  lqq <- attr(robustbase::.psi.const(fit$control$tuning.psi, "lqq"), "constants")
  (lqq[1] + lqq[2] * (lqq[3] + 1)) / (lqq[3] - 1)
}

# Renaud and Victoria-Feser (2010), with the fit's weights in the factor that makes it consistent.
rlm_r_squared <- function(fit) {
  intercept <- attr(fit$terms, "intercept")
  kinks <- c(0, sort(setdiff(unlist(Filter(is.numeric, formals(fit$psi))), 0)), Inf)
  moment <- function(power) {
    height <- function(r) r^power * fit$psi(r) * dnorm(r)
    piece <- function(from, to) integrate(height, from, to, rel.tol = 1e-12)$value
    sum(mapply(piece, utils::head(kinks, -1), kinks[-1]))
  }
  consistency <- moment(0) / moment(2)
  weights <- fit$w * fit$weights
  outcome <- drop(fit$x %*% coef(fit)) + fit$residuals
  total <- sum(weights * (outcome - intercept * weighted.mean(outcome, weights))^2)
  left <- sum(weights * fit$residuals^2)
  share <- if (fit$rank > intercept) (total - left) / (total + left * (consistency - 1)) else 0
  n <- length(outcome)
  list(r_squared = share, adj_r_squared = 1 - (1 - share) * (n - intercept) / (n - fit$rank))
}

lmrob_r_squared <- function(fit) {
  r_squared_of <- function(fit) {
    summary <- summary(fit)
    list(r_squared = summary$r.squared, adj_r_squared = summary$adj.r.squared)
  }
  if (is.null(fit$weights) && is.null(fit$offset)) {
    return(r_squared_of(fit))
  }
  as_lm <- fit
  as_lm$fitted.values <- fit$fitted.values - (fit$offset %||% 0)
  as_lm$rweights <- fit$rweights * (fit$weights %||% 1)
  mended(r_squared_of(fit), r_squared_of(as_lm), repair_note(
    "lmrob-r-squared",
    "the robust R-squared takes in the weights and leaves out the offset, as lm's does; ",
    "summary.lmrob does neither."
  ))
}

# ---- Tables ----

robust_coefficients <- function(fit, level) {
  errors <- sqrt(diag(robust_fit_covariance(fit)))
  wald_table(coef(fit), with_aliased(errors, coef(fit)), level, robust_test_df(fit))
}

# The Wald test of the slopes. A fit without a covariance has said why already.
slopes_test_if_any <- function(estimate, covariance, df_residual = Inf) {
  if (isTRUE(all(diag(covariance) > 0))) {
    return(slopes_test(list(coefficients = estimate), covariance, df_residual))
  }
  df <- sum(!is.na(estimate) & names(estimate) != "(Intercept)")
  list(statistic = NA_real_, df = df, p_value = NA_real_)
}

robust_glance <- function(fit, data, test = NULL) {
  is_mm <- inherits(fit, "lmrob")
  weights <- robustness_weights(fit)
  n <- length(weights)
  explained <- if (is_mm) lmrob_r_squared(fit) else rlm_r_squared(fit)
  if (isTRUE(fit[["withholds_errors"]])) explained[] <- NA_real_
  new_table(
    n_obs = n, n_dropped = nrow(data) - n, explained, sigma = if (is_mm) fit$scale else fit$s,
    slopes_test_if_any(coef(fit), robust_fit_covariance(fit), robust_joint_df(fit, test)),
    df_residual = n - sum(!is.na(coef(fit))), tuning = robust_tuning(fit),
    mean_weight = mean(weights), n_rejected = sum(is_rejected(weights)),
    n_below_half = sum(weights < 0.5),
    iterations = if (is_mm) fit[["iter"]] %||% 0L else length(fit$conv), converged = fit$converged
  )
}

robust_augment <- function(fit, data) {
  weights <- robustness_weights(fit)
  row_table(
    fit, data, observed = as.numeric(model.frame(fit)[[1]]), fitted = fit$fitted.values,
    residual = fit$residuals, robustness_weight = weights, rejected = is_rejected(weights)
  )
}

# Positions in `dat` of the rows whose weight is under `below`, lightest first.
downweighted_rows <- function(fit, below) {
  weights <- robustness_weights(fit)
  used_rows(fit)[order(weights)[seq_len(sum(weights < below))]]
}

robust_downweighted <- function(fit, data, below) {
  rows <- downweighted_rows(fit, below)
  new_table(lapply(robust_augment(fit, data), function(column) column[rows]))
}

# The numbers of predict.rlm and predict.lmrob; the latter forms an n by n matrix to get them.
robust_predict <- function(fit, data, newdata = NULL, level) {
  covariance <- robust_fit_covariance(fit)
  if (inherits(fit, "rlm")) covariance <- covariance * (fit$s / summary(fit)$stddev)^2
  if (!is.null(newdata) && anyNA(coef(fit))) {
    note("The fit has aliased terms, so a prediction holds only where they are still aliased.")
  }
  design <- linear_design(fit, newdata)
  table <- linear_prediction_table(design, coef(fit), covariance, level, robust_test_df(fit))
  row_table(fit, data, table, newdata = newdata)
}

robust_inference <- function(fit) {
  covariance <- robust_fit_covariance(fit)
  list(list(estimate = coef(fit), covariance = covariance, df = robust_test_df(fit)))
}

# emmeans does not know lmrob, but takes any covariance for a linear model.
robust_grid <- function(fit, data, ...) {
  object <- plain_grid(fit, data)$object
  if (inherits(fit, "lmrob")) {
    object$qr <- qr(linear_design(fit)$x)
    class(object) <- "lm"
  }
  c(list(object = object), inference_arguments(robust_inference(fit)))
}
