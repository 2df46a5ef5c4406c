# Tests of two ROC curves, through pROC.

# It is DeLong's test, unless `boot_n` is given. `part` has pROC's arguments for a partial area.
roc_test_table <- function(first, second, paired, level, alternative, rows = NULL, part = NULL,
                           boot_n = NULL, seed = NULL) {
  both <- if (paired) on_shared_rows(first, second, rows) else list(first, second)
  is_delong <- is.null(boot_n)
  for (scored in both) {
    require_class_sizes(scored$observed, 2, if (is_delong) "DeLong's test" else "The bootstrap")
  }
  if (!is_delong) set.seed(seed)
  test <- pROC::roc.test(
    roc_curve(both[[1]], part), roc_curve(both[[2]], part),
    method = if (is_delong) "delong" else "bootstrap", paired = paired, alternative = alternative,
    conf.level = level, boot.n = boot_n
  )
  if (is_delong && !is.finite(test$statistic)) {
    warn(
      "The difference has no variance, and so no test, since each score is constant or separates ",
      "the classes."
    )
  }
  areas <- as.numeric(test$estimate)
  df <- Inf
  limits <- test$conf.int
  if (is_delong && !paired) {
    # pROC gives no interval here; this is the one that its t statistic implies.
    df <- test$parameter[["df"]]
    variance <- pROC::var(test$roc1, method = "delong") + pROC::var(test$roc2, method = "delong")
    limits <- -diff(areas) + c(-1, 1) * qt((1 + level) / 2, df) * sqrt(variance)
  }
  new_table(
    n_obs = nrow(both[[1]]) + nrow(both[[2]]) * !paired, auc_a = areas[1], auc_b = areas[2],
    estimate = areas[1] - areas[2], conf_low = limits[1], conf_high = limits[2],
    statistic = test$statistic, df = df, p_value = test$p.value
  )
}

# `rows` gives, for each row of the second data, its position in the first; by default its own.
on_shared_rows <- function(first, second, rows) {
  if (!is.null(rows)) second$row <- rows[second$row]
  shared <- intersect(first$row, second$row)
  remedy <- " Score the same rows for the same event; for two samples, pass paired=False."
  if (!length(shared)) refuse("The two curves have no row in common.", remedy)
  left_out <- vapply(list(first, second), function(scored) sum(!scored$row %in% shared), 0)
  on_shared <- function(scored) {
    kept <- which(scored$row %in% shared)
    scored[kept[order(scored$row[kept])], ]
  }
  first <- on_shared(first)
  second <- on_shared(second)
  if (nrow(first) != nrow(second) || any(first[1:2] != second[1:2])) {
    refuse("The two curves differ in their outcomes or weights on the rows they share.", remedy)
  }
  if (any(left_out > 0)) {
    warn(
      "Both curves are taken on the ", length(shared), " rows that they share, which leaves out ",
      left_out[1], " of the first and ", left_out[2], " of the second."
    )
  }
  list(first, second)
}
