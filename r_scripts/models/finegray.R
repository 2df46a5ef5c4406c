# Fine and Gray's subdistribution hazards: survival::finegray, and then coxph on its weighted rows.
#
# The status is a factor whose levels are the censored value, the event, and the competing events.

fit_finegray <- function(call) {
  design <- with_ties_settled(survival_design(call))
  status <- status_of(design$y)
  if (!any(status == 1) || !any(status > 1)) {
    refuse(
      "The complete rows need both the event and a competing one. Without competing events, use ",
      "coxph."
    )
  }
  times <- stop_times(design$y)
  later <- function(kind) {
    distinct <- sort(unique(times[status == kind]))
    length(distinct) - findInterval(times[status > 1], distinct)
  }
  if (sum(as.numeric(pmin(later(0), later(1)))) > 5e6) {
    refuse(
      "finegray needs a row for each competing event at each later event, and the limit is 5 ",
      "million. Round the times."
    )
  }
  rows <- list2DF(list(row = seq_along(times)))
  rows[c("y", "s")] <- list(design$y, design$strata %||% 1)
  formula <- with_strata(y ~ row + strata(s))
  design$split <- survival::finegray(formula, rows, timefix = design$timefix)
  design$y <- survival::Surv(times, status == 1)
  design$n_competing <- sum(status > 1)
  solved_cox(design)
}

finegray_glance <- function(fit, data) survival_glance(fit, data, n_competing = fit$own$n_competing)

finegray_augment <- function(fit, data) {
  first <- match(seq_len(nrow(fit$own$y)), fit$own$split$row)
  row_table(
    fit, data, time = stop_times(fit$own$y), observed = status_of(fit$own$y),
    linear_predictor = fit$native$linear.predictors[first]
  )
}

finegray_incidence <- function(...) {
  table <- cox_survival(...)
  table[c("estimate", "conf_low", "conf_high")] <- 1 - table[c("estimate", "conf_high", "conf_low")]
  table
}

finegray_model <- like(
  coxph_model,
  fit = fit_finegray, describe = describe_survival, glance = finegray_glance,
  augment = finegray_augment, survival = finegray_incidence, criteria = NULL,
  reference = like(plain_reference, tighten = tight_cox)
)
