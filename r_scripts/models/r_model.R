# Any package's model as a fit. Each number is what the package's own methods give.

fit_r_model <- function(call) {
  data <- globalenv()$dat
  aliases <- text_aliases(data)
  formula <- with_one_tilde(call[["formula"]])
  # refit_by() named it, and the function may call its first argument otherwise.
  if (names(call)[2] == "formula") names(call)[2] <- ""
  native <- on_plain_text(call, aliases)
  plain <- if (length(aliases$text)) globalenv()$plain_dat else data
  table <- speaking_plainly(aliases, package_coefficients(native, written(call[[1]])))
  covariance <- if_it_can(as.matrix(vcov(native)))
  df <- test_degrees(table, native, covariance)
  own <- list(aliases = aliases, plain_terms = table$term, df = df)
  table$term <- own_words(table$term, aliases)
  rows <- rows_of_native(native, plain, plain_code(call, aliases))
  outcome <- if_it_can(eval(plain_code(formula[[2]], aliases), plain, globalenv()))
  frame <- frame_for_labels(formula, data, outcome, rows, table$term)
  df_of <- function(weights) apply(weights != 0, 1, function(is_in) shared_df(df, table, is_in))
  new_fit(
    native, frame, terms(~1), stats::setNames(table$estimate, table$term),
    covariance_of_table(covariance, own$plain_terms, table), df_of,
    compared_given = NULL, xlevels = NULL, draws = TRUE, own = c(own, list(table = table))
  )
}

# The table of summary(); else that of broom::tidy(); else that of lmtest::coeftest().
package_coefficients <- function(native, name) {
  estimate <- if_it_can(coef(native))
  table <- unless_it_fails(summary_coefficients(summary(native), estimate)) %||%
    if_it_can(tidy_coefficients(native)) %||% if_it_can(tested_coefficients(native))
  if (!NROW(table) || anyDuplicated(table$term)) {
    refuse_input(
      name, " gave an object of class ", quoted(class(native)[1]), ", for which no method of ",
      "summary(), broom::tidy() or coef() and vcov() gives one table of coefficients. Fit one ",
      "model at a time, use r_test() for a test, or take what you need with evaluate_r()."
    )
  }
  # summary() leaves out an aliased term, and fixest a collinear one with only a message.
  lost <- c(if (is.numeric(estimate)) names(which(is.na(estimate))), part_of(native, "collin.var"))
  if (length(lost)) warn("Not estimable, being collinear with other terms: ", quoted(lost), ".")
  if (isFALSE(part_of(native, "converged") %||% part_of(native, "convStatus"))) {
    table$has_failed <- TRUE
  }
  table
}

part_of <- function(native, name) if (is.list(native)) native[[name]]

summary_coefficients <- function(summary, estimate) {
  found <- part_of(summary, "coeftable") %||% part_of(summary, "p.table") %||% coef(summary)
  if (is.list(found) && !is.data.frame(found)) {
    parts <- Filter(length, found)
    found <- do.call(rbind, parts)
    is_coef <- isTRUE(all.equal(unname(found[, 1]), unname(estimate)))
    prefixed <- paste(rep(names(parts), sapply(parts, nrow)), rownames(found), sep = "_")
    rownames(found) <- if (is_coef) names(estimate) else prefixed
  }
  matrix_coefficients(found)
}

# Of two columns of standard errors, as in a Cox model, the robust one is the last and is tested.
matrix_coefficients <- function(found) {
  at <- function(pattern) utils::tail(grep(pattern, colnames(found), ignore.case = TRUE), 1)
  column <- function(at) if (length(at)) as.numeric(found[, at])
  error <- at("^std[. ]*err|^se\\b|^robust se|s[.]e[.]?$")
  statistic <- at("^[tz]([ .-]?(value|ratio|stat.*))?$|^wald|^robust z")
  stopifnot(length(error) == 1, length(rownames(found)) > 0)
  table <- new_table(
    term = rownames(found), estimate = column(1), std_error = column(error),
    statistic = column(statistic), p_value = column(at("^pr ?\\(|^p([ .-]?val.*)?$")),
    df = column(at("^df$"))
  )
  structure(table, heading = sub("^robust ", "", tolower(colnames(found)[statistic])))
}

