# The tables of any package's model, each by the package's method or not at all.

# The value of a `method` of the fit's object, or a refusal that names it.
by_method <- function(fit, method, expression) {
  tryCatch(speaking_plainly(fit$own$aliases, expression), error = function(e) {
    refuse_input(
      "This needs a method of ", method, " for the class ", quoted(class(fit$native)[1]),
      ", which is missing or failed: ", conditionMessage(e)
    )
  })
}

r_model_coefficients <- function(fit, level) {
  table <- fit$own$table
  limits <- tryCatch(by_method(fit, "confint()", own_limits(fit, level)), refusal = function(e) {
    note("There are no confidence intervals. ", conditionMessage(e))
    matrix(NA_real_, 1, 2)
  })
  numbers <- c("estimate", "std_error", "statistic", "p_value")
  table[setdiff(numbers, names(table))] <- NA_real_
  new_table(
    table[c("term", numbers)], conf_low = limits[, 1], conf_high = limits[, 2],
    df = if (any(is.finite(fit$own$df))) as.numeric(fit$own$df)
  )
}

# confint() goes by coef(), which may have a parameter of the table on another scale.
own_limits <- function(fit, level) {
  native <- fit$native
  terms <- fit$own$plain_terms
  if (inherits(native, "lme")) {
    return(nlme::intervals(native, level, which = "fixed")$fixed[terms, -2, drop = FALSE])
  }
  # A class may inherit a method that fails on it. R's default one suits z tests.
  limits <- tryCatch(suppressMessages(confint(native, level = level)), error = function(e) {
    if (!identical(fit$own$df, Inf) || is.null(fit$covariance)) stop(e)
    confint.default(native, level = level)
  })
  if (is.null(dim(limits))) limits <- matrix(limits, 1, dimnames = list(terms[1], NULL))
  if (length(dim(limits)) == 3) { # nnet has a layer for each class.
    names <- t(outer(dimnames(limits)[[3]], rownames(limits), paste, sep = ":"))
    limits <- matrix(aperm(limits, c(1, 3, 2)), ncol = 2, dimnames = list(c(names), NULL))
  }
  if (!any(terms %in% rownames(limits))) {
    stop("it gives no limits under the names of the coefficients.")
  }
  limits <- as.matrix(limits)[match(terms, rownames(limits)), 1:2, drop = FALSE]
  estimate <- if_it_can(coef(native))
  if (is.numeric(estimate)) {
    limits[which(abs(estimate[terms] - fit$estimate) > 1e-8 * abs(fit$estimate)), ] <- NA
  }
  limits
}

broom_measures <- c(
  r_squared = "r.squared", adj_r_squared = "adj.r.squared", within_r_squared = "within.r.squared",
  pseudo_r_squared = "pseudo.r.squared", sigma = "sigma", deviance = "deviance"
)

r_model_glance <- function(fit, data) {
  native <- fit$native
  found <- as.list(if_it_can(broom::glance(native)))
  measures <- c(lapply(broom_measures, function(name) found[[name]]), list(
    log_lik = if_it_can(logLik(native)), aic = if_it_can(AIC(native)), bic = if_it_can(BIC(native))
  ))
  is_number <- function(value) is.numeric(value) && length(value) == 1 && !is.na(value)
  n_used <- length(used_rows(fit))
  # Differences and weights of zero leave fewer than the rows. A Cox model counts its events.
  counted <- if (!inherits(native, c("coxph", "coxme"))) if_it_can(nobs(native))
  n_obs <- min(n_used, counted, na.rm = TRUE)
  measures <- lapply(Filter(is_number, measures), as.numeric)
  new_table(n_obs = as.integer(n_obs), n_dropped = nrow(data) - n_used, measures)
}

# rms has its table in print(), and its summary() needs more than the fit.
r_model_summary <- function(fit) {
  own_words(if_it_can(printed(summary(fit$native))) %||% printed(fit$native), fit$own$aliases)
}

