# The changes in a predictor whose average effect is asked for, as marginaleffects defines them.
#
# A `variable` has its `name` and, for a comparison, any `change`: two values, a step or a word.

is_continuous <- function(values) is.numeric(values) && !all(values %in% 0:1)

# With its `change` checked against the column, and as marginaleffects takes it.
checked_variable <- function(variable, rows, comparison) {
  if (comparison == "prediction") {
    return(variable)
  }
  values <- seen_column(rows, variable$name)
  change <- variable$change
  if (comparison == "slope" && is_continuous(values) && variable$has_steps) {
    refuse_input(
      "The formula cuts ", quoted(variable$name), " into steps, which have no slope. Use ",
      "avg_comparisons()."
    )
  }
  if (is.list(change)) {
    variable$change <- as.vector(stated_values(rows, variable$name, change, "variables"))
  } else if (length(change)) {
    of_levels <- change %in% c("reference", "pairwise", "sequential")
    if (of_levels == is.numeric(values) || is.numeric(values) && !is_continuous(values)) {
      refuse_input(quoted(change), " does not suit ", quoted(variable$name), ". Give two values.")
    }
  }
  variable
}

# Each change has the values that the predictor goes `from` and `to` in the rows of `grid`, and its
# `label`. A slope has its `step`, and one that `follows_weights` rests on a summary of the column.
changes_of <- function(variable, rows, grid, comparison) {
  values <- seen_column(rows, variable$name)
  current <- grid[[rows$alias[[variable$name]]]]
  change <- variable$change
  if (!is.numeric(values) || !is_continuous(values) && all(change %in% 0:1)) {
    return(level_changes(values, change, comparison))
  }
  if (comparison == "slope") {
    # A fraction of the range is too wide a step for the log of a small value.
    is_fine <- variable$is_transformed && all(values > 0)
    step <- min(1e-4 * diff(range(values)), if (is_fine) 1e-3 * min(values))
    if (!step) step <- 1e-4 * abs(values[1])
    ends <- list(from = current - step / 2, to = current + step / 2)
    return(list(c(ends, label = "dY/dX", step = step)))
  }
  if (is.character(change)) {
    return(list(spread_change(values, rows$counts, change, comparison)))
  }
  if (length(change) == 2) {
    return(list(change_between(sort(change), sort(change), comparison)))
  }
  step <- change %||% 1
  label <- sprintf(if (endsWith(comparison, "ratio")) "mean(+%s)" else "+%s", step)
  list(list(from = current, to = current + step, label = label))
}

change_between <- function(ends, names, comparison) {
  form <- switch(comparison,
    ratio = "mean(%s) / mean(%s)",
    lnratio = "ln(mean(%s) / mean(%s))",
    lnor = "ln(odds(%s) / odds(%s))",
    "%s - %s"
  )
  list(from = ends[1], to = ends[2], label = sprintf(form, names[2], names[1]))
}

# In the order of their labels, as marginaleffects lists them.
level_changes <- function(values, change, comparison) {
  levels <- if (is.factor(values)) sort(unique(values)) else as.vector(0:1, mode(values))
  later <- seq_along(levels)[-1]
  pairs <- if (length(change) == 2) {
    cbind(if (is.logical(values)) 1:2 else match(change, levels))
  } else {
    switch(change %||% "reference",
      reference = rbind(1, later),
      sequential = rbind(later - 1, later),
      pairwise = utils::combn(length(levels), 2)
    )
  }
  changes <- lapply(asplit(pairs, 2), function(at) {
    change_between(levels[at], as.character(levels[at]), comparison)
  })
  changes[order(vapply(changes, `[[`, "", "label"), method = "radix")]
}

spread_change <- function(values, counts, change, comparison) {
  spread <- counted_sd(values, counts)
  around_mean <- function(sds) counted_mean(values, counts) + c(-sds, sds) * spread
  sums <- function(names) if (endsWith(comparison, "ratio")) names else sprintf("(%s)", names)
  found <- switch(change,
    sd = change_between(around_mean(0.5), sums(c("x - sd/2", "x + sd/2")), comparison),
    `2sd` = change_between(around_mean(1), sums(c("x - sd", "x + sd")), comparison),
    iqr = change_between(counted_quantile(values, counts, c(1, 3) / 4), c("Q1", "Q3"), comparison),
    minmax = change_between(range(values), c("Min", "Max"), comparison)
  )
  c(found, follows_weights = change != "minmax")
}

# What is made of the average predictions before and after a change.
compare_averages <- function(averages, comparison, step) {
  switch(comparison,
    ratio = averages$to / averages$from,
    lnratio = log(averages$to / averages$from),
    lnor = qlogis(averages$to) - qlogis(averages$from),
    (averages$to - averages$from) / step %||% 1
  )
}
