# Effect sizes and their sampling variances, through metafor::escalc.

# metafor's own errors are of the data, and name the fault.
effect_sizes <- function(call) {
  computed <- function(call) tryCatch(as_called(call), error = \(e) refuse(conditionMessage(e)))
  found <- computed(call)
  if (is.null(call$add) && is.null(call$to)) {
    call$to <- "none"
    plain <- suppressWarnings(computed(call))
    is_same <- (found$yi == plain$yi & found$vi == plain$vi) %in% TRUE
    tell_of_zero_cells(sum(!is_same & !is.na(found$yi)), sum(!is.na(found$yi)))
  }
  new_table(yi = as.numeric(found$yi), vi = as.numeric(found$vi))
}

tell_of_zero_cells <- function(adjusted, all) {
  text <- paste0("A count is zero in ", adjusted, " of ", all, " studies, so 1/2 was added there.")
  if (adjusted > all / 5) {
    warn(
      text, " With events so rare, that and inverse-variance weights bias the pooled effect. To ",
      'compare two groups, fit rma() with method="MH", which adds nothing.'
    )
  } else if (adjusted) {
    note(text)
  }
}
