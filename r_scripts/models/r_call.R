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
  if (is_nested) call("~", left[[2]], call("|", left[[length(left)]], formula[[3]])) else formula
}

written <- function(code) {
  text <- function(digits = NULL) {
    control <- c("keepNA", "keepInteger", "niceNames", digits)
    paste(deparse(code, 500, backtick = TRUE, control = control), collapse = "\n")
  }
  if (identical(unless_it_fails(str2lang(text())), code)) text() else text("digits17")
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

strings_in <- function(code) {
  if (is.call(code)) unlist(lapply(as.list(code), strings_in)) else if (is.character(code)) code
}

# For code that cannot be tried out: none of its strings may be a pattern for one of the `texts`.
require_no_pattern <- function(code, texts, aliases) {
  for (text in setdiff(strings_in(code), c(aliases$text, ""))) {
    if (any(if_it_can(grepl(sub("^[@%!]", "", text), texts)))) {
      refuse(
        quoted(text), " could match a name or label that the package knows only by an alias. ",
        "Write each one whole."
      )
    }
  }
}

# Each call on a column with aliased labels must have the value that it has without the aliases.
require_labels_unread <- function(code, data, aliases, is_whole = FALSE) {
  used <- data[names(data) %in% all.vars(code)]
  if (written(code[[1]]) %in% c("..", "regex")) { # By these, fixest finds columns.
    require_no_pattern(code, c(aliases$text, aliases$plain)[aliases$is_name], aliases)
  }
  odd <- names(Filter(function(x) is_coded(x) && !all(is_plain_label(labels_in(x))), used))
  is_operator <- written(code[[1]]) %in% sprintf("`%s`", c(strsplit("~+-*/:^|(", "")[[1]], "||"))
  if (length(odd) && !is_whole && !is_operator && sees_aliases(code, used, odd, aliases)) {
    refuse(
      written(code), " reads the labels of ", quoted(odd), ", some of which reach R's packages ",
      "under other names, since they could run as code. Compute that column beforehand, or spell ",
      "the labels with letters, digits, spaces and `. _ + -`."
    )
  }
  if (is_whole || is_operator || !is_of_base_r(code)) {
    for (part in Filter(is.call, as.list(code)[-1])) require_labels_unread(part, data, aliases)
  }
}

# A formula within it would be evaluated later, and by a package.
is_of_base_r <- function(code) {
  known <- c(setdiff(ls(baseenv()), "~"), "relevel", "reorder")
  all(all.names(code[[1]]) %in% known, vapply(Filter(is.call, as.list(code)), is_of_base_r, NA))
}

# Base R is given the labels themselves. A package is given only their harmless characters, and so
# must have no pattern that could match the others.
sees_aliases <- function(code, data, odd, aliases) {
  value <- function(code, data) {
    found <- without_draws(if_it_can(list(eval(code, data, globalenv()))))
    if (is_coded(found[[1]])) as.factor(found[[1]]) else if (is.atomic(found[[1]])) found
  }
  under <- function(aliases) value(plain_code(code, aliases), with_plain_text(data, aliases))
  differ <- function(a, b) !identical(unname(unlist(c(unclass(a)))), unname(unlist(c(unclass(b)))))
  if (is_of_base_r(code)) {
    ours <- under(aliases)
    own <- value(code, data)
    return(differ(ours, own) || differ(own_words(levels(ours), aliases), levels(own)))
  }
  data <- data[!duplicated(data[odd]) | seq_len(nrow(data)) <= 1000, , drop = FALSE]
  spelled <- make.unique(gsub("[^[:alnum:] .+-]", "_", aliases$text), "_")
  patterns <- setdiff(strings_in(code), aliases$text)
  !all(is_plain_label(patterns)) ||
    differ(under(aliases), under(replace(aliases, "plain", list(spelled))))
}

# The value of a call on `dat`. The data that it was given stay, since methods look for them again.
on_plain_text <- function(call, aliases = text_aliases(globalenv()$dat)) {
  if (length(aliases$text)) {
    require_labels_unread(call, globalenv()$dat, aliases, is_whole = TRUE)
    assign("plain_dat", with_plain_text(globalenv()$dat, aliases), globalenv())
    call <- plain_code(call, aliases)
    call$data <- quote(plain_dat)
  }
  speaking_plainly(aliases, as_called(call))
}

# NULL where a package has no such method, or it fails.
if_it_can <- function(expression) unless_it_fails(suppressMessages(suppressWarnings(expression)))

unless_it_fails <- function(expression) tryCatch(expression, error = function(e) NULL)
