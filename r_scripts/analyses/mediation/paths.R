# Mediation with a continuous outcome: products of least-squares paths.

# The mean row of an equation's design, with some variables set to one value in every row.
design_with <- function(fit, values) {
  frame <- model.frame(fit)
  for (name in intersect(names(values), names(frame))) frame[[name]][] <- values[[name]]
  x <- model.matrix(terms(fit), frame)
  if (is.null(weights(fit))) colMeans(x) else counted_mean(x, weights(fit))
}

# The weights of the coefficients that give the change as `name` goes between two values.
path_weights <- function(fit, name, between = c(0, 1), at = list()) {
  at_value <- function(value) design_with(fit, replace(at, name, list(value)))
  at_value(between[2]) - at_value(between[1])
}

# Rows of weights, named "<path> <mediator>".
mediator_paths <- function(mediators, weights_of) {
  do.call(rbind, lapply(mediators, function(mediator) {
    weights <- weights_of(mediator)
    `rownames<-`(weights, paste(rownames(weights), mediator))
  }))
}

mediation_equations <- function(chain, contrast, interaction, serial = FALSE) {
  first <- lapply(chain$mediators, function(mediator) {
    earlier <- chain$mediators[seq_len(serial * (match(mediator, chain$mediators) - 1))]
    fit <- chain_fit(chain, mediator, c("treatment", earlier))
    path_equation(fit, mediator_paths(mediator, function(mediator) {
      start <- if (interaction) design_with(fit, list(treatment = contrast[1]))
      links <- do.call(rbind, sapply(earlier, path_weights, fit = fit, simplify = FALSE))
      rbind(a = path_weights(fit, "treatment", contrast), start = start, links)
    }))
  })
  products <- if (interaction) paste0("treatment:", chain$mediators)
  fit <- chain_fit(chain, "outcome", c("treatment", chain$mediators, products))
  b <- mediator_paths(chain$mediators, function(mediator) {
    slope <- function(value) path_weights(fit, mediator, at = list(treatment = value))
    if (interaction) {
      rbind(b_control = slope(contrast[1]), b_treated = slope(contrast[2]))
    } else {
      rbind(b = slope(contrast[1]))
    }
  })
  at_zero <- sapply(chain$mediators, function(mediator) 0, simplify = FALSE)
  direct <- path_weights(fit, "treatment", contrast, at_zero)
  second <- path_equation(fit, rbind(b, direct = direct))
  stats::setNames(c(first, list(second)), c(rep("mediator", length(first)), "outcome"))
}

equation_fits <- function(equations) lapply(equations, `[[`, "fit")

total_fit <- function(chain) chain_fit(chain, "outcome", "treatment")

path_test <- function(fit, weights, level) {
  error <- sqrt(drop(weights %*% vcov(fit) %*% weights))
  test <- wald_table(c(path = sum(weights * coef(fit))), error, level, df.residual(fit))
  c(as.list(test)[-1], method = "t")
}

named_path_test <- function(equations, name, level) {
  equation <- Find(function(equation) name %in% rownames(equation$weights), equations)
  path_test(equation$fit, equation$weights[name, ], level)
}

effect_row <- function(effect, mediator, numbers) {
  new_table(effect = effect, mediator = mediator, numbers)
}

# The routes through two or more mediators in series. A link is named "<from> <to>".
serial_routes <- function(chain, paths) {
  sizes <- if ("mediator1 mediator2" %in% paths) seq_along(chain$mediators)[-1]
  routes <- unlist(lapply(sizes, utils::combn, x = chain$mediators, simplify = FALSE), FALSE)
  lapply(routes, function(route) {
    links <- paste(utils::head(route, -1), route[-1])
    paths <- c(paste("a", route[1]), links, paste("b", utils::tail(route, 1)))
    list(label = paste(chain$labels[route], collapse = " -> "), links = links, paths = paths)
  })
}

mediation_effects <- function(chain, contrast, equations, values, level, interval) {
  interaction <- !"b mediator1" %in% names(values)
  sides <- if (interaction) c("_control", "_treated") else ""
  path <- function(name, mediator) values[[paste(name, mediator)]]
  resampled <- function(effect, values, mediator = NA_character_) {
    list(effect_row(effect, mediator, bootstrap_summary(values, level, interval)))
  }
  rows <- list()
  indirect <- 0
  for (mediator in chain$mediators) {
    label <- chain$labels[[mediator]]
    for (name in c("a", paste0("b", sides))) {
      test <- named_path_test(equations, paste(name, mediator), level)
      rows <- c(rows, list(effect_row(name, label, test)))
    }
    products <- lapply(paste0("b", sides), function(b) path("a", mediator) * path(b, mediator))
    average <- Reduce(`+`, products) / length(products)
    rows <- c(rows, resampled("indirect", average, label))
    if (interaction) rows <- c(rows, mapply(resampled, paste0("indirect", sides), products, label))
    indirect <- indirect + average
  }
  for (route in serial_routes(chain, names(values))) {
    if (length(route$links) == 1) {
      test <- named_path_test(equations, route$links, level)
      rows <- c(rows, list(effect_row("d", route$label, test)))
    }
    product <- Reduce(`*`, values[route$paths])
    rows <- c(rows, resampled("indirect", product, route$label))
    indirect <- indirect + product
  }
  if (length(chain$mediators) > 1) rows <- c(rows, resampled("indirect_total", indirect))
  if (interaction) {
    directs <- natural_direct_effects(chain$mediators, values)
    direct <- (directs[[1]] + directs[[2]]) / 2
    rows <- c(rows, mapply(resampled, paste0("direct", c("", sides)), c(list(direct), directs)))
    total <- resampled("total", direct + indirect)[[1]]
  } else {
    direct <- values$direct
    test <- named_path_test(equations, "direct", level)
    rows <- c(rows, list(effect_row("direct", NA_character_, test)))
    fit <- total_fit(chain)
    test <- path_test(fit, path_weights(fit, "treatment", contrast), level)
    total <- effect_row("total", NA_character_, test)
  }
  proportion <- resampled("proportion", indirect / (direct + indirect))[[1]]
  stack_rows(c(rows, list(total, proportion_row(proportion, total, level))))
}

# With the mediators held where the control value would put them, and where the other would.
natural_direct_effects <- function(mediators, values) {
  lapply(0:1, function(treated) {
    Reduce(`+`, init = values$direct, lapply(mediators, function(mediator) {
      path <- function(name) values[[paste(name, mediator)]]
      (path("b_treated") - path("b_control")) * (path("start") + treated * path("a"))
    }))
  })
}

# Sobel's first-order standard error, without products of variances. Each path has its own equation.
sobel_tests <- function(chain, equations, level) {
  row <- function(effect, label, paths) {
    tests <- lapply(paths, named_path_test, equations = equations, level = level)
    estimates <- vapply(tests, `[[`, 0, "estimate")
    parts <- vapply(seq_along(tests), function(i) prod(estimates[-i]) * tests[[i]]$std_error, 0)
    test <- wald_table(c(product = prod(estimates)), sqrt(sum(parts^2)), level)
    effect_row(effect, label, test[-1])
  }
  single <- lapply(setdiff(rownames(equations$outcome$weights), "direct"), function(name) {
    mediator <- sub(".* ", "", name)
    effect <- sub("^b(.*) .*", "indirect\\1", name)
    row(effect, chain$labels[[mediator]], c(paste("a", mediator), name))
  })
  routes <- serial_routes(chain, unlist(lapply(equations, function(each) rownames(each$weights))))
  stack_rows(c(single, lapply(routes, function(route) row("indirect", route$label, route$paths))))
}
