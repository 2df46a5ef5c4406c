# Generalized least squares, through nlme::gls. A fit's rows are in the order of group and time.

# ---- Fitting ----

# gls is given the model matrix, which changes no number: it takes no contrasts, and stops at a name
# that needs backticks. As in gls, scale() and its like see only the complete rows.
fit_gls <- function(call) {
  data <- as_called(call$data)
  series <- gls_series(call, data)
  rows <- data[series$row, , drop = FALSE]
  frame <- frame_of_call(call("gls", data = rows), call$formula, drop.unused.levels = TRUE)
  series <- series[series$row %in% attr(frame, "row.names"), ]
  x <- frame_matrix(frame, eval(call$contrasts))
  require_estimable(x, "gls")
  require_varying_outcome(frame)
  y <- as.numeric(frame[[1]])
  require_residuals(list(y = y, weights = 0 * y + 1, residuals = .lm.fit(x, y)$residuals))
  require_sound_series(series, call)
  if (identical(call$correlation[[1]], quote(nlme::corAR1))) series$time <- series_steps(series)
  series[c("y", "x")] <- list(y, x)
  fit <- best_gls(call, series)
  names(fit$coefficients) <- colnames(x)
  dimnames(fit$varBeta) <- list(colnames(x), colnames(x))
  terms <- attr(frame, "terms")
  by_term <- split(seq_len(ncol(x)), attr(x, "assign"))
  names(by_term) <- c("(Intercept)", labels(terms))[as.integer(names(by_term)) + 1]
  fit$parAssign <- structure(by_term, varBetaFact = attr(fit$parAssign, "varBetaFact"))
  fit[c("series", "series_terms", "model", "terms")] <- list(series, fit$terms, frame, terms)
  fit[c("contrasts", "xlevels")] <- list(attr(x, "contrasts"), .getXlevels(terms, frame))
  fit
}

gls_of_series <- function(call, series, start = call$start_at %||% 0, control = list(), ...) {
  form <- if (nlevels(series$group) > 1) ~ time | group else ~time
  is_serial <- identical(call$correlation[[1]], quote(nlme::corAR1))
  if (!is_serial) form[[2]] <- do.call(substitute, list(form[[2]], list(time = 1)))
  nlme::gls(
    y ~ 0 + x, series,
    correlation = if (length(call$correlation)) as_called(call$correlation[[1]])(start, form, ...),
    weights = if (length(call$weights)) nlme::varIdent(form = ~ 1 | stratum),
    method = call$method, control = eval(call$control) %||% control
  )
}

# Where times have gaps, the likelihood can be flat around R's start, or its first step overshoot.
best_gls <- function(call, series) {
  raw <- attempted(gls_of_series(call, series))
  is_serial <- identical(call$correlation[[1]], quote(nlme::corAR1))
  gaps <- if (is_serial) diff(series$time)[duplicated(series$group)[-1]] else 1
  if (repairing() && (length(raw$error) || any(gaps > 1))) {
    start <- if (length(call$correlation)) likeliest_start(call, series, median(gaps))
    other <- attempted(gls_of_series(call, series, start))
    if (length(other$error)) other <- attempted(gls_of_series(call, series, start, by_optim))
    if (isTRUE(other$value$logLik > (raw$value$logLik %||% -Inf) + 0.001)) {
      fault <- raw$failure %||% "stopped short of the highest likelihood"
      note_mended(repair_note("gls-start", fault), "These numbers are from another start.")
      return(as_attempted(other))
    }
  }
  if (length(raw$error)) {
    refuse("gls ", raw$failure, ". Use a simpler structure for the errors, or fewer terms.")
  }
  as_attempted(raw)
}

by_optim <- list(opt = "optim", msTol = 1e-15, msMaxIter = 500)

likeliest_start <- function(call, series, gap) {
  starts <- c(c(0.2, 0.6, 0.9, 0.99)^(1 / gap), -0.6^(1 / gap))
  heights <- vapply(starts, FUN.VALUE = 0, function(start) {
    fixed <- attempted(gls_of_series(call, series, start, list(apVar = FALSE), fixed = TRUE))
    fixed$value$logLik %||% -Inf
  })
  starts[which.max(heights)]
}

