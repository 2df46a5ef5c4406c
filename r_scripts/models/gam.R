# Additive models, through mgcv::gam and mgcv::bam.
#
# mgcv parses columns' names as code, so it is given aliases. The fit's `frame` and `terms` have
# every variable, and its `estimate` the parametric part, all under their own names.

fit_gam <- function(call) {
  data <- as_called(call$data)
  aliases <- aliases_of(data)
  formula <- with_symbols(as_called(call$formula), aliases)
  restored <- function(expression) with_symbols(formula(expression), inverted(aliases))
  require_lone_smooths(as_called(call$formula))
  parts <- mgcv::interpret.gam(formula)
  frame <- frame_of_call(call, restored(parts$fake.formula), drop.unused.levels = TRUE)
  if (repairing() && any(weights_with_trials(frame) == 0)) {
    call$subset <- rows_that_count(frame, weights_with_trials(frame), "mgcv")
    frame <- frame_of_call(call, restored(parts$fake.formula), drop.unused.levels = TRUE)
  }
  diagnose_frame(frame)
  smoothed <- unlist(lapply(parts$smooth.spec, `[`, c("term", "by")))
  own <- list(
    aliases = aliases, formula = as_called(call$formula), specs = parts$smooth.spec,
    parametric = terms(restored(parts$pf)), as_factors = names(aliases)[aliases %in% smoothed]
  )
  codings <- as_called(call$contrasts)
  for (name in setdiff(intersect(names(codings), names(frame)), names(data))) {
    refuse_input("mgcv takes contrasts only for a column. Make ", quoted(name), " one.")
  }
  coded <- for_mgcv(own, frame, with_contrasts_set(data, frame, codings))
  aliased <- replace(call, c("formula", "data"), list(formula, coded))
  if (length(call$knots)) names(aliased$knots)[-1] <- aliases[names(call$knots)[-1]]
  aliased$contrasts <- NULL
  native <- in_own_words(aliases, {
    lapply(own$specs, require_sound_smooth, coded[rownames(frame), , drop = FALSE])
    # On many rows mgcv draws its knots, but from a seed of its own.
    with_cells_in_order(without_draws(as_called(aliased)))
  })
  by_variable <- function(found) {
    spelled <- as.character(names(found))
    columns <- names(aliases)[match(spelled, aliases)]
    stats::setNames(as.list(found), ifelse(is.na(columns), unaliased(spelled, aliases), columns))
  }
  parametric <- seq_len(native$nsdf)
  estimate <- coef(native)[parametric]
  names(estimate) <- unaliased(as.character(names(estimate)), aliases)
  fit <- new_fit(
    native, frame, attr(frame, "terms"), estimate, native$Vp[parametric, parametric, drop = FALSE],
    gam_df(native), compared_given = NULL, call = call,
    contrasts = if (length(native$contrasts)) by_variable(native$contrasts),
    xlevels = by_variable(native$xlevels), family = native$family,
    weights = weights_with_trials(frame),
    weights_mean = glm_weights_mean(native$family, frame), own = own
  )
  if (repairing()) require_estimable_gam(fit)
  fit
}

gam_df <- function(native) {
  if (native$scale.estimated) max(length(native$y) - sum(native$edf), 0) else Inf
}

# For a plain script.
parametric_table <- function(native, level) {
  own <- seq_len(native$nsdf)
  wald_table(coef(native)[own], sqrt(diag(native$Vp))[own], level, gam_df(native))
}

# mgcv sets some coefficient of an aliased set to zero, even the intercept, and which one depends on
# the order of the rows and on the units.
require_estimable_gam <- function(fit) {
  native <- fit$native
  if (native$nsdf && (isTRUE(native$rank < length(coef(native))) || any(diag(native$Vp) == 0))) {
    require_estimable(gam_equations(fit)$location$x, "mgcv", needs_spare_rows = FALSE)
  }
}

# With discrete = TRUE the last factor of s(a, b, bs = "re") varies fastest among the coefficients.
# Only the discrete predictions know that: the others use this formula, where the first does.
with_cells_in_order <- function(native) {
  native$smooth <- lapply(native$smooth, function(smooth) {
    if (inherits(smooth, "random.effect") && inherits(smooth, "tensor.smooth")) {
      smooth$form[[2]] <- str2lang(paste(paste(rev(smooth$term), collapse = ":"), "- 1"))
    }
    smooth
  })
  native
}

