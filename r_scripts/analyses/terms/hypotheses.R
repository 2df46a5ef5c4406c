# Tests and functions of a fit's parameters. An expression calls them b1, b2 and so on.

# Its value and gradient, over the estimable parameters.
linearized <- function(expression, parameters) {
  require_errors(parameters)
  estimate <- parameters$estimate
  values <- stats::setNames(as.list(estimate), paste0("b", seq_along(estimate)))
  aliased <- is.na(estimate) & names(values) %in% all.vars(expression)
  if (any(aliased)) refuse_input("Not estimable: ", quoted(names(estimate)[aliased]), ".")
  slopes <- lapply(names(values)[!is.na(estimate)], stats::D, expr = expression)
  at_estimate <- function(text) suppressWarnings(eval(text, values, asNamespace("stats")))
  list(
    value = at_estimate(expression), gradient = vapply(slopes, at_estimate, 0),
    is_linear = !any(unlist(lapply(slopes, all.vars)) %in% names(values))
  )
}

require_finite <- function(found, text) {
  if (!all(is.finite(c(found$value, found$gradient)))) {
    refuse_input(quoted(text), " has no finite value or derivative at the estimates.")
  }
}

# `differences` are the hypotheses' left sides minus their right sides.
hypothesis_table <- function(fit, parameters, differences, texts) {
  stack_rows(lapply(parameters, function(own) {
    found <- lapply(differences, linearized, own)
    for (i in seq_along(found)) {
      if (!found[[i]]$is_linear) {
        refuse_input(quoted(texts[i]), " is not linear in the coefficients. Use delta_method().")
      }
      require_finite(found[[i]], texts[i])
    }
    weights <- do.call(rbind, lapply(found, `[[`, "gradient"))
    if (qr(t(weights))$rank < nrow(weights)) {
      refuse_input("A hypothesis says nothing, or repeats or contradicts the others. Leave it out.")
    }
    values <- vapply(found, `[[`, 0, "value")
    spread <- weights %*% own$covariance %*% t(weights)
    new_table(
      tau = own[["tau"]], hypothesis = paste(texts, collapse = "; "),
      if (length(values) == 1) list(estimate = values, std_error = root_or_nan(spread)),
      joint_test(fit, own, weights, values, spread),
      n_clusters = attr(own$covariance, "n_clusters")
    )
  }))
}

joint_test <- function(fit, parameters, weights, values, spread) {
  sets_df <- isTRUE(attr(parameters$covariance, "sets_df"))
  if (!sets_df && length(model$term_tests$joint_test)) {
    rhs <- drop(weights %*% na.omit(parameters$estimate)) - values
    return(as.list(model$term_tests$joint_test(fit, weights, rhs))[c(2, 1, 3, 4)])
  }
  df <- if (sets_df) parameters[["df"]] else denominator_df(fit, parameters, NULL, weights)
  c(wald_test(values, spread, diag(length(values)), df), df_denominator = as.numeric(df))
}

delta_table <- function(parameters, expression, text, null, level) {
  stack_rows(lapply(parameters, function(own) {
    found <- linearized(expression, own)
    require_finite(found, text)
    warn_uncertain_divisors(expression, own, level)
    df <- if (isTRUE(attr(own$covariance, "sets_df"))) own[["df"]] else Inf
    error <- delta_errors(rbind(found$gradient), own$covariance)
    new_table(
      tau = own[["tau"]], term = text, tested_at(found$value, error, level, df, null),
      n_clusters = attr(own$covariance, "n_clusters")
    )
  }))
}

# The ratio's exact confidence set, Fieller's, is then unbounded.
warn_uncertain_divisors <- function(expression, parameters, level) {
  if (is.call(expression) && identical(expression[[1]], quote(`/`))) {
    divisor <- linearized(expression[[3]], parameters)
    error <- delta_errors(rbind(divisor$gradient), parameters$covariance)
    if (abs(divisor$value) < qnorm((1 + level) / 2) * error) {
      warn(
        "A divisor does not differ significantly from zero (z = ", signif(divisor$value / error, 2),
        "), so this confidence interval is far too narrow. Test the ratio with ",
        'linear_hypothesis(), as in "a = 2 * b".'
      )
    }
  }
  lapply(Filter(is.call, as.list(expression)), warn_uncertain_divisors, parameters, level)
}
