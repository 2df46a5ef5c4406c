# What a mixed model's formulas make of the data, whichever package then fits it.
#
# A design has `equations` by part, and `blocks`: sets of random effects that may correlate, each of
# one `part` and one grouping. Both keep their `terms`, `model` and `x` as an lm does.

mixed_design <- function(call) {
  data <- as_called(call$data)
  given <- list(location = call$formula, zero = call$ziformula, dispersion = call$dispformula)
  sides <- lapply(Filter(length, given), function(formula) formula[[length(formula)]])
  formula_of <- function(side) as.formula(call("~", call$formula[[2]], side), globalenv())
  whole <- reformulas::subbars(formula_of(Reduce(function(a, b) call("+", a, b), sides)))
  frame <- frame_of_call(call, whole)
  trials <- if (NCOL(frame[[1]]) == 2) rowSums(frame[[1]]) else 1
  weights <- frame_weights(frame) * trials
  is_dropping <- any(weights == 0) && (repairing() || isTRUE(model$drops_zero_weights))
  rows <- if (is_dropping) {
    rows_that_count(frame, weights, if (!isTRUE(model$drops_zero_weights)) "R")
  } else {
    as.integer(attr(frame, "row.names"))
  }
  if (length(rows) < nrow(data)) call$subset <- rows
  equations <- lapply(sides, function(side) {
    mixed_equation(reformulas::nobars(formula_of(side)), call, eval(call$contrasts))
  })
  require_varying_outcome(equations$location$model)
  blocks <- lapply(names(sides), function(part) {
    lapply(bars_of(formula_of(sides[[part]])), function(found) {
      bar <- found[[1]]
      keys <- lapply(data[all.vars(bar[[3]])], function(values) quick_factor(values[rows]))
      by <- interaction(keys, drop = TRUE, sep = ":", lex.order = TRUE)
      grouping <- list(part = part, group = deparse1(bar[[3]]), keys = names(keys), by = by)
      parted(c(random_equation(formula_of(bar[[2]]), call), grouping), found[[2]])
    })
  })
  blocks <- unlist(unlist(blocks, FALSE), FALSE)
  require_sound_blocks(blocks)
  if (length(call$nAGQ) && sum(vapply(blocks, function(block) ncol(block$x), 0)) > 1) {
    refuse_input("Quadrature needs a single random effect, as in (1 | g). Leave `nagq` out.")
  }
  list(equations = equations, blocks = blocks, subset = if (is_dropping) rows)
}

quick_factor <- function(values) factor(unique(values))[match(values, unique(values))]

mixed_equation <- function(formula, call, contrasts = NULL) {
  frame <- frame_of_call(call, formula, drop.unused.levels = TRUE, na.action = na.pass)
  terms <- attr(frame, "terms")
  found <- new_equation(terms, frame, contrasts)
  list(
    terms = terms, model = frame, x = found$x, offset = found$offset,
    contrasts = attr(found$x, "contrasts"), xlevels = .getXlevels(terms, frame)
  )
}

# The packages apply `contrasts` to the fixed terms alone.
random_equation <- function(formula, call) {
  own <- mixed_equation(formula, call)
  if (!repairing() || is.null(call$contrasts)) {
    return(own)
  }
  coded <- mixed_equation(formula, call, eval(call$contrasts))
  c(coded, is_recoded = !identical(colnames(coded$x), colnames(own$x)) || any(coded$x != own$x))
}

# Each bar, with a/b spelled out, and whether to part its columns.
# lme4 parts `||` by terms, and so leaves a factor's levels correlated.
bars_of <- function(formula) {
  terms <- terms(formula)
  variables <- as.list(attr(terms, "variables"))[-1]
  is_bar <- function(variable) is.call(variable) && deparse(variable[[1]]) %in% c("|", "||")
  found <- lapply(which(vapply(variables, is_bar, NA)), function(at) {
    bar <- variables[[at]]
    orders <- attr(terms, "order")[if (length(labels(terms))) attr(terms, "factors")[at, ] > 0]
    if (!identical(orders, 1L) || any(c("|", "||", "offset") %in% all.names(bar[[2]]))) {
      refuse_formula("Add (", deparse1(bar), ") as a term by itself, with one bar and no offset.")
    }
    is_parted <- bar[[1]] == "||" && (repairing() || model$double_bar != "by term")
    if (is_parted) bar[[1]] <- quote(`|`)
    lapply(reformulas::findbars(call("~", call("(", bar))), list, is_parted)
  })
  unlist(found, FALSE)
}

