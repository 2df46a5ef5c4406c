# The candidates of all subsets for lm and glm, fitted on the columns of the full model.

# [X y] is reduced once to a triangle with the same cross-products, so that a candidate costs the
# same however many rows there are. Orthogonal steps lose none of lm()'s accuracy.
lm_subset_fitter <- function(fit, plan) {
  x <- model.matrix(fit$native)
  frame <- fit$frame
  y <- as.numeric(frame[[1]]) - as.numeric(model.offset(frame) %||% 0)
  weights <- fit$weights
  triangle <- NULL
  for (first in seq(1, nrow(x), by = 2000)) {
    rows <- first:min(first + 1999, nrow(x))
    block <- sqrt(weights[rows]) * unname(cbind(x[rows, , drop = FALSE], y[rows]))
    triangle <- qr.R(qr(rbind(triangle, block), tol = 0))
  }
  n <- sum(weights > 0)
  constant <- (sum(log(weights[weights > 0])) - n * (log(2 * pi) + 1 - log(n))) / 2
  row <- triangle_rows(
    triangle, c(0L, plan$bit)[attr(x, "assign") + 1], plan$candidates, n, constant,
    fit$native$qr$tol, rounding_floor(y, weights)
  )
  df <- function(k) n - k + 1
  list(keys = list(term = colnames(x)), term = attr(x, "assign"), n = n, df = df, row = row)
}

triangle_rows <- function(triangle, bits, candidates, n, constant, tol, floor) {
  x <- triangle[, seq_along(bits), drop = FALSE]
  y <- triangle[, length(bits) + 1]
  # Forced, so that the function below does not hold on to its caller's model matrix.
  list(candidates, n, constant, tol, floor)
  gaps <- rep(NA_real_, 2 * length(bits))
  diagonals <- lapply(seq_along(bits), function(p) seq.int(1, p * p, p + 1))
  # It calls none of the helpers above, which would cost as much as the fit itself.
  function(i) {
    present <- bitwAnd(candidates[i], bits) == bits
    p <- sum(present)
    solved <- .lm.fit(x[, present, drop = FALSE], y, tol)
    if (solved$rank < p) {
      return(faulty_row(present, "aliased"))
    }
    rss <- sum(solved$residuals^2)
    if (rss <= floor && n > p + 2) {
      refuse("A candidate fits the outcome exactly, so rounding errors would rank the models.")
    }
    errors <- if (p) sqrt(chol2inv(solved$qr, p)[diagonals[[p]]] * (rss / (n - p)))
    values <- gaps
    values[c(present, present)] <- c(solved$coefficients, errors)
    c(0, constant - n / 2 * log(rss), p + 1, values)
  }
}

glm_subset_fitter <- function(fit, plan) {
  fit <- without_zero_weights(fit)
  native <- fit$native
  x <- model.matrix(native)
  bits <- c(0L, plan$bit)[attr(x, "assign") + 1]
  has_dispersion <- is.finite(fit$df)
  start <- fit$call$etastart[used_rows(fit)]
  y <- model.response(fit$frame, "any")
  weights <- model.weights(fit$frame)
  row <- function(i) {
    present <- has_term(plan$candidates[i], bits)
    p <- sum(present)
    fitted_with <- function(family) {
      tryCatch(error = function(e) NULL, with_extremes_noted(family$link, stats::glm.fit(
        x[, present, drop = FALSE], y, weights,
        etastart = start, offset = native$offset, family = family, control = native$control
      )))
    }
    one <- fitted_with(fit$family)
    if (!is.null(one) && has_run_away(one)) {
      calm <- fitted_with(with_calm_start(fit$family))
      if (is_better_glm(calm, one)) {
        one <- if (repairing()) c(calm, repaired = TRUE) else replace(one, "converged", FALSE)
      }
    }
    if (is.null(one) || one$rank < p) {
      return(faulty_row(present, if (is.null(one)) "failed" else "aliased"))
    }
    pearson <- sum((one$weights * one$residuals^2)[one$weights > 0])
    dispersion <- if (has_dispersion) pearson / one$df.residual else 1
    k <- p + has_dispersion
    errors <- if (p) sqrt(diag(chol2inv(one$qr$qr, p)) * dispersion)
    log_lik <- k - one$aic / 2
    subset_row(present, log_lik, k, one$coefficients, errors, one$converged, one[["repaired"]])
  }
  n <- nobs(native)
  df <- function(k) n - k + has_dispersion
  list(keys = list(term = colnames(x)), term = attr(x, "assign"), n = n, df = df, row = row)
}

# A function of a candidate's rank: its AUC, and DeLong's p-value against the first.
subset_auc_tester <- function(fit, ranking, fits) {
  x <- model.matrix(fit$native)
  curve <- function(rank) {
    estimate <- fits[ranking$index[rank], 3 + seq_len(ncol(x))]
    eta <- drop(x[, !is.na(estimate), drop = FALSE] %*% estimate[!is.na(estimate)])
    risk <- fit$family$linkinv(eta + (fit$native$offset %||% 0))
    roc_curve(scored_rows(fit$native$y, risk, fit$weights))
  }
  best <- curve(1)
  function(rank) {
    own <- curve(rank)
    test <- if (rank > 1) pROC::roc.test(best, own, method = "delong", paired = TRUE)
    c(own$auc, test$p.value %||% NA)
  }
}
