# Linear mixed models, through lme4, lmerTest and pbkrtest.

# A REML likelihood depends on the units of the fixed effects' predictors.
lmer_log_lik <- function(native, basis) {
  logLik(native) + if (lme4::isREML(native) && length(basis)) c(determinant(basis)$modulus) else 0
}

# Its fixed effects have a closed form, which only extremely scaled predictors spoil.
is_lmer_delicate <- function(fit, ...) {
  x <- fixed_columns(fit)
  x <- x[, colSums(x != 0) > 0, drop = FALSE]
  ncol(x) > 1 && kappa(cov2cor(crossprod(x)), exact = TRUE) > 1e10
}

# lmerTest reads the data twice, and most of that is checks and copies that are not needed.
lmer_for_many_rows <- function(call, design) {
  data <- as_called(call$data)
  in_terms <- lapply(c(design$equations, design$blocks), function(each) all.vars(each$terms))
  keys <- setdiff(unlist(lapply(design$blocks, `[[`, "keys")), unlist(in_terms))
  data[keys] <- lapply(data[keys], quick_factor)
  if (nrow(design$equations$location$x) == nrow(data)) call$na.action <- quote(na.pass)
  call$control <- quote(lme4::lmerControl(check.scaleX = "ignore"))
  call("with", list(dat = data), call)
}

# lmerTest::contest1D, for many rows of weights at once. Ten digits are alike by either route.
satterthwaite_df <- function(native, weights) {
  form <- function(matrix, rows) rowSums((rows %*% matrix) * rows)
  gradient <- do.call(cbind, lapply(native@Jac_list, form, weights))
  signif(2 * form(native@vcov_beta, weights)^2 / form(native@vcov_varpar, gradient), 10)
}

# The fit's own covariance and degrees of freedom are Satterthwaite's.
lmer_parameters <- function(fit) {
  if (fit$own$ddf != "Kenward-Roger") {
    return(own_parameters(fit))
  }
  require_kenward_roger(fit)
  basis <- fit$own$joint_basis
  adjusted <- pbkrtest::vcovAdj(fit$native)
  usual <- vcov(fit$native)
  of_row <- function(row) if (anyNA(row)) NA else pbkrtest::Lb_ddf(row, usual, adjusted)
  df <- function(weights) signif(apply(weights %*% basis, 1, of_row), 10)
  list(parameter_set(fit$estimate, basis %*% as.matrix(adjusted) %*% t(basis), df))
}

# pbkrtest inverts the covariance of all rows, which is dense among those that groups connect.
require_kenward_roger <- function(fit) {
  if (!is_reml(fit) || any(fit$weights != 1)) {
    refuse_input(
      "The Kenward-Roger method needs a fit by REML and without weights, which pbkrtest would ",
      'ignore. Use df="satterthwaite".'
    )
  }
  joined <- seq_len(nrow(fit$frame))
  repeat {
    before <- joined
    for (block in fit$own$blocks) joined <- ave(joined, block$by, FUN = min)
    if (sum(tabulate(joined)^2) > 1e7) {
      refuse(
        "The Kenward-Roger method would exhaust memory: it holds a square matrix of the rows that ",
        "groups connect, here ", max(tabulate(joined)), " or more. The limit is 10 million cells ",
        'in all. Use df="satterthwaite", which differs little at this size.'
      )
    }
    if (identical(joined, before)) break
  }
}

lmer_coefficients <- function(fit, level, ddf = fit$own$ddf) {
  fit$own$ddf <- ddf
  fit[c("covariance", "df")] <- lmer_parameters(fit)[[1]][c("covariance", "df_of")]
  own_coefficients(fit, level)
}

lmer_profile <- function(fit, level) {
  if (repairing() && any(fit$weights != 1)) {
    refuse_input(
      "With weights, lme4's profile confidence intervals for the fixed effects are wrong, and far ",
      'too narrow. Use interval="wald".'
    )
  }
  lme4_profile(fit, level)
}

describe_lmer <- function(fit, data) {
  if (fit$own$ddf == "Kenward-Roger") require_kenward_roger(fit)
  if (is_whole(fit$weights) && any(fit$weights > 1)) {
    warn(
      "The weights are whole numbers, but lmer treats them as inverse-variance weights. If they ",
      "count cases, repeat the rows instead."
    )
  }
  if (sigma(fit$native) < 1e-6 * sd(fit$frame[[1]])) {
    doubt(
      "exact", "The fixed and random effects fit the rows exactly, so the tests only measure ",
      "rounding error. Look for a predictor that restates the outcome."
    )
  }
  describe_mixed(fit, data)
}

lmer_summary_text <- function(fit) mixed_summary_text(fit, ddf = fit$own$ddf)

# lmerTest's F test that the rows of `hypothesis` times the estimable coefficients are `rhs`.
lmer_f_test <- function(fit, hypothesis, rhs = 0) {
  if (!length(hypothesis) || anyNA(hypothesis)) {
    return(new_table(no_test()[c(2, 1, 3)], df_denominator = NA_real_))
  }
  weights <- rbind(hypothesis) %*% fit$own$joint_basis
  tested <- function(sizes) {
    lmerTest::contestMD(fit$native, weights / sizes, rhs / sizes, ddf = fit$own$ddf)
  }
  test <- tested(1)
  sizes <- sqrt(rowSums((weights %*% fit$native@vcov_beta) * weights))
  if (repairing() && test$NumDF < nrow(weights) && all(sizes > 0)) {
    scaled <- tested(sizes)
    if (scaled$NumDF > test$NumDF) {
      warn_repair(
        "lmer-test-units", "lmerTest leaves out of a joint test any coefficient whose standard ",
        "error is tiny beside the others. This test includes them all."
      )
      test <- scaled
    }
  }
  lmer_f_table(test)[-1]
}

