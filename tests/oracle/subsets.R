# Every candidate is fitted from its own formula, one by one.
naive <- function(name, fit_with, terms, allowed = function(chosen) TRUE) {
  grid <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), length(terms))))
  sets <- Filter(allowed, lapply(seq_len(nrow(grid)), function(i) terms[grid[i, ]]))
  fits <- lapply(sets, fit_with)
  k <- sapply(fits, function(fit) attr(logLik(fit), "df"))
  n <- attr(logLik(fits[[1]]), "nobs") %||% nobs(fits[[1]])
  aicc <- sapply(fits, AIC) + 2 * k * (k + 1) / (n - k - 1)
  sets <- sets[order(aicc)]
  fits <- fits[order(aicc)]
  k <- k[order(aicc)]
  aicc <- sort(aicc)
  weight <- exp(-(aicc - aicc[1]) / 2) / sum(exp(-(aicc - aicc[1]) / 2))
  put <- function(what, value) emit(paste(name, what), value) # nolint: object_usage_linter.
  put("models", cbind(
    k, sapply(fits, logLik), sapply(fits, AIC), sapply(fits, function(fit) AIC(fit, k = log(n))),
    aicc, aicc - aicc[1], weight, cumsum(weight), weight[1] / weight
  ))
  put("set size", which(cumsum(weight) >= 0.9)[1])

  errors <- lapply(fits, function(fit) sqrt(diag(vcov(fit))))
  all_names <- rownames(vcov(fit_with(terms)))
  all_names <- all_names[order(grepl("|", all_names, fixed = TRUE))]
  b <- sapply(fits, function(fit) {
    setNames(c(t(coef(fit)), fit[["zeta"]]), rownames(vcov(fit)))[all_names]
  })
  se <- sapply(errors, function(error) error[all_names])
  average <- function(b, se, weight) {
    mean <- weighted.mean(b, weight)
    error <- weighted.mean(sqrt(se^2 + (b - mean)^2), weight)
    c(mean, error, 2 * pnorm(-abs(mean / error)), mean + qnorm(c(0.05, 0.95)) * error)
  }
  zeroed <- function(values) ifelse(is.na(values), 0, values)
  put("terms", all_names)
  put("estimates", cbind(b[!is.na(b)], se[!is.na(b)]))
  put("full", t(sapply(seq_along(all_names), function(j) {
    average(zeroed(b[j, ]), zeroed(se[j, ]), weight)
  })))
  put("revised", sapply(seq_along(all_names), function(j) {
    spread <- zeroed(b[j, ]) - weighted.mean(zeroed(b[j, ]), weight)
    sqrt(weighted.mean(zeroed(se[j, ])^2 + spread^2, weight))
  }))
  put("conditional", t(sapply(seq_along(all_names), function(j) {
    has <- !is.na(b[j, ])
    average(b[j, has], se[j, has], weight[has])
  })))
  inside <- sapply(terms, function(term) sapply(sets, function(set) term %in% set))
  put("importance terms", terms)
  put("importance", cbind(colSums(weight * inside), colMeans(inside), colSums(inside)))
  put("signs", cbind(rowSums(b > 0, na.rm = TRUE), rowSums(b < 0, na.rm = TRUE)))
  invisible(fits)
}
formula_of <- function(outcome, terms) reformulate(c("1", terms), outcome, env = globalenv())

air <- na.omit(airquality)
naive(
  "gaps", function(terms) lm(formula_of("Ozone", terms), air),
  c("Solar.R", "log(Wind)", "poly(Temp, 2, raw = TRUE)", "factor(Month)", "Day")
)
naive(
  "interactions", function(terms) lm(formula_of("mpg", terms), mtcars),
  c("wt", "factor(cyl)", "hp", "wt:factor(cyl)", "wt:hp"),
  function(chosen) all(unlist(strsplit(chosen, ":")) %in% chosen)
)
naive(
  "bounded", function(terms) lm(formula_of("Fertility", terms), swiss), names(swiss)[-1],
  function(chosen) "Examination" %in% chosen && length(chosen) %in% 2:3
)
naive(
  "weighted",
  function(terms) lm(formula_of("mpg", c(terms, "offset(drat)")), mtcars, weights = carb - 1),
  c("wt", "hp", "qsec")
)
naive(
  "through zero", function(terms) lm(reformulate(c("0", terms), "mpg"), mtcars),
  c("wt", "hp", "qsec"), function(chosen) length(chosen) > 0
)
logistic <- naive(
  "logistic", function(terms) glm(formula_of("type", terms), binomial, MASS::Pima.tr),
  c("glu", "bp", "bmi", "age")
)
curves <- lapply(logistic, function(fit) {
  pROC::roc(fit$y, fitted(fit), levels = 0:1, direction = "<")
})
emit("auc", sapply(curves, pROC::auc))
emit("delong", sapply(curves[-1], function(curve) pROC::roc.test(curves[[1]], curve)$p.value))
naive(
  "trials",
  function(terms) glm(formula_of("cbind(ncases, ncontrols)", terms), binomial("probit"), esoph),
  c("agegp", "alcgp", "tobgp")
)
naive(
  "poisson",
  function(terms) {
    glm(formula_of("Claims", c(terms, "offset(log(Holders))")), poisson, MASS::Insurance)
  },
  c("District", "Group", "Age")
)
naive(
  "gamma",
  function(terms) {
    glm(formula_of("mpg", terms), Gamma("log"), subset(mtcars, carb > 1), weights = carb - 1)
  },
  c("wt", "hp", "qsec")
)
naive(
  "negative binomial", function(terms) MASS::glm.nb(formula_of("Days", terms), MASS::quine),
  c("Eth", "Sex", "Age")
)
housing <- MASS::housing
housing_terms <- c("Infl", "Type", "Cont")
naive("polr", function(terms) {
  MASS::polr(formula_of("Sat", terms), housing, Freq, Hess = TRUE)
}, housing_terms)
naive("clm", function(terms) {
  ordinal::clm(formula_of("Sat", terms), data = housing, weights = Freq, link = "probit")
}, housing_terms)
naive("multinom", function(terms) {
  nnet::multinom(formula_of("Sat", terms), housing, Freq, trace = FALSE, Hess = TRUE)
}, housing_terms)
two_parts <- function(model, ...) {
  function(terms) {
    side <- function(part) paste(c(1, sub(part, "", terms[grep(part, terms)])), collapse = "+")
    model(as.formula(paste("art ~", side("count_"), "|", side("zero_"))), pscl::bioChemists, ...)
  }
}
naive("zeroinfl", two_parts(pscl::zeroinfl), c("count_fem", "count_kid5", "zero_kid5"))
naive(
  "hurdle", two_parts(pscl::hurdle, dist = "negbin"),
  c("count_fem", "count_kid5", "zero_fem", "zero_kid5"), function(chosen) "zero_fem" %in% chosen
)
