# Tables of marginal means and of their contrasts, with adjustments for multiplicity.

grid_labels <- function(table, names, with_names) {
  if (!length(names)) {
    return(NA_character_)
  }
  text <- lapply(names, function(name) {
    values <- table[[name]]
    paste0(if (with_names) paste(name, "= "), if (is.numeric(values)) signif(values, 7) else values)
  })
  do.call(paste, c(text, sep = ", "))
}

# `found` is emmeans' summary, with `n_keys` columns of labels. The numbers are read by position,
# because a user's column may be called "df" or "SE".
marginal_rows <- function(found, specs = NULL, by = NULL, contrasts = FALSE,
                          n_keys = length(c(attr(found, "pri.vars"), by)), n_groups = length(by)) {
  keys <- unname(as.list(found)[seq_len(n_keys - n_groups)])
  numbers <- as.list(found)[-seq_len(n_keys)]
  new_table(
    term = if (length(specs)) toString(specs) else "overall",
    contrast = if (contrasts) do.call(paste, c(keys, sep = " by ")),
    level = if (!contrasts) grid_labels(found, specs, FALSE),
    by = grid_labels(found, by, TRUE), measure = attr(found, "estName"),
    estimate = numbers[[1]], std_error = numbers[[2]], df = as.numeric(numbers[[3]]),
    statistic = numbers[[length(numbers) - 1]], p_value = numbers[[length(numbers)]],
    conf_low = numbers[[4]], conf_high = numbers[[5]], adjust = attr(found, "adjust")
  )
}

marginal_table <- function(means, grid, level, adjust, across_groups, contrasts = FALSE) {
  require_family(grid, adjust, across_groups)
  # summary() evaluates its own call again, elsewhere, where there are two transformations.
  found <- with_emmeans_notes(do.call(summary, list(
    rescaled_grid(grid, adjust),
    infer = TRUE, level = level, adjust = adjust, type = if (means$response) "response" else "link",
    by = if (!across_groups) grid@misc$by.vars
  )))
  n_groups <- length(c(means$by, means$category))
  table <- marginal_rows(found, means$specs, means$by, contrasts, length(grid@levels), n_groups)
  if (anyNA(table$estimate)) warn_not_estimable()
  with_grid_names(table, found, means)
}

# With the columns' own names, and any category of the outcome that `found` has for each row.
with_grid_names <- function(table, found, means) {
  named <- intersect(c("term", "contrast", "by", "measure"), names(table))
  table[named] <- lapply(table[named], own_text, means$aliases)
  category <- if (length(means$category)) list(response = as.character(found[[means$category]]))
  if (identical(means$category, "tau")) category <- list(tau = as.numeric(category$response))
  new_table(category, table, n_clusters = means$n_clusters)
}

count_groups <- function(grid) max(nrow(unique(grid@grid[grid@misc$by.vars])), 1)

# emmeans adjusts within each group, where a lone estimate has nothing to be adjusted for.
warn_idle_adjustment <- function(grid, adjust, across_groups) {
  groups <- count_groups(grid)
  is_asked <- !across_groups && isTRUE(adjust != "none")
  if (is_asked && groups > 1 && groups == nrow(grid@grid)) {
    warn(
      "Nothing was adjusted: the adjustment applies within each group, and each has one test. ",
      "Pass across_groups=True to adjust for all ", groups, " tests together."
    )
  }
}

require_family <- function(grid, adjust, across_groups) {
  if (!across_groups) {
    return()
  }
  if (count_groups(grid) == 1) {
    refuse_input("There is one group, so `across_groups` has nothing to do. Leave it out.")
  }
  if (adjust %in% c("none", "tukey", "dunnettx")) {
    refuse_input(
      '`across_groups` needs an `adjust` that suits any set of tests, such as "holm", ',
      '"bonferroni" or "mvt", but it is ', quoted(adjust), "."
    )
  }
}

marginal_estimates <- function(means, level, adjust, seed, across_groups = FALSE) {
  warn_idle_adjustment(means$grid, adjust, across_groups)
  set.seed(seed)
  marginal_table(means, means$grid, level, adjust, across_groups)
}

