# Cluster-robust standard errors: the clusters of a fit's rows, and tests with few clusters.

# `cluster` has a value for each row that the fit used. Multiway clusters are a table.
cluster_codes <- function(cluster) {
  if (is.list(cluster)) {
    return(list2DF(lapply(cluster, cluster_codes)))
  }
  if (anyNA(cluster)) {
    refuse(
      "The `cluster` column is missing in ", sum(is.na(cluster)), " of the rows that the fit ",
      "used. Drop those rows before fitting."
    )
  }
  codes <- match(cluster, unique(cluster))
  if (max(codes) < 2) refuse("The `cluster` column has one value; it needs at least two.")
  if (nlevels(cluster) > max(codes)) {
    if (!repairing()) {
      return(cluster)
    }
    warn_repair(
      "unused-clusters",
      "vcovCL would count the ", nlevels(cluster) - max(codes), " levels of `cluster` that no row ",
      "has as clusters. They were not counted."
    )
  }
  codes
}

# A covariance, marked with the `df` of its tests and the number of clusters behind it. G clusters
# are only G observations of the error variance (Cameron and Miller 2015). `usual` are R's df.
clustered_by <- function(covariance, cluster, usual = Inf) {
  if (is.null(cluster)) {
    return(structure(covariance, df = usual))
  }
  n_clusters <- min(lengths(lapply(as_ways(cluster), unique)))
  if (length(as_ways(cluster)) > 1) warn_negative_variances(covariance)
  is_few <- n_clusters < 50 && n_clusters <= usual && repairing()
  if (is_few) warn_few_clusters(n_clusters)
  df <- if (is_few) n_clusters - 1 else usual
  structure(covariance, n_clusters = n_clusters, df = df, sets_df = is_few)
}

# In simulations, t gives tests by vcovCL their nominal size. The survival package omits the factor
# G / (G - 1), and its tests only come nearer to that size, so there t is a convention.
warn_few_clusters <- function(n_clusters) {
  text <- paste0(
    "only ", n_clusters, " clusters, R's p-values would be too small. Tests and confidence ",
    "intervals use t or F on ", n_clusters - 1, " degrees of freedom, the number of clusters ",
    "minus one. P-values can still be too small, especially for a predictor that varies little ",
    "within clusters."
  )
  if (length(model$sandwich)) {
    warn_repair("few-clusters", "with ", text, class = "few_clusters")
  } else {
    text <- paste("With", text, "Pass repair=False for R's z and chi-square tests.")
    warning(warningCondition(text, class = "few_clusters"))
  }
}

as_ways <- function(cluster) if (is.list(cluster)) cluster else list(cluster)

# vcovCL's fix = TRUE is no remedy: its standard errors change with a predictor's unit and origin.
warn_negative_variances <- function(covariance) {
  if (is_indefinite(covariance)) {
    negative <- rownames(covariance)[which(diag(covariance) < 0)]
    warn(
      "Multiway clustering subtracts one covariance matrix from another, and here gives a ",
      "negative variance to ", if (length(negative)) paste(quoted(negative), "and to "),
      "some combinations of the coefficients. These have no standard error and no valid test. ",
      "One of the columns may have too few clusters: try clustering by that column alone."
    )
  }
}

# Degrees of freedom that the user states override those of few clusters.
at_stated_df <- function(expression) suppressWarnings(expression, classes = "few_clusters")

test_df <- function(covariance, usual = Inf) attr(covariance, "df", exact = TRUE) %||% usual

# A table, or the columns of a test, with `...` and the number of clusters if there are any.
with_clusters <- function(table, covariance, ...) {
  if (is.null(attr(covariance, "n_clusters"))) {
    return(table)
  }
  columns <- c(table, list(..., n_clusters = attr(covariance, "n_clusters")))
  if (is.data.frame(table)) new_table(columns) else columns
}

# The same for any two factors that divide the rows alike.
partition <- function(by) match(unclass(by), unique(unclass(by)))
