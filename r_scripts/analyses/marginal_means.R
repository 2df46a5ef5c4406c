# Estimated marginal means, their contrasts and trends, through emmeans.

# The arguments of emmeans::ref_grid() that describe the fit and its rows. `inferences`, if given,
# replace the covariance that emmeans would take.
grid_arguments <- function(fit, data, inferences, repair) {
  frame <- model.frame(fit)
  rows <- droplevels(data[used_rows(fit), , drop = FALSE])
  if (repair) fit$terms <- with_frozen_variables(fit$terms, data)
  # emmeans guesses a transformation from the text of the outcome, and takes log(y / 2) for log(y).
  # It sees a plain name here, and response_transformation() tells it what can be undone.
  fit$call[[2]] <- `[[<-`(formula(attr(frame, "terms")), 2, quote(.response))
  if (inherits(fit, c("lmrob", "rq", "rqs"))) fit <- as_linear_model(fit)
  if (is.null(inferences)) {
    return(list(object = fit, data = rows))
  }
  covariance <- as.matrix(Matrix::bdiag(lapply(inferences, `[[`, "covariance")))
  list(object = fit, data = rows, vcov. = covariance, df = inferences[[1]]$df)
}

# emmeans does not know lmrob, and estimates a quantile fit's covariance anew, but takes any for a
# linear model. Each tau becomes an outcome; no contrast is across them.
as_linear_model <- function(fit) {
  fit$qr <- qr(linear_design(fit)$x)
  if (inherits(fit, "lmrob")) {
    return(`class<-`(fit, "lm"))
  }
  fit$df.residual <- rq_df_residual(fit)
  fit$coefficients <- `colnames<-`(as.matrix(fit$coefficients), sprintf("%.17g", fit$tau))
  fit$residuals <- as.matrix(fit$residuals)
  `class<-`(fit, c("mlm", "lm"))
}

# On a grid, I(x - mean(x)) would take the grid's own mean. A two-part model has a list of terms.
with_frozen_variables <- function(terms, data) {
  if (!inherits(terms, "terms")) {
    return(lapply(terms, with_frozen_variables, data))
  }
  predvars <- attr(terms, "predvars") %||% attr(terms, "variables")
  variables <- attr(terms, "variables")
  for (i in setdiff(which(vapply(variables, is.call, NA)), attr(terms, "response") + 1)) {
    predvars[[i]] <- freeze(variables[[i]], data)
  }
  attr(terms, "predvars") <- predvars
  terms
}

# What emmeans needs to undo log(y), log(y + 1), sqrt(y), scale(y) and their like; else NULL.
response_transformation <- function(fit) {
  frame <- model.frame(fit)
  call <- outcome_expression(fit)
  if (!is.call(call) || length(call) != 2) {
    return(NULL)
  }
  name <- deparse(call[[1]])
  inner <- call[[2]]
  if (name == "scale" && is.name(inner)) {
    scaled <- attr(attr(frame, "terms"), "predvars")[[2]]
    tran <- emmeans::make.tran("scale", y = 0, center = scaled$center, scale = scaled$scale)
    return(list(tran = tran))
  }
  shifted <- is.call(inner) && identical(inner[[1]], quote(`+`)) && length(inner) == 3 &&
    is.name(inner[[2]]) && is.numeric(inner[[3]])
  if (name %in% c("log", "log2", "log10", "log1p", "sqrt") && (is.name(inner) || shifted)) {
    list(tran = name, tran.offset = if (shifted) inner[[3]])
  }
}

with_transformation <- function(grid, transformation) {
  if (is.null(transformation)) {
    return(grid)
  }
  grid@misc[[if (is.null(grid@misc[["tran"]])) "tran" else "tran2"]] <- transformation[["tran"]]
  grid@misc$tran.offset <- transformation$tran.offset
  grid@misc$inv.lbl <- "response"
  grid
}

