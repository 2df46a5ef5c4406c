students <- pscl::bioChemists
students$cases <- rep_len(1:3, nrow(students))
emit("observed", xtabs(cases ~ factor(pmin(art, 10), 0:10), students))
fits <- list(
  glm = glm(art ~ fem + ment, poisson, students, weights = cases),
  glm_nb = MASS::glm.nb(art ~ fem + ment, students, weights = cases),
  zeroinfl = pscl::zeroinfl(art ~ fem + ment, students, weights = cases),
  hurdle = pscl::hurdle(art ~ fem + ment, students, weights = cases)
)
for (name in names(fits)) {
  emit(name, colSums(students$cases * pscl::predprob(fits[[name]])[, 1:10]))
}

# Counts in the hundreds, of which none is zero.
claims <- glm(Claims + 1 ~ Age + log(Holders), poisson, MASS::Insurance)
emit("claims", vapply(0:1000, function(count) sum(dpois(count, fitted(claims))), 0))