# Some methods drop an incomplete row without a word, so they are given none.
r_model_predict <- function(fit, data, newdata, predictors, arguments) {
  rows <- which(complete.cases(cbind(newdata[predictors], 0)))
  seen <- with_plain_text(newdata[rows, , drop = FALSE], fit$own$aliases)
  call <- as.call(c(quote(predict), quote(native), newdata = quote(seen), as.list(arguments)[-1]))
  scope <- list(native = fit$native, seen = seen)
  found <- by_method(fit, "predict()", {
    found <- eval(plain_code(call, fit$own$aliases), scope, globalenv())
    if (is.list(found)) found <- as.matrix(as.data.frame(found))
    if (NROW(found) != length(rows) || is.list(found)) stop("it gives no value for each row.")
    found
  })
  if (anyNA(found)) warn("The package gives no prediction for some rows, as for a new level.")
  at <- match(seq_len(nrow(newdata)), rows)
  if (NCOL(found) == 1) {
    values <- if (is.factor(found)) as.character(found) else as.vector(unclass(found))
    return(new_table(estimate = own_words(values[at], fit$own$aliases)))
  }
  response <- own_words(colnames(found) %||% as.character(seq_len(ncol(found))), fit$own$aliases)
  new_table(response = rep(response, length(at)), estimate = c(t(found[at, , drop = FALSE])))
}

r_model_parameters <- function(fit) {
  if (is.null(fit$covariance)) {
    by_method(fit, "vcov()", stop("it does not give the covariance of the table's coefficients."))
  }
  own_parameters(fit)
}

r_model_wald <- function(fit, weights, rhs) {
  df <- shared_df(fit$own$df, fit$own$table, colSums(weights != 0) > 0)
  if (is.na(df)) {
    refuse_input("The tests of these coefficients share no degrees of freedom. Give `df`.")
  }
  spread <- weights %*% fit$covariance %*% t(weights)
  test <- wald_test(weights %*% na.omit(fit$estimate) - rhs, spread, diag(length(rhs)), df)
  c(test, df_denominator = df)[c("df", "statistic", "df_denominator", "p_value")]
}

# `find` gives one of R's tables of tests. nlme counts each model's parameters in `df`.
package_tests <- function(fit, method, test, find) {
  if (length(test)) refuse_input("The package's ", method, " chooses its test. Leave `test` out.")
  by_method(fit, method, {
    table <- as.data.frame(found <- find)
    names(table) <- trimws(names(table))
    statistic <- anova_column(
      table, "F", "F value", "F-value", "Chisq", "LR Chisq", "L.Ratio", "LR stat.", "Deviance"
    )
    p_value <- table[grep("^Pr\\(|^p-value", names(table))]
    if (is.null(statistic) || length(p_value) != 1) stop("rparity cannot read its table.")
    df <- anova_column(table, "Df", "numDF", "Chi Df") %||% c(NA, diff(table[["df"]]))
    new_table(
      term = own_words(rownames(table), fit$own$aliases), df = as.numeric(df),
      statistic = statistic, p_value = p_value[[1]],
      df_residual = anova_column(table, "denDF", "Res.Df", "Resid. Df") %||% attr(found, "rdf")
    )
  })
}

# The anova() of other packages, such as rms, mgcv and VGAM, does not add the terms in order.
r_model_sequential <- function(fit, test = NULL) {
  package_tests(fit, "anova()", test, {
    if (!inherits(fit$native, c("lm", "lme", "gls")) || inherits(fit$native, c("rms", "gam"))) {
      stop('it is not known to be of type 1. Try fit.evaluate_r("anova(fit)").')
    }
    anova(fit$native)
  })
}

r_model_marginal <- function(fit, type, test = NULL) {
  package_tests(fit, "car::Anova()", test, car::Anova(fit$native, type = type))
}

r_model_deletions <- function(fit, test = NULL) {
  refuse_input('Use anova(), or fit.evaluate_r("drop1(fit)") for the package\'s own drop1().')
}

