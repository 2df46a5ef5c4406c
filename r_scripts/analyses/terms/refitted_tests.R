# Likelihood-ratio tests of terms, for any fit that can be refitted on some of its columns.

refitted_submodel <- function(fit, equations) {
  is_same <- function(own, given) identical(dim(own$x), dim(given$x)) && all(own$x == given$x)
  if (all(mapply(is_same, model$equations(fit), equations))) {
    return(stats::logLik(fit$native))
  }
  refitted <- refit_on_columns(fit, equations)
  require_comparable_fits(list(fit, refitted))
  refit_log_lik(refitted, fit)
}

require_comparable_fits <- function(fits) {
  require_comparable_likelihoods(lapply(fits, `[[`, "compared_given"))
}

# The fit, for refits of which only the likelihood is read. A model's `lean` may spare them work.
lean <- function(fit) (model$term_tests$lean %||% identity)(fit)

submodel_of <- function(fit, equations) {
  used <- frame_weights(fit$frame) > 0
  model$term_tests$submodel(lean(fit), lapply(equations, function(equation) {
    equation$x <- equation$x[, is_estimable(equation$x[used, , drop = FALSE]), drop = FALSE]
    equation
  }))
}

# A row for each term of each equation. `left_out(terms, i)` gives the terms that both of term i's
# models lack, or NULL if it is not to be tested.
refitted_tests <- function(fit, left_out, equations = model$equations(fit)) {
  require_a_term(fit)
  whole <- submodel_of(fit, equations)
  rows <- list()
  for (part in names(equations)) {
    equation <- equations[[part]]
    with_only <- remembering(last = Inf, function(kept) {
      equations[[part]]$x <- equation$x[, kept, drop = FALSE]
      if (all(kept)) whole else submodel_of(fit, equations)
    })
    without <- function(terms) with_only(!attr(equation$x, "assign") %in% terms)
    for (i in seq_along(labels(equation$terms))) {
      others <- left_out(equation$terms, i)
      if (is.null(others)) next
      larger <- without(others)
      smaller <- without(c(others, i))
      rows[[length(rows) + 1]] <- new_table(
        component = if (length(equations) > 1) part, term = labels(equation$terms)[i],
        likelihood_ratio(c(larger), c(smaller), attr(larger, "df") - attr(smaller, "df")),
        submodel_measures(smaller)
      )
    }
  }
  list(whole = whole, table = do.call(rbind, rows))
}

# A penalized likelihood has no AIC.
submodel_measures <- function(log_lik) {
  if (isTRUE(attr(log_lik, "penalized"))) {
    return(list(penalized_log_lik = c(log_lik)))
  }
  list(deviance = -2 * c(log_lik), aic = 2 * (attr(log_lik, "df") - c(log_lik)))
}

with_columns <- function(table, ...) {
  warn_untestable(table$term[table$df %in% 0])
  new_table(table[intersect(c("component", "term", ...), names(table))])
}

warn_untestable <- function(terms) {
  if (length(terms)) {
    note("No test for ", quoted(terms), ": it is a linear combination of other terms.")
  }
}

refitted_sequential <- function(fit, test = NULL) {
  later <- function(terms, i) seq_along(labels(terms))[-seq_len(i)]
  with_columns(refitted_tests(fit, later)$table, "df", "statistic", "p_value")
}

# For a fit that car::Anova takes. Where car refits the right models, these refits are the same.
car_marginal <- function(fit, type, test = NULL) {
  require_a_term(fit)
  if (!repairing()) {
    utils::capture.output(table <- car::Anova(fit$native, type = type))
    return(term_table(table))
  }
  faults <- car_refit_faults(fit)
  if (length(faults)) {
    warn_repair(
      "anova-refits",
      "car::Anova ", paste(faults, collapse = ", and "), ". These tests are of the model as it ",
      "was fitted."
    )
  }
  refitted_marginal(fit, type)
}

car_refit_faults <- function(fit) {
  equation <- equation_of(fit)
  is_logit <- all(fit$family$link %in% c("logit", "logistic"))
  names(which(c(
    "refits the smaller models with the logit link" = !is_logit,
    "leaves the offset out of the smaller models" = !is.null(equation$offset),
    "takes the first column for an intercept" = !attr(equation$terms, "intercept"),
    "counts aliased columns in the degrees of freedom" = anyNA(fit$estimate)
  )))
}

refitted_marginal <- function(fit, type, test = NULL) {
  tests <- if (type == 2) {
    refitted_tests(fit, containing_terms)
  } else {
    equations <- model$equations(fit, recode = summing_to_zero)
    for (each in equations) require_every_coefficient(colnames(each$x)[!is_estimable(each$x)])
    refitted_tests(fit, function(terms, i) integer(), equations)
  }
  with_columns(tests$table, "df", "statistic", "p_value")
}

refitted_of_type <- function(fit, type) {
  if (type == 1) refitted_sequential(fit) else refitted_marginal(fit, type)
}

refitted_deletions <- function(fit, test = NULL) {
  if_free <- function(terms, i) if (may_be_dropped(terms, i)) integer()
  tests <- refitted_tests(fit, if_free)
  none <- tests$table[NA_integer_, ]
  none$term <- "<none>"
  measures <- submodel_measures(tests$whole)
  none[names(measures)] <- measures
  with_columns(rbind(none, tests$table), "df", names(measures), "statistic", "p_value")
}

# A row for each fit, from the smallest, tested against the one above it. A penalized likelihood
# must be taken `within_largest`.
refitted_nested <- function(fits, names, test = NULL, within_largest = FALSE) {
  equations <- lapply(fits, model$equations)
  sizes <- vapply(equations, function(own) sum(sapply(own, function(e) sum(is_estimable(e$x)))), 0)
  is_within <- function(i, j) all(mapply(lies_within, equations[[i]], equations[[j]]))
  if (!within_largest) require_comparable_fits(fits)
  sorted <- nesting_order(sizes, names, is_within)
  log_liks <- if (within_largest) {
    lapply(equations[sorted], submodel_of, fit = fits[[which.max(sizes)]])
  } else {
    lapply(fits[sorted], function(fit) stats::logLik(fit$native))
  }
  likelihood_ratios(log_liks, names[sorted])
}

likelihood_ratios <- function(log_liks, names) {
  log_lik <- vapply(log_liks, c, 0)
  k <- vapply(log_liks, function(each) as.numeric(attr(each, "df")), 0)
  new_table(
    model = names, n_parameters = k,
    do.call(rbind, lapply(log_liks, function(each) list2DF(submodel_measures(each)))),
    likelihood_ratio(log_lik, c(NA, log_lik[-length(k)]), c(NA, diff(k)))[c(2, 1, 3)]
  )
}

lies_within <- function(inner, outer) {
  spans(outer$x, cbind(inner$x, (inner$offset %||% 0) - (outer$offset %||% 0)))
}

refitted_term_tests <- list(
  sequential = refitted_sequential, marginal = refitted_marginal, deletions = refitted_deletions,
  nested = refitted_nested, submodel = refitted_submodel
)

car_term_tests <- like(refitted_term_tests, marginal = car_marginal)
