# What a reference keeps of a quantile regression: other standard errors, and other solutions.

rq_facts <- function(fit) {
  c(plain_facts(fit), list(variants = c("nid", "iid", "ker", "kernel_low", "kernel_high")))
}

rq_variant <- function(fit, name, level) {
  if (!startsWith(name, "kernel")) {
    fit$own$covariances <- rq_covariances(fit$native, name)
    return(rq_coefficients(fit, level))
  }
  problem <- rq_problem(fit$native)
  errors <- lapply(split_by_tau(fit$native), function(one) {
    kernel_errors(problem$x, problem$y, coef(one), one$tau, if (name == "kernel_low") min else max)
  })
  list(std_error = unlist(errors))
}

# The sandwich of Greene's Econometric Analysis, with Hall and Sheather's bandwidth. A row on the
# line takes the `extreme` of the two weights.
kernel_errors <- function(x, y, estimate, tau, extreme) {
  residuals <- drop(y - x %*% estimate)
  shares <- tau + c(-1, 1) * quantreg::bandwidth.rq(tau, length(y))
  width <- min(sqrt(mean((y - mean(y))^2)), IQR(residuals) / 1.34) * diff(qnorm(shares))
  density <- mean(0.75 * pmax(1 - (residuals / width)^2, 0)) / width
  weights <- ifelse(residuals > 0, tau, 1 - tau)
  weights[abs(residuals) < 1e-9 * mean(abs(residuals))] <- extreme(tau, 1 - tau)
  sqrt(colSums((weights / density * x %*% chol2inv(qr.R(qr(x, tol = 0))))^2))
}

# For each tau whose fit is not unique, all the fits of minimum loss. By the duality of linear
# programmes, they are those that keep each row on the side of the line that its dual value gives.
rq_solution_sets <- function(fit) {
  problem <- rq_problem(fit$native)
  # Data this large were not fitted by the simplex method, which would take too long.
  if (fit$native$method != "br" && nrow(problem$x) > 20000) {
    return(list())
  }
  sets <- lapply(split_by_tau(fit$native), function(one) {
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

rq_reference <- like(
  plain_reference,
  facts = rq_facts, variant = rq_variant, solutions = rq_solution_sets
)
