# Variance inflation factors: through car::vif for lm and glm, and by its formula for the rest.

vif_table <- function(fit, center = NULL, join = FALSE) {
  equations <- model$equations(fit)
  several <- vapply(equations, function(equation) length(labels(equation$terms)) > 1, NA)
  if (!any(several)) {
    terms <- term_labels(fit)
    refuse_input(
      "A VIF compares a term with the others, and this model has ",
      if (length(terms)) paste("only", quoted(terms)) else "none",
      ". It needs at least two terms in an equation."
    )
  }
  tables <- lapply(names(which(several)), function(part) {
    equation <- equations[[part]]
    covariance <- model$inflation(fit, equation, part)
    require_variances(covariance)
    means <- if (isTRUE(center)) parent_means(equation$terms, fit$frame, fit$weights)
    joined <- joined_powers(equation)
    terms <- labels(equation$terms)
    is_power <- joined %in% joined[duplicated(joined)]
    if (join && any(is_power)) {
      attr(equation$x, "assign") <- c(0, joined)[attr(equation$x, "assign") + 1]
      terms <- vapply(split(terms, joined), paste, "", collapse = " + ")
    }
    inflation <- if (isTRUE(attr(covariance, "suits_car")) && !(join && any(is_power))) {
      car::vif((if (length(means)) centred_fit(fit, means) else fit)$native)
    } else {
      centred <- model$equations(fit, centred_frame(fit$frame, means))[[part]]$x
      generalized_vif(covariance, equation$x, centred)
    }
    df <- tabulate(attr(equation$x, "assign"), length(terms))
    rows <- vif_rows(if (length(equations) > 1) part, terms, df, as.matrix(inflation)[, 1])
    warn_hopeless_terms(rows$term[rows$collinearity == "not assessable"])
    if (!join) rows$collinearity[is_power & rows$collinearity != "low"] <- "own powers"
    if (is.null(center)) warn_uncentred_products(rows, equation$terms, fit$frame)
    rows
  })
  do.call(rbind, tables)
}

warn_hopeless_terms <- function(terms) {
  if (length(terms)) {
    warn(
      "The other terms determine ", quoted(terms), " to one part in a million, so the size of ",
      "such a VIF is not assessable. Leave a term out."
    )
  }
}

warn_uncentred_products <- function(rows, terms, frame) {
  parents <- names(numeric_parents(terms, frame))
  if (length(parents) && any(rows$collinearity != "low")) {
    warn(
      "These VIFs depend on where zero lies in ", quoted(parents), ", since an interaction is ",
      "correlated with its uncentred variables. center=True gives the collinearity that is left ",
      "after centring them, and center=False gives these numbers without this warning."
    )
  }
}

# A number for each term, which a column shares with its powers.
joined_powers <- function(equation) {
  calls <- lapply(term_texts(equation$terms)$terms, str2lang)
  keys <- vapply(calls, FUN.VALUE = "", function(call) {
    deparse1(if (is_power(call)) call[[2]][[2]] else call)
  })
  match(keys, unique(keys))
}

# For a plain script. car leaves out the degrees of freedom if they are all 1.
vif_of_car <- function(found) {
  vif_rows(NULL, rownames(found), as.integer(cbind(found, 1)[, 2]), found[, 1])
}

vif_rows <- function(component, terms, df, inflation) {
  per_df <- inflation^(1 / df)
  hopeless <- !(is.finite(per_df) & per_df > 0 & per_df <= 1e6)
  grade <- c("low", "moderate", "high")[findInterval(per_df, c(5, 10)) + 1]
  new_table(
    component = component,
    term = terms,
    vif = inflation,
    df = df,
    tolerance = 1 / inflation,
    vif_per_df = per_df,
    se_inflation = sqrt(per_df),
    collinearity = ifelse(hopeless, "not assessable", grade)
  )
}

# The record's `inflation`, of a model whose estimates are named as the columns of its equation.
own_slope_covariance <- function(fit, equation, ...) {
  if (anyNA(fit$estimate)) {
    refuse(
      "These are aliased, being linear combinations of earlier terms, so their VIF is infinite: ",
      quoted(names(which(is.na(fit$estimate)))), ". Leave their terms out."
    )
  }
  columns <- make.unique(colnames(equation$x))[attr(equation$x, "assign") > 0]
  slopes <- match(columns, make.unique(names(fit$estimate)))
  model$parameters(fit)[[1]]$covariance[slopes, slopes]
}

# That of a model whose package's object car::vif takes.
car_inflation <- function(...) structure(own_slope_covariance(...), suits_car = TRUE)

# That of a model with several sets of coefficients: the covariance that least squares would have.
column_covariance <- function(fit, equation, ...) {
  slopes <- attr(equation$x, "assign") > 0
  chol2inv(qr.R(qr(sqrt(fit$weights) * equation$x, tol = 0)))[slopes, slopes]
}

require_variances <- function(covariance) {
  if (!all(is.finite(diag(covariance)) & diag(covariance) > 0)) {
    refuse(
      "The fit has no standard errors, as when it is exact or did not converge, so there is no ",
      "variance to inflate. Use fewer terms."
    )
  }
}

# Fox and Monette (1992), for the slopes that the columns `centred` would have in place of `x`.
generalized_vif <- function(covariance, x, centred) {
  term <- attr(x, "assign")
  if (all(term > 0)) warn("No intercept: vifs may not be sensible.")
  change <- qr.coef(qr(centred, tol = 0), x)[term > 0, term > 0]
  correlation <- cov2cor(change %*% covariance %*% t(change))
  inverse <- solve(correlation, tol = 0)
  vapply(split(seq_len(sum(term > 0)), term[term > 0]), function(own) {
    det(correlation[own, own, drop = FALSE]) * det(inverse[own, own, drop = FALSE])
  }, 0)
}

# The numeric variables of the interactions.
numeric_parents <- function(terms, frame) {
  products <- attr(terms, "factors")[, attr(terms, "order") > 1, drop = FALSE]
  Filter(Negate(is_categorical), variables_of(terms, frame)[rowSums(products) > 0])
}

has_numeric_products <- function(fit) {
  terms <- Filter(function(each) length(labels(each)), lapply(model$equations(fit), `[[`, "terms"))
  any(lengths(lapply(terms, numeric_parents, fit$frame)))
}

# Their means, where centring leaves the model the same.
parent_means <- function(terms, frame, weights) {
  means <- lapply(numeric_parents(terms, frame), function(values) {
    apply(as.matrix(unclass(values)), 2, weighted.mean, weights)
  })
  columns <- function(means) new_equation(terms, centred_frame(frame, means))$x
  harmless <- vapply(seq_along(means), function(i) spans(columns(NULL), columns(means[i])), NA)
  if (!all(harmless)) {
    warn(
      quoted(names(means)[!harmless]), " was not centred: that would change a model that lacks ",
      "its intercept or a lower-order term of an interaction."
    )
  }
  means[harmless]
}

centred_frame <- function(frame, means) {
  for (name in names(means)) frame[[name]] <- z_score(frame[[name]], means[[name]], FALSE)
  frame
}

centred_fit <- function(fit, means) {
  terms <- attr(fit$frame, "terms")
  for (name in names(means)) {
    at <- match(name, names(fit$frame)) + 1
    variable <- attr(terms, "predvars")[[at]]
    attr(terms, "predvars")[[at]] <- call("z_score", variable, means[[name]], FALSE)
  }
  refit(fit, formula = terms)
}
