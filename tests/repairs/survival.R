attachNamespace("survival")
lung <- transform(survival::lung, status = status - 1, w = 1 + age %% 3)
moved <- function(data, origin = 0, unit = 1) replace(data, "time", data$time * unit + origin)

# ---- Times that R would merge ----

# Those at risk, and the events, at each time of an event and for the `rows` alone.
life_table <- function(rows = TRUE) {
  times <- sort(unique(lung$time[lung$status == 1]))
  list(
    time = times, at_risk = sapply(times, function(t) sum(lung$time >= t & rows)),
    events = sapply(times, function(t) sum(lung$time == t & lung$status == 1 & rows))
  )
}
everyone <- life_table()
women <- life_table(lung$sex == 2)

local({
  score <- function(slope) {
    theirs <- women$at_risk * exp(slope)
    sum(women$events - everyone$events * theirs / (theirs + everyone$at_risk - women$at_risk))
  }
  right <- uniroot(score, c(-2, 2), tol = 1e-12)$root
  slope <- function(data) coef(coxph(Surv(time, status) ~ sex, data, ties = "breslow"))
  proof("cox_far_from_zero", r = slope(moved(lung, 1.7e9)), twin = slope(lung), right = right)
  proof("cox_in_a_huge_unit", r = slope(moved(lung, 0, 1e-9)), twin = slope(lung), right = right)
})

local({
  at <- function(origin) {
    summary(survfit(Surv(time, status) ~ 1, moved(lung, origin)), origin + c(100, 365))$surv
  }
  right <- with(everyone, cumprod(1 - events / at_risk)[findInterval(c(100, 365), time)])
  proof("curve_far_from_zero", r = at(1.7e9), twin = at(0), right = right)
})

local({
  test <- function(origin) survdiff(Surv(time, status) ~ sex, moved(lung, origin))$chisq
  share <- women$at_risk / everyone$at_risk
  variance <- with(everyone, events * share * (1 - share) * (at_risk - events) / (at_risk - 1))
  right <- sum(women$events - everyone$events * share)^2 / sum(variance)
  proof("log_rank_far_from_zero", r = test(1.7e9), twin = test(0), right = right)
})

fine_gray <- function(data, term) {
  rows <- survival::finegray(Surv(time, cause) ~ ., data, etype = "1")
  formula <- reformulate(term, "Surv(fgstart, fgstop, fgstatus)")
  coef(survival::coxph(formula, rows, weights = rows$fgwt))
}

local({
  melanoma <- transform(MASS::Melanoma, cause = factor(status, c(2, 1, 3)))
  # Only the order of the times enters the estimate.
  ranked <- transform(melanoma, time = rank(time))
  proof(
    "fine_gray_far_from_zero",
    r = fine_gray(moved(melanoma, 1.7e9), "ulcer"), twin = fine_gray(melanoma, "ulcer"),
    right = fine_gray(ranked, "ulcer")
  )
})

# ---- A first level that no row has ----

local({
  rows <- subset(veteran, celltype != "squamous")
  rows <- transform(
    rows,
    cause = factor(status * ifelse(prior > 0, 2, 1)),
    adeno = +(celltype == "adeno"), large = +(celltype == "large")
  )
  by <- function(model) {
    function(data, terms) coef(model(reformulate(terms, "Surv(time, status)"), data))
  }
  fitters <- list(cox = by(coxph), survreg = by(survreg), fine_gray = fine_gray)
  for (name in names(fitters)) {
    fitter <- fitters[[name]]
    proof(
      paste0(name, "_empty_level"),
      r = fitter(rows, "celltype")[["celltypeadeno"]],
      twin = fitter(droplevels(rows), "celltype")[["celltypeadeno"]],
      right = fitter(rows, c("adeno", "large"))[["adeno"]]
    )
  }
})

# ---- survreg ----

highest <- function(log_lik, start) {
  control <- list(fnscale = -1, reltol = 1e-15, maxit = 5000)
  for (round in 1:5) start <- optim(start, log_lik, control = control)$par
  start
}

local({
  time <- c(1.4, 4.2, 7.6, 10.7, 12.1, 27.3, 32.6, 71.3, 81.9, 192.6, 222.4, 434.8)
  x <- 1:12
  status <- x %in% c(3, 4, 6, 8, 12)
  log_lik <- function(p) {
    z <- (log(time) - p[1] - p[2] * x) / exp(p[3])
    sum(status * (z - p[3]) - exp(z))
  }
  fit <- suppressWarnings(survreg(Surv(time, status) ~ x))
  right <- highest(log_lik, c(0, 0.5, -1))
  proof(
    "survreg_out_of_iterations",
    r = coef(fit), right = right[1:2],
    heights = c(log_lik(c(coef(fit), log(fit$scale))), log_lik(right))
  )
})