# The correlation, each other level's ratio of standard deviations, and sigma.
gls_parameters <- function(fit) {
  natural <- function(part) if (length(part)) coef(part, unconstrained = FALSE)
  correlation <- natural(fit$modelStruct$corStruct)
  ratios <- natural(fit$modelStruct$varStruct)
  names <- c(sub("1$", "", names(correlation)), sprintf("SD ratio of %s", names(ratios)), "sigma")
  as.list(stats::setNames(c(correlation, ratios, fit$sigma), names))
}

describe_gls <- function(fit, data) {
  found <- gls_parameters(fit)
  group <- as.integer(fit$series$group)
  ratios <- c(1, unlist(found[startsWith(names(found), "SD")]))
  # Equal correlations cannot be lower than -1 / (n - 1).
  room <- c(1 - abs(c(0, found$Phi, found$Rho)), 1 + found$Rho * (max(tabulate(group)) - 1))
  may_be_absorbed <- length(found$Rho) && max(group) <= fit$dims$p
  if (may_be_absorbed && spans(fit$series$x, diag(max(group))[group, , drop = FALSE])) {
    doubt(
      "boundary", "The terms already give every group its own mean, so the data say nothing of ",
      "Rho, on which the standard errors of those means depend. Name a `group` that is no term."
    )
  } else if (min(room) < 1e-5 || max(ratios) > 1e6 * min(ratios)) {
    doubt(
      "boundary", "A parameter of the errors is at the end of its range, so the standard errors ",
      "do not hold. Difference a series that wanders, or use a simpler structure."
    )
  }
  describe_fit(fit, data)
}

# From zero, optim's first step can take the correlation to 1, where it stays.
tight_gls <- function(fit) {
  found <- gls_parameters(fit)
  refit(fit, control = by_optim, start_at = c(found$Phi, found$Rho, 0)[[1]])
}

# ---- Tables ----

gls_df <- function(fit) fit$dims$N - fit$dims$p

gls_inference <- function(fit) lm_inference(fit, fit$varBeta, gls_df(fit))

gls_coefficients <- function(fit, level) {
  wald_table(coef(fit), sqrt(diag(fit$varBeta)), level, gls_df(fit))
}

gls_error_structure <- function(fit, level) {
  found <- unlist(gls_parameters(fit))
  limits <- attempted(do.call(rbind, nlme::intervals(fit, level, "var-cov")))$value
  if (is.null(limits)) note("The likelihood has no clear peak in these, so they have no limits.")
  new_table(
    term = names(found), estimate = found,
    conf_low = limits[, 1] %||% NA_real_, conf_high = limits[, 3] %||% NA_real_
  )
}

gls_criteria <- function(fit) {
  structure(lm_criteria(fit), restricted_to = if (fit$method == "REML") gls_columns(fit))
}

# In the order of the data, whatever that of the series.
gls_columns <- function(fit) unname(fit$series$x[order(fit$series$row), , drop = FALSE])

gls_glance <- function(fit, data) {
  new_table(
    n_obs = fit$dims$N, n_dropped = nrow(data) - fit$dims$N, sigma = fit$sigma,
    slopes_test(fit, fit$varBeta, gls_df(fit)), df_residual = gls_df(fit), lm_criteria(fit)
  )
}

gls_summary_text <- function(fit) {
  names(fit$call)[2] <- "model"
  summary_text(fit)
}

gls_augment <- function(fit, data) {
  row_table(
    fit, data, observed = fit$series$y, fitted = fit$fitted, residual = fit$residuals,
    pearson_residual = residuals(fit, "pearson"), std_residual = residuals(fit, "normalized")
  )
}

gls_autocorrelation <- function(fit) {
  first <- nlme::ACF(fit, maxLag = 1, resType = "normalized")
  z <- first$ACF[2] * sqrt(attr(first, "n.used")[2])
  new_table(estimate = first$ACF[2], statistic = z, p_value = 2 * pnorm(-abs(z)))
}

gls_ready <- function(fit, data, newdata) {
  for_new_data(fit, data[used_rows(fit), , drop = FALSE], newdata)
}

gls_predict <- function(fit, data, newdata = NULL, level) {
  design <- linear_design(fit, newdata)
  table <- linear_prediction_table(design, coef(fit), fit$varBeta, level, gls_df(fit))
  row_table(fit, data, table, newdata = newdata)
}

