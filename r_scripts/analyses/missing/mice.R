# Multiple imputation, through mice. It pastes columns' names into formulas, so it is given aliases.

# `values` has, for each imputed column, a matrix of its numbers or codes: a column an imputation.
impute <- function(data, m, maxit, method = list(), formulas = list(), seed, as_saved = FALSE) {
  aliases <- aliases_of(data)
  plain <- list2DF(lapply(data, function(values) {
    if (is_coded(values)) factor(values) else as.vector(unclass(values))
  }))
  methods <- chosen_methods(plain, method)
  coded <- function(units) stats::setNames(standardize_columns(plain, units), aliases)
  models <- mice::make.formulas(coded(list()))
  models[aliases[names(formulas)]] <- lapply(formulas, with_symbols, aliases)
  imputed <- stats::setNames(methods, aliases)[nzchar(methods)]
  drawn <- function(units) {
    arguments <- list(coded(units), m, unname(methods), maxit = maxit, printFlag = FALSE)
    if (length(formulas)) arguments$formulas <- models
    set.seed(seed)
    imputation_results(run_mice(arguments), plain, arguments[[1]], units, aliases)
  }
  # A fit saved in version 1 of the format was imputed with every ill-scaled column standardized.
  far <- if (as_saved) 1e4 else 20
  units <- if (repairing()) awkward_units(plain, unlist(lapply(formulas, all.vars)), far)
  found <- in_own_words(aliases, {
    require_small_models(coded(list()), models, imputed)
    spoiled <- if (length(units)) spoiled_by_units(coded(list()), coded(units), models, imputed)
    spoiled <- names(aliases)[aliases %in% spoiled]
    if (as_saved) drawn(units) else drawn_soundly(drawn, units, spoiled)
  })
  c(found, list(data = data, plain = plain, m = m))
}

run_mice <- function(arguments) {
  explaining_error(
    "^too many .* weights", without_warning("^Number of logged", do.call(mice::mice, arguments)),
    refuse(
      "The multinomial model for a column of labels would be over mice's limit of 1,500 ",
      "coefficients. Merge rare labels, give that column fewer predictors in `formulas`, or ",
      "impute it by method=\"pmm\"."
    )
  )
}

# mice decomposes each model's matrix at every step; midastouch weighs each donor for each value.
require_small_models <- function(rows, models, methods) {
  widths <- vapply(rows, function(values) max(nlevels(values) - 1, 1), 0)
  for (name in names(methods)) {
    factors <- attr(terms(models[[name]], data = rows), "factors")
    sizes <- replace(widths[rownames(factors)], !rownames(factors) %in% names(rows), 1)
    size <- if (length(factors)) sum(apply(factors > 0, 2, function(has) prod(sizes[has]))) else 0
    if (size > 300) {
      refuse(
        "The model that imputes ", name, " would have ", size, " coefficients, and the limit is ",
        "300. The widest predictor is ", names(which.max(sizes)), ". If that is an identifier, ",
        "name it in `exclude`; or merge rare labels, or choose the predictors in `formulas`."
      )
    }
    if (methods[[name]] == "midastouch" && prod(table(is.na(rows[[name]]))) > 5e7) {
      refuse(
        "For midastouch, the number of observed values of ", name, " times the number of its ",
        'missing values may not exceed 50 million. Use method="pmm".'
      )
    }
  }
}

chosen_methods <- function(plain, given) {
  methods <- mice::make.method(plain)
  for (name in intersect(names(given), names(methods)[nzchar(methods)])) {
    values <- plain[[name]]
    suits <- switch(given[[name]],
      norm = ,
      midastouch = is.numeric(values),
      logreg = is.logical(values) || nlevels(values) == 2,
      polyreg = ,
      polr = is.factor(values),
      TRUE
    )
    if (!suits) refuse_input("The method ", given[[name]], " does not suit ", quoted(name), ".")
    methods[name] <- given[[name]]
  }
  methods
}

imputation_results <- function(found, plain, scaled, units, aliases) {
  names <- names(aliases)[nzchar(found$method) & found$nmis > 0]
  unit_of <- function(name) units[[name]] %||% list(center = 0, spread = 1)
  values <- lapply(stats::setNames(nm = names), function(name) {
    drawn <- matrix(unlist(lapply(found$imp[[aliases[[name]]]], as.numeric)), ncol = found$m)
    donors <- match(drawn, as.numeric(scaled[[aliases[[name]]]]), incomparables = NA)
    own <- drawn * unit_of(name)$spread + unit_of(name)$center
    replace(own, !is.na(donors), as.numeric(plain[[name]])[na.omit(donors)])
  })
  trace <- lapply(names, function(name) {
    means <- matrix(found$chainMean[aliases[[name]], , ], ncol = found$m)
    new_table(
      variable = name, imputation = c(col(means)), iteration = c(row(means)),
      mean = c(means) * unit_of(name)$spread + unit_of(name)$center,
      sd = sqrt(c(found$chainVar[aliases[[name]], , ])) * unit_of(name)$spread
    )
  })
  events <- unique(found$loggedEvents[c("dep", "meth", "out")])
  for (i in seq_len(NROW(events))) warn_logged(events[i, ])
  list(values = values, methods = unname(found$method), trace = bind_tables(trace))
}

warn_logged <- function(event) {
  if (event$meth %in% c("constant", "collinear")) {
    warn(
      "mice found ", event$out, " ", event$meth, ", and neither imputed it nor used it as a ",
      "predictor. Drop it, or name it in `exclude`."
    )
  } else if (grepl("^col\\S*_", event$out)) {
    warn("In imputing ", event$dep, ", mice left out ", event$out, " as constant or collinear.")
  } else {
    warn("In imputing ", event$dep, ", mice logged: ", gsub("\\s+", " ", event$out))
  }
}

# For each imputed column, the values of imputation `i`, and a row that has each, if any does.
imputed_cells <- function(imputations, i) {
  Map(imputations$values, imputations$plain[names(imputations$values)], f = function(drawn, seen) {
    list(value = drawn[, i], donor = as.numeric(match(drawn[, i], as.numeric(seen))))
  })
}

# The imputed columns, in their own kinds.
completed <- function(imputations, i) {
  imputed <- imputed_cells(imputations, i)
  Map(imputations$data[names(imputed)], imputed, f = function(values, cells) {
    if (anyNA(cells$donor)) {
      `attributes<-`(replace(unclass(values), is.na(values), cells$value), attributes(values))
    } else {
      replace(values, is.na(values), values[cells$donor])
    }
  })
}

missing_table <- function(imputations) {
  data <- filled <- imputations$data
  filled[names(imputations$values)] <- completed(imputations, 1)
  gaps <- function(frame) vapply(frame, function(values) sum(is.na(values)), 0L)
  new_table(
    variable = names(data), n_missing = gaps(data), share = gaps(data) / nrow(data),
    method = replace(imputations$methods, !nzchar(imputations$methods), NA), n_left = gaps(filled)
  )
}

warn_left_missing <- function(imputations) {
  table <- missing_table(imputations)
  if (!any(table$n_missing > 0)) {
    warn(
      "No value is missing, so every imputation is the same. If a code such as 999 marks missing ",
      "values, replace it with NaN first."
    )
  }
  if (any(table$n_left > 0)) {
    warn("Still missing after the imputation: ", quoted(table$variable[table$n_left > 0]), ".")
  }
}

trace_table <- function(imputations) {
  imputations$trace %||% refuse_input("Nothing was imputed, so there is no trace.")
}
