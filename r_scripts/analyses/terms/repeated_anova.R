# Repeated-measures ANOVA, through car::Anova of a linear model with a column for each cell.

repeated_anova <- function(data, outcome, subject, within, between = character(), type) {
  cells <- complete_subjects(data, outcome, subject, within, between)
  found <- univariate_tests(cells$wide, cells$subjects, cells$design, type)
  found$names <- cells$names
  found$within <- names(cells$design)
  warn_sphericity(found)
  c(found, list(n_subjects = nrow(cells$wide), cells = cells))
}

# `within` and `between` name columns. They get plain names, since car pastes them into formulas.
complete_subjects <- function(data, outcome, subject, within, between = character()) {
  factors <- lapply(data[c(within, between)], factor)
  names(factors) <- aliases_of(data)[c(within, between)]
  inner <- seq_along(within)
  ids <- factor(data[[subject]])
  is_placed <- stats::complete.cases(ids, factors)
  y <- replace(data[[outcome]], !is_placed, NA)
  rows <- which(!is.na(y))
  factors <- lapply(factors, function(values) factor(replace(values, is.na(y), NA)))
  for (at in which(vapply(factors, nlevels, 0) < 2)) {
    refuse(quoted(c(within, between)[at]), " has fewer than two levels in the complete rows.")
  }
  require_between_subjects(ids[rows], lapply(factors[-inner], `[`, rows), between)
  if (prod(vapply(factors[inner], nlevels, 0)) > min(length(rows), 500)) {
    refuse("`within` has more cells than any subject can fill, or over 500. Use lmer.")
  }
  cells <- interaction(factors[inner])
  if (anyDuplicated(cbind(ids, cells)[rows, ])) {
    warn("Some subjects have several rows in a cell, whose mean is taken. lmer would use them all.")
  }
  wide <- tapply(y[rows], list(ids[rows], cells[rows]), mean)
  is_full <- stats::complete.cases(wide)
  if (sum(is_full) < 2) refuse_few_subjects(sum(is_full))
  if (!all(is_full)) {
    warn(
      "Left out, as some of their cells are missing: ", sum(!is_full), " of the ", length(is_full),
      " subjects. Their rows are in `provenance.rows_dropped`. lmer would use their other cells."
    )
  }
  first <- rows[match(rownames(wide)[is_full], ids[rows])]
  subjects <- lapply(factors[-inner], function(values) factor(values[first]))
  list(
    wide = wide[is_full, , drop = FALSE], subjects = list2DF(subjects, sum(is_full)),
    design = expand.grid(lapply(factors[inner], function(values) factor(levels(values)))),
    names = stats::setNames(c(within, between), names(factors)),
    dropped = which(is.na(y) | !ids %in% rownames(wide)[is_full])
  )
}

require_between_subjects <- function(ids, factors, names) {
  for (at in seq_along(factors)) {
    if (any(factors[[at]] != factors[[at]][match(ids, ids)])) {
      refuse(
        quoted(names[at]), " varies within a subject, so it is not `between`. If the subjects are ",
        "numbered anew in each group, give them ids of their own."
      )
    }
  }
}

refuse_few_subjects <- function(n) {
  refuse(
    "Too few subjects are complete: ", n, ". Every cell of `between` needs one, and ",
    "some cell two. Use lmer, which also takes numbers as covariates."
  )
}

all_crossed <- function(factors) paste(c(names(factors), "1"[!length(factors)]), collapse = " * ")

model_of_cells <- function(wide, subjects) {
  formula <- as.formula(paste("y ~", all_crossed(subjects)))
  codings <- if (length(subjects)) lapply(subjects, function(values) "contr.sum")
  subjects$y <- wide
  do.call(lm, list(formula, subjects, contrasts = codings))
}

