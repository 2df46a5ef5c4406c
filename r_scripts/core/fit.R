# What every fit shares: its rows, its coding of factors, and refits on the same rows.
#
# A script binds `model` to the record that ends its model's file. Shared code asks that record.

# Positions in `dat` of the rows that the fit used.
used_rows <- function(fit) as.integer(attr(model$frame(fit), "row.names"))

# One row for each of `n` rows of data, with gaps for those that are not among `rows`.
with_gaps <- function(table, rows, n) {
  at <- match(seq_len(n), rows)
  new_table(lapply(table, function(column) column[at]))
}

# A table of the fit's rows on those of `data`, unless it is one of `newdata`.
row_table <- function(fit, data, ..., newdata = NULL) {
  if (is.null(newdata)) with_gaps(new_table(...), used_rows(fit), nrow(data)) else new_table(...)
}

# What Python keeps of a fit.
describe_fit <- function(fit, data, levels = fit$xlevels, contrasts = fit$contrasts) {
  refuse_huge_variables(model$frame(fit))
  rows <- used_rows(fit)
  require_varying_outcome(model$frame(fit))
  if (is.list(fit[["family"]])) note_offsets_of_link(fit)
  codings <- vapply(contrasts, function(coding) if (is.character(coding)) coding else "custom", "")
  references <- character()
  for (name in names(codings)[codings == "contr.treatment" | codings == "contr.SAS"]) {
    known <- if (is.null(levels[[name]])) c("FALSE", "TRUE") else levels[[name]]
    references[name] <- known[if (codings[[name]] == "contr.SAS") length(known) else 1]
  }
  if (length(references)) references <- references[names(references) %in% with_reference(fit)]
  # A factor with a column for every level has no trends.
  if (any(codings == "contr.poly")) {
    codings <- codings[codings != "contr.poly" | names(codings) %in% with_reference(fit)]
  }
  list(
    dropped = if (length(rows) < nrow(data)) seq_len(nrow(data))[-rows] else integer(),
    contrasts = as.list(codings),
    references = as.list(references)
  )
}

# A factor has no reference level where R gives each of its levels a column.
with_reference <- function(fit) {
  frame <- model$frame(fit)
  terms <- attr(frame, "terms")
  factors <- attr(terms, "factors")
  if (!length(factors)) {
    return(character())
  }
  variables <- unclass(frame)[seq_len(nrow(factors))]
  if (!attr(terms, "intercept")) {
    factors[which(factors > 0 & vapply(variables, is_categorical, NA))[1]] <- 2
  }
  names(variables)[rowSums(factors == 1) > 0]
}

note_aliased <- function(estimates, remedy = "") {
  if (anyNA(estimates)) {
    note(
      "Not estimable, being a linear combination of earlier terms: ",
      quoted(names(estimates)[is.na(estimates)]), ".", remedy
    )
  }
}

# The fit's call again with some arguments changed, on the same rows unless `rows` are given.
# It finds `dat` in the global environment, so `fit` must be the script's own fit.
refit <- function(fit, ..., rows = used_rows(fit)) {
  call <- stats::getCall(fit)
  changes <- list(...)
  for (name in names(changes)) call[[name]] <- changes[[name]]
  call$subset <- rows
  if (!is.null(call$start)) {
    call <- started_from(fit, call, match(seq_len(nrow(as_called(call$data))), used_rows(fit)))
  }
  fitted_by(model$fit, call)
}

# The fit of a package's `call` by `fitter(call)`, which checks and may mend its answer. A mended
# fit has its `fault`, which is a `repair_note`, and the `shortfall` of R's log-likelihood.
fitted_by <- function(fitter, call) {
  # The formula comes first and unnamed; refits replace it by name.
  if (!"formula" %in% names(call)) names(call)[2] <- "formula"
  fit <- fitter(call)
  if (is.list(fit)) fit$call <- call
  fit
}

as_called <- function(call) eval(call, globalenv())

# A record that differs from another in some fields.
like <- function(record, ...) replace(record, ...names(), list(...))

own_terms <- function(fit) fit$terms

own_frame <- function(fit) fit$model

# Warns of the repair that `fault` names. The rest says where the numbers come from instead.
note_mended <- function(fault, ...) {
  note_repairs(replace(fault, TRUE, paste0("R's default call ", fault, ". ", ...)))
}

# A refit whose estimates or errors are about to be shown.
with_refit_noted <- function(refitted) {
  if (isTRUE(refitted[["repaired"]])) {
    note_mended(refitted$fault, "That was on a model that had to be refitted for this result.")
  }
  if (isFALSE(refitted[["settled"]])) {
    note("A model that had to be refitted did not converge, so what rests on it cannot be trusted.")
  }
  refitted
}

# The log-likelihood of a refit of `fit`. It is R's own where that is as good as the maximum.
refit_log_lik <- function(refitted, fit) {
  if (isTRUE(refitted[["repaired"]]) && refitted$shortfall < 0.001) {
    return(stats::logLik(refitted) - if (isTRUE(fit[["repaired"]])) 0 else refitted$shortfall)
  }
  stats::logLik(with_refit_noted(refitted))
}

information_criteria <- function(fit, n = stats::nobs(fit), n_for_bic = n) {
  log_lik <- stats::logLik(fit)
  k <- attr(log_lik, "df")
  aic <- stats::AIC(log_lik)
  list(
    n_parameters = k,
    log_lik = as.numeric(log_lik),
    aic = aic,
    aicc = if (n > k + 1 || is.na(aic)) aic + 2 * k * (k + 1) / (n - k - 1) else Inf,
    bic = stats::AIC(log_lik, k = log(n_for_bic))
  )
}

summary_text <- function(fit, ...) {
  paste(utils::capture.output(print(summary(fit, ...))), collapse = "\n")
}
