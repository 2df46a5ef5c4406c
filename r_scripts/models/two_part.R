# Zero-inflated and hurdle models, through pscl::zeroinfl and pscl::hurdle.

# The right-hand sides of the count and zero parts. With no `|`, both have every term.
two_part_sides <- function(formula) {
  side <- formula[[3]]
  is_split <- is.call(side) && identical(side[[1]], quote(`|`))
  list(count = if (is_split) side[[2]] else side, zero = if (is_split) side[[3]] else side)
}

two_part_kind <- function(call) {
  list(
    hurdle = identical(call[[1]], quote(pscl::hurdle)),
    link = call$link %||% "logit",
    dist = c(count = call[["dist"]] %||% "poisson", zero = call$zero.dist %||% "binomial")
  )
}

require_two_parts <- function(kind, frame, equations) {
  used <- frame_weights(frame) > 0
  positive <- used & frame[[1]] > 0
  if (!any(used & !positive)) {
    refuse(
      "The outcome has no zero in the ", sum(used), " rows used, so the zero equation has ",
      'nothing to model. Use glm() with family="poisson", or glm_nb().'
    )
  }
  if (!any(positive)) refuse("The outcome is zero in every row used. There is nothing to explain.")
  require_estimable(equations$count$x[used, , drop = FALSE], "the count equation", FALSE)
  require_estimable(equations$zero$x[used, , drop = FALSE], "the zero equation", FALSE)
  if (kind$hurdle) {
    require_estimable(equations$count$x[positive, , drop = FALSE], "the positive counts", FALSE)
  }
  if (kind$dist[["zero"]] == "negbin" && all(equations$zero$x == equations$zero$x[1])) {
    refuse_input(
      "A negative binomial zero equation needs a predictor to tell its theta from its intercept. ",
      'Use zero_dist="binomial".'
    )
  }
}

two_part_design <- function(call) {
  formula <- eval(call$formula, globalenv())
  with_side <- function(side) as.formula(call("~", formula[[2]], side), globalenv())
  sides <- two_part_sides(formula)
  whole <- with_side(call("+", call("(", sides$count), call("(", sides$zero)))
  frame <- frame_of_call(call, whole, drop.unused.levels = TRUE)
  terms <- lapply(sides, function(side) terms(with_side(side), data = eval(call$data, globalenv())))
  equations <- lapply(terms, new_equation, frame, eval(call$contrasts))
  require_two_parts(two_part_kind(call), frame, equations)
  list(formula = formula, frame = frame, terms = terms, equations = equations)
}

# pscl is given the model matrices, which changes no number: it takes no contrasts, and garbles a
# term such as (x > 3):z. What its methods need of the formula is then put back.
two_part_fit <- function(native, call, design) {
  equations <- design$equations
  names <- lapply(equations, function(equation) colnames(equation$x))
  native$coefficients <- Map(stats::setNames, native$coefficients, names)
  dimnames(native$vcov) <- rep(list(names(coef(native))), 2)
  full <- attr(design$frame, "terms")
  native$terms <- list(count = design$terms$count, zero = equations$zero$terms, full = full)
  native$levels <- stats::.getXlevels(full, design$frame)
  native$contrasts <- lapply(equations, function(equation) attr(equation$x, "contrasts"))
  native[c("model", "call", "formula")] <- list(design$frame, call, design$formula)
  contrasts <- c(native$contrasts$count, native$contrasts$zero)
  new_fit(
    native, design$frame, full, coef(native), native$vcov, Inf, compared_given = NULL,
    call = call, contrasts = contrasts[!duplicated(names(contrasts))], weights_mean = "cases"
  )
}

fit_two_part <- function(call) {
  design <- two_part_design(call)
  attempt <- attempted(as_called(on_working_columns(call, design$frame, design$equations)$call))
  if (!repairing()) as_attempted(attempt)
  delayedAssign("rescaled", two_part_rescaled(call, design$frame, design$equations))
  fit <- two_part_fit(attempt$value %||% rescaled, call, design)
  problem <- two_part_likelihood(fit, design$equations)
  problem$package_start <- function() solve(problem$basis, two_part_estimates(rescaled), tol = 0)
  errors <- c(root_or_nan(diag(fit$covariance)), fit$native$SE.logtheta)
  fit <- judged_fit(fit, problem, mend_two_part, attempt$failure, errors = errors)
  fit$verdict$converged <- fit$native$converged
  fit
}