compared_levels <- function(means) {
  levels <- unique(grid_labels(suppressMessages(summary(means$grid)), means$specs, FALSE))
  if (length(levels) < 2) {
    refuse_input(
      "There is one estimate in each group, so nothing to contrast. Name a factor in `specs`, or ",
      "give a numeric variable several values in `at`."
    )
  }
  levels
}

# `method` is one of emmeans' methods, or for each contrast by name the weights of some levels.
marginal_contrasts <- function(means, method, reference = NULL, adjust = NULL, level, differences,
                               seed, interaction = NULL, across_groups = FALSE) {
  grid <- means$grid
  levels <- compared_levels(means)
  position <- function(value, argument) {
    match(named_level(value, levels, toString(means$specs), argument), levels)
  }
  if (is.list(method)) {
    method <- lapply(method, function(weights) {
      at <- vapply(names(weights), position, 0L, "method")
      replace(numeric(length(levels)), at, unlist(weights))
    })
  }
  if (differences) grid <- response_scale_grid(grid)
  arguments <- list(grid, method = method)
  if (length(interaction)) {
    if (length(means$specs) < 2 || !length(interaction) %in% c(1, length(means$specs))) {
      refuse_input("`interaction` needs two or more factors in `specs`, and a family for each.")
    }
    arguments <- list(grid, interaction = interaction)
  }
  if (!is.null(reference)) arguments$ref <- position(reference, "reference")
  compared <- with_emmeans_notes(do.call(emmeans::contrast, arguments))
  if (means$response && !is.null(grid@misc[["tran"]]) && is.null(compared@misc[["tran"]])) {
    warn(
      "These contrasts cannot be transformed back, so they are on the scale of the linear ",
      "predictor. differences=True compares the means on the response scale."
    )
  }
  warn_idle_adjustment(compared, adjust, across_groups)
  set.seed(seed)
  marginal_table(means, compared, level, adjust %||% compared@misc$adjust, across_groups, TRUE)
}

marginal_joint_tests <- function(means) {
  compared_levels(means)
  grid <- rescaled_grid(means$grid)
  # emmeans would try only the interactions that it can read off the terms, which smooths lack.
  grid@model.info$terms <- NULL
  groups <- c(means$by, means$category)
  found <- with_emmeans_notes(
    emmeans::joint_tests(grid, by = if (length(groups)) groups, showconf = FALSE)
  )
  tests <- as.list(found)[-seq_len(1 + length(groups))]
  if (!all(estimable_rows(grid))) {
    warn(
      "Some estimates rest on an empty cell or an aliased term, so each test covers only the ",
      "contrasts that can be estimated, and a term with none has no row."
    )
  } else if (!nrow(found)) {
    warn("The model makes these estimates equal, so there is nothing to test.")
  }
  table <- new_table(
    term = as.character(found[[1]]), by = grid_labels(found, means$by, TRUE),
    df = tests$df1, df_denominator = tests$df2,
    statistic = tests$F.ratio * ifelse(is.finite(tests$df2), 1, tests$df1), p_value = tests$p.value
  )
  with_grid_names(table, found, means)
}

# For a plot: each estimate's level of the `first` variable, and its values of the others.
marginal_places <- function(means, first) {
  found <- suppressMessages(summary(means$grid))
  first <- aliased_text(first, means$aliases)
  others <- grid_labels(found, setdiff(c(means$specs, means$by), first), TRUE)
  others <- own_text(others, means$aliases)
  value <- if (is.numeric(found[[first]])) as.numeric(found[[first]])
  new_table(level = grid_labels(found, first, FALSE), value = value, by = others)
}

# The factors that are averaged over, the numeric predictors that are held fixed, their values,
# any column to whose scale the outcome was transformed back, and whether its means are geometric.
marginal_description <- function(means) {
  held <- means$held[setdiff(names(means$held), c(means$specs, means$by, "1"))]
  own_names <- function(names) own_text(as.character(names), means$aliases)
  list(
    own_names(means$grid@misc$avgd.over), own_names(names(held)), as.numeric(held),
    own_names(means$undone$column), isTRUE(means$undone$is_geometric)
  )
}
