# What may be wrong with a glm. `native` is the result of glm() or of glm.fit().

is_count_fit <- function(fit) grepl("poisson$|^Negative Binomial", fit$family$family)

estimates_dispersion <- function(native) {
  !inherits(native, "negbin") && is.na(family(native)$dispersion %||% NA)
}

# For a warning of R's that one of ours covers. Under repair=False, it is passed on.
without_covered_warning <- function(pattern, expression) {
  if (repairing()) without_warning(pattern, expression) else expression
}

# The links under which glm_diverging() decides on separation.
separable_links <- c("logit", "probit", "cauchit", "cloglog", "log")

# R's warning of fitted values at the edge comes without separation, and fails to come with it. So
# it is only a note, except for a probability of 1 under the log link, which is a boundary.
with_extremes_noted <- function(link, expression) {
  withCallingHandlers(expression, warning = function(w) {
    is_extreme <- startsWith(conditionMessage(w), "glm.fit: fitted") && repairing()
    if (is_extreme && link %in% separable_links) {
      found <- if (link == "log") "rates numerically 0" else "probabilities numerically 0 or 1"
      if (grepl(found, conditionMessage(w))) {
        note("R found fitted ", found, ". That is no guide to separation, which has its own check.")
        tryInvokeRestart("muffleWarning")
      }
    }
  })
}

warn_unfinished_glm <- function(native, is_separated, is_astray = FALSE) {
  if (is_astray) {
    doubt(
      "unconverged",
      "The fit did not converge, though R says that it did: it diverged to a deviance of ",
      signif(native$deviance, 4), ", where the null model has ", signif(native$null.deviance, 4),
      ". ", if (repairing()) "Give `start` values." else "Leave out repair=False to correct it."
    )
  } else if (!native$converged && !is_separated) {
    # More iterations are no remedy for separation.
    doubt(
      "unconverged",
      "The fit did not converge in ", native$iter, " iterations. Raise `maxit`, or give `start` ",
      "values."
    )
  } else if (native$boundary) {
    doubt(
      "boundary",
      "The fit ends where a mean reaches the edge of the family's range, so its standard errors ",
      "are not valid. Use the family's default link."
    )
  }
}

warn_sparse_events <- function(native, diverging) {
  is_binary <- is_binomial(native$family)
  remedy <- if (is_binary) "Use firth(), or merge" else "Those rows are all zero: merge"
  remedy <- paste(remedy, "sparse levels, or drop the term.")
  warn_separation(names(native$coefficients), diverging, remedy = remedy)
  # A quasi family's outcome need not count anything.
  if (!estimates_dispersion(native)) {
    warn_few_events(glm_events(native), if (is_binary) "Use fewer terms, or firth().")
  }
}

glm_events <- function(native) {
  events <- sum(native$prior.weights * native$y)
  if (is_binomial(native$family)) events <- min(events, sum(native$prior.weights) - events)
  events_per_slope(events, count_slopes(native$coefficients))
}

# How far one more scoring step would move a linear predictor. It reuses the fit's last QR.
glm_next_move <- function(native) {
  family <- native$family
  slope <- family$mu.eta(native$linear.predictors)
  score <- native$prior.weights * native$residuals * slope^2 / family$variance(native$fitted.values)
  used <- native$weights > 0
  root <- sqrt(native$weights[used])
  # qr.fitted() would copy the name of every row.
  dimnames(native$qr$qr) <- NULL
  max(abs(qr.fitted(native$qr, c(score[used] / root, use.names = FALSE)) / root))
}

# For each coefficient of a binomial or log-linear count model, whether it is infinite.
glm_diverging <- function(native, x = model.matrix(native)) {
  diverging <- logical(length(native$coefficients))
  link <- native$family$link
  if (!native$rank || !link %in% separable_links) {
    return(diverging)
  }
  # Under separation a step moves a logit by 0.37 or more, but a link with thinner tails by less.
  if (native$converged && isTRUE(glm_next_move(native) < if (link == "logit") 0.01 else 0.001)) {
    return(diverging)
  }
  used <- native$prior.weights > 0
  estimable <- !is.na(native$coefficients)
  x <- x[used, estimable, drop = FALSE]
  basis <- orthogonal_basis(x)
  x <- x %*% basis
  y <- native$y[used]
  # Under the log link nothing gains from a predictor that rises without bound.
  may_not_rise <- y < 1 | link == "log"
  constraints <- rbind(x[y > 0, , drop = FALSE], -x[may_not_rise, , drop = FALSE])
  diverging[estimable] <- diverging_parameters(constraints, basis)
  diverging
}
