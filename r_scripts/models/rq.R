# Quantile regression, through quantreg::rq. `covariances` is a list with a matrix for each tau.

# ---- Fitting ----

# rq says that a solution may be nonunique, but not where. The simplex method ends at a corner of
# the set of solutions and the interior-point method inside it, so they differ in the free terms.
naming_free_terms <- function(fitting) {
  flagged <- FALSE
  fit <- withCallingHandlers(fitting, warning = function(condition) {
    if (!grepl("nonunique", conditionMessage(condition))) {
      return()
    }
    flagged <<- TRUE
    invokeRestart("muffleWarning")
  })
  if (!flagged) {
    return(fit)
  }
  problem <- rq_problem(fit)
  precision <- mean(abs(fit$residuals)) / sqrt(colMeans(linear_design(fit)$x^2))
  free <- unlist(lapply(rq_by_tau(fit), function(one) {
    inside <- suppressWarnings(quantreg::rq.fit.fnb(problem$x, problem$y, one$tau, eps = 1e-10))
    moved <- abs(inside$coefficients - coef(one)) > 1e-5 * precision
    if (any(moved)) paste0(quoted(names(coef(one))[moved]), " at tau = ", one$tau)
  }))
  note(
    "Solution may be nonunique",
    if (length(free)) paste0(": other values of ", paste(free, collapse = "; "), " fit as well"),
    ". Other software may report another solution; compare them by `loss` in glance()."
  )
  fit
}

describe_rq <- function(fit, data) {
  x <- linear_design(fit)$x
  if (fit$method != "br" || !ncol(x) || nrow(x) <= ncol(x)) require_estimable(x, "rq")
  describe_fit(fit, data, contrasts = attr(x, "contrasts"))
}

# A weighted fit is the plain fit of the weighted rows.
rq_problem <- function(fit) {
  weights <- fit$weights %||% 1
  list(x = linear_design(fit)$x * weights, y = as.numeric(model.frame(fit)[[1]]) * weights)
}

# An ordinary "rq" object for each tau.
rq_by_tau <- function(fit) {
  if (!inherits(fit, "rqs")) {
    return(list(fit))
  }
  lapply(seq_along(fit$tau), function(i) {
    one <- fit
    one$coefficients <- setNames(fit$coefficients[, i], rownames(fit$coefficients))
    one$residuals <- fit$residuals[, i]
    one$tau <- fit$tau[i]
    class(one) <- "rq"
    one
  })
}

# ---- Standard errors ----

# summary.rq compares residuals with a fixed 1.5e-8, so its answer depends on their unit when they
# are tiny. A power of two rescales them without rounding.
rq_unit <- function(fit, repair) {
  size <- mean(abs(fit$residuals * (fit$weights %||% 1)))
  if (!repair || size > 1e-3 || size <= rq_rounding(fit)) {
    return(1)
  }
  note(
    "The residuals are so small that quantreg's fixed tolerances would distort the standard ",
    "errors, which were computed on a rescaled outcome. Fit with repair=False for R's raw answer."
  )
  2^round(log2(size))
}

rq_rounding <- function(fit) {
  1e-13 * max(abs(fit$fitted.values))
}

rq_in_unit <- function(fit, unit) {
  fit$model[[1]] <- fit$model[[1]] / unit
  fit$coefficients <- fit$coefficients / unit
  fit$residuals <- fit$residuals / unit
  fit
}

