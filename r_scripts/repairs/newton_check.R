# Judging an optimizer's answer by the exact derivatives of the likelihood, and repairing it.
#
# A `problem` works on whitened columns, where no unit or origin can spoil the arithmetic:
#   at(point)     the log-likelihood `value`, its `gradient` and the observed `information`
#   basis         the matrix that turns a point into the model's own parameters
#   estimate      the fit's own values of those parameters
#   reach         for each coordinate, the most that a unit of it moves a linear predictor
#   start()       a point that owes nothing to the answer being judged
#   package_start() another, if the package can give one
#   constraints() the rows for `diverging_parameters`, if a linear programme can decide

# NULL where the likelihood cannot be computed.
newton_state <- function(problem, point) {
  state <- if (all(is.finite(point))) suppressWarnings(problem$at(point))
  if (is.null(state) || !all(is.finite(c(state$value, state$gradient, state$information)))) {
    return(NULL)
  }
  spectrum <- eigen(state$information, symmetric = TRUE)
  largest <- max(abs(spectrum$values), 1e-100)
  # Taken as positive, so that the step climbs even where the surface is not concave.
  curvature <- pmax(abs(spectrum$values), 1e-15 * largest)
  root <- spectrum$vectors %*% diag(1 / sqrt(curvature), length(point))
  step <- drop(root %*% crossprod(root, state$gradient))
  covariance <- tcrossprod(problem$basis %*% root)
  list(
    point = point,
    value = state$value,
    information = state$information,
    basis = problem$basis,
    root = root,
    step = step,
    gain = sum(step * state$gradient),
    moves = sum(problem$reach * abs(step)),
    concave = min(spectrum$values) > -1e-9 * largest,
    # Far out on a plateau there is no slope and no curvature, so no step shows that it is one.
    flat = spectrum$vectors[, curvature < 1e-13 * largest, drop = FALSE],
    estimate = drop(problem$basis %*% point),
    target = drop(problem$basis %*% (point + step)),
    covariance = covariance,
    std_error = sqrt(diag(covariance))
  )
}

state_at <- function(problem, estimate) {
  newton_state(problem, solve(problem$basis, estimate, tol = 0))
}

# Newton's method with step halving. It also ends where an estimate only drifts off to infinity.
climb <- function(problem, state, is_done = function(state) FALSE) {
  for (iteration in seq_len(if (is.null(state)) 0 else 300)) {
    step <- state$step * min(1, max(3, norm(state$point, "2") / 2) / norm(state$step, "2"))
    for (halving in 0:30) {
      higher <- newton_state(problem, state$point + step / 2^halving)
      if (!is.null(higher) && higher$value >= state$value - 1e-13 * abs(state$value)) break
      higher <- NULL
    }
    is_last <- is.null(higher) || state$gain < 1e-8
    state <- higher %||% state
    state$converged <- state$gain < 1e-6 && state$concave
    if (is_last || is_done(state)) break
  }
  state
}

# How far an answer is from the maximum: in standard errors, and as a proportion of each.
departures <- function(answer, estimate, std_error, among = TRUE) {
  worst <- function(values) if (anyNA(values[among])) Inf else max(0, abs(values[among]))
  c(
    estimate = worst((answer$estimate - estimate) / std_error),
    std_error = worst(answer$std_error / std_error - 1)
  )
}

is_sound <- function(departure) departure[["estimate"]] <= 0.01 && departure[["std_error"]] <= 0.001

# `answer` has R's `estimate` and `std_error`, or a `failure`. The verdict says which parameters
# are `diverging`; unless the answer is sound it also has the `fault` and the `best` state.
judge_answer <- function(problem, answer) {
  here <- if (is.null(answer$failure)) state_at(problem, answer$estimate)
  is_near <- !is.null(here) && here$concave && here$moves < 0.01 && !length(here$flat)
  # On a flat likelihood even a short step changes the standard errors, so they are taken after it.
  there <- if (is_near) here
  is_rough <- is_near && here$moves >= 1e-4 && length(answer$std_error)
  if (is_rough) there <- newton_state(problem, here$point + here$step)
  if (!is.null(there) && is_sound(departures(answer, there$target, there$std_error))) {
    return(list(diverging = logical(length(here$point)), converged = TRUE))
  }
  # Only a mixture, which no linear programme describes, can have a second and higher maximum.
  best <- highest_state(problem, here, is_unique = is_near || !is.null(problem$constraints))
  diverging <- diverging_at(problem, best)
  verdict <- list(diverging = diverging, converged = best$converged)
  verdict$shortfall <- best$value - (here$value %||% -Inf)
  departure <- if (is.null(answer$failure)) {
    departures(answer, best$estimate, best$std_error, !diverging)
  }
  if (!is.null(departure) && is_sound(departure)) {
    return(verdict)
  }
  fault <- repair_note("maximum-likelihood", answer$failure %||% fault_of(departure))
  c(verdict, list(best = best, fault = fault))
}

