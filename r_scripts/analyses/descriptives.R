# Numbers and categories by group. The standardized differences are Austin's (2009), and for
# several levels Yang and Dalton's (2012).

# A row for each variable or level, in all the rows (`group` is NA) and in each group.
describe_groups <- function(data, groups, categorical, skewed, tests) {
  groups <- if (length(groups)) factor(groups)
  if (anyNA(groups)) {
    data <- data[!is.na(groups), , drop = FALSE]
    groups <- groups[!is.na(groups)]
  }
  bind_tables(lapply(names(data), function(name) {
    values <- data[[name]]
    values <- if (is_categorical(values) || name %in% categorical) factor(values) else c(values)
    if (all(is.na(values))) refuse(quoted(name), " is missing in every row.")
    parts <- c(list(values), if (length(groups)) split(values, groups))
    rows <- Map(parts, c(NA, levels(groups)), f = function(own, group) {
      new_table(
        variable = name, group = as.character(group), n_obs = length(own),
        n_missing = sum(is.na(own)), summary_of(own[!is.na(own)])
      )
    })
    seen <- Filter(length, lapply(parts[-1], function(own) own[!is.na(own)]))
    new_table(bind_tables(rows), if (nlevels(groups) > 1) {
      c(list(smd = mean_difference(seen)), if (tests) difference_test(seen, name %in% skewed, name))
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

mean_difference <- function(parts) {
  if (length(parts) < 2) {
    return(NA_real_)
  }
  mean(utils::combn(parts, 2, function(pair) {
    if (!is.factor(pair[[1]])) {
      return(abs(diff(vapply(pair, mean, 0))) / sqrt(mean(vapply(pair, var, 0))))
    }
    shares <- lapply(pair, function(values) c(table(values)) / length(values))
    spread <- Reduce(`+`, lapply(shares, function(p) diag(p, length(p)) - tcrossprod(p))) / 2
    gap <- shares[[1]] - shares[[2]]
    # Groups that share no level differ infinitely, though the generalized inverse says 0.
    if (all(shares[[1]] * shares[[2]] == 0)) Inf else sqrt(c(gap %*% MASS::ginv(spread) %*% gap))
  }))
}

difference_test <- function(parts, is_skewed, name) {
  values <- unlist(parts, use.names = FALSE)
  groups <- rep(seq_along(parts), lengths(parts))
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
  is_tested <- length(parts) > 1 && length(unique(values)) > 1 && isTRUE(found$value$p.value >= 0)
  if (!is_tested) {
    note("The ", test, " test of ", quoted(name), " cannot be computed on these rows.")
  }
  list(test = test, p_value = if (is_tested) found$value$p.value else NA_real_)
}

column_summaries_of <- function(data) {
  bind_tables(lapply(data, function(values) summary_of(as.numeric(values[!is.na(values)]))))
}
