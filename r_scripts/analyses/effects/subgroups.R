# The size of each subgroup. `groups` has a value for each row of the data.

# Where weights count cases, so do the events. `row` is the position of a row in the subgroup.
subgroup_sizes <- function(fit, groups, has_events) {
  rows <- used_rows(fit)
  groups <- factor(replace(groups[rows], fit$weights == 0, NA))
  total <- function(values) c(tapply(values, groups, sum))
  events <- if (has_events) row_counts(fit) * share_of_events(fit$frame[[1]])
  new_table(
    level = levels(groups), row = rows[match(levels(groups), groups)],
    n_obs = tabulate(groups, nlevels(groups)),
    n_cases = if (counts_cases(fit)) total(row_counts(fit)),
    n_events = if (has_events) as.integer(round(total(events)))
  )
}

# In each row of a binomial outcome, or of a Surv(), whose status is over 1 for a competing event.
share_of_events <- function(outcome) {
  if (is.factor(outcome)) {
    return(as.integer(outcome) > 1)
  }
  if (NCOL(outcome) == 2 && is.null(attr(outcome, "type"))) {
    return(outcome[, 1] / pmax(rowSums(outcome), 1))
  }
  status <- as.matrix(unclass(outcome))[, NCOL(outcome)]
  if (length(attr(outcome, "states"))) status == 1 else status > 0
}
