engel <- get(utils::data("engel", package = "quantreg"))
households <- with(
  list(row = seq_len(nrow(engel))),
  transform(engel, year = 2000 + row %% 20, w = 1 + row %% 3, rare = +(row <= 3))
)
far_trend <- foodexp ~ income + year + I(year^2)
centred_trend <- foodexp ~ income + I(year - 2010) + I((year - 2010)^2)

# ---- rlm and lmrob, against reweighted least squares by hand ----

equation <- function(formula, data) {
  list(x = model.matrix(formula, data), y = model.response(model.frame(formula, data)))
}

left_by <- function(rows, estimate) drop(rows$y - rows$x %*% estimate)

reweighted <- function(rows, start, weigh, steps = 400) {
  for (step in seq_len(steps)) start <- lm.wfit(rows$x, rows$y, weigh(left_by(rows, start)))$coef
  start
}

huber_proof <- function(name, formula, data, ...) {
  rows <- equation(formula, data)
  spread <- function(left) median(abs(left)) / 0.6745
  weigh <- function(left) pmin(1, 1.345 * spread(left) / abs(left))
  right <- reweighted(rows, qr.solve(rows$x, rows$y), weigh)
  # Both estimates are meant to be a root of these equations.
  height <- function(estimate) {
    left <- left_by(rows, estimate)
    -sum(crossprod(rows$x, weigh(left) * left)^2)
  }
  r <- suppressWarnings(coef(MASS::rlm(formula, data, ...)))
  proof(name, r = r, right = right, heights = c(height(r), height(right)))
}

huber_proof("rlm_past_twenty_iterations", Calls ~ Year, robustbase::telef, acc = 1e-10)
huber_proof("rlm_beside_a_huge_outlier", dist ~ speed, within(cars, dist[7] <- 1e7))

bisquare_loss <- function(z, k) 1 - pmax(1 - (z / k)^2, 0)^3

bisquare_weight <- function(z, k) pmax(1 - (z / k)^2, 0)^2

# Yohai's estimate, from the start that MASS finds.
mm_by_hand <- function(formula, data) {
  rows <- equation(formula, data)
  m_scale <- function(left) {
    excess <- function(s) sum(bisquare_loss(left / s, 1.54764)) - (length(left) - ncol(rows$x)) / 2
    uniroot(excess, c(1e-3, 10) * sd(left), tol = 1e-12)$root
  }
  set.seed(1)
  start <- coef(MASS::lqs(formula, data, method = "S"))
  start <- reweighted(rows, start, function(left) bisquare_weight(left / m_scale(left), 1.54764))
  scale <- m_scale(left_by(rows, start))
  estimate <- reweighted(rows, start, function(left) bisquare_weight(left / scale, 4.685061))
  list(estimate = estimate, left = left_by(rows, estimate), scale = scale)
}

seeded_lmrob <- function(...) {
  set.seed(42)
  suppressWarnings(do.call(robustbase::lmrob, list(...)))
}

mm_proof <- function(name, formula, data) {
  r <- coef(seeded_lmrob(formula, data))
  right <- mm_by_hand(formula, data)
  # The length of the gradient tells a near miss better than the flat objective does.
  rows <- equation(formula, data)
  height <- function(estimate) {
    left <- left_by(rows, estimate)
    -sum(crossprod(rows$x, bisquare_weight(left / right$scale, 4.685061) * left)^2)
  }
  proof(name, r = r, right = right$estimate, heights = c(height(r), height(right$estimate)))
}

mm_proof("lmrob_past_fifty_iterations", wt ~ hp + vs, mtcars)
mm_proof("lmrob_past_its_refinements", Fertility ~ Agriculture + Catholic, swiss)

proof(
  "lmrob_far_from_zero",
  r = coef(seeded_lmrob(I(dist + 1e8) ~ speed, cars))[2],
  twin = coef(seeded_lmrob(dist ~ speed, cars))[2],
  right = mm_by_hand(dist ~ speed, cars)$estimate[2]
)

local({
  rows <- transform(households, year = 2008 + year %% 4)
  error <- function(formula) sqrt(vcov(seeded_lmrob(formula, rows))[4, 4])
  in_decades <- foodexp ~ scale(income) + I(year / 10 - 201) + I((year / 10 - 201)^2)
  proof(
    "lmrob_year_and_square",
    r = error(far_trend), twin = error(centred_trend), right = error(in_decades) / 100
  )
})

local({
  reported <- function(...) summary(seeded_lmrob(..., data = cars))$r.squared
  # Renaud and Victoria-Feser's, with the factor that robustbase has for the bisquare.
  by_hand <- function(formula) {
    mm <- mm_by_hand(formula, cars)
    y <- equation(formula, cars)$y
    w <- bisquare_weight(mm$left / mm$scale, 4.685061)
    total <- sum(w * (y - attr(terms(formula), "intercept") * weighted.mean(y, w))^2)
    left <- sum(w * mm$left^2)
    (total - left) / (total - left + 1.207617 * left)
  }
  proof(
    "lmrob_offset",
    r = reported(dist ~ speed + offset(speed)), twin = reported(I(dist - speed) ~ speed),
    right = by_hand(I(dist - speed) ~ speed)
  )
  proof(
    "lmrob_weights",
    r = reported(dist ~ 0 + speed, weights = cars$speed^-2),
    twin = reported(I(dist / speed) ~ 0 + I(speed / speed)),
    right = by_hand(I(dist / speed) ~ 0 + I(speed / speed))
  )
})

# ---- Rows of weight zero ----

