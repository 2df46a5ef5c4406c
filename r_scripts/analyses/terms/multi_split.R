# P-values after selection by repeated sample splitting, through hdi::multi.split.
# One run draws its splits and folds in turn, and again after too large a selection, so it cannot
# be shared among workers.

# hdi gives up on the whole run at the first split that cannot be fitted; here that split has p = 1.
split_p_values <- function(fit, splits, nfolds, fraction, penalty, seed, choose = split_selection) {
  design <- model$penalty$design(fit)
  set.seed(seed)
  done <- unselectable <- untestable <- 0
  selected <- integer()
  aliased <- character()
  select <- function(x, y) {
    report_progress("Splits", min(done, splits), splits)
    done <<- done + 1
    selected <<- tryCatch(choose(design, x, y, nfolds, penalty), error = function(e) {
      unselectable <<- unselectable + 1
      integer()
    })
    selected
  }
  test <- function(x, y) {
    beyond <- which(!is_estimable(cbind(1, x), 1e-7)[-1])
    if (length(beyond) || all(y == y[1])) {
      untestable <<- untestable + 1
      aliased <<- union(aliased, colnames(design$x)[selected[beyond]])
      return(rep(1, length(selected)))
    }
    if (design$family == "binomial") hdi::glm.pval(x, y) else hdi::lm.pval(x, y)
  }
  found <- with_split_size_refusal(hdi::multi.split(
    design$x, design$y,
    B = splits, fraction = fraction, ci = FALSE, model.selector = select, classical.fit = test,
    return.selmodels = TRUE
  ))
  warn_failed_splits(unselectable, untestable, aliased, splits)
  list(p_value = found$pval.corr, frequency = colMeans(found$sel.models))
}

# hdi::lasso.cv, which offers only lambda.1se.
split_selection <- function(design, x, y, nfolds, penalty) {
  tuned <- glmnet::cv.glmnet(
    model$penalty$columns(design, x), y,
    family = design$family, alpha = design$alpha, penalty.factor = as.numeric(design$penalized),
    nfolds = nfolds, grouped = nrow(x) > 3 * nfolds
  )
  unname(which(coef(tuned, s = paste0("lambda.", penalty))[-1, 1] != 0))
}

require_split_sizes <- function(n, nfolds, fraction) {
  selecting <- floor(n * fraction)
  if (selecting < nfolds || n - selecting < 3) {
    refuse(
      "The ", n, " complete rows split into ", selecting, " to select on and ", n - selecting,
      " to test on, which need at least ", nfolds, " (`nfolds`) and 3. Lower `nfolds`, change ",
      "`fraction`, or add rows."
    )
  }
}

with_split_size_refusal <- function(splitting) {
  explaining_error("too large models", splitting, refuse(
    "In over 20 consecutive splits, the lasso selected as many predictors as there are rows to ",
    'test them on. Lower `fraction`, use penalty="1se", or add rows.'
  ))
}

warn_failed_splits <- function(unselectable, untestable, aliased, splits) {
  cause <- "in the selecting half, a fold had a constant outcome or too rare a class."
  if (unselectable >= splits) refuse("No split could be fitted: ", cause, " More rows are needed.")
  if (unselectable) warn(unselectable, " of ", splits, " splits count as p = 1: ", cause)
  if (untestable) {
    cause <- "selected predictors were aliased (constant, or combinations of others): "
    warn(
      untestable, " of ", splits, " splits count as p = 1: in the testing half, ",
      if (length(aliased)) paste0(cause, quoted(aliased)) else "the outcome was constant",
      ". Merge rare levels, or drop duplicated predictors."
    )
  }
}

split_coefficients <- function(fit, found, penalty) {
  design <- model$penalty$design(fit)
  estimates <- model$penalty$estimates(design, penalty)
  new_table(
    term = colnames(design$x),
    p_value = found$p_value,
    frequency = found$frequency,
    selected = estimates[-1, 1] != 0,
    refit_estimate = model$penalty$refit(design, estimates)[-1]
  )
}
