# Tests of the terms of lm and glm fits. `test` is "F", "LR", "Rao" or "Wald"; NULL is R's choice.

usual_test <- function(fit) if (!inherits(fit, "glm") || estimates_dispersion(fit)) "F" else "LR"

r_test_name <- function(test, fit) sub("LR", "Chisq", test %||% usual_test(fit))

require_terms <- function(fit) {
  require_a_term(fit)
  if (fit$df.residual == 0 && usual_test(fit) == "F") {
    refuse("The model has no residual degrees of freedom, so its terms cannot be tested.")
  }
}

# With test = "Chisq", R prints the deviance explained, and tests it over the dispersion.
deviance_statistic <- function(table, fit) {
  anova_column(table, "F") %||%
    (anova_column(table, "Rao", "Deviance") / summary(fit)$dispersion)
}

sequential_tests <- function(fit, test = NULL) {
  require_terms(fit)
  if (!inherits(fit, "glm")) {
    return(term_table(anova(fit)))
  }
  with_sound_refits(fit, function(fit) sequential_deviances(fit, test))
}

sequential_deviances <- function(fit, test) {
  table <- anova(fit, test = r_test_name(test, fit))[-1, ]
  new_table(
    term = rownames(table),
    deviance = table[["Resid. Dev"]],
    df_residual = table[["Resid. Df"]],
    df = table$Df,
    statistic = deviance_statistic(table, fit),
    p_value = anova_p_value(table)
  )
}

# Types II and III. `covariance` is a function of the fit, which type III may have to code anew.
marginal_tests <- function(fit, type, test = NULL, covariance = NULL) {
  require_terms(fit)
  if (type == 3) fit <- with_sum_contrasts(fit)
  if (type == 3 || !is.null(covariance)) require_every_coefficient(names(which(is.na(coef(fit)))))
  arguments <- list(type = type)
  if (!is.null(covariance)) arguments$vcov. <- covariance(fit)
  if (inherits(fit, "glm")) arguments$test.statistic <- if (is.null(covariance)) test else "Wald"
  by_car <- function(fit) term_table(do.call(car::Anova, c(list(fit), arguments)))
  if (!inherits(fit, "glm") && anyNA(coef(fit))) {
    return(term_table(car::Anova(as_gaussian_glm(fit), test.statistic = "F")))
  }
  if (inherits(fit, "glm") && !identical(arguments$test.statistic, "Wald")) {
    return(with_sound_refits(fit, by_car))
  }
  # car would test a term of negative variance as if it were positive.
  table <- if (repairing() && !is.null(covariance) && is_indefinite(arguments$vcov.)) {
    wald_terms(fit, type, arguments$vcov.)
  } else {
    scale_free_tests(attempted(by_car(fit)), fit, type, arguments$vcov.)
  }
  with_cluster_tests(table, fit, arguments$vcov.)
}

# car tests an lm with aliased terms as this glm, but loses a column whose name needs backticks.
as_gaussian_glm <- function(fit) {
  call <- fit$call
  call[[1]] <- quote(stats::glm)
  call$tol <- NULL
  call$epsilon <- 1000 * fit$qr$tol
  as_called(call)
}

# `attempt` is car's table of Wald tests.
scale_free_tests <- function(attempt, fit, type, covariance) {
  exact <- if (repairing() && !anyNA(coef(fit))) wald_terms(fit, type, covariance)
  if (!is.null(exact) && has_every_test(exact) && !same_tests(attempt$value, exact)) {
    note_repair(
      "anova-digits",
      "car::Anova ", attempt$failure %||% "lost accuracy", ", as it does with predictors on very ",
      "different scales. These are the same tests, computed free of scale."
    )
    return(exact)
  }
  if (!is.null(covariance) && isTRUE(grepl("singular", attempt$failure))) {
    refuse("The covariance is singular: a term has more coefficients than the clusters support.")
  }
  as_attempted(attempt)
}

with_cluster_tests <- function(table, fit, covariance) {
  usual <- if (inherits(fit, "glm")) Inf else fit$df.residual
  df <- test_df(covariance, usual)
  if (df < usual) {
    chisq <- table$statistic * if (is.finite(usual)) table$df else 1
    table[c("statistic", "df", "p_value")] <- chisq_or_f(chisq, table$df, df)
  }
  with_clusters(table, covariance, df_denominator = df)
}

