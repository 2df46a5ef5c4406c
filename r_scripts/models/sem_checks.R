# lavaan returns a fit whatever went wrong. These checks say what did, and to which variables.

warn_of_sem <- function(fit) {
  verdict <- fit$verdict
  if (length(fit$call$group.partial)) require_freed_parameters(fit)
  if (length(fit$own$unidentified)) {
    return(doubt_unidentified(fit))
  }
  if (is_repaired(fit)) {
    warn_mended(verdict$fault, "The same model was fitted to standardized columns and scaled back.")
  } else if (length(verdict$fault)) {
    doubt("raw", "This is R's raw answer, which ", verdict$fault, ", for the variables' units.")
  }
  if (!fit$native@optim$converged || isFALSE(verdict$settled)) {
    return(doubt(
      "unconverged",
      "The fit did not converge, so its numbers are not estimates. Look for a factor with few or ",
      "unrelated indicators among ", quoted(names(fit$estimate)[most_extreme(fit)]),
      ", or give starting values by start()."
    ))
  }
  doubt_improper(fit)
  free <- free_rows(fit$native)
  if (length(bounded <- names(fit$estimate)[is_on_bound(free)])) {
    warn("The estimate of ", quoted(bounded), " is on its bound. Tests treat it as fixed there.")
  }
  warn_uncorrelated(fit)
  warn_reversed_factors(fit)
  warn_fixed_scales(fit)
  if ((size <- min(sem_sizes(fit))) < 50) {
    doubt(
      "small_sample",
      "The tests are z and chi-square tests, which need a large sample. With ", size, " rows",
      if (length(fit$own$rows) > 1) " in a group", " their p-values may be much too small."
    )
  }
}

marker_warnings <- function(attempt) {
  Filter(function(each) grepl("marker", conditionMessage(each)), attempt$warnings)
}

# The factors for which lavaan fixed a second loading, in place of a weak one that the user fixed.
doubly_marked <- function(attempt) {
  said <- gsub("\\s+", "", vapply(marker_warnings(attempt), conditionMessage, ""))
  if (length(said) && length(attempt$value)) {
    table <- sem_parameters(attempt$value)
    fixed <- table[table$op == "=~" & table$free == 0, ]
    switches <- unlist(strsplit(sub(".*behavior:", "", said), "->[^)]*\\),?"))
    unique(fixed$lhs[paste0(fixed$lhs, "(", fixed$rhs) %in% switches])
  }
}

warn_second_marker <- function(factors) {
  fault <- paste0(
    "finds the marker that the model fixes for ", quoted(factors), " weak, and fixes a second ",
    "loading as well, which restricts the model."
  )
  if (repairing()) {
    warn_repair("sem-second-marker", "lavaan ", fault, " Only the model's own is fixed here.")
  } else {
    doubt("raw", "This is R's raw answer, which ", fault)
  }
}

# lavaan passes over a `group.partial` that frees nothing.
require_freed_parameters <- function(fit) {
  table <- sem_parameters(fit$native)
  is_latent <- table$lhs %in% sem_variables(fit$native, "lv")
  kinds <- with(table, ifelse(
    op == "~~",
    ifelse(is_latent, ifelse(lhs == rhs, "lv.variances", "lv.covariances"), "residual.covariances"),
    c(`=~` = "loadings", `~` = "regressions", `|` = "thresholds", `~1` = "intercepts")[op]
  ))
  kinds[kinds %in% "intercepts" & is_latent] <- "means"
  kinds[kinds %in% "residual.covariances" & table$lhs == table$rhs] <- "residuals"
  held <- sem_terms(table[kinds %in% eval(fit$call$group.equal), ], NULL)
  if (length(idle <- setdiff(eval(fit$call$group.partial), held))) {
    refuse_input(
      "`group_partial` names ", quoted(sem_text(idle, fit$own$aliases)), ", which `group_equal` ",
      "does not hold equal. Write each parameter as coefficients() does."
    )
  }
}

is_on_bound <- function(free) free$est <= (free$lower %||% -Inf) | free$est >= (free$upper %||% Inf)

most_extreme <- function(fit) {
  units <- parameter_units(free_rows(fit$native), fit$own$units)
  utils::head(order(-abs(fit$estimate / units)), 3)
}

# The free parameters that can move together without changing what the model implies.
unidentified_among <- function(native) {
  if (native@Model@nx.free == 0) {
    return(integer())
  }
  if (!native@optim$converged) { # Where it stopped says nothing, so any other point is taken.
    anywhere <- 0.5 + sin(seq_len(native@Model@nx.free)) / 5
    native@Model <- lavaan::lav_model_set_parameters(native@Model, anywhere)
  }
  constraints <- native@Model@con.jac
  slopes <- do.call(rbind, lavaan::lavTech(native, "delta"))
  if (length(constraints)) slopes <- rbind(slopes, constraints[attr(constraints, "ceq.idx"), ])
  if (!all(is.finite(slopes))) {
    return(integer())
  }
  slopes <- slopes / rep(pmax(sqrt(colSums(slopes^2)), 1e-150), each = nrow(slopes))
  parts <- eigen(crossprod(slopes), symmetric = TRUE)
  which(rowSums(parts$vectors[, parts$values < 1e-13, drop = FALSE]^2) > 1e-6)
}

doubt_unidentified <- function(fit) {
  df <- fit$native@test[[1]]$df
  doubt(
    "unidentified",
    "The model is not identified: the data cannot tell ",
    quoted(names(fit$estimate)[fit$own$unidentified]), " apart",
    if (isTRUE(df < 0)) paste0(", and it has ", df, " degrees of freedom"),
    ". Fix or remove one. The usual causes are a factor without a scale or with few indicators, ",
    "free means at two orders of factors, and collinear predictors."
  )
}

