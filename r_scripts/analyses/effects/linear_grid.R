# A record's `grid`: what emmeans is given of a fit.
#
# `arguments(fit, data, taken, mode, response)` gives those of emmeans::ref_grid(). A model may add
# the `rows` that emmeans would take by itself, the `faults` that it may have there, and a `check`
# that corrects a finished grid. A fit that combines others has only `through(fit, work)`, which
# calls `work(fit, data)` with one of them standing for all.

# The package's own object, for a model that emmeans knows.
native_grid_arguments <- function(fit, data, ...) {
  object <- fit$native
  object[["call"]][[2]] <- formula_for_grid(fit, data)
  object[["terms"]] <- terms_for_grid(object[["terms"]], data)
  list(object = object)
}

# Any model with one linear predictor, through emmeans' extension methods. Several `parameters` are
# quantiles. `reshape(basis, mode)` may turn the linear predictor's basis into another quantity's.
# A model may give the object a `basis(grid)` of its own instead.
linear_grid_arguments <- function(fit, data, ..., parameters = model$parameters(fit),
                                  link = fit$family, weights = fit$weights, reshape = NULL) {
  registerS3method("recover_data", "linear_fit", recover_linear_data, asNamespace("emmeans"))
  registerS3method("emm_basis", "linear_fit", linear_basis, asNamespace("emmeans"))
  object <- list(
    call = call("fit", formula_for_grid(fit, data)), terms = terms_for_grid(fit$terms, data),
    x = model$equations(fit)[[1]]$x, parameters = parameters, link = link, weights = weights,
    reshape = reshape
  )
  list(object = structure(object, class = "linear_fit"))
}

native_grid <- list(arguments = native_grid_arguments)

linear_grid <- list(arguments = linear_grid_arguments)

# Where emmeans is not to guess a transformation from the outcome's text, it sees a plain name.
formula_for_grid <- function(fit, data) {
  shown <- if (leaves_inverse_to_emmeans(fit, data)) outcome_expression(fit) else quote(.response)
  `[[<-`(formula(attr(fit$frame, "terms")), 2, shown)
}

recover_linear_data <- function(object, ...) {
  terms <- delete.response(object$terms)
  emmeans::recover_data(object$call, terms, NULL, pwts = object$weights, ...)
}

linear_basis <- function(object, trms, xlev, grid, mode = NULL, vcov. = NULL, ...) { # nolint
  if (length(object$basis)) {
    return(object$basis(grid))
  }
  frame <- suppressWarnings(model.frame(trms, grid, na.action = na.pass, xlev = xlev))
  x <- model.matrix(trms, frame, attr(object$x, "contrasts"))
  sets <- lapply(object$parameters, function(each) {
    of_columns(replace(each, "covariance", list(vcov. %||% each$covariance)), colnames(x))
  })
  estimate <- unlist(lapply(sets, `[[`, "estimate"), use.names = FALSE)
  misc <- if (length(object$link)) emmeans::.std.link.labels(object$link, list()) else list()
  taus <- unlist(lapply(object$parameters, `[[`, "tau"))
  if (length(taus)) misc$ylevs <- list(tau = sprintf("%.17g", taus))
  basis <- list(
    X = if (length(sets) > 1) diag(length(sets)) %x% x else x, bhat = estimate, misc = misc,
    nbasis = if (anyNA(estimate)) estimability::nonest.basis(object$x) else matrix(NA),
    V = block_diagonal(lapply(sets, `[[`, "covariance")),
    # emmeans takes away the environment of `dffun`.
    dfargs = list(of = function(k) df_of_sums(sets[[1]], rbind(k))),
    dffun = function(k, dfargs) dfargs$of(k)
  )
  if (length(object$reshape)) object$reshape(basis, mode) else basis
}
