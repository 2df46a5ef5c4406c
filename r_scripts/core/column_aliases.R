# Plain names for the columns, for packages that paste names into code and parse it.

# By each column's name. No label has the stem, so every alias in a text can be turned back.
aliases_of <- function(data) {
  labels <- unlist(lapply(Filter(is_coded, data), function(values) unique(as.character(values))))
  stem <- "col"
  while (any(grepl(stem, labels, fixed = TRUE))) stem <- paste0(stem, "x")
  stats::setNames(paste0(stem, seq_along(data), "_"), names(data))
}

# An expression, with each symbol that `to` names replaced by its element.
with_symbols <- function(expression, to) {
  if (is.name(expression) && as.character(expression) %in% names(to)) {
    return(as.name(to[[as.character(expression)]]))
  }
  for (i in if (is.call(expression)) seq_along(expression)[-1]) {
    if (!is.null(expression[[i]])) expression[[i]] <- with_symbols(expression[[i]], to)
  }
  expression
}

inverted <- function(aliases) stats::setNames(names(aliases), aliases)

# Text, with the columns' own names as R would write them.
unaliased <- function(text, aliases) {
  found <- gregexpr(sub("1_$", "[0-9]+_", aliases[[1]]), text)
  written <- vapply(lapply(names(aliases), as.name), deparse1, "", backtick = TRUE)
  regmatches(text, found) <- lapply(regmatches(text, found), function(each) {
    ifelse(each %in% aliases, written[match(each, aliases)], each)
  })
  text
}

# So too in the warnings and the error of `expression`.
in_own_words <- function(aliases, expression) {
  reworded <- function(condition) {
    condition[c("message", "call")] <- list(unaliased(conditionMessage(condition), aliases), NULL)
    condition
  }
  withCallingHandlers(expression, error = function(e) stop(reworded(e)), warning = function(w) {
    warning(reworded(w))
    invokeRestart("muffleWarning")
  })
}
