# Coefficient tables, for any model with estimates and standard errors.

# Tests and limits from t with `df` degrees of freedom; Inf gives the normal ones.
wald_table <- function(estimate, std_error, level, df = Inf, interval_df = df) {
  statistic <- estimate / std_error
  margin <- std_error * if (interval_df > 0) qt((1 + level) / 2, interval_df) else NaN
  new_table(
    term = as.character(names(estimate)),
    estimate = estimate,
    std_error = std_error,
    statistic = statistic,
    p_value = if (df > 0) 2 * pt(-abs(statistic), df) else statistic * NaN,
    conf_low = estimate - margin,
    conf_high = estimate + margin
  )
}

# R leaves aliased terms out of summaries and covariances; tables keep their rows.
with_aliased <- function(values, estimate) {
  estimate[!is.na(estimate)] <- values
  estimate
}

# The standard error and the test stay on the scale of the linear predictor.
exponentiated <- function(table) {
  for (column in c("estimate", "conf_low", "conf_high")) table[[column]] <- exp(table[[column]])
  table
}

z_score <- function(values, center, spread) {
  scale(unclass(values), center, spread)
}

# The fit on z-scores of its numeric variables (and its outcome, if asked), under the same names.
standardized_fit <- function(fit, outcome = FALSE) {
  frame <- model.frame(fit)
  terms <- standardized_terms(frame, outcome, center = TRUE)
  data <- eval(stats::getCall(fit)$data, globalenv())
  scaled <- model.frame(terms, data, na.action = na.pass)[used_rows(fit), , drop = FALSE]
  before <- model.matrix(attr(frame, "terms"), frame)
  after <- model.matrix(terms, droplevels(scaled))
  if (!spans(before, cbind(1, after))) {
    note_not_centred()
    terms <- standardized_terms(frame, outcome, center = FALSE)
  }
  refit(fit, formula = terms)
}

note_not_centred <- function() {
  note(
    "The variables were scaled but not centred: centring would change a model that lacks ",
    "its intercept or a term below an interaction."
  )
}

# model.frame() computes each variable from "predvars" and names it after the formula.
standardized_terms <- function(frame, outcome, center) {
  terms <- attr(frame, "terms")
  predvars <- attr(terms, "predvars")
  frame <- frame[frame_weights(frame) > 0, , drop = FALSE]
  numeric <- names(Filter(Negate(is_categorical), predictors_of(frame)))
  for (i in match(numeric, names(frame))) {
    values <- as.matrix(unclass(frame[[i]]))
    spread <- apply(values, 2, sd)
    spread[spread == 0] <- 1
    predvars[[i + 1]] <- call("z_score", predvars[[i + 1]], center * colMeans(values), spread)
  }
  if (outcome) {
    y <- as.numeric(frame[[1]])
    predvars[[2]] <- bquote((as.numeric(.(predvars[[2]])) - .(center * mean(y))) / .(sd(y)))
    for (i in attr(terms, "offset")) predvars[[i + 1]] <- call("/", predvars[[i + 1]], sd(y))
  }
  attr(terms, "predvars") <- predvars
  terms
}

# Whether every column of `inner` is a linear combination of those of `outer`.
spans <- function(outer, inner) {
  left <- qr.resid(qr(outer, tol = 1e-10), inner)
  # Against the spread, so that a column far from zero is not taken for the intercept.
  spread <- sqrt(colSums(scale(inner, scale = FALSE)^2))
  all(sqrt(colSums(left^2)) <= 1e-7 * spread + 1e-11 * sqrt(colSums(inner^2)))
}
