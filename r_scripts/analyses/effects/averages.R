# Slopes, comparisons and predictions averaged over a fit's rows, through marginaleffects.
#
# The package is given the record's `means`, as its own way to add a model has it. So it follows
# repaired fits and every family, and sees no name of the user's: the columns are v1, v2 and so on.

# `average(object, rows, variable, ...)` calls the package for one of `variables`. Those of `at`
# that are `shown` make the table's `level`, and `others` are columns that only `by` names.
averages <- function(fit, data, parameters, average, variables, by = NULL, at = NULL, shown = NULL,
                     level, null = 0, others = NULL) {
  if (length(model$of_each)) {
    return(model$of_each(fit, sys.call(), parameters[[1]], level, null))
  }
  rows <- averaged_rows(fit, data, others)
  grid <- with_stated_values(rows, at)
  groups <- unname(rows$alias[c(names(at), by)])
  tables <- lapply(parameters, function(own) {
    require_errors(own)
    own <- own[["with_smooths"]] %||% own
    stack_rows(lapply(variables, function(variable) {
      once <- function(own) averaged(fit, data, own, rows, grid, groups, average, variable)
      is_all <- !repairing() || is.null(model$with_ancillary)
      found <- once(if (is_all) own else model$with_ancillary(fit, own))
      if (repairing()) note_other_averages(found, attempted(unrepaired(once(own)))$value, rows)
      new_table(
        tau = own[["tau"]], response = found$response,
        term = variable$name %||% toString(shown %||% "overall"), contrast = found$contrast,
        level = if (is.null(variable$name)) grid_labels(found$labels, shown, FALSE),
        by = grid_labels(found$labels, setdiff(names(found$labels), shown), TRUE),
        tested_at(found$estimate, found$error, level, found$df, null),
        n_clusters = attr(own$covariance, "n_clusters")
      )
    }))
  })
  stack_rows(tables)
}

note_other_averages <- function(found, raw, rows) {
  differs <- function(part) {
    gaps <- abs(found[[part]] - raw[[part]])
    is.null(raw) || !isTRUE(all(gaps <= 1e-4 * abs(found[[part]]) + 1e-7 * found$error))
  }
  if (differs("estimate") && rows$is_weighted) {
    note_repair("unproven", "marginaleffects would average the rows without their weights or trials.")
  } else if (differs("estimate") || differs("error")) {
    note_repair(
      "unproven",
      "marginaleffects' numbers are off by over one part in 10,000 here, as its numerical steps ",
      "depend on the columns' units", if (length(model$with_ancillary)) ", or it holds theta fixed",
      ". These do not."
    )
  }
}

# The rows that count, as the package is to see them, and the way back to the model's columns.
averaged_rows <- function(fit, data, others) {
  weights <- row_weights(fit)
  data[names(others)] <- others
  own <- data[used_rows(fit), , drop = FALSE][weights > 0 | !repairing(), , drop = FALSE]
  weights <- weights[weights > 0 | !repairing()]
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
    seen = list2DF(c(stats::setNames(seen, alias), list(w = as.vector(weights)))), own = own,
    alias = alias, is_weighted = any(weights != weights[1])
  )
}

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
    if (is.factor(values)) {
      return(own[match(levels(values), rows$seen[[alias]])][as.integer(values)])
    }
    if (is.object(own)) `attributes<-`(values, attributes(own)) else values
  })
  structure(columns, class = "data.frame", row.names = .set_row_names(nrow(seen)))
}

