# Whether a count model allows for its data's spread, and for their zeros. Weights count cases.

count_cases <- function(fit, what) {
  weights <- whole_weights(fit$prior.weights, what)
  if (sum(weights) <= fit$rank) refuse(what, " needs more rows than coefficients.")
  weights
}

# Cameron and Trivedi's test of alpha = 0, where the variance is mu + alpha * mu^power.
dispersion_score_test <- function(fit, power, alternative) {
  weights <- count_cases(fit, "The dispersion test")
  mu <- fitted(fit)
  excess <- ((fit$y - mu)^2 - fit$y) / mu
  auxiliary <- lm.wfit(cbind(mu^(power - 1)), excess, weights)
  variance <- sum(weights * auxiliary$residuals^2) / (sum(weights) - 1)
  std_error <- sqrt(variance / sum(weights * mu^(2 * power - 2)))
  z <- auxiliary$coefficients / std_error
  new_table(
    dispersion = sum(residuals(fit, "pearson")^2) / (sum(weights) - fit$rank),
    estimate = auxiliary$coefficients,
    std_error = std_error,
    statistic = z,
    p_value = switch(alternative,
      two.sided = 2 * pnorm(-abs(z)),
      greater = pnorm(-z),
      less = pnorm(z)
    )
  )
}

count_fit_tests <- function(fit) {
  weights <- count_cases(fit, "The test of fit")
  small <- sum(weights[fitted(fit) < 5]) / sum(weights)
  if (small > 0.2) {
    note(
      round(100 * small), "% of the fitted counts are below 5. With over a fifth, these ",
      "statistics do not follow the chi-square, so their p-values are no verdict on the fit."
    )
  }
  statistic <- c(fit$deviance, sum(residuals(fit, "pearson")^2))
  df <- sum(weights) - fit$rank
  new_table(
    test = c("deviance", "Pearson"),
    statistic = statistic,
    df = as.integer(df),
    p_value = pchisq(statistic, df, lower.tail = FALSE),
    dispersion = statistic / df
  )
}

zeros_row <- function(fit, model, zeros) {
  log_lik <- stats::logLik(fit)
  # pscl does not count rows of weight zero, and neither may the model that it is compared with.
  n <- sum(frame_weights(model.frame(fit)) > 0)
  criteria <- list(aic = stats::AIC(log_lik), bic = stats::AIC(log_lik, k = log(n)))
  do.call(new_table, c(list(model = model), zeros, criteria))
}

glm_excess_zeros <- function(fit, model = if (inherits(fit, "negbin")) "negbin" else "poisson") {
  zeros_row(fit, model, glm_zeros(fit))
}

# The fit, and then its count equation alone on the same rows.
two_part_excess_zeros <- function(fit) {
  dist <- two_part_model(fit$call)$dist[["count"]]
  on_columns <- function(call) call_on_columns(call, fit$model, equations_of(fit)["count"])
  single <- switch(dist,
    poisson = eval(on_columns(quote(glm(family = poisson))), globalenv()),
    geometric = eval(on_columns(quote(glm(family = MASS::negative.binomial(1)))), globalenv()),
    negbin = fitted_by(fit_glm_nb, on_columns(quote(MASS::glm.nb(link = "log"))), fit$repair)
  )
  if (dist == "geometric") single$theta <- 1
  if (!is.null(single$th.warn)) note("Without the zero equation, theta does not converge.")
  table <- rbind(
    zeros_row(fit, paste(class(fit)[1], dist), two_part_zeros(fit)),
    glm_excess_zeros(single, dist)
  )
  gains <- list(aic_gain = table$aic[2] - table$aic, bic_gain = table$bic[2] - table$bic)
  do.call(new_table, c(table, gains))
}
