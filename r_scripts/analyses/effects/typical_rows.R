# Where the other predictors are held while a plot runs along one.

# For each column, a row of the fit that has its (lower) median, or else its mode.
# A value that occurs is one that the fit can predict at, even through factor() or cut().
typical_rows <- function(fit, data, columns) {
  rows <- used_rows(fit)
  vapply(columns, USE.NAMES = FALSE, FUN.VALUE = 0L, function(name) {
    values <- data[[name]][rows]
    if (is_categorical(values)) {
      rows[which.max(tabulate(match(values, values)))]
    } else {
      rows[order(values)[ceiling(length(values) / 2)]]
    }
  })
}
