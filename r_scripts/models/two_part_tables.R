# The tables of a zero-inflated or hurdle model.

two_part_coefficients <- function(fit, level) two_part_table(fit$native, level)

two_part_table <- function(native, level) {
  parts <- native$coefficients
  table <- wald_table(c(parts$count, parts$zero), root_or_nan(diag(vcov(native))), level)
  new_table(component = rep(names(parts), lengths(parts)), table)
}

# A hurdle's mean depends on its thetas, which pscl's covariance leaves out.
two_part_parameters <- function(fit, covariance = fit$covariance) {
  with_thetas <- function() {
    if (!identical(c(covariance), c(fit$covariance))) {
      warn(
        "These standard errors treat theta as known, as the sandwich package does, so they leave ",
        "out its uncertainty. Without `vcov` and `cluster` they allow for it."
      )
      return(parameter_set(fit$estimate, covariance, Inf))
    }
    warn_repair(
      "theta-estimated",
      "R's standard errors would treat theta as known. These allow for its being estimated."
    )
    parameter_set(two_part_estimates(fit$native), two_part_covariance(fit), Inf)
  }
  has_thetas <- repairing() && inherits(fit$native, "hurdle") && length(fit$native$theta)
  list(parameter_set(fit$estimate, covariance, Inf, for_means = if (has_thetas) with_thetas))
}

two_part_response <- function(fit, newdata, part = "response") {
  equations <- two_part_equations(fit, frame_to_predict(fit, newdata))
  through_predictors(equations, function(eta, log_thetas) {
    native <- with_two_part_estimates(fit$native, c(fit$estimate, log_thetas))
    two_part_means(native, eta = eta)[[part]]
  })
}

two_part_slope_covariance <- function(fit, equation, part) {
  slopes <- paste0(part, "_", colnames(equation$x)[attr(equation$x, "assign") > 0])
  fit$covariance[slopes, slopes]
}

two_part_sandwich <- function(fit, ...) score_covariance(fit, two_part_likelihood(fit), ...)

# pscl counts rows whatever their weights.
two_part_size <- function(fit) {
  sample_size(fit$native$n, sum(row_counts(fit)), "BIC, AICc and the residual degrees of freedom")
}

two_part_criteria <- function(fit) information_criteria(logLik(fit$native), two_part_size(fit))

two_part_subset_fitter <- function(fit, plan) {
  refitting_subset_fitter(fit, plan, two_part_size(fit), df = NULL)
}

two_part_glance <- function(fit, data) {
  theta <- fit$native$theta[1]
  simpler <- fit
  # An intercept alone cannot identify the zero part's theta.
  if (identical(fit$call$zero.dist, "negbin")) simpler$call$zero.dist <- "geometric"
  criteria <- two_part_criteria(fit)
  has_theta <- two_part_kind(fit$call)$dist[["count"]] == "negbin"
  new_table(
    rows_counted(fit$weights, data), n_cases = sum(fit$weights),
    against_null(fit, refitted_null(simpler), sum(fit$weights)),
    df_residual = as.integer(two_part_size(fit) - criteria$n_parameters), criteria,
    if (has_theta) list(theta = theta, theta_std_error = theta * fit$native$SE.logtheta[1]),
    two_part_zeros(fit), events_per_parameter = two_part_events(fit),
    converged = fit$native$converged
  )
}

fitted_two_part_means <- function(fit) two_part_means(fit$native, two_part_equations(fit))

two_part_augment <- function(fit, data) {
  means <- fitted_two_part_means(fit)
  observed <- as.numeric(fit$native$y)
  row_table(
    fit, data, observed = observed, fitted = means$response, linear_predictor = means$link,
    residual = observed - means$response, pearson_residual = residuals(fit$native, type = "pearson")
  )
}

two_part_zeros <- function(fit) {
  zero_counts(fit$native$y, fitted_two_part_means(fit)$none, fit$weights)
}

two_part_count_frequencies <- function(fit) {
  means <- fitted_two_part_means(fit)
  theta <- two_part_theta(fit$native, "count")
  count_classes(fit$native$y, fit$weights, means$count, theta, means$scaling)
}

