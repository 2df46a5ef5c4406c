# The answers of plain.R for hypotheses and averages, in every model that has a covariance.

is_of_x <- function(names) which(grepl("^(s2:|count_|columns)?x$", names))[1]

x_is_a_third <- function(fit) {
  estimates <- if (inherits(fit, c("merMod", "glmmTMB"))) location(nlme::fixef(fit)) else coef(fit)
  covariance <- as.matrix(location(vcov(fit)))
  if (is.matrix(estimates)) estimates <- stats::setNames(c(t(estimates)), rownames(covariance))
  if (is.null(rownames(covariance))) rownames(covariance) <- names(estimates)
  estimate <- estimates[[is_of_x(names(estimates))]] - 0.3
  stopifnot(diag(covariance) > 0)
  variance <- diag(covariance)[[is_of_x(rownames(covariance))]]
  list(estimate = estimate, std_error = sqrt(variance), statistic = estimate^2 / variance)
}

own_rows <- function(fit) droplevels(d[rownames(model.frame(fit)), ])

by_marginaleffects <- function(rows = own_rows, has_errors = TRUE, ...) {
  function(fit) {
    if (has_errors) stopifnot(diag(as.matrix(vcov(fit))) > 0)
    compared <- function(...) {
      marginaleffects::avg_comparisons(
        fit, variables = "g", newdata = rows(fit), vcov = has_errors, ...
      )
    }
    found <- compared(...)
    c(list(estimate = found$estimate), if (has_errors) {
      exact <- compared(..., numderiv = list("richardson", d = 1e-4, r = 2, zero_tol = 1e-300))
      list(std_error = found$std.error, std_error_by_default = exact$std.error)
    })
  }
}

# Where marginaleffects does not know the fit, or predicts something else of it.
by_predictions <- function(predicted, rows = own_rows) {
  function(fit) {
    means <- sapply(c("a", "b", "c"), function(level) {
      colMeans(cbind(predicted(fit, transform(rows(fit), g = factor(level, levels(d$g))))))
    })
    list(estimate = t(rbind(means)[, 2:3] - rbind(means)[, 1]))
  }
}

# marginaleffects has no method for clmm, and so no answer that counts rows of weight zero.
weighted_rows <- function(fit) own_rows(fit)[(model.weights(fit$model) %||% 1) > 0, ]

clmm_shares <- function(fit, rows) {
  eta <- model.matrix(fit$terms, rows)[, names(fit$beta)] %*% fit$beta
  offset <- model.offset(fit$model[rownames(rows), ]) %||% 0
  eta <- c(eta) + nlme::ranef(fit)$site[as.character(rows$site), 1] + offset
  t(diff(t(cbind(0, make.link(fit$link)$linkinv(outer(-eta, fit$alpha, `+`)), 1))))
}

# scale() and its like are of the whole table, which these rows are not.
if_plain <- function(answer) {
  function(fit) if (!grepl("scale|mean|poly", deparse1(formula(fit)))) answer(fit)
}

relative_hazard <- function(fit, rows) predict(fit, rows, "risk")

by_family <- list(
  lm = by_marginaleffects(), glm = by_marginaleffects(), glm_nb = by_marginaleffects(),
  polr = by_marginaleffects(), multinom = by_marginaleffects(),
  zeroinfl = by_marginaleffects(), hurdle = by_marginaleffects(), rlm = by_marginaleffects(),
  lmrob = by_marginaleffects(), lmer = by_marginaleffects(),
  gam = if_plain(by_marginaleffects()), bam = if_plain(by_marginaleffects()),
  svyglm = by_marginaleffects(), geeglm = by_marginaleffects(),
  glmer = by_marginaleffects(has_errors = FALSE),
  gls = by_marginaleffects(function(fit) fit$call$data),
  clm = by_predictions(function(fit, rows) predict(fit, rows[names(rows) != "y"])$fit),
  rq = by_predictions(predict),
  firth = by_predictions(function(fit, rows) predict(fit, rows, type = "response")),
  glmmtmb = by_predictions(function(fit, rows) predict(fit, rows, type = "response")),
  clmm = if_plain(by_predictions(clmm_shares, weighted_rows)),
  survreg = by_predictions(function(fit, rows) predict(fit, rows, type = "quantile", p = 0.5)),
  coxph = by_predictions(relative_hazard),
  svycoxph = function(fit) {
    weighted <- function(fit, rows) rows$exposure / mean(rows$exposure) * relative_hazard(fit, rows)
    by_default <- by_predictions(weighted)(fit)$estimate
    c(by_predictions(relative_hazard)(fit), list(estimate_by_default = by_default))
  },
  finegray = by_terms(by_predictions(
    relative_hazard, function(fit) fit$call$data[!duplicated(fit$call$data$id), ]
  ))
)

for (name in names(by_family)) {
  answers[[name]]$average <- by_family[[name]]
  answers[[name]]$hypothesis <- x_is_a_third
}
answers$rq$hypothesis <- function(fit) {
  table <- stacked(summary(fit, se = "nid"))
  table <- table[rownames(table) == "x", ]
  list(statistic = ((table[, 1] - 0.3) / table[, 2])^2)
}
answers$rq$drop1 <- function(fit) {
  sizes <- table(attr(model.matrix(fit$terms, droplevels(fit$model)), "assign"))[-1]
  if (all(attr(fit$terms, "order") == 1)) {
    assign <- rep(seq_along(sizes), sizes)
    list(statistic = sapply(summary(fit, se = "nid", covariance = TRUE), function(one) {
      sapply(split(seq_along(assign) + 1, assign), function(own) {
        mahalanobis(coef(one)[own, 1], 0, one$cov[own, own], tol = 0) / length(own)
      })
    }))
  }
}
