# How far R's default fit is from the optimum, and which other fits are as good.

# What a reference keeps of a model. Its `facts` are its `class` and, as they apply, its `family`,
# `link` and `theta`, and the `refits` and `variants` of other programs that could explain a gap.
# `slips` are the refits that leave out a part of the model.
model_facts <- function(fit, data) {
  n_obs <- sum(frame_weights(fit$frame) > 0)
  found <- list(n_obs = n_obs, iterative = !is.null(model$tighten))
  found$has_solutions <- !is.null(model$solutions)
  own <- model$facts(fit)
  levels <- paste0("level_", c(90, 95, 99))
  own$variants <- c(own$variants, if (length(model$covariance)) other_errors, levels)
  found$slips <- slips_of(fit$frame)
  found$has_other_likelihood <- own$class == "glm" && own$family %in% names(other_densities)
  c(own, found, tryCatch(describe_fit(fit, data), error = function(e) NULL))
}

plain_facts <- function(fit) list(class = oldClass(fit$native)[1])

# A record's `reference`. An iterative model adds `tighten(fit)`, the fit converged further, from
# which `compare` takes its tolerances. `other`, `variant`, `mend`, `precise` and `solutions` give
# what other programs would, for the `refits` and `variants` that its `facts` name.
plain_reference <- list(facts = plain_facts)

tightly_converged <- function(fit) suppressWarnings((model$tighten %||% identity)(fit))

# The fit started again and again from where it stopped. A smaller `epsilon` would not do for glm:
# it also sets the tolerance for aliased terms, and the standard errors lag one step behind.
restarted <- function(fit, start_of) {
  call <- stats::getCall(fit)
  for (restart in 1:60) {
    before <- c(coef(fit), fit[["theta"]])
    again <- call
    again[names(start_of(fit))] <- start_of(fit)
    fit <- fitted_by(model$fit, again)
    if (max(0, abs(c(coef(fit), fit[["theta"]]) / before - 1), na.rm = TRUE) < 1e-11) break
  }
  fit$call <- call
  fit
}

glm_start <- function(fit) list(start = unname(replace(coef(fit), is.na(coef(fit)), 0)))

tight_glm <- function(fit) restarted(fit, glm_start)

# glm.nb finds theta to the fourth root of the machine's precision, whatever its `epsilon`.
tight_glm_nb <- function(fit) {
  if (!is.null(fit$th.warn)) {
    return(fit)
  }
  if (family(fit)$link != "log") {
    return(restarted(fit, function(fit) c(glm_start(fit), init.theta = fit$theta)))
  }
  x <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]
  best <- summit(glm_nb_problem(fit), c(stats::na.omit(coef(fit)), log(fit$theta)))
  theta <- exp(best$estimate[ncol(x) + 1])
  tight <- glm.fit(
    model.matrix(fit), fit$y, fit$prior.weights,
    etastart = drop(x %*% best$estimate[seq_len(ncol(x))]) + (fit$offset %||% 0),
    offset = fit$offset, family = MASS::negative.binomial(theta, link = family(fit)$link),
    intercept = attr(fit$terms, "intercept") > 0
  )
  kept <- setdiff(names(tight), if (!is.null(fit$offset)) "null.deviance")
  fit[kept] <- tight[kept]
  fit$theta <- theta
  at <- count_jet(fit$y, fit$linear.predictors, theta, 1:2, 2)
  fit$SE.theta <- theta / sqrt(-sum(fit$prior.weights * at$second[, 4]))
  fit$twologlik <- 2 * best$value
  fit$aic <- -fit$twologlik + 2 * fit$rank + 2
  fit
}

# The likelihood of the coefficients and the log of theta together, for the log link.
glm_nb_problem <- function(fit) {
  x <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]
  basis <- diag(ncol(x) + 1)
  own <- seq_len(ncol(x))
  basis[own, own] <- orthogonal_basis(x)
  columns <- list(x %*% basis[own, own], matrix(1, nrow(x)))
  at <- function(point) {
    eta <- drop(columns[[1]] %*% point[own]) + (fit$offset %||% 0)
    jet <- count_jet(fit$y, eta, exp(point[-own]), 1:2, 2)
    summed_jet(jet, columns, fit$prior.weights, c(rep(1, ncol(x)), 2))
  }
  list(at = at, basis = basis, reach = rep(1, ncol(basis)))
}

# The maximum nearest to `estimate`. Each climb ends in one more step of Newton's method.
summit <- function(problem, estimate) {
  state <- newton_state(problem, solve(problem$basis, estimate, tol = 0))
  climb(problem, climb(problem, climb(problem, state)))
}

