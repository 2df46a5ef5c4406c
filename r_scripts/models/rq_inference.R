# The standard errors of quantile regression, and its test of equal slopes.

# summary.rq compares residuals with a fixed 1.5e-8, so its answer depends on their unit when they
# are tiny, or their rounding errors large. A power of two rescales them without rounding.
# `infer(fit, unit)` gives its answer in the outcome's own unit.
in_steady_unit <- function(native, infer) {
  size <- rq_residual_size(native)
  is_extreme <- size <= 1e-3 || size > 1 && rq_rounding(native) * max(native$weights, 1) > 1e-6
  if (!repairing() || !is_extreme || size <= rq_rounding(native) * mean(native$weights %||% 1)) {
    return(infer(native, 1))
  }
  unit <- 2^round(log2(size))
  fault <- repair_note(
    "rq-outcome-unit",
    "quantreg's fixed tolerances distort its standard errors for an outcome on this scale, so ",
    "they were computed on a rescaled outcome."
  )
  mended(unrepaired(infer(native, 1)), infer(rq_in_unit(native, unit), unit), fault, unlist)
}

rq_residual_size <- function(native) mean(abs(native$residuals * (native$weights %||% 1)))

# By the terms of the fitted values, which cancel where a predictor is far from zero.
rq_rounding <- function(native) 1e-13 * max(abs(unweighted_matrix(native)) %*% abs(coef(native)))

# The rows that a line passes through have residuals of rounding error, of either sign.
is_on_line <- function(one) {
  solved_to <- if (one$method == "br") 0 else 1e-6 * median(abs(one$residuals))
  abs(one$residuals) <= rq_rounding(one) + solved_to
}

# se = "iid" leaves out the rows on the line, and knows them by a fixed 1.5e-8.
with_exact_zeros <- function(one, where) {
  on_line <- is_on_line(one)
  if (any(abs(one$residuals * (one$weights %||% 1))[on_line] >= sqrt(.Machine$double.eps))) {
    warn_repair(
      "rq-rounded-residuals",
      where, ', the rows on the line have rounding errors that se="iid" would take for residuals, ',
      "so they were set to zero."
    )
    one$residuals[on_line] <- 0
  }
  one
}

rq_in_unit <- function(native, unit) {
  native$model[[1]] <- native$model[[1]] / unit
  native$coefficients <- native$coefficients / unit
  native$residuals <- native$residuals / unit
  native
}

# Runs quantreg's inference, and words its failures. NULL if it finds no density at the line.
with_density_notes <- function(inference, where) {
  tryCatch(
    withCallingHandlers(inference, warning = function(condition) {
      text <- conditionMessage(condition)
      if (grepl("non-positive fis", text)) {
        warn(
          where, ", neighbouring quantile lines meet or cross at some rows (R: ", text, "), which ",
          'se="nid" leaves out of its density estimate. If they are many, use se="boot".'
        )
      }
      # The nonunique solutions here are those of auxiliary fits, at other taus.
      if (grepl("non-positive fis|nonunique", text)) invokeRestart("muffleWarning")
    }),
    error = function(condition) {
      if (!grepl("singular|NA/NaN/Inf|differ", conditionMessage(condition), TRUE)) stop(condition)
    }
  )
}

rq_covariances <- function(native, se) {
  in_steady_unit(native, function(native, unit) {
    lapply(split_by_tau(native), function(one) rq_covariance(one, se) * unit^2)
  })
}

# summary.rq's own.
package_covariances <- function(native, ...) {
  lapply(split_by_tau(native), function(one) quantreg::summary.rq(one, covariance = TRUE, ...)$cov)
}

rq_covariance <- function(one, se) {
  where <- paste("At tau =", one$tau)
  if (repairing() && se == "iid") one <- with_exact_zeros(one, where)
  summary_rq <- with_quick_simplex("summary.rq", length(one$residuals))
  summary <- with_density_notes(summary_rq(one, se = se, covariance = TRUE), where)
  if (!is.null(summary$Hinv)) {
    x <- rq_problem(one)$x
    summary$cov <- mended(
      summary$cov, one$tau * (1 - one$tau) * crossprod(x %*% summary$Hinv),
      repair_note(
        "rq-covariance-digits",
        "summary.rq's covariance loses its precision with nearly collinear predictors, such as a ",
        "year and its square, so it was computed without their cross-products."
      ),
      numbers = function(covariance) c(diag(covariance), rowSums((x %*% covariance) * x))
    )
  }
  usable_covariance(summary$cov, one, where, se)
}

# Ties at the line make the estimated density, and so the standard errors, zero or infinite.
usable_covariance <- function(covariance, native, where, se) {
  x <- unweighted_matrix(native)
  spread <- if (length(covariance)) sqrt(abs(diag(covariance)) * colMeans(x^2)) else NA
  if (isTRUE(all(is.finite(spread) & spread > rq_rounding(native)))) {
    return(covariance)
  }
  warn(
    where, ', se="', se, '" gives no standard errors: too few rows lie near the line, or too ',
    "many exactly on it. Use ", if (se != "boot") 'se="boot", ', "a tau nearer the median or, ",
    "for an outcome with few distinct values, an ordinal model."
  )
  if (length(covariance) && !repairing()) {
    return(covariance)
  }
  matrix(NA_real_, ncol(x), ncol(x))
}

