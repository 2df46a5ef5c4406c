# What a formula makes of the data, before or instead of a fit.

# 1 for the event and 0 for the other value.
is_event <- function(values, event, other) {
  code <- match(values, c(other, event)) - 1
  strays <- unique(values[is.na(code) & !is.na(values)])
  if (length(strays)) {
    refuse("The outcome has ", quoted(strays), ", which is neither of ", quoted(c(other, event)))
  }
  code
}

is_categorical <- function(values) is.factor(values) || is.character(values) || is.logical(values)

# The levels of each categorical predictor, on the rows that a fit would use.
predictor_levels <- function(frame) {
  lapply(Filter(is_categorical, predictors_of(frame)), function(values) {
    if (is.logical(values)) c("FALSE", "TRUE") else levels(factor(values))
  })
}

# The variables of a model frame that enter a term: no response, offset or weights.
predictors_of <- function(frame) {
  factors <- attr(attr(frame, "terms"), "factors")
  unclass(frame)[if (length(factors)) which(rowSums(factors) > 0) else integer()]
}

# The number of columns of the model matrix, found without building it.
count_columns <- function(formula, data) {
  frame <- model.frame(formula, data, na.action = na.pass)
  factors <- attr(attr(frame, "terms"), "factors")
  if (!length(factors)) {
    return(1)
  }
  categorical <- vapply(frame, is_categorical, NA)
  widths <- vapply(frame, NCOL, 0)
  widths[categorical] <- vapply(frame[categorical], function(values) length(unique(values)), 0)
  # In `factors`, 1 means contrasts and 2 a dummy for every level.
  per_term <- apply(factors, 2, function(code) prod((widths - (categorical & code == 1))[code > 0]))
  1 + sum(per_term)
}

# Python holds columns to this limit; here are those that the formula computes, such as exp(x).
refuse_huge_variables <- function(frame) {
  variables <- as.list(attr(attr(frame, "terms"), "variables"))[-1]
  for (at in which(vapply(variables, is.call, NA))) {
    largest <- if (is.numeric(frame[[at]])) max(0, abs(unclass(frame[[at]])), na.rm = TRUE)
    if (isTRUE(largest > 1e50)) {
      refuse(
        quoted(names(frame)[at]), " has its largest absolute value at ", signif(largest, 3),
        ". The limit is 1e+50, beyond which R's sums of squares would overflow. Rescale it."
      )
    }
  }
}

# Called after a fit has failed: refuses with the cause if it lies in the data.
diagnose_frame <- function(frame) {
  complete <- stats::complete.cases(frame)
  if (!any(complete)) {
    gaps <- vapply(frame, function(values) sum(!stats::complete.cases(values)), 0)
    refuse(
      "No row is complete. In ", nrow(frame), " rows, these values are missing: ",
      paste0(gaps[gaps > 0], " in '", names(gaps)[gaps > 0], "'", collapse = ", "),
      ". Leave a variable out, or use multiple imputation."
    )
  }
  frame <- frame[complete, , drop = FALSE]
  for (name in names(frame)) {
    infinite <- is.infinite(frame[[name]])
    if (any(infinite)) {
      refuse(
        quoted(name), " is infinite in ", sum(infinite), " of its rows, as log(0) or a division ",
        "by zero would be. Drop those rows or transform it otherwise."
      )
    }
  }
  refuse_huge_variables(frame)
  require_varying_outcome(frame)
  levels <- predictor_levels(frame)
  for (name in names(levels)[lengths(levels) < 2]) {
    refuse(
      quoted(name), " has only the level ", quoted(levels[[name]]), " in the ", nrow(frame),
      " complete rows, so it has no effect to estimate. Leave it out of the formula."
    )
  }
  is_single <- function(values) is_coded(values) && length(unique(values)) < 2
  for (name in names(Filter(is_single, frame[-1]))) {
    refuse(
      quoted(name), " has only one level in the rows used, and R codes it although it is in no ",
      "term. Write out the terms in place of `.` and `-`."
    )
  }
  refuse_huge_offset(frame)
}

# R would explain rounding errors, and can call that significant. An offset leaves something to fit.
require_varying_outcome <- function(frame, y = .subset2(frame, 1), offset = model.offset(frame)) {
  weights <- model.weights(frame)
  if (!attr(attr(frame, "terms"), "response") || NCOL(y) > 1) {
    return()
  }
  if (!is.null(weights)) y <- y[weights > 0]
  is_constant <- function(values) all(utils::head(values) == values[1]) && all(values == values[1])
  if (length(y) > 1 && isTRUE(is_constant(y)) && is_constant(offset %||% 0)) {
    refuse(
      "The outcome ", quoted(names(frame)[1]), " is constant in the ", length(y), " rows used, so ",
      "there is nothing to explain."
    )
  }
}

# R pastes a level to its factor's name, so the level 2 of Q1 is named as a column Q12 is.
require_distinct_names <- function(frame, contrasts = NULL) {
  texts <- vapply(frame, is.character, NA)
  frame[texts] <- lapply(frame[texts], factor)
  terms <- attr(frame, "terms")
  x <- model.matrix(terms, frame[0, , drop = FALSE], contrasts)
  shared <- colnames(x)[duplicated(colnames(x))][1]
  if (!is.na(shared)) {
    refuse(
      "Two coefficients would both be named ", quoted(shared), ", those of ",
      paste0("'", labels(terms)[attr(x, "assign")[colnames(x) == shared]], "'", collapse = " and "),
      ", and be taken for one another. Rename a column or a level."
    )
  }
}

# Whether factor() gives some of these numbers one label, as it does with 16 digits.
merged_by_factor <- function(values) anyDuplicated(as.character(unique(values))) > 0

is_coded <- function(values) is.factor(values) || is.character(values)
