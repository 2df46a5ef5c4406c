# The tables of a meta-analysis.

# For a plain script.
meta_table <- function(native, level) {
  terms <- sub("^intrcpt$", "(Intercept)", rownames(native$beta) %||% "intrcpt")
  estimate <- stats::setNames(c(native$beta), terms)
  df <- replace(native$ddf, is.na(native$ddf), Inf)
  table <- wald_table(estimate, native$se, level, df)
  if (all(df == df[1])) table else new_table(table, df = as.numeric(df))
}

meta_summary_text <- function(fit) {
  native <- fit$native
  if (inherits(native, "rma.mv")) {
    random <- lapply(fit$own$random, names)
    native[c("s.names", "g.names")] <- list(random$groups, c(random$inner, random$outer))
  }
  printed(summary(native))
}

# "pooled" has one coefficient for all rows, and "means" one for each level of a factor.
meta_shape <- function(fit) {
  x <- equation_of(fit)$x
  is_means <- all(x == 0 | x == 1) && all(rowSums(x) == 1)
  if (!is_means) "regression" else if (ncol(x) == 1) "pooled" else "means"
}

meta_outline <- function(fit) {
  top <- if (inherits(fit$native, "rma.mv")) outermost_groups(fit)
  list(
    shape = meta_shape(fit), typical = median(fit$own$v, na.rm = TRUE),
    outermost = names(top) %||% "", n_groups = nlevels(top[[1]])
  )
}

# A multilevel model's tau-squared is the sum over its levels. Its I-squared has the same typical
# sampling variance as rma's (Higgins and Thompson 2002).
heterogeneity_figures <- function(fit) {
  native <- fit$native
  found <- list(tau_squared = if (!is_common_effect(fit)) native$tau2, i_squared = native$I2)
  if (inherits(native, "rma.mv")) {
    total <- if (length(native$tau2) == 1) sum(native$sigma2, native$tau2) else NA_real_
    leverage <- hat(native$X / sqrt(fit$own$v), intercept = FALSE)
    typical <- (native$k - native$p) / sum((1 - leverage) / fit$own$v)
    found <- list(tau_squared = total, i_squared = 100 * total / (total + typical))
  }
  df <- (native$k.yi %||% native$k) - native$p
  c(found, list(q = native$QE, q_df = df, q_p_value = native$QEp))
}

meta_glance <- function(fit, data) {
  native <- fit$native
  df <- if (is.function(fit$df)) native$QMdf[2] else fit$df
  test <- if (meta_shape(fit) == "pooled") no_test() else slopes_test(fit, df_residual = df)
  is_random <- !is_common_effect(fit)
  has_likelihood <- native$method %in% c("ML", "REML", "EE") && !inherits(native, "rma.mh")
  new_table(
    rows_counted(fit$weights, data),
    n_groups = if (inherits(native, "rma.mv")) nlevels(outermost_groups(fit)[[1]]),
    heterogeneity_figures(fit), h_squared = native$H2,
    tau_squared_std_error = if (is_random) native$se.tau2,
    percent_explained = if (is_random) native$R2, test, df_residual = if (is.finite(df)) df,
    if (has_likelihood) meta_criteria(fit)[c("log_lik", "aic", "bic")]
  )
}

# Under REML, metafor counts the rows less the coefficients.
meta_criteria <- function(fit) {
  information_criteria(logLik(fit$native), attr(logLik(fit$native), "nobs"))
}

# Without a `level` there are no intervals.
meta_heterogeneity <- function(fit, level = NULL) {
  native <- fit$native
  if (inherits(native, "rma.mv")) {
    parts <- random_components(fit)
    limits <- if (length(level)) Map(component_limits, parts$part, parts$position, list(fit), level)
    return(new_table(parts[1:4], bind_tables(limits)))
  }
  estimate <- c(tau_squared = native$tau2, tau = sqrt(native$tau2), i_squared = native$I2)
  table <- new_table(measure = c(names(estimate), "h_squared"), estimate = c(estimate, native$H2))
  if (is_common_effect(fit)) {
    return(new_table(table[3:4, ]))
  }
  if (is.null(level)) {
    return(table)
  }
  work <- function(control) confint(native, level = 100 * level, control = as.list(control))
  found <- in_any_unit(fit$own, work, limits_of_variance, 1e-4, "limits")
  new_table(table, limits_found(found, 1:4))
}

# A limit at which the search stopped is no limit.
limits_of_variance <- function(found) found$random[1, 2:3] * c(1, 1 + (found$ub.sign == ">") * 1e99)

limits_found <- function(found, rows) {
  if (found$ub.sign == ">") {
    warn("The upper confidence limit of a variance is only where the search for it stopped.")
  }
  list(conf_low = found$random[rows, 2], conf_high = found$random[rows, 3])
}

