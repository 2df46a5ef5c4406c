# Standard errors of predictions: the packages' own, or the delta method on their predict().
housing <- MASS::housing
chemists <- pscl::bioChemists

delta <- function(predicted, estimate, covariance) {
  gradient <- numDeriv::jacobian(predicted, estimate)
  sqrt(diag(gradient %*% covariance %*% t(gradient)))
}

homes <- housing[c(1, 17, 72), -1]
for (link in c("logit", "cloglog")) {
  fit <- ordinal::clm(Sat ~ Infl + Cont, data = housing, weights = Freq, link = link)
  found <- predict(fit, homes, se.fit = TRUE, interval = TRUE, level = 0.9)
  emit(paste0("clm/", link), unlist(lapply(found[c("fit", "se.fit", "lwr", "upr")], t)))
}
x <- model.matrix(~ Infl + Cont, homes)
fit <- MASS::polr(Sat ~ Infl + Cont, housing, Freq, Hess = TRUE)
emit("polr", delta(function(b) {
  fit$coefficients[] <- b[1:3]
  fit$zeta[] <- b[4:5]
  c(t(predict(fit, homes, "probs")))
}, c(coef(fit), fit$zeta), vcov(fit)))
emit("polr/link", delta(function(b) x[, -1] %*% b, coef(fit), vcov(fit)[1:3, 1:3]))

fit <- nnet::multinom(Sat ~ Infl + Cont, housing, Freq, trace = FALSE, Hess = TRUE)
logits <- function(b) x %*% matrix(b, 4)
emit("multinom", delta(function(b) {
  c(t(proportions(exp(cbind(0, logits(b))), 1)))
}, c(t(coef(fit))), vcov(fit)))
emit("multinom/link", delta(function(b) c(t(logits(b))), c(t(coef(fit))), vcov(fit)))

students <- chemists[c(1, 500, 900), ]
formula <- art ~ fem + log1p(ment) + offset(kid5 / 4) | log1p(ment)
for (model in c("zeroinfl", "hurdle")) {
  for (dist in c("poisson", "negbin")) {
    fit <- getExportedValue("pscl", model)(formula, chemists, dist = dist)
    at <- function(b) {
      fit$coefficients <- relist(b[1:5], fit$coefficients)
      if (dist == "negbin") fit$theta[] <- exp(b[6])
      fit
    }
    estimate <- unname(c(coef(fit), if (dist == "negbin") log(fit$theta)))
    observed <- cbind(seq_len(nrow(chemists)), chemists$art + 1)
    log_lik <- function(b) sum(log(predict(at(b), chemists, "prob")[observed]))
    covariance <- solve(-optimHess(estimate, log_lik))
    for (type in c("response", "count")) {
      predicted <- function(b) predict(at(b), students, type)
      emit(paste(model, dist, type, sep = "/"), delta(predicted, estimate, covariance))
    }
    predicted <- function(b) c(t(predict(at(b), students, "prob")[, c(1, 3)]))
    emit(paste(model, dist, "prob", sep = "/"), delta(predicted, estimate, covariance))
  }
}
