# A matrix with the numbers of `work(i)` in a row for each index.
# `work` must draw no random number unless it sets a seed, so that any worker can do any index.
repeated <- function(indices, work, label) {
  n <- length(indices)
  stride <- min(n %/% 200 + 1, 16)
  for (at in seq_len(n)) {
    row <- as.numeric(work(indices[at]))
    if (at == 1) values <- matrix(NA_real_, n, length(row))
    if (length(row) != dim(values)[2]) stop("`work` must give numbers of one length")
    row[is.na(row)] <- NA
    values[at, ] <- row
    if (at %% stride == 0 || at == n) report_progress(label, at, n)
    # R would let its garbage grow to 64 MB first. Collecting the newest takes a millisecond.
    if (at %% 600 == 0) gc(FALSE, full = FALSE)
  }
  values
}

# `work`, which is not done again for any of the `last` few things that it was given.
remembering <- function(work, last = 3) {
  known <- list()
  function(given) {
    at <- Position(function(each) identical(each$given, given), known, nomatch = 0)
    found <- if (at) known[[at]] else list(given = given, value = work(given))
    known <<- utils::head(c(list(found), known[seq_along(known) != at]), last)
    found$value
  }
}
