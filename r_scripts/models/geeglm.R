# Generalized estimating equations, through geepack::geeglm.

# ---- Fitting ----

# geeglm is given the model matrix, which changes no number: it stops at missing values, unused
# levels, contrasts and an outcome that is a factor. The fit's frame keeps the data's order.
fit_geeglm <- function(call) {
  frame <- gee_frame(call)
  terms <- attr(frame, "terms")
  x <- frame_matrix(frame, eval(call$contrasts))
  layout <- gee_layout(call, frame)
  working <- gee_working_columns(call, frame, x, layout)
  native <- run_geeglm(working$call)
  found <- from_working_columns(working$bases, coef(native), vcov(native))
  new_fit(
    native, frame, terms, found$estimate, found$covariance, Inf,
    contrasts = attr(x, "contrasts"), family = native$family, compared_given = NULL,
    weights_mean = "inverse variances",
    verdict = list(settled = gee_has_converged(native, working$call)),
    own = list(
      n_visits = length(unique(layout$visit)),
      needs_time = length(call$waves) > 0 && !are_visits_in_rows(layout, call$corstr)
    )
  )
}

gee_frame <- function(call) {
  has_keys <- stats::complete.cases(as_called(call$id), as_called(call$waves))
  if (!all(has_keys)) {
    call$subset <- intersect(as_called(call$subset) %||% seq_along(has_keys), which(has_keys))
    if (!length(call$subset)) refuse("`id` or `time` is missing in every row.")
  }
  frame <- frame_of_call(call, drop.unused.levels = TRUE)
  require_varying_outcome(frame)
  frame
}

gee_outcome <- function(frame) as.numeric(frame[[1]]) - is.factor(frame[[1]])

gee_working_columns <- function(call, frame, x, layout) {
  at <- layout$at
  equation <- list(x = x[at, , drop = FALSE], offset = model.offset(frame)[at])
  rows <- new_table(y = gee_outcome(frame)[at], "(weights)" = model.weights(frame)[at])
  require_solvable(call, equation, rows, layout$cluster)
  others <- list(cluster = layout$cluster)
  call$id <- quote(cluster)
  call$waves <- NULL
  if (call$corstr == "ar1") {
    others$wave <- ar1_waves(layout)
    call$waves <- quote(wave)
  } else if (call$corstr == "unstructured") {
    call[c("corstr", "zcor")] <- list("userdefined", visit_pairs(layout))
  }
  on_working_columns(call, rows, list(equation), others = others)
}

# Where its equations have no solution, geeglm returns huge estimates with small standard errors,
# or never returns.
require_solvable <- function(call, equation, rows, cluster) {
  x <- equation$x
  weights <- frame_weights(rows)
  require_estimable(x, "geeglm")
  family <- as_called(call$family)
  if (family$family %in% c("binomial", "poisson")) refuse_separation(equation, rows, family)
  # Zeros have no logarithm or logit, and then the fit is not exact.
  linked <- suppressWarnings(family$linkfun(rows$y)) - equation$offset %||% 0
  if (all(is.finite(linked))) {
    require_residuals(list(y = linked, weights = weights, residuals = .lm.fit(x, linked)$residuals))
  }
  if (call$corstr != "independence" && all(rows$y == rows$y[match(cluster, cluster)])) {
    refuse(
      "The outcome never varies within a cluster, so its correlation there is 1. Use one row for ",
      'each cluster, or corstr="independence".'
    )
  }
}

# If some of the rows give every coefficient a finite estimate, so do all. That saves a whole fit.
refuse_separation <- function(equation, rows, family) {
  diverging_on <- function(at) {
    x <- equation$x[at, , drop = FALSE]
    found <- suppressWarnings(
      glm.fit(x, rows$y[at], frame_weights(rows)[at], offset = equation$offset[at], family = family)
    )
    glm_diverging(found, x) | is.na(found$coefficients)
  }
  some <- seq(1, nrow(rows), length.out = min(nrow(rows), 5000))
  diverging <- diverging_on(some)
  if (any(diverging) && length(some) < nrow(rows)) diverging <- diverging_on(TRUE)
  if (any(diverging)) refuse_infinite(colnames(equation$x)[diverging])
}

