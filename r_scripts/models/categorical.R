# What ordinal and multinomial models share: an outcome of several classes.

# The outcome's values that occur, in R's order, all its levels, and whether the user chose them.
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

class_totals <- function(frame) vapply(split(frame_weights(frame), frame[[1]]), sum, 0)

rarest_class <- function(fit) min(Filter(function(total) total > 0, class_totals(fit$frame)))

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
  columns <- sub("^as_classes[(]([^,]*),.*", "\\1", names(empty))
  paste(vapply(empty, quoted, ""), "of", columns, recycle0 = TRUE)
}

# `names` are those of the estimable parameters, and `is_constant` marks intercepts and thresholds.
# Of the fit's own empty levels R leaves out the `dropped`, and estimates nonsense for the `kept`.
describe_categorical <- function(fit, data, names, is_constant) {
  if (length(fit$own$dropped)) {
    warn("Left out, as no complete row has it: the outcome level ", fit$own$dropped, ".")
  }
  if (length(fit$own$kept) && repairing()) {
    warn_repair(
      "empty-levels",
      "left out, as no complete row has it: ", paste(fit$own$kept, collapse = "; "), ". R would ",
      "keep such a level in the model."
    )
  }
  warn_fault(fit)
  warn_separation(names, found_diverging(fit), is_constant)
  remedy <- "Use fewer terms, or merge the outcome's rarest level."
  warn_few_events(events_per_slope(rarest_class(fit), sum(!is_constant)), remedy)
  describe_fit(fit, data)
}

# polr and multinom, unlike lm, keep a factor's empty levels and estimate nonsense for them, and
# polr stops if it is given `contrasts`. So such factors are made ready as the frame is built.
fit_with_ready_factors <- function(call, frame) {
  contrasts <- eval(call$contrasts)
  emptied <- vapply(frame, has_empty_level, NA) & repairing()
  changed <- which(emptied | names(frame) %in% names(contrasts))
  if (!length(changed)) {
    return(as_called(call))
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
  native <- as_called(call)
  native$terms <- attr(native$model, "terms") <- terms
  native$xlevels[names(Filter(is.logical, frame))] <- NULL
  native
}

# nnet has no nobs() method.
categorical_criteria <- function(fit) information_criteria(logLik(fit$native), sum(fit$weights))

categorical_glance <- function(fit, data, slopes, null_of = NULL) {
  totals <- Filter(function(total) total > 0, class_totals(fit$frame))
  null_of <- null_of %||% function(offsets) {
    if (offsets && !is.null(model.offset(fit$frame))) {
      return(refitted_null(fit)(TRUE))
    }
    structure(sum(totals * log(totals / sum(totals))), df = length(classes_of(fit)) - 1)
  }
  criteria <- categorical_criteria(fit)
  new_table(
    rows_counted(fit$weights, data), n_cases = sum(totals),
    against_null(fit, null_of, sum(totals)), deviance = -2 * criteria$log_lik,
    df_residual = sum(totals) - criteria$n_parameters, null_deviance = -2 * c(null_of(TRUE)),
    criteria, events_per_parameter = events_per_slope(min(totals), slopes),
    converged = fit$verdict$converged
  )
}

categorical_augment <- function(fit, data, probabilities = model$probabilities(fit),
                                linear_predictor = NULL) {
  observed <- as.integer(fit$frame[[1]])
  row_table(
    fit, data, observed = classes_of(fit)[observed],
    predicted = classes_of(fit)[likeliest_class(probabilities)],
    observed_probability = probabilities[cbind(seq_along(observed), observed)],
    linear_predictor = linear_predictor
  )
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