# extractAIC counts rows of weight zero as observations, or for a glm as parameters. They cancel
# only in the AIC of a family with no dispersion or theta.
for_criteria <- function(fit, k = 2) {
  cancel <- k == 2 && usual_test(fit) != "F" && !inherits(fit, "negbin")
  if (is.null(fit$call$weights) || cancel) fit else without_zero_weights(fit)
}

single_term_deletions <- function(fit, test = NULL) {
  require_terms(fit)
  fit <- for_criteria(fit)
  r_test <- r_test_name(test, fit)
  by_r <- function(fit) {
    table <- deletion_table(drop1(fit, test = r_test), fit)
    if (r_test == "Rao") with_deletion_scores(table, fit) else table
  }
  if (is.null(fit$call$tol)) {
    return(with_sound_refits(fit, by_r))
  }
  mended(
    by_r(fit), deletion_table(drop1_at_tolerance(fit, r_test), fit),
    repair_note(
      "drop1-tolerance",
      "drop1 would fit the smaller models at the default `tol`, and lose other terms' columns too."
    )
  )
}

deletion_table <- function(table, fit) {
  statistic <- anova_column(table, "F value", "LRT", "scaled dev.", "Rao score", "scaled Rao sc.")
  if (is.null(statistic)) {
    # For lm, R prints the p-value of its likelihood-ratio test, but not the statistic.
    statistic <- c(NA, NROW(fit$residuals) * abs(log(table$RSS[-1] / table$RSS[1])))
  }
  new_table(
    term = rownames(table),
    df = as.integer(table$Df),
    deviance = anova_column(table, "RSS", "Deviance"),
    aic = anova_column(table, "AIC") %||% NA_real_,
    statistic = statistic,
    p_value = anova_p_value(table)
  )
}

# A fit that `has_lost_rows` keeps to those in which the added `terms` are complete.
single_term_additions <- function(fit, terms, test = NULL, has_lost_rows = FALSE) {
  r_test <- r_test_name(test, fit)
  if (has_lost_rows && !repairing()) {
    rows <- as_called(fit$call$subset)
    first <- refit(fit, formula = stats::update.formula(fit, . ~ .), rows = rows)
    return(deletion_table(add1(first, with_added_terms(fit, terms)$labels, test = r_test), first))
  }
  # Only the likelihood ratio of lm takes nothing from the fit to all rows.
  if (has_lost_rows && (inherits(fit, "glm") || r_test == "F")) {
    note_repair(
      "add1-rows",
      "R's add1 would take the degrees of freedom, and a glm's dispersion and AIC, from the fit ",
      "to all rows. Here they are those of the rows that are complete in `scope`."
    )
  }
  fit <- for_criteria(fit)
  added <- with_added_terms(fit, terms)
  with_sound_refits(fit, function(fit) {
    table <- deletion_table(added_by_r(fit, added, test = r_test), fit)
    if (r_test == "Rao") with_addition_scores(table, fit, added) else table
  })
}

# add1 pastes the terms' labels together, which changes a term such as (x > 3), and its own model
# frame keeps levels that the fit dropped. So it is given the columns `x`, each of some `term`.
with_added_terms <- function(fit, terms) {
  plain <- stats::reformulate(c(term_texts(fit$terms)$terms, terms))
  labels <- labels(stats::terms(plain))
  if (!identical(labels(stats::terms(stats::reformulate(labels))), labels)) {
    refuse_formula("R's add1 misreads a term that is a condition. Write it in I(), as I(x > 3).")
  }
  own <- labels[match_terms(terms, labels)]
  whole <- stats::update.formula(fit, stats::reformulate(c(".", own)))
  frame <- frame_of_call(fit$call, whole, drop.unused.levels = TRUE)
  x <- frame_matrix(frame, fit$contrasts)
  term <- c("(Intercept)", labels(attr(frame, "terms")))[attr(x, "assign") + 1]
  list(labels = own, x = x, term = term)
}

# add1 finds the fit's own terms by their labels, in a formula that may spell x:g as g:x.
added_by_r <- function(fit, added, ...) {
  own <- labels(fit$terms)
  respelled <- added$term[match_terms(own, added$term)]
  lost <- which(own != respelled)
  if (length(lost) && repairing()) {
    note_repair(
      "add1-term-order",
      "R's add1 would leave ", quoted(own[lost]), " out of every model, as it does when an ",
      "interaction is written before its variables. It is kept."
    )
    fit$terms <- structure(fit$terms, term.labels = replace(own, lost, respelled[lost]))
  }
  add1(fit, added$labels, x = added$x, ...)
}