doubt_improper <- function(fit) {
  table <- sem_parameters(fit$native)
  negative <- table$lhs[table$op == "~~" & table$lhs == table$rhs & table$est < 0]
  named <- function(names) quoted(sem_names(unique(names), fit$own$aliases))
  if (length(negative)) {
    return(doubt(
      "improper",
      "The estimated variance of ", named(negative), " is negative (a Heywood case). The model ",
      "may be misspecified, or the sample too small for it."
    ))
  }
  matrices <- lapply(c("cov.lv", "theta"), function(kind) {
    lavaan::lavTech(fit$native, kind, add.labels = TRUE)
  })
  involved <- unlist(lapply(unlist(matrices, FALSE), function(covariance) {
    varies <- diag(covariance) > 0
    if (sum(varies) > 1) {
      parts <- eigen(cov2cor(covariance[varies, varies]), symmetric = TRUE)
      shares <- rowSums(parts$vectors[, parts$values < -1e-8, drop = FALSE]^2)
      rownames(covariance)[varies][shares > 0.1 * max(shares)]
    }
  }))
  if (length(involved)) {
    doubt(
      "improper",
      "The estimated correlations of ", named(involved), " are impossible, as is one above 1. ",
      "Two factors, or two items, may be one and the same."
    )
  }
}

# lavaan frees no covariance between parallel mediators, nor between a latent and an observed cause.
warn_uncorrelated <- function(fit) {
  table <- sem_parameters(fit$native)
  table <- table[table$group == 1, ]
  paths <- table[table$op == "~", ]
  if (!anyDuplicated(paths$lhs) && !any(grepl(":", paths$rhs, fixed = TRUE))) {
    return()
  }
  causes <- c(paths$rhs, table$lhs[table$op == "=~"])
  effects <- c(paths$lhs, table$rhs[table$op == "=~"])
  descendants <- function(names) {
    found <- union(names, effects[causes %in% names])
    if (length(found) > length(names)) descendants(found) else found
  }
  covariances <- with(table[table$op == "~~", ], paste(c(lhs, rhs), c(rhs, lhs)))
  pairs <- merge(paths[c("lhs", "rhs")], paths[c("lhs", "rhs")], by = "lhs", sort = FALSE)[-1]
  a <- pairs$rhs.x
  b <- pairs$rhs.y
  is_open <- match(a, causes) < match(b, causes) & (a %in% effects) == (b %in% effects) &
    !paste(a, b) %in% covariances
  pairs <- unique(pairs[is_open, ])
  is_chain <- function(a, b) a %in% descendants(b) || b %in% descendants(a)
  pairs <- pairs[!as.logical(Map(is_chain, pairs$rhs.x, pairs$rhs.y)), ]
  # A product is correlated with its own parts, also where the model explains them.
  products <- unique(grep(":", paths$rhs, fixed = TRUE, value = TRUE))
  parts <- strsplit(products, ":", fixed = TRUE)
  own <- data.frame(rhs.x = as.character(unlist(parts)), rhs.y = rep(products, lengths(parts)))
  pairs <- rbind(own[own$rhs.x %in% effects & !do.call(paste, own) %in% covariances, ], pairs)
  if (nrow(pairs)) {
    lines <- sem_text(paste(pairs$rhs.x, "~~", pairs$rhs.y), fit$own$aliases)
    zero <- sub("~~ ", "~~ 0*", lines[1], fixed = TRUE)
    warn(
      "The model lets no covariance link these predictors of one outcome, which can bias its fit, ",
      "estimates and standard errors: ", quoted(lines), ". Add each as a line of the model, or ",
      "a path between the two, or confirm it as in '", zero, "'."
    )
  }
}

warn_reversed_factors <- function(fit) {
  own <- fit$native@ParTable
  is_loading <- own$op == "=~" & own$est != 0 & own$group == 1
  against <- tapply(own$est[is_loading] < 0 & own$free[is_loading] > 0, own$lhs[is_loading], mean)
  if (length(turned <- names(which(against > 0.5)))) {
    warn(
      "Most indicators of ", quoted(sem_names(turned, fit$own$aliases)), " load negatively, so ",
      "the factor and the signs of its paths run against them. If its first item is ",
      "reverse-keyed, put another one first."
    )
  }
}

binary_items <- function(native) {
  own <- native@ParTable
  setdiff(own$lhs[own$op == "|"], own$lhs[own$op == "|" & own$rhs == "t2"])
}

# lavaan frees the later groups' scaling factors only for items of three categories or more.
warn_fixed_scales <- function(fit) {
  native <- fit$native
  if ("thresholds" %in% native@Options$group.equal && native@Options$parameterization == "delta") {
    free <- free_rows(native)
    if (length(held <- setdiff(binary_items(native), free$lhs[free$op == "~*~"]))) {
      warn(
        "The responses behind the binary items ", quoted(sem_names(held, fit$own$aliases)),
        " are held to one variance in all groups, which misfits if a factor's variance differs. ",
        "Use invariance(), or free each as in 'u ~*~ c(1, NA)*u' with equal intercepts."
      )
    }
  }
}

require_sound_sem <- function(fit) {
  if (length(fit$own$unidentified)) refuse("The model is not identified, so it has no such table.")
  if (!fit$native@optim$converged) refuse("The fit did not converge, so it has no such table.")
}
