# The smooth terms of an additive model: their tables, and checks for likely mistakes.

gam_smooths <- function(fit) {
  table <- summary(fit$native)$s.table %||% matrix(0, 0, 4)
  new_table(
    term = smooth_labels(fit), edf = table[, 1], df = table[, 2], statistic = table[, 3],
    p_value = table[, 4]
  )
}

require_a_smooth <- function(fit) {
  if (!length(fit$native$smooth)) refuse_input("The model has no smooth term.")
}

# A name may stand for all the smooths that `by` makes of a term.
chosen_smooths <- function(fit, names, argument) {
  labels <- smooth_labels(fit)
  unique(unlist(lapply(names, function(name) {
    of_levels <- if (!name %in% labels) which(startsWith(labels, paste0(name, ":")))
    if (length(of_levels)) of_levels else known_terms(name, labels, argument)
  })))
}

gam_k_check <- function(fit, seed, repeats = 400, rows = 5000) {
  require_a_smooth(fit)
  set.seed(seed)
  table <- mgcv::k.check(fit$native, rows, repeats)
  new_table(
    term = smooth_labels(fit), max_edf = table[, 1], edf = table[, 2], k_index = table[, 3],
    p_value = table[, 4]
  )
}

# The row that mgcv calls "para" is of the first coefficient alone, not of the parametric part.
gam_concurvity <- function(fit) {
  require_a_smooth(fit)
  found <- mgcv::concurvity(fit$native)
  new_table(
    term = c(utils::head(names(fit$estimate), 1), smooth_labels(fit)), worst = found["worst", ],
    at_estimate = found["observed", ], estimate = found["estimate", ]
  )
}

# As in plot.gam, on a grid over each smooth's own numeric predictors and levels.
smooth_curves <- function(fit, terms, n, level) {
  require_a_smooth(fit)
  native <- fit$native
  values_of <- function(smooth) native$model[smooth$term]
  sizes <- vapply(native$smooth, function(each) sum(!vapply(values_of(each), is.factor, NA)), 0)
  is_random <- vapply(native$smooth, inherits, NA, "random.effect")
  chosen <- which(sizes %in% 1:2 & !is_random)
  if (length(terms)) chosen <- chosen_smooths(fit, terms, "`terms`")
  if (!length(chosen) || any(sizes[chosen] > 2)) {
    refuse_input(
      "Only a smooth of one or two numeric predictors has a curve. To get a random effect, name ",
      "it in `terms`."
    )
  }
  bind_tables(Map(native$smooth[chosen], smooth_labels(fit)[chosen], f = function(smooth, label) {
    values <- values_of(smooth)
    is_level <- vapply(values, is.factor, NA)
    points <- n %||% if (sum(!is_level) > 1) 40 else 100
    grid <- expand.grid(KEEP.OUT.ATTRS = FALSE, lapply(values, function(each) {
      if (is.factor(each)) sort(unique(each)) else seq(min(each), max(each), length.out = points)
    }))
    rows <- grid
    if (smooth$by != "NA") rows[[smooth$by]] <- if (length(smooth$by.level)) {
      factor(smooth$by.level)
    } else {
      1
    }
    x <- mgcv::PredictMat(smooth, rows)
    own <- smooth$first.para:smooth$last.para
    errors <- delta_errors(x, native$Vp[own, own])
    numbers <- grid[!is_level]
    new_table(
      term = label, level = if (any(is_level)) do.call(paste, c(unname(grid[is_level]), sep = ":")),
      predictor = if (length(numbers)) numbers[[1]],
      other_predictor = if (length(numbers) > 1) numbers[[2]],
      with_limits(c(x %*% coef(native)[own]), errors, qnorm((1 + level) / 2))
    )
  }))
}

# The names and the rows' values of a smooth's numeric predictors, for a plot.
smooth_axes <- function(fit, term) {
  smooth <- fit$native$smooth[[chosen_smooths(fit, term, "`term`")[1]]]
  values <- Filter(Negate(is.factor), fit$native$model[smooth$term])
  names <- gsub("^`|`$", "", unaliased(names(values), fit$own$aliases))
  stats::setNames(lapply(values, as.numeric), names)
}

