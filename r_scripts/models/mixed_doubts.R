# The warnings that come with a mixed model's fit.

describe_mixed <- function(fit, data) {
  warn_aliased(fit$estimate)
  if (length(fit$own$recasting)) warn_repairs(fit$own$recasting)
  if (is_repaired(fit)) {
    remedy <- "It was refitted with centred and scaled predictors and other optimizer settings."
    warn_mended(fit$verdict$fault, remedy)
  } else if (length(fit$verdict$fault)) {
    doubt("raw", "R's default call ", fit$verdict$fault, ". Leave out repair=False to correct it.")
  }
  warn_doubtful_groupings(fit$own$blocks)
  for (block in fit$own$blocks) warn_doubtful_block(block, fit)
  diverging <- if (length(model$diverging)) model$diverging(fit)
  is_constant <- names(fit$estimate) == "(Intercept)" | fit$own$part == "threshold"
  is_aside <- fit$own$part %in% c("zero", "dispersion")
  warn_separation(names(fit$estimate), diverging & !is_aside, is_constant)
  for (part in unique(fit$own$part[diverging & is_aside])) {
    doubt(
      "separation", "The ", part, " equation has no finite estimate for ",
      quoted(names(fit$estimate)[diverging & fit$own$part == part]), ". This happens when the ",
      "data do not need that equation. Drop the term, or the whole equation."
    )
  }
  is_adrift <- !fit$verdict$settled && (is_repaired(fit) || !length(fit$verdict$fault))
  if (!any(diverging) && (is_adrift || anyNA(root_or_nan(diag(fit$covariance))))) {
    doubt(
      "unconverged", "No optimizer converged to a maximum of the likelihood, so the estimates or ",
      "their standard errors cannot be trusted. Use fewer random effects or fewer terms."
    )
  }
  describe_fit(fit, data)
}

warn_doubtful_block <- function(block, fit) {
  fixed <- fit$own$equations[[block$part]]$x
  may_be_fixed <- nlevels(block$by) <= ncol(fixed) && "(Intercept)" %in% colnames(block$x)
  if (may_be_fixed && spans(fixed, diag(nlevels(block$by))[block$by, ])) {
    doubt(
      "boundary", "The fixed effects already give each group of ", quoted(block$group), " its own ",
      "mean, so its variance cannot be estimated. Make it fixed or random, and not both."
    )
  } else if (is_singular_block(block, fit)) {
    doubt(
      "singular", "The fit is singular: for ", quoted(colnames(block$x)), " by ",
      quoted(block$group), ", a variance is 0",
      if (ncol(block$x) > 1) " or a correlation is 1 or -1",
      ". The tests are then those of a simpler model",
      if (isTRUE(model$own$is_linear)) ', unless df="kenward_roger"',
      ". The data may not support this term, so consider simplifying or dropping it."
    )
  }
}

# Laplace's approximation fails where a group's few rows say little about its random effect.
doubt_laplace <- function(fit) {
  if ((fit$call$nAGQ %||% 1) > 1 || !fit$verdict$settled) {
    return()
  }
  widths <- vapply(fit$own$blocks, function(b) mean(block_modes(b, fit)$variances[, 1]), 0)
  is_intercept <- vapply(fit$own$blocks, function(block) colnames(block$x)[1] == "(Intercept)", NA)
  wide <- fit$own$blocks[which(is_intercept & widths > 0.25)]
  if (length(fit$own$blocks) > 1 || ncol(fit$own$blocks[[1]]$x) > 1) {
    for (block in fit$own$blocks[which(is_intercept & widths > 1)]) {
      doubt(
        "laplace", "Each group of ", quoted(block$group), " carries little information about its ",
        "random effect, which can bias Laplace's approximation. To check it, fit that random ",
        "intercept alone with nagq=25."
      )
    }
  } else if (length(wide)) {
    exact <- careful_attempts(`[[<-`(fit$call, "nAGQ", 25), fit$own)
    exact <- exact[[length(exact)]]$fit
    shifts <- abs(na.omit(fit$estimate - exact$estimate)) / root_or_nan(diag(fit$covariance))
    if (isTRUE(any(shifts > 0.2))) {
      worst <- names(which.max(shifts))
      doubt(
        "laplace", "Laplace's approximation is inaccurate for these groups: the estimate of ",
        quoted(worst), " is ", signif(fit$estimate[worst], 4), ", and ",
        signif(exact$estimate[worst], 4), " by quadrature. Pass nagq=25."
      )
    }
  }
}

warn_doubtful_groupings <- function(blocks) {
  for (block in blocks) {
    first <- match(unclass(block$by), unclass(block$by))
    is_flat <- colSums(block$x != block$x[first, , drop = FALSE]) == 0
    flat <- setdiff(colnames(block$x)[is_flat], "(Intercept)")
    if (length(flat) && ncol(block$x) > 1) {
      warn(
        quoted(flat), " never varies within a group of ", quoted(block$group), ", so its random ",
        "slope is not identified. Leave it out of the random-effects term."
      )
    }
  }
  blocks <- Filter(function(block) block$part == "location", blocks)
  groupings <- lapply(blocks, function(block) partition(block$by))
  names(groupings) <- vapply(blocks, `[[`, "", "group")
  groupings <- groupings[!duplicated(groupings)]
  sizes <- vapply(groupings, max, 0)
  for (name in names(which(sizes < 5))) {
    warn(
      quoted(name), " has only ", sizes[name], " groups, which is too few to estimate a variance ",
      "well. Consider making it a fixed effect."
    )
  }
  pairs <- if (length(sizes) > 1) utils::combn(names(sort(-sizes)), 2, simplify = FALSE)
  for (pair in pairs) warn_reused_labels(groupings[pair], groupings)
}

# Casks a to c in every batch look crossed. Only a cell of several rows could be a group.
warn_reused_labels <- function(pair, groupings) {
  cells <- partition(pair[[1]] + as.numeric(max(pair[[1]])) * pair[[2]])
  is_modelled <- any(vapply(groupings, identical, NA, cells))
  commonest <- max(tabulate(pair[[2]][!duplicated(cells)]))
  if (!is_modelled && length(cells) >= 1.5 * max(cells) && commonest >= 0.9 * max(pair[[1]])) {
    names <- names(pair)
    warn(
      "The labels of ", quoted(names[2]), " repeat across the levels of ", quoted(names[1]), ", ",
      "and the model treats the two as crossed. If one is nested in the other, write (1 | ",
      names[1], "/", names[2], "), or the reverse."
    )
  }
}
