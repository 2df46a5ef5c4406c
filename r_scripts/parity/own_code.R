# The caller's own R code, and its value as flat tables.

evaluate_own_code <- function(code, frames) {
  force(frames)
  restore <- session_restorer()
  outcome <- in_plain_session(code, frames)
  restore()
  if (!is.null(outcome[["error"]])) {
    return(outcome)
  }
  tryCatch(
    c(list(tables = own_tables(outcome$value)), outcome[c("warnings", "random")]),
    refusal = function(found) list(refusal = conditionMessage(found)),
    error = function(found) list(error = conditionMessage(found))
  )
}

# The code runs in a global environment that holds `frames`, and nothing of the script around it.
# This function looks its names up in base R alone, so that the code's own cannot replace them.
in_plain_session <- local(envir = baseenv(), function(code, frames) {
  global <- globalenv()
  ours <- as.list(global, all.names = TRUE)
  attached <- search()
  folder <- getwd()
  variables <- Sys.getenv()
  on.exit({
    for (name in setdiff(search(), attached)) detach(name, character.only = TRUE, force = TRUE)
    rm(list = names(global), envir = global)
    list2env(ours, global)
    setwd(folder)
    Sys.unsetenv(setdiff(names(Sys.getenv()), names(variables)))
    do.call(Sys.setenv, as.list(variables))
  })
  # A rerun under another seed brings its own set.seed().
  rm(list = setdiff(names(ours), c(".Random.seed", "set.seed")), envir = global)
  list2env(frames, global)
  warned <- character()
  keep <- function(found) {
    warned <<- union(warned, trimws(conditionMessage(found)))
    tryInvokeRestart("muffleWarning")
  }
  tryCatch(
    {
      value <- withCallingHandlers(eval(str2expression(code), global), warning = keep)
      random <- !identical(ours$.Random.seed, global$.Random.seed)
      list(value = value, warnings = warned, random = random)
    },
    error = function(found) {
      is_lacking <- inherits(found, "packageNotFoundError")
      list(error = conditionMessage(found), package = if (is_lacking) found$package)
    }
  )
})

own_tables <- function(value) {
  if (!is.list(value) || is.object(value)) value <- list(result = value)
  labels <- names(value)
  if (!length(labels) || !all(nzchar(labels)) || anyDuplicated(labels)) {
    refuse("Your R code gave a list whose items lack distinct names. Name each table.")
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
  new_table(lapply(columns, plain_column))
}
