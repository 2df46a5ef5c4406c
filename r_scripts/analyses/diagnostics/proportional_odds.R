# Whether an ordinal model's coefficients are the same at every threshold.

slope_columns_to_compare <- function(fit) {
  x <- estimable_slope_columns(fit)
  if (ncol(x)) x else refuse_input("The model has no coefficient to compare across thresholds.")
}

# A binary fit of y > j for each threshold j, on whitened columns; `basis` turns them back.
cumulative_splits <- function(fit) {
  used <- fit$weights > 0
  x <- cbind(1, slope_columns_to_compare(fit))[used, , drop = FALSE]
  basis <- orthogonal_basis(x)
  white <- x %*% basis
  y <- as.integer(fit$frame[[1]])[used]
  # R's binomial has no loglog link, and the cloglog of P(y <= j) is the loglog of P(y > j).
  sign <- if (fit$family$link == "cloglog") -1 else 1
  family <- quasibinomial(sub("^loglog", "cloglog", fit$family$link))
  offset <- sign * (model.offset(fit$frame)[used] %||% numeric(length(y)))
  cuts <- names(ordinal_thresholds(fit))
  fits <- lapply(seq_along(cuts), function(j) {
    event <- as.numeric(if (sign > 0) y > j else y <= j)
    # glm's start without weights, so that weighted rows stop where repeated ones would.
    split <- suppressWarnings(glm.fit(
      white, event, fit$weights[used],
      mustart = (event + 0.5) / 2, offset = offset, family = family
    ))
    warn_doubtful_split(split, x, cuts[j])
    split$covariance <- chol2inv(qr.R(qr(white * sqrt(split$weights), tol = 0)))
    split
  })
  list(
    fits = fits, cuts = cuts, x = white, weights = fit$weights[used],
    basis = sign * basis[-1, , drop = FALSE], terms = colnames(x)[-1]
  )
}

warn_doubtful_split <- function(split, x, cut) {
  diverging <- glm_diverging(split, x)[-1]
  if (any(diverging)) {
    warn(
      "Separation in the split ", cut, ": there is no finite estimate for ",
      quoted(colnames(x)[-1][diverging]), ", so its tests cannot be trusted. Merge sparse levels, ",
      "or use nominal_test()."
    )
  } else if (!split$converged) {
    refuse("The binary fit of the split ", cut, " did not converge. Merge sparse levels.")
  }
}

split_slopes <- function(fit, level) {
  splits <- cumulative_splits(fit)
  tables <- Map(function(split, cut) {
    estimate <- stats::setNames(drop(splits$basis %*% split$coefficients), splits$terms)
    std_error <- sqrt(diag(splits$basis %*% split$covariance %*% t(splits$basis)))
    cbind(split = cut, wald_table(estimate, std_error, level))
  }, splits$fits, splits$cuts)
  new_table(do.call(rbind, tables))
}

# The joint covariance of the splits' coefficients, after Brant (1990).
splits_covariance <- function(splits) {
  x <- splits$x
  bread <- lapply(splits$fits, function(split) {
    p <- fitted(split)
    x %*% chol2inv(qr.R(qr(x * sqrt(splits$weights * p * (1 - p)), tol = 0)))
  })
  block <- function(j) (j - 1) * ncol(x) + seq_len(ncol(x))
  covariance <- diag(ncol(x) * length(bread))
  for (j in seq_along(bread)) {
    covariance[block(j), block(j)] <- splits$fits[[j]]$covariance
    for (l in seq_along(bread)[-seq_len(j)]) {
      shared <- fitted(splits$fits[[l]]) * (1 - fitted(splits$fits[[j]]))
      between <- crossprod(bread[[j]], splits$weights * shared * bread[[l]])
      covariance[block(j), block(l)] <- between
      covariance[block(l), block(j)] <- t(between)
    }
  }
  covariance
}

brant_tests <- function(fit) {
  if (!repairing()) {
    return(brant_package_tests(fit))
  }
  weights <- whole_weights(fit$weights, "Brant's test")
  splits <- cumulative_splits(fit)
  faults <- c(
    if (length(splits$terms) > 1) {
      repair_note(
        "brant-omnibus",
        "The brant package leaves a block of the omnibus test's covariance untransposed."
      )
    },
    if (any(weights != 1)) repair_note("brant-weights", "The brant package ignores the weights.")
  )
  if (length(faults)) warn_repairs(faults)
  estimate <- unlist(lapply(splits$fits, function(split) split$coefficients))
  covariance <- splits_covariance(splits)
  differences <- diff(diag(length(splits$fits)))
  # The whitened slopes are equal across splits just when the model's own are.
  every_slope <- diag(ncol(splits$x))[-1, , drop = FALSE]
  slopes <- c(list(every_slope), lapply(asplit(splits$basis, 1), rbind))
  test_of <- function(rows) new_table(wald_test(estimate, covariance, differences %x% rows))
  tests <- do.call(rbind, suppressWarnings(lapply(slopes, test_of)))
  if (anyNA(tests$statistic)) {
    warn(
      "Some of Brant's tests are missing: the splits' fitted probabilities cross, so their ",
      "estimated covariance matrix is not positive definite. Merge sparse levels, or use ",
      "nominal_test()."
    )
  }
  new_table(term = c("Omnibus", splits$terms), tests)
}

