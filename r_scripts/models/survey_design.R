# The sampling design of a survey, through survey::svydesign.

# The package reads its treatment of a stratum with one unit from an option.
under_design <- function(design, expression) {
  before <- options(survey.lonely.psu = design$lonely)
  on.exit(options(before))
  without_warning("non-integer #successes", expression)
}

checked_survey <- function(making, lonely) {
  design <- withCallingHandlers(making, simpleError = function(e) {
    if (grepl("not nested", conditionMessage(e))) {
      refuse(
        "Some cluster is in more than one stratum. If each stratum numbers its own clusters, pass ",
        "nest=True."
      )
    }
    refuse("The design cannot be used: ", conditionMessage(e))
  })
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
  design$lonely <- lonely
  design
}

design_glance <- function(design) {
  used <- weights(design) > 0
  new_table(
    n_obs = sum(used), n_clusters = length(unique(design$cluster[used, 1])),
    n_strata = length(unique(design$strata[used, 1])), df = survey::degf(design),
    n_population = sum(weights(design))
  )
}

# Whether all of a domain lies in one unit that was drawn by chance. A mean's variance is found from
# the differences between such units, so R's leaves out that stage. A certain unit adds none.
is_one_unit <- function(design) {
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
