# Robust regression: Huber's M-estimate by MASS::rlm, and the MM-estimate by robustbase::lmrob.

# MASS::rlm on the model frame of lm. Its own formula method stops at a level that no complete row
# has, at a column whose name needs backticks, and at a literal such as 2L.
rlm_on_frame <- function(formula, data, weights, subset, ..., contrasts = NULL) {
  call <- match.call()
  framing <- call[c(TRUE, names(call)[-1] %in% c("formula", "data", "weights", "subset"))]
  framing[[1]] <- quote(stats::model.frame)
  framing$drop.unused.levels <- TRUE
  frame <- eval(framing, parent.frame())
  x <- frame_matrix(frame, contrasts)
  offset <- model.offset(frame)
  fit <- MASS::rlm(x, model.response(frame) - (offset %||% 0), frame_weights(frame), ...)
  fit$fitted.values <- fit$fitted.values + (offset %||% 0)
  terms <- attr(frame, "terms")
  added <- list(
    call = call, terms = terms, model = frame, offset = offset, contrasts = attr(x, "contrasts"),
    xlevels = .getXlevels(terms, frame), na.action = attr(frame, "na.action")
  )
  fit[names(added)] <- added
  fit
}

# Both fits stop as soon as they converge, so a higher limit changes only those that would not.
fit_rlm <- function(call) {
  call <- call_without_zero_weights(call, "rlm's residual scale")
  goes_on <- repairing() && is.null(call$maxit)
  if (goes_on) call$maxit <- 2000
  fit <- called_rlm(call)
  if (goes_on && fit$converged) note_long_run(length(fit$conv), 20)
  if (goes_on && is.null(call$acc)) fit <- settled_robust_fit(fit, call, "acc", called_rlm)
  with_scale_judged(fit)
}

called_rlm <- function(call) {
  attempt <- attempted(as_called(call))
  if (is.null(attempt$error)) {
    return(as_attempted(attempt))
  }
  call[[1]] <- quote(rlm_on_frame)
  naming_aliases(call, "rlm", as_called(call))
}

fit_lmrob <- function(call) {
  call <- call_without_zero_weights(call)
  may_go_on <- repairing() && is.null(call$max.it)
  goes_on <- may_go_on && is.null(call$setting)
  if (goes_on) call[c("max.it", "k.max")] <- 2000
  fit <- called_lmrob(call)
  if (goes_on && fit$converged) {
    note_long_run(fit[["iter"]], 50)
    note_long_run(fit$init.S$k.iter, 200)
  }
  if (may_go_on) fit <- settled_robust_fit(fit, call, c("rel.tol", "refine.tol"), called_lmrob)
  with_scale_judged(fit)
}

called_lmrob <- function(call) {
  fit <- naming_aliases(call, "lmrob", if (repairing()) {
    without_warning("X'WX is almost singular", as_called(call))
  } else {
    as_called(call)
  })
  has_sandwich <- fit$rank && fit$converged && fit$scale > 0 && fit$control$cov == ".vcov.avar1"
  if (repairing() && has_sandwich) fit$cov <- steady_lmrob_covariance(fit)
  fit
}

with_scale_judged <- function(fit) {
  fit$withholds_errors <- repairing() && isTRUE(has_zero_scale(fit))
  fit
}

# lmrob inverts cross-products, and then clips eigenvalues that rounding has made negative. On a
# year and its square, or columns of very different sizes, it needs orthonormal columns instead.
steady_lmrob_covariance <- function(fit) {
  root <- sqrt(fit$weights %||% 1)
  decomposition <- qr(root * linear_design(fit)$x[, !is.na(coef(fit)), drop = FALSE], tol = 0)
  triangle <- qr.R(decomposition)
  if (rcond(triangle, triangular = TRUE) > 1e-6) {
    return(fit$cov)
  }
  raw <- fit$cov
  fit$cov <- NULL
  fit$residuals <- root * fit$residuals
  fit$rank <- length(fit$coefficients <- na.omit(coef(fit)))
  steady <- vcov(fit, complete = FALSE, x = qr.Q(decomposition))
  change <- (triangle %*% raw %*% t(triangle) - steady) / sqrt(tcrossprod(diag(steady)))
  if (isTRUE(max(abs(change)) < 1e-3)) {
    return(raw)
  }
  note_repair(
    "lmrob-covariance-digits",
    "lmrob's covariance loses its precision on columns so nearly collinear or so unlike in size, ",
    "so it was computed on orthonormal ones."
  )
  raw[] <- backsolve(triangle, t(backsolve(triangle, steady)))
  raw
}

# In the call itself, so that every refit draws the same subsamples as set.seed(seed) would.
random_state <- function(seed) {
  set.seed(seed)
  globalenv()$.Random.seed
}

