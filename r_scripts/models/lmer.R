# Linear mixed models, through lme4, lmerTest and pbkrtest.

# A REML likelihood depends on the units of the fixed columns.
lmer_log_lik <- function(native, basis) {
  logLik(native) + if (lme4::isREML(native) && length(basis)) c(determinant(basis)$modulus) else 0
}

# Its fixed effects have a closed form, which only extreme columns spoil.
is_lmer_delicate <- function(fit, ...) {
  x <- fit$equations$location$x
  x <- x[, colSums(x != 0) > 0, drop = FALSE]
  ncol(x) > 1 && kappa(cov2cor(crossprod(x)), exact = TRUE) > 1e10
}

# lmerTest reads the data twice, and most of that is checks and copies that are not needed.
hastened_lmer <- function(call, design) {
  data <- as_called(call$data)
  in_terms <- lapply(c(design$equations, design$blocks), function(each) all.vars(each$terms))
  keys <- setdiff(unlist(lapply(design$blocks, `[[`, "keys")), unlist(in_terms))
  data[keys] <- lapply(data[keys], quick_factor)
  if (nrow(design$equations$location$x) == nrow(data)) call$na.action <- quote(na.pass)
  call$control <- quote(lme4::lmerControl(check.scaleX = "ignore"))
  call("with", list(dat = data), call)
}

without_df <- function(call) `[[<-`(call, 1, quote(lme4::lmer))

# lmerTest::contest1D, for many rows of weights at once. Ten digits are alike by either route.
satterthwaite_df <- function(native, weights) {
  form <- function(matrix, rows) rowSums((rows %*% matrix) * rows)
  gradient <- do.call(cbind, lapply(native@Jac_list, form, weights))
  signif(2 * form(native@vcov_beta, weights)^2 / form(native@vcov_varpar, gradient), 10)
}

satterthwaite_of <- function(fit) satterthwaite_df(fit$native, fit$joint_basis)

lmer_ddf <- function(fit) fit$ddf %||% "Satterthwaite"

# `df_of` gives the degrees of freedom of each row of weights on the estimable coefficients.
lmer_inference <- function(fit, covariance = NULL) {
  found <- mixed_inference(fit)[[1]]
  native <- fit$native
  basis <- fit$joint_basis
  found$df_of <- function(weights) satterthwaite_df(native, weights %*% basis)
  if (lmer_ddf(fit) == "Kenward-Roger") {
    require_kenward_roger(fit)
    adjusted <- pbkrtest::vcovAdj(native)
    usual <- vcov(native)
    found$covariance <- basis %*% as.matrix(adjusted) %*% t(basis)
    found$df_of <- function(weights) {
      of_row <- function(row) if (anyNA(row)) NA else pbkrtest::Lb_ddf(row, usual, adjusted)
      signif(apply(weights %*% basis, 1, of_row), 10)
    }
  }
  list(found)
}

# pbkrtest inverts the covariance of all rows, which is dense among those that groups connect.
require_kenward_roger <- function(fit) {
  if (!is_reml(fit) || any(frame_weights(fit$model) != 1)) {
    refuse_input(
      "Kenward and Roger's method needs a fit by REML and without weights, which pbkrtest would ",
      'ignore. Use df="satterthwaite".'
    )
  }
  joined <- seq_len(nrow(fit$x))
  repeat {
    before <- joined
    for (block in fit$blocks) joined <- ave(joined, block$by, FUN = min)
    if (sum(tabulate(joined)^2) > 1e7) {
      refuse(
        "Kenward and Roger's method would exhaust memory: it holds a square matrix of the rows ",
        "that groups connect, here ", max(tabulate(joined)), " or more. The limit is 10 million ",
        'cells in all. Use df="satterthwaite", which differs little at this size.'
      )
    }
    if (identical(joined, before)) break
  }
}

