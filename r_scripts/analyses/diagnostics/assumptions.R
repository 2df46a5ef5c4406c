# Tests of a linear model's assumptions, through stats and lmtest.
#
# lmtest fits the model again from its formula. It forgets the offset, the contrasts and `tol`,
# counts aliased columns, and ignores, refuses or misapplies weights. Such a fit is restated.

htest_table <- function(test, ...) {
  df <- if (length(test$parameter)) as.integer(test$parameter[1])
  new_table(statistic = test$statistic, df = df, ..., p_value = test$p.value)
}

f_test_table <- function(test) htest_table(test, df_residual = as.integer(test$parameter[2]))

# The same residuals, times the square roots of the weights, from an unweighted fit with no offset.
whitened_problem <- function(problem) {
  root <- sqrt(problem$weights)
  x <- `colnames<-`(orthonormal_columns(root * problem$x), colnames(problem$x))
  list(x = x, y = root * problem$y)
}

orthonormal_columns <- function(x) qr.Q(qr(x, tol = 0))

# Whether lmtest's `test` would be of another model than the fit, with a warning if so.
needs_restating <- function(fit, test, ...) {
  if (!repairing()) {
    return(FALSE)
  }
  weighted <- any(fit$weights != 1)
  rank_in_lmtest <- function() qr(model.matrix(fit$terms, fit$frame))$rank
  found <- c(
    "weights" = weighted,
    "contrasts or `tol`" = !weighted && rank_in_lmtest() != n_estimable(fit),
    "offset" = !is.null(model.offset(fit$frame)),
    ...
  )
  if (any(found)) warn_repair("lmtest-model", mishandling(test, found))
  any(found)
}

mishandling <- function(test, found) {
  mishandled <- paste(names(which(found)), collapse = " and ")
  paste0(test, " mishandles this fit's ", mishandled, ", so the test was corrected.")
}

require_spare_rows <- function(fit, needed) {
  if (df.residual(fit$native) < needed) {
    refuse(
      "This needs at least ", needed, " residual degrees of freedom, and the model has ",
      df.residual(fit$native), ". Use fewer terms or more rows."
    )
  }
}

shapiro_table <- function(fit, seed) {
  require_spare_rows(fit, 2)
  require_residuals(least_squares_problem(fit))
  values <- stats::weighted.residuals(fit$native)
  if (length(values) < 3) refuse("The Shapiro-Wilk test needs 3 rows, and the fit has 2.")
  if (length(values) > 5000) {
    warn(
      "Shapiro-Wilk tests take at most 5000 values, so these were sampled at random from ",
      length(values), " residuals. Another `seed` gives another result."
    )
    set.seed(seed)
    values <- sample(values, 5000)
  }
  htest_table(stats::shapiro.test(values), n = length(values))
}

breusch_pagan_table <- function(fit, studentize) {
  require_spare_rows(fit, 2)
  problem <- require_residuals(least_squares_problem(fit))
  constant <- matrix(1, length(problem$y))
  has_constant <- attr(fit$terms, "intercept") || n_estimable(fit) && spans(problem$x, constant)
  if (n_estimable(fit) - has_constant < 1 || !repairing() && length(fit$estimate) < 2) {
    refuse_input("The model has no predictor on which the variance could depend.")
  }
  adds_constant <- !has_constant && repairing()
  if (adds_constant) {
    warn_repair("bptest-intercept", mishandling("lmtest::bptest", c("missing intercept" = TRUE)))
  }
  test <- if (needs_restating(fit, "lmtest::bptest") || adds_constant) {
    data <- c(whitened_problem(problem), list(z = orthonormal_columns(problem$x)))
    lmtest::bptest(y ~ 0 + x, ~z, studentize = studentize, data = data)
  } else {
    lmtest::bptest(fit$native, studentize = studentize)
  }
  squares <- problem$weights * problem$residuals^2
  if (studentize && sd(squares) <= 1e-8 * mean(squares)) {
    refuse(
      "All residuals have the same absolute value, so their squares have no variance to explain."
    )
  }
  htest_table(test)
}

reset_table <- function(fit, power, type) {
  problem <- require_residuals(least_squares_problem(fit))
  frame <- fit$frame
  bases <- if (type == "fitted") {
    reset_fitted(fit, problem)
  } else {
    numbers <- lapply(Filter(Negate(is_categorical), predictors_of(frame)), unclass)
    do.call(cbind, c(list(matrix(0, nrow(frame), 0)), numbers))[problem$kept, , drop = FALSE]
  }
  with_powers <- function(bases) {
    do.call(cbind, c(list(orthonormal_columns(problem$x)), lapply(power, function(p) bases^p)))
  }
  columns <- with_powers(bases)
  steady <- with_powers(centred_bases(bases, problem$x, power))
  with_curves <- stats::lm.wfit(steady, problem$y, problem$weights, tol = 1e-11)
  df <- df.residual(fit$native) - df.residual(with_curves)
  if (df < 1) {
    refuse_input(
      "RESET does not apply: the powers add nothing to this model, as when it has a mean for ",
      "every group."
    )
  }
  require_spare_rows(fit, df + 1)
  # lmtest takes every column of the model frame that is no factor for a numeric regressor.
  taken <- Filter(Negate(is.factor), unclass(frame)[-1])
  takes_others <- !all(vapply(taken, is.numeric, NA)) || sum(vapply(taken, NCOL, 0)) != ncol(bases)
  restated <- needs_restating(fit, "lmtest::resettest", "aliased terms" = anyNA(fit$estimate))
  lost <- c(
    "collinear powers" = qr(columns)$rank < ncol(columns),
    "text, Boolean, time or unused columns" = type == "regressor" && takes_others && !restated
  )
  mends_powers <- any(lost) && repairing()
  if (mends_powers) warn_repair("resettest-powers", mishandling("lmtest::resettest", lost))
  if (!restated && !mends_powers) {
    return(f_test_table(lmtest::resettest(fit$native, power = power, type = type)))
  }
  df_left <- df.residual(with_curves)
  left <- sum(problem$weights * with_curves$residuals^2)
  test <- chisq_or_f((deviance(fit$native) - left) / (left / df_left), as.integer(df), df_left)
  new_table(test[c("statistic", "df")], df_residual = as.integer(df_left), test["p_value"])
}

# The powers of a column far from zero are collinear to rounding. Centring separates them, and
# adds the same curves where the model has a constant and every lower power.
centred_bases <- function(bases, x, power) {
  for (j in seq_len(if (max(power) == length(power) + 1) ncol(bases) else 0)) {
    if (spans(x, cbind(1, bases[, j]))) bases[, j] <- bases[, j] - mean(bases[, j])
  }
  bases
}

# Without any offset, so that y ~ x + offset(o) and I(y - o) ~ x get one test. They are centred as
# lmtest centres them, which also keeps their powers apart.
reset_fitted <- function(fit, problem) {
  # fitted() would tell equal rows apart by their rounding errors.
  values <- as.vector(problem$x %*% na.omit(fit$estimate))
  if (sum(problem$weights * (values - values[1])^2) <= rounding_floor(problem$y, problem$weights)) {
    refuse_input("RESET does not apply: the fitted values are all the same.")
  }
  cbind(values - attr(fit$terms, "intercept") * weighted.mean(values, problem$weights))
}
