# The Surv() outcome and the strata() of a formula, as curves, tests and models read them.

status_of <- function(y) .subset(y, seq_len(nrow(y)), ncol(y))

stop_times <- function(y) .subset(y, seq_len(nrow(y)), 1 + (attr(y, "type") == "counting"))

calls_of <- function(terms, name) {
  variables <- as.list(attr(terms, "variables"))[-1]
  vapply(variables, function(each) is.call(each) && identical(each[[1]], as.name(name)), NA)
}

# strata() pads its labels to suit the rows at hand, so new rows are matched by these instead.
strata_of <- function(terms, data, rows = TRUE) {
  columns <- all.vars(attr(terms, "variables")[c(TRUE, calls_of(terms, "strata"))])
  if (length(columns)) groups_of(lapply(data[columns], `[`, rows))
}

groups_of <- function(columns) {
  named <- Map(names(columns), lapply(columns, factor), f = function(name, values) {
    `levels<-`(values, sprintf("%s=%s", name, levels(values)))
  })
  interaction(named, drop = TRUE, sep = ", ", lex.order = TRUE)
}

with_strata <- function(formula) `environment<-`(formula, list2env(list(strata = survival::strata)))

# Each stratum has an intercept, so a model learns only how rows differ within strata. This matrix
# has those differences around the mean row, and so tells which sums of coefficients are estimable.
within_strata <- function(x, strata) {
  if (is.null(strata)) {
    return(x)
  }
  x - x[match(as.integer(strata), as.integer(strata)), ] + rep(colMeans(x), each = nrow(x))
}
