# A mixed model's predictions and marginal means. `effects` are "fitted", "zero" or "average".

mixed_ready <- function(fit, data, newdata) {
  fit$own$equations <- lapply(fit$own$equations, for_new_data, data, newdata)
  fit$own$blocks <- lapply(fit$own$blocks, for_new_data, data, newdata)
  replace(fit, c("terms", "xlevels"), fit$own$equations$location[c("terms", "xlevels")])
}

# A part's predictor `eta`, its `x`, the `sd` of its random part, and the rows `in_new_group`.
mixed_predictor <- function(fit, part, newdata, effects) {
  design <- linear_design(fit$own$equations[[part]], newdata)
  estimate <- na.omit(fit$estimate[fit$own$part == part])
  x <- design$x[, names(estimate), drop = FALSE]
  found <- list(x = x, eta = drop(x %*% estimate) + design$offset, sd = 0, in_new_group = FALSE)
  for (block in Filter(function(block) block$part == part, fit$own$blocks)) {
    z <- linear_design(block, newdata)$x[, colnames(block$x), drop = FALSE]
    found$sd <- sqrt(found$sd^2 + random_variances(block, z))
    if (effects != "fitted") next
    rows <- if (is.null(newdata)) as.integer(block$by) else known_groups(block, newdata)
    modes <- rbind(block_modes(block, fit, FALSE)$modes, 0)
    found$eta <- found$eta + rowSums(z * modes[rows, , drop = FALSE])
    found$in_new_group <- found$in_new_group | rows > nlevels(block$by)
  }
  found
}

# A new group comes after the known ones.
known_groups <- function(block, newdata) {
  keys <- newdata[block$keys]
  labels <- do.call(paste, c(unname(lapply(keys, as.character)), sep = ":"))
  rows <- match(labels, levels(block$by), nlevels(block$by) + 1L)
  rows[!stats::complete.cases(keys)] <- NA
  n_new <- sum(rows > nlevels(block$by), na.rm = TRUE)
  if (n_new) {
    warn(
      "In ", n_new, " of the ", length(rows), " rows, the group is a level of ",
      quoted(block$group), " that the fit never saw. Their random effects are taken as zero, and ",
      "they are marked in `new_group`."
    )
  }
  rows
}

# `mean_at(eta)`, or its average over the random effects by Gauss-Hermite quadrature.
over_effects <- function(predictor, effects, mean_at) {
  if (effects != "average") {
    return(mean_at(predictor$eta))
  }
  rule <- lme4::GHrule(100)
  at <- function(z, weight) weight * mean_at(predictor$eta + z * predictor$sd)
  Reduce(function(sum, i) sum + at(rule[i, "z"], rule[i, "w"]), seq_len(nrow(rule)), 0)
}

warn_typical_group <- function(fit) {
  variance <- sum(vapply(fit$own$blocks, function(block) mean(random_variances(block)), 0))
  if (fit$family$link != "identity" && variance > 0.02) {
    warn(
      "These are the values for a group whose random effects are zero, and not the means of the ",
      "population. The random effects have a standard deviation of ", signif(sqrt(variance), 2),
      ' on the link scale; predict(random_effects="average") averages over them.'
    )
  }
}

# Only the fixed effects give confidence intervals: a conditional mode's error is of another kind.
mixed_predict <- function(fit, data, newdata = NULL, scale, effects, level) {
  if (!length(fit$own$blocks)) effects <- "zero"
  if (effects == "zero" && scale != "link") warn_typical_group(fit)
  part <- if (scale == "zero") "zero" else "location"
  link <- if (scale == "zero") binomial() else fit$family
  if (scale == "link") link <- gaussian()
  own <- mixed_predictor(fit, part, newdata, effects)
  is_inflated <- scale == "response" && length(fit$own$equations$zero)
  zero <- if (is_inflated) mixed_predictor(fit, "zero", newdata, effects)
  mean <- over_effects(own, effects, link$linkinv)
  share <- if (is_inflated) 1 - over_effects(zero, effects, plogis) else 1
  table <- list(estimate = mean * share)
  if (effects == "zero") {
    parts <- fit$own$part[!is.na(fit$estimate)]
    used <- parts %in% c(part, if (is_inflated) "zero")
    at <- if (is_inflated) link$linkfun(mean * share) else own$eta
    gradient <- own$x
    if (is_inflated) {
      gradient <- cbind(link$mu.eta(own$eta) * own$x, -mean * (1 - share) * zero$x)
      gradient <- share * gradient / link$mu.eta(at)
    }
    parameters <- model$parameters(fit)[[1]]
    covariance <- parameters$covariance[used, used, drop = FALSE]
    critical <- qt((1 + level) / 2, df_of_sums(parameters, gradient))
    table <- with_limits(at, delta_errors(gradient, covariance), critical)
    table <- on_response_scale(table, link)
  }
  is_new <- if (effects == "fitted") own$in_new_group | (zero$in_new_group %||% FALSE)
  row_table(fit, data, table, new_group = is_new, newdata = newdata)
}

# For a plain script, where the predictions include each group's random effects.
predictions_in_groups <- function(native, newdata = NULL, scale, ...) {
  new_table(estimate = predict(native, newdata, type = scale), new_group = FALSE)
}

# The random effects stay as they were fitted.
mixed_means <- function(fit, newdata) {
  parts <- fit$own$part[!is.na(fit$estimate)]
  predictors <- sapply(intersect(c("location", "zero"), names(fit$own$equations)), function(part) {
    mixed_predictor(fit, part, newdata, "fitted")
  }, simplify = FALSE)
  designs <- Map(predictors, names(predictors), f = function(found, part) {
    list(x = found$x, offset = found$eta - c(found$x %*% na.omit(fit$estimate)[parts == part]))
  })
  kept <- function(eta) if (length(eta$zero)) plogis(-eta$zero) else 1
  mean_of <- function(eta, ...) fit$family$linkinv(eta$location) * kept(eta)
  through_predictors(designs, mean_of, function(eta) {
    by_zero <- if (length(eta$zero)) list(-mean_of(eta) * plogis(eta$zero))
    c(list(fit$family$mu.eta(eta$location) * kept(eta)), by_zero)
  })
}

mixed_augment <- function(fit, data) {
  y <- fit$frame[[1]]
  observed <- if (NCOL(y) > 1) y[, 1] / rowSums(y) else as.numeric(y)
  fitted <- mixed_predict(fit, data, NULL, "response", "fitted", 0.95)$estimate[used_rows(fit)]
  pearson <- attempted(residuals(fit$native, type = "pearson"))$value
  row_table(
    fit, data, observed = observed, fitted = fitted, residual = observed - fitted,
    pearson_residual = pearson
  )
}

mixed_grid_arguments <- function(fit, data, response, ...) {
  if (response) warn_typical_group(fit)
  if (response && length(fit$own$equations$zero)) {
    warn("These means leave out the excess zeros. For the overall means, use avg_predictions().")
  }
  linear_grid_arguments(fit, data)
}

mixed_grid <- list(arguments = mixed_grid_arguments)
