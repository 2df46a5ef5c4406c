# A survey's means, totals, proportions and quantiles, overall or in domains.

survey_means <- function(design, variables, by, level, df) {
  table <- survey_table(design, variables, by, function(domain) {
    values <- domain$variables$v
    new_table(
      wald_estimates(survey::svymean(~v, domain), level, df), is_one_unit = is_one_unit(domain),
      is_share = is.factor(values) || all(values %in% 0:1)
    )
  })
  table <- without_single_units(table)
  is_outside <- table$is_share & (table$conf_low < -1e-12 | table$conf_high > 1 + 1e-12)
  outside <- unique(table$variable[which(is_outside)])
  if (length(outside)) {
    warn(
      "A confidence interval for a proportion of ", quoted(outside),
      " reaches below 0 or above 1. svyciprop() gives intervals that are made for proportions."
    )
  }
  table[!names(table) %in% c("is_one_unit", "is_share")]
}

survey_totals <- function(design, variables, by, level, df) {
  rows <- domain_rows(design)
  warn_gaps <- function(columns, consequence) {
    for (name in names(columns)) {
      is_missing <- is.na(columns[[name]][rows]) & sampling_weights(design) > 0
      if (any(is_missing)) {
        share <- sum(sampling_weights(design)[is_missing]) / sum(sampling_weights(design))
        warn(
          quoted(name), " is missing in ", sum(is_missing), " of ", length(rows), " rows, which ",
          "stand for ", signif(100 * share, 2), "% of the population. ", consequence
        )
      }
    }
  }
  table <- survey_table(design, variables, by, function(domain) {
    wald_estimates(survey::svytotal(~v, domain), level, df)
  })
  warn_gaps(variables, "Its totals leave them out, as if they were 0.")
  warn_gaps(by, "They are in no group's total.")
  table
}

survey_proportions <- function(design, variables, by, level, df, method) {
  table <- survey_table(design, variables, by, most = 1000, estimate = function(domain) {
    values <- domain$variables$v
    indicators <- if (is.factor(values)) lapply(levels(values), `==`, values) else list(values)
    bind_tables(lapply(indicators, function(indicator) {
      domain$variables$v <- as.numeric(indicator)
      one_proportion(domain, level, df %||% survey::degf(domain), method)
    }))
  })
  table <- without_single_units(table)
  is_unknown <- table$is_extreme | table$df <= 0 & !table$is_one_unit
  if (any(is_unknown)) {
    warn(
      "There is no confidence interval for a proportion of 0 or 1, or for one whose design has no ",
      "degrees of freedom: ", quoted(row_names_of(table)[is_unknown]), "."
    )
  }
  table[!names(table) %in% c("is_one_unit", "is_extreme")]
}

survey_quantiles <- function(design, variables, by, level, df, method, quantiles) {
  table <- survey_table(design, variables, by, function(domain) {
    df <- df %||% survey::degf(domain)
    found <- without_warning(
      "NaNs produced", survey::svyquantile(~v, domain, quantiles, 1 - level, method, df = df)$v
    )
    new_table(
      probability = quantiles, estimate = found[, 1], std_error = found[, 4], conf_low = found[, 2],
      conf_high = found[, 3], df = as.numeric(df), is_one_unit = is_one_unit(domain)
    )
  })
  table <- without_single_units(table)
  is_open <- is.na(table$conf_low + table$conf_high) & !table$is_one_unit
  if (any(is_open)) {
    warn(
      "There are too few rows or sampling units for both confidence limits of some quantiles of ",
      quoted(unique(row_names_of(table)[is_open])), "."
    )
  }
  table[!names(table) %in% c("level", "is_one_unit")]
}

