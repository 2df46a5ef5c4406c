# The answers of plain.R for meta-regression.

# The least-squares fit of the same formula lends its model matrix.
meta_regression <- function(formula, method, test) {
  fit <- metafor::rma(formula, d$exposure, data = d, method = method, test = test)
  fit$lm <- eval(bquote(lm(.(formula), d)), globalenv())
  fit
}

meta_at <- function(fit, x) predict(fit, newmods = x[, -1, drop = FALSE])

answers$rma <- list(
  coefficients = function(fit) {
    with(fit, list(estimate = b, std_error = se, p_value = pval, conf_low = ci.lb))
  },
  glance = function(fit) {
    own <- list(tau_squared = fit$tau2, i_squared = fit$I2, q = fit$QE, percent_explained = fit$R2)
    c(criteria(fit), own, statistic = fit$QM, p_value = fit$QMp)
  },
  criteria = function(fit) list(aic = AIC(fit), aicc = AIC(fit, correct = TRUE)),
  augment = function(fit) list(fitted = fitted(fit), percent_weight = weights(fit)),
  hypothesis = x_is_a_third,
  predict = function(fit) {
    terms <- delete.response(terms(fit$lm))
    found <- meta_at(fit, model.matrix(terms, model.frame(terms, new, xlev = fit$lm$xlevels)))
    with(found, list(estimate = pred, conf_low = ci.lb, pred_low = pi.lb, pred_high = pi.ub))
  },
  drop1 = function(fit) {
    tested <- match(drop.scope(fit$lm), labels(terms(fit$lm)))
    tests <- lapply(tested, function(term) anova(fit, btt = which(fit$lm$assign == term)))
    list(statistic = sapply(tests, `[[`, "QM"), p_value = sapply(tests, `[[`, "QMp"))
  },
  means = function(fit) {
    found <- meta_at(fit, emmeans::emmeans(fit$lm, "g")@linfct)
    with(found, list(estimate = pred, std_error = se, conf_high = ci.ub))
  }
)
