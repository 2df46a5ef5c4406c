attachNamespace("survival")
lacking <- function(method) {
  sum(is.na(coef(survival::clogit(case ~ age + strata(stratum), infert, method = method))))
}
within_sets <- infert$age - ave(infert$age, infert$stratum)
proof(
  "only_what_was_matched_on", lacking("exact"), as.numeric(all(within_sets == 0)),
  twin = lacking("efron")
)
