# A model fitted to each imputation, and pooled by Rubin's rules as mice::pool does.
#
# A `plan` has the `imputations`, and the quoted `steps` that bind `model`, `fit` and `parameters`.
# It says whether the covariance of those `has_sandwich` in place of the model's own.

# The value of `query` after those steps on imputation `i`. The script's own names are put back.
on_imputation <- function(plan, i, query) {
  globals <- globalenv()
  before <- as.list(globals)
  on.exit(list2env(before, globals))
  filled <- completed(plan$imputations, i)
  for (name in intersect(c("dat", "others"), names(before))) {
    shared <- intersect(names(filled), names(before[[name]]))
    globals[[name]][shared] <- filled[shared]
  }
  eval(plan$steps, globals)
  eval(query, globals)
}

on_each_imputation <- function(fit, query) {
  lapply(seq_len(fit$own$m), on_imputation, plan = fit$own$plan, query = query)
}

# What mice takes for the degrees of freedom of the complete data. Those of an rlm fit are NA.
complete_df <- function(fit, p) {
  own <- tryCatch(stats::df.residual(fit$native), error = function(e) NULL)
  if (isTRUE(!is.na(own))) own else max((cox_events(fit) %||% nrow(fit$frame)) - p, 1)
}

cox_events <- function(fit) if (inherits(fit$native, "coxph")) fit$native$nevent

# The first fit's rows of coefficients, and those of each term that no other contains.
pooling_layout <- function(fit, data, parameters, table, has_own_outcome) {
  if (length(parameters) > 1) refuse_input("Pool one quantile at a time.")
  keys <- table[intersect(c("component", "response", "term"), names(table))]
  equations <- model$equations(fit)
  terms <- unlist(recursive = FALSE, lapply(names(equations), function(part) {
    own <- equations[[part]]
    in_part <- (keys$component %||% part) == part | (length(equations) == 1 & part != "location")
    lapply(seq_along(labels(own$terms)), function(at) {
      list(
        component = if (length(equations) > 1) part, term = labels(own$terms)[at],
        rows = which(in_part & keys$term %in% colnames(own$x)[attr(own$x, "assign") == at]),
        is_contained = length(containing_terms(own$terms, at)) > 0
      )
    })
  }))
  list(
    keys = keys, names = names(parameters[[1]]$estimate), is_tested = !is.na(table$p_value),
    terms = terms, rows = rows_counted(frame_weights(fit$frame), data),
    n_events = if (has_own_outcome) cox_events(fit),
    df = complete_df(fit, sum(!is.na(parameters[[1]]$estimate))),
    joint_df = if (length(model$term_tests$joint_df)) model$term_tests$joint_df(fit) else Inf
  )
}

# One imputation's estimates, their own degrees of freedom, their covariance, and its cautions.
pooling_row <- function(fit, data, parameters, names, kinds) {
  doubts <- with_doubts(model$describe(fit, data))$doubts
  own <- parameters[[1]]
  if (!identical(names(own$estimate), names)) {
    refuse("The imputations give different coefficients. Merge the levels that have few rows.")
  }
  known <- !is.na(own$estimate)
  df <- replace(rep(Inf, length(known)), known, df_of_sums(own, diag(sum(known))))
  c(own$estimate, df, unlist(covariance_table(parameters), use.names = FALSE), kinds %in% doubts)
}

# It has no rows, and no package's object.
pooled_fit <- function(plan, layout, rows, dfcom = NULL) {
  if (is.null(dfcom) && min(layout$df, layout$joint_df) <= 0 && repairing()) {
    refuse(
      "The model leaves no degrees of freedom even for complete data, and Rubin's rules need ",
      "some. Use fewer terms, or state them with `dfcom`."
    )
  }
  p <- length(layout$names)
  part <- function(from, size) rows[, from + seq_len(size), drop = FALSE]
  own <- c(layout, list(
    plan = plan, m = nrow(rows), estimates = part(0, p),
    own_df = pmin(colMeans(part(p, p)), layout$joint_df),
    covariances = array(t(part(2 * p, p^2)), c(p, p, nrow(rows))), stated_df = dfcom,
    doubts = colSums(rows[, -seq_len(2 * p + p^2), drop = FALSE])
  ))
  estimate <- stats::setNames(colMeans(own$estimates), layout$names)
  total <- apply(own$covariances, 1:2, mean) + (1 + 1 / own$m) * stats::cov(own$estimates)
  known <- !is.na(estimate)
  covariance <- total[known, known, drop = FALSE]
  new_fit(NULL, NULL, NULL, estimate, covariance, Inf, compared_given = NULL, own = own)
}

