# The tables of a penalized fit. `penalty` is "1se", "min" or a value of lambda.

# For a multinomial fit, each class `each` times; else no column.
response_column <- function(design, each) {
  if (design$family == "multinomial") rep(levels(design$y), each = each)
}

penalized_coefficients <- function(fit, penalty) {
  path_coefficients(fit$own, model$penalty$path(fit$own), penalized_estimates(fit$own, penalty))
}

path_coefficients <- function(design, path, estimates) {
  free <- rep(c(TRUE, !design$penalized), ncol(estimates))
  entry <- unlist(lapply(path$coefficients, function(values) {
    path$lambda[apply(values != 0, 1, match, x = TRUE)]
  }))
  new_table(
    response = response_column(design, nrow(estimates)),
    term = rep(rownames(estimates), ncol(estimates)),
    estimate = estimates,
    status = ifelse(free, "unpenalized", ifelse(c(estimates) != 0, "selected", "dropped")),
    entry_lambda = replace(entry, free, Inf)
  )
}

# What can be selected: a penalized column, or for the group lasso a penalized term.
selection_candidates <- function(design) {
  names <- if (is_grouped(design)) labels(design$terms)[design$group] else colnames(design$x)
  units <- if (is_grouped(design)) design$group else seq_along(names)
  units[!design$penalized] <- NA
  list(of_column = factor(units), names = names[!duplicated(units) & design$penalized])
}

penalized_shrinkage <- function(design, penalty) {
  estimates <- penalized_estimates(design, penalty)
  full <- refitted <- NA_real_
  if (design$family == "multinomial") {
    note(
      "A multinomial fit has a coefficient for every class, which only the penalty identifies, so ",
      "there are no unpenalized estimates to compare with."
    )
  } else {
    refitted <- refit_estimates(design, estimates)
    if (has_rows_to_spare(design)) {
      full <- setNames(c(unpenalized_estimates(design)), rownames(estimates))
      warn_aliased(full)
    } else {
      note("There is no unpenalized fit: its ", nrow(estimates), " coefficients need more rows.")
    }
  }
  new_table(
    response = response_column(design, nrow(estimates)),
    term = rep(rownames(estimates), ncol(estimates)),
    estimate = estimates,
    unpenalized = full,
    retained = c(estimates) / full,
    refit_estimate = refitted
  )
}

penalized_path <- function(design) {
  path <- model$penalty$path(design)
  terms <- rownames(path$coefficients[[1]])
  responses <- length(path$coefficients)
  new_table(
    response = response_column(design, length(terms) * length(path$lambda)),
    lambda = rep(rep(path$lambda, each = length(terms)), responses),
    term = rep(terms, length(path$lambda) * responses),
    estimate = unlist(path$coefficients, use.names = FALSE)
  )
}

penalized_cv_curve <- function(design) {
  path <- model$penalty$path(design)
  nonzero <- Reduce(`|`, lapply(path$coefficients, `!=`, 0))
  counts <- as.integer(colSums(nonzero & c(FALSE, design$penalized)))
  new_table(
    lambda = design$lambda,
    gamma = design[["gamma"]],
    cv_error = design$cvm,
    std_error = design$cvsd,
    n_selected = counts[match(design$lambda, path$lambda)]
  )
}

penalized_cv_errors <- function(design) {
  curve <- do.call(rbind, lapply(c("1se", "min"), function(rule) {
    curve <- penalized_cv_curve(under_rule(design, rule))
    curve[match(chosen_lambda(design, rule), curve$lambda), ]
  }))
  unpenalized <- unpenalized_cv_error(design)
  new_table(
    penalty = c("1se", "min", "none"),
    lambda = c(curve$lambda, 0),
    gamma = if (length(curve$gamma)) c(curve$gamma, NA),
    cv_error = c(curve$cv_error, unpenalized[1]),
    std_error = c(curve$std_error, unpenalized[2]),
    n_selected = c(curve$n_selected, sum(design$penalized))
  )
}

# The mean and its standard error, which cv.glmnet takes over folds and cv.gglasso over rows.
unpenalized_cv_error <- function(design) {
  folds <- max(design$foldid)
  losses <- numeric(length(design$y))
  for (fold in seq_len(folds)) {
    held <- design$foldid == fold
    if (!has_rows_to_spare(design, !held)) {
      note("There is no unpenalized fit: its ", ncol(design$x) + 1, " coefficients need more rows.")
      return(c(NA_real_, NA_real_))
    }
    estimates <- unpenalized_estimates(design, !held)
    estimates[is.na(estimates)] <- 0
    eta <- penalized_link(design$x[held, , drop = FALSE], estimates, design$offset[held])
    losses[held] <- if (design$measure == "auc") {
      survival::concordancefit(design$y[held], c(eta), weights = design$weights[held])$concordance
    } else {
      row_losses(design, held, eta, design$measure)
    }
    report_progress("Cross-validation without a penalty", fold, folds)
  }
  weights <- design_weights(design)
  is_by_row <- is_grouped(design) || length(losses) < 3 * folds
  units <- if (is_by_row) seq_along(losses) else design$foldid
  sizes <- rowsum(weights, units)
  errors <- rowsum(weights * losses, units) / sizes
  error <- weighted.mean(errors, sizes)
  c(error, sqrt(weighted.mean((errors - error)^2, sizes) / (length(sizes) - 1)))
}

penalized_glance <- function(fit, data, penalty) {
  design <- fit$own
  estimates <- penalized_estimates(design, penalty)
  weights <- design_weights(design)
  deviance_of <- function(eta) sum(weights * row_losses(design, TRUE, eta, "deviance", margin = 0))
  deviance <- deviance_of(penalized_link(design$x, estimates, design$offset))
  null_deviance <- if (is_grouped(design)) {
    deviance_of(rep(unpenalized_estimates(design, columns = FALSE), length(weights)))
  } else {
    design$glmnet.fit$nulldev
  }
  new_table(
    rows_counted(weights, data),
    lambda = chosen_lambda(design, penalty),
    gamma = under_rule(design, penalty)[["gamma"]],
    lambda_min = design$lambda.min,
    lambda_1se = design$lambda.1se,
    n_folds = max(design$foldid),
    n_selected = sum(rowSums(estimates[-1, , drop = FALSE] != 0) > 0 & design$penalized),
    deviance = deviance,
    null_deviance = null_deviance,
    r_squared = 1 - deviance / null_deviance
  )
}

penalized_augment <- function(fit, data, penalty) {
  design <- fit$own
  eta <- penalized_link(design$x, penalized_estimates(design, penalty), design$offset)
  mu <- penalized_mean(eta, design$family)
  table <- if (design$family == "multinomial") {
    new_table(
      observed = as.character(design$y),
      predicted = levels(design$y)[max.col(mu, "first")],
      observed_probability = mu[cbind(seq_along(design$y), design$y)]
    )
  } else {
    new_table(observed = design$y, fitted = mu, linear_predictor = eta, residual = design$y - mu)
  }
  row_table(fit, data, table)
}

# A multinomial fit has a line for each row and class.
penalized_predict <- function(fit, data, newdata = NULL, penalty, scale) {
  design <- fit$own
  estimates <- penalized_estimates(design, penalty)
  rows <- linear_design(fit, newdata)
  eta <- penalized_link(rows$x[, -1, drop = FALSE], estimates, rows$offset)
  eta <- on_all_rows(eta, fit, data, newdata)
  new_table(
    response = rep(response_column(design, 1), nrow(eta)),
    estimate = t(if (scale == "link") eta else penalized_mean(eta, design$family))
  )
}

penalized_summary_text <- function(fit) printed(fit$native)
