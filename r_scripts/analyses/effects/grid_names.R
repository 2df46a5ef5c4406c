# emmeans pastes a column's name into code. One with a dollar sign, a bracket or a quotation mark
# fails there, or would be run, so such columns get plain names for as long as emmeans has them.

awkward_aliases <- function(data) {
  is_awkward <- grepl("[][$'\"`\\\\]|^\\s|\\s$|^1$", names(data))
  if (any(is_awkward)) aliases_of(data)[is_awkward]
}

# An object with those names replaced wherever R keeps them: in calls, and in names and labels.
with_aliases <- function(object, aliases) {
  if (!length(aliases) || !(is.atomic(object) || is.list(object) || is.language(object))) {
    return(object)
  }
  kept <- attributes(object)
  if (is.language(object)) object <- with_symbols(unclass(object), aliases)
  if (is.list(object)) object <- lapply(unclass(object), with_aliases, aliases)
  for (name in setdiff(names(kept), c("class", "levels", "row.names", "dim"))) {
    kept[name] <- list(switch(name,
      names = ,
      term.labels = aliased_text(kept[[name]], aliases),
      dimnames = lapply(kept[[name]], aliased_text, aliases),
      with_aliases(kept[[name]], aliases)
    ))
  }
  if (length(kept)) `attributes<-`(object, kept) else object
}

aliased_text <- function(text, aliases) {
  for (name in if (length(text)) names(aliases)) {
    text[text == name] <- aliases[[name]]
    text <- gsub(deparse1(as.name(name), backtick = TRUE), aliases[[name]], text, fixed = TRUE)
  }
  text
}

own_text <- function(text, aliases) {
  for (name in names(aliases)) {
    text <- gsub(aliases[[name]], gsub("\\", "\\\\", name, fixed = TRUE), text)
  }
  text
}
