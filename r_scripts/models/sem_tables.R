# The tables of a structural equation model.

# The columns that name the rows of one of lavaan's tables. A definition is of no group.
sem_keys <- function(native, table, aliases = NULL) {
  groups <- native@Data@group.label
  list(
    term = sem_terms(table, aliases),
    lhs = sem_names(table$lhs, aliases), op = table$op, rhs = sem_names(table$rhs, aliases),
    group = if (length(groups)) c("", groups)[table$group + 1]
  )
}

sem_tests <- function(table) {
  columns <- list(
    estimate = table[["est"]] %||% table$est.std, std_error = table$se, statistic = table$z,
    p_value = table$pvalue, conf_low = table$ci.lower %||% table$ci_lower,
    conf_high = table$ci.upper %||% table$ci_upper
  )
  lapply(columns, function(values) as.numeric(values %||% NA))
}

lavaan_table <- function(native, level, standardize = FALSE, interval = "perc", aliases = NULL) {
  tabulate <- if (standardize) lavaan::standardizedSolution else lavaan::parameterEstimates
  table <- tabulate(native, level = level, boot_ci_type = interval)
  label <- sem_names(table$label %||% "", aliases)
  new_table(sem_keys(native, table, aliases), label = label, sem_tests(table))
}

sem_coefficients <- function(fit, level, standardize = FALSE, interval = "perc") {
  own <- fit$own
  if (standardize) {
    return(of_sound_sem(fit, "standardized estimates", function(object, units) {
      if (length(units)) object <- as_native_for_standardizing(object, fit)
      lavaan_table(object, level, TRUE, interval, own$aliases)
    }))
  }
  table <- in_sem_words(own$aliases, lavaan_table(fit$native, level, FALSE, interval, own$aliases))
  if (is_repaired(fit)) with_errors_restored(table, fit$native, own$units, level) else table
}

# Those that have the data's units, and so are not the working fit's.
measures_with_units <- "^(logl|unrestricted.logl|aic|bic|bic2|rmr|rmr_nomean)$"

sem_measures <- function(fit, names = "all") {
  require_sound_sem(fit)
  of_sound_sem(fit, "measures of fit", function(object, units) {
    found <- unclass(lavaan::fitMeasures(object, names))
    own <- grep(measures_with_units, names(found), value = TRUE)
    if (length(units) && length(own)) found[own] <- lavaan::fitMeasures(fit$native, own)[own]
    c(found)
  }, is_checked = length(fit$own$working) > 0)
}

sem_fit_measures <- function(fit, unscaled) {
  found <- sem_measures(fit)
  corrected <- grep("[.](scaled|robust)$", names(found), value = TRUE)
  found <- found[unscaled | !names(found) %in% sub("[.][a-z]+$", "", corrected)]
  if (has_ordered_groups(fit$native)) {
    warn(
      "With ordered variables in several groups, lavaan's robust indices differ between models ",
      "that are equivalent. Use the scaled ones, as glance() does."
    )
  }
  new_table(measure = names(found), estimate = found)
}

has_ordered_groups <- function(native) native@Model@categorical && native@Data@ngroups > 1

# The test and the indices that the estimator calls for. Where lavaan has no sound robust index,
# the scaled one stands in, under its own name.
sem_indices <- function(fit, prefers_scaled = has_ordered_groups(fit$native)) {
  indices <- c(
    cfi = "cfi", tli = "tli", rmsea = "rmsea",
    rmsea_low = "rmsea.ci.lower", rmsea_high = "rmsea.ci.upper"
  )
  tests <- c(statistic = "chisq", df = "df", p_value = "pvalue")
  in_form <- function(form) {
    stats::setNames(paste0(indices, ".", form), paste0(form, "_", names(indices)))
  }
  criteria <- if (!fit$native@Model@categorical) c(log_lik = "logl", aic = "aic", bic = "bic")
  measured <- function(...) {
    wanted <- c(...)
    as.list(stats::setNames(sem_measures(fit, unname(wanted))[wanted], names(wanted)))
  }
  if (length(fit$native@test) == 1) {
    return(measured(tests, indices, srmr = "srmr", criteria))
  }
  tests[] <- paste0(tests, ".scaled")
  found <- if (!prefers_scaled) measured(tests, in_form("robust"), srmr = "srmr", criteria)
  is_sound <- isTRUE(found$robust_cfi >= 0)
  if (is_sound) found else measured(tests, in_form("scaled"), srmr = "srmr", criteria)
}

