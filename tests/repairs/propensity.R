treatment <- treat ~ age + educ + race + re74 + re75
men <- transform(MatchIt::lalonde, employed = re78 > 0)
score <- fitted(glm(treatment, binomial, men))
men$w <- 1 / ifelse(men$treat == 1, score, 1 - score)
pairs <- MatchIt::match_data(MatchIt::matchit(treatment, men))

errors <- function(covariance) sqrt(diag(covariance))

# The sandwich of a weighted fit, from the sums of its scores in each set.
by_hand <- function(fit, sets = seq_along(fit$residuals)) {
  x <- model.matrix(fit)
  weights <- fit$weights %||% 1
  crossprod(rowsum(x * weights * fit$residuals, sets) %*% solve(crossprod(x, weights * x)))
}

# How often a treatment without effect is rejected at 5%. `draw()` gives its estimate, and then R's
# variance of that and the right one.
rejection_rates <- function(n, draw) {
  set.seed(1)
  found <- suppressWarnings(replicate(n, draw()))
  rate <- function(row) mean(found[1, ]^2 / found[row, ] > qchisq(0.95, 1))
  c(stated = 0.05, r = rate(2), right = rate(3), n = n)
}

weighted_draw <- function(fitted_to) {
  x <- rnorm(400)
  treated <- rbinom(400, 1, plogis(x - 0.5))
  score <- glm.fit(cbind(1, x), treated, family = binomial())$fitted.values
  fit <- fitted_to(treated, 1 / ifelse(treated == 1, score, 1 - score))
  c(coef(fit)[2], vcov(fit)[2, 2], by_hand(fit)[2, 2])
}

local({
  fit <- lm(re78 ~ treat, men, weights = w)
  draw <- function() weighted_draw(function(treated, w) lm(rnorm(w) ~ treated, weights = w))
  proof(
    "weights_in_lm",
    r = errors(vcov(fit)), right = errors(by_hand(fit)), rates = rejection_rates(1000, draw)
  )
})

local({
  fit <- suppressWarnings(glm(employed ~ treat, binomial, men, weights = w))
  logistic <- function(treated, w) glm(rlogis(w) > 0 ~ treated, binomial, weights = w)
  proof(
    "weights_in_glm",
    r = errors(vcov(fit)), right = errors(by_hand(fit)),
    rates = rejection_rates(400, function() weighted_draw(logistic))
  )
})

# In the simulations, each pair is matched exactly on a covariate that predicts the outcome.
set <- rep(1:150, 2)
treated <- rep(0:1, each = 150)

local({
  fit <- lm(re78 ~ treat, pairs)
  n <- nrow(pairs)
  draw <- function() {
    fit <- lm(rnorm(150)[set] + rnorm(set) ~ treated)
    c(coef(fit)[2], vcov(fit)[2, 2], by_hand(fit, set)[2, 2])
  }
  proof(
    "pairs_in_lm",
    r = errors(vcov(fit)), rates = rejection_rates(1000, draw),
    right = errors(by_hand(fit, pairs$subclass) * n / (n - 2) * (n - 1) / (n - 2))
  )
})

local({
  by_set <- function(fit, sets) crossprod(rowsum(residuals(fit, "dfbeta"), sets))
  fit <- survival::coxph(survival::Surv(re78) ~ treat, pairs)
  draw <- function() {
    time <- rexp(set, exp(2 * rnorm(150)[set]))
    fit <- survival::coxph(survival::Surv(time) ~ treated, x = TRUE)
    c(coef(fit), vcov(fit), by_set(fit, set))
  }
  proof(
    "pairs_in_coxph",
    r = errors(vcov(fit)), right = errors(by_set(fit, pairs$subclass)),
    rates = rejection_rates(400, draw)
  )
})
