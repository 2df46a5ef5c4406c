# What emmeans is given of an additive model.

# emmeans' own method gives the basis, from rows under the names that mgcv knows.
gam_grid_arguments <- function(fit, data, ...) {
  native <- fit$native
  native$pterms <- terms_for_grid(native$pterms, for_mgcv(fit$own, fit$frame, data))
  fit$terms <- without_random_smooths(fit)
  if (loses_offset(fit) && !repairing()) attr(fit$terms, "offset") <- NULL
  arguments <- linear_grid_arguments(fit, data)
  arguments$object$basis <- function(grid) {
    rows <- for_mgcv(fit$own, fit$frame, grid[names(grid) %in% names(data)])
    in_own_words(fit$own$aliases, emmeans::emm_basis(native, NULL, NULL, rows))
  }
  # emmeans cannot tell from the terms which factors a smooth interacts with.
  c(arguments, list(nuisance = character()))
}

# emmeans sets such smooths to zero, and leaves the columns that only they use out of the grid.
without_random_smooths <- function(fit) {
  is_random <- vapply(fit$native$smooth, inherits, NA, c("random.effect", "fs.interaction"))
  columns_of <- function(smooths) {
    texts <- setdiff(unlist(lapply(smooths, `[`, c("term", "by"))), "NA")
    inverted(fit$own$aliases)[all.vars(str2expression(as.character(texts)))]
  }
  fixed <- c(columns_of(fit$native$smooth[!is_random]), all.vars(fit$own$parametric))
  random <- setdiff(columns_of(fit$native$smooth[is_random]), fixed)
  is_kept <- function(label) !any(all.vars(str2lang(label)) %in% random)
  if (length(random)) fit$terms[which(vapply(labels(fit$terms), is_kept, NA))] else fit$terms
}

loses_offset <- function(fit) length(fit$native$smooth) && length(attr(fit$terms, "offset"))

gam_grid_faults <- function(fit, ...) {
  if (loses_offset(fit)) {
    repair_note("emmeans-gam-offset", "emmeans would leave out the offset of a model with smooths.")
  }
}

gam_grid <- list(arguments = gam_grid_arguments, faults = gam_grid_faults)
