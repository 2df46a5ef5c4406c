# Variance inflation factors, through car::vif.

vif_table <- function(fit, center) {
  require_separable_terms(fit)
  if (center) fit <- with_centred_parents(fit)
  # One number a term if each has one coefficient, else a matrix.
  found <- cbind(car::vif(fit), 1)
  terms <- labels(terms(fit))
  per_df <- found[, 1]^(1 / found[, 2])
  hopeless <- !is.finite(per_df) | per_df > 1e6
  if (any(hopeless)) {
    note(
      "The other terms determine ", quoted(terms[hopeless]), " to one part in a million, so the ",
      "size of such a VIF is not assessable. Leave a term out."
    )
  }
  grade <- c("low", "moderate", "high")[findInterval(per_df, c(5, 10)) + 1]
  new_table(
    term = terms,
    vif = found[, 1],
    df = as.integer(found[, 2]),
    tolerance = 1 / found[, 1],
    vif_per_df = per_df,
    se_inflation = sqrt(per_df),
    collinearity = ifelse(hopeless, "not assessable", grade)
  )
}

require_separable_terms <- function(fit) {
  terms <- labels(terms(fit))
  if (length(terms) < 2) {
    refuse(
      "A VIF compares a term with the others, and this model has ",
      if (length(terms)) paste("only", quoted(terms)) else "none", ". It needs at least two terms.",
      kind = "input"
    )
  }
  aliased <- names(which(is.na(coef(fit))))
  if (length(aliased)) {
    refuse(
      "These are aliased, being linear combinations of earlier terms, so their VIF is infinite: ",
      quoted(aliased), ". Leave their terms out."
    )
  }
  variances <- diag(vcov(fit))
  if (!all(is.finite(variances) & variances > 0)) {
    refuse("The model fits its rows exactly, so it has no variances to inflate. Use fewer terms.")
  }
}

# The same model, with each numeric variable of an interaction centred on the fit's rows.
with_centred_parents <- function(fit) {
  frame <- model.frame(fit)
  before <- model.matrix(attr(frame, "terms"), frame)
  terms <- attr(frame, "terms")
  products <- attr(terms, "factors")[, attr(terms, "order") > 1, drop = FALSE]
  parents <- Filter(function(i) !is_categorical(frame[[i]]), which(rowSums(products) > 0))
  predvars <- attr(terms, "predvars")
  centred <- integer()
  for (i in parents) {
    means <- apply(as.matrix(unclass(frame[[i]])), 2, weighted.mean, case_weights(fit))
    tried <- frame
    tried[[i]] <- z_score(frame[[i]], means, FALSE)
    if (spans(before, model.matrix(terms, tried))) {
      predvars[[i + 1]] <- call("z_score", predvars[[i + 1]], means, FALSE)
      centred <- c(centred, i)
    }
  }
  if (length(centred) < length(parents)) {
    note(
      quoted(names(frame)[setdiff(parents, centred)]), " was not centred: that would change a ",
      "model that lacks a term below its interaction."
    )
  }
  if (!length(centred)) {
    return(fit)
  }
  note(
    "VIFs were computed after centring ", quoted(names(frame)[centred]), ", since a product ",
    "follows its uncentred parents. Pass center=False for R's raw answer."
  )
  attr(terms, "predvars") <- predvars
  refit(fit, formula = terms)
}
