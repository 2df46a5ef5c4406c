# The rows over which predictions are averaged.

# The fit's `own` rows, and the same as they are `seen`: plain numbers and factors under the names
# v1, v2 and so on. Each has its `weights` in an average, and its `counts` in a column's summaries.
averaged_rows <- function(fit, data, others) {
  weights <- counts <- rep(1, length(used_rows(fit)))
  if (repairing()) {
    counts <- row_counts(fit)
    weights <- if (fit$weights_mean == "sampling") as.vector(fit$weights) else counts
  }
  weightless <- fit$weightless_rows
  counts <- c(counts, rep(!repairing(), length(weightless)))
  weights <- c(weights, rep(!repairing(), length(weightless)))
  data[names(others)] <- others
  own <- data[c(used_rows(fit), weightless)[counts > 0], , drop = FALSE]
  as_levels <- level_columns(fit, own)
  seen <- Map(names(own), own, f = function(name, values) {
    if (is_coded(values) || name %in% as_levels) {
      factor(values, ordered = FALSE)
    } else {
      as.vector(unclass(values))
    }
  })
  alias <- stats::setNames(paste0("v", seq_along(own)), names(own))
  list(
    seen = list2DF(c(stats::setNames(seen, alias), list(w = weights[counts > 0]))), own = own,
    alias = alias, counts = counts[counts > 0], is_weighted = any(weights != weights[1]),
    has_zero_weights = any(counts == 0)
  )
}

seen_column <- function(rows, name) rows$seen[[rows$alias[[name]]]]

# The numbers that the formula takes as levels, one for one.
level_columns <- function(fit, rows) {
  Filter(x = coerced_columns(fit), function(name) {
    any(vapply(factor_variables(fit), function(each) {
      identical(all.vars(each$call), name) && each$levels == length(unique(rows[[name]]))
    }, NA))
  })
}

in_own_columns <- function(seen, rows) {
  columns <- Map(rows$own, rows$alias, f = function(own, alias) {
    values <- seen[[alias]]
    if (identical(values, rows$seen[[alias]])) {
      return(own)
    }
    if (is.factor(values)) {
      return(own[match(levels(values), rows$seen[[alias]])][as.integer(values)])
    }
    if (is.object(own)) `attributes<-`(values, attributes(own)) else values
  })
  structure(columns, class = "data.frame", row.names = .set_row_names(nrow(seen)))
}

stated_values <- function(rows, name, values, argument) {
  column <- seen_column(rows, name)
  if (is.null(values)) {
    return(if (is_continuous(column)) counted_fivenum(column, rows$counts) else sort(column))
  }
  if (is_categorical(column)) {
    known <- if (is.factor(column)) levels(column) else c("FALSE", "TRUE")
    chosen <- vapply(values, named_level, "", known, name, argument, USE.NAMES = FALSE)
    return(if (is.factor(column)) factor(chosen, known) else as.logical(chosen))
  }
  values <- unname(given_probes(unlist(values), name))
  warn_extrapolation(name, values, column)
  values
}

# Every row, once for each combination of the values.
with_stated_values <- function(rows, at) {
  if (!length(at)) {
    return(rows$seen)
  }
  values <- lapply(Map(stated_values, list(rows), names(at), at, "at"), unique)
  n <- nrow(rows$seen)
  if (n * prod(lengths(values)) > 5e6) {
    refuse_input(
      "That is ", n, " rows at each of ", prod(lengths(values)), " sets of values, and the limit ",
      "is 5 million in all. Give fewer values."
    )
  }
  sets <- expand.grid(values)
  grid <- take_rows(rows$seen, rep(seq_len(n), nrow(sets)))
  grid[rows$alias[names(at)]] <- lapply(sets, rep, each = n)
  grid
}