local({
  rows <- transform(households, w = pmin(w - 1, 1))
  kept <- subset(rows, w > 0)
  errors <- function(fit, ...) coef(summary(fit, ...))[, 2]
  proof(
    "rlm_zero_weights",
    r = errors(MASS::rlm(foodexp ~ income, rows, w)),
    twin = errors(MASS::rlm(foodexp ~ income, kept, w)),
    right = errors(MASS::rlm(foodexp ~ income, kept))
  )
  proof(
    "rq_zero_weights",
    r = errors(quantreg::rq(foodexp ~ income, 0.45, rows, weights = w), se = "nid"),
    twin = errors(quantreg::rq(foodexp ~ income, 0.45, kept, weights = w), se = "nid"),
    right = errors(quantreg::rq(foodexp ~ income, 0.45, kept), se = "nid")
  )
})

# ---- rq ----

tau <- 0.437

quantile_fit <- function(formula, data = households, ...) {
  suppressWarnings(do.call(quantreg::rq, list(formula, tau, data, ...)))
}

error_of <- function(fit, ..., at = 2) {
  set.seed(42)
  coef(summary(fit, ...))[at, 2]
}

# The line of least loss passes through two rows, so all pairs can be tried.
least_loss <- function(weights = 1) {
  pairs <- combn(nrow(engel), 2)
  rise <- function(values) values[pairs[2, ]] - values[pairs[1, ]]
  slope <- rise(engel$foodexp) / rise(engel$income)
  lines <- rbind(engel$foodexp[pairs[1, ]] - slope * engel$income[pairs[1, ]], slope)
  left <- engel$foodexp - cbind(1, engel$income) %*% lines
  losses <- colSums(weights * left * (tau - (left < 0)))
  list(estimate = lines[, which.min(losses)], loss = min(losses, na.rm = TRUE))
}

proof(
  "rq_weighted_loss",
  r = quantile_fit(foodexp ~ income, weights = households$w)$rho,
  twin = quantile_fit(foodexp ~ income, households[rep(seq_len(nrow(engel)), households$w), ])$rho,
  right = least_loss(households$w)$loss
)

proof(
  "rq_interior_point_on_a_tiny_outcome",
  r = coef(quantile_fit(I(foodexp * 1e-11) ~ income, method = "fn")) / 1e-11,
  twin = coef(quantile_fit(foodexp ~ income, method = "fn")), right = least_loss()$estimate
)

# Hendricks and Koenker's covariance, from the lines on either side.
sandwich_by_hand <- function(formula, data = households) {
  rows <- equation(formula, data)
  width <- quantreg::bandwidth.rq(tau, nrow(rows$x))
  line <- function(at) rows$x %*% quantreg::rq.fit(rows$x, rows$y, at)$coefficients
  gap <- drop(line(tau + width) - line(tau - width))
  density <- ifelse(gap > 1e-9, 2 * width / gap, 0)
  bread <- solve(crossprod(rows$x * sqrt(density)))
  tau * (1 - tau) * bread %*% crossprod(rows$x) %*% bread
}

proof(
  "rq_errors_of_a_tiny_outcome",
  r = error_of(quantile_fit(I(foodexp * 1e-8) ~ income), se = "nid") / 1e-8,
  twin = error_of(quantile_fit(foodexp ~ income), se = "nid"),
  right = sqrt(sandwich_by_hand(foodexp ~ income)[2, 2])
)

proof(
  "rq_errors_of_a_huge_outcome",
  r = error_of(quantile_fit(I(disp * 1e9) ~ mpg + cyl + hp, mtcars), se = "nid") / 1e9,
  twin = error_of(quantile_fit(disp ~ mpg + cyl + hp, mtcars), se = "nid"),
  right = sqrt(sandwich_by_hand(disp ~ mpg + cyl + hp, mtcars)[2, 2])
)

proof(
  "rq_iid_errors_far_from_zero",
  r = error_of(quantile_fit(I(foodexp + 1e10) ~ income), se = "iid"),
  twin = error_of(quantile_fit(foodexp ~ income), se = "iid"),
  right = error_of(quantile_fit(I(foodexp - income) ~ income), se = "iid")
)

local({
  errors <- function(formula, covariance) {
    x <- model.matrix(formula, households)[1:5, ]
    sqrt(rowSums((x %*% covariance) * x))
  }
  reported <- function(formula) {
    errors(formula, summary(quantile_fit(formula), se = "nid", covariance = TRUE)$cov)
  }
  proof(
    "rq_year_and_square",
    r = reported(far_trend), twin = reported(centred_trend),
    right = errors(centred_trend, sandwich_by_hand(centred_trend))
  )
})

# The standard deviation of `estimate(rows)` over the resamples that summary.rq draws.
resampled_error <- function(resamples, estimate) {
  set.seed(42)
  drawn <- matrix(sample(nrow(engel), nrow(engel) * resamples, replace = TRUE), ncol = resamples)
  sd(apply(drawn, 2, function(at) estimate(households[at, ])), na.rm = TRUE)
}

local({
  formula <- foodexp ~ income + log(income)
  proof(
    "rq_bootstrap_of_a_small_column",
    r = error_of(quantile_fit(foodexp ~ income + I(log(income) * 1e-5)), se = "boot", R = 40),
    twin = error_of(quantile_fit(formula), se = "boot", R = 40),
    right = resampled_error(40, function(rows) coef(quantile_fit(formula, rows))[2])
  )
})

proof(
  "rq_bootstrap_of_a_rare_level",
  r = error_of(quantile_fit(I(foodexp + 5000 * rare) ~ rare), se = "boot", R = 100),
  twin = error_of(quantile_fit(foodexp ~ rare), se = "boot", R = 100),
  right = resampled_error(100, function(rows) {
    diff(tapply(rows$foodexp, factor(rows$rare, 0:1), quantile, tau, type = 1))
  })
)
