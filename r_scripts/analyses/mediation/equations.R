# The variables of a mediation, on one set of rows, and the regressions among them.

# `frame` is a model frame, and `roles` names its columns in order. The chain's own frame has those
# plain names, because the mediation package finds variables by pasting names together.
mediation_chain <- function(frame, roles, contrasts = NULL) {
  frame <- frame[frame_weights(frame) > 0, , drop = FALSE]
  weights <- model.weights(frame)
  if (!nrow(frame)) refuse("No row is complete in ", quoted(names(frame)), ".")
  diagnose_frame(frame)
  frame[["(weights)"]] <- NULL
  labels <- stats::setNames(names(frame), roles)
  variables <- stats::setNames(as.list(attr(attr(frame, "terms"), "variables"))[-1], roles)
  # An ordered treatment that is given no other coding has polynomial contrasts in R.
  is_polynomial <- is.ordered(frame[[2]]) && is.null(contrasts[[labels[[2]]]])
  for (i in seq_along(roles)) {
    frame[[i]] <- chain_column(frame[[i]], roles[i], labels[[i]], contrasts[[labels[[i]]]])
  }
  plain <- frame
  attributes(plain) <- list(names = roles, class = "data.frame", row.names = seq_len(nrow(frame)))
  list(
    frame = plain, labelled = frame, labels = labels, variables = variables,
    is_polynomial = is_polynomial, weights = weights,
    rows = as.integer(attr(frame, "row.names")),
    mediators = roles[startsWith(roles, "mediator")],
    covariates = roles[startsWith(roles, "covariate")]
  )
}

chain_column <- function(values, role, label, coding) {
  role <- sub("[0-9]+$", "", role)
  distinct <- length(unique(values))
  if (distinct < 2) {
    refuse(
      "The ", role, " ", quoted(label), " has one value in all ", NROW(values), " complete rows, ",
      "so there is nothing to estimate from it."
    )
  }
  if (role == "mediator") check_mediator(values, label, distinct)
  if (is_categorical(values) && !(role == "outcome" && is.logical(values))) {
    if (role == "treatment") {
      return(factor(values, ordered = FALSE))
    }
    return(structure(factor(values), contrasts = coding))
  }
  if (NCOL(values) == 1) {
    return(as.numeric(values))
  }
  if (role != "covariate") refuse("The ", role, " ", quoted(label), " must be one column.")
  values
}

check_mediator <- function(values, label, distinct) {
  if (is_categorical(values)) {
    refuse(
      "The mediator ", quoted(label), " is categorical, but it is the outcome of a linear ",
      "regression and must be numeric. If it changes the effect's size, make it a moderator."
    )
  }
  if (distinct == 2) {
    warn(
      "The mediator ", quoted(label), " has two values, but is modelled by linear regression, as ",
      "if it were continuous."
    )
  }
}

describe_chain <- function(chain, data) {
  list(
    dropped = seq_len(nrow(data))[-chain$rows],
    levels = lapply(Filter(is.factor, as.list(chain$frame)), levels),
    labels = as.list(chain$labels)
  )
}

chain_formula <- function(chain, response, terms) {
  stats::reformulate(c(terms, chain$covariates), response, env = globalenv())
}

# The call holds the formula and the data themselves, so that it can be evaluated again anywhere.
chain_fit <- function(chain, response, terms, fitter = quote(stats::lm), ...) {
  formula <- chain_formula(chain, response, terms)
  what <- paste("the equation of", quoted(chain$labels[[response]]))
  require_estimable(model.matrix(formula, chain$frame), what, names = chain_terms(chain, formula))
  call <- as.call(list(fitter, formula, data = chain$frame, ...))
  call$weights <- chain$weights
  eval(call, globalenv())
}

# The names that R gives an equation's coefficients under the variables' own names.
chain_terms <- function(chain, formula) {
  named <- eval(do.call(substitute, list(as.call(as.list(formula)), chain$variables)), globalenv())
  colnames(model.matrix(named, chain$labelled))
}

# Of an lm or a glm, with the tests of summary(). A glm has Wald confidence intervals.
regression_table <- function(regression, level) {
  interval_df <- if (inherits(regression, "glm")) Inf else df.residual(regression)
  summary_table(regression, level, interval_df = interval_df)
}

