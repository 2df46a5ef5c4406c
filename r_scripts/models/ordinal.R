# Cumulative link models, through MASS::polr and ordinal::clm: P(y <= j) = F(threshold_j - xb).

ordinal_frame <- function(call) {
  frame <- frame_with_classes(call, 3, 'For two, use glm() with family="binomial".')
  if (!attr(attr(frame, "terms"), "intercept")) {
    refuse_formula(
      "The thresholds of an ordinal model are its intercepts, which the formula cannot remove. ",
      "Leave out the `0 +` or `- 1`."
    )
  }
  frame
}

# An aliased slope is NA, as in clm; polr leaves it out.
ordinal_slopes <- function(fit, x = equation_of(fit)$x) {
  estimates <- if (inherits(fit, "clm")) fit$beta else fit$coefficients
  names <- colnames(x)[-1]
  if (length(estimates) < length(names)) estimates <- estimates[match(names, names(estimates))]
  stats::setNames(as.numeric(estimates), names)
}

ordinal_thresholds <- function(fit) if (inherits(fit, "clm")) fit$alpha else fit$zeta

ordinal_link <- function(fit) {
  if (inherits(fit, "clm")) fit$link else sub("logistic", "logit", fit$method)
}

# Of the estimable slopes and then the thresholds, which is polr's order and not clm's.
ordinal_order <- function(fit) {
  cuts <- seq_along(ordinal_thresholds(fit))
  all <- seq_len(sum(!is.na(coef(fit))) + length(fit[["zeta"]]))
  if (inherits(fit, "clm")) c(all[-cuts], cuts) else all
}

ordinal_covariance <- function(fit) {
  order <- ordinal_order(fit)
  (fit[["vcov"]] %||% covariance_or_na(fit, length(order)))[order, order]
}

ordinal_std_errors <- function(fit) root_or_nan(diag(ordinal_covariance(fit)))

# The probability between two cuts, from the tail in which it does not cancel.
between_cuts <- function(distribution, low, high) {
  probability <- exp(distribution$log_tail(high)) - exp(distribution$log_tail(low))
  far <- which(low > 3)
  probability[far] <- exp(distribution$log_tail(low[far], upper = TRUE)) -
    exp(distribution$log_tail(high[far], upper = TRUE))
  probability
}

ordinal_problem <- function(fit, equation, slopes) {
  weights <- frame_weights(model.frame(fit))
  used <- weights > 0
  weights <- weights[used]
  y <- as.integer(model.frame(fit)[[1]])[used]
  offset <- equation$offset[used] %||% 0
  x <- equation$x[used, c(TRUE, !is.na(slopes)), drop = FALSE]
  white <- orthogonal_basis(x)
  x <- x %*% white[, -1, drop = FALSE]
  cuts <- ncol(x) + seq_len(max(y) - 1)
  basis <- diag(max(cuts))
  basis[, -cuts] <- white[c(seq_len(ncol(x)) + 1, rep(1, length(cuts))), -1]
  basis[cuts, -cuts] <- -basis[cuts, -cuts]
  # The rows that give the cut above, and the cut below, each observation.
  above <- cbind(-x, rbind(diag(length(cuts)), 0)[y, , drop = FALSE])
  below <- cbind(-x, rbind(0, diag(length(cuts)))[y, , drop = FALSE])
  top <- y == max(y)
  bottom <- y == 1
  distribution <- link_distribution(ordinal_link(fit))
  at <- function(point) {
    high <- drop(above %*% point) - offset
    low <- drop(below %*% point) - offset
    probability <- between_cuts(distribution, replace(low, bottom, -Inf), replace(high, top, Inf))
    at_high <- exp(distribution$log_density(high)) * (1 - top) / probability
    at_low <- exp(distribution$log_density(low)) * (1 - bottom) / probability
    scores <- at_high * above - at_low * below
    list(
      value = sum(weights * log(probability)),
      gradient = drop(crossprod(scores, weights)),
      scores = function() weights * scores,
      information = crossprod(scores * sqrt(weights)) -
        crossprod(above, weights * at_high * distribution$slope(high) * above) +
        crossprod(below, weights * at_low * distribution$slope(low) * below)
    )
  }
  list(
    at = at,
    basis = basis,
    reach = c(column_reach(x), rep(1, length(cuts))),
    start = function() {
      shares <- cumsum(rowsum(weights, y))[seq_along(cuts)] / sum(weights)
      c(numeric(ncol(x)), qlogis(shares) / 2 + mean(offset))
    },
    constraints = function() rbind(above[!top, , drop = FALSE], -below[!bottom, , drop = FALSE])
  )
}

