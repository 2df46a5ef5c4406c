# Robust regression: Huber's M-estimate by MASS::rlm, and the MM-estimate by robustbase::lmrob.

# MASS::rlm on the model frame of lm. Its own formula method stops at a level that no complete row
# has, at a column whose name needs backticks, and at a literal such as 2L.
rlm_on_frame <- function(call) {
  frame <- frame_of_call(call, drop.unused.levels = TRUE)
  terms <- attr(frame, "terms")
  x <- frame_matrix(frame, eval(call$contrasts))
  offset <- model.offset(frame) %||% 0
  call <- call[!names(call) %in% c("formula", "data", "subset", "contrasts")]
  # The matrix goes by its name, since rlm deparses it.
  call$x <- quote(x)
  call[c("y", "weights")] <- list(model.response(frame) - offset, frame_weights(frame))
  native <- without_covered_warning("failed to converge", eval(call, list(x = x), globalenv()))
  like(
    native,
    fitted.values = native$fitted.values + offset, terms = terms, model = frame,
    contrasts = attr(x, "contrasts"), xlevels = .getXlevels(terms, frame),
    na.action = attr(frame, "na.action")
  )
}

# Both fits stop as soon as they converge, so a higher limit changes only those that would not.
fit_rlm <- function(given) {
  call <- call_without_zero_weights(given, "rlm's residual scale")
  goes_on <- repairing() && is.null(call$maxit)
  if (goes_on) call$maxit <- 2000
  native <- naming_aliases(call, "rlm", rlm_on_frame(call))
  if (nrow(native$x) <= ncol(native$x)) require_estimable(native$x, "rlm")
  if (goes_on && native$converged) warn_long_run(length(native$conv), 20)
  if (goes_on && is.null(call$acc)) native <- settled_robust_fit(native, call, "acc", rlm_on_frame)
  native$call <- given
  # summary.rlm() takes columns of very unlike size for singular, and powers of two change no digit.
  sizes <- 2^round(log2(sqrt(colSums(native$x^2))))
  covariance <- vcov(replace(native, "x", list(sweep(native$x, 2, sizes, "/")))) / tcrossprod(sizes)
  own <- list(robustness = native$w, scale = native$s, iterations = length(native$conv))
  fit <- fit_like_lm(native, covariance, Inf, weights_mean = "inverse variances", own = own)
  with_scale_judged(fit)
}

# For a plain script of a fit whose tests are z, as are those of lmtest::coeftest for rlm.
z_table <- function(native, level) wald_table(coef(native), sqrt(diag(vcov(native))), level)

# The fit's call keeps the random state, so that every refit draws the same subsamples.
fit_lmrob <- function(given) {
  given$seed <- given$seed %||% globalenv()$.Random.seed
  call <- call_without_zero_weights(given)
  may_go_on <- repairing() && is.null(call$max.it)
  goes_on <- may_go_on && is.null(call$setting)
  if (goes_on) call[c("max.it", "k.max")] <- 2000
  native <- called_lmrob(call)
  if (!native$rank || native$df.residual < 1) require_estimable(unweighted_matrix(native), "lmrob")
  if (goes_on && native$converged) {
    warn_long_run(native[["iter"]], 50)
    warn_long_run(native$init.S$k.iter, 200)
  }
  tolerances <- c("rel.tol", "refine.tol")
  if (may_go_on) native <- settled_robust_fit(native, call, tolerances, called_lmrob)
  native$call <- given[names(given) != "seed"]
  size <- sum(!is.na(coef(native)))
  own <- list(robustness = native$rweights, scale = native$scale, iterations = native[["iter"]])
  all_rows <- if (length(given$weights)) as.integer(row.names(frame_of_call(given)))
  with_scale_judged(fit_like_lm(
    native, matrix(as.numeric(native$cov), size, size), native$df.residual,
    weights_mean = "inverse variances", draws = TRUE, own = own, call = given,
    weightless_rows = if (length(all_rows)) setdiff(all_rows, call$subset)
  ))
}