tidy_coefficients <- function(native) {
  found <- as.data.frame(broom::tidy(native))
  keys <- found[c(intersect(c("y.level", "response", "component"), names(found)), "term")]
  stopifnot(is.numeric(found[["estimate"]]))
  new_table(
    term = if (anyDuplicated(found$term)) do.call(paste, c(keys, sep = ":")) else found$term,
    estimate = found$estimate, std_error = found[["std.error"]], statistic = found[["statistic"]],
    p_value = found[["p.value"]], df = found[["df"]]
  )
}

# coeftest() would guess between t and z, where insight knows which the package prints.
tested_coefficients <- function(native) {
  kind <- if_it_can(insight::find_statistic(native))
  found <- lmtest::coeftest(native, df = if (identical(kind, "z-statistic")) Inf)
  matrix_coefficients(found[, if (isTRUE(grepl("^[tz]-", kind))) 1:4 else 1:2, drop = FALSE])
}

# The degrees of freedom that give the table's own p-values: Inf for z, and NA if none does.
test_degrees <- function(table, native, covariance) {
  is_tested <- !is.na(table$p_value + table$statistic)
  gives <- function(df) {
    if (!is.numeric(df) || !length(df) %in% c(1, nrow(table))) {
      return(FALSE)
    }
    p <- suppressWarnings(2 * pt(-abs(table$statistic), df))
    isTRUE(all((abs(p - table$p_value) <= 1e-7 * p + 1e-15)[is_tested]))
  }
  if (!any(is_tested)) {
    return(NULL)
  }
  first <- function(...) for (at in seq_len(...length())) if (gives(...elt(at))) return(...elt(at))
  first(
    if (identical(substr(attr(table, "heading"), 1, 1), "z")) Inf, table[["df"]],
    attr(covariance, "df.t"), if_it_can(df.residual(native)), Inf,
    if_it_can(insight::get_df(native, type = "wald"))
  ) %||% NA_real_
}

# Of a test of several coefficients. Satterthwaite's would differ from those of each.
shared_df <- function(df, table, is_in) {
  own <- rep_len(df %||% Inf, nrow(table))[!is.na(table$estimate)][is_in]
  is_shared <- length(own) == 1 || all(own == round(own[1]))
  if (isTRUE(is_shared)) as.numeric(own[1]) else NA_real_
}

# vcov() may be of other parameters, or on another scale. It is used only if it agrees.
covariance_of_table <- function(covariance, terms, table) {
  known <- !is.na(table$estimate)
  if (all(terms[known] %in% rownames(covariance))) {
    covariance <- covariance[terms[known], terms[known], drop = FALSE]
  }
  errors <- if (length(covariance)) root_or_nan(unname(diag(covariance)))
  own <- table$std_error[known]
  agrees <- length(own) && length(errors) == length(own) && all(abs(errors - own) <= 1e-7 * own)
  if (isTRUE(agrees)) matrix(covariance, length(errors))
}

# The positions of the rows that were used. A package may drop complete rows too, and may sort them.
rows_of_native <- function(native, data, call) {
  if (inherits(native, "fixest")) {
    return(as.integer(fixest::obs(native)))
  }
  named <- all.vars(call)
  complete <- which(complete.cases(data[names(data) %in% named | "." %in% named]))
  frame <- if_it_can(model.frame(native))
  if (!is.data.frame(frame)) frame <- if_it_can(as.data.frame(as.matrix(residuals(native))))
  frame <- if_it_can(frame[complete.cases(frame), , drop = FALSE])
  if (!NROW(frame) || nrow(frame) == length(complete)) {
    return(complete)
  }
  rows <- suppressWarnings(as.integer(attr(frame, "row.names")))
  agrees <- function(name) all.equal(as.vector(frame[[name]]), data[[name]][rows])
  numbers <- intersect(names(frame), names(Filter(is.numeric, data)))
  is_named <- length(numbers) || .row_names_info(frame) > 0
  if (is_named && all(rows %in% seq_len(nrow(data))) && all(sapply(numbers, agrees) == "TRUE")) {
    return(sort(unique(rows)))
  }
  warn(
    "The package does not say which rows it used. Its fit has ", nrow(frame), " rows, and the ",
    length(complete), " complete rows of the data are counted here as used."
  )
  complete
}

