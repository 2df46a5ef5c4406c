# What the models of a time to an event share.
#
# The survival package takes no contrasts, and looks for a fit's data again by name, so `native` is
# fitted on working columns. A fit's `own` is its design, from which it can be fitted again.

# Marks a term whose effect varies with time.
tt <- function(x) as.numeric(x)

# A baseline hazard takes the place of an intercept. `times_of` makes a Surv() of the outcome.
survival_design <- function(call, has_baseline = TRUE, times_of = identity) {
  require_known_clusters(call)
  frame <- frame_of_call(call_without_zero_weights(call), cluster = call$cluster)
  frame <- without_empty_levels(frame)
  if (has_baseline) attr(attr(frame, "terms"), "intercept") <- 1L
  terms <- without_strata(attr(frame, "terms"))
  equation <- new_equation(terms, frame, eval(call$contrasts))
  y <- times_of(.subset2(frame, 1))
  if (!any(status_of(y) > 0)) refuse("None of the ", nrow(frame), " complete rows has the event.")
  if (length(call$cluster)) frame[["(cluster)"]] <- cluster_codes(c(unclass(frame[["(cluster)"]])))
  list(
    call = call, frame = frame, terms = terms, x = equation$x, offset = equation$offset, y = y,
    strata = strata_of(attr(frame, "terms"), as_called(call$data), attr(frame, "row.names")),
    weights = model.weights(frame), cluster = frame[["(cluster)"]]
  )
}

require_known_clusters <- function(call) {
  ids <- as_called(call$cluster)
  if (anyNA(ids) && all(is.na(ids[attr(frame_of_call(call), "row.names")]))) {
    refuse("The `cluster` column is missing in every complete row. Fill it, or leave it out.")
  }
}

without_empty_levels <- function(frame) {
  is_used <- names(frame) %in% names(predictors_of(frame))
  is_used[which(calls_of(attr(frame, "terms"), "strata"))] <- FALSE
  with_empty <- names(Filter(has_empty_level, frame[is_used]))
  if (length(with_empty) && repairing()) {
    warn_repair(
      "survival-empty-levels", "R would keep the levels of ", quoted(with_empty), " that no row ",
      "has, and could then silently use another reference level. They were dropped."
    )
    frame[with_empty] <- lapply(frame[with_empty], droplevels)
  }
  frame
}

# The attributes are edited, since a new formula would code an interaction with strata otherwise.
without_strata <- function(terms) {
  is_strata <- calls_of(terms, "strata")
  if (!any(is_strata)) {
    return(terms)
  }
  factors <- attr(terms, "factors")
  own <- colSums(factors[!is_strata, , drop = FALSE]) > 0
  kept <- !is_strata | rowSums(factors[, own, drop = FALSE]) > 0
  changed <- list(
    factors = if (any(own)) factors[kept, own, drop = FALSE] else integer(),
    term.labels = labels(terms)[own], order = attr(terms, "order")[own],
    variables = attr(terms, "variables")[c(TRUE, kept)],
    predvars = attr(terms, "predvars")[c(TRUE, kept)],
    offset = if (length(attr(terms, "offset"))) match(attr(terms, "offset"), which(kept))
  )
  for (name in names(changed)) attr(terms, name) <- changed[[name]]
  terms
}

slope_matrix <- function(x) x[, colnames(x) != "(Intercept)", drop = FALSE]

# The package's call on the working columns of a design, or of some new rows.
survival_call <- function(design) {
  x <- design$x
  outcome <- Filter(length, list(y = numeric(nrow(x)), "(weights)" = design$weights))
  others <- list(id = design$cluster, s = if (nlevels(design$strata) > 1) design$strata)
  is_varying <- colnames(slope_matrix(x)) %in% varying_columns(design)
  arrange <- function(call, sides) {
    parts <- strsplit(sides[[1]], " + ", fixed = TRUE)[[1]]
    parts[1 + which(is_varying)] <- sprintf("tt(%s)", parts[1 + which(is_varying)])
    call$data$y <- design$y
    if (length(design$cluster)) call$cluster <- quote(id)
    call$model <- !any(is_varying)
    joined_by_bars(call, paste(c(parts, if (length(others$s)) "strata(s)"), collapse = " + "))
  }
  on_working_columns(
    design$call, list2DF(outcome), list(list(x = x, offset = design$offset)),
    others = Filter(length, others), arrange = arrange
  )$call
}