sem_glance <- function(fit, data) {
  n <- length(used_rows(fit))
  converged <- fit$native@optim$converged && !isFALSE(fit$verdict$settled)
  new_table(
    n_obs = n, n_dropped = nrow(data) - n, n_parameters = fit$native@loglik$npar,
    if (converged && !length(fit$own$unidentified)) sem_indices(fit), converged = converged
  )
}

# The rows of `make(g)` for each group in turn.
by_sem_group <- function(native, make) {
  groups <- native@Data@group.label
  stack_rows(lapply(seq_len(native@Data@ngroups), function(g) {
    new_table(group = if (length(groups)) groups[g], make(g))
  }))
}

sem_r_squared <- function(fit) {
  require_sound_sem(fit)
  shares <- lavaan::lavTech(fit$native, "rsquare", add.labels = TRUE)
  by_sem_group(fit$native, function(g) {
    names <- sem_names(as.character(names(shares[[g]])), fit$own$aliases)
    list(variable = names, r_squared = unclass(shares[[g]]))
  })
}

sem_residual_correlations <- function(fit) {
  require_sound_sem(fit)
  of_sound_sem(fit, "residuals", function(object, units) {
    found <- lavaan::lavResiduals(
      object, "cor.bollen", summary = FALSE, drop_list_single_group = FALSE
    )
    by_sem_group(object, function(g) {
      own <- found[[g]]
      residuals <- own[["cov"]] %||% own[["res.cov"]]
      names <- sem_names(rownames(residuals), fit$own$aliases)
      at <- which(lower.tri(residuals), arr.ind = TRUE)
      z <- own[["cov.z"]] %||% own[["res.cov.z"]]
      list(
        variable = names[at[, 2]], other = names[at[, 1]],
        estimate = residuals[at], statistic = z[at]
      )
    })
  })
}

sem_modifications <- function(fit) {
  require_sound_sem(fit)
  found <- of_sound_sem(fit, "modification indices", function(object, units) {
    # Rounding decides whether lavaan lists a parameter whose index is zero.
    table <- lavaan::modindices(object, minimum_value = 1e-8)
    new_table(
      sem_keys(object, table, fit$own$aliases),
      modification_index = table$mi,
      expected_change = table$epc * if (length(units)) parameter_units(table, units) else 1,
      std_expected_change = table$sepc.all
    )
  })
  if (any(fit$native@ParTable$op == "==")) {
    note("These indices keep the equality constraints, which have tests of their own.")
  }
  new_table(found[order(-signif(found$modification_index, 6)), ])
}

# Each constraint is named by its parameters, where lavaan has only numbered them.
sem_equality_tests <- function(fit) {
  require_sound_sem(fit)
  table <- sem_parameters(fit$native)
  own <- table[table$op == "==", ]
  if (!nrow(own)) refuse_input("The model has no equality constraint.")
  names <- stats::setNames(names(fit$estimate), table$plabel[table$free > 0])
  sides <- lapply(own[c("lhs", "rhs")], function(side) {
    ifelse(side %in% names(names), names[side], sem_text(side, fit$own$aliases))
  })
  of_sound_sem(fit, "score tests", function(object, units) {
    tests <- without_draws(lavaan::lavTestScore(object))$uni
    new_table(
      hypothesis = paste(sides$lhs, "==", sides$rhs), statistic = tests$X2.scaled %||% tests$X2,
      df = tests$df, p_value = tests$p.value.scaled %||% tests$p.value
    )
  })
}

