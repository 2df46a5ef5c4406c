# Likelihood-ratio tests of a mixed model's fixed effects, its random effects, and nested fits.

mixed_submodel <- function(fit, equations = NULL) {
  x <- equations$location$x %||% fixed_columns(fit)
  if (!is_reml(fit) && identical(dim(x), dim(fixed_columns(fit))) && all(x == fixed_columns(fit))) {
    return(fit$own$log_lik)
  }
  fit$own$equations$location$x <- x[, is_estimable(x, 1e-7), drop = FALSE]
  if (is_reml(fit)) fit$call$REML <- FALSE
  refit_mixed(fit)$own$log_lik
}

# R's anova() assumes that any two fits are nested.
mixed_nested <- function(fits, names, test = NULL) {
  sorted <- mixed_nesting_order(fits, names)
  likelihood_ratios(lapply(fits[sorted], mixed_submodel), names[sorted])
}

mixed_nesting_order <- function(fits, names) {
  sizes <- vapply(fits, function(fit) attr(fit$own$log_lik, "df"), 0)
  nesting_order(sizes, names, function(i, j) is_within_mixed(fits[[i]], fits[[j]]))
}

is_within_mixed <- function(inner, outer) {
  has_equation <- function(part) {
    constant <- if (part == "dispersion") list(x = matrix(1, nrow(outer$frame)))
    larger <- outer$own$equations[[part]] %||% constant
    length(larger) && lies_within(inner$own$equations[[part]], larger)
  }
  all(vapply(names(inner$own$equations), has_equation, NA), has_blocks_of(outer, inner))
}

has_blocks_of <- function(outer, inner) {
  holds <- function(larger, block) {
    larger$part == block$part && identical(partition(larger$by), partition(block$by)) &&
      spans(larger$x, block$x)
  }
  all(vapply(inner$own$blocks, function(block) any(vapply(outer$own$blocks, holds, NA, block)), NA))
}

# As lmerTest::ranova: each random slope is dropped in turn, and a term with one effect goes whole.
random_term_tests <- function(fit) {
  without <- function(at, x) {
    fit$own$blocks[[at]]$x <- x
    if (!ncol(x)) fit$own$blocks[[at]] <- NULL
    is_kept <- length(fit$own$blocks) || is.null(model$own$without_groups)
    smaller <- if (is_kept) refit_mixed(fit)$own$log_lik else fixed_log_lik(fit)
    k <- attr(fit$own$log_lik, "df") - attr(smaller, "df")
    new_table(log_lik = c(smaller), likelihood_ratio(c(fit$own$log_lik), c(smaller), k)[c(2, 1, 3)])
  }
  fit$own$blocks <- Map(`[[<-`, fit$own$blocks, "at", seq_along(fit$own$blocks))
  by_block(fit, function(block) {
    assign <- attr(block$x, "assign")
    slopes <- if (ncol(block$x) > 1) drop.scope(block$terms)
    reduced <- lapply(match(slopes, labels(block$terms)), function(term) {
      x <- block$x[, assign != term, drop = FALSE]
      # A factor's levels stand in for the intercept, which stays.
      if (holds_intercept(block) && !0 %in% assign) x <- cbind("(Intercept)" = 1, x)
      x[, is_estimable(x), drop = FALSE]
    })
    if (!length(slopes)) reduced <- list(block$x[, 0])
    tests <- do.call(rbind, lapply(reduced, without, at = block$at))
    c(list(term = slopes %||% colnames(block$x)), tests)
  })
}

fixed_log_lik <- function(fit) {
  x <- fixed_columns(fit)
  fit$own$equations$location$x <- x[, is_estimable(x, 1e-7), drop = FALSE]
  call <- mixed_working_columns(fit$call, fit$own)$call
  call <- `[[<-`(call[!names(call) %in% c("REML", "nAGQ")], 1, str2lang(model$own$without_groups))
  if (is_reml(fit)) logLik(as_called(call), REML = TRUE) else logLik(as_called(call))
}

mixed_term_tests <- like(
  refitted_term_tests, nested = mixed_nested, submodel = mixed_submodel, formula = formula_of_call
)

# car::Anova has Wald tests, and drop1() the likelihood ratio.
wald_or_ratio_marginal <- function(fit, type, test = NULL) {
  if (identical(test, "LR")) refitted_marginal(fit, type) else wald_marginal(fit, type)
}

ratio_or_wald_deletions <- function(fit, test = NULL) {
  if (identical(test, "Wald")) wald_deletions(fit) else refitted_deletions(fit)
}

glmm_term_tests <- like(
  mixed_term_tests, marginal = wald_or_ratio_marginal, deletions = ratio_or_wald_deletions
)
