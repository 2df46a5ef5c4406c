# Estimated marginal means and trends, through emmeans.

# `options` go to ref_grid(). With `trend`, the estimates are slopes along that variable.
marginal_grid <- function(fit, data, specs = NULL, by = NULL, at = NULL, weights, response,
                          options, parameters = NULL, trend = NULL) {
  if (!length(fit$estimate)) refuse_input("The model has no coefficient, and so no marginal mean.")
  if (length(model$grid$through)) {
    return(model$grid$through(fit, function(fit, data) {
      marginal_grid(fit, data, specs, by, at, weights, response, options, trend = trend)
    }))
  }
  aliases <- awkward_aliases(data)
  given <- with_aliases(list(fit = fit, data = data, at = at, parameters = parameters), aliases)
  named <- lapply(list(specs = specs, by = by, trend = trend), aliased_text, aliases)
  worded <- if (length(aliases)) function(value) in_own_words(aliases_of(data), value) else identity
  means <- worded(grid_of_means(
    given$fit, given$data, named$specs, named$by, given$at, weights, response, options,
    given$parameters, named$trend
  ))
  c(means, list(aliases = aliases))
}

grid_of_means <- function(fit, data, specs, by, at, weights, response, options, parameters, trend) {
  estimated <- function() {
    arguments <- grid_arguments(fit, data, parameters, options$mode, response)
    arguments <- c(arguments, options[setdiff(names(options), names(arguments))])
    # A grid over emmeans' limit can leave out factors that are in no interaction, where averaging
    # over them first gives the same result.
    is_linear <- weights == "equal" && is.null(options$mode) && !(response && length(trend))
    is_linear <- is_linear && is.null(arguments$nuisance)
    if (is_linear && prod(vapply(factor_variables(fit), `[[`, 0L, "levels")) > 10000) {
      factors <- names(Filter(is_categorical, arguments$data))
      arguments$nuisance <- setdiff(factors, c(specs, by, names(at)))
    }
    grid <- with_emmeans_notes(whole_grid(fit, arguments, at, response, options$mode, trend))
    averaged_grid(grid, specs, by, weights)
  }
  faults <- if (repairing()) grid_faults(fit, data, at, response, options$mode, trend)
  means <- if (length(faults)) {
    # An inverse link can round different means to one value, whose contrasts still differ.
    numbers <- function(means) {
      c(if (response) grid_numbers(means$grid, "response"), grid_numbers(means$grid, "link"))
    }
    mended(unrepaired(estimated()), estimated(), faults, numbers)
  } else {
    estimated()
  }
  is_undone <- !is.null(response_transformation(fit)) || leaves_inverse_to_emmeans(fit, data)
  if (response && has_transformed_outcome(fit) && !is_undone) {
    outcome <- deparse1(outcome_expression(fit))
    warn(
      "The estimates are of ", outcome, ", which cannot be transformed back to the scale of its ",
      "column."
    )
  }
  n_clusters <- attr(parameters[[1]]$covariance, "n_clusters")
  undone <- if (response && has_transformed_outcome(fit) && is_undone) undone_outcome(fit, data)
  c(means, list(response = response && is.null(trend), n_clusters = n_clusters, undone = undone))
}

# The outcome's column, and whether what was modelled is the mean of its logarithm.
undone_outcome <- function(fit, data) {
  transformation <- response_transformation(fit)
  is_log <- any(c("log", "log2", "log10") %in% transformation["tran"])
  is_direct <- is.null(transformation$tran.offset) && all(fit$family$link == "identity")
  column <- intersect(all.vars(outcome_expression(fit)), names(data))
  list(column = column, is_geometric = is_log && is_direct)
}

grid_numbers <- function(grid, scale) {
  table <- suppressMessages(summary(grid, type = scale))
  unlist(as.list(table)[length(grid@levels) + 1:3])
}

whole_grid <- function(fit, arguments, at, response, mode, trend) {
  groups <- if (repairing()) grouped_columns(fit, arguments$data, names(at))
  is_grouped <- length(trend) && trend %in% c(names(groups), coerced_columns(fit))
  if (is_grouped || length(trend) && is_categorical(arguments$data[[trend]])) {
    refuse_input(quoted(trend), " is categorical here, so it has no trend. Use emmeans.")
  }
  arguments <- with_groups_as_levels(arguments, groups)
  unrestricted <- if (length(at)) quiet_grid(arguments)
  if (length(at)) at <- checked_at(fit, at, arguments$data, unrestricted@levels)
  coerced <- names(at) %in% coerced_columns(fit) & repairing()
  if (!all(coerced)) {
    arguments$at <- at[!coerced]
    arguments <- without_false_nesting(arguments, unrestricted)
  }
  grid <- if (length(trend)) {
    trend_grid(fit, arguments, trend, mode, response)
  } else {
    reference_grid(fit, arguments, mode, response)
  }
  for (name in names(at)[coerced]) grid <- with_levels_kept(grid, name, at[[name]])
  with_group_labels(grid, arguments$data, groups)
}

