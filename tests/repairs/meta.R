attachNamespace("metafor")
bcg <- escalc("RR", ai = tpos, bi = tneg, ci = cpos, di = cneg, data = metadat::dat.bcg)
in_unit <- function(unit, ...) metafor::rma(bcg$yi * unit, bcg$vi * unit^2, ...)

# The variance at which the generalized Q has this value.
where_q_is <- function(value) {
  q <- function(tau2) {
    weights <- 1 / (bcg$vi + tau2)
    sum(weights * (bcg$yi - weighted.mean(bcg$yi, weights))^2)
  }
  uniroot(function(tau2) q(tau2) - value, c(0, 10), tol = 1e-12)$root
}
mandel <- function(unit) in_unit(unit, method = "PM")$tau2 / unit^2
proof("paule_mandel_in_thousandths", mandel(1e-3), where_q_is(12), twin = mandel(1))

limits <- function(unit) confint(in_unit(unit, method = "DL"))$random[1, 2:3] / unit^2
proof(
  "limits_in_thousandths", limits(1e-3), sapply(qchisq(c(0.975, 0.025), 12), where_q_is),
  twin = limits(1)
)

reml <- function(y, covariance) {
  inverse <- solve(covariance)
  centred <- y - sum(inverse %*% y) / sum(inverse)
  -(c(determinant(covariance)$modulus) + log(sum(inverse)) + c(centred %*% inverse %*% centred)) / 2
}
schools <- metadat::dat.konstantopoulos2011
components <- function(unit) {
  random <- ~ 1 | district / school
  fit <- metafor::rma.mv(schools$yi * unit, schools$vi * unit^2, random = random, data = schools)
  fit$sigma2 / unit^2
}
together <- outer(schools$district, schools$district, `==`)
height <- function(logs) reml(schools$yi, exp(logs[1]) * together + diag(schools$vi + exp(logs[2])))
best <- optim(c(-3, -3), height, control = list(fnscale = -1, reltol = 1e-14))$par
proof("levels_in_millionths", components(1e-6), exp(best), twin = components(1))

y <- c(0, 0.5, -0.14, 0.17, 0.5, -0.12, 1.1, 0.41)
v <- c(0.32, 0.37, 0.03, 0.58, 0.23, 0.25, 1.64, 0.37)
best <- optimize(function(tau2) reml(y, diag(v + tau2)), c(0, 2), maximum = TRUE, tol = 1e-10)
proof("scoring_that_oscillates", rma(y, v)$tau2, best$maximum, heights = c(-Inf, best$objective))
