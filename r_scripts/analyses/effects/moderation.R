# Simple slopes and the Johnson-Neyman region, for any model with one linear predictor.
#
# A slope is a weighted sum of coefficients. The weights are the change in the model matrix as the
# predictor changes, with the moderator set to one value, averaged over the fit's rows.

# ---- The variables ----

moderation_setup <- function(fit, data, predictor, moderator, holding = list()) {
  frame <- fit$frame
  terms <- attr(frame, "terms")
  kept <- if (is.null(model.weights(frame))) TRUE else model.weights(frame) > 0
  rows <- used_rows(fit)[kept]
  frame <- frame[kept, , drop = FALSE]
  for (name in names(Filter(Negate(is.factor), Filter(is_categorical, predictors_of(frame))))) {
    values <- frame[[name]]
    frame[[name]] <- if (is.logical(values)) factor(values, c(FALSE, TRUE)) else factor(values)
  }
  variables <- model_variables(fit)
  setup <- list(
    frame = frame, terms = delete.response(fit$terms), contrasts = fit$contrasts, data = data,
    rows = data[rows, , drop = FALSE], variables = variables, offsets = attr(terms, "offset"),
    active = match(names(predictors_of(frame)), names(frame)), counts = row_counts(fit)[kept]
  )
  setup$predictor <- moderation_target(setup, predictor, "predictor")
  setup$moderator <- moderation_target(setup, moderator, "moderator")
  setup$held <- lapply(names(holding), held_setting, setup = setup, holding = holding)
  check_moderation(setup, attr(terms, "factors"))
  ignores_weights <- any(frame_weights(frame) != setup$counts)
  if (ignores_weights && !is_categorical(setup$moderator$values)) {
    note(
      "The moderator's mean, SD, percentiles and proportions count each row once, whatever its ",
      "weight."
    )
  }
  setup
}

# What a user's name stands for: one variable of the model frame, such as log(x) or factor(g), or
# else a column of the data with every variable that is computed from it.
moderation_target <- function(setup, name, role) {
  using <- function(columns) {
    Filter(function(i) any(columns %in% all.vars(setup$variables[[i]])), setup$active)
  }
  squeezed <- function(text) gsub("[ `]", "", chartr("'", '"', text))
  touched <- using(name)
  is_column <- length(touched) > 0
  if (!is_column) {
    touched <- intersect(setup$active, which(squeezed(names(setup$frame)) == squeezed(name)))
  }
  if (!length(touched)) {
    refuse_input(
      "The ", role, " ", quoted(name), " is in no term of the model, whose variables are ",
      quoted(names(setup$frame)[setup$active]), "."
    )
  }
  variable <- setup$frame[[touched[1]]]
  call <- setup$variables[[touched[1]]]
  columns <- if (is_column) name else all.vars(call)
  alone <- length(touched) == 1 && length(all.vars(call)) == 1
  if (!is_column && (NCOL(variable) > 1 || length(using(columns)) > 1)) {
    refuse_input(
      "The ", role, " ", quoted(name), " cannot change on its own: the model has several columns ",
      "made from ", quoted(columns), ". Name that column instead."
    )
  }
  in_frame <- !is_column || alone && (is.factor(variable) || is.name(call))
  values <- if (in_frame) variable else setup$rows[[name]]
  list(
    label = if (in_frame) names(setup$frame)[touched] else name, columns = columns,
    touched = touched, in_frame = in_frame,
    values = if (is_categorical(values)) values else as.numeric(values)
  )
}

held_setting <- function(name, setup, holding) {
  target <- moderation_target(setup, name, "held variable")
  value <- holding[[name]]
  if (is_categorical(target$values)) {
    value <- named_level(value, levels(factor(target$values)), name, "holding")
  } else if (is.character(value)) {
    refuse_input(quoted(name), " is numeric, but `holding` gives it ", quoted(value), ".")
  } else {
    warn_extrapolation(name, value, target$values)
  }
  list(target = target, value = value)
}