# `fits` are named by what each equation is for.
chain_coefficients <- function(chain, fits, level) {
  tables <- lapply(seq_along(fits), function(i) {
    is_ordinal <- inherits(fits[[i]], "rparity_fit")
    formula <- formula(if (is_ordinal) fits[[i]]$terms else fits[[i]])
    if (is_ordinal) warn_fault(fits[[i]])
    table <- (if (is_ordinal) own_coefficients else regression_table)(fits[[i]], level)
    if (!is_ordinal) table$term <- chain_terms(chain, formula)
    named <- all.vars(if (names(fits)[i] == "mediator") formula[[2]] else formula)
    mediator <- intersect(named, chain$mediators)
    mediator <- if (length(mediator) == 1) chain$labels[[mediator]] else NA_character_
    new_table(equation = names(fits)[i], mediator = mediator, table)
  })
  do.call(rbind, tables)
}

# The two values of the treatment that the effects compare: those given, or else two levels, 0 and
# 1 where the effect of a unit is the same everywhere, or the mean minus and plus one SD.
treatment_contrast <- function(chain, given = NULL, per_unit = FALSE) {
  values <- chain$frame$treatment
  label <- quoted(chain$labels[["treatment"]])
  if (is.factor(values)) {
    if (is.null(given) && nlevels(values) > 2) {
      warn(
        label, " has ", nlevels(values), " levels, and the effects compare the first two, ",
        quoted(levels(values)[1:2]), ". Choose two with `control_value` and `treat_value`."
      )
    }
    return(given %||% levels(values)[1:2])
  }
  if (per_unit && is.null(given)) {
    return(c(0, 1))
  }
  usual <- mean(values) + c(-1, 1) * sd(values)
  if (length(chain$weights)) {
    moments <- stats::cov.wt(cbind(values), chain$weights)
    usual <- unname(moments$center + c(-1, 1) * sqrt(moments$cov[1]))
  }
  if (length(unique(values)) == 2) usual <- range(values)
  contrast <- given %||% usual
  if (any(beyond_range(contrast, values))) {
    warn(
      "The effects compare ", label, " at ", paste(signif(contrast, 4), collapse = " and "),
      ", but it was observed only from ", paste(signif(range(values), 4), collapse = " to "),
      ". Choose other values with `control_value` and `treat_value`."
    )
  }
  contrast
}

beyond_range <- function(points, values) points < min(values) | points > max(values)

# A proportion of the total effect means little unless that effect differs from zero.
# `row` and `total` are rows of a table of effects.
proportion_row <- function(row, total, level) {
  through <- if (is.na(row$mediator)) "" else paste(" through", quoted(row$mediator))
  if (total$conf_low <= 0 && total$conf_high >= 0) {
    reason <- paste0(
      "the total effect is not significant at the ", 100 * (1 - level), "% level",
      if (!is.na(total$p_value)) paste0(" (p = ", signif(total$p_value, 2), ")")
    )
    if (!repairing()) {
      warn("The proportion mediated", through, " means little: ", reason, ".")
      return(row)
    }
    warn("The proportion mediated", through, " is withheld: ", reason, ".")
    row[vapply(row, is.numeric, NA)] <- NA_real_
    row$method <- paste("withheld:", reason)
  } else if (row$estimate <= 0 || row$estimate >= 1) {
    warn(
      "The proportion mediated", through, " is ", signif(row$estimate, 3), ", which is not ",
      "between 0 and 1, because the direct and indirect effects have opposite signs. Report those ",
      "two effects instead."
    )
  }
  row
}

warn_draws <- function(failed, sims) {
  if (failed == sims) {
    refuse("The equations could be estimated in none of the ", sims, " resamples.")
  }
  if (failed) {
    warn(
      "The equations could not be estimated in ", failed, " of the ", sims, " resamples, as when ",
      "a rare level is not sampled. The confidence intervals rest on the other resamples."
    )
  }
  if (sims - failed < 1000) {
    warn(
      "The confidence intervals rest on ", sims - failed, " resamples or simulations. Below 1,000 ",
      "they vary noticeably with the seed, so raise `sims`."
    )
  }
}

chain_glance <- function(chain, data, contrast, sims, failed) {
  new_table(
    n_obs = length(chain$rows), n_dropped = nrow(data) - length(chain$rows),
    control_value = contrast[1], treat_value = contrast[2],
    n_draws = as.integer(sims), n_failed = as.integer(failed),
    assumption = "sequential ignorability"
  )
}

# `drawn` has a column for each resample, of positions among the chain's rows.
resample_table <- function(chain, drawn) {
  new_table(draw = rep(seq_len(ncol(drawn)), each = nrow(drawn)), row = chain$rows[drawn])
}
