# How an indirect effect changes with rho, the correlation between the errors of its two equations.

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
  chain$frame[chain$covariates] <- lapply(chain$frame[chain$covariates], near_unit_scale)
  chain
}

# medsens() inverts cross-products and stops at an absolute change in the coefficients, so it
# fails, or stops early, on variables far from unit scale. Only those are standardized.
awkward_spread <- function(values) {
  spread <- sd(values)
  if (spread < 0.1 || spread > 1000 || abs(mean(values)) > 1000 * spread) spread
}

near_unit_scale <- function(values) {
  awkward <- is.numeric(values) && !is.matrix(values) && !is.null(awkward_spread(values))
  if (awkward) as.numeric(scale(values)) else values
}

sensitivity_curve <- function(chain, contrast, binary, interaction, rho_by, level, sims = 1000,
                              seed = 42, repair = TRUE) {
  chain <- chain_for_medsens(chain, contrast)
  frame <- chain$frame
  # One unit of the treatment, as recoded, is `step` units of the column that medsens() gets.
  step <- 1 / (awkward_spread(frame$treatment) %||% 1)
  if (binary || interaction) step <- 1 else frame$treatment <- near_unit_scale(frame$treatment)
  unit <- if (binary) 1 else awkward_spread(frame$outcome) %||% 1
  if (!binary) frame$outcome <- near_unit_scale(frame$outcome)
  frame$mediator1 <- near_unit_scale(frame$mediator1)
  formula <- function(response, ...) chain_formula(chain, response, c(..., chain$others))
  first <- lm(formula("mediator1", "treatment"), frame)
  products <- if (interaction) paste0(c("treatment", chain$others), ":mediator1")
  outcome <- formula("outcome", "treatment", "mediator1", products)
  second <- if (binary) glm(outcome, binomial("probit"), frame) else lm(outcome, frame)
  if (binary && repair) {
    note(
      "medsens() misplaces a square root for a binary outcome, so that its curve misses the ",
      "fitted effect at rho = 0. This is the corrected curve; repair=False gives the package's."
    )
    set.seed(seed)
    found <- probit_sensitivity(first, second, rho_by, level, sims)
  } else {
    # medsens() reads only the models and the options from this object.
    fitted <- mediation::mediate(
      first, second,
      sims = 2, treat = "treatment", mediator = "mediator1", conf.level = level
    )
    set.seed(seed)
    found <- mediation::medsens(fitted, rho.by = rho_by, sims = sims)
  }
  effects <- c(indirect = "d0")
  if (binary || interaction) effects <- c(indirect_control = "d0", indirect_treated = "d1")
  stack_rows(lapply(names(effects), function(effect) {
    column <- function(prefix) unit * step * c(found[[paste0(prefix, effects[[effect]])]])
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
  alpha <- mvtnorm::rmvnorm(sims, coef(first), vcov(first))
  df <- first$df.residual
  spread <- sqrt(1 / rgamma(sims, df / 2, rate = df / 2 * sigma(first)^2))
  beta <- mvtnorm::rmvnorm(sims, coef(second), vcov(second))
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
  latent <- var(second$linear.predictors)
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
      note("The effect keeps its sign over the whole grid; it vanishes only beyond this rho.")
    }
    part[which.min(abs(part$estimate)), c("effect", "rho", "residual_share", "total_share")]
  }))
}
