# The log-rank test, through survival::survdiff, and Gray's test, through cmprsk::cuminc.

compared_times <- function(call) {
  times <- grouped_times(call)
  if (nlevels(times$group) < 2) refuse("There is one group, so there is nothing to compare.")
  if (nlevels(times$group) > 100) refuse("There are over 100 groups, which is the limit.")
  # survdiff fails when it is given `timefix`, and uses only the times' order.
  tied <- with_own_ties(times$y)
  if (length(tied)) times$y[, 1] <- rank(stop_times(tied), ties.method = "min")
  rows <- list2DF(list(group = times$group))
  rows[c("y", "s")] <- list(times$y, times$strata %||% 1)
  rows
}

by_log_rank <- function(rows, rho) {
  found <- attempted(survival::survdiff(with_strata(y ~ group + strata(s)), rows, rho = rho))
  if (length(found$error)) refuse("survdiff ", found$failure, ". Some group has too few events.")
  found$value
}

# `state`, if given, is the place of the only competing event to test.
equal_curves_test <- function(rows, rho, state = NULL) {
  status <- status_of(rows$y)
  states <- attr(rows$y, "states")
  if (is.null(states)) {
    found <- by_log_rank(rows, rho)
    df <- sum(rowSums(as.matrix(found$exp)) > 0) - 1L
    test <- if (df > 0) chisq_or_f(found$chisq, df, Inf) else no_test()
    return(new_table(test, n_obs = nrow(rows), n_events = sum(status > 0)))
  }
  tests <- cmprsk::cuminc(stop_times(rows$y), status, droplevels(rows$group), rows$s, rho)$Tests
  at <- if (length(state)) state - 1 else seq_along(states)
  tests <- tests[match(at, rownames(tests)), , drop = FALSE]
  # cuminc marks a singular variance by -1.
  statistic <- replace(tests[, "stat"], which(tests[, "stat"] < 0), NA)
  new_table(
    state = states[at], chisq_or_f(statistic, as.integer(tests[, "df"]), Inf), n_obs = nrow(rows),
    n_events = tabulate(status, length(states))[at]
  )
}

pairwise_curve_tests <- function(rows, rho, state = NULL, adjust) {
  pairs <- utils::combn(levels(rows$group), 2, simplify = FALSE)
  table <- do.call(rbind, lapply(pairs, function(pair) {
    test <- equal_curves_test(rows[rows$group %in% pair, ], rho, state)
    new_table(contrast = paste(pair, collapse = " - "), test)
  }))
  family <- table[["state"]] %||% rep(1, nrow(table))
  table$p_value <- ave(table$p_value, family, FUN = function(p) p.adjust(p, adjust))
  new_table(table, adjust = adjust)
}

expected_by_group <- function(rows, rho) {
  found <- by_log_rank(rows, rho)
  new_table(
    group = levels(rows$group), n_obs = tabulate(rows$group),
    observed = rowSums(as.matrix(found$obs)), expected = rowSums(as.matrix(found$exp))
  )
}
