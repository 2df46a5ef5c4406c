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
  if (is_serial(call)) series$time <- series_steps(series)
  working <- gls_working_columns(call, frame, x, series)
  native <- best_gls(call, working$call)
  found <- from_working_columns(working$bases, coef(native), vcov(native))
  terms <- attr(frame, "terms")
  new_fit(
    native, frame, terms, found$estimate, found$covariance, nrow(x) - ncol(x),
    contrasts = attr(x, "contrasts"),
    compared_given = if (call$method == "REML") given_reml(in_data_order(x, series)),
    own = list(series = series, x = x, working_data = working$call$data)
  )
}

gls_table <- function(native, level) summary_table(native, level, nobs(native) - native$dims$p)

is_serial <- function(call) identical(call$correlation[[1]], quote(nlme::corAR1))

in_data_order <- function(table, series) table[order(series$row), , drop = FALSE]

gls_working_columns <- function(call, frame, x, series) {
  frame[[1]] <- as.numeric(frame[[1]])
  on_working_columns(call, frame, list(list(x = x)), others = series)
}

# The error structure comes from `call`, and the formula and data from `working`.
gls_from_start <- function(call, working, start = call$start_at %||% 0, control = list(), ...) {
  form <- if (nlevels(working$data$group) > 1) ~ time | group else ~time
  if (!is_serial(call)) form[[2]] <- do.call(substitute, list(form[[2]], list(time = 1)))
  nlme::gls(
    working$formula, working$data,
    correlation = if (length(call$correlation)) as_called(call$correlation[[1]])(start, form, ...),
    weights = if (length(call$weights)) nlme::varIdent(form = ~ 1 | stratum),
    method = call$method, control = eval(call$control) %||% control
  )
}

# Where times have gaps, the likelihood can be flat around R's start, or its first step overshoot.
best_gls <- function(call, working) {
  raw <- attempted(gls_from_start(call, working))
  gaps <- if (is_serial(call)) diff(working$data$time)[duplicated(working$data$group)[-1]] else 1
  if (repairing() && (length(raw$error) || !is_clear_gls(raw$value, gaps))) {
    start <- if (length(call$correlation)) likeliest_start(call, working, median(gaps))
    other <- attempted(gls_from_start(call, working, start))
    if (length(other$error)) other <- attempted(gls_from_start(call, working, start, by_optim))
    if (isTRUE(other$value$logLik > (raw$value$logLik %||% -Inf) + 0.001)) {
      fault <- raw$failure %||% "stopped short of the maximum likelihood"
      warn_mended(repair_note("gls-start", fault), "These numbers are from another starting value.")
      return(as_attempted(other))
    }
  }
  if (length(raw$error)) {
    refuse("gls ", raw$failure, ". Use a simpler error structure, or fewer terms.")
  }
  as_attempted(raw)
}

# Rows one step apart give the likelihood a slope at the start, and a curvature shows a maximum.
is_clear_gls <- function(native, gaps) {
  all(gaps == 1) || mean(gaps == 1) > 0.75 && is.matrix(native$apVar) && native$apVar[1] < 0.25
}

by_optim <- list(opt = "optim", msTol = 1e-15, msMaxIter = 500)

likeliest_start <- function(call, working, gap) {
  starts <- c(c(0.2, 0.6, 0.9, 0.99)^(1 / gap), -0.6^(1 / gap))
  heights <- vapply(starts, FUN.VALUE = 0, function(start) {
    fixed <- attempted(gls_from_start(call, working, start, list(apVar = FALSE), fixed = TRUE))
    fixed$value$logLik %||% -Inf
  })
  starts[which.max(heights)]
}

# The correlation, each other level's ratio of standard deviations, and sigma.
gls_parameters <- function(fit) {
  natural <- function(part) if (length(part)) coef(part, unconstrained = FALSE)
  correlation <- natural(fit$native$modelStruct$corStruct)
  ratios <- natural(fit$native$modelStruct$varStruct)
  names <- c(sub("1$", "", names(correlation)), sprintf("SD ratio of %s", names(ratios)), "sigma")
  as.list(stats::setNames(c(correlation, ratios, sigma(fit$native)), names))
}