# brant::brant() looks the data up again by name, and fails on subsets, computed variables and large
# scales. So it is given a model of plain z-scores.
brant_package_tests <- function(fit) {
  x <- scale(slope_columns_to_compare(fit))
  if (!is.null(model.offset(fit$frame))) {
    refuse_input("The brant package takes no offset. Leave out repair=False.")
  }
  if (any(fit$weights != 1)) {
    warn("The brant package ignores the weights. Leave out repair=False to have them counted.")
  }
  columns <- paste0("v", seq_len(ncol(x)))
  cases <- stats::setNames(data.frame(fit$frame[[1]], unname(x)), c("outcome", columns))
  formula <- stats::reformulate(columns, "outcome", env = globalenv())
  like_polr <- list(
    call = call("polr", formula = formula, data = cases), formula = formula, model = cases,
    coefficients = stats::setNames(numeric(ncol(x)), columns), zeta = ordinal_thresholds(fit)
  )
  utils::capture.output(tests <- brant::brant(like_polr))
  new_table(
    term = c("Omnibus", colnames(x)),
    statistic = tests[, 1], df = as.integer(tests[, 2]), p_value = tests[, 3]
  )
}

# `part` is "nominal" or "scale": the equation of clm that each term is added to in turn.
relaxation_tests <- function(fit, part) {
  if (!length(labels(fit$terms))) refuse_input("The model has no term to test.")
  raw <- attempted(relaxation_table(fit, tests_by_ordinal(fit, part)))
  has_every_test <- is.null(raw$error) && !anyNA(raw$value$statistic)
  # On other scales clm can also stop at its start, and call that converged.
  if (has_every_test && is_near_unit_scale(estimable_slope_columns(fit))) {
    return(as_attempted(raw))
  }
  fault <- repair_note(
    "proportional-odds-units",
    "ordinal::", part, "_test fails or stops short of the maximum on some variables, so the tests ",
    "were computed with centred and scaled predictors."
  )
  mended(as_attempted(raw), relaxation_table(fit, tests_on_z_scores(fit, part)), fault)
}

relaxation_table <- function(fit, tests) {
  terms <- labels(fit$terms)
  if (anyNA(tests$statistic)) {
    warn(
      "No test for ", quoted(terms[is.na(tests$statistic)]), ": the larger model does not ",
      "converge, or its thresholds cross. Merge sparse levels, or use brant()."
    )
  }
  new_table(term = terms, tests)
}

tests_by_ordinal <- function(fit, part) {
  call <- plain_clm_call(fit, function(values, is_alone) unclass(values))
  test <- getExportedValue("ordinal", paste0(part, "_test"))
  relaxation_columns(suppressWarnings(test(as_called(call))))[-1]
}

# ordinal's table, without its first row, which is the fit itself.
relaxation_columns <- function(tests) {
  new_table(
    term = rownames(tests)[-1], log_lik = tests$logLik[-1], aic = tests$AIC[-1],
    statistic = tests$LRT[-1], df = as.integer(tests$Df[-1]), p_value = tests[["Pr(>Chi)"]][-1]
  )
}

# ordinal's own functions stop if clm reports two convergence problems for one fit.
tests_on_z_scores <- function(fit, part) {
  frame <- fit$frame
  # An offset fixes the latent unit, so a scale predictor's origin matters. Centring a variable
  # that is in an interaction would change what is tested too.
  may_center <- part == "nominal" || all(model.offset(frame) == 0)
  z_scores <- function(values, is_alone) as_z_scores(values, is_alone && may_center)
  call <- plain_clm_call(fit, z_scores)
  terms <- labels(terms(call$formula))
  call$data$location <- scale(estimable_slope_columns(fit, frame))
  call$formula <- reformulate(c("location", "offset(o)"), "y", env = globalenv())
  measures <- function(call) {
    found <- attempted(as_called(call))$value
    if (length(found) && all(found$convergence$code >= 0)) c(found$logLik, found$edf) else c(NA, NA)
  }
  own <- measures(call)
  larger <- vapply(terms, FUN.VALUE = c(0, 0), function(term) {
    measures(replace(call, part, list(reformulate(term, env = globalenv()))))
  })
  c(
    list(log_lik = larger[1, ], aic = 2 * (larger[2, ] - larger[1, ])),
    likelihood_ratio(larger[1, ], own[1], larger[2, ] - own[2])
  )
}

# ordinal pastes term labels into formulas, so the variables get plain names. A numeric one becomes
# `numbers(values, is_alone)`, where `is_alone` says that it is in no interaction.
plain_clm_call <- function(fit, numbers) {
  frame <- fit$frame
  cases <- list2DF(list(y = frame[[1]], w = frame_weights(frame)))
  cases$o <- model.offset(frame) %||% numeric(nrow(frame))
  has <- attr(fit$terms, "factors") > 0
  for (i in which(rowSums(has) > 0)) {
    cases[[paste0("v", i)]] <- if (is_categorical(frame[[i]])) {
      structure(factor(frame[[i]]), contrasts = fit$contrasts[[names(frame)[i]]])
    } else {
      unname(numbers(frame[[i]], all(attr(fit$terms, "order")[has[i, ]] == 1)))
    }
  }
  plain <- apply(has, 2, function(within) paste0("v", which(within), collapse = ":"))
  formula <- stats::reformulate(c(plain, "offset(o)"), "y", env = globalenv())
  link <- fit$family$link
  bquote(ordinal::clm(formula = .(formula), data = .(cases), weights = w, link = .(link)))
}
