# emmeans' reference grid for any fit, repaired where emmeans would get the fit wrong.

# The arguments of emmeans::ref_grid() that describe the fit and its rows. The covariance of any
# `parameters` replaces the one that emmeans would take.
grid_arguments <- function(fit, data, parameters, mode, response) {
  taken <- if (repairing()) used_rows(fit) else emmeans_own_rows(fit, data, mode)
  arguments <- model$grid$arguments(fit, data, taken = taken, mode = mode, response = response)
  arguments$data <- grid_rows(fit$frame, droplevels(data[taken, , drop = FALSE]))
  if (repairing() && is_counted_unevenly(fit)) {
    arguments$cov.reduce <- function(values) weighted.mean(values, row_counts(fit))
  }
  own <- parameters[[1]]
  c(arguments, if (length(own)) list(vcov. = own$covariance[, , drop = FALSE], df = own$df))
}

# Given the rows, emmeans would count them without some packages' weights when it averages.
weights_argument <- function(fit, taken) {
  if (!is.null(fit$call$weights)) list(pwts = as_called(fit$call$weights)[taken])
}

# For a link that emmeans does not know.
link_arguments <- function(link, response) {
  if (repairing() && response) {
    warn_repair("emmeans-link", "emmeans would take the link ", link$name, " for the identity.")
    list(options = list(tran = link))
  }
}

# `mode` is the quantity that is wanted, which may not be that of the `arguments`.
reference_grid <- function(fit, arguments, mode, response) {
  grid <- do.call(emmeans::ref_grid, arguments)
  if (repairing()) grid <- with_transformation(grid, response_transformation(fit))
  is_checked <- repairing() && response && length(model$grid$check)
  if (is_checked) model$grid$check(grid, fit, mode) else grid
}

# A two-part model has a list of terms.
terms_for_grid <- function(terms, data) {
  if (!inherits(terms, "terms")) {
    return(lapply(terms, terms_for_grid, data))
  }
  # emmeans reads the columns off the right side's text, and takes a string or `pi` for one.
  columns <- lapply(intersect(all.vars(terms[[length(terms)]]), names(data)), as.name)
  terms[[length(terms)]] <- Reduce(function(a, b) call("+", a, b), columns, 1)
  if (!repairing()) {
    return(terms)
  }
  # On a grid, I(x - mean(x)) would take the grid's own mean.
  predvars <- attr(terms, "predvars") %||% attr(terms, "variables")
  variables <- attr(terms, "variables")
  for (i in setdiff(which(vapply(variables, is.call, NA)), attr(terms, "response") + 1)) {
    predvars[[i]] <- freeze(variables[[i]], data)
  }
  `attr<-`(terms, "predvars", predvars)
}

# emmeans gives a variable such as relevel(g, "b") the levels of the column g, in their order, and
# for g == "b" averages the codes of g. It cannot subtract times.
grid_rows <- function(frame, rows) {
  variables <- as.list(attr(attr(frame, "terms"), "variables"))[-1]
  coded <- names(Filter(is_coded, rows))
  for (i in setdiff(which(vapply(variables, is.call, NA)), 1)) {
    columns <- intersect(all.vars(variables[[i]]), coded)
    head <- deparse(variables[[i]][[1]])
    if (!length(columns) || head == "interaction") next
    if (head %in% c("as.numeric", "as.integer") && is.name(variables[[i]][[2]])) next
    levels <- if (is.factor(frame[[i]])) levels(droplevels(frame[[i]]))
    if (length(columns) > 1 || !setequal(levels, rows[[columns]])) {
      refuse_input(
        "emmeans cannot follow ", names(frame)[i], " back to the levels of ", quoted(columns),
        ". Make it a column, and fit again."
      )
    }
    rows[[columns]] <- factor(rows[[columns]], levels)
  }
  times <- vapply(rows, inherits, NA, c("Date", "POSIXct", "difftime"))
  rows[times] <- lapply(rows[times], as.numeric)
  rows
}

# emmeans says some things that matter, such as that a term is in an interaction, as messages.
with_emmeans_notes <- function(expression) {
  withCallingHandlers(expression, message = function(condition) {
    text <- gsub("\\s+", " ", sub("^NOTE: *", "", conditionMessage(condition)))
    warn("emmeans: ", trimws(text))
    invokeRestart("muffleMessage")
  }, simpleError = function(condition) {
    if (grepl("is not in the dataset", conditionMessage(condition), fixed = TRUE)) {
      refuse_input("`var` is not in this part of the model, so it has no trend here.")
    }
    if (grepl("rg.limit", conditionMessage(condition), fixed = TRUE)) {
      refuse(
        "The grid of all predictors' levels is over emmeans' limit of 10,000 rows. Use fewer ",
        "factors or values in `at`, or equal weights on the scale of the linear predictor."
      )
    }
  })
}

# emmeans drops a level of `at` that it does not know, without a word.
checked_at <- function(fit, at, rows, known) {
  require_in_grid(names(at), known)
  coerced <- coerced_columns(fit)
  with_slopes <- sloped_columns(fit)
  for (name in names(at)) {
    column <- rows[[name]]
    values <- at[[name]]
    if (is_categorical(column) || name %in% coerced) {
      levels <- as.character(known[[name]])
      chosen <- vapply(values, named_level, "", levels, name, "at")
      at[[name]] <- known[[name]][match(unique(chosen), levels)]
      next
    }
    at[[name]] <- values <- unique(unname(given_probes(unlist(values), name)))
    # An offset has no slope to carry beyond the data: an exposure of 1 is how one asks for rates.
    if (name %in% with_slopes) warn_extrapolation(name, values, as.numeric(column))
  }
  at
}

sloped_columns <- function(fit) {
  offsets <- attr(attr(fit$frame, "terms"), "offset")
  unlist(lapply(model_variables(fit)[-c(1, offsets)], all.vars))
}

require_in_grid <- function(names, levels) {
  absent <- setdiff(names, names(levels))
  if (length(absent)) refuse_input(quoted(absent), " is not in this part of the model.")
}

# The columns that the formula makes into factors, as factor(cyl) does.
coerced_columns <- function(fit) {
  calls <- Filter(is.call, lapply(factor_variables(fit), `[[`, "call"))
  unlist(lapply(calls, all.vars))
}

factor_variables <- function(fit) {
  frame <- fit$frame
  calls <- model_variables(fit)
  at <- setdiff(which(vapply(frame, is_coded, NA)), 1)
  lapply(at, function(i) list(call = calls[[i]], levels = length(unique(frame[[i]]))))
}