r_model_nested <- function(fits, names, test = NULL) {
  sorted <- order(vapply(fits, function(fit) length(fit$estimate), 0L))
  natives <- stats::setNames(lapply(fits[sorted], `[[`, "native"), paste0("fit_", sorted))
  call <- as.call(c(quote(anova), lapply(names(natives), as.name)))
  table <- package_tests(fits[[1]], "anova()", test, {
    found <- eval(call, natives, globalenv())
    if (NROW(found) != length(fits)) stop("it does not compare these fits.")
    found
  })
  # lme4 sorts the fits again, and keeps their names.
  if (setequal(table$term, names(natives))) sorted <- sorted[match(table$term, names(natives))]
  new_table(model = names[sorted], table[-1])
}

r_model_grid <- function(fit, data, ...) {
  named <- all.vars(fit$call)
  if (length(text_aliases(data[names(data) %in% named | "." %in% named])$text)) {
    refuse(
      "emmeans would be given names or labels that could run as code. Spell those of the model ",
      "with letters, digits, `.` and `_`, or use avg_predictions()."
    )
  }
  rows <- droplevels(data[used_rows(fit), , drop = FALSE])
  by_method(fit, "emmeans::ref_grid()", {
    suppressMessages(suppressWarnings(emmeans::ref_grid(fit$native, data = rows)))
  })
  list(object = fit$native)
}

r_model_average <- function(fit, data, parameters, rows, grid, groups, comparison, variable) {
  aliases <- fit$own$aliases
  by <- stats::setNames(grid[groups], sprintf("%s_by_%s", aliases$stem, groups))
  newdata <- cbind(in_own_columns(grid, rows), list2DF(lapply(by, xtfrm), nrow(grid)))
  newdata <- with_plain_text(newdata, aliases)
  asked <- list(quote(native), newdata = quote(newdata), by = if (length(by)) names(by) else TRUE)
  if (comparison != "prediction") {
    name <- plain_text(variable$name, aliases, aliases$is_name)
    change <- plain_code(variable$change, aliases)
    asked$variables <- if (length(change)) stats::setNames(list(change), name) else name
  }
  native <- fit$native # nolint: object_usage_linter. Its name keeps it out of the call's text.
  found <- by_method(fit, "marginaleffects", switch(comparison,
    prediction = do.call(marginaleffects::avg_predictions, asked),
    slope = do.call(marginaleffects::avg_slopes, asked),
    do.call(marginaleffects::avg_comparisons, c(asked, comparison = comparison))
  ))
  group_of <- function(values, name) values[match(found[[name]], xtfrm(values))]
  list(
    response = own_words(found[["group"]], aliases),
    contrast = own_words(found[["contrast"]], aliases), groups = Map(group_of, by, names(by)),
    estimate = found$estimate, error = found[["std.error"]] %||% NA_real_,
    df = if (isTRUE(attr(parameters$covariance, "sets_df"))) parameters$df else Inf
  )
}

# The programmer's own code, in which `fit` is the package's object.
r_model_evaluate <- function(fit, code) {
  aliases <- fit$own$aliases
  value <- speaking_plainly(aliases, eval(
    plain_code(code, aliases), list(fit = fit$native, dat = get0("plain_dat") %||% .GlobalEnv$dat),
    globalenv()
  ))
  if (is.list(value) && !is.data.frame(value)) {
    value <- rapply(unclass(value), identity, c("numeric", "integer"))
  }
  table <- own_table(value, "result")
  stats::setNames(new_table(lapply(table, own_words, aliases)), own_words(names(table), aliases))
}

no_equations <- function(fit, ...) list()

r_model_tests <- list(
  sequential = r_model_sequential, marginal = r_model_marginal, deletions = r_model_deletions,
  nested = r_model_nested, joint_test = r_model_wald
)

r_function_model <- list(
  fit = fit_r_model, describe = describe_r_model, coefficients = r_model_coefficients,
  glance = r_model_glance, summary = r_model_summary, predict = r_model_predict,
  parameters = r_model_parameters, average = r_model_average, term_tests = r_model_tests,
  equations = no_equations, grid = list(arguments = r_model_grid), reference = plain_reference
)
