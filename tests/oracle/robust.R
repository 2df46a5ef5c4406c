rlm <- MASS::rlm
lmrob <- robustbase::lmrob
rq <- quantreg::rq

models <- list(
  simple = list(stack.loss ~ ., data = quote(stackloss)),
  factors = list(mpg ~ wt + factor(cyl), data = quote(mtcars)),
  gaps = list(Ozone ~ scale(Wind) + poly(Temp, 2), data = quote(airquality)),
  weights = list(mpg ~ wt + hp, data = quote(mtcars), weights = quote(qsec)),
  sum = list(
    Sepal.Length ~ Species + Petal.Length,
    data = quote(iris), contrasts = list(Species = "contr.sum")
  ),
  offset = list(mpg ~ wt + offset(-hp / 30), data = quote(mtcars))
)

for (name in names(models)) {
  put <- function(what, value) emit(paste(name, what), value)
  new <- tail(eval(models[[name]]$data), 3)

  fit <- do.call("rlm", models[[name]])
  put("terms", names(coef(fit)))
  put("rlm coefficients", cbind(lmtest::coeftest(fit)[, ], confint.default(fit, level = 0.9)))
  put("rlm weights", fit$w)
  put("rlm residuals", residuals(fit))
  slopes <- car::linearHypothesis(fit, cbind(0, diag(length(coef(fit)) - 1)))[2, ]
  put("rlm glance", c(fit$s, slopes$F, slopes$Df, slopes$`Pr(>F)`))
  predicted <- predict(fit, new, se.fit = TRUE, interval = "confidence")
  put("rlm predict", cbind(predicted$fit, predicted$se.fit))

  set.seed(42)
  fit <- do.call("lmrob", models[[name]])
  put("lmrob coefficients", cbind(coef(summary(fit)), confint(fit, level = 0.9)))
  put("lmrob weights", weights(fit, type = "robustness"))
  put("lmrob residuals", residuals(fit))
  slopes <- anova(fit, update(formula(fit), . ~ 1), test = "Wald")
  put("lmrob glance", c(fit$scale, unlist(slopes[2, 2:4])))
  put("lmrob r_squared", unlist(summary(fit)[c("r.squared", "adj.r.squared")]))
  predicted <- predict(fit, new, se.fit = TRUE, interval = "confidence")
  put("lmrob predict", cbind(predicted$fit, predicted$se.fit))

  if (name == "offset") next
  fit <- do.call("rq", c(models[[name]], list(tau = c(0.3, 0.6))))
  for (se in c("nid", "iid", "ker", "boot")) {
    set.seed(42)
    tables <- lapply(summary(fit, se = se, R = 40), coef)
    put(paste("rq", se), do.call(rbind, tables))
  }
  put("rq residuals", residuals(fit))
  put("rq slopes", rbind(anova(fit)$table, anova(fit, joint = FALSE)$table))
  one <- do.call("rq", c(models[[name]], list(tau = 0.3)))
  put("rq predict", predict(one, new, interval = "confidence", se = "nid"))
}

for (model in c("rlm", "lmrob")) {
  for (type in 2:3) {
    set.seed(42)
    coding <- if (type == 3) list("factor(cyl)" = "contr.sum")
    formula <- mpg ~ wt * factor(cyl) + hp
    fit <- do.call(model, list(formula, mtcars, weights = mtcars$qsec, contrasts = coding))
    tests <- na.omit(car::Anova(fit, type = type))
    emit(paste(model, "type", type), c(tests$Df, tests$Chisq %||% tests$F))
    if (type == 3) next
    beyond <- -(1:2)
    chisq <- drop(coef(fit)[beyond] %*% solve(vcov(fit)[beyond, beyond], coef(fit)[beyond]))
    emit(paste(model, "nested"), c(5, chisq, pchisq(chisq, 5, lower.tail = FALSE)))
  }
}

data(engel, package = "quantreg")
one <- rq(foodexp ~ income, 0.3, engel)
null <- rq(foodexp ~ 1, 0.3, engel)
emit("engel glance", c(1 - one$rho / null$rho, one$rho, unlist(anova(one, null)$table)))
quartiles <- rq(foodexp ~ income, 1:3 / 4, engel)
emit("engel matrix", cbind(coef(lm(foodexp ~ income, engel)), coef(quartiles)))
scaled <- rq(foodexp ~ income, 0.3, as.data.frame(scale(engel)))
emit("engel standardized", coef(summary(scaled, "nid"))[, 1:2])

set.seed(42)
fit <- lmrob(stack.loss ~ ., stackloss, setting = "KS2014")
emit("KS2014", coef(summary(fit)))
positive <- function(r) robustbase::Mwgt(r, fit$control$tuning.psi, "lqq") - 1e-14
emit("KS2014 rejection", uniroot(positive, c(1, 20), tol = 1e-10)$root)
emit("k", coef(rlm(stack.loss ~ ., stackloss, k = 2, acc = 1e-8, maxit = 50)))
emit("rlm standardized", coef(rlm(stack.loss ~ ., as.data.frame(scale(stackloss)))))

wild <- cars
wild$dist[7] <- 1e9
emit("wild raw", coef(rlm(dist ~ speed, wild)))
# A Huber fit sees only the side on which a far row lies.
wild$dist[7] <- 500
emit("wild", coef(rlm(dist ~ speed, wild, acc = 1e-12, maxit = 200)))

# R stops on these where a column is in a very small unit.
emit("equal slopes in any unit", anova(quantreg::rq(mpg ~ wt + hp, c(0.3, 0.7), mtcars))$table$Tn)
emit("rlm in any unit", coef(summary(rlm(mpg ~ wt + hp, mtcars)))[, "t value"])