# Even with no iteration, pscl would find a start and a Hessian, which take a third of its time.
quick_two_part <- function(call) {
  design <- two_part_design(call)
  staying <- function(par, ...) {
    list(par = par, value = NA, counts = c(0, 0), convergence = 0, hessian = -diag(length(par)))
  }
  unfitted <- on_working_columns(call, design$frame, design$equations)$call
  unfitted[[1]] <- calling_instead(as_called(call[[1]]), optim = staying)
  unfitted$start <- lapply(design$equations, function(equation) numeric(ncol(equation$x)))
  fit <- two_part_fit(as_called(unfitted), call, design)
  mend <- function(fit, best) mend_two_part(fit, best, design$equations)
  fit <- at_quick_maximum(fit, function(fit) two_part_likelihood(fit, design$equations), mend)
  if (length(fit) && (two_part_kind(call)$hurdle || has_clear_zeros(fit, design$equations))) fit
}

# Where the data say little of the structural zeros, a mixture can have a higher maximum elsewhere.
has_clear_zeros <- function(fit, equations) {
  own <- -seq_len(ncol(equations$count$x))
  mean(delta_errors(equations$zero$x, fit$covariance[own, own, drop = FALSE])^2) < 0.5^2
}

fit_two_part_fast <- function(call) quickly(quick_two_part(call), fit_two_part(call))

# The coefficients, and then the log of each theta.
two_part_estimates <- function(native) {
  unname(c(unlist(native$coefficients), if (length(native$theta)) log(native$theta)))
}

# The package's object with such `values` for its estimates. They may leave the thetas out.
with_two_part_estimates <- function(native, values) {
  own <- seq_len(nrow(native$vcov))
  native$coefficients <- utils::relist(values[own], native$coefficients)
  if (length(values[-own])) native$theta[] <- exp(values[-own])
  native
}

# pscl's fit on orthogonalized predictors, with the coefficients transformed back.
two_part_rescaled <- function(call, frame, equations) {
  working <- on_working_columns(call, frame, equations, orthogonal_basis)
  attempt <- attempted(as_called(working$call))
  if (!is.null(attempt$failure)) {
    refuse(
      "The fit ", attempt$failure, ", even on rescaled predictors. Look for an extreme count or ",
      "an offset that is not logged, or simplify the zero equation."
    )
  }
  own <- from_working_columns(working$bases, coef(attempt$value))
  with_two_part_estimates(attempt$value, unname(own$estimate))
}

two_part_equations <- function(fit, frame = fit$frame, recode = identity) {
  lapply(c(count = "count", zero = "zero"), function(part) {
    new_equation(fit$native$terms[[part]], frame, recode(fit$native$contrasts[[part]]))
  })
}

two_part_likelihood <- function(fit, equations = two_part_equations(fit)) {
  problem <- two_part_problem(two_part_kind(fit$call), fit$frame[[1]], fit$weights, equations)
  c(problem, list(estimate = two_part_estimates(fit$native)))
}

mend_two_part <- function(fit, best, equations = two_part_equations(fit)) {
  native <- with_two_part_estimates(fit$native, best$estimate)
  native$vcov[] <- fit$covariance
  if (length(native$theta)) native$SE.logtheta[] <- best$std_error[-seq_along(fit$estimate)]
  native$loglik <- best$value
  native$converged <- best$converged
  native$fitted.values[] <- two_part_means(native, equations)$response
  native$residuals[] <- sqrt(fit$weights) * (native$y - native$fitted.values)
  native
}

# The theta of a part's counts; Inf makes the negative binomial a Poisson.
two_part_theta <- function(native, part) {
  is_hurdle <- inherits(native, "hurdle")
  switch(if (is_hurdle) native$dist[[part]] else native$dist,
    poisson = Inf,
    geometric = 1,
    negbin = if (is_hurdle) native$theta[[part]] else native$theta
  )
}

