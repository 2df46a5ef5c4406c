# Keeps a meta-analysis from depending on the unit of its effect sizes.

# `work(control)` gives metafor's answer, which holds these `variances_of` true effects. It seeks
# them to an absolute `tolerance`, and within absolute bounds. Where that may matter, its answer
# stands only if each, added to a typical sampling variance, is right: to 0.1% in a usual unit.
in_any_unit <- function(own, work, variances_of, tolerance = 1e-5, method = "") {
  raw <- attempted(work(NULL))
  totals <- function(found) variances_of(found) + typical_variance(own)
  has_failed <- length(raw$error) > 0
  theirs <- if (!has_failed) totals(raw$value)
  is_safe <- !has_failed && isTRUE(all(theirs > 1e3 * tolerance & theirs < 1e4))
  if (!repairing() || is_safe) {
    return(as_attempted(raw))
  }
  right <- attempted(work(control_in_unit(own, method)))
  if (length(right$error)) right <- attempted(work(control_in_unit(own, method, is_second = TRUE)))
  if (length(right$error)) {
    if (has_failed) refuse("metafor ", right$failure, ". Rescale or drop terms.")
    warn("The variance of the true effects could not be confirmed with tighter tolerances.")
    return(as_attempted(raw))
  }
  if (has_failed) {
    warn_repair("meta-failure", "metafor ", raw$failure, ". It was run with other controls.")
    return(as_attempted(right))
  }
  is_lower <- inherits(raw$value, "rma.mv") && logLik(right$value) < logLik(raw$value) + 1e-5
  slack <- 1e-3 * theirs * (theirs > 10 * tolerance)
  if (is_lower || same_numbers(theirs, totals(right$value), slack)) {
    return(as_attempted(raw))
  }
  worst <- which.max(abs(log(theirs / totals(right$value))))
  both <- signif(c(variances_of(raw$value)[worst], variances_of(right$value)[worst]), 4)
  warn_repair(
    "meta-units", "metafor seeks the variance of the true effects, and its confidence limits, ",
    "with absolute tolerances and bounds. Those that follow the data's unit were used",
    if (length(worst)) paste0(", which give ", both[2], " where it gives ", both[1]), "."
  )
  as_attempted(right)
}

# The other estimators have a closed form.
tolerance_of <- function(method) switch(method, PM = 1e-4, ML = , REML = , EB = 1e-5, 0)

typical_variance <- function(own) 1 / mean(1 / own$v)

# No control frees rma.mv's search of the unit. So with a `control`, the search is on standardized
# data, and the fit in the user's unit takes no step from where that ended.
multilevel_fit <- function(arguments, control) {
  if (is.null(control)) {
    return(do.call(metafor::rma.mv, arguments))
  }
  found <- standardized_multilevel(arguments, control)
  starts <- lapply(found[c("sigma2", "tau2")], function(each) pmax(each, 1e-12) * control$unit)
  starts$rho <- found$rho * (1 - 1e-9)
  names(starts) <- paste0(names(starts), ".init")
  # With Cholesky's factor as the parameters, metafor loses the starting correlations.
  arguments$control <- c(starts, optimizer = "optim", maxit = 0, cholesky = FALSE, evtol = 1e-300)
  native <- do.call(metafor::rma.mv, arguments)
  stopifnot(all.equal(c(native$M) / control$unit, c(found$M), tolerance = 1e-6))
  # A profile refits the model with the controls that it holds, and must take steps.
  replace(native, "control", list(arguments$control["evtol"]))
}

standardized_multilevel <- function(arguments, control) {
  arguments$yi <- arguments$yi / sqrt(control$unit)
  arguments$V <- arguments$V / control$unit
  arguments$mods <- arguments$mods %*% standardizing_basis(arguments$mods)
  do.call(metafor::rma.mv, c(arguments, list(control = control["optimizer"])))
}

# Under ML and REML, `tol` is a difference of log-likelihoods. A second attempt takes another
# optimizer, or halves the steps, which ends their oscillation.
control_in_unit <- function(own, method, is_second = FALSE) {
  spread <- sum(var(own$y), typical_variance(own), na.rm = TRUE)
  fine <- 1e-8 * typical_variance(own) + 1e-12 * spread
  if (length(unlist(own$random, FALSE))) {
    return(list(unit = spread, optimizer = if (is_second) "optim" else "nlminb"))
  }
  list(
    threshold = fine, tol = if (method %in% c("PM", "limits")) fine else 1e-4,
    tau2.max = 1e8 * spread, evtol = 1e-300, stepadj = if (is_second) 0.5 else 1, maxiter = 1000
  )
}
