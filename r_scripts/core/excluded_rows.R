# Rows outside a subset are missing in the data that R gets, so that no script holds them.
#
# R computes scale(x), poly(x, 2) or mean(x) from every row before it takes the subset. What such a
# call learned from the whole column is found once, and given back to it afterwards.

# The numbers that `call` takes from the `whole` table, by name. None if R cannot compute it.
learned_by <- function(call, whole, data) {
  trained <- function(part = call, table = whole) suppressWarnings(eval(part, table, globalenv()))
  learn <- function(head) {
    if (head %in% column_summaries) {
      return(list(value = trained()))
    }
    kept <- attributes(trained())
    switch(head,
      scale = list(center = kept[["scaled:center"]], scale = kept[["scaled:scale"]]),
      poly = kept$coefs[c("alpha", "norm2")],
      ns = ,
      bs = kept[c("knots", "Boundary.knots")],
      cut = list(breaks = freeze_cut(match.call(cut.default, call), trained)$breaks),
      list(empty = which(!kept$levels %in% levels(trained(table = data))))
    )
  }
  found <- Filter(length, tryCatch(learn(as.character(call[[1]])), error = function(e) NULL))
  is_plain <- function(numbers) is.numeric(numbers) && all(is.finite(numbers))
  if (length(found) && all(vapply(found, is_plain, NA))) lapply(found, as.double)
}

# The function `original`, which for exactly these `arguments` uses the `numbers` that it learned.
# It goes by their values, since some models give the columns other names.
as_if_whole <- function(original, name, arguments, numbers) {
  force(original)
  force(arguments)
  function(...) {
    if (!identical(list(...), arguments)) {
      return(original(...))
    }
    if (name %in% column_summaries) {
      return(numbers$value)
    }
    with_numbers <- function(method) {
      named <- as.list(match.call(method, as.call(c(method, arguments))))[-1]
      do.call(method, replace(named, names(numbers), numbers))
    }
    switch(name,
      scale = with_numbers(base::scale),
      poly = stats::poly(..., coefs = numbers),
      ns = with_numbers(splines::ns),
      bs = with_numbers(splines::bs),
      cut = with_numbers(base::cut.default),
      with_empty_levels(original(...), numbers$empty)
    )
  }
}

# Some packages keep the levels that only excluded rows have. They get their places, but no names.
with_empty_levels <- function(values, empty) {
  levels <- paste("unused", seq_len(nlevels(values) + length(empty)))
  levels[-empty] <- levels(values)
  base::factor(values, levels)
}

# Whether `variable` has in the `rows` of `data` the values that it has there in the `whole` table.
is_same_in_rows <- function(variable, whole, data, rows) {
  in_rows <- function(table) {
    values <- tryCatch(eval(variable, table, globalenv()), error = function(e) NULL)
    values <- if (is.matrix(values)) values[rows, , drop = FALSE] else values[rows]
    if (is.factor(values)) droplevels(values) else values
  }
  right <- in_rows(whole)
  is.null(right) || isTRUE(all.equal(right, in_rows(data), tolerance = 1e-10))
}
