# Choosing among models.

criteria_table <- function(criteria, names) {
  table <- do.call(rbind, lapply(criteria, as.data.frame))
  do.call(new_table, c(
    list(model = names),
    table,
    list(delta_aic = table$aic - min(table$aic), delta_bic = table$bic - min(table$bic))
  ))
}

# A term as R code. Its label will not do: `(x > 3):z` is labelled "x > 3:z".
term_expression <- function(terms, label) {
  variables <- as.list(attr(terms, "variables"))[-1][attr(terms, "factors")[, label] > 0]
  Reduce(function(a, b) call(":", a, b), lapply(variables, function(v) call("(", v)))
}

# Drops the term with the largest p-value until none is above `alpha`.
backward_elimination <- function(fit, alpha, test, keep = character()) {
  unknown <- setdiff(keep, labels(terms(fit)))
  if (length(unknown)) {
    refuse(
      "`keep` has ", quoted(unknown), ", which is not among the terms: ",
      quoted(labels(terms(fit))), ".",
      kind = "input"
    )
  }
  require_terms(fit)
  original <- fit
  formula <- formula(fit)
  tables <- list()
  removed <- character()
  while (length(labels(terms(fit)))) {
    table <- single_term_deletions(fit, test)
    # An aliased term has no degrees of freedom, hence no p-value, and goes first.
    p_value <- ifelse(table$df %in% 0, Inf, table$p_value)
    p_value[table$term %in% keep] <- NA
    worst <- which.max(p_value)
    table$dropped <- seq_along(p_value) %in% worst & p_value > alpha
    tables <- c(tables, list(cbind(step = length(tables), table)))
    if (!any(table$dropped)) break
    term <- term_expression(terms(fit), table$term[worst])
    removed <- c(removed, deparse1(term, control = c("keepInteger", "digits17")))
    formula[[3]] <- call("-", formula[[3]], term)
    fit <- refit(original, formula = formula)
  }
  list(tests = do.call(rbind, tables), removed = removed)
}

elimination_steps <- function(elimination) {
  tests <- elimination$tests
  steps <- tests[tests$dropped, names(tests) != "dropped"]
  steps$step <- steps$step + 1L
  do.call(new_table, steps)
}
