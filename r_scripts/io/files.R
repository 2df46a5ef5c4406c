# Users' files in the formats of R, Stata, SPSS and SAS.

stored_table <- function(path, kind, encoding, frame) {
  table <- tryCatch(
    switch(kind,
      rds = read_serialized(path, is_workspace = FALSE)[[1]],
      rda = ,
      rdata = read_serialized(path, is_workspace = TRUE),
      dta = haven::read_dta(path, encoding = encoding, .name_repair = "minimal"),
      sav = ,
      zsav = haven::read_sav(path, encoding = encoding, .name_repair = "minimal"),
      sas7bdat = haven::read_sas(path, encoding = encoding, .name_repair = "minimal"),
      xpt = haven::read_xpt(path, .name_repair = "minimal")
    ),
    error = function(e) {
      cause <- gsub(path, "the file", conditionMessage(e), fixed = TRUE)
      refuse("It is damaged, or not in the format or `encoding` that is expected: ", cause)
    }
  )
  if (kind %in% c("rda", "rdata")) table <- chosen_table(table, frame)
  if (is.null(table)) refuse("It holds no data frame.")
  if (!is_stored_table(table)) {
    refuse("It holds an object of class ", quoted(class(table)), ", not a data frame.")
  }
  if (is.matrix(table)) table <- as.data.frame(table)
  columns <- unclass(table)
  if (anyDuplicated(names(columns))) {
    repeated <- duplicated(names(columns))
    names(columns) <- make.unique(names(columns))
    warn("Repeated column names became ", quoted(names(columns)[repeated]), ".")
  }
  usable <- vapply(columns, is_storable, NA)
  if (!all(usable)) {
    warn(
      "Columns that do not hold one plain value in each row were left out: ",
      quoted(names(columns)[!usable]), "."
    )
  }
  if (!any(usable)) refuse("It has no columns.")
  columns <- stats::setNames(columns[usable], stored_text(names(columns)[usable]))
  readers <- list(labels = stored_label, value_labels = stored_codes, contrasts = stored_contrasts)
  attrs <- lapply(readers, function(read) Filter(length, lapply(columns, read)))
  list(
    names = names(columns),
    attrs = attrs,
    # The other formats have no zones, and haven calls their times UTC.
    columns = unname(lapply(columns, stored_column, has_zones = startsWith(kind, "rd"))),
    row_names = if (.row_names_info(table) > 0) attr(table, "row.names")
  )
}

is_stored_table <- function(object) {
  is.data.frame(object) || is.matrix(object) && !is.null(colnames(object))
}

chosen_table <- function(objects, name) {
  tables <- names(Filter(is_stored_table, objects))
  if (!length(objects)) refuse("It is an empty workspace.")
  if (!length(tables)) refuse("It holds no data frame, only ", quoted(names(objects)), ".")
  if (is.null(name) && length(tables) > 1) {
    refuse_input("It holds several data frames: ", quoted(tables, 50), ". Choose one with `frame`.")
  }
  if (!is.null(name) && !name %in% tables) {
    refuse_input("It has no data frame ", quoted(name), ", only ", quoted(tables, 50), ".")
  }
  objects[[name %||% tables]]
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

stored_column <- function(values, has_zones) {
  list(
    values = stored_values(values),
    is_date = inherits(values, "Date"),
    zone = if (has_zones && inherits(values, "POSIXt")) stored_zone(values)
  )
}

stored_label <- function(values) {
  description <- attr(values, "label", exact = TRUE)
  if (is.character(description) && length(description) == 1) unname(description)
}

# Each code's label, by the code as text.
stored_codes <- function(values) {
  codes <- attr(values, "labels", exact = TRUE)
  if (is.factor(values) || is.null(names(codes))) {
    return(NULL)
  }
  codes <- sort(codes[!is.na(codes)])
  if (is.numeric(codes)) codes[] <- vapply(codes, format, "", digits = 15, scientific = FALSE)
  stats::setNames(as.list(names(codes)), codes)
}

stored_zone <- function(times) {
  zone <- attr(times, "tzone")[1]
  if (is.null(zone) || !nzchar(zone)) {
    return(NULL)
  }
  if (zone %in% OlsonNames()) {
    return(zone)
  }
  warn("Times in the unknown zone ", quoted(zone), " are given in UTC.")
  "UTC"
}

# A function's name, or for each contrast its weights by level.
stored_contrasts <- function(values) {
  stored <- if (is.factor(values)) attr(values, "contrasts", exact = TRUE)
  if (is.null(stored) || is.character(stored)) {
    return(stored[1])
  }
  weights <- if (isS4(stored)) Matrix::as.matrix(stored) else as.matrix(stored)
  titles <- colnames(weights) %||% character(ncol(weights))
  titles[!nzchar(titles)] <- which(!nzchar(titles))
  columns <- lapply(seq_along(titles), function(at) {
    stats::setNames(as.list(as.numeric(weights[, at])), levels(stored_values(values)))
  })
  stats::setNames(columns, make.unique(stored_text(titles)))
}

stored_values <- function(values) {
  if (is.factor(values)) {
    # R's models keep the rows of a level that is NA itself, and call it NA.
    titles <- stored_text(levels(values))
    titles[is.na(titles)] <- if ("NA" %in% titles) "<NA>" else "NA"
    return(factor(as.integer(values), seq_along(titles), titles, ordered = is.ordered(values)))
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
    # As doubles, different long identifiers would become one number.
    digits <- bit64::as.character.integer64(values)
    numbers <- as.numeric(digits)
    return(if (length(unique(numbers)) < length(unique(digits))) digits else numbers)
  }
  plain <- as.vector(unclass(values))
  if (inherits(values, "haven_labelled_spss")) {
    limits <- attr(values, "na_range") %||% c(Inf, -Inf)
    in_range <- if (is.numeric(plain)) plain >= limits[1] & plain <= limits[2] else FALSE
    plain[which(plain %in% attr(values, "na_values") | in_range)] <- NA
  }
  if (is.character(plain)) stored_text(plain) else plain
}
