# The random draws of the analyses that have no table of them. A `row` is a position in the data.

# `rows` has a column for each draw, of positions among the fit's rows; rq has a layer for each tau.
drawn_rows <- function(rows, fit, tau = NULL) {
  if (!is.null(tau)) tau <- tau[slice.index(rows, 3)]
  new_table(tau = tau, draw = slice.index(rows, 2), row = used_rows(fit)[c(rows)])
}

# A `split_selection` that also keeps the selecting half's rows, and the folds that it will draw.
noting_splits <- function(select) {
  force(select)
  noted <- list()
  function(fit, x, y, nfolds, penalty) {
    state <- get(".Random.seed", globalenv())
    folds <- sample(rep(seq_len(nfolds), length.out = nrow(x)))
    list2env(list(.Random.seed = state), globalenv())
    half <- data.frame(draw = length(noted) + 1, row = as.integer(rownames(x)), fold = folds)
    noted <<- c(noted, list(half))
    select(fit, x, y, nfolds, penalty)
  }
}

noted_splits <- function(select) {
  do.call(new_table, do.call(rbind, environment(select)$noted))
}
