# Ridge, lasso and elastic net, through glmnet::cv.glmnet.

# glmnet calls its `exclude` function before every path, the one place to report progress from.
fold_progress <- function(foldid) {
  done <- -1
  function(...) {
    done <<- done + 1
    report_progress("Cross-validation", done, max(foldid) + 1)
    NULL
  }
}

require_auc_folds <- function(foldid) {
  if (length(foldid) < 10 * max(foldid)) {
    refuse_input('type_measure="auc" needs 10 rows in each fold. Lower `nfolds`.')
  }
}

# A relaxed fit, with the gamma and the curve of errors that go with a `penalty`.
under_rule <- function(fit, penalty) {
  relaxed <- fit[["relaxed"]]
  if (is.null(relaxed)) {
    return(fit)
  }
  fit$gamma <- relaxed[[if (identical(penalty, "min")) "gamma.min" else "gamma.1se"]]
  curve <- relaxed$statlist[[match(fit$gamma, relaxed$gamma)]][c("lambda", "cvm", "cvsd")]
  chosen <- c(curve, relaxed[c("lambda.min", "lambda.1se")])
  replace(fit, names(chosen), chosen)
}

glmnet_solution <- function(design, path = design$glmnet.fit) {
  if (length(path[["relaxed"]])) {
    paths <- lapply(c(coef(path, gamma = design$gamma)), function(each) {
      rbind("(Intercept)" = each[1, ], own_slopes(design, as.matrix(each[-1, , drop = FALSE])))
    })
    return(list(lambda = path$lambda, coefficients = unname(paths)))
  }
  intercepts <- if (is.matrix(path$a0)) path$a0 else rbind(path$a0)
  slopes <- if (is.list(path$beta)) path$beta else list(path$beta)
  coefficients <- lapply(seq_along(slopes), function(k) {
    rbind("(Intercept)" = intercepts[k, ], own_slopes(design, as.matrix(slopes[[k]])))
  })
  list(lambda = path$lambda, coefficients = coefficients)
}

# The same model on some of its rows, at given values of lambda.
solve_glmnet <- function(fit, lambda, rows = TRUE) {
  if (isTRUE(rows) && !is.null(fit[["gamma"]])) {
    return(precise_glmnet(fit, lambda)) # A relaxed path needs several lambdas.
  }
  glmnet_solution(fit, glmnet::glmnet(
    solver_columns(fit)[rows, , drop = FALSE], fit$y[rows], fit$family,
    weights = fit$weights[rows], offset = fit$offset[rows], alpha = fit$alpha, lambda = lambda,
    standardize = fit$standardize, penalty.factor = as.numeric(fit$penalized)
  ))
}

describe_glmnet <- function(fit, data) {
  constant <- constant_columns(fit$x)
  if (length(constant)) note("Constant, and so given a coefficient of 0: ", quoted(constant), ".")
  note_path_end(fit)
  describe_fit(fit, data)
}

glmnet_facts <- function(fit) {
  others <- c("raw_columns", "summed_loss", "unscaled_outcome", "z_scores")
  list(class = "glmnet", refits = if (all(fit$penalized) && is.null(fit$gamma)) others)
}

glmnet_model <- list(
  weights_mean = as_grouped_cases,
  describe = describe_glmnet, coefficients = penalized_coefficients, glance = penalized_glance,
  summary = penalized_summary_text, facts = glmnet_facts,
  frame = model.frame, terms = own_terms, ready = for_new_data, augment = penalized_augment,
  predict = penalized_predict,
  path = glmnet_solution, solve = solve_glmnet, train = train_penalized_fold,
  tighten = tight_penalized, precise = precise_glmnet, other = under_other_penalty
)