# ---- Checks. Their messages have aliases, which the caller turns back. ----

require_lone_smooths <- function(formula) {
  terms <- terms(formula, specials = c("s", "te", "ti"))
  rows <- unlist(attr(terms, "specials"))
  if (length(rows) && length(labels(terms))) {
    crossed <- colSums(attr(terms, "factors")[rows, , drop = FALSE]) & attr(terms, "order") > 1
    if (any(crossed)) {
      refuse_formula(
        "A smooth cannot be crossed, as in ", labels(terms)[crossed][1], ". Write ",
        "g + s(x, by = g) for a curve in each group, or te(x, z)."
      )
    }
  }
}

is_basis <- function(spec, ...) inherits(spec, paste0(c(...), ".smooth.spec"))

require_sound_smooth <- function(spec, rows) {
  of_rows <- function(text) eval(str2lang(text), rows, globalenv())
  values <- lapply(spec$term, of_rows)
  is_level <- vapply(values, is.factor, NA)
  if (!is_basis(spec, "re", "fs", "sz")) {
    if (any(is_level) && is.null(spec$margin)) {
      refuse(
        spec$label, " is of labels, which cannot be smoothed. Enter the column as a parametric ",
        'term, or with bs = "re".'
      )
    }
    distinct <- prod(lengths(lapply(values, unique)))
    k <- if (isTRUE(spec$bs.dim > 0)) spec$bs.dim else 10
    if (is_basis(spec, "tp", "ts", "cr", "cs", "cc") && distinct < k) {
      refuse(
        spec$label, " has only ", distinct, " different values, and needs ", k, ". ",
        if (distinct > 2) paste0("Give it k = ", distinct, ", or enter") else "Enter",
        " it as a parametric term."
      )
    }
  } else if (!any(is_level) && repairing()) {
    refuse(
      spec$label, " has no factor, so mgcv would fit one slope and no effect for each group. Make ",
      "the groups' column a Categorical. For R's slope, pass repair=False."
    )
  }
  require_small_smooth(spec, values, if (spec$by != "NA") of_rows(spec$by))
}

# mgcv's matrices are dense, and each curve of a `by` has a smoothing parameter to be searched for.
require_small_smooth <- function(spec, values, by) {
  n_levels <- function(each) if (is.factor(each)) length(unique(each)) else 1
  if (n_levels(by) > 100) {
    refuse(
      spec$label, " by ", spec$by, " would be ", n_levels(by), " curves, and the limit is 100. ",
      "Merge rare levels, or for the curves of many subjects use bs = \"fs\"."
    )
  }
  is_level <- vapply(values, is.factor, NA)
  basis_size <- function(each) {
    if (is_basis(each, "re")) 1 else if (all(each$bs.dim > 0)) prod(each$bs.dim) else 10
  }
  sizes <- c(vapply(spec$margin %||% list(spec), basis_size, 0), vapply(values, n_levels, 0))
  if (prod(sizes, n_levels(by)) > 3000 && (any(is_level) || is.factor(by))) {
    refuse(
      spec$label, " would have over 3,000 coefficients for its groups, which is the limit. Use a ",
      "smaller `k`, or lmer() with ns(x, 4)."
    )
  }
}

