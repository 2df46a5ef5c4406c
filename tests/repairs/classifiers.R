local({
  rows <- expand.grid(b = 0:5, a = 0:5)
  rows$y <- as.numeric(rows$a + rows$b + 2 * (0:35 %% 4) > 9)
  area <- function(formula) {
    pROC::auc(rows$y, fitted(glm(formula, binomial, rows)), levels = 0:1, direction = "<")
  }
  total <- split(rows$a + rows$b, rows$y)
  proof(
    "equal_sums_that_round_apart",
    r = area(y ~ I(20 + a / 10 + b / 10 - 20)), twin = area(y ~ I(a + b)),
    right = mean(sign(outer(total[["1"]], total[["0"]], `-`)) + 1) / 2
  )
})

# With a score of 0 or 1 the area is the mean of two shares, and its variance is a binomial's.
local({
  area <- function(score, y) (1 + mean(score[y == 1]) - mean(score[y == 0])) / 2
  error <- function(score, y, fold) {
    squares <- (score - ave(score, y, fold))^2 / 4 / ifelse(y == 1, mean(y), 1 - mean(y))^2
    sqrt(mean(tapply(squares, fold, mean)) / length(y))
  }
  set.seed(1)
  n <- 300
  misses <- replicate(n, {
    y <- rep(0:1, 100)
    score <- rbinom(200, 1, ifelse(y == 1, 0.3, 0.1))
    errors <- c(cvAUC::ci.cvAUC(score, y)$se, error(score, y, rep(1, 200)))
    abs(area(score, y) - 0.6) > qnorm(0.975) * errors
  })

  births <- MASS::birthwt
  fold <- integer(nrow(births))
  set.seed(42)
  for (class in 1:0) {
    fold[sample(which(births$low == class))] <- rep_len(1:2, sum(births$low == class))
  }
  held_out <- numeric(nrow(births))
  for (k in 1:2) {
    trained <- glm(low ~ ui, binomial, births[fold != k, ])
    held_out[fold == k] <- predict(trained, births[fold == k, ])
  }
  proof(
    "interval_of_a_binary_predictor",
    r = cvAUC::ci.cvAUC(held_out, births$low, folds = fold)$se,
    right = error(births$ui, births$low, fold),
    rates = c(stated = 0.05, r = mean(misses[1, ]), right = mean(misses[2, ]), n = n)
  )
})
