# Fitting a mixed model: the package's own call, judged by another on even columns where in doubt.
#
# A fit is its design and its solution, with the package's object as `native`. The record has:
#   fixed(native)    the `estimate`s, named "part~column", and their `covariance`
#   varying(native)  for each random term, its `part`, `by`, `covariance` and `name`
#   modes(native, term, with_variances)  its `modes`, a row a group, and their `covariances`
#   log_lik(native, basis), is_delicate(fit, needs_errors)
#   controls         the optimizers to try, as calls
#   has_second_hessian  whether the modes' errors rest on a Hessian other than the coefficients'
#   double_bar       how the package parts `||`: "by term", "by column" or "not at all"

fit_mixed <- function(call) {
  design <- mixed_design(call)
  recasting <- recasting_notes(design$blocks)
  is_recast <- length(recasting) || any(vapply(design$blocks, is_beyond_package, NA))
  raw <- if (is_recast) attempt_on_design(call, design) else attempt_as_written(call, design)
  fit <- judged_mixed(call, design, raw)
  fit$as_written <- if (!is_recast) raw$fit$native
  fit$recasting <- recasting
  fit$ddf <- get0("ddf", globalenv(), inherits = FALSE)
  c(fit, design$equations$location)
}

# The fit's call on its design, which the caller has changed. Its errors are not checked.
refit_mixed <- function(fit) {
  call <- (model$quick %||% identity)(fit$call)
  design <- fit[c("equations", "blocks")]
  with_refit_noted(judged_mixed(call, design, attempt_on_design(call, design), FALSE))
}

attempt_as_written <- function(call, design) {
  if (length(design$subset)) call$subset <- design$subset
  if (length(model$hastened) && nrow(design$equations$location$x) >= 10000) {
    call <- model$hastened(call, design)
  }
  attempt_mixed(call, with_bases(design, unchanged_basis, FALSE))
}

attempt_on_design <- function(call, design) {
  design <- with_bases(design, unchanged_basis, TRUE)
  attempt_mixed(call_on_design(call, design), design)
}

is_as_written <- function(fit) identical(fit$native, fit$as_written)

alarm_pattern <- "converge|Hessian|gradient|eigen|scales|NaN|unidentifiable|covariance|step factor"

# The `fit`, or the `failure`. An `alarm` is a warning about the optimizer's work.
attempt_mixed <- function(call, design) {
  attempt <- attempted(suppressMessages(mixed_solution(as_called(call), design)))
  is_alarm <- grepl(alarm_pattern, vapply(attempt$warnings, conditionMessage, ""))
  fit <- attempt$value
  has_errors <- length(fit) && all(is.finite(root_or_nan(diag(fit$covariance))))
  height <- c(fit$log_lik)[is.finite(fit$log_lik)]
  c(attempt, list(
    fit = fit, is_alarm = is_alarm, has_errors = has_errors, height = c(height, -Inf)[1],
    is_clean = has_errors && length(height) && !any(is_alarm)
  ))
}

mixed_solution <- function(native, design) {
  found <- model$fixed(native)
  basis <- (model$joint_basis %||% joint_basis)(design)
  known <- intersect(colnames(basis), names(which(!is.na(found$estimate))))
  basis <- basis[, known, drop = FALSE]
  is_known <- rowSums(basis != 0) > 0
  estimate <- replace(drop(basis %*% found$estimate[known]), !is_known, NA)
  part <- sub("~.*", "", rownames(basis))
  names(estimate) <- rownames(basis) <- sub("^[a-z]+~", "", rownames(basis))
  basis <- basis[is_known, , drop = FALSE]
  terms <- model$varying(native)
  blocks <- lapply(design$blocks, with_covariance_of, terms)
  design$blocks <- blocks[order(vapply(blocks, `[[`, 0L, "native_at"))]
  c(design, list(
    native = native, estimate = estimate, part = part, joint_basis = basis,
    coefficients = estimate[part == "location"], log_lik = model$log_lik(native, basis),
    covariance = basis %*% found$covariance[known, known, drop = FALSE] %*% t(basis),
    family = (model$family %||% stats::family)(native)
  ))
}

joint_basis <- function(design) {
  bases <- lapply(design$equations, `[[`, "basis")
  named <- function(side) {
    names <- lapply(bases, function(basis) dimnames(basis)[[side]])
    paste(rep(names(bases), lengths(names)), unlist(names), sep = "~")
  }
  `dimnames<-`(as.matrix(Matrix::bdiag(bases)), lapply(1:2, named))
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
  y <- unclass(fit$equations$location$model)[[1]]
  unit <- switch(link, sqrt = sqrt(mean(y)), 1)
  if (link == "identity") unit <- if (has_sigma(fit)) sigma(fit$native) else sd(y)
  root <- qr.R(qr(block$x, tol = 0)) / sqrt(nrow(block$x))
  min(eigen(root %*% block$covariance %*% t(root), TRUE, TRUE)$values) < (1e-3 * unit)^2
}