# A model frame of the outcome, and of the columns whose coefficients are named as lm names them.
frame_for_labels <- function(formula, data, outcome, rows, terms) {
  pieces <- unlist(strsplit(terms, ":", fixed = TRUE))
  columns <- lapply(intersect(all.vars(formula[[3]]), names(data)), as.name)
  coerced <- unlist(lapply(columns, function(x) c(call("factor", x), call("as.factor", x))))
  is_written <- function(each) grepl(written(each), written(formula), fixed = TRUE)
  variables <- Filter(x = c(columns, Filter(is_written, coerced)), function(each) {
    suffixes <- substring(pieces[startsWith(pieces, written(each))], nchar(written(each)) + 1)
    values <- if (length(suffixes)) eval(each, data)[rows]
    length(suffixes) && !anyNA(values) && (!is_categorical(values) || all(suffixes %in% values))
  })
  if (NROW(outcome) != nrow(data) || is.list(outcome)) outcome <- numeric(nrow(data)) + NA
  outcome <- if (is.matrix(outcome)) unclass(outcome)[rows, , drop = FALSE] else outcome[rows]
  frame <- c(list(outcome), lapply(variables, function(each) eval(each, data)[rows]))
  names(frame) <- vapply(c(formula[[2]], variables), deparse1, "")
  sides <- call("~", formula[[2]], Reduce(function(a, b) call("+", a, b), variables, 1))
  structure(frame, class = "data.frame", row.names = rows, terms = terms(as_called(sides)))
}

describe_r_model <- function(fit, data) {
  if (length(fit$own$table$has_failed)) doubt("unconverged", "The fit did not converge.")
  factors <- Filter(is_categorical, as.list(fit$frame)[-1])
  is_recoded <- any(grepl("^contr|^C$", c(all.names(fit$call), names(fit$call))))
  references <- Map(names(factors), factors, f = function(name, values) {
    spelled <- if (name %in% names(data)) written(as.name(name)) else name
    levels <- levels(factor(values))
    absent <- levels[!paste0(spelled, levels) %in% names(fit$estimate)]
    if (length(absent) == 1 && !is_recoded) absent
  })
  references <- Filter(length, references)
  codings <- if (is_recoded) lapply(factors, function(...) "custom") else references
  codings[names(references)] <- "contr.treatment"
  weights <- fit$call[["weights"]]
  is_of_rows <- length(weights) && !grepl("^(nlme::)?var[A-Z]", written(weights))
  list(
    dropped = seq_len(nrow(data))[-used_rows(fit)], contrasts = codings,
    references = references,
    facts = list(
      errors = errors_of_r_model(fit),
      weights = if (is_of_rows) sub("^~", "", written(weights)) else ""
    )
  )
}

# Only fixest says what its standard errors are. Of the others, the call says what was asked for.
errors_of_r_model <- function(fit) {
  if (inherits(fit$native, "fixest")) {
    said <- attributes(fixest::se(fit$native))
    said <- sub("^Clustered \\((.*)\\)$", "clustered by \\1", said$vcov_type %||% said$type)
    said <- sub("^IID$", "IID, not clustered", gsub(" & ", " and ", said, fixed = TRUE))
    return(own_words(sub("^Hetero", "hetero", said), fit$own$aliases))
  }
  given <- as.list(fit$call)[-1]
  asked <- given[grepl("clus|vcov|^se($|[._])|robust|^id$|^std|^cov", names(given))]
  text <- written(fit$call)
  asked <- c(
    sprintf("%s = %s", names(asked), vapply(asked, written, "")),
    regmatches(text, gregexpr("\\bcluster\\([^()]*\\)", text))[[1]]
  )
  paste0("those of ", written(fit$call[[1]]), if (length(asked)) ", with ", toString(asked))
}

# For Python's `Wording`.
r_model_words <- function(fit) {
  native <- fit$native
  heading <- c(attr(fit$own$table, "heading"), "")[1]
  by_heading <- if (grepl("^[tz]", heading)) substr(heading, 1, 1) else "statistic"
  df <- fit$own$df %||% NA
  absorbed <- part_of(native, "fixef_terms") %||% part_of(native, "fixef_vars")
  list(
    statistic = if (anyNA(df)) by_heading else if (any(is.finite(df))) "t" else "z",
    absorbed = own_words(toString(absorbed), fit$own$aliases),
    is_reml = inherits(native, c("lme", "gls")) && native$method == "REML" ||
      inherits(native, c("merMod", "glmmTMB")) && isTRUE(if_it_can(lme4::isREML(native)))
  )
}
