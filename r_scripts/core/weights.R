# What a fit's weights mean. Each fit declares it as its `weights_mean`.
#
# "cases": a row of weight 3 is three equal rows.
# "grouped cases": it is three cases in means and proportions, but R takes it for one observation in
#   degrees of freedom, BIC, residuals, resampling and sandwich covariances.
# "inverse variances": it is one case, measured with a third of the variance.
# "sampling": it is one case that stands for three of a population. Only ratios of weights matter.

# trunc() settles it for most, in a tenth of the time of round().
is_whole <- function(values, slack = 1e-7) {
  all(values == trunc(values)) || all(abs(values - round(values)) <= slack)
}

# Weights that stand for repeated rows, as `what` needs them to.
whole_weights <- function(weights, what) {
  if (!is_whole(weights)) {
    refuse(what, " needs weights that are numbers of cases, but these are not whole numbers.")
  }
  round(weights)
}

weight_meanings <- c("cases", "grouped cases", "inverse variances", "sampling")

# Only whole numbers can count cases.
weight_meaning_of <- function(declared, weights) {
  is_of_cases <- isTRUE(declared %in% c("cases", "grouped cases"))
  if (is_of_cases && !is_whole(weights)) "sampling" else declared
}

# A weight divides the variance of its row. Where the family fixes that variance, only more cases
# can do so, unless the outcome is a rate and the weight its exposure.
glm_weights_mean <- function(family, frame) {
  is_count <- grepl("^poisson$|^Negative Binomial", family$family) && is_whole(frame[[1]])
  if (is_count || is_binomial(family)) "grouped cases" else "inverse variances"
}

is_binomial <- function(family) isTRUE(grepl("binomial$", family$family))

# The weights, multiplied by the trials of an outcome of successes and failures.
weights_with_trials <- function(frame) {
  frame_weights(frame) * if (NCOL(frame[[1]]) > 1) rowSums(frame[[1]]) else 1
}

counts_cases <- function(fit) fit$weights_mean %in% c("cases", "grouped cases")

# How often each row counts in a mean, a quantile or a proportion of the sample.
row_counts <- function(fit) if (counts_cases(fit)) round(fit$weights) else 1 * (fit$weights > 0)

counted_mean <- function(values, counts) drop(crossprod(counts, unclass(values))) / sum(counts)

counted_sd <- function(values, counts) {
  deviations <- sweep(as.matrix(unclass(values)), 2, counted_mean(values, counts))
  sqrt(drop(crossprod(counts, deviations^2)) / (sum(counts) - 1))
}

# sort(rep(values, counts))[rank], without the copies, and interpolated at a fractional rank.
counted_at_rank <- function(values, counts, rank) {
  ascending <- order(values)
  ranked <- function(rank) values[ascending][findInterval(rank - 1, cumsum(counts[ascending])) + 1]
  ranked(floor(rank)) + rank %% 1 * (ranked(ceiling(rank)) - ranked(floor(rank)))
}

counted_quantile <- function(values, counts, shares) {
  counted_at_rank(values, counts, 1 + (sum(counts) - 1) * shares)
}

counted_fivenum <- function(values, counts) {
  n <- sum(counts)
  hinge <- floor((n + 3) / 2) / 2
  counted_at_rank(values, counts, c(1, hinge, (n + 1) / 2, n + 1 - hinge, n))
}

# The size of the sample for `what`, where R takes the number of `rows`.
sample_size <- function(rows, cases, what) {
  if (!repairing() || rows == cases) {
    return(rows)
  }
  warn_repair(
    "case-weights-sample-size",
    "weights count ", cases, " cases, but R takes its ", rows, " rows for ", what, "."
  )
  cases
}
