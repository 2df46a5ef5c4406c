# For plain scripts: the tests that packages give of their own objects, under rparity's names.

# Of car::Anova or anova(). The denominator of an F test is in a last row, or in a column.
wald_rows <- function(table) {
  df <- as.integer(anova_column(table, "Df", "numDF"))
  is_term <- !rownames(table) %in% c("Residuals", "(Intercept)")
  new_table(
    term = rownames(table), df = df, statistic = anova_column(table, "F", "F-value", "Chisq"),
    p_value = anova_column(table, "Pr(>F)", "Pr(>Chisq)", "p-value"),
    df_residual = attr(table, "rdf") %||% df[nrow(table)]
  )[is_term, ]
}

# Of drop1(), whose first row is the fit itself.
likelihood_deletions <- function(table, native) {
  new_table(
    term = rownames(table), df = as.integer(anova_column(table, "Df", "npar")),
    deviance = c(0, table$LRT[-1]) - 2 * c(logLik(native)), aic = table$AIC,
    statistic = table$LRT, p_value = table[[ncol(table)]]
  )
}

# As lmtest::lrtest of two refits. Both lack the later terms (type 1), or the interactions that
# contain the term (type 2).
tests_by_update <- function(native, type) {
  terms <- terms(reformulas::nobars(formula(native)))
  without <- function(at) {
    logLik(update(native, paste(c(". ~ .", labels(terms)[at]), collapse = " - ")))
  }
  do.call(rbind, lapply(seq_along(labels(terms)), function(i) {
    others <- if (type == 1) seq_along(labels(terms))[-seq_len(i)] else containing_terms(terms, i)
    larger <- without(others)
    smaller <- without(c(others, i))
    df <- as.integer(attr(larger, "df") - attr(smaller, "df"))
    ratio <- 2 * c(larger - smaller)
    p_value <- pchisq(ratio, df, lower.tail = FALSE)
    new_table(term = labels(terms)[i], df = df, statistic = ratio, p_value = p_value)
  }))
}

# Of lmtest::waldtest.
wald_steps <- function(table, names) {
  new_table(
    model = names, df_residual = table$Res.Df, df = table$Df,
    statistic = table[[3]], p_value = table[[4]]
  )
}
