# Repairs: where the number of R's own call is wrong, the right one with a warning.
#
# A script binds `repair` once, before its fit, and all that follows obeys it.

repairing <- function() !isFALSE(get0("repair", globalenv(), inherits = FALSE))

# What was wrong, under the `name` by which docs/departures.md lists it and a test proves it.
repair_note <- function(name, ...) stats::setNames(paste0(...), name)

warn_repair <- function(name, ..., class = NULL) warn_repairs(repair_note(name, ...), class)

# One warning for several notes.
warn_repairs <- function(notes, class = NULL) {
  text <- paste("Repaired:", paste(notes, collapse = " "), "Pass repair=False for R's raw answer.")
  warning(warningCondition(text, repairs = names(notes), class = c(class, "repair")))
}

# The value of `expression` under repair=False.
unrepaired <- function(expression) {
  before <- repairing()
  on.exit(assign("repair", before, globalenv()))
  assign("repair", FALSE, globalenv())
  expression
}

# `raw` is the answer of R's own call. It stands unless its `numbers` differ from those of `right`,
# and then `notes` say what was wrong. A difference under `slack` is an optimizer's last digits.
mended <- function(raw, right, notes, numbers = table_numbers, slack = 0) {
  if (!repairing()) {
    return(raw)
  }
  ours <- attempted(right)
  if (is.null(ours$error)) {
    theirs <- tryCatch(attempted(raw), refusal = function(e) list(error = e))
    if (is.null(theirs$error) && same_numbers(numbers(theirs$value), numbers(ours$value), slack)) {
      return(as_attempted(theirs))
    }
    warn_repairs(notes)
  }
  as_attempted(ours)
}

# A p-value follows from the rest, and a tiny one would magnify their last digits.
table_numbers <- function(table) {
  if (is.list(table)) unlist(Filter(is.numeric, table[names(table) != "p_value"])) else table
}

same_numbers <- function(a, b, slack = 0) {
  if (length(a) != length(b) || any(is.na(a) != is.na(b))) {
    return(FALSE)
  }
  all(a == b | abs(a - b) <= 5e-5 * pmin(abs(a), abs(b)) + slack, na.rm = TRUE)
}

# The value of `expression`, and its warnings held back: they may concern an answer not kept.
attempted <- function(expression) {
  warnings <- list()
  value <- withCallingHandlers(
    tryCatch(expression, error = function(e) if (inherits(e, "refusal")) stop(e) else e),
    warning = function(w) {
      warnings <<- c(warnings, list(w))
      tryInvokeRestart("muffleWarning")
    }
  )
  failed <- inherits(value, "error")
  list(
    value = if (!failed) value,
    error = if (failed) value,
    failure = if (failed) paste0("failed ('", trimws(conditionMessage(value)), "')"),
    warnings = warnings
  )
}

unless_warned <- function(expression) tryCatch(expression, warning = function(condition) NULL)

# Lets an attempt stand as R made it.
as_attempted <- function(attempt) {
  for (condition in attempt$warnings) warning(condition)
  if (!is.null(attempt$error)) stop(attempt$error)
  attempt$value
}
