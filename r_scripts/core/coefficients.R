# Coefficient tables, for any model with estimates and standard errors.

# Tests and confidence intervals from t on `df` degrees of freedom; Inf gives z.
wald_table <- function(estimate, std_error, level, df = Inf, interval_df = df) {
  statistic <- estimate / std_error
  margin <- std_error * qt((1 + level) / 2, ifelse(interval_df > 0, interval_df, NaN))
  new_table(
    term = as.character(names(estimate)),
    estimate = estimate,
    std_error = std_error,
    statistic = statistic,
    p_value = 2 * pt(-abs(statistic), ifelse(df > 0, df, NaN)),
    conf_low = estimate - margin,
    conf_high = estimate + margin
  )
}

# The record's `coefficients` of a model whose tests are Wald's.
own_coefficients <- function(fit, level) {
  errors <- with_aliased(root_or_nan(diag(fit$covariance)), fit$estimate)
  if (!is.function(fit$df)) {
    return(wald_table(fit$estimate, errors, level, fit$df))
  }
  df <- with_aliased(df_of_sums(list(df_of = fit$df), diag(nrow(fit$covariance))), fit$estimate)
  with_own_df(fit$estimate, errors, level, df)
}

# For a plain script: the same from the summary() of a package's object, which names its statistic.
summary_table <- function(native, level, df = NULL, ...) {
  found <- coef(summary(native))
  df <- df %||% if (startsWith(colnames(found)[3], "t")) df.residual(native) else Inf
  wald_table(coef(native), with_aliased(found[, 2], coef(native)), level, df, ...)
}

# Where each estimate has degrees of freedom of its own.
with_own_df <- function(estimate, std_error, level, df) {
  new_table(wald_table(estimate, std_error, level, df), df = df)
}

# Without `term`, and with the test of another value than zero.
tested_at <- function(estimate, std_error, level, df, null = 0) {
  of <- function(values) with_own_df(`names<-`(values, seq_along(values)), std_error, level, df)[-1]
  tests <- c("statistic", "p_value")
  replace(of(estimate), tests, of(estimate - null)[tests])
}

# For each row of `weights` on the estimable coefficients of a `parameter_set`.
df_of_sums <- function(parameters, weights) {
  if (is.null(parameters$df_of)) {
    return(parameters[["df"]])
  }
  df <- parameters$df_of(weights)
  stopifnot(length(df) == nrow(weights), !any(df < 0, na.rm = TRUE))
  df
}

# A coefficient table, tested again by a sandwich covariance. That leaves out the aliased terms.
by_covariance <- function(table, covariance, level) {
  estimate <- stats::setNames(table$estimate, table$term)
  errors <- with_aliased(root_or_nan(diag(covariance)), estimate)
  tested <- wald_table(estimate, errors, level, test_df(covariance))
  tested$p_value[is.na(table$p_value) & (table$component %||% "") == "threshold"] <- NA
  table[names(tested)] <- tested
  with_clusters(table, covariance, df = test_df(covariance))
}

# A coefficient table, tested again on other degrees of freedom.
by_df <- function(table, df, level) {
  table <- at_stated_df(table)
  tested <- with_own_df(stats::setNames(table$estimate, table$term), table$std_error, level, df)
  # NA is a row that has no test. NaN is one that only lacked degrees of freedom.
  tested$p_value[is.na(table$p_value) & !is.nan(table$p_value)] <- NA
  replace(table, names(tested), tested)
}

# The model's `profile` has the confidence limits of the table's first rows.
with_profile_limits <- function(table, fit, level) {
  limits <- model$profile(fit, level)
  rows <- seq_len(nrow(limits))
  table$conf_low[rows] <- limits[, 1]
  table$conf_high[rows] <- limits[, 2]
  open <- rows[!is.na(table$estimate[rows]) & is.na(rowSums(limits))]
  if (length(open)) {
    warn(
      "The profile likelihood never reaches a confidence limit for ", quoted(table$term[open]),
      ", so that limit is missing. The data may put no bound on the coefficient there."
    )
  }
  table
}

# R leaves aliased terms out of summaries and covariances; tables keep their rows.
with_aliased <- function(values, estimate) {
  estimate[!is.na(estimate)] <- values
  estimate
}

# "ln(mean(1) / mean(0))" is the wrong name for what exponentiated() makes of it.
without_log_labels <- function(table) {
  table$contrast <- sub("^ln\\((.*)\\)$", "\\1", table$contrast)
  table
}

# The standard error and the test stay on the scale of the linear predictor.
exponentiated <- function(table) {
  columns <- intersect(c("estimate", "conf_low", "conf_high"), names(table))
  table[columns] <- exp(table[columns])
  table
}
