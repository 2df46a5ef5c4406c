# The likelihood of two-part count models, with its exact first and second derivatives.
#
# A "jet" holds each row's log-probability (`value`) and its derivatives in the model's k linear
# predictors: `first` has k columns, and `second` has k * k. The log of a theta is such a predictor.

# `first` and `second` concern only the predictors numbered in `slots`.
new_jet <- function(value, first, second, slots, k) {
  jet <- list(
    value = value,
    first = matrix(0, length(value), k),
    second = matrix(0, length(value), k * k)
  )
  jet$first[, slots] <- first
  jet$second[, outer(slots, (slots - 1) * k, `+`)] <- second
  jet
}

jet_sum <- function(a, b, sign = 1) Map(function(one, other) one + sign * other, a, b)

row_products <- function(first) {
  columns <- seq_len(ncol(first))
  first[, rep(columns, ncol(first)), drop = FALSE] *
    first[, rep(columns, each = ncol(first)), drop = FALSE]
}

# From the log of p to the log of 1 - p.
jet_complement <- function(jet) {
  value <- log(-expm1(jet$value))
  odds <- exp(jet$value - value)
  first <- -odds * jet$first
  second <- -odds * (jet$second + row_products(jet$first)) - row_products(first)
  list(value = value, first = first, second = second)
}

# From the logs of p and q to the log of p + q.
jet_either <- function(a, b) {
  share <- plogis(a$value - b$value)
  rest <- plogis(b$value - a$value)
  list(
    value = pmax(a$value, b$value) + log1p(exp(-abs(a$value - b$value))),
    first = share * a$first + rest * b$first,
    second = share * a$second + rest * b$second + share * rest * row_products(a$first - b$first)
  )
}

# Of the event, or with `upper` of its absence.
binary_jet <- function(eta, link, upper, slot, k) {
  distribution <- link_distribution(link)
  value <- distribution$log_tail(eta, upper)
  first <- exp(distribution$log_density(eta) - value) * if (upper) -1 else 1
  new_jet(value, first, first * (distribution$slope(eta) - first), slot, k)
}

# `theta` is Inf for the Poisson. It is estimated if `slots` has a second entry.
count_jet <- function(y, eta, theta, slots, k) {
  mu <- exp(eta)
  if (length(slots) == 1 && is.infinite(theta)) {
    return(new_jet(dpois(y, mu, log = TRUE), y - mu, -mu, slots, k))
  }
  value <- dnbinom(y, size = theta, mu = mu, log = TRUE)
  share <- theta / (theta + mu)
  spread <- share * mu / (theta + mu)
  if (length(slots) == 1) {
    return(new_jet(value, share * (y - mu), -spread * (y + theta), slots, k))
  }
  steps <- polygamma_steps(y, theta)
  by_theta <- theta * (steps$first - log1p(mu / theta)) - share * (y - mu)
  twice <- by_theta + theta^2 * steps$second + share * mu + share^2 * (y - mu)
  mixed <- spread * (y - mu)
  second <- c(-spread * (y + theta), mixed, mixed, twice)
  new_jet(value, c(share * (y - mu), by_theta), second, slots, k)
}

# digamma and trigamma at theta + y, less those at theta. As sums, they survive a huge theta.
polygamma_steps <- function(y, theta) {
  if (max(y) > 1e5) {
    return(list(
      first = digamma(theta + y) - digamma(theta),
      second = trigamma(theta + y) - trigamma(theta)
    ))
  }
  parts <- 1 / (theta + (seq_len(max(y)) - 1))
  list(first = c(0, cumsum(parts))[y + 1], second = -c(0, cumsum(parts^2))[y + 1])
}

