# lavaan's own tables for a model as its user wrote it, by the names of the rows.

emit_sem <- function(case, fit) {
  put <- function(table, name, columns, keys) {
    emit(paste(case, name, "rows"), do.call(paste, unname(as.list(table[keys]))))
    for (own in names(columns)) emit(paste(case, name, own), table[[columns[[own]]]])
  }
  labelled <- function(table) {
    group <- table$group %||% 0
    table$site <- if (is.character(group)) group else c("", "east", "north")[1 + group]
    table
  }
  keys <- c("lhs", "op", "rhs", "site")
  tests <- c(std_error = "se", statistic = "z", p_value = "pvalue")
  limits <- c(conf_low = "ci.lower", conf_high = "ci.upper")
  estimates <- labelled(lavaan::parameterEstimates(fit, level = 0.9))
  put(estimates, "coefficients", c(estimate = "est", tests, limits), keys)
  standardized <- labelled(lavaan::standardizedSolution(fit))
  put(standardized, "standardized", c(estimate = "est.std", tests, limits), keys)
  measures <- lavaan::fitMeasures(fit)
  put(list(name = names(measures), x = c(measures)), "measures", c(estimate = "x"), "name")
  changes <- c(modification_index = "mi", expected_change = "epc", std_expected_change = "sepc.all")
  put(labelled(lavaan::modindices(fit, minimum_value = 1e-8)), "indices", changes, keys)
  each <- function(values) if (lavaan::lavInspect(fit, "ngroups") > 1) values else list(values)
  emit(paste(case, "r_squared r_squared"), unlist(each(lavaan::lavInspect(fit, "rsquare"))))
  residuals <- lapply(each(lavaan::residuals(fit, type = "cor")), `[[`, 2)
  emit(paste(case, "residuals estimate"), unlist(lapply(residuals, function(x) x[lower.tri(x)])))
  if (any(lavaan::parTable(fit)$op == "==")) {
    scores <- lavaan::lavTestScore(fit)$uni
    emit(paste(case, "equalities statistic"), scores$X2.scaled %||% scores$X2)
  }
  if (any(estimates$op == "~")) {
    kinds <- c("total", "indirect", "direct")
    effects <- lavaan::lavEffects(fit, kinds, "delta", standardized = TRUE)
    columns <- c(estimate = "est", tests, conf_low = "ci_lower", std_estimate = "std.all")
    put(labelled(effects), "effects", columns, c("effect", "lhs", "rhs", "site"))
  }
  if (any(estimates$op == "=~")) {
    scores <- do.call(rbind, each(lavaan::lavPredict(fit)))
    rows <- unlist(lavaan::lavInspect(fit, "case.idx"))
    for (name in colnames(scores)) emit(paste(case, "scores", name), scores[order(rows), name])
  }
}
