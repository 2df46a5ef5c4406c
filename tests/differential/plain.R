# What plain R answers to each of questions.py, for each family. Nothing of rparity is loaded.
# An answer is a list of columns, or NULL where the question does not apply.

d <- new <- NULL

read_case <- function(path) {
  d <- read.csv(path, na.strings = "", stringsAsFactors = TRUE)
  d$grade <- ordered(d$grade, c("low", "mid", "high"))
  d$site <- factor(d$site, seq_len(d$n_sites[1]) - 1)
  d
}

# R's packages evaluate a fit's call again in the global environment.
answer_case <- function(name, family, call) {
  globals <- globalenv()
  globals$d <- read_case(paste0(name, ".csv"))
  globals$new <- read_case(paste0(name, "-new.csv"))
  globals$new$g <- factor(globals$new$g, c("a", "b", "c"))
  globals$new$h <- factor(globals$new$h, c("no", "yes"))
  quietly <- function(expression) {
    utils::capture.output(value <- try(suppressMessages(suppressWarnings(expression)), TRUE))
    if (!inherits(value, "try-error")) value
  }
  set.seed(42)
  fit <- quietly(eval(call, globals))
  # logistf loads formula.tools, whose as.character() of a formula breaks other packages.
  methods <- get(".__S3MethodsTable__.", baseenv())
  rm(list = intersect("as.character.formula", names(methods)), envir = methods)
  for (question in names(answers[[family]])) {
    emit(paste(name, question, "", sep = "/"), NULL)
    if (is.null(fit)) next
    columns <- quietly(answers[[family]][[question]](fit))
    for (column in names(columns)) emit(paste(name, question, column, sep = "/"), columns[[column]])
  }
}

attach_once <- function(package) {
  if (!paste0("package:", package) %in% search()) attachNamespace(package)
}

named <- function(table, ...) {
  columns <- c(...)
  lapply(columns, function(column) as.matrix(table)[, column])
}

tested <- function(table, limits = NULL) {
  columns <- head(c(estimate = 1, std_error = 2, statistic = 3, p_value = 4), ncol(table))
  c(named(table, columns), if (!is.null(limits)) named(limits, conf_low = 1, conf_high = 2))
}

with_covariance <- function(covariance) {
  function(fit) {
    v <- covariance(fit)
    tested(lmtest::coeftest(fit, v), lmtest::coefci(fit, vcov. = v))
  }
}

errors_from <- function(covariance) {
  function(fit) {
    errors <- sqrt(diag(covariance(fit)))
    cuts <- seq_along(fit$alpha)
    list(std_error = if (inherits(fit, "clm")) c(errors[-cuts], errors[cuts]) else errors)
  }
}

by_site <- function(fit) {
  sandwich::vcovCL(fit, d[rownames(model.frame(fit)), "site"])
}

term_tests <- function(tabulate) {
  function(fit) {
    table <- as.data.frame(tabulate(fit))
    table <- table[!rownames(table) %in% c("Residuals", "NULL", "<none>", "(Intercept)"), ]
    first <- function(...) table[[c(intersect(c(...), names(table)), "none")[1]]]
    Filter(length, list(
      df = first("Df"),
      statistic = first("F value", "F", "LR Chisq", "Chisq", "LRT"),
      p_value = first("Pr(>F)", "Pr(>Chi)", "Pr(>Chisq)")
    ))
  }
}

htest <- function(test) {
  function(fit) {
    found <- test(fit)
    list(statistic = found$statistic, p_value = found$p.value)
  }
}

criteria <- function(fit) {
  list(log_lik = logLik(fit), aic = AIC(fit), bic = BIC(fit))
}

pseudo_r_squared <- function(fit) {
  shares <- pscl::pR2(fit)
  list(r2_mcfadden = shares[["McFadden"]], null_log_lik = shares[["llhNull"]])
}

