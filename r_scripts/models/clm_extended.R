# clm with a scale equation, slopes that differ between thresholds, or structured thresholds.
#
# Tests of terms are of the location's.

clm_parts <- c(location = "", scale = "S.", nominal = "nom.")

# Of any clm fit. The thresholds are an equation too, with a row for each.
clm_equations <- function(fit, frame = fit$model) {
  equations <- lapply(clm_parts, function(prefix) {
    terms <- fit[[paste0(prefix, "terms")]] %||% terms(~1)
    new_equation(terms, frame, fit[[paste0(prefix, "contrasts")]])
  })
  c(equations, list(thresholds = list(x = fit$tJac)))
}

clm_lies_within <- function(inner, outer) {
  outer$location$x <- cbind(outer$location$x, outer$nominal$x)
  all(mapply(lies_within, inner, outer))
}

clm_nested <- function(fits, names, test = NULL) {
  sizes <- vapply(fits, `[[`, 0, "edf")
  sorted <- order(sizes)
  for (i in seq_along(sorted)[-1]) {
    pair <- sorted[i - 1:0]
    is_within <- do.call(clm_lies_within, lapply(fits[pair], clm_equations))
    if (!is_within || diff(sizes[pair]) == 0) refuse_not_nested(names[pair])
  }
  likelihood_ratios(lapply(fits[sorted], stats::logLik), names[sorted])
}

clm_term_tests <- like(refitted_term_tests, nested = clm_nested)

# The codes 2 and 3 only advise another scale.
fit_extended_clm <- function(call) {
  ordinal_frame(call)
  fit <- clm_with_contrasts(call)
  fit$converged <- fit$settled <- all(fit$convergence$code %in% c(0, 2, 3))
  fit
}

describe_extended_clm <- function(fit, data) {
  note_aliased(clm_estimates(fit), " A term in `nominal` needs no place in the formula.")
  if (!fit$converged) {
    doubt(
      "unconverged", "The fit did not converge, or its thresholds cross. Centre and rescale large ",
      "predictors, merge sparse levels, or use fewer terms."
    )
  }
  slopes <- sum(!is.na(coef(fit))) - ncol(fit$tJac)
  note_few_events(events_per_slope(rarest_class(fit), slopes))
  levels <- .getXlevels(frame_terms(fit), fit$model)
  contrasts <- c(fit$contrasts, fit$S.contrasts, fit$nom.contrasts)
  describe_fit(fit, data, levels, contrasts[!duplicated(names(contrasts))])
}

# In the order of the table: the location, the scale, and then the thresholds.
clm_estimates <- function(fit) {
  scale <- stats::setNames(as.numeric(fit$zeta), sprintf("scale_%s", names(fit$zeta)))
  c(fit$beta, scale, fit$alpha)
}

clm_positions <- function(fit) {
  estimable <- seq_len(sum(!is.na(coef(fit))))
  cuts <- seq_len(sum(!is.na(fit$alpha)))
  c(estimable[-cuts], cuts)
}

extended_clm_parameters <- function(fit) {
  at <- clm_positions(fit)
  named_parameters(clm_estimates(fit), (fit$vcov %||% diag(NaN, length(at)))[at, at])
}

extended_clm_coefficients <- function(fit, level, tests_thresholds = FALSE) {
  estimate <- c(fit$beta, fit$zeta, fit$alpha)
  errors <- root_or_nan(diag(extended_clm_parameters(fit)[[1]]$covariance))
  table <- wald_table(estimate, with_aliased(errors, estimate), level)
  cuts <- ncol(fit$tJac)
  sizes <- c(length(fit$beta), length(fit$zeta), cuts, length(fit$alpha) - cuts)
  component <- rep(c("location", "scale", "threshold", "nominal"), sizes)
  if (!tests_thresholds) table$p_value[component == "threshold"] <- NA
  new_table(component = component, table)
}

extended_clm_glance <- function(fit, data) {
  # The null model keeps the thresholds' structure.
  null_of <- function(offsets) {
    call <- bquote(ordinal::clm(link = .(fit$link), threshold = .(fit$threshold)))
    logLik(as_called(call_on_columns(call, fit$model, null_equations(fit, offsets))))
  }
  categorical_glance(fit, data, fit$edf - ncol(fit$tJac), null_of)
}

