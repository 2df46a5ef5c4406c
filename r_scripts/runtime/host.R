# The R half of a worker. Nothing here is part of an exported script.

most_warnings <- 20
send_progress <- NULL
used <- character()

# `::`, noting each package for its citation. One that does not load ends the job by a condition
# that is no error, so that no repair can catch it and go on.
noting_packages <- function(package, name) {
  package <- as.character(substitute(package))
  if (!any(used == package)) {
    if (!isNamespaceLoaded(package)) {
      tryCatch(loadNamespace(package), error = function(e) {
        stop(structure(list(message = e$package %||% package), class = c("lacking", "condition")))
      })
    }
    # A worker starts without it, for speed, and lmerTest counts on it.
    if (isNamespaceLoaded("methods")) library(methods, pos = length(search()))
    used <<- c(used, package)
  }
  getExportedValue(package, as.character(substitute(name)))
}

# In R a field that is not there is NULL, so code that took a fit for an lm would go on silently.
declared_only <- function(generic) {
  read <- function(x, name, ...) {
    if (is.character(name) && is.na(match(name, attr(x, "names")))) {
      stop("A fit has no field `", name, "`: see new_fit().", call. = FALSE)
    }
    .subset2(x, name)
  }
  write <- function(x, name, value) {
    read(x, name)
    x[name] <- list(value)
    x
  }
  if (generic == "$<-") write else read
}

check_fit <- function(fit) {
  holds <- function(condition, ...) if (!isTRUE(condition)) stop("new_fit: ", ..., call. = FALSE)
  holds(!inherits(fit$native, "rparity_fit"), "`native` must be the package's object")
  holds(
    is.null(fit$frame) || is.data.frame(fit$frame) && length(attr(fit$frame, "terms")) > 0,
    "`frame` must be a model frame, with its terms"
  )
  holds(is.null(fit$terms) || inherits(fit$terms, "terms"), "`terms` must be a terms object")
  holds(
    is.numeric(fit$estimate) && length(names(fit$estimate)) == length(fit$estimate),
    "`estimate` must be a vector of named numbers"
  )
  holds(
    is.null(fit$covariance) || identical(dim(fit$covariance), rep(sum(!is.na(fit$estimate)), 2)),
    "`covariance` must be a matrix with a row and a column for each estimate that is not NA"
  )
  holds(
    is.function(fit$df) || is.numeric(fit$df) && length(fit$df) == 1 && !isTRUE(fit$df < 0),
    "`df` must be a function, or one number that is not negative"
  )
  holds(!is.name(fit$compared_given), "`compared_given` must be stated, if only as NULL")
  holds(length(fit$weights) == NROW(fit$frame), "`weights` must have a number for each row")
  meanings <- c("none", get("weight_meanings", "rparity"))
  holds(fit$weights_mean %in% meanings, "`weights_mean` must say what they are")
}

# Of a script's own fit: its `record`, its codings, and that its rows are those of `data`.
check_own_fit <- function(fit, data, record) {
  unknown <- setdiff(names(record), names(get("record_fields", "rparity")))
  if (length(unknown)) stop("A record has no field ", toString(unknown), ".", call. = FALSE)
  if (any(names(fit$xlevels) %in% attr(fit$terms, "term.labels")) && !length(fit$contrasts)) {
    stop("new_fit: `contrasts` must say how the factors are coded", call. = FALSE)
  }
  frame <- unclass(fit$frame)
  positions <- attr(frame, "row.names")
  at <- as.integer(seq.int(1, length(positions), length.out = min(length(positions), 100)))
  rows <- suppressWarnings(as.integer(positions[at]))
  for (name in names(frame)) {
    given <- .subset2(data, name)
    is_column <- is.vector(frame[[name]]) && is.numeric(given)
    if (is_column && !identical(as.numeric(frame[[name]][at]), as.numeric(given[rows]))) {
      stop("new_fit: `frame` must have its rows' positions in the data as row names", call. = FALSE)
    }
  }
}