lmer_coefficients <- function(fit, level, ddf = lmer_ddf(fit)) {
  inference <- lmer_inference(`[[<-`(fit, "ddf", ddf))[[1]]
  errors <- with_aliased(root_or_nan(diag(inference$covariance)), fit$estimate)
  df <- with_aliased(inference$df_of(diag(nrow(inference$covariance))), fit$estimate)
  with_own_df(fit$estimate, errors, level, df)
}

lmer_profile <- function(fit, level) {
  if (repairing() && any(frame_weights(fit$model) != 1)) {
    refuse_input(
      "With weights, lme4's profile limits of the fixed effects are wrong, and far too narrow. ",
      'Use interval="wald".'
    )
  }
  lme4_profile(fit, level)
}

describe_lmer <- function(fit, data) {
  if (lmer_ddf(fit) == "Kenward-Roger") require_kenward_roger(fit)
  weights <- frame_weights(fit$model)
  if (is_whole(weights) && any(weights > 1)) {
    note("lmer takes weights for precisions. If these count cases, repeat the rows instead.")
  }
  if (sigma(fit$native) < 1e-6 * sd(unclass(fit$model)[[1]])) {
    doubt("exact", "The terms and groups fit the rows exactly, so the tests measure rounding.")
  }
  describe_mixed(fit, data)
}

lmer_summary_text <- function(fit) mixed_summary_text(fit, ddf = lmer_ddf(fit))

# lmerTest's F test that the rows of `hypothesis` times the estimable coefficients are `rhs`.
lmer_f_test <- function(fit, hypothesis, rhs = 0) {
  if (!length(hypothesis) || anyNA(hypothesis)) {
    return(new_table(no_test()[c(2, 1, 3)], df_denominator = NA_real_))
  }
  weights <- rbind(hypothesis) %*% fit$joint_basis
  tested <- function(sizes) {
    lmerTest::contestMD(fit$native, weights / sizes, rhs / sizes, ddf = lmer_ddf(fit))
  }
  test <- tested(1)
  sizes <- sqrt(rowSums((weights %*% fit$native@vcov_beta) * weights))
  if (repairing() && test$NumDF < nrow(weights) && all(sizes > 0)) {
    even <- tested(sizes)
    if (even$NumDF > test$NumDF) {
      note_repair(
        "lmer-test-units", "lmerTest leaves out of a joint test those coefficients whose standard ",
        "errors are tiny beside the others'. This test has them all."
      )
      test <- even
    }
  }
  new_table(
    df = as.integer(test$NumDF), statistic = test[["F value"]], p_value = test[["Pr(>F)"]],
    df_denominator = test$DenDF
  )
}

lmer_overall_test <- function(fit, covariance) {
  slopes <- diag(nrow(covariance))[rownames(covariance) != "(Intercept)", , drop = FALSE]
  as.list(lmer_f_test(fit, slopes))[c(2, 1, 3, 4)]
}

# `tests_of` is one of lmerTest's tables of the fit as it was written, which has the hypotheses.
lmer_term_table <- function(fit, tests_of) {
  require_a_term(fit)
  native <- fit$as_written %||% suppressMessages(suppressWarnings(with_one_effect(fit)))
  found <- suppressMessages(suppressWarnings(tests_of(native), classes = "simpleWarning"))
  hypotheses <- attr(found, "hypotheses")
  tests <- do.call(rbind, lapply(hypotheses, lmer_f_test, fit = fit))
  note_untestable(names(hypotheses)[tests$df == 0])
  new_table(term = names(hypotheses), tests)
}

# Where R's own call failed. The hypotheses do not depend on the random terms.
with_one_effect <- function(fit) {
  call <- fit$call
  bar <- bquote((1 | .(as.name(fit$blocks[[1]]$keys[1]))))
  call$formula[[3]] <- call("+", reformulas::nobars(mixed_formula(fit))[[3]], bar)
  call$subset <- used_rows(fit)
  as_called(call)
}