# As stats::step scores a fit, and then each of its `moves`.
linear_scores <- function(fit, moves, k) {
  with_sound_refits(for_criteria(fit, k), function(fit) {
    out <- moves$sign == "-"
    dropped <- if (any(out)) drop1(fit, moves$label[out], k = k)[-1, ]
    added <- if (!all(out)) added_by_r(fit, with_added_terms(fit, moves$text[!out]), k = k)[-1, ]
    own <- extractAIC(fit, k = k)[2]
    list(df = c(0, dropped$Df, added$Df), value = c(own, dropped$AIC, added$AIC))
  })
}

drop1_at_tolerance <- function(fit, test) {
  x <- model.matrix(fit)
  y <- fit$fitted.values + fit$residuals - (fit$offset %||% 0)
  weights <- frame_weights(model.frame(fit))
  scope <- drop.scope(fit)
  smaller <- vapply(match(scope, labels(fit$terms)), function(i) {
    rest <- lm.wfit(x[, attr(x, "assign") != i, drop = FALSE], y, weights, tol = fit$qr$tol)
    c(rest$rank, sum(weights * rest$residuals^2))
  }, numeric(2))
  rank <- c(fit$rank, smaller[1, ])
  rss <- c(deviance(fit), smaller[2, ])
  df <- c(NA, fit$rank - rank[-1])
  table <- data.frame(Df = df, RSS = rss, AIC = length(y) * log(rss / length(y)) + 2 * rank)
  rownames(table) <- c("<none>", scope)
  df[df %in% 0] <- NA
  if (test == "F") {
    table[["F value"]] <- (rss / rss[1] - 1) * fit$df.residual / df
    table[["Pr(>F)"]] <- pf(table[["F value"]], df, fit$df.residual, lower.tail = FALSE)
  } else {
    table[["Pr(>Chi)"]] <- pchisq(length(y) * log(rss / rss[1]), df, lower.tail = FALSE)
  }
  table
}

# R's anova() takes any two fits with equal numbers of rows for nested.
require_nested <- function(smaller, larger, names) {
  offset <- function(fit) model.offset(model.frame(fit)) %||% numeric(NROW(fit$residuals))
  inner <- cbind(model.matrix(smaller), offset(smaller) - offset(larger))
  if (smaller$df.residual == larger$df.residual || !spans(model.matrix(larger), inner)) {
    refuse_not_nested(names)
  }
}

# A row a fit, from the smallest; each is tested against the one above it.
nested_tests <- function(fits, names, test = NULL) {
  sorted <- order(-vapply(fits, df.residual, 0))
  fits <- fits[sorted]
  names <- names[sorted]
  for (i in seq_along(fits)[-1]) require_nested(fits[[i - 1]], fits[[i]], names[i - 1:0])
  largest <- fits[[length(fits)]]
  require_terms(largest)
  table <- do.call(anova, c(fits, test = r_test_name(test, largest)))
  new_table(
    model = names,
    deviance = anova_column(table, "RSS", "Resid. Dev"),
    df_residual = as.integer(anova_column(table, "Res.Df", "Resid. Df")),
    df = as.integer(table$Df),
    statistic = deviance_statistic(table, largest),
    p_value = anova_p_value(table)
  )
}

# The Wald test that `larger` stays within the columns of `smaller`, however either is coded.
nested_wald_test <- function(smaller, larger, names, covariance) {
  require_nested(smaller, larger, names)
  estimate <- na.omit(coef(larger))
  outer <- linear_design(larger)
  outer$x <- outer$x[, !is.na(coef(larger)), drop = FALSE]
  hypothesis <- reduction(linear_design(smaller), outer, names)
  df_residual <- if (inherits(larger, "glm")) Inf else larger$df.residual
  test <- wald_test(estimate, covariance, hypothesis, df_residual)
  new_table(
    model = names, deviance = c(deviance(smaller), deviance(larger)),
    df_residual = c(smaller$df.residual, larger$df.residual),
    lapply(test[c("df", "statistic", "p_value")], function(value) c(NA, value)),
    test[intersect(c("df_denominator", "n_clusters"), names(test))]
  )
}

linear_term_tests <- list(
  sequential = sequential_tests, marginal = marginal_tests, deletions = single_term_deletions,
  nested = nested_tests, nested_wald = nested_wald_test, additions = single_term_additions,
  scores = linear_scores
)