# By the profile likelihood. A component that the data cannot show is fixed at 0, and has no limits.
component_limits <- function(part, position, fit, level) {
  if (fit$native$vc.fix[[part]][position]) {
    return(list(conf_low = NA_real_, conf_high = NA_real_))
  }
  limits <- function(native, ...) {
    do.call(confint, replace(list(native, level = 100 * level, ...), part, position))
  }
  work <- function(control) {
    if (is.null(control)) {
      return(limits(fit$native))
    }
    search <- c(list(tol = 1e-7), if (part != "rho") list(vc.max = 1e4))
    found <- limits(standardized_multilevel(fit$own$arguments, control), control = search)
    replace(found, "random", list(found$random * if (part == "rho") 1 else control$unit))
  }
  # A correlation is judged by the variance of a sum that it implies.
  of_sum <- function(found) (1 + found$random[1, 2:3]) * mean(fit$native$tau2)
  limits_found(in_any_unit(fit$own, work, if (part == "rho") of_sum else limits_of_variance), 1)
}

# ---- Studies and predictions ----

# In a multilevel model, a row's share in the pooled effect is its whole row of the weight matrix.
meta_augment <- function(fit, data, level = NULL) {
  by_rows <- inherits(fit$native, "rma.mv") && fit$native$int.only
  weights <- if (by_rows) weights(fit$native, type = "rowsum") else weights(fit$native)
  errors <- sqrt(fit$own$v)
  limits <- if (length(level)) with_limits(fit$own$y, errors, qnorm((1 + level) / 2))[3:4]
  own <- row_table(fit, data, std_error = errors, limits, percent_weight = weights)
  new_table(linear_augment(fit, data), own)
}

# A ratio from no events in either group is only what escalc added. Mantel-Haenszel ignores it.
plotted_studies <- function(fit, data, level) {
  table <- meta_augment(fit, data, level)[used_rows(fit), ]
  is_idle <- is.na(fit$native$yi.f) & table$percent_weight %in% c(0, NA)
  is_blank <- is_idle | is.na(table$conf_low)
  table[is_blank, c("observed", "std_error", "conf_low", "conf_high")] <- NA_real_
  new_table(table)
}

meta_predict <- function(fit, data, newdata = NULL, level, riley = FALSE, transform = NULL) {
  table <- linear_predict(fit, data, newdata, level)
  if (!is_common_effect(fit)) {
    critical <- (table$conf_high - table$estimate) / table$std_error
    if (riley) critical <- qt((1 + level) / 2, max(fit$native$k - fit$native$parms, 1))
    margin <- critical * sqrt(table$std_error^2 + between_variance(fit, newdata %||% data))
    table[c("pred_low", "pred_high")] <- list(table$estimate - margin, table$estimate + margin)
  }
  back_transformed(table, transform)
}

# A mean has a prediction interval if all its rows have the same one.
meta_pooled <- function(fit, data, ...) {
  rows <- meta_predict(fit, data, NULL, ...)[used_rows(fit), ]
  means <- lapply(asplit(equation_of(fit)$x == 1, 2), function(is_own) {
    own <- rows[is_own, ]
    if (length(unique(own$pred_low)) > 1) own[c("pred_low", "pred_high")] <- NA_real_
    new_table(n_obs = nrow(own), own[1, ])
  })
  new_table(term = named_terms(fit), bind_tables(means))
}

# The one pooled effect needs no name, and would be taken for an intercept.
named_terms <- function(fit) if (meta_shape(fit) != "pooled") names(fit$estimate)

# A standard error has no counterpart on the other scale.
back_transformed <- function(table, transform) {
  if (is.null(transform)) {
    return(table)
  }
  own <- grep("^(estimate|observed|fitted|conf_|pred_)", names(table))
  table[own] <- lapply(table[own], transform)
  table[!names(table) %in% c("std_error", "residual")]
}

# ---- Other sets of studies ----

# The fit to some rows. Its numbers are missing if those rows cannot give the same coefficients.
meta_of_rows <- function(rows, fit, level) {
  own <- tryCatch(without_warning("test", refit(fit, rows = rows)), error = function(e) NULL)
  if (!identical(names(own$estimate), names(fit$estimate))) {
    warn("The model cannot be fitted to some sets of studies, whose rows have missing values.")
    return(new_table(term = named_terms(fit), n_obs = length(rows), estimate = NA_real_))
  }
  table <- own_coefficients(own, level)
  if (fit$native$test != "z") table$df <- table$df %||% own$df
  new_table(term = named_terms(fit), n_obs = length(rows), table[-1], heterogeneity_figures(own))
}