refuse_infinite <- function(names, consequence = NULL) {
  refuse(
    "Separation: the outcome is predicted perfectly in some rows, so there is no finite ",
    "estimate for ", quoted(names), consequence, ". Merge sparse levels, or drop the term."
  )
}

run_geeglm <- function(call) without_warning("non-integer", as_called(call))

# geeglm's rule is an absolute change, which the scale of an outcome in millions cannot meet for
# rounding errors. So a fit that broke the rule has settled if one more step changes nothing.
gee_has_converged <- function(native, call) {
  if (!native$geese$error) {
    return(TRUE)
  }
  call$control <- native$geese$control
  call$control$maxit <- call$control$maxit + 1L
  parameters <- function(native) unlist(native$geese[c("beta", "alpha", "gamma")])
  change <- abs(parameters(run_geeglm(call)) - parameters(native))
  isTRUE(all(change <= pmax(1e-8 * abs(parameters(native)), native$geese$control$epsilon)))
}

# ---- Cautions ----

describe_geeglm <- function(fit, data) {
  geese <- fit$native$geese
  count <- length(geese$clusz)
  if (fit$native$std.err != "san.se" && count <= length(c(geese$beta, geese$alpha, geese$gamma))) {
    refuse("The jackknife needs more clusters than parameters, and there are only ", count, ".")
  }
  if (!fit$verdict$settled) {
    doubt(
      "unconverged", "The fit did not converge in ", geese$control$maxit, " iterations, of which ",
      "geeglm gives no warning. Use a simpler `corstr`, or raise `maxit`."
    )
  }
  if (!is_valid_correlation(fit)) {
    doubt(
      "boundary", "The working correlations, which run from ", signif(min(geese$alpha), 3), " to ",
      signif(max(geese$alpha), 3), ", form no valid correlation matrix. Use a simpler `corstr`."
    )
  }
  if (count < 50) {
    doubt(
      "few_clusters", "With only ", count, " clusters, GEE's standard errors and p-values tend to ",
      "be too small, even by the jackknife, especially for a predictor that is constant within ",
      "clusters. Use a mixed model, or at least t tests: pass coefficients() a `df` equal to the ",
      "number of clusters minus the number of such coefficients."
    )
  }
  found <- describe_fit(fit, data)
  errors <- if (fit$native$std.err == "san.se") "robust" else "jackknife"
  found$facts[c("errors", "n_clusters")] <- list(errors, count)
  found
}

is_valid_correlation <- function(fit) {
  geese <- fit$native$geese
  alpha <- geese$alpha
  if (!isTRUE(all(abs(alpha) < 1))) {
    return(FALSE)
  }
  if (fit$call$corstr == "unstructured") {
    # eigen() reads only the lower triangle.
    whole <- diag(fit$own$n_visits)
    whole[lower.tri(whole)] <- alpha
    return(min(eigen(whole, TRUE, TRUE)$values) > 0)
  }
  fit$call$corstr != "exchangeable" || 1 + alpha * (max(geese$clusz) - 1) > 0
}

# ---- Tables ----

gee_correlation <- function(fit, level) {
  geese <- fit$native$geese
  kind <- c(san.se = "valpha", jack = "valpha.ajs")
  errors <- root_or_nan(diag(geese[[kind[[fit$native$std.err]]]]))
  new_table(term = names(geese$alpha), with_limits(geese$alpha, errors, qnorm((1 + level) / 2)))
}

# QIC() fits again under independence. Its own `tol` can leave a large predictor out of CIC.
gee_criteria <- function(fit) {
  found <- without_warning("non-integer", geepack::QIC(fit$native, tol = 0, env = globalenv()))
  quasi <- found[["Quasi Lik"]]
  cic <- found[["CIC"]]
  weights <- fit$native$prior.weights
  faults <- c(
    if (fit$family$family == "Gamma") {
      repair_note("gee-gamma-qic", "geepack's Gamma quasi-likelihood has a misplaced bracket.")
    },
    if (any(weights != 1)) {
      repair_note(
        "gee-weighted-qic", "geepack leaves the weights out of the quasi-likelihood, and its CIC ",
        "grows with their unit. Here QIC, QICu and CIC use the weights, scaled to a mean of 1."
      )
    }
  )
  if (repairing() && length(faults)) {
    warn_repairs(faults)
    quasi <- sum(weights * quasi_likelihoods(fit$native)) / mean(weights)
    cic <- cic / mean(weights)
  }
  list(qic = 2 * (cic - quasi), qicu = 2 * (found[["params"]] - quasi), cic = cic)
}

