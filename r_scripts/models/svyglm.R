# Survey designs and their regressions, through the survey package.

# The package reads its treatment of a stratum with one unit from an option.
under_design <- function(design, expression) {
  before <- options(survey.lonely.psu = design$lonely)
  on.exit(options(before))
  without_warning("non-integer #successes", expression)
}

checked_survey <- function(making, lonely) {
  design <- withCallingHandlers(making, simpleError = function(e) {
    if (grepl("not nested", conditionMessage(e))) {
      refuse(
        "Some cluster is in more than one stratum. If each stratum numbers its own, pass nest=True."
      )
    }
    refuse("The design cannot be used: ", conditionMessage(e))
  })
  sizes <- design$fpc
  is_lonely <- sizes$sampsize == 1 & (sizes$popsize %||% 2) > 1
  if (is.null(sizes$popsize)) is_lonely[, -1] <- FALSE
  if (lonely == "fail" && any(is_lonely)) {
    strata <- unique(design$strata[rowSums(is_lonely) > 0, 1])
    refuse(
      if (design$has.strata) paste("Stratum", quoted(strata)) else "The sample",
      if (length(strata) > 1) " each", " has only one sampling unit",
      if (!any(is_lonely[, 1])) " at a later stage", ", which gives no variance. Merge it with a ",
      "like stratum, or choose `lonely_psu`: \"adjust\" measures it from the grand mean, which ",
      "is cautious; \"average\" gives it the others' variance; \"remove\" and \"certainty\" give ",
      "it none."
    )
  }
  design$lonely <- lonely
  design
}

design_glance <- function(design) {
  used <- weights(design) > 0
  new_table(
    n_obs = sum(used), n_clusters = length(unique(design$cluster[used, 1])),
    n_strata = length(unique(design$strata[used, 1])), df = survey::degf(design),
    n_population = sum(weights(design))
  )
}

# Each variable on its own complete rows. `statistic` is svymean or svytotal.
survey_table <- function(design, statistic, variables, by, level, df) {
  rows <- as.integer(rownames(design$variables))
  groups <- if (length(by)) interaction(lapply(by, `[`, rows), drop = TRUE, sep = "\r")
  bind_tables(lapply(names(variables), function(name) {
    values <- variables[[name]][rows]
    design$variables <- list2DF(list(v = if (is_coded(values)) factor(values) else values + 0))
    if (all(is.na(values))) refuse(quoted(name), " is missing in every row of the design.")
    bind_tables(lapply(levels(groups) %||% NA, function(group) {
      is_in <- !is.na(values) & (is.na(group) | (groups %||% NA) %in% group)
      found <- if (any(is_in)) under_design(design, statistic(~v, design[is_in, ]))
      labels <- paste(names(by), "=", strsplit(as.character(group), "\r")[[1]], collapse = ", ")
      if (any(is_in)) {
        new_table(
          variable = name, level = levels(design$variables$v) %||% NA_character_,
          by = if (length(by)) labels, n_obs = sum(is_in),
          with_limits(coef(found), survey::SE(found), qt((1 + level) / 2, df))
        )
      }
    }))
  }))
}

fit_svyglm <- function(call) {
  fit <- under_design(as_called(call$design), as_called(call))
  if (repairing() && fit$df.residual <= 0 && survey::degf(fit$survey.design) > 0) {
    fit$df.residual <- survey::degf(fit$survey.design)
    fit$took_design_df <- TRUE
  }
  fit
}

describe_svyglm <- function(fit, data) {
  described <- describe_fit(fit, data)
  note_aliased(fit$coefficients)
  if (isTRUE(fit$took_design_df)) {
    note_repair(
      "unproven",
      "with ", fit$rank, " coefficients R leaves no degrees of freedom, and no p-values. Tests ",
      "have the design's ", fit$df.residual, ", which is right for what varies within clusters."
    )
  } else if (fit$df.residual <= 0) {
    note("The design has too few clusters for these coefficients, so there are no p-values.")
  }
  diverging <- svyglm_diverging(fit)
  note_unfinished_glm(fit, any(diverging))
  names <- names(fit$coefficients)
  remedy <- "Merge sparse levels, or drop the term."
  note_separation(names, diverging, names == "(Intercept)", remedy)
  described
}

