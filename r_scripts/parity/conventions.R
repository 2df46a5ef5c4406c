# R's coefficient table as it would be under other programs' conventions.

link_facts <- function(fit, class) {
  list(class = class, family = sub("[(].*", "", fit$family$family), link = fit$family$link)
}

other_link <- function(link) names(which(c(probit = link == "logit", logit = link == "probit")))

# A profile takes some twenty fits for each coefficient.
profile_if_small <- function(fit) if (NROW(fit$fitted.values) * length(coef(fit))^3 < 2e7) "profile"

lm_facts <- function(fit) c(plain_facts(fit), variants = if (anyNA(coef(fit))) "least_norm")

glm_facts <- function(fit) {
  kind <- paste(sub("^quasi", "", fit$family$family), fit$family$link)
  c(link_facts(fit, "glm"), list(
    refits = if (is_binomial_fit(fit)) other_link(fit$family$link),
    variants = c(
      profile_if_small(fit), if (!kind %in% canonical_links) "observed_information",
      if (anyNA(coef(fit))) "least_norm",
      if (kind %in% penalized_by_default) "default_penalty"
    )
  ))
}

rlm_facts <- function(fit) c(plain_facts(fit), variants = "huber_constants")

rq_facts <- function(fit) {
  c(plain_facts(fit), list(variants = c("nid", "iid", "ker", "kernel_low", "kernel_high")))
}

canonical_links <- c(
  "gaussian identity", "binomial logit", "poisson log", "Gamma inverse", "inverse.gaussian 1/mu^2"
)

penalized_by_default <- c("binomial logit", "poisson log", "Gamma log")

glm_with_link <- function(fit, link) {
  tightly_converged(refit(fit, family = call(family(fit)$family, link = link)))
}

refit_without_rows <- function(fit, rows) {
  tightly_converged(refit(fit, rows = setdiff(used_rows(fit), rows)))
}

slips_of <- function(frame) {
  weights <- frame_weights(frame)
  c(if (any(weights != weights[1])) "no_weights", if (length(model.offset(frame))) "no_offset")
}

refit_with_no_weights <- function(fit) {
  if (length(model$precise)) {
    return(with_solver(`[[<-`(fit, "weights", NULL), model$precise))
  }
  tightly_converged(refit(fit, weights = NULL))
}

# The formula finds this `offset` before R's own.
refit_with_no_offset <- function(fit) {
  if (length(model$precise)) {
    return(with_solver(`[[<-`(fit, "offset", NULL), model$precise))
  }
  assign("offset", function(values) 0 * values, globalenv())
  tightly_converged(refit(fit))
}

other_errors <- c("model_errors", "HC0", "HC1", "HC2", "HC3")

# The keys of `table`, and the columns that the convention changes; NULL if it changes nothing.
table_as_others_give <- function(name, fit, table, level, ratios) {
  estimate <- if (ratios) log(table$estimate) else table$estimate
  names(estimate) <- table$term
  with_errors <- function(errors) {
    df <- model$inference(fit)[[1]]$df
    wald_table(estimate, with_aliased(errors, estimate), level, df, interval_df = Inf)[-2]
  }
  limits <- c("conf_low", "conf_high")
  if (name %in% other_errors) {
    found <- with_other_errors(fit, name, level)
    if (isTRUE(all.equal(found$std_error, table$std_error))) {
      return(NULL)
    }
  }
  changed <- switch(if (name %in% other_errors) "errors" else name,
    errors = found[setdiff(names(found), "estimate")],
    level_90 = asymmetric_limits(fit, table, estimate, ratios, 0.9),
    level_95 = asymmetric_limits(fit, table, estimate, ratios, 0.95),
    level_99 = asymmetric_limits(fit, table, estimate, ratios, 0.99),
    least_norm = least_norm_table(fit, level),
    profile = with_profile_limits(model$coefficients(fit, level), fit, level)[limits],
    observed_information = with_errors(observed_errors(tightly_converged(fit))),
    theta_free = with_errors(utils::head(errors_with_theta_free(fit), -1)),
    separate_parts = with_errors(errors_of_separate_parts(fit)),
    theta_one = list(estimate = estimates_at_theta_one(fit)),
    default_penalty = list(estimate = with_aliased(ridge_estimates(fit), estimate)),
    model$variant(fit, name, level)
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

with_other_errors <- function(fit, name, level) {
  own <- model$coefficients(fit, level)
  if (name == "model_errors") own else by_covariance(own, model$sandwich(fit, type = name), level)
}

# Symmetric limits at another level need no R.
asymmetric_limits <- function(fit, table, estimate, ratios, level) {
  middle <- if (ratios) log(table$conf_low * table$conf_high) else table$conf_low + table$conf_high
  if (!any(abs(middle / 2 - estimate) > 1e-6 * table$std_error, na.rm = TRUE)) {
    return(NULL)
  }
  found <- model$coefficients(fit, level)
  if (length(model$profile)) found <- with_profile_limits(found, fit, level)
  found[c("conf_low", "conf_high")]
}

lm_reference <- like(plain_reference, facts = lm_facts)