singular_blocks <- function(fit) vapply(fit$blocks, is_singular_block, NA, fit)

has_sigma <- function(fit) fit$family$family == "gaussian" && is.null(fit$equations$dispersion)

judged_mixed <- function(call, design, raw, needs_errors = TRUE) {
  in_doubt <- !raw$is_clean || any(singular_blocks(raw$fit)) ||
    any(vapply(design$blocks, is_uneven, NA)) || model$is_delicate(raw$fit, needs_errors)
  others <- if (in_doubt) careful_attempts(call, design)
  best <- others[which.max(vapply(others, function(each) each$height + 1e-3 * each$is_clean, 0))]
  best <- if (length(best) && is.finite(best[[1]]$height)) best[[1]]
  fault <- if (length(best)) mixed_fault(raw, best, needs_errors)
  is_mending <- length(fault) && repairing()
  kept <- if (is_mending && !isTRUE(attr(fault, "in_errors_alone"))) best else raw
  if (length(kept$error)) refuse_unfitted(call, design, raw$failure, is_mendable = length(best) > 0)
  agrees <- vapply(c(list(raw), others), function(each) abs(each$height - kept$height) < 0.01, NA)
  is_settled <- kept$is_clean || sum(agrees, na.rm = TRUE) > 1
  if (repairing()) kept$warnings <- kept$warnings[!kept$is_alarm]
  fit <- as_attempted(kept)
  if (is_mending) fit$covariance <- best$fit$covariance
  is_beside <- length(best) && !identical(fit$native, best$fit$native) && best$is_clean &&
    abs(best$height - kept$height) < 0.01
  if (isTRUE(model$has_second_hessian) && is_beside) fit$on_even_columns <- best$fit
  fit[c("fault", "repaired", "settled")] <- list(c(fault), is_mending, is_settled)
  fit
}

refuse_unfitted <- function(call, design, failure, is_mendable) {
  diagnose_frame(design$equations$location$model)
  if (is_mendable) refuse("R's default call ", failure, ". Leave out repair=False to mend it.")
  if (length(model$refuse_cause)) model$refuse_cause(call, design$equations$location)
  refuse(
    "The fit ", failure, ", with other optimizers too. Use fewer random effects or fewer terms."
  )
}

# By one optimizer after another, until one ends without an alarm.
careful_attempts <- function(call, design, basis_of = evening) {
  design <- with_bases(design, basis_of, TRUE)
  call <- call_on_design(call, design)
  attempts <- list()
  for (control in model$controls) {
    attempt <- attempt_mixed(`[[<-`(call, "control", control), design)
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
    return(if (gain > 0.01) short("takes a term in large units for aliased"))
  }
  errors <- root_or_nan(diag(best$fit$covariance))
  shifts <- abs(na.omit(raw$fit$estimate - best$fit$estimate)) / errors
  is_same_point <- isTRUE(all(shifts < 0.02)) && abs(gain) < 0.1
  if (gain > (if (is_same_point && is.null(model$has_df)) 0.1 else 0.001)) {
    return(short("stopped short of the highest log-likelihood, by ", signif(gain, 3)))
  }
  is_comparable <- is_same_point || !raw$has_errors && gain > -0.01
  if (needs_errors && is_comparable && (best$is_clean || !raw$has_errors)) {
    misjudged <- misjudged_errors(raw$fit, best$fit)
    if (length(misjudged)) {
      fault <- repair_note("mixed-errors", "misjudges the precision of ", quoted(misjudged, 3))
      structure(fault, in_errors_alone = is_same_point && is.null(model$has_df))
    }
  }
}

# The coefficients whose standard errors are over 0.5% from those of the `best` fit.
misjudged_errors <- function(raw, best) {
  errors <- lapply(list(raw, best), function(fit) root_or_nan(diag(fit$covariance)))
  # A year's error can be right, and that of a prediction in any year far off.
  even <- solve(best$joint_basis, tol = 0)
  spreads <- lapply(list(raw, best), function(fit) delta_errors(even, fit$covariance))
  off <- abs(errors[[1]] / errors[[2]] - 1)
  # Under separation some errors only show where each fit stopped, and neither is the right one.
  is_open <- best$family$link != "identity" & !is.na(spreads[[2]]) & spreads[[2]] > 50
  if (any(is_open)) {
    off[rowSums(best$joint_basis[, is_open, drop = FALSE] != 0) > 0] <- 0
  } else {
    off <- pmax(off, abs(spreads[[1]] / spreads[[2]] - 1))
  }
  if (isTRUE(model$has_df)) {
    off <- pmax(off, abs(satterthwaite_of(raw) / satterthwaite_of(best) - 1) / 4)
  }
  names(which((!is.finite(off) | off > 0.005) & is.finite(errors[[2]]) & errors[[2]] > 0))
}

