# A user's call of any R function. The code is the programmer's, and the data stay data.

# What Python must know to write the call: the function's arguments, and each text as R parses it.
read_call <- function(package, name, texts) {
  home <- asNamespace(package)
  if (!name %in% getNamespaceExports(home) || !is.function(getExportedValue(home, name))) {
    return(list(known = getNamespaceExports(home)))
  }
  methods <- lapply(c("formula", "default"), getS3method, f = name, optional = TRUE, envir = home)
  own <- getExportedValue(home, name)
  code <- lapply(texts, function(text) {
    tryCatch(str2lang(text), error = function(e) {
      refuse_formula("R cannot read ", quoted(text), " as one expression: ", conditionMessage(e))
    })
  })
  formula <- code[[1]]
  if (!is.call(formula) || !identical(formula[[1]], quote(`~`))) {
    refuse_formula(quoted(texts[1]), " is not a formula. Write it as 'outcome ~ predictors'.")
  }
  sides <- as.list(with_one_tilde(formula))[-1]
  list(
    formals = as.character(unlist(lapply(Filter(length, c(own, methods)), formalArgs))),
    has_formula_method = length(methods[[1]]) > 0, texts = vapply(code, written, ""),
    sides = vapply(sides, written, ""), symbols = lapply(c(sides, code[-1]), all.vars)
  )
}

# In `y ~ x | d ~ z`, which has instruments, R takes all before the last `~` for the outcome.
with_one_tilde <- function(formula) {
  left <- formula[[2]]
  is_nested <- length(formula) == 3 && is.call(left) && identical(left[[1]], quote(`~`))
  if (is_nested) call("~", left[[2]], call("+", left[[length(left)]], formula[[3]])) else formula
}

written <- function(code) {
  control <- c("keepNA", "keepInteger", "niceNames", "digits17")
  paste(deparse(code, 500, backtick = TRUE, control = control), collapse = "\n")
}

# Some packages paste a column's name or a label into text that they evaluate. Without brackets,
# quotation marks and most operators, text can call nothing.
is_plain_label <- function(text) is.na(text) | !grepl("[^[:alnum:] ._+-]", text)

labels_in <- function(values) if (is.factor(values)) levels(values) else unique(values)

# For each other name and label, a `plain` one. No text of the data has their `stem`.
text_aliases <- function(data) {
  labels <- as.character(unique(unlist(lapply(Filter(is_coded, data), labels_in))))
  names <- names(data)[names(data) != make.names(names(data)) | startsWith(names(data), "..")]
  stem <- "alias"
  while (any(grepl(stem, c(labels, names(data)), fixed = TRUE))) stem <- paste0(stem, "x")
  text <- c(names, labels[!is_plain_label(labels)])
  list(
    text = text, plain = sprintf("%s%d_", stem, seq_along(text)), stem = stem,
    is_name = seq_along(text) <= length(names), is_also_label = text %in% labels
  )
}

plain_text <- function(text, aliases, among) {
  at <- match(text, aliases$text[among])
  replace(text, !is.na(at), aliases$plain[among][na.omit(at)])
}

# Text becomes a factor first, so that its values keep their order. New rows may have new labels.
with_plain_text <- function(data, aliases) {
  for (at in which(vapply(data, is_coded, NA))) {
    if (!all(is_plain_label(labels_in(data[[at]])))) {
      values <- as.factor(data[[at]])
      labels <- plain_text(levels(values), aliases, !aliases$is_name)
      levels(values) <- ifelse(is_plain_label(labels), labels, paste0(aliases$stem, "0_"))
      data[[at]] <- values
    }
  }
  stats::setNames(data, plain_text(names(data), aliases, aliases$is_name))
}

# A string in the code stands for a label if there is one, and otherwise for a column.
plain_code <- function(code, aliases) {
  if (is.name(code) && as.character(code) %in% aliases$text) {
    return(as.name(plain_text(as.character(code), aliases, aliases$is_name)))
  }
  if (is.character(code)) {
    return(plain_text(code, aliases, !aliases$is_name | !aliases$is_also_label))
  }
  if (is.call(code)) {
    for (at in seq_along(code)[-1]) {
      if (!is.null(code[[at]])) code[[at]] <- plain_code(code[[at]], aliases)
    }
    if (length(names(code))) names(code) <- plain_text(names(code), aliases, TRUE)
  }
  code
}

# With the data's own labels, and its names as R would write them.
own_words <- function(text, aliases) {
  if (!length(aliases$text) || !is_coded(text)) {
    return(text)
  }
  shown <- aliases$text
  shown[aliases$is_name] <- vapply(lapply(shown[aliases$is_name], as.name), written, "")
  text <- as.character(text)
  known <- !is.na(text)
  found <- gregexpr(paste0(aliases$stem, "[1-9][0-9]*_"), text[known])
  regmatches(text[known], found) <- lapply(regmatches(text[known], found), function(each) {
    shown[match(each, aliases$plain)]
  })
  text
}

# Its errors and warnings are in the data's own words. A package's messages become notes.
speaking_plainly <- function(aliases, expression) {
  words <- function(condition) own_words(trimws(conditionMessage(condition)), aliases)
  reworded <- function(condition) replace(condition, "message", words(condition))
  withCallingHandlers(expression,
    error = function(e) stop(reworded(e)),
    warning = function(w) {
      warning(reworded(w))
      tryInvokeRestart("muffleWarning")
    },
    message = function(m) {
      if (nzchar(words(m))) note(gsub("^(NOTES?|Note): *| +(?= )", "", words(m), perl = TRUE))
      tryInvokeRestart("muffleMessage")
    }
  )
}

# These would read an alias, and silently give another answer than they do of the label.
reads_text <- paste0(
  "^(grepl?|regexpr|substr|substring|startsWith|endsWith|g?sub|nchar|strsplit|paste0?|sprintf|",
  "toupper|tolower|trimws|as[.]character|as[.]Date|str_.*)$"
)

require_labels_unread <- function(code, data) {
  if (is.call(code) && any(grepl(reads_text, as.character(code[[1]])))) {
    coded <- Filter(is_coded, data[intersect(all.vars(code), names(data))])
    for (name in names(Filter(function(values) !all(is_plain_label(labels_in(values))), coded))) {
      refuse(
        written(code), " reads the labels of ", quoted(name), ", some of which reach R's packages ",
        "under other names, since they could run as code. Compute that column beforehand."
      )
    }
  }
  if (is.call(code)) for (part in Filter(is.call, as.list(code))) require_labels_unread(part, data)
}

# The value of a call on `dat`. The data that it was given stay, since methods look for them again.
on_plain_text <- function(call, aliases = text_aliases(globalenv()$dat)) {
  if (length(aliases$text)) {
    require_labels_unread(call, globalenv()$dat)
    assign("plain_dat", with_plain_text(globalenv()$dat, aliases), globalenv())
    call <- plain_code(call, aliases)
    call$data <- quote(plain_dat)
  }
  speaking_plainly(aliases, as_called(call))
}

# NULL where a package has no such method, or it fails.
if_it_can <- function(expression) unless_it_fails(suppressMessages(suppressWarnings(expression)))

unless_it_fails <- function(expression) tryCatch(expression, error = function(e) NULL)
