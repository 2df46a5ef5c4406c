# Adding terms, and stepping among models by a criterion. `scope` is a one-sided formula.

# A row for each term that may leave or join an equation: its `part`, `sign`, `label` and R `text`.
# `first` has the equations that the steps began with, whose terms may come back.
possible_moves <- function(fit, signs, scope = ~1, keep = character(), first = NULL) {
  equations <- model$equations(fit)
  moves <- lapply(signs, function(sign) {
    lapply(seq_along(equations), function(part) {
      now <- equations[[part]]$terms
      all <- now
      if (sign == "+") {
        texts <- lapply(list(now, first[[part]]$terms %||% now, terms(scope)), term_texts)
        all <- terms(stats::reformulate(c("1", unlist(lapply(texts, `[[`, "terms")))))
      }
      labels <- if (sign == "+") add.scope(now, all) else drop.scope(now)
      labels <- labels[!seq_along(labels) %in% match_terms(keep, labels) | sign == "+"]
      text <- term_texts(all)$terms[match(labels, labels(all))]
      new_table(part = part, sign = sign, label = as.character(labels), text = as.character(text))
    })
  })
  do.call(rbind, unlist(moves, recursive = FALSE))
}

moved <- function(sides, move) {
  sides[[move$part]] <- call(move$sign, sides[[move$part]], str2lang(move$text))
  sides
}

move_keys <- function(fit, moves) {
  parts <- names(model$equations(fit))
  list(component = if (length(parts) > 1) parts[moves$part], term = moves$label)
}

addition_tests <- function(fit, scope, test = NULL, has_lost_rows = FALSE) {
  moves <- possible_moves(fit, "+", scope)
  if (!nrow(moves)) {
    refuse_input(
      "No term of `scope` can be added: each is in the model already, or is an interaction whose ",
      "lower-order terms are not."
    )
  }
  asked <- labels(terms(scope))
  waiting <- asked[is.na(match_terms(asked, c(term_labels(fit), moves$label)))]
  if (length(waiting)) {
    warn(
      "Not tested, as the fit lacks one of its lower-order terms: ", quoted(waiting),
      ". Add those terms to the fit first."
    )
  }
  if (length(model$term_tests$additions)) {
    return(model$term_tests$additions(fit, moves$text, test, has_lost_rows))
  }
  tables <- lapply(seq_len(nrow(moves)), function(i) {
    sides <- moved(editable_sides(fit), moves[i, ])
    larger <- with_refit_noted(with_sides(if (identical(test, "F")) fit else lean(fit), sides))
    model$term_tests$nested(list(fit, larger), c("The fit", moves$label[i]), test)
  })
  rows <- rbind(tables[[1]][1, ], do.call(rbind, lapply(tables, `[`, 2, TRUE)))
  keys <- move_keys(fit, rbind(new_table(part = NA, sign = "", label = "<none>", text = ""), moves))
  new_table(keys, rows[intersect(c("df", "deviance", "aic", "statistic", "p_value"), names(rows))])
}

refitted_scores <- function(fit, moves, k, refit_after) {
  fits <- c(list(fit), lapply(seq_len(nrow(moves)), function(i) refit_after(moves[i, ])))
  require_comparable_fits(fits)
  criteria <- lapply(fits, model$criteria)
  size <- vapply(criteria, function(each) as.numeric(each$n_parameters), 0)
  list(df = abs(size - size[1]), value = k * size - 2 * vapply(criteria, `[[`, 0, "log_lik"))
}

# The penalty for each parameter.
criterion_penalty <- function(fit, criterion) {
  criteria <- model$criteria(fit)
  if (isTRUE(fit$compared_given$follows_terms)) refuse_input(fit$compared_given$refusal)
  if (!is.finite(criteria$aic)) refuse("The fit has no finite AIC to step from.")
  if (criterion == "aic") 2 else bic_penalty(criteria)
}

# As in stats::step, an aliased term goes first, and a move must lower the criterion.
stepwise <- function(fit, signs, scope, keep, criterion) {
  known <- union(term_labels(fit), labels(terms(scope)))
  keep <- known[known_terms(keep, known, "`keep`")]
  original <- lean(fit)
  k <- criterion_penalty(fit, criterion)
  sides <- editable_sides(fit)
  refit_after <- function(move) with_refit_noted(with_sides(original, moved(sides, move)))
  score <- function(fit, moves) {
    own <- model$term_tests$scores
    if (is.null(own)) refitted_scores(fit, moves, k, refit_after) else own(fit, moves, k)
  }
  taken <- new_table(part = NA, sign = "", label = "<none>", text = "")
  taken <- new_table(taken, df = NA_real_, value = score(fit, taken[0, ])$value)
  repeat {
    moves <- possible_moves(fit, signs, scope, keep, model$equations(original))
    scores <- score(fit, moves)
    is_idle <- scores$df[-1] == 0
    best <- rev(which(is_idle & moves$sign == "-"))[1]
    if (is.na(best)) best <- which.min(replace(scores$value, c(FALSE, is_idle), NA)) - 1
    if (best == 0) break
    fit <- refit_after(moves[best, ])
    value <- score(fit, moves[0, ])$value
    if (value >= scores$value[1] + 1e-7) break
    sides <- moved(sides, moves[best, ])
    taken <- rbind(taken, new_table(moves[best, ], df = scores$df[best + 1], value = value))
    report_progress("Steps", nrow(taken), nrow(taken) + 1)
  }
  action <- c("+" = "added", "-" = "dropped")[taken$sign]
  table <- new_table(
    step = seq_len(nrow(taken)) - 1L, action = action, move_keys(original, taken), df = taken$df,
    stats::setNames(list(taken$value), criterion)
  )
  changes <- split(paste(taken$sign, taken$text), factor(taken$part, seq_along(sides)))
  list(table = table, changes = unname(changes))
}