doubt_smooth <- function(spec, fit) {
  frame <- fit$native$model
  if (spec$by != "NA") doubt_by(spec, frame[[spec$by]], fit)
  spreads <- vapply(Filter(is.numeric, frame[spec$term]), sd, 0)
  if (is_basis(spec, "tp", "ts", "ds", "gp") && max(spreads) > 2 * min(spreads)) {
    doubt(
      "smooth", spec$label, " smooths its predictors equally, so it depends on their units. Their ",
      "standard deviations differ by a factor of ", signif(max(spreads) / min(spreads), 2), ". ",
      "Unless they share a unit, use te()."
    )
  }
  for (margin in spec$margin %||% list(spec)) {
    values <- sort(unique(frame[[margin$term[1]]]))
    has_ends <- margin$term[1] %in% fit$own$aliases[names(fit$call$knots)[-1]]
    if (is_basis(margin, "cc", "cp") && !has_ends && sd(diff(values)) < 1e-8 * diff(values)[1]) {
      ends <- range(values) + c(-1, 1) * diff(values)[1] / 2
      doubt(
        "smooth", spec$label, " makes ", min(values), " and ", max(values), " one point of the ",
        "cycle. If they are neighbours, as January and December are, give `knots` the ends [",
        toString(signif(ends, 7)), "] for ", margin$term[1], "."
      )
    }
  }
}

doubt_by <- function(spec, by, fit) {
  others <- Filter(function(other) other$by == "NA", fit$own$specs)
  grouping <- Filter(function(other) is_basis(other, "re", "fs", "sz"), others)
  with_means <- c(labels(fit$native$pterms), unlist(lapply(grouping, `[[`, "term")))
  term <- paste0(spec$label, " by ", spec$by)
  if (is.factor(by) && !spec$by %in% with_means && !is_basis(spec, "re")) {
    doubt(
      "smooth", "Each curve of ", term, " is centred, so all the groups are forced to have the ",
      "same mean. Add the term ", spec$by, "."
    )
  }
  if (is.ordered(by) && !list(spec$term) %in% lapply(others, `[[`, "term")) {
    doubt(
      "smooth", "In ", term, " the first of the ordered levels has no curve. Add ", spec$label,
      ", or make the Categorical unordered."
    )
  }
  if (is.numeric(by) && is_whole(by) && length(unique(by)) <= 10 && !all(by %in% 0:1)) {
    doubt(
      "smooth", term, " is one curve multiplied by that numeric column. If its values are codes ",
      "of groups, make it a Categorical."
    )
  }
}

# The permutations are drawn only where the index is low. Among few values it shows the rows' order.
doubt_small_bases <- function(fit) {
  native <- fit$native
  has_room <- vapply(native$smooth, FUN.VALUE = NA, function(smooth) {
    distinct <- vapply(native$model[smooth$term], function(values) length(unique(values)), 0)
    prod(distinct) >= 2 * (smooth$last.para - smooth$first.para + 2)
  })
  is_low <- function(found) has_room & found$k_index < 0.85
  if (any(has_room) && any(is_low(gam_k_check(fit, 42, 1, 2000)), na.rm = TRUE)) {
    found <- gam_k_check(fit, 42)
    low <- which(is_low(found) & found$p_value < 0.01)
    if (length(low)) {
      doubt(
        "smooth", "The residuals still have a pattern along ", quoted(found$term[low]),
        " (k-index ", signif(min(found$k_index[low]), 2), "), so the basis may be too small. ",
        "Double `k`; if the fit does not change, the rows are correlated or a term is missing."
      )
    }
  }
}

# What separates the outcome in a glm of the parametric terms does so with the smooths too.
# mgcv may take such a term for an aliased one, and set it to zero.
doubt_gam_separation <- function(fit, is_deficient) {
  native <- fit$native
  is_binary <- is_binomial(fit$family)
  means <- native$fitted.values
  is_extreme <- is_deficient || any(means < 1e-5 | (is_binary & means > 1 - 1e-5))
  if (!(is_binary || is_count_fit(fit)) || !is_extreme) {
    return(FALSE)
  }
  x <- gam_equations(fit)$location$x
  family <- if (is_binary) binomial() else poisson()
  plain <- suppressWarnings(glm.fit(x, native$y, native$prior.weights, family = family))
  diverging <- glm_diverging(plain, x)
  if (is_binary && all(abs(native$y - means) < 1e-4)) diverging[] <- TRUE
  warn_separation(colnames(x), diverging)
  any(diverging)
}
