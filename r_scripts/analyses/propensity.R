# Weighting and matching on the propensity score, which `fit` models.
#
# A `sample` has a row for each of the fit's: whether it is `treated`, its `propensity_score`, its
# `weights` and, after matching, its `subclass`.

scored_sample <- function(fit) {
  treated <- .subset2(fit$frame, 1)
  if (NCOL(treated) > 1 || !all(treated %in% 0:1)) {
    refuse("The treatment must have two values, and one of them in each row.")
  }
  if (!length(predictors_of(fit$frame))) refuse_formula("The formula needs a covariate.")
  new_table(treated = treated == 1, propensity_score = stats::fitted(fit$native))
}

# Each estimand tilts the sample towards its own population (Li, Morgan and Zaslavsky 2018).
weighted_sample <- function(fit, estimand, stabilize, trim = NULL) {
  sample <- scored_sample(fit)
  treated <- sample$treated
  score <- sample$propensity_score
  tilt <- switch(estimand, ATE = 1, ATT = score, ATO = score * (1 - score))
  weights <- tilt / ifelse(treated, score, 1 - score)
  if (stabilize) weights <- weights * ifelse(treated, mean(treated), mean(!treated))
  if (length(trim)) {
    is_free <- estimand != "ATT" | !treated
    weights[is_free] <- pmin(weights[is_free], quantile(weights[is_free], trim))
  }
  new_table(sample, weights = weights)
}

matched_sample <- function(fit, scale, ratio, caliper = NULL) {
  sample <- scored_sample(fit)
  distance <- unname(predict(fit$native, type = scale))
  found <- explaining_error(
    "[Nn]o units were matched",
    MatchIt::matchit(
      treated ~ propensity_score, sample, distance = distance, caliper = caliper, ratio = ratio
    ),
    refuse("No treated row has a control within the caliper. Widen it.")
  )
  if (nlevels(found$subclass) < 2) refuse("Only one treated row has a match. Widen the caliper.")
  if (anyDuplicated(sample[c("treated", "propensity_score")])) {
    note("Some rows have equal scores, and the order of the rows decides which of them is matched.")
  }
  new_table(sample, weights = found$weights, subclass = as.integer(found$subclass))
}

# The variables of the formula. A spline or a polynomial gives way to its column.
covariates_of <- function(fit, data) {
  variables <- predictors_of(fit$frame)
  found <- do.call(c, lapply(names(variables), function(name) {
    if (NCOL(variables[[name]]) == 1) {
      return(variables[name])
    }
    as.list(data[used_rows(fit), intersect(all.vars(str2lang(name)), names(data)), drop = FALSE])
  }))
  found[!duplicated(names(found))]
}

balance_table <- function(fit, data, sample, estimand) {
  covariates <- covariates_of(fit, data)
  bind_tables(Map(covariates, names(covariates), f = function(values, name) {
    levels <- if (is_coded(values)) levels(factor(values))
    if (length(levels) == 2) levels <- levels[2]
    columns <- if (length(levels)) lapply(levels, `==`, values) else list(values)
    rows <- lapply(columns, function(x) balance_of(as.numeric(x), sample, estimand))
    new_table(variable = name, level = levels %||% NA_character_, bind_tables(rows))
  }))
}

# As in MatchIt's summary(), both differences are in units of the unadjusted standard deviation.
balance_of <- function(x, sample, estimand) {
  groups <- list(sample$treated, !sample$treated)
  is_binary <- all(x %in% 0:1)
  divisor <- if (is_binary) "ML" else "unbiased"
  moments <- function(weights) {
    vapply(groups, FUN.VALUE = c(mean = 0, variance = 0), function(own) {
      found <- stats::cov.wt(cbind(x[own]), weights[own], method = divisor)
      c(found$center, found$cov)
    })
  }
  before <- moments(rep(1, length(x)))
  after <- moments(sample$weights)
  is_by_treated <- estimand == "ATT" && length(unique(x[sample$treated])) > 1
  spread <- sqrt(if (is_by_treated) before["variance", 1] else mean(before["variance", ]))
  difference <- function(found) {
    smd <- -diff(found["mean", ]) / spread
    # Overlap weights balance exactly, up to the tolerance of the logistic fit.
    if (all(x == x[1]) || isTRUE(abs(smd) < 1e-7)) 0 else smd
  }
  new_table(
    treated_before = before["mean", 1], control_before = before["mean", 2],
    smd_before = difference(before), treated_after = after["mean", 1],
    control_after = after["mean", 2], smd_after = difference(after),
    variance_ratio = if (is_binary) NA_real_ else after["variance", 1] / after["variance", 2]
  )
}

propensity_glance <- function(sample) {
  bind_tables(lapply(c(TRUE, FALSE), function(is_treated) {
    own <- take_rows(sample, which(sample$treated == is_treated))
    others <- range(sample$propensity_score[sample$treated != is_treated])
    new_table(
      group = if (is_treated) "treated" else "control", n_obs = nrow(own),
      n_used = sum(own$weights > 0), n_effective = sum(own$weights)^2 / sum(own$weights^2),
      n_outside = sum(own$propensity_score < others[1] | own$propensity_score > others[2]),
      score_low = min(own$propensity_score), score_high = max(own$propensity_score),
      largest_weight = max(own$weights)
    )
  }))
}

doubt_balance <- function(balance) {
  sizes <- abs(balance$smd_after)
  unbalanced <- unique(balance$variable[which(sizes > 0.1)])
  if (length(unbalanced)) {
    doubt(
      "unbalanced", "The groups still differ in ", quoted(unbalanced), ", by a standardized ",
      "difference of up to ", round(max(sizes, na.rm = TRUE), 3), "; the usual limit is 0.1. Add ",
      "splines or interactions to the score's model, match within a narrower caliper, or use ",
      "overlap weights."
    )
  }
}

doubt_overlap <- function(sample, estimand) {
  groups <- propensity_glance(sample)
  n <- groups$n_obs
  poorly <- function(...) {
    doubt(
      "overlap", "The groups overlap poorly: ", ..., ". Restrict the study to rows that could ",
      "have had either treatment", if (estimand != "ATO") ", or use overlap weights", "."
    )
  }
  outside <- groups$n_outside / n * c(estimand != "ATO", estimand == "ATE")
  if (length(sample$subclass) && groups$n_used[1] < 0.9 * n[1]) {
    doubt(
      "unmatched", n[1] - groups$n_used[1], " of the ", n[1], " treated rows have no match, so ",
      "the effect is that among the matched ones, and not among all the treated."
    )
  } else if (any(outside > 0.1) || all(groups$n_outside == n)) {
    at <- which.max(outside)
    poorly(
      groups$n_outside[at], " of the ", n[at], " ", groups$group[at], " rows have a score outside ",
      "the other group's range"
    )
  } else if (min(groups$n_effective) < min(n) / 4) {
    at <- which.min(groups$n_effective)
    poorly(
      "the weights make the ", n[at], " ", groups$group[at], " rows worth only ",
      round(groups$n_effective[at])
    )
  }
}