# mgcv takes neither text nor times in a smooth.
for_mgcv <- function(own, frame, rows) {
  for (name in intersect(own$as_factors, names(rows))) {
    values <- rows[[name]]
    if (is.character(values)) {
      rows[[name]] <- factor(values, levels(factor(frame[[name]])))
    } else if (!is.factor(values)) {
      rows[[name]] <- as.vector(unclass(values))
    }
  }
  stats::setNames(rows, own$aliases[names(rows)])
}

# For a package that has no argument `contrasts`, as mgcv has none. A refit may have lost a factor.
with_contrasts_set <- function(data, frame, codings) {
  for (name in intersect(names(codings), names(frame))) {
    data[[name]] <- factor(data[[name]], levels(factor(frame[[name]])))
    # `contrasts<-` would fill out a matrix of fewer contrasts than the levels allow.
    attr(data[[name]], "contrasts") <- codings[[name]]
  }
  data
}

smooth_labels <- function(fit) {
  unaliased(vapply(fit$native$smooth, `[[`, "", "label"), fit$own$aliases)
}

describe_gam <- function(fit, data) {
  described <- describe_fit(fit, data)
  native <- fit$native
  in_own_words(fit$own$aliases, for (spec in fit$own$specs) doubt_smooth(spec, fit))
  doubt_small_bases(fit)
  is_deficient <- isTRUE(native$rank < length(coef(native)))
  is_separated <- doubt_gam_separation(fit, is_deficient)
  if (is_deficient && !is_separated) {
    zeroed <- unaliased(names(coef(native))[diag(native$Vp) == 0], fit$own$aliases)
    warn(
      "Some terms repeat one another, as x repeats the linear part of s(x), so their separate ",
      "estimates and tests mean nothing.",
      if (length(zeroed)) paste0(" mgcv set ", quoted(zeroed), " to zero."),
      " Drop the redundant term."
    )
  }
  if (!is_separated && !gam_converged(native)) {
    doubt("unconverged", "The fit did not converge. Use a smaller `k`, or method=\"REML\".")
  }
  if (native$scale.estimated) doubt_exact_fit(fit, fitted(native), native$y - fitted(native), 1)
  described
}

gam_converged <- function(native) {
  !isFALSE(native$converged) && !identical(native$outer.info$conv, "iteration limit reached")
}

gam_parameters <- function(fit) {
  with_smooths <- function() parameter_set(coef(fit$native), fit$native$Vp, fit$df)
  list(parameter_set(fit$estimate, fit$covariance, fit$df, for_means = with_smooths))
}

gam_glance <- function(fit, data) {
  native <- fit$native
  shares <- summary(native, re.test = FALSE)
  has_likelihood <- !startsWith(fit$family$family, "quasi")
  new_table(
    rows_counted(frame_weights(fit$frame), data), adj_r_squared = shares$r.sq,
    deviance_explained = shares$dev.expl, edf = sum(native$edf), df_residual = shares$residual.df,
    deviance = native$deviance, null_deviance = native$null.deviance, dispersion = native$sig2,
    theta = if (length(fit$family$getTheta)) fit$family$getTheta(TRUE),
    smoothing_score = native$gcv.ubre, if (has_likelihood) own_criteria(fit),
    converged = gam_converged(native)
  )
}

gam_summary_text <- function(fit) {
  found <- summary(fit$native)
  found$formula <- fit$own$formula
  for (name in c("p.table", "s.table")[lengths(found[c("p.table", "s.table")]) > 0]) {
    rownames(found[[name]]) <- unaliased(rownames(found[[name]]), fit$own$aliases)
  }
  printed(found)
}

gam_ready <- function(fit, data, newdata) {
  for (name in intersect(names(Filter(is_coded, fit$frame)), names(newdata))) {
    known_levels(newdata[[name]], levels(factor(fit$frame[[name]])), name)
  }
  if (repairing()) {
    rows <- lapply(list(data, newdata), for_mgcv, own = fit$own, frame = fit$frame)
    terms <- fit$native$pterms
    fit$native$pterms <- in_own_words(fit$own$aliases, frozen_terms(terms, rows[[1]], rows[[2]]))
  }
  fit
}

# By default bam would round each new row to a grid that depends on the others.
mgcv_prediction <- function(fit, newdata, ...) {
  arguments <- list(fit$native, ..., discrete = FALSE)
  if (!is.null(newdata)) arguments$newdata <- for_mgcv(fit$own, fit$frame, newdata)
  in_own_words(fit$own$aliases, do.call(predict, arguments))
}

