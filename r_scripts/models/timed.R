# What the models of a time to an event share.
#
# A fit is the package's object, with the frame, terms and names of the user's formula. It is
# `native` as well, where its columns are x1, x2 and so on: survival takes no contrasts, and looks
# for a fit's data again by name. The record's `solved(design)` fits it.

# Marks a term whose effect varies with time.
tt <- function(x) as.numeric(x)

calls_of <- function(terms, name) {
  variables <- as.list(attr(terms, "variables"))[-1]
  vapply(variables, function(each) is.call(each) && identical(each[[1]], as.name(name)), NA)
}

timed_design <- function(call, has_baseline = TRUE) {
  require_known_clusters(call)
  frame <- frame_of_call(call_without_zero_weights(call), cluster = call$cluster)
  frame <- without_empty_levels(frame)
  if (has_baseline) attr(attr(frame, "terms"), "intercept") <- 1L
  terms <- without_strata(attr(frame, "terms"))
  equation <- new_equation(terms, frame, eval(call$contrasts))
  y <- .subset2(frame, 1)
  if (!any(status_of(y) > 0)) refuse("None of the ", nrow(frame), " complete rows has the event.")
  if (length(call$cluster)) frame[["(cluster)"]] <- cluster_codes(c(unclass(frame[["(cluster)"]])))
  list(
    call = call, model = frame, terms = terms, xlevels = .getXlevels(terms, frame),
    contrasts = attr(equation$x, "contrasts"), x = equation$x, offset = equation$offset, y = y,
    strata = strata_of(attr(frame, "terms"), as_called(call$data), attr(frame, "row.names")),
    weights = model.weights(frame), cluster = frame[["(cluster)"]]
  )
}

require_known_clusters <- function(call) {
  ids <- as_called(call$cluster)
  if (anyNA(ids) && all(is.na(ids[attr(frame_of_call(call), "row.names")]))) {
    refuse("The `cluster` column is missing in every complete row. Fill it, or leave it out.")
  }
}

status_of <- function(y) .subset(y, seq_len(nrow(y)), ncol(y))

stop_times <- function(y) .subset(y, seq_len(nrow(y)), 1 + (attr(y, "type") == "counting"))

without_empty_levels <- function(frame) {
  is_used <- names(frame) %in% names(predictors_of(frame))
  is_used[which(calls_of(attr(frame, "terms"), "strata"))] <- FALSE
  has_empty <- function(values) is.factor(values) && !all(tabulate(values, nlevels(values)))
  gappy <- names(Filter(has_empty, frame[is_used]))
  if (length(gappy) && repairing()) {
    note_repair(
      "survival-empty-levels",
      "R would keep the levels of ", quoted(gappy), " that no row has, and could then take ",
      "another level for the reference without a word. They were dropped."
    )
    frame[gappy] <- lapply(frame[gappy], droplevels)
  }
  frame
}

# The attributes are edited, since a new formula would code an interaction with strata otherwise.
without_strata <- function(terms) {
  is_strata <- calls_of(terms, "strata")
  if (!any(is_strata)) {
    return(terms)
  }
  factors <- attr(terms, "factors")
  own <- colSums(factors[!is_strata, , drop = FALSE]) > 0
  kept <- !is_strata | rowSums(factors[, own, drop = FALSE]) > 0
  changed <- list(
    factors = if (any(own)) factors[kept, own, drop = FALSE] else integer(),
    term.labels = labels(terms)[own], order = attr(terms, "order")[own],
    variables = attr(terms, "variables")[c(TRUE, kept)],
    predvars = attr(terms, "predvars")[c(TRUE, kept)],
    offset = if (length(attr(terms, "offset"))) match(attr(terms, "offset"), which(kept))
  )
  for (name in names(changed)) attr(terms, name) <- changed[[name]]
  terms
}

# strata() pads its labels to suit the rows at hand, so new rows are matched by these instead.
strata_of <- function(terms, data, rows = TRUE) {
  columns <- all.vars(attr(terms, "variables")[c(TRUE, calls_of(terms, "strata"))])
  if (length(columns)) groups_of(lapply(data[columns], `[`, rows))
}

groups_of <- function(columns) {
  named <- Map(names(columns), lapply(columns, factor), f = function(name, values) {
    `levels<-`(values, sprintf("%s=%s", name, levels(values)))
  })
  interaction(named, drop = TRUE, sep = ", ", lex.order = TRUE)
}

with_strata <- function(formula) `environment<-`(formula, list2env(list(strata = survival::strata)))

slope_names <- function(x) colnames(x)[colnames(x) != "(Intercept)"]

slope_matrix <- function(x) x[, colnames(x) != "(Intercept)", drop = FALSE]

