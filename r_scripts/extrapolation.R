# Marks the predictions that lie beyond the data.

# A model's function of predictions, with `extrapolated` added to its table. A long table has its
# lines row by row.
marking_extrapolation <- function(predictions, columns = character()) {
  function(fit, data, newdata = NULL, ...) {
    table <- predictions(fit, data, newdata, ...)
    seen <- used_rows(fit)[frame_weights(model.frame(fit)) > 0]
    rows <- newdata %||% data
    beyond <- logical(nrow(rows))
    for (name in columns) {
      limits <- range(as.numeric(data[[name]])[seen], na.rm = TRUE)
      values <- as.numeric(rows[[name]])
      beyond[which(values < limits[1] | values > limits[2])] <- TRUE
    }
    beyond <- rep(beyond, each = nrow(table) / length(beyond))
    table$extrapolated <- replace(beyond, is.na(table$estimate), NA)
    table
  }
}
