# Fitting a model again, on other rows or with other arguments.

# The record's `fit` of a package's call, which checks and may repair the package's answer.
refit_by <- function(call) {
  # The formula comes first and unnamed; refits replace it by name.
  is_formula <- is.call(call[[2]]) && identical(call[[2]][[1]], quote(`~`))
  if (is_formula && !"formula" %in% names(call)) names(call)[2] <- "formula"
  fit <- model$fit(call)
  if (!inherits(fit, "rparity_fit")) stop("A record's `fit` must return what new_fit() makes.")
  if (is.null(fit$call)) fit$call <- call
  fit
}

# The fit's call with some arguments changed, on the same rows unless `rows` are given. It finds
# `dat` in the global environment, so `fit` must be the script's own fit.
refit <- function(fit, ..., rows = used_rows(fit)) {
  call <- fit$call
  changes <- list(...)
  for (name in names(changes)) call[[name]] <- changes[[name]]
  call$subset <- rows
  refit_by(call)
}

# On the given equations in place of its formula.
refit_on_columns <- function(fit, equations, frame = fit$frame) {
  call <- on_working_columns(fit$call, frame, equations)$call
  # A start for each row suits any columns.
  call$etastart <- fit$call$etastart[used_rows(fit)]
  refit_by(call)
}

# The `verdict` of a fit that was repaired. Its `fault` is a `repair_note`, and `shortfall` is how
# far R's log-likelihood lay below this one. A verdict may also say that a fit is not `settled`, and
# which estimates are `diverging`.
mended_verdict <- function(fault) list(repaired = TRUE, fault = fault, shortfall = Inf)

is_repaired <- function(fit) isTRUE(fit$verdict$repaired)

# Warns of the repair that `fault` names. The rest says where the numbers come from instead.
warn_mended <- function(fault, ...) {
  warn_repairs(replace(fault, TRUE, paste0("R's default call ", fault, ". ", ...)))
}

# A refit whose estimates or standard errors are about to be shown.
with_refit_noted <- function(refitted) {
  if (is_repaired(refitted)) {
    fault <- refitted$verdict$fault
    warn_mended(fault, "That was on a model that had to be refitted for this result.")
  }
  if (isFALSE(refitted$verdict$settled)) {
    warn("A model that was refitted for this result did not converge, so it cannot be trusted.")
  }
  refitted
}

# The log-likelihood of a refit of `fit`. It is R's own where that is as good as the maximum.
refit_log_lik <- function(refitted, fit) {
  shortfall <- refitted$verdict$shortfall
  if (is_repaired(refitted) && shortfall < 0.001) {
    return(stats::logLik(refitted$native) - if (is_repaired(fit)) 0 else shortfall)
  }
  stats::logLik(with_refit_noted(refitted)$native)
}

# A package's function that finds those in `...` before the ones that it would call.
calling_instead <- function(fun, ...) {
  `environment<-`(fun, list2env(list(...), parent = environment(fun)))
}
