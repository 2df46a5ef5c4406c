# Fitting a mixed model: the package's own call, checked if in doubt on scaled predictors.
#
# A fit's `own` is its design, with the `part` of each estimate, the `joint_basis` that gives the
# estimates from the package's, and the `log_lik`. The record's `own` has:
#   fixed(native)    the `estimate`s, named by with_part(), and any `covariance`
#   varying(native)  for each random term, its `part`, `by`, `covariance` and `name`
#   modes(native, term, with_variances)  its `modes`, a row a group, and their `covariances`
#   is_delicate(fit, needs_errors)  whether R's answer must be checked even without a warning
#   controls         the optimizers to try, as calls
#   native_of(call)  the package's object, if not simply the call's value
#   is_certain(fit)  whether an answer has been checked already, and needs no other optimizer
#   double_bar       how the package splits `||`: "by term", "by column" or "not at all"
#   without_groups   the function that fits the model without random effects, if another is needed
#   log_lik(native, basis)  in place of logLik(), if that needs correcting
#   weights_mean     as in new_fit(), unless it depends on the family as a glm's does
# Hooks that only one model has are described in its file.

fit_mixed <- function(call) {
  design <- mixed_design(call)
  design$recasting <- recasting_notes(design$blocks)
  design$ddf <- get0("ddf", globalenv(), inherits = FALSE)
  is_recast <- length(design$recasting) || any(vapply(design$blocks, is_beyond_package, NA))
  raw <- if (is_recast) attempt_on_columns(call, design) else attempt_as_written(call, design)
  fit <- judged_mixed(call, design, raw)
  fit$own$as_written <- if (!is_recast) raw$fit$native
  fit
}

# Refits a design that the caller has changed. The standard errors are not checked.
refit_mixed <- function(fit) {
  call <- fit$call
  if (isTRUE(model$own$is_linear)) call[[1]] <- quote(lme4::lmer)
  with_refit_noted(judged_mixed(call, fit$own, attempt_on_columns(call, fit$own), FALSE))
}

attempt_as_written <- function(call, design) {
  if (length(design$subset)) call$subset <- design$subset
  if (length(model$own$for_many_rows) && nrow(design$equations$location$x) >= 10000) {
    call <- model$own$for_many_rows(call, design)
  }
  identity_of <- function(each) `dimnames<-`(diag(ncol(each$x)), dimnames(each$x)[c(2, 2)])
  attempt_mixed(call, design, lapply(c(design$equations, design$blocks), identity_of))
}

attempt_on_columns <- function(call, design, basis_of = unscaled_basis) {
  working <- mixed_working_columns(call, design, basis_of)
  attempt_mixed(working$call, design, working$bases)
}

is_as_written <- function(fit) identical(fit$native, fit$own$as_written)

alarm_pattern <- "converge|Hessian|gradient|eigen|scales|NaN|unidentifiable|covariance|step factor"

# The `fit`, or the `failure`. An `alarm` is a warning about the optimizer's work.
attempt_mixed <- function(call, design, bases) {
  # glmmTMB says that a contrast "will be ignored" of each equation that lacks its factor.
  native_of <- model$own$native_of %||% as_called
  attempt <- attempted(suppressMessages(
    mixed_fit(without_warning("is absent, its contrast", native_of(call)), design, bases)
  ))
  is_alarm <- grepl(alarm_pattern, vapply(attempt$warnings, conditionMessage, ""))
  fit <- attempt$value
  has_errors <- length(fit) && all(is.finite(root_or_nan(diag(fit$covariance))))
  height <- c(fit$own$log_lik)[is.finite(fit$own$log_lik)]
  c(attempt, list(
    fit = fit, is_alarm = is_alarm, has_errors = has_errors, height = c(height, -Inf)[1],
    is_clean = has_errors && length(height) && !any(is_alarm)
  ))
}

