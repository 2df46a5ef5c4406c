# clm with a scale equation, coefficients that differ between thresholds, or structured thresholds.
#
# Tests of terms are of those in the location equation.

clm_parts <- c(location = "", scale = "S.", nominal = "nom.")

# Of any clm fit. The thresholds are an equation too, with a row for each.
clm_equations <- function(fit, frame = fit$frame) {
  equations <- lapply(clm_parts, function(prefix) {
    terms <- fit$native[[paste0(prefix, "terms")]] %||% terms(~1)
    new_equation(terms, frame, fit$native[[paste0(prefix, "contrasts")]])
  })
  c(equations, list(thresholds = list(x = fit$native$tJac)))
}

clm_location <- function(fit, frame = fit$frame, recode = identity) {
  list(location = new_equation(fit$native$terms, frame, recode(fit$native$contrasts)))
}

clm_lies_within <- function(inner, outer) {
  outer$location$x <- cbind(outer$location$x, outer$nominal$x)
  all(mapply(lies_within, inner, outer))
}

clm_nested <- function(fits, names, test = NULL) {
  is_within <- function(i, j) clm_lies_within(clm_equations(fits[[i]]), clm_equations(fits[[j]]))
  sorted <- nesting_order(vapply(fits, function(fit) fit$native$edf, 0), names, is_within)
  likelihood_ratios(lapply(fits[sorted], function(fit) logLik(fit$native)), names[sorted])
}

clm_term_tests <- like(refitted_term_tests, nested = clm_nested)

# New rows need the variables of every equation. clm's codes 2 and 3 only advise another scale.
fit_extended_clm <- function(call) {
  ordinal_frame(call)
  native <- clm_with_contrasts(call)
  fit <- clm_fit(native, call)
  fit$terms <- attr(fit$frame, "terms")
  fit$xlevels <- .getXlevels(fit$terms, fit$frame)
  contrasts <- c(native$contrasts, native$S.contrasts, native$nom.contrasts)
  fit["contrasts"] <- list(contrasts[!duplicated(names(contrasts))])
  converged <- all(native$convergence$code %in% c(0, 2, 3))
  fit$verdict <- list(converged = converged, settled = converged)
  fit
}

extended_clm_slopes <- function(fit) sum(!is.na(fit$estimate)) - ncol(fit$native$tJac)

describe_extended_clm <- function(fit, data) {
  warn_aliased(fit$estimate, " A term in `nominal` should be left out of the formula.")
  if (!fit$verdict$converged) {
    doubt(
      "unconverged", "The fit did not converge, or its thresholds cross. Centre and rescale large ",
      "predictors, merge sparse levels, or use fewer terms."
    )
  }
  warn_few_events(events_per_slope(rarest_class(fit), extended_clm_slopes(fit)))
  describe_fit(fit, data)
}

# The call of clm for other `equations`, with the fit's link and structure of thresholds.
clm_on_columns <- function(fit, equations) {
  call <- bquote(ordinal::clm(link = .(fit$family$link), threshold = .(fit$native$threshold)))
  on_working_columns(call, fit$frame, equations, arrange = function(call, sides) {
    for (part in names(sides)[-1]) call[[part]] <- reformulate(sides[[part]], env = globalenv())
    joined_by_bars(call, sides[1])
  })$call
}

extended_clm_glance <- function(fit, data) {
  null_of <- function(offsets) logLik(as_called(clm_on_columns(fit, null_equations(fit, offsets))))
  categorical_glance(fit, data, extended_clm_slopes(fit), null_of)
}

# Each row's probabilities, as a function of the estimable parameters.
extended_clm_means <- function(fit, newdata, frame = frame_to_predict(fit, newdata)) {
  equations <- clm_equations(fit, frame)
  spacing <- equations$thresholds$x
  part <- rep(factor(1:3), lengths(list(fit$native$beta, fit$native$zeta, fit$native$alpha)))
  function(values) {
    values <- split(replace(0 * seq_along(part), !is.na(fit$estimate), values), part)
    linear <- function(i) {
      drop(equations[[i]]$x %*% c(0, values[[i]])) + (equations[[i]]$offset %||% 0)
    }
    thresholds <- equations$nominal$x %*% t(spacing %*% matrix(values[[3]], ncol(spacing)))
    cuts <- (thresholds - linear(1)) / exp(linear(2))
    `colnames<-`(class_shares(fit$family$link, cuts), classes_of(fit))
  }
}

extended_clm_probabilities <- function(fit, frame = fit$frame) {
  found <- extended_clm_means(fit, frame = frame)(na.omit(fit$estimate))
  crossed <- sum(rowSums(found < 0) > 0, na.rm = TRUE)
  if (crossed) {
    warn(
      "The thresholds cross in ", crossed, " rows, so a probability is negative there. Use fewer ",
      "terms in `nominal`, or merge sparse levels of the outcome."
    )
  }
  found
}

# By the delta method, with each step a small part of that parameter's standard error.
extended_clm_predict <- function(fit, data, newdata = NULL, level, scale = "response") {
  if (scale == "link") refuse_input("This fit has no single linear predictor. Leave `scale` out.")
  frame <- frame_to_predict(fit, newdata)
  means <- extended_clm_means(fit, frame = frame)
  estimate <- c(na.omit(fit$estimate))
  steps <- 1e-5 * root_or_nan(diag(fit$covariance))
  gradient <- do.call(cbind, lapply(seq_along(steps), function(j) {
    c(derivative(function(by) means(replace(estimate, j, estimate[j] + by)), steps[j]))
  }))
  errors <- matrix(delta_errors(gradient, fit$covariance), nrow(frame))
  values <- extended_clm_probabilities(fit, frame)
  predictions_on_all_rows(fit, data, newdata, values, errors, "logit", level, classes_of(fit))
}

extended_clm_submodel <- function(fit, equations) {
  others <- clm_equations(fit)[intersect(c("scale", "nominal"), names(fit$call))]
  refit_log_lik(fit_extended_clm(clm_on_columns(fit, c(equations, others))), fit)
}

clm_location_terms <- function(fit) fit$native$terms

extended_clm_term_tests <- like(
  clm_term_tests,
  submodel = extended_clm_submodel, formula = clm_location_terms
)

tight_extended_clm <- function(fit) refit(fit, control = list(gradTol = 1e-10, relTol = 1e-10))

extended_clm_model <- like(
  linear_model,
  fit = fit_extended_clm, describe = describe_extended_clm, glance = extended_clm_glance,
  coefficients = clm_coefficients, augment = categorical_augment, equations = clm_location,
  predict = extended_clm_predict, probabilities = extended_clm_probabilities,
  means = extended_clm_means, term_tests = extended_clm_term_tests, grid = NULL, inflation = NULL,
  reference = like(plain_reference, tighten = tight_extended_clm)
)
