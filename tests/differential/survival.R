# The answers of plain.R for the models of times.

timed <- function(model, formula, ..., cluster = "None", weights) {
  attach_once("survival")
  globals <- globalenv()
  # survival refuses a weight of zero.
  if (length(d$w)) globals$d <- d[d$w > 0, ]
  given <- list(formula, quote(d), ..., weights = substitute(weights), model = TRUE)
  given$cluster <- if (cluster == "site") quote(site)
  fit <- eval(as.call(c(model, given)), globals)
  # Without those rows, scale() and its like would see others than rparity's.
  if (nrow(d) %in% c(90, 160, 300) || !grepl("scale|mean|poly", deparse1(formula))) fit
}

fine_gray <- function(formula) {
  attach_once("survival")
  x <- model.matrix(update(formula, y ~ .), d)[, -1]
  rows <- data.frame(d[rownames(x), c("y", "status")], id = seq_len(nrow(x)))
  split <- survival::finegray(survival::Surv(y, factor(status)) ~ id, rows, etype = "1")
  long <- cbind(split, d[rownames(x)[split$id], names(d) != "y"])
  long$columns <- x[split$id, ]
  given <- list(survival::Surv(fgstart, fgstop, fgstatus) ~ columns, long, quote(fgwt))
  fit <- do.call(survival::coxph, c(given, cluster = quote(id), model = TRUE))
  structure(fit, formula = formula, x = x, long = long)
}

few_clusters_df <- function(fit) {
  clusters <- length(unique(fit$model[["(cluster)"]]))
  if (clusters %in% 2:49) clusters - 1 else Inf
}

cox_table <- function(fit) {
  table <- coef(summary(fit))
  found <- tested(table[, c(1, ncol(table) - 2:0)])
  c(found, list(p_value_by_default = 2 * pt(-abs(found$statistic), few_clusters_df(fit))))
}

without_each <- function(fit) {
  terms <- grep("strata", drop.scope(fit), value = TRUE, invert = TRUE)
  smaller <- function(term) {
    call <- getCall(fit)
    call$formula <- update(formula(fit), paste(". ~ . -", term))
    call$subset <- rownames(d) %in% rownames(model.frame(fit))
    eval(call, globalenv())
  }
  if (is.null(fit$naive.var)) {
    list(statistic = vapply(terms, function(term) 2 * c(logLik(fit) - logLik(smaller(term))), 0))
  }
}

never_failing <- function(fit) {
  rows <- cbind(d, apart = +(d$status == 0 & d$z < 5))
  estimates <- coef(with_formula(fit, "Surv(y, status == 1) ~ x + apart", rows))
  list(infinite = abs(estimates[c("x", "apart")]) > 3)
}

timed_inflation <- function(fit) {
  terms <- terms(update(formula(fit), y ~ . - strata(clinic)))
  x <- model.matrix(terms, d)
  covariance <- vcov(fit)[colnames(x)[-1], colnames(x)[-1]]
  # Few clusters leave it singular.
  if (rcond(cov2cor(covariance)) > 1e-10) list(vif = inflation_by_formula(covariance, x))
}

# With few clusters, the default is t or F on the clusters less one.
timed_marginal <- sapply(names(marginal()), simplify = FALSE, function(question) {
  function(fit) {
    found <- marginal()[[question]](fit)
    if (is.infinite(few_clusters_df(fit))) {
      return(found)
    }
    by_t <- marginal(df = few_clusters_df(fit))[[question]](fit)
    c(found, stats::setNames(by_t, paste0(names(by_t), "_by_default")))
  }
})

with_default_f <- function(tests, df) {
  f <- tests$statistic / tests$df
  c(tests, if (is.finite(df)) {
    list(statistic_by_default = f, p_value_by_default = pf(f, tests$df, df, lower.tail = FALSE))
  })
}

as_timed <- c(timed_marginal, by_likelihood["criteria"], list(
  drop1 = without_each, separation = never_failing, vif = timed_inflation,
  type_2 = function(fit) {
    # car takes Wald's tests with strata.
    if (!grepl("strata", deparse1(formula(fit)))) {
      with_default_f(term_tests(car::Anova)(fit), few_clusters_df(fit))
    } else if (all(attr(terms(fit), "order") == 1)) {
      without_each(fit)
    }
  },
  linear = function(fit) {
    found <- predict(fit, new, type = "lp", se.fit = TRUE)
    list(estimate = found$fit, std_error = found$se.fit)
  }
))

answers$coxph <- c(as_timed, list(
  coefficients = cox_table,
  glance = function(fit) c(criteria(fit), concordance = fit$concordance[["concordance"]]),
  augment = function(fit) {
    list(residual = residuals(fit), deviance_residual = residuals(fit, "deviance"))
  },
  hazards = function(fit) named(survival::cox.zph(fit)$table, statistic = 1, df = 2, p_value = 3),
  curves = function(fit) {
    at <- summary(survival::survfit(fit, new), c(10, 40), extend = TRUE)
    list(estimate = at$surv, std_error = at$std.err, conf_low = at$lower)
  }
))

answers$survreg <- c(as_timed, list(
  coefficients = function(fit) tested(summary(fit)$table),
  glance = function(fit) c(criteria(fit), scale = fit$scale),
  predict = function(fit) {
    found <- predict(fit, new, type = "quantile", p = 0.5, se.fit = TRUE)
    list(estimate = found$fit, std_error = found$se.fit)
  },
  curves = function(fit) {
    eta <- rep(predict(fit, new, type = "lp"), each = 2)
    if (is.null(attr(terms(fit), "offset"))) {
      list(estimate = 1 - survival::psurvreg(c(10, 40), eta, fit$scale, fit$dist))
    }
  }
))

# With the user's own terms, where these need no summary of a column.
by_terms <- function(answer) {
  function(fit) {
    formula <- update(attr(fit, "formula"), Surv(fgstart, fgstop, fgstatus) ~ .)
    if (!grepl("scale|mean|poly", deparse1(formula))) {
      given <- list(formula, attr(fit, "long"), quote(fgwt), cluster = quote(id), model = TRUE)
      answer(do.call(survival::coxph, given))
    }
  }
}

answers$finegray <- list(
  coefficients = cox_table,
  vif = function(fit) {
    x <- model.matrix(update(attr(fit, "formula"), y ~ .), d)
    list(vif = inflation_by_formula(vcov(fit), x))
  },
  type_2 = by_terms(term_tests(car::Anova)),
  hazards = by_terms(answers$coxph$hazards),
  means = by_terms(function(fit) {
    rows <- fit$call$data
    grid_table(emmeans::emmeans(fit, "g", data = rows[!duplicated(rows$id), ]))
  }),
  curves = by_terms(function(fit) list(estimate = 1 - answers$coxph$curves(fit)$estimate)),
  separation = function(fit) {
    globals <- globalenv()
    globals$d$apart <- +(d$status == 0 & d$z < 5)
    list(infinite = abs(coef(fine_gray(y ~ x + apart))) > 3)
  }
)
