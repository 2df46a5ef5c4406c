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
  covariance <- if_it_can(vcov(native))
  # glmmTMB has a matrix for each part of the model.
  covariance <- if_it_can(as.matrix(part_of(covariance, "cond") %||% covariance))
  df <- test_degrees(table, native, covariance)
  used <- rows_of_native(native, plain, plain_code(call, aliases))
  own <- list(aliases = aliases, plain_terms = table$term, df = df, n_obs = used$count)
  table$term <- own_words(table$term, aliases)
  own$set_aside <- without_coefficients(formula[[3]], table$term)
  outcome <- if_it_can(eval(plain_code(formula[[2]], aliases), plain, globalenv()))
  frame <- frame_for_labels(formula, data, outcome, used$rows, table$term)
  df_of <- function(weights) apply(weights != 0, 1, function(is_in) shared_df(df, table, is_in))
  new_fit(
    native, frame, terms(~1), stats::setNames(table$estimate, table$term),
    if_it_can(covariance_of_table(covariance, own$plain_terms, table)), df_of,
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
    if (length(parts) > 1) rownames(found) <- if (is_coef) names(estimate) else prefixed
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

# The positions of the `rows` that were used, and the package's own `count` of its observations.
# A package may drop complete rows too, may sort them, and may keep others in its model frame.
rows_of_native <- function(native, data, call) {
  # A Cox model counts its events, and some models add up their weights.
  count <- if (!inherits(native, c("coxph", "coxme"))) if_it_can(nobs(native))
  if (!isTRUE(count %% 1 == 0 && count <= nrow(data))) count <- NULL
  rows <- if (inherits(native, "fixest")) if_it_can(as.integer(fixest::obs(native)))
  rows <- rows %||% usual_rows(data, call)
  if (!isTRUE(count == length(rows))) {
    frame <- if_it_can(na.omit(model.frame(native)))
    if (!is.data.frame(frame)) frame <- if_it_can(na.omit(residuals(native)))
    size <- if (is.data.frame(frame) || is.numeric(frame)) NROW(frame)
    count <- min(count, if (isTRUE(size > 0)) size else length(rows))
    framed <- if_it_can(positions_of(frame, data)) %||% rows
    candidates <- list(rows, framed, intersect(framed, rows))
    rows <- candidates[[match(count, lengths(candidates), 2)]]
  }
  if (count < length(rows)) {
    note(
      "The package counts ", count, " observations in ", length(rows), " rows, as when it takes ",
      "lags, differences or means, or leaves out rows that it does not name."
    )
  }
  list(rows = rows, count = as.integer(min(count, length(rows))))
}

# The complete rows within any `subset`, unless that is drawn at random.
usual_rows <- function(data, call) {
  subset <- call[["subset"]]
  named <- all.vars(call[names(call) != "subset"])
  rows <- which(complete.cases(data[names(data) %in% named | "." %in% named]))
  chosen <- function() if_it_can(seq_len(nrow(data))[eval(subset, data, globalenv())])
  if (length(kept <- chosen()) && identical(kept, chosen())) intersect(rows, kept) else rows
}

# NULL unless the frame's row names lead to its outcome and its numeric columns in the data.
positions_of <- function(frame, data) {
  rows <- as.integer(attr(frame, "row.names"))
  agrees <- function(name) {
    given <- as.matrix(eval(str2lang(name), data, globalenv()))[rows, ]
    isTRUE(all.equal(as.vector(frame[[name]]), c(given), check.attributes = FALSE))
  }
  compared <- union(names(frame)[1], intersect(names(frame), names(Filter(is.numeric, data))))
  if (length(rows) && all(vapply(compared, agrees, NA))) sort(unique(rows))
}

# Absorbed effects, groups and instruments: they stand only after a `|`, and are in no term's name.
without_coefficients <- function(side, terms) {
  before_bars <- function(code) {
    if (!is.call(code) || identical(code[[1]], quote(I))) {
      return(all.vars(code))
    }
    is_bar <- written(code[[1]]) %in% c("`|`", "`||`")
    unlist(lapply(as.list(code)[if (is_bar) 2 else -1], before_bars))
  }
  is_in_none <- function(name) !any(grepl(paste0("(^|[^[:alnum:]])\\Q", name), terms, perl = TRUE))
  Filter(is_in_none, setdiff(all.vars(side), before_bars(side)))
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
  list(
    dropped = seq_len(nrow(data))[-used_rows(fit)], contrasts = codings,
    references = references,
    facts = list(
      errors = unquoted(errors_of_r_model(fit)), weights = named_weights(fit),
      rows_used = fit$own$n_obs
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
  text <- written(fit$call$formula)
  clusters <- regmatches(text, gregexpr("\\bcluster\\([^()]*\\)", text))[[1]]
  asked <- c(given_arguments(fit, of_errors = TRUE), clusters)
  paste0("those of ", written(fit$call[[1]]), if (length(asked)) ", with ", toString(asked))
}

unquoted <- function(text) gsub("`", "", text, fixed = TRUE)

# nlme's `weights` are a model of the variance.
named_weights <- function(fit) {
  sub("^~|^NULL$|^(nlme::)?var[A-Z].*", "", unquoted(deparse1(fit$call[["weights"]])))
}

given_arguments <- function(fit, of_errors) {
  stated <- c("", "formula", "data", "seed", if (nzchar(named_weights(fit))) "weights")
  given <- as.list(fit$call)[!names(fit$call) %in% stated]
  is_of_errors <- grepl("clus|vcov|^se($|[._])|robust|^id$|^std|^cov", names(given))
  given <- given[is_of_errors == of_errors]
  sprintf("%s = %s", names(given), vapply(lapply(given, deparse1), toString, "", width = 200))
}

# For Python's `Wording`. With the standard errors, it states all that the call chose.
r_model_words <- function(fit) {
  native <- fit$native
  heading <- c(attr(fit$own$table, "heading"), "")[1]
  by_heading <- if (grepl("^[tz]", heading)) substr(heading, 1, 1) else "statistic"
  df <- fit$own$df %||% NA
  said <- lapply(FUN = own_words, aliases = fit$own$aliases, list(
    "Absorbed fixed effects" = part_of(native, "fixef_terms") %||% part_of(native, "fixef_vars"),
    Instrumented = part_of(native, "iv_endo_names"), Instruments = part_of(native, "iv_inst_names")
  ))
  has_parts <- !inherits(native, "fixest") && "|" %in% all.names(fit$call$formula)
  said <- Filter(length, c(said, list(Arguments = given_arguments(fit, of_errors = FALSE))))
  said <- sprintf("%s: %s.", names(said), vapply(said, toString, ""))
  list(
    statistic = if (anyNA(df)) by_heading else if (any(is.finite(df))) "t" else "z",
    choices = unquoted(paste(said, collapse = " ")),
    formula = if (has_parts) paste0("Formula: ", unquoted(deparse1(fit$call$formula)), ".") else "",
    is_reml = inherits(native, c("lme", "gls")) && native$method == "REML" ||
      inherits(native, c("merMod", "glmmTMB")) && isTRUE(if_it_can(lme4::isREML(native)))
  )
}
