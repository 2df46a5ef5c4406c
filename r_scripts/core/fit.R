# A fit: all that shared code knows of a fitted model.
#
# A model's file builds it with new_fit(). Shared code reads these fields and no others, and gives
# `native` only to R's own functions. A field that a model does not have is NULL.

new_fit <- function(
  native, # The package's own object, with its own class.
  frame, # The model frame of the rows used. Its row names are their positions in `dat`.
  terms, # The terms from which new rows get their model matrix.
  estimate, # Named, in the order of the coefficient table. An aliased one is NA.
  covariance, # Of the estimates that are not aliased.
  df, # Of a coefficient's test: Inf for z, or a function of a matrix of linear combinations.
  compared_given, # See `likelihood_given`. NULL says that a likelihood is conditional on nothing.
  call = NULL, # The call that the record's `fit` takes to fit the model again.
  contrasts = NULL, # As model.matrix() takes them.
  xlevels = if (length(terms)) .getXlevels(terms, frame), # The levels of each factor.
  family = NULL, # The link and its inverse, as stats::family() has them.
  weights = if (length(frame)) frame_weights(frame), # Of each row, times any binomial trials.
  weights_mean = NULL, # One of `weight_meanings`. The fit has "none" if all weights are 1.
  weightless_rows = NULL, # Of weight zero, if `frame` lacks them and the package's own has them.
  draws = FALSE, # Whether the fit draws random numbers.
  verdict = NULL, # What a check of the optimizer found; see refit.R.
  own = NULL # Anything else, for the model's own files alone.
) {
  weights_mean <- if (all(weights == 1)) "none" else weight_meaning_of(weights_mean, weights)
  fit <- mget(names(formals()))
  if (exists("check_fit")) check_fit(fit) # A worker has it, and a reader's script does without.
  structure(fit, class = "rparity_fit")
}

# A likelihood that is conditional on something, as REML's is on the model matrix and Cox's on the
# strata, compares only with one that is given the same `value`. `refusal` tells the user why.
likelihood_given <- function(value, refusal, follows_terms = FALSE) {
  list(value = value, refusal = refusal, follows_terms = follows_terms)
}

given_reml <- function(x) {
  refusal <- paste(
    "A REML likelihood can be compared only with another of the same terms, coded alike. Fit each",
    "model with reml=False."
  )
  likelihood_given(unname(x[, , drop = FALSE]), refusal, follows_terms = TRUE)
}

# `givens` has the `compared_given` of each fit whose likelihoods are about to be compared.
require_comparable_likelihoods <- function(givens) {
  if (length(unique(lapply(givens, `[[`, "value"))) > 1) {
    refuse_input(unlist(lapply(givens, `[[`, "refusal"))[1])
  }
}

# The script's own fit, of the package's `call`. Random numbers must be declared, and then seeded.
fit_model <- function(call, seed = NULL) {
  if (length(seed)) set.seed(seed)
  before <- globalenv()$.Random.seed
  fit <- refit_by(call)
  if (exists("check_own_fit")) check_own_fit(fit, globalenv()$dat, model)
  has_drawn <- !identical(before, globalenv()$.Random.seed)
  if (has_drawn && !fit$draws) stop("The fit drew random numbers, and does not declare `draws`.")
  if (fit$draws && is.null(seed)) stop("The fit declares `draws`, and its function has no `seed`.")
  fit
}

# For a package that takes random numbers on which its answer does not depend.
without_draws <- function(expression) {
  before <- globalenv()$.Random.seed
  on.exit({
    rm(".Random.seed", envir = globalenv())
    if (length(before)) list2env(list(.Random.seed = before), globalenv())
  })
  set.seed(42)
  expression
}

as_called <- function(call) eval(call, globalenv())

formula_of_call <- function(fit) as_called(fit$call$formula)

# Positions in `dat` of the rows that the fit used.
used_rows <- function(fit) as.integer(attr(fit$frame, "row.names"))

# One row for each of `n` rows of data, missing for those that are not among `rows`.
with_gaps <- function(table, rows, n) {
  at <- match(seq_len(n), rows)
  new_table(lapply(table, function(column) column[at]))
}

# A table of the fit's rows on those of `data`, unless it is one of `newdata`.
row_table <- function(fit, data, ..., newdata = NULL) {
  if (is.null(newdata)) with_gaps(new_table(...), used_rows(fit), nrow(data)) else new_table(...)
}

# A matrix with a row for each row of `newdata`, or of `data` with NA for those not used.
on_all_rows <- function(values, fit, data, newdata) {
  values <- as.matrix(values)
  values[if (is.null(newdata)) match(seq_len(nrow(data)), used_rows(fit)) else TRUE, , drop = FALSE]
}
