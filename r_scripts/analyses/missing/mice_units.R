# Where a column's unit or origin spoils one of mice's models, and imputing in better units.
#
# Any other change of unit may give other imputations too, but equally valid ones, so R's stay.

# The units for each column whose own could trouble mice. A formula's columns keep their zero, on
# which a logarithm depends.
awkward_units <- function(plain, in_formulas, far) {
  units <- column_units(Filter(function(values) length(unique(na.omit(values))) > 1, plain))
  Filter(length, Map(units, names(units), f = function(unit, name) {
    is_far <- abs(unit$center) > far * unit$spread && !name %in% in_formulas
    unit$center <- is_far * unit$center
    if (is_far || unit$spread < 0.05 || unit$spread > 1e3) unit
  }))
}

# `drawn(units)` runs mice. R's own values stand unless some models are `spoiled`, or it fails.
drawn_soundly <- function(drawn, units, spoiled) {
  if (!length(spoiled)) {
    theirs <- attempted(drawn(list()))
    if (is.null(theirs$error) || !length(units)) {
      return(as_attempted(theirs))
    }
  }
  found <- drawn(units)
  fault <- if (length(spoiled)) paste("impute", quoted(spoiled), "from a wrong model, or ")
  warn_repair(
    "imputation-units", "mice would ", fault, "fail: it ignores tiny numbers, and loses digits on ",
    "those that are huge or far from zero. The imputations were drawn with ", quoted(names(units)),
    " standardized, and are given in the columns' own units."
  )
  found
}

# The columns whose model is worse on the `raw` table than on the `scaled` one. As mice does at its
# start, this fills the predictors' missing values with their observed ones.
spoiled_by_units <- function(raw, scaled, models, methods) {
  filled <- lapply(list(raw = raw, scaled = scaled), function(rows) {
    list2DF(lapply(rows, function(values) {
      known <- values[!is.na(values)]
      if (length(known)) values[is.na(values)] <- rep_len(known, sum(is.na(values)))
      values
    }))
  })
  Filter(x = names(methods), function(name) {
    known <- !is.na(raw[[name]])
    pair <- lapply(filled, function(rows) {
      is_usable <- vapply(rows, function(values) !anyNA(values) && nlevels(values) != 1, NA)
      rows[!is_usable] <- 0
      frame <- suppressWarnings(model.frame(models[[name]], rows, na.action = na.pass))
      list(x = frame_matrix(frame)[known, -1, drop = FALSE], y = rows[[name]][known])
    })
    is_finite <- all(is.finite(pair$raw$x), is.finite(pair$scaled$x))
    sum(known) > 1 && is_finite && is_spoiled(pair$raw, pair$scaled, methods[[name]])
  })
}

is_spoiled <- function(raw, scaled, method) {
  # mice leaves out a predictor of variance below 1e-4, and all of them for such an outcome.
  is_ignored <- function(own) apply(cbind(as.numeric(own$y), own$x), 2, var) <= 1e-4
  if (any(is_ignored(raw) & !is_ignored(scaled))) {
    return(TRUE)
  }
  kept <- which(is_estimable(cbind(1, scaled$x), 1e-7)[-1])
  is_worse <- function(measure, by = 0) {
    of <- function(own) measure(own$x[, kept, drop = FALSE], own$y)
    length(kept) > 0 && isTRUE(of(raw) > of(scaled) + by)
  }
  switch(method,
    # Where it cannot invert X'X, mice adds a ridge, and draws coefficients that vary too little.
    pmm = ,
    norm = is_worse(function(x, y) rcond(crossprod(cbind(1, x))) < .Machine$double.eps),
    # Its ridge is 1e-5 of the uncentred squares, which shrinks a slope by a tenth at 100 SDs.
    midastouch = is_worse(function(x, y) any(abs(colMeans(x)) > 100 * apply(x, 2, sd))),
    # The optimizers stop short of the maximum.
    polyreg = ,
    polr = is_worse(function(x, y) class_deviance(x, droplevels(y), method), by = 0.1),
    FALSE
  )
}

# With mice's own limits, and its multinomial model in place of an ordinal one that fails.
class_deviance <- function(x, y, method) {
  deviance_of <- function(each) suppressWarnings(tryCatch(each$deviance, error = function(e) NULL))
  ordinal <- if (method == "polr") deviance_of(MASS::polr(y ~ x))
  ordinal %||% deviance_of(nnet::multinom(y ~ x, maxit = 100, MaxNWts = 1500, trace = FALSE))
}