frame_terms <- function(fit) attr(fit$model, "terms")

extended_clm_ready <- function(fit, data, newdata) {
  terms <- frame_terms(fit)
  whole <- list(terms = terms, xlevels = .getXlevels(terms, fit$model), model = fit$model)
  whole <- for_new_data(whole, data, newdata)
  attr(fit$model, "terms") <- whole$terms
  replace(fit, "xlevels", whole["xlevels"])
}

# Each row's probabilities, as a function of the estimable parameters.
extended_clm_means <- function(fit, newdata, frame = frame_to_predict(fit, newdata)) {
  equations <- clm_equations(fit, frame)
  estimate <- clm_estimates(fit)
  part <- rep(factor(1:3), c(length(fit$beta), length(fit$zeta), length(fit$alpha)))
  distribution <- link_distribution(fit$link)
  function(values) {
    values <- split(replace(0 * seq_along(estimate), !is.na(estimate), values), part)
    linear <- function(i) {
      drop(equations[[i]]$x %*% c(0, values[[i]])) + (equations[[i]]$offset %||% 0)
    }
    thresholds <- equations$nominal$x %*% t(fit$tJac %*% matrix(values[[3]], ncol(fit$tJac)))
    cuts <- cbind(-Inf, (thresholds - linear(1)) / exp(linear(2)), Inf)
    found <- between_cuts(distribution, cuts[, -ncol(cuts), drop = FALSE], cuts[, -1, drop = FALSE])
    `colnames<-`(found, classes_of(fit))
  }
}

extended_clm_probabilities <- function(fit, frame = fit$model) {
  found <- extended_clm_means(fit, frame = frame)(na.omit(clm_estimates(fit)))
  crossed <- sum(rowSums(found < 0) > 0, na.rm = TRUE)
  if (crossed) note("The thresholds cross in ", crossed, " rows, so a probability is negative.")
  found
}

# By the delta method, with each step a small part of that parameter's error.
extended_clm_errors <- function(fit, frame) {
  own <- extended_clm_parameters(fit)[[1]]
  means <- extended_clm_means(fit, frame = frame)
  estimate <- c(na.omit(own$estimate))
  steps <- 1e-5 * root_or_nan(diag(own$covariance))
  gradient <- do.call(cbind, lapply(seq_along(steps), function(j) {
    step <- replace(0 * estimate, j, steps[j])
    c(means(estimate + step) - means(estimate - step)) / (2 * steps[j])
  }))
  matrix(delta_errors(gradient, own$covariance), nrow(frame))
}

extended_clm_augment <- function(fit, data) {
  categorical_augment(fit, data, extended_clm_probabilities(fit))
}

extended_clm_submodel <- function(fit, equations) {
  call <- bquote(ordinal::clm(link = .(fit$link), threshold = .(fit$threshold)))
  call <- call_on_columns(call, fit$model, equations)
  for (part in intersect(c("scale", "nominal"), names(fit$call))) {
    own <- clm_equations(fit)[[part]]
    names <- paste0(part, c(".", "_offset"))
    call$data[[names[1]]] <- own$x[, -1, drop = FALSE]
    call$data[[names[2]]] <- own$offset
    terms <- c("1", names[1], paste0("offset(", names[2], ")"))
    terms <- terms[c(TRUE, ncol(own$x) > 1, length(own$offset) > 0)]
    call[[part]] <- reformulate(terms, env = globalenv())
  }
  refit_log_lik(fit_extended_clm(call), fit)
}

tight_extended_clm <- function(fit) refit(fit, control = list(gradTol = 1e-10, relTol = 1e-10))

extended_clm_model <- list(
  fit = fit_extended_clm, describe = describe_extended_clm,
  coefficients = extended_clm_coefficients, glance = extended_clm_glance, summary = summary_text,
  facts = plain_facts, frame = own_frame, terms = frame_terms, formula = own_terms,
  equations = one_equation, ready = extended_clm_ready, augment = extended_clm_augment,
  predict = class_probabilities, probabilities = extended_clm_probabilities,
  probability_errors = extended_clm_errors, weights_mean = as_cases, term_tests = clm_term_tests,
  submodel = extended_clm_submodel, criteria = information_criteria, tighten = tight_extended_clm,
  parameters = extended_clm_parameters, means = extended_clm_means
)