# `mend(fit, best, information)` puts the converged numbers into the package's object.
judged_ordinal <- function(attempt, mend, failure = NULL) {
  fit <- attempt$value
  equation <- equation_of(fit)
  fit$slopes <- slopes <- ordinal_slopes(fit, equation$x)
  estimate <- c(slopes[!is.na(slopes)], ordinal_thresholds(fit))
  if (has_empty_level(model.frame(fit)[[1]])) {
    verdict <- unsound_verdict("has a threshold for a level that no row has", length(estimate))
  } else {
    problem <- ordinal_problem(fit, equation, slopes)
    answer <- list(estimate = estimate, std_error = ordinal_std_errors(fit), failure = failure)
    verdict <- judge_answer(problem, answer)
  }
  if (!repairing()) {
    as_attempted(attempt)
  } else if (!is.null(verdict$fault)) {
    fit <- mend(fit, verdict$best, information_at(problem, verdict$best))
  }
  fit$converged <- verdict$converged && (repairing() || is.null(verdict$fault))
  with_verdict(fit, verdict)
}

fit_polr <- function(call) {
  frame <- ordinal_frame(call)
  attempt <- attempted(fit_with_ready_factors(call, frame))
  failure <- attempt$failure
  if (!is.null(failure)) {
    if (!repairing()) as_attempted(attempt)
    attempt$value <- polr_unfitted(call, frame)
  } else if (attempt$value$method == "cauchit") {
    failure <- "cut the Cauchy distribution off at 100, which distorts the likelihood"
  }
  fit <- judged_ordinal(attempt, mend_polr, failure)
  fit$empty <- list(kept = empty_levels(frame))
  fit
}

# The object that polr makes of neutral starting values, for when it finds none of its own.
polr_unfitted <- function(call, frame) {
  x <- new_equation(attr(frame, "terms"), droplevels(frame), eval(call$contrasts))$x
  require_estimable(x[frame_weights(frame) > 0, , drop = FALSE], "polr", FALSE)
  classes <- nlevels(droplevels(frame[[1]]))
  call$start <- c(numeric(ncol(x) - 1), qlogis(seq_len(classes - 1) / classes))
  call$control <- list(maxit = 0)
  call$Hess <- FALSE
  fit_with_ready_factors(call, frame)
}

mend_polr <- function(fit, best, ...) {
  cuts <- length(fit$coefficients) + seq_along(fit$zeta)
  fit$coefficients[] <- best$estimate[-cuts]
  fit$zeta[] <- best$estimate[cuts]
  fit$slopes <- ordinal_slopes(fit)
  fit$deviance <- -2 * best$value
  fit$lp[] <- ordinal_predictor(fit)
  fit$fitted.values[] <- ordinal_probabilities(fit)
  fit$convergence <- as.integer(!best$converged)
  with_covariance(fit, best$covariance, c(names(fit$coefficients), names(fit$zeta)))
}

# clm takes `contrasts` only for a factor that is a term by itself and needs no backticks. So the
# others are set on the data's columns, which would lose them if they had an empty level.
clm_with_contrasts <- function(call) {
  contrasts <- eval(call$contrasts)
  missed <- if (length(contrasts)) intersect(names(contrasts), not_terms_by_themselves(call))
  if (!length(missed)) {
    return(as_called(call))
  }
  data <- as_called(call$data)
  if (!all(missed %in% names(data))) {
    refuse_input(
      "clm takes no `contrasts` for ", quoted(setdiff(missed, names(data))), ", which is computed ",
      "and is only in an interaction. Make it a column of the data."
    )
  }
  call$contrasts <- contrasts[setdiff(names(contrasts), missed)]
  frame <- as_called(replace(call, "method", "model.frame"))
  for (name in missed) {
    values <- factor(data[[name]], levels(factor(frame[[name]])))
    data[[name]] <- structure(values, contrasts = contrasts[[name]])
  }
  call$data <- data
  fit <- as_called(call)
  fit$xlevels[names(Filter(is.logical, frame))] <- NULL
  fit
}

# The variables in the terms of a clm call's formulas whose names are not among the terms' labels.
not_terms_by_themselves <- function(call) {
  formulas <- as.list(call)[intersect(c("formula", "scale", "nominal"), names(call))]
  unlist(lapply(formulas, function(formula) {
    terms <- terms(as_called(formula), data = as_called(call$data))
    variables <- vapply(as.list(attr(terms, "variables"))[-1], deparse1, "")
    in_terms <- if (length(labels(terms))) variables[rowSums(attr(terms, "factors")) > 0]
    setdiff(in_terms, labels(terms))
  }))
}

