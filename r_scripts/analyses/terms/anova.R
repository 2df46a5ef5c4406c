# What the models' tests of terms and of nested fits share.

# The first of these columns that an R anova table has.
anova_column <- function(table, ...) {
  found <- intersect(c(...), names(table))
  if (length(found)) table[[found[1]]]
}

anova_p_value <- function(table) {
  anova_column(table, "Pr(>F)", "Pr(>Chi)", "Pr(>Chisq)") %||% NA_real_
}

term_table <- function(table) {
  sum_sq <- anova_column(table, "Sum Sq")
  new_table(
    term = rownames(table),
    sum_sq = sum_sq,
    mean_sq = if (!is.null(sum_sq)) sum_sq / table$Df,
    df = as.integer(table$Df),
    statistic = anova_column(table, "F value", "F values", "F", "LR Chisq", "Chisq"),
    p_value = anova_p_value(table)
  )
}

require_every_coefficient <- function(aliased) {
  if (length(aliased)) {
    refuse(
      "This test needs every coefficient, and these are not estimable: ", quoted(aliased),
      ". Leave their terms out, or use type 1 or 2 with the model's own standard errors."
    )
  }
}

with_sum_contrasts <- function(fit) {
  contrasts <- summing_to_zero(fit$contrasts)
  if (identical(contrasts, fit$contrasts)) {
    return(fit)
  }
  with_refit_noted(refit(fit, contrasts = contrasts))
}

uncentred_factors <- function(contrasts) {
  centred <- function(coding) {
    if (is.character(coding)) {
      coding %in% c("contr.sum", "contr.helmert", "contr.poly")
    } else {
      all(abs(colSums(coding)) < 1e-10)
    }
  }
  names(Filter(Negate(centred), contrasts))
}

# Under treatment contrasts a type III test of a main effect is its test at the reference level.
summing_to_zero <- function(contrasts) {
  changed <- uncentred_factors(contrasts)
  if (!length(changed) || !repairing()) {
    return(contrasts)
  }
  warn_repair(
    "type-3-contrasts",
    "Type III tests need contrasts that sum to zero, so the model was refitted with contr.sum ",
    "for ", quoted(changed), "."
  )
  contrasts[changed] <- "contr.sum"
  contrasts
}

refuse_not_nested <- function(names) {
  refuse_input(
    quoted(names[1]), " is not a smaller special case of ", quoted(names[2]), ", so there is no ",
    "test between them. Compare them with aic_table()."
  )
}

# The order of nested fits by their `sizes`. `is_within(inner, outer)` takes two positions.
nesting_order <- function(sizes, names, is_within) {
  sorted <- order(sizes)
  for (i in seq_along(sorted)[-1]) {
    pair <- sorted[i - 1:0]
    if (!diff(sizes[pair]) || !is_within(pair[1], pair[2])) refuse_not_nested(names[pair])
  }
  sorted
}

# The interactions that contain term i.
containing_terms <- function(terms, i) {
  has <- attr(terms, "factors") > 0
  setdiff(which(colSums(has[has[, i], , drop = FALSE]) == sum(has[, i])), i)
}

may_be_dropped <- function(terms, i) i > 0 && !length(containing_terms(terms, i))

require_a_term <- function(fit) {
  if (!length(term_labels(fit))) refuse_input("The model has no term to test.")
}

# The hypothesis under which the design `outer` stays within the columns of `inner`.
reduction <- function(inner, outer, names) {
  allowed <- qr(qr.coef(qr(outer$x, tol = 0), inner$x))
  if (!spans(outer$x, inner$x) || allowed$rank == ncol(outer$x)) refuse_not_nested(names)
  if (!identical(inner$offset, outer$offset)) refuse_input("Both fits must have the same offset.")
  t(qr.Q(allowed, complete = TRUE)[, seq_len(ncol(outer$x)) > allowed$rank])
}
