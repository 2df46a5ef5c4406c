births <- transform(MASS::birthwt, race = factor(race))
wine <- ordinal::wine
pima <- MASS::Pima.tr
fit <- lm(mpg ~ wt + qsec, mtcars)
logit <- glm(low ~ lwt + smoke, binomial, births)
errors <- function(fit) coef(summary(fit))[, 1:2]

# ---- Adding terms ----
emit("add1", add1(fit, ~ .^2 + factor(cyl), test = "F")[-2])
emit("add1 rao", add1(logit, ~ . + race + ht, test = "Rao"))
gamma <- glm(mpg ~ wt, Gamma, mtcars)
emit("add1 scaled", add1(gamma, ~ . + hp, test = "Chisq"))
emit("add1 ordinal", add1(MASS::polr(rating ~ temp, wine), ~ . + contact, test = "Chisq")$LRT)
emit("drop1 rao", drop1(logit, test = "Rao")[4:5])
emit("anova rao", anova(logit, test = "Rao")[-1, 5:6])
stepped <- function(name, ...) {
  final <- step(..., trace = 0)
  emit(name, final$anova$AIC)
  emit(paste(name, "terms"), sort(labels(terms(final))))
}
stepped("backward", lm(mpg ~ ., mtcars))
stepped("bic", lm(Fertility ~ 1, swiss), ~ Education * Catholic + Agriculture, k = log(47))
stepped("kept", logit, list(lower = ~smoke, upper = ~ .^2 + race + ht + ftv))
stepped("forward", gamma, ~ . + hp * qsec + drat, direction = "forward")
stepped("cox", survival::coxph(survival::Surv(time, status) ~ ., survival::veteran))

# ---- Arguments of fits ----
emit("subset", errors(lm(mpg ~ scale(wt) + factor(cyl), mtcars, subset = cyl != 6 & hp < 300)))
two <- glm(Species ~ Sepal.Length, binomial, iris, subset = Species != "setosa")
emit("two species", errors(two))
terms <- predict(logit, births[1:2, ], "terms", se.fit = TRUE)
emit("terms", c(t(terms$fit), t(terms$se.fit)))
emit("theta", coef(summary(glm(Days ~ Eth + Age, MASS::negative.binomial(2), MASS::quine))))
emit("start", errors(MASS::glm.nb(Days ~ Eth, MASS::quine, start = c(3, 0), link = identity)))
emit("bisquare", errors(MASS::rlm(mpg ~ wt, mtcars, psi = MASS::psi.bisquare, c = 4)))
emit("hampel", errors(MASS::rlm(stack.loss ~ ., stackloss, psi = MASS::psi.hampel)))
lines <- lapply(c(mpg ~ wt, mpg ~ wt + hp + qsec), quantreg::rq, 0.4, mtcars)
emit("rq wald", suppressWarnings(do.call(anova, lines))$table[3:4])
emit("rq rank", do.call(anova, c(lines, test = "rank"))$table[3:4])

# ---- Diagnostics ----
emit("dfbetas", c(t(dfbeta(logit)), t(dfbetas(logit))))
htest <- function(test) c(test$statistic, test$p.value)
emit("bg", htest(lmtest::bgtest(fit, 2, mtcars$disp, "F")))
emit("bg weighted", htest(lmtest::bgtest(with(mtcars, I(mpg * hp) ~ 0 + hp + I(wt * hp)))))
emit("gq", htest(lmtest::gqtest(fit, 0.4, 0.1, "two.sided", mtcars$disp)))
halves <- split(mtcars[order(mtcars$disp), ], rep(1:2, each = 16))
halves <- lapply(halves, lm, formula = mpg ~ wt + factor(cyl))
emit("gq halves", htest(var.test(halves[[2]], halves[[1]], alternative = "greater")))

