# Tests of the terms of lm and glm fits. `test` is "F", "LR", "Rao" or "Wald"; NULL is R's choice.

usual_test <- function(native) {
  if (!inherits(native, "glm") || estimates_dispersion(native)) "F" else "LR"
}

r_test_name <- function(test, native) sub("LR", "Chisq", test %||% usual_test(native))

require_terms <- function(fit) {
  require_a_term(fit)
  if (fit$df == 0) {
    refuse("The model has no residual degrees of freedom, so its terms cannot be tested.")
  }
}

# With test = "Chisq", R prints the deviance explained, and tests it over the dispersion.
deviance_statistic <- function(table, native) {
  anova_column(table, "F") %||%
    (anova_column(table, "Rao", "Deviance") / summary(native)$dispersion)
}

sequential_tests <- function(fit, test = NULL) {
  require_terms(fit)
  if (!inherits(fit$native, "glm")) {
    return(term_table(anova(fit$native)))
  }
  with_sound_refits(fit, function(native) {
    deviance_table(anova(native, test = r_test_name(test, native))[-1, ], native)
  })
}

deviance_table <- function(table, native) {
  new_table(
    term = rownames(table),
    deviance = table[["Resid. Dev"]],
    df_residual = table[["Resid. Df"]],
    df = table$Df,
    statistic = deviance_statistic(table, native),
    p_value = anova_p_value(table)
  )
}

# Types II and III. `covariance` is a function of the fit, which type III may have to code anew.
marginal_tests <- function(fit, type, test = NULL, covariance = NULL) {
  require_terms(fit)
  if (type == 3) fit <- with_sum_contrasts(fit)
  aliased <- names(which(is.na(fit$estimate)))
  if (type == 3 || !is.null(covariance)) require_every_coefficient(aliased)
  is_glm <- inherits(fit$native, "glm")
  arguments <- list(type = type)
  if (!is.null(covariance)) arguments$vcov. <- covariance(fit)
  if (is_glm) arguments$test.statistic <- if (is.null(covariance)) test else "Wald"
  by_car <- function(native) term_table(do.call(car::Anova, c(list(native), arguments)))
  if (!is_glm && length(aliased)) {
    return(term_table(car::Anova(as_gaussian_glm(fit), test.statistic = "F")))
  }
  if (is_glm && !identical(arguments$test.statistic, "Wald")) {
    return(with_sound_refits(fit, by_car))
  }
  # car would test a term of negative variance as if it were positive.
  table <- if (repairing() && !is.null(covariance) && is_indefinite(arguments$vcov.)) {
    wald_table_as_in_car(fit, type, arguments$vcov.)
  } else {
    scale_free_tests(attempted(by_car(fit$native)), fit, type, arguments$vcov.)
  }
  with_cluster_tests(table, fit, arguments$vcov.)
}

# car tests an lm with aliased terms as this glm, but loses a column whose name needs backticks.
as_gaussian_glm <- function(fit) {
  call <- fit$call
  call[[1]] <- quote(stats::glm)
  call$tol <- NULL
  call$epsilon <- 1000 * fit$native$qr$tol
  as_called(call)
}

# `attempt` is car's table of Wald tests. car finds each hypothesis from the rank of a product of
# covariances, which with a time in seconds comes out wrong, degrees of freedom and all.
scale_free_tests <- function(attempt, fit, type, covariance) {
  exact <- if (repairing() && !anyNA(fit$estimate)) wald_table_as_in_car(fit, type, covariance)
  is_complete <- all(is.finite(exact$statistic) | exact$term == "Residuals")
  off <- function(table) abs(table$statistic - exact$statistic) > 1e-4 * exact$statistic + 1e-7
  is_same <- identical(attempt$value$df, exact$df) && !any(off(attempt$value), na.rm = TRUE)
  if (!is.null(exact) && is_complete && !is_same) {
    warn_repair(
      "anova-digits",
      "car::Anova ", attempt$failure %||% "lost accuracy", ", as it does with predictors on very ",
      "different scales. These are the same tests, computed so that the scales do not matter."
    )
    return(exact)
  }
  if (!is.null(covariance) && isTRUE(grepl("singular", attempt$failure))) {
    refuse("The covariance is singular: a term has more coefficients than the clusters support.")
  }
  as_attempted(attempt)
}

