# The options that base R and the packages in use read, as a new session has them.
plain_options <- list(
  contrasts = c(unordered = "contr.treatment", ordered = "contr.poly"), na.action = "na.omit",
  matprod = "default", ts.eps = 1e-5, expressions = 5000, encoding = "native.enc",
  digits = 7, digits.secs = NULL, scipen = 0, OutDec = ".", width = 80, max.print = 99999,
  useFancyQuotes = TRUE, show.signif.stars = TRUE, show.coef.Pvalues = TRUE, verbose = FALSE,
  warn = 0, check.bounds = FALSE, warnPartialMatchArgs = FALSE, warnPartialMatchAttr = FALSE,
  warnPartialMatchDollar = FALSE,
  emmeans = NULL, mc.cores = NULL, boot.parallel = NULL, boot.ncpus = NULL
)

# Text must parse, sort and print alike everywhere: the order of levels sets the reference level.
# Returns a function that puts the session back.
fix_session <- function() {
  restore <- session_restorer()
  options(plain_options)
  for (locale in c("C.UTF-8", "en_US.UTF-8")) {
    if (nzchar(suppressWarnings(Sys.setlocale("LC_CTYPE", locale)))) break
  }
  if (capabilities("ICU")) icuSetCollate(locale = "root")
  # Our code knows some of R's messages by their English text, and a formula may spell out a time.
  set_variables(c(LANGUAGE = "en", TZ = "UTC"))
  RNGkind("Mersenne-Twister", "Inversion", "Rejection")
  # A script that stops half-way never reaches its last line.
  is_sourcing <- function(at) any(vapply(c(source, sys.source), identical, NA, sys.function(at)))
  for (at in utils::tail(Filter(is_sourcing, seq_len(sys.nframe())), 1)) {
    do.call(on.exit, list(as.call(list(restore)), add = TRUE), envir = sys.frame(at))
  }
  restore
}

# NA unsets an environment variable. Sys.setLanguage() cannot, nor does it work in the C locale.
set_variables <- function(values) {
  Sys.unsetenv(names(values))
  if (!all(is.na(values))) do.call(Sys.setenv, as.list(values[!is.na(values)]))
  bindtextdomain(NULL) # Forgets the messages that were already translated.
}

# A function that puts back the options, locale, language, zone and random generator of now.
# Other new options stay: a package may have set them as it loaded, and it stays too.
session_restorer <- function() {
  before <- options()
  before[setdiff(names(plain_options), names(before))] <- list(NULL)
  locales <- sapply(c("LC_CTYPE", "LC_COLLATE", "LC_TIME", "LC_MONETARY"), Sys.getlocale)
  collation <- if (capabilities("ICU")) icuGetCollate("valid") else "unknown"
  variables <- Sys.getenv(c("LANGUAGE", "TZ"), NA)
  seed <- globalenv()$.Random.seed
  generator <- RNGkind()
  function() {
    # R warns of its old sampler each time that it is chosen.
    suppressWarnings(do.call(RNGkind, as.list(generator)))
    rm(".Random.seed", envir = globalenv())
    if (length(seed)) list2env(list(.Random.seed = seed), globalenv())
    for (category in names(locales)) Sys.setlocale(category, locales[[category]])
    if (!collation %in% c("unknown", "ICU not in use")) icuSetCollate(locale = collation)
    set_variables(variables)
    options(before[!mapply(identical, before, options()[names(before)])])
    invisible()
  }
}

# An error that the user can correct. `kind` is "data", "formula" or "input".
refuse <- function(..., kind = "data") {
  stop(errorCondition(paste0(...), kind = kind, class = "refusal"))
}

refuse_input <- function(...) refuse(..., kind = "input")

refuse_formula <- function(...) refuse(..., kind = "formula")

# Where a package's error matches `pattern`, `refusal` is evaluated to name the cause in its place.
explaining_error <- function(pattern, expression, refusal) {
  withCallingHandlers(expression, error = function(e) {
    if (grepl(pattern, conditionMessage(e))) refusal
  })
}

# A warning of our own: the result is doubtful, or departs from R's default call.
warn <- function(...) warning(paste0(...), call. = FALSE)

# What a reader may want to know, but changes no conclusion. Python does not raise it.
note <- function(...) warning(warningCondition(paste0("Note: ", ...), class = "note"))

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
# An argument without a name is a list of columns. NULL is left out, and single values are repeated.
new_table <- function(...) {
  columns <- list(...)
  if (sum(nzchar(names(columns))) < length(columns)) {
    for (i in which(nzchar(names(columns)))) columns[[i]] <- list(columns[[i]])
    columns <- do.call(c, lapply(columns, as.list))
  }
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

# A file that was exported beside this script, wherever R was started.
exported_file <- function(path) {
  script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
  script <- gsub("~+~", " ", script, fixed = TRUE)
  for (at in seq_len(sys.nframe())) {
    if (identical(sys.function(at), source)) script <- sys.frame(at)$ofile
    if (identical(sys.function(at), sys.source)) script <- sys.frame(at)$file
  }
  beside <- if (is.character(script)) file.path(dirname(script), path)
  if (length(beside) == 1 && file.exists(beside)) beside else path
}

# Every export names its files alike, and another's would give other numbers without an error.
check_exported <- function(path, md5) {
  file <- exported_file(path)
  if (!file.exists(file)) {
    stop(path, " is missing. Put the folder of data beside this script.", call. = FALSE)
  }
  if (tools::md5sum(file) != md5) {
    stop(
      path, " is not the file that this script was written for: its hash differs. ",
      "It belongs to another analysis, or has been changed.",
      call. = FALSE
    )
  }
}

read_exported <- function(path) {
  utils::read.csv(exported_file(path), header = FALSE, skip = 1, colClasses = "numeric")
}

# The file has a quoted label on each line. It is parsed, and never evaluated.
read_exported_labels <- function(path) {
  vapply(parse(exported_file(path), keep.source = FALSE, encoding = "UTF-8"), identity, "")
}