called_lmrob <- function(call) {
  covered <- "X'WX is almost singular|M-step did NOT converge|'init' not converged|scale == 0"
  native <- naming_aliases(call, "lmrob", without_covered_warning(covered, as_called(call)))
  has_sandwich <- with(native, rank && converged && scale > 0 && control$cov == ".vcov.avar1")
  if (repairing() && has_sandwich) native$cov <- steady_lmrob_covariance(native)
  native
}

with_scale_judged <- function(fit) {
  fit$verdict <- list(settled = fit$native$converged)
  fit$own$has_zero_scale <- isTRUE(has_zero_scale(fit$native))
  if (repairing() && fit$own$has_zero_scale) fit$covariance[] <- NA_real_
  fit
}

# lmrob stores a weighted model matrix, and rq none.
unweighted_matrix <- function(native) frame_matrix(native$model, native$contrasts)

# lmrob inverts cross-products, and then clips eigenvalues that rounding has made negative. On a
# year and its square, or columns of very different sizes, it needs orthonormal columns instead.
steady_lmrob_covariance <- function(native) {
  root <- sqrt(native$weights %||% 1)
  x <- unweighted_matrix(native)[, !is.na(coef(native)), drop = FALSE]
  decomposition <- qr(root * x, tol = 0)
  triangle <- qr.R(decomposition)
  if (rcond(triangle, triangular = TRUE) > 1e-6) {
    return(native$cov)
  }
  raw <- native$cov
  native$cov <- NULL
  native$residuals <- root * native$residuals
  native$rank <- length(native$coefficients <- na.omit(coef(native)))
  steady <- vcov(native, complete = FALSE, x = qr.Q(decomposition))
  change <- (triangle %*% raw %*% t(triangle) - steady) / sqrt(tcrossprod(diag(steady)))
  if (isTRUE(max(abs(change)) < 1e-3)) {
    return(raw)
  }
  warn_repair(
    "lmrob-covariance-digits",
    "lmrob's covariance loses its precision with predictors that are so nearly collinear or so ",
    "different in scale, so it was computed on orthonormal ones."
  )
  raw[] <- backsolve(triangle, t(backsolve(triangle, steady)))
  raw
}

# rlm stops when the residuals change little against their own length, which one huge outlier
# makes true at once; lmrob judges the coefficients so, which a huge intercept makes true.
# Go on until a further step moves no estimate by 0.01 standard errors.
settled_robust_fit <- function(native, call, tolerances, fitter) {
  for (tolerance in c(1e-10, 1e-13)) {
    is_moving <- native$converged && isTRUE(next_robust_step(native) > 0.01)
    if (!is_moving || has_zero_scale(native)) break
    warn_repair(
      "robust-early-stop",
      "R's default call stops before its estimates settle, as it does with a huge outlier or an ",
      "outcome far from zero, so the iterations were continued to convergence."
    )
    call[tolerances] <- tolerance
    native <- fitter(call)
  }
  native
}

# From the last step's decomposition, which also gives the standard errors nearly enough.
next_robust_step <- function(native) {
  is_mm <- inherits(native, "lmrob")
  scale <- if (is_mm) native$scale else median(abs(native$wresid)) / 0.6745
  if (!isTRUE(scale > 0) || native$rank != sum(!is.na(coef(native)))) {
    return(NA)
  }
  x <- if (is_mm) unweighted_matrix(native)[, !is.na(coef(native)), drop = FALSE] else native$x
  weights <- if (is_mm) native$rweights else native$psi(native$wresid / scale)
  inverse <- chol2inv(native$qr$qr, native$rank)
  step <- inverse %*% crossprod(x, weights * (native$weights %||% 1) * native$residuals)
  max(abs(step) / (scale * sqrt(diag(inverse))))
}