# The pairs bootstrap of summary.rq(se = "boot"), which draws anew for each tau.
# Its solver takes pivots below 1e-4 for zeros. Where a column is small, or nearly follows the
# others as a year does the intercept, `basis` makes them orthonormal for a second try.
rq_resamples <- function(native, resamples) {
  problem <- rq_problem(native)
  shape <- c(length(problem$y), resamples, length(native$tau))
  rows <- array(sample(shape[1], prod(shape), replace = TRUE), shape)
  basis <- orthogonal_basis(problem$x)
  is_fragile <- max(abs(basis) * pmax(sqrt(colMeans(problem$x^2)), 1)) > 30
  c(problem, list(tau = native$tau, rows = rows, basis = if (repairing() && is_fragile) basis))
}

# For each tau: whether its resample `i` can estimate every term, whether R's solver missed the
# solution, and then the estimates.
rq_resampled <- function(drawn, i) {
  unlist(lapply(seq_along(drawn$tau), function(at) {
    rows <- drawn$rows[, i, at]
    tau <- drawn$tau[at]
    solve_on <- function(x) {
      c(suppressWarnings(quantreg::boot.rq(x, drawn$y, tau, U = cbind(rows)))$B)
    }
    x <- drawn$x[rows, , drop = FALSE]
    loss <- function(estimate) check_loss(drawn$y[rows] - x %*% estimate, tau, 1)
    raw <- solve_on(drawn$x)
    steady <- if (!is.null(drawn$basis)) drawn$basis %*% solve_on(drawn$x %*% drawn$basis)
    missed <- !is.null(steady) && loss(steady) < (1 - 1e-8) * loss(raw)
    c(qr(x)$rank == ncol(x), missed, if (missed) steady else raw)
  }))
}

rq_bootstrap_covariances <- function(native, replicates) {
  width <- NROW(native$coefficients) + 2
  lapply(seq_along(native$tau), function(at) {
    where <- paste("At tau =", native$tau[at])
    own <- replicates[, (at - 1) * width + seq_len(width), drop = FALSE]
    sound <- own[, 1] == 1 | !repairing()
    if (!all(sound)) {
      warn_repair(
        "rq-resample-without-level",
        where, ", ", sum(!sound), " of ", length(sound), " resamples could not estimate every ",
        "term, as when a rare level is not drawn, and were left out; R counts such a term as zero."
      )
    }
    if (any(own[sound, 2] == 1)) {
      warn_repair(
        "rq-resample-solver",
        where, ", R's bootstrap misses the solution in ", sum(own[sound, 2]), " resamples, as it ",
        "does with predictors that are small or far from zero, so they were solved with ",
        "orthonormal ones."
      )
    }
    usable_covariance(cov(own[sound, -(1:2), drop = FALSE]), native, where, "boot")
  })
}

# Where summary.rq fails, the fit has said why already.
rq_summary_text <- function(fit, se, resamples, seed) {
  set.seed(seed)
  # The routine for se="rank" takes no `R`.
  arguments <- c(list(fit$native, se = se), if (se != "rank") list(R = resamples))
  found <- suppressWarnings(with_density_notes(do.call(summary, arguments), "At some tau"))
  printed(found %||% fit$native)
}

rq_equal_slopes <- function(native, se) {
  terms <- rownames(native$coefficients)
  if (terms[1] != "(Intercept)" || length(terms) < 2) {
    refuse_input("The test of equal slopes needs an intercept and at least one slope.")
  }
  tests <- in_steady_unit(native, function(native, unit) {
    equal_slopes_rows(native, se) %||% equal_slopes_rows(on_scaled_columns(native), se)
  })
  if (is.null(tests) || repairing() && anyNA(suppressWarnings(rq_covariances(native, se)), TRUE)) {
    refuse(
      "The slopes' joint covariance is singular: too few rows lie near a line, or too many ",
      "exactly on it. Use fewer taus, nearer the median", if (se == "nid") ', or se="ker"', "."
    )
  }
  new_table(
    term = c("Omnibus", terms[-1]),
    statistic = tests$Tn,
    df = as.integer(tests$ndf),
    df_residual = as.integer(tests$ddf),
    # quantreg's 1 - pf() rounds small values to zero.
    p_value = pf(tests$Tn, tests$ndf, tests$ddf, lower.tail = FALSE)
  )
}

equal_slopes_rows <- function(native, se) {
  # Both tables rest on the same summary of each tau.
  summary_rq <- with_quick_simplex("summary.rq", nrow(native$residuals))
  summarized <- remembering(function(given) do.call(summary_rq, given), last = Inf)
  of_list <- calling_instead(quantreg::anova.rqlist, summary = function(...) summarized(list(...)))
  anova_rqs <- calling_instead(quantreg::anova.rqs, anova.rqlist = of_list)
  with_density_notes(where = "At some tau", rbind(
    anova_rqs(native, se = se)$table, anova_rqs(native, se = se, joint = FALSE)$table
  ))
}

# anova.rqs stops at predictors on very different scales. Their z-scores have the same tests.
on_scaled_columns <- function(native) {
  x <- unweighted_matrix(native)
  x[, -1] <- scale(x[, -1])
  suppressWarnings(as_called(on_working_columns(native$call, native$model, list(list(x = x)))$call))
}
