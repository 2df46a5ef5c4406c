# Chi-square difference tests: of nested structural equation models, and of measurement invariance.

sem_df <- function(fit) fit$native@test[[1]]$df

# `fits` are in order, from the least restricted. Each is tested against the one before it.
sem_differences <- function(fits, names) {
  # Only the test of ordered variables inverts the fits' information.
  is_exposed <- function(fit) fit$native@Model@categorical && needs_working_fit(fit)
  has_working <- any(vapply(fits, is_exposed, NA))
  objects <- lapply(fits, if (has_working) sem_standardized else function(fit) fit$native)
  tests <- lapply(seq_along(fits)[-1], function(at) {
    if (sem_df(fits[[at]]) == sem_df(fits[[at - 1]])) {
      return(c(NA, 0, NA))
    }
    freer <- objects[[at - 1]]
    restricted <- objects[[at]]
    table <- without_draws(lavaan::lavTestLRT(freer, restricted))
    unlist(table[2, c("Chisq diff", "Df diff", "Pr(>Chisq)")])
  })
  tests <- do.call(rbind, c(list(rep(NA_real_, 3)), tests))
  indices <- lapply(fits, sem_indices)
  if (length(unique(lapply(indices, names))) > 1) indices <- lapply(fits, sem_indices, TRUE)
  own <- stack_rows(lapply(indices, function(found) {
    names(found)[1:2] <- c("chisq", "df_model")
    new_table(found[!grepl("^p_value|_low$|_high$|tli$|^log_lik", names(found))])
  }))
  changes <- lapply(own[grep("cfi$|rmsea$", names(own))], function(values) c(NA, diff(values)))
  names(changes) <- paste0("delta_", names(changes))
  tests <- list(statistic = tests[, 1], df = tests[, 2], p_value = tests[, 3])
  new_table(model = names, own, tests, changes)
}

# Their texts are too long to name them, and may be alike, so they are numbered as they were given.
sem_nested <- function(fits, names, test = NULL) {
  for (fit in fits) require_sound_sem(fit)
  settings <- lapply(fits, function(fit) {
    native <- fit$native
    ordered <- sort(sem_variables(native, "ov.ord"))
    variables <- sort(sem_names(sem_variables(native), fit$own$aliases))
    list(variables, ordered, fit$own$rows, native@Options$meanstructure)
  })
  if (length(unique(settings)) > 1) {
    refuse_input(
      "Nested models must have the same observed variables, groups and mean structure. To test a ",
      "path, keep its variable and fix the path to zero, as in 'y ~ 0*x'."
    )
  }
  df <- vapply(fits, sem_df, 0)
  if (anyDuplicated(df)) {
    refuse_input("Models with equal degrees of freedom have no test. Compare their AIC or BIC.")
  }
  names <- paste("model", order(df))
  fits <- fits[order(df)]
  in_sem_words(fits[[1]]$own$aliases, {
    for (at in seq_along(fits)[-1]) require_nested(fits[[at]], fits[[at - 1]], names[at - 0:1])
    sem_differences(fits, names)
  })
}

# Whether it only fixes what the other leaves free, or holds more equal between the groups.
plainly_restricts <- function(restricted, freer) {
  calls <- lapply(list(restricted, freer), function(fit) as.list(fit$call)[-1])
  within <- function(a, b, name) all(eval(calls[[a]][[name]]) %in% eval(calls[[b]][[name]]))
  others <- lapply(calls, function(call) call[!names(call) %in% c("group.equal", "group.partial")])
  if (identical(others[[1]], others[[2]])) {
    is_partial <- length(calls[[2]]$group.equal) > 0 && length(calls[[1]]$group.partial) > 0
    return(within(2, 1, "group.equal") && (!is_partial || within(1, 2, "group.partial")))
  }
  values <- lapply(list(restricted, freer), function(fit) {
    table <- sem_parameters(fit$native)
    table <- table[table$group > 0, ]
    keys <- paste(sem_terms(table, fit$own$aliases), table$group)
    # A parameter that is fixed at no stated value is a moment of the predictors.
    fixed <- replace(table$ustart, is.na(table$ustart), -Inf)
    stats::setNames(ifelse(table$free > 0, Inf, fixed), keys)
  })
  keys <- unique(unlist(lapply(values, names)))
  values <- lapply(values, function(own) replace(own[keys], !keys %in% names(own), 0))
  has_constraints <- any(freer$native@ParTable$op %in% c("==", "<", ">"))
  !has_constraints && all(values[[2]] == Inf | values[[2]] == values[[1]])
}

