emmeans <- emmeans::emmeans
emtrends <- emmeans::emtrends
contrast <- emmeans::contrast
chemists <- pscl::bioChemists
housing <- MASS::housing
poverty <- carData::WVS[1:400, ]

# Estimate, SE, df, both limits and the p-value.
put <- function(key, grid, ...) {
  table <- as.list(summary(grid, infer = TRUE, ...))[-seq_along(grid@levels)]
  emit(key, unlist(table[c(1:5, length(table))])) # nolint: object_usage_linter.
}

fit <- lm(breaks ~ wool * tension, warpbreaks[-(1:4), ])
means <- emmeans(fit, ~ tension | wool)
put("means", means)
put("adjusted", means, adjust = "sidak", level = 0.9)
put("pairwise", pairs(means))
put("holm", contrast(means, "revpairwise"), adjust = "holm")
put("control", contrast(means, "trt.vs.ctrl", ref = 2))
put("poly", contrast(means, "poly"))
put("effects", contrast(means, "eff"))
put("custom", contrast(means, list(ends = c(1, 0, -1), bend = c(1, -2, 1))))
set.seed(42)
put("consecutive", contrast(means, "consec"))
put("cells", emmeans(fit, ~ wool * tension))
put("proportional", emmeans(fit, "tension", weights = "proportional"))
put("robust", emmeans(fit, ~ tension | wool, vcov. = sandwich::vcovHC(fit, "HC3")))

fit <- lm(log(Ozone) ~ poly(Wind, 2) + factor(Month) + Solar.R, airquality, weights = Day)
put("logged", emmeans(fit, "Month", type = "response"))
put("logged ratios", pairs(emmeans(fit, "Month", type = "response")))
put("at", emmeans(fit, "Wind", by = "Month", at = list(Wind = c(5, 15), Month = c(9, 6))))
put("trend", emtrends(fit, "Wind", var = "Wind", at = list(Wind = c(5, 15))))
put("trend response", emtrends(fit, "Month", var = "Wind", regrid = "response"))
put("shifted", emmeans(lm(sqrt(breaks + 1) ~ wool, warpbreaks), "wool", type = "response"))
put("scaled", emmeans(lm(scale(breaks) ~ wool, warpbreaks), "wool", type = "response"))

fit <- glm(Claims ~ District + Age + offset(log(Holders)), poisson, MASS::Insurance)
rates <- emmeans(fit, "District", at = list(Holders = 1), type = "response")
put("rates", rates)
put("rate differences", pairs(emmeans::regrid(rates)))
fit <- glm(type ~ glu * factor(npreg > 3), binomial, MASS::Pima.tr)
put("logit trend", emtrends(fit, ~1, var = "glu", regrid = "response", at = list(npreg = 0)))
put("glm_nb", emmeans(MASS::glm.nb(art ~ fem + ment, chemists), "fem", type = "response"))
fit <- logistf::logistf(am ~ wt + factor(vs), mtcars)
grid <- emmeans::qdrg(~ wt + factor(vs), mtcars, coef = coef(fit), vcov = vcov(fit), df = Inf)
emit("firth", summary(emmeans(grid, "vs"))$emmean)
rm(list = "as.character.formula", envir = get(".__S3MethodsTable__.", baseenv()))

cars <- transform(mtcars, cyl = factor(cyl))
put("rlm", emtrends(MASS::rlm(mpg ~ wt * cyl, cars), "cyl", var = "wt", df = Inf))
set.seed(42)
fit <- robustbase::lmrob(mpg ~ wt + cyl, cars)
grid <- emmeans::qdrg(~ wt + cyl, cars, coef = coef(fit), vcov = vcov(fit), df = 28)
put("lmrob", emmeans(grid, "cyl"))
fit <- quantreg::rq(Sepal.Length ~ Petal.Length + Species, tau = c(0.33, 0.77), data = iris)
put("rq", emmeans(fit, ~ Species | tau, se = "ker"))

fit <- MASS::polr(Sat ~ Infl + Cont, housing, Freq, Hess = TRUE)
put("polr", pairs(emmeans(fit, "Infl")))
put("polr prob", emmeans(fit, ~ Infl | Sat, mode = "prob"))
fit <- ordinal::clm(Sat ~ Infl + Cont, data = housing, weights = Freq)
put("clm mean_class", emmeans(fit, "Infl", mode = "mean.class"))
put("clm exc_prob", emmeans(fit, ~ Infl | cut, mode = "exc.prob"))
fit <- nnet::multinom(Sat ~ Infl + Cont, housing, Freq, trace = FALSE)
put("multinom", emmeans(fit, ~ Infl | Sat))
put("multinom latent", emmeans(fit, ~ Infl | Sat, mode = "latent"))
fit <- pscl::zeroinfl(art ~ fem + ment | fem + ment, chemists)
put("zeroinfl", emmeans(fit, "fem"))
put("zeroinfl zero", emmeans(fit, "fem", mode = "zero", lin.pred = TRUE))
put("zeroinfl raw prob0", emmeans(fit, "fem", mode = "prob0"))
put("zeroinfl trend", emtrends(fit, "fem", var = "ment"))
put("hurdle", emmeans(pscl::hurdle(art ~ fem + ment, chemists), "fem"))

weighted <- transform(chemists, art = pmin(art, 4), times = 1 + 3 * (mar == "Single"))
for (weights in c("proportional", "cells")) {
  classes <- nnet::multinom(art ~ fem + mar, weighted, times, trace = FALSE)
  put(paste("multinom", weights), emmeans(classes, ~ fem | art, weights = weights))
  inflated <- pscl::zeroinfl(art ~ fem + mar, weighted, weights = times)
  put(paste("zeroinfl", weights), emmeans(inflated, "fem", weights = weights))
  truncated <- pscl::hurdle(art ~ fem + mar, weighted, weights = times)
  put(paste("hurdle", weights), emmeans(truncated, "fem", weights = weights))
}

# Where emmeans is wrong: predict(), with the delta method by hand.
at_means <- data.frame(fem = c("Men", "Women"), t(colMeans(chemists[c("ment", "phd")])))
by_delta <- function(fit, quantity) {
  under <- function(b) {
    fit$coefficients <- relist(b, fit$coefficients)
    quantity(fit)
  }
  slopes <- numDeriv::jacobian(under, unlist(fit$coefficients))
  c(quantity(fit), sqrt(diag(slopes %*% vcov(fit) %*% t(slopes))))
}
none <- function(fit) predict(fit, at_means, type = "prob")[, 1]
emit("zeroinfl prob0", by_delta(fit, none))
fit <- pscl::hurdle(art ~ fem + ment + offset(log(phd)) | fem + ment, chemists, link = "probit")
emit("parts", by_delta(pscl::hurdle(art ~ fem + ment + phd | fem + ment, chemists), none))
emit("hurdle prob0", by_delta(fit, none))
emit("hurdle probit", by_delta(fit, function(fit) predict(fit, at_means)))

fit <- MASS::polr(poverty ~ age * gender, poverty)
grid <- data.frame(age = mean(poverty$age), gender = c("female", "male"))
step <- diff(range(poverty$age)) / 1000
probabilities <- function(grid) predict(fit, grid, type = "probs")
emit("polr trend", (probabilities(transform(grid, age = age + step)) - probabilities(grid)) / step)
fit <- MASS::polr(poverty ~ age * gender, poverty, method = "loglog")
emit("polr loglog", probabilities(grid))