# The package's fit of a design, with any other arguments.
survival_native <- function(design, ...) {
  call <- survival_call(design)
  given <- Filter(length, list(na.action = quote(na.pass), timefix = design$timefix, ...))
  call[names(given)] <- given
  # coxph's search for 0/1 columns is a quarter of its time, and the first rows can rule it out.
  may_be_dummy <- apply(utils::head(design$x, 20), 2, function(values) all(values %in% -1:1))
  if (is.null(call$dist) && !any(may_be_dummy[-1])) call["nocenter"] <- list(NULL)
  if (isFALSE(call$concordance) && identical(call[[1]], quote(survival::coxph))) {
    call[[1]] <- calling_instead(survival::coxph, concordancefit = function(...) list(var = NA))
  }
  native <- as_called(call[names(call) != "concordance"])
  # With exact ties in start-stop data, coxph returns a bare list that does not name its method.
  if (is.object(native)) native else structure(like(native, method = "exact"), class = "coxph")
}

# A term that a step has taken away, as in `tt(x) - tt(x)`, is still among the variables.
varying_columns <- function(design) {
  varying <- names(variables_of(design$terms, design$frame))[calls_of(design$terms, "tt")]
  intersect(varying, colnames(design$x))
}

# Its `estimate` has the `coefficients`, and then any scales. An aliased one has a variance of zero.
survival_fit <- function(native, design, coefficients, ...) {
  estimate <- c(stats::setNames(as.numeric(coef(native)), coefficients), log_scales(native))
  known <- which(!is.na(estimate))
  covariance <- as.matrix(native[["var"]] %||% 0)[known, known, drop = FALSE]
  dimnames(covariance) <- list(names(known), names(known))
  new_fit(
    native, design$frame, design$terms, estimate, covariance, Inf,
    call = design$call, contrasts = attr(design$x, "contrasts"), weights_mean = "grouped cases",
    own = design, ...
  )
}

log_scales <- function(native) {
  if (NCOL(native[["var"]]) > length(coef(native)) && length(native$scale)) {
    strata <- if (length(native$scale) > 1) paste0(": ", names(native$scale))
    stats::setNames(log(native$scale), paste0("Log(scale)", strata))
  }
}

location_estimates <- function(fit) fit$estimate[seq_along(coef(fit$native))]

survival_verdict <- function(converged, diverging) {
  list(converged = converged, diverging = diverging, settled = converged || any(diverging))
}

is_robust <- function(fit) !is.null(fit$native$naive.var)

count_events <- function(fit) sum(status_of(fit$own$y) > 0)

events_per_survival_slope <- function(fit) {
  events <- sum((if (counts_cases(fit)) fit$weights else 1) * (status_of(fit$own$y) > 0))
  events_per_slope(events, count_slopes(location_estimates(fit)))
}

describe_survival <- function(fit, data) {
  estimate <- location_estimates(fit)
  warn_aliased(estimate, if (length(fit$own$strata)) " A term may also be constant within strata.")
  doubt_survival_verdict(fit, "a group has no event", "Use fewer terms, or rescale the times.")
  warn_few_events(events_per_survival_slope(fit))
  with_event_facts(describe_fit(fit, data), fit)
}

# `example` is a cause of an infinite estimate, and `remedy` is for a fit that did not converge.
doubt_survival_verdict <- function(fit, example, remedy) {
  diverging <- setdiff(names(location_estimates(fit))[fit$verdict$diverging], "(Intercept)")
  if (length(diverging)) {
    doubt(
      "separation", "The likelihood has no maximum, as when ", example, ", so there is no ",
      "finite estimate for ", quoted(diverging), ". Such an estimate, its standard error ",
      "and its p-value only show where the fit stopped. ",
      if (!is_robust(fit)) "The likelihood-ratio tests of anova() are still valid. ",
      "Merge sparse levels, or drop the term."
    )
  } else if (!fit$verdict$converged) {
    doubt("unconverged", "The fit did not converge. ", remedy)
  }
}

with_event_facts <- function(found, fit) {
  found$facts$n_events <- count_events(fit)
  if (is_robust(fit)) found$facts$errors <- "robust"
  if (length(fit$call$cluster)) found$facts$n_clusters <- length(unique(fit$own$cluster))
  found
}

survival_diverging <- function(fit) seq_along(fit$estimate) %in% which(fit$verdict$diverging)

# This warns where there are few clusters, so it is not stored as the fit's own covariance.
clustered_covariance <- function(fit) clustered_by(fit$covariance, fit$own$cluster)

survival_parameters <- function(fit) own_parameters(fit, clustered_covariance(fit))

survival_df <- function(fit) test_df(clustered_covariance(fit))

survival_coefficients <- function(fit, level) survival_table(fit$native, level, fit$estimate)

survival_table <- function(native, level, estimate = c(coef(native), log_scales(native))) {
  errors <- function(variance) replace(root_or_nan(diag(as.matrix(variance))), is.na(estimate), NA)
  is_scale <- seq_along(estimate) > length(coef(native))
  new_table(
    component = if (inherits(native, "survreg")) ifelse(is_scale, "scale", "location"),
    wald_table(c(numeric(), estimate), errors(native[["var"]] %||% diag(0)), level),
    naive_std_error = if (length(native$naive.var)) errors(native$naive.var)
  )
}

