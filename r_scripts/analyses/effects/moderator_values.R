# The values of a moderator at which an effect is reported.

# `at` is "sd", "percentiles" or the values themselves; NULL is "sd", or every level.
moderator_probes <- function(values, at, label, counts = rep(1, length(values))) {
  if (is_categorical(values)) {
    return(level_probes(levels(factor(values)), at, label))
  }
  values <- as.numeric(values)
  if (is.null(at) && length(unique(values)) == 2) at <- list(range(values))
  points <- if (is.list(at)) {
    given_probes(unlist(at), label)
  } else if (identical(at, "percentiles")) {
    shares <- c("16th percentile" = 0.16, median = 0.5, "84th percentile" = 0.84)
    stats::setNames(counted_quantile(values, counts, shares), names(shares))
  } else {
    steps <- c("mean - 1 SD" = -1, mean = 0, "mean + 1 SD" = 1)
    counted_mean(values, counts) + steps * counted_sd(values, counts)
  }
  warn_extrapolation(label, points, values)
  outside <- beyond_range(points, values)
  new_table(probe = names(points), moderator_value = points, extrapolated = outside)
}

warn_extrapolation <- function(label, points, values) {
  outside <- beyond_range(points, values)
  if (any(outside)) {
    warn(
      quoted(label), " was observed from ", paste(signif(range(values), 4), collapse = " to "),
      ", so the estimate at ", toString(signif(points[outside], 4)), " is an extrapolation."
    )
  }
}

given_probes <- function(points, label) {
  if (!is.numeric(points)) {
    refuse_input(quoted(label), " is numeric, but `at` has ", quoted(points), ".")
  }
  stats::setNames(points, signif(points, 7))
}

level_probes <- function(levels, at, label) {
  if (is.character(at)) {
    refuse_input(
      quoted(label), " is categorical, so it has no ", at, " to use. Leave `at` out, or ",
      "list some of ", quoted(levels), "."
    )
  }
  chosen <- if (is.null(at)) levels else vapply(at, named_level, "", levels, label, "at")
  new_table(probe = chosen, moderator_value = chosen, extrapolated = FALSE)
}

# The level that a user's value names: 100000 is the level "100000" or "1e+05".
named_level <- function(value, levels, label, argument) {
  found <- levels == value
  if (!any(found) && !is.logical(value)) {
    found <- suppressWarnings(as.numeric(levels) == as.numeric(value))
  }
  if (!any(found, na.rm = TRUE)) {
    refuse_input(
      "`", argument, "` has ", quoted(value), ", but the levels of ", quoted(label), " are ",
      quoted(levels), "."
    )
  }
  levels[which(found)[1]]
}
