# Dependent effect sizes in a meta-analysis: random terms, and correlated sampling errors.

# Of the `bars`: the `groups` that have random intercepts, and any `inner | outer` pair of factors.
# Each is a list of columns, under the names that a reader knows.
random_factors <- function(bars, value_of) {
  found <- list(groups = list(), inner = list(), outer = list())
  for (bar in bars) {
    for (term in labels(terms(as.formula(call("~", bar[[3]])), keep.order = TRUE))) {
      columns <- all.vars(str2lang(term))
      codes <- lapply(columns, function(name) numbered(value_of(as.name(name))))
      group <- Reduce(function(one, other) numbered(one * length(one) + other), codes)
      kind <- if (identical(bar[[2]], 1)) "groups" else "outer"
      found[[kind]][[paste(columns, collapse = ":")]] <- group
    }
    if (!identical(bar[[2]], 1)) {
      name <- deparse1(bar[[2]])
      found$inner[[name]] <- value_of(bar[[2]])
      if (!is_categorical(found$inner[[name]])) {
        refuse_formula(
          "Before the `|`, metafor takes ", name, " for a factor, with an effect for each value, ",
          "and not for a slope. If that is meant, write factor(", name, ")."
        )
      }
    }
  }
  found
}

numbered <- function(values) as.numeric(match(values, unique(values), incomparables = NA))

random_arguments <- function(random) {
  factors <- unlist(random, FALSE)
  for (name in names(which(vapply(do.call(c, unname(random)), nlevels, 0) < 2))) {
    refuse(quoted(name), " has only one level in the rows used, so it can have no random effect.")
  }
  names(factors) <- paste0("g", seq_along(factors))
  texts <- sprintf("~ 1 | g%d", seq_along(random$groups))
  if (length(random$inner)) {
    texts <- c(texts, sprintf("~ g%d | g%d", length(texts) + 1, length(texts) + 2))
  }
  list(random = lapply(texts, as.formula, globalenv()), data = list2DF(factors))
}

# The covariance of sampling errors that have one `correlation` within each study.
assumed_covariance <- function(variance, study, correlation) {
  covariance <- correlation * tcrossprod(sqrt(variance))
  within_studies(covariance, variance, study)
}

# `columns` has, for each outcome, each row's covariance with that outcome in its own study.
known_covariance <- function(variance, study, outcome, columns) {
  covariance <- do.call(cbind, columns)[, match(as.character(outcome), names(columns))]
  within_studies(covariance, variance, study)
}

within_studies <- function(covariance, variance, study) {
  covariance[!outer(study, study, `==`) %in% TRUE] <- 0
  `diag<-`(unname(covariance), variance)
}

require_sampling_covariance <- function(covariance) {
  if (!is.matrix(covariance)) {
    return()
  }
  if (anyNA(covariance)) {
    refuse("`covariance` lacks a value for two outcomes of one study. Give each outcome a column.")
  }
  correlation <- on_unit_diagonal(covariance)
  if (max(abs(correlation - t(correlation))) > 1e-6) {
    refuse(
      "`covariance` gives two outcomes of one study two different covariances. Check which column ",
      "belongs to which outcome."
    )
  }
  if (is.null(tryCatch(chol(correlation), error = function(e) NULL))) {
    refuse("The sampling covariances are impossible: their matrix is not positive definite.")
  }
}

# The grouping with the fewest groups, which are the independent units.
outermost_groups <- function(fit) {
  groups <- c(fit$own$random$groups, fit$own$random$outer)
  groups[which.min(vapply(groups, nlevels, 0))]
}

warn_of_random_terms <- function(fit) {
  random <- fit$own$random
  top <- outermost_groups(fit)
  count <- function(...) sum(!duplicated(data.frame(...)))
  for (name in names(random$groups)) {
    if (count(random$groups[[name]], top) > nlevels(random$groups[[name]])) {
      warn(
        "The same values of ", quoted(name), " and of ", quoted(names(top)), " recur in each ",
        "other's groups, so the two are taken as crossed. If one is numbered afresh within the ",
        "other, as schools within districts, nest them: (1 | district / school)."
      )
    }
  }
  finest <- c(vapply(random$groups, nlevels, 0), if (length(random$inner)) count(random[-1]))
  if (max(finest) < nrow(fit$frame)) {
    warn(
      "No random term tells the effect sizes of one group apart, so their true effects are taken ",
      "as equal. To let them differ, nest a column that numbers the rows: (1 | study / row)."
    )
  }
  if (fit$native$test == "z" && nlevels(top[[1]]) < 20) {
    doubt(
      "few_clusters", "With only ", nlevels(top[[1]]), " groups of ", quoted(names(top)), ", z ",
      'tests tend to give p-values that are too small. Pass test="t".'
    )
  }
}

# A row for each variance and correlation of the true effects, with its `part` in metafor.
random_components <- function(fit) {
  native <- fit$native
  random <- fit$own$random
  rows <- function(part, measure, group, term) {
    new_table(
      measure = measure, group = group, term = term, estimate = native[[part]], part = part,
      position = seq_along(native[[part]])
    )
  }
  tables <- list()
  if (native$withS) tables$own <- rows("sigma2", "tau_squared", names(random$groups), NA_character_)
  if (native$withG) {
    levels <- levels(random$inner[[1]])
    pairs <- utils::combn(levels, 2, paste, collapse = ", ")
    of <- function(part, each) if (length(native[[part]]) == length(each)) each else NA_character_
    tables$variances <- rows("tau2", "tau_squared", names(random$outer), of("tau2", levels))
    if (!native$struct[1] %in% c("DIAG", "ID")) {
      tables$correlations <- rows("rho", "correlation", names(random$outer), of("rho", pairs))
    }
  }
  bind_tables(tables)
}

# The variance of the true effect of each of these rows of data.
between_variance <- function(fit, rows) {
  native <- fit$native
  inner <- fit$own$random$inner
  at <- 1
  if (length(native$tau2) > 1) {
    values <- eval(str2lang(names(inner)), rows, globalenv())
    at <- match(as.character(values), levels(inner[[1]]))
  }
  rep_len(sum(native$sigma2) + native$tau2[at], nrow(rows))
}