lmer_f_table <- function(tests) {
  new_table(
    term = rownames(tests), df = as.integer(tests$NumDF), statistic = tests[["F value"]],
    p_value = tests[["Pr(>F)"]], df_denominator = tests$DenDF
  )
}

# `tests_of` is one of lmerTest's tables of the fit as it was written, which has the hypotheses.
lmer_term_table <- function(fit, tests_of) {
  require_a_term(fit)
  native <- fit$own$as_written %||% suppressMessages(suppressWarnings(with_one_effect(fit)))
  found <- suppressMessages(suppressWarnings(tests_of(native), classes = "simpleWarning"))
  hypotheses <- attr(found, "hypotheses")
  tests <- do.call(rbind, lapply(hypotheses, lmer_f_test, fit = fit))
  warn_untestable(names(hypotheses)[tests$df == 0])
  new_table(term = names(hypotheses), tests)
}

# Where R's own call failed. The hypotheses do not depend on the random terms.
with_one_effect <- function(fit) {
  call <- fit$call
  bar <- bquote((1 | .(as.name(fit$own$blocks[[1]]$keys[1]))))
  call$formula[[3]] <- call("+", reformulas::nobars(call$formula[[3]]), bar)
  call$subset <- used_rows(fit)
  as_called(call)
}

lmer_marginal <- function(fit, type, test = NULL) {
  if (identical(test, "LR")) {
    return(refitted_of_type(fit, type))
  }
  lmer_term_table(fit, function(native) {
    own <- anova(native, type = type)
    if (type != 2) {
      return(own)
    }
    fault <- repair_note(
      "lmer-test-names", "lmerTest mistakes a numeric column whose name needs backticks for a ",
      "factor, and so tests other hypotheses. These are the tests that it gives under any other ",
      "name."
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
  sorted <- mixed_nesting_order(fits, names)
  tests <- lapply(seq_along(sorted)[-1], function(i) {
    pair <- fits[sorted[i - 1:0]]
    if (!has_blocks_of(pair[[1]], pair[[2]])) {
      refuse_input("An F test compares fixed effects, so the random effects must be the same.")
    }
    fixed <- lapply(pair, function(fit) fit$own$equations$location)
    fixed[[2]]$x <- fixed[[2]]$x[, !is.na(pair[[2]]$estimate), drop = FALSE]
    lmer_f_test(pair[[2]], reduction(fixed[[1]], fixed[[2]], names[sorted[i - 1:0]]))
  })
  new_table(model = names[sorted], do.call(rbind, tests)[c(NA, seq_along(tests)), ])
}

lmer_facts <- function(fit) {
  variants <- c(if (is_reml(fit)) "by_ml" else "by_reml", "variances_free")
  df <- containment_df(fit, rev(lme4::getME(fit$native, "flist")))
  c(link_facts(fit), list(variants = variants, containment_df = df))
}

lmer_variant <- function(fit, name, level) {
  if (name == "variances_free") {
    return(with_variances_free(fit, level))
  }
  own_coefficients(refit(fit, REML = name == "by_reml"), level)
}

# The standard errors if the uncertainty of the variances is carried into the fixed effects.
with_variances_free <- function(fit, level) {
  deviance <- lme4::getME(fit$native, "devfun")
  theta <- lme4::getME(fit$native, "theta")
  on.exit(deviance(theta))
  estimates_at <- function(theta) {
    deviance(theta)
    environment(deviance)$pp$beta(1)
  }
  moves <- numDeriv::jacobian(estimates_at, theta)
  added <- moves %*% solve(numDeriv::hessian(deviance, theta) / 2, t(moves))
  fit$covariance <- fit$covariance + added
  stopifnot(isTRUE(all.equal(estimates_at(theta), unname(fit$estimate))))
  own_coefficients(fit, level)
}

by_maximum_likelihood <- function(fit) {
  fit$call$REML <- FALSE
  fit
}

lmer_term_tests <- like(
  mixed_term_tests,
  sequential = lmer_sequential, marginal = lmer_marginal, deletions = lmer_deletions,
  nested = lmer_nested, joint_test = lmer_f_test, lean = by_maximum_likelihood
)

lmer_controls <- expression(
  lme4::lmerControl("bobyqa"), lme4::lmerControl("nlminbwrap"), lme4::lmerControl("Nelder_Mead")
)

# A model that `is_linear` has a residual variance, REML and Satterthwaite's degrees of freedom.
# `for_many_rows(call, design)` is a quicker call with the same answer.
lmer_hooks <- list(
  fixed = lme4_fixed, varying = lme4_varying, modes = lme4_modes, is_delicate = is_lmer_delicate,
  controls = lmer_controls, double_bar = "by term", without_groups = "lm", log_lik = lmer_log_lik,
  weights_mean = "inverse variances", is_linear = TRUE, for_many_rows = lmer_for_many_rows
)

lmer_model <- like(
  mixed_model,
  describe = describe_lmer, coefficients = lmer_coefficients, summary = lmer_summary_text,
  parameters = lmer_parameters, term_tests = lmer_term_tests, profile = lmer_profile,
  reference = like(mixed_reference, facts = lmer_facts, variant = lmer_variant), own = lmer_hooks
)
