# All subsets of a model's terms: ranking the candidates, and averaging over them.

# The candidates that could be fitted, best first. `index` is their place in the plan.
rank_subsets <- function(plan, fitter, fits) {
  index <- usable_subsets(fits[, 1], fits[, 2])
  n <- fitter$n
  k <- fits[index, 3]
  aic <- 2 * k - 2 * fits[index, 2]
  aicc <- ifelse(n > k + 1, aic + 2 * k * (k + 1) / (n - k - 1), Inf)
  criterion <- aicc
  if (all(n <= k + 1)) {
    if (any(n < k) || !all(is.finite(aic))) {
      refuse("With ", n, " rows some candidates fit exactly and none has an AICc. Use fewer terms.")
    }
    warn("With ", n, " rows no AICc is finite, so the candidates are ranked and weighted by AIC.")
    criterion <- aic
  } else if (any(n <= k + 1)) {
    warn(
      sum(n <= k + 1), " candidates have too many parameters for an AICc, and get no weight. ",
      "Lower `max_terms` to leave them out."
    )
  }
  sorted <- order(criterion)
  index <- index[sorted]
  list(
    index = index, candidate = plan$candidates[index], size = plan$size[index], n = n,
    k = k[sorted], log_lik = fits[index, 2], aic = aic[sorted], aicc = aicc[sorted],
    delta = criterion[sorted] - min(criterion)
  )
}

usable_subsets <- function(faults, log_lik) {
  repaired <- faults == subset_fault("repaired")
  if (any(repaired)) {
    warn_repair(
      "unconverged-candidates",
      "R's default call stops short of the maximum or gives wrong standard errors in ",
      sum(repaired), " of the ", length(faults), " candidates, which were fitted to convergence."
    )
    faults[repaired] <- 0
  }
  unconverged <- faults == subset_fault("unconverged")
  if (any(unconverged)) {
    warn(
      sum(unconverged), " of the ", length(faults), " candidates did not converge to finite ",
      "estimates. Their last estimates were used, and may distort the averaged coefficients. ",
      "Check the full model for separation."
    )
    faults[unconverged] <- 0
  }
  faults[faults == 0 & (is.na(log_lik) | log_lik == -Inf)] <- subset_fault("failed")
  counts <- tabulate(faults, 2)
  causes <- c("have aliased coefficients", "could not be fitted or have no likelihood")
  found <- paste(counts, "of the", length(faults), "candidates", causes)[counts > 0]
  if (all(faults > 0)) refuse("There is nothing to compare: ", paste(found, collapse = ", "), ".")
  for (text in found) warn(text, ", and were left out.")
  which(faults == 0)
}

# Relative to the best of those given, so that the weights of poor models do not all underflow.
akaike_weights <- function(delta) {
  support <- exp((min(delta) - delta) / 2)
  support / sum(support)
}

subset_models <- function(plan, ranking, response, level, top = Inf, auc = NULL) {
  weight <- akaike_weights(ranking$delta)
  cumulative <- cumsum(weight)
  at <- seq_len(min(top, length(weight)))
  new_table(
    model = candidate_formulas(plan, ranking$candidate[at], response),
    n_terms = ranking$size[at],
    n_parameters = as.integer(ranking$k[at]),
    log_lik = ranking$log_lik[at],
    aic = ranking$aic[at],
    bic = ranking$k[at] * log(ranking$n) - 2 * ranking$log_lik[at],
    aicc = ranking$aicc[at],
    delta_aicc = ranking$delta[at],
    weight = weight[at],
    cumulative_weight = cumulative[at],
    evidence_ratio = exp(ranking$delta[at] / 2),
    in_confidence_set = c(0, cumulative)[at] < level,
    auc = auc[at, 1],
    auc_p_value = auc[at, 2]
  )
}

