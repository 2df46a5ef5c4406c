# Additive models, through mgcv::gam and mgcv::bam.
#
# mgcv parses columns' names as code, so it is given aliases. Its fit is kept as `native`, beside
# the frame, the terms and the coefficients of the parametric part under their own names.

fit_gam <- function(call) {
  data <- as_called(call$data)
  aliases <- aliases_of(data)
  formula <- with_symbols(as_called(call$formula), aliases)
  own <- function(expression) with_symbols(formula(expression), inverted(aliases))
  require_lone_smooths(as_called(call$formula))
  parts <- mgcv::interpret.gam(formula)
  frame <- frame_of_call(call, own(parts$fake.formula), drop.unused.levels = TRUE)
  if (repairing() && any(frame_weights(frame) == 0)) {
    call$subset <- rows_that_count(frame, frame_weights(frame), "mgcv")
    frame <- frame_of_call(call, own(parts$fake.formula), drop.unused.levels = TRUE)
  }
  diagnose_frame(frame)
  smoothed <- unlist(lapply(parts$smooth.spec, `[`, c("term", "by")))
  fit <- list(
    call = call, aliases = aliases, model = frame, formula = as_called(call$formula),
    specs = parts$smooth.spec, terms = terms(own(parts$pf)),
    as_factors = names(aliases)[aliases %in% smoothed]
  )
  fit$contrasts <- as_called(call$contrasts)
  call[c("formula", "data")] <- list(formula, coded_for_mgcv(fit, data))
  if (length(call$knots)) names(call$knots)[-1] <- aliases[names(call$knots)[-1]]
  call$contrasts <- NULL
  fit$native <- native <- in_own_words(aliases, {
    lapply(fit$specs, require_sound_smooth, call$data[rownames(frame), , drop = FALSE])
    with_cells_in_order(as_called(call))
  })
  parametric <- coef(native)[seq_len(native$nsdf)]
  names(parametric) <- unaliased(as.character(names(parametric)), aliases)
  by_variable <- function(found) {
    spelled <- as.character(names(found))
    columns <- names(aliases)[match(spelled, aliases)]
    stats::setNames(as.list(found), ifelse(is.na(columns), unaliased(spelled, aliases), columns))
  }
  fit$contrasts <- if (length(native$contrasts)) by_variable(native$contrasts)
  fit <- c(fit, native[c("family", "prior.weights")], list(
    coefficients = parametric, xlevels = by_variable(native$xlevels)
  ))
  if (repairing()) require_estimable_gam(fit)
  fit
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

# mgcv takes neither text nor times in a smooth, and has no argument `contrasts`.
for_mgcv <- function(fit, rows) {
  for (name in intersect(fit$as_factors, names(rows))) {
    values <- rows[[name]]
    if (is.character(values)) {
      levels <- levels(factor(fit$model[[name]]))
      rows[[name]] <- factor(values, levels)
    } else if (!is.factor(values)) {
      rows[[name]] <- as.vector(unclass(values))
    }
  }
  stats::setNames(rows, fit$aliases[names(rows)])
}

coded_for_mgcv <- function(fit, data) {
  # A refit may have lost a factor.
  for (name in intersect(names(fit$contrasts), names(fit$model))) {
    if (!name %in% names(data)) {
      refuse_input("mgcv takes contrasts only for a column. Make ", quoted(name), " one.")
    }
    data[[name]] <- factor(data[[name]], levels(factor(fit$model[[name]])))
    contrasts(data[[name]]) <- fit$contrasts[[name]]
  }
  for_mgcv(fit, data)
}

smooth_labels <- function(fit) {
  unaliased(vapply(fit$native$smooth, `[[`, "", "label"), fit$aliases)
}

describe_gam <- function(fit, data) {
  described <- describe_fit(fit, data)
  native <- fit$native
  in_own_words(fit$aliases, for (spec in fit$specs) doubt_smooth(spec, fit))
  doubt_small_bases(fit)
  is_deficient <- isTRUE(native$rank < length(coef(native)))
  is_separated <- doubt_gam_separation(fit, is_deficient)
  if (is_deficient && !is_separated) {
    zeroed <- unaliased(names(coef(native))[diag(native$Vp) == 0], fit$aliases)
    note(
      "Some terms repeat one another, as x does a part of s(x), so their separate estimates and ",
      "tests mean nothing.", if (length(zeroed)) paste0(" mgcv set ", quoted(zeroed), " to zero.")
    )
  }
  if (!is_separated && !gam_converged(native)) {
    doubt("unconverged", "The fit did not converge. Use a smaller `k`, or method=\"REML\".")
  }
  if (native$scale.estimated) {
    rows <- list(df.residual = 1, fitted.values = native$fitted.values, model = fit$model)
    doubt_exact_fit(rows, native$y - native$fitted.values)
  }
  described
}

gam_converged <- function(native) {
  !isFALSE(native$converged) && !identical(native$outer.info$conv, "iteration limit reached")
}

gam_df <- function(fit, test = NULL) {
  if (fit$native$scale.estimated) length(fit$native$y) - sum(fit$native$edf) else Inf
}

gam_inference <- function(fit) {
  own <- seq_along(fit$coefficients)
  whole <- list(estimate = coef(fit$native), covariance = fit$native$Vp, df = gam_df(fit))
  list(list(
    estimate = fit$coefficients, covariance = whole$covariance[own, own, drop = FALSE],
    df = whole$df, with_smooths = whole
  ))
}

gam_coefficients <- function(fit, level) parametric_table(fit$native, level, names(coef(fit)))

parametric_table <- function(native, level, names = base::names(coef(native))) {
  own <- seq_len(native$nsdf)
  df <- if (native$scale.estimated) length(native$y) - sum(native$edf) else Inf
  estimate <- stats::setNames(coef(native)[own], names[own])
  wald_table(estimate, sqrt(diag(native$Vp))[own], level, df)
}

gam_criteria <- function(fit) information_criteria(fit$native)

gam_glance <- function(fit, data) {
  native <- fit$native
  shares <- summary(native, re.test = FALSE)
  has_likelihood <- !startsWith(fit$family$family, "quasi")
  new_table(
    rows_counted(frame_weights(fit$model), data), adj_r_squared = shares$r.sq,
    deviance_explained = shares$dev.expl, edf = sum(native$edf), df_residual = shares$residual.df,
    deviance = native$deviance, null_deviance = native$null.deviance, dispersion = native$sig2,
    theta = if (length(fit$family$getTheta)) fit$family$getTheta(TRUE),
    smoothing_score = native$gcv.ubre, if (has_likelihood) gam_criteria(fit),
    converged = gam_converged(native)
  )
}

gam_summary_text <- function(fit) {
  found <- summary(fit$native)
  found$formula <- fit$formula
  for (name in c("p.table", "s.table")[lengths(found[c("p.table", "s.table")]) > 0]) {
    rownames(found[[name]]) <- unaliased(rownames(found[[name]]), fit$aliases)
  }
  paste(utils::capture.output(print(found)), collapse = "\n")
}

gam_augment <- function(fit, data) {
  native <- fit$native
  row_table(
    fit, data, observed = as.numeric(native$y), fitted = native$fitted.values,
    linear_predictor = native$linear.predictors, residual = residuals(native, "response"),
    deviance_residual = residuals(native, "deviance"),
    pearson_residual = residuals(native, "pearson")
  )
}

gam_ready <- function(fit, data, newdata) {
  for (name in intersect(names(Filter(is_coded, fit$model)), names(newdata))) {
    known_levels(newdata[[name]], levels(factor(fit$model[[name]])), name)
  }
  if (repairing()) {
    frozen <- function() {
      frozen_terms(fit$native$pterms, for_mgcv(fit, data), for_mgcv(fit, newdata))
    }
    fit$native$pterms <- in_own_words(fit$aliases, frozen())
  }
  fit
}

# By default bam would round each new row to a grid that depends on the others.
mgcv_prediction <- function(fit, newdata, ...) {
  arguments <- list(fit$native, ..., discrete = FALSE)
  if (!is.null(newdata)) arguments$newdata <- for_mgcv(fit, newdata)
  in_own_words(fit$aliases, do.call(predict, arguments))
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
  offset <- c(attr(x, "model.offset") %||% 0)
  function(values) fit$family$linkinv(c(x %*% values) + offset)
}

# The parametric terms are tested as in any model, and the smooths as in anova.gam.
gam_marginal <- function(fit, type, test = NULL) {
  if (!is.null(test) && test != "Wald") refuse_input("The terms of a gam have only Wald tests.")
  smooths <- gam_smooths(fit)
  if (!length(labels(fit$terms))) {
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
  sorted <- order(
    by_size(function(each) length(coef(each))), by_size(function(each) ncol(each$model)),
    by_size(function(each) sum(each$edf)), names
  )
  for (i in seq_along(sorted)[-1]) {
    columns <- lapply(fits[sorted[i - 1:0]], function(fit) all.vars(fit$formula))
    if (!all(columns[[1]] %in% columns[[2]])) refuse_not_nested(names[sorted[i - 1:0]])
  }
  by_f <- (test %||% if (natives[[1]]$scale.estimated) "F" else "LR") == "F"
  table <- do.call(anova, c(natives[sorted], test = if (by_f) "F" else "Chisq"))
  if (any(table$Df[-1] < 1)) {
    note("These fits differ by less than one effective degree of freedom. Use aic_table().")
  }
  # As in R, the dispersion is that of the fit with the fewest residual degrees of freedom.
  dispersion <- natives[sorted][[which.min(table[["Resid. Df"]])]]$sig2
  new_table(
    model = names[sorted], df_residual = table[["Resid. Df"]], deviance = table[["Resid. Dev"]],
    df = table$Df, statistic = table[["F"]] %||% (table$Deviance / dispersion),
    p_value = anova_p_value(table)
  )
}

gam_term_tests <- list(
  sequential = wald_sequential, marginal = gam_marginal, deletions = wald_deletions,
  nested = gam_nested
)

gam_facts <- function(fit) link_facts(fit, "gam")

own_formula <- function(fit) fit$formula

gam_terms <- function(fit) attr(fit$model, "terms")

gam_equations <- function(fit) one_equation(fit, fit$model)

tight_gam <- function(fit) {
  control <- list(epsilon = 1e-11, mgcv.tol = 1e-11, newton = list(conv.tol = 1e-10))
  refit(fit, control = do.call(mgcv::gam.control, control))
}

gam_model <- list(
  weights_mean = as_glm_weights,
  fit = fit_gam, describe = describe_gam, coefficients = gam_coefficients, glance = gam_glance,
  summary = gam_summary_text, inference = gam_inference, facts = gam_facts,
  frame = own_frame, terms = gam_terms, formula = own_formula, equations = gam_equations,
  ready = gam_ready, augment = gam_augment, predict = gam_predict,
  term_tests = gam_term_tests, joint_df = gam_df, criteria = gam_criteria, smooths = gam_smooths,
  parameters = gam_inference, means = gam_means, tighten = tight_gam
)
