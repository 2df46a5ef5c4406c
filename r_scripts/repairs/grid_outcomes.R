# Marginal means of an outcome such as log(y), on the scale of y.

outcome_expression <- function(fit) model_variables(fit)[[1]]

has_transformed_outcome <- function(fit) {
  values <- fit$frame[[1]]
  is.call(outcome_expression(fit)) && is.numeric(values) && NCOL(values) == 1 &&
    length(unique(values)) > 2
}

# emmeans guesses a transformation from the outcome's text, and takes log(y / 2) for log(y). Its
# guess stands only where it gives the column back.
leaves_inverse_to_emmeans <- function(fit, data) {
  if (!has_transformed_outcome(fit) || !repairing()) {
    return(has_transformed_outcome(fit))
  }
  column <- intersect(all.vars(outcome_expression(fit)), names(data))
  if (!is.null(response_transformation(fit)) || length(column) > 1) {
    return(FALSE)
  }
  values <- utils::head(unique(data[[column]][used_rows(fit)]), 3)
  rows <- stats::setNames(list2DF(list(values, factor(1:3))), make.unique(c(column, "row")))
  formula <- as.formula(call("~", outcome_expression(fit), as.name(names(rows)[2])), globalenv())
  undone <- attempted(suppressMessages(
    predict(emmeans::ref_grid(do.call(lm, list(formula, rows))), type = "response")
  ))
  isTRUE(all.equal(unname(undone$value), values, tolerance = 1e-8))
}

# What emmeans needs to undo log(y), log(y + 1), sqrt(y), scale(y) and their like; else NULL.
response_transformation <- function(fit) {
  frame <- fit$frame
  call <- outcome_expression(fit)
  if (!is.call(call) || length(call) != 2) {
    return(NULL)
  }
  name <- deparse(call[[1]])
  inner <- call[[2]]
  if (name == "scale" && is.name(inner)) {
    scaled <- attr(attr(frame, "terms"), "predvars")[[2]]
    tran <- emmeans::make.tran("scale", y = 0, center = scaled$center, scale = scaled$scale)
    return(list(tran = tran))
  }
  is_sum <- is.call(inner) && identical(inner[[1]], quote(`+`)) && length(inner) == 3
  parts <- if (is_sum) as.list(inner)[-1] else list(inner)
  shift <- unlist(Filter(is.numeric, parts))
  is_simple <- length(Filter(is.name, parts)) == 1 && length(shift) == length(parts) - 1
  if (name %in% c("log", "log2", "log10", "log1p", "sqrt") && is_simple) {
    list(tran = name, tran.offset = shift)
  }
}

with_transformation <- function(grid, transformation) {
  if (is.null(transformation)) {
    return(grid)
  }
  has_link <- !is.null(grid@misc[["tran"]])
  # emmeans would take the number added to the outcome off the link's inverse instead.
  if (has_link && !is.null(transformation$tran.offset)) {
    transformation <- list(tran = shifted_inverse(transformation$tran, transformation$tran.offset))
  }
  grid@misc[[if (has_link) "tran2" else "tran"]] <- transformation[["tran"]]
  grid@misc$tran.offset <- transformation$tran.offset
  grid@misc$inv.lbl <- "response"
  grid
}

shifted_inverse <- function(name, shift) {
  inverse <- switch(name,
    log = quote(exp(eta)),
    log2 = quote(2^eta),
    log10 = quote(10^eta),
    log1p = quote(expm1(eta)),
    sqrt = quote(eta^2)
  )
  list(
    linkinv = function(eta) eval(inverse) - shift, mu.eta = function(eta) eval(D(inverse, "eta")),
    name = paste0(name, "(mu + ", shift, ")")
  )
}
