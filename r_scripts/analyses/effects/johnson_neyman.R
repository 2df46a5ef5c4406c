# The values of a numeric moderator at which a slope differs from zero.

# For each slope, its line along the moderator. The line is kept as its values at the two ends of
# the observed range, so that its arithmetic does not depend on the moderator's origin or unit.
slope_lines <- function(setup, sets, level, simultaneous) {
  moderator <- setup$moderator
  if (is_categorical(moderator$values)) {
    refuse_input(
      "The moderator ", quoted(moderator$label), " is categorical, so it has no range in which ",
      "to find a boundary. Use simple_slopes."
    )
  }
  ends <- range(moderator$values)
  at <- function(share) slope_weights(setup, ends[1] + share * diff(ends))
  low <- at(0)
  rise <- at(1) - low
  for (share in c(0.013, 0.37, 0.71, 0.987)) {
    if (any(abs(at(share) - low - share * rise) > 1e-6 * (abs(low) + abs(rise)))) {
      refuse_input(
        "The slope is not a straight line in ", quoted(moderator$label), ", which the method ",
        "needs. Name the moderator as the formula transforms it, or use simple_slopes."
      )
    }
  }
  lines <- lapply(sets, function(parameters) {
    clusters <- with_clusters(list(), parameters$covariance)
    lapply(rownames(low), function(term) {
      line <- weighted_coefficients(setup, parameters, rbind(low[term, ], rise[term, ]))
      # Where the degrees of freedom change along the line, the smallest are used throughout.
      along <- t(low[term, ] + outer(rise[term, ], 0:10 / 10))
      colnames(along) <- colnames(low)
      df <- min(weighted_coefficients(setup, parameters, along)$df)
      critical <- if (simultaneous) sqrt(2 * qf(level, 2, df)) else qt((1 + level) / 2, df)
      if (!all(is.finite(c(line$covariance, critical)))) {
        refuse("The slope of ", quoted(term), " has no standard error, so it has no region.")
      }
      c(line, list(tau = parameters$tau, term = term, critical = critical, ends = ends), clusters)
    })
  })
  unlist(lines, recursive = FALSE)
}

slope_along <- function(line, values) {
  weights <- cbind(rep(1, length(values)), (values - line$ends[1]) / diff(line$ends))
  estimate <- drop(weights %*% line$estimate)
  error <- sqrt(rowSums((weights %*% line$covariance) * weights))
  limits <- with_limits(estimate, error, line$critical)
  new_table(moderator_value = values, limits, significant = abs(estimate) > line$critical * error)
}

# Where the squared slope equals the squared margin: a quadratic, solved without cancellation.
slope_roots <- function(line, all = FALSE) {
  form <- tcrossprod(line$estimate) - line$critical^2 * line$covariance
  discriminant <- form[1, 2]^2 - form[1, 1] * form[2, 2]
  if (discriminant <= 0) {
    return(numeric())
  }
  q <- -(form[1, 2] + (if (form[1, 2] < 0) -1 else 1) * sqrt(discriminant))
  shares <- sort(c(q / form[2, 2], form[1, 1] / q))
  line$ends[1] + diff(line$ends) * shares[is.finite(shares) & (all | shares > 0 & shares < 1)]
}

for_each_line <- function(lines, tabulate) {
  for_each_quantile(lines, function(line) c(list(term = line$term), tabulate(line)))
}

region_boundaries <- function(lines, all_roots) {
  for_each_line(lines, function(line) {
    roots <- slope_roots(line, all_roots)
    c(slope_along(line, roots)[1:3], list(extrapolated = beyond_range(roots, line$ends)))
  })
}

line_regions <- function(line, setup) {
  cuts <- c(line$ends[1], slope_roots(line), line$ends[2])
  from <- utils::head(cuts, -1)
  middle <- slope_along(line, (from + cuts[-1]) / 2)
  region <- findInterval(setup$moderator$values, cuts, all.inside = TRUE)
  n <- vapply(seq_along(from), function(i) as.integer(sum(setup$counts[region == i])), 0L)
  list(
    moderator_low = from, moderator_high = cuts[-1], significant = middle$significant,
    sign = as.integer(sign(middle$estimate) * middle$significant), n = n, share = n / sum(n)
  )
}

significance_regions <- function(lines, setup) {
  for_each_line(lines, function(line) line_regions(line, setup))
}

region_glance <- function(lines, setup) {
  for_each_line(lines, function(line) {
    regions <- line_regions(line, setup)
    list(
      n_obs = sum(regions$n), moderator_low = line$ends[1], moderator_high = line$ends[2],
      critical_value = line$critical, n_boundaries = length(regions$n) - 1L,
      share_significant = sum(regions$n[regions$significant]) / sum(regions$n),
      n_clusters = line$n_clusters
    )
  })
}

region_band <- function(lines, points) {
  for_each_line(lines, function(line) {
    slope_along(line, seq(line$ends[1], line$ends[2], length.out = points))
  })
}