# On the fit's rows, with its offsets.
null_of <- function(fit) {
  terms <- if (is.list(fit$terms)) fit$terms[c("count", "zero")] else list(terms(fit))
  sides <- vapply(terms, function(each) {
    if (length(attr(each, "offset"))) "offset(log(exposure))" else "1"
  }, "")
  call <- getCall(fit)
  call$formula <- as.formula(paste("y ~", paste(sides, collapse = " | ")), globalenv())
  call$data <- d[rownames(model.frame(fit)), ]
  if (inherits(fit, "negbin")) call$init.theta <- NULL
  eval(call, globalenv())
}

with_formula <- function(fit, formula, data = d) {
  call <- getCall(fit)
  call$formula <- as.formula(formula, globalenv())
  call$data <- data
  call$init.theta <- NULL
  set.seed(42)
  # rlm and rq keep their calls without the package's name.
  eval(call, list(rlm = MASS::rlm, rq = quantreg::rq), globalenv())
}

by_likelihood <- list(
  criteria = function(fit) list(aic = AIC(fit)),
  subsets = function(fit) list(aic = c(AIC(null_of(fit)), AIC(fit)))
)

# The slope of x in each group of y ~ x * g.
group_slopes <- list(simple_slopes = function(fit) {
  fit <- with_formula(fit, "y ~ x * g")
  own <- c("x", "x:gb", "x:gc")
  weights <- cbind(1, rbind(0, diag(2)))
  found <- list(estimate = weights %*% as.matrix(coef(fit))[own, ])
  if (inherits(fit, "rqs")) {
    return(found)
  }
  covariance <- vcov(fit)
  if (inherits(fit, "logistf")) dimnames(covariance) <- rep(list(names(coef(fit))), 2)
  c(found, list(std_error = sqrt(diag(weights %*% covariance[own, own] %*% t(weights)))))
})

# Where there is no maximum, R's iterations stop at a logit or log far beyond any that was drawn.
separated <- function(formula = "y ~ x + apart") {
  function(fit) {
    lowest <- if (is.factor(d$y)) levels(d$y)[1] else 0
    estimates <- t(coef(with_formula(fit, formula, cbind(d, apart = +(d$y %in% lowest & d$z < 5)))))
    if (nrow(estimates) == 1) estimates <- t(estimates)
    sizes <- abs(estimates[grepl("(^|_)(x|apart)$", rownames(estimates)), ])
    list(infinite = !is.na(sizes) & sizes > 3.5)
  }
}

expected_zeros <- function(probability) {
  function(fit) list(expected_zeros = sum(probability(fit) * model.weights(fit$model) %||% 1))
}

# Fox and Monette's formula, on the covariance of the columns of `x`.
inflation_by_formula <- function(covariance, x) {
  term <- attr(x, "assign")
  r <- cov2cor(covariance)
  vapply(split(seq_len(sum(term > 0)), term[term > 0]), FUN.VALUE = 0, function(own) {
    det(r[own, own, drop = FALSE]) * det(r[-own, -own, drop = FALSE]) / det(r)
  })
}

slope_inflation <- list(vif = function(fit) {
  x <- model.matrix(terms(model.frame(fit)), model.frame(fit))
  slopes <- match(colnames(x)[-1], names(coef(fit)))
  list(vif = inflation_by_formula(vcov(fit)[slopes, slopes], x))
})

column_inflation <- list(vif = function(fit) {
  columns <- do.call(lm, list(update(formula(fit), as.numeric(y) ~ .), d, weights = d[["w"]]))
  list(vif = as.matrix(car::vif(columns))[, 1])
})

confusion <- function(probabilities) {
  function(fit) {
    frame <- model.frame(fit)
    classes <- levels(frame$y)
    likeliest <- factor(classes[max.col(probabilities(fit), "first")], classes)
    cases <- d[rownames(frame), ][["w"]] %||% rep(1, nrow(frame))
    list(n = tapply(cases, list(likeliest, frame$y), sum, default = 0))
  }
}

likelihood_ratio <- function(fit) {
  list(statistic = 2 * c(logLik(fit) - logLik(null_of(fit))))
}

