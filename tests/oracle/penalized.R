glmnet <- glmnet::glmnet
cv_glmnet <- glmnet::cv.glmnet
data(Pima.tr, Pima.te, Insurance, birthwt, package = "MASS")

cases <- list(
  lasso = list(mpg ~ wt + hp + factor(cyl) + qsec, mtcars, "gaussian", 1),
  ridge = list(Ozone ~ scale(Wind) + Temp + factor(Month), airquality, "gaussian", 0),
  weights = list(mpg ~ wt + hp + drat + disp, mtcars, "gaussian", 0.5),
  binomial = list(type ~ ., Pima.tr, "binomial", 1),
  poisson = list(Claims ~ District + Group + Age + offset(log(Holders)), Insurance, "poisson", 1)
)
for (name in names(cases)) {
  put <- function(what, value) emit(paste(name, what), value)
  formula <- cases[[name]][[1]]
  family <- cases[[name]][[3]]
  frame <- model.frame(formula, cases[[name]][[2]])
  x <- model.matrix(formula, frame)[, -1]
  y <- model.response(frame)
  o <- model.offset(frame)
  w <- if (name == "weights") mtcars$qsec else rep(1, nrow(x))
  factors <- as.numeric(name != "weights" | colnames(x) != "drat")
  set.seed(42)
  cv <- cv_glmnet(
    x, y, w, o,
    family = family, alpha = cases[[name]][[4]], penalty.factor = factors, keep = TRUE
  )
  put("terms", rownames(coef(cv)))
  put("curve", cbind(cv$lambda, cv$cvm, cv$cvsd, cv$nzero - sum(factors == 0)))
  put("folds", cv$foldid)
  put("path", as.matrix(coef(cv$glmnet.fit)))
  for (rule in c("1se", "min")) {
    s <- paste0("lambda.", rule)
    put(rule, as.matrix(coef(cv, s = s)))
    put(paste(rule, "glance"), c(cv[[s]], cv$glmnet.fit$dev.ratio[cv$index[rule, ]]))
    put(paste(rule, "predict"), predict(cv, x, s = s, newoffset = o, type = "response"))
  }
  put("unpenalized", coef(glm(y ~ x, family, weights = w, offset = o)))
  kept <- coef(cv)[-1] != 0
  put("refit", coef(glm(y ~ x[, kept], family, weights = w, offset = o)))
  # A path that ends at no penalty gives the unpenalized fit's error by glmnet's own arithmetic.
  free <- cv_glmnet(
    x, y, w, o,
    family = family, foldid = cv$foldid, lambda = c(0.01, 0), control = list(thresh = 1e-20)
  )
  put("free error", c(free$cvm[2], free$cvsd[2]))
}

x <- as.matrix(iris[1:2])
for (measure in c("deviance", "mse", "mae", "class")) {
  set.seed(42)
  cv <- cv_glmnet(x[51:150, ], iris$Species[51:150] == "virginica",
    family = "binomial", type.measure = measure, nfolds = 4, keep = TRUE
  )
  free <- cv_glmnet(x[51:150, ], iris$Species[51:150] == "virginica",
    family = "binomial", type.measure = measure, foldid = cv$foldid, lambda = c(0.01, 0),
    control = list(thresh = 1e-20)
  )
  at <- c(cv$index[2:1])
  emit(paste("measure", measure), c(cv$cvm[at], free$cvm[2], cv$cvsd[at], free$cvsd[2]))
}

x <- as.matrix(birthwt[c("age", "lwt", "smoke")])
set.seed(42)
cv <- cv_glmnet(x, birthwt$race, family = "multinomial", nfolds = 5, keep = TRUE)
emit("multinomial coefficients", sapply(coef(cv, s = "lambda.min"), as.numeric))
emit("multinomial predict", t(predict(cv, x, s = "lambda.min", type = "response")[, , 1]))
emit("multinomial r_squared", cv$glmnet.fit$dev.ratio[cv$index["min", ]])
free <- cv_glmnet(x, birthwt$race,
  family = "multinomial", foldid = cv$foldid, lambda = c(0.01, 0), control = list(thresh = 1e-20)
)
emit("multinomial free error", c(free$cvm[2], free$cvsd[2]))

x <- model.matrix(~ lwt + factor(race) + smoke + poly(age, 2), birthwt)[, -1]
group <- c(1, 2, 2, 3, 4, 4)
z <- scale(x) * sqrt(nrow(x) / (nrow(x) - 1))
outcomes <- list(gaussian = birthwt$bwt, binomial = 2 * birthwt$low - 1)
for (family in names(outcomes)) {
  is_binary <- family == "binomial"
  set.seed(42)
  cv <- gglasso::cv.gglasso(z, outcomes[[family]], group,
    loss = if (is_binary) "logit" else "ls", pred.loss = if (is_binary) "loss" else "L2",
    nfolds = 10, pf = sqrt(c(1, 2, 0, 2)), nlambda = 30
  )
  emit(paste("group", family, "curve"), cbind(cv$lambda, cv$cvm, cv$cvsd))
  emit(paste("group", family, "lambdas"), c(cv$lambda.min, cv$lambda.1se))
  emit(paste("group", family, "link"), predict(cv, z, s = "lambda.min", type = "link"))
}
set.seed(42)
cv <- gglasso::cv.gglasso(x[, -1], outcomes$binomial, group[-1] - 1, loss = "logit", nlambda = 30)
emit("group defaults", cbind(cv$lambda, cv$cvm, cv$cvsd))

x <- as.matrix(mtcars[-1])
set.seed(42)
cv <- cv_glmnet(x, mtcars$mpg)
grid <- cv$lambda[cv$lambda >= cv$lambda.1se]
nonzero <- function(rows) as.matrix(glmnet(x[rows, ], mtcars$mpg[rows], lambda = grid)$beta) != 0
last <- anywhere <- 0
set.seed(7)
for (i in 1:20) {
  half <- sample.int(32, 16)
  last <- last + nonzero(half)[, length(grid)]
  anywhere <- anywhere + apply(nonzero(half), 1, any) + apply(nonzero(-half), 1, any)
}
emit("stability", last / 20)
emit("pairs", anywhere / 40)

if (requireNamespace("hdi", quietly = TRUE)) {
  set.seed(42)
  found <- hdi::multi.split(as.matrix(swiss[-1]), swiss$Fertility, B = 10, return.selmodels = TRUE)
  emit("split gaussian", cbind(found$pval.corr, colMeans(found$sel.models)))
  set.seed(42)
  found <- hdi::multi.split(as.matrix(Pima.te[-8]), as.numeric(Pima.te$type == "Yes"),
    B = 6, ci = FALSE, fraction = 0.4, classical.fit = hdi::glm.pval, return.selmodels = TRUE,
    args.model.selector = list(family = "binomial", nfolds = 3, alpha = 0.8)
  )
  emit("split binomial", cbind(found$pval.corr, colMeans(found$sel.models)))

  # Only Geneva's three provinces are marked, so a testing half can lack them all.
  marked <- cbind(as.matrix(swiss[-1]), marked = seq_len(47) > 44)
  split_by <- function(test) {
    set.seed(42)
    hdi::multi.split(marked, swiss$Fertility - 60 * marked[, 6],
      B = 10, ci = FALSE, classical.fit = test
    )
  }
  emit("split stops", inherits(try(split_by(hdi::lm.pval), silent = TRUE), "try-error"))
  or_one <- function(x, y) {
    if (anyNA(coef(lm(y ~ x)))) rep(1, ncol(x)) else hdi::lm.pval(x, y)
  }
  emit("split aliased", split_by(or_one)$pval.corr)
}
