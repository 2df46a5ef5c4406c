# A fit's parameters, and its means as a function of them.
#
# The record's `parameters` gives a list of sets: one, or one for each quantile. Its
# `means(fit, newdata)` is a function of the estimable ones, with a column for each response.

# `df` is a number, or a function of a matrix of linear combinations. `...` may have the `tau` of a
# quantile, and `for_means`: a function that gives the larger set which `means` takes.
parameter_set <- function(estimate, covariance, df, ...) {
  df <- test_df(covariance, df)
  df_of <- if (is.function(df)) df
  if (is.function(df)) df <- NULL
  list(estimate = estimate, covariance = covariance, df = df, df_of = df_of, ...)
}

own_parameters <- function(fit, covariance = fit$covariance) {
  list(parameter_set(fit$estimate, covariance, fit$df))
}

# The set for the `columns` of one model matrix, which come first among those of their names. A
# column that has no parameter, as the intercept of a Cox or an ordinal model, counts as zero.
of_columns <- function(parameters, columns) {
  at <- match(columns, names(parameters$estimate))
  estimate <- stats::setNames(replace(parameters$estimate[at], is.na(at), 0), columns)
  estimable <- which(!is.na(parameters$estimate))
  picks <- 1 * outer(replace(at, is.na(at), 0)[!is.na(estimate)], estimable, `==`)
  own <- match(at[!is.na(estimate)], estimable)
  covariance <- parameters$covariance[own, own, drop = FALSE]
  covariance[is.na(own), ] <- covariance[, is.na(own)] <- 0
  df_of <- if (length(parameters$df_of)) function(weights) parameters$df_of(weights %*% picks)
  list(estimate = estimate, covariance = covariance, df = parameters[["df"]], df_of = df_of)
}

fit_parameters <- function(fit, covariance = NULL, df = NULL) {
  if (is.null(df)) {
    return(if (is.null(covariance)) model$parameters(fit) else model$parameters(fit, covariance))
  }
  lapply(at_stated_df(fit_parameters(fit, covariance)), function(each) {
    marked <- structure(each$covariance, df = df, sets_df = TRUE)
    replace(each, c("covariance", "df", "df_of"), list(marked, df, NULL))
  })
}

covariance_table <- function(parameters) {
  names <- unlist(lapply(parameters, function(each) {
    paste0(if (length(parameters) > 1) paste0("tau_", each$tau, ":"), names(each$estimate))
  }))
  whole <- matrix(NA_real_, length(names), length(names))
  for (i in seq_along(parameters)) {
    own <- which(!is.na(parameters[[i]]$estimate)) + (i - 1) * length(parameters[[i]]$estimate)
    whole[own, own] <- parameters[[i]]$covariance
  }
  if (!length(names)) refuse_input("The model has no coefficient.")
  new_table(stats::setNames(asplit(whole, 2), names))
}

require_errors <- function(parameters) {
  # Multiway clustering can make some variances negative, and leave the others usable.
  is_clustered <- length(attr(parameters$covariance, "n_clusters"))
  if (anyNA(parameters$covariance) || !is_clustered && any(diag(parameters$covariance) < 0)) {
    refuse("The fit has no standard errors, and so no tests. Its warnings say why.")
  }
}

# The `x` of the estimable coefficients, and the `offset`.
estimable_design <- function(fit, newdata, estimate = fit$estimate) {
  design <- linear_design(fit, newdata)
  is_known <- !is.na(estimate[seq_len(ncol(design$x))])
  if (!all(is_known)) design$x <- design$x[, is_known, drop = FALSE]
  design
}

linear_predictor_of <- function(design, values) {
  c(design$x %*% values[seq_len(ncol(design$x))]) + (design$offset %||% 0)
}

linear_means <- function(fit, newdata) under_link(estimable_design(fit, newdata), fit$family)

under_link <- function(design, family) {
  family <- if (length(family$linkinv)) family else gaussian()
  slopes_of <- function(eta) list(family$mu.eta(eta[[1]]))
  through_predictors(list(design), function(eta, rest) family$linkinv(eta[[1]]), slopes_of)
}

# The `means` of a model with a linear predictor for each of its `designs`, whose coefficients come
# in turn and before the `rest`. `mean_of(eta, rest)` takes the list of predictors.
#
# Its "jacobian" is that of `average(means)`, by the chain rule, and so takes a few passes over the
# rows however many coefficients there are. Any `slopes_of(eta)` gives the derivatives in each
# predictor. Otherwise they are central differences, in steps that suit a predictor in `unit`s.
through_predictors <- function(designs, mean_of, slopes_of = NULL, unit = 1) {
  owner <- rep(seq_along(designs), vapply(designs, function(design) ncol(design$x), 0))
  predictors <- remembering(last = 1, function(values) {
    Map(linear_predictor_of, designs, lapply(seq_along(designs), function(at) {
      values[which(owner == at)]
    }))
  })
  rest_of <- function(values) values[seq_along(values) > length(owner)]
  jacobian <- function(values, average) {
    eta <- predictors(values)
    rest <- rest_of(values)
    in_eta <- function(at) {
      derivative(function(by) mean_of(`[[<-`(eta, at, eta[[at]] + by), rest), 1e-4 * unit)
    }
    in_rest <- function(at) {
      c(average(derivative(function(by) mean_of(eta, replace(rest, at, rest[at] + by)), 1e-4)))
    }
    slopes <- if (length(slopes_of)) slopes_of(eta) else lapply(seq_along(eta), in_eta)
    blocks <- Map(slopes, designs, f = function(slope, design) {
      slope <- cbind(slope)
      do.call(rbind, lapply(seq_len(ncol(slope)), function(at) average(design$x, slope[, at])))
    })
    do.call(cbind, c(unname(blocks), lapply(seq_along(rest), in_rest)))
  }
  structure(function(values) mean_of(predictors(values), rest_of(values)), jacobian = jacobian)
}

derivative <- function(at, step) (at(step) - at(-step)) / (2 * step)

# The `error` and `jacobian` of `quantity(estimate)`, by central differences. The steps go along
# uncorrelated directions, a thousandth of a standard error each, and so are the same in any unit.
by_delta_method <- function(quantity, estimate, covariance) {
  covariance <- matrix(covariance, length(estimate))
  sizes <- pmax(sqrt(abs(diag(covariance))), 1e-100)
  parts <- eigen(covariance / tcrossprod(sizes), symmetric = TRUE)
  lengths <- sqrt(pmax(abs(parts$values), 1e-30))
  middle <- c(quantity(estimate))
  derivative_along <- function(direction, step = 1e-3) {
    rise <- c(quantity(estimate + step * direction)) - middle
    fall <- middle - c(quantity(estimate - step * direction))
    # Under separation a standard error is in the thousands, and the step too long.
    bend <- max(abs(rise - fall)) - 1e-7 * max(abs(middle))
    is_short <- step < 1e-6 || isTRUE(bend <= 0.01 * max(abs(rise + fall)))
    if (is_short) (rise + fall) / (2 * step) else derivative_along(direction, step / 100)
  }
  slopes <- do.call(cbind, lapply(seq_along(estimate), function(i) {
    derivative_along(sizes * parts$vectors[, i] * lengths[i])
  }))
  list(
    error = root_or_nan(drop(slopes^2 %*% sign(parts$values))),
    jacobian = sweep(slopes %*% (t(parts$vectors) / lengths), 2, sizes, "/")
  )
}
