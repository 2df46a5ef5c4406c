# Multinomial logistic regression, through nnet::multinom. The first class is the reference.

# A column for each class. With two classes, multinom takes one offset, for the second.
multinom_offsets <- function(equation, classes) {
  offset <- equation$offset
  if (is.null(offset)) {
    return(matrix(0, nrow(equation$x), classes))
  }
  if (NCOL(offset) != if (classes == 2) 1 else classes) {
    refuse_formula(
      "The offset has ", NCOL(offset), " columns for ", classes, " levels. A multinomial model ",
      "takes one for two levels, and else one a level, as in offset(cbind(0, a, b))."
    )
  }
  if (classes == 2) cbind(0, offset) else offset
}

log_softmax <- function(logits) {
  logits <- logits - logits[cbind(seq_len(nrow(logits)), max.col(logits, "first"))]
  logits - log(rowSums(exp(logits)))
}

# Where the coefficients of a class stand among all; the reference has none.
multinom_block <- function(class, x) {
  if (class > 1) (class - 2) * ncol(x) + seq_len(ncol(x)) else integer()
}

# The information of the coefficients, class after class.
multinom_information <- function(x, weights, probabilities) {
  others <- seq_len(ncol(probabilities))[-1]
  block <- function(class) multinom_block(class, x)
  information <- diag(ncol(x) * length(others))
  for (j in others) {
    for (k in others[others >= j]) {
      part <- crossprod(x, weights * probabilities[, j] * ((j == k) - probabilities[, k]) * x)
      information[block(j), block(k)] <- information[block(k), block(j)] <- part
    }
  }
  information
}

multinom_problem <- function(frame, equation) {
  weights <- frame_weights(frame)
  used <- weights > 0
  weights <- weights[used]
  classes <- nlevels(frame[[1]])
  observed <- diag(classes)[as.integer(frame[[1]])[used], , drop = FALSE]
  offsets <- multinom_offsets(equation, classes)[used, , drop = FALSE]
  white <- orthogonal_basis(equation$x[used, , drop = FALSE])
  x <- equation$x[used, , drop = FALSE] %*% white
  at <- function(point) {
    log_p <- log_softmax(offsets + cbind(0, x %*% matrix(point, ncol(x))))
    probabilities <- exp(log_p)
    list(
      value = sum(weights * observed * log_p),
      gradient = as.vector(crossprod(x, weights * (observed - probabilities)[, -1])),
      scores = function() {
        do.call(cbind, lapply(2:classes, function(k) weights * (observed - probabilities)[, k] * x))
      },
      information = multinom_information(x, weights, probabilities)
    )
  }
  # For each row and each other class, the row's own logit less that class's.
  against <- function(class) {
    rows <- observed[, class] == 0
    signs <- observed[rows, , drop = FALSE]
    signs[, class] <- -1
    do.call(cbind, lapply(2:classes, function(k) signs[, k] * x[rows, , drop = FALSE]))
  }
  list(
    at = at,
    basis = diag(classes - 1) %x% white,
    reach = rep(column_reach(x), classes - 1),
    start = function() numeric(ncol(x) * (classes - 1)),
    constraints = function() do.call(rbind, lapply(seq_len(classes), against))
  )
}

fit_multinom <- function(call) {
  frame <- frame_with_classes(call, 2)
  kept <- droplevels(frame)
  equation <- new_equation(attr(frame, "terms"), kept, eval(call$contrasts))
  # multinom would share an effect out among aliased terms, and report each part as an estimate.
  require_estimable(equation$x[frame_weights(frame) > 0, , drop = FALSE], "multinom", FALSE)
  problem <- multinom_problem(kept, equation)
  # nnet stops at 1,000 weights unless it is told otherwise.
  classes <- nlevels(kept[[1]])
  empty <- list(dropped = empty_levels(frame[1]), kept = empty_levels(frame[-1]))
  is_unsound <- length(empty$kept) && !repairing()
  x <- if (is_unsound) frame_matrix(frame, eval(call$contrasts)) else equation$x
  call$MaxNWts <- (1 + ncol(x) + classes) * classes
  fit <- without_warning("empty$", fit_with_ready_factors(call, frame))
  fit$model[[1]] <- kept[[1]]
  fit <- with_multinom_hessian(fit, x)
  answer <- list(estimate = as.vector(t(coef(fit))), std_error = std_errors_or_na(fit))
  verdict <- if (is_unsound) {
    unsound_verdict("has coefficients for a level that no row has", length(answer$estimate))
  } else {
    judge_answer(problem, answer)
  }
  if (repairing() && !is.null(verdict$fault)) fit <- mend_multinom(fit, verdict$best, x)
  fit$converged <- verdict$converged && (repairing() || is.null(verdict$fault))
  fit$empty <- empty
  with_verdict(fit, verdict)
}