# `kind` has `hurdle`, `link`, and in `dist` the distribution of each part. `eta` has a column for
# each predictor: count, zero, then the logs of their thetas. All of `y` is zero, or none of it.
two_part_jet <- function(kind, y, eta) {
  k <- ncol(eta)
  counts <- function(part, y) {
    slot <- match(part, c("count", "zero"))
    if (kind$dist[[part]] != "negbin") {
      return(count_jet(y, eta[, slot], if (kind$dist[[part]] == "poisson") Inf else 1, slot, k))
    }
    theta_slot <- if (part == "count") 3 else k
    count_jet(y, eta[, slot], exp(eta[1, theta_slot]), c(slot, theta_slot), k)
  }
  binary <- function(upper) binary_jet(eta[, 2], kind$link, upper, 2, k)
  is_binary <- kind$dist[["zero"]] == "binomial"
  if (!kind$hurdle) {
    counted <- jet_sum(binary(upper = TRUE), counts("count", y))
    if (y[1] == 0) jet_either(binary(upper = FALSE), counted) else counted
  } else if (y[1] == 0) {
    if (is_binary) binary(upper = TRUE) else counts("zero", y)
  } else {
    crossed <- if (is_binary) binary(upper = FALSE) else jet_complement(counts("zero", 0 * y))
    truncated <- jet_sum(counts("count", y), jet_complement(counts("count", 0 * y)), -1)
    jet_sum(crossed, truncated)
  }
}

# The parameters are the count's coefficients, the zero part's, and the log of each theta.
two_part_problem <- function(kind, y, weights, equations) {
  constant <- list(x = matrix(1, length(y)))
  equations <- c(equations, rep(list(constant), sum(kind$dist == "negbin")))
  own <- lapply(equations, function(equation) {
    whitened_rows(list(y = round(y), prior.weights = weights, offset = equation$offset), equation$x)
  })
  owner <- rep(seq_along(own), vapply(own, function(each) ncol(each$x), 0))
  sets <- lapply(list(which(own$count$y == 0), which(own$count$y > 0)), function(rows) {
    list(
      rows = rows, y = own$count$y[rows], weights = own$count$weights[rows],
      x = lapply(own, function(each) each$x[rows, , drop = FALSE]),
      offsets = lapply(own, function(each) rep_len(each$offset, nrow(each$x))[rows])
    )
  })
  at <- function(point) {
    sums <- lapply(sets, function(set) {
      eta <- do.call(cbind, Map(`+`, Map(`%*%`, set$x, split(point, owner)), set$offsets))
      summed_jet(two_part_jet(kind, set$y, eta), set$x, set$weights, owner)
    })
    scores <- function() {
      rows <- order(c(sets[[1]]$rows, sets[[2]]$rows))
      rbind(sums[[1]]$scores(), sums[[2]]$scores())[rows, , drop = FALSE]
    }
    totals <- c("value", "gradient", "information")
    c(jet_sum(sums[[1]][totals], sums[[2]][totals]), scores = scores)
  }
  # Counts near their own values or, for zeros, near the others'; even odds; and thetas of 1.
  start <- function() {
    log_counts <- log(replace(y, y == 0, median(y[y > 0])))
    near <- c(list(log_counts), rep(list(0 * y), length(own) - 1))
    unlist(Map(function(each, eta) each$point_near(eta), own, near), use.names = FALSE)
  }
  list(
    at = at, start = start, basis = block_diagonal(lapply(own, `[[`, "basis")),
    reach = unlist(lapply(own, `[[`, "reach"), use.names = FALSE)
  )
}

# The chain rule, from linear predictors to coefficients. `owner` numbers each one's predictor.
summed_jet <- function(jet, x, weights, owner) {
  k <- length(x)
  gradient <- numeric(length(owner))
  information <- diag(length(owner))
  for (i in seq_len(k)) {
    gradient[owner == i] <- crossprod(x[[i]], weights * jet$first[, i])
    for (j in i:k) {
      block <- -crossprod(x[[i]], weights * jet$second[, i + (j - 1) * k] * x[[j]])
      information[owner == i, owner == j] <- block
      information[owner == j, owner == i] <- t(block)
    }
  }
  list(
    value = sum(weights * jet$value),
    gradient = gradient,
    scores = function() weights * jet$first[, owner] * do.call(cbind, x),
    information = information
  )
}
