# Quantile regression, through quantreg::rq. A later step gives the fit `own$covariances`, one for
# each tau, since they can be costly.

# ---- Fitting ----

# The quick solver and the bootstrap draw random numbers.
fit_rq <- function(given) {
  call <- call_without_zero_weights(given, "rq's standard errors")
  quick <- replace(call, 1, list(with_quick_simplex("rq", nrow(as_called(call$data)))))
  native <- naming_aliases(call, "rq", naming_free_terms(as_called(quick)))
  if (repairing() && native$method == "fn") native <- settled_rq_fit(native, call)
  require_rq_columns(native)
  native$call <- given
  estimates <- as.matrix(coef(native))
  taus <- if (ncol(estimates) > 1) paste0("tau_", native$tau[col(estimates)], ":")
  fit_like_lm(
    native, NULL, nrow(native$model) - nrow(estimates),
    estimate = stats::setNames(c(estimates), paste0(taus, rownames(estimates))),
    weights_mean = "inverse variances", draws = TRUE, own = list()
  )
}

# rq says that a solution may be nonunique, but not where. The simplex method ends at a corner of
# the set of solutions and the interior-point method inside it, so they differ in the free terms.
naming_free_terms <- function(fitting) {
  attempt <- attempted(fitting)
  native <- without_warning("nonunique", as_attempted(attempt))
  if (!any(grepl("nonunique", vapply(attempt$warnings, conditionMessage, "")))) {
    return(native)
  }
  problem <- rq_problem(native)
  precision <- mean(abs(native$residuals)) / sqrt(colMeans(unweighted_matrix(native)^2))
  free <- unlist(lapply(split_by_tau(native), function(one) {
    inside <- suppressWarnings(quantreg::rq.fit.fnb(problem$x, problem$y, one$tau, eps = 1e-10))
    moved <- abs(inside$coefficients - coef(one)) > 1e-5 * precision
    if (any(moved)) paste0(quoted(names(coef(one))[moved]), " at tau = ", one$tau)
  }))
  warn(
    "Solution may be nonunique",
    if (length(free)) paste0(": other values of ", paste(free, collapse = "; "), " fit as well"),
    ". Other software may report another solution; compare them by `loss` in glance()."
  )
  native
}

# The interior-point method stops within a fixed 1e-6 of the minimum loss, however small that is.
settled_rq_fit <- function(native, call) {
  size <- rq_residual_size(native)
  if (size > 1e-3 || size <= rq_rounding(native) * mean(native$weights %||% 1)) {
    return(native)
  }
  warn_repair(
    "rq-solver-tolerance",
    'the residuals are so small that method="fn" would stop short of the solution, so its ',
    "tolerance was scaled to them."
  )
  call$eps <- 1e-6 * size
  as_called(call)
}

require_rq_columns <- function(native) {
  x <- unweighted_matrix(native)
  if (native$method != "br" || !ncol(x) || nrow(x) <= ncol(x)) require_estimable(x, "rq")
  unseen <- apply(abs(x * (native$weights %||% 1)), 2, max) < 1e-9
  if (any(unseen)) {
    refuse(
      "The values of ", quoted(colnames(x)[unseen]),
      if (length(native$weights)) " times the weights",
      " are all below 1e-9, so small that quantreg would take them for zeros. Use a smaller unit."
    )
  }
}

# A weighted fit is the plain fit of the weighted rows.
rq_problem <- function(native) {
  weights <- native$weights %||% 1
  list(x = unweighted_matrix(native) * weights, y = as.numeric(native$model[[1]]) * weights)
}

# An ordinary "rq" object for each tau.
split_by_tau <- function(native) {
  if (!inherits(native, "rqs")) {
    return(list(native))
  }
  lapply(seq_along(native$tau), function(i) {
    one <- native
    one$coefficients <- setNames(native$coefficients[, i], rownames(native$coefficients))
    one$residuals <- native$residuals[, i]
    one$tau <- native$tau[i]
    class(one) <- "rq"
    one
  })
}

# A fit for each tau, with its own covariance.
rq_by_tau <- function(fit) {
  Map(split_by_tau(fit$native), seq_along(fit$native$tau), f = function(native, i) {
    covariances <- fit$own$covariances[i]
    like(
      fit,
      native = native, estimate = coef(native), covariance = covariances[[1]],
      own = list(covariances = covariances)
    )
  })
}