grid_table <- function(table) {
  table <- as.list(summary(table, infer = TRUE))
  last <- length(table)
  errors <- match("SE", names(table))
  list(
    estimate = table[[errors - 1]], std_error = table[[errors]],
    df = replace(table$df, is.na(table$df), Inf), # Both stand for the normal distribution.
    conf_low = table[[errors + 2]], statistic = table[[last - 1]], p_value = table[[last]]
  )
}

marginal <- function(...) {
  list(
    means = function(fit) grid_table(emmeans::emmeans(fit, "g", ...)),
    contrasts = function(fit) grid_table(pairs(emmeans::emmeans(fit, "g", ...))),
    trends = function(fit) grid_table(emmeans::emtrends(fit, "g", "x", ...))
  )
}

marginal_tests <- list(
  type_2 = term_tests(car::Anova),
  type_3 = term_tests(function(fit) car::Anova(fit, type = 3))
)

inflation <- list(vif = function(fit) list(vif = as.matrix(car::vif(fit))[, 1]))

sandwiches <- list(
  hc0 = with_covariance(function(fit) sandwich::vcovHC(fit, "HC0")),
  hc3 = with_covariance(sandwich::vcovHC),
  newey_west = with_covariance(function(fit) sandwich::NeweyWest(fit, lag = 2)),
  clustered = with_covariance(by_site)
)

score_sandwiches <- list(hc0 = errors_from(sandwich::sandwich), clustered = errors_from(by_site))

influential <- list(influence = function(fit) {
  list(
    leverage = hatvalues(fit), student_residual = rstudent(fit),
    cooks_distance = cooks.distance(fit)
  )
})

usual_test <- function(fit) {
  if (inherits(fit, "negbin") || fit$family$family %in% c("binomial", "poisson")) "Chisq" else "F"
}

if_family <- function(families, answer) {
  function(fit) if (fit$family$family %in% families) answer(fit)
}

area <- function(y, score) {
  curve <- pROC::roc(y, score)
  limits <- pROC::ci.auc(curve)
  rising <- pROC::ci.auc(pROC::roc(y, score, direction = "<"))
  columns <- c("conf_low", "estimate", "conf_high")
  as.list(stats::setNames(c(limits, rising), c(columns, paste0(columns, "_by_default"))))
}

answers <- list()

as_in_lm <- c(
  marginal(), marginal_tests, inflation, sandwiches, influential, by_likelihood, group_slopes,
  type_2_hc3 = term_tests(function(fit) {
    test <- if (inherits(fit, "glm")) list(test.statistic = "Wald")
    do.call(car::Anova, c(list(fit, vcov. = sandwich::vcovHC(fit)), test))
  })
)

answers$lm <- c(as_in_lm, list(
  coefficients = function(fit) tested(coef(summary(fit)), confint(fit)),
  glance = function(fit) {
    s <- summary(fit)
    c(criteria(fit), list(
      n_obs = nobs(fit), r_squared = s$r.squared, adj_r_squared = s$adj.r.squared, sigma = s$sigma,
      statistic = s$fstatistic[1], df_residual = df.residual(fit)
    ))
  },
  augment = function(fit) list(fitted = fitted(fit), residual = residuals(fit)),
  predict = function(fit) {
    named(predict(fit, new, interval = "confidence"), estimate = 1, conf_low = 2, conf_high = 3)
  },
  type_1 = term_tests(anova),
  drop1 = term_tests(function(fit) drop1(fit, test = "F")),
  nested = term_tests(function(fit) anova(null_of(fit), fit)[2, ]),
  bptest = htest(lmtest::bptest),
  dwtest = htest(lmtest::dwtest),
  resettest = htest(lmtest::resettest),
  shapiro = htest(function(fit) shapiro.test(weighted.residuals(fit)))
))

