# What a reference keeps of a fit, and how far R's default fit is from the optimum.

# What a reference keeps of a model. Its `facts` are its `class` and, as they apply, its `family`,
# `link` and `theta`, and the `refits` and `variants` by which other programs may differ.
# `slips` are the refits that leave out a part of the model.
model_facts <- function(fit, data) {
  n_obs <- sum(frame_weights(fit$frame) > 0)
  found <- list(n_obs = n_obs, iterative = !is.null(model$reference$tighten))
  found$has_solutions <- !is.null(model$reference$solutions)
  own <- model$reference$facts(fit)
  levels <- paste0("level_", c(90, 95, 99))
  own$variants <- c(own$variants, if (length(model$sandwich)) other_errors, levels)
  own$variants <- c(own$variants, if (own$class == "firth") "fisher_errors", other_drops(fit))
  if (is.numeric(fit$df) && is.finite(fit$df)) found$df <- fit$df
  found$slips <- slips_of(fit$frame)
  described <- tryCatch(describe_fit(fit, data), error = function(e) NULL)
  Filter(Negate(is.null), c(own, found, described))
}

plain_facts <- function(fit) list(class = oldClass(fit$native)[1])

# A record's `reference`. A model may add:
# `tighten(fit)`: an iterative fit converged further, from which `compare` takes its tolerances.
# `other(fit, name)`: the fit of another program, for each of the `refits` that its `facts` name.
# `variant(fit, name, level)`: the columns that change, for each of its `variants`.
# `solutions(fit)`: all the estimates that fit equally well, where they are not unique.
plain_reference <- list(facts = plain_facts, slip = refit_with_slip)

tightly_converged <- function(fit) suppressWarnings((model$reference$tighten %||% identity)(fit))

# The maximum nearest to `estimate`. Each climb ends in one more step of Newton's method.
nearest_maximum <- function(problem, estimate) {
  climb(problem, climb(problem, climb(problem, state_at(problem, estimate))))
}

# A `set.seed` for the rerun with this number. The step is wide, because an analysis may seed its
# repetitions with seed, seed + 1, and so on.
shifted_seeds <- function(number) {
  function(seed, ...) base::set.seed((seed + number * 1000003) %% .Machine$integer.max, ...)
}