# Of each row, at a scale of 1 (McCullagh and Nelder 1989, table 9.1).
quasi_likelihoods <- function(native) {
  y <- native$y
  mu <- c(native$fitted.values)
  switch(native$family$family,
    gaussian = -(y - mu)^2 / 2,
    binomial = y * qlogis(mu) + log1p(-mu),
    poisson = y * log(mu) - mu,
    Gamma = -y / mu - log(mu)
  )
}

gee_glance <- function(fit, data) {
  geese <- fit$native$geese
  new_table(
    rows_counted(fit$weights, data), n_clusters = length(geese$clusz),
    max_cluster_size = max(geese$clusz), slopes_test(fit), dispersion = geese$gamma,
    gee_criteria(fit), converged = fit$verdict$settled
  )
}

gee_augment <- function(fit, data) {
  observed <- gee_outcome(fit$frame)
  eta <- linear_predictor_of(estimable_design(fit, NULL), fit$estimate)
  fitted <- fit$family$linkinv(eta)
  row_table(
    fit, data, observed = observed, fitted = fitted, linear_predictor = eta,
    residual = observed - fitted,
    pearson_residual = (observed - fitted) * sqrt(fit$weights / fit$family$variance(fitted))
  )
}

# As in anova.geeglm, each term has Wald's test in the fit that ends with it.
gee_sequential <- function(fit, test = NULL) {
  require_a_term(fit)
  texts <- term_texts(fit$terms)$terms
  fit <- with_chosen_errors(fit, "anova.geeglm")
  if (!repairing()) {
    fit$call$waves <- NULL
  } else if (fit$own$needs_time && length(texts) > 1) {
    warn_repair(
      "gee-sequential-time",
      "anova.geeglm would fit the smaller models without the times of the visits. They keep `time`."
    )
  }
  bind_tables(lapply(seq_along(texts), function(last) {
    without <- function(side, text) call("-", side, str2lang(text))
    sides <- list(Reduce(without, texts[-seq_len(last)], editable_sides(fit)[[1]]))
    own <- if (last < length(texts)) with_refit_noted(with_sides(fit, sides)) else fit
    wald_term_table(own, test, 3, function(terms, i) i == last)
  }))
}

# R's functions take the sandwich covariance, even where the fit's is the jackknife's.
with_chosen_errors <- function(fit, ignored_by) {
  if (fit$native$std.err == "san.se") {
    return(fit)
  }
  if (!repairing()) {
    return(refit(fit, std.err = NULL))
  }
  warn_repair(
    "gee-jackknife", ignored_by, " would use sandwich standard errors. These are the fit's own, ",
    "by the jackknife."
  )
  fit
}

# With the user's call and names. geepack's print method leaves the option `digits` changed.
gee_summary_text <- function(fit) {
  before <- options("digits")
  on.exit(options(before))
  found <- without_warning("zero weight", summary(fit$native))
  found[c("call", "corstr")] <- list(fit$call, fit$call$corstr)
  rownames(found$coefficients) <- names(fit$estimate)
  printed(found)
}

# emmeans gives a geeglm the residual degrees of freedom of its rows.
gee_grid_arguments <- function(fit, data, ...) {
  fit <- with_chosen_errors(fit, "emmeans")
  fit$df <- fit$native$df.residual
  linear_grid_arguments(fit, data)
}

gee_inflation <- function(fit, ...) {
  if (length(fit$native$geese$clusz) < length(fit$estimate)) {
    refuse("With fewer clusters than coefficients the covariance is singular, and has no VIFs.")
  }
  own_slope_covariance(fit, ...)
}

tight_geeglm <- function(fit) {
  refit(fit, control = quote(geepack::geese.control(epsilon = 1e-10, maxit = 100)))
}

geeglm_model <- like(
  linear_model,
  fit = fit_geeglm, describe = describe_geeglm, glance = gee_glance, summary = gee_summary_text,
  augment = gee_augment, grid = list(arguments = gee_grid_arguments), inflation = gee_inflation,
  term_tests = like(wald_term_tests, sequential = gee_sequential),
  reference = like(plain_reference, facts = link_facts, tighten = tight_geeglm), criteria = NULL
)
