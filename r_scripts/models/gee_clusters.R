# The rows of a GEE as geepack must have them: cluster by cluster, with the visit of each.

# The `at` (position in the frame), `cluster` and `visit` of the rows that geeglm is given.
gee_layout <- function(call, frame) {
  rows <- as.integer(attr(frame, "row.names"))
  at <- gee_weighted_rows(frame)
  ids <- as.integer(as_called(call$id))
  is_ordered <- call$corstr %in% c("ar1", "unstructured")
  clusters <- gee_clusters(ids[rows[at]], follows_rows = is_ordered && is.null(call$waves))
  layout <- new_table(at = at, row = rows[at], cluster = clusters, visit = 1)
  if (is_ordered) layout$visit <- as_called(call$waves)[layout$row] %||% row_visits(layout, ids)
  if (any(is.infinite(layout$visit))) refuse("`time` is infinite in some rows. Drop them.")
  if (is_ordered || is.unsorted(layout$cluster)) {
    layout <- layout[order(layout$cluster, layout$visit), ]
  }
  require_sound_clusters(tabulate(layout$cluster), call$corstr)
  if (is_ordered) require_distinct_visits(layout)
  layout
}

gee_weighted_rows <- function(frame) {
  is_idle <- frame_weights(frame) == 0
  if (!any(is_idle) || !repairing()) {
    return(seq_len(nrow(frame)))
  }
  warn_repair(
    "gee-zero-weights",
    "geeglm would keep the rows of weight zero in their clusters, where they can change the ",
    "other rows' influence. They were left out."
  )
  which(!is_idle)
}

# To geeglm a cluster is a run of equal ids.
gee_clusters <- function(ids, follows_rows) {
  runs <- cumsum(c(TRUE, diff(ids) != 0))
  clusters <- match(ids, unique(ids))
  if (!repairing() || max(runs) == max(clusters)) {
    return(runs)
  }
  # Ids that start again in each centre come in runs too, and then R is right. Rows that are sorted
  # by visit have runs of one.
  remedy <- paste(
    "If different subjects share an id, as in several centres, make a column that tells them apart."
  )
  if (length(ids) >= 2 * max(runs)) {
    refuse(
      "The rows come in ", max(runs), " runs of equal `id`, but there are only ", max(clusters),
      " distinct ids. ", remedy, " If each id is one subject, sort the rows by it."
    )
  }
  warn_repair(
    "gee-scattered-clusters",
    "The rows of a cluster are not all adjacent, so geeglm would see ", max(runs), " clusters ",
    "where there are ", max(clusters), ". The rows were sorted by `id`. ", remedy,
    if (follows_rows) " If they were not in the order of the visits, give `time`."
  )
  clusters
}

# Without `time`, a visit is a row's place in its cluster. `ids` are those of all the data's rows.
row_visits <- function(layout, ids) {
  place_in <- function(groups) order(order(groups)) - match(groups, sort(groups)) + 1
  among_used <- place_in(layout$cluster)
  among_all <- place_in(ids)[layout$row]
  if (!repairing() || all(among_used == among_all)) {
    return(among_used)
  }
  warn_repair(
    "gee-dropped-rows",
    "geeglm would move the later rows of a cluster up into the place of one that is not used. ",
    "Each row keeps its own visit."
  )
  among_all
}

require_sound_clusters <- function(sizes, corstr) {
  if (length(sizes) < 2) refuse("The rows have one `id`, but standard errors need many clusters.")
  if (max(sizes) < 2 && corstr != "independence") {
    refuse("Every cluster has one row, so there is no correlation to estimate. Check `id`.")
  }
  if (max(sizes) > 1000) {
    refuse(
      "The largest cluster has ", max(sizes), " rows, and the limit is 1,000, since geeglm solves ",
      "a square matrix for each. Use glm(), and pass `cluster` to coefficients()."
    )
  }
}

# The rows that follow another of their cluster.
later_visits <- function(layout) which(diff(layout$cluster) == 0) + 1

# Whether the order of the rows alone would give the same working correlation.
are_visits_in_rows <- function(layout, corstr) {
  later <- later_visits(layout)
  ranks <- match(layout$visit, sort(unique(layout$visit)))
  all(diff(layout$row)[later - 1] > 0, diff(ranks)[later - 1] == 1) &&
    (corstr == "ar1" || all(ranks[-later] == 1))
}

require_distinct_visits <- function(layout) {
  later <- later_visits(layout)
  repeated <- later[layout$visit[later] == layout$visit[later - 1]]
  if (length(repeated)) {
    rows <- sort(layout$row[repeated[1] - 0:1])
    refuse(
      "`time` repeats within a cluster, as in rows ", rows[1], " and ", rows[2], " (counted from ",
      "1). Check that `id` tells all the subjects apart, or drop the repeats."
    )
  }
}

# geeglm counts the levels of a factor between two `waves`, and makes one of any other kind.
ar1_waves <- function(layout) {
  visit <- layout$visit
  ranks <- if (is.factor(visit)) as.integer(visit) else match(visit, sort(unique(visit)))
  if (!repairing()) {
    return(factor(ranks, seq_len(max(ranks))))
  }
  later <- later_visits(layout)
  refuse_calendar_codes(visit, later)
  gaps <- diff(as.numeric(visit))[later - 1]
  steps <- suppressWarnings(gaps_in_steps(gaps, visit), classes = "repair")
  if (min(steps) > 1 || max(steps) > 1e4) {
    refuse(
      "AR(1) needs visits that are one step of `time` apart, and none over 10,000 steps apart. ",
      'Number the visits, round `time` to a coarser unit, or use corstr="exchangeable".'
    )
  }
  if (any(steps != diff(ranks)[later - 1])) {
    warn_repair(
      "gee-time-gaps",
      "geeglm would use only the order of the distinct times, and so close the gaps between them. ",
      "The correlation is that of visits one step apart, and longer gaps count in full."
    )
  }
  elapsed <- cumsum(replace(numeric(nrow(layout)), later, steps))
  waves <- as.integer(elapsed - elapsed[match(layout$cluster, layout$cluster)] + 1)
  factor(waves, seq_len(max(waves)))
}

# A column for each pair of visits, and a row for each pair of rows in a cluster. With this design
# "userdefined" is the unstructured model, whose own code crashes R if a visit is skipped.
visit_pairs <- function(layout) {
  visits <- sort(unique(layout$visit))
  count <- length(visits)
  if (count > 20) {
    refuse(
      "There are ", count, " distinct visits, and the limit of an unstructured correlation is 20. ",
      'Number the visits in `time`, or use corstr="ar1" or "exchangeable".'
    )
  }
  # genZcor knows only as many visits as its largest cluster has, so a full one leads.
  waves <- c(seq_len(count), match(layout$visit, visits))
  names <- utils::combn(as.character(visits), 2, paste, collapse = " and ")
  if (count == 2) {
    return(matrix(1, length(later_visits(layout)), dimnames = list(NULL, names)))
  }
  pairs <- geepack::genZcor(c(count, tabulate(layout$cluster)), waves, 4)
  pairs <- matrix(pairs[-seq_along(names), ], ncol = length(names), dimnames = list(NULL, names))
  if (any(colSums(pairs) == 0)) {
    refuse(
      "No cluster has both of the visits ", names[colSums(pairs) == 0][1], ", so their ",
      'correlation has no estimate. Use corstr="ar1" or "exchangeable".'
    )
  }
  pairs
}