# emmeans says some things that matter, such as that a term is in an interaction, as messages.
with_emmeans_notes <- function(expression) {
  withCallingHandlers(expression, message = function(condition) {
    text <- gsub("\\s+", " ", sub("^NOTE: *", "", conditionMessage(condition)))
    note("emmeans: ", trimws(text))
    invokeRestart("muffleMessage")
  })
}

# emmeans drops a level of `at` that it does not know, without a word.
checked_at <- function(at, arguments) {
  known <- suppressMessages(do.call(emmeans::ref_grid, arguments))@levels
  coerced <- coerced_columns(arguments$object)
  for (name in names(at)) {
    column <- arguments$data[[name]]
    values <- at[[name]]
    if (is_categorical(column) || name %in% coerced) {
      levels <- as.character(known[[name]])
      chosen <- vapply(values, named_level, "", levels, name, "at")
      at[[name]] <- known[[name]][match(unique(chosen), levels)]
      next
    }
    at[[name]] <- values <- unique(unname(given_probes(unlist(values), name)))
    if (any(beyond_range(values, as.numeric(column)))) {
      note(quoted(name), " was not observed at all the values in `at`; some are extrapolations.")
    }
  }
  at
}

# The numeric columns that the formula makes into factors, as factor(cyl) does.
coerced_columns <- function(fit) {
  unlist(lapply(factor_variables(fit), function(variable) all.vars(variable$call)))
}

factor_variables <- function(fit) {
  frame <- model.frame(fit)
  calls <- as.list(attr(attr(frame, "terms"), "variables"))[-1]
  at <- setdiff(which(vapply(frame, is.factor, NA)), 1)
  lapply(at, function(i) list(call = calls[[i]], levels = length(unique(frame[[i]]))))
}

note_binned <- function(fit, rows, fixed) {
  for (variable in factor_variables(fit)) {
    column <- all.vars(variable$call)
    if (length(column) > 1 || column %in% fixed) next
    if (length(unique(rows[[column]])) > variable$levels) {
      note(
        "emmeans takes every value of ", quoted(column), " as a level, not the groups of ",
        deparse1(variable$call), ". Make the groups a column, and fit again."
      )
    }
  }
}

# `options` go to ref_grid(). With `trend`, the estimates are slopes along that variable.
marginal_grid <- function(fit, data, specs = NULL, by = NULL, at = NULL, weights, response,
                          options, inferences = NULL, trend = NULL, repair = TRUE) {
  arguments <- c(grid_arguments(fit, data, inferences, repair), options)
  note_binned(fit, arguments$data, names(at))
  if (length(at)) arguments$at <- checked_at(at, arguments)
  transformation <- response_transformation(fit)
  outcome <- outcome_expression(fit)
  if (response && is.null(transformation) && is_transformed(outcome, model.frame(fit)[[1]])) {
    note("The estimates are of ", deparse1(outcome), ", which cannot be transformed back.")
  }
  grid <- with_emmeans_notes(if (is.null(trend)) {
    with_transformation(do.call(emmeans::ref_grid, arguments), transformation)
  } else {
    trend_grid(arguments, trend, response, transformation)
  })
  category <- grid@roles$multresp
  groups <- c(by, category)
  means <- with_emmeans_notes(emmeans::emmeans(
    grid, c(specs, groups, if (!length(c(specs, groups))) "1"),
    by = if (length(specs) && length(groups)) groups, weights = weights
  ))
  # A nested factor brings along the one that it is nested in.
  if (length(specs)) specs <- setdiff(names(means@levels), groups)
  list(
    grid = means, specs = specs, by = by, category = category,
    held = Filter(function(values) is.numeric(values) && length(values) == 1, grid@levels),
    quantiles = inherits(fit, c("rq", "rqs")), response = response && is.null(trend)
  )
}

outcome_expression <- function(fit) {
  attr(attr(model.frame(fit), "terms"), "variables")[[2]]
}

is_transformed <- function(outcome, values) {
  is.call(outcome) && is.numeric(values) && NCOL(values) == 1 && length(unique(values)) > 2
}