answers$glm_nb <- c(as_in_lm, list(
  separation = separated(),
  zeros = expected_zeros(function(fit) dnbinom(0, fit$theta, mu = fitted(fit))),
  coefficients = function(fit) tested(coef(summary(fit)), confint.default(fit)),
  profile = function(fit) named(confint(fit), conf_low = 1, conf_high = 2),
  glance = function(fit) {
    c(criteria(fit), fit["theta"][!is.null(fit$theta)], list(
      deviance = deviance(fit), null_deviance = fit$null.deviance, df_residual = df.residual(fit)
    ))
  },
  overall_test = likelihood_ratio,
  augment = function(fit) list(fitted = fitted(fit), pearson_residual = residuals(fit, "pearson")),
  predict = function(fit) {
    predicted <- predict(fit, new, type = "response", se.fit = TRUE)
    list(estimate = predicted$fit, std_error = predicted$se.fit)
  },
  type_1 = term_tests(function(fit) anova(fit, test = usual_test(fit))),
  drop1 = term_tests(function(fit) drop1(fit, test = usual_test(fit)))
))

with_likelihood <- c("binomial", "poisson", "gaussian", "Gamma")

answers$glm <- modifyList(answers$glm_nb, list(
  overall_test = term_tests(function(fit) anova(null_of(fit), fit, test = usual_test(fit))[2, ]),
  criteria = if_family(with_likelihood, by_likelihood$criteria),
  subsets = if_family(with_likelihood, by_likelihood$subsets),
  separation = if_family(c("binomial", "poisson"), separated()),
  zeros = if_family("poisson", expected_zeros(function(fit) dpois(0, fitted(fit)))),
  bptest = if_family("gaussian", htest(lmtest::bptest)),
  pseudo_r_squared = if_family(c("binomial", "poisson"), pseudo_r_squared),
  dispersion = if_family("poisson", function(fit) {
    # The auxiliary regression of Cameron and Trivedi (1990), which AER::dispersiontest runs.
    z <- coef(summary(lm(((fit$y - fitted(fit))^2 - fit$y) / fitted(fit) ~ 1)))[, 3]
    list(statistic = z, p_value = pnorm(z, lower.tail = FALSE))
  }),
  count_fit = if_family("poisson", function(fit) {
    statistic <- c(deviance(fit), sum(residuals(fit, "pearson")^2))
    list(statistic = statistic, p_value = pchisq(statistic, df.residual(fit), lower.tail = FALSE))
  }),
  auc = if_family("binomial", function(fit) if (is.null(d$w)) area(fit$y, fitted(fit)))
))

class_probabilities <- function(fit) list(estimate = t(predict(fit, new, type = "probs")))

as_in_polr <- c(
  marginal(), score_sandwiches, by_likelihood, group_slopes, slope_inflation,
  separation = separated()
)

answers$polr <- c(as_in_polr, marginal_tests, list(
  confusion = confusion(fitted),
  coefficients = function(fit) tested(coef(summary(fit))),
  profile = function(fit) named(confint(fit), conf_low = 1, conf_high = 2),
  glance = criteria,
  pseudo_r_squared = pseudo_r_squared,
  overall_test = likelihood_ratio,
  predict = class_probabilities,
  drop1 = term_tests(function(fit) drop1(fit, test = "Chisq")),
  brant = function(fit) {
    if (fit$method == "logistic") named(brant::brant(fit), statistic = 1, df = 2, p_value = 3)
  }
))

answers$clm <- c(as_in_polr, list(
  # Of all rows, since a mean in the formula would otherwise be another.
  confusion = confusion(function(fit) predict(fit, d[names(d) != "y"])$fit[rownames(fit$model), ]),
  slopes = function(fit) {
    tested(coef(summary(fit))[names(fit$beta), ], confint(fit, level = 0.9, type = "Wald")[-1:-3, ])
  },
  profile = function(fit) named(confint(fit), conf_low = 1, conf_high = 2),
  glance = criteria,
  overall_test = likelihood_ratio,
  predict = function(fit) {
    predicted <- predict(fit, new[names(new) != "y"], se.fit = TRUE, interval = TRUE)
    lapply(c(estimate = "fit", std_error = "se.fit", conf_low = "lwr"), function(part) {
      t(predicted[[part]])
    })
  },
  drop1 = term_tests(function(fit) drop1(fit, test = "Chisq")),
  nominal = function(fit) term_tests(ordinal::nominal_test)(fit)[c("statistic", "p_value")]
))

