# Tests of the terms of a quantile regression at each tau, as anova.rq gives them for nested fits.

rq_marginal <- function(fit, type, test = NULL) for_each_tau(fit, wald_marginal, type, test)

rq_deletions <- function(fit, test = NULL) for_each_tau(fit, wald_deletions, test)

rq_nested <- function(fits, names, test = NULL) {
  if (length(unique(lapply(fits, function(fit) fit$native$tau))) > 1) {
    refuse_input("Nested fits must have the same `tau`. To compare taus, use equal_slopes_test().")
  }
  compare <- if (identical(test, "rank")) rank_reduction_test else wald_reduction_test
  for_each_tau(fits[[1]], function(one) {
    at <- match(one$native$tau, fits[[1]]$native$tau)
    wald_nested(lapply(fits, function(fit) rq_by_tau(fit)[[at]]), names, test, compare)
  })
}

rank_reduction_test <- function(smaller, larger, names, test) {
  inner <- equation_of(smaller)
  outer <- equation_of(larger)
  added <- outer$x %*% t(reduction(inner, outer, names))
  found <- without_warning("nonunique", quantreg::rq.test.rank(
    inner$x, added, as.numeric(larger$frame[[1]]),
    score = "tau", weights = larger$native$weights, tau = larger$native$tau
  ))
  chisq_or_f(drop(found$Tn) * ncol(added), ncol(added), found$ddf)
}

rq_term_tests <- like(
  wald_term_tests,
  marginal = rq_marginal, deletions = rq_deletions, nested = rq_nested
)