# The overall test is a likelihood-ratio test, or with robust standard errors a Wald test.
survival_glance <- function(fit, data, ...) {
  estimate <- na.omit(location_estimates(fit))
  k <- count_slopes(estimate)
  test <- if (!k || !attr(fit$terms, "intercept")) {
    no_test()
  } else if (is_robust(fit)) {
    slopes <- diag(nrow(fit$covariance))[which(names(estimate) != "(Intercept)"), , drop = FALSE]
    wald_test(na.omit(fit$estimate), clustered_covariance(fit), slopes)
  } else {
    likelihood_ratio(fit$native$loglik[2], fit$native$loglik[1], k)
  }
  new_table(
    rows_counted(fit$weights, data), n_events = count_events(fit), test, ...,
    events_per_parameter = events_per_survival_slope(fit), converged = fit$verdict$converged
  )
}

survival_summary_text <- function(fit) {
  estimate <- location_estimates(fit)
  shown <- list(fit$call, if (length(estimate)) estimate, attr(fit$frame, "na.action"))
  printed(summary(replace(fit$native, c("call", "coefficients", "na.action"), shown)))
}

# The design of the `complete` rows to predict.
rows_to_predict <- function(fit, newdata) {
  design <- fit$own
  if (length(varying_columns(design))) {
    refuse_input("With tt(), a row's hazard depends on the time, so R has no value for it.")
  }
  if (is.null(newdata)) {
    return(design)
  }
  rows <- linear_design(fit, newdata)
  offset <- if (length(attr(fit$terms, "offset"))) rows$offset
  strata <- strata_of(attr(fit$frame, "terms"), newdata)
  if (length(strata)) {
    strata <- factor(known_levels(strata, levels(design$strata), "strata"), levels(design$strata))
  }
  complete <- stats::complete.cases(rows$x, offset, strata)
  if (!any(complete)) refuse("No row of `newdata` is complete.")
  c(design[c("call", "frame", "terms")], list(
    x = rows$x[complete, , drop = FALSE], offset = offset[complete], strata = strata[complete],
    complete = complete
  ))
}

# For each row, the number of its stratum.
stratum_numbers <- function(design) as.integer(design$strata %||% rep(1, nrow(design$x)))

# `table` has the same number of adjacent lines for each of those `rows`.
on_predicted_rows <- function(table, rows, fit, data, newdata, keys = NULL) {
  at <- if (is.null(newdata)) used_rows(fit) else which(rows$complete)
  lines <- nrow(table) / length(at)
  n <- nrow(newdata %||% data)
  table <- with_gaps(table, rep((at - 1) * lines, each = lines) + seq_len(lines), n * lines)
  new_table(lapply(keys, rep, n), table)
}

require_few_points <- function(rows, times) {
  if (rows * times > 5e6) {
    refuse_input(
      "That is ", rows, " curves of ", times, " points, and the limit is 5 million in all. ",
      "Give fewer rows in `newdata`."
    )
  }
}

# A time-varying column is taken at its own row's time, which tells it from the constant one.
survival_equations <- function(fit, frame = fit$frame, ...) {
  equation <- equation_of(fit, frame, ...)
  for (name in varying_columns(fit$own)) {
    equation$x[, name] <- as_called(fit$call$tt)(equation$x[, name], stop_times(fit$own$y) + 1e-8)
  }
  list(location = equation)
}

survival_inflation <- function(...) at_stated_df(own_slope_covariance(...))

survival_grid_arguments <- function(fit, data, ...) {
  if (any(calls_of(fit$terms, "strata"))) {
    refuse_input("emmeans cannot follow an interaction with strata(). Use predict() instead.")
  }
  if (any(vapply(variables_of(fit$terms, fit$frame), has_empty_level, NA))) {
    refuse_input("emmeans cannot take a level that no row has. Drop it, or leave out repair=False.")
  }
  parameters <- survival_parameters(fit)
  parameters[[1]]$df <- min(parameters[[1]]$df, fit$native$df.residual)
  arguments <- linear_grid_arguments(fit, data, parameters = parameters)
  # Where strata stand in for the intercept, what is constant within them cannot be estimated.
  if (!"(Intercept)" %in% names(fit$estimate)) {
    arguments$object$x <- within_strata(arguments$object$x, fit$own$strata)
  }
  arguments
}

survival_model <- like(
  linear_model,
  describe = describe_survival, coefficients = survival_coefficients,
  summary = survival_summary_text, equations = survival_equations, parameters = survival_parameters,
  grid = list(arguments = survival_grid_arguments), inflation = survival_inflation,
  diverging = survival_diverging
)
