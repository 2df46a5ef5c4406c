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

# Its Hessian, where it has one, is by finite differences of a likelihood that is too imprecise.
is_glmer_delicate <- function(fit, needs_errors) {
  needs_errors && length(fit$native@optinfo$derivs) || has_ill_scaled_equation(fit)
}

# At a tolerance of 1e-10 the standard errors can be 0.7% off, and at 1e-14 the search can fail.
glmer_controls <- expression(
  in_standard_errors,
  lme4::glmerControl("bobyqa", tolPwrss = 1e-12, optCtrl = list(maxfun = 1e5)),
  lme4::glmerControl("nloptwrap", tolPwrss = 1e-10), lme4::glmerControl("bobyqa")
)

glmer_native <- function(call) {
  if (identical(call$control, quote(in_standard_errors))) quick_glmer(call) else as_called(call)
}

fast_glmer_native <- function(call) {
  if (is.null(call$control)) quickly(quick_glmer(call), as_called(call)) else glmer_native(call)
}

is_quick_glmer <- function(fit) isTRUE(fit$native@optinfo$is_quick)

# The `fixed` equation alone decides whether an estimate is infinite.
glm_of_fixed <- function(fixed, family) {
  suppressWarnings(glm.fit(fixed$x, fixed$frame[[1]], frame_weights(fixed$frame), family = family))
}

fixed_diverging <- function(fixed, family) glm_diverging(glm_of_fixed(fixed, family), fixed$x)

glmer_diverging <- function(fit) fixed_diverging(fit$own$equations$location, fit$family)

# Why no optimizer could fit the model, if the cause is in its `fixed` equation or its link.
refuse_glmer_cause <- function(call, fixed) {
  family <- as_called(call$family)
  is_bounded <- family$link %in% c("identity", "sqrt", if (family$family == "binomial") "log")
  if (is_bounded) {
    refuse(
      "lme4 could not fit this model. Under the ", family$link, " link, some random effects give ",
      "means that a ", family$family, " outcome cannot have. Leave `link` out."
    )
  }
  diverging <- colnames(fixed$x)[fixed_diverging(fixed, family)]
  if (length(diverging) > 1) diverging <- setdiff(diverging, "(Intercept)")
  if (length(diverging)) refuse_infinite(diverging, ", and lme4 cannot fit the model")
}

describe_glmer <- function(fit, data) {
  if (repairing() && abs(saturated_share(fit$native)) > 1e-6) {
    warn_repair(
      "quadrature-likelihood", "with quadrature, lme4 leaves a constant out of the ",
      "log-likelihood, so that its AIC cannot be compared with any other. The constant is ",
      "included here."
    )
  }
  warn_few_events(glm_events(glm_of_fixed(fit$own$equations$location, fit$family)))
  doubt_laplace(fit)
  describe_mixed(fit, data)
}

glmer_hooks <- list(
  fixed = lme4_fixed, varying = lme4_varying, modes = lme4_modes, is_delicate = is_glmer_delicate,
  controls = glmer_controls, double_bar = "by term", without_groups = "glm",
  log_lik = glmer_log_lik, refuse_cause = refuse_glmer_cause, native_of = glmer_native,
  is_certain = is_quick_glmer
)

glmer_model <- like(
  mixed_model,
  describe = describe_glmer, diverging = glmer_diverging, profile = lme4_profile, own = glmer_hooks
)

fast_glmer_model <- like(glmer_model, own = like(glmer_hooks, native_of = fast_glmer_native))
