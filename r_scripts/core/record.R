# A record: the functions through which shared code works with one model.
#
# A script binds `model` to the record that ends its model's file. Shared code asks that record, and
# never a fit's class. A test refuses any field that is not described here.

record_fields <- c(
  fit = "(call): the new_fit() of the package's call, checked and perhaps repaired",
  describe = "(fit, data): the rows dropped and the codings. It raises the fit's warnings",
  coefficients = "(fit, level): the coefficient table",
  glance = "(fit, data): one row on the fit as a whole",
  summary = "(fit): the text of R's summary()",
  augment = "(fit, data): fitted values and residuals, a row for each of the data's",
  ready = "(fit, data, newdata): the fit, made ready to predict those rows",
  predict = "(fit, data, newdata, level, ...): predictions with their confidence intervals",
  equations = "(fit, frame, recode): for each linear predictor, its `x`, `offset` and `terms`",
  parameters = "(fit, covariance): a list of sets of estimates; see `parameter_set`",
  means = "(fit, newdata): the predictions of those rows, as a function of the estimates",
  average = "(fit, ...): in place of `means`, the package's own averages; see `average_by_package`",
  term_tests = "a list of the tests of terms; see `wald_term_tests`",
  criteria = "(fit): the log-likelihood, AIC and BIC",
  subsets = "(fit): a function that fits one subset of the terms",
  sandwich = "(fit, type, cluster, ...): a sandwich covariance of the estimates",
  profile = "(fit, level): the profile-likelihood confidence limits",
  grid = "a list of what emmeans needs; see `linear_grid`",
  inflation = "(fit, equation, part): the covariance of the slopes whose VIFs are taken",
  diverging = "(fit): for each estimate, whether it is infinite",
  counts = "a list of the `frequencies` that a model of counts expects, and its test of `zeros`",
  probabilities = "(fit, frame): a matrix of each row's probability of each class",
  train = "(fit, ...): the scores of held-out rows, from a fit to the others",
  hazards = "(fit, ...): the test of proportional hazards",
  survival = "(fit, data, newdata, ...): a survival curve for each new row",
  smooths = "(fit): the tests of the smooth terms",
  penalty = "a list of the functions that solve a penalized model again",
  of_each = "(fit, query, ...): the table of `query`, pooled over the fits that this one combines",
  reference = "a list of what `record` keeps of a fit; see `plain_reference`",
  own = "a list of hooks that only the family's own files read"
)

# A record, or a list within one, that differs from another in some fields.
like <- function(record, ...) replace(record, ...names(), list(...))

native_summary_text <- function(fit, ...) printed(summary(fit$native, ...))

printed <- function(value, ...) paste(utils::capture.output(print(value, ...)), collapse = "\n")
