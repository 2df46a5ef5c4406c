# Columns as z-scores, and refits on them.

# `rows` with each column of `units` minus its `center`, divided by its `spread`.
standardize_columns <- function(rows, units) {
  for (name in names(units)) {
    rows[[name]][] <- z_score(rows[[name]], units[[name]]$center, units[[name]]$spread)
  }
  rows
}

# The `units` that give z-scores of the numeric columns, for each column of a matrix among them.
column_units <- function(rows) {
  lapply(Filter(is.numeric, rows), function(values) {
    values <- na.omit(as.matrix(values))
    z_moments(values, TRUE, rep(1, nrow(values)))
  })
}

z_score <- function(values, center, spread) scale(unclass(values), center, spread)

# A constant column keeps its unit.
z_moments <- function(values, center, counts) {
  seen <- as.matrix(unclass(values))[counts > 0, , drop = FALSE]
  varies <- apply(seen, 2, function(column) any(column != column[1]))
  spread <- ifelse(varies, counted_sd(values, counts), 1)
  list(center = center * ifelse(varies, counted_mean(values, counts), seen[1, ]), spread = spread)
}

as_z_scores <- function(values, center, counts = rep(1, NROW(values))) {
  moments <- z_moments(values, center, counts)
  z_score(as.matrix(unclass(values)), moments$center, moments$spread)
}

# The fit on z-scores of its numeric variables and, if asked, of its outcome.
standardized_fit <- function(fit, outcome = FALSE) {
  frame <- fit$frame
  counts <- row_counts(fit)
  scaled <- function(center) {
    numeric <- names(Filter(Negate(is_categorical), predictors_of(frame)))
    for (name in numeric) frame[[name]] <- as_z_scores(frame[[name]], center, counts)
    model$equations(fit, frame)
  }
  equations <- scaled(center = TRUE)
  same_model <- function(before, after) spans(before$x, cbind(1, after$x))
  is_centred <- all(mapply(same_model, model$equations(fit), equations))
  if (!is_centred) {
    warn(
      "The variables were scaled but not centred: centring would change a model that lacks ",
      "its intercept or a lower-order term of an interaction."
    )
    equations <- scaled(center = FALSE)
  }
  if (outcome) {
    y <- z_moments(as.numeric(frame[[1]]), is_centred, counts)
    frame[[1]] <- (as.numeric(frame[[1]]) - y$center) / y$spread
    offset <- equations$location$offset
    equations$location$offset <- if (!is.null(offset)) offset / y$spread
  }
  refitted <- with_refit_noted(refit_on_columns(fit, equations, frame))
  own_names <- lapply(seq_along(equations), function(at) {
    slopes <- setdiff(colnames(equations[[at]]$x), "(Intercept)")
    stats::setNames(slopes, sprintf("x%d_%d", at, seq_along(slopes)))
  })
  structure(refitted, own_names = unlist(own_names))
}

# A table of that refit, with the terms under their own names.
in_own_names <- function(table, fit) {
  own_names <- attr(fit, "own_names")
  renamed <- table$term %in% names(own_names)
  table$term[renamed] <- own_names[table$term[renamed]]
  table
}
