# Marginal means of a pooled fit. emmeans' method for mice's fits applies Rubin's rules.

# The value of `expression` with the names that one imputation's steps left.
as_imputation <- function(state, expression) {
  before <- as.list(globalenv())
  on.exit(list2env(before, globalenv()))
  list2env(state[c("model", "fit", "dat", "parameters")], globalenv())
  expression
}

pooled_grid <- function(fit, work) {
  states <- suppressWarnings(on_each_imputation(fit, quote(as.list(globalenv()))))
  registerS3method("recover_data", "imputed_fits", recover_imputed_data, asNamespace("emmeans"))
  registerS3method("emm_basis", "imputed_fits", imputed_basis, asNamespace("emmeans"))
  registerS3method("emm_basis", "known_basis", known_basis, asNamespace("emmeans"))
  arguments <- function(first, data, taken, mode, response) {
    given <- lapply(states, imputation_arguments, fit$own$plan$has_sandwich, mode, response)
    object <- list(states = states, given = given, dfcom = fit$own$stated_df)
    shared <- given[[1]][setdiff(names(given[[1]]), c("object", "vcov.", "df"))]
    c(list(object = structure(object, class = "imputed_fits")), shared)
  }
  first <- states[[1]]
  if (inherits(first$fit$native, "multinom")) {
    refuse_input("emmeans cannot pool multinomial fits. Use avg_predictions().")
  }
  first$model$grid$arguments <- arguments
  if (length(first$model$grid$check)) first$model$grid$check <- refuse_pooled_check
  as_imputation(first, work(first$fit, averaged_imputations(states)))
}

refuse_pooled_check <- function(grid, fit, mode) {
  if (!mode %in% c("response", "prob0")) {
    return(grid)
  }
  refuse_input(
    "emmeans can misstate this quantity, which cannot be checked once the fits are pooled. Use ",
    "avg_predictions(), or a `mode` for one part of the model."
  )
}

imputation_arguments <- function(state, has_sandwich, mode, response) {
  own <- with_aliases(state[c("fit", "dat", "parameters")], awkward_aliases(state$dat))
  sandwich <- if (has_sandwich) own$parameters
  as_imputation(state, grid_arguments(own$fit, own$dat, sandwich, mode, response))
}

# As in emmeans, a row has its mean over the imputations. Numbers that stand for levels have none.
averaged_imputations <- function(states) {
  first <- states[[1]]
  rows <- first$dat[used_rows(first$fit), , drop = FALSE]
  grouped <- if (repairing()) {
    tryCatch(grouped_columns(first$fit, rows, NULL), refusal = function(e) NULL)
  }
  groups <- c(names(grouped), coerced_columns(first$fit), all.vars(outcome_expression(first$fit)))
  for (name in setdiff(names(Filter(is.numeric, rows)), groups)) {
    values <- vapply(states, function(state) state$dat[[name]], first$dat[[name]])
    varies <- which(rowSums(values != values[, 1]) > 0)
    first$dat[[name]][varies] <- rowMeans(values[varies, , drop = FALSE])
  }
  first$dat
}

recover_imputed_data <- function(object, ...) emmeans::recover_data(object$given[[1]]$object, ...)

known_basis <- function(object, ...) unclass(object)

imputed_basis <- function(object, trms, xlev, grid, ...) {
  shared <- list(...)
  bases <- Map(object$states, object$given, f = function(state, given) {
    as_imputation(state, {
      rows <- given[intersect(c("object", "data", "mode"), names(given))]
      own_terms <- if (repairing()) attr(do.call(emmeans::recover_data, rows), "terms") else trms
      robust <- given[names(given) == "vcov."]
      do.call(emmeans::emm_basis, c(list(given$object, own_terms, xlev, grid), robust, shared))
    })
  })
  dfcom <- object$dfcom %||% object$given[[1]][["df"]]
  if (length(dfcom)) bases[[1]]$dffun <- function(k, dfargs) dfcom
  is_alike <- function(basis) same_numbers(basis$X, bases[[1]]$X, 1e-10)
  if (repairing() && !all(vapply(bases, is_alike, NA))) bases <- on_grid_rows(bases)
  fits <- list(analyses = lapply(bases, structure, class = "known_basis"))
  pooled <- emmeans::emm_basis(structure(fits, class = "mira"), trms, xlev, grid)
  if (all(pooled$dfargs$B == 0)) pooled$dffun <- df_without_imputed_values(pooled)
  pooled
}

# Where the imputations agree, emmeans' formula is infinity over infinity, and its tests are z.
df_without_imputed_values <- function(basis) {
  dfcom <- basis$dfargs$df1(basis$X[1, !is.na(basis$bhat)], basis$dfargs)
  if (!repairing() || !is.finite(dfcom)) {
    return(function(k, dfargs) Inf)
  }
  warn_repair(
    "emmeans-pooled-df", "no variable of this model was imputed, and emmeans would then have no ",
    "degrees of freedom. These are Barnard and Rubin's, as for the coefficients."
  )
  function(k, dfargs) {
    dfcom <- dfargs$df1(k, dfargs)
    dfcom * (dfcom + 1) / (dfcom + 3)
  }
}

# Where a spline's knots or a centre follow imputed values, the fits' coefficients mean different
# things. Their estimates at the grid's rows do not.
on_grid_rows <- function(bases) {
  first <- bases[[1]]
  if (anyNA(first$bhat) || length(first$misc$estHook) || nrow(first$X) > 2000) {
    refuse_input(
      "A term such as ns(x, 3) or scale(x) differs between the imputations, and this grid cannot ",
      "be pooled row by row. State its knots or its centre, or use avg_predictions()."
    )
  }
  warn_repair(
    "emmeans-pooled-terms", "a term such as ns(x, 3) or scale(x) differs between the imputations, ",
    "and emmeans would take the first one's for all. Each fit has its own here."
  )
  lapply(bases, function(basis) {
    like(
      basis, X = diag(nrow(basis$X)), bhat = drop(basis$X %*% basis$bhat),
      V = basis$X %*% basis$V %*% t(basis$X),
      dffun = function(k, dfargs) basis$dffun(drop(k %*% basis$X), basis$dfargs)
    )
  })
}