# What Hess = TRUE stores, without its loop over the rows.
with_multinom_hessian <- function(fit, x = model.matrix(fit$terms, fit$model, fit$contrasts)) {
  probabilities <- fit$fitted.values
  if (ncol(probabilities) == 1) probabilities <- cbind(1 - probabilities, probabilities)
  fit$Hessian <- multinom_information(x, as.vector(fit$weights), probabilities)
  names <- if (length(fit$lev) == 2) colnames(x) else multinom_names(fit)
  dimnames(fit$Hessian) <- list(names, names)
  fit
}

multinom_names <- function(fit) {
  paste(rep(fit$lev[-1], each = length(fit$vcoefnames)), fit$vcoefnames, sep = ":")
}

mend_multinom <- function(fit, best, x = equation_of(fit)$x, ...) {
  # nnet keeps, for each output, a bias, the coefficients and the offsets' fixed weights.
  outputs <- fit$n[3]
  weights <- matrix(fit$wts, ncol = outputs)
  weights[1 + seq_len(ncol(x)), if (outputs == 1) 1 else -1] <- best$estimate
  fit$wts <- as.vector(weights)
  fit$value <- -best$value
  fit$deviance <- -2 * best$value
  # nnet's own rank, at a looser tolerance, can miss a column that is far from zero.
  fit$rank <- ncol(x)
  fit$edf <- length(best$estimate)
  fit$AIC <- fit$deviance + 2 * fit$edf
  observed <- fit$fitted.values + fit$residuals
  fit$fitted.values[] <- multinom_probabilities(fit)[, if (outputs == 1) 2 else TRUE]
  fit$residuals <- observed - fit$fitted.values
  fit$convergence <- as.integer(!best$converged)
  with_covariance(fit, best$covariance, rownames(fit$Hessian))
}

multinom_slopes <- function(fit) sum(fit$vcoefnames != "(Intercept)") * (length(fit$lev) - 1)

describe_multinom <- function(fit, data) {
  note_empty_levels(fit)
  note_fault(fit)
  is_intercept <- rep(fit$vcoefnames == "(Intercept)", length(fit$lev) - 1)
  remedy <- "Merge sparse levels, or drop the term."
  note_separation(multinom_names(fit), fit$diverging, is_intercept, remedy)
  note_few_events(
    events_per_slope(rarest_class(fit), multinom_slopes(fit)),
    "Use fewer terms, or merge the outcome's rarest level."
  )
  described <- describe_fit(fit, data)
  outcome <- fit$terms[[2]]
  # An outcome that is an expression stands inside as_classes().
  described$references[[deparse1(if (is.call(outcome)) outcome[[2]] else outcome)]] <- fit$lev[1]
  described
}

multinom_coefficients <- function(fit, level) {
  estimate <- stats::setNames(as.vector(t(coef(fit))), rep(fit$vcoefnames, length(fit$lev) - 1))
  response <- rep(fit$lev[-1], each = length(fit$vcoefnames))
  table <- wald_table(estimate, std_errors_or_na(fit), level)
  new_table(response = response, table)
}

multinom_scored <- function(fit) {
  problem <- multinom_problem(model.frame(fit), equation_of(fit))
  list(problem = problem, estimate = as.vector(t(coef(fit))))
}

multinom_glance <- function(fit, data) categorical_glance(fit, data, multinom_slopes(fit))

# Against the reference class. predict.multinom() cannot take an offset.
multinom_logits <- function(fit, frame) {
  equation <- equation_of(fit, frame)
  logits <- multinom_offsets(equation, length(fit$lev)) +
    cbind(0, equation$x %*% t(rbind(coef(fit))))
  logits - logits[, 1]
}