# `zero` is the probability that the zero equation models, and `scaling` turns the count
# distribution's probability of a positive count into the model's.
two_part_means <- function(native, equations,
                           eta = Map(linear_predictor_of, equations, native$coefficients)) {
  positive <- function(part) {
    -expm1(dnbinom(0, size = two_part_theta(native, part), mu = exp(eta[[part]]), log = TRUE))
  }
  zero <- if (is.null(native$linkinv)) positive("zero") else native$linkinv(eta$zero)
  is_hurdle <- inherits(native, "hurdle")
  counted <- positive("count")
  scaling <- if (is_hurdle) zero / counted else 1 - zero
  list(
    link = eta$count,
    count = exp(eta$count),
    zero = zero,
    scaling = scaling,
    response = scaling * exp(eta$count),
    none = if (is_hurdle) 1 - zero else 1 - scaling * counted
  )
}

two_part_events <- function(fit) {
  slopes <- sum(vapply(fit$native$coefficients, count_slopes, 0))
  events_per_slope(sum(fit$weights * fit$native$y), slopes)
}

describe_two_part <- function(fit, data) {
  warn_fault(fit)
  own <- seq_along(fit$estimate)
  diverging <- found_diverging(fit)
  if (any(diverging[own])) {
    doubt(
      "separation",
      "There is no finite estimate for ", quoted(names(fit$estimate)[diverging[own]]),
      ": the likelihood keeps rising as it grows, under separation or where the count equation ",
      "explains the zeros by itself. Such an estimate, its standard error and its p-value only ",
      "show where the fit stopped. Drop the term, or use a model with one equation."
    )
  }
  if (any(diverging[-own])) {
    doubt(
      "theta",
      "theta has no finite positive estimate, and only shows where the fit stopped. If it is ",
      'huge, the counts are not overdispersed: use dist="poisson". If it is near zero, use ',
      'dist="geometric".'
    )
  }
  warn_few_events(two_part_events(fit))
  warn_unlogged_offsets(fit$native$terms$count, fit$frame, fit$frame[[1]])
  describe_fit(fit, data)
}

two_part_facts <- function(fit) {
  kind <- two_part_kind(fit$call)
  c(plain_facts(fit), list(
    theta = unname(fit$native$theta[1]),
    refits = if (kind$hurdle && kind$dist[["zero"]] == "binomial") "censored_zeros",
    variants = if (!kind$hurdle) "separate_parts"
  ))
}

tight_two_part <- function(fit) {
  best <- nearest_maximum(two_part_likelihood(fit), two_part_estimates(fit$native))
  at_maximum(fit, best, mend_two_part)
}

with_censored_zeros <- function(fit, name) tightly_converged(refit(fit, zero.dist = "poisson"))

# From a Hessian that lacks the block between the count part and the zero part.
with_separate_parts <- function(fit, name, level) {
  part <- rep(1:2, lengths(fit$native$coefficients))
  information <- solve(fit$covariance, tol = 0) * outer(part, part, `==`)
  variant_with_errors(fit, sqrt(diag(solve(information, tol = 0))), level)[-1]
}

two_part_reference <- like(
  plain_reference,
  facts = two_part_facts, tighten = tight_two_part, other = with_censored_zeros,
  variant = with_separate_parts
)

two_part_model <- like(
  linear_model,
  fit = fit_two_part, describe = describe_two_part,
  coefficients = two_part_coefficients, glance = two_part_glance, augment = two_part_augment,
  predict = two_part_predict, equations = two_part_equations, parameters = two_part_parameters,
  means = two_part_response, term_tests = refitted_term_tests, criteria = two_part_criteria,
  subsets = two_part_subset_fitter, sandwich = two_part_sandwich, grid = two_part_grid,
  inflation = two_part_slope_covariance, diverging = found_diverging, counts = two_part_counts,
  reference = two_part_reference
)

fast_two_part_model <- like(two_part_model, fit = fit_two_part_fast)
