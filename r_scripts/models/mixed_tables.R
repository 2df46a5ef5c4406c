# The tables of a mixed model, on the user's own columns.

mixed_reference <- like(plain_reference, facts = link_facts, tighten = tight_mixed)

# The coefficient table, from the package's own `coef(summary(fit))`.
table_of_summary <- function(summary, level) {
  column <- function(name) stats::setNames(summary[, name], rownames(summary))
  if (!"df" %in% colnames(summary)) {
    return(wald_table(column("Estimate"), column("Std. Error"), level))
  }
  with_own_df(column("Estimate"), column("Std. Error"), level, signif(column("df"), 10))
}

mixed_criteria <- function(fit) {
  information_criteria(fit$own$log_lik, attr(fit$own$log_lik, "nobs") %||% nobs(fit$native))
}

is_reml <- function(fit) length(fit$compared_given) > 0

mixed_glance <- function(fit, data, ...) {
  known <- na.omit(fit$estimate)
  is_slope <- fit$own$part[!is.na(fit$estimate)] == "location" & names(known) != "(Intercept)"
  slopes <- diag(length(known))[is_slope, , drop = FALSE]
  test <- if (isTRUE(model$own$is_linear)) as.list(lmer_f_test(fit, slopes))[c(2, 1, 3, 4)]
  test <- test %||% if (any(is_slope)) wald_test(known, fit$covariance, slopes) else no_test()
  n <- nrow(fit$frame)
  has_groups <- length(fit$own$blocks) > 0
  new_table(
    n_obs = n, n_dropped = nrow(data) - n, sigma = if (has_sigma(fit)) sigma(fit$native), ...,
    if (has_groups) variance_shares(fit), test, mixed_criteria(fit),
    singular = if (has_groups) any(singular_blocks(fit)), converged = fit$verdict$settled
  )
}

# The variance of each row's random part.
random_variances <- function(block, x = block$x) rowSums((x %*% block$covariance) * x)

# R's own text, unless that is of another fit than the one kept.
mixed_summary_text <- function(fit, ...) {
  if (is_as_written(fit) && !is_repaired(fit)) {
    return(native_summary_text(fit, ...))
  }
  tables <- list(
    "Random effects" = variance_components(fit), Correlations = random_correlations(fit),
    "Fixed effects" = model$coefficients(fit, 0.95)
  )
  shown <- utils::capture.output(print(fit$own$log_lik), print(Filter(NROW, tables)))
  mending <- if (is_repaired(fit)) paste0("R's default call ", fit$verdict$fault, ".")
  faults <- c(fit$own$recasting, mending)
  paste(c(faults, if (length(faults)) "As repaired:", shown), collapse = "\n")
}

# ---- Random effects ----

# `tabulate(block)` for each block, under its part and group.
by_block <- function(fit, tabulate, blocks = fit$own$blocks) {
  if (!length(blocks)) refuse_input("The model has no random effects.")
  has_parts <- any(vapply(fit$own$blocks, `[[`, "", "part") != "location")
  do.call(rbind, lapply(blocks, function(block) {
    new_table(component = if (has_parts) block$part, group = block$group, tabulate(block))
  }))
}

group_sizes <- function(fit) {
  names <- vapply(fit$own$blocks, `[[`, "", "group")
  table <- by_block(fit, blocks = fit$own$blocks[!duplicated(names)], function(block) {
    sizes <- tabulate(block$by)
    list(
      n_groups = length(sizes), n_smallest = min(sizes), n_largest = max(sizes),
      singular = any(singular_blocks(fit)[names == block$group])
    )
  })
  table[names(table) != "component"]
}

# `limits(names)` has a row for each of lme4's names of a standard deviation or a correlation.
variance_components <- function(fit, limits = NULL) {
  row <- function(term, variance, names, unit = 1) {
    found <- if (length(limits)) unit * limits(names)
    columns <- list(term = term, variance = variance, sd = sqrt(variance))
    c(columns, list(conf_low = found[, 1], conf_high = found[, 2]))
  }
  table <- by_block(fit, function(block) {
    names <- paste0("sd_", colnames(block$basis), "|", block$native_term$name)
    row(colnames(block$x), diag(block$covariance), names, diag(block$basis))
  })
  if (!has_sigma(fit)) {
    return(table)
  }
  residual <- row(NA_character_, sigma(fit$native)^2, "sigma")
  part <- if (length(table$component)) "location"
  rbind(table, new_table(component = part, group = "Residual", residual))
}

random_correlations <- function(fit, limits = NULL) {
  by_block(fit, function(block) {
    at <- which(lower.tri(block$covariance), arr.ind = TRUE)
    sizes <- sqrt(diag(block$covariance))
    own <- colnames(block$basis)
    names <- sprintf("cor_%s.%s|%s", own[at[, 1]], own[at[, 2]], block$native_term$name)
    found <- if (length(limits)) limits(names)
    list(
      term = colnames(block$x)[at[, 2]], other = colnames(block$x)[at[, 1]],
      estimate = (block$covariance / tcrossprod(sizes))[at],
      conf_low = found[, 1], conf_high = found[, 2]
    )
  })
}

# The `modes` of a block and their conditional `variances`, a row for each level of its groups.
block_modes <- function(block, fit, with_variances = TRUE) {
  term <- block$native_term
  found <- model$own$modes(fit$native, term, with_variances)
  rows <- as.integer(term$by)[match(levels(block$by), block$by)]
  own <- match(colnames(block$basis), colnames(term$covariance))
  variances <- if (with_variances) {
    flat <- matrix(found$covariances[own, own, rows], ncol = length(rows))
    # Some packages have no covariances between a group's effects, which most bases do not need.
    apply(block$basis, 1, function(row) {
      weights <- c(row %o% row)
      colSums((weights * flat)[weights != 0, , drop = FALSE])
    })
  }
  list(modes = found$modes[rows, own, drop = FALSE] %*% t(block$basis), variances = variances)
}

random_effects <- function(fit, level) {
  by_block(fit, function(block) {
    found <- block_modes(block, fit)
    if (repairing() && length(fit$own$standardized)) {
      found$variances <- mended_mode_variances(found$variances, block, fit$own$standardized)
    }
    c(
      list(level = rep(levels(block$by), ncol(block$x))),
      list(term = rep(colnames(block$x), each = nlevels(block$by))),
      with_limits(c(found$modes), sqrt(c(found$variances)), qnorm((1 + level) / 2))
    )
  })
}

mended_mode_variances <- function(variances, block, standardized) {
  keys <- c("part", "group", "x")
  twin <- Find(function(other) identical(other[keys], block[keys]), standardized$own$blocks)
  right <- block_modes(twin, standardized)
  is_off <- !is.finite(variances) | abs(sqrt(variances / right$variances) - 1) > 0.005
  if (anyNA(right$variances) || is_singular_block(block, standardized) || !any(is_off)) {
    return(variances)
  }
  warn_repair(
    "mixed-errors", "with predictors of very different scales, glmmTMB gives wrong standard ",
    "errors for the random effects of ", quoted(block$group), ". These are from the same model ",
    "with centred and scaled predictors."
  )
  right$variances
}

group_coefficients <- function(fit) {
  by_block(fit, function(block) {
    fixed <- fit$estimate[fit$own$part == block$part][colnames(block$x)]
    modes <- block_modes(block, fit, FALSE)$modes
    list(
      level = rep(levels(block$by), ncol(modes)), term = rep(colnames(block$x), each = nrow(modes)),
      estimate = c(sweep(modes, 2, replace(fixed, is.na(fixed), 0), `+`))
    )
  })
}