native_rows <- function(design) {
  x <- design$x
  columns <- lapply(which(colnames(x) != "(Intercept)"), function(j) unname(x[, j]))
  others <- list(
    y = design[["y"]], o = design[["offset"]], w = design[["weights"]], id = design[["cluster"]],
    s = if (nlevels(design[["strata"]]) > 1) design$strata
  )
  columns <- c(stats::setNames(columns, sprintf("x%d", seq_along(columns))), Filter(length, others))
  structure(columns, class = "data.frame", row.names = .set_row_names(nrow(x)))
}

# The fit's own call on those rows, with any other arguments.
native_fit <- function(design, ...) {
  rows <- native_rows(design)
  slopes <- grep("^x", names(rows), value = TRUE)
  is_varying <- slope_names(design$x) %in% varying_columns(design)
  slopes[is_varying] <- sprintf("tt(%s)", slopes[is_varying])
  others <- c(o = "offset(o)", s = "strata(s)")[intersect(c("o", "s"), names(rows))]
  intercept <- sum(colnames(design$x) == "(Intercept)")
  call <- design$call
  call[intersect(c("subset", "contrasts", "weights", "cluster"), names(call))] <- NULL
  call$formula <- reformulate(c(as.character(intercept), slopes, others), "y", env = globalenv())
  given <- list(
    data = quote(rows), weights = if (length(rows$w)) quote(w), na.action = quote(na.pass),
    cluster = if (length(rows$id)) quote(id), model = !any(is_varying), ...
  )
  given <- Filter(length, c(given, design$settings))
  call[names(given)] <- given
  # coxph's search for 0/1 columns is a quarter of its time, and the first rows can rule it out.
  may_be_dummy <- apply(utils::head(design$x, 20), 2, function(values) all(values %in% -1:1))
  if (is.null(call$dist) && !any(may_be_dummy[-1])) call["nocenter"] <- list(NULL)
  eval(call, list(rows = rows), globalenv())
}

# A term that a step has taken away, as in `tt(x) - tt(x)`, is still among the variables.
varying_columns <- function(design) {
  varying <- names(variables_of(design$terms, design$model))[calls_of(design$terms, "tt")]
  intersect(varying, colnames(design$x))
}

timed_fit <- function(design, native, names) {
  fit <- native
  fit[names(design)] <- design
  fit$native <- native
  fit$coefficients <- stats::setNames(native$coefficients %||% numeric(), names)
  fit
}

design_of <- function(fit) {
  parts <- c("call", "settings", "model", "terms", "contrasts", "x", "offset", "y", "strata")
  fit[intersect(c(parts, "weights", "cluster", "split"), names(fit))]
}

is_robust <- function(fit) !is.null(fit[["naive.var"]])

count_events <- function(fit) sum(status_of(fit$y) > 0)

events_per_timed_slope <- function(fit) {
  weights <- frame_weights(fit$model)
  events <- if (is_whole(weights)) sum(weights[status_of(fit$y) > 0]) else count_events(fit)
  events_per_slope(events, count_slopes(coef(fit)))
}

describe_timed <- function(fit, data) {
  note_aliased(coef(fit), if (length(fit$strata)) " A term may also be constant within strata.")
  names <- names(coef(fit))
  diverging <- fit$diverging & names != "(Intercept)"
  if (any(diverging)) {
    doubt(
      "separation", "The likelihood keeps rising, as when a group has no event, so there is no ",
      "finite estimate for ", quoted(names[diverging]), ". Such an estimate, its standard error ",
      "and its p-value only show where the fit stopped. ",
      if (!is_robust(fit)) "The likelihood ratios of anova() still hold. ",
      "Merge sparse levels, or drop the term."
    )
  } else if (!fit$converged) {
    doubt("unconverged", "The fit did not converge. Use fewer terms, or rescale the times.")
  }
  note_few_events(events_per_timed_slope(fit))
  if (model$link(fit) == "log") note_unlogged_offsets(attr(fit$model, "terms"), fit$model)
  describe_fit(fit, data)
}

timed_diverging <- function(fit) c(fit$diverging, logical(NROW(fit$var) - length(coef(fit))))

# The `estimate`s have any scales after the coefficients. An aliased one has a variance of zero.
timed_covariance <- function(fit, estimate = coef(fit), variance = fit[["var"]]) {
  known <- which(!is.na(estimate))
  covariance <- as.matrix(variance %||% 0)[known, known, drop = FALSE]
  `dimnames<-`(covariance, rep(list(names(known)), 2))
}

timed_inference <- function(fit) {
  lm_inference(fit, clustered_by(timed_covariance(fit), fit$model[["(cluster)"]]), Inf)
}

