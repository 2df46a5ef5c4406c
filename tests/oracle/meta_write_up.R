attachNamespace("metafor")
trials <- escalc("OR", ai = ai, n1i = n1i, ci = ci, n2i = n2i, data = metadat::dat.egger2001)
fit <- rma(yi, vi, data = trials)
ends <- function(fit, ...) unlist(unclass(predict(fit, ...))[c("pred", "ci.lb", "ci.ub")])

emit("without the second", ends(update(fit, subset = -2)))
emit("I2", confint(fit)$random[3, ])
emit("filled", c(trimfill(fit)$k0, ends(trimfill(fit), transf = exp)))
apart <- lapply(split(trials, trials$year > 1990), function(rows) rma(yi, vi, data = rows))
between <- rma(sapply(apart, coef), sapply(apart, vcov), method = "EE")
emit("between", c(between$QE, between$QEp))

shares <- rma(measure = "PLO", xi = xi, ni = ni, data = metadat::dat.pritz1997)
emit("proportion", ends(shares, transf = plogis, level = 90))

# The total I-squared, by the projection matrix of the inverse-variance weights.
rows <- metadat::dat.assink2016
total <- sum(rma.mv(yi, vi, random = ~ 1 | study / esid, data = rows)$sigma2)
w <- 1 / rows$vi
emit("total I2", 100 * total / (total + (nrow(rows) - 1) / sum(w - w^2 / sum(w))))