lmer_marginal <- function(fit, type, test = NULL) {
  if (identical(test, "LR")) {
    return(if (type == 1) refitted_sequential(fit) else refitted_marginal(fit, type))
  }
  lmer_term_table(fit, function(native) {
    own <- anova(native, type = type)
    if (type != 2) {
      return(own)
    }
    fault <- repair_note(
      "lmer-test-names", "lmerTest takes a numeric column whose name needs backticks for a ",
      "factor, and so tests other hypotheses. These are the tests under any other name."
    )
    named <- with_quoted_classes(native)
    if (identical(named@frame, native@frame)) own else mended(own, anova(named, type = 2), fault)
  })
}

# lmerTest looks a variable's class up under its name in the formula.
with_quoted_classes <- function(native) {
  terms <- attr(native@frame, "terms")
  variables <- rownames(attr(terms, "factors"))
  names(attr(terms, "dataClasses"))[seq_along(variables)] <- variables
  attr(native@frame, "terms") <- terms
  native
}

lmer_sequential <- function(fit, test = NULL) lmer_marginal(fit, 1, test)

lmer_deletions <- function(fit, test = NULL) {
  if (identical(test, "LR")) refitted_deletions(fit) else lmer_term_table(fit, drop1)
}

lmer_nested <- function(fits, names, test = NULL) {
  if (!identical(test, "F")) {
    return(mixed_nested(fits, names))
  }
  sorted <- nested_order(fits, names)
  tests <- lapply(seq_along(sorted)[-1], function(i) {
    pair <- fits[sorted[i - 1:0]]
    if (!has_blocks_of(pair[[1]], pair[[2]])) {
      refuse_input("F compares fixed terms, so the random ones must be alike.")
    }
    designs <- lapply(pair, function(fit) {
      list(x = fit$x[, !is.na(fit$estimate), drop = FALSE], offset = fit$offset)
    })
    lmer_f_test(pair[[2]], reduction(designs[[1]], designs[[2]], names[sorted[i - 1:0]]))
  })
  new_table(model = names[sorted], do.call(rbind, tests)[c(NA, seq_along(tests)), ])
}

lm_log_lik <- function(fit, call) {
  logLik(as_called(`[[<-`(call[names(call) != "REML"], 1, quote(lm))), REML = is_reml(fit))
}

lmer_facts <- function(fit) {
  variants <- c(if (is_reml(fit)) "by_ml" else "by_reml", "variances_free")
  c(mixed_facts(fit), list(variants = variants))
}

lmer_variant <- function(fit, name, level) {
  if (name == "variances_free") {
    return(with_variances_free(fit, level))
  }
  lmer_coefficients(refit(fit, REML = name == "by_reml"), level, "Satterthwaite")
}

lmer_term_tests <- list(
  sequential = lmer_sequential, marginal = lmer_marginal, deletions = lmer_deletions,
  nested = lmer_nested
)

lmer_controls <- expression(
  lme4::lmerControl("bobyqa"), lme4::lmerControl("nlminbwrap"), lme4::lmerControl("Nelder_Mead")
)

lmer_model <- list(
  weights_mean = as_inverse_variances,
  fit = fit_mixed, describe = describe_lmer, coefficients = lmer_coefficients,
  glance = mixed_glance, summary = lmer_summary_text, inference = lmer_inference,
  facts = lmer_facts, variant = lmer_variant, frame = own_frame,
  terms = own_terms, formula = mixed_formula,
  equations = one_equation, ready = mixed_ready, augment = mixed_augment, predict = mixed_predict,
  term_tests = lmer_term_tests, submodel = mixed_submodel, criteria = mixed_criteria,
  grid = mixed_grid, slope_covariance = mixed_slope_covariance, profile = lmer_profile,
  tighten = tight_mixed, fixed = lme4_fixed, varying = lme4_varying, modes = lme4_modes,
  log_lik = lmer_log_lik, controls = lmer_controls, is_delicate = is_lmer_delicate,
  quick = without_df, without_groups = lm_log_lik, overall_test = lmer_overall_test,
  hastened = hastened_lmer, has_df = TRUE, has_residual = TRUE, double_bar = "by term",
  parameters = lmer_inference, means = mixed_means, joint_test = lmer_f_test
)
