air <- log(AirPassengers)
belts <- as.data.frame(Seatbelts)
table_of <- function(fit) c(coef(fit), sqrt(diag(fit$var.coef)))
limits <- function(...) with(forecast::forecast(..., level = 95), c(mean, lower, upper))

local({
  x <- cbind(PetrolPrice = belts$PetrolPrice, law = belts$law)
  y <- ts(log(belts$drivers[1:180]), frequency = 12)
  fit <- forecast::Arima(y, c(1, 0, 0), c(1, 0, 0), x[1:180, ])
  emit("belts", table_of(fit))
  emit("belts forecast", limits(fit, xreg = x[181:192, ]))
  emit("belts fitted", c(fitted(fit)))
  emit("belts accuracy", forecast::accuracy(fit)[1, 1:6])
  correlations <- function(by) c(by(c(residuals(fit)), 24, plot = FALSE)$acf)
  emit("belts acf", c(correlations(acf)[-1], correlations(pacf)))
  emit("belts test", with(forecast::checkresiduals(fit, plot = FALSE), c(statistic, parameter)))
  joint <- car::linearHypothesis(fit, c("PetrolPrice", "law"))
  emit("belts joint", c(joint$Chisq[2], joint$`Pr(>Chisq)`[2]))
})

gappy <- replace(air, c(5, 50, 51), NA)
emit("gaps", table_of(forecast::Arima(gappy, c(0, 1, 1), c(0, 1, 1))))
closed <- ts(na.omit(c(gappy)), frequency = 12)
emit("closed up", coef(forecast::Arima(closed, c(0, 1, 1), c(0, 1, 1))))

local({
  # In these units R's standard errors are sound, and from this origin so is its first residual.
  x <- cbind(kms = belts$kms / 1e4, law = belts$law)
  fit <- forecast::Arima(ts(log(belts$drivers), frequency = 12), c(1, 0, 0), c(1, 0, 0), x)
  emit("kms", sqrt(diag(fit$var.coef))[4:5] / c(1e4, 1))
  fit <- forecast::Arima(austres - austres[1], c(0, 1, 1), include.drift = TRUE)
  emit("drift", limits(fit, 20) + austres[1])
  emit("drift criteria", unlist(fit[c("sigma2", "loglik", "aic", "aicc", "bic")]))
})

local({
  fit <- forecast::Arima(lynx, c(2, 0, 0), lambda = 0)
  emit("medians", limits(fit, 20))
  emit("means", limits(fit, 20, biasadj = TRUE))
  emit("negative power", limits(forecast::Arima(lynx, c(1, 0, 0), lambda = -0.5), 5))
})

for (type in c("none", "drift", "trend")) {
  found <- urca::ur.df(c(LakeHuron), type, lags = 2)
  trend <- c(none = "nc", drift = "c", trend = "ct")[[type]]
  emit(paste("adf", type), c(found@teststat[1], urca::punitroot(found@teststat[1], 95, trend)))
}
for (type in c("mu", "tau")) {
  found <- urca::ur.kpss(diff(diff(air, 12)), type)
  emit(paste("kpss", type), c(found@lag, found@teststat, found@cval[-3]))
}

local({
  x <- cbind(PetrolPrice = belts$PetrolPrice, law = belts$law)
  y <- ts(log(belts$drivers), frequency = 12)
  fit <- function(ar, x) forecast::Arima(head(y, 180), c(ar, 0, 0), c(1, 0, 0), x[1:180, ])
  full <- fit(1, x)
  ahead <- forecast::forecast(full, xreg = x[181:192, ])
  emit("belts hold-out", forecast::accuracy(ahead, tail(y, 12))[2, 1:6])
  emit("belts ratios", 2 * (full$loglik - c(fit(1, x[, 2, drop = FALSE])$loglik, fit(0, x)$loglik)))
  x[50, 1] <- y[50] <- NA
  emit("belts gap accuracy", forecast::accuracy(fit(1, x))[1, 1:6])
})

local({
  y <- c(LakeHuron) - mean(LakeHuron)
  chosen <- forecast::auto.arima(y, xreg = seq_along(y) - 49.5)
  emit("chosen", c(chosen$arma[c(1, 6, 2)], "intercept" %in% names(coef(chosen))))
  without <- forecast::Arima(y, chosen$arma[c(1, 6, 2)], include.mean = FALSE)
  emit("refitted", c(table_of(without), without$aic))
})
