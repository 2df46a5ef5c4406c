# The numeric problem behind a penalized fit: glmnet and gglasso take a matrix, not a formula.

# The list has the frame with its codings, and the matrix `x` without its intercept; `group`
# numbers each column's term.
penalized_design <- function(frame, family, contrasts = NULL, unpenalized = NULL) {
  terms <- attr(frame, "terms")
  x <- model.matrix(terms, frame, contrasts)
  group <- attr(x, "assign")[-1]
  list(
    terms = terms, frame = frame,
    contrasts = attr(x, "contrasts"), family = family, x = x[, -1, drop = FALSE],
    y = if (family == "multinomial") factor(frame[[1]]) else as.numeric(frame[[1]]),
    weights = model.weights(frame), offset = model.offset(frame),
    group = group, penalized = !labels(terms)[group] %in% unpenalized
  )
}

# R's labels of the terms that a user's `names` stand for.
labels_named <- function(names, terms) {
  labels(terms)[stats::na.omit(match_terms(names, labels(terms)))]
}

checked_design <- function(design, unpenalized = NULL, lenient = FALSE) {
  x <- design$x
  if (!attr(design$terms, "intercept")) {
    refuse_formula("A penalized fit always has an intercept; take `0 +` or `- 1` out.")
  }
  # An error of R's makes the caller look for its cause in the data, and name it.
  stopifnot(nrow(x) > 0, is.finite(sum(x, design$offset)), is.finite(design$y))
  if (ncol(x) < 2) {
    refuse_formula(
      "A penalized fit needs at least two predictor columns, but the formula gives ",
      if (ncol(x)) paste("only", quoted(colnames(x))) else "none",
      ". Add predictors, or use lm or glm."
    )
  }
  if (is.null(Find(function(j) any(x[, j] != x[1, j]), seq_len(ncol(x))))) {
    refuse("Every predictor is constant in the ", nrow(x), " complete rows. Use ones that vary.")
  }
  require_varying_outcome(design$frame, design$y, offset = 0)
  check_penalized_outcome(design$y, names(design$frame)[1], design$family)
  check_unpenalized(labels(design$terms), unpenalized, lenient)
  with_solver_basis(design)
}

check_penalized_outcome <- function(y, name, family) {
  if (family == "poisson" && any(y < 0)) {
    refuse(
      "The outcome ", quoted(name), " has the value ", min(y), ", but a count cannot be negative. ",
      'Correct it, or use family="gaussian".'
    )
  }
  if (family == "poisson" && any(y != round(y))) {
    warn(
      "The outcome ", quoted(name), " has fractions, but a Poisson outcome is a count. For a ",
      "rate, use the counts and an offset."
    )
  }
  if (family == "binomial" && !all(y %in% 0:1)) {
    refuse(
      "The outcome ", quoted(name), " has proportions, but folds and half-samples are drawn ",
      "from single cases. Give a row of 0 or 1 for each case."
    )
  }
}

# An update is `lenient`: it may have dropped some of the terms.
check_unpenalized <- function(labels, names, lenient) {
  at <- if (lenient) match_terms(names, labels) else known_terms(names, labels, "`unpenalized`")
  if (all(seq_along(labels) %in% at)) {
    refuse_input("`unpenalized` names every term, so nothing is penalized. Use lm or glm.")
  }
}

# Coordinate descent crawls along nearly collinear columns, such as a year and its square, and
# stops short. Unpenalized ones can be exchanged for uncorrelated ones without changing the model.
with_solver_basis <- function(design) {
  free <- scale(design$x[, !design$penalized, drop = FALSE])
  if (!repairing() || ncol(free) < 2 || anyNA(free)) {
    return(design)
  }
  decomposition <- qr(free / sqrt(nrow(free) - 1))
  if (decomposition$rank == ncol(free) && min(svd(qr.R(decomposition))$d)^2 < 1e-3) {
    warn_repair(
      "collinear-unpenalized", "the unpenalized predictors are so nearly collinear that R's ",
      "solver would stop short of the optimum, so it was given uncorrelated ones that define the ",
      "same model."
    )
    design$basis <- orthogonal_basis(free) / attr(free, "scaled:scale")
  }
  design
}

solver_columns <- function(design, x = design$x) {
  if (!is.null(design[["basis"]])) x[, !design$penalized] <- x[, !design$penalized] %*% design$basis
  x
}

# The coefficients of the solver's columns, as those of the design's own.
own_slopes <- function(design, slopes) {
  if (!is.null(design[["basis"]])) {
    slopes[!design$penalized, ] <- design$basis %*% slopes[!design$penalized, ]
  }
  slopes
}

constant_columns <- function(x) {
  colnames(x)[vapply(seq_len(ncol(x)), function(j) all(x[, j] == x[1, j]), NA)]
}

design_weights <- function(design) design$weights %||% rep(1, length(design$y))

has_classes <- function(design) design$family %in% c("binomial", "multinomial")

# The folds that cv.glmnet would draw, or with `stratify` the same number of each class in each.
dealt_folds <- function(y, nfolds, stratify) {
  folds <- sample(rep(seq_len(nfolds), length.out = length(y)))
  if (stratify) folds[order(y, sample.int(length(y)))] <- rep_len(seq_len(nfolds), length(y))
  folds
}

# The design with its `foldid`: that of its `fold_column`, or else drawn.
with_folds <- function(design) {
  design$foldid <- if (length(design[["fold_column"]])) given_folds(design) else drawn_folds(design)
  require_trainable(design)
  if (design$measure == "auc" && length(design$y) < 10 * max(design$foldid)) {
    refuse_input('type_measure="auc" needs 10 rows in each fold. Lower `nfolds`.')
  }
  design
}

drawn_folds <- function(design) {
  n <- length(design$y)
  if (n < max(design$nfolds, 4)) {
    refuse(
      "There are ", n, " complete rows for ", design$nfolds, " folds. Cross-validation needs a ",
      "row for each fold and at least 4; lower `nfolds` or add rows."
    )
  }
  sizes <- if (has_classes(design)) table(design$y) else n
  if (min(sizes) < design$nfolds) {
    refuse(
      "The class ", quoted((design[["labels"]] %||% names(sizes))[which.min(sizes)]), " has ",
      min(sizes), " rows, fewer than the ", design$nfolds, " folds. Lower `nfolds` (to 3 at the ",
      "least), or merge or drop the class."
    )
  }
  dealt_folds(design$y, design$nfolds, design$stratify)
}

given_folds <- function(design) {
  values <- design$fold_column[used_rows(design)]
  if (anyNA(values)) {
    refuse("The `foldid` column is missing in ", sum(is.na(values)), " of the rows that are used.")
  }
  folds <- match(values, sort(unique(values)))
  if (max(folds) < 3) refuse("The `foldid` column has ", max(folds), " values; it needs 3 or more.")
  folds
}

require_trainable <- function(design) {
  for (fold in seq_len(max(design$foldid))) {
    left <- design$y[design$foldid != fold]
    thin <- has_classes(design) && min(table(factor(left, unique(design$y)))) < 2
    if (thin || all(left == left[1])) {
      refuse(
        "Without fold ", fold, " the outcome is constant, or has a class of fewer than two rows, ",
        "so no model can be fitted there. Use other folds",
        if (has_classes(design)) ", such as those of stratify=True", "."
      )
    }
  }
}