check_moderation <- function(setup, factors) {
  predictor <- setup$predictor
  moderator <- setup$moderator
  targets <- c(list(predictor, moderator), lapply(setup$held, `[[`, "target"))
  columns <- unlist(lapply(targets, `[[`, "columns"))
  if (anyDuplicated(columns)) {
    refuse_input(
      quoted(columns[duplicated(columns)][1]), " is in two roles, but can be only one of the ",
      "predictor, the moderator and a held variable."
    )
  }
  in_terms <- function(target) colSums(factors[target$touched, , drop = FALSE]) > 0
  if (!any(in_terms(predictor) & in_terms(moderator))) {
    refuse_input(
      "The moderator ", quoted(moderator$label), " is in no interaction with ",
      quoted(predictor$label), ", so the slope is the same at all its values. Fit the model with ",
      predictor$label, " * ", moderator$label, "."
    )
  }
  if (any(predictor$columns %in% unlist(lapply(setup$variables[setup$offsets], all.vars)))) {
    refuse(quoted(predictor$label), " is also in an offset, which a slope would leave out.")
  }
}

# The model frame with the predictor and the moderator at these values, in every row.
moderation_frame <- function(setup, predictor, moderator) {
  settings <- c(setup$held, list(
    list(target = setup$predictor, value = predictor),
    list(target = setup$moderator, value = moderator)
  ))
  frame <- setup$frame
  rows <- setup$rows
  computed <- integer()
  for (setting in settings) {
    target <- setting$target
    if (target$in_frame) {
      frame[[target$touched]] <- overwritten(frame[[target$touched]], setting$value)
    } else {
      rows[[target$label]] <- overwritten(rows[[target$label]], setting$value)
      computed <- union(computed, target$touched)
    }
  }
  for (i in computed) {
    values <- suppressWarnings(eval(freeze(setup$variables[[i]], setup$data), rows, globalenv()))
    frame[[i]][] <- if (is.factor(frame[[i]])) as.character(values) else values
  }
  frame
}

# Keeps the column's class and levels, whether that is a factor, a date or a logical.
overwritten <- function(column, values) {
  if (is_categorical(column)) {
    return(column[rep(match(values, as.character(column)), length(column))])
  }
  `attributes<-`(rep_len(as.numeric(values), length(column)), attributes(column))
}

moderation_design <- function(setup, predictor, moderator) {
  model.matrix(setup$terms, moderation_frame(setup, predictor, moderator), setup$contrasts)
}

# ---- Slopes ----

# A row of weights for a numeric predictor, or one for each level against the first.
slope_weights <- function(setup, at) {
  predictor <- setup$predictor
  design <- function(value) moderation_design(setup, value, at)
  changes <- if (is_categorical(predictor$values)) {
    levels <- levels(factor(predictor$values))
    first <- design(levels[1])
    lapply(stats::setNames(nm = levels[-1]), function(level) design(level) - first)
  } else if (predictor$in_frame) {
    list(design(1) - design(0))
  } else {
    list(design_derivative(predictor, design))
  }
  names(changes) <- paste0(predictor$label, names(changes))
  if (!all(is.finite(unlist(changes, use.names = FALSE)))) {
    refuse(
      "The formula cannot be computed with ", quoted(setup$moderator$label), " at ",
      format(at, digits = 4), '. Give `at` other values, or "percentiles".'
    )
  }
  weights <- do.call(rbind, lapply(changes, counted_mean, setup$counts))
  spread <- abs(changes[[1]] - rep(weights[1, ], each = nrow(changes[[1]])))
  if (any(colMeans(spread) > 1e-6 * colMeans(abs(changes[[1]])))) {
    warn(
      "The slope of ", quoted(predictor$label), " also depends on its own value or on a third ",
      "variable, and is averaged over the fit's rows. `holding` fixes a third variable."
    )
  }
  weights
}