tight_by_scores <- function(fit) {
  scored <- model$scores(fit)
  best <- summit(scored$problem, scored$estimate)
  model$mend(fit, best, information = information_at(scored$problem, best))
}

# The same method of glm(), around a logistf that goes on for longer.
tight_firth <- function(fit) {
  patient <- function(cases) {
    white <- orthogonal_basis(cases$x)
    control <- logistf::logistf.control(
      maxit = 1000, maxstep = 1, lconv = 1e-10, gconv = 1e-10, xconv = 1e-11
    )
    cases <- as_non_events(cases)
    found <- run_logistf(cases, cases$x %*% white, control = control)
    list(
      coefficients = drop(white %*% found$coefficients),
      loglik = found$loglik - sum(log(abs(diag(white)))),
      iter = found$iter,
      converged = TRUE
    )
  }
  method <- firth_method
  environment(method) <- list2env(list(firth_estimates = patient), parent = environment(method))
  refit(fit, method = method)
}

tight_rlm <- function(fit) refit(fit, acc = 1e-13, maxit = 2000)

# The call holds the random state, so the search starts from the same subsets.
tight_lmrob <- function(fit) {
  refit(fit, rel.tol = 1e-12, refine.tol = 1e-12, scale.tol = 1e-13, max.it = 5000, k.max = 5000)
}

# A `set.seed` for the rerun with this number. The step is wide, because an analysis may seed its
# repetitions with seed, seed + 1, and so on.
shifted_seeds <- function(number) {
  function(seed, ...) base::set.seed((seed + number * 1000003) %% .Machine$integer.max, ...)
}

# For each tau whose fit is not unique, all the fits with the least loss. By the duality of linear
# programmes, they are those that keep each row on the side of the line that its dual value gives.
rq_solution_sets <- function(fit) {
  problem <- rq_problem(fit)
  # Data this large were not fitted by the simplex method, which would take too long.
  if (fit$method != "br" && nrow(problem$x) > 20000) {
    return(list())
  }
  sets <- lapply(rq_by_tau(fit), function(one) {
    simplex <- suppressWarnings(quantreg::rq.fit.br(problem$x, problem$y, one$tau))
    side <- (simplex$dual > 1 - 1e-9) - (simplex$dual < 1e-9)
    sizes <- sqrt(colMeans(problem$x^2))
    directions <- free_directions(t(problem$x[side == 0, , drop = FALSE]) / sizes) / sizes
    if (!ncol(directions)) {
      return(NULL)
    }
    normals <- side * problem$x %*% directions
    lengths <- sqrt(rowSums(normals^2))
    residuals <- drop(problem$y - problem$x %*% coef(one))
    kept <- lengths > 1e-9
    faces <- binding_faces(
      normals[kept, , drop = FALSE] / lengths[kept], (side * residuals / lengths)[kept]
    )
    loss <- check_loss(residuals, one$tau, 1)
    if (faces$width > 1e-9 * mean(abs(residuals))) {
      list(
        tau = one$tau, loss = loss, directions = c(directions),
        normals = c(t(faces$normals)), bounds = faces$bounds
      )
    }
  })
  Filter(Negate(is.null), sets)
}

# An orthonormal basis of what is at right angles to every column.
free_directions <- function(columns) {
  if (!ncol(columns)) {
    return(diag(nrow(columns)))
  }
  decomposition <- qr(columns)
  qr.Q(decomposition, complete = TRUE)[, -seq_len(decomposition$rank), drop = FALSE]
}

# Of the inequalities `normals %*% z <= bounds`, those that reach the box around their solutions.
binding_faces <- function(normals, bounds) {
  nearest <- order(bounds)
  nearest <- nearest[!duplicated(round(normals[nearest, , drop = FALSE], 12))]
  normals <- normals[nearest, , drop = FALSE]
  bounds <- pmax(bounds[nearest], 0)
  unit <- max(bounds, 1e-300)
  furthest <- function(aim) {
    # lp() takes no negative variable.
    solved <- lpSolve::lp("max", c(aim, -aim), cbind(normals, -normals), "<=", bounds / unit)
    stopifnot(solved$status == 0)
    solved$objval * unit
  }
  high <- apply(diag(ncol(normals)), 1, furthest)
  low <- -apply(-diag(ncol(normals)), 1, furthest)
  reach <- pmax(normals, 0) %*% high + pmin(normals, 0) %*% low
  kept <- bounds <= reach + 1e-7 * unit
  list(normals = normals[kept, , drop = FALSE], bounds = bounds[kept], width = max(high - low))
}
