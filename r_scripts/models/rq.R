# Quantile regression, through quantreg::rq. A fit is given `covariances`, one for each tau.

# ---- Fitting ----

fit_rq <- function(call) {
  call <- call_without_zero_weights(call, "rq's standard errors")
  quick <- replace(call, 1, list(with_quick_simplex("rq", nrow(as_called(call$data)))))
  fit <- naming_aliases(call, "rq", naming_free_terms(as_called(quick)))
  if (repairing() && fit$method == "fn") settled_rq_fit(fit, call) else fit
}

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

# The interior-point method stops within a fixed 1e-6 of the least loss, however small that is.
settled_rq_fit <- function(fit, call) {
  size <- rq_residual_size(fit)
  if (size > 1e-3 || size <= rq_rounding(fit) * mean(fit$weights %||% 1)) {
    return(fit)
  }
  note_repair(
    "rq-solver-tolerance",
    'the residuals are so small that method="fn" would stop short of the solution, so its ',
    "tolerance was scaled to them."
  )
  call$eps <- 1e-6 * size
  as_called(call)
}

describe_rq <- function(fit, data) {
  x <- linear_design(fit)$x
  if (fit$method != "br" || !ncol(x) || nrow(x) <= ncol(x)) require_estimable(x, "rq")
  unseen <- apply(abs(x * (fit$weights %||% 1)), 2, max) < 1e-9
  if (any(unseen)) {
    refuse(
      "The values of ", quoted(colnames(x)[unseen]), if (length(fit$weights)) " times the weights",
      " are all below 1e-9, so small that quantreg would take them for zeros. Use a smaller unit."
    )
  }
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

# ---- Tables ----

# The tables of `tabulate(one, i)` for each tau, one below another or interleaved `by_row`.
for_each_tau <- function(fit, tabulate, by_row = FALSE) {
  tables <- Map(function(one, i) {
    new_table(tau = one$tau, tabulate(one, i))
  }, rq_by_tau(fit), seq_along(fit$tau))
  new_table(do.call(Map, c(list(if (by_row) rbind else c), tables)))
}

rq_df_residual <- function(fit) NROW(fit$residuals) - NROW(fit$coefficients)

rq_coefficients <- function(fit, level) {
  for_each_tau(fit, function(one, i) {
    wald_table(coef(one), sqrt(diag(fit$covariances[[i]])), level, rq_df_residual(fit))
  })
}

# summary.rq's default up to 1,000 rows: limits from inverting a rank test, and no standard error.
rq_rank_limits <- function(fit, level) {
  for_each_tau(fit, function(one, i) {
    table <- wald_table(coef(one), NA_real_, level)
    limits <- without_warning("nonunique", quantreg::summary.rq(one, "rank", alpha = 1 - level))
    limits <- rbind(limits$coefficients)
    if (ncol(limits) < 3) refuse_input("Rank limits need at least two coefficients.")
    # The largest double stands for a side that has no limit.
    limits[abs(limits) > 1e308] <- Inf * limits[abs(limits) > 1e308]
    table[c("conf_low", "conf_high")] <- list(unname(limits[, 2]), unname(limits[, 3]))
    table
  })
}

rq_coefficient_matrix <- function(fit) {
  x <- linear_design(fit)$x
  weights <- fit$weights %||% rep(1, nrow(x))
  least_squares <- lm.wfit(x, as.numeric(model.frame(fit)[[1]]), weights)$coefficients
  by_tau <- setNames(lapply(rq_by_tau(fit), coef), paste0("tau_", sprintf("%.15g", fit$tau)))
  new_table(term = colnames(x), least_squares = least_squares, by_tau)
}

check_loss <- function(residuals, tau, weights) sum(weights * residuals * (tau - (residuals < 0)))

rq_glance <- function(fit, data) {
  y <- as.numeric(model.frame(fit)[[1]])
  weights <- fit$weights %||% rep(1, length(y))
  ascending <- order(y)
  share <- cumsum(weights[ascending]) / sum(weights)
  for_each_tau(fit, function(one, i) {
    # As in summary.lm, a model without an intercept is compared with zero.
    constant <- attr(fit$terms, "intercept") * y[ascending][which.max(share >= one$tau)]
    losses <- function(weights) {
      loss <- check_loss(one$residuals, one$tau, weights)
      null_loss <- check_loss(y - constant, one$tau, weights)
      list(r1 = 1 - loss / null_loss, loss = loss, null_loss = null_loss)
    }
    fault <- repair_note(
      "rq-weighted-loss",
      "rq's `rho` leaves the weights out of the loss that it minimized. They count here."
    )
    new_table(
      n_obs = length(y), n_dropped = nrow(data) - length(y),
      mended(losses(1), losses(weights), fault),
      share_below = weighted.mean(one$residuals < 0 & !is_on_line(one), weights),
      slopes_test_if_any(coef(one), fit$covariances[[i]], rq_df_residual(fit)),
      df_residual = rq_df_residual(fit)
    )
  })
}

rq_augment <- function(fit, data) {
  observed <- as.numeric(model.frame(fit)[[1]])
  x <- linear_design(fit)$x
  for_each_tau(fit, by_row = TRUE, function(one, i) {
    row_table(fit, data, observed = observed, fitted = x %*% coef(one), residual = one$residuals)
  })
}

rq_predict <- function(fit, data, newdata = NULL, level) {
  design <- linear_design(fit, newdata)
  df <- rq_df_residual(fit)
  for_each_tau(fit, by_row = TRUE, function(one, i) {
    table <- linear_prediction_table(design, coef(one), fit$covariances[[i]], level, df)
    row_table(fit, data, table, newdata = newdata)
  })
}

rq_inference <- function(fit) {
  Map(rq_by_tau(fit), fit$covariances, f = function(one, covariance) {
    list(estimate = coef(one), covariance = covariance, df = rq_df_residual(fit), tau = one$tau)
  })
}

# emmeans would estimate the covariance anew, but takes any for a linear model. Each tau becomes an
# outcome; no contrast is across them.
rq_grid <- function(fit, data, ...) {
  object <- plain_grid(fit, data)$object
  object$qr <- qr(linear_design(fit)$x)
  object$df.residual <- rq_df_residual(fit)
  object$coefficients <- `colnames<-`(as.matrix(fit$coefficients), sprintf("%.17g", fit$tau))
  object$residuals <- as.matrix(fit$residuals)
  c(list(object = `class<-`(object, c("mlm", "lm"))), inference_arguments(rq_inference(fit)))
}

rq_model <- list(
  weights_mean = as_inverse_variances,
  fit = fit_rq, describe = describe_rq, coefficients = rq_coefficients, glance = rq_glance,
  summary = rq_summary_text, inference = rq_inference, facts = rq_facts, variant = rq_variant,
  frame = model.frame, terms = own_terms, equations = one_equation, ready = for_new_data,
  augment = rq_augment, predict = rq_predict, by_quantile = TRUE,
  grid = rq_grid, slope_covariance = column_covariance, solutions = rq_solution_sets,
  term_tests = rq_term_tests, joint_df = rq_joint_df, parameters = rq_inference,
  means = linear_means
)
