# Structural equation models, by lavaan.
#
# Python writes the model anew, and binds `aliases` where a name would not suit lavaan. `own` has
# the `data` of the call, the `rows` used, those `aliases`, and any `working` fit of sem_units.R.

fit_sem <- function(call) {
  aliases <- get0("aliases", globalenv(), inherits = FALSE)
  data <- as_called(call$data)
  in_sem_words(aliases, groups = eval(call$group.label), {
    raw <- attempted(by_lavaan(call))
    if (length(twice <- doubly_marked(raw))) {
      warn_second_marker(twice)
      if (repairing()) {
        call$bad.marker.crit <- 0
        raw <- attempted(by_lavaan(call))
      }
    }
    found <- sem_in_sound_units(raw, call, data)
  })
  native <- found$native
  own <- list(data = data, rows = sem_rows(native, data), aliases = aliases)
  own[c("working", "units", "unidentified")] <- found[c("working", "units", "unidentified")]
  # The model has no formula, so its frame only says which rows were used.
  rows <- sort(unlist(own$rows))
  frame <- structure(data.frame(row.names = rows), terms = terms(~1))
  new_fit(
    native, frame, NULL, free_estimates(native, aliases), free_covariance(native), Inf, NULL,
    call = call, weights = rep(1, length(rows)), verdict = found$verdict, own = own
  )
}

# lavaan draws random numbers to see whether a constraint is linear.
by_lavaan <- function(call, ...) without_draws(as_called(as.call(like(as.list(call), ...))))

# rparity words these for itself, with the variables' names.
lavaan_checks_repeated <- paste(
  "observed variances are", "NOT been found", "did not converge", "optimizer (warns|ended)",
  "ould not compute standard errors", "vcov. does not appear", "variances are negative",
  "latent variables is not positive", "theta. is not positive", "cases are empty",
  "deleted .*due to missing values", "contains missing values", "robust test statistic",
  "cases with missing values for all", "single label per parameter", "ignores equality",
  sep = "|"
)

# lavaan's messages, on one line and with the user's names.
in_sem_words <- function(aliases, expression, groups = NULL) {
  reworded <- function(condition) {
    text <- gsub("\\s+", " ", sub("^lavaan->\\S*", "lavaan:", trimws(conditionMessage(condition))))
    marker <- "^lavaan: the first indicator .* behavior: (.*)"
    text <- sub(marker, paste(
      "A first indicator is barely related to the others, so another one sets the scale: \\1.",
      "To choose one yourself, fix its loading, as in 1*x."
    ), text)
    text <- sem_text(text, aliases)
    numbered <- gregexpr("(?<=in group )[0-9]+", text, perl = TRUE)
    if (length(groups)) {
      at <- as.integer(regmatches(text, numbered)[[1]])
      regmatches(text, numbered) <- list(sQuote(groups[at], FALSE))
    }
    replace(condition, c("message", "call"), list(text, NULL))
  }
  withCallingHandlers(
    expression,
    error = function(e) {
      is_lavaans <- startsWith(conditionMessage(e), "lavaan->")
      if (is_lavaans) refuse(conditionMessage(reworded(e))) else stop(reworded(e))
    },
    warning = function(w) {
      own <- reworded(w)
      if (!startsWith(own$message, "lavaan:") || !grepl(lavaan_checks_repeated, own$message)) {
        warning(own)
      }
      tryInvokeRestart("muffleWarning")
    }
  )
}

sem_text <- function(text, aliases) if (length(aliases)) unaliased(text, aliases) else text

# A name that stands alone needs no backticks.
sem_names <- function(names, aliases) {
  at <- match(names, aliases)
  replace(sem_text(names, aliases), !is.na(at), names(aliases)[at[!is.na(at)]])
}

sem_terms <- function(table, aliases) sem_text(paste0(table$lhs, table$op, table$rhs), aliases)

# As parTable() and lavNames(), which take a millisecond that a small fit would spend many times.
sem_parameters <- function(native) list2DF(native@ParTable)

sem_variables <- function(native, kind = "ov") {
  as.character(unique(unlist(native@pta$vnames[[kind]])))
}

free_rows <- function(native) {
  table <- sem_parameters(native)
  table[table$free > 0, ]
}

# Named as lavaan names those without a label: visual=~x2, and visual=~x2.g2 in the second group.
free_estimates <- function(native, aliases) {
  free <- free_rows(native)
  groups <- ifelse(free$group > 1, paste0(".g", free$group), "")
  stats::setNames(free$est, paste0(sem_terms(free, aliases), groups))
}

free_covariance <- function(native) {
  size <- native@Model@nx.free
  if (length(native@vcov$vcov)) unclass(native@vcov$vcov) else matrix(NA_real_, size, size)
}

# For each group, the positions in `dat` of its rows. lavaan keeps a place for an empty row.
sem_rows <- function(native, data) {
  positions <- as.integer(attr(data, "row.names"))
  cases <- Map(`[`, list(positions), native@Data@case.idx)
  Map(function(own, gaps) replace(own, gaps$empty.idx, NA), cases, native@Data@Mp)
}

# The levels of some columns, in the rows that have all the `needed` ones.
sem_levels <- function(data, columns, needed) {
  rows <- if (length(needed)) complete.cases(data[needed]) else TRUE
  lapply(data[rows, columns, drop = FALSE], function(values) {
    levels <- levels(factor(values))
    list(levels = levels, is_sorted = !is.unsorted(levels))
  })
}

describe_sem <- function(fit, data, references = list()) {
  warn_of_sem(fit)
  list(
    dropped = setdiff(seq_len(nrow(data)), used_rows(fit)),
    references = references, contrasts = lapply(references, function(level) "contr.treatment"),
    facts = list(errors = if (fit$native@Options$se == "standard") "model" else "robust")
  )
}

sem_sizes <- function(fit) vapply(fit$own$rows, function(rows) sum(!is.na(rows)), 0L)

# What a heading says of the fit.
sem_facts <- function(fit) {
  native <- fit$native
  list(
    groups = as.character(native@Data@group.label), sizes = sem_sizes(fit),
    latent = sem_names(sem_variables(native, "lv"), fit$own$aliases),
    ordered = sem_names(sem_variables(native, "ov.ord"), fit$own$aliases),
    has_mediators = with(native@ParTable, any(rhs[op == "~"] %in% lhs[op == "~"])),
    has_scales = nrow(scale_loadings(native)) > 0,
    has_products = any(grepl(":", sem_variables(native), fixed = TRUE))
  )
}

sem_summary <- function(fit) {
  is_sound <- fit$native@optim$converged
  in_sem_words(fit$own$aliases, {
    found <- lavaan::summary(fit$native, fit.measures = is_sound, standardized = TRUE)
    if (is_sound && is_repaired(fit)) found$fit[] <- sem_measures(fit, names(found$fit))
    sem_text(printed(found), fit$own$aliases)
  })
}

tight_sem <- function(fit) {
  control <- list(rel.tol = 1e-15, x.tol = 1e-12, sing.tol = 1e-20)
  refit_by(as.call(like(as.list(fit$call), control = control, optim.force.converged = TRUE)))
}

sem_model <- list(
  fit = fit_sem, describe = describe_sem, coefficients = sem_coefficients, glance = sem_glance,
  summary = sem_summary, parameters = own_parameters, term_tests = list(nested = sem_nested),
  reference = like(plain_reference, tighten = tight_sem)
)
