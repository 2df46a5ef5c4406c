# The caller's own R code, and its value as flat tables.

evaluate_own_code <- function(code) {
  before <- get(".Random.seed", globalenv())
  warned <- character()
  # Its own names must not replace those of the script around it.
  scope <- new.env(parent = globalenv())
  tabulate <- own_tables
  tryCatch(
    {
      value <- withCallingHandlers(eval(str2expression(code), scope), warning = function(found) {
        warned <<- union(warned, trimws(conditionMessage(found)))
        tryInvokeRestart("muffleWarning")
      })
      random <- !identical(before, get0(".Random.seed", globalenv()))
      list(tables = tabulate(value), warnings = warned, random = random)
    },
    refusal = function(found) list(refusal = conditionMessage(found)),
    error = function(found) list(error = conditionMessage(found))
  )
}

own_tables <- function(value) {
  if (!is.list(value) || is.object(value)) value <- list(result = value)
  labels <- names(value)
  if (!length(labels) || !all(nzchar(labels)) || anyDuplicated(labels)) {
    refuse("Your R code gave a list whose items lack different names. Name each table.")
  }
  Map(own_table, value, labels)
}

own_table <- function(value, label) {
  if (is.data.frame(value)) {
    terms <- if (is.character(attr(value, "row.names"))) row.names(value)
    columns <- as.list(value)
  } else if (is.atomic(value) && length(dim(value)) == 2) {
    terms <- rownames(value)
    columns <- lapply(seq_len(ncol(value)), function(j) as.vector(value[, j]))
    names(columns) <- colnames(value) %||% paste0("V", seq_along(columns))
  } else if (is.atomic(value) && length(value) && length(dim(value)) < 2) {
    terms <- names(value)
    columns <- list(estimate = as.vector(value))
  } else {
    refuse(
      "Your R code gave an object of class ", quoted(class(value)[1]), " for ", quoted(label),
      ". End it in a data frame, a matrix, a vector or a named list of them, such as ",
      "coef(summary(fit))."
    )
  }
  if (!"term" %in% names(columns) && length(terms)) columns <- c(list(term = terms), columns)
  flat <- vapply(columns, function(x) is.atomic(x) && NCOL(x) == 1 && !is.complex(x), NA)
  if (!length(columns) || !all(flat) || anyDuplicated(names(columns))) {
    refuse("The table ", quoted(label), " needs plain columns with different names.")
  }
  kept <- c("factor", "Date", "POSIXct", "difftime")
  do.call(new_table, lapply(columns, function(x) if (inherits(x, kept)) x else as.vector(x)))
}
