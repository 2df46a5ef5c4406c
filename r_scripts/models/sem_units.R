# lavaan's optimizer and its inverses have absolute tolerances, so units can decide its answer.
#
# The same model is then fitted to columns of unit variance. That `working` fit gives all that has
# no unit, and its estimates go back into the `native` one in the data's own units.

# `raw` is the attempt at lavaan's own call.
sem_in_sound_units <- function(raw, call, data) {
  unfitted <- raw$value %||% unfitted_sem(call, data)
  units <- sem_units(unfitted, data)
  theirs <- sem_shortfall(raw$value)
  is_odd <- !are_usual(units, 200) || min(units) < 0.05
  # In ordinary units, a second try would only fail as slowly as the first.
  may_help <- theirs > 1e-3 && (is.finite(theirs) || !are_usual(units, 5))
  working <- if (is_odd || may_help) attempted(sem_working(call, unfitted, data))
  ours <- sem_shortfall(working$value)
  unidentified <- unidentified_among(working$value %||% unfitted)
  is_better <- !length(unidentified) && ours < min(max(1e-3, theirs / 3), 0.05) &&
    !(theirs < 0.05 && sem_chisq(raw$value) < sem_chisq(working$value) - 0.01)
  found <- list(units = units, unidentified = unidentified)
  if (!is_better) {
    verdict <- list(settled = theirs < 0.05 || length(unidentified) > 0)
    return(c(found, list(native = as_attempted(raw), verdict = verdict)))
  }
  right <- with_working_estimates(unfitted, working$value, units)
  fault <- sem_fault(raw, right, units, theirs < 1e-3)
  if (repairing() && (is_odd || length(fault))) found$working <- working$value
  if (!repairing() || is.null(fault)) {
    return(c(found, list(native = as_attempted(raw), verdict = list(fault = fault))))
  }
  # The choice of a marker is made in lavaan's own call.
  for (each in marker_warnings(raw)) warning(each)
  as_attempted(working)
  c(found, list(native = right, verdict = mended_verdict(fault)))
}

# Under full-information ML, lavaan inverts the data's covariance matrix even before it fits.
unfitted_sem <- function(call, data) {
  refuse_units <- function(error) {
    spreads <- sort(vapply(Filter(is.numeric, data), sd, 0, na.rm = TRUE))
    if (length(spreads) && max(spreads) > 1e7 * min(spreads)) {
      refuse(
        "The standard deviation of ", quoted(names(which.max(spreads))), " is over ten million ",
        "times that of ", quoted(names(spreads)[1]), ", which lavaan cannot bear. Rescale them."
      )
    }
    stop(error)
  }
  tryCatch(by_lavaan(call, do.fit = FALSE, se = "none", test = "none"), error = refuse_units)
}

are_usual <- function(units, limit) max(units, 1) / min(units, 1) <= limit

sem_chisq <- function(native) utils::tail(native@test, 1)[[1]]$stat

# In standard errors, how far a step of Newton's method would move the estimates.
sem_shortfall <- function(native) {
  if (is.null(native) || !native@optim$converged) {
    return(Inf)
  }
  if (!length(covariance <- native@vcov$vcov)) {
    return(if (native@Model@nx.free) Inf else 0)
  }
  gradient <- native@optim$dx
  if (length(gradient) != nrow(covariance)) gradient <- lavaan::lavTech(native, "gradient")
  gradient <- gradient * native@SampleStats@ntotal
  # An estimate on its bound has a gradient, and stays there.
  gradient[is_on_bound(free_rows(native))] <- 0
  min(sqrt(abs(drop(gradient %*% covariance %*% gradient))), Inf, na.rm = TRUE)
}

# lavaan's tables show a small standard error as 0, also where the parameter's unit is small.
are_errors_lost <- function(table, units) {
  sizes <- ifelse(table$op == ":=", abs(table$est), parameter_units(table, units))
  table$se < sqrt(.Machine$double.eps) & table$se > 1e-6 * sizes
}

with_errors_restored <- function(table, native, units, level) {
  own <- sem_parameters(native)
  own <- own[!own$op %in% c("==", "<", ">"), ]
  lost <- which(are_errors_lost(own, units))
  right <- wald_table(stats::setNames(own$est, own$id), own$se, level)[-1]
  columns <- setdiff(names(right), if (length(native@boot$coef)) c("conf_low", "conf_high"))
  table[lost, columns] <- right[lost, columns]
  table
}

