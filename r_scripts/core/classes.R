# An outcome of several classes, and the parts of an ordinal model of one.

as_classes <- function(values, levels, ordered = FALSE) {
  distinct <- unique(values)
  strays <- setdiff(as.character(distinct), c(levels, NA))
  if (length(strays)) {
    refuse("The outcome has ", quoted(strays), ", which is not among ", quoted(levels), ".")
  }
  factor(as.character(distinct), levels, ordered = ordered)[match(values, distinct)]
}

classes_of <- function(fit) levels(fit$frame[[1]])

# R's predict() breaks ties at random, and takes what is within 1e-5 for a tie.
likeliest_class <- function(probabilities) max.col(probabilities, ties.method = "first")

# An ordinal fit's estimates are its slopes, then the thresholds between adjacent classes.
ordinal_slopes <- function(fit) utils::head(fit$estimate, 1 - length(classes_of(fit)))

ordinal_thresholds <- function(fit) utils::tail(fit$estimate, length(classes_of(fit)) - 1)

estimable_slope_columns <- function(fit, frame = fit$frame) {
  equation_of(fit, frame)$x[, c(FALSE, !is.na(ordinal_slopes(fit))), drop = FALSE]
}
