# What a mixed model's formulas make of the data, whichever package then fits it.
#
# A design has `equations` by part, and `blocks`: sets of random effects that may correlate, each of
# one `part` and one grouping. Both have their `x`, and a fit's `terms`, `frame` and codings.

mixed_design <- function(call) {
  data <- as_called(call$data)
  given <- list(location = call$formula, zero = call$ziformula, dispersion = call$dispformula)
  sides <- lapply(Filter(length, given), function(formula) formula[[length(formula)]])
  formula_of <- function(side) as.formula(call("~", call$formula[[2]], side), globalenv())
  whole <- reformulas::subbars(formula_of(Reduce(function(a, b) call("+", a, b), sides)))
  frame <- frame_of_call(call, whole)
  weights <- weights_with_trials(frame)
  counted_by <- if (!isTRUE(model$own$drops_zero_weights)) "R"
  is_dropping <- any(weights == 0) && (repairing() || is.null(counted_by))
  rows <- rows_that_count(frame, if (is_dropping) weights else TRUE, counted_by)
  if (length(rows) < nrow(data)) call$subset <- rows
  equations <- lapply(sides, function(side) {
    mixed_equation(without_bars(formula_of(side)), call, eval(call$contrasts))
  })
  require_varying_outcome(equations$location$frame)
  blocks <- lapply(names(sides), function(part) {
    lapply(bars_of(formula_of(sides[[part]])), function(found) {
      bar <- found[[1]]
      keys <- lapply(data[all.vars(bar[[3]])], function(values) quick_factor(values[rows]))
      by <- interaction(keys, drop = TRUE, sep = ":", lex.order = TRUE)
      grouping <- list(part = part, group = deparse1(bar[[3]]), keys = names(keys), by = by)
      split_block(c(random_equation(formula_of(bar[[2]]), call), grouping), found[[2]])
    })
  })
  blocks <- unlist(unlist(blocks, FALSE), FALSE)
  require_sound_blocks(blocks)
  if (length(call$nAGQ) && sum(vapply(blocks, function(block) ncol(block$x), 0)) > 1) {
    refuse_input(
      "Adaptive quadrature needs a single random effect, as in (1 | g). Leave `nagq` out."
    )
  }
  list(equations = equations, blocks = blocks, subset = if (is_dropping) rows)
}

# Of a whole formula such as log(y) ~ (1 | g), nobars() leaves only the outcome.
without_bars <- function(formula) `[[<-`(formula, 3, reformulas::nobars(formula[[3]]))

quick_factor <- function(values) factor(unique(values))[match(values, unique(values))]

