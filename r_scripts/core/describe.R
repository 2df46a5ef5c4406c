# What Python keeps of a fit: the rows that it dropped, and how it coded its factors.

describe_fit <- function(fit, data, levels = fit$xlevels, contrasts = fit$contrasts) {
  if (is.null(fit$frame)) {
    return(list(dropped = integer(), contrasts = list(), references = list()))
  }
  refuse_huge_variables(fit$frame)
  rows <- used_rows(fit)
  require_varying_outcome(fit$frame)
  if (length(fit$family)) warn_offsets_of_link(fit)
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
    references = as.list(references),
    facts = sample_facts(fit)
  )
}

# Fields of Python's `Description`.
sample_facts <- function(fit) {
  facts <- list(
    weights_mean = fit$weights_mean, has_fractional_weights = !is_whole(fit$weights),
    errors = if (is.null(fit$covariance)) "none" else "model"
  )
  if (is.numeric(fit$df) && isTRUE(is.finite(fit$df))) facts$df_residual <- as.numeric(fit$df)
  if (counts_cases(fit)) facts$n_cases <- sum(row_counts(fit))
  facts
}

# A factor has no reference level where R gives each of its levels a column.
with_reference <- function(fit) {
  frame <- fit$frame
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

warn_aliased <- function(estimates, remedy = "") {
  if (anyNA(estimates)) {
    warn(
      "Not estimable, being a linear combination of earlier terms: ",
      quoted(names(estimates)[is.na(estimates)]), ".", remedy
    )
  }
}