start_host <- function(folder, on_progress) {
  stopifnot(c("package:stats", "package:utils") %in% search())
  send_progress <<- on_progress
  checks <- list(check_fit = check_fit, check_own_fit = check_own_fit)
  list2env(c(`::` = noting_packages, checks), globalenv())
  # The definitions enclose the global environment, as they do in an exported script.
  files <- list.files(folder, "[.]R$", recursive = TRUE)
  for (file in file.path(folder, files[!startsWith(files, "runtime/")])) {
    # Delayed, since a model's record names functions of files that come later.
    for (each in parse(file, keep.source = FALSE, encoding = "UTF-8")) {
      do.call(delayedAssign, list(as.character(each[[2]]), each[[3]], globalenv(), globalenv()))
    }
  }
  list2env(take_globals(), attach(NULL, name = "rparity", warn.conflicts = FALSE))
  for (generic in c("$", "[[", "$<-")) .S3method(generic, "rparity_fit", declared_only(generic))
  spare_complete_frames()
  get("fix_session", "rparity")()
  c(r_version = as.character(getRversion()), blas = basename(extSoftVersion()[["BLAS"]]))
}

# R copies every model frame, even one with no missing value. model.frame() finds this method in
# its own namespace, before any that is registered.
spare_complete_frames <- function() {
  home <- asNamespace("stats")
  omit <- home$na.omit.data.frame
  unlockBinding("na.omit.data.frame", home)
  home$na.omit.data.frame <- function(object, ...) if (anyNA(object)) omit(object, ...) else object
}

take_globals <- function() {
  state <- as.list.environment(globalenv(), all.names = TRUE)
  rm(list = names(state), envir = globalenv())
  state
}

# `...` has the labels of each text or factor column.
make_frame <- function(vectors, names, kinds, rows, is_vector, ...) {
  labels <- list()
  labels[which(kinds %in% c("text", "factor", "ordered"))] <- list(...)
  for (i in which(kinds != "number" & kinds != "logical")) {
    values <- vectors[[i]]
    vectors[[i]] <- switch(kinds[i],
      text = labels[[i]][values],
      factor = structure(values, levels = labels[[i]], class = "factor"),
      ordered = structure(values, levels = labels[[i]], class = c("ordered", "factor")),
      date = .Date(values),
      datetime = .POSIXct(values, "UTC"),
      duration = .difftime(values, "secs")
    )
  }
  if (is_vector) {
    return(vectors[[1]])
  }
  attributes(vectors) <- list(names = names, class = "data.frame", row.names = .set_row_names(rows))
  vectors
}

describe_error <- function(condition) {
  if (inherits(condition, "packageNotFoundError")) {
    return(c("package", condition$package))
  }
  c(if (inherits(condition, "refusal")) condition$kind else "r", conditionMessage(condition))
}

# The names of its repairs, if it tells of any.
kind_of_warning <- function(condition) {
  if (inherits(condition, "note")) "(note)" else paste(condition[["repairs"]], collapse = " ")
}

# Runs code in a global environment that holds `state` and nothing else.
# Returns the result of `finish` on the code's value, its warnings, its error, the kind of each
# warning, and its packages.
evaluate <- function(state, code, finish) {
  if (length(state)) list2env(state, globalenv())
  on.exit(take_globals())
  warnings <- repairs <- error <- used <<- character()
  reported_at <- -Inf
  value <- tryCatch(
    withCallingHandlers(
      finish(eval(str2expression(code), globalenv())),
      warning = function(condition) {
        if (length(warnings) < most_warnings || inherits(condition, c("repair", "doubt"))) {
          text <- trimws(conditionMessage(condition))
          if (!text %in% warnings) {
            warnings <<- c(warnings, text)
            repairs <<- c(repairs, kind_of_warning(condition))
          }
        }
        tryInvokeRestart("muffleWarning")
      },
      message = function(condition) tryInvokeRestart("muffleMessage"),
      progress = function(condition) {
        now <- proc.time()[[3]]
        if (now - reported_at > 0.1) {
          reported_at <<- now
          send_progress(condition$message, condition$done, condition$total)
        }
      }
    ),
    lacking = function(condition) error <<- c("package", condition$message),
    error = function(condition) error <<- describe_error(condition)
  )
  list(if (!length(error)) value, warnings, error, repairs, used)
}

run_step <- function(state, code, names, ...) {
  state <- as.list(state)
  state[names] <- list(...)
  outcome <- evaluate(state, code, function(value) {
    force(value)
    as.list.environment(globalenv(), all.names = TRUE)
  })
  # object.size() would turn every lazily made row name into a string.
  c(outcome, 8 * sum(as.numeric(rapply(as.list(outcome[[1]]), length))))
}

run_query <- function(state, code) {
  evaluate(state, code, function(value) serialize(value, NULL, xdr = FALSE, version = 2))
}
