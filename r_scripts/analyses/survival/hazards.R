# The test of proportional hazards, through survival::cox.zph.

# cox.zph inverts the information in the columns' own units, and fails on an income or a timestamp.
# It is then given z-scores, which have the same tests.
cox_hazards <- function(fit, transform, terms = TRUE) {
  require_a_term(fit)
  if (transform == "log" && any(stop_times(fit$y) <= 0)) {
    refuse_input('Some times are zero, which has no logarithm. Use transform="km".')
  }
  known <- c(TRUE, !is.na(coef(fit)))
  term <- labels(fit$terms)[attr(fit$x, "assign")[known]]
  if (!terms) term <- colnames(fit$x)[known][-1]
  tested <- function(native) {
    native$assign <- split(seq_along(term), factor(term, unique(term)))
    survival::cox.zph(native, transform)
  }
  raw <- if (all(known)) attempted(tested(fit$native))
  if (all(known) && is.null(raw$error)) {
    return(as_attempted(raw))
  }
  x <- slope_matrix(fit$x[, known, drop = FALSE])
  fit$x <- cbind("(Intercept)" = 1, scale(x))
  even <- attempted(tested(model$solved(design_of(fit))$native))
  if (length(even$error)) refuse("cox.zph ", even$failure, ". The events are too few for it.")
  is_single <- table(factor(term, unique(term))) == 1
  unit <- ifelse(is_single, apply(x, 2, sd)[!duplicated(term)], 1)
  even$value$y <- sweep(even$value$y, 2, unit, "/")
  even$value$var <- even$value$var / tcrossprod(unit)
  even$value
}

hazards_table <- function(tested) {
  table <- tested$table
  new_table(
    term = rownames(table), statistic = table[, "chisq"], df = as.integer(table[, "df"]),
    p_value = table[, "p"]
  )
}

# What plot.cox.zph draws for one coefficient.
schoenfeld_points <- function(fit, transform, term) {
  tested <- model$hazards(fit, transform, terms = FALSE)
  at <- match(term, colnames(tested$y))
  if (length(unique(tested$x)) < 5) refuse("There are too few event times to smooth.")
  smooth <- plot(tested[at], plot = FALSE)
  along <- if (transform == "log") log(smooth$x) else smooth$x
  list(
    x = tested$x, time = tested$time, residual = unname(tested$y[, at]),
    smooth = new_table(
      x = along, estimate = smooth$y[, 1], conf_low = pmin(smooth$y[, 2], smooth$y[, 3]),
      conf_high = pmax(smooth$y[, 2], smooth$y[, 3])
    )
  )
}
