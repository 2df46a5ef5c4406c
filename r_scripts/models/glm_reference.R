# What a reference keeps of a glm: its tighter fit, and the numbers of other programs.

glm_facts <- function(fit) {
  kind <- paste(sub("^quasi", "", fit$family$family), fit$family$link)
  c(link_facts(fit, "glm"), list(
    refits = if (is_binomial(fit$family)) other_link(fit$family$link),
    variants = c(
      profile_if_small(fit), if (!kind %in% canonical_links) "observed_information",
      if (anyNA(fit$estimate)) "least_norm",
      if (kind %in% c("binomial logit", "poisson log", "Gamma log")) "default_penalty"
    ),
    has_other_likelihood = fit$family$family %in% names(other_densities)
  ))
}

canonical_links <- c(
  "gaussian identity", "binomial logit", "poisson log", "Gamma inverse", "inverse.gaussian 1/mu^2"
)

glm_nb_facts <- function(fit) {
  variants <- c(profile_if_small(fit), if (fit$family$link == "log") "theta_free")
  c(link_facts(fit, "negbin"), list(theta = fit$native$theta, variants = c(variants, "theta_one")))
}

# The fit started again and again from where it stopped. A smaller `epsilon` would not do for glm:
# it also sets the tolerance for aliased terms, and the standard errors lag one step behind.
tight_glm <- function(fit) {
  again <- call <- fit$call
  again$etastart <- NULL
  numbers <- function(fit) c(fit$estimate, fit$native[["theta"]])
  for (restart in 1:60) {
    before <- numbers(fit)
    again$start <- unname(replace(fit$estimate, is.na(fit$estimate), 0))
    again$init.theta <- fit$native[["theta"]]
    fit <- refit_by(again)
    if (max(0, abs(numbers(fit) / before - 1), na.rm = TRUE) < 1e-11) break
  }
  fit$call <- fit$native$call <- call
  fit
}

# glm.nb finds theta to the fourth root of the machine's precision, whatever its `epsilon`.
tight_glm_nb <- function(fit) {
  native <- fit$native
  if (!is.null(native$th.warn)) {
    return(fit)
  }
  if (fit$family$link != "log") {
    return(tight_glm(fit))
  }
  best <- glm_nb_maximum(native)
  theta <- exp(utils::tail(unname(best$estimate), 1))
  tight <- glm.fit(
    model.matrix(native), native$y, native$prior.weights,
    etastart = linear_predictor_of(estimable_design(fit, NULL), best$estimate),
    offset = native$offset,
    family = MASS::negative.binomial(theta), intercept = attr(fit$terms, "intercept") > 0
  )
  kept <- setdiff(names(tight), if (!is.null(native$offset)) "null.deviance")
  native[kept] <- tight[kept]
  glm_fit(with_theta(native, theta), fit$call, verdict = fit$verdict)
}

estimable_columns_of <- function(native) model.matrix(native)[, !is.na(coef(native)), drop = FALSE]

# The maximum over the coefficients and the log of theta together, for the log link.
glm_nb_maximum <- function(native) {
  problem <- glm_nb_problem(native, estimable_columns_of(native))
  nearest_maximum(problem, c(stats::na.omit(coef(native)), log(native$theta)))
}

glm_with_link <- function(fit, link) {
  tightly_converged(refit(fit, family = call(fit$family$family, link = link)))
}

glm_variant <- function(fit, name, level) {
  native <- fit$native
  with_errors <- function(errors) variant_with_errors(fit, errors, level)
  switch(name,
    observed_information = with_errors(observed_errors(tightly_converged(fit)$native)),
    theta_free = with_errors(utils::head(glm_nb_maximum(native)$std_error, -1)),
    theta_one = list(estimate = coef(glm.fit(
      model.matrix(native), native$y, native$prior.weights,
      offset = native$offset, family = MASS::negative.binomial(1, link = fit$family$link)
    ))),
    default_penalty = list(estimate = with_aliased(glm_ridge_estimates(native), fit$estimate))
  )
}

# glm takes the expected information, which is the observed one only under the canonical link.
observed_errors <- function(native) {
  family <- family(native)
  score <- function(eta) {
    mu <- family$linkinv(eta)
    native$prior.weights * (native$y - mu) * family$mu.eta(eta) / family$variance(mu)
  }
  eta <- native$linear.predictors
  step <- 1e-5 * pmax(abs(eta), mean(abs(eta)))
  x <- estimable_columns_of(native)
  information <- crossprod(x, derivative(function(by) score(eta - by), step) * x)
  sqrt(diag(solve(information, tol = 0)) * summary(native)$dispersion)
}

# scikit-learn's defaults: half the squared coefficients, against the summed loss of a classifier
# (C = 1) and against the mean loss of the others (alpha = 1).
glm_ridge_estimates <- function(native) {
  x <- estimable_columns_of(native)
  weight <- if (native$family$link == "logit") 1 else sum(native$prior.weights)
  ridge_estimates(glm_problem(native, x), diag(weight * (colnames(x) != "(Intercept)"), ncol(x)))
}

# Each row's log density, where a weight `w` divides the dispersion.
other_densities <- list(
  gaussian = function(y, mu, w, scale) dnorm(y, mu, sqrt(scale / w), log = TRUE),
  Gamma = function(y, mu, w, scale) dgamma(y, w / scale, w / scale / mu, log = TRUE),
  inverse.gaussian = function(y, mu, w, scale) {
    -(w * (y - mu)^2 / (scale * y * mu^2) + log(2 * pi * scale * y^3 / w)) / 2
  },
  binomial = function(y, mu, w, scale) w * (dbeta(mu, 1 + y, 2 - y, log = TRUE) - log(2))
)

with_other_likelihood <- function(glance, fit) {
  density <- other_densities[[fit$family$family]]
  rows <- density(fit$native$y, fitted(fit$native), fit$weights, glance$dispersion)
  gain <- sum(rows[fit$weights > 0]) - glance$log_lik
  new_table(log_lik = glance$log_lik + gain, glance[c("aic", "bic")] - 2 * gain)
}

glm_reference <- like(
  plain_reference,
  facts = glm_facts, tighten = tight_glm, other = glm_with_link, variant = glm_variant
)

glm_nb_reference <- like(glm_reference, facts = glm_nb_facts, tighten = tight_glm_nb)
