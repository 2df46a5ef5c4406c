# A matrix with the numbers of `work(i)` in a row for each index.
# `work` must draw no random number unless it sets a seed, so that any worker can do any index.
repeated <- function(indices, work, label) {
  rows <- vector("list", length(indices))
  for (at in seq_along(indices)) {
    rows[[at]] <- as.numeric(work(indices[at]))
    if (at %% 16 == 0 || length(indices) < 2000) report_progress(label, at, length(indices))
  }
  stopifnot(all(lengths(rows) == length(rows[[1]])))
  values <- unlist(rows)
  values[is.na(values)] <- NA
  matrix(values, length(indices), byrow = TRUE)
}