parted <- function(block, by_column) {
  if (!ncol(block$x)) refuse_formula("The term for ", quoted(block$group), " has no effect in it.")
  if (!by_column) {
    return(list(block))
  }
  block$is_parted <- TRUE
  lapply(colnames(block$x), function(name) `[[<-`(block, "x", block$x[, name, drop = FALSE]))
}

# Why the package would make other random effects of the formula than the design has.
recasting_notes <- function(blocks) {
  is_left_correlated <- function(block) {
    is_wide <- length(block$contrasts) > 0 || any(vapply(block$model[-1], NCOL, 0) > 1)
    isTRUE(block$is_parted) && is_wide && model$double_bar == "by term"
  }
  c(
    if (any(vapply(blocks, is_left_correlated, NA))) {
      repair_note(
        "uncorrelated-effects",
        "lme4 takes `||` term by term, and leaves the effects of a factor's levels correlated. ",
        "Here each column of the factor's coding has a variance of its own."
      )
    },
    if (any(vapply(blocks, function(block) isTRUE(block$is_recoded), NA))) {
      repair_note(
        "random-contrasts",
        "R applies `contrasts` to the fixed terms alone. Here the random terms have them too."
      )
    }
  )
}

is_beyond_package <- function(block) isTRUE(block$is_parted) && model$double_bar == "not at all"

# The optimizers search every variance and correlation at once, and so slow down steeply.
require_few_variances <- function(blocks) {
  widths <- vapply(blocks, function(block) ncol(block$x), 0)
  count <- sum(widths * (widths + 1) / 2)
  if (count > 120) {
    widest <- blocks[[which.max(widths)]]
    refuse(
      "The random terms have ", count, " variances and correlations, and the limit is 120. For a ",
      "factor f of many levels, write (1 | ", widest$group, "/f) in place of (f | ", widest$group,
      "). If it is meant as a number, convert it."
    )
  }
}

require_sound_blocks <- function(blocks) {
  require_few_variances(blocks)
  for (block in blocks) {
    size <- nlevels(block$by)
    if (size < (model$fewest_groups %||% 2)) {
      refuse(
        quoted(block$group), " has too few groups for a variance: ", size, ". ",
        "Make it a fixed term, or leave it out."
      )
    }
    if (isTRUE(model$has_residual) && size * ncol(block$x) >= nrow(block$x)) {
      refuse(
        quoted(block$group), " has ", size * ncol(block$x), " random effects for ", nrow(block$x),
        " rows, so they cannot be told from the residuals. Leave a slope out, or the term."
      )
    }
    require_estimable(block$x, paste("the random effects of", quoted(block$group)), FALSE)
  }
  effects <- lapply(blocks, function(b) lapply(colnames(b$x), list, b$part, partition(b$by)))
  twice <- rep(blocks, lengths(effects))[duplicated(unlist(effects, FALSE))]
  for (block in twice) {
    refuse_formula(
      "Two terms give the groups of ", quoted(block$group), " the same effect, whose variance ",
      "cannot be divided between them. A term such as (x | g) has an intercept already."
    )
  }
}

note_doubtful_groupings <- function(blocks) {
  for (block in blocks) {
    first <- match(unclass(block$by), unclass(block$by))
    is_flat <- colSums(block$x != block$x[first, , drop = FALSE]) == 0
    flat <- setdiff(colnames(block$x)[is_flat], "(Intercept)")
    if (length(flat) && ncol(block$x) > 1) {
      note(
        quoted(flat), " never varies within a group of ", quoted(block$group), ", so its random ",
        "slope is not identified. Leave it out of the bar."
      )
    }
  }
  blocks <- Filter(function(block) block$part == "location", blocks)
  groupings <- lapply(blocks, function(block) partition(block$by))
  names(groupings) <- vapply(blocks, `[[`, "", "group")
  groupings <- groupings[!duplicated(groupings)]
  sizes <- vapply(groupings, max, 0)
  for (name in names(which(sizes < 5))) {
    note(quoted(name), " has only ", sizes[name], " groups, which say little of a variance.")
  }
  pairs <- if (length(sizes) > 1) utils::combn(names(sort(-sizes)), 2, simplify = FALSE)
  for (pair in pairs) note_reused_labels(groupings[pair], groupings)
}

