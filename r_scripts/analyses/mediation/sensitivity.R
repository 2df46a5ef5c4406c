# How an indirect effect changes with rho, the correlation of its two equations' error terms.

# medsens() compares a treatment of 0 with 1 whatever mediate() was told, so the treatment is
# recoded to make those the two values. Any other levels become covariates.
chain_for_medsens <- function(chain, contrast) {
  values <- chain$frame$treatment
  if (is.factor(values)) {
    others <- setdiff(levels(values), contrast)
    chain$others <- sprintf("other%d", seq_along(others))
    chain$frame[chain$others] <- lapply(others, function(level) as.numeric(values == level))
    chain$frame$treatment <- as.numeric(values == contrast[2])
  } else {
    chain$frame$treatment <- (values - contrast[1]) / diff(contrast)
  }
  chain
}

sensitivity_fits <- function(chain, binary = FALSE, interaction = FALSE) {
  formula <- function(response, ...) chain_formula(chain, response, c(..., chain$others))
  products <- if (interaction) paste0(c("treatment", chain$others), ":mediator1")
  outcome <- formula("outcome", "treatment", "mediator1", products)
  list(
    first = lm(formula("mediator1", "treatment"), chain$frame),
    second = if (binary) glm(outcome, binomial("probit"), chain$frame) else lm(outcome, chain$frame)
  )
}

package_sensitivity <- function(fits, rho_by, level, seed = 42, ...) {
  # medsens() reads only the models and the options from this object.
  fitted <- suppressWarnings(mediation::mediate(
    fits$first, fits$second,
    sims = 2, treat = "treatment", mediator = "mediator1", conf.level = level
  ))
  set.seed(seed)
  # The package's own arithmetic makes R raise this warning, on any data.
  without_warning("^Recycling array", mediation::medsens(fitted, rho.by = rho_by, ...))
}

# medsens() iterates until the coefficients change by less than about 1e-4, whatever their size: too
# soon for a small outcome, and perhaps never for a large one. It also inverts cross-products. In
# those cases it gets z-scores and runs to convergence; `unit` then turns its effects back.
linear_sensitivity <- function(chain, interaction, rho_by, level) {
  run <- function(chain, ...) {
    package_sensitivity(sensitivity_fits(chain, interaction = interaction), rho_by, level, ...)
  }
  if (!repairing()) {
    return(run(chain))
  }
  frame <- chain$frame
  spread <- sd(frame$outcome)
  on_z_scores <- function() {
    scaled <- setdiff(names(frame), c(chain$others, if (interaction) "treatment"))
    chain$frame <- standardize_columns(frame, column_units(frame[scaled]))
    c(run(chain, eps = 1e-18), unit = spread / if (interaction) 1 else sd(frame$treatment))
  }
  is_far <- function(values) is.numeric(values) && abs(mean(values)) > 1000 * sd(values)
  if (any(vapply(frame, is_far, NA))) {
    warn_repairs(z_scores_note())
    return(on_z_scores())
  }
  # Wherever R ends at all on a large outcome, it ends on this curve.
  if (spread > 1000) {
    return(on_z_scores())
  }
  own <- attempted(run(chain))
  if (spread >= 0.1 && is.null(own$error)) {
    return(as_attempted(own))
  }
  curves <- function(found) (found[["unit"]] %||% 1) * unlist(found[c("d0", "d1", "upper.d0")])
  mended(as_attempted(own), on_z_scores(), z_scores_note(), curves)
}

binary_sensitivity <- function(chain, rho_by, level, sims, seed) {
  fits <- sensitivity_fits(chain, binary = TRUE)
  if (!repairing()) {
    return(package_sensitivity(fits, rho_by, level, seed, sims = sims))
  }
  warn_repair(
    "binary-sensitivity",
    "medsens() misplaces a square root for a binary outcome, so that its curve misses the ",
    "fitted effect at rho = 0. This is the corrected curve."
  )
  set.seed(seed)
  probit_sensitivity(fits$first, fits$second, rho_by, level, sims)
}

