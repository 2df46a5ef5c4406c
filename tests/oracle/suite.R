# What plain R answers to the conformance suite's cases, from their exported files and calls.

of_summary <- function(found) {
  data.frame(estimate = found[, 1], std_error = found[, intersect(colnames(found), error_names)[1]])
}

error_names <- c("robust se", "se(coef)", "Std. Error", "Std.Error")

with_errors <- function(estimate, covariance) {
  errors <- estimate
  errors[!is.na(estimate)] <- sqrt(Filter(function(v) isTRUE(v != 0), diag(as.matrix(covariance))))
  data.frame(estimate = unname(estimate), std_error = unname(errors))
}

coefficients_of <- function(fit, se) {
  switch(class(fit)[1],
    polr = ,
    gls = ,
    lmerModLmerTest = ,
    glmerMod = of_summary(coef(summary(fit))),
    clm = ,
    clmm = {
      found <- of_summary(coef(summary(fit)))
      found[order(grepl("|", rownames(coef(summary(fit))), fixed = TRUE)), ]
    },
    glmmTMB = of_summary(do.call(rbind, coef(summary(fit)))),
    survreg = of_summary(summary(fit)$table),
    gam = ,
    bam = of_summary(summary(fit)$p.table),
    rq = of_summary(coef(summary(fit, se = se))),
    multinom = with_errors(c(t(coef(fit))), vcov(fit)),
    mipo = stats::setNames(summary(fit)[2:3], c("estimate", "std_error")),
    elnet = ,
    lognet = ,
    fishnet = data.frame(estimate = as.vector(coef(fit))),
    gglasso = {
      x <- eval(fit$call$x[[2]], globalenv())
      slopes <- fit$beta / attr(x, "scaled:scale") / sqrt(1 - 1 / nrow(x))
      data.frame(estimate = c(fit$b0 - sum(slopes * attr(x, "scaled:center")), slopes))
    },
    with_errors(coef(fit), vcov(fit))
  )
}

limits_of <- function(fit, level) {
  limits <- suppressMessages(confint(fit, level = level))
  data.frame(estimate = coef(fit), conf_low = limits[, 1], conf_high = limits[, 2])
}

by_sandwich <- function(fit, covariance) {
  found <- lmtest::coeftest(fit, covariance)
  data.frame(estimate = found[, 1], std_error = found[, 2], p_value = found[, 4])
}

tests_of <- function(found) {
  statistic <- intersect(c("F value", "LR Chisq"), names(found))
  data.frame(term = rownames(found), statistic = found[[statistic]], p_value = rev(found)[[1]])
}

likelihood_of <- function(fit) {
  found <- data.frame(log_lik = c(logLik(fit)), aic = AIC(fit))
  if (class(fit)[1] == "glm" && length(fit$offset)) {
    utils::capture.output(found$r2_mcfadden <- pscl::pR2(fit)[["McFadden"]])
  }
  found
}

# `asked` has the options of the case's table, and of its model where they change the errors.
table_of <- function(fit, data, call, asked) {
  if (call == "coefficients" && length(asked$cluster)) {
    return(by_sandwich(fit, sandwich::vcovCL(fit, data[asked$cluster])))
  }
  switch(if (call == "coefficients") c(names(asked), call)[1] else call,
    vcov = by_sandwich(fit, switch(asked$vcov,
      newey_west = sandwich::NeweyWest(fit, lag = asked$lag, prewhite = asked$prewhite),
      sandwich::vcovHC(fit, asked$vcov)
    )),
    level = ,
    interval = limits_of(fit, asked$level %||% 0.95),
    exponentiate = data.frame(estimate = exp(coef(fit))),
    df = of_summary(coef(summary(fit, ddf = "Kenward-Roger"))),
    glance = likelihood_of(fit),
    anova = tests_of(
      if (identical(asked$type, 1)) anova(fit) else car::Anova(fit, type = asked$type %||% 2)
    ),
    avg_slopes = data.frame(estimate = mean(dlogis(predict(fit))) * coef(fit)[-1]),
    variance_components = data.frame(variance = as.data.frame(lme4::VarCorr(fit))$vcov),
    auc = data.frame(estimate = c(fit$auc), conf_low = pROC::ci.auc(fit)[1]),
    at = with(summary(fit, asked$times), data.frame(estimate = surv, std_error = std.err)),
    survdiff = data.frame(statistic = fit$chisq, p_value = fit$pvalue),
    coefficients_of(fit, asked$se %||% "nid")
  )
}

answer <- function(folder, r_call, call, asked) {
  data <- utils::read.csv(file.path(folder, "data.csv"), stringsAsFactors = TRUE)
  assign("data", data, globalenv())
  set.seed(42)
  tryCatch(
    suppressWarnings({
      found <- table_of(eval(str2lang(r_call), globalenv()), data, call, asked)
      `row.names<-`(found, NULL)
    }),
    error = function(failure) data.frame(failure = conditionMessage(failure))
  )
}

in_scope <- c(mget(c("Surv", "strata", "coxph"), asNamespace("survival")), s = mgcv::s)
list2env(in_scope, globalenv())
