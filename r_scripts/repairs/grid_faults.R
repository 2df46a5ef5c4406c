# What emmeans gets wrong of a model's variables, and the grid that it should have had.

# The repairs that this grid may need. They are made, with a warning, only if they change a number.
grid_faults <- function(fit, data, at, response, mode, trend) {
  rows <- data[used_rows(fit), , drop = FALSE]
  grouped <- names(grouped_columns(fit, rows, names(at)))
  learning <- learning_variables(fit)
  outcome <- outcome_expression(fit)
  c(
    if (length(grouped)) {
      repair_note(
        "emmeans-groups",
        "emmeans would take ", quoted(grouped), " for a number, not for the groups that the ",
        "formula makes of it. Each group counts as a level here."
      )
    },
    if (length(learning)) {
      repair_note(
        "emmeans-summaries",
        "emmeans would compute ", quoted(learning), " from the grid, not from the data."
      )
    },
    if (length(emmeans_own_rows(fit, data, mode)) > nrow(rows)) {
      repair_note(
        "emmeans-dropped-rows",
        "emmeans would take the covariates' means over rows that the fit dropped, too."
      )
    },
    if (is_counted_unevenly(fit)) {
      repair_note(
        "emmeans-cases",
        "emmeans would count each row once, even one of several cases or of weight zero."
      )
    },
    if (response && has_transformed_outcome(fit)) {
      repair_note(
        "emmeans-inverse",
        "emmeans guesses the inverse of ", deparse1(outcome), " from its text, and gets it wrong."
      )
    },
    if (length(model$grid$faults)) model$grid$faults(fit, at = at, mode = mode, trend = trend)
  )
}

# emmeans looks for nested factors among the cells that `at` leaves, where one empty cell can make
# crossed factors look nested. It then averages over the other cells alone.
without_false_nesting <- function(arguments, unrestricted) {
  may_seem_nested <- is.null(unrestricted@model.info$nesting) && any(unrestricted@grid$.wgt. == 0)
  if (repairing() && may_seem_nested && length(quiet_grid(arguments)@model.info$nesting)) {
    warn_repair(
      "emmeans-nesting",
      "within the levels of `at`, emmeans would take crossed factors for nested ones, and leave ",
      "the empty cells out of its averages. These means agree with those of the whole grid."
    )
    arguments["nesting"] <- list(NULL)
  }
  arguments
}

quiet_grid <- function(arguments) suppressMessages(do.call(emmeans::ref_grid, arguments))

is_counted_unevenly <- function(fit) any(row_counts(fit) != 1)

emmeans_own_rows <- function(fit, data, mode) {
  if (is.null(model$grid$rows)) used_rows(fit) else model$grid$rows(fit, data, mode)
}

rows_complete_in <- function(formula, fit, data) {
  columns <- intersect(all.vars(formula), names(data))
  known <- cbind(data[columns], as_called(fit$call$weights) %||% numeric(nrow(data)))
  complete <- which(stats::complete.cases(known))
  intersect(complete, as_called(fit$call$subset) %||% complete)
}

# The variables that take something from whole columns which R does not keep for new rows.
learning_variables <- function(fit) {
  learns <- function(variable) {
    calls <- setdiff(all.names(variable), all.vars(variable))
    # R keeps what the outermost of these has learnt.
    inner <- if (is.call(variable)) unlist(lapply(variable[-1], all.names))
    any(calls %in% c(column_summaries, "cut"), inner %in% c("scale", "poly", "ns", "bs"))
  }
  vapply(Filter(learns, model_variables(fit)[-1]), deparse1, "")
}

# For each numeric column that enters the model only as groups of its values, as ptl does through
# I(ptl > 0) or cut(ptl, 3), the group of every row. Those `fixed` by `at` are left as they are.
grouped_columns <- function(fit, rows, fixed) {
  frame <- fit$frame
  columns <- lapply(model_variables(fit), function(v) intersect(all.vars(v), names(rows)))
  merges <- vapply(seq_along(columns), FUN.VALUE = NA, function(i) {
    values <- frame[[i]]
    groups <- NROW(unique(values))
    is_grouping <- is_categorical(values) || NCOL(values) == 1 && groups == 2
    i > 1 && is_grouping && groups < nrow(unique(rows[columns[[i]]]))
  })
  free <- setdiff(names(Filter(Negate(is_categorical), rows)), fixed)
  found <- lapply(stats::setNames(nm = intersect(free, unlist(columns[merges]))), function(name) {
    using <- setdiff(which(vapply(columns, function(own) name %in% own, NA)), 1)
    if (all(merges[using]) && any(lengths(columns[using]) > 1)) {
      refuse_input(
        "emmeans cannot follow ", quoted(names(frame)[using]), " back to its columns. Make it a ",
        "column and fit again, or give ", quoted(name), " a value in `at`."
      )
    }
    if (all(merges[using])) interaction(lapply(frame[using], as.factor), drop = TRUE, sep = ", ")
  })
  Filter(Negate(is.null), found)
}

# The arguments of ref_grid(), with each grouped column at one value for each group.
with_groups_as_levels <- function(arguments, groups) {
  for (name in names(groups)) {
    arguments$data[[name]] <- stats::ave(arguments$data[[name]], groups[[name]], FUN = min)
  }
  if (length(groups)) arguments$cov.keep <- c("2", names(groups))
  arguments
}

with_group_labels <- function(grid, rows, groups) {
  for (name in intersect(names(groups), names(grid@levels))) {
    label_of <- function(values) as.character(groups[[name]])[match(values, rows[[name]])]
    grid@levels[[name]] <- label_of(grid@levels[[name]])
    grid@grid[[name]] <- factor(label_of(as.vector(grid@grid[[name]])), grid@levels[[name]])
  }
  grid
}
