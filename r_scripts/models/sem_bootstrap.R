# The bootstrap of `se = "bootstrap", iseed = seed` in lavaan, in pieces for any number of workers.

# `states` has the random generator before each resample, which is far smaller than its rows.
sem_resampling <- function(fit, size) {
  is_rescaled <- needs_working_fit(fit)
  object <- if (is_rescaled) sem_standardized(fit) else fit$native
  options <- like(
    object@Options,
    se = "none", test = "none", baseline = FALSE, h1 = FALSE, loglik = FALSE, implied = FALSE,
    store.vcov = FALSE, check.start = FALSE, check.post = FALSE, optim.attempts = 1L
  )
  pools <- lapply(fit$own$rows, function(rows) which(!is.na(rows)))
  plan <- list(
    object = object, options = options, pools = pools, rows = fit$own$rows,
    units = if (is_rescaled) parameter_units(free_rows(object), fit$own$units) else 1
  )
  plan$states <- lapply(seq_len(size), function(draw) {
    on.exit(sem_draw(plan))
    globalenv()$.Random.seed
  })
  plan
}

sem_draw <- function(plan, draw = NULL) {
  if (length(draw)) list2env(list(.Random.seed = plan$states[[draw]]), globalenv())
  lapply(plan$pools, function(pool) pool[sample.int(length(pool), replace = TRUE)])
}

sem_resampled_rows <- function(plan) {
  rows <- lapply(seq_along(plan$states), function(draw) {
    unlist(Map(`[`, plan$rows, sem_draw(plan, draw)))
  })
  new_table(draw = rep(seq_along(rows), lengths(rows)), row = unlist(rows))
}

# The free parameters of one resample, all missing if it fails.
sem_resample <- function(plan, draw) {
  object <- plan$object
  rows <- sem_draw(plan, draw)
  refitted <- attempted({
    values <- Map(function(x, own) x[own, , drop = FALSE], object@Data@X, rows)
    data <- lavaan::lav_data_update(object@Data, values, rows, lavoptions = plan$options)
    # The moments of fixed predictors are parameters, which each resample has anew.
    has_fixed <- object@Model@fixed.x && any(object@ParTable$exo == 1)
    lavaan::lavaan(
      slot_options = plan$options, slot_par_table = object@ParTable, slot_data = data,
      slot_model = if (!has_fixed) object@Model,
      slot_sample_stats = lavaan::lav_samplestats_from_data(data, lavoptions = plan$options)
    )
  })$value
  has_failed <- is.null(refitted) || !refitted@optim$converged
  if (has_failed) NA * object@optim$x else refitted@optim$x * plan$units
}

sem_bootstrapped <- function(fit, draws) {
  failed <- which(is.na(draws[, 1]))
  kept <- draws[!is.na(draws[, 1]), , drop = FALSE]
  of_all <- function(count) paste(count, "of", nrow(draws), "resamples")
  if (nrow(kept) < max(2, nrow(draws) / 2)) {
    refuse("The model failed in ", of_all(length(failed)), ", so the rest do not describe it.")
  }
  if (length(failed)) warn("The model failed in ", of_all(length(failed)), ", which are left out.")
  free <- free_rows(fit$native)
  improper <- sum(rowSums(kept[, free$op == "~~" & free$lhs == free$rhs, drop = FALSE] < 0) > 0)
  if (improper) note("A variance is negative in ", of_all(improper), ". As in R, they are kept.")
  is_wild <- apply(kept, 2, sd) > 5 * apply(kept, 2, mad)
  if (any(is_wild)) {
    warn(
      "A few resamples inflate the standard errors of ", quoted(names(fit$estimate)[is_wild]),
      ". Judge by the confidence intervals, and not by the p-values."
    )
  }
  native <- fit$native
  native@Options$se <- native@vcov$se <- "bootstrap"
  native@Options$bootstrap$R <- nrow(draws)
  native@boot$coef <- structure(draws, error.idx = failed, nonadmissible = integer())
  fit$covariance <- cov(kept) * (nrow(kept) - 1) / nrow(kept)
  fit$native <- with_sem_covariance(native, fit$covariance, native@boot$coef)
  fit
}
