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
      "A negative binomial zero part needs a predictor to tell its theta from its intercept. ",
      'Use zero_dist="binomial".'
    )
  }
}

# pscl is given the model matrices, which changes no number: it takes no contrasts, and garbles a
# term such as (x > 3):z. What its methods need of the formula is then put back.
fit_two_part <- function(call) {
  kind <- two_part_kind(call)
  formula <- eval(call$formula, globalenv())
  with_side <- function(side) as.formula(call("~", formula[[2]], side), globalenv())
  sides <- two_part_sides(formula)
  whole <- with_side(call("+", call("(", sides$count), call("(", sides$zero)))
  frame <- frame_of_call(call, whole, drop.unused.levels = TRUE)
  terms <- lapply(sides, function(side) terms(with_side(side), data = eval(call$data, globalenv())))
  equations <- lapply(terms, new_equation, frame, eval(call$contrasts))
  require_two_parts(kind, frame, equations)
  attempt <- attempted(eval(call_on_columns(call, frame, equations), globalenv()))
  if (!repairing()) as_attempted(attempt)
  delayedAssign("rescaled", two_part_rescaled(call, frame, equations))
  fit <- attempt$value %||% rescaled
  problem <- two_part_problem(kind, frame, equations, function() two_part_estimates(rescaled))
  verdict <- judge_answer(problem, list(
    estimate = two_part_estimates(fit),
    std_error = c(std_errors_or_na(fit), fit$SE.logtheta),
    failure = attempt$failure
  ))
  fit$formula <- formula
  fit <- with_two_part_terms(fit, frame, terms, equations)
  if (repairing() && !is.null(verdict$fault)) fit <- mend_two_part(fit, verdict$best, equations)
  with_verdict(fit, verdict)
}

two_part_estimates <- function(fit) {
  unname(c(unlist(fit$coefficients), if (length(fit$theta)) log(fit$theta)))
}

# pscl's fit on whitened columns, with the coefficients turned back.
two_part_rescaled <- function(call, frame, equations) {
  whites <- lapply(equations, function(equation) orthogonal_basis(equation$x))
  for (part in names(whites)) {
    equations[[part]]$x <- equations[[part]]$x %*% whites[[part]]
    colnames(equations[[part]]$x) <- seq_len(ncol(whites[[part]]))
  }
  attempt <- attempted(eval(call_on_columns(call, frame, equations), globalenv()))
  if (!is.null(attempt$failure)) {
    refuse(
      "The fit ", attempt$failure, ", even on rescaled predictors. Look for an extreme count or ",
      "an offset that is not logged, or simplify the zero equation."
    )
  }
  fit <- attempt$value
  fit$coefficients <- Map(function(white, b) drop(white %*% b), whites, fit$coefficients)
  fit
}

with_two_part_terms <- function(fit, frame, terms, equations) {
  names <- lapply(equations, function(equation) colnames(equation$x))
  fit$coefficients <- Map(stats::setNames, fit$coefficients, names)
  dimnames(fit$vcov) <- rep(list(c(paste0("count_", names$count), paste0("zero_", names$zero))), 2)
  fit$terms <- list(count = terms$count, zero = equations$zero$terms, full = attr(frame, "terms"))
  fit$levels <- stats::.getXlevels(attr(frame, "terms"), frame)
  fit$contrasts <- lapply(equations, function(equation) attr(equation$x, "contrasts"))
  fit$model <- frame
  fit$nobs <- fit$n
  fit
}

two_part_terms <- function(fit) fit$terms$full

two_part_equations <- function(fit, frame = fit$model, recode = identity) {
  lapply(c(count = "count", zero = "zero"), function(part) {
    new_equation(fit$terms[[part]], frame, recode(fit$contrasts[[part]]))
  })
}

two_part_ready <- function(fit, data, newdata) {
  whole <- list(terms = fit$terms$full, xlevels = fit$levels, model = fit$model)
  whole <- for_new_data(whole, data, newdata)
  fit$terms$full <- whole$terms
  fit$levels <- whole$xlevels
  fit
}

mend_two_part <- function(fit, best, equations = two_part_equations(fit), ...) {
  own <- seq_len(nrow(fit$vcov))
  fit$coefficients <- utils::relist(best$estimate[own], fit$coefficients)
  fit$vcov[] <- best$covariance[own, own]
  if (length(fit$theta)) {
    fit$theta[] <- exp(best$estimate[-own])
    fit$SE.logtheta[] <- best$std_error[-own]
  }
  fit$loglik <- best$value
  fit$converged <- best$converged
  fit$fitted.values[] <- two_part_means(fit, equations)$response
  fit$residuals[] <- sqrt(frame_weights(fit$model)) * (fit$y - fit$fitted.values)
  fit
}

