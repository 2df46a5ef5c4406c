# The Cox proportional hazards model, through survival::coxph.

fit_coxph <- function(call) {
  design <- survival_design(call)
  require_feasible_cox(design)
  solved_cox(with_ties_settled(design))
}

require_feasible_cox <- function(design) {
  y <- design$y
  is_varying <- length(varying_columns(design)) > 0
  if (!is_varying && design$call$ties != "exact") {
    return()
  }
  by_stratum <- split(seq_len(nrow(y)), stratum_numbers(design))
  sets <- do.call(rbind, lapply(by_stratum, function(rows) risk_sets(y[rows, ])))
  if (is_varying) {
    in_terms <- attr(design$terms, "factors")[calls_of(design$terms, "tt"), , drop = FALSE]
    if (any(attr(design$terms, "order")[colSums(in_terms) > 0] > 1)) {
      refuse_formula("tt() cannot be in an interaction. Make the product a column.")
    }
    if (sum(sets$at_risk) > 5e6) {
      refuse(
        "tt() needs a row for each subject at each event, ", sum(sets$at_risk), " in all, and the ",
        "limit is 5 million. Round the times, or split them into a few periods."
      )
    }
  }
  # For start-stop data R lists every choice of the tied events.
  is_listed <- attr(y, "type") == "counting" && !is_varying
  steps <- if (is_listed) choose(sets$at_risk, sets$events) else sets$at_risk * sets$events
  is_beyond <- max(lchoose(sets$at_risk, sets$events)) > 650
  if (design$call$ties == "exact" && (is_beyond || sum(steps) * ncol(design$x)^2 > 1e9)) {
    refuse(
      "With up to ", max(sets$events), " events at one time, the exact likelihood is beyond R. ",
      'Use ties="efron".'
    )
  }
}

risk_sets <- function(y) {
  stops <- stop_times(y)
  events <- rle(sort(stops[status_of(y) > 0]))
  before <- function(times) findInterval(events$values, sort(times), left.open = TRUE)
  entered <- if (attr(y, "type") == "counting") before(unclass(y)[, 1]) else length(stops)
  data.frame(events = events$lengths, at_risk = as.numeric(entered - before(stops)))
}

# A partial likelihood is that of its risk sets.
cox_fit <- function(native, design) {
  given <- likelihood_given(
    list(native$method, partition(design$strata)),
    "A Cox model compares only with another, of the same strata and ties."
  )
  survival_fit(
    native, design, colnames(design$x)[-1], family = gaussian("log"), compared_given = given
  )
}

# R's warning of an infinite estimate also fires for one near zero. Another step tells them apart.
solved_cox <- function(design) {
  rows <- if (length(design$split)) split_design(design) else design
  attempt <- attempted(survival_native(rows))
  messages <- vapply(attempt$warnings, conditionMessage, "")
  native <- without_warning("converge|infinite", as_attempted(attempt))
  fit <- cox_fit(native, design)
  diverging <- logical(length(fit$estimate))
  if (any(grepl("converge|infinite", messages))) {
    start <- replace(fit$estimate, is.na(fit$estimate), 0)
    further <- attempted(survival_native(rows, init = unname(start), iter.max = 1))$value
    reach <- apply(slope_matrix(survival_equations(fit)$location$x), 2, function(x) diff(range(x)))
    move <- abs((coef(further) %||% Inf) - start) * reach
    diverging <- unname(abs(start) * reach > 3 & (is.na(move) | move > 0.1))
  }
  fit$verdict <- survival_verdict(!any(grepl("Ran out", messages)), diverging)
  fit
}

# The design on the weighted intervals into which survival::finegray has `split` its rows.
split_design <- function(design) {
  at <- design$split$row
  design$y <- with(design$split, survival::Surv(fgstart, fgstop, fgstatus))
  design$call[[1]] <- quote(survival::coxph)
  replace(design, c("x", "offset", "strata", "weights", "cluster"), list(
    design$x[at, , drop = FALSE], design$offset[at], design$strata[at], design$split$fgwt,
    design$cluster[at] %||% at
  ))
}

