# Cronbach's alpha, through performance, with Feldt's (1965) confidence interval.

alpha_table <- function(items, reverse = NULL, limits = NULL, level) {
  rows <- stats::na.omit(items)
  if (nrow(rows) < 3) refuse("Only ", nrow(rows), " rows have every item, and alpha needs three.")
  if (nrow(rows) < nrow(items)) {
    note("Rows with a missing item were dropped: ", nrow(items) - nrow(rows), ".")
  }
  for (name in names(Filter(function(item) sd(item) == 0, rows))) {
    refuse("The item ", quoted(name), " is constant in the complete rows. Leave it out.")
  }
  scores <- range(items, na.rm = TRUE)
  if (length(limits) && (scores[1] < limits[1] || scores[2] > limits[2])) {
    refuse("The scores run from ", scores[1], " to ", scores[2], ", which is beyond `limits`.")
  }
  rows[reverse] <- lapply(rows[reverse], function(item) sum(limits %||% scores) - item)
  total <- rowSums(rows)
  alpha <- performance::cronbachs_alpha(rows)
  covariance <- stats::cov(rows)
  with_rest <- vapply(rows, function(item) cor(item, total - item), 0)
  warn_opposed_items(names(which(with_rest < 0)))
  df <- (nrow(rows) - 1) * c(1, ncol(rows) - 1)
  limit <- function(tail) 1 - (1 - alpha) * qf((1 + tail * level) / 2, df[1], df[2])
  whole <- new_table(
    variable = "(scale)", n_obs = nrow(rows), estimate = alpha, conf_low = limit(1),
    conf_high = limit(-1), standardized_alpha = alpha_of(stats::cov2cor(covariance)),
    mean = mean(total) / ncol(rows), sd = sd(total) / ncol(rows)
  )
  bind_tables(list(whole, new_table(
    variable = names(rows), n_obs = nrow(rows), mean = colMeans(rows), sd = vapply(rows, sd, 0),
    item_rest_correlation = with_rest,
    alpha_if_dropped = vapply(seq_along(rows), function(at) alpha_of(covariance[-at, -at]), 0),
    reversed = names(rows) %in% reverse
  )))
}

alpha_of <- function(covariance) {
  k <- NCOL(covariance)
  if (k > 1) k / (k - 1) * (1 - sum(diag(covariance)) / sum(covariance)) else NA_real_
}

warn_opposed_items <- function(names) {
  if (length(names)) {
    warn(
      "These items correlate negatively with the rest of the scale, which lowers alpha: ",
      quoted(names), ". Name any that are worded the other way round in `reverse`."
    )
  }
}
