# Generalized least squares, through nlme::gls. A fit's rows are in the order of group and time.

# ---- The series ----

# The `row`, `time`, `group` and `stratum` of the complete rows, from the columns that `call` names.
gls_series <- function(call, data) {
  sides <- function(structure) as.list(if (length(structure$form)) structure$form[[2]])
  own <- sides(call$correlation)
  if (length(own) > 1) own <- own[-1]
  group <- if (length(own) > 1) as_called(own[[2]]) else rep(1, nrow(data))
  is_timed <- length(own) && is.name(own[[1]])
  series <- new_table(
    row = seq_len(nrow(data)), group = factor(group),
    time = if (is_timed) as_called(own[[1]]) else ave(seq_along(group), group, FUN = seq_along),
    stratum = if (length(call$weights)) as_called(sides(call$weights)[[3]]) else 1
  )
  if (any(is.infinite(series$time))) refuse("`time` is infinite in some rows. Drop them.")
  if (any(stats::complete.cases(data)) && !any(stats::complete.cases(series, data))) {
    refuse("No row is complete in the formula's columns and in `time`, `group` and `variance_by`.")
  }
  held <- series$row %in% (as_called(call$subset) %||% series$row)
  series <- series[held & stats::complete.cases(series, data), ]
  structure(droplevels(series[order(series$group, series$time), ], "time"), is_timed = is_timed)
}

# Whole steps from the start of each group, in which corAR1 counts.
series_steps <- function(series) {
  later <- which(duplicated(series$group))
  gaps <- diff(as.numeric(series$time))[later - 1]
  if (any(gaps == 0)) {
    rows <- sort(series$row[later[gaps == 0][1] - 0:1])
    refuse(
      "`time` repeats within a series, as in rows ", rows[1], " and ", rows[2], " (counted from ",
      "1). Name the column that tells the series apart as `group`, or drop the repeats."
    )
  }
  gaps <- if (attr(series, "is_timed")) gaps_in_steps(gaps, series$time) else gaps_of_rows(gaps)
  steps <- ave(replace(rep(1, nrow(series)), later, gaps), series$group, FUN = cumsum)
  if (max(steps) > 1e6) {
    refuse("`time` spans over a million steps, which is the limit. Round it to a coarser unit.")
  }
  steps
}

gaps_of_rows <- function(gaps) {
  if (all(gaps == 1) || !repairing()) {
    return(1)
  }
  note_repair("unproven", "R would take the rows on either side of an unused one for neighbours. Gaps count.")
  gaps
}

# corAR1 takes whole numbers only, and never leaves Phi = 0 unless some are one apart. Months and
# years differ in length, and so does a day on which the clocks change.
gaps_in_steps <- function(gaps, time) {
  step <- mean(gaps[gaps < 1.5 * min(gaps)])
  is_count <- is_whole(gaps) && min(gaps) > 0.5
  is_regular <- all(abs(gaps / step - round(gaps / step)) < 0.1)
  if (is_count && !(is_regular && inherits(time, c("Date", "POSIXct")))) {
    divisor <- function(a, b) if (b == 0) a else divisor(b, a %% b)
    step <- Reduce(divisor, unique(round(gaps)))
  }
  if (!is_count && !(is_regular && repairing())) {
    refuse("`time` has fractions, and AR(1) counts whole steps. Give it as whole numbers.")
  }
  if (step == 1 || !repairing()) {
    return(round(gaps))
  }
  unit <- c(Date = " days", POSIXct = " seconds", difftime = " seconds", "")
  unit <- unit[match(class(time)[1], names(unit), 4)]
  note_repair(
    "unproven",
    "`time` moves in steps of ", signif(step, 4), unit, ", and Phi is the correlation one such ",
    "step apart. R counts in steps of 1, and then fails or finds no correlation."
  )
  round(gaps / step)
}

require_sound_series <- function(series, call) {
  sizes <- if (length(call$correlation)) tabulate(series$group) else 2
  if (max(sizes) < 2) refuse("Every `group` has one row, so there is no correlation to estimate.")
  if (sum(sizes^2) > 5e7) {
    refuse(
      "gls holds a square matrix for each group, and the largest here has ", max(sizes), " rows. ",
      'The limit is 50 million cells in all. Use lm with vcov="newey_west" or `cluster`.'
    )
  }
  counts <- table(series$stratum)
  if (length(call$weights) && min(counts) < 2) {
    refuse(
      "`variance_by` has one row for ", quoted(names(which(counts < 2))), ", which is too few for ",
      "a variance. Merge rare levels."
    )
  }
}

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
      note_repair("unproven", "R's default call ", fault, ". These numbers are from another start.")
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