one_proportion <- function(domain, level, df, method) {
  is_extreme <- length(unique(domain$variables$v[sampling_weights(domain) > 0])) == 1
  is_one_unit <- is_one_unit(domain)
  if (repairing() && (is_extreme || is_one_unit || df <= 0)) {
    found <- survey::svymean(~v, domain)
    limits <- c(NaN, NaN)
  } else {
    found <- survey::svyciprop(~v, domain, method, level, df)
    limits <- attr(found, "ci")
  }
  new_table(
    estimate = as.vector(found), std_error = survey::SE(found), conf_low = limits[1],
    conf_high = limits[2], df = as.numeric(df), is_one_unit = is_one_unit, is_extreme = is_extreme
  )
}

wald_estimates <- function(found, level, df) {
  with_limits(coef(found), survey::SE(found), qt((1 + level) / 2, df))
}

without_single_units <- function(table) {
  if (any(table$is_one_unit)) {
    warn(
      "A standard error needs rows from two sampling units or more, so there is none for ",
      quoted(unique(row_names_of(table[names(table) != "level"])[table$is_one_unit])), ". Use ",
      "larger domains."
    )
    if (repairing()) table[table$is_one_unit, c("std_error", "conf_low", "conf_high")] <- NaN
  }
  table
}

row_names_of <- function(table) {
  level <- table[["level"]] %||% NA
  names <- paste0(table$variable, ifelse(is.na(level), "", paste(" =", level)))
  if (length(table[["by"]])) paste(names, "where", table[["by"]]) else names
}

domain_rows <- function(design) as.integer(rownames(design$variables))

# `estimate(domain)` for each variable, as `v`, on its own complete rows in each group. It gives a
# row for each level of a factor, and a variable may have `most` rows in all.
survey_table <- function(design, variables, by, estimate, most = 20000) {
  rows <- domain_rows(design)
  variables <- lapply(variables, function(values) {
    if (is_coded(values)) factor(values[rows]) else as.numeric(values[rows])
  })
  groups <- survey_groups(lapply(by, `[`, rows), length(rows))
  require_few_estimates(variables, groups, most)
  bind_tables(Map(variables, names(variables), f = function(values, name) {
    design$variables <- list2DF(list(v = values))
    # R has no model matrix for a factor of one level.
    if (nlevels(values) == 1) design$variables$v <- as.numeric(values)
    tables <- lapply(seq_along(groups), function(at) {
      own <- groups[[at]][!is.na(values[groups[[at]]])]
      n_obs <- sum(sampling_weights(design)[own] > 0)
      if (n_obs) {
        new_table(
          variable = name, level = levels(values) %||% NA_character_, by = names(groups)[at],
          n_obs = n_obs, under_design(design, estimate(design[own, ]))
        )
      }
    })
    bind_tables(tables) %||% refuse(quoted(name), " is missing in every row of the design.")
  }))
}

# The positions of each group's rows, under its label. The first column of `by` varies fastest.
survey_groups <- function(by, n) {
  if (!length(by)) {
    return(list(seq_len(n)))
  }
  by <- lapply(by, factor)
  sorted <- do.call(order, c(rev(unname(by)), na.last = NA))
  if (!length(sorted)) refuse("Every row of the design has a missing value in `by`.")
  labels <- Map(function(name, values) paste(name, "=", values[sorted]), names(by), by)
  labels <- do.call(paste, c(unname(labels), sep = ", "))
  split(sorted, factor(labels, unique(labels)))
}

# R finds the covariance of all of a factor's levels, and takes a pass over the design for a group.
require_few_estimates <- function(variables, groups, most) {
  remedy <- "An identifier has no estimates; merge the rare values of any other column."
  sizes <- pmax(vapply(variables, nlevels, 0), 1)
  for (name in names(which(sizes > 500))) {
    refuse(quoted(name), " has ", sizes[[name]], " labels, and the limit is 500. ", remedy)
  }
  if (length(groups) > 1000) {
    refuse("`by` makes ", length(groups), " groups, and the limit is 1,000. ", remedy)
  }
  if (length(groups) * max(sizes) > most) {
    refuse(
      "The ", max(sizes), " labels of ", quoted(names(which.max(sizes))), " in ", length(groups),
      " groups are over the limit of ", format(most, big.mark = ","), " estimates for a column. ",
      remedy
    )
  }
}
