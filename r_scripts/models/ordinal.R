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

# Its covariance is of the estimable slopes and then the thresholds. The package's object shows
# the user's `call`, whatever it was given in its place.
ordinal_fit <- function(native, call, estimate, covariance, link) {
  native$call <- call
  family <- list(family = "ordinal", link = link)
  fit_like_lm(native, covariance, Inf, estimate = estimate, family = family, weights_mean = "cases")
}

# polr leaves an aliased coefficient out.
polr_fit <- function(native, call, x = frame_matrix(native$model, native$contrasts)) {
  names <- colnames(x)[-1]
  slopes <- stats::setNames(as.numeric(coef(native)[match(names, names(coef(native)))]), names)
  size <- length(c(coef(native), native$zeta))
  # Without a Hessian, vcov() would fit the model again.
  covariance <- if (length(native$Hessian)) covariance_or_na(native, size) else diag(NA_real_, size)
  dimnames(covariance) <- rep(list(names(c(coef(native), native$zeta))), 2)
  link <- sub("logistic", "logit", native$method)
  ordinal_fit(native, call, c(slopes, native$zeta), covariance, link)
}

# The slopes of any scale equation come before the thresholds.
clm_fit <- function(native, call) {
  scale <- stats::setNames(as.numeric(native$zeta), sprintf("scale_%s", names(native$zeta)))
  estimate <- c(native$beta, scale, native$alpha)
  ordinal_fit(native, call, estimate, clm_covariance(native), native$link)
}

# clm has its thresholds first.
clm_order <- function(native) {
  cuts <- seq_len(sum(!is.na(native$alpha)))
  c(seq_len(sum(!is.na(coef(native))))[-cuts], cuts)
}

clm_covariance <- function(native) {
  order <- clm_order(native)
  (native$vcov %||% diag(NaN, length(order)))[order, order]
}

# The probability between two thresholds, from the tail in which it does not cancel.
between_cuts <- function(distribution, low, high, below_low = exp(distribution$log_tail(low)),
                         below_high = exp(distribution$log_tail(high))) {
  probability <- below_high - below_low
  far <- which(low > 3)
  probability[far] <- exp(distribution$log_tail(low[far], upper = TRUE)) -
    exp(distribution$log_tail(high[far], upper = TRUE))
  probability
}

# `cuts` has a column for each threshold, and the result has one for each class.
class_shares <- function(link, cuts) {
  distribution <- link_distribution(link)
  below <- exp(distribution$log_tail(cuts))
  between_cuts(distribution, cbind(-Inf, cuts), cbind(cuts, Inf), cbind(0, below), cbind(below, 1))
}

ordinal_problem <- function(fit, equation = equation_of(fit)) {
  used <- fit$weights > 0
  weights <- fit$weights[used]
  y <- as.integer(fit$frame[[1]])[used]
  offset <- equation$offset[used] %||% 0
  x <- equation$x[used, c(TRUE, !is.na(ordinal_slopes(fit))), drop = FALSE]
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
  distribution <- link_distribution(fit$family$link)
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
    at = at, basis = basis, estimate = fit$estimate[!is.na(fit$estimate)],
    reach = c(column_reach(x), rep(1, length(cuts))),
    start = function() {
      shares <- cumsum(rowsum(weights, y))[seq_along(cuts)] / sum(weights)
      c(numeric(ncol(x)), qlogis(shares) / 2 + mean(offset))
    },
    constraints = function() rbind(above[!top, , drop = FALSE], -below[!bottom, , drop = FALSE])
  )
}

fit_polr <- function(call) {
  frame <- ordinal_frame(call)
  attempt <- attempted(polr_native(call, frame))
  if (!repairing()) as_attempted(attempt)
  fit <- polr_fit(attempt$value %||% polr_unfitted(call, frame), call)
  fit$own <- list(kept = empty_levels(frame))
  failure <- attempt$failure %||% if (fit$family$link == "cauchit") {
    "cut the Cauchy distribution off at 100, which distorts the likelihood"
  }
  unsound <- if (has_empty_level(fit$frame[[1]])) "has a threshold for a level that no row has"
  errors <- if (call$Hess) root_or_nan(diag(fit$covariance))
  judged_fit(fit, ordinal_problem(fit), mend_polr, failure, unsound, errors)
}

# The Hessian is a third of polr's time.
lean_polr <- function(fit) {
  fit$call$Hess <- FALSE
  fit
}

# The object that polr makes of neutral starting values, for when it finds none of its own.
polr_unfitted <- function(call, frame, x = frame_matrix(droplevels(frame), eval(call$contrasts))) {
  require_estimable(x[frame_weights(frame) > 0, , drop = FALSE], "polr", FALSE)
  classes <- nlevels(droplevels(frame[[1]]))
  call$start <- c(numeric(ncol(x) - 1), qlogis(seq_len(classes - 1) / classes))
  call$control <- list(maxit = 0)
  call$Hess <- FALSE
  polr_native(call, frame)
}

