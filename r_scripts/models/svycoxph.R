# The Cox model on a survey's design, through survey::svycoxph.
#
# A fit's `own` is the design of the weighted Cox model, as in coxph.R, with the survey's `sample`.

# As in R, terms such as scale(x) are computed from the domain's rows.
survey_cox_design <- function(call) {
  sample <- as_called(call$design)
  domain <- as_called(call$subset) %||% seq_len(nrow(sample))
  weighted <- call[!names(call) %in% c("design", "method", "subset")]
  weighted[[1]] <- quote(survival::coxph)
  weighted[c("data", "weights", "ties", "robust")] <- list(
    take_rows(globalenv()$dat, domain), sampling_weights(sample)[domain], call$method, FALSE
  )
  own <- with_ties_settled(survival_design(weighted))
  rows <- as.integer(domain[as.integer(attr(own$frame, "row.names"))])
  own$weights <- own$frame[["(weights)"]] <- own$weights / mean(own$weights)
  like(own, frame = structure(own$frame, row.names = rows), sample = sample[rows, ])
}

fit_svycoxph <- function(call) {
  own <- survey_cox_design(call)
  refuse_aliased(colnames(own$x)[!is_estimable(within_strata(own$x, own$strata), 1e-9)])
  attempt <- attempted(svycoxph_native(own))
  native <- without_warning("converge|infinite", as_attempted(attempt))
  if (is_replicated(own$sample)) native$var <- replicate_covariance(call, own, native$var)
  fit <- cox_fit(native, own)
  fit$call <- call
  fit$weights_mean <- "sampling"
  fit$verdict <- if (length(attempt$warnings)) solved_cox(own)$verdict
  fit$verdict <- fit$verdict %||% survival_verdict(TRUE, logical(length(fit$estimate)))
  fit
}

# The weights of the domain's rows, complete or not, and 0 for the others.
domain_weights <- function(call) {
  weights <- sampling_weights(as_called(call$design))
  weights * (seq_along(weights) %in% (as_called(call$subset) %||% seq_along(weights)))
}

# svycoxph drops incomplete rows from the data but not from the replicate weights, so each later row
# gets those of another. `right` is the covariance from a design of the complete rows.
replicate_covariance <- function(call, own, right) {
  rows <- which(domain_weights(call) > 0)
  places <- match(rows, attr(own$frame, "row.names"))
  if (!anyNA(places[seq_along(own$weights)])) {
    return(right)
  }
  if (!repairing()) {
    own$sample <- as_called(call$design)[rows, ]
    return(svycoxph_native(own, places)$var)
  }
  warn_repair(
    "survey-replicate-rows", "after an incomplete row, svycoxph would pair each row with the ",
    "replicate weights of another. The incomplete rows were left out of the design first."
  )
  right
}

# svycoxph inverts the covariance in the columns' own units, and would fail on an income. Where the
# sample has incomplete rows, `places` has each row's position among the complete ones.
svycoxph_native <- function(own, places = NULL) {
  spread <- vapply(seq_len(ncol(own$x)), function(j) sd(own$x[, j]), 0)
  unit <- ifelse(column_reach(own$x) == 1 | abs(log2(spread)) < 6, 1, spread)
  if (any(unit != 1)) own$x <- sweep(own$x, 2, unit, "/")
  call <- survival_call(own)
  sample <- own$sample
  sample$variables <- if (length(places)) call$data[places, , drop = FALSE] else call$data
  # Without `x`, survey builds the model frame again, and takes these arguments for columns. With
  # replicate weights it finds the columns only if it makes the formula itself.
  fitting <- bquote(survey::svycoxph(
    y ~ .(call$formula[[3]]), sample, ties = .(call$ties), timefix = .(own$timefix),
    robust = FALSE, x = TRUE
  ))
  native <- explaining_error("singular", under_design(sample, eval(fitting)), refuse(
    "The design has too few sampling units with events for the standard errors of ",
    ncol(own$x) - 1, " coefficients. Use fewer terms, merge sparse levels, or take a larger domain."
  ))
  unit <- unit[-1]
  native$coefficients <- native$coefficients / unit
  native$means <- native$means * unit
  native$var <- native$var / tcrossprod(unit)
  if (length(native$inv.info)) native$naive.var <- native$inv.info / tcrossprod(unit)
  native
}

svycoxph_on_columns <- function(fit, x) {
  if (is_replicated(fit$own$sample)) {
    refuse_input("With replicate weights, R has only Wald tests for a Cox model. Leave out `test`.")
  }
  native <- without_warning("converge|infinite", svycoxph_native(replace(fit$own, "x", list(x))))
  list(
    deviance = -2 * utils::tail(native$ll, 1), covariance = native$var, naive = native$naive.var,
    df = native$degf.resid
  )
}

describe_svycoxph <- function(fit, data) {
  if (survey_df(fit) <= 0) {
    warn(
      "The design has too few clusters for ", length(fit$estimate), " coefficients, so by default ",
      "whole terms have no p-values. Use fewer terms."
    )
  }
  describe_survival(fit, data)
}

svycoxph_glance <- function(fit, data, ...) {
  survey_glance(
    fit, data, fit$own$sample, n_events = count_events(fit),
    events_per_parameter = events_per_survival_slope(fit), converged = fit$verdict$converged, ...
  )
}

svycoxph_ready <- function(fit, data, newdata) for_new_data(fit, in_domain(fit, data), newdata)

# By the same fit from coxph, which is in the columns' own units, with the design's covariance.
svycoxph_predict <- function(fit, ...) {
  fit$native <- replace(solved_cox(fit$own)$native, "var", list(fit$native$var))
  cox_predict(fit, ...)
}

# cox.zph takes weights for counts. R gives it weights that add up to 1 in the domain or, for a
# design of replicates, none.
svycoxph_hazards <- function(fit, transform, terms = TRUE) {
  warn(
    "The test of proportional hazards is not design-based, so its p-values may be too small. ",
    "Judge by plot_schoenfeld() too."
  )
  weighted <- solved_cox(fit$own)
  theirs <- rep(1, length(fit$weights))
  if (!is_replicated(fit$own$sample)) {
    theirs <- sampling_weights(fit$own$sample) / sum(domain_weights(fit$call))
  }
  if (!repairing()) {
    weighted$native$weights <- weighted$native$model[["(weights)"]] <- theirs
  } else if (!same_numbers(theirs, fit$weights)) {
    warn_repair(
      "survey-hazards-test", "cox.zph would take this fit's weights to add up to one case or, ",
      "with replicate weights, ignore them. They were scaled to a mean of 1."
    )
  }
  cox_hazards(weighted, transform, terms)
}

svycoxph_model <- like(
  survival_model,
  fit = fit_svycoxph, describe = describe_svycoxph, coefficients = own_coefficients,
  glance = svycoxph_glance, augment = cox_augment, ready = svycoxph_ready,
  predict = svycoxph_predict,
  parameters = cox_parameters, means = cox_means, hazards = svycoxph_hazards,
  term_tests = survey_term_tests, own = list(on_columns = svycoxph_on_columns), criteria = NULL,
  inflation = NULL
)
