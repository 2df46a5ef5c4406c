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
  given <- likelihood_given(
    list(native$method, partition(own$strata)),
    "A Cox model compares only with another, of the same strata and ties."
  )
  fit <- survival_fit(
    native, own, colnames(own$x)[-1], family = gaussian("log"), compared_given = given
  )
  fit$call <- call
  fit$weights_mean <- "sampling"
  fit$verdict <- if (length(attempt$warnings)) solved_cox(own)$verdict
  fit$verdict <- fit$verdict %||% survival_verdict(TRUE, logical(length(fit$estimate)))
  fit
}

# svycoxph inverts the covariance in the columns' own units, and would fail on an income.
svycoxph_native <- function(own) {
  spread <- vapply(seq_len(ncol(own$x)), function(j) sd(own$x[, j]), 0)
  unit <- ifelse(column_reach(own$x) == 1 | abs(log2(spread)) < 6, 1, spread)
  if (any(unit != 1)) own$x <- sweep(own$x, 2, unit, "/")
  call <- survival_call(own)
  sample <- own$sample
  sample$variables <- call$data
  # Without `x`, survey builds the model frame again, and takes these arguments for columns. With
  # replicate weights it finds the columns only if it makes the formula itself.
  fitting <- bquote(survey::svycoxph(
    y ~ .(call$formula[[3]]), sample, ties = .(call$ties), timefix = .(own$timefix),
    robust = FALSE, x = TRUE
  ))
  native <- withCallingHandlers(under_design(sample, eval(fitting)), simpleError = function(e) {
    if (grepl("singular", conditionMessage(e))) {
      refuse(
        "The design has too few sampling units with events for the standard errors of ",
        ncol(own$x) - 1, " coefficients. Use fewer terms, merge sparse levels, or take a larger ",
        "domain."
      )
    }
  })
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

# cox.zph takes weights for counts, and svycoxph gives it weights that add up to 1. Its statistics
# are then too small by a factor of the number of rows.
svycoxph_hazards <- function(fit, transform, terms = TRUE) {
  warn(
    "The test of proportional hazards is that of coxph with the weights scaled to a mean of 1. It ",
    "is not design-based, so its p-values may be too small. Judge by plot_schoenfeld() too."
  )
  own <- fit$own
  tested <- cox_hazards(solved_cox(own), transform, terms)
  if (!terms) {
    # The plot's smooth is unweighted, and would not be centred on the coefficient.
    # cox.zph has tied start-stop rows from the last to the first.
    rows <- seq_along(own$weights) * if (ncol(own$y) == 3) -1 else 1
    sorted <- order(stratum_numbers(own), stop_times(own$y), rows)
    weights <- own$weights[sorted][status_of(own$y)[sorted] > 0]
    tested$y[] <- weights * tested$y + outer(1 - weights, fit$estimate)
  }
  tested
}

svycoxph_model <- like(
  survival_model,
  fit = fit_svycoxph, coefficients = own_coefficients, glance = svycoxph_glance,
  augment = cox_augment, ready = svycoxph_ready, predict = svycoxph_predict,
  parameters = cox_parameters, means = cox_means, hazards = svycoxph_hazards,
  term_tests = survey_term_tests, own = list(on_columns = svycoxph_on_columns), criteria = NULL,
  inflation = NULL
)
