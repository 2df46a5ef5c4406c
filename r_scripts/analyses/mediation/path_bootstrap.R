# The bootstrap of linear paths, many resamples at a time.
#
# A resample is the data with each row weighted by how often it was drawn. In the orthonormal basis
# of the full data's design its normal equations are close to the identity, so solving them loses
# no accuracy, however ill-conditioned the design is.

# An equation ready for resampling. Each row of `weights` makes one path of its coefficients.
path_equation <- function(fit, weights) {
  list(
    fit = fit, weights = weights, estimate = drop(weights %*% coef(fit)), basis = qr.Q(qr(fit)),
    in_basis = backsolve(qr.R(qr(fit)), t(weights), transpose = TRUE),
    residuals = weighted.residuals(fit)
  )
}

# The resamples are those of `sims` calls of sample(n, replace = TRUE). Only the generator's state
# at the start of each block is kept, since all the rows drawn might not fit in memory.
resample_plan <- function(n, sims, size) {
  sizes <- diff(unique(c(seq(0, sims, size), sims)))
  states <- list(get(".Random.seed", globalenv()))
  for (block in seq_along(sizes)[-1]) {
    sample.int(n, n * size, replace = TRUE)
    states[[block]] <- get(".Random.seed", globalenv())
    report_progress("Drawing resamples", block, length(sizes))
  }
  list(n = n, sims = sims, sizes = sizes, states = states)
}

block_of_rows <- function(plan, block) {
  assign(".Random.seed", plan$states[[block]], globalenv()) # nolint: object_name_linter.
  matrix(sample.int(plan$n, plan$n * plan$sizes[block], replace = TRUE), plan$n)
}

planned_rows <- function(plan) {
  do.call(cbind, lapply(seq_along(plan$sizes), block_of_rows, plan = plan))
}

# Every path in each resample of a block, one resample after another; the last block is padded.
resample_paths <- function(equations, plan, block) {
  rows <- block_of_rows(plan, block)
  starts <- rep.int(nrow(rows) * (seq_len(ncol(rows)) - 1L), rep.int(nrow(rows), ncol(rows)))
  counts <- as.numeric(tabulate(rows + starts, length(rows)))
  dim(counts) <- dim(rows)
  paths <- do.call(cbind, lapply(equations, paths_under_counts, counts))
  c(t(paths), rep(NA, ncol(paths) * (plan$sizes[1] - ncol(rows))))
}

paths_under_counts <- function(equation, counts) {
  # Solving together pays for many resamples of a narrow design.
  many <- ncol(equation$basis) <= min(25, sqrt(ncol(counts) - 1))
  changes <- if (many) {
    solve_together(equation$basis, equation$residuals, counts) %*% equation$in_basis
  } else {
    matrix(NA_real_, ncol(counts), length(equation$estimate))
  }
  for (draw in which(is.na(changes[, 1]))) changes[draw, ] <- solve_alone(equation, counts[, draw])
  changes + rep(equation$estimate, each = ncol(counts))
}

# Gauss-Jordan elimination, each step for all resamples at once. A row of the result is the change
# in the coefficients, or NA where the resample's design is nearly singular.
solve_together <- function(basis, residuals, counts) {
  p <- ncol(basis)
  columns <- cbind(basis, residuals)
  system <- vector("list", p)
  for (i in seq_len(p)) {
    earlier <- lapply(system[seq_len(i - 1)], function(row) row[, i])
    products <- crossprod(counts, basis[, i] * columns[, i:(p + 1)])
    system[[i]] <- do.call(cbind, c(earlier, list(products)))
  }
  for (i in seq_len(p)) {
    pivot <- system[[i]][, i]
    system[[i]] <- system[[i]] / ifelse(pivot > 1e-3, pivot, NA)
    for (j in seq_len(p)[-i]) system[[j]] <- system[[j]] - system[[j]][, i] * system[[i]]
  }
  vapply(system, function(row) row[, p + 1], numeric(ncol(counts)))
}

# A resample that lacks a covariate's level still gives the paths; one that lacks the treatment's
# does not. A path is estimable if it has no part in the directions that the resample cannot see.
solve_alone <- function(equation, counts) {
  weighted <- equation$basis * counts
  parts <- eigen(crossprod(weighted, equation$basis), symmetric = TRUE)
  seen <- parts$values > 1e-11
  paths <- crossprod(parts$vectors, equation$in_basis)
  moments <- crossprod(parts$vectors, crossprod(weighted, equation$residuals))
  changes <- colSums(paths[seen, , drop = FALSE] * (moments / parts$values)[seen])
  replace(changes, colSums(paths[!seen, , drop = FALSE]^2) > 1e-12 * colSums(paths^2), NA)
}

# The paths by name, each a vector: the estimate, then its value in every resample that worked.
path_values <- function(equations, plan, blocks) {
  estimates <- unlist(lapply(unname(equations), `[[`, "estimate"))
  draws <- matrix(t(blocks), ncol = length(estimates), byrow = TRUE)
  draws <- draws[seq_len(plan$sims), , drop = FALSE]
  failed <- is.na(rowSums(draws))
  warn_draws(sum(failed), plan$sims)
  values <- rbind(unname(estimates), draws[!failed, , drop = FALSE])
  stats::setNames(lapply(seq_along(estimates), function(i) values[, i]), names(estimates))
}

failed_resamples <- function(values, plan) plan$sims + 1 - length(values[[1]])

# `values` holds an estimate, then its bootstrap values. There is no acceleration constant.
bootstrap_summary <- function(values, level, interval) {
  draws <- values[-1]
  tails <- c(1 - level, 1 + level) / 2
  bias <- qnorm(mean(draws < values[1], na.rm = TRUE))
  corrected <- interval == "bias_corrected" && is.finite(bias)
  if (corrected) {
    tails <- pnorm(2 * bias + qnorm(tails))
  } else if (interval == "bias_corrected") {
    warn(
      "All bootstrap estimates of an effect lie to one side of its estimate, so its confidence ",
      "limits are plain percentiles, without the bias correction. Raise `sims`."
    )
  }
  limits <- quantile(draws, tails, names = FALSE, na.rm = TRUE)
  list(
    estimate = values[1], std_error = sd(draws), statistic = NA_real_, p_value = NA_real_,
    conf_low = limits[1], conf_high = limits[2],
    method = if (corrected) "bias-corrected bootstrap" else "percentile bootstrap"
  )
}