mixed_equation <- function(formula, call, contrasts = NULL) {
  frame <- frame_of_call(call, formula, drop.unused.levels = TRUE, na.action = na.pass)
  terms <- attr(frame, "terms")
  found <- new_equation(terms, frame, contrasts)
  list(
    terms = terms, frame = frame, x = found$x, offset = found$offset,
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

# Each random-effects term, with a/b spelled out, and whether its columns are uncorrelated. lme4
# splits `||` by terms, and so leaves a factor's levels correlated.
bars_of <- function(formula) {
  terms <- terms(formula)
  variables <- as.list(attr(terms, "variables"))[-1]
  is_bar <- function(variable) is.call(variable) && deparse(variable[[1]]) %in% c("|", "||")
  found <- lapply(which(vapply(variables, is_bar, NA)), function(at) {
    bar <- variables[[at]]
    orders <- attr(terms, "order")[if (length(labels(terms))) attr(terms, "factors")[at, ] > 0]
    if (!identical(orders, 1L) || any(c("|", "||", "offset") %in% all.names(bar[[2]]))) {
      refuse_formula("Add (", deparse1(bar), ") as a term by itself, with one `|` and no offset.")
    }
    is_parted <- bar[[1]] == "||" && (repairing() || model$own$double_bar != "by term")
    if (is_parted) bar[[1]] <- quote(`|`)
    lapply(reformulas::findbars(call("~", call("(", bar))), list, is_parted)
  })
  unlist(found, FALSE)
}

split_block <- function(block, by_column) {
  if (!ncol(block$x)) {
    refuse_formula("The random-effects term for ", quoted(block$group), " has no effect in it.")
  }
  if (!by_column) {
    return(list(block))
  }
  block$is_parted <- TRUE
  lapply(colnames(block$x), function(name) `[[<-`(block, "x", block$x[, name, drop = FALSE]))
}

# Why the package would make other random effects of the formula than the design has.
recasting_notes <- function(blocks) {
  is_left_correlated <- function(block) {
    is_wide <- length(block$contrasts) > 0 || any(vapply(block$frame[-1], NCOL, 0) > 1)
    isTRUE(block$is_parted) && is_wide && model$own$double_bar == "by term"
  }
  c(
    if (any(vapply(blocks, is_left_correlated, NA))) {
      repair_note(
        "uncorrelated-effects", "lme4 splits `||` term by term, and leaves the random effects of ",
        "a factor's levels correlated. Here they are uncorrelated, and each column of the ",
        "factor's coding has its own variance."
      )
    },
    if (any(vapply(blocks, function(block) isTRUE(block$is_recoded), NA))) {
      repair_note(
        "random-contrasts", "R applies `contrasts` to the fixed effects alone. Here the random ",
        "effects have the same coding."
      )
    }
  )
}

is_beyond_package <- function(block) isTRUE(block$is_parted) && model$own$double_bar == "not at all"

# The optimizers search every variance and correlation at once, and so slow down steeply.
require_few_variances <- function(blocks) {
  widths <- vapply(blocks, function(block) ncol(block$x), 0)
  count <- sum(widths * (widths + 1) / 2)
  if (count > 120) {
    widest <- blocks[[which.max(widths)]]
    refuse(
      "The random effects have ", count, " variances and correlations, and the limit is 120. For ",
      "a factor f with many levels, write (1 | ", widest$group, "/f) in place of (f | ",
      widest$group, "). If f is meant to be numeric, convert it to numbers."
    )
  }
}

require_sound_blocks <- function(blocks) {
  require_few_variances(blocks)
  for (block in blocks) {
    size <- nlevels(block$by)
    if (size < (model$own$fewest_groups %||% 2)) {
      refuse(
        quoted(block$group), " has too few groups for a variance: ", size, ". Make it a fixed ",
        "effect, or leave it out."
      )
    }
    if (isTRUE(model$own$is_linear) && size * ncol(block$x) >= nrow(block$x)) {
      refuse(
        quoted(block$group), " has ", size * ncol(block$x), " random effects for ", nrow(block$x),
        " rows, so they cannot be distinguished from the residuals. Leave out a random slope, or ",
        "the whole term."
      )
    }
    require_estimable(block$x, paste("the random effects of", quoted(block$group)), FALSE)
  }
  effects <- lapply(blocks, function(b) lapply(colnames(b$x), list, b$part, partition(b$by)))
  twice <- rep(blocks, lengths(effects))[duplicated(unlist(effects, FALSE))]
  for (block in twice) {
    refuse_formula(
      "Two terms give the groups of ", quoted(block$group), " the same effect, whose variance ",
      "cannot be divided between them. A term such as (x | g) already has a random intercept."
    )
  }
}

is_ill_scaled <- function(each) !all(standardizing_basis(each$x) %in% 0:1)

# The `call` for the design's working columns, and the `bases` of its equations and then its blocks.
mixed_working_columns <- function(call, design, basis_of = unscaled_basis) {
  groups <- lapply(design$blocks, `[[`, "by")
  names(groups) <- sprintf("group%d", seq_along(groups))
  arguments <- c(location = "formula", zero = "ziformula", dispersion = "dispformula")
  with_bars <- function(call, sides) {
    bars <- sprintf("(%s | %s)", sides[-seq_along(design$equations)], names(groups))
    for (part in names(design$equations)) {
      side <- c(sides[[part]], bars[vapply(design$blocks, `[[`, "", "part") == part])
      call[[arguments[[part]]]] <- reformulate(side, if (part == "location") "y", env = globalenv())
    }
    call
  }
  columns <- lapply(c(design$equations, design$blocks), `[`, c("x", "offset"))
  on_working_columns(call, design$equations$location$frame, columns, basis_of, groups, with_bars)
}
