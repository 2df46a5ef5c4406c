# Prediction on new data.
#
# R remembers the training data's part in scale(x), poly(x, 2) or ns(x, 3) only where that call is
# the whole variable. In I(x - mean(x)) or I(scale(x)^2) it would use the new rows' own mean.

# The record's `ready`: the fit with the `terms` and `xlevels` that predict `newdata`.
for_new_data <- function(fit, data, newdata) {
  if (repairing()) fit$terms <- frozen_terms(fit$terms, data, newdata)
  in_terms <- names(predictors_of(fit$frame))
  frame <- model.frame(delete.response(fit$terms), newdata, na.action = na.pass)
  for (name in names(levels_to_impose(fit, newdata))) {
    if (name %in% in_terms) known_levels(frame[[name]], fit$xlevels[[name]], name)
    # A variable that is in no term, as `id` in `y ~ . - id`, may take new values.
    seen <- na.omit(as.character(unique(frame[[name]])))
    fit$xlevels[[name]] <- union(fit$xlevels[[name]], seen)
  }
  fit
}

# predict.polr() and predict.logistf() leave the offset out of new rows.
for_new_data_and_offset <- function(fit, data, newdata) {
  fit <- for_new_data(fit, data, newdata)
  if (!repairing()) {
    attr(fit$terms, "offset") <- NULL
  } else if (length(attr(fit$terms, "offset"))) {
    warn_repair(
      "offset-in-new-rows",
      "R's predict() would leave the offset out of new rows. It is counted here."
    )
  }
  fit
}

known_levels <- function(values, levels, name) {
  unseen <- setdiff(as.character(unique(values)), c(levels, NA))
  if (length(unseen)) {
    refuse(
      quoted(name), " has ", quoted(unseen), " in `newdata`, a level that the fit never saw. ",
      "Its levels are ", quoted(levels), "."
    )
  }
  values
}

frozen_terms <- function(terms, data, newdata) {
  predvars <- attr(terms, "predvars")
  variables <- attr(terms, "variables")
  for (i in which(vapply(variables, is.call, NA))) {
    frozen <- freeze(variables[[i]], data)
    if (all(all.vars(frozen) %in% c(names(newdata), setdiff(all.vars(frozen), names(data))))) {
      warn_if_changed(variables[[i]], predvars[[i]], frozen, newdata)
    }
    predvars[[i]] <- frozen
  }
  attr(terms, "predvars") <- predvars
  terms
}

warn_if_changed <- function(variable, raw, frozen, newdata) {
  value <- function(call) as.vector(suppressWarnings(eval(call, newdata, globalenv())))
  right <- value(frozen)
  if (!identical(tryCatch(value(raw), error = function(e) right), right)) {
    warn_repair(
      "training-summaries",
      deparse1(variable), " was computed with the training data's summaries; R's predict() would ",
      "take them from the new rows."
    )
  }
}

column_summaries <- c("mean", "median", "sd", "var", "min", "max", "sum", "quantile", "IQR", "mad")

# The expression, with all that it learns from whole columns fixed at the training data's values.
freeze <- function(expression, data) {
  if (!is.call(expression) || !any(all.vars(expression) %in% names(data))) {
    return(expression)
  }
  head <- sub("^splines::", "", deparse(expression[[1]]))
  trained <- function(call = expression) suppressWarnings(eval(call, data, globalenv()))
  if (head %in% column_summaries) {
    return(trained())
  }
  frozen <- as.call(c(expression[[1]], lapply(as.list(expression)[-1], freeze, data)))
  switch(head,
    scale = makepredictcall(trained(), match.call(base::scale, frozen)),
    poly = ,
    ns = ,
    bs = makepredictcall(trained(), frozen),
    cut = freeze_cut(match.call(cut.default, frozen), trained),
    factor = ,
    ordered = freeze_factor(match.call(base::factor, frozen), trained),
    as.factor = ,
    interaction = freeze_factor(call("factor", x = frozen, levels = NULL), trained),
    frozen
  )
}

freeze_factor <- function(call, trained) {
  if (is.null(call$levels)) {
    levels <- levels(factor(trained(call$x), exclude = trained(call$exclude) %||% NA))
    call$levels <- levels
    call$x <- call("known_levels", call$x, levels, paste(all.vars(call$x), collapse = ", "))
  }
  call
}

# cut(x, 3) splits the range evenly and moves the outer limits out by 0.1% of it.
freeze_cut <- function(call, trained) {
  pieces <- trained(call$breaks)
  if (length(pieces) == 1) {
    limits <- range(trained(call$x), na.rm = TRUE)
    breaks <- seq(limits[1], limits[2], length.out = pieces + 1)
    breaks[c(1, length(breaks))] <- limits + c(-1, 1) * diff(limits) / 1000
    call$breaks <- breaks
  }
  call
}