describe_coxph <- function(fit, data) {
  if (is.null(fit$call$robust) && is.null(fit$call$cluster)) {
    y <- fit$own$y
    if (is_robust(fit)) {
      warn(
        "The weights are not whole numbers, so R treats them as sampling weights and gives robust ",
        "standard errors. To confirm that choice, pass robust=True."
      )
    }
    resumed <- if (attr(y, "type") == "counting") mean(event_times(fit) %in% unclass(y)[, 1]) else 0
    if (resumed > 0.3) {
      warn(
        round(100 * resumed), "% of the events occur at the start of another interval, as ",
        "recurrent events do. If a subject can have several events, name the subjects in ",
        "`cluster`, or the standard errors are too small. If not, pass robust=False."
      )
    }
  }
  found <- describe_survival(fit, data)
  if (has_subjects(fit$own)) found$facts$n_subjects <- found$facts$n_clusters
  found
}

# Whether the clusters of start-stop data are subjects. A hospital's intervals would overlap.
has_subjects <- function(design) {
  if (attr(design$y, "type") != "counting" || is.null(design$cluster)) {
    return(FALSE)
  }
  rows <- order(design$cluster, stop_times(design$y))
  later <- which(duplicated(design$cluster[rows]))
  all(design$y[rows[later], "start"] >= design$y[rows[later - 1], "stop"])
}

cox_glance <- function(fit, data) {
  concordance <- fit$native$concordance
  survival_glance(
    fit, data, concordance = concordance[["concordance"]] %||% NA_real_,
    concordance_std_error = concordance[["std"]] %||% NA_real_,
    null_log_lik = fit$native$loglik[1], own_criteria(fit)
  )
}

cox_overall_tests <- function(fit) {
  require_a_term(fit)
  statistic <- c(
    "likelihood ratio" = 2 * diff(fit$native$loglik), Wald = unname(fit$native$wald.test),
    score = unname(fit$native$score), "robust score" = unname(fit$native$rscore)
  )
  if (is_robust(fit)) {
    warn(
      "The likelihood-ratio and score tests assume independent rows. Use the Wald or the robust ",
      "score test."
    )
  }
  new_table(test = names(statistic), chisq_or_f(statistic, count_slopes(fit$estimate), Inf))
}

cox_residuals <- function(fit, data, type) {
  rows <- rows_to_predict(fit, NULL)
  is_by_term <- !type %in% c("martingale", "deviance")
  if (is_by_term) require_a_term(fit)
  if (is_by_term && fit$call$ties == "exact") {
    refuse_input('R has no residuals of this type for ties="exact".')
  }
  found <- as.matrix(residuals(fit$native, type))
  terms <- if (is_by_term) list(term = names(fit$estimate))
  if (!type %in% c("schoenfeld", "scaledsch")) {
    return(on_predicted_rows(new_table(residual = c(t(found))), rows, fit, data, NULL, terms))
  }
  times <- event_times(fit)
  times <- times[order(stratum_numbers(rows)[status_of(rows$y) > 0], times)]
  terms <- rep(terms$term, each = nrow(found))
  new_table(term = terms, time = rep(times, ncol(found)), residual = found)
}

cox_augment <- function(fit, data) {
  y <- rows_to_predict(fit, NULL)$y
  residual <- fit$native$residuals
  row_table(
    fit, data, time = stop_times(y), observed = status_of(y), fitted = status_of(y) - residual,
    linear_predictor = fit$native$linear.predictors, residual = residual,
    deviance_residual = residuals(fit$native, "deviance")
  )
}

