# Predictions and tests of proportional hazards, computed in each imputation and then pooled.

# A mean with a link is pooled on that scale, where it is nearer to normal, and transformed back.
pooled_predict <- function(fit, data, newdata = NULL, scale, level, columns = character()) {
  predict <- call("marking_extrapolation", quote(predictions_to_pool), columns)
  query <- bquote(.(predict)(fit, dat, .(newdata), parameters[[1]]))
  tables <- on_each_imputation(fit, query)
  link <- attr(tables[[1]], "link")
  if (scale == "link" && is.null(link)) refuse_input("These predictions have no link scale.")
  of <- function(name, rows = TRUE) do.call(rbind, lapply(tables, function(t) t[[name]][rows]))
  known <- which(!is.na(colSums(of("estimate"))))
  table <- on_complete_df(fit, min(fit$own$own_df, na.rm = TRUE), function(dfcom) {
    dfcom <- rep(dfcom, length(known))
    rubins_rules(of("estimate", known), of("std_error", known)^2, dfcom, level)
  })[c("estimate", "std_error", "conf_low", "conf_high")]
  table <- with_gaps(lapply(table, as.numeric), known, nrow(tables[[1]]))
  if (scale == "response" && length(link)) table <- on_response_scale(table, link)
  extrapolated <- colSums(of("extrapolated")) > 0
  new_table(response = tables[[1]][["response"]], table, extrapolated = extrapolated)
}

# The record's `means`, so that the standard errors follow any sandwich covariance.
predictions_to_pool <- function(fit, data, newdata, parameters) {
  require_errors(parameters)
  if (length(parameters$for_means)) parameters <- parameters$for_means()
  rows <- if (is.null(newdata)) used_rows(fit) else which(stats::complete.cases(newdata))
  n <- nrow(newdata %||% data)
  newdata <- (newdata %||% data)[rows, , drop = FALSE]
  if (!length(rows)) refuse("Every row of `newdata` has a missing predictor.")
  means <- model$means(model$ready(fit, data, newdata), newdata)
  estimate <- as.vector(na.omit(parameters$estimate))
  responses <- if (NCOL(means(estimate)) > 1) colnames(means(estimate))
  link <- if (is.null(responses)) fit$family %||% gaussian()
  quantity <- function(values) (link$linkfun %||% identity)(c(t(means(values))))
  errors <- by_delta_method(quantity, estimate, parameters$covariance)$error
  k <- max(length(responses), 1)
  table <- list(estimate = quantity(estimate), std_error = errors)
  table <- with_gaps(table, rep(k * rows, each = k) - k + seq_len(k), k * n)
  structure(new_table(response = rep(responses, n), table), link = link)
}

# The D2 rule of Li, Meng, Raghunathan and Rubin (1991). mitml applies it to Wald tests, so each
# chi-square goes in as estimates that have it for their statistic.
pooled_hazards <- function(fit, transform, terms = TRUE) {
  tables <- on_each_imputation(fit, bquote(model$hazards(fit, .(transform), .(terms))$table))
  tests <- vapply(seq_len(nrow(tables[[1]])), FUN.VALUE = numeric(4), function(row) {
    names <- paste0("b", seq_len(tables[[1]][row, "df"]))
    k <- length(names)
    roots <- vapply(tables, function(table) sqrt(table[row, "chisq"] / k), 0)
    mitml::testConstraints(
      qhat = matrix(roots, k, fit$own$m, byrow = TRUE, list(names, NULL)), constraints = names,
      uhat = array(diag(k), c(k, k, fit$own$m), list(names, names, NULL)), method = "D2"
    )$test[1, 1:4]
  })
  dimnames(tests) <- list(c("statistic", "df", "df_denominator", "p"), rownames(tables[[1]]))
  # As in every table, the statistic is chi-squared where the denominator's are infinite.
  tests["statistic", ] <- tests["statistic", ] * ifelse(is.finite(tests[3, ]), 1, tests["df", ])
  list(table = t(tests))
}
