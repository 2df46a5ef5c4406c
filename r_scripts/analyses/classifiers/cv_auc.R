# The area under the ROC curve on rows that the fit has not seen.

# A column of fold numbers for each repetition, assigned within each class, the events first.
repeated_class_folds <- function(scored, nfolds, repeats, seed) {
  require_both_classes(scored)
  purpose <- paste("Cross-validation in", nfolds, "folds")
  require_class_sizes(scored$observed, nfolds, purpose, " Lower `nfolds`.")
  vapply(seq_len(repeats), function(repetition) {
    set.seed(seed + repetition - 1)
    fold <- integer(nrow(scored))
    for (class in 1:0) {
      rows <- which(scored$observed == class)
      fold[sample(rows)] <- rep_len(seq_len(nfolds), length(rows))
    }
    fold
  }, integer(nrow(scored)))
}

# A function from a fold's training cases to the model matrix and offset of all cases. Variables
# that call one of `learners` (knots, means, breaks) are computed afresh from the training rows.
fold_designs <- function(fit, data, scored, learners) {
  variables <- as.list(attr(fit$terms, "variables"))
  learns <- vapply(variables, function(v) is.call(v) && any(all.names(v) %in% learners), NA)
  learns[1:2] <- FALSE # The call to list(), and the outcome.
  at <- match(scored$row, used_rows(fit))
  design_of <- function(frame) {
    x <- model.matrix(fit$terms, frame, fit$contrasts)
    offset <- stats::model.offset(frame) %||% numeric(nrow(x))
    list(x = unname(x)[at, , drop = FALSE], offset = as.vector(offset)[at])
  }
  frame <- fit$frame
  whole <- design_of(frame)
  function(training = NULL) {
    if (!any(learns) || is.null(training)) {
      return(whole)
    }
    seen <- data[!seq_len(nrow(data)) %in% setdiff(scored$row, scored$row[training]), ]
    for (i in which(learns)) frame[[i - 1]] <- relearned(variables[[i]], seen, data, used_rows(fit))
    design_of(frame)
  }
}

relearned <- function(variable, seen, data, rows) {
  # bs() warns of every held-out value beyond its knots.
  values <- suppressWarnings(eval(freeze(variable, seen), data[rows, ], globalenv()))
  if (anyNA(values)) {
    refuse(
      quoted(deparse1(variable)), ", computed from a fold's training rows, has no value for a ",
      "held-out row. Give it fixed breaks that cover all the data."
    )
  }
  values
}

# One repetition: each case's held-out probability, then the number of folds that did not
# converge, then for each coefficient the number in which it could not be estimated.
held_out_scores <- function(fit, designs, scored, fold) {
  score <- numeric(length(fold))
  unconverged <- aliased <- 0
  width <- ncol(designs()$x)
  for (k in seq_len(max(fold))) {
    training <- fold != k
    design <- designs(training)
    if (ncol(design$x) != width) {
      refuse("A fold's training rows give the formula other predictors. Give cut() fixed breaks.")
    }
    x <- design$x[training, , drop = FALSE]
    trained <- tryCatch(
      suppressWarnings(model$train(
        fit, x, scored$observed[training], design$offset[training], scored$row[training]
      )),
      error = function(e) refuse("A fold's training rows cannot be fitted: ", conditionMessage(e))
    )
    estimates <- trained$coefficients
    unconverged <- unconverged + !trained$converged
    aliased <- aliased + is.na(estimates)
    estimates[is.na(estimates)] <- 0
    # A product through BLAS may round equal rows differently, and so break their tie.
    eta <- colSums(t(design$x[!training, , drop = FALSE]) * estimates)
    score[!training] <- trained$linkinv(eta + design$offset[!training])
  }
  c(score, unconverged, aliased)
}

# The area of one fold, then the mean square of its influence function: with a tied pair as a half,
# which it is in the area, and as nothing, which it is in cvAUC::ci.cvAUC().
fold_area <- function(score, positive, prevalence) {
  ascending <- order(score, method = "radix")
  score <- score[ascending]
  positive <- positive[ascending]
  events <- score[positive]
  others <- score[!positive]
  below <- function(values, among) {
    strictly <- findInterval(values, among, left.open = TRUE)
    list(strictly = strictly / length(among), or_tied = findInterval(values, among) / length(among))
  }
  beaten <- below(events, others)
  unbeaten <- below(others, events)
  area <- mean(beaten$strictly + beaten$or_tied) / 2
  squares <- function(tie) {
    wins <- (1 - tie) * beaten$strictly + tie * beaten$or_tied
    losses <- 1 - tie * unbeaten$strictly - (1 - tie) * unbeaten$or_tied
    sum((wins - area)^2) / prevalence^2 + sum((losses - area)^2) / (1 - prevalence)^2
  }
  c(area, c(squares(0.5), squares(0)) / length(score))
}

# `held_out` has a row of held_out_scores() for each repetition.
fold_areas <- function(fit, scored, folds, held_out) {
  n <- nrow(scored)
  nfolds <- max(folds)
  warn_fold_troubles(fit, colSums(held_out[, -seq_len(n), drop = FALSE]), nfolds * ncol(folds))
  repetition <- rep(seq_len(ncol(folds)), each = nfolds)
  fold <- rep(seq_len(nfolds), ncol(folds))
  positive <- scored$observed == 1
  prevalence <- mean(positive)
  found <- mapply(function(r, k) {
    cases <- which(folds[, r] == k)
    c(length(cases), fold_area(held_out[r, cases], positive[cases], prevalence))
  }, repetition, fold)
  fault <- repair_note(
    "cv-auc-ties", "cvAUC counts a tied pair as a half in the area, but as nothing in its variance."
  )
  new_table(
    repetition = repetition, fold = fold, n = found[1, ], auc = found[2, ],
    variance = mended(found[4, ], found[3, ], fault, numbers = mean) / n
  )
}

warn_fold_troubles <- function(fit, counts, n_fits) {
  if (counts[1] > 0) {
    warn(
      "The fit did not converge in ", counts[1], " of the ", n_fits, " folds, as happens when ",
      "the training rows separate the classes. Their last estimates were used."
    )
  }
  aliased <- if (any(counts[-1] > 0)) counts[-1] * !is.na(fit$estimate)
  if (any(aliased > 0)) {
    warn(
      "Not estimable from the training rows of up to ", max(aliased), " of the ", n_fits,
      " folds, and left out there: ", quoted(names(fit$estimate)[aliased > 0]),
      ". A rare level causes this; merge it with another."
    )
  }
}

cv_auc_table <- function(areas, scored, level) {
  by_repetition <- tapply(areas$auc, areas$repetition, mean)
  repeats <- length(by_repetition)
  estimate <- mean(by_repetition)
  error <- sqrt(mean(areas$variance) + if (repeats > 1) var(by_repetition) / repeats else 0)
  if (error == 0) {
    warn("The AUC is the same in every fold, so its confidence interval has zero width.")
  }
  margin <- qnorm((1 + level) / 2) * error
  new_table(
    estimate = estimate, std_error = error,
    conf_low = max(0, estimate - margin), conf_high = min(1, estimate + margin),
    auc_in_sample = fold_area(scored$score, scored$observed == 1, mean(scored$observed))[1]
  )
}

cv_auc_draws <- function(scored, folds, held_out) {
  repeats <- ncol(folds)
  new_table(
    repetition = rep(seq_len(repeats), each = nrow(scored)), row = rep(scored$row, repeats),
    fold = folds, observed = rep(scored$observed, repeats),
    score = t(held_out[, seq_len(nrow(scored)), drop = FALSE])
  )
}