mixed_fit <- function(native, design, bases) {
  fixed <- seq_along(design$equations)
  design$equations <- Map(`[[<-`, design$equations, "basis", bases[fixed])
  blocks <- Map(`[[<-`, design$blocks, "basis", bases[-fixed])
  blocks <- lapply(blocks, with_covariance_of, model$own$varying(native))
  design$blocks <- blocks[order(vapply(blocks, `[[`, 0L, "native_at"))]
  found <- model$own$fixed(native)
  basis <- (model$own$joint_basis %||% joint_basis)(design$equations)
  design$part <- attr(basis, "part")
  known <- intersect(colnames(basis), names(which(!is.na(found$estimate))))
  basis <- basis[, known, drop = FALSE]
  covariance <- found$covariance[known, known, drop = FALSE] %||% diag(NaN, length(known))
  mapped <- from_working_columns(list(basis), found$estimate[known], covariance)
  design$joint_basis <- basis <- basis[!is.na(mapped$estimate), , drop = FALSE]
  design$log_lik <- (model$own$log_lik %||% logLik)(native, basis = basis)
  location <- design$equations$location
  family <- (model$own$family %||% stats::family)(native)
  is_linear <- isTRUE(model$own$is_linear)
  new_fit(
    native, location$frame, location$terms, mapped$estimate, mapped$covariance %||% diag(0),
    df = if (is_linear) function(weights) satterthwaite_df(native, weights %*% basis) else Inf,
    contrasts = location$contrasts, xlevels = location$xlevels, family = family,
    weights = weights_with_trials(location$frame),
    weights_mean = model$own$weights_mean %||% glm_weights_mean(family, location$frame),
    compared_given = if (is_linear && lme4::isREML(native)) given_reml(location$x), own = design
  )
}

fixed_columns <- function(fit) fit$own$equations$location$x

# The bases of all equations as one, with the `part` of each row.
joint_basis <- function(equations) {
  bases <- lapply(equations, `[[`, "basis")
  working <- Map(with_part, lapply(bases, colnames), names(bases))
  names <- lapply(list(lapply(bases, rownames), working), unlist, use.names = FALSE)
  structure(block_diagonal(bases), dimnames = names, part = rep(names(bases), sapply(bases, nrow)))
}

# As glmmTMB's vcov() names them.
with_part <- function(names, parts) {
  sprintf("%s%s", c(location = "", zero = "zi~", dispersion = "disp~")[parts], names)
}

# Found by its groups, since clmm mixes up the names of terms that have equally many.
with_covariance_of <- function(block, terms) {
  columns <- colnames(block$basis)
  block$native_at <- Position(x = terms, function(term) {
    term$part == block$part && all(columns %in% colnames(term$covariance)) &&
      identical(partition(term$by), partition(block$by))
  })
  term <- block$native_term <- terms[[block$native_at]]
  block$covariance <- block$basis %*% term$covariance[columns, columns] %*% t(block$basis)
  block
}

# Whether some combination of a block's effects has no variance, whatever the columns' units.
is_singular_block <- function(block, fit) {
  link <- if (block$part == "location") fit$family$link else "log"
  y <- fit$frame[[1]]
  unit <- switch(link, sqrt = sqrt(mean(y)), 1)
  if (link == "identity") unit <- if (has_sigma(fit)) sigma(fit$native) else sd(y)
  root <- qr.R(qr(block$x, tol = 0)) / sqrt(nrow(block$x))
  min(eigen(root %*% block$covariance %*% t(root), TRUE, TRUE)$values) < (1e-3 * unit)^2
}

singular_blocks <- function(fit) vapply(fit$own$blocks, is_singular_block, NA, fit)

has_sigma <- function(fit) fit$family$family == "gaussian" && is.null(fit$own$equations$dispersion)

is_in_doubt <- function(fit, needs_errors) {
  if (length(model$own$is_certain) && model$own$is_certain(fit)) {
    return(FALSE)
  }
  any(singular_blocks(fit)) || any(vapply(fit$own$blocks, is_ill_scaled, NA)) ||
    model$own$is_delicate(fit, needs_errors)
}

judged_mixed <- function(call, design, raw, needs_errors = TRUE) {
  others <- if (!raw$is_clean || is_in_doubt(raw$fit, needs_errors)) careful_attempts(call, design)
  best <- others[which.max(vapply(others, function(each) each$height + 1e-3 * each$is_clean, 0))]
  best <- if (length(best) && is.finite(best[[1]]$height)) best[[1]]
  fault <- if (length(best)) mixed_fault(raw, best, needs_errors)
  is_mending <- length(fault) && repairing()
  kept <- if (is_mending && !isTRUE(attr(fault, "in_errors_alone"))) best else raw
  if (length(kept$error)) refuse_unfitted(call, design, raw$failure, is_mendable = length(best) > 0)
  agrees <- vapply(c(list(raw), others), function(each) abs(each$height - kept$height) < 0.01, NA)
  is_settled <- kept$is_clean || sum(agrees, na.rm = TRUE) > 1
  if (repairing()) kept$warnings <- kept$warnings[!kept$is_alarm]
  kept$warnings <- c(Filter(function(each) inherits(each, "note"), raw$warnings), kept$warnings)
  fit <- as_attempted(kept)
  if (is_mending) fit$covariance <- best$fit$covariance
  is_beside <- length(best) && !identical(fit$native, best$fit$native) && best$is_clean &&
    abs(best$height - kept$height) < 0.01
  if (isTRUE(model$own$has_second_hessian) && is_beside) fit$own$standardized <- best$fit
  fit$verdict <- list(repaired = is_mending, fault = c(fault), settled = is_settled)
  fit
}

