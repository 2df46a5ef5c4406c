local({
  cars <- mtcars[c("mpg", "hp", "wt")]
  proof(
    "dot_with_weights",
    r = coef(lm(mpg ~ ., cars, weights = wt)),
    twin = coef(lm(mpg ~ ., cars[1:2], weights = cars$wt)),
    right = lm.wfit(cbind(1, cars$hp), cars$mpg, cars$wt)$coefficients
  )
})

local({
  numbered_from <- function(first) transform(lme4::sleepstudy, id = first + rep(0:17, each = 10))
  of_days <- function(fit) sqrt(vcov(fit)[2, 2])
  # In this balanced design both models take the slope's error from within the subjects.
  within <- of_days(lm(Reaction ~ Days + Subject, lme4::sleepstudy))
  fixed <- function(first) of_days(lm(Reaction ~ Days + factor(id), numbered_from(first)))
  proof("long_ids_in_a_factor", r = fixed(1e15), twin = fixed(0), right = within)
  mixed <- function(first) of_days(lme4::lmer(Reaction ~ Days + (1 | id), numbered_from(first)))
  proof("long_ids_as_groups", r = mixed(1e15), twin = mixed(0), right = within)
})

local({
  terms <- c(
    mean = "I(wt - mean(wt))", scale = "I(scale(wt)^2)", range = "cut(wt, 3, labels = FALSE)"
  )
  for (name in names(terms)) {
    fit <- lm(paste("mpg ~", terms[[name]]), mtcars)
    stored <- data.frame(mpg = mtcars$mpg, x = c(eval(str2lang(terms[[name]]), mtcars)))
    proof(
      paste0(name, "_of_new_rows"),
      r = predict(fit, mtcars[1:5, ]), twin = fitted(fit)[1:5],
      right = predict(lm(mpg ~ x, stored), stored[1:5, ])
    )
  }
})

proof(
  "condition_in_brackets",
  r = coef(update(lm(mpg ~ (wt > 3), mtcars), . ~ . + drat)),
  twin = coef(update(lm(mpg ~ I(wt > 3), mtcars), . ~ . + drat)),
  right = with(mtcars, lm.fit(cbind(1, wt > 3, drat), mpg))$coefficients
)