multinom_probabilities <- function(fit, frame = model.frame(fit)) {
  exp(log_softmax(multinom_logits(fit, frame)))
}

multinom_probability_errors <- function(fit, frame) {
  x <- equation_of(fit, frame)$x
  covariance <- covariance_or_na(fit, length(coef(fit)))
  probabilities <- multinom_probabilities(fit, frame)
  # Every class's log-probability has this gradient, plus x in its own block.
  shared <- do.call(cbind, lapply(seq_along(fit$lev)[-1], function(k) -probabilities[, k] * x))
  shared_product <- shared %*% covariance
  probabilities * do.call(cbind, lapply(seq_along(fit$lev), function(class) {
    own <- multinom_block(class, x)
    gradient <- shared
    product <- shared_product
    if (length(own)) {
      gradient[, own] <- gradient[, own] + x
      product <- product + x %*% covariance[own, , drop = FALSE]
    }
    root_or_nan(rowSums(product * gradient))
  }))
}

multinom_link_scale <- function(fit, data, newdata = NULL, level) {
  frame <- frame_to_predict(fit, newdata)
  x <- equation_of(fit, frame)$x
  covariance <- covariance_or_na(fit, length(coef(fit)))
  errors <- do.call(cbind, lapply(seq_along(fit$lev)[-1], function(class) {
    own <- multinom_block(class, x)
    delta_errors(x, covariance[own, own, drop = FALSE])
  }))
  logits <- on_all_rows(multinom_logits(fit, frame)[, -1, drop = FALSE], fit, data, newdata)
  errors <- on_all_rows(errors, fit, data, newdata)
  predictions_with_limits(logits, errors, "identity", level, fit$lev[-1])
}

multinom_augment <- function(fit, data) categorical_augment(fit, data, multinom_probabilities(fit))

# nnet has no nobs() method.
multinom_criteria <- function(fit) information_criteria(fit, sum(fit$weights))

multinom_subset_fitter <- function(fit, plan) {
  refitting_subset_fitter(fit, plan, sum(fit$weights), df = NULL)
}

multinom_grid <- function(fit, data, taken, ...) {
  if (!is.null(model.offset(fit$model))) {
    refuse_input("emmeans cannot take a multinomial fit with an offset. Use predict.")
  }
  c(plain_grid(fit, data), weights_argument(fit, taken))
}

multinom_grid_faults <- function(fit, at, ...) {
  if (any(names(at) %in% coerced_columns(fit))) {
    repair_note(
      "emmeans-paired-rows",
      "emmeans pairs the wrong rows of a multinomial fit where `at` keeps some levels of factor()."
    )
  }
}

multinom_facts <- function(fit) list(class = "multinom", variants = "default_penalty")

multinom_parameters <- function(fit, covariance = covariance_or_na(fit, length(coef(fit)))) {
  names <- if (length(fit$lev) == 2) fit$vcoefnames else multinom_names(fit)
  named_parameters(stats::setNames(as.vector(t(coef(fit))), names), covariance)
}

multinom_means <- function(fit, newdata) {
  equation <- equation_of(fit, frame_to_predict(fit, newdata))
  offsets <- multinom_offsets(equation, length(fit$lev))
  function(values) {
    logits <- offsets + cbind(0, equation$x %*% matrix(values, ncol(equation$x)))
    `colnames<-`(exp(log_softmax(logits)), fit$lev)
  }
}

multinom_model <- list(
  fit = fit_multinom, describe = describe_multinom, coefficients = multinom_coefficients,
  glance = multinom_glance, summary = summary_text, facts = multinom_facts,
  frame = model.frame, terms = own_terms, equations = one_equation, ready = for_new_data,
  augment = multinom_augment, predict = class_probabilities, link_scale = multinom_link_scale,
  probabilities = multinom_probabilities, probability_errors = multinom_probability_errors,
  weights_mean = as_cases,
  term_tests = car_term_tests, criteria = multinom_criteria, subsets = multinom_subset_fitter,
  submodel = refitted_submodel, covariance = score_covariance, diverging = found_diverging,
  scores = multinom_scored, grid = multinom_grid, grid_faults = multinom_grid_faults,
  slope_covariance = column_covariance, tighten = tight_by_scores, mend = mend_multinom,
  parameters = multinom_parameters, means = multinom_means
)