averaged_grid <- function(grid, specs, by, weights) {
  # emmeans would warn of an interaction in relevel(g, "b"), as if the string were a variable.
  if (all(attr(grid@model.info$terms, "order") == 1)) grid@model.info$terms <- NULL
  require_in_grid(c(specs, by), grid@levels)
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
    held = Filter(function(values) is.numeric(values) && length(values) == 1, grid@levels)
  )
}

# ref_grid() does this for factor(x) too early: the rows that it moves are then paired wrongly when
# it turns a multinomial fit's logits into probabilities.
with_levels_kept <- function(grid, name, levels) {
  kept <- grid@grid[[name]] %in% levels
  grid@levels[[name]] <- levels
  with_grid_rows(grid, kept, grid@linfct[kept, , drop = FALSE])
}

with_grid_rows <- function(grid, kept, weights) {
  grid@linfct <- weights
  grid@grid <- grid@grid[kept, , drop = FALSE]
  grid@misc$display <- grid@misc$display[kept]
  grid
}

# emtrends() steps by a thousandth of the range, over which a logarithm of a small value bends.
warn_long_step <- function(fit, arguments, trend) {
  bends <- function(variable) {
    trend %in% all.vars(variable) && any(grepl("^log|^sqrt$", setdiff(all.names(variable), trend)))
  }
  values <- as.numeric(arguments$data[[trend]])
  step <- 0.001 * diff(range(values))
  from <- min(arguments$at[[trend]] %||% mean(values))
  if (from > 0 && step > 0.02 * from && any(vapply(model_variables(fit)[-1], bends, NA))) {
    warn(
      "This trend is the change from ", signif(from, 3), " to ", signif(from + step, 3), " in ",
      quoted(trend), ", as emtrends takes it, and can be far from the slope at ", signif(from, 3),
      ". avg_slopes() with `at` gives that slope."
    )
  }
}

trend_grid <- function(fit, arguments, trend, mode, response) {
  warn_long_step(fit, arguments, trend)
  if (!response) {
    terms <- attr(fit$frame, "terms")
    if (trend %in% all.vars(attr(terms, "variables")[c(1, attr(terms, "offset") + 1)])) {
      refuse(quoted(trend), " is in an offset, which a trend on this scale would leave out.")
    }
  }
  if (!response || !repairing()) {
    if (response && is.null(arguments$mode)) arguments$regrid <- "response"
    return(do.call(emmeans::emtrends, c(arguments, list(var = trend))))
  }
  # The same difference as emtrends() takes, which pairs the wrong rows of an ordinal fit's grid.
  from <- quiet_grid(arguments)@levels[[trend]]
  step <- 0.001 * diff(range(as.numeric(arguments$data[[trend]])))
  arguments$at[[trend]] <- c(from, from + step)
  grid <- response_scale_grid(reference_grid(fit, arguments, mode, response))
  first <- grid@grid[[trend]] %in% from
  change <- grid@linfct[!first, , drop = FALSE] - grid@linfct[first, , drop = FALSE]
  slopes <- with_grid_rows(grid, first, change / step)
  slopes@levels[[trend]] <- from
  slopes@misc$estName <- paste0(trend, ".trend")
  slopes@roles$trend <- trend
  slopes
}

# regrid() keeps every weight in its covariance, so only what can be estimated is at stake.
response_scale_grid <- function(grid) {
  at_stake <- can_be_rescaled(grid) &&
    any(estimable_rows(grid) != estimable_rows(with_unit_weights(grid)))
  grid <- emmeans::regrid(if (at_stake) rescaled_grid(grid) else grid, "response")
  # It keeps degrees of freedom for every row, but looks them up among the estimable rows.
  if (repairing() && length(grid@dfargs$df) > 1 && anyNA(grid@bhat)) {
    grid@dfargs$df <- grid@dfargs$df[!is.na(grid@bhat)]
    warn_repair(
      "emmeans-paired-rows",
      "beside a cell that is not estimable, emmeans takes the degrees of freedom of other rows."
    )
  }
  grid
}