# Runs quantreg's inference, and words its failures. NULL if it finds no density at the line.
with_density_notes <- function(inference, where) {
  tryCatch(
    withCallingHandlers(inference, warning = function(condition) {
      text <- conditionMessage(condition)
      if (grepl("non-positive fis", text)) {
        note(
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

rq_covariances <- function(fit, se, repair = TRUE) {
  unit <- rq_unit(fit, repair)
  lapply(rq_by_tau(rq_in_unit(fit, unit)), function(one) {
    where <- paste("At tau =", one$tau)
    summary <- with_density_notes(quantreg::summary.rq(one, se = se, covariance = TRUE), where)
    usable_covariance(summary$cov * unit^2, fit, where, se)
  })
}

# Ties at the line make the estimated density infinite or zero, and the errors zero or endless.
usable_covariance <- function(covariance, fit, where, se) {
  x <- linear_design(fit)$x
  spread <- if (length(covariance)) sqrt(abs(diag(covariance)) * colMeans(x^2)) else NA
  if (isTRUE(all(is.finite(spread) & spread > rq_rounding(fit)))) {
    return(covariance)
  }
  note(
    where, ', se="', se, '" gives no standard errors: too few rows lie near the line, or too ',
    "many exactly on it. Use ", if (se != "boot") 'se="boot", ', "a tau nearer the median or, ",
    "for an outcome with few distinct values, an ordinal model."
  )
  matrix(NA_real_, ncol(x), ncol(x))
}

# The pairs bootstrap of summary.rq(se = "boot"), which draws anew for each tau.
rq_resamples <- function(fit, resamples) {
  problem <- rq_problem(fit)
  shape <- c(length(problem$y), resamples, length(fit$tau))
  rows <- array(sample(shape[1], prod(shape), replace = TRUE), shape)
  c(problem, list(tau = fit$tau, rows = rows))
}

# For each tau: whether its resample `i` can estimate every term, and then the estimates.
rq_resampled <- function(drawn, i) {
  unlist(lapply(seq_along(drawn$tau), function(at) {
    rows <- drawn$rows[, i, at]
    found <- suppressWarnings(quantreg::boot.rq(drawn$x, drawn$y, drawn$tau[at], U = cbind(rows)))
    c(qr(drawn$x[rows, , drop = FALSE])$rank == ncol(drawn$x), found$B)
  }))
}

rq_bootstrap_covariances <- function(fit, replicates, repair = TRUE) {
  width <- NROW(fit$coefficients) + 1
  lapply(seq_along(fit$tau), function(at) {
    where <- paste("At tau =", fit$tau[at])
    own <- replicates[, (at - 1) * width + seq_len(width), drop = FALSE]
    sound <- own[, 1] == 1 | !repair
    if (!all(sound)) {
      note(
        where, ", ", sum(!sound), " of ", length(sound), " resamples could not estimate every ",
        "term, as when a rare level is not drawn, and were left out; R counts such a term as ",
        "zero. Fit with repair=False for R's raw answer."
      )
    }
    usable_covariance(cov(own[sound, -1, drop = FALSE]), fit, where, "boot")
  })
}

# Where summary.rq fails, the fit has said why already.
rq_summary_text <- function(fit, se, resamples) {
  text <- with_density_notes(summary_text(fit, se = se, R = resamples), "At some tau")
  text %||% paste(utils::capture.output(print(fit)), collapse = "\n")
}

# ---- Tables ----

# The tables of `tabulate(one, i)` for each tau, one below another or interleaved `by_row`.
for_each_tau <- function(fit, tabulate, by_row = FALSE) {
  tables <- Map(function(one, i) {
    do.call(new_table, c(list(tau = one$tau), tabulate(one, i)))
  }, rq_by_tau(fit), seq_along(fit$tau))
  do.call(new_table, do.call(Map, c(list(if (by_row) rbind else c), tables)))
}

rq_df_residual <- function(fit) {
  NROW(fit$residuals) - NROW(fit$coefficients)
}

rq_coefficients <- function(fit, covariances, level) {
  for_each_tau(fit, function(one, i) {
    wald_table(coef(one), sqrt(diag(covariances[[i]])), level, rq_df_residual(fit))
  })
}

rq_coefficient_matrix <- function(fit) {
  x <- linear_design(fit)$x
  weights <- fit$weights %||% rep(1, nrow(x))
  least_squares <- lm.wfit(x, as.numeric(model.frame(fit)[[1]]), weights)$coefficients
  by_tau <- setNames(lapply(rq_by_tau(fit), coef), paste0("tau_", sprintf("%.15g", fit$tau)))
  do.call(new_table, c(list(term = colnames(x), least_squares = least_squares), by_tau))
}

# Not fit$rho, which leaves the weights out.
check_loss <- function(residuals, tau, weights) {
  sum(weights * residuals * (tau - (residuals < 0)))
}

# The rows that a line passes through have residuals of rounding error, of either sign.
is_below_line <- function(one) {
  solved_to <- if (one$method == "br") 0 else 1e-6 * median(abs(one$residuals))
  one$residuals < -(rq_rounding(one) + solved_to)
}

rq_glance <- function(fit, data, covariances) {
  y <- as.numeric(model.frame(fit)[[1]])
  weights <- fit$weights %||% rep(1, length(y))
  ascending <- order(y)
  share <- cumsum(weights[ascending]) / sum(weights)
  for_each_tau(fit, function(one, i) {
    # As in summary.lm, a model without an intercept is compared with zero.
    constant <- attr(fit$terms, "intercept") * y[ascending][which.max(share >= one$tau)]
    loss <- check_loss(one$residuals, one$tau, weights)
    null_loss <- check_loss(y - constant, one$tau, weights)
    do.call(new_table, c(
      list(n_obs = length(y), n_dropped = nrow(data) - length(y)),
      list(r1 = 1 - loss / null_loss, loss = loss, null_loss = null_loss),
      list(share_below = weighted.mean(is_below_line(one), weights)),
      slopes_test_if_any(coef(one), covariances[[i]], rq_df_residual(fit)),
      list(df_residual = rq_df_residual(fit))
    ))
  })
}

rq_augment <- function(fit, data) {
  observed <- as.numeric(model.frame(fit)[[1]])
  x <- linear_design(fit)$x
  for_each_tau(fit, by_row = TRUE, function(one, i) {
    table <- new_table(observed = observed, fitted = x %*% coef(one), residual = one$residuals)
    with_gaps(table, used_rows(fit), nrow(data))
  })
}

rq_predict <- function(fit, data, newdata = NULL, covariances, level) {
  design <- linear_design(fit, newdata)
  df <- rq_df_residual(fit)
  for_each_tau(fit, by_row = TRUE, function(one, i) {
    table <- linear_prediction_table(design, coef(one), covariances[[i]], level, df)
    if (is.null(newdata)) with_gaps(table, used_rows(fit), nrow(data)) else table
  })
}

rq_equal_slopes <- function(fit, se, repair = TRUE) {
  terms <- rownames(fit$coefficients)
  if (terms[1] != "(Intercept)" || length(terms) < 2) {
    refuse("The test of equal slopes needs an intercept and at least one slope.", kind = "input")
  }
  fit <- rq_in_unit(fit, rq_unit(fit, repair))
  tests <- with_density_notes(where = "At some tau", rbind(
    quantreg::anova.rqs(fit, se = se)$table,
    quantreg::anova.rqs(fit, se = se, joint = FALSE)$table
  ))
  if (is.null(tests)) {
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
