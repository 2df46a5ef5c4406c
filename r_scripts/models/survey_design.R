# The sampling design of a survey, through survey::svydesign or survey::svrepdesign.

# The package reads its treatment of a stratum with one unit from an option.
under_design <- function(design, expression) {
  before <- options(survey.lonely.psu = design$lonely)
  on.exit(options(before))
  without_warning("non-integer #successes|zero weight not used", expression)
}

# The package turns doubles into text each time that it groups by them, which is half of its time.
as_group_codes <- function(values) {
  is_integer <- is.double(values) && all(values == round(values) & abs(values) < 1e5)
  if (is_integer) as.integer(values) else values
}

is_replicated <- function(design) inherits(design, "svyrep.design")

sampling_weights <- function(design) c(weights(design, "sampling"))

checked_survey <- function(making, lonely) {
  # R says of every design of type JK2 that some arguments are not needed.
  made <- function() without_warning("are not needed", making)
  design <- withCallingHandlers(made(), simpleError = function(e) {
    if (grepl("not nested", conditionMessage(e))) {
      refuse(
        "Some cluster is in more than one stratum. If each stratum numbers its own clusters, pass ",
        "nest=True."
      )
    }
    refuse("The design cannot be used: ", conditionMessage(e))
  })
  design$lonely <- lonely
  if (is_replicated(design)) {
    return(design)
  }
  sizes <- design$fpc
  is_lonely <- sizes$sampsize == 1 & (sizes$popsize %||% 2) > 1
  if (is.null(sizes$popsize)) is_lonely[, -1] <- FALSE
  if (lonely == "fail" && any(is_lonely)) {
    strata <- unique(design$strata[rowSums(is_lonely) > 0, 1])
    refuse(
      if (design$has.strata) paste("Stratum", quoted(strata)) else "The sample",
      if (length(strata) > 1) " each", " has only one sampling unit",
      if (!any(is_lonely[, 1])) " at a later stage", ", so its variance cannot be estimated. ",
      "Merge it with a similar stratum, or choose `lonely_psu`: \"adjust\" centres it at the ",
      "grand mean, which is conservative; \"average\" gives it the average variance of the other ",
      "strata; \"remove\" and \"certainty\" give it no variance."
    )
  }
  design
}

design_glance <- function(design) {
  used <- sampling_weights(design) > 0
  count <- function(groups) if (length(groups)) length(unique(groups[used, 1]))
  new_table(
    n_obs = sum(used), n_clusters = count(design$cluster), n_strata = count(design$strata),
    n_replicates = ncol(design$repweights), df = survey::degf(design),
    n_population = sum(sampling_weights(design))
  )
}

# The rows from which a fit computed terms such as scale(x).
in_domain <- function(fit, data) data[as_called(fit$call$subset) %||% TRUE, , drop = FALSE]

# R's own functions stop at them.
refuse_aliased <- function(aliased) {
  if (length(aliased)) {
    refuse(
      "Not estimable, being a linear combination of earlier terms: ", quoted(aliased), ". This ",
      "model needs every coefficient, so leave their terms out."
    )
  }
}

# Whether all of a domain lies in one unit that was drawn by chance. A mean's variance is found from
# the differences between such units, so R's leaves out that stage. A certain unit adds none.
is_one_unit <- function(design) {
  if (is_replicated(design)) {
    return(survey::degf(design) < 1)
  }
  used <- which(weights(design) > 0)
  sizes <- design$fpc
  for (stage in seq_along(design$cluster)) {
    if (length(unique(design$cluster[used, stage])) != 1) {
      return(FALSE)
    }
    if (!isTRUE(sizes$sampsize[used[1], stage] >= sizes$popsize[used[1], stage])) {
      return(TRUE)
    }
  }
  FALSE
}