# A row for each coefficient of each of the best candidates.
subset_estimates <- function(plan, fitter, ranking, fits, response, top = Inf) {
  at <- seq_len(min(top, length(ranking$index)))
  p <- length(fitter$term)
  numbers <- function(before) t(fits[ranking$index[at], before + seq_len(p), drop = FALSE])
  estimate <- numbers(3)
  present <- !is.na(estimate)
  new_table(
    model = candidate_formulas(plan, ranking$candidate[at], response)[col(present)[present]],
    lapply(fitter$keys, function(key) key[row(present)[present]]), estimate = estimate[present],
    std_error = numbers(3 + p)[present]
  )
}

# The weighted mean, and Buckland's unconditional standard error or its revised form.
akaike_average <- function(estimate, std_error, delta, revised) {
  if (!length(delta)) {
    return(c(NA, NA))
  }
  weight <- akaike_weights(delta)
  mean <- sum(weight * estimate)
  variance <- std_error^2 + (estimate - mean)^2
  variance[weight == 0] <- 0
  c(mean, if (revised) sqrt(sum(weight * variance)) else sum(weight * sqrt(variance)))
}

averaged_coefficients <- function(plan, fitter, ranking, fits, average, level, revised,
                                  adjusted = FALSE) {
  df <- if (adjusted && !is.null(fitter$df)) fitter$df(ranking$k) else Inf
  # MuMIn's factor, by which a candidate's normal confidence interval becomes its t interval.
  widening <- qt((1 + level) / 2, replace(df, df <= 0, NA)) / qnorm((1 + level) / 2)
  p <- length(fitter$term)
  combined <- vapply(seq_len(p), function(j) {
    estimate <- fits[ranking$index, 3 + j]
    std_error <- fits[ranking$index, 3 + p + j]
    absent <- is.na(estimate)
    estimate[absent] <- std_error[absent] <- 0
    counted <- is.finite(ranking$delta) & (average == "full" | !absent)
    over <- function(errors) {
      akaike_average(estimate[counted], errors[counted], ranking$delta[counted], revised)
    }
    c(over(std_error), over(std_error * widening)[2])
  }, numeric(3))
  estimate <- stats::setNames(combined[1, ], fitter$keys$term)
  std_error <- combined[2, ]
  unseen <- is.na(estimate) | std_error %in% 0
  if (any(unseen)) {
    note(
      "No candidate with any weight has ", quoted(names(estimate)[unseen]), ", so its row has ",
      "missing values."
    )
  }
  if (anyNA(std_error[!unseen])) {
    warn(
      "Some candidates give no standard error for ", quoted(names(estimate)[is.na(std_error)]),
      ", so the average has none. `estimates()` shows which they are."
    )
  }
  products <- unlist(lapply(plan$parts, attr, "order")) > 1 & plan$bit > 0
  if (any(products)) {
    warn(
      "The lower-order terms of ", quoted(plan$label[products]), " mean one thing in the ",
      "candidates with that interaction and another in those without, so their average is hard ",
      "to interpret. Centre its variables, or name it in `keep`."
    )
  }
  table <- wald_table(estimate, combined[3, ], level)
  table$std_error <- std_error
  table$p_value[fitter$keys$component %in% "threshold"] <- NA
  new_table(fitter$keys, table[names(table) != "term"])
}

subset_importance <- function(plan, fitter, ranking, fits) {
  weight <- akaike_weights(ranking$delta)
  counts <- vapply(seq_along(plan$label), function(j) {
    inside <- has_term(ranking$candidate, plan$bit[j])
    signs <- sign(fits[ranking$index[inside], 3 + which(fitter$term == j), drop = FALSE])
    agreement <- rowMeans(signs)
    c(sum(weight[inside]), sum(inside), sum(agreement == 1), sum(agreement == -1))
  }, numeric(4))
  sorted <- order(-counts[1, ])
  counts <- counts[, sorted, drop = FALSE]
  new_table(
    term = plan$label[sorted],
    importance = pmin(counts[1, ], 1),
    prior_share = counts[2, ] / length(weight),
    n_models = as.integer(counts[2, ]),
    n_positive = as.integer(counts[3, ]),
    n_negative = as.integer(counts[4, ]),
    n_mixed = as.integer(counts[2, ] - counts[3, ] - counts[4, ])
  )
}