# It has missing values for the terms that the covariance cannot test.
wald_table_as_in_car <- function(fit, type, covariance) {
  native <- fit$native
  assign <- native$assign %||% attr(model.matrix(native), "assign")
  joint <- wald_chisq_of(fit$estimate, covariance)
  if (is.null(covariance)) joint <- explained_by(native)
  added <- suppressWarnings(added_by_terms(fit$terms, assign, type, joint))
  scale <- if (is.null(covariance)) summary(native)$dispersion %||% sigma(native)^2 else 1
  if (inherits(native, "glm")) {
    return(new_table(added[1:2], chisq_or_f(added$value / scale, added$df, Inf)[-2]))
  }
  sum_sq <- if (is.null(covariance)) c(added$value, deviance(native))
  df <- c(added$df, fit$df)
  new_table(
    term = c(added$term, "Residuals"), sum_sq = sum_sq, mean_sq = if (length(sum_sq)) sum_sq / df,
    df = df, chisq_or_f(c(added$value / scale, NA), df, fit$df)[-2]
  )
}

# For some columns, the sum of squares that they add to all the others.
explained_by <- function(native) {
  triangle <- qr.R(native$qr)
  effects <- native$effects[seq_len(native$rank)]
  function(columns) sum(qr.resid(qr(triangle[, !columns, drop = FALSE], tol = 0), effects)^2)
}

with_cluster_tests <- function(table, fit, covariance) {
  usual <- denominator_df(fit, list(df = fit$df))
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
  cancel <- k == 2 && is.infinite(fit$df) && !inherits(fit$native, "negbin")
  if (is.null(fit$call$weights) || cancel) fit else without_zero_weights(fit)
}

single_term_deletions <- function(fit, test = NULL) {
  require_terms(fit)
  fit <- for_criteria(fit)
  r_test <- r_test_name(test, fit$native)
  by_r <- function(native) {
    table <- deletion_table(drop1(native, test = r_test), native)
    if (r_test == "Rao") with_deletion_scores(table, native) else table
  }
  if (is.null(fit$call$tol)) {
    return(with_sound_refits(fit, by_r))
  }
  mended(
    by_r(fit$native), deletion_table(drop1_at_tolerance(fit$native, r_test), fit$native),
    repair_note(
      "drop1-tolerance",
      "drop1 would fit the smaller models at the default `tol`, and so drop the coefficients of ",
      "other terms too. They were fitted at this model's `tol`."
    )
  )
}

