# Cox's proportional hazards, through survival::coxph.

fit_coxph <- function(call) {
  design <- timed_design(call)
  require_feasible_cox(design)
  solved_cox(with_ties_settled(design))
}

require_feasible_cox <- function(design) {
  y <- design$y
  is_varying <- length(varying_columns(design)) > 0
  if (!is_varying && design$call$ties != "exact") {
    return()
  }
  strata <- design[["strata"]] %||% rep(1, nrow(y))
  sets <- do.call(rbind, lapply(split(seq_len(nrow(y)), strata), function(own) risk_sets(y[own, ])))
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

# R's warning of an infinite estimate also fires for one near zero. Another step tells them apart.
solved_cox <- function(design, rows = design) {
  attempt <- attempted(native_fit(rows))
  is_alarm <- grepl("converge|infinite", vapply(attempt$warnings, conditionMessage, ""))
  is_spent <- grepl("Ran out", vapply(attempt$warnings, conditionMessage, ""))
  attempt$warnings <- attempt$warnings[!is_alarm]
  fit <- timed_fit(design, as_attempted(attempt), slope_names(design$x))
  fit$diverging <- logical(length(coef(fit)))
  if (any(is_alarm)) {
    start <- replace(coef(fit), is.na(coef(fit)), 0)
    further <- attempted(native_fit(rows, init = unname(start), iter.max = 1))$value
    reach <- apply(slope_matrix(timed_equations(fit)$location$x), 2, function(x) diff(range(x)))
    move <- abs((coef(further) %||% Inf) - start) * reach
    fit$diverging <- unname(abs(start) * reach > 3 & (is.na(move) | move > 0.1))
  }
  fit$converged <- !any(is_spent)
  fit$settled <- fit$converged || any(fit$diverging)
  fit
}

describe_coxph <- function(fit, data) {
  if (is.null(fit$call$robust) && is.null(fit$call$cluster)) {
    ends <- stop_times(fit$y)[status_of(fit$y) > 0]
    if (is_robust(fit)) {
      note(
        "The weights are not whole numbers, so R takes them for sampling weights, and the ",
        "standard errors are robust ones. State that with `robust=`."
      )
    }
    if (attr(fit$y, "type") == "counting" && mean(ends %in% unclass(fit$y)[, 1]) > 0.3) {
      note(
        "Many intervals start where an event ends one. If a subject can have several events, name ",
        "the subjects in `cluster`, or the errors are too small. If not, pass robust=False."
      )
    }
  }
  describe_timed(fit, data)
}

# A partial likelihood is one of its risk sets, and compares with no other.
cox_criteria <- function(fit) {
  structure(
    information_criteria(fit, count_events(fit)),
    restricted_to = list(fit$method, partition(fit[["strata"]])),
    refusal = "A Cox model compares only with another, of the same strata and ties."
  )
}

cox_glance <- function(fit, data) {
  timed_glance(
    fit, data, concordance = fit$concordance[["concordance"]] %||% NA_real_,
    concordance_std_error = fit$concordance[["std"]] %||% NA_real_, null_log_lik = fit$loglik[1],
    c(cox_criteria(fit))
  )
}

cox_overall_tests <- function(fit) {
  require_a_term(fit)
  statistic <- c(
    "likelihood ratio" = 2 * diff(fit$loglik), Wald = unname(fit$wald.test),
    score = unname(fit$score), "robust score" = unname(fit[["rscore"]])
  )
  if (is_robust(fit)) note("The likelihood ratio and the score take the rows for independent.")
  k <- count_slopes(coef(fit))
  new_table(test = names(statistic), chisq_or_f(statistic, k, Inf))
}

cox_residuals <- function(fit, data, type) {
  rows <- timed_rows(fit, NULL)
  is_by_term <- !type %in% c("martingale", "deviance")
  if (is_by_term) require_a_term(fit)
  if (is_by_term && fit$method == "exact") refuse_input('R has none of these for ties="exact".')
  found <- as.matrix(residuals(fit$native, type))
  terms <- if (is_by_term) list(term = names(coef(fit)))
  if (!type %in% c("schoenfeld", "scaledsch")) {
    return(on_timed_rows(new_table(residual = c(t(found))), rows, fit, data, NULL, terms))
  }
  events <- which(status_of(fit$y) > 0)
  times <- stop_times(fit$y)[events]
  times <- times[order(fit[["strata"]][events] %||% (0 * times), times)]
  terms <- rep(terms$term, each = nrow(found))
  new_table(term = terms, time = rep(times, ncol(found)), residual = found)
}

cox_augment <- function(fit, data) {
  timed_rows(fit, NULL)
  event <- status_of(fit$y)
  row_table(
    fit, data, time = stop_times(fit$y), observed = event, fitted = event - fit$residuals,
    linear_predictor = fit$linear.predictors, residual = fit$residuals,
    deviance_residual = residuals(fit$native, "deviance")
  )
}

cox_predict <- function(fit, data, newdata = NULL, scale, reference, level) {
  rows <- timed_rows(fit, newdata)
  require_a_term(fit)
  found <- predict(fit$native, native_rows(rows), se.fit = TRUE, reference = reference)
  table <- with_limits(found$fit, found$se.fit, qt((1 + level) / 2, timed_inference(fit)[[1]]$df))
  if (scale == "response") table <- on_response_scale(table, poisson())
  on_timed_rows(table, rows, fit, data, newdata)
}

event_times <- function(fit) sort(unique(stop_times(fit$y)[status_of(fit$y) > 0]))

cox_survival <- function(fit, data, newdata, times = NULL, conf_type = "log", level) {
  rows <- timed_rows(fit, newdata)
  require_few_points(nrow(rows$x), length(unique(stop_times(fit$y))))
  if (!length(coef(fit))) {
    # survfit() fails on new rows of a fit without a coefficient. A column of zeros is one.
    fit$x <- cbind(fit$x, none = 0)
    rows$x <- cbind(rows$x, none = 0)
    fit$native <- model$solved(design_of(fit))$native
  }
  times <- times %||% event_times(fit)
  curves <- survival::survfit(
    fit$native, native_rows(rows), conf.int = level, conf.type = conf_type, censor = FALSE
  )
  at <- summary(curves, times, extend = TRUE)
  ends <- tapply(stop_times(fit$y), fit[["strata"]] %||% rep(1, nrow(fit$y)), max)
  ends <- ends[rows$strata %||% rep(1, nrow(rows$x))]
  table <- new_table(
    estimate = at$surv, std_error = at$std.err, conf_low = at$lower, conf_high = at$upper,
    cumulative_hazard = at$cumhaz, extrapolated = outer(times, c(ends), ">")
  )
  on_timed_rows(table, rows, fit, data, newdata, list(time = times))
}

cox_link <- function(fit) "log"

tight_cox <- function(fit) refit(fit, eps = 1e-11, iter.max = 100)

cox_facts <- function(fit) {
  ties <- setdiff(c("breslow", "efron"), fit$method)
  list(class = "coxph", variants = c(ties, if (!all(status_of(fit$y) > 0)) "other_status"))
}

cox_variant <- function(fit, name, level) {
  if (name == "other_status") {
    fit$y[, ncol(fit$y)] <- 1 - status_of(fit$y)
    name <- "breslow"
  }
  fit$call$ties <- name
  other <- suppressWarnings(solved_cox(design_of(fit)))
  by_timed_clusters(timed_coefficients(other, level), other, level)
}

# The reference row of predict(), for each of `rows`. Strata share no baseline hazard, so each has
# its own. Fine and Gray's means are those of the split rows.
cox_centres <- function(fit, rows) {
  if (nlevels(fit[["strata"]]) < 2) {
    return(matrix(fit$means %||% numeric(), nrow(rows$x), length(coef(fit)), byrow = TRUE))
  }
  at <- fit[["split"]]$row %||% seq_len(nrow(fit$x))
  weights <- fit$native[["weights"]] %||% rep(1, length(at))
  sums <- rowsum(weights * fit$x[at, , drop = FALSE], fit$strata[at])
  slope_matrix(sums / sums[, "(Intercept)"])[as.character(rows$strata), , drop = FALSE]
}

# predict() centres the offset only if it is asked for standard errors, or the fit has strata.
cox_offset_centre <- function(fit) {
  centre <- mean(fit$offset[fit[["split"]]$row %||% TRUE])
  if (nlevels(fit[["strata"]]) > 1 || abs(centre) < 1e-8) {
    return(centre)
  }
  if (!repairing()) {
    return(0)
  }
  note_repair(
    "cox-offset-centre",
    "R would leave the offset uncentred here, so that relative hazards would depend on its ",
    "origin. They are relative to a row with the mean offset, as in predict()."
  )
  centre
}

cox_parameters <- function(fit) {
  require_a_term(fit)
  timed_inference(fit)
}

cox_means <- function(fit, newdata) {
  rows <- timed_rows(fit, newdata)
  x <- (slope_matrix(rows$x) - cox_centres(fit, rows))[, !is.na(coef(fit)), drop = FALSE]
  offset <- if (length(fit$offset)) rows$offset - cox_offset_centre(fit) else 0
  function(values) exp(drop(x %*% values) + offset)
}

coxph_model <- list(
  weights_mean = as_grouped_cases,
  fit = fit_coxph, solved = solved_cox, describe = describe_coxph,
  coefficients = timed_coefficients, glance = cox_glance, summary = timed_summary_text,
  inference = timed_inference, facts = cox_facts, variant = cox_variant,
  frame = own_frame, terms = own_terms, equations = timed_equations, ready = for_new_data,
  augment = cox_augment, predict = cox_predict, survival = cox_survival, hazards = cox_hazards,
  term_tests = cox_term_tests, submodel = timed_submodel, joint_df = timed_joint_df,
  criteria = cox_criteria, grid = timed_grid, link = cox_link, diverging = timed_diverging,
  slope_covariance = timed_slope_covariance, tighten = tight_cox,
  parameters = cox_parameters, means = cox_means
)