cox_predict <- function(fit, data, newdata = NULL, ...) {
  rows <- rows_to_predict(fit, newdata)
  require_a_term(fit)
  is_shifted <- counts_cases(fit) && length(rows$offset)
  shift <- if (is_shifted) mean(fit$own$offset) - mean_offset(fit) else 0
  working <- survival_call(rows)$data
  table <- relative_hazards(fit$native, working, ..., df = survival_df(fit), shift = shift)
  on_predicted_rows(table, rows, fit, data, newdata)
}

relative_hazards <- function(native, newdata, scale, reference, level, df = Inf, shift = 0) {
  found <- predict(native, newdata, se.fit = TRUE, reference = reference)
  table <- with_limits(found$fit + shift, found$se.fit, qt((1 + level) / 2, df))
  if (scale == "response") on_response_scale(table, poisson()) else table
}

event_times <- function(fit) stop_times(fit$own$y)[status_of(fit$own$y) > 0]

cox_survival <- function(fit, data, newdata, times = NULL, conf_type = "log", level) {
  rows <- rows_to_predict(fit, newdata)
  require_few_points(nrow(rows$x), length(unique(stop_times(fit$own$y))))
  if (!length(fit$estimate)) {
    # survfit() fails on new rows of a fit without a coefficient. A column of zeros is one.
    fit$own$x <- cbind(fit$own$x, none = 0)
    rows$x <- cbind(rows$x, none = 0)
    fit <- solved_cox(fit$own)
  }
  times <- times %||% sort(unique(event_times(fit)))
  curves <- survival::survfit(
    fit$native, survival_call(rows)$data, conf.int = level, conf.type = conf_type, censor = FALSE
  )
  at <- summary(curves, times, extend = TRUE)
  ends <- tapply(stop_times(fit$own$y), stratum_numbers(fit$own), max)[stratum_numbers(rows)]
  table <- new_table(
    estimate = at$surv, std_error = at$std.err, conf_low = at$lower, conf_high = at$upper,
    cumulative_hazard = at$cumhaz, extrapolated = outer(times, c(ends), ">")
  )
  on_predicted_rows(table, rows, fit, data, newdata, list(time = times))
}

tight_cox <- function(fit) refit(fit, eps = 1e-11, iter.max = 100)

cox_facts <- function(fit) {
  ties <- setdiff(c("breslow", "efron"), fit$call$ties)
  list(class = "coxph", variants = c(ties, if (!all(status_of(fit$own$y) > 0)) "other_status"))
}

cox_variant <- function(fit, name, level) {
  design <- fit$own
  if (name == "other_status") design$y[, ncol(design$y)] <- 1 - status_of(design$y)
  design$call$ties <- if (name == "other_status") "breslow" else name
  other <- suppressWarnings(solved_cox(design))
  by_covariance(survival_coefficients(other, level), clustered_covariance(other), level)
}

# The reference row of predict(), for each of `rows`. Strata share no baseline hazard, so each has
# its own. Fine and Gray's means are those of the split rows.
cox_centres <- function(fit, rows) {
  design <- fit$own
  if (nlevels(design$strata) < 2) {
    return(matrix(as.numeric(fit$native$means), nrow(rows$x), length(fit$estimate), byrow = TRUE))
  }
  if (length(design$split)) design <- split_design(design)
  sums <- rowsum((design$weights %||% 1) * design$x, design$strata)
  slope_matrix(sums / sums[, "(Intercept)"])[as.character(rows$strata), , drop = FALSE]
}

# The offset of the reference row. R weights the means of the predictors, and not this one.
mean_offset <- function(fit) {
  offset <- fit$own$offset[fit$own$split$row %||% TRUE]
  if (!counts_cases(fit)) {
    return(mean(offset))
  }
  mended(mean(offset), weighted.mean(offset, fit$weights), numbers = exp, repair_note(
    "cox-offset-weights", "R's reference row has the unweighted mean offset. Here it has the ",
    "weighted mean, as it would if the rows were repeated."
  ))
}