# As marginal_grid(), from the multivariate model: each contrast has its own error term, and none
# assumes sphericity.
repeated_grid <- function(found, specs = NULL, by = NULL, at = NULL, weights) {
  cells <- found$cells
  aliases <- inverted(cells$names)
  grid <- emmeans::ref_grid(
    model_of_cells(cells$wide, cells$subjects),
    mult.levs = lapply(cells$design, function(values) unique(as.character(values)))
  )
  grid@roles$multresp <- NULL # These are factors of the design, not categories of an outcome.
  for (name in names(at)) {
    levels <- as.character(grid@levels[[aliases[[name]]]])
    chosen <- vapply(at[[name]], named_level, "", levels, name, "at")
    grid <- with_levels_kept(grid, aliases[[name]], intersect(levels, chosen))
  }
  means <- averaged_grid(grid, aliased_text(specs, aliases), aliased_text(by, aliases), weights)
  c(means, list(response = FALSE, aliases = aliases))
}

univariate_tests <- function(wide, subjects, design, type) {
  sizes <- if (length(subjects)) table(subjects) else nrow(wide)
  if (any(sizes == 0, dim(sizes) < 2) || nrow(wide) <= length(sizes)) {
    refuse_few_subjects(nrow(wide))
  }
  # car takes small sums of squares for zero.
  unit <- 2^round(log2(sd(wide)))
  if (!isTRUE(unit > 0)) refuse("The outcome is constant, so there is nothing to explain.")
  fit <- model_of_cells(wide / unit, subjects)
  within <- as.formula(paste("~", all_crossed(design)))
  tests <- suppressMessages(car::Anova(fit, idata = design, idesign = within, type = type))
  found <- without_warning("HF eps|Singular error SSP", summary(tests, multivariate = FALSE))
  if (any(tests$singular)) {
    warn(
      "There are too few subjects to test or correct for sphericity in some terms, whose p-values ",
      "assume it. lmer can model the correlations instead."
    )
  }
  found$univariate.tests[, c(1, 3)] <- unit^2 * found$univariate.tests[, c(1, 3)]
  unclass(found)
}

repeated_terms <- function(found, labels) {
  vapply(strsplit(labels, ":"), function(parts) paste(found$names[parts], collapse = ":"), "")
}

repeated_tests <- function(found) {
  all <- unclass(found$univariate.tests)
  tests <- all[rownames(all) != "(Intercept)", , drop = FALSE]
  # Each combination of the factors within subjects has one error term.
  strata <- !duplicated(lapply(strsplit(rownames(all), ":"), intersect, found$within))
  corrections <- matrix(NA_real_, nrow(tests), 4, dimnames = list(rownames(tests)))
  # With no term to correct, car's table has zeros.
  own <- rownames(found$sphericity.tests)
  if (length(own)) corrections[own, ] <- found$pval.adjustments[own, ]
  new_table(
    term = repeated_terms(found, rownames(tests)), sum_sq = tests[, 1], error_sum_sq = tests[, 3],
    df = tests[, 2], df_denominator = tests[, 4], statistic = tests[, 5], p_value = tests[, 6],
    epsilon_greenhouse_geisser = corrections[, 1], p_greenhouse_geisser = corrections[, 2],
    epsilon_huynh_feldt = pmin(corrections[, 3], 1), p_huynh_feldt = corrections[, 4],
    partial_eta_squared = tests[, 1] / (tests[, 1] + tests[, 3]),
    generalized_eta_squared = tests[, 1] / (tests[, 1] + sum(all[strata, 3]))
  )
}

sphericity_tests <- function(found) {
  tests <- matrix(found$sphericity.tests, ncol = 2)
  terms <- repeated_terms(found, as.character(rownames(found$sphericity.tests)))
  new_table(term = terms, statistic = as.numeric(tests[, 1]), p_value = as.numeric(tests[, 2]))
}

warn_sphericity <- function(found) {
  tests <- sphericity_tests(found)
  if (any(tests$p_value < 0.05, na.rm = TRUE)) {
    warn(
      "Mauchly's test rejects sphericity for ", quoted(tests$term[which(tests$p_value < 0.05)]),
      ", so `p_value` is too small there. Read `p_greenhouse_geisser`."
    )
  }
}
