# What metafor answers to each question of test_meta_against_r.py.

attachNamespace("metafor")
d <- NULL

answer_design <- function(name, call) {
  globals <- globalenv()
  globals$d <- na.omit(read.csv(paste0(name, ".csv")))
  fit <- suppressWarnings(eval(call, globals))
  is_uni <- inherits(fit, "rma.uni")
  is_mv <- inherits(fit, "rma.mv")
  row_of <- function(x) cbind(x$beta %||% x$estimate, x$se, x$pval, x$ci.lb, x$ci.ub)
  say <- function(question, value) emit(paste(name, question, sep = "/"), value)
  say("coefficients", row_of(fit))
  say("q", c(fit$QE, fit$QEp))
  say("weights", weights(fit))
  if (!fit$int.only) say("moderators", c(fit$QM, fit$QMp))
  if (is_mv) {
    has_rho <- fit$withG && !fit$struct[1] %in% c("DIAG", "ID")
    say("components", c(if (fit$withS) fit$sigma2 else fit$tau2, if (has_rho) fit$rho))
  } else {
    say("egger", with(metafor::regtest(fit, model = "lm"), c(zval, pval)))
  }
  if (!is_mv && fit$int.only) say("leave_one_out", row_of(metafor::leave1out(fit)))
  if (is_uni) say("influence", with(influence(fit)$inf, cbind(rstudent, dffits, cook.d, hat)))
  if (is_uni && fit$int.only) {
    say("trim_and_fill", with(metafor::trimfill(fit), c(k0, beta, se, pval)))
  }
  if (is_uni && fit$method != "EE") say("heterogeneity", confint(fit)$random)
  if (!fit$int.only && fit$method != "EE") {
    new <- list(newmods = c(0.5, 1), tau2.levels = if (is_mv && fit$withG) "q")
    found <- do.call(predict, c(list(fit), Filter(length, new)))
    say("predict", with(found, c(pred, se, ci.lb, pi.lb, pi.ub)))
  }
}