trend_grid <- function(arguments, trend, response, transformation) {
  values <- arguments$data[[trend]]
  if (is_categorical(values) || trend %in% coerced_columns(arguments$object)) {
    refuse(quoted(trend), " is categorical here, so it has no trend. Use emmeans.", kind = "input")
  }
  if (response && !is.null(transformation)) {
    arguments$object$call[[2]][[2]] <- outcome_expression(arguments$object)
  }
  if (response) arguments$regrid <- "response"
  do.call(emmeans::emtrends, c(arguments, list(var = trend)))
}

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

# The numbers are read by position from the end, because a user's column may be called "df" or "SE".
marginal_table <- function(means, grid, level, adjust, response, contrasts = FALSE) {
  table <- with_emmeans_notes(summary(
    grid,
    infer = TRUE, level = level, adjust = adjust, type = if (response) "response" else "link"
  ))
  numbers <- as.list(table)[-seq_along(grid@levels)]
  if (anyNA(numbers[[1]])) note_not_estimable()
  keys <- list(term = if (length(means$specs)) toString(means$specs) else "overall")
  keys <- c(keys, if (contrasts) {
    list(contrast = as.character(table[[1]]))
  } else {
    list(level = grid_labels(table, means$specs, FALSE))
  })
  category <- if (length(means$category)) list(response = as.character(table[[means$category]]))
  if (means$quantiles) category <- list(tau = as.numeric(category$response))
  do.call(new_table, c(category, keys, list(
    by = grid_labels(table, means$by, TRUE), measure = attr(table, "estName"),
    estimate = numbers[[1]], std_error = numbers[[2]], df = as.numeric(numbers[[3]]),
    statistic = numbers[[length(numbers) - 1]], p_value = numbers[[length(numbers)]],
    conf_low = numbers[[4]], conf_high = numbers[[5]], adjust = attr(table, "adjust")
  )))
}

marginal_estimates <- function(means, level, adjust, seed) {
  set.seed(seed)
  marginal_table(means, means$grid, level, adjust, means$response)
}

# `method` is one of emmeans' families, or for each contrast by name the weight of some levels.
marginal_contrasts <- function(means, method, reference = NULL, adjust = NULL, level, differences,
                               seed) {
  grid <- means$grid
  levels <- unique(grid_labels(suppressMessages(summary(grid)), means$specs, FALSE))
  if (length(levels) < 2) {
    refuse(
      "There is one estimate in each group, so nothing to contrast. Name a factor in `specs`, or ",
      "give a numeric variable several values in `at`.",
      kind = "input"
    )
  }
  position <- function(value, argument) {
    match(named_level(value, levels, toString(means$specs), argument), levels)
  }
  if (is.list(method)) {
    method <- lapply(method, function(weights) {
      at <- vapply(names(weights), position, 0L, "method")
      replace(numeric(length(levels)), at, unlist(weights))
    })
  }
  if (differences) grid <- emmeans::regrid(grid, "response")
  arguments <- list(grid, method = method)
  if (!is.null(reference)) arguments$ref <- position(reference, "reference")
  compared <- with_emmeans_notes(do.call(emmeans::contrast, arguments))
  if (means$response && !is.null(grid@misc[["tran"]]) && is.null(compared@misc[["tran"]])) {
    note(
      "These contrasts cannot be transformed back, so they are on the scale of the linear ",
      "predictor. differences=True compares the means on the response scale."
    )
  }
  set.seed(seed)
  marginal_table(means, compared, level, adjust %||% compared@misc$adjust, means$response, TRUE)
}

# What the estimates are averaged over, and where the numeric predictors are held.
marginal_description <- function(means) {
  averaged <- means$grid@misc$avgd.over
  held <- means$held[setdiff(names(means$held), c(means$specs, means$by, "1"))]
  as.character(c(
    if (length(averaged)) paste("Averaged over the levels of", toString(averaged)),
    if (length(held)) paste("At", grid_labels(held, names(held), TRUE))
  ))
}
