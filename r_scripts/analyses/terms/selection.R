# Choosing among models.

# What criteria_table() needs of a fit.
criteria_to_compare <- function(fit) list(row = model$criteria(fit), given = fit$compared_given)

criteria_table <- function(compared, names) {
  require_comparable_likelihoods(lapply(compared, `[[`, "given"))
  table <- do.call(rbind, lapply(compared, function(each) as.data.frame(each$row)))
  sizes <- unique(na.omit(round(exp(bic_penalty(table)), 2)))
  if (length(sizes) > 1) {
    warn(
      "BIC and AICc do not take the same sample size for all of these fits (",
      paste(sizes, collapse = " and "), "), as when one counts the sum of the weights and another ",
      "the rows. Compare these fits by AIC."
    )
  }
  new_table(
    model = names, table, delta_aic = table$aic - min(table$aic),
    delta_bic = table$bic - min(table$bic)
  )
}

# For each parameter. It is the logarithm of the sample size.
bic_penalty <- function(criteria) (criteria$bic + 2 * criteria$log_lik) / criteria$n_parameters

# The right side of each equation.
editable_sides <- function(fit) {
  terms <- lapply(model$equations(fit), `[[`, "terms")
  own <- model$term_tests$formula
  if (length(terms) == 1) terms <- list(if (is.null(own)) fit$terms else own(fit))
  lapply(lapply(terms, formula), function(formula) formula[[length(formula)]])
}

with_sides <- function(fit, sides) {
  joined <- Reduce(function(first, second) call("|", first, second), sides)
  refit(fit, formula = as_called(call("~", formula_of_call(fit)[[2]], joined)))
}

# Drops the term with the largest p-value until none is above `alpha`. `removed` has, for each
# equation, R code for the terms that it lost.
backward_elimination <- function(fit, alpha, test, keep = character()) {
  keep <- term_labels(fit)[known_terms(keep, term_labels(fit), "`keep`")]
  original <- fit
  sides <- editable_sides(fit)
  removed <- rep(list(character()), length(sides))
  tables <- list()
  repeat {
    table <- model$term_tests$deletions(fit, test)
    # An aliased term has no degrees of freedom, hence no p-value, and goes first.
    p_value <- ifelse(table$df %in% 0, Inf, table$p_value)
    p_value[table$term %in% keep] <- NA
    worst <- which.max(p_value)
    table$dropped <- seq_along(p_value) %in% worst & p_value > alpha
    tables <- c(tables, list(cbind(step = length(tables), table)))
    if (!any(table$dropped)) break
    part <- if (length(sides) > 1) match(table$component[worst], names(sides)) else 1
    terms <- model$equations(fit)[[part]]$terms
    term <- term_texts(terms)$terms[labels(terms) == table$term[worst]]
    removed[[part]] <- c(removed[[part]], term)
    sides[[part]] <- call("-", sides[[part]], str2lang(term))
    fit <- with_sides(original, sides)
    if (!length(term_labels(fit))) break
  }
  list(tests = do.call(rbind, tables), removed = removed)
}

elimination_steps <- function(elimination) {
  tests <- elimination$tests
  steps <- tests[tests$dropped, names(tests) != "dropped"]
  steps$step <- steps$step + 1L
  new_table(steps)
}