# The theta of a part's counts; Inf makes the negative binomial a Poisson.
two_part_theta <- function(fit, part) {
  is_hurdle <- inherits(fit, "hurdle")
  switch(if (is_hurdle) fit$dist[[part]] else fit$dist,
    poisson = Inf,
    geometric = 1,
    negbin = if (is_hurdle) fit$theta[[part]] else fit$theta
  )
}

# `zero` is the probability that the zero equation models, and `scaling` turns the count
# distribution's probability of a positive count into the model's.
two_part_means <- function(fit, equations = two_part_equations(fit)) {
  eta <- Map(
    function(equation, b) drop(equation$x %*% b) + (equation$offset %||% 0),
    equations, fit$coefficients
  )
  positive <- function(part) {
    -expm1(dnbinom(0, size = two_part_theta(fit, part), mu = exp(eta[[part]]), log = TRUE))
  }
  zero <- if (is.null(fit$linkinv)) positive("zero") else fit$linkinv(eta$zero)
  is_hurdle <- inherits(fit, "hurdle")
  scaling <- if (is_hurdle) zero / positive("count") else 1 - zero
  list(
    link = eta$count,
    count = exp(eta$count),
    zero = zero,
    scaling = scaling,
    response = scaling * exp(eta$count),
    none = if (is_hurdle) 1 - zero else 1 - scaling * positive("count")
  )
}

two_part_events <- function(fit) {
  slopes <- sum(vapply(fit$coefficients, count_slopes, 0))
  events_per_slope(sum(frame_weights(fit$model) * fit$y), slopes)
}

describe_two_part <- function(fit, data) {
  note_fault(fit)
  own <- seq_len(nrow(fit$vcov))
  if (any(fit$diverging[own])) {
    doubt(
      "separation",
      "There is no finite estimate for ", quoted(rownames(fit$vcov)[fit$diverging[own]]),
      ": the likelihood keeps rising as it grows, under separation or where the count equation ",
      "explains the zeros by itself. Such an estimate, its standard error and its p-value only ",
      "show where the fit stopped. Drop the term, or use a model with one equation."
    )
  }
  if (any(fit$diverging[-own])) {
    doubt(
      "theta",
      "theta has no finite positive estimate, and only shows where the fit stopped. If it is ",
      'huge, the counts are not overdispersed: use dist="poisson". If it is near zero, use ',
      'dist="geometric".'
    )
  }
  note_few_events(two_part_events(fit))
  note_unlogged_offsets(fit$terms$count, fit$model, fit$model[[1]])
  contrasts <- c(fit$contrasts$count, fit$contrasts$zero)
  describe_fit(fit, data, fit$levels, contrasts[!duplicated(names(contrasts))])
}

two_part_facts <- function(fit) {
  is_hurdle <- inherits(fit, "hurdle")
  c(plain_facts(fit), list(
    theta = unname(fit$theta[1]),
    refits = if (is_hurdle && fit$dist$zero == "binomial") "censored_zeros",
    variants = if (!is_hurdle) "separate_parts"
  ))
}

with_censored_zeros <- function(fit, name) tightly_converged(refit(fit, zero.dist = "poisson"))

two_part_model <- list(
  fit = fit_two_part, describe = describe_two_part, coefficients = two_part_coefficients,
  glance = two_part_glance, summary = summary_text, inference = two_part_inference,
  facts = two_part_facts,
  frame = model.frame, terms = two_part_terms, equations = two_part_equations,
  ready = two_part_ready, augment = two_part_augment, predict = two_part_predict,
  weights_mean = as_cases,
  term_tests = refitted_term_tests, criteria = two_part_criteria, subsets = two_part_subset_fitter,
  submodel = refitted_submodel, covariance = score_covariance, diverging = found_diverging,
  scores = two_part_scored, grid = two_part_grid, grid_rows = two_part_grid_rows,
  grid_check = with_two_part_check, slope_covariance = two_part_slope_covariance,
  frequencies = two_part_count_frequencies, zeros = two_part_excess_zeros,
  tighten = tight_by_scores, mend = mend_two_part, other = with_censored_zeros,
  parameters = two_part_parameters, means = two_part_response, with_ancillary = with_thetas
)