deletion_table <- function(table, native) {
  statistic <- anova_column(table, "F value", "LRT", "scaled dev.", "Rao score", "scaled Rao sc.")
  if (is.null(statistic)) {
    # For lm, R prints the p-value of its likelihood-ratio test, but not the statistic.
    statistic <- c(NA, NROW(native$residuals) * abs(log(table$RSS[-1] / table$RSS[1])))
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
  r_test <- r_test_name(test, fit$native)
  if (has_lost_rows && !repairing()) {
    rows <- as_called(fit$call$subset)
    first <- refit(fit, formula = stats::update.formula(fit$native, . ~ .), rows = rows)$native
    return(deletion_table(add1(first, with_added_terms(fit, terms)$labels, test = r_test), first))
  }
  # Only the likelihood ratio of lm takes nothing from the fit to all rows.
  if (has_lost_rows && (inherits(fit$native, "glm") || r_test == "F")) {
    warn_repair(
      "add1-rows",
      "R's add1 would take the degrees of freedom, and a glm's dispersion and AIC, from the fit ",
      "to all rows. Here they are those of the rows that are complete in `scope`."
    )
  }
  fit <- for_criteria(fit)
  added <- with_added_terms(fit, terms)
  with_sound_refits(fit, function(native) {
    table <- deletion_table(added_by_r(native, added, test = r_test), native)
    if (r_test == "Rao") with_addition_scores(table, native, added) else table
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
  whole <- stats::update.formula(fit$native, stats::reformulate(c(".", own)))
  frame <- frame_of_call(fit$call, whole, drop.unused.levels = TRUE)
  x <- frame_matrix(frame, fit$contrasts)
  term <- c("(Intercept)", labels(attr(frame, "terms")))[attr(x, "assign") + 1]
  list(labels = own, x = x, term = term)
}

# add1 finds the fit's own terms by their labels, in a formula that may spell x:g as g:x.
added_by_r <- function(native, added, ...) {
  own <- labels(native$terms)
  respelled <- added$term[match_terms(own, added$term)]
  lost <- which(own != respelled)
  if (length(lost) && repairing()) {
    warn_repair(
      "add1-term-order",
      "R's add1 would leave ", quoted(own[lost]), " out of every model, as it does when an ",
      "interaction is written before its variables. It is kept."
    )
    native$terms <- structure(native$terms, term.labels = replace(own, lost, respelled[lost]))
  }
  add1(native, added$labels, x = added$x, ...)
}

# As stats::step scores a fit, and then each of its `moves`.
linear_scores <- function(fit, moves, k) {
  fit <- for_criteria(fit, k)
  with_sound_refits(fit, function(native) {
    out <- moves$sign == "-"
    dropped <- if (any(out)) drop1(native, moves$label[out], k = k)[-1, ]
    added <- if (!all(out)) added_by_r(native, with_added_terms(fit, moves$text[!out]), k = k)[-1, ]
    own <- extractAIC(native, k = k)[2]
    list(df = c(0, dropped$Df, added$Df), value = c(own, dropped$AIC, added$AIC))
  })
}

# R's own method, whose least squares get the fit's `tol`.
drop1_at_tolerance <- function(native, test) {
  at_tolerance <- function(solver) function(...) solver(..., tol = native$qr$tol)
  method <- calling_instead(
    utils::getS3method("drop1", "lm"),
    lm.fit = at_tolerance(lm.fit), lm.wfit = at_tolerance(lm.wfit)
  )
  method(native, test = test)
}

# A row a fit, from the smallest; each is tested against the one above it. R's anova() takes any two
# fits with equal numbers of rows for nested.
nested_tests <- function(fits, names, test = NULL) {
  is_within <- function(i, j) lies_within(equation_of(fits[[i]]), equation_of(fits[[j]]))
  sorted <- nesting_order(-vapply(fits, function(fit) fit$native$df.residual, 0), names, is_within)
  require_terms(fits[[rev(sorted)[1]]])
  natives <- lapply(fits[sorted], `[[`, "native")
  largest <- natives[[length(natives)]]
  table <- do.call(anova, c(natives, test = r_test_name(test, largest)))
  nested_table(table, names[sorted], largest)
}

nested_table <- function(table, names, largest) {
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
  outer <- equation_of(larger)
  outer$x <- outer$x[, !is.na(larger$estimate), drop = FALSE]
  hypothesis <- reduction(equation_of(smaller), outer, names)
  test <- wald_test(na.omit(larger$estimate), covariance, hypothesis)
  natives <- list(smaller$native, larger$native)
  new_table(
    model = names, deviance = sapply(natives, deviance), df_residual = sapply(natives, df.residual),
    lapply(test[c("df", "statistic", "p_value")], function(value) c(NA, value)),
    test[intersect(c("df_denominator", "n_clusters"), names(test))]
  )
}

linear_term_tests <- list(
  sequential = sequential_tests, marginal = marginal_tests, deletions = single_term_deletions,
  nested = nested_tests, nested_wald = nested_wald_test, additions = single_term_additions,
  scores = linear_scores
)

glm_term_tests <- like(linear_term_tests, joint_df = by_chi_square)
