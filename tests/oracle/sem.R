pupils <- lavaan::HolzingerSwineford1939
abilities <- "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
emit_columns <- function(key, table, columns) {
  for (column in columns) emit(paste0(key, "/", column), table[[column]])
}

local({
  model <- "visual =~ x1 + x2 + x3; x4 ~ a*visual; x5 ~ b*x4 + visual; ab := a*b"
  gappy <- transform(pupils, x2 = replace(x2, 1:20, NA))
  fits <- list(
    plain = lavaan::sem(model, pupils, se = "bootstrap", bootstrap = 40, iseed = 7),
    fixed = lavaan::sem(
      "x4 ~ x1; x5 ~ x4 + x1", pupils, se = "bootstrap", bootstrap = 40, iseed = 7,
      group = "school", group.label = levels(pupils$school)
    ),
    gappy = lavaan::sem(model, gappy, missing = "ml", se = "bootstrap", bootstrap = 40, iseed = 7)
  )
  for (name in names(fits)) {
    limits <- c("se", "ci.lower", "ci.upper")
    corrected <- lavaan::parameterEstimates(fits[[name]], boot.ci.type = "bca.simple")
    emit_columns(paste0(name, "/percentile"), lavaan::parameterEstimates(fits[[name]]), limits)
    emit_columns(paste0(name, "/corrected"), corrected, limits)
    emit_columns(paste0(name, "/standardized"), lavaan::standardizedSolution(fits[[name]]), limits)
    effects <- lavaan::lavEffects(fits[[name]], c("total", "indirect", "direct"))
    emit_columns(paste0(name, "/effects"), effects, c("se", "ci_lower", "ci_upper"))
  }
})

local({
  items <- paste0("x", 1:9)
  quarters <- function(x) findInterval(x, quantile(x, 1:3 / 4))
  graded <- replace(pupils, items, lapply(pupils[items], quarters))
  steps <- function(name, kinds, ...) {
    fits <- lapply(0:length(kinds), function(at) {
      equal <- if (at) kinds[seq_len(at)] else ""
      lavaan::cfa(
        abilities, ..., group = "school", group.label = levels(pupils$school), group.equal = equal
      )
    })
    tests <- sapply(seq_along(kinds), function(at) {
      tests <- lavaan::lavTestLRT(fits[[at]], fits[[at + 1]])
      unlist(tests[2, c("Chisq diff", "Df diff", "Pr(>Chisq)")])
    })
    emit(paste0("invariance/", name), t(tests))
  }
  steps(
    "robust", c("loadings", "intercepts", "residuals"), pupils,
    estimator = "MLR", group.partial = "x3~1"
  )
  steps("ordered", c("thresholds", "loadings", "intercepts"), graded, ordered = items)
  one <- lavaan::cfa(paste("g =~", paste(items, collapse = "+")), pupils)
  emit("nested", lavaan::lavTestLRT(one, lavaan::cfa(abilities, pupils))[2, "Chisq diff"])
})

# Three indicators of one factor are fitted exactly, so its loadings follow from the covariances.
local({
  s <- cov(pupils[c("x4", "x5", "x6")])
  common <- c(s[1, 2] * s[1, 3] / s[2, 3], s[1, 2] * s[2, 3] / s[1, 3], s[1, 3] * s[2, 3] / s[1, 2])
  shares <- common / diag(s)
  emit("reliability", c(
    1.5 * (1 - sum(diag(s)) / sum(s)), sum(sqrt(common))^2 / sum(s),
    sum(sqrt(shares))^2 / (sum(sqrt(shares))^2 + sum(1 - shares)), mean(shares)
  ))
  emit("bartlett", lavaan::lavPredict(lavaan::cfa(abilities, pupils), method = "Bartlett"))
})

# With no latent variable, the likelihood and the slopes are those of least squares.
local({
  states <- as.data.frame(state.x77)
  line <- lm(Income ~ Area + Population + Illiteracy, states)
  emit("states", c(coef(line)[-1], logLik(line)))
  emit("dummies", coef(lm(weight ~ group, PlantGrowth))[-1])
})
