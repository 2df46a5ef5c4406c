local({
  air <- transform(airquality, w = 1 * (Day > 10))
  intercept <- function(fit) summary(fit)$p.table[, 1:2]
  kept <- air[air$w > 0, ]
  proof(
    "rows_of_weight_zero",
    r = intercept(mgcv::gam(Ozone ~ s(Wind), data = air, weights = w)),
    twin = intercept(mgcv::gam(Ozone ~ s(Wind), data = kept, weights = w)),
    right = intercept(mgcv::gam(Ozone ~ s(Wind), data = kept))
  )
})

local({
  fit <- mgcv::gam(mpg ~ s(disp, k = 4) + I(wt - mean(wt)), data = mtcars)
  proof(
    "a_mean_in_a_parametric_term",
    r = c(predict(fit, mtcars[1:5, ])), twin = fitted(fit)[1:5],
    right = c(predict(mgcv::gam(mpg ~ s(disp, k = 4) + wt, data = mtcars), mtcars[1:5, ]))
  )
})

local({
  fit <- mgcv::gam(carb ~ s(disp, k = 4) + offset(log(wt)), poisson, mtcars)
  at <- list(disp = 200, wt = 3)
  proof(
    "a_marginal_mean_with_an_offset",
    r = predict(emmeans::emmeans(fit, "1", at = at, data = mtcars), type = "response"),
    twin = c(predict(fit, at, type = "response")),
    right = 3 * exp(sum(predict(fit, at, type = "lpmatrix") * coef(fit)))
  )
})
