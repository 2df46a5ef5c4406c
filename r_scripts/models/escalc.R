# Effect sizes and their sampling variances, through metafor::escalc.

effect_sizes <- function(call) {
  computed <- function(call) without_warning("NaNs produced|Recoded to NAs", as_called(call))
  found <- tryCatch(computed(call), error = function(e) refuse_row(call, e))
  is_known <- !is.na(found$yi + found$vi)
  lost <- which(!is_known & stats::complete.cases(as_called(call$data)))
  if (length(lost) && is.null(call$drop00)) {
    warn(
      "The values of ", length(lost), " of the studies, first in row number ", lost[1], ", give ",
      "no effect size or no variance, as zero does under a logarithm. These are missing values."
    )
  }
  if (is.null(call$add) && is.null(call$to)) {
    call$to <- "none"
    plain <- suppressWarnings(computed(call))
    is_same <- (found$yi == plain$yi & found$vi == plain$vi) %in% TRUE
    tell_of_zero_cells(sum(!is_same & is_known), sum(is_known))
  }
  new_table(yi = as.numeric(found$yi), vi = as.numeric(found$vi))
}

# metafor's own errors are of the data. They name the fault, but not its row.
refuse_row <- function(call, error) {
  data <- as_called(call$data)
  fails <- function(row) {
    call$data <- data[row, ]
    identical(attempted(as_called(call))$error$message, error$message)
  }
  row <- Find(fails, seq_len(nrow(data)))
  refuse(conditionMessage(error), if (length(row)) paste0(" The first is in row number ", row, "."))
}

tell_of_zero_cells <- function(adjusted, all) {
  text <- paste0("A count is zero in ", adjusted, " of ", all, " studies, so 1/2 was added there.")
  if (adjusted > all / 5) {
    warn(
      text, " With events so rare, that biases a pooled effect with inverse-variance weights. It ",
      'does not affect rma() with method="MH", which compares two groups by their counts.'
    )
  } else if (adjusted) {
    note(text)
  }
}
