# Many fits at once.

# Evaluates the calls `fit` and `table` for each group. `inputs` are the frame and the vectors that
# they read, sorted by group. A group that fails is left out, and marked in `fitted`.
fit_each_group <- function(inputs, sizes, fit, describe, table) {
  ends <- cumsum(sizes)
  tables <- reports <- vector("list", length(sizes))
  for (group in seq_along(sizes)) {
    rows <- (ends[group] - sizes[group] + 1):ends[group]
    scope <- list2env(lapply(inputs, take_rows, rows), parent = globalenv())
    warnings <- notes <- character()
    try(silent = TRUE, withCallingHandlers(
      {
        scope$fit <- eval(fit, scope)
        found <- describe(scope$fit, scope$dat)
        found$facts <- NULL # Every group has them, and only the unusual ones need a report.
        found$fit_warnings <- warnings
        tables[[group]] <- eval(table, scope)
        found$table_warnings <- warnings[!warnings %in% found$fit_warnings]
        found$notes <- notes
        if (any(lengths(found) > 0)) reports[[group]] <- c(found, group = group)
      },
      warning = function(condition) {
        warnings <<- union(warnings, trimws(conditionMessage(condition)))
        if (inherits(condition, "note")) notes <<- c(notes, trimws(conditionMessage(condition)))
        invokeRestart("muffleWarning")
      }
    ))
  }
  list(
    table = bind_tables(tables),
    group = rep(seq_along(sizes), vapply(tables, function(table) length(table[[1]]), 0L)),
    fitted = lengths(tables) > 0,
    reports = reports[lengths(reports) > 0]
  )
}

take_rows <- function(values, rows) {
  if (!is.data.frame(values)) {
    return(values[rows])
  }
  columns <- lapply(unclass(values), `[`, rows)
  structure(columns, class = "data.frame", row.names = .set_row_names(length(rows)))
}

# One table from several, with NA where one lacks a column of another.
bind_tables <- function(tables) {
  tables <- lapply(unname(tables[lengths(tables) > 0]), unclass)
  names <- unique(unlist(lapply(tables, names)))
  column_of <- function(table, name) as.vector(table[[name]] %||% rep(NA, length(table[[1]])))
  columns <- lapply(names, function(name) unlist(lapply(tables, column_of, name)))
  if (length(tables)) list2DF(stats::setNames(columns, names))
}

# `members` gives, for each row of the tables in turn, the row of `keys` that names its fit.
stack_tables <- function(tables, keys, members) {
  take_rows(cbind(take_rows(keys, members), bind_tables(tables)), order(members))
}

stack_rows <- function(tables) new_table(do.call(Map, c(list(c), unname(tables))))