# lavaan compares any two models. One is within another if that can reproduce what it implies.
require_nested <- function(restricted, freer, names) {
  if (plainly_restricts(restricted, freer)) {
    return()
  }
  if (freer$native@Model@categorical) {
    return(warn(
      "The test assumes that ", names[1], " is nested in ", names[2], ". That was not confirmed."
    ))
  }
  implied <- lavaan::lavTech(sem_standardized(restricted), "implied", add.labels = TRUE)
  moments <- function(name) if (length(implied[[1]][[name]])) lapply(implied, `[[`, name)
  target <- sem_standardized(freer)
  found <- by_lavaan(
    quote(lavaan::lavaan()),
    model = sem_parameters(target), sample.cov = moments("cov"), sample.mean = moments("mean"),
    sample.nobs = lavaan::lavTech(target, "nobs"), sample.cov.rescale = FALSE,
    meanstructure = target@Options$meanstructure, fixed.x = target@Options$fixed.x, se = "none"
  )
  if (!isTRUE(sem_chisq(found) < 0.001)) {
    refuse_input("The test needs nested models, and ", names[1], " is not within ", names[2], ".")
  }
}

# The `group.equal` of each model, by name. One threshold cannot tell an item's intercept from its
# scale, so with binary items the first three steps are taken as one (Wu and Estabrook 2016).
invariance_steps <- function(native) {
  is_ordered <- native@Model@categorical
  kinds <- c(
    if (is_ordered) c(thresholds = "thresholds"), metric = "loadings", scalar = "intercepts",
    if (!is_ordered || native@Options$parameterization == "theta") c(strict = "residuals")
  )
  steps <- Reduce(c, kinds, character(), accumulate = TRUE)
  names(steps) <- c("configural", names(kinds))
  if (length(binary_items(native))) steps[!names(steps) %in% c("thresholds", "metric")] else steps
}

invariance_call <- function(fit, equal) {
  call <- fit$call
  call$group.equal <- if (length(equal)) equal
  if (identical(utils::tail(equal, 1), "intercepts")) {
    items <- binary_items(fit$native)
    op <- if (fit$native@Options$parameterization == "theta") "~~" else "~*~"
    later <- strrep(", NA", length(fit$own$rows) - 1)
    freed <- sprintf("%s %s c(1%s)*%1$s", items, op, later)
    call$model <- paste(c(call$model, freed), collapse = "; ")
  }
  call
}

sem_invariance <- function(fit) {
  steps <- invariance_steps(fit$native)
  fits <- list()
  for (name in names(steps)) {
    refitted <- with_refit_noted(refit_by(invariance_call(fit, steps[[name]])))
    fault <- if (length(refitted$own$unidentified)) {
      paste("cannot identify", quoted(names(refitted$estimate)[refitted$own$unidentified]))
    } else if (!refitted$native@optim$converged) {
      "did not converge"
    }
    if (length(fault)) {
      say <- if (length(fits) < 2) refuse else warn
      say("The ", name, " model ", fault, ", so the series ends. Fit it by `group_equal`.")
      break
    }
    withCallingHandlers(doubt_improper(refitted), doubt = function(w) {
      warn("In the ", name, " model: ", conditionMessage(w))
      invokeRestart("muffleWarning")
    })
    fits[[name]] <- refitted
  }
  in_sem_words(fit$own$aliases, sem_differences(unname(fits), names(fits)))
}