# rlm stops when the residuals change little against their own length, which one huge outlier
# makes true at once; lmrob judges the coefficients so, which a huge intercept makes true.
# Go on until a further step moves no estimate by 0.01 standard errors.
settled_robust_fit <- function(fit, call, tolerances, fitter) {
  for (tolerance in c(1e-10, 1e-13)) {
    if (!fit$converged || !isTRUE(next_robust_step(fit) > 0.01) || has_zero_scale(fit)) break
    note_repair(
      "robust-early-stop",
      "R's default call stops before its estimates settle, as it does beside a huge outlier or ",
      "far from zero, so the iterations went on."
    )
    call[tolerances] <- tolerance
    fit <- fitter(call)
  }
  fit
}

# From the last step's decomposition, which also gives the standard errors nearly enough.
next_robust_step <- function(fit) {
  is_mm <- inherits(fit, "lmrob")
  scale <- if (is_mm) fit$scale else median(abs(fit$wresid)) / 0.6745
  if (!isTRUE(scale > 0) || fit$rank != sum(!is.na(coef(fit)))) {
    return(NA)
  }
  x <- if (is_mm) linear_design(fit)$x[, !is.na(coef(fit)), drop = FALSE] else fit$x
  weights <- if (is_mm) fit$rweights else fit$psi(fit$wresid / scale)
  inverse <- chol2inv(fit$qr$qr, fit$rank)
  step <- inverse %*% crossprod(x, weights * (fit$weights %||% 1) * fit$residuals)
  max(abs(step) / (scale * sqrt(diag(inverse))))
}

# rlm only approaches an exact fit of most rows, so there the closer half is fitted to tell.
has_zero_scale <- function(fit) {
  if (inherits(fit, "lmrob")) {
    return(fit$scale == 0)
  }
  size <- max(abs(fit$fitted.values) * sqrt(fit$weights))
  if (fit$s <= 1e-14 * size) {
    return(TRUE)
  }
  if (fit$s > 0.01 * sqrt(mean(fit$wresid^2))) {
    return(FALSE)
  }
  closer <- order(abs(fit$wresid))[seq_len(length(fit$wresid) %/% 2 + 1)]
  outcome <- (fit$x %*% coef(fit) + fit$residuals)[closer]
  half <- .lm.fit(fit$x[closer, , drop = FALSE], outcome)
  half$rank < length(closer) && all(abs(half$residuals) <= 1e-13 * max(abs(outcome), fit$s))
}

describe_rlm <- function(fit, data) {
  if (nrow(fit$x) <= ncol(fit$x)) require_estimable(fit$x, "rlm")
  described <- describe_fit(fit, data)
  note_robust_fit(fit, "Raise `maxit`.")
  described
}

describe_lmrob <- function(fit, data) {
  if (!fit$rank || fit$df.residual < 1) require_estimable(linear_design(fit)$x, "lmrob")
  described <- describe_fit(fit, data)
  note_aliased(coef(fit))
  note_robust_fit(fit, 'Raise `max_it`, or try setting="KS2014".')
  described
}

note_long_run <- function(iterations, usual) {
  if (isTRUE(any(iterations > usual))) {
    note_repair(
      "robust-iteration-limit",
      "the fit needed ", max(iterations), " iterations, where R's default call stops unconverged ",
      "at ", usual, "."
    )
  }
}

note_robust_fit <- function(fit, remedy) {
  if (has_zero_scale(fit)) {
    return(doubt(
      "zero_scale",
      "The residual scale is zero: at least half of the rows lie exactly on the fit, as happens ",
      "when the outcome has few distinct values. There are no valid standard errors, tests or ",
      "R-squared. Use lm, rq or an ordinal model."
    ))
  }
  if (!fit$converged) {
    cause <- "The fit did not converge, so its estimates and their tests are not reliable. "
    doubt("unconverged", cause, remedy)
  }
  weights <- robustness_weights(fit)
  if (mean(weights) < 0.5 || mean(is_rejected(weights)) > 0.5) {
    doubt(
      "minority",
      "The mean robustness weight is ", signif(mean(weights), 2), " and ",
      sum(is_rejected(weights)), " of ", length(weights), " rows are rejected, so the fit ",
      "describes a minority of the data. Look for a missing term or for distinct groups of rows."
    )
  }
}

rlm_model <- list(
  weights_mean = as_inverse_variances,
  fit = fit_rlm, describe = describe_rlm, coefficients = robust_coefficients,
  glance = robust_glance, summary = summary_text, inference = robust_inference, facts = rlm_facts,
  frame = model.frame, terms = own_terms, equations = one_equation, ready = for_new_data,
  augment = robust_augment, predict = robust_predict,
  term_tests = wald_term_tests, joint_df = robust_joint_df, grid = robust_grid,
  slope_covariance = own_slope_covariance, tighten = tight_rlm, variant = rlm_variant,
  parameters = robust_inference, means = linear_means
)

lmrob_model <- like(
  rlm_model,
  fit = fit_lmrob, describe = describe_lmrob, tighten = tight_lmrob, facts = plain_facts,
  variant = NULL
)