# rlm only approaches an exact fit of most rows, so there the closer half is fitted to tell.
has_zero_scale <- function(native) {
  if (inherits(native, "lmrob")) {
    return(native$scale == 0)
  }
  size <- max(abs(native$fitted.values) * sqrt(native$weights))
  if (native$s <= 1e-14 * size) {
    return(TRUE)
  }
  if (native$s > 0.01 * sqrt(mean(native$wresid^2))) {
    return(FALSE)
  }
  closer <- order(abs(native$wresid))[seq_len(length(native$wresid) %/% 2 + 1)]
  outcome <- (native$x %*% coef(native) + native$residuals)[closer]
  half <- .lm.fit(native$x[closer, , drop = FALSE], outcome)
  half$rank < length(closer) && all(abs(half$residuals) <= 1e-13 * max(abs(outcome), native$s))
}

warn_long_run <- function(iterations, usual) {
  if (isTRUE(any(iterations > usual))) {
    warn_repair(
      "robust-iteration-limit",
      "the fit needed ", max(iterations), " iterations, where R's default call stops unconverged ",
      "at ", usual, "."
    )
  }
}

describe_robust <- function(fit, data) {
  described <- describe_fit(fit, data)
  warn_aliased(fit$estimate)
  if (fit$own$has_zero_scale) {
    doubt(
      "zero_scale",
      "The residual scale is zero: at least half of the rows lie exactly on the fit, as happens ",
      "when the outcome has few distinct values. There are no valid standard errors, tests or ",
      "R-squared. Use lm, rq or an ordinal model."
    )
    return(described)
  }
  if (!fit$native$converged) {
    doubt(
      "unconverged",
      "The fit did not converge, so its estimates and their tests are not reliable. ",
      if (is_lmrob(fit)) 'Raise `max_it`, or try setting="KS2014".' else "Raise `maxit`."
    )
  }
  weights <- fit$own$robustness
  if (mean(weights) < 0.5 || mean(is_rejected(weights)) > 0.5) {
    doubt(
      "minority",
      "The mean robustness weight is ", signif(mean(weights), 2), " and ",
      sum(is_rejected(weights)), " of ", length(weights), " rows are rejected, so the fit ",
      "describes a minority of the data. Look for an omitted term or for distinct groups of rows."
    )
  }
  described
}

rlm_facts <- function(fit) c(plain_facts(fit), variants = "huber_constants")

tight_rlm <- function(fit) refit(fit, acc = 1e-13, maxit = 2000)

tight_lmrob <- function(fit) {
  refit(fit, rel.tol = 1e-12, refine.tol = 1e-12, scale.tol = 1e-13, max.it = 5000, k.max = 5000)
}

# MASS rounds the normal quartile in its scale, and has n - 1 in a variance that Huber has n in.
rlm_variant <- function(fit, name, level) {
  tuning <- intersect(c("k", "c"), names(formals(fit$native$psi)))[1]
  exact <- stats::setNames(list(robust_tuning(fit$native) * 0.6745 / qnorm(0.75)), tuning)
  fit <- do.call(refit, c(list(fit, acc = 1e-13, maxit = 2000), exact))
  slopes <- with(fit$native, psi(wresid / s, deriv = 1))
  n <- length(slopes)
  part <- fit$native$rank * var(slopes) / (n * mean(slopes)^2)
  errors <- sqrt(diag(fit$covariance)) * (1 + part * (n - 1) / n) / (1 + part)
  wald_table(fit$estimate, errors, level)
}

rlm_model <- like(
  linear_model,
  fit = fit_rlm, describe = describe_robust, glance = robust_glance, augment = robust_augment,
  predict = rlm_predict, term_tests = like(wald_term_tests, joint_df = robust_joint_df),
  criteria = NULL,
  reference = like(plain_reference, facts = rlm_facts, tighten = tight_rlm, variant = rlm_variant)
)

lmrob_model <- like(
  rlm_model,
  fit = fit_lmrob, predict = lmrob_predict, reference = like(plain_reference, tighten = tight_lmrob)
)
