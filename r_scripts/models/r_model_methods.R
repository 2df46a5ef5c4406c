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
  checked <- function() sound_limits(fit, own_limits(fit, level), level)
  limits <- tryCatch(by_method(fit, "confint()", checked()), refusal = function(e) {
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
  as.matrix(limits)[match(terms, rownames(limits)), 1:2, drop = FALSE]
}

# confint() may go by another covariance than the table's, or have a parameter on another scale.
# An interval is kept if it is a Wald interval of the table's own row, or may be a profile.
sound_limits <- function(fit, limits, level) {
  table <- fit$own$table
  is_given <- rowSums(!is.na(limits)) > 0
  is_wald <- function(df) {
    wald <- table$estimate + outer(qt((1 + level) / 2, df) * table$std_error, c(-1, 1))
    (rowSums(abs(limits - wald)) <= 1e-6 * table$std_error) %in% TRUE
  }
  dfs <- Filter(length, list(Inf, fit$own$df, if_it_can(df.residual(fit$native))))
  is_sound <- Reduce(`|`, if_it_can(lapply(dfs, is_wald)), FALSE)
  if (length(method_of("profile", fit$native))) is_sound <- is_given
  if (!any(is_sound)) stop("it gives none that rest on the table's standard errors.")
  if (length(lacking <- table$term[!is_sound & !is.na(table$estimate)])) {
    note("confint() has no interval on the table's standard error for ", quoted(lacking), ".")
  }
  replace(limits, !is_sound, NA)
}

method_of <- function(generic, native) {
  Find(length, lapply(.class2(native), getS3method, f = generic, optional = TRUE))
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
  measures <- lapply(Filter(is_number, measures), as.numeric)
  new_table(n_obs = fit$own$n_obs, n_dropped = nrow(data) - nrow(fit$frame), measures)
}

# rms has its table in print(), and its summary() needs more than the fit.
r_model_summary <- function(fit) {
  own_words(if_it_can(printed(summary(fit$native))) %||% printed(fit$native), fit$own$aliases)
}

package_predictions <- function(fit, newdata, arguments = NULL) {
  call <- as.call(c(quote(predict), quote(native), newdata = quote(seen), arguments))
  scope <- list(native = fit$native, seen = with_plain_text(newdata, fit$own$aliases))
  by_method(fit, "predict()", {
    found <- as_rows(eval(plain_code(call, fit$own$aliases), scope, globalenv()))
    if (nrow(found) != nrow(newdata) || is.list(found)) stop("it gives no value for each row.")
    found
  })
}

as_rows <- function(found) {
  if (is.list(found)) found <- as.data.frame(found)
  if (length(dim(found))) as.matrix(found) else cbind(as.vector(found))
}

# Some methods drop an incomplete row without a word, so they are given none.
complete_rows <- function(data, predictors) which(complete.cases(cbind(data[predictors], 0)))

# For new rows a method may ignore a lag, a difference or an absorbed effect. So, given these `rows`
# of the data as new ones, it must give the fit's own values, which the package may have sorted,
# and give each row the same value in whichever order they come.
require_own_predictions <- function(fit, data, rows) {
  of <- function(rows) {
    found <- suppressWarnings(package_predictions(fit, data[rows, , drop = FALSE]))
    found[match(used_rows(fit), rows), , drop = FALSE]
  }
  found <- of(rows)
  is_same <- function(a, b) isTRUE(all.equal(c(a), c(b), 1e-5, check.attributes = FALSE))
  sorted <- sort(found, na.last = TRUE)
  is_own <- function(method) is_same(sorted, if_it_can(sort(as_rows(method(fit$native)))))
  # With instruments, fixest's fitted values are those of the second stage.
  explained <- function(native) fit$frame[[1]] - residuals(native)
  is_fitted <- is_own(predict) || is_own(fitted) || is_own(explained)
  if (!is_fitted || !is_same(found, of(rev(rows)))) {
    refuse_input(
      "For the fit's own rows, the predict() of the class ", quoted(class(fit$native)[1]),
      " does not give the fitted values, as when it ignores a lag, a difference or an absorbed ",
      'effect. fit.evaluate_r("predict(fit)") gives the package\'s own, in its own order.'
    )
  }
}

r_model_predict <- function(fit, data, newdata, predictors, arguments) {
  rows <- complete_rows(newdata, predictors)
  seen <- newdata[rows, , drop = FALSE]
  arguments <- as.list(arguments)[-1]
  # New labels share one alias.
  require_labels_unread(fit$call$formula[-2], seen, fit$own$aliases)
  formals <- names(formals(method_of("predict", fit$native) %||% predict))
  dotted <- formals[match(names(arguments), chartr(".", "_", formals))]
  names(arguments) <- ifelse(is.na(dotted), names(arguments), dotted)
  found <- package_predictions(fit, seen, arguments)
  # In rparity's own models `scale` is R's `type`, and in predict.lm() it is something else.
  known <- c(setdiff(formals, "scale"), if (isS4(fit$native)) "type")
  for (name in setdiff(names(arguments), known)) {
    others <- arguments[names(arguments) != name]
    if (identical(found, if_it_can(package_predictions(fit, seen, others)))) {
      refuse_input(
        "The package's predict() ignores `", name, "`. Its arguments are ", quoted(formals, 30), "."
      )
    }
  }
  if (anyNA(found)) warn("The package gives no prediction for some rows, as for a new level.")
  at <- match(seq_len(nrow(newdata)), rows)
  response <- if (ncol(found) > 1) colnames(found) %||% as.character(seq_len(ncol(found)))
  new_table(
    response = rep(own_words(response, fit$own$aliases), length(at)),
    estimate = own_words(c(t(found[at, , drop = FALSE])), fit$own$aliases)
  )
}

r_model_means <- function(fit, newdata) {
  refuse_input("A pooled fit of r_model has no predictions of rows. Use avg_predictions().")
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
  grid <- by_method(fit, "emmeans::ref_grid()", {
    suppressMessages(suppressWarnings(emmeans::ref_grid(fit$native, data = rows)))
  })
  r_model_parameters(fit) # emmeans goes by vcov() too.
  if (".static.offset." %in% names(grid@levels)) {
    refuse_input(
      "emmeans would take the absorbed effects, or the argument `offset`, for a known constant. ",
      "Write them as terms of the formula, or compare coefficients with linear_hypothesis()."
    )
  }
  # emmeans may count the rows, where the package's own tests count the clusters.
  df <- unique(fit$own$df)
  has_fewer <- length(df) == 1 && isTRUE(df < grid@dffun(grid@linfct[1, ], grid@dfargs))
  c(list(object = fit$native), if (has_fewer) list(df = df))
}

r_model_average <- function(fit, data, parameters, rows, grid, groups, comparison, variable) {
  if (any(variable$name %in% fit$own$set_aside)) {
    refuse_input(quoted(variable$name), " has no coefficient, and so no effect to average.")
  }
  require_own_predictions(fit, data, used_rows(fit))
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
  shown <- aliases$text[vapply(aliases$plain, function(x) any(grepl(x, fit$own$plain_terms)), NA)]
  require_no_pattern(code, shown, aliases)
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
  equations = no_equations, grid = list(arguments = r_model_grid), reference = plain_reference,
  means = r_model_means
)
