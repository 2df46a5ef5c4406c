# Users' files in the formats of R, Stata, SPSS and SAS.

stored_table <- function(path, kind, encoding = NULL) {
  table <- tryCatch(
    switch(kind,
      rds = readRDS(path),
      dta = haven::read_dta(path, encoding = encoding, .name_repair = "minimal"),
      sav = haven::read_sav(path, encoding = encoding, .name_repair = "minimal"),
      sas = haven::read_sas(path, encoding = encoding, .name_repair = "minimal")
    ),
    error = function(e) {
      cause <- gsub(path, "the file", conditionMessage(e), fixed = TRUE)
      refuse("It is damaged, or not in the format or `encoding` that is expected: ", cause)
    }
  )
  if (is.matrix(table) && !is.null(colnames(table))) table <- as.data.frame(table)
  if (!is.data.frame(table)) {
    refuse("It holds an object of class ", quoted(class(table)), ", not a data frame.")
  }
  columns <- unclass(table)
  usable <- vapply(columns, is_storable, NA)
  if (!all(usable)) {
    note("Left out, not being one plain value a row: ", quoted(names(columns)[!usable]), ".")
  }
  if (!any(usable)) refuse("It has no columns.")
  list(
    names = stored_text(names(columns)[usable]),
    columns = unname(lapply(columns[usable], stored_column)),
    row_names = if (.row_names_info(table) > 0) attr(table, "row.names")
  )
}

is_storable <- function(values) {
  plain <- typeof(values) %in% c("logical", "integer", "double", "character")
  plain && NCOL(values) == 1 || inherits(values, "POSIXlt")
}

# Text that was saved on Windows before R 4.2 does not say which encoding it is in.
stored_text <- function(text) {
  text <- enc2utf8(text)
  if (!all(validUTF8(text))) {
    refuse("It has text in an unknown encoding. Convert it with iconv() in R, and save it again.")
  }
  text
}

stored_column <- function(values) {
  codes <- attr(values, "labels", exact = TRUE)
  codes <- if (!is.factor(values) && !is.null(names(codes))) sort(codes[!is.na(codes)])
  description <- attr(values, "label", exact = TRUE)
  list(
    values = stored_values(values),
    is_date = inherits(values, "Date"),
    codes = if (length(codes)) unname(codes),
    labels = names(codes),
    description = if (is.character(description) && length(description) == 1) description
  )
}

stored_values <- function(values) {
  if (is.factor(values)) {
    # A level may be NA itself, which pandas has no name for.
    kept <- levels(values)[!is.na(levels(values))]
    return(factor(as.character(values), kept, stored_text(kept), ordered = is.ordered(values)))
  }
  if (inherits(values, "POSIXt")) {
    return(.POSIXct(as.numeric(values)))
  }
  if (inherits(values, "Date")) {
    return(.Date(as.numeric(values)))
  }
  if (inherits(values, "difftime")) {
    return(.difftime(as.numeric(unclass(values)), attr(values, "units")))
  }
  if (inherits(values, "integer64")) {
    return(bit64::as.double.integer64(values))
  }
  plain <- as.vector(unclass(values))
  if (inherits(values, "haven_labelled_spss")) {
    limits <- attr(values, "na_range") %||% c(Inf, -Inf)
    in_range <- if (is.numeric(plain)) plain >= limits[1] & plain <= limits[2] else FALSE
    plain[which(plain %in% attr(values, "na_values") | in_range)] <- NA
  }
  if (is.character(plain)) stored_text(plain) else plain
}
