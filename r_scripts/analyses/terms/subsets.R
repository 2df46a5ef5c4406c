# All subsets of a model's terms: which candidates there are.
#
# A candidate is an integer with a bit for each free term. A kept term has no bit.

# Whether each candidate has the term, or one candidate each of the terms.
has_term <- function(candidate, bit) bitwAnd(candidate, bit) == bit

# The free terms' bits, and the candidates that marginality and the bounds on size allow.
subset_plan <- function(fit, keep = character(), min_terms, max_terms = Inf) {
  parts <- formula_parts(fit)
  part <- rep(seq_along(parts), lengths(lapply(parts, labels)))
  label <- paste0(names(parts)[part], unlist(lapply(parts, labels), use.names = FALSE))
  kept <- known_terms(keep, label, "`keep`")
  variables <- unlist(lapply(unname(parts), term_variables), recursive = FALSE)
  margins <- function(i) {
    which(part == part[i] & vapply(variables, function(inner) all(inner %in% variables[[i]]), NA))
  }
  free <- !seq_along(label) %in% unlist(lapply(kept, margins))
  require_free_terms(sum(free))
  for (i in seq_along(parts)) require_stable_coding(parts[[i]], free[part == i], fit$frame)
  bit <- as.integer(free * 2^(cumsum(free) - 1))
  candidates <- seq_len(2^sum(free)) - 1L
  for (i in which(free)) {
    needed <- sum(bit[margins(i)])
    if (needed == bit[i]) next
    candidates <- candidates[!has_term(candidates, bit[i]) | has_term(candidates, needed)]
  }
  size <- 0L
  for (i in which(free)) size <- c(size, size + 1L)
  size <- size[candidates + 1L]
  if (min_terms > sum(free)) {
    refuse_input("`min_terms` is ", min_terms, ", but only ", sum(free), " terms vary.")
  }
  allowed <- size >= min_terms & size <= max_terms
  list(
    parts = parts, part = part, label = label, bit = bit,
    candidates = candidates[allowed], size = size[allowed]
  )
}

# The terms object of each equation, named by the prefix that R gives its coefficients.
formula_parts <- function(fit) {
  parts <- lapply(model$equations(fit), `[[`, "terms")
  stats::setNames(parts, if (length(parts) > 1) paste0(names(parts), "_") else "")
}

# For each term, the positions of its variables.
term_variables <- function(terms) {
  lapply(seq_along(labels(terms)), function(j) unname(which(attr(terms, "factors")[, j] > 0)))
}

require_free_terms <- function(n) {
  if (!n) refuse_input("The model has no term that may be left out, hence no subsets.")
  if (n > 20) {
    refuse_input(
      "The model has ", n, " terms to vary, and the limit is 20, or about a million candidates. ",
      "Name some in `keep`, leave some out, or use a penalized fit."
    )
  }
}

# R codes a factor by contrasts or by a dummy for each level according to the terms before it.
# Where that would differ between candidates, one name would stand for different coefficients.
require_stable_coding <- function(terms, free, frame) {
  variables <- term_variables(terms)
  categorical <- which(vapply(variables_of(terms, frame), is_categorical, NA))
  with_factor <- which(vapply(variables, function(own) any(own %in% categorical), NA))
  unstable <- !attr(terms, "intercept") && length(with_factor) > 1 && free[with_factor[1]]
  for (j in with_factor[lengths(variables)[with_factor] > 1]) {
    for (i in intersect(categorical, which(attr(terms, "factors")[, j] == 1))) {
      margin <- setdiff(variables[[j]], i)
      always_there <- function(k) {
        all(margin %in% variables[[k]]) && (!free[k] || all(variables[[k]] %in% variables[[j]]))
      }
      unstable <- unstable || !any(vapply(seq_len(j - 1), always_there, NA))
    }
  }
  if (unstable) {
    refuse_input(
      "The coding of the factors in ", quoted(labels(terms)[with_factor]), " would change from ",
      "one candidate to the next, so their coefficients could not be averaged. Give the model an ",
      "intercept and the lower-order terms of each interaction, or `keep` the first of these terms."
    )
  }
}

# Each term as it must be written in a formula. Its label drops the brackets of `(x > 3):z`.
term_texts <- function(terms) {
  texts <- vapply(as.list(attr(terms, "variables"))[-1], function(variable) {
    text <- deparse1(variable, backtick = TRUE, control = c("keepInteger", "digits17"))
    is_operation <- is.call(variable) && !grepl("^[[:alpha:]]", deparse1(variable[[1]]))
    if (is_operation) paste0("(", text, ")") else text
  }, "")
  list(
    terms = vapply(term_variables(terms), function(own) paste(texts[own], collapse = ":"), ""),
    offsets = texts[attr(terms, "offset")]
  )
}

candidate_formulas <- function(plan, candidates, response) {
  sides <- lapply(seq_along(plan$parts), function(i) {
    texts <- term_texts(plan$parts[[i]])
    summand <- function(text, bit) c("", paste(" +", text))[has_term(candidates, bit) + 1]
    bits <- c(plan$bit[plan$part == i], integer(length(texts$offsets)))
    summands <- Map(summand, c(texts$terms, texts$offsets), bits, USE.NAMES = FALSE)
    first <- if (attr(plan$parts[[i]], "intercept")) "" else " + 0"
    side <- substring(do.call(paste0, c(list(rep(first, length(candidates))), summands)), 4)
    ifelse(nzchar(side), side, "1")
  })
  paste(response, "~", do.call(paste, c(sides, sep = " | ")))
}