# By central differences in each row. Two step sizes disagree where the model has a jump.
design_derivative <- function(predictor, design) {
  values <- predictor$values
  scale <- if (all(values > 0)) pmin(sd(values), values) else sd(values)
  difference <- function(step) {
    (design(values + step) - design(values - step)) / ((values + step) - (values - step))
  }
  fine <- difference(1e-5 * scale)
  gap <- colMeans(abs(fine - difference(2e-5 * scale)))
  if (!isTRUE(all(gap <= 1e-3 * colMeans(abs(fine)) + 1e-7 / sd(values)) && any(fine != 0))) {
    refuse_input(
      "The model is not smooth in ", quoted(predictor$label), ", so it has no slope. Name the ",
      "variable as the formula computes it, or make that a column."
    )
  }
  fine
}

# The sums' estimates, covariance and degrees of freedom; NA for any that is not estimable.
weighted_coefficients <- function(setup, parameters, weights) {
  parameters <- of_columns(parameters, colnames(weights))
  known <- !is.na(parameters$estimate)
  used <- weights[, known, drop = FALSE]
  if (!all(known)) {
    design <- model.matrix(setup$terms, setup$frame, setup$contrasts)
    design <- within_strata(design, strata_of(attr(setup$frame, "terms"), setup$rows))
    unknown <- !is_estimable_sum(weights, design)
    if (any(unknown)) warn_not_estimable()
    used[unknown, ] <- NA
  }
  list(
    estimate = drop(used %*% parameters$estimate[known]),
    covariance = used %*% parameters$covariance %*% t(used), df = df_of_sums(parameters, used)
  )
}

weighted_tests <- function(setup, parameters, weights, level) {
  sums <- weighted_coefficients(setup, parameters, weights)
  estimate <- stats::setNames(sums$estimate, rownames(weights) %||% "")
  tabulate <- if (is.null(parameters$df_of)) wald_table else with_own_df
  tabulate(estimate, sqrt(diag(sums$covariance)), level, sums$df)
}

# `tabulate(parameters)` for each quantile of a quantile fit, or for the one of any other.
for_each_quantile <- function(sets, tabulate) {
  stack_rows(lapply(sets, function(parameters) {
    new_table(tau = parameters$tau, tabulate(parameters))
  }))
}

simple_slopes_table <- function(setup, sets, probes, level) {
  weights <- lapply(probes$moderator_value, slope_weights, setup = setup)
  at <- probes[rep(seq_len(nrow(probes)), each = nrow(weights[[1]])), ]
  for_each_quantile(sets, function(parameters) {
    tests <- weighted_tests(setup, parameters, do.call(rbind, weights), level)
    with_clusters(c(tests[1], at, tests[-1]), parameters$covariance, df = parameters$df)
  })
}

# The linear predictor along the predictor, at each probe, averaged over the other variables.
simple_lines <- function(setup, sets, probes, level, family = NULL) {
  values <- setup$predictor$values
  along <- if (is_categorical(values)) {
    levels(factor(values))
  } else {
    seq(min(values), max(values), length.out = 25)
  }
  grid <- expand.grid(x = along, probe = seq_len(nrow(probes)), stringsAsFactors = FALSE)
  at <- probes[grid$probe, ]
  rows <- Map(grid$x, at$moderator_value, f = function(x, w) {
    counted_mean(moderation_design(setup, x, w), setup$counts)
  })
  offset <- counted_mean(model.offset(setup$frame) %||% (0 * setup$counts), setup$counts)
  for_each_quantile(sets, function(parameters) {
    table <- weighted_tests(setup, parameters, do.call(rbind, unname(rows)), level)
    table <- table[c("estimate", "std_error", "conf_low", "conf_high")]
    table[-2] <- table[-2] + offset
    if (!is.null(family)) table <- on_response_scale(table, family)
    c(at, list(predictor_value = grid$x), table)
  })
}
