# Mediation through the mediation package.

# The mediator's equation and the outcome's. `link` is NULL for the family's default.
causal_fits <- function(chain, mediator, family, link = NULL, interaction = FALSE) {
  check_causal_outcome(chain$frame$outcome, family, quoted(chain$labels[["outcome"]]))
  terms <- c("treatment", mediator, if (interaction) paste0("treatment:", mediator))
  fit <- function(...) chain_fit(chain, "outcome", terms, ...)
  outcome <- switch(family,
    gaussian = fit(),
    negbin = fit(quote(MASS::glm.nb)),
    ordinal = fit(quote(persistent_polr), method = sub("logit", "logistic", link %||% "logit")),
    fit(quote(stats::glm), family = as.call(c(as.name(family), link)))
  )
  list(mediator = chain_fit(chain, mediator, "treatment"), outcome = outcome)
}

check_causal_outcome <- function(values, family, label) {
  if (family == "binomial" && !all(values %in% 0:1)) {
    refuse("The outcome ", label, " has proportions, but must be 0 or 1 in each row.")
  }
  if (family %in% c("poisson", "quasipoisson", "negbin") && any(values < 0 | values %% 1 != 0)) {
    refuse("The outcome ", label, " must be counts: whole numbers of zero or more.")
  }
  if (family == "ordinal" && nlevels(values) < 3) {
    refuse("The outcome ", label, " has two categories. Use family=\"binomial\".")
  }
}

# polr() gets its starting values from a binary fit, which fails in many a resample that has an
# ordinal fit. The package evaluates this call again in each resample.
persistent_polr <- function(formula, data, method, weights = NULL, ...) {
  polr <- function(...) {
    eval(as.call(c(quote(MASS::polr), list(formula, data, weights, method = method, ...))))
  }
  found <- tryCatch(polr(), error = function(error) {
    slopes <- numeric(ncol(model.matrix(formula, data)) - 1)
    classes <- nlevels(data$outcome)
    polr(start = c(slopes, qlogis(seq_len(classes - 1) / classes)))
  })
  found$call <- match.call()
  found
}

# The outcome's equation as a user would have it from glm() or polr(), with the same warnings.
# `ordinal_fitter` is the `fit` of polr's record.
judged_outcome <- function(chain, regression, family, ordinal_fitter) {
  terms <- chain_terms(chain, formula(regression))
  if (family == "ordinal") {
    call <- as.call(c(quote(MASS::polr), as.list(getCall(regression))[-1], Hess = TRUE))
    fit <- ordinal_fitter(call)
    names(fit$estimate)[seq_along(terms[-1])] <- terms[-1]
    is_threshold <- seq_along(fit$estimate) >= length(terms)
    warn_separation(names(fit$estimate), fit$verdict$diverging, is_threshold, "Merge rare levels.")
    return(fit)
  }
  if (family != "gaussian") {
    diverging <- glm_diverging(regression)
    warn_unfinished_glm(regression, any(diverging))
    names(regression$coefficients) <- terms
    warn_sparse_events(regression, diverging)
  }
  regression
}

# polr()'s optimizer, and the matrix root by which the package draws coefficients, can fail on
# variables far from unit scale. The effects themselves do not depend on the scale, and the
# bootstrap uses no standard error.
needs_unit_scale <- function(fits, judged, family, boot) {
  if (family != "ordinal") {
    is_linear <- family == "gaussian" && all(attr(terms(fits$outcome), "order") == 1)
    return(!boot && any(vapply(fits, is_drawn_wrongly, NA, is_linear)))
  }
  shortfall <- (c(coef(fits$outcome), fits$outcome$zeta) - judged$estimate) /
    root_or_nan(diag(judged$covariance))
  any(abs(shortfall[!judged$verdict$diverging]) > 0.01, na.rm = TRUE)
}

# Whether mvtnorm's draws of the coefficients miss their variance by over 1% in some direction.
# The effects of a linear system take no coefficient but the treatment's and the mediator's.
is_drawn_wrongly <- function(regression, is_linear) {
  covariance <- vcov(regression)
  root <- suppressWarnings(
    mvtnorm::rmvnorm(nrow(covariance), sigma = covariance, rnorm = function(n) diag(sqrt(n)))
  )
  if (is_linear) {
    paths <- grepl("^(treatment|mediator)", colnames(covariance))
    return(any(abs(colSums(root^2) / diag(covariance) - 1)[paths] > 0.01))
  }
  # Their covariance times the information is the identity.
  dispersion <- summary(regression)$dispersion %||% sigma(regression)^2
  any(abs(svd(tcrossprod(root, qr.R(qr(regression))))$d^2 / dispersion - 1) > 0.01)
}

z_scores_note <- function() {
  repair_note(
    "mediation-units",
    "the effects were computed on z-scores, as R is inaccurate in the variables' own units."
  )
}

# The package gives an ordered treatment dummies, and multiplies them by polynomial coefficients.
with_package_treatment <- function(chain) {
  if (chain$is_polynomial && repairing()) {
    warn_repair(
      "ordered-treatment",
      "the ordered treatment is taken as unordered, as the mediation package needs it."
    )
  } else if (chain$is_polynomial) {
    chain$frame$treatment <- chain$labelled[[2]] <- as.ordered(chain$frame$treatment)
  }
  chain
}