# ---- clm ----
wine$taste <- wine$response / 20
full <- ordinal::clm(rating ~ temp, ~ log(taste), ~contact, wine, threshold = "equidistant")
emit("clm", errors(full)[c(5:6, 1:4), ])
found <- predict(full, wine[c(1, 40), c("temp", "contact", "taste")], se.fit = TRUE)
emit("clm new", c(t(found$fit), t(found$se.fit)))
emit("clm drop1", drop1(full, test = "Chisq")$LRT)
plain <- ordinal::clm(rating ~ temp + contact, data = wine)
emit("clm nested", anova(plain, update(plain, ~temp, nominal = ~contact))$LR.stat)
emit("clm thresholds", anova(update(plain, threshold = "symmetric"), plain)$LR.stat)
emit("scale test", ordinal::scale_test(plain)[-1, 4:5])

# ---- glmnet ----
set.seed(42)
area <- glmnet::cv.glmnet(as.matrix(pima[-8]), pima$type, family = "binomial", type.measure = "auc")
emit("auc", c(area$cvm, as.matrix(coef(area))))
set.seed(42)
relaxed <- glmnet::cv.glmnet(as.matrix(swiss[-1]), swiss$Fertility, relax = TRUE, nlambda = 20)
emit("relaxed", c(as.matrix(coef(relaxed)), as.matrix(coef(relaxed, s = "lambda.min"))))
emit("gammas", unlist(relaxed$relaxed[c("gamma.1se", "gamma.min")]))
path <- glmnet::glmnet(
  as.matrix(swiss[-1]), swiss$Fertility,
  lambda = c(2, 1, 0.5), relax = TRUE, control = list(thresh = 1e-16)
)
emit("off the path", as.matrix(coef(path, s = 0.5, gamma = relaxed$relaxed$gamma.1se)))

# ---- pROC ----
curve <- function(score, ...) pROC::roc(pima$type, score, quiet = TRUE, ...)
part <- function(score) {
  curve(score, partial.auc = c(1, 0.8), partial.auc.focus = "se", partial.auc.correct = TRUE)
}
set.seed(42)
emit("partial", c(part(pima$glu)$auc, pROC::ci.auc(part(pima$glu), boot.n = 30)[-2]))
set.seed(42)
emit("bootstrap test", htest(pROC::roc.test(part(pima$glu), part(pima$age), boot.n = 30)))
emit("coords", pROC::coords(curve(pima$glu), c(0.9, 0.5), "specificity", "sensitivity"))
test <- MASS::Pima.te
eta <- predict(glm(type ~ glu + bmi, binomial, pima), test)
emit("calibration", rbind(
  errors(glm(type ~ offset(eta), binomial, test)), errors(glm(type ~ eta, binomial, test))[2:1, ]
))

# ---- Contrasts and mediation ----
cells <- emmeans::emmeans(lm(breaks ~ wool * tension, warpbreaks), c("wool", "tension"))
emit("interaction", summary(emmeans::contrast(cells, interaction = c("pairwise", "poly")))[c(3, 7)])
first <- lm(lwt ~ smoke, births, weights = age)
second <- lm(bwt ~ smoke + lwt, births, weights = age)
set.seed(42)
found <- mediation::mediate(first, second, 50, treat = "smoke", mediator = "lwt")
emit("weighted", c(found$d.avg, found$d.avg.ci))
routes <- function(rows) {
  paths <- function(formula) coef(do.call(lm, list(formula, rows, weights = rows$drat)))
  a <- paths(wt ~ am)
  d <- paths(hp ~ am + wt)
  b <- paths(mpg ~ am + wt + hp)
  c(a[["am"]] * b[["wt"]], d[["am"]] * b[["hp"]], a[["am"]] * d[["wt"]] * b[["hp"]])
}
set.seed(42)
draws <- replicate(40, routes(mtcars[sample(32, replace = TRUE), ]))
emit("serial", c(routes(mtcars), apply(draws, 1, sd)))

# ---- Refits of a glm that R cannot start by itself ----
summing <- list("factor(Month)" = "contr.sum")
started <- glm(
  Ozone ~ Temp + factor(Month), poisson("identity"), airquality,
  start = c(40, 0, 0, 0, 0, 0), contrasts = summing, epsilon = 1e-14, maxit = 500
)
emit("started type 3", car::Anova(started, type = 3, test.statistic = "Wald")$Chisq)