# By Cholesky's root, with which the draws are the same in any unit of any variable.
drawn_coefficients <- function(fit, sims) {
  normal <- matrix(rnorm(sims * length(coef(fit))), sims)
  sweep(normal %*% chol(vcov(fit)), 2, coef(fit), `+`)
}

sensitivity_curve <- function(chain, contrast, binary, interaction, rho_by, level, sims = NULL,
                              seed = NULL) {
  chain <- chain_for_medsens(chain, contrast)
  found <- if (binary) {
    binary_sensitivity(chain, rho_by, level, sims, seed)
  } else {
    linear_sensitivity(chain, interaction, rho_by, level)
  }
  unit <- found[["unit"]] %||% 1
  effects <- c(indirect = "d0")
  if (binary || interaction) effects <- c(indirect_control = "d0", indirect_treated = "d1")
  stack_rows(lapply(names(effects), function(effect) {
    column <- function(prefix) unit * c(found[[paste0(prefix, effects[[effect]])]])
    new_table(
      effect = effect, rho = round(found$rho, 12), estimate = column(""),
      conf_low = column("lower."), conf_high = column("upper."),
      residual_share = round(found$rho, 12)^2,
      total_share = round(found$rho, 12)^2 * c((1 - found$r.square.m) * (1 - found$r.square.y))
    )
  }))
}

# Imai, Keele and Tingley's (2010) analysis for a probit outcome, under medsens()'s names. Given
# the treatment and the covariates, the latent outcome's error has the correlation `observed` with
# the mediator's; the mediator's own part in that is what rho leaves over.
probit_sensitivity <- function(first, second, rho_by, level, sims) {
  alpha <- drawn_coefficients(first, sims)
  df <- df.residual(first)
  spread <- sqrt(1 / rgamma(sims, df / 2, rate = df / 2 * sigma(first)^2))
  beta <- drawn_coefficients(second, sims)
  slope <- beta[, "mediator1"]
  total_spread <- sqrt(1 + (slope * spread)^2)
  observed <- slope * spread / total_spread
  reduced <- (beta[, colnames(alpha)] + slope * alpha) / total_spread
  design <- model.matrix(first)
  design[, "treatment"] <- 0
  rho <- seq(-1 + rho_by, 1 - rho_by, rho_by)
  # The shift of the latent outcome through the mediator, in its SDs: draws down, rho across.
  shifts <- alpha[, "treatment"] / spread *
    (observed - outer(sqrt(1 - observed^2), rho / sqrt(1 - rho^2)))
  effects <- repeated(seq_len(sims), label = "Sensitivity", function(i) {
    control <- drop(design %*% reduced[i, ])
    treated <- control + reduced[i, "treatment"]
    c(
      colMeans(pnorm(outer(control, shifts[i, ], `+`)) - pnorm(control)),
      colMeans(pnorm(treated) - pnorm(outer(treated, shifts[i, ], `-`)))
    )
  })
  limits <- apply(effects, 2, quantile, c(1 - level, 1 + level) / 2)
  both <- list(colMeans(effects), limits[1, ], limits[2, ])
  at <- seq_along(rho)
  latent <- var(predict(second))
  c(
    list(rho = rho, r.square.m = summary(first)$r.squared, r.square.y = latent / (1 + latent)),
    stats::setNames(lapply(both, `[`, at), c("d0", "lower.d0", "upper.d0")),
    stats::setNames(lapply(both, `[`, -at), c("d1", "lower.d1", "upper.d1"))
  )
}

# As in medsens(), the point of the grid whose effect is nearest to zero.
sensitivity_threshold <- function(curve) {
  stack_rows(lapply(split(curve, curve$effect), function(part) {
    if (all(part$estimate > 0) || all(part$estimate < 0)) {
      warn(
        "The indirect effect keeps its sign over the whole grid, so it reaches zero only beyond ",
        "the rho shown. A smaller `rho_by` extends the grid."
      )
    }
    part[which.min(abs(part$estimate)), c("effect", "rho", "residual_share", "total_share")]
  }))
}
