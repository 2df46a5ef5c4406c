# Numbers and categories by group. The standardized differences are Austin's (2009), and for
# several levels Yang and Dalton's (2012).

# A row for each variable or level, in all the rows (`group` is NA) and in each group. `summarize`
# and `test` are also given the positions in `data` of their values, as `at`.
describe_groups <- function(data, groups, categorical, skewed, tests,
                            summarize = function(values, at) summary_of(values),
                            test = difference_test) {
  at <- if (length(groups)) which(!is.na(groups)) else seq_len(nrow(data))
  groups <- if (length(groups)) factor(groups[at])
  parts <- c(list(seq_along(at)), if (length(groups)) split(seq_along(at), groups))
  bind_tables(lapply(names(data), function(name) {
    values <- data[[name]][at]
    values <- if (is_categorical(values) || name %in% categorical) factor(values) else c(values)
    if (all(is.na(values))) refuse(quoted(name), " is missing in every row.")
    rows <- Map(parts, c(NA, levels(groups)), f = function(own, group) {
      seen <- own[!is.na(values[own])]
      new_table(
        variable = name, group = as.character(group), n_obs = length(own),
        n_missing = length(own) - length(seen), summarize(values[seen], at[seen])
      )
    })
    seen <- Filter(function(row) row$n_missing[1] < row$n_obs[1], rows[-1])
    new_table(bind_tables(rows), if (nlevels(groups) > 1) {
      tested <- if (tests) test(values, groups, name %in% skewed, at)
      is_varied <- length(seen) > 1 && length(unique(na.omit(values))) > 1
      c(list(smd = mean_difference(seen)), if (tests) test_columns(tested, is_varied, name))
    })
  }))
}

summary_of <- function(values) {
  if (is.factor(values)) {
    counts <- c(table(values))
    return(list(level = levels(values), n = counts, share = counts / length(values)))
  }
  quartiles <- quantile(values, 1:3 / 4)
  list(
    mean = mean(values), sd = sd(values), lower_quartile = quartiles[1], median = quartiles[2],
    upper_quartile = quartiles[3]
  )
}

# From the groups' summaries.
mean_difference <- function(parts) {
  if (length(parts) < 2) {
    return(NA_real_)
  }
  mean(utils::combn(parts, 2, function(pair) {
    if (is.null(pair[[1]]$share)) {
      return(abs(pair[[1]]$mean - pair[[2]]$mean) / sqrt((pair[[1]]$sd^2 + pair[[2]]$sd^2) / 2))
    }
    shares <- lapply(pair, `[[`, "share")
    spread <- Reduce(`+`, lapply(shares, function(p) diag(p, length(p)) - tcrossprod(p))) / 2
    gap <- shares[[1]] - shares[[2]]
    # Groups that share no level differ infinitely, though the generalized inverse says 0.
    if (all(shares[[1]] * shares[[2]] == 0)) Inf else sqrt(c(gap %*% MASS::ginv(spread) %*% gap))
  }))
}

# The name of the `test`, and what was `found` by an attempt at it.
difference_test <- function(values, groups, is_skewed, at) {
  groups <- droplevels(groups[!is.na(values)])
  values <- values[!is.na(values)]
  test <- if (is_skewed) "Kruskal-Wallis" else "Welch"
  if (is.factor(values)) {
    counts <- table(droplevels(values), groups)
    is_sparse <- any(outer(rowSums(counts), colSums(counts)) / sum(counts) < 5)
    test <- if (is_sparse) "Fisher" else "chi-square"
  }
  found <- attempted(switch(test,
    "Kruskal-Wallis" = kruskal.test(values, groups),
    Welch = oneway.test(values ~ groups),
    Fisher = fisher.test(counts, workspace = 2e6),
    chisq.test(counts)
  ))
  # The exact test runs out of workspace on a large table.
  if (test == "Fisher" && is.null(found$value) && all(dim(counts) > 1)) {
    test <- "simulated Fisher"
    set.seed(1)
    found <- attempted(fisher.test(counts, simulate.p.value = TRUE, B = 1e5))
  }
  list(test = test, found = found)
}

test_columns <- function(tested, is_varied, name) {
  p_value <- c(tested$found$value$p.value)
  if (!is_varied || !isTRUE(p_value >= 0)) {
    note("The ", tested$test, " test of ", quoted(name), " cannot be computed on these rows.")
    p_value <- NA_real_
  }
  list(test = tested$test, p_value = p_value)
}

column_summaries_of <- function(data) {
  bind_tables(lapply(data, function(values) summary_of(as.numeric(values[!is.na(values)]))))
}
