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
      "takes one column for two levels, and otherwise one for each, as in offset(cbind(0, a, b))."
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

multinom_problem <- function(fit, equation = equation_of(fit)) {
  used <- fit$weights > 0
  weights <- fit$weights[used]
  classes <- nlevels(fit$frame[[1]])
  observed <- diag(classes)[as.integer(fit$frame[[1]])[used], , drop = FALSE]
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
    at = at, basis = diag(classes - 1) %x% white, estimate = fit$estimate,
    reach = rep(column_reach(x), classes - 1),
    start = function() numeric(ncol(x) * (classes - 1)),
    constraints = function() do.call(rbind, lapply(seq_len(classes), against))
  )
}

fit_multinom <- function(call) {
  found <- multinom_by_nnet(call)
  problem <- multinom_problem(found$fit, found$equation)
  judged_fit(found$fit, problem, mend_multinom, unsound = found$unsound)
}

quick_multinom <- function(call) {
  found <- multinom_by_nnet(call, iterates = FALSE)
  at_quick_maximum(found$fit, function(fit) multinom_problem(fit, found$equation), mend_multinom)
}

fit_multinom_fast <- function(call) quickly(quick_multinom(call), fit_multinom(call))

# The `fit`, its `equation`, and whatever makes it `unsound`.
multinom_by_nnet <- function(call, iterates = TRUE) {
  frame <- frame_with_classes(call, 2)
  kept <- droplevels(frame)
  equation <- new_equation(attr(frame, "terms"), kept, eval(call$contrasts))
  # multinom would split an effect among aliased terms, and report each part as an estimate.
  require_estimable(equation$x[frame_weights(frame) > 0, , drop = FALSE], "multinom", FALSE)
  classes <- nlevels(kept[[1]])
  # This refuses an offset of the wrong shape before nnet stops at it.
  multinom_offsets(equation, classes)
  empty <- list(dropped = empty_levels(frame[1]), kept = empty_levels(frame[-1]))
  unsound <- if (length(empty$kept) && !repairing()) "has coefficients for a level that no row has"
  x <- if (length(unsound)) frame_matrix(frame, eval(call$contrasts)) else equation$x
  # nnet stops at 1,000 weights unless it is told otherwise.
  roomy <- replace(call, "MaxNWts", (1 + ncol(x) + classes) * classes)
  if (!iterates) roomy$maxit <- 0
  native <- without_warning("empty$", fit_with_ready_factors(roomy, frame))
  native$model[[1]] <- kept[[1]]
  native$call <- call
  if (iterates) native <- with_multinom_hessian(native, x)
  estimate <- stats::setNames(as.vector(t(coef(native))), multinom_parameter_names(native))
  size <- length(estimate)
  covariance <- if (iterates) covariance_or_na(native, size) else diag(NA_real_, size)
  dimnames(covariance) <- rep(list(names(estimate)), 2)
  fit <- fit_like_lm(native, covariance, Inf, estimate = estimate, weights_mean = "cases")
  fit$own <- empty
  list(fit = fit, equation = equation, unsound = unsound)
}

# What Hess = TRUE stores, without its loop over the rows.
with_multinom_hessian <- function(native, x = frame_matrix(native$model, native$contrasts)) {
  probabilities <- native$fitted.values
  if (ncol(probabilities) == 1) probabilities <- cbind(1 - probabilities, probabilities)
  native$Hessian <- multinom_information(x, as.vector(native$weights), probabilities)
  dimnames(native$Hessian) <- rep(list(multinom_parameter_names(native)), 2)
  native
}

multinom_parameter_names <- function(native) {
  if (length(native$lev) == 2) native$vcoefnames else multinom_names(native)
}

multinom_names <- function(native) {
  paste(rep(native$lev[-1], each = length(native$vcoefnames)), native$vcoefnames, sep = ":")
}

mend_multinom <- function(fit, best) {
  native <- fit$native
  # nnet's own rank, at a looser tolerance, can miss a column that is far from zero.
  native$rank <- length(native$vcoefnames)
  native$edf <- length(best$estimate)
  # nnet keeps, for each output, a bias, the coefficients and the offsets' fixed weights.
  outputs <- native$n[3]
  weights <- matrix(native$wts, ncol = outputs)
  weights[1 + seq_len(native$rank), if (outputs == 1) 1 else -1] <- best$estimate
  native$wts <- as.vector(weights)
  native$value <- -best$value
  native$deviance <- -2 * best$value
  native$AIC <- native$deviance + 2 * native$edf
  observed <- native$fitted.values + native$residuals
  native$fitted.values[] <- multinom_probabilities(fit)[, if (outputs == 1) 2 else TRUE]
  native$residuals <- observed - native$fitted.values
  native$convergence <- as.integer(!best$converged)
  with_covariance(native, best$covariance, names(fit$estimate))
}

is_multinom_slope <- function(fit) {
  rep_len(fit$native$vcoefnames != "(Intercept)", length(fit$estimate))
}

describe_multinom <- function(fit, data) {
  described <- describe_categorical(fit, data, multinom_names(fit$native), !is_multinom_slope(fit))
  outcome <- fit$terms[[2]]
  # An outcome that is an expression stands inside as_classes().
  name <- deparse1(if (is.call(outcome)) outcome[[2]] else outcome)
  described$references[[name]] <- classes_of(fit)[1]
  described
}

