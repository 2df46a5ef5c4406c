# Kaplan-Meier and Aalen-Johansen curves, through survival::survfit.

# The complete rows of `call`, with their `group` and `strata`.
grouped_times <- function(call) {
  names(call)[2] <- "formula"
  frame <- frame_of_call(call_without_zero_weights(call))
  terms <- attr(frame, "terms")
  if (any(attr(terms, "order") > 1) || length(attr(terms, "offset"))) {
    refuse_formula("The formula takes groups, joined by `+`, and no interaction or offset.")
  }
  by <- predictors_of(frame)
  by <- by[!names(by) %in% names(frame)[which(calls_of(terms, "strata"))]]
  for (name in names(Filter(Negate(is_categorical), by))) {
    if (NCOL(by[[name]]) > 1 || length(unique(by[[name]])) > 10) {
      refuse(
        quoted(name), " has over 10 different numbers, each of which would be a group. Group them ",
        "with cut(), write factor() to insist, or use coxph."
      )
    }
  }
  rows <- attr(frame, "row.names")
  list(
    y = .subset2(frame, 1), weights = model.weights(frame), rows = rows,
    group = if (length(by)) groups_of(by) else factor(rep("all", nrow(frame))),
    strata = strata_of(terms, as_called(call$data), rows)
  )
}

# `state`, if given, is the place of the only event to show.
survival_curves <- function(call, state = NULL) {
  times <- with_ties_settled(grouped_times(call))
  if (nlevels(times$group) > 500) refuse("There are over 500 groups, which is the limit.")
  own <- call[c(TRUE, startsWith(names(call)[-1], "conf."))]
  own$formula <- times$y ~ times$group
  own$weights <- times$weights
  own$timefix <- times$timefix
  c(times, list(fit = eval(own), state = state))
}

# The lines of a table by group and state, each state's in turn.
by_state <- function(curves, table) {
  states <- curves$fit$states
  if (is.null(states)) {
    return(table)
  }
  at <- rep(seq_along(states), each = nrow(table) / length(states))
  table <- new_table(table[1], state = replace(states, 1, "(none)")[at], table[-1])
  kept <- at %in% (curves$state %||% at)
  sorted <- order(match(table$group, levels(curves$group)), at)
  new_table(table[sorted[kept[sorted]], ])
}

# Between a curve's own times, summary() gives the number at risk at the next of them, by when more
# rows may have entered. A row is at risk after its start; the earliest are so from it on, as they
# are from 0 in Surv(time, status).
numbers_at_risk <- function(curves, found) {
  if (attr(curves$y, "type") != "counting" || !repairing()) {
    return(found$n.risk)
  }
  y <- unclass(if (curves$timefix) survival::aeqSurv(curves$y) else curves$y)
  weights <- curves$weights %||% rep(1, nrow(y))
  times <- unique(found$time)
  counts <- unlist(lapply(split(seq_len(nrow(y)), curves$group), function(own) {
    before <- function(ends) {
      passed <- findInterval(times, sort(ends), left.open = TRUE)
      c(0, cumsum(weights[own][order(ends)]))[passed + 1]
    }
    first <- sum(weights[own][y[own, 1] == min(y[, 1])])
    zapsmall(before(y[own, 1]) - before(y[own, 2]) + first * (times == min(y[, 1])), 12)
  }), use.names = FALSE)
  mended(found$n.risk, counts, repair_note(
    "late-entry-at-risk",
    "R's numbers at risk would count rows that enter only later. These count the rows followed ",
    "at each time."
  ))
}

# At `times`, or else wherever a curve has an event or a censoring.
curve_table <- function(curves, times = NULL) {
  found <- if (is.null(times)) {
    summary(curves$fit, censored = TRUE)
  } else {
    summary(curves$fit, times, extend = TRUE, dosum = TRUE)
  }
  estimate <- found$surv %||% found$pstate
  each <- function(values) rep_len(values, length(estimate))
  first <- function(values) each(as.matrix(values)[, 1])
  group <- each(levels(curves$group)[if (length(found$strata)) as.integer(found$strata) else 1])
  last <- tapply(stop_times(curves$y), curves$group, max)
  if (length(times)) found$n.risk <- numbers_at_risk(curves, found)
  by_state(curves, new_table(
    group = group, time = each(found$time), n_risk = first(found$n.risk), n_events = found$n.event,
    n_censored = first(found$n.censor), estimate = estimate, std_error = found$std.err,
    conf_low = found$lower, conf_high = found$upper,
    cumulative_hazard = if (is.null(found$pstate)) found$cumhaz,
    extrapolated = if (length(times)) each(found$time) > c(last[group])
  ))
}

curve_quantiles <- function(curves, probabilities) {
  if (length(curves$fit$states)) {
    refuse_input("With competing events, a curve need not reach any quantile. Use at() instead.")
  }
  found <- lapply(quantile(curves$fit, probabilities), function(values) c(t(values)))
  new_table(
    group = rep(levels(curves$group), each = length(probabilities)),
    probability = rep(probabilities, nlevels(curves$group)),
    estimate = found$quantile, conf_low = found$lower, conf_high = found$upper
  )
}

curve_summary <- function(curves, ...) {
  table <- as.data.frame(rbind(summary(curves$fit, ...)$table))
  table$group <- rep_len(levels(curves$group), nrow(table))
  table
}

restricted_means <- function(curves, time = NULL, level) {
  last <- tapply(stop_times(curves$y), curves$group, max)
  time <- time %||% max(last)
  if (time <= min(stop_times(curves$y))) {
    refuse_input("`time` must be after the first time in the data.")
  }
  if (any(time > last)) {
    warn(
      "The curve of ", quoted(names(which(time > last))), " ends before time ", signif(time, 6),
      ", and is extended flat to it. To avoid that, pass a `time` within the shortest curve, ",
      "which ends at ", signif(min(last), 6), "."
    )
  }
  found <- curve_summary(curves, rmean = time)
  limits <- with_limits(found$rmean, found[["se(rmean)"]], qnorm((1 + level) / 2))
  by_state(curves, new_table(group = found$group, time = time, limits))
}

# A matrix of groups by status, from the censored on. Each row counts by its weight, as in a curve.
status_counts <- function(curves) {
  status <- factor(status_of(curves$y), seq_len(max(length(curves$fit$states), 2)) - 1)
  tapply(curves$weights %||% rep(1L, length(status)), list(curves$group, status), sum, default = 0L)
}

# Fields of Python's `Description`. survfit() makes the variance robust under fractional weights.
curve_facts <- function(curves) {
  is_fractional <- !is_whole(curves$weights %||% 1)
  status <- status_of(curves$y)
  list(
    n_events = sum(if (is.null(curves$state)) status > 0 else status == curves$state - 1),
    weights_mean = if (length(curves$weights)) weight_meaning_of("cases", curves$weights) else "",
    has_fractional_weights = is_fractional, errors = if (is_fractional) "robust" else "model"
  )
}

curve_glance <- function(curves) {
  events <- unname(status_counts(curves))
  counts <- new_table(
    group = levels(curves$group), n_obs = tabulate(curves$group),
    n_cases = if (length(curves$weights)) rowSums(events)
  )
  if (length(curves$fit$states)) {
    table <- by_state(curves, new_table(lapply(counts, rep, ncol(events)), n_events = c(events)))
    return(new_table(table[table$state != "(none)", ]))
  }
  found <- curve_summary(curves)
  new_table(
    counts, n_events = events[, 2], median = found$median,
    conf_low = found[[grep("LCL", names(found))]], conf_high = found[[grep("UCL", names(found))]]
  )
}
