# Averages by marginaleffects itself.
#
# The package is given the record's `means`, as its own way to add a model has it. So it follows
# every family, and sees no name of the user's.

average_by_package <- function(fit, data, parameters, rows, grid, groups, comparison, variable) {
  estimate <- as.vector(na.omit(parameters$estimate))
  covariance <- matrix(parameters$covariance, length(estimate))
  object <- stand_in(rows, estimate, covariance, function(seen, values) {
    rows$means_of(seen[rows$alias])(values)
  })
  before <- options(marginaleffects_model_classes = "stand_in", marginaleffects_safe = FALSE)
  on.exit(options(before))
  asked <- list(object, newdata = grid, by = if (length(groups)) groups else TRUE)
  alias <- unname(rows$alias[variable$name])
  changed <- list(variables = alias)
  if (length(variable$change)) changed$variables <- stats::setNames(list(variable$change), alias)
  found <- switch(comparison,
    prediction = do.call(marginaleffects::avg_predictions, c(asked, type = "response")),
    slope = do.call(marginaleffects::avg_slopes, c(asked, changed)),
    do.call(marginaleffects::avg_comparisons, c(asked, changed, comparison = comparison))
  )
  if (anyNA(found$estimate) || !nrow(found)) refuse_no_prediction(comparison)
  list(
    response = if (length(found[["group"]])) as.character(found$group),
    contrast = if (length(variable)) as.character(found[["contrast"]]),
    groups = as.list(found)[groups], estimate = found$estimate,
    error = replace(found$std.error, is.na(found$std.error), 0),
    jacobian = marginaleffects::components(found, "jacobian")
  )
}

# A model that marginaleffects takes, made of estimates, their covariance and a function of them.
stand_in <- function(rows, estimate, covariance, means) {
  methods <- list(
    get_coef = function(object, ...) object$coefficients,
    set_coef = function(object, coefs, ...) `[[<-`(object, "coefficients", coefs),
    get_vcov = function(object, ...) object$covariance,
    get_predict = function(object, newdata, ...) {
      found <- cbind(object$means(list2DF(as.list(newdata)), object$coefficients))
      new_table(
        rowid = rep(newdata[["rowid"]] %||% seq_len(nrow(found)), ncol(found)),
        group = if (ncol(found) > 1) gl(ncol(found), nrow(found), labels = colnames(found)),
        estimate = c(found)
      )
    }
  )
  for (name in names(methods)) {
    registerS3method(name, "stand_in", methods[[name]], asNamespace("marginaleffects"))
  }
  names(estimate) <- paste0("p", seq_along(estimate))
  dimnames(covariance) <- list(names(estimate), names(estimate))
  formula <- reformulate(rows$alias, "w", env = list2env(list(seen = rows$seen)))
  frame <- model.frame(formula, rows$seen, na.action = na.pass)
  structure(class = "stand_in", list(
    call = call("stand_in", formula = formula, data = quote(seen)), terms = attr(frame, "terms"),
    model = frame, coefficients = estimate, covariance = covariance, means = means
  ))
}
