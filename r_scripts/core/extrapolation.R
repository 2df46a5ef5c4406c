# Marks the predictions that lie beyond the data.

# A model's function of predictions, with `extrapolated` added to its table. A long table has its
# lines row by row, and may have marks of its own.
marking_extrapolation <- function(predictions, columns = character()) {
  function(fit, data, newdata = NULL, ...) {
    table <- predictions(fit, data, newdata, ...)
    if (length(newdata)) table <- without_inestimable(table, fit, data, newdata)
    seen <- used_rows(fit)[frame_weights(fit$frame) > 0]
    variables <- c(lapply(columns, as.name), combined_predictors(fit, data, columns))
    beyond <- lies_beyond(newdata %||% data, data, seen, variables)
    beyond <- rep(beyond, each = nrow(table) / length(beyond)) | (table$extrapolated %||% FALSE)
    table$extrapolated <- replace(beyond, is.na(table$estimate), NA)
    table
  }
}

# Whether each of `rows` has one of the `variables` outside its range in the `seen` rows of `data`.
lies_beyond <- function(rows, data, seen, variables) {
  beyond <- logical(nrow(rows))
  for (variable in variables) {
    values_in <- function(frame) as.numeric(suppressWarnings(eval(variable, frame, globalenv())))
    limits <- range(values_in(data)[seen], na.rm = TRUE)
    beyond[which(values_in(rows) < limits[1] | values_in(rows) > limits[2])] <- TRUE
  }
  beyond
}

# The numeric variables made of several columns. A ratio can leave its range while they keep theirs.
combined_predictors <- function(fit, data, columns) {
  terms <- fit$terms
  variables <- as.list(attr(terms, "predvars") %||% attr(terms, "variables"))[-1]
  variables[c(attr(terms, "response"), attr(terms, "offset"))] <- NULL
  Filter(x = variables, function(variable) {
    is_combined <- sum(all.vars(variable) %in% columns) > 1
    values <- if (is_combined) suppressWarnings(eval(variable, data, globalenv()))
    is.numeric(values) && NCOL(values) == 1
  })
}
