# The rows of a gls fit in the order of group and time, and the steps between them.

# The `row`, `time`, `group` and `stratum` of the complete rows, from the columns that `call` names.
gls_series <- function(call, data) {
  sides <- function(structure) as.list(if (length(structure$form)) structure$form[[2]])
  own <- sides(call$correlation)
  if (length(own) > 1) own <- own[-1]
  group <- if (length(own) > 1) as_called(own[[2]]) else rep(1, nrow(data))
  is_timed <- length(own) && is.name(own[[1]])
  series <- new_table(
    row = seq_len(nrow(data)), group = factor(group),
    time = if (is_timed) as_called(own[[1]]) else ave(seq_along(group), group, FUN = seq_along),
    stratum = if (length(call$weights)) as_called(sides(call$weights)[[3]]) else 1
  )
  if (any(is.infinite(series$time))) refuse("`time` is infinite in some rows. Drop them.")
  if (any(stats::complete.cases(data)) && !any(stats::complete.cases(series, data))) {
    refuse("No row is complete in the formula's columns and in `time`, `group` and `variance_by`.")
  }
  held <- series$row %in% (as_called(call$subset) %||% series$row)
  series <- series[held & stats::complete.cases(series, data), ]
  structure(droplevels(series[order(series$group, series$time), ], "time"), is_timed = is_timed)
}

# Whole steps from the start of each group, in which corAR1 counts.
series_steps <- function(series) {
  later <- which(duplicated(series$group))
  gaps <- diff(as.numeric(series$time))[later - 1]
  if (any(gaps == 0)) {
    rows <- sort(series$row[later[gaps == 0][1] - 0:1])
    refuse(
      "`time` repeats within a series, as in rows ", rows[1], " and ", rows[2], " (counted from ",
      "1). Name the column that tells the series apart as `group`, or drop the repeats."
    )
  }
  if (attr(series, "is_timed") && repairing()) refuse_calendar_codes(series$time, later)
  gaps <- if (attr(series, "is_timed")) gaps_in_steps(gaps, series$time) else gaps_of_rows(gaps)
  steps <- ave(replace(rep(1, nrow(series)), later, gaps), series$group, FUN = cumsum)
  if (max(steps) > 1e6) {
    refuse("`time` spans over a million steps, which is the limit. Round it to a coarser unit.")
  }
  sizes <- tabulate(series$group)
  # One gap anywhere makes nlme factor the whole matrix of every group at each step of its search.
  if (any(gaps > 1) && sum(sizes^3) > 1500^3) {
    refuse(
      "The series has gaps, with which gls is very slow, and its longest group has ", max(sizes),
      " rows. The limit is then 1,500 rows in one series, or groups whose cubed sizes sum to that ",
      'cubed. Fit a stretch without gaps, or use lm with vcov="newey_west" or `cluster`.'
    )
  }
  steps
}

# For each way to write a date as a number: the year, then what starts afresh.
calendar_codes <- c(
  "a year and a quarter" = "^((?:18|19|20)\\d\\d)\\.?([1-4])$",
  "a year and a month or week" = "^((?:18|19|20)\\d\\d)\\.?(0[1-9]|[1-4]\\d|5[0-3])$",
  "a year and a week" = "^((?:18|19|20)\\d\\d)([0-4]\\d|5[0-3])$",
  "a year and a day" = "^((?:18|19|20)\\d\\d)([0-2]\\d\\d|3[0-6]\\d)$",
  "a date" = "^((?:18|19|20)\\d\\d(?:0[1-9]|1[0-2]))([0-2]\\d|3[01])$",
  "a date and a time" =
    "^((?:18|19|20)\\d\\d[01]\\d[0-3]\\d(?:[0-2]\\d(?:[0-5]\\d)??)??)([0-5]\\d)$"
)

# From 202412 to 202501 is one month, and 89 as a number. `later` are the rows that follow another.
refuse_calendar_codes <- function(time, later) {
  if (is.object(time) && !inherits(time, "AsIs")) {
    return()
  }
  text <- format(time, digits = 15, scientific = FALSE, trim = TRUE)
  for (name in names(calendar_codes)) {
    if (!all(grepl(calendar_codes[[name]], text, perl = TRUE))) next
    part <- function(which) sub(calendar_codes[[name]], which, text, perl = TRUE)
    turns <- later[part("\\1")[later] != part("\\1")[later - 1]]
    is_yearly <- length(unique(substring(text, 5))) == 1
    if (length(turns) && !is_yearly) {
      refuse(
        "`time` looks like ", name, " written as one number, so that from ", text[turns[1] - 1],
        " to ", text[turns[1]], " would count as a long gap. Give it as dates, or as a count of ",
        "periods such as 12 * year + month. If it is a plain count, subtract its smallest value."
      )
    }
  }
}

gaps_of_rows <- function(gaps) {
  if (all(gaps == 1) || !repairing()) {
    return(1)
  }
  warn_repair(
    "gls-dropped-rows",
    "R would take the rows on either side of a dropped row for neighbours in time. Here the ",
    "dropped row leaves a gap in the series."
  )
  gaps
}

is_count_of_steps <- function(gaps) is_whole(gaps) && min(gaps) > 0.5

# The step of which all gaps are multiples, or NULL if they have fractions and no such step. Months
# and years differ in length, and so does a day on which the clocks change.
common_step <- function(gaps, time) {
  step <- mean(gaps[gaps < 1.5 * min(gaps)])
  is_regular <- all(abs(gaps / step - round(gaps / step)) < 0.1)
  if (is_count_of_steps(gaps) && !(is_regular && inherits(time, c("Date", "POSIXct")))) {
    divisor <- function(a, b) if (b == 0) a else divisor(b, a %% b)
    return(Reduce(divisor, unique(round(gaps))))
  }
  if (is_regular) step
}

# corAR1 takes whole numbers only, and never leaves Phi = 0 unless some are one apart.
gaps_in_steps <- function(gaps, time) {
  step <- common_step(gaps, time)
  if (is.null(step) || !is_count_of_steps(gaps) && !repairing()) {
    refuse("`time` has fractions, and AR(1) counts whole steps. Give it as whole numbers.")
  }
  if (step == 1 || !repairing()) {
    return(round(gaps))
  }
  unit <- c(Date = " days", POSIXct = " seconds", difftime = " seconds", "")
  unit <- unit[match(class(time)[1], names(unit), 4)]
  warn_repair(
    "gls-time-step",
    "`time` moves in steps of ", signif(step, 4), unit, ", and Phi is the correlation of rows one ",
    "such step apart. R counts in steps of 1, and then fails or finds no correlation."
  )
  round(gaps / step)
}

require_sound_series <- function(series, call) {
  sizes <- if (length(call$correlation)) tabulate(series$group) else 2
  if (max(sizes) < 2) refuse("Every `group` has one row, so there is no correlation to estimate.")
  if (sum(sizes^2) > 5e7) {
    refuse(
      "gls holds a square matrix for each group, and the largest here has ", max(sizes), " rows. ",
      'The limit is 50 million cells in all. Use lm with vcov="newey_west" or `cluster`.'
    )
  }
  counts <- table(series$stratum)
  if (length(counts) > 200) {
    refuse("`variance_by` has ", length(counts), " levels, and the limit is 200. Merge some.")
  }
  if (length(call$weights) && min(counts) < 2) {
    refuse(
      "`variance_by` has one row for ", quoted(names(which(counts < 2))), ", which is too few for ",
      "a variance. Merge rare levels."
    )
  }
}
