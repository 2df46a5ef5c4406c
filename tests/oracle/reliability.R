# Cronbach's alpha from the analysis of variance of rows by items, as Hoyt and Feldt have it.
items <- na.omit(airquality[1:4])
items$Wind <- sum(range(airquality[1:4], na.rm = TRUE)) - items$Wind
hoyt <- function(items) {
  long <- data.frame(y = unlist(items), row = factor(c(row(items))), item = factor(c(col(items))))
  anova(lm(y ~ row + item, long))["row", "F value"]
}
df <- c(110, 330)
emit("scale", c(
  1 - c(1, qf(0.95, df[1], df[2]), qf(0.05, df[1], df[2])) / hoyt(items),
  1 - 1 / hoyt(as.data.frame(scale(items))), mean(rowMeans(items)), sd(rowMeans(items))
))
emit("items", cbind(
  colMeans(items), sapply(items, sd), sapply(1:4, function(i) cor(items[i], rowSums(items[-i]))),
  sapply(1:4, function(i) 1 - 1 / hoyt(items[-i]))
))
