# All subsets of a model's terms: fitting the candidates.
#
# A fitter has the full model's coefficients as `keys`, the `term` of each (0 for one that is
# always there), the `n` of AICc, `df(k)` of a candidate with k parameters, and `row(i)`: the
# subset_row() of candidate i.

subset_fault <- function(cause) match(cause, c("aliased", "failed", "unconverged", "repaired"))

# The fault if any, the log-likelihood and its parameters, then estimates and errors with gaps.
subset_row <- function(present, log_lik, k, estimate, std_error, converged, repaired) {
  values <- rep(NA_real_, 2 * length(present))
  values[c(present, present)] <- c(estimate, std_error)
  fault <- if (!converged) "unconverged" else if (isTRUE(repaired)) "repaired"
  c(if (is.null(fault)) 0 else subset_fault(fault), log_lik, k, values)
}

faulty_row <- function(present, cause) {
  c(subset_fault(cause), rep(NA_real_, 2 + 2 * length(present)))
}

# [X y] is reduced once to a triangle with the same cross-products, so that a candidate costs the
# same however many rows there are. Orthogonal steps lose none of lm()'s accuracy.
lm_subset_fitter <- function(fit, plan) {
  x <- model.matrix(fit)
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
    triangle, c(0L, plan$bit)[fit$assign + 1], plan$candidates, n, constant,
    fit$qr$tol, rounding_floor(y, weights)
  )
  df <- function(k) n - k + 1
  list(keys = list(term = colnames(x)), term = fit$assign, n = n, df = df, row = row)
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
  x <- model.matrix(fit)
  frame <- fit$frame
  bits <- c(0L, plan$bit)[attr(x, "assign") + 1]
  has_dispersion <- estimates_dispersion(fit)
  # Starting coefficients suit one design only; the fitted predictor suits any.
  start <- if (!is.null(fit$call$start %||% fit$call$etastart)) fit$linear.predictors
  y <- model.response(frame, "any")
  weights <- model.weights(frame)
  row <- function(i) {
    present <- has_term(plan$candidates[i], bits)
    p <- sum(present)
    fitted_with <- function(family) {
      tryCatch(error = function(e) NULL, stats::glm.fit(
        x[, present, drop = FALSE], y, weights,
        etastart = start, offset = fit$offset, family = family, control = fit$control
      ))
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
  df <- function(k) nobs(fit) - k + has_dispersion
  list(keys = list(term = colnames(x)), term = attr(x, "assign"), n = nobs(fit), df = df, row = row)
}

# Any fit that can be made again from some of its columns, with the checks that it had itself.
# MuMIn adjusts its errors by residual degrees of freedom wherever it finds any, hence `df`.
refitting_subset_fitter <- function(fit, plan, n = nobs(fit), df = function(k) n - k) {
  equations <- model$equations(fit)
  weights <- frame_weights(fit$frame)
  column_terms <- lapply(seq_along(equations), function(i) {
    c(0L, which(plan$part == i))[attr(equations[[i]]$x, "assign") + 1]
  })
  table <- model$coefficients(fit, 0.95)
  term <- rep_len(unlist(column_terms), nrow(table))
  thresholds <- sum(table$component %in% "threshold")
  if (thresholds) term <- c(column_terms[[1]][-1], integer(thresholds))
  row <- function(i) {
    has <- function(term) has_term(plan$candidates[i], c(0L, plan$bit)[term + 1])
    for (j in seq_along(equations)) {
      equations[[j]]$x <- equations[[j]]$x[, has(column_terms[[j]]), drop = FALSE]
      if (!all(is_estimable(equations[[j]]$x[weights > 0, , drop = FALSE]))) {
        return(faulty_row(has(term), "aliased"))
      }
    }
    one <- tryCatch(suppressWarnings(refit_on_columns(fit, equations)), error = function(e) NULL)
    found <- if (!is.null(one)) model$coefficients(one, 0.95)
    if (is.null(one) || anyNA(found$estimate)) {
      return(faulty_row(has(term), if (is.null(one)) "failed" else "aliased"))
    }
    log_lik <- stats::logLik(one)
    converged <- one$converged && is.null(one[["th.warn"]]) && !any(one[["diverging"]])
    k <- attr(log_lik, "df")
    subset_row(has(term), log_lik, k, found$estimate, found$std_error, converged, one[["repaired"]])
  }
  keys <- as.list(table[intersect(names(table), c("component", "response", "term"))])
  list(keys = keys, term = term, n = n, df = df, row = row)
}

# A function of a candidate's rank: its AUC, and DeLong's p-value against the first.
subset_auc_tester <- function(fit, ranking, fits) {
  x <- model.matrix(fit)
  curve <- function(rank) {
    estimate <- fits[ranking$index[rank], 3 + seq_len(ncol(x))]
    eta <- drop(x[, !is.na(estimate), drop = FALSE] %*% estimate[!is.na(estimate)])
    roc_curve(scored_rows(fit$y, fit$family$linkinv(eta + (fit$offset %||% 0)), fit$prior.weights))
  }
  best <- curve(1)
  function(rank) {
    own <- curve(rank)
    test <- if (rank > 1) pROC::roc.test(best, own, method = "delong", paired = TRUE)
    c(own$auc, test$p.value %||% NA)
  }
}