timed_coefficients <- function(fit, level, estimate = coef(fit)) {
  errors <- function(variance) {
    with_aliased(root_or_nan(diag(timed_covariance(fit, estimate, variance))), estimate)
  }
  table <- wald_table(estimate, errors(fit[["var"]]), level)
  if (is_robust(fit)) table$naive_std_error <- unname(errors(fit$naive.var))
  table
}

# That table, with the tests that the number of clusters allows.
by_timed_clusters <- function(table, fit, level) {
  covariance <- timed_inference(fit)[[1]]$covariance
  estimate <- stats::setNames(table$estimate, table$term)
  tests <- wald_table(estimate, table$std_error, level, test_df(covariance))
  table[names(tests)] <- tests
  with_clusters(table, covariance, df = test_df(covariance))
}

# The likelihood ratio, or where the errors are robust Wald's test.
timed_glance <- function(fit, data, ...) {
  k <- count_slopes(coef(fit))
  test <- if (!k || !attr(fit$terms, "intercept")) {
    no_test()
  } else if (is_robust(fit)) {
    slopes_test(fit, model$inference(fit)[[1]]$covariance)
  } else {
    likelihood_ratio(fit$loglik[2], fit$loglik[1], k)
  }
  new_table(
    n_obs = nrow(fit$model), n_dropped = nrow(data) - nrow(fit$model), n_events = count_events(fit),
    test, ..., events_per_parameter = events_per_timed_slope(fit), converged = fit$converged
  )
}

timed_summary_text <- function(fit) {
  native <- fit$native
  native[c("call", "coefficients")] <- list(fit$call, if (length(coef(fit))) coef(fit))
  native$na.action <- attr(fit$model, "na.action")
  summary_text(native)
}

# The model matrix, offset and strata of the `complete` rows to predict, and how many there are.
timed_rows <- function(fit, newdata) {
  if (length(varying_columns(fit))) {
    refuse_input("With tt(), a row's hazard depends on the time, so R has no value for it.")
  }
  if (is.null(newdata)) {
    return(c(fit[c("x", "offset", "strata")], list(complete = TRUE)))
  }
  rows <- linear_design(fit, newdata)
  rows$offset <- if (length(fit$offset)) rows$offset
  strata <- strata_of(attr(fit$model, "terms"), newdata)
  if (length(strata)) {
    strata <- factor(known_levels(strata, levels(fit$strata), "strata"), levels(fit$strata))
  }
  complete <- stats::complete.cases(rows$x, rows$offset, strata)
  if (!any(complete)) refuse("No row of `newdata` is complete.")
  list(
    x = rows$x[complete, , drop = FALSE], offset = rows$offset[complete], strata = strata[complete],
    complete = complete
  )
}

# `table` has the same number of adjacent lines for each of those `rows`.
on_timed_rows <- function(table, rows, fit, data, newdata, keys = NULL) {
  at <- if (is.null(newdata)) used_rows(fit) else which(rows$complete)
  lines <- nrow(table) / length(at)
  n <- nrow(newdata %||% data)
  table <- with_gaps(table, rep((at - 1) * lines, each = lines) + seq_len(lines), n * lines)
  new_table(lapply(keys, rep, n), table)
}

require_few_points <- function(rows, times) {
  if (rows * times > 5e6) {
    refuse_input(
      "That is ", rows, " curves of ", times, " points, and the limit is 5 million in all. ",
      "Give fewer rows in `newdata`."
    )
  }
}

# A varying column stands here at its own row's time, which tells it from the constant one.
timed_equations <- function(fit, frame = fit$model, ...) {
  equation <- equation_of(fit, frame, ...)
  for (name in varying_columns(fit)) {
    equation$x[, name] <- as_called(fit$call$tt)(equation$x[, name], stop_times(fit$y) + 1e-8)
  }
  list(location = equation)
}

timed_slope_covariance <- function(fit, x, ...) {
  require_no_aliases(coef(fit))
  slopes <- slope_names(x)
  timed_covariance(fit)[slopes, slopes]
}

timed_grid <- function(fit, data, ...) {
  if (any(calls_of(fit$terms, "strata"))) {
    refuse_input("emmeans cannot follow an interaction with strata(). Use predict() instead.")
  }
  inference <- model$inference(fit)[[1]]
  if (!"(Intercept)" %in% names(coef(fit)) && attr(fit$terms, "intercept")) {
    fit$coefficients <- c("(Intercept)" = 0, coef(fit))
    inference$covariance <- as.matrix(Matrix::bdiag(0, inference$covariance))
  }
  inference$df <- min(inference$df, fit[["df.residual"]])
  fit$family <- gaussian(model$link(fit))
  grid_as_of_glm(fit, data, inference)
}