gam_predict <- function(fit, data, newdata = NULL, scale, level, exclude = character()) {
  labels <- vapply(fit$native$smooth, `[[`, "", "label")
  exclude <- if (length(exclude)) labels[chosen_smooths(fit, exclude, "`exclude`")]
  rows <- if (!is.null(newdata)) which(stats::complete.cases(newdata) | !length(newdata))
  link <- list(fit = numeric(), se.fit = numeric())
  if (is.null(newdata) || length(rows)) {
    link <- mgcv_prediction(fit, newdata[rows, , drop = FALSE], se.fit = TRUE, exclude = exclude)
  }
  table <- with_limits(c(link$fit), c(link$se.fit), qnorm((1 + level) / 2))
  if (scale == "response") table <- on_response_scale(table, fit$family)
  if (is.null(newdata)) row_table(fit, data, table) else with_gaps(table, rows, nrow(newdata))
}

gam_means <- function(fit, newdata) {
  x <- mgcv_prediction(fit, newdata, type = "lpmatrix")
  under_link(list(x = x, offset = c(attr(x, "model.offset") %||% 0)), fit$family)
}

# The parametric terms are tested as in any model, and the smooths as in anova.gam.
gam_marginal <- function(fit, type, test = NULL) {
  if (!is.null(test) && test != "Wald") refuse_input("The terms of a gam have only Wald tests.")
  smooths <- gam_smooths(fit)
  if (!length(term_labels(fit))) {
    return(smooths)
  }
  parametric <- wald_marginal(fit, type)
  bind_tables(list(parametric, smooths))[names(smooths)]
}

gam_nested <- function(fits, names, test = NULL) {
  # R compares the outcomes by name, and each fit has an alias of its own.
  natives <- lapply(fits, function(fit) {
    fit$native$formula[[2]] <- quote(outcome)
    fit$native
  })
  by_size <- function(size) vapply(natives, size, 0)
  ranks <- order(order(
    by_size(function(each) length(coef(each))), by_size(function(each) ncol(each$model)),
    by_size(function(each) sum(each$edf)), names
  ))
  columns <- lapply(fits, function(fit) all.vars(fit$own$formula))
  sorted <- nesting_order(ranks, names, function(i, j) all(columns[[i]] %in% columns[[j]]))
  by_f <- (test %||% if (natives[[1]]$scale.estimated) "F" else "LR") == "F"
  table <- do.call(anova, c(natives[sorted], test = if (by_f) "F" else "Chisq"))
  if (any(table$Df[-1] < 1)) {
    warn(
      "These fits differ by less than one effective degree of freedom, so the p-value is ",
      "unreliable. Compare them with aic_table()."
    )
  }
  # As in R, the dispersion is that of the fit with the fewest residual degrees of freedom.
  dispersion <- natives[sorted][[which.min(table[["Resid. Df"]])]]$sig2
  new_table(
    model = names[sorted], df_residual = table[["Resid. Df"]], deviance = table[["Resid. Dev"]],
    df = table$Df, statistic = table[["F"]] %||% (table$Deviance / dispersion),
    p_value = anova_p_value(table)
  )
}

gam_term_tests <- like(
  wald_term_tests,
  marginal = gam_marginal, nested = gam_nested, formula = formula_of_call
)

gam_facts <- function(fit) link_facts(fit, "gam")

gam_equations <- function(fit, frame = fit$frame, recode = identity) {
  list(location = new_equation(fit$own$parametric, frame, recode(fit$contrasts)))
}

tight_gam <- function(fit) {
  control <- list(epsilon = 1e-11, mgcv.tol = 1e-11, newton = list(conv.tol = 1e-10))
  refit(fit, control = do.call(mgcv::gam.control, control))
}

gam_model <- like(
  linear_model,
  fit = fit_gam, describe = describe_gam, glance = gam_glance, summary = gam_summary_text,
  augment = glm_augment, ready = gam_ready, predict = gam_predict, equations = gam_equations,
  parameters = gam_parameters, means = gam_means, term_tests = gam_term_tests,
  smooths = gam_smooths, reference = like(plain_reference, facts = gam_facts, tighten = tight_gam),
  grid = gam_grid, inflation = NULL
)
