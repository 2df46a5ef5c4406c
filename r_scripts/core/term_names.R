# Finding the terms that a user names.

# The position of each name among a model's term labels, or NA. Backticks, spaces and the order of
# an interaction's variables count only where they tell two terms apart.
match_terms <- function(names, labels) {
  bare <- function(text) gsub("`", "", text)
  tight <- function(text) gsub("[` ]", "", text)
  sorted <- function(text) lapply(strsplit(tight(text), ":", fixed = TRUE), sort)
  at <- rep(NA_integer_, length(names))
  for (spell in list(identity, bare, tight, sorted)) {
    if (anyNA(at)) at[is.na(at)] <- match(spell(names[is.na(at)]), spell(labels))
  }
  at
}

known_terms <- function(names, labels, argument) {
  at <- match_terms(names, labels)
  if (anyNA(at)) {
    unknown <- quoted(names[is.na(at)])
    refuse_input(argument, " has ", unknown, ", which is not among the terms: ", quoted(labels))
  }
  at
}

# What the names of coefficients are made of. `pair` has a number's two values, if one apart.
variable_facts <- function(fit) {
  frame <- fit$frame
  calls <- model_variables(fit)
  lapply(seq_along(calls)[-1], function(i) {
    values <- frame[[i]]
    pair <- if (is.numeric(values) && NCOL(values) == 1) as.numeric(range(values))
    list(
      spelled = deparse1(calls[[i]], backtick = TRUE), name = names(frame)[i],
      columns = all.vars(calls[[i]]), width = NCOL(values),
      head = if (is.call(calls[[i]])) sub("splines::", "", deparse1(calls[[i]][[1]])) else "",
      is_power = is_power(calls[[i]]), levels = if (is_categorical(values)) levels(factor(values)),
      pair = if (isTRUE(diff(pair) == 1) && all(values %in% pair)) pair
    )
  })
}

# As I(x^2) is.
is_power <- function(call) {
  is_call_of <- function(call, head) is.call(call) && identical(call[[1]], as.name(head))
  is_call_of(call, "I") && is_call_of(call[[2]], "^") && is.name(call[[2]][[2]])
}
