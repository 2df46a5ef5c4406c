pupils <- lavaan::HolzingerSwineford1939[paste0("x", 1:9)]
abilities <- "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
usual <- lavaan::cfa(abilities, pupils)

proof(
  "all_items_times_500",
  r = lavaan::coef(lavaan::cfa(abilities, pupils * 500))[1:2], twin = lavaan::coef(usual)[1:2],
  right = lavaan::coef(lavaan::cfa(abilities, pupils * 500, optim.method = "gn"))[1:2]
)

# Each item may load on two more factors, and each pair of items may covary.
proof(
  "indices_with_one_item_times_150",
  r = nrow(lavaan::modindices(lavaan::cfa(abilities, transform(pupils, x2 = 150 * x2)))),
  twin = nrow(lavaan::modindices(usual)), right = 9 * 2 + choose(9, 2)
)

local({
  test <- function(model) lavaan::fitMeasures(lavaan::cfa(model, pupils), c("chisq", "df"))
  found <- factanal(pupils[c(7, 1:3)], 1)
  proof(
    "a_weak_marker_fixed_at_one",
    r = test("f =~ 1*x7 + x1 + x2 + x3"), twin = test("f =~ 2*x7 + x1 + x2 + x3"),
    right = c(301 * found$criteria[["objective"]], found$dof)
  )
})

local({
  slopes <- function(model) lavaan::coef(lavaan::sem(model, airquality, missing = "ml"))[1:2]
  # The normal likelihood of each row's own values, maximized over the mean and a Cholesky factor.
  days <- scale(airquality[c("Temp", "Ozone", "Solar.R")])
  covariance <- function(p) crossprod(replace(diag(3), upper.tri(diag(3), TRUE), p[4:9]))
  patterns <- split(seq_len(nrow(days)), apply(is.na(days), 1, toString))
  deviance <- function(p) {
    sum(vapply(patterns, function(rows) {
      seen <- !is.na(days[rows[1], ])
      own <- covariance(p)[seen, seen, drop = FALSE]
      -2 * sum(mvtnorm::dmvnorm(days[rows, seen, drop = FALSE], p[1:3][seen], own, log = TRUE))
    }, 0))
  }
  start <- c(0, 0, 0, 1, 0, 1, 0, 0, 1)
  best <- covariance(nlminb(start, deviance, control = list(rel.tol = 1e-14))$par)
  units <- attr(days, "scaled:scale")
  proof(
    "a_covariance_that_goes_without_saying",
    r = slopes("Temp ~ Ozone + Solar.R"), twin = slopes("Temp ~ Ozone + Solar.R; Ozone ~~ Solar.R"),
    right = solve(best[-1, -1], best[-1, 1]) * units[1] / units[-1]
  )
})