# clm's warnings of a bad scale are dropped with the rest: the verdict says if it did any harm.
fit_clm <- function(call) {
  attempt <- attempted(clm_with_contrasts(call))
  frame <- attempt$value$model
  is_plain <- !is.null(frame) && attr(attr(frame, "terms"), "intercept") &&
    nlevels(frame[[1]]) > 2 && is.null(model.weights(frame)) && is.null(call$subset) &&
    is.null(attr(frame, "na.action"))
  if (!is_plain) frame <- ordinal_frame(call)
  if (!is.null(attempt$error)) as_attempted(attempt)
  fit <- judged_ordinal(attempt, mend_clm)
  fit$empty <- list(dropped = empty_levels(frame[1]))
  fit
}

mend_clm <- function(fit, best, information) {
  estimable <- !is.na(fit$coefficients)
  cuts <- sum(!is.na(fit$beta)) + seq_along(fit$alpha)
  order <- c(cuts, seq_len(cuts[1] - 1))
  fit$coefficients[estimable] <- best$estimate[order]
  fit$alpha[] <- fit$Theta[] <- best$estimate[cuts]
  if (length(fit$beta)) fit$beta[] <- fit$coefficients[-seq_along(cuts)]
  fit$slopes <- ordinal_slopes(fit)
  fit$logLik <- best$value
  fit$Hessian[] <- information[order, order]
  fit$vcov[] <- best$covariance[order, order]
  fit$gradient[] <- -(information %*% (best$target - best$estimate))[order]
  fit$maxGradient <- max(abs(fit$gradient))
  observed <- as.integer(model.frame(fit)[[1]])
  fit$fitted.values <- ordinal_probabilities(fit)[cbind(seq_along(observed), observed)]
  fit$convergence$code <- if (best$converged) 0L else -1L
  fit$info$logLik <- formatC(best$value, digits = 2, format = "f")
  fit$info$AIC <- formatC(stats::AIC(fit), digits = 2, format = "f")
  fit$info$max.grad <- formatC(fit$maxGradient, digits = 2, format = "e")
  fit
}

ordinal_events <- function(fit) events_per_slope(rarest_class(fit), count_slopes(fit$slopes))

describe_ordinal <- function(fit, data) {
  note_aliased(fit$slopes)
  note_empty_levels(fit)
  note_fault(fit)
  names <- c(names(which(!is.na(fit$slopes))), names(ordinal_thresholds(fit)))
  is_threshold <- seq_along(names) > count_slopes(fit$slopes)
  note_separation(names, fit$diverging, is_threshold, "Merge sparse levels, or drop the term.")
  note_few_events(ordinal_events(fit), "Use fewer terms, or merge the outcome's rarest level.")
  describe_fit(fit, data)
}

ordinal_facts <- function(fit) {
  link <- ordinal_link(fit)
  others <- list(refits = other_link(link), variants = profile_if_small(fit))
  c(plain_facts(fit), link = link, others)
}

polr_with_link <- function(fit, link) {
  tightly_converged(refit(fit, method = sub("logit", "logistic", link)))
}

clm_with_link <- function(fit, link) tightly_converged(refit(fit, link = link))

polr_model <- list(
  fit = fit_polr, describe = describe_ordinal, coefficients = ordinal_coefficients,
  glance = ordinal_glance, summary = summary_text, inference = ordinal_inference,
  facts = ordinal_facts,
  frame = model.frame, terms = own_terms, equations = one_equation, ready = for_new_data_and_offset,
  augment = ordinal_augment, predict = class_probabilities, link_scale = ordinal_link_scale,
  probabilities = ordinal_probabilities, probability_errors = ordinal_probability_errors,
  weights_mean = as_cases,
  term_tests = car_term_tests, criteria = information_criteria, subsets = refitting_subset_fitter,
  submodel = refitted_submodel, covariance = score_covariance, diverging = found_diverging,
  scores = ordinal_scored, profile = ordinal_profile, grid = polr_grid,
  grid_faults = ordinal_grid_faults, slope_covariance = ordinal_slope_covariance,
  tighten = tight_by_scores, mend = mend_polr, other = polr_with_link,
  parameters = ordinal_parameters, means = ordinal_means
)

clm_model <- like(
  polr_model,
  fit = fit_clm, ready = for_new_data, term_tests = clm_term_tests, grid = clm_grid,
  mend = mend_clm, other = clm_with_link
)
