# A model as its equations: for each, a model matrix `x`, an `offset` and its `terms`.

# The columns of a model frame that hold the variables of `terms`.
variables_of <- function(terms, frame) {
  spelled <- function(terms) vapply(as.list(attr(terms, "variables"))[-1], deparse1, "")
  unclass(frame)[match(spelled(terms), spelled(attr(frame, "terms")))]
}

new_equation <- function(terms, frame, contrasts = NULL) {
  terms <- delete.response(terms)
  variables <- variables_of(terms, frame)
  contrasts <- contrasts[names(contrasts) %in% names(variables)]
  x <- model.matrix(terms, frame, if (length(contrasts)) contrasts)
  rownames(x) <- NULL
  list(x = x, offset = Reduce(`+`, variables[attr(terms, "offset")]), terms = terms)
}

term_labels <- function(fit) {
  unique(unlist(lapply(model$equations(fit), function(equation) labels(equation$terms))))
}

# `recode` may change the list of contrasts.
equation_of <- function(fit, frame = fit$frame, recode = identity) {
  new_equation(fit$terms, frame, recode(fit$contrasts))
}

one_equation <- function(fit, ...) list(location = equation_of(fit, ...))

# The model frame of new rows, complete or not; of the fit's own rows if there are none.
frame_to_predict <- function(fit, newdata) {
  if (is.null(newdata)) {
    return(fit$frame)
  }
  levels <- levels_to_impose(fit, newdata)
  model.frame(delete.response(fit$terms), newdata, na.action = na.pass, xlev = levels)
}

# model.frame() would make a factor afresh even of a column that has those levels already.
levels_to_impose <- function(fit, newdata) {
  has_them <- function(name) identical(levels(newdata[[name]]), fit$xlevels[[name]])
  fit$xlevels[!vapply(names(fit$xlevels), has_them, NA)]
}

frame_weights <- function(frame) as.vector(model.weights(frame) %||% rep(1, nrow(frame)))

# The model frame that a model's call makes.
frame_of_call <- function(call, formula = call$formula, ...) {
  arguments <- as.list(call)[intersect(c("data", "weights", "subset"), names(call))]
  frame <- eval(as.call(c(quote(model.frame), formula, arguments, list(...))), globalenv())
  # An error of R's makes the caller look for its cause in the data, and name it.
  stopifnot(nrow(frame) > 0, !vapply(frame, function(values) any(is.infinite(values)), NA))
  if (!any(frame_weights(frame) > 0)) refuse("Every complete row has a weight of zero.")
  frame
}

# Which columns are not linear combinations of earlier ones.
is_estimable <- function(x, tol = 1e-10) {
  decomposition <- qr(x, tol = tol)
  seq_len(ncol(x)) %in% decomposition$pivot[seq_len(decomposition$rank)]
}

# For `what`, which unlike lm cannot set an aliased term aside. A model that estimates the error
# variance `needs_spare_rows`, and its package judges the rank as lm does.
require_estimable <- function(x, what, needs_spare_rows = TRUE, names = colnames(x)) {
  if (!ncol(x)) refuse_formula("There is no coefficient to estimate in ", what, ".")
  if (needs_spare_rows && nrow(x) <= ncol(x)) {
    refuse(
      "There are ", ncol(x), " coefficients and only ", nrow(x), " complete rows; ", what,
      " needs more rows than coefficients. Use fewer terms or more rows."
    )
  }
  aliased <- !is_estimable(x, if (needs_spare_rows) 1e-7 else 1e-10)
  if (any(aliased)) {
    refuse(
      "Not estimable in ", what, ", being empty or a linear combination of earlier terms: ",
      quoted(names[aliased]), ". It cannot set such a term aside, so leave it out."
    )
  }
}

# If `fitting` the call stops, as some packages do at an aliased term, this names the term.
naming_aliases <- function(call, what, fitting) {
  withCallingHandlers(fitting, simpleError = function(error) {
    frame <- frame_of_call(call, drop.unused.levels = TRUE)
    diagnose_frame(frame)
    require_estimable(frame_matrix(frame, eval(call$contrasts)), what)
  })
}

# Whether every column of `inner` is a linear combination of those of `outer`.
spans <- function(outer, inner) {
  left <- qr.resid(qr(outer, tol = 1e-10), inner)
  # Against its variation, so that a column far from zero is not taken for the intercept.
  spread <- sqrt(colSums(scale(inner, scale = FALSE)^2))
  all(sqrt(colSums(left^2)) <= 1e-7 * spread + 1e-11 * sqrt(colSums(inner^2)))
}

# Only the intercepts and, unless told otherwise, the offsets.
null_equations <- function(fit, offsets = TRUE) {
  lapply(model$equations(fit), function(equation) {
    equation$x <- cbind("(Intercept)" = rep(1, nrow(equation$x)))
    if (!offsets) equation$offset <- NULL
    equation
  })
}
