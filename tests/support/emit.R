# Hands a value from plain R to the tests. Numbers go in hexadecimal, so with every bit.
emit <- function(key, value) {
  value <- if (is.data.frame(value)) unlist(value, use.names = FALSE) else value
  is_text <- is.character(value) || is.factor(value)
  cells <- if (is_text) as.character(value) else sprintf("%a", as.numeric(value))
  cat("\n", paste(c("@", key, if (is_text) "text" else "numbers", cells), collapse = "\t"), "\n",
    sep = ""
  )
}

emit_tables <- function(tables) {
  for (name in names(tables)) {
    for (column in names(tables[[name]])) emit(paste0(name, "/", column), tables[[name]][[column]])
  }
}
