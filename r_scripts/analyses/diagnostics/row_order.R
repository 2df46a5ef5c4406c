# Tests of a linear model's residuals in some order of its rows, through lmtest.

# `test(object, order.by)`, of the fit or of its restatement. `by` has a value for each row of
# `dat`, and `name` is its column's.
ordered_test <- function(fit, by, name, title, function_name, test, counts_aliases = TRUE,
                         refuses_weights = FALSE) {
  problem <- require_residuals(least_squares_problem(fit))
  if (!n_estimable(fit)) refuse_input("The model has no coefficient. Give it an intercept.")
  rows <- used_rows(fit)[problem$kept | !repairing() & !refuses_weights]
  warn_row_order(rows, by[rows], name, title)
  miscounts <- counts_aliases && anyNA(fit$estimate)
  # Restating changes no number of R's where lmtest refuses the fit, or does not count its aliases.
  restated <- refuses_weights && any(fit$weights != 1) ||
    needs_restating(fit, function_name, "aliased terms" = miscounts) ||
    anyNA(fit$estimate) && repairing()
  test(if (restated) whitened_problem(problem) else fit$native, by[rows])
}

ordered_table <- function(test, name = NULL, alternative = NULL) {
  htest_table(
    test,
    df_denominator = if (length(test$parameter)) c(test$parameter, Inf)[2],
    alternative = alternative, ordered_by = name %||% "the rows' order in the data"
  )
}

durbin_watson_test <- function(fit, alternative, by = NULL, name = NULL) {
  require_spare_rows(fit, 2)
  test <- function(object, by) {
    own <- function() lmtest::dwtest(object, order.by = by, alternative = alternative)
    if (!repairing() || sum(fit$weights > 0) >= 100 || df.residual(fit$native) < 10) {
      return(own())
    }
    x <- whitened_problem(least_squares_problem(fit))$x
    x <- x[order(by %||% seq_len(nrow(x))), , drop = FALSE]
    with_exact_p_value(suppressWarnings(own()), x, alternative)
  }
  ordered_test(fit, by, name, "Durbin-Watson", "lmtest::dwtest", test, refuses_weights = TRUE)
}

# Below 100 rows dwtest's exact p-value is Pan's sum, which loses digits as the rows increase: at
# 90 rows one p-value in ten is off by over 0.01. Imhof's (1961) integral has no such trouble.
with_exact_p_value <- function(test, x, alternative) {
  residual_space <- qr.Q(qr(x), complete = TRUE)[, -seq_len(ncol(x))]
  roots <- svd(diff(residual_space), 0, 0)$d^2 - test$statistic
  height <- function(u) {
    scaled <- outer(u, roots)
    sin(rowSums(atan(scaled)) / 2) / u * exp(-rowSums(log1p(scaled^2)) / 4)
  }
  below <- 0.5 - integrate(height, 0, Inf, rel.tol = 1e-10, subdivisions = 1000)$value / pi
  tails <- pmin(pmax(c(greater = below, less = 1 - below), 0), 1)
  exact <- c(tails, two.sided = 2 * min(tails))[[alternative]]
  if (abs(test$p.value - exact) > 1e-3 * exact + 1e-9) {
    warn_repair(
      "dwtest-p-value",
      "lmtest::dwtest's p-value, ", signif(test$p.value, 3), ", is inexact here, so it was ",
      "computed by Imhof's integral."
    )
    test$p.value <- exact
  }
  test
}

warn_row_order <- function(rows, by, name, test) {
  if (is.null(by)) {
    skipped <- max(rows) - min(rows) + 1 - length(rows)
    warn(
      test, " tests the rows' order: it means something only if they follow one another in time ",
      "or space. Name the column that orders them with `order_by`.",
      if (skipped) paste(" Rows on either side of", skipped, "unused ones count as neighbours.")
    )
  } else if (anyNA(by)) {
    refuse(quoted(name), " is missing in ", sum(is.na(by)), " of the rows that it should order.")
  } else if (anyDuplicated(by)) {
    warn(
      quoted(name), " has ties, among which ", test, " tests the rows' order in the data. Order ",
      "them by a column without ties."
    )
  }
}

breusch_godfrey_test <- function(fit, order, type, by = NULL, name = NULL) {
  require_spare_rows(fit, order + 1)
  test <- function(object, by) lmtest::bgtest(object, order, by, type)
  ordered_test(fit, by, name, "Breusch-Godfrey", "lmtest::bgtest", test, type == "F")
}

goldfeld_quandt_test <- function(fit, point, fraction, alternative, by = NULL, name = NULL) {
  ordered_test(fit, by, name, "Goldfeld-Quandt", "lmtest::gqtest", function(object, by) {
    x <- object[["x"]] %||% model.matrix(object)
    x <- x[order(by %||% seq_len(nrow(x))), , drop = FALSE]
    ends <- (point + c(-1, 1) * fraction / 2) * nrow(x)
    ends <- c(floor(ends[1]), ceiling(ends[2] + 0.01))
    if (min(ends[1], nrow(x) - ends[2] + 1) <= ncol(x)) {
      refuse_input("Each side of the break needs more rows than the ", ncol(x), " coefficients.")
    }
    sides <- list(seq_len(ends[1]), ends[2]:nrow(x))
    ranks <- vapply(sides, function(rows) qr(x[rows, , drop = FALSE])$rank, 0L)
    found <- lmtest::gqtest(object, point, fraction, alternative, by)
    if (all(ranks == ncol(x)) || !repairing()) {
      return(found)
    }
    warn_repair(
      "gqtest-df",
      "lmtest::gqtest's degrees of freedom count coefficients that one side of the break cannot ",
      "estimate. They are not counted here."
    )
    df <- found$parameter + ncol(x) - rev(ranks)
    statistic <- found$statistic * (found$parameter / df)[1] / (found$parameter / df)[2]
    tails <- c(pf(statistic, df[1], df[2], lower.tail = FALSE), pf(statistic, df[1], df[2]))
    p_value <- c(tails, 2 * min(tails))[match(alternative, c("greater", "less", "two.sided"))]
    list(statistic = statistic, parameter = df, p.value = p_value)
  })
}
