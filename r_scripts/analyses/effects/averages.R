# Slopes, comparisons and predictions averaged over a fit's rows, from the record's `means`.
#
# They are marginaleffects' quantities. The package takes numerical steps that depend on the units
# of the columns, so it computes them only under repair=False.

# `comparison` is "slope", "prediction" or one of avg_comparisons(). Those of `at` that are `shown`
# make the table's `level`, and `others` are columns that only `by` names.
averages <- function(fit, data, parameters, comparison, variables, by = NULL, at = NULL,
                     shown = NULL, level, null = 0, others = NULL) {
  if (length(model$of_each)) {
    return(model$of_each(fit, sys.call(), parameters[[1]], level, null))
  }
  rows <- averaged_rows(fit, data, others)
  rows$means_of <- remembering(means_of_rows(fit, data, rows))
  grid <- with_stated_values(rows, at)
  groups <- unname(rows$alias[c(names(at), by)])
  variables <- lapply(variables, checked_variable, rows, comparison)
  average <- model$average %||% if (repairing()) average_directly else average_by_package
  tables <- lapply(parameters, function(own) {
    require_errors(own)
    if (length(own$for_means)) own <- own$for_means()
    stack_rows(lapply(variables, function(variable) {
      found <- average(fit, data, own, rows, grid, groups, comparison, variable)
      labels <- stats::setNames(as.list(found$groups), c(names(at), by))
      df <- found[["df"]] %||% own[["df"]]
      if (is.null(df)) df <- replace(own$df_of(found$jacobian), is.na(found$estimate), NA)
      new_table(
        tau = own[["tau"]], response = found$response,
        term = variable$name %||% toString(shown %||% "overall"), contrast = found$contrast,
        level = if (is.null(variable$name)) grid_labels(labels, shown, FALSE),
        by = grid_labels(labels, setdiff(names(labels), shown), TRUE),
        tested_at(found$estimate, found$error, level, replace(df, is.nan(df), Inf), null),
        n_clusters = attr(own$covariance, "n_clusters")
      )
    }))
  })
  takes_quartiles <- function(name) is.null(at[[name]]) && is_continuous(seen_column(rows, name))
  if (rows$is_weighted && any(vapply(shown, takes_quartiles, NA))) warn_weighted_average()
  stack_rows(tables)
}

warn_weighted_average <- function() {
  warn_repair(
    "weighted-averages", "marginaleffects would average the rows without their weights or trials."
  )
}

refuse_no_prediction <- function(comparison) {
  if (comparison == "lnor") refuse('comparison="lnor" needs predictions that are probabilities.')
  refuse(
    "The model has no prediction at some of these values, as when it takes the logarithm of a ",
    "negative number."
  )
}

# A function of rows as they are `seen`, which gives the record's `means` of them.
means_of_rows <- function(fit, data, rows) {
  function(seen) {
    newdata <- in_own_columns(seen, rows)
    model$means(model$ready(fit, data, newdata), newdata)
  }
}

# A row of the answer for each group, response and change, in marginaleffects' order.
average_directly <- function(fit, data, parameters, rows, grid, groups, comparison, variable) {
  group <- group_numbers(grid[groups], nrow(grid))
  is_change <- comparison != "prediction"
  changes <- if (is_change) changes_of(variable, rows, grid, comparison) else list(list())
  parts <- lapply(changes, function(change) {
    set_to <- function(values) `[[<-`(grid, rows$alias[[variable$name]], value = values)
    ends <- if (is_change) lapply(change[c("from", "to")], set_to) else list(to = grid)
    average_of_change(fit, data, parameters, rows, ends, group, comparison, change)
  })
  of <- function(name) lapply(parts, `[[`, name)
  responses <- parts[[1]]$responses
  at <- expand.grid(
    group = seq_len(max(group)), response = seq_len(max(length(responses), 1)),
    change = seq_along(parts)
  )
  sorted <- if (is_change) order(at$group, at$response) else seq_len(nrow(at))
  at <- at[sorted, ]
  list(
    response = responses[at$response], contrast = unlist(lapply(changes, `[[`, "label"))[at$change],
    groups = grid[match(at$group, group), groups, drop = FALSE],
    estimate = unlist(of("estimate"))[sorted], error = unlist(of("error"))[sorted],
    jacobian = do.call(rbind, of("jacobian"))[sorted, , drop = FALSE]
  )
}

# Each row's group, numbered in the order of the groups' values.
group_numbers <- function(columns, n) {
  ranks <- function(values) match(values, sort(unique(values), na.last = TRUE))
  within <- function(groups, values) ranks(as.numeric(groups) * n + ranks(values))
  Reduce(within, columns, rep(1L, n))
}

# A function that averages the rows of a matrix, each times its `factor`, within each group.
averager <- function(weights, group) {
  if (all(group == 1)) {
    return(function(values, factor = 1) crossprod(weights / sum(weights) * factor, values))
  }
  shares <- weights / c(rowsum(weights, group))[group]
  function(values, factor = 1) rowsum(shares * factor * cbind(values), group)
}

# `average(means(values))`, for values near the `fitted` ones. With a Jacobian it is the tangent,
# which takes no more passes over the rows.
average_near <- function(means, average, fitted) {
  if (is.null(attr(means, "jacobian"))) {
    return(function(values) average(means(values)))
  }
  there <- average(means(fitted))
  jacobian <- attr(means, "jacobian")(fitted, average)
  function(values) there + c(jacobian %*% (values - fitted))
}

# `ends` are the rows as they go `from` and `to`; a prediction has only the latter.
average_of_change <- function(fit, data, parameters, rows, ends, group, comparison, change) {
  means <- lapply(ends, rows$means_of)
  fitted <- as.vector(na.omit(parameters$estimate))
  compared <- function(found) {
    if (length(found) == 1) found$to else compare_averages(found, comparison, change$step)
  }
  near <- lapply(means, average_near, averager(ends$to$w, group), fitted)
  averaged <- function(values) compared(lapply(near, function(average) average(values)))
  estimate <- averaged(fitted)
  if (anyNA(estimate)) refuse_no_prediction(comparison)
  found <- c(list(estimate = c(estimate)), by_delta_method(averaged, fitted, parameters$covariance))
  if (rows$is_weighted) {
    # Rows of weight zero are gone. They matter if the effect differs from row to row.
    otherwise <- averager(if (rows$has_zero_weights) seq_along(group) else 1 + 0 * group, group)
    other <- compared(lapply(means, function(of) otherwise(of(fitted))))
    matters <- abs(other - estimate) > 5e-5 * abs(estimate) + 1e-7 * found$error
    if (any(matters, change$follows_weights, na.rm = TRUE)) warn_weighted_average()
  }
  unknown <- seq_len(max(group)) %in% group[!is_averageable(fit, data, rows, ends)]
  unknown <- rep(unknown, ncol(estimate))
  if (any(unknown)) repair_not_estimable()
  found$estimate[unknown] <- found$error[unknown] <- NA
  c(found, list(responses = if (ncol(estimate) > 1) colnames(estimate)))
}

is_averageable <- function(fit, data, rows, ends) {
  if (!count_aliased(fit)) {
    return(TRUE)
  }
  ends <- lapply(ends, in_own_columns, rows)
  known <- Reduce(`&`, lapply(ends, is_predictable, fit = fit, data = data))
  known & is_predictable(fit, data, ends$to, ends$from)
}
