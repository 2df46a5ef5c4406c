# The answers of plain.R for conditional logistic regression.

matched <- function(formula, method) {
  attach_once("survival")
  eval(bquote(clogit(.(formula), d, method = .(method), model = TRUE)), globalenv())
}

# A clogit's own call is one of coxph.
matched_with <- function(fit, formula, ...) {
  rows <- cbind(d, ...)
  eval(bquote(clogit(.(formula), .(rows), method = .(fit$method))), globalenv())
}

as_in_cox <- as_timed[c("means", "contrasts", "trends", "criteria", "drop1", "linear")]

answers$clogit <- c(as_in_cox, list(
  coefficients = cox_table, hypothesis = x_is_a_third, glance = criteria,
  augment = function(fit) list(residual = residuals(fit)),
  vif = function(fit) {
    x <- model.matrix(update(formula(fit), y ~ . - strata(site)), d)
    list(vif = inflation_by_formula(vcov(fit), x))
  },
  simple_slopes = function(fit) {
    fit <- matched_with(fit, y ~ x * g + strata(site), none = 0)
    own <- c("x", "x:gb", "x:gc")
    sums <- cbind(1, rbind(0, diag(2)))
    variances <- diag(sums %*% vcov(fit)[own, own] %*% t(sums))
    list(estimate = sums %*% coef(fit)[own], std_error = sqrt(variances))
  },
  separation = function(fit) {
    fit <- matched_with(fit, y ~ x + apart + strata(site), apart = +(d$y %in% 0 & d$z < 5))
    list(infinite = abs(coef(fit)) > 3)
  }
))
