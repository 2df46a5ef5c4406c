# R's coefficient table as it would be under other programs' conventions.

link_facts <- function(fit, class = oldClass(fit$native)[1]) {
  list(class = class, family = sub("[(].*", "", fit$family$family), link = fit$family$link)
}

other_link <- function(link) names(which(c(probit = link == "logit", logit = link == "probit")))

# For each of the nested `groups`, the outermost first, and for the rows. Crossed groups have none.
containment_df <- function(fit, groups) {
  if (!all(unlist(Map(lme4::isNested, groups[-1], groups[-length(groups)])))) {
    return(NULL)
  }
  x <- equation_of(fit)$x[, names(which(!is.na(fit$estimate))), drop = FALSE]
  left <- function(group) {
    is_constant <- colSums(x != x[match(group, group), , drop = FALSE]) == 0
    length(unique(group)) - sum(is_constant)
  }
  unname(diff(c(0, vapply(c(groups, list(seq_len(nrow(x)))), left, 0))))
}

# A profile takes some twenty fits for each coefficient.
profile_if_small <- function(fit) if (nrow(fit$frame) * length(fit$estimate)^3 < 2e7) "profile"

refit_without_rows <- function(fit, rows) {
  tightly_converged(refit(fit, rows = setdiff(used_rows(fit), rows)))
}

slips_of <- function(frame) {
  weights <- frame_weights(frame)
  c(if (any(weights != weights[1])) "no_weights", if (length(model.offset(frame))) "no_offset")
}

refit_with_slip <- function(fit, name) {
  if (name == "no_weights") {
    return(tightly_converged(refit(fit, weights = NULL)))
  }
  # The formula finds this `offset` before R's own.
  assign("offset", function(values) 0 * values, globalenv())
  tightly_converged(refit(fit))
}

other_errors <- c("model_errors", "HC0", "HC1", "HC2", "HC3")

# The keys of `table`, and the columns that the convention changes; NULL if it changes nothing.
table_as_others_give <- function(name, fit, table, level, ratios) {
  limits <- c("conf_low", "conf_high")
  changed <- switch(if (name %in% other_errors) "errors" else sub("_[0-9]+$", "", name),
    dropped = without_column(fit, as.integer(sub("dropped_", "", name)), level),
    fisher_errors = model$coefficients(fit, level, "wald")["std_error"],
    errors = with_other_errors(fit, name, table, level),
    level = asymmetric_limits(fit, table, ratios, as.integer(sub("level_", "", name)) / 100),
    least_norm = least_norm_table(fit, level),
    profile = with_profile_limits(model$coefficients(fit, level), fit, level)[limits],
    model$reference$variant(fit, name, level)
  )
  if (is.null(changed)) {
    return(NULL)
  }
  for (column in intersect(if (ratios) c("estimate", limits), names(changed))) {
    changed[[column]] <- exp(changed[[column]])
  }
  keys <- Filter(is.character, as.list(table))
  new_table(keys, changed[setdiff(names(changed), names(keys))])
}

# A `variant` with other standard errors of the estimable coefficients, and normal intervals.
variant_with_errors <- function(fit, errors, level) {
  wald_table(fit$estimate, with_aliased(errors, fit$estimate), level, fit$df, interval_df = Inf)[-2]
}

# What a pseudo-inverse gives: R's solution, projected on the rows of the model matrix.
least_norm_table <- function(fit, level) {
  known <- !is.na(fit$estimate)
  rows <- svd(equation_of(fit)$x, nu = 0, nv = sum(known))$v
  projection <- tcrossprod(rows)[, known, drop = FALSE]
  estimate <- stats::setNames(drop(projection %*% fit$estimate[known]), names(known))
  wald_table(estimate, sqrt(diag(projection %*% fit$covariance %*% t(projection))), level, fit$df)
}

other_drops <- function(fit) {
  if (anyNA(fit$estimate)) paste0("dropped_", utils::head(which(!is.na(fit$estimate)), 20))
}

# The same fit with the first aliased column in place of this one; NULL if it cannot stand in.
without_column <- function(fit, at, level) {
  known <- !is.na(fit$estimate)
  kept <- replace(known, c(at, which(!known)[1]), c(FALSE, TRUE))
  x <- equation_of(fit)$x[, names(known)]
  map <- qr.coef(qr(x[, kept, drop = FALSE]), x[, known, drop = FALSE])
  if (anyNA(map)) {
    return(NULL)
  }
  estimate <- replace(fit$estimate * NA, kept, map %*% fit$estimate[known])
  errors <- with_aliased(sqrt(diag(map %*% fit$covariance %*% t(map))), estimate)
  wald_table(estimate, errors, level, fit$df)
}

# The maximum of a `problem`'s likelihood less a quadratic `penalty`, as in scikit-learn.
ridge_estimates <- function(problem, penalty) {
  penalty <- crossprod(problem$basis, penalty %*% problem$basis)
  plain <- problem$at
  problem$at <- function(point) {
    found <- plain(point)
    list(
      value = found$value - sum(point * penalty %*% point) / 2,
      gradient = found$gradient - drop(penalty %*% point),
      information = found$information + penalty
    )
  }
  nearest_maximum(problem, numeric(ncol(penalty)))$estimate
}

with_other_errors <- function(fit, name, table, level) {
  found <- model$coefficients(fit, level)
  if (name != "model_errors") found <- by_covariance(found, model$sandwich(fit, type = name), level)
  if (!isTRUE(all.equal(found$std_error, table$std_error))) found[names(found) != "estimate"]
}

# Symmetric confidence intervals at another level need no R.
asymmetric_limits <- function(fit, table, ratios, level) {
  estimate <- if (ratios) log(table$estimate) else table$estimate
  middle <- if (ratios) log(table$conf_low * table$conf_high) else table$conf_low + table$conf_high
  if (!any(abs(middle / 2 - estimate) > 1e-6 * table$std_error, na.rm = TRUE)) {
    return(NULL)
  }
  found <- model$coefficients(fit, level)
  if (length(model$profile)) found <- with_profile_limits(found, fit, level)
  found[c("conf_low", "conf_high")]
}