sem_fault <- function(raw, right, units, is_settled) {
  theirs <- raw$value
  free <- free_rows(right)
  every <- sem_parameters(right)
  is_near <- function(own) {
    gaps <- c(own$est - free$est, own$se - free$se) / free$se
    chisq <- c(sem_chisq(theirs), sem_chisq(right))
    moments <- (theirs@ParTable$est - right@ParTable$est) / parameter_units(every, units)
    all(abs(c(gaps[free$se > 0], moments[every$exo == 1 & every$free == 0])) < 2e-3) &&
      !isTRUE(abs(diff(chisq)) > 1e-3 + 1e-4 * chisq[2])
  }
  fault <- if (is.null(theirs)) {
    raw$failure
  } else if (!theirs@optim$converged) {
    "did not converge"
  } else if (!length(theirs@vcov$vcov) || any(are_errors_lost(sem_parameters(right), units))) {
    "gave no standard errors, or some of zero"
  } else if (!isTRUE(is_near(free_rows(theirs)))) {
    if (is_settled) "gave wrong standard errors or tests" else "stopped short of the optimum"
  }
  if (length(fault)) repair_note("sem-units", fault)
}

# A unit for each variable. A latent one's comes from the parameter that sets its scale.
sem_units <- function(native, data) {
  table <- sem_parameters(native)
  columns <- intersect(names(data), unlist(strsplit(sem_variables(native), ":", fixed = TRUE)))
  rows <- unlist(native@Data@case.idx)
  units <- vapply(data[columns], function(x) if (is.factor(x)) 1 else sd(x[rows], TRUE), 0)
  for (name in grep(":", sem_variables(native), value = TRUE, fixed = TRUE)) {
    units[name] <- prod(units[strsplit(name, ":", fixed = TRUE)[[1]]])
  }
  latent <- sem_variables(native, "lv")
  units[latent] <- 1
  fixed <- table[table$free == 0 & !is.na(table$ustart) & table$ustart != 0, ]
  # Each pass settles one more order of factors.
  for (name in rep(latent, 1 + sum(latent %in% table$rhs[table$op == "=~"]))) {
    own <- lapply(fixed, `[`, fixed$lhs == name)
    by_loadings <- (units[own$rhs] / abs(own$ustart))[own$op == "=~"]
    by_variance <- sqrt(abs(own$ustart[own$op == "~~" & own$rhs == name]))
    indicators <- units[table$rhs[table$op == "=~" & table$lhs == name]]
    units[name] <- c(sort(by_loadings), by_variance, indicators, 1)[1]
  }
  units
}

# The unit of each row of one of lavaan's tables. Thresholds and definitions have none.
parameter_units <- function(table, units) {
  left <- units[table$lhs]
  right <- units[table$rhs]
  each <- cbind(`=~` = right / left, `~` = left / right, `~~` = left * right, `~1` = left)
  found <- each[cbind(seq_along(left), match(table$op, colnames(each)))]
  replace(found, is.na(found), 1)
}

sem_working <- function(call, native, data) {
  units <- sem_units(native, data)
  table <- sem_parameters(native)
  table[c("start", "est", "se")] <- NULL
  of_rows <- parameter_units(table, units)
  for (name in intersect(c("ustart", "lower", "upper"), names(table))) {
    table[[name]] <- table[[name]] / of_rows
  }
  for (name in intersect(names(Filter(is.numeric, data)), names(units))) {
    data[[name]] <- data[[name]] / units[[name]]
  }
  by_lavaan(call, model = with_working_constraints(table, of_rows), data = data)
}

# Each constraint and definition says of the working parameters what it said of the user's.
with_working_constraints <- function(table, of_rows) {
  is_parameter <- !table$op %in% c(":=", "==", "<", ">")
  names <- c(table$plabel[is_parameter], table$label[is_parameter])
  units <- stats::setNames(rep(of_rows[is_parameter], 2), names)[nzchar(names) & !duplicated(names)]
  restored <- Map(function(name, unit) bquote((.(unit) * .(as.name(name)))), names(units), units)
  # Values of a typical size, which are not alike, since a difference would vanish.
  typical <- as.list(units * (1 + seq_along(units) / pi))
  for (row in which(!is_parameter)) {
    sides <- lapply(table[row, c("lhs", "rhs")], str2lang)
    if (table$op[row] == ":=") sides <- sides["rhs"]
    sizes <- suppressWarnings(vapply(sides, eval, 0, typical, asNamespace("stats")))
    if (table$op[row] == ":=") typical[[table$lhs[row]]] <- sizes[[1]]
    size <- max(abs(sizes[is.finite(sizes)]), 0)
    if (table$op[row] == ":=" || size == 0) size <- 1
    table[row, names(sides)] <- lapply(sides, function(side) {
      own <- call("/", call("(", do.call(substitute, list(side, restored))), size)
      deparse1(own, control = "digits17")
    })
  }
  table
}

