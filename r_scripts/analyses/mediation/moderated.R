# Moderated mediation: indirect effects a(w) * b(w) at values w of a moderator.

# Where the paths are wanted: the probes, then the points that the index compares. The paths are
# linear in a numeric moderator, so a central difference of their product is its exact derivative.
moderated_points <- function(chain, at) {
  values <- chain$frame$moderator
  probes <- moderator_probes(values, at, chain$labels[["moderator"]])
  compared <- if (is.factor(values)) levels(values) else mean(values) + c(-1, 1) * sd(values)
  list(probes = probes, compared = compared, all = c(probes$moderator_value, compared))
}

moderated_equations <- function(chain, contrast, points, stage, moderate_direct) {
  along <- function(path, fit, name, between = c(0, 1)) {
    at_point <- function(w) path_weights(fit, name, between, list(moderator = w))
    `rownames<-`(t(sapply(points$all, at_point)), paste0(path, seq_along(points$all)))
  }
  first <- lapply(chain$mediators, function(mediator) {
    fit <- chain_fit(chain, mediator, paste("treatment", if (stage != "second") "* moderator"))
    path_equation(fit, mediator_paths(mediator, function(m) along("a", fit, "treatment", contrast)))
  })
  fit <- chain_fit(chain, "outcome", c(
    "treatment", chain$mediators,
    if (stage != "first") paste(chain$mediators, "* moderator"),
    if (moderate_direct) "treatment * moderator"
  ))
  b <- mediator_paths(chain$mediators, function(mediator) along("b", fit, mediator))
  second <- path_equation(fit, rbind(b, along("direct", fit, "treatment", contrast)))
  stats::setNames(c(first, list(second)), c(rep("mediator", length(first)), "outcome"))
}

# `rows_of(product, suffix, mediator)` for each mediator, and for their total if there are several.
# `product(i)` is the indirect effect at the point in that position.
for_each_route <- function(chain, values, rows_of) {
  through <- function(mediators) {
    path <- function(name, i) values[paste0(name, i, " ", mediators)]
    function(i) Reduce(`+`, Map(`*`, path("a", i), path("b", i)))
  }
  rows <- lapply(chain$mediators, function(each) rows_of(through(each), "", chain$labels[[each]]))
  total <- if (length(rows) > 1) rows_of(through(chain$mediators), "_total", NA_character_)
  c(unlist(rows, recursive = FALSE), total)
}

conditional_effects <- function(chain, points, equations, values, level, interval) {
  at_probes <- function(effect, mediator, numbers) {
    lapply(seq_len(nrow(points$probes)), function(i) {
      effect_row(effect, mediator, c(points$probes[i, ], numbers(i)))
    })
  }
  indirect <- for_each_route(chain, values, function(product, suffix, mediator) {
    numbers <- function(i) bootstrap_summary(product(i), level, interval)
    at_probes(paste0("indirect", suffix), mediator, numbers)
  })
  direct <- function(i) named_path_test(equations, paste0("direct", i), level)
  stack_rows(c(indirect, at_probes("direct", NA_character_, direct)))
}

moderated_index <- function(chain, points, values, stage, level, interval) {
  compared <- points$compared
  is_number <- is.numeric(compared)
  effect <- if (is_number && stage == "both") "change_at_mean" else "index"
  first <- nrow(points$probes) + 1
  stack_rows(for_each_route(chain, values, function(product, suffix, mediator) {
    lapply(seq_along(compared)[-1], function(i) {
      change <- product(first + i - 1) - product(first)
      if (is_number) change <- change / diff(compared)
      contrast <- if (is_number) "per unit" else paste(compared[i], "-", compared[1])
      numbers <- bootstrap_summary(change, level, interval)
      numbers[c("statistic", "p_value")] <- NULL
      effect_row(paste0(effect, suffix), mediator, c(contrast = contrast, numbers))
    })
  }))
}