# emmeans' degrees of freedom need the rows in gls's order, so they are taken from the series.
gls_grid <- function(fit, data, taken, ...) {
  object <- plain_grid(fit, data)$object
  object$terms <- terms_for_grid(fit$terms, data[taken, , drop = FALSE])
  object[c("qr", "rank", "df.residual")] <- list(qr(fit$series$x), fit$dims$p, gls_df(fit))
  strata <- fit$modelStruct$varStruct
  object$weights <- if (length(strata)) nlme::varWeights(strata)
  object$call$weights <- NULL
  names(fit$coefficients) <- colnames(model.matrix(fit$series_terms, fit$series))
  fit$call <- call("gls", model = formula(fit$series_terms))
  fit$contrasts <- NULL
  basis <- emmeans::emm_basis(
    structure(fit, data = fit$series), delete.response(fit$series_terms), list(), fit$series[1, ],
    options = list(), misc = list(data = fit$series)
  )
  list(object = `class<-`(object, "lm"), vcov. = fit$varBeta, options = basis[c("dffun", "dfargs")])
}

# ---- Tests of terms ----

gls_joint_df <- function(fit, test = NULL) if (identical(test, "F")) gls_df(fit) else Inf

gls_sequential <- function(fit, test = NULL) {
  require_a_term(fit)
  if (identical(test, "LR")) refuse_input("Type 1 has F tests here. Leave `test` out.")
  table <- anova(fit)
  new_table(
    term = rownames(table), df = table$numDF, statistic = table[["F-value"]],
    # anova.gls's 1 - pf() rounds small values to zero.
    p_value = pf(table[["F-value"]], table$numDF, gls_df(fit), lower.tail = FALSE),
    df_residual = gls_df(fit)
  )
}

gls_deletions <- function(fit, test = NULL) {
  is_by_likelihood <- fit$method == "ML" && (test %||% "LR") == "LR"
  if (is_by_likelihood) refitted_deletions(fit) else wald_deletions(fit, test)
}

gls_submodel <- function(fit, equations) {
  if (!ncol(equations$location$x)) refuse_formula("This needs a model with an intercept.")
  fit$series$x <- equations$location$x
  stats::logLik(best_gls(fit$call, fit$series))
}

gls_nested <- function(fits, names, test = NULL) {
  sorted <- order(vapply(fits, function(fit) attr(logLik(fit), "df"), 0))
  for (i in seq_along(fits)[-1]) {
    require_nested_gls(fits[sorted[i - 1:0]], names[sorted[i - 1:0]], identical(test, "F"))
  }
  if (identical(test, "F")) {
    return(wald_nested(fits, names, test))
  }
  likelihood_ratios(lapply(fits[sorted], stats::logLik), names[sorted])
}

# anova.gls takes any two fits for nested, and only warns where REML makes their ratio meaningless.
require_nested_gls <- function(pair, names, is_wald) {
  same <- function(part) identical(part(pair[[1]]), part(pair[[2]]))
  within <- function(structure, columns) {
    is.null(pair[[1]]$call[[structure]]) || same(function(fit) {
      rows <- fit$series[order(fit$series$row), columns, drop = FALSE]
      list(fit$call[[structure]][[1]], lapply(rows, function(values) match(values, values)))
    })
  }
  has_same_errors <- same(function(fit) names(fit$modelStruct))
  is_within <- within("correlation", c("group", "time")) && within("weights", "stratum") &&
    spans(gls_columns(pair[[2]]), gls_columns(pair[[1]]))
  if (!is_within || same(function(fit) attr(logLik(fit), "df"))) refuse_not_nested(names)
  if (is_wald && !has_same_errors) refuse_input("F compares terms, so the errors must be alike.")
  if (!is_wald && pair[[1]]$method == "REML" && !same(gls_columns)) {
    refuse_input(
      'REML likelihoods of different terms cannot be compared. Use reml=False, or test="F".'
    )
  }
}

gls_term_tests <- list(
  sequential = gls_sequential, marginal = wald_marginal, deletions = gls_deletions,
  nested = gls_nested
)

gls_model <- list(
  fit = fit_gls, describe = describe_gls, coefficients = gls_coefficients, glance = gls_glance,
  summary = gls_summary_text, inference = gls_inference, facts = plain_facts,
  frame = model.frame, terms = own_terms, equations = one_equation, ready = gls_ready,
  augment = gls_augment, predict = gls_predict,
  term_tests = gls_term_tests, joint_df = gls_joint_df, submodel = gls_submodel,
  criteria = gls_criteria, grid = gls_grid, slope_covariance = own_slope_covariance,
  tighten = tight_gls,
  parameters = gls_inference, means = linear_means
)
