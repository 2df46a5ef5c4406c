# A data set that ships with an R package, as a table and its row names. NULL without that.
package_data <- function(package, name) {
  if (!nzchar(system.file(package = package))) {
    return(NULL)
  }
  # An item reads "beaver1 (beavers)" where its file has another name.
  items <- utils::data(package = package)$results[, "Item"]
  names <- sub(" .*", "", items)
  if (!name %in% names) {
    return(list(known = names))
  }
  loaded <- new.env()
  file <- sub(".*\\((.*)\\)", "\\1", items[match(name, names)])
  utils::data(list = file, package = package, envir = loaded)
  table <- tryCatch(as.data.frame(loaded[[name]]), error = function(e) {
    refuse_input(package, "::", name, " is not a table.")
  })
  if (identical(names(table), "x")) names(table) <- name
  # data.frame() spreads a matrix column over several.
  columns <- do.call(data.frame, c(table, check.names = FALSE))
  list(
    table = new_table(lapply(columns, plain_column)),
    row_names = if (.row_names_info(table) > 0) attr(table, "row.names"),
    contrasts = Filter(length, lapply(columns, stored_contrasts))
  )
}

plain_column <- function(values) {
  if (inherits(values, c("factor", "Date", "POSIXct", "difftime"))) values else as.vector(values)
}