# The fit, and then its count equation alone on the same rows.
two_part_excess_zeros <- function(fit) {
  dist <- two_part_kind(fit$call)$dist[["count"]]
  counts <- two_part_equations(fit)["count"]
  on_columns <- function(call) on_working_columns(call, fit$frame, counts)$call
  single <- switch(dist,
    poisson = as_called(on_columns(quote(glm(family = poisson)))),
    geometric = as_called(on_columns(quote(glm(family = MASS::negative.binomial(1))))),
    negbin = with_refit_noted(fit_glm_nb(on_columns(quote(MASS::glm.nb(link = "log")))))$native
  )
  if (dist == "geometric") single$theta <- 1
  if (!is.null(single$th.warn)) {
    warn(
      "Without the zero equation, theta does not converge, so the second row and the gains in AIC ",
      'and BIC are approximate. If the counts are not overdispersed, use dist="poisson".'
    )
  }
  n <- two_part_size(fit)
  row <- function(name, native, zeros) {
    new_table(model = name, zeros, information_criteria(logLik(native), n)[c("aic", "bic")])
  }
  table <- rbind(
    row(paste(class(fit$native), dist), fit$native, two_part_zeros(fit)),
    row(dist, single, glm_zero_totals(single))
  )
  new_table(table, aic_gain = table$aic[2] - table$aic, bic_gain = table$bic[2] - table$bic)
}

two_part_counts <- list(frequencies = two_part_count_frequencies, zeros = two_part_excess_zeros)

# pscl keeps no covariance between a theta and the coefficients, so it is taken from the likelihood.
two_part_covariance <- function(fit) {
  if (!length(fit$native$theta)) {
    return(fit$covariance)
  }
  errors <- c(root_or_nan(diag(fit$covariance)), fit$native$SE.logtheta)
  state <- state_at(two_part_likelihood(fit), two_part_estimates(fit$native))
  covariance <- state$covariance %||% matrix(NA_real_, length(errors), length(errors))
  # R's own standard errors stand, unless it has none or an estimate is infinite.
  scaling <- errors / sqrt(diag(covariance))
  scaling[!is.finite(scaling) | any(found_diverging(fit))] <- 1
  covariance * tcrossprod(scaling)
}

# `quantity(native, equations)` gives a matrix. Its derivatives in the two linear predictors, and in
# the log of each theta, are central differences: those have no unit, so one step suits all data.
two_part_predictions <- function(fit, data, newdata, quantity, ...) {
  native <- fit$native
  equations <- two_part_equations(fit, frame_to_predict(fit, newdata))
  by_predictor <- lapply(names(equations), function(part) {
    derivative(step = 1e-5, function(step) {
      equations[[part]]$offset <- (equations[[part]]$offset %||% 0) + step
      quantity(native, equations)
    })
  })
  by_theta <- lapply(seq_along(native$theta), function(i) {
    derivative(step = 1e-5, function(step) {
      native$theta[i] <- native$theta[i] * exp(step)
      quantity(native, equations)
    })
  })
  columns <- c(lapply(equations, `[[`, "x"), rep(list(1), length(by_theta)))
  covariance <- two_part_covariance(fit)
  errors <- do.call(cbind, lapply(seq_len(ncol(by_predictor[[1]])), function(j) {
    gradient <- Map(function(slope, x) slope[, j] * x, c(by_predictor, by_theta), columns)
    delta_errors(do.call(cbind, gradient), covariance)
  }))
  predictions_on_all_rows(fit, data, newdata, quantity(native, equations), errors, ...)
}

two_part_predict <- function(fit, data, newdata = NULL, scale, level) {
  part <- if (scale == "zero_ratio") "scaling" else scale
  quantity <- function(native, equations) cbind(two_part_means(native, equations)[[part]])
  link <- switch(scale,
    link = "identity",
    zero = "logit",
    "log"
  )
  two_part_predictions(fit, data, newdata, quantity, link, level)
}

two_part_probabilities <- function(fit, data, newdata = NULL, counts, level) {
  quantity <- function(native, equations) {
    means <- two_part_means(native, equations)
    theta <- two_part_theta(native, "count")
    do.call(cbind, lapply(counts, function(count) {
      if (count == 0) means$none else means$scaling * dnbinom(count, size = theta, mu = means$count)
    }))
  }
  two_part_predictions(fit, data, newdata, quantity, "logit", level, counts)
}
