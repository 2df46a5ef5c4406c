# A glm whose iterations diverge, and the starting values from which they do not.
#
# binomial() starts a row of weight w at 0.5 / (w + 1) from its outcome. From there, with weights in
# the hundreds, the steps can overshoot to 1e15, stand still, and be called converged.

# The `native` fit of the call, and the `verdict` on it.
converged_glm <- function(call) {
  # A Poisson fit warns of every fractional count, of which the caller has been told once.
  attempt <- attempted(without_warning("non-integer x", as_called(call)))
  raw <- attempt$value
  # A limit that the user set is not ours to get round.
  is_finished <- isTRUE(raw$converged) || !is.null(call$maxit)
  if (is.null(raw) || is_finished && !is_worse_than_null(raw) && !has_run_away(raw)) {
    return(list(native = as_attempted(attempt)))
  }
  call$family <- with_calm_start(raw$family)
  call[intersect(c("start", "etastart"), names(call))] <- NULL
  calm <- attempted(without_warning("non-integer x", as_called(call)))
  is_better <- is_better_glm(calm$value, raw)
  if (is_better && repairing()) {
    fault <- repair_note("glm-start", "ended at a deviance of ", signif(raw$deviance, 4))
    return(list(native = as_attempted(calm), verdict = mended_verdict(fault)))
  }
  is_lost <- is_better || is_worse_than_null(raw)
  native <- replace(as_attempted(attempt), "converged", raw$converged && !is_lost)
  list(native = native, verdict = list(astray = is_lost && raw$converged))
}

is_worse_than_null <- function(native) {
  isTRUE(native$deviance > native$null.deviance + 1e-6 * (abs(native$null.deviance) + 0.1))
}

# All but certain of an outcome that did not happen.
has_run_away <- function(native) {
  sure <- if (is_binomial(native$family)) which(abs(native$fitted.values - 0.5) > 0.5 - 1e-12)
  any(native$prior.weights[sure] > 0 & abs(native$y[sure] - native$fitted.values[sure]) > 1e-6)
}

is_better_glm <- function(calm, raw) {
  !is.null(calm) && calm$converged &&
    !isTRUE(raw$deviance <= calm$deviance + 1e-4 * (abs(calm$deviance) + 1))
}

# The start goes in the family, where the refits of anova(), drop1() and car find it too.
with_calm_start <- function(family) {
  halfway <- quote(mustart <- (y + weighted.mean(y, weights)) / 2)
  family$initialize <- as.expression(c(family$initialize, halfway))
  family
}

# `tabulate(native)` refits smaller models, which can diverge even if the fit did not.
with_sound_refits <- function(fit, tabulate) {
  native <- fit$native
  table_of <- function(native) with_extremes_noted(fit$family$link, tabulate(native))
  if (!is_binomial(fit$family) || is_repaired(fit) || !any(fit$weights[native$y %in% 0:1] > 1)) {
    return(table_of(native))
  }
  mended(
    table_of(native), table_of(replace(native, "family", list(with_calm_start(fit$family)))),
    repair_note(
      "glm-start",
      "with weights this large, R's fits of the smaller models run away from the maximum, so they ",
      "were started nearer the outcome's mean."
    ),
    slack = 1e-6 * native$deviance
  )
}