# Each row's unit: itself, or its outermost group. It is the position of the unit's first row.
meta_units <- function(fit) {
  rows <- used_rows(fit)
  groups <- if (inherits(fit$native, "rma.mv")) outermost_groups(fit)[[1]] else rows
  rows[match(groups, groups)]
}

# `labels` name the rows of the data, and a table has as many rows for each unit.
naming_left_out <- function(table, labels, units = seq_along(labels)) {
  new_table(left_out = rep(labels[units], each = nrow(table) / length(units)), table)
}

# leave1out() takes no moderators and no random terms.
meta_leave_one_out <- function(fit, level) {
  units <- meta_units(fit)
  if (!inherits(fit$native, "rma.uni") || !fit$native$int.only || length(units) < 3) {
    kept <- lapply(unique(units), function(unit) used_rows(fit)[units != unit])
    return(bind_tables(lapply(kept, meta_of_rows, fit, level)))
  }
  found <- with_controls(fit, metafor::leave1out, function(found) found$tau2)
  new_table(
    n_obs = length(units) - 1L,
    tested_at(found$estimate, found$se, level, fit$df - 1)[c(1:6, if (fit$df < Inf) 7)],
    tau_squared = if (!is_common_effect(fit)) found$tau2, i_squared = found$I2, q = found$Q,
    q_df = length(units) - 2L, q_p_value = found$Qp
  )
}

meta_subgroups <- function(fit, groups, variable, level) {
  rows <- split(used_rows(fit), groups[used_rows(fit)], drop = TRUE)
  if (length(rows) < 2) refuse(quoted(variable), " must have two values or more in the rows used.")
  if (lost <- nrow(fit$frame) - sum(lengths(rows))) {
    warn(quoted(variable), " is missing for ", lost, " of the studies, which are in no subgroup.")
  }
  table <- bind_tables(lapply(rows, meta_of_rows, fit, level))
  known <- table[!is.na(table$estimate), ]
  between <- metafor::rma(known$estimate, sei = known$std_error, method = "EE")
  new_table(
    variable = variable, level = names(rows), table, between_q = between$QE,
    between_df = between$k - 1, between_p_value = between$QEp
  )
}

# metafor's follow-ups refit the model with the controls that its object holds.
with_controls <- function(fit, follow_up, variances_of) {
  work <- function(control) {
    follow_up(if (length(control)) replace(fit$native, "control", list(control)) else fit$native)
  }
  method <- fit$native$method
  in_any_unit(fit$own, work, variances_of, tolerance_of(method), method)
}

meta_influence <- function(fit, data) {
  found <- with_controls(fit, influence, function(found) found$inf$tau2.del)
  each <- found$inf
  row_table(
    fit, data, student_residual = each$rstudent, dffits = each$dffits, cooks_distance = each$cook.d,
    covariance_ratio = each$cov.r, leverage = each$hat, percent_weight = each$weight,
    influential = found$is.infl %in% TRUE
  )
}

# ---- Small-study effects ----

meta_egger <- function(fit, regression) {
  if (sum(!is.na(fit$native$yi)) < length(fit$estimate) + 2 || var(na.omit(fit$own$v)) == 0) {
    refuse("The test needs two more studies than coefficients, whose standard errors differ.")
  }
  if (nrow(fit$frame) < 10) warn("With fewer than 10 studies, this test has little power.")
  test <- function(native) metafor::regtest(native, model = regression)
  found <- if (regression == "lm") test(fit$native) else with_controls(fit, test, \(x) x$fit$tau2)
  slope <- utils::tail(coef(summary(found$fit)), 1)
  df <- if (is.na(found$ddf)) Inf else found$ddf
  new_table(
    term = "standard error", estimate = slope[, 1], std_error = slope[, 2], statistic = found$zval,
    df = df, p_value = found$pval
  )
}

# trimfill() fits the filled studies with z tests and default controls, whatever the fit had.
trimmed_and_filled <- function(fit, side, estimator) {
  fill <- function(native) {
    found <- metafor::trimfill(native, side, estimator)
    filled <- metafor::rma(
      found$yi, found$vi, method = native$method, test = if (found$k0) "z" else native$test,
      control = as.list(native$control)
    )
    c(found[c("k0", "side", "fill")], list(fit = filled))
  }
  with_controls(fit, fill, function(found) found$fit$tau2)
}

meta_trim_and_fill <- function(fit, side, estimator, level) {
  found <- trimmed_and_filled(fit, side, estimator)
  new_table(
    side = found$side, n_filled = found$k0, meta_table(found$fit, level)[-1],
    tau_squared = if (!is_common_effect(fit)) found$fit$tau2
  )
}

filled_studies <- function(fit) {
  found <- trimmed_and_filled(fit, NULL, "L0")
  new_table(observed = c(found$fit$yi)[found$fill], std_error = sqrt(found$fit$vi)[found$fill])
}