sem_effects <- function(fit, level, interval = "perc") {
  require_sound_sem(fit)
  native <- fit$native
  if (!any(native@ParTable$op == "~") || is.null(native@Model@GLIST$beta)) {
    refuse_input("No path of the model leads on to another variable. See coefficients().")
  }
  errors <- if (length(native@boot$coef)) "bootstrap" else "delta"
  table <- of_sound_sem(fit, "effects", function(object, units) {
    if (length(units)) object <- as_native_for_standardizing(object, fit)
    own <- lavaan::lavEffects(
      object, c("total", "indirect", "direct"), errors,
      level = level, boot_ci_type = interval, standardized = "std.all"
    )
    own[which(own$se == 0), c("z", "pvalue")] <- NA # It is fixed.
    if (is.character(own$group)) own$group <- match(own$group, native@Data@group.label)
    keys <- sem_keys(native, own, fit$own$aliases)
    keys$term <- sem_text(paste(own$rhs, "->", own$lhs), fit$own$aliases)
    keys$op <- NULL
    tests <- sem_tests(own)
    sized <- setdiff(names(tests), c("statistic", "p_value"))
    if (length(units)) tests[sized] <- lapply(tests[sized], `*`, units[own$lhs] / units[own$rhs])
    new_table(effect = own$effect, keys, lapply(tests, unname), std_estimate = own$std.all)
  }, is_checked = length(fit$own$working) > 0)
  if (any(grepl(":", sem_variables(native), fixed = TRUE))) {
    note("The effect of a variable in a product holds where the other variable is zero.")
  }
  table
}

# A column for each latent variable, and a row for each of the data's.
sem_scores <- function(fit, data, method) {
  require_sound_sem(fit)
  of_sound_sem(fit, "factor scores", function(object, units) {
    found <- lavaan::lavPredict(object, method = method, drop_list_single_group = FALSE)
    at <- match(seq_len(nrow(data)), unlist(fit$own$rows))
    scores <- do.call(rbind, found)[at, , drop = FALSE]
    if (length(units)) scores <- sweep(scores, 2, units[colnames(scores)], `*`)
    new_table(stats::setNames(asplit(scores, 2), sem_names(colnames(scores), fit$own$aliases)))
  })
}

# A growth model's factors are no scales.
scale_loadings <- function(native) {
  table <- sem_parameters(native)
  is_loading <- table$op == "=~" & table$est != 0 & table$rhs %in% sem_variables(native)
  table <- table[is_loading & native@Options$model.type != "growth", ]
  table[table$lhs %in% table$lhs[duplicated(table[c("lhs", "group")])], ]
}

# Of the sum of each factor's observed indicators, with those that fall as it rises reversed. Omega
# is its squared correlation with the factor, which holds under cross-loadings too.
sem_reliability <- function(fit) {
  require_sound_sem(fit)
  native <- fit$native
  table <- scale_loadings(native)
  if (!nrow(table)) refuse_input("No factor of the model is a scale of several observed items.")
  if (anyDuplicated(table[c("rhs", "group")])) {
    note("Some items load on several factors. Omega is then only the named factor's share.")
  }
  implied <- lavaan::lavTech(native, "cov.all", add.labels = TRUE)
  observed <- lavaan::lavTech(native, "sampstat", add.labels = TRUE)
  by_sem_group(native, function(g) {
    loadings <- table[table$group == g, ]
    stack_rows(lapply(unique(loadings$lhs), function(factor) {
      own <- loadings[loadings$lhs == factor, ]
      common <- implied[[g]][own$rhs, factor] / sqrt(implied[[g]][factor, factor])
      turned <- function(matrix) matrix[own$rhs, own$rhs] * tcrossprod(sign(common))
      of_items <- turned(implied[[g]])
      sample <- turned(observed[[g]][["cov"]] %||% observed[[g]]$res.cov)
      standardized <- abs(common) / sqrt(diag(of_items))
      size <- nrow(own)
      new_table(
        variable = sem_names(factor, fit$own$aliases), n_items = size,
        n_reversed = sum(common < 0),
        alpha = size / (size - 1) * (1 - sum(diag(sample)) / sum(sample)),
        omega = sum(abs(common))^2 / sum(of_items),
        composite_reliability = sum(standardized)^2 / sum(cov2cor(of_items)),
        ave = mean(standardized^2)
      )
    }))
  })
}
