# Ridge, lasso and elastic net, through glmnet::cv.glmnet.

# The call reads the script's `design`, and the `foldid` that is found here. It would ignore the
# `subset` of a refit.
fit_glmnet <- function(call) {
  stopifnot(is.null(call$subset))
  design <- with_folds(globalenv()$design)
  call[[2]] <- quote(solver_columns(design))
  # A relaxed fit sets `exclude` itself.
  if (is.null(call$relax)) call$exclude <- quote(fold_progress(foldid))
  # Its compiled code starts R's generator, though the folds are all that is random.
  native <- without_draws(eval(call, design["foldid"], globalenv()))
  penalized_fit(native, under_rule(c(design, native), design$penalty))
}

# glmnet seeks a binomial intercept by Newton's steps from 0, and beside an offset far from 0 never
# stops. So it gets the offset less this constant, which the intercept takes back.
offset_centre <- function(design) {
  centre <- mean(design$offset %||% 0)
  if (design$family == "binomial" && abs(centre) > 1) centre else 0
}

solver_offset <- function(design) if (length(design$offset)) design$offset - offset_centre(design)

# glmnet calls its `exclude` function before every path, the one place to report progress from.
fold_progress <- function(foldid) {
  done <- -1
  function(...) {
    done <<- done + 1
    report_progress("Cross-validation", done, max(foldid) + 1)
    NULL
  }
}

# A relaxed fit, with the gamma and the cross-validation curve that go with a `penalty`.
under_rule <- function(design, penalty) {
  relaxed <- design[["relaxed"]]
  if (is.null(relaxed)) {
    return(design)
  }
  design$gamma <- relaxed[[if (identical(penalty, "min")) "gamma.min" else "gamma.1se"]]
  curve <- relaxed$statlist[[match(design$gamma, relaxed$gamma)]][c("lambda", "cvm", "cvsd")]
  chosen <- c(curve, relaxed[c("lambda.min", "lambda.1se")])
  replace(design, names(chosen), chosen)
}

glmnet_solution <- function(design, path = design$glmnet.fit) {
  coefficients <- lapply(unname(c(coef(path, gamma = design[["gamma"]]))), function(each) {
    slopes <- own_slopes(design, as.matrix(each[-1, , drop = FALSE]))
    rbind("(Intercept)" = each[1, ] - offset_centre(design), slopes)
  })
  list(lambda = path$lambda, coefficients = coefficients)
}

# glmnet() or cv.glmnet() of the same model, on some of its rows. A relaxed fit evaluates its own
# call again, so that must hold the values.
glmnet_again <- function(solver, design, rows = TRUE, ...) {
  do.call(solver, list(
    solver_columns(design)[rows, , drop = FALSE], design$y[rows],
    family = design$family, weights = design$weights[rows], offset = solver_offset(design)[rows],
    alpha = design$alpha, standardize = design$standardize,
    penalty.factor = as.numeric(design$penalized), ...
  ))
}

solve_glmnet <- function(design, lambda, rows = TRUE) {
  if (isTRUE(rows) && !is.null(design[["gamma"]])) {
    return(precise_glmnet(design, lambda)) # A relaxed path needs several lambdas.
  }
  glmnet_solution(design, glmnet_again(glmnet::glmnet, design, rows, lambda = lambda))
}

precise_glmnet <- function(design, lambda) {
  # glmnet is sure to converge only from the solution at a larger lambda.
  approach <- seq_len(10)
  solution <- glmnet_solution(design, glmnet_again(
    glmnet::glmnet, design,
    lambda = c(max(lambda, 1e-10) * 2^rev(approach), lambda),
    control = list(thresh = 1e-16, maxit = 3e5), relax = !is.null(design[["gamma"]])
  ))
  stopifnot(length(solution$lambda) > length(approach))
  kept <- lapply(solution$coefficients, function(path) path[, -approach, drop = FALSE])
  list(lambda = solution$lambda[-approach], coefficients = kept)
}

tune_glmnet <- function(design, ...) {
  tuned <- glmnet_again(
    glmnet::cv.glmnet, design,
    foldid = design$foldid, type.measure = design$measure, relax = !is.null(design[["gamma"]]), ...
  )
  replace(design, names(tuned), tuned)
}

describe_glmnet <- function(fit, data) {
  constant <- constant_columns(fit$own$x)
  if (length(constant)) {
    warn("Constant predictors are given a coefficient of 0: ", quoted(constant), ". Drop them.")
  }
  warn_path_end(fit$own)
  describe_fit(fit, data)
}

glmnet_penalty <- like(
  shared_penalty,
  path = glmnet_solution, solve = solve_glmnet, precise = precise_glmnet, tune = tune_glmnet
)

glmnet_model <- list(
  fit = fit_glmnet, describe = describe_glmnet, coefficients = penalized_coefficients,
  glance = penalized_glance, summary = penalized_summary_text, augment = penalized_augment,
  ready = for_new_data, predict = penalized_predict, train = train_penalized_fold,
  penalty = glmnet_penalty, reference = glmnet_reference
)
