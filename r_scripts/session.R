# Text must parse, sort and print alike everywhere: the order of levels sets the reference level.
fix_session <- function() {
  for (locale in c("C.UTF-8", "en_US.UTF-8")) {
    if (nzchar(suppressWarnings(Sys.setlocale("LC_CTYPE", locale)))) break
  }
  if (capabilities("ICU")) icuSetCollate(locale = "root")
  options(contrasts = c(unordered = "contr.treatment", ordered = "contr.poly"))
  options(na.action = "omit_incomplete")
  RNGkind("Mersenne-Twister", "Inversion", "Rejection")
  invisible()
}

# na.omit() copies the whole frame even when it has nothing to omit.
omit_incomplete <- function(object, ...) {
  if (anyNA(unclass(object), recursive = TRUE)) na.omit(object) else object
}

# An error that the user can mend. `kind` is "data", "formula" or "input".
refuse <- function(..., kind = "data") {
  stop(errorCondition(paste0(...), kind = kind, class = "refusal"))
}

# A warning of our own: the result is doubtful, or departs from R's default call.
note <- function(...) {
  warning(paste0(...), call. = FALSE)
}

# Moves the caller's progress bar. Plain R has no handler for it, and goes on.
report_progress <- function(label, done, total) {
  condition <- list(message = label, call = NULL, done = done, total = total)
  signalCondition(structure(condition, class = c("progress", "condition")))
}

quoted <- function(values, most = 10) {
  shown <- paste0("'", utils::head(values, most), "'", collapse = ", ")
  if (length(values) > most) paste(shown, "and", length(values) - most, "more") else shown
}

# A data frame with no row names, at a fraction of the cost of data.frame().
# NULL columns are left out, and single values are repeated.
new_table <- function(...) {
  columns <- list(...)
  columns <- columns[!vapply(columns, is.null, NA)]
  rows <- if (all(lengths(columns) > 0)) max(lengths(columns)) else 0L
  for (i in seq_along(columns)) {
    column <- columns[[i]]
    if (!is.object(column)) attributes(column) <- NULL
    if (length(column) != rows) {
      stopifnot(length(column) == 1)
      column <- rep(column, rows)
    }
    columns[[i]] <- column
  }
  attributes(columns) <- list(
    names = names(columns), class = "data.frame", row.names = .set_row_names(rows)
  )
  columns
}

package_versions <- function(lower_case_names) {
  folders <- list.files(.libPaths(), full.names = TRUE)
  folders <- folders[tolower(basename(folders)) %in% lower_case_names]
  folders <- folders[!duplicated(basename(folders))]
  versions <- lapply(file.path(folders, "DESCRIPTION"), function(file) read.dcf(file, "Version")[1])
  stats::setNames(versions, basename(folders))
}

# A data file that was exported beside this script, wherever Rscript was started.
read_exported <- function(path) {
  script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
  beside <- file.path(dirname(gsub("~+~", " ", script, fixed = TRUE)), path)
  if (length(beside) && file.exists(beside)) path <- beside
  utils::read.csv(path, header = FALSE, skip = 1, colClasses = "numeric")
}
