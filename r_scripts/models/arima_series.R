# Rows as a regular time series: one value for each period, and NA where a period has none.

# The outcome `y` and the regressors `x`, from the first complete row to the last. `steps` has the
# period of each row of `frame`, counted from 1.
regular_series <- function(formula, data, time = seq_len(nrow(data)), period = 1, subset = NULL,
                           contrasts = NULL) {
  rows <- rows_in_time(time, subset)
  frame <- do.call(model.frame, list(formula, data, subset = rows, drop.unused.levels = TRUE))
  clock <- series_clock(time[rows])
  steps <- clock$steps[match(attr(frame, "row.names"), rows)]
  clock$origin <- time[rows][match(steps[1], clock$steps)]
  steps <- steps - steps[1] + 1
  at <- match(seq_len(max(steps)), steps)
  x <- model.matrix(attr(frame, "terms"), frame, contrasts)
  is_slope <- attr(x, "assign") > 0
  list(
    y = ts(as.numeric(frame[[1]])[at], frequency = period),
    x = if (any(is_slope)) x[at, is_slope, drop = FALSE], has_mean = !all(is_slope),
    frame = frame, contrasts = attr(x, "contrasts"), steps = steps, clock = clock
  )
}

rows_in_time <- function(time, subset) {
  rows <- intersect(subset %||% seq_along(time), which(!is.na(time)))
  rows[order(time[rows])]
}

# The `step` between periods, and the `steps` from the first of these ordered times to each.
# Months differ in length, so dates that are whole months apart are counted `by_month`.
series_clock <- function(time) {
  days <- if (inherits(time, "POSIXct")) diff(as.numeric(time)) / 86400 else 1
  by_month <- min(days) > 24 && any(days %% min(days) > 0) && !anyDuplicated(month_count(time))
  gaps <- diff(if (by_month) month_count(time) else as.numeric(time))
  step <- common_step(gaps, if (!by_month) time)
  if (is.null(step)) refuse("`time` has no regular step. Round it, or give it as whole numbers.")
  steps <- cumsum(c(0, round(gaps / step)))
  day <- if (by_month) range(as.POSIXlt(time)$mday)
  list(by_month = by_month, step = sum(gaps) / max(steps), steps = steps, day = day)
}

month_count <- function(time) with(unclass(as.POSIXlt(time)), 12 * (year + 1900) + mon)

# The time of each of these periods. Dates at the ends of months stay there.
times_of_steps <- function(clock, steps) {
  if (!clock$by_month) {
    return(whole_if_counted(clock$origin + (steps - 1) * clock$step, clock))
  }
  months <- month_count(clock$origin) + (steps - 1) * clock$step
  first_day <- function(months) ISOdate(months %/% 12, months %% 12 + 1, 1, 0, tz = "UTC")
  day <- clock$day[1 + (clock$day[1] >= 28)]
  pmin(first_day(months) + 86400 * (day - 1), first_day(months + 1) - 86400)
}

whole_if_counted <- function(time, clock) {
  is_counted <- !is.object(time) && all(c(clock$origin, clock$step, time) %% 1 == 0)
  if (is_counted && all(abs(time) <= .Machine$integer.max)) as.integer(time) else time
}

steps_of_times <- function(clock, time) {
  position <- if (clock$by_month) month_count else as.numeric
  steps <- 1 + (position(time) - position(clock$origin)) / clock$step
  if (length(between <- which(abs(steps - round(steps)) > 0.1))) {
    refuse("`newdata` has the time ", format(time[between[1]]), ", which lies between two periods.")
  }
  round(steps)
}

# The same series, once its times are known to make one.
checked_series <- function(formula, data, time = seq_len(nrow(data)), subset = NULL, ...) {
  rows <- rows_in_time(time, subset)
  if (length(rows) < 3) refuse("A series needs at least 3 rows that have a time.")
  gaps <- diff(as.numeric(time[rows]))
  if (any(gaps == 0)) {
    twins <- sort(rows[which(gaps == 0)[1] + 0:1])
    refuse(
      "`time` repeats, as in rows ", twins[1], " and ", twins[2], " (counted from 1), and a ",
      "series has one row for each period. Aggregate the rows, or choose one series by `subset`. ",
      "fit_many() fits a series for each group."
    )
  }
  if (any(gaps != gaps[1])) refuse_calendar_codes(time[rows], seq_along(rows)[-1])
  clock <- series_clock(time[rows])
  refuse_stray_times(time[rows], clock)
  if (max(clock$steps) > 1e6) {
    refuse("`time` spans over a million steps, which is the limit. Round it to a coarser unit.")
  }
  diagnose_frame(do.call(model.frame, list(formula, data, subset = rows, na.action = na.pass)))
  regular_series(formula, data, time, subset = subset, ...)
}

# One weekly date that is a day late would make the step a day, and six periods in seven missing.
refuse_stray_times <- function(time, clock) {
  gaps <- diff(clock$steps)
  usual <- gaps[which.max(tabulate(match(gaps, gaps)))]
  is_odd <- gaps %% usual > 0
  if (any(is_odd) && sum(gaps == 1) < 3 && (mean(is_odd) < 0.3 || min(gaps) > 3)) {
    at <- which(is_odd)[1]
    in_words <- function(n) step_in_words(like(clock, origin = time[1], step = n * clock$step))
    refuse(
      "The usual step of `time` is ", in_words(usual), ", but from ", format(time[at]), " to ",
      format(time[at + 1]), " it is ", in_words(gaps[at]), ", so that most periods would count as ",
      "missing. Correct the odd times, or number the periods in a new `time`."
    )
  }
}

# `differences` has the numbers of ordinary and of seasonal ones.
differenced <- function(values, differences, period) {
  for (lag in rep(c(1, period), differences)) values <- diff(values, lag)
  values
}
