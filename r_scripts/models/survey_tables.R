# A survey's cross-tabulations, tests of association and descriptions of groups.

# The design with these columns alone, named v1, v2 and so on.
with_variables <- function(design, columns) {
  design$variables <- list2DF(stats::setNames(columns, paste0("v", seq_along(columns))))
  design
}

# As factors of the domain's rows, all missing where one is or where the weight is zero.
jointly_observed <- function(design, columns) {
  is_seen <- stats::complete.cases(list2DF(columns)) & sampling_weights(design) > 0
  if (!any(is_seen)) refuse("No row of the design is complete in ", quoted(names(columns)), ".")
  columns <- lapply(columns, function(values) factor(replace(values, !is_seen, NA)))
  if (prod(vapply(columns, nlevels, 0)) > 20000) {
    refuse("The table would have over 20,000 cells. Merge values, or group a number with cut().")
  }
  columns
}

survey_counts <- function(design, variables, by) {
  columns <- jointly_observed(design, lapply(c(variables, by), `[`, domain_rows(design)))
  design <- with_variables(design, columns)
  cells <- as.data.frame(survey::svytable(reformulate(names(design$variables)), design))
  joined <- function(columns) do.call(paste, c(unname(columns), sep = ", "))
  of_by <- cells[length(variables) + seq_along(by)]
  groups <- if (length(by)) joined(Map(paste, names(by), "=", of_by))
  totals <- if (length(by)) stats::ave(cells$Freq, groups, FUN = sum) else sum(cells$Freq)
  new_table(
    variable = paste(names(variables), collapse = ":"), level = joined(cells[seq_along(variables)]),
    by = groups, n = c(table(design$variables)), n_population = cells$Freq,
    estimate = 100 * cells$Freq / totals
  )
}

association_test <- function(design, columns, statistic = "F") {
  columns <- jointly_observed(design, columns)
  sizes <- vapply(columns, nlevels, 0)
  if (min(sizes) < 2 || prod(sizes) > 1000) {
    stop("it needs two levels or more of each column, and at most 1,000 cells")
  }
  if (survey::degf(design) < 1) stop("the design has no degrees of freedom")
  design <- with_variables(design, columns)
  # That warning is of Pearson's test, which is only an ingredient.
  without_warning(
    "Chi-squared", under_design(design, survey::svychisq(~ v1 + v2, design, statistic))
  )
}

survey_association <- function(design, variables, statistic) {
  columns <- lapply(variables, `[`, domain_rows(design))
  attempt <- attempted(association_test(design, columns, statistic))
  if (length(attempt$error)) {
    refuse("The test ", attempt$failure, ". Merge sparse levels, or take a larger domain.")
  }
  found <- as_attempted(attempt)
  new_table(
    variable = names(variables)[1], other = names(variables)[2],
    n_obs = sum(!is.na(jointly_observed(design, columns)[[1]])), statistic = found$statistic,
    df = found$parameter[[1]], df_denominator = found$parameter[[2]], p_value = found$p.value
  )
}

# `describe_groups` with unweighted counts, weighted summaries and design-based tests.
describe_survey <- function(design, data, groups, ..., is_weighted) {
  design <- design[sampling_weights(design) > 0, ]
  rows <- domain_rows(design)
  # A summary needs only the weights, and a subset of replicate weights is slow to take.
  weighted <- survey::svydesign(
    ~1, weights = sampling_weights(design), data = list2DF(list(rows = rows)), check.strata = FALSE
  )
  summarize <- function(values, at) {
    summary <- summary_of(values)
    if (!is_weighted || length(unique(values)) < 2) {
      return(summary)
    }
    domain <- with_variables(weighted[at, ], list(values))
    means <- coef(survey::svymean(~v1, domain))
    if (is.factor(values)) {
      return(like(summary, share = means))
    }
    quartiles <- coef(survey::svyquantile(~v1, domain, 1:3 / 4, ci = FALSE))
    replace(summary, TRUE, c(means, sqrt(coef(survey::svyvar(~v1, domain))), quartiles))
  }
  test <- function(values, groups, is_skewed, at) {
    survey_difference_test(design[at, ], values, groups, is_skewed)
  }
  describe_groups(data[rows, , drop = FALSE], groups[rows], ..., summarize = summarize, test = test)
}

survey_difference_test <- function(design, values, groups, is_skewed) {
  if (is.factor(values)) {
    found <- attempted(association_test(design, list(values, groups)))
    return(list(test = "Rao-Scott", found = found))
  }
  is_seen <- !is.na(values)
  design <- with_variables(design[is_seen, ], list(values[is_seen], droplevels(groups[is_seen])))
  found <- attempted(under_design(design, if (is_skewed) {
    survey::svyranktest(v1 ~ v2, design)
  } else {
    list(p.value = survey::regTermTest(survey::svyglm(v1 ~ v2, design), ~v2)$p)
  }))
  list(test = if (is_skewed) "design-based rank" else "design-based Wald", found = found)
}