answers$multinom <- c(marginal_tests, by_likelihood, column_inflation, list(
  confusion = confusion(fitted),
  separation = separated(),
  coefficients = function(fit) {
    list(estimate = t(coef(fit)), std_error = t(summary(fit)$standard.errors))
  },
  glance = function(fit) list(log_lik = logLik(fit), aic = AIC(fit), deviance = deviance(fit)),
  pseudo_r_squared = pseudo_r_squared,
  overall_test = likelihood_ratio,
  predict = class_probabilities,
  means = function(fit) grid_table(emmeans::emmeans(fit, ~ g | y))
))

answers$zeroinfl <- answers$hurdle <- c(marginal(), score_sandwiches, by_likelihood, list(
  separation = separated("y ~ x | apart"),
  zeros = expected_zeros(function(fit) predict(fit, type = "prob", at = 0:1)[, 1]),
  vif = function(fit) {
    stopifnot(diag(vcov(fit)) > 0)
    list(vif = unlist(lapply(c("count", "zero"), function(part) {
      x <- model.matrix(fit, model = part)
      if (max(attr(x, "assign")) > 1) inflation_by_formula(vcov(fit, model = part)[-1, -1], x)
    })))
  },
  drop1 = function(fit) {
    sides <- lapply(fit$terms[c("count", "zero")], function(terms) deparse1(terms[[length(terms)]]))
    without <- function(part, term) {
      sides[[part]] <- paste(sides[[part]], "-", term)
      formula <- paste("y ~", sides$count, "|", sides$zero)
      # By `subset`, so that scale(z) keeps its values: where pscl stops short depends on them.
      fit$call$subset <- match(rownames(fit$model), rownames(d))
      max(2 * c(logLik(fit) - logLik(with_formula(fit, formula))), 0)
    }
    tested <- function(part) vapply(drop.scope(fit$terms[[part]]), without, 0, part = part)
    list(statistic = c(tested("count"), tested("zero")))
  },
  coefficients = function(fit) {
    tables <- coef(summary(fit))
    tested(rbind(tables$count[rownames(tables$count) != "Log(theta)", ], tables$zero), confint(fit))
  },
  glance = function(fit) c(criteria(fit), if (length(fit$theta)) list(theta = fit$theta)),
  pseudo_r_squared = pseudo_r_squared,
  overall_test = likelihood_ratio,
  augment = function(fit) list(fitted = fitted(fit), pearson_residual = residuals(fit, "pearson")),
  predict = function(fit) list(estimate = predict(fit, new))
))

answers$firth <- c(marginal()["means"], group_slopes, slope_inflation, list(
  auc = function(fit) if (is.null(d$w)) area(fit$y, fit$predict),
  coefficients = function(fit) {
    list(
      estimate = coef(fit), std_error = sqrt(diag(vcov(fit))), p_value = fit$prob,
      conf_low = fit$ci.lower, conf_high = fit$ci.upper
    )
  },
  glance = function(fit) list(statistic = 2 * (fit$loglik[["full"]] - fit$loglik[["null"]])),
  augment = function(fit) list(fitted = fit$predict),
  predict = function(fit) list(estimate = predict(fit, new, type = "response")),
  drop1 = function(fit) {
    table <- drop1(fit)
    if (all(attr(terms(fit$formula), "order") == 1)) named(table, statistic = 1, p_value = 3)
  }
))

answers$rlm <- c(marginal(), marginal_tests, group_slopes, slope_inflation, list(
  coefficients = with_covariance(vcov),
  glance = function(fit) list(sigma = fit$s),
  augment = function(fit) list(residual = residuals(fit), robustness_weight = fit$w),
  predict = function(fit) list(estimate = predict(fit, new))
))

answers$lmrob <- c(group_slopes, slope_inflation, list(
  means = function(fit) {
    # emmeans has no method for lmrob. This stand-in would scale the grid's own column.
    stopifnot(!"scale" %in% all.names(formula(fit)))
    rows <- d[rownames(fit$model)[(model.weights(fit$model) %||% 1) > 0], ]
    grid <- emmeans::qdrg(formula(fit)[-2], rows, coef(fit), vcov(fit), fit$df.residual)
    grid_table(emmeans::emmeans(grid, "g"))
  },
  coefficients = function(fit) tested(coef(summary(fit)), confint(fit)),
  glance = function(fit) list(sigma = fit$scale, r_squared = summary(fit)$r.squared),
  predict = function(fit) list(estimate = predict(fit, new)),
  type_2 = term_tests(car::Anova)
))

