lake <- data.frame(level = c(LakeHuron), year = c(time(LakeHuron)))

by_gls <- function(rows, form) {
  errors <- nlme::corAR1(form = form)
  nlme::gls(level ~ year, rows, errors, method = "ML", na.action = na.omit)
}
phi_and_slope <- function(fit) c(coef(fit$modelStruct$corStruct, FALSE), coef(fit)[2])

# A Kalman filter, which passes over missing values.
by_arima <- function(level) {
  control <- list(reltol = 1e-14)
  arima(
    level, c(1, 0, 0), xreg = lake$year - 1920, init = c(0.5, NA, NA), method = "ML",
    optim.control = control
  )
}

local({
  lake$level[0:97 %% 4 == 2] <- NA
  proof(
    "dropped_rows",
    r = phi_and_slope(by_gls(lake, ~1)), twin = phi_and_slope(by_gls(lake, ~year)),
    right = coef(by_arima(lake$level))[-2]
  )
})

local({
  months <- as.numeric(seq(as.Date("2001-01-01"), by = "month", length.out = 98))
  times <- list(steps_of_five = 5 * 0:97, steps_of_a_fraction = 0:97 / 4, steps_of_a_month = months)
  for (name in names(times)) {
    proof(
      name,
      r = phi_and_slope(by_gls(cbind(lake, at = times[[name]]), ~at)),
      twin = phi_and_slope(by_gls(lake, ~year)), right = coef(by_arima(lake$level))[-2]
    )
  }
})

local({
  seen <- cumsum(rep(2:3, 19))
  raw <- by_gls(lake[seen, ], ~year)
  best <- by_arima(replace(lake$level, -seen, NA))
  proof(
    "no_adjacent_times",
    r = phi_and_slope(raw), right = coef(best)[-2], heights = c(logLik(raw), logLik(best))
  )
})

local({
  rats <- as.data.frame(nlme::BodyWeight)
  errors <- function(structure) sqrt(diag(vcov(nlme::gls(weight ~ Time * Diet, rats, structure))))
  # At whole times, AR(1) in continuous time is the same model.
  continuous <- errors(nlme::corCAR1(form = ~ Time | Rat))
  proof(
    "a_first_step_that_fails",
    r = errors(nlme::corAR1(form = ~ Time | Rat)), twin = continuous, right = continuous
  )
})