# mediation::mediate() has no progress hook and stops at the first resample that fails. It runs
# unchanged here, but finds these functions before the ones that they wrap.
watched_mediate <- function(sims, boot) {
  done <- 0
  advance <- function(total) {
    done <<- done + 1
    if (done %% 8 == 0) report_progress("Mediation", min(done, total), total)
  }
  package <- environment(mediation::mediate)
  # mediate() gives a resample's function its own variables as the enclosure.
  watched <- function(statistic, may_fail) {
    eval(bquote(function(...) {
      .(advance)(sims)
      statistic <- .(statistic)
      environment(statistic) <- parent.env(environment())
      tryCatch(suppressWarnings(statistic(...)), error = function(e) {
        if (.(may_fail)) rep(NA, 4 * get("n.ycat")) else stop(e)
      })
    }))
  }
  calling_instead(
    mediation::mediate,
    model.matrix = function(...) {
      if (!boot) advance(8 * sims)
      stats::model.matrix(...)
    },
    med.fun = watched(package$med.fun, FALSE),
    med.fun.ordered = watched(package$med.fun.ordered, TRUE)
  )
}

# Far from the data both probabilities round to 0 or 1, and the package stops at 0 / 0.
naming_distant_contrast <- function(chain, contrast, mediating) {
  withCallingHandlers(mediating, simpleError = function(error) {
    if (is.numeric(contrast) && any(beyond_range(contrast, chain$frame$treatment))) {
      refuse(
        "The effects cannot be computed at values of ", quoted(chain$labels[["treatment"]]),
        " so far from the observed ones. Choose others with `control_value` and `treat_value`."
      )
    }
  })
}

# One analysis for each mediator, each from the same seed.
causal_mediations <- function(chain, contrast, family, link = NULL, interaction, boot, sims, level,
                              seed, ordinal_fitter = NULL) {
  if (length(chain$mediators) > 1) {
    warn(
      "The mediation package analyses each mediator without the others, so their indirect effects ",
      "overlap and must not be added."
    )
  }
  if (length(chain$weights) && !boot && !family %in% c("gaussian", "quasipoisson")) {
    warn(
      "The quasi-Bayesian confidence intervals take the weights for numbers of cases. For ",
      'sampling weights, use method="bootstrap".'
    )
  }
  one_mediation <- function(mediator) {
    fits <- causal_fits(chain, mediator, family, link, interaction)
    judged <- with_doubts(judged_outcome(chain, fits$outcome, family, ordinal_fitter))
    reported <- list(mediator = fits$mediator, outcome = judged$value)
    if (repairing() && needs_unit_scale(fits, judged$value, family, boot)) {
      units <- column_units(chain$frame[names(chain$frame) != "outcome"])
      chain$frame <- standardize_columns(chain$frame, units)
      unit <- units$treatment
      if (length(unit)) contrast <- (contrast - unit$center) / unit$spread
      warn_repairs(z_scores_note())
      fits <- causal_fits(chain, mediator, family, link, interaction)
    }
    set.seed(seed)
    result <- naming_distant_contrast(chain, contrast, watched_mediate(sims, boot)(
      fits$mediator, fits$outcome,
      sims = sims, boot = boot, treat = "treatment", mediator = mediator,
      control.value = contrast[1], treat.value = contrast[2], conf.level = level
    ))
    result[c("equations", "doubts")] <- list(reported, judged$doubts)
    result
  }
  lapply(stats::setNames(nm = chain$mediators), one_mediation)
}

causal_doubts <- function(mediations) as.character(unlist(lapply(mediations, `[[`, "doubts")))

causal_equations <- function(mediations) {
  unlist(lapply(unname(mediations), `[[`, "equations"), recursive = FALSE)
}

failed_draws <- function(mediations) {
  max(vapply(mediations, function(x) sum(!stats::complete.cases(x$d0.sims)), 0))
}

# The package's names for the effects.
causal_effect_names <- c(
  indirect = "d.avg", indirect_control = "d0", indirect_treated = "d1",
  direct = "z.avg", direct_control = "z0", direct_treated = "z1",
  total = "tau", proportion = "n.avg"
)

# A row for each category of an ordinal outcome, or else one.
causal_summary <- function(result, effect) {
  name <- causal_effect_names[[effect]]
  draws <- as.matrix(result[[paste0(name, ".sims")]])
  if (!result$boot) draws <- t(draws)
  draws <- draws[stats::complete.cases(draws), , drop = FALSE]
  limits <- matrix(result[[paste0(name, ".ci")]], 2)
  list(
    estimate = unname(result[[if (name == "tau") "tau.coef" else name]]),
    std_error = apply(draws, 2, sd),
    # The package's own p-value, but one that allows for resamples that failed.
    p_value = pmin(1, 2 * pmin(colSums(draws > 0), colSums(draws < 0)) / nrow(draws)),
    conf_low = limits[1, ], conf_high = limits[2, ],
    method = if (result$boot) "percentile bootstrap" else "quasi-Bayesian"
  )
}

# The package has no averages over the treatment's two values for an ordinal outcome.
causal_effects <- function(chain, mediations, level) {
  classes <- if (is.factor(chain$frame$outcome)) list(response = levels(chain$frame$outcome))
  effects <- names(causal_effect_names)
  if (length(classes)) effects <- setdiff(effects, c("indirect", "direct", "proportion"))
  stack_rows(lapply(chain$mediators, function(mediator) {
    result <- mediations[[mediator]]
    warn_draws(failed_draws(list(result)), result$sims)
    rows <- sapply(effects, simplify = FALSE, function(effect) {
      effect_row(effect, chain$labels[[mediator]], c(classes, causal_summary(result, effect)))
    })
    if (!length(classes)) rows$proportion <- proportion_row(rows$proportion, rows$total, level)
    stack_rows(rows)
  }))
}

# The rows that boot::boot() draws for the package: all at once, with resamples across.
boot_rows <- function(n, sims, seed) {
  set.seed(seed)
  t(matrix(sample.int(n, n * sims, replace = TRUE), sims))
}