# predict() centres the offset only if it is asked for standard errors, or the fit has strata.
cox_offset_centre <- function(fit) {
  centre <- mean_offset(fit)
  if (nlevels(fit$own$strata) > 1 || abs(centre) < 1e-8) {
    return(centre)
  }
  if (!repairing()) {
    return(0)
  }
  warn_repair(
    "cox-offset-centre",
    "R would leave the offset uncentred here, so that relative hazards would depend on its ",
    "origin. They are relative to a row with the mean offset, as in predict()."
  )
  centre
}

cox_parameters <- function(fit) {
  require_a_term(fit)
  survival_parameters(fit)
}

cox_means <- function(fit, newdata) {
  rows <- rows_to_predict(fit, newdata)
  x <- (slope_matrix(rows$x) - cox_centres(fit, rows))[, !is.na(fit$estimate), drop = FALSE]
  offset <- if (length(rows$offset)) rows$offset - cox_offset_centre(fit) else 0
  under_link(list(x = x, offset = offset), fit$family)
}

# In the order of cox.zph, which has tied start-stop rows from the last to the first.
event_weights <- function(design) {
  rows <- seq_len(nrow(design$y)) * if (ncol(design$y) == 3) -1 else 1
  sorted <- order(stratum_numbers(design), stop_times(design$y), rows)
  design$weights[sorted][status_of(design$y)[sorted] > 0]
}

# cox.zph inverts the information in the columns' own units, and fails on an income or a timestamp.
# It is then given standardized predictors, which have the same tests.
cox_hazards <- function(fit, transform, terms = TRUE) {
  require_a_term(fit)
  if (transform == "log" && any(stop_times(fit$own$y) <= 0)) {
    refuse_input('Some times are zero, which has no logarithm. Use transform="km".')
  }
  design <- fit$own
  known <- c(TRUE, !is.na(fit$estimate))
  term <- labels(fit$terms)[attr(design$x, "assign")[known]]
  if (!terms) term <- colnames(design$x)[known][-1]
  tested <- function(native) {
    native$assign <- split(seq_along(term), factor(term, unique(term)))
    found <- survival::cox.zph(native, transform)
    found$weights <- event_weights(design)
    found
  }
  raw <- if (all(known)) attempted(tested(fit$native))
  if (all(known) && is.null(raw$error)) {
    return(as_attempted(raw))
  }
  x <- slope_matrix(design$x[, known, drop = FALSE])
  design$x <- cbind("(Intercept)" = 1, scale(x))
  scaled <- attempted(tested(solved_cox(design)$native))
  if (length(scaled$error)) {
    refuse("cox.zph ", scaled$failure, ". The events are too few for this test.")
  }
  is_single <- table(factor(term, unique(term))) == 1
  unit <- ifelse(is_single, apply(x, 2, sd)[!duplicated(term)], 1)
  scaled$value$y <- sweep(scaled$value$y, 2, unit, "/")
  scaled$value$var <- scaled$value$var / tcrossprod(unit)
  scaled$value
}

# car has no likelihood-ratio tests with strata, and neither has R with tt(). With one term, car
# calls anova().
cox_likelihood_tests <- function(fit, type) {
  is_in_r <- !length(varying_columns(fit$own)) && (type == 1 || is.null(fit$own$strata))
  faults <- c(
    if (varies_in_offset(fit)) "lose the offset",
    if (type == 1 && fit$weights_mean != "none") "lose the weights"
  )
  sound_term_tests(fit, type, if (is_in_r && length(labels(fit$terms)) > 1) faults)
}

coxph_model <- like(
  survival_model,
  fit = fit_coxph, describe = describe_coxph, glance = cox_glance, augment = cox_augment,
  predict = cox_predict, parameters = cox_parameters, means = cox_means, survival = cox_survival,
  hazards = cox_hazards, term_tests = survival_term_tests(cox_likelihood_tests, solved_cox),
  reference = like(plain_reference, facts = cox_facts, tighten = tight_cox, variant = cox_variant)
)