# polr takes a fifth of its time to subtract each row's cumulative probabilities, one row at a time.
polr_native <- function(call, frame) {
  all_rows <- function(cumulative, ...) t(cbind(cumulative, 1) - cbind(0, cumulative))
  call[[1]] <- calling_instead(MASS::polr, apply = all_rows)
  fit_with_ready_factors(call, frame)
}

quick_polr <- function(call) {
  frame <- ordinal_frame(call)
  equation <- new_equation(attr(frame, "terms"), droplevels(frame), eval(call$contrasts))
  fit <- polr_fit(polr_unfitted(call, frame, equation$x), call, equation$x)
  fit$own <- list(kept = empty_levels(frame))
  at_quick_maximum(fit, function(fit) ordinal_problem(fit, equation), mend_polr)
}

fit_polr_fast <- function(call) quickly(quick_polr(call), fit_polr(call))

mend_polr <- function(fit, best) {
  native <- fit$native
  native$coefficients[] <- na.omit(ordinal_slopes(fit))
  native$zeta[] <- ordinal_thresholds(fit)
  native$deviance <- -2 * best$value
  native$lp[] <- eta <- ordinal_predictor(fit)
  native$fitted.values[] <- class_shares(fit$family$link, outer(-eta, native$zeta, `+`))
  native$convergence <- as.integer(!best$converged)
  with_covariance(native, best$covariance, names(na.omit(fit$estimate)))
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
  call$data <- with_contrasts_set(data, frame, contrasts[missed])
  native <- as_called(call)
  native$xlevels[names(Filter(is.logical, frame))] <- NULL
  native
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
  if (!is.null(attempt$error) || !repairing()) as_attempted(attempt)
  fit <- clm_fit(attempt$value, call)
  fit$own <- list(dropped = empty_levels(frame[1]))
  judged_fit(fit, ordinal_problem(fit), mend_clm)
}

mend_clm <- function(fit, best) {
  native <- fit$native
  order <- order(clm_order(native))
  inverse <- solve(best$basis, tol = 0)
  information <- crossprod(inverse, best$information %*% inverse)
  native$coefficients[!is.na(coef(native))] <- best$estimate[order]
  native$alpha[] <- native$Theta[] <- ordinal_thresholds(fit)
  if (length(native$beta)) native$beta[] <- ordinal_slopes(fit)
  native$logLik <- best$value
  native$Hessian[] <- information[order, order]
  native$vcov[] <- best$covariance[order, order]
  native$gradient[] <- -(information %*% (best$target - best$estimate))[order]
  native$maxGradient <- max(abs(native$gradient))
  observed <- as.integer(fit$frame[[1]])
  native$fitted.values <- ordinal_probabilities(fit)[cbind(seq_along(observed), observed)]
  native$convergence$code <- if (best$converged) 0L else -1L
  native$info[c("logLik", "AIC")] <- formatC(c(best$value, AIC(native)), digits = 2, format = "f")
  native$info$max.grad <- formatC(native$maxGradient, digits = 2, format = "e")
  native
}

describe_ordinal <- function(fit, data) {
  warn_aliased(fit$estimate)
  names <- names(na.omit(fit$estimate))
  describe_categorical(fit, data, names, seq_along(names) > count_slopes(ordinal_slopes(fit)))
}

polr_sandwich <- function(fit, ...) score_covariance(fit, ordinal_problem(fit), ...)

clm_sandwich <- function(fit, ...) polr_sandwich(fit, ..., order = clm_order(fit$native))

ordinal_facts <- function(fit) {
  link <- fit$family$link
  class <- intersect(class(fit$native), c("polr", "clm"))
  list(class = class, link = link, refits = other_link(link), variants = profile_if_small(fit))
}

tight_ordinal <- function(fit) {
  mend <- if (inherits(fit$native, "clm")) mend_clm else mend_polr
  at_maximum(fit, nearest_maximum(ordinal_problem(fit), na.omit(fit$estimate)), mend)
}

with_other_link <- function(fit, link) {
  if (inherits(fit$native, "clm")) {
    return(tightly_converged(refit(fit, link = link)))
  }
  tightly_converged(refit(fit, method = sub("logit", "logistic", link)))
}

ordinal_reference <- like(
  plain_reference,
  facts = ordinal_facts, tighten = tight_ordinal, other = with_other_link
)

polr_model <- like(
  linear_model,
  fit = fit_polr, describe = describe_ordinal, coefficients = ordinal_coefficients,
  glance = ordinal_glance, augment = ordinal_augment, ready = for_new_data_and_offset,
  predict = ordinal_predict, probabilities = ordinal_probabilities, means = ordinal_means,
  term_tests = like(car_term_tests, lean = lean_polr),
  subsets = refitting_subset_fitter, sandwich = polr_sandwich,
  profile = ordinal_profile, grid = polr_grid, diverging = found_diverging,
  reference = ordinal_reference
)

fast_polr_model <- like(polr_model, fit = fit_polr_fast)

clm_model <- like(
  polr_model,
  fit = fit_clm, coefficients = clm_coefficients, ready = for_new_data, term_tests = clm_term_tests,
  sandwich = clm_sandwich, grid = clm_grid
)