has_uneven_equation <- function(fit, ...) any(vapply(fit$equations, is_uneven, NA))

describe_mixed <- function(fit, data) {
  note_aliased(fit$estimate)
  if (length(fit$recasting)) note_repairs(fit$recasting)
  if (fit$repaired) {
    note_mended(fit$fault, "It was fitted again, with more care.")
  } else if (length(fit$fault)) {
    doubt("raw", "R's default call ", fit$fault, ". Leave out repair=False to mend it.")
  }
  note_doubtful_groupings(fit$blocks)
  for (block in fit$blocks) note_doubtful_block(block, fit)
  diverging <- if (length(model$diverging)) model$diverging(fit)
  is_constant <- names(fit$estimate) == "(Intercept)" | fit$part == "threshold"
  is_aside <- fit$part %in% c("zero", "dispersion")
  remedy <- "Merge sparse levels, or drop the term."
  note_separation(names(fit$estimate), diverging & !is_aside, is_constant, remedy)
  for (part in unique(fit$part[diverging & is_aside])) {
    doubt(
      "separation", "The ", part, " equation has no finite estimate for ",
      quoted(names(fit$estimate)[diverging & fit$part == part]), ", as when the data do not need ",
      "it. Drop that term, or the equation."
    )
  }
  is_adrift <- !fit$settled && !length(fit$fault) || anyNA(root_or_nan(diag(fit$covariance)))
  if (!any(diverging) && (is_adrift || fit$repaired && !fit$settled)) {
    doubt(
      "unconverged", "No optimizer settled on a peak of the likelihood, so the estimates or their ",
      "errors cannot be trusted. Use fewer random effects or fewer terms."
    )
  }
  describe_fit(fit, data)
}

note_doubtful_block <- function(block, fit) {
  fixed <- fit$equations[[block$part]]$x
  may_be_fixed <- nlevels(block$by) <= ncol(fixed) && "(Intercept)" %in% colnames(block$x)
  if (may_be_fixed && spans(fixed, diag(nlevels(block$by))[block$by, ])) {
    doubt(
      "boundary", "The fixed terms already give each group of ", quoted(block$group), " its own ",
      "mean, so the data say nothing of its variance. Make it fixed or random, and not both."
    )
  } else if (is_singular_block(block, fit)) {
    doubt(
      "singular", "The fit is singular: for ", quoted(colnames(block$x)), " by ",
      quoted(block$group), ", a variance is 0",
      if (ncol(block$x) > 1) " or a correlation is 1 or -1",
      ". The tests are then those of a simpler model",
      if (isTRUE(model$has_df)) ', unless df="kenward_roger"',
      ". The data may not support this term."
    )
  }
}

# Laplace's approximation fails where a group's few rows leave its effect wide open.
doubt_laplace <- function(fit) {
  if ((fit$call$nAGQ %||% 1) > 1 || !fit$settled) {
    return()
  }
  widths <- vapply(fit$blocks, function(b) mean(block_modes(b, fit)$variances[, 1]), 0)
  is_intercept <- vapply(fit$blocks, function(block) colnames(block$x)[1] == "(Intercept)", NA)
  wide <- fit$blocks[which(is_intercept & widths > 0.25)]
  if (length(fit$blocks) > 1 || ncol(fit$blocks[[1]]$x) > 1) {
    for (block in fit$blocks[which(is_intercept & widths > 1)]) {
      doubt(
        "laplace", "Each group of ", quoted(block$group), " says little of its own effect, which ",
        "can bias Laplace's approximation. Check it with that intercept alone and nagq=25."
      )
    }
  } else if (length(wide)) {
    exact <- careful_attempts(`[[<-`(fit$call, "nAGQ", 25), fit[c("equations", "blocks")])
    exact <- exact[[length(exact)]]$fit
    shifts <- abs(na.omit(fit$estimate - exact$estimate)) / root_or_nan(diag(fit$covariance))
    if (isTRUE(any(shifts > 0.2))) {
      worst <- names(which.max(shifts))
      doubt(
        "laplace", "Laplace's approximation is too rough for these groups: ", quoted(worst), " is ",
        signif(fit$estimate[worst], 4), ", and ", signif(exact$estimate[worst], 4), " by ",
        "quadrature. Pass nagq=25."
      )
    }
  }
}

# On the same columns the optimizer would take the same steps, and so would the numerical Hessian.
tight_mixed <- function(fit) {
  halved <- function(x) {
    basis <- evening(x)
    sweep(basis, 2, ifelse(apply(x %*% basis == 1, 2, all), 1, 2), `/`)
  }
  attempts <- careful_attempts(fit$call, fit[c("equations", "blocks")], halved)
  tight <- attempts[[which.max(vapply(attempts, `[[`, 0, "height"))]]$fit
  replace(fit, names(tight), tight)
}