# `work(dfcom)`, on the complete data's degrees of freedom. The model's `own` may be far fewer.
on_complete_df <- function(fit, own, work) {
  if (length(fit$own$stated_df)) {
    return(work(fit$own$stated_df))
  }
  if (all(own >= fit$own$df, na.rm = TRUE)) {
    return(work(fit$own$df))
  }
  mended(work(fit$own$df), work(pmin(fit$own$df, own, na.rm = TRUE)), repair_note(
    "pooled-degrees-of-freedom", "mice would base the complete-data degrees of freedom on the ",
    "number of rows, where the model's own tests have fewer. The model's are used here."
  ))
}

# `estimates` and `variances` have a row for each imputation.
rubins_rules <- function(estimates, variances, dfcom, level, null = 0, df = NULL) {
  pooled <- Map(asplit(estimates, 2), asplit(variances, 2), dfcom, f = function(q, u, dfcom) {
    mice::pool.scalar(c(q), c(u), n = dfcom, k = 0)
  })
  of <- function(name) vapply(pooled, `[[`, 0, name)
  new_table(
    tested_at(of("qbar"), sqrt(of("t")), level, df %||% of("df"), null), riv = of("r"),
    fmi = of("fmi")
  )
}

pooled_coefficients <- function(fit, level) {
  variances <- matrix(apply(fit$own$covariances, 3, diag), fit$own$m, byrow = TRUE)
  table <- on_complete_df(fit, fit$own$own_df, function(dfcom) {
    rubins_rules(fit$own$estimates, variances, dfcom, level)
  })
  table$p_value[!fit$own$is_tested] <- NA
  new_table(fit$own$keys, table)
}

# mice::D1, for `weights` on the estimable coefficients.
pooled_wald <- function(fit, weights, rhs = 0) {
  known <- !is.na(fit$estimate)
  k <- nrow(weights)
  values <- weights %*% t(fit$own$estimates[, known, drop = FALSE]) - rhs
  covariances <- fit$own$covariances[known, known, , drop = FALSE]
  spreads <- apply(covariances, 3, function(covariance) weights %*% covariance %*% t(weights))
  spreads <- array(spreads, c(k, k, fit$own$m))
  sizes <- sqrt(diag(as.matrix(spreads[, , 1])))
  if (anyNA(spreads)) refuse("Some imputation's fit has no standard errors, so there is no test.")
  names <- paste0("b", seq_len(k))
  d1 <- function(dfcom) {
    mitml::testConstraints(
      qhat = `rownames<-`(values / sizes, names), constraints = names,
      uhat = array(spreads / c(tcrossprod(sizes)), dim(spreads), list(names, names, NULL)),
      df.com = if (is.finite(dfcom)) dfcom
    )$test[1, ]
  }
  on_complete_df(fit, min(fit$own$own_df[known][colSums(weights != 0) > 0]), function(dfcom) {
    found <- suppressWarnings(d1(dfcom))
    df <- found[["df2"]]
    is_sound <- !is.finite(dfcom) || k * (fit$own$m - 1) > 4 && isTRUE(df > 0 && df <= dfcom)
    if (is_sound && df < 4 && is.finite(dfcom)) {
      warn(
        "With so few rows or clusters, mice::D1 has under 4 denominator degrees of freedom (",
        signif(df, 2), "). Its formula for them is unstable there, so the p-value is only ",
        "approximate."
      )
    } else if (!is_sound && repairing()) {
      warn_repair(
        "pooled-wald-test", "with so few imputations or rows, the formula for the degrees of ",
        "freedom of mice::D1 does not hold. The Barnard-Rubin degrees of freedom are used here."
      )
      share <- found[["RIV"]] / (1 + found[["RIV"]])
      in_large_samples <- (k + 1) * (fit$own$m - 1) / 2 / share^2
      df <- 1 / (1 / in_large_samples + (dfcom + 3) / ((dfcom + 1) * dfcom * (1 - share)))
    }
    p_value <- suppressWarnings(pf(found[["F.value"]], k, df, lower.tail = FALSE))
    list(df = k, statistic = found[["F.value"]], p_value = p_value, df_denominator = df)
  })
}

