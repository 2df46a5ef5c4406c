x <- seq(1, 10, length.out = 60)
curved <- data.frame(x = x, y = x^2 + x * sin(7 * seq_along(x)) / 5, w = 1 / x^2)
fit <- lm(y ~ x + I(x^2), curved, weights = w)
emit("inverse variances", marginaleffects::avg_slopes(fit)$estimate)

cells <- emmeans::emmeans(lm(breaks ~ wool * tension, warpbreaks), "wool", by = "tension")
emit("across groups", summary(pairs(cells), by = NULL, adjust = "holm")$p.value)
emit("means across groups", summary(cells, by = NULL, adjust = "bonferroni")$lower.CL)