local({
  tobit <- function(unit) {
    coef(survreg(Surv(time, status) ~ sex + age, moved(lung, 0, unit), dist = "gaussian")) / unit
  }
  log_lik <- function(p) {
    z <- (lung$time - p[1] - p[2] * lung$sex - p[3] * lung$age) / p[4]
    sum(ifelse(lung$status, dnorm(z, log = TRUE) - log(p[4]), pnorm(-z, log.p = TRUE)))
  }
  right <- highest(log_lik, c(400, 100, -3, 250))[1:3]
  proof("tobit_in_a_small_unit", r = tobit(1e6), twin = tobit(1), right = right)
})

local({
  fit <- survreg(Surv(time, status) ~ sex + offset(log(age)), lung)
  # An offset of a log time divides the time.
  per_year <- survreg(Surv(time / age, status) ~ sex, lung)
  proof(
    "survreg_offset",
    r = predict(fit, lung, type = "lp")[1:5], twin = predict(fit, type = "lp")[1:5],
    right = (cbind(1, lung$sex) %*% coef(per_year) + log(lung$age))[1:5]
  )
})

# ---- Averages, and numbers at risk ----

local({
  average <- function(unit) {
    rows <- transform(lung, age = age * unit)
    fit <- coxph(Surv(time, status) ~ sex + offset(log(age)), rows)
    marginaleffects::avg_predictions(fit, newdata = rows, type = "risk", vcov = FALSE)$estimate
  }
  slope <- coef(coxph(Surv(time, status) ~ sex + offset(log(age)), lung))
  eta <- slope * lung$sex + log(lung$age)
  proof(
    "cox_average_with_offset",
    r = average(12), twin = average(1), right = mean(exp(eta - mean(eta)))
  )
})

local({
  rows <- transform(lung, w = 1 + 4 * (age > 65))
  risks <- function(rows) {
    formula <- Surv(time, status) ~ I(sex + 1) + offset(log(age))
    fit <- coxph(formula, rows, weights = w, ties = "breslow", model = TRUE)
    exp(predict(fit, head(lung, 5), se.fit = TRUE)$fit)
  }
  repeated <- risks(transform(rows[rep(seq_len(nrow(rows)), rows$w), ], w = 1))
  proof("cox_offset_of_cases", r = risks(rows), twin = repeated, right = repeated)
})

local({
  times <- c(3.3, 20.2, 50.2)
  at_risk <- function(rows) {
    summary(survfit(Surv(start, stop, event) ~ transplant, rows), times)$n.risk
  }
  followed <- function(rows) sapply(times, function(t) sum(rows$start < t & t <= rows$stop))
  proof(
    "at_risk_with_late_entry",
    r = at_risk(heart), twin = at_risk(survSplit(Surv(start, stop, event) ~ ., heart, cut = times)),
    right = sapply(split(heart, heart$transplant), followed)
  )
})

# ---- Tests of terms ----

ratio_of_sex <- function(name, model, terms, type, smaller, larger = terms, ...) {
  fitted <- function(terms, rows = lung) {
    do.call(model, list(reformulate(terms, "Surv(time, status)"), rows, ...))
  }
  fit <- fitted(terms)
  table <- if (type == 1) anova(fit) else car::Anova(fit, type = type)
  pair <- lapply(c(smaller, larger), fitted, lung[rownames(model.frame(fit)), ])
  statistic <- function(table) table[intersect(c("Chisq", "LR Chisq", "Deviance"), names(table))]
  proof(
    name,
    r = statistic(table)["sex", ], twin = statistic(anova(pair[[1]], pair[[2]]))[2, ],
    right = 2 * c(logLik(pair[[2]]) - logLik(pair[[1]]))
  )
}

local({
  rest <- "offset(age / 20) + strata(w)"
  with_sex <- function(terms) paste("sex +", terms)
  ratio_of_sex("cox_type_1_offset", coxph, with_sex(paste("age +", rest)), 1, rest, with_sex(rest))
  ratio_of_sex("cox_type_1_weights", coxph, "age + sex", 1, "age", weights = quote(w))
  rest <- "w + offset(age / 20)"
  ratio_of_sex("cox_type_2_offset", coxph, with_sex(rest), 2, rest)
  ratio_of_sex("survreg_type_3_offset", survreg, with_sex(rest), 3, rest)
  ratio_of_sex("survreg_type_2_no_intercept", survreg, "0 + sex + log(age)", 2, "0 + log(age)")
  ratio_of_sex(
    "survreg_type_1_missing_values", survreg, "age + sex + meal.cal", 1, "age", "age + sex"
  )
})

local({
  rows <- transform(survival::veteran, w = 1 + karno %/% 20)
  drawn <- function(rows) {
    formula <- survival::Surv(time, status) ~ karno + age
    fit <- do.call(survival::coxph, list(formula, rows, rows$w, ties = "breslow"))
    smooth <- plot(survival::cox.zph(fit, "log", terms = FALSE)[1], plot = FALSE)$y
    c(smooth[, 1], range(smooth))
  }
  repeated <- drawn(transform(rows[rep(seq_along(rows$w), rows$w), ], w = 1))
  proof("the_smooth_of_weighted_residuals", r = drawn(rows), twin = repeated, right = repeated)
})