highest_state <- function(problem, here, is_unique) {
  best <- climb(problem, here)
  if (is_unique && is_settled(best)) {
    return(best)
  }
  for (start in c(problem$package_start, problem$start)) {
    afresh <- climb(problem, newton_state(problem, start()))
    if (is.null(best) || isTRUE(afresh$value > best$value + 1e-6)) best <- afresh
  }
  if (is.null(best)) {
    refuse("The likelihood cannot be computed. Look for an extreme offset, such as one not logged.")
  }
  best
}

is_settled <- function(state) {
  !is.null(state) && state$converged && state$moves < 0.001 && !length(state$flat)
}

diverging_at <- function(problem, best) {
  if (is_settled(best)) {
    logical(length(best$point))
  } else if (!is.null(problem$constraints)) {
    diverging_parameters(problem$constraints(), problem$basis)
  } else {
    # A step that gains nothing and still moves a linear predictor runs along a ridge.
    is_ridge <- best$gain < 1e-6 && best$moves > 0.01
    ridges <- if (is_ridge) cbind(best$flat, best$step / norm(best$step, "2")) else best$flat
    moved_by(ridges, problem$basis, 1e-3)
  }
}

fault_of <- function(departure) {
  faults <- c(
    if (departure[["estimate"]] > 0.01) {
      sprintf("stopped %.2g standard errors short of the maximum", departure[["estimate"]])
    },
    if (is.infinite(departure[["std_error"]])) {
      "left standard errors missing"
    } else if (departure[["std_error"]] > 0.001) {
      sprintf("gave standard errors that are off by up to %.3g%%", 100 * departure[["std_error"]])
    }
  )
  paste(faults, collapse = " and ")
}

# The fit with its `verdict`, and at the maximum unless its package's answer was sound. `errors` are
# the standard errors of all parameters, or NULL if they are not wanted. An answer to another
# problem than the data pose cannot be judged, and `unsound` says what is wrong with it.
judged_fit <- function(fit, problem, mend, failure = NULL, unsound = NULL,
                       errors = root_or_nan(diag(fit$covariance))) {
  found <- if (length(unsound)) {
    none <- logical(nrow(fit$covariance))
    list(converged = TRUE, diverging = none, fault = unsound, shortfall = 0)
  } else {
    judge_answer(problem, list(estimate = problem$estimate, std_error = errors, failure = failure))
  }
  is_mended <- repairing() && length(found$fault) > 0
  fit$verdict <- list(
    repaired = is_mended, fault = found$fault, shortfall = found$shortfall,
    diverging = found$diverging, settled = found$converged || any(found$diverging),
    converged = found$converged && (is_mended || is.null(found$fault))
  )
  if (is_mended) at_maximum(fit, found$best, mend) else fit
}

# `mend(fit, best)` gives the package's object, with the numbers of the state `best` in it.
at_maximum <- function(fit, best, mend) {
  own <- seq_len(nrow(fit$covariance))
  fit$estimate[!is.na(fit$estimate)] <- best$estimate[own]
  fit$covariance[] <- best$covariance[own, own]
  fit$native <- mend(fit, best)
  fit
}

warn_fault <- function(fit) {
  verdict <- fit$verdict
  if (!verdict$settled) {
    doubt(
      "unconverged",
      "The fit did not converge: the likelihood has no clear maximum, so its numbers cannot be ",
      "trusted. Use fewer terms or a simpler model, or merge rare levels."
    )
  }
  if (verdict$repaired) {
    warn_mended(
      verdict$fault, "Its optimizer is most often misled by a predictor on a large scale or far ",
      "from zero. These numbers are from the ",
      if (verdict$settled) "converged fit." else "highest point that was found."
    )
  } else if (!is.null(verdict$fault)) {
    doubt(
      if (is.finite(verdict$shortfall) && verdict$shortfall > 0.1) "unconverged" else "raw",
      "This is R's raw answer, which ", verdict$fault, ". Leave out repair=False to correct it."
    )
  }
}

# vcov() of polr and multinom takes a generalized inverse of the Hessian, which wipes out the
# smallest eigenvalues of even an exact one. So a repaired fit keeps its covariance, with a vcov()
# method that returns it. The Hessian is blank, so that a copy of the fit in a session without that
# method gives an error and not wrong standard errors.
with_covariance <- function(native, covariance, names) {
  .S3method("vcov", "mended_fit", function(object, ...) object$covariance)
  native$covariance <- structure(covariance, dimnames = list(names, names))
  native$Hessian <- NA * native$covariance
  class(native) <- union("mended_fit", class(native))
  native
}

covariance_or_na <- function(native, size = 1) {
  missing <- function(error) matrix(NA_real_, size, size)
  tryCatch(suppressWarnings(vcov(native)), error = missing)
}

found_diverging <- function(fit) fit$verdict$diverging
