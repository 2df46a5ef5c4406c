# Any test that gives an `htest`, as one row.

# For a test that takes no formula: its variables, in the complete rows. A lone factor is counted,
# and so are those of a test of successes in `n` trials, for which R takes the first level.
test_of_columns <- function(test, formula, data, ..., subset = NULL) {
  frame <- call("model.frame", formula, quote(data), subset = substitute(subset))
  columns <- as.list(droplevels(eval(frame)))
  takes <- sum(cumprod(as.character(formals(test)) %in% c("", "NULL")))
  if (length(columns) > takes) refuse_formula("This test takes at most ", takes, " variables.")
  is_of_trials <- identical(names(formals(test))[2], "n")
  is_counted <- all(vapply(columns, is_categorical, NA)) && (length(columns) == 1 || is_of_trials)
  counts <- if (is_counted) table(if (length(formula) == 3) rev(columns) else columns)
  if (is_counted) columns <- list(counts)
  names(columns) <- paste0("column_", seq_along(columns))
  found <- eval(as.call(c(test, lapply(names(columns), as.name), list(...))), columns)
  if (is_counted && is_of_trials) with_levels_named(found, dimnames(counts)) else found
}

with_levels_named <- function(found, levels) {
  named <- rev(Map(paste, names(levels), "=", levels))
  if (length(named[[1]]) != 2) refuse("A proportion needs an outcome of two levels.")
  proportion <- paste("proportion of", named[[1]][1])
  is_pair <- length(named) == 2
  names(found$estimate) <- if (is_pair) paste(proportion, "where", named[[2]]) else proportion
  if (!is_pair) names(found$null.value) <- proportion
  if (is_pair && length(found$conf.int)) found$null.value <- c("difference in proportions" = 0)
  found
}

refuse_failed_test <- function(error) {
  if (inherits(error, "refusal")) stop(error)
  refuse_input(
    "The test failed in R: ", conditionMessage(error), ". Groups are written 'y ~ g', a paired t ",
    "or Wilcoxon test 'Pair(a, b) ~ 1', and a test with no formula of its own '~ a + b', with ",
    "factor() around numbers that stand for categories."
  )
}

r_test_row <- function(call, columns, term) {
  data <- globalenv()$dat
  aliases <- text_aliases(data)
  found <- tryCatch(on_plain_text(call, aliases), error = refuse_failed_test)
  if (!inherits(found, "htest") || length(found$p.value) != 1 || length(found$statistic) > 1) {
    refuse_input(
      "That gives an object of class ", quoted(class(found)[1]), ", and not one test (an htest). ",
      "Use r_model() for a model, and evaluate_r() for anything else."
    )
  }
  is_count <- any(grepl("^number of|^count", names(found$statistic)))
  parameters <- c(if (is_count) found$statistic, found$parameter)
  is_df <- grepl("\\bdf|^DF", names(parameters))
  df <- as.numeric(parameters[is_df])
  estimates <- found$estimate
  null <- if (length(found$null.value) == 1) found$null.value
  quantity <- names(null) %||% if (length(estimates) == 1) names(estimates)
  # Where a test gives two means or proportions, its interval is for their difference.
  is_pair <- length(estimates) == 2 && length(found$conf.int) && any(grepl("^difference", quantity))
  several <- if (length(estimates) > 1) as.list(estimates)
  row <- new_table(
    term = paste(c(term, if (length(call$subset)) written(call$subset)), collapse = " where "),
    test = gsub("\\s+", " ", trimws(found$method)),
    estimate = if (is_pair) -diff(estimates) else if (length(estimates) == 1) estimates,
    if (length(several)) stats::setNames(several, paste0("estimate_", seq_along(several))),
    null_value = null, std_error = found[["stderr"]], statistic = if (!is_count) found$statistic,
    df = if (length(df)) df[1], df_denominator = if (length(df) == 2) df[2],
    p_value = found$p.value, conf_low = found$conf.int[1], conf_high = found$conf.int[2],
    alternative = found$alternative, n_dropped = sum(!complete.cases(data[columns]))
  )
  side <- c(two.sided = "differs from", greater = "is greater than", less = "is less than")
  side <- na.omit(side[c(found$alternative, "")[1]])
  given <- as.list(call)[!names(call) %in% c("", "formula", "data", "subset", "conf.level")]
  if (length(null) && length(side)) given <- given[!given %in% c(null, names(side))]
  figures <- c(estimates[length(several) > 0], parameters[!is_df])
  said <- c(
    sprintf("The alternative hypothesis was that the %s %s %s.", names(null), side, format(null)),
    sprintf("The %s was %s.", names(figures), vapply(figures, format, "", digits = 4)),
    sprintf("The test had %s = %s.", names(given), vapply(given, deparse1, ""))
  )
  words <- list(
    statistic = c(names(found$statistic), "")[1], estimate = c(quantity, "")[1],
    method = paste(said, collapse = " ")
  )
  list(
    table = new_table(lapply(row, own_words, aliases)), level = attr(found$conf.int, "conf.level"),
    words = lapply(words, function(text) unquoted(own_words(text, aliases)))
  )
}