# Casks a to c in every batch look like a crossing. Only cells of several rows could be groups.
note_reused_labels <- function(pair, groupings) {
  cells <- partition(pair[[1]] + as.numeric(max(pair[[1]])) * pair[[2]])
  is_modelled <- any(vapply(groupings, identical, NA, cells))
  commonest <- max(tabulate(pair[[2]][!duplicated(cells)]))
  if (!is_modelled && length(cells) >= 1.5 * max(cells) && commonest >= 0.9 * max(pair[[1]])) {
    names <- names(pair)
    note(
      "The labels of ", quoted(names[2]), " repeat across the levels of ", quoted(names[1]),
      ", and each is taken for one group throughout. Is one nested in the other? Then write ",
      "(1 | ", names[1], "/", names[2], "), or the reverse."
    )
  }
}

# The matrix that brings the columns of `x` to a usual size and, only if they are nearly collinear
# as a year is with the intercept, makes them orthogonal. Aliased columns get rows of zeros.
evening <- function(x) {
  kept <- is_estimable(x, 1e-7)
  basis <- diag(ncol(x))[, kept, drop = FALSE]
  x <- x[, kept, drop = FALSE]
  size <- sqrt(colMeans(x^2))
  if (ncol(x) > 1 && kappa(crossprod(x) / tcrossprod(size), exact = TRUE) > 150) {
    white <- orthogonal_basis(x)
    return(basis %*% sweep(white, 2, sign(diag(white)), `*`))
  }
  reach <- column_reach(x)
  sweep(basis, 2, ifelse(reach > 0.1 & reach < 20, 1, size), `/`)
}

# The design, with the `basis` that turns each `x` into the columns that the package is given.
with_bases <- function(design, basis_of, rename) {
  based <- function(each, prefix) {
    each$basis <- basis_of(each$x)
    names <- if (rename) sprintf("%s%d", prefix, seq_len(ncol(each$basis))) else colnames(each$x)
    if (identical(colnames(each$x)[1], "(Intercept)")) names[1] <- "(Intercept)"
    dimnames(each$basis) <- list(colnames(each$x), names)
    each
  }
  design$equations <- Map(based, design$equations, names(design$equations))
  design$blocks <- Map(based, design$blocks, sprintf("random%d_", seq_along(design$blocks)))
  design
}

unchanged_basis <- function(x) diag(ncol(x))

is_uneven <- function(each) !all(evening(each$x) %in% 0:1)

# `call`, for the design's columns in place of its formulas.
call_on_design <- function(call, design) {
  frame <- design$equations$location$model
  scope <- new.env(parent = globalenv())
  scope$columns <- list2DF(list(w = frame_weights(frame)))
  scope$columns$y <- unname(unclass(frame)[[1]])
  side_of <- function(each) {
    x <- each$x %*% each$basis
    slopes <- setdiff(colnames(x), "(Intercept)")
    for (name in slopes) scope$columns[[name]] <- x[, name]
    paste(c(ncol(x) - length(slopes), slopes), collapse = " + ")
  }
  sides <- lapply(design$equations, side_of)
  for (part in names(Filter(function(each) length(each$offset), design$equations))) {
    scope$columns[[paste0(part, "_offset")]] <- design$equations[[part]]$offset
    sides[[part]] <- sprintf("%s + offset(%s_offset)", sides[[part]], part)
  }
  for (at in seq_along(design$blocks)) {
    block <- design$blocks[[at]]
    scope$columns[[paste0("group", at)]] <- block$by
    sides[[block$part]] <- sprintf("%s + (%s | group%d)", sides[[block$part]], side_of(block), at)
  }
  arguments <- c(location = "formula", zero = "ziformula", dispersion = "dispformula")
  for (part in names(sides)) {
    text <- paste(if (part == "location") "y", "~", sides[[part]])
    call[[arguments[[part]]]] <- as.formula(text, scope)
  }
  call[intersect(c("subset", "contrasts"), names(call))] <- NULL
  call$data <- scope$columns
  if (!is.null(model.weights(frame))) call$weights <- quote(w)
  call
}