# car and emmeans look for the rows of a gls fit in its call.
ordered_gls <- function(formula, correlation, variance_by, reml) {
  structure <- if (correlation == "ar1") nlme::corAR1 else nlme::corCompSymm
  do.call(nlme::gls, list(
    formula, droplevels(na.omit(d[order(d$site), union(all.vars(formula), c("site", "h"))])),
    structure(form = ~ 1 | site), if (variance_by == "h") nlme::varIdent(form = ~ 1 | h),
    method = if (reml == "True") "REML" else "ML"
  ))
}

answers$gls <- c(marginal(), marginal_tests, inflation, by_likelihood["criteria"], list(
  coefficients = function(fit) {
    tested(coef(summary(fit)), nlme::intervals(fit, which = "coef")$coef[, -2])
  },
  glance = function(fit) c(criteria(fit), sigma = fit$sigma),
  augment = function(fit) {
    list(std_residual = residuals(fit, "normalized")[order(as.integer(names(fitted(fit))))])
  },
  predict = function(fit) list(estimate = predict(fit, new)),
  type_1 = function(fit) list(statistic = anova(fit)[-1, "F-value"])
))

stacked <- function(summaries) do.call(rbind, lapply(summaries, coef))

answers$rq <- c(group_slopes, column_inflation, list(
  means = function(fit) {
    means <- summary(emmeans::emmeans(fit, ~ g | tau, data = d[rownames(fit$model), ]))
    list(estimate = means$emmean)
  },
  coefficients = function(fit) tested(stacked(summary(fit, se = "nid"))),
  rank_limits = function(fit) {
    limits <- stacked(summary(fit))
    named(ifelse(abs(limits) > 1e308, limits * Inf, limits), conf_low = 2, conf_high = 3)
  },
  glance = function(fit) list(loss = fit$rho),
  predict = function(fit) list(estimate = t(predict(fit, new))),
  equal_slopes = function(fit) list(statistic = anova(fit)$table$Tn)
))

slope_columns <- function(frame) model.matrix(attr(frame, "terms"), frame)[, -1]

scored <- function(fit, frame, link) {
  if (all(frame$y %in% 0:1) && is.null(d$w)) fit$area <- area(frame$y, plogis(c(link)))
  fit
}

cv_glmnet <- function(frame, family, alpha) {
  fit <- glmnet::cv.glmnet(
    slope_columns(frame), frame$y, model.weights(frame), model.offset(frame),
    family = family, alpha = alpha
  )
  scored(fit, frame, predict(fit, slope_columns(frame), newoffset = model.offset(frame)))
}

# With the z-scores, folds and loss that the docstring states.
cv_gglasso <- function(frame, family) {
  x <- slope_columns(frame)
  spread <- sqrt(colMeans(scale(x, scale = FALSE)^2))
  is_binary <- family == "binomial"
  fit <- gglasso::cv.gglasso(
    scale(x, scale = spread), if (is_binary) 2 * frame$y - 1 else frame$y,
    group = attr(model.matrix(attr(frame, "terms"), frame), "assign")[-1], nfolds = 10,
    loss = if (is_binary) "logit" else "ls", pred.loss = if (is_binary) "loss" else "L2"
  )
  scored(fit, frame, predict(fit, scale(x, scale = spread), type = "link"))
}

lambdas <- function(fit) list(lambda_min = fit$lambda.min, lambda_1se = fit$lambda.1se)

answers$glmnet <- list(
  coefficients = function(fit) list(estimate = as.matrix(coef(fit))),
  off_path = function(fit) list(estimate = as.matrix(coef(fit, s = 0.02))),
  glance = lambdas,
  auc = function(fit) fit$area
)

answers$group_lasso <- list(glance = lambdas, auc = function(fit) fit$area)