pooled_rows_test <- function(fit, rows) {
  known <- which(!is.na(fit$estimate))
  if (!any(rows %in% known)) {
    return(list(df = 0L, statistic = NA_real_, p_value = NA_real_, df_denominator = NA_real_))
  }
  pooled_wald(fit, diag(length(known))[known %in% rows, , drop = FALSE])
}

pooled_deletions <- function(fit, test = NULL) {
  if (!length(fit$own$terms)) refuse_input("The model has no term to test.")
  if (!is.null(test) && test == "LR") refuse_input("A pooled fit has no likelihood-ratio test.")
  bind_tables(lapply(Filter(function(term) !term$is_contained, fit$own$terms), function(term) {
    new_table(term[c("component", "term")], pooled_rows_test(fit, term$rows))
  }))
}

pooled_marginal <- function(fit, type, test = NULL) {
  if (any(vapply(fit$own$terms, `[[`, NA, "is_contained"))) {
    refuse_input("A pooled fit has no test of a term below an interaction. Use drop1().")
  }
  pooled_deletions(fit, test)
}

pooled_nested <- function(fits, names, test = NULL) {
  sorted <- order(lengths(lapply(fits, `[[`, "estimate")))
  tests <- lapply(seq_along(sorted)[-1], function(i) {
    pair <- fits[sorted[i - 1:0]]
    smaller <- pair[[1]]$own
    larger <- pair[[2]]$own
    if (!identical(smaller$plan$imputations$values, larger$plan$imputations$values)) {
      refuse_input("These fits were pooled over different imputations.")
    }
    added <- which(!larger$names %in% smaller$names)
    if (!length(added) || !all(smaller$names %in% larger$names)) {
      refuse_input(quoted(names[sorted[i]]), " must add to the smaller fit's coefficients.")
    }
    new_table(model = names[sorted[i]], pooled_rows_test(pair[[2]], added))
  })
  bind_tables(c(list(new_table(model = names[sorted[1]])), tests))
}

pooled_term_tests <- list(
  sequential = wald_sequential, marginal = pooled_marginal, deletions = pooled_deletions,
  nested = pooled_nested, joint_test = pooled_wald
)

# The proportion of each estimate's variance that is due to the missing values, at its largest.
largest_missing_share <- function(fit) {
  riv <- pooled_coefficients(fit, 0.95)$riv
  max(0, riv / (1 + riv), na.rm = TRUE)
}

pooled_glance <- function(fit, data) {
  slopes <- unlist(lapply(fit$own$terms, `[[`, "rows"))
  new_table(
    fit$own$rows, n_events = fit$own$n_events, n_imputations = fit$own$m,
    pooled_rows_test(fit, slopes), fmi = max(0, pooled_coefficients(fit, 0.95)$fmi, na.rm = TRUE)
  )
}

# A table of estimates and standard errors, which `query` gives of one imputation's fit.
pooled_table <- function(fit, query, parameters, level, null) {
  tables <- on_each_imputation(fit, query)
  keys <- unique(lapply(tables, `[`, seq_len(match("estimate", names(tables[[1]])) - 1)))
  if (length(keys) > 1) {
    refuse_input("The values that are compared differ between the imputations. State them.")
  }
  of <- function(name) do.call(rbind, lapply(tables, `[[`, name))
  df <- if (isTRUE(attr(parameters$covariance, "sets_df"))) parameters[["df"]]
  new_table(keys[[1]], on_complete_df(fit, colMeans(of("df")), function(dfcom) {
    rubins_rules(of("estimate"), of("std_error")^2, dfcom, level, null, df)
  }))
}

pooled_summary_text <- function(fit) printed(pooled_coefficients(fit, 0.95), row.names = FALSE)

pooled_model <- list(
  coefficients = pooled_coefficients, glance = pooled_glance, summary = pooled_summary_text,
  term_tests = pooled_term_tests, parameters = own_parameters, of_each = pooled_table,
  grid = list(through = pooled_grid), hazards = pooled_hazards, predict = pooled_predict
)
