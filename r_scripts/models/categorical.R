# What ordinal and multinomial models share: an outcome of several classes.

# The outcome's values that occur, in R's order, all its levels, and whether anybody chose them.
outcome_classes <- function(values) {
  levels <- levels(factor(unique(values)))
  # Digits sorted as text put "10" before "2".
  numbers <- suppressWarnings(as.numeric(levels))
  is_text <- is.character(values) || is.factor(values) && (anyNA(numbers) || is.unsorted(numbers))
  list(
    levels = levels,
    all_levels = levels(values) %||% levels,
    is_text = is_text,
    is_sorted = !is.unsorted(levels) || identical(levels, sort(levels, method = "radix")),
    is_ordered = is.ordered(values)
  )
}

as_classes <- function(values, levels, ordered = FALSE) {
  distinct <- unique(values)
  strays <- setdiff(as.character(distinct), c(levels, NA))
  if (length(strays)) {
    refuse("The outcome has ", quoted(strays), ", which is not among ", quoted(levels), ".")
  }
  factor(as.character(distinct), levels, ordered = ordered)[match(values, distinct)]
}

class_totals <- function(frame) vapply(split(frame_weights(frame), frame[[1]]), sum, 0)

rarest_class <- function(fit) {
  totals <- class_totals(model.frame(fit))
  min(totals[totals > 0])
}

# The model frame, once the outcome is known to have `fewest` classes in the rows that count.
frame_with_classes <- function(call, fewest, remedy) {
  frame <- frame_of_call(call)
  totals <- class_totals(frame)
  present <- tabulate(frame[[1]], length(totals)) > 0
  if (sum(totals > 0) < fewest) {
    refuse(
      "The outcome has only ", quoted(names(totals)[totals > 0]), " in the rows used, but this ",
      "model needs at least ", fewest, " levels. ",
      if (sum(totals > 0) == 2) remedy else "There is nothing to explain."
    )
  }
  if (any(present & totals == 0)) {
    refuse(
      "Every row with the outcome ", quoted(names(totals)[present & totals == 0]), " has a ",
      "weight of zero, so that level cannot be estimated. Drop those rows."
    )
  }
  frame
}

has_empty_level <- function(values) is.factor(values) && !all(tabulate(values, nlevels(values)) > 0)

# For each factor of a model frame, the levels that no row has, as text for a message.
empty_levels <- function(frame) {
  empty <- lapply(Filter(has_empty_level, frame), function(values) setdiff(levels(values), values))
  paste(vapply(empty, quoted, ""), "of", sub("^as_classes[(]([^,]*),.*", "\\1", names(empty)))[
    seq_along(empty)
  ]
}

# `kept` are the empty levels that R would estimate nonsense for; the others it leaves out itself.
note_empty_levels <- function(fit) {
  if (length(fit$empty$dropped)) {
    note("Left out, as no complete row has it: the outcome ", fit$empty$dropped, ".")
  }
  if (length(fit$empty$kept) && repairing()) {
    note_repair(
      "empty-levels",
      "left out, as no complete row has it: ", paste(fit$empty$kept, collapse = "; "), ". R would ",
      "keep such a level in the model."
    )
  }
}

# polr and multinom, unlike lm, keep a factor's empty levels and estimate nonsense for them, and
# polr stops if it is given `contrasts`. So such factors are made ready as the frame is built.
fit_with_ready_factors <- function(call, frame) {
  contrasts <- eval(call$contrasts)
  emptied <- vapply(frame, has_empty_level, NA) & repairing()
  changed <- which(emptied | names(frame) %in% names(contrasts))
  if (!length(changed)) {
    return(eval(call, globalenv()))
  }
  terms <- attr(frame, "terms")
  predvars <- attr(terms, "predvars")
  for (i in changed) {
    levels <- levels(if (emptied[i]) factor(frame[[i]]) else as.factor(frame[[i]]))
    ready <- call("factor", predvars[[i + 1]], levels)
    predvars[[i + 1]] <- call("structure", ready, contrasts = contrasts[[names(frame)[i]]])
  }
  call$formula <- structure(terms, predvars = predvars)
  call$contrasts <- NULL
  fit <- eval(call, globalenv())
  fit$terms <- attr(fit$model, "terms") <- terms
  fit$xlevels[names(Filter(is.logical, frame))] <- NULL
  fit
}

classes_of <- function(fit) levels(model.frame(fit)[[1]])

categorical_glance <- function(fit, data, slopes, null_of = NULL) {
  frame <- model.frame(fit)
  totals <- class_totals(frame)
  totals <- totals[totals > 0]
  null_of <- null_of %||% function(offsets) {
    if (offsets && !is.null(model.offset(frame))) {
      return(refitted_null(fit)(TRUE))
    }
    structure(sum(totals * log(totals / sum(totals))), df = length(classes_of(fit)) - 1)
  }
  criteria <- information_criteria(fit, sum(totals))
  new_table(
    rows_counted(frame_weights(frame), data), n_cases = sum(totals),
    against_null(fit, null_of, sum(totals)), deviance = -2 * criteria$log_lik,
    df_residual = sum(totals) - criteria$n_parameters, null_deviance = -2 * c(null_of(TRUE)),
    criteria, events_per_parameter = events_per_slope(min(totals), slopes),
    converged = fit$converged
  )
}

# R's predict() breaks ties at random, and takes what is within 1e-5 for a tie.
likeliest_class <- function(probabilities) max.col(probabilities, ties.method = "first")

categorical_augment <- function(fit, data, probabilities, linear_predictor = NULL) {
  observed <- as.integer(model.frame(fit)[[1]])
  row_table(
    fit, data, observed = classes_of(fit)[observed],
    predicted = classes_of(fit)[likeliest_class(probabilities)],
    observed_probability = probabilities[cbind(seq_along(observed), observed)],
    linear_predictor = linear_predictor
  )
}

class_probabilities <- function(fit, data, newdata = NULL, level) {
  frame <- frame_to_predict(fit, newdata)
  values <- on_all_rows(model$probabilities(fit, frame), fit, data, newdata)
  errors <- on_all_rows(model$probability_errors(fit, frame), fit, data, newdata)
  predictions_with_limits(values, errors, "logit", level, classes_of(fit))
}

predicted_classes <- function(fit, data, newdata = NULL) {
  frame <- frame_to_predict(fit, newdata)
  values <- on_all_rows(model$probabilities(fit, frame), fit, data, newdata)
  likeliest <- likeliest_class(values)
  new_table(
    predicted = classes_of(fit)[likeliest],
    estimate = values[cbind(seq_along(likeliest), likeliest)]
  )
}