refuse_unfitted <- function(call, design, failure, is_mendable) {
  diagnose_frame(design$equations$location$frame)
  if (is_mendable) refuse("R's default call ", failure, ". Leave out repair=False to correct it.")
  if (length(model$own$refuse_cause)) model$own$refuse_cause(call, design$equations$location)
  refuse(
    "The fit ", failure, ", with other optimizers too. Use fewer random effects or fewer terms."
  )
}

# Tries one optimizer after another, until one ends without a convergence warning.
careful_attempts <- function(call, design, basis_of = standardizing_basis) {
  attempts <- list()
  for (control in model$own$controls) {
    attempt <- attempt_on_columns(`[[<-`(call, "control", control), design, basis_of)
    attempts <- c(attempts, list(attempt))
    if (attempt$is_clean) break
  }
  attempts
}

# What is wrong with R's `raw` attempt, to follow the words "R's default call"; else NULL.
mixed_fault <- function(raw, best, needs_errors) {
  short <- function(...) repair_note("mixed-optimum", ...)
  if (is.null(raw$fit)) {
    return(short(raw$failure))
  }
  gain <- best$height - raw$height
  if (!identical(is.na(raw$fit$estimate), is.na(best$fit$estimate))) {
    return(if (gain > 0.01) short("mistakes a term in large units for an aliased one"))
  }
  errors <- root_or_nan(diag(best$fit$covariance))
  shifts <- abs(na.omit(raw$fit$estimate - best$fit$estimate)) / errors
  is_same_point <- isTRUE(all(shifts < 0.02)) && abs(gain) < 0.1
  if (gain > (if (is_same_point && is.null(model$own$is_linear)) 0.1 else 0.001)) {
    return(short("stopped short of the maximum log-likelihood, by ", signif(gain, 3)))
  }
  is_comparable <- is_same_point || !raw$has_errors && gain > -0.01
  if (needs_errors && length(errors) && is_comparable && (best$is_clean || !raw$has_errors)) {
    misjudged <- misjudged_errors(raw$fit, best$fit)
    if (length(misjudged)) {
      fault <- repair_note("mixed-errors", "has wrong standard errors for ", quoted(misjudged, 3))
      structure(fault, in_errors_alone = is_same_point && is.null(model$own$is_linear))
    }
  }
}

# The coefficients whose standard errors are over 0.5% from those of the `best` fit.
misjudged_errors <- function(raw, best) {
  errors <- lapply(list(raw, best), function(fit) root_or_nan(diag(fit$covariance)))
  # The standard error of a year can be right, and that of a prediction in any year far off.
  working <- solve(best$own$joint_basis, tol = 0)
  spreads <- lapply(list(raw, best), function(fit) delta_errors(working, fit$covariance))
  off <- abs(errors[[1]] / errors[[2]] - 1)
  # Under separation some standard errors only show where each fit stopped, and neither is right.
  is_open <- best$family$link != "identity" & !is.na(spreads[[2]]) & spreads[[2]] > 50
  if (any(is_open)) {
    off[rowSums(best$own$joint_basis[, is_open, drop = FALSE] != 0) > 0] <- 0
  } else {
    off <- pmax(off, abs(spreads[[1]] / spreads[[2]] - 1))
  }
  each <- diag(length(off))
  if (is.function(best$df)) off <- pmax(off, abs(raw$df(each) / best$df(each) - 1) / 4)
  names(which((!is.finite(off) | off > 0.005) & is.finite(errors[[2]]) & errors[[2]] > 0))
}

has_ill_scaled_equation <- function(fit, ...) any(vapply(fit$own$equations, is_ill_scaled, NA))

# On the same columns the optimizer would take the same steps, and so would the numerical Hessian.
tight_mixed <- function(fit) {
  halved <- function(x) {
    basis <- standardizing_basis(x)
    sweep(basis, 2, ifelse(apply(x %*% basis == 1, 2, all), 1, 2), `/`)
  }
  replace(highest_refit(fit, halved), c("call", "verdict"), list(fit$call, fit$verdict))
}

highest_refit <- function(fit, basis_of) {
  attempts <- careful_attempts(fit$call, fit$own, basis_of)
  attempts[[which.max(vapply(attempts, `[[`, 0, "height"))]]$fit
}

mixed_model <- like(
  linear_model,
  fit = fit_mixed, glance = mixed_glance, summary = mixed_summary_text, augment = mixed_augment,
  ready = mixed_ready, predict = mixed_predict, means = mixed_means, term_tests = glmm_term_tests,
  criteria = mixed_criteria, grid = mixed_grid, reference = mixed_reference
)
