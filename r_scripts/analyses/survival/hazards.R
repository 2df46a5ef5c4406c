# The table and the plot of the record's `hazards`, which is a test by survival::cox.zph.

hazards_table <- function(tested) {
  table <- tested$table
  new_table(
    term = rownames(table), statistic = table[, 1], df = as.integer(table[, "df"]),
    df_denominator = if ("df_denominator" %in% colnames(table)) table[, "df_denominator"],
    p_value = table[, "p"]
  )
}

# What plot.cox.zph draws for one coefficient.
schoenfeld_points <- function(fit, transform, term) {
  tested <- model$hazards(fit, transform, terms = FALSE)
  at <- match(term, colnames(tested$y))
  if (length(unique(tested$x)) < 5) refuse("There are too few event times to smooth.")
  smooth <- plot(tested[at], plot = FALSE)
  along <- if (transform == "log") log(smooth$x) else smooth$x
  list(
    x = tested$x, time = tested$time, residual = unname(tested$y[, at]),
    smooth = new_table(
      x = along, estimate = smooth$y[, 1], conf_low = pmin(smooth$y[, 2], smooth$y[, 3]),
      conf_high = pmax(smooth$y[, 2], smooth$y[, 3])
    )
  )
}
