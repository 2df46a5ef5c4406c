# Meta-analysis, through metafor's rma, rma.mv and rma.mh.

# metafor is given the complete rows, their model matrix and numbered groups, which changes no
# number: it takes no `contrasts`, and edits the text of its formulas.
fit_rma <- function(call) {
  value_of <- function(expression) eval(expression, as_called(call$data), globalenv())
  given <- lapply(as.list(call)[intersect(of_each_study, names(call))], value_of)
  random <- random_factors(lapply(as.list(call$random)[-1], `[[`, 2), value_of)
  counts <- setdiff(names(given), c("vi", "sei", "V"))
  # Mantel and Haenszel's method needs the counts alone.
  frame <- if (length(counts)) {
    meta_frame(call, given[counts], na.action = na.pass)
  } else {
    meta_frame(call, c(given, random$groups, random$inner, random$outer))
  }
  rows <- as.integer(attr(frame, "row.names"))
  given <- lapply(given, function(each) if (is.matrix(each)) each[rows, rows] else each[rows])
  x <- frame_matrix(frame, eval(call$contrasts))
  if (length(x) != 1) require_estimable(x, "a meta-analysis")
  y <- as.numeric(frame[[1]])
  v <- given[["vi"]] %||% if (is.matrix(given$V)) diag(given$V) else given$V %||% given$sei^2
  own <- list(y = y, v = v, random = lapply(random, lapply, function(each) factor(each[rows])))
  options <- as.list(call)[intersect(c("method", "test", "dfs", "struct"), names(call))]
  native <- if (length(counts)) {
    mantel_haenszel(given[counts], call$measure, y)
  } else {
    own$arguments <- c(list(yi = y, mods = x, intercept = FALSE), given, options)
    if (length(call$V)) own$arguments <- c(own$arguments, random_arguments(own$random))
    inverse_variance(own$arguments, own, call$control)
  }
  # metafor moves any constant column to the front, and renames it.
  at <- match(colnames(x), rownames(native$beta), nomatch = 1)
  new_fit(
    native, frame, attr(frame, "terms"), stats::setNames(native$beta[at], colnames(x)),
    matrix(cbind(native$vb)[at, at], ncol(x), dimnames = list(colnames(x), colnames(x))),
    meta_df(native$ddf, at),
    contrasts = attr(x, "contrasts"), own = own,
    compared_given = given_variances(given$V %||% v, if (native$method == "REML") x)
  )
}

of_each_study <- c(
  "vi", "sei", "V", "ai", "bi", "ci", "di", "n1i", "n2i", "x1i", "x2i", "t1i", "t2i"
)

meta_frame <- function(call, others, ...) {
  others <- lapply(unname(others), function(each) if (is.matrix(each)) diag(each) else each)
  is_complete <- do.call(stats::complete.cases, others)
  call$subset <- intersect(as_called(call$subset) %||% seq_along(is_complete), which(is_complete))
  if (!length(call$subset)) refuse("Every row lacks its variance, its group or one of its counts.")
  frame_of_call(call, drop.unused.levels = TRUE, ...)
}

meta_df <- function(df, at) {
  if (anyNA(df)) {
    return(Inf)
  }
  if (all(df == df[1])) {
    return(as.numeric(df[1]))
  }
  function(sums) apply(abs(sums), 1, function(sum) min(df[at][sum >= 1e-9 * max(sum)]))
}

given_variances <- function(variances, x_under_reml) {
  refusal <- paste(
    "Likelihoods compare only under the same sampling variances and, by REML, the same moderators.",
    'To compare moderators, fit each model with method="ML".'
  )
  value <- list(variances, if (length(x_under_reml)) given_reml(x_under_reml)$value)
  likelihood_given(value, refusal, follows_terms = length(x_under_reml) > 0)
}

mantel_haenszel <- function(counts, measure, y) {
  arguments <- c(counts, measure = measure)
  native <- tryCatch(
    without_warning("yi/vi values are NA", do.call(metafor::rma.mh, arguments)),
    error = function(e) refuse(conditionMessage(e))
  )
  if (!is.finite(native$beta)) refuse("One group has no event in any study, so there is no ratio.")
  # Only a study with a count of zero depends on what escalc added.
  of_counts <- function(add) suppressWarnings(do.call(metafor::escalc, c(arguments, add = add))$yi)
  own <- of_counts(0)
  differs <- abs(own - y) > 0.01 * max(abs(y), 0, na.rm = TRUE)
  if (any(own == of_counts(1) & differs, na.rm = TRUE)) {
    refuse("The effect sizes are not those of `counts`. Name the same columns as for escalc().")
  }
  native
}

inverse_variance <- function(arguments, own, control) {
  work <- function(control) do.call(metafor::rma, c(arguments, list(control = as.list(control))))
  if ("V" %in% names(arguments)) {
    work <- function(control) multilevel_fit(arguments, control)
    require_sampling_covariance(arguments$V)
  }
  if (length(control)) {
    return(work(eval(control)))
  }
  method <- arguments$method %||% "REML"
  variances_of <- function(native) c(native$sigma2, native$tau2)
  in_any_unit(own, work, variances_of, tolerance_of(method), method)
}

# ---- Cautions ----

describe_rma <- function(fit, data) {
  native <- fit$native
  if (nrow(fit$frame) < 2) refuse("A meta-analysis needs two studies or more, and there is one.")
  if (inherits(native, "rma.mv")) {
    warn_of_random_terms(fit)
  } else if (!is_common_effect(fit) && native$test == "z" && native$k < 10) {
    warn(
      "With only ", native$k, " studies, the z test and its confidence interval, which take the ",
      'between-study variance as known, tend to be too confident. Pass test="knha".'
    )
  }
  if (native$test == "knha" && knha_narrows(fit)) {
    warn(
      "The residuals are smaller than the model expects, so Knapp and Hartung's confidence ",
      "interval is narrower than the z interval. ",
      'Pass test="adhoc", which never makes a standard error smaller.'
    )
  }
  describe_fit(fit, data)
}

knha_narrows <- function(fit) sqrt(fit$native$s2w) * qt(0.975, fit$df) < qnorm(0.975)

is_common_effect <- function(fit) fit$native$method %in% c("EE", "FE")

tight_rma <- function(fit) {
  halves_steps <- !inherits(fit$native, "rma.mv")
  refit(fit, control = control_in_unit(fit$own, fit$native$method, halves_steps))
}

rma_model <- like(
  linear_model,
  fit = fit_rma, describe = describe_rma, glance = meta_glance, summary = meta_summary_text,
  augment = meta_augment, predict = meta_predict, criteria = meta_criteria, inflation = NULL,
  reference = like(plain_reference, tighten = tight_rma)
)