stated_values <- function(rows, name, values, argument) {
  column <- rows$seen[[rows$alias[[name]]]]
  if (is.null(values)) {
    return(if (is.numeric(column) && !all(column %in% 0:1)) fivenum(column) else sort(column))
  }
  if (is_categorical(column)) {
    known <- if (is.factor(column)) levels(column) else c("FALSE", "TRUE")
    chosen <- vapply(values, named_level, "", known, name, argument, USE.NAMES = FALSE)
    return(if (is.factor(column)) factor(chosen, known) else as.logical(chosen))
  }
  values <- unname(given_probes(unlist(values), name))
  if (any(beyond_range(values, column))) {
    note(quoted(name), " was not observed at all of these values; some are extrapolations.")
  }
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

# The package's steps follow the sizes of the estimates. So under repair it is given parameters
# that are uncorrelated, and each in units of its standard error.
averaged <- function(fit, data, parameters, rows, grid, groups, average, variable) {
  estimate <- as.vector(na.omit(parameters$estimate))
  covariance <- matrix(parameters$covariance, length(estimate))
  origin <- 0
  root <- diag(length(estimate))
  if (repairing()) {
    sizes <- pmax(sqrt(diag(covariance)), 1e-100)
    parts <- eigen(covariance / tcrossprod(sizes), symmetric = TRUE)
    root <- sizes * parts$vectors %*% diag(sqrt(abs(parts$values)), length(sizes))
    covariance <- diag(sign(parts$values), length(sizes))
    origin <- estimate
    estimate <- 0 * estimate
  }
  means_of <- remembering(function(seen) {
    newdata <- in_own_columns(seen, rows)
    model$means(model$ready(fit, data, newdata), newdata)
  })
  object <- stand_in(rows, estimate, covariance, function(seen, values) {
    means_of(seen[rows$alias])(origin + drop(root %*% values))
  })
  before <- options(marginaleffects_model_classes = "stand_in", marginaleffects_safe = FALSE)
  on.exit(options(before))
  found <- average(
    object, rows, variable, newdata = grid, by = if (length(groups)) groups else TRUE,
    wts = if (repairing() && rows$is_weighted) "w" else FALSE,
    numderiv = if (repairing()) list("fdcenter", eps = 1e-4) else "fdforward"
  )
  if (anyNA(found$estimate) || !nrow(found)) {
    refuse("The model has no prediction at some of these values, as beyond the range of a log.")
  }
  labels <- stats::setNames(as.list(found)[groups], names(rows$alias)[match(groups, rows$alias)])
  df <- parameters[["df"]]
  if (length(parameters$df_of)) {
    df <- parameters$df_of(marginaleffects::components(found, "jacobian") %*% solve(root, tol = 0))
  }
  list(
    response = if (length(found[["group"]])) as.character(found$group),
    contrast = if (length(variable)) as.character(found[["contrast"]]),
    labels = labels, estimate = found$estimate, df = replace(df, is.nan(df), Inf),
    error = replace(found$std.error, is.na(found$std.error), 0)
  )
}

# ---- The three averages. A `variable` has its `name`, and any `change` in it. ----

average_slope <- function(object, rows, variable, ...) {
  values <- rows$seen[[rows$alias[[variable$name]]]]
  is_sloped <- is.numeric(values) && !all(values %in% 0:1)
  if (is_sloped && variable$has_steps) {
    refuse_input(
      "The formula cuts ", quoted(variable$name), " into steps, which have no slope. Use ",
      "avg_comparisons()."
    )
  }
  # The package's step is a part of the range, and too wide for the log of a small value.
  is_fine <- is_sloped && variable$is_transformed && repairing() && all(values > 0)
  step <- if (is_fine) min(1e-4 * diff(range(values)), 1e-3 * min(values))
  alias <- rows$alias[[variable$name]]
  do.call(marginaleffects::avg_slopes, list(object, variables = alias, eps = step, ...))
}

average_comparison <- function(comparison) {
  function(object, rows, variable, ...) {
    change <- variable$change
    values <- rows$seen[[rows$alias[[variable$name]]]]
    if (is.list(change)) {
      change <- as.vector(stated_values(rows, variable$name, change, "variables"))
    } else if (length(change)) {
      of_levels <- change %in% c("reference", "pairwise", "sequential")
      if (of_levels == is.numeric(values) || is.numeric(values) && all(values %in% 0:1)) {
        refuse_input(quoted(change), " does not suit ", quoted(variable$name), ". Give two values.")
      }
    }
    alias <- rows$alias[[variable$name]]
    given <- if (length(change)) stats::setNames(list(change), alias) else alias
    arguments <- list(object, variables = given, comparison = comparison, ...)
    do.call(marginaleffects::avg_comparisons, arguments)
  }
}

average_prediction <- function(object, rows, variable, ...) {
  do.call(marginaleffects::avg_predictions, list(object, type = "response", ...))
}
