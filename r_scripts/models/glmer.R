# Generalized linear mixed models, through lme4::glmer.

# With quadrature, lme4 measures the likelihood from that of the saturated model.
glmer_log_lik <- function(native, basis) {
  logLik(native) + if (repairing()) saturated_share(native) else 0
}

saturated_share <- function(native) {
  if (lme4::getME(native, "devcomp")$dims[["nAGQ"]] < 2) {
    return(0)
  }
  y <- lme4::getME(native, "y")
  -family(native)$aic(y, native@resp$n, y, weights(native), 0) / 2
}

# Where it has a Hessian, that is by differences of a likelihood which it finds too roughly.
is_glmer_delicate <- function(fit, needs_errors) {
  needs_errors && length(fit$native@optinfo$derivs) || has_uneven_equation(fit)
}

# At a tolerance of 1e-10 the errors can still be 0.7% off, and at 1e-14 the search can fail.
glmer_controls <- expression(
  lme4::glmerControl("bobyqa", tolPwrss = 1e-12, optCtrl = list(maxfun = 1e5)),
  lme4::glmerControl("nloptwrap", tolPwrss = 1e-10), lme4::glmerControl("bobyqa")
)

# The fixed effects alone decide whether an estimate is infinite.
glm_of_fixed <- function(fit, family = fit$family) {
  y <- unclass(fit$model)[[1]]
  suppressWarnings(glm.fit(fit$x, y, frame_weights(fit$model), family = family))
}

glmer_diverging <- function(fit) glm_diverging(glm_of_fixed(fit), fit$x)

# Why no optimizer could fit the model, if the cause is in its `fixed` equation or its link.
refuse_glmer_cause <- function(call, fixed) {
  family <- as_called(call$family)
  is_bounded <- family$link %in% c("identity", "sqrt", if (family$family == "binomial") "log")
  if (is_bounded) {
    refuse(
      "lme4 could not fit this model. Under the ", family$link, " link, some groups' effects give ",
      "means that a ", family$family, " outcome cannot have. Leave `link` out."
    )
  }
  diverging <- colnames(fixed$x)[glm_diverging(glm_of_fixed(fixed, family), fixed$x)]
  if (length(diverging) > 1) diverging <- setdiff(diverging, "(Intercept)")
  if (length(diverging)) {
    refuse(
      "Separation: the outcome is predicted perfectly in some rows, so there is no finite ",
      "estimate for ", quoted(diverging), ", and lme4 cannot fit the model. ",
      "Merge sparse levels, or drop the term."
    )
  }
}

describe_glmer <- function(fit, data) {
  if (repairing() && abs(saturated_share(fit$native)) > 1e-6) {
    note_repair(
      "quadrature-likelihood",
      "with quadrature, lme4 leaves a constant out of the log-likelihood, so that its AIC ",
      "compares with no other. It is put back."
    )
  }
  note_few_events(glm_events(glm_of_fixed(fit)))
  doubt_laplace(fit)
  describe_mixed(fit, data)
}

# As performance::check_overdispersion has it.
mixed_dispersion <- function(fit) {
  df <- df.residual(fit$native)
  statistic <- sum(residuals(fit$native, type = "pearson")^2)
  new_table(chisq_or_f(statistic, df, Inf), dispersion = statistic / df)
}

glm_log_lik <- function(fit, call) {
  logLik(as_called(`[[<-`(call[names(call) != "nAGQ"], 1, quote(glm))))
}

glmer_model <- like(
  lmer_model,
  weights_mean = as_glm_weights,
  describe = describe_glmer, coefficients = mixed_coefficients, summary = mixed_summary_text,
  inference = mixed_inference, term_tests = glmm_term_tests, joint_df = by_chi_square,
  diverging = glmer_diverging, log_lik = glmer_log_lik, controls = glmer_controls,
  is_delicate = is_glmer_delicate, without_groups = glm_log_lik, quick = NULL, overall_test = NULL,
  facts = mixed_facts, variant = NULL, hastened = NULL, has_df = NULL, has_residual = NULL,
  parameters = mixed_parameters, joint_test = NULL, profile = lme4_profile,
  refuse_cause = refuse_glmer_cause
)
