# Each package's own function, run to far tighter tolerances than its defaults.
set.seed(28)
n <- 9000
d <- data.frame(
  age = round(rnorm(n, 50, 12)), dose = rgamma(n, 2), site = rep(1:300, each = 30),
  region = sample(c("east", "north", "west"), n, TRUE, c(0.6, 0.38, 0.02)),
  w = sample(0:3, n, TRUE), years = runif(n, 1, 3)
)
eta <- with(d, 0.03 * (age - 50) + 0.2 * (dose - 2) + 0.4 * (region == "north") + rnorm(300)[site])
d$event <- rbinom(n, 1, plogis(eta))
d$grade <- findInterval(eta + rlogis(n), c(-1, 0.2, 1.3))
d$visits <- rnbinom(n, 3, mu = d$years * exp(eta / 3)) * rbinom(n, 1, 0.75)
d$cost <- rgamma(n, 2, 2 / exp(8 + eta / 3))
for (name in names(d)) emit(paste0("data/", name), d[[name]])

emit_fit <- function(name, estimate, covariance, log_lik) {
  emit(paste0(name, "/estimate"), estimate)
  emit(paste0(name, "/std_error"), sqrt(diag(as.matrix(covariance))))
  emit(paste0(name, "/log_lik"), log_lik)
}
usual <- function(name, fit) emit_fit(name, coef(fit), vcov(fit), logLik(fit))
counts <- visits ~ age + dose + region + offset(log(years))
tight <- glm.control(1e-13, 100)
fine <- function(k) list(reltol = 1e-15, maxit = 2000, ndeps = rep(1e-5, k))

usual("logit", glm(event ~ age + dose + region, binomial, d, w, control = tight))
usual("cauchit", glm(event ~ age + dose + region, binomial("cauchit"), d, control = tight))
usual("poisson", glm(counts, poisson, d, control = tight))
usual("gamma", glm(cost ~ age + dose + region, Gamma("log"), d, control = tight))
usual("glm_nb", MASS::glm.nb(counts, d, w, control = glm.control(1e-11, 100)))

fit <- MASS::polr(factor(grade) ~ age + dose + region, d, w, Hess = TRUE, control = fine(7))
emit_fit("polr", c(coef(fit), fit$zeta), vcov(fit), logLik(fit))
fit <- nnet::multinom(factor(grade) ~ age + dose + region, d, w, reltol = 1e-15, trace = FALSE)
emit_fit("multinom", t(coef(fit)), vcov(fit), logLik(fit))

two_parts <- visits ~ age + dose + region + offset(log(years)) | dose
fit <- pscl::zeroinfl(two_parts, d, dist = "negbin", reltol = 1e-15, ndeps = rep(1e-5, 8))
usual("zeroinfl", fit)
usual("hurdle", pscl::hurdle(two_parts, d, weights = w, reltol = 1e-15))

# Another package's Laplace approximation, with exact derivatives.
fit <- glmmTMB::glmmTMB(event ~ age + dose + region + (1 | site), d, binomial)
emit_fit("glmer", glmmTMB::fixef(fit)$cond, vcov(fit)$cond, logLik(fit))