multinom_coefficients <- function(fit, level) multinom_table(fit$native, level)

multinom_table <- function(native, level) {
  terms <- native$vcoefnames
  estimate <- stats::setNames(as.vector(t(coef(native))), rep(terms, length(native$lev) - 1))
  table <- wald_table(estimate, root_or_nan(diag(covariance_or_na(native))), level)
  new_table(response = rep(native$lev[-1], each = length(terms)), table)
}

multinom_glance <- function(fit, data) categorical_glance(fit, data, sum(is_multinom_slope(fit)))

# Against the reference class. predict.multinom() cannot take an offset.
multinom_logits <- function(fit, equation) {
  logits <- multinom_offsets(equation, length(classes_of(fit))) +
    cbind(0, equation$x %*% matrix(fit$estimate, ncol(equation$x)))
  `colnames<-`(logits - logits[, 1], classes_of(fit))
}

multinom_means <- function(fit, newdata) {
  equation <- equation_of(fit, frame_to_predict(fit, newdata))
  classes <- classes_of(fit)
  offsets <- multinom_offsets(equation, length(classes))
  shares_of <- function(eta, ...) {
    `colnames<-`(exp(log_softmax(offsets + cbind(0, do.call(cbind, eta)))), classes)
  }
  slopes_of <- function(eta) {
    shares <- shares_of(eta)
    lapply(seq_along(eta) + 1, function(class) shares * ((col(shares) == class) - shares[, class]))
  }
  through_predictors(rep(list(equation["x"]), length(classes) - 1), shares_of, slopes_of)
}

multinom_probabilities <- function(fit, frame = fit$frame) {
  exp(log_softmax(multinom_logits(fit, equation_of(fit, frame))))
}

multinom_predict <- function(fit, data, newdata = NULL, level, scale = "response") {
  equation <- equation_of(fit, frame_to_predict(fit, newdata))
  logits <- multinom_logits(fit, equation)
  classes <- classes_of(fit)
  if (scale == "response") {
    values <- exp(log_softmax(logits))
    errors <- multinom_probability_errors(values, equation$x, fit$covariance)
    return(predictions_on_all_rows(fit, data, newdata, values, errors, "logit", level, classes))
  }
  errors <- do.call(cbind, lapply(seq_along(classes)[-1], function(class) {
    own <- multinom_block(class, equation$x)
    delta_errors(equation$x, fit$covariance[own, own, drop = FALSE])
  }))
  values <- logits[, -1, drop = FALSE]
  predictions_on_all_rows(fit, data, newdata, values, errors, "identity", level, classes[-1])
}

multinom_probability_errors <- function(probabilities, x, covariance) {
  classes <- seq_len(ncol(probabilities))
  # Every class's log-probability has this gradient, plus x in its own block.
  shared <- do.call(cbind, lapply(classes[-1], function(k) -probabilities[, k] * x))
  shared_product <- shared %*% covariance
  probabilities * do.call(cbind, lapply(classes, function(class) {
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

multinom_sandwich <- function(fit, ...) score_covariance(fit, multinom_problem(fit), ...)

multinom_subset_fitter <- function(fit, plan) {
  refitting_subset_fitter(fit, plan, sum(fit$weights), df = NULL)
}

multinom_grid_arguments <- function(fit, data, taken, ...) {
  if (!is.null(model.offset(fit$frame))) {
    refuse_input("emmeans cannot take a multinomial fit with an offset. Use predict.")
  }
  c(native_grid_arguments(fit, data), weights_argument(fit, taken))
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

tight_multinom <- function(fit) {
  at_maximum(fit, nearest_maximum(multinom_problem(fit), fit$estimate), mend_multinom)
}

# scikit-learn's default penalty is half the squared coefficients. It has an equation for every
# class, and the penalty makes them sum to zero.
with_multinom_ridge <- function(fit, name, level) {
  others <- length(classes_of(fit)) - 1
  between <- diag(others) - (others > 1) / (others + 1)
  is_slope <- fit$native$vcoefnames != "(Intercept)"
  penalty <- between %x% diag(as.numeric(is_slope), length(is_slope))
  list(estimate = ridge_estimates(multinom_problem(fit), penalty))
}

multinom_reference <- like(
  plain_reference,
  facts = multinom_facts, tighten = tight_multinom, variant = with_multinom_ridge
)

multinom_model <- like(
  linear_model,
  fit = fit_multinom, describe = describe_multinom, coefficients = multinom_coefficients,
  glance = multinom_glance, augment = categorical_augment, predict = multinom_predict,
  probabilities = multinom_probabilities, means = multinom_means, term_tests = car_term_tests,
  criteria = categorical_criteria, subsets = multinom_subset_fitter, sandwich = multinom_sandwich,
  grid = list(arguments = multinom_grid_arguments, faults = multinom_grid_faults),
  inflation = column_covariance, diverging = found_diverging, reference = multinom_reference
)

fast_multinom_model <- like(multinom_model, fit = fit_multinom_fast)
