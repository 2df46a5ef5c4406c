# Any test that gives an `htest`, as one row.

# For a test that takes no formula: its variables, in the complete rows. A lone factor is counted.
test_of_columns <- function(test, formula, data, ...) {
  columns <- unname(as.list(model.frame(formula, data, drop.unused.levels = TRUE)))
  takes <- sum(cumprod(as.character(formals(test)) %in% c("", "NULL")))
  if (length(columns) > takes) refuse_formula("This test takes at most ", takes, " variables.")
  if (length(columns) == 1 && is_categorical(columns[[1]])) columns <- list(table(columns))
  names(columns) <- paste0("column_", seq_along(columns))
  eval(as.call(c(test, lapply(names(columns), as.name), list(...))), columns)
}

r_test_row <- function(call, columns) {
  data <- globalenv()$dat
  aliases <- text_aliases(data)
  found <- on_plain_text(call, aliases)
  if (!inherits(found, "htest") || length(found$p.value) != 1 || length(found$statistic) > 1) {
    refuse_input(
      "That gives an object of class ", quoted(class(found)[1]), ", and not one test (an htest). ",
      "Use r_model() for a model, and evaluate_r() for anything else."
    )
  }
  estimates <- as.list(found$estimate)
  is_df <- grepl("\\bdf|^DF", names(found$parameter))
  df <- as.numeric(found$parameter[is_df])
  others <- toString(paste(names(found$parameter), "=", found$parameter)[which(!is_df)])
  # A t test gives the two means, and its interval is for their difference.
  is_pair <- length(estimates) == 2 && length(found$conf.int)
  estimate <- if (is_pair) broom::tidy(found)[["estimate"]] else estimates[length(estimates) == 1]
  several <- stats::setNames(estimates, sprintf("estimate_%d", seq_along(estimates)))
  term <- c(names(found$null.value), if (length(estimates) == 1) names(estimates))
  n_dropped <- sum(!complete.cases(data[columns]))
  row <- new_table(
    test = paste0(gsub("\\s+", " ", trimws(found$method)), if (nzchar(others)) paste(":", others)),
    term = if (length(term)) term[1], estimate = unname(unlist(estimate)),
    if (length(estimates) > 1) several,
    std_error = found[["stderr"]], statistic = found$statistic, df = if (length(df)) df[1],
    df_denominator = if (length(df) == 2) df[2], p_value = found$p.value,
    conf_low = found$conf.int[1], conf_high = found$conf.int[2], alternative = found$alternative,
    n_dropped = n_dropped
  )
  list(
    table = new_table(lapply(row, own_words, aliases)), level = attr(found$conf.int, "conf.level"),
    statistic = names(found$statistic),
    estimates = own_words(if (length(estimates) > 1) names(estimates), aliases)
  )
}