describe_gls <- function(fit, data) {
  found <- gls_parameters(fit)
  group <- as.integer(fit$own$series$group)
  ratios <- c(1, unlist(found[startsWith(names(found), "SD")]))
  # Equal correlations cannot be lower than -1 / (n - 1).
  room <- c(1 - abs(c(0, found$Phi, found$Rho)), 1 + found$Rho * (max(tabulate(group)) - 1))
  may_be_absorbed <- length(found$Rho) && max(group) <= length(fit$estimate)
  if (may_be_absorbed && spans(fit$own$x, diag(max(group))[group, , drop = FALSE])) {
    doubt(
      "boundary", "The terms already give every group its own mean, so the data say nothing of ",
      "Rho, on which the standard errors of those means depend. Name a `group` that is not ",
      "among the predictors."
    )
  } else if (min(room) < 1e-5 || max(ratios) > 1e6 * min(ratios)) {
    doubt(
      "boundary", "A correlation or variance parameter is at the end of its range, so the ",
      "standard errors are not valid. Difference a series that is not stationary, or use a ",
      "simpler error structure."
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

gls_error_structure <- function(fit, level) {
  found <- unlist(gls_parameters(fit))
  limits <- attempted(do.call(rbind, nlme::intervals(fit$native, level, "var-cov")))$value
  if (is.null(limits)) {
    warn(
      "The likelihood has no clear maximum in the parameters of the error structure, so they have ",
      "no confidence intervals. Use a simpler error structure."
    )
  }
  new_table(
    term = names(found), estimate = found,
    conf_low = limits[, 1] %||% NA_real_, conf_high = limits[, 3] %||% NA_real_
  )
}

gls_glance <- function(fit, data) {
  new_table(
    rows_counted(fit$weights, data), sigma = sigma(fit$native),
    slopes_test(fit, df_residual = fit$df), df_residual = fit$df, own_criteria(fit)
  )
}

# The package's object with the user's call, names and terms, as summary() and anova() read them.
gls_as_written <- function(fit) {
  native <- fit$native
  native[c("call", "coefficients", "varBeta")] <- list(fit$call, fit$estimate, fit$covariance)
  names(native$call)[2] <- "model"
  by_term <- split(seq_along(fit$estimate), attr(fit$own$x, "assign"))
  names(by_term) <- c("(Intercept)", labels(fit$terms))[as.integer(names(by_term)) + 1]
  native$parAssign <- structure(by_term, varBetaFact = attr(native$parAssign, "varBetaFact"))
  native
}

gls_summary_text <- function(fit) printed(summary(gls_as_written(fit)))

gls_augment <- function(fit, data) {
  native <- fit$native
  row_table(
    fit, data, observed = fit$own$working_data$y, fitted = native$fitted,
    residual = native$residuals, pearson_residual = residuals(native, "pearson"),
    std_residual = residuals(native, "normalized")
  )
}

gls_autocorrelation <- function(fit) {
  first <- nlme::ACF(fit$native, maxLag = 1, resType = "normalized")
  z <- first$ACF[2] * sqrt(attr(first, "n.used")[2])
  new_table(estimate = first$ACF[2], statistic = z, p_value = 2 * pnorm(-abs(z)))
}

gls_ready <- function(fit, data, newdata) {
  for_new_data(fit, data[used_rows(fit), , drop = FALSE], newdata)
}

# The degrees of freedom are those that emmeans gives the fit on its working columns.
gls_grid_arguments <- function(fit, data, taken, ...) {
  rows <- fit$own$working_data
  native <- structure(fit$native, data = rows)
  native$call <- call("gls", model = formula(native$terms))
  basis <- emmeans::emm_basis(
    native, delete.response(native$terms), list(), rows[1, ],
    options = list(), misc = list(data = rows)
  )
  fit$df <- function(weights) c(basis$dffun(c(weights), basis$dfargs))
  strata <- native$modelStruct$varStruct
  weights <- if (length(strata)) nlme::varWeights(strata)
  arguments <- linear_grid_arguments(fit, data, weights = weights)
  arguments$object$terms <- terms_for_grid(fit$terms, data[taken, , drop = FALSE])
  arguments
}

gls_model <- like(
  linear_model,
  fit = fit_gls, describe = describe_gls, glance = gls_glance, summary = gls_summary_text,
  augment = gls_augment, ready = gls_ready, term_tests = gls_term_tests,
  grid = list(arguments = gls_grid_arguments),
  reference = like(plain_reference, tighten = tight_gls)
)