# lavaan's object for the data as they are, with the solution of the `working` fit.
with_working_estimates <- function(native, working, units) {
  of_free <- parameter_units(free_rows(working), units)
  native@optim <- replace(working@optim, "x", list(working@optim$x * of_free))
  if (native@SampleStats@missing.flag) native <- with_working_moments(native, working, units)
  native@Model <- lavaan::lav_model_set_parameters(native@Model, native@optim$x)
  native@implied <- lavaan::lav_model_implied(native@Model)
  native@ParTable$est <- lavaan::lav_model_get_parameters(native@Model, type = "user")
  for (slot in c("Options", "test", "baseline", "vcov")) {
    methods::slot(native, slot) <- methods::slot(working, slot)
  }
  native <- with_sem_covariance(native, working@vcov$vcov * outer(of_free, of_free))
  # A density changes with the unit of each value, except those that it is conditional on.
  given <- if (native@Options$fixed.x) sem_variables(native, "ov.x")
  shifts <- mapply(function(values, names) {
    sum((colSums(!is.na(values)) * log(units[names]))[!names %in% given])
  }, native@Data@X, native@Data@ov.names)
  shifted <- function(own) {
    criteria <- intersect(c("AIC", "BIC", "BIC2"), names(own))
    own[criteria] <- lapply(own[criteria], `+`, 2 * sum(shifts))
    like(own, loglik = own[["loglik"]] - sum(shifts), loglik.group = own$loglik.group - shifts)
  }
  native@loglik <- shifted(working@loglik)
  native@h1$logl <- shifted(working@h1$logl)
  native
}

# With missing values, lavaan estimates the sample's moments, and inflates small variances. The
# predictors' moments are among the model's fixed parameters.
with_working_moments <- function(native, working, units) {
  values <- working@ParTable$est * parameter_units(sem_parameters(working), units)
  native@Model@GLIST[] <- Map(
    function(matrix, cells, rows) replace(matrix, cells, values[rows]),
    native@Model@GLIST, native@Model@m.user.idx, native@Model@x.user.idx
  )
  sizes <- lapply(native@Data@ov.names, function(names) unname(units[names]))
  native@h1$implied$cov <- Map(`*`, working@h1$implied$cov, lapply(sizes, tcrossprod))
  native@h1$implied$mean <- Map(`*`, working@h1$implied$mean, sizes)
  native
}

# The working fit with the user's own definitions, which are then of standardized parameters, and
# with any resamples.
as_native_for_standardizing <- function(working, fit) {
  native <- fit$native
  working@Model@def.function <- native@Model@def.function
  working@ParTable[c("lhs", "rhs")] <- native@ParTable[c("lhs", "rhs")]
  if (length(native@boot$coef)) {
    working@Options <- native@Options
    units <- parameter_units(free_rows(native), fit$own$units)
    working@boot$coef <- native@boot$coef / rep(units, each = nrow(native@boot$coef))
  }
  working
}

with_sem_covariance <- function(native, covariance, draws = NULL) {
  native@vcov$vcov <- covariance
  native@ParTable$se <- lavaan::lav_model_vcov_se(native@Model, native@ParTable, covariance, draws)
  native
}

sem_standardized <- function(fit) {
  fit$own$working %||% suppressWarnings(sem_working(fit$call, fit$native, fit$own$data))
}

# Some tables and resamples go wrong in units that the fit itself can bear.
needs_working_fit <- function(fit) {
  length(fit$own$working) > 0 || repairing() && !are_usual(fit$own$units, 10)
}

# What `make(object, units)` gives of lavaan's own fit, or of the working one where that differs.
of_sound_sem <- function(fit, what, make, is_checked = needs_working_fit(fit)) {
  in_sem_words(fit$own$aliases, {
    if (!is_checked) {
      make(fit$native, NULL)
    } else if (is_repaired(fit)) {
      make(fit$own$working, fit$own$units)
    } else {
      fault <- paste0("lavaan's ", what, " depend on the variables' units here, and these do not.")
      mended(
        make(fit$native, NULL), make(sem_standardized(fit), fit$own$units),
        repair_note("sem-units", fault),
        slack = 5e-3
      )
    }
  })
}