svyglm_diverging <- function(fit) {
  if (is_binomial_fit(fit) || is_count_fit(fit)) glm_diverging(fit) else FALSE
}

svyglm_inference <- function(fit) {
  list(list(estimate = fit$coefficients, covariance = vcov(fit), df = fit$df.residual))
}

svyglm_coefficients <- function(fit, level) {
  errors <- with_aliased(survey::SE(fit), fit$coefficients)
  wald_table(fit$coefficients, errors, level, fit$df.residual)
}

svyglm_df <- function(fit, test = NULL) if (identical(test, "Wald")) Inf else fit$df.residual

svyglm_glance <- function(fit, data) {
  design <- design_glance(fit$survey.design)
  slopes <- names(coef(fit)) != "(Intercept)"
  can_test <- any(slopes) && sum(slopes) <= design$df
  hypothesis <- diag(length(slopes))[slopes, , drop = FALSE]
  new_table(
    rows_counted(fit$prior.weights, data), design[c("n_clusters", "n_strata", "n_population")],
    if (can_test) wald_test(coef(fit), vcov(fit), hypothesis, fit$df.residual) else no_test(),
    df_residual = fit$df.residual, deviance = fit$deviance, null_deviance = fit$null.deviance,
    converged = fit$converged
  )
}

# scale(x) and its like were of the domain's rows.
svyglm_ready <- function(fit, data, newdata) {
  rows <- if (is.null(fit$call$subset)) TRUE else as_called(fit$call$subset)
  for_new_data(fit, data[rows, , drop = FALSE], newdata)
}

svyglm_predict <- function(fit, data, newdata = NULL, scale, level) {
  right <- function() {
    linear_prediction_table(linear_design(fit, newdata), fit$coefficients, vcov(fit), level, Inf)
  }
  raw <- function() {
    rows <- newdata %||% fit$survey.design$variables
    link <- predict(fit, rows)
    table <- with_limits(coef(link), survey::SE(link), qnorm((1 + level) / 2))
    with_gaps(table, match(names(link), rownames(rows)), nrow(rows))
  }
  table <- mended(raw(), right(), paste(
    "predict.svyglm leaves out an offset, computes terms such as poly(x, 2) afresh from the rows",
    "that it is given, and has no errors beside an aliased term."
  ))
  if (scale == "response") table <- on_response_scale(table, fit$family)
  row_table(fit, data, table, newdata = newdata)
}

svyglm_means <- function(fit, newdata) {
  if (repairing()) {
    return(linear_means(fit, newdata))
  }
  function(values) {
    fit$coefficients[!is.na(fit$coefficients)] <- values
    c(predict(fit, newdata, type = "response", se.fit = FALSE))
  }
}

svyglm_augment <- function(fit, data) {
  row_table(
    fit, data, observed = as.numeric(fit$y), fitted = fit$fitted.values,
    linear_predictor = fit$linear.predictors, residual = fit$y - fit$fitted.values
  )
}

svyglm_nested <- function(fits, names, test = NULL) {
  table <- wald_nested(fits, names, test)
  table$df_residual <- vapply(fits[match(table$model, names)], `[[`, 0, "df.residual")
  table
}

svyglm_term_tests <- list(
  sequential = wald_sequential, marginal = wald_marginal, deletions = wald_deletions,
  nested = svyglm_nested
)

svyglm_facts <- function(fit) link_facts(fit, "svyglm")

svyglm_equations <- function(fit) one_equation(fit, fit$model)

tight_svyglm <- function(fit) refit(fit, epsilon = 1e-13, maxit = 100)

svyglm_model <- list(
  weights_mean = as_sampling_weights,
  fit = fit_svyglm, describe = describe_svyglm, coefficients = svyglm_coefficients,
  glance = svyglm_glance, summary = summary_text, inference = svyglm_inference,
  facts = svyglm_facts, frame = own_frame, terms = own_terms, equations = svyglm_equations,
  ready = svyglm_ready, augment = svyglm_augment, predict = svyglm_predict,
  term_tests = svyglm_term_tests, joint_df = svyglm_df, diverging = svyglm_diverging,
  parameters = svyglm_inference, means = svyglm_means, tighten = tight_svyglm
)