# ---- Tables ----

# The tables of `tabulate(one, ...)` for each tau, one below another or interleaved `by_row`.
for_each_tau <- function(fit, tabulate, ..., by_row = FALSE) {
  tables <- Map(new_table, tau = fit$native$tau, lapply(rq_by_tau(fit), tabulate, ...))
  new_table(do.call(Map, c(list(if (by_row) rbind else c), tables)))
}

rq_coefficients <- function(fit, level) rq_table(fit$native, fit$own$covariances, level)

rq_table <- function(native, covariances, level) {
  do.call(rbind, Map(split_by_tau(native), covariances, f = function(one, covariance) {
    df <- NROW(one$residuals) - length(coef(one))
    new_table(tau = one$tau, wald_table(coef(one), sqrt(diag(covariance)), level, df))
  }))
}

# summary.rq's default up to 1,000 rows: intervals that invert a rank test, and no standard error.
rq_rank_limits <- function(native, level) {
  do.call(rbind, lapply(split_by_tau(native), function(one) {
    limits <- without_warning("nonunique", quantreg::summary.rq(one, "rank", alpha = 1 - level))
    limits <- rbind(limits$coefficients)
    if (ncol(limits) < 3) refuse_input('Intervals by se="rank" need at least two coefficients.')
    # The largest double stands for a side that has no limit.
    limits[abs(limits) > 1e308] <- Inf * limits[abs(limits) > 1e308]
    table <- new_table(tau = one$tau, wald_table(coef(one), NA_real_, level))
    replace(table, c("conf_low", "conf_high"), list(unname(limits[, 2]), unname(limits[, 3])))
  }))
}

rq_coefficient_matrix <- function(fit) {
  x <- linear_design(fit)$x
  least_squares <- lm.wfit(x, as.numeric(fit$frame[[1]]), fit$weights)$coefficients
  by_tau <- setNames(lapply(split_by_tau(fit$native), coef), sprintf("tau_%.15g", fit$native$tau))
  new_table(term = colnames(x), least_squares = least_squares, by_tau)
}

check_loss <- function(residuals, tau, weights) sum(weights * residuals * (tau - (residuals < 0)))

rq_glance <- function(fit, data) {
  y <- as.numeric(fit$frame[[1]])
  weights <- fit$weights
  ascending <- order(y)
  share <- cumsum(weights[ascending]) / sum(weights)
  for_each_tau(fit, function(one) {
    native <- one$native
    # As in summary.lm, a model without an intercept is compared with zero.
    constant <- attr(fit$terms, "intercept") * y[ascending][which.max(share >= native$tau)]
    losses <- function(weights) {
      loss <- check_loss(native$residuals, native$tau, weights)
      null_loss <- check_loss(y - constant, native$tau, weights)
      list(r1 = 1 - loss / null_loss, loss = loss, null_loss = null_loss)
    }
    fault <- repair_note(
      "rq-weighted-loss",
      "rq's `rho` leaves the weights out of the loss that it minimized. They count here."
    )
    new_table(
      n_obs = length(y), n_dropped = nrow(data) - length(y),
      mended(losses(1), losses(weights), fault),
      share_below = weighted.mean(native$residuals < 0 & !is_on_line(native), weights),
      slopes_test_if_any(one, fit$df), df_residual = fit$df
    )
  })
}

rq_augment <- function(fit, data) for_each_tau(fit, linear_augment, data, by_row = TRUE)

rq_predict <- function(fit, ...) for_each_tau(fit, linear_predict, ..., by_row = TRUE)

rq_parameters <- function(fit) {
  if (is.null(fit$own$covariances)) {
    refuse_input(
      "This would refit the model, and an rq fit's standard errors do not carry over. Fit each ",
      'model, and compare them by anova(); for type 3, fit with contrasts="sum".'
    )
  }
  lapply(rq_by_tau(fit), function(one) {
    parameter_set(one$estimate, one$covariance, fit$df, tau = one$native$tau)
  })
}

rq_model <- like(
  linear_model,
  fit = fit_rq, coefficients = rq_coefficients, glance = rq_glance, summary = rq_summary_text,
  augment = rq_augment, predict = rq_predict, parameters = rq_parameters, criteria = NULL,
  term_tests = rq_term_tests, inflation = column_covariance, reference = rq_reference
)
