# Plain R's own table for a case: with the rows in some order, or by another optimizer.

list2env(mget(c("Surv", "strata", "coxph"), asNamespace("survival")), globalenv())
s <- mgcv::s

# 0 is the order of the file, 1 its reverse, and any other a seed.
in_order <- function(data, number, call) {
  set.seed(number)
  rows <- seq_len(nrow(data))
  rows <- switch(min(number, 2) + 1, rows, rev(rows), sample(rows))
  # geepack needs each unit's rows together, and in the order of time.
  if (grepl("geeglm", call)) rows <- order(match(data$unit, data$unit[rows]))
  `row.names<-`(data[rows, ], NULL)
}

# NULL where R has no other optimizer.
by_another_route <- function(call, model) {
  with <- function(...) as.call(utils::modifyList(as.list(call), list(...)))
  by <- function(fitter, call) `[[<-`(call, 1, fitter)
  bfgs <- list(method = "BFGS")
  switch(model,
    glm = with(control = list(epsilon = 1e-10, maxit = 100)),
    lmer = with(control = lme4::lmerControl("Nelder_Mead", optCtrl = list(FtolAbs = 1e-9))),
    glmer = if (is.null(call$nAGQ)) {
      by(quote(glmmTMB::glmmTMB), call)
    } else {
      with(control = lme4::glmerControl("nloptwrap"))
    },
    glmmtmb = with(control = glmmTMB::glmmTMBControl(
      optimizer = optim, optArgs = bfgs, optCtrl = list(reltol = 1e-12)
    )),
    clmm = with(control = ordinal::clmm.control(method = "ucminf")),
    gls = with(control = nlme::glsControl(opt = "optim", optimMethod = "L-BFGS-B")),
    arima = with(method = "ML", optim.control = list(reltol = 1e-12)),
    gam = with(optimizer = c("outer", "bfgs")),
    bam = by(quote(mgcv::gam), with(method = "REML")),
    sem = ,
    cfa = ,
    growth = with(optim.method = "BFGS", control = list(reltol = 1e-14)),
    rma = with(control = list(threshold = 1e-10, stepadj = 0.5)),
    rq = with(method = "fn"),
    rlm = with(acc = 1e-12, maxit = 500),
    lmrob = with(subsampling = "simple", nResample = 3000, refine.tol = 1e-10, rel.tol = 1e-10)
  )
}

answer <- function(file, model, r_call, r_table, route) {
  data <- utils::read.csv(file, stringsAsFactors = TRUE)
  call <- str2lang(r_call)
  if (route == "other") call <- by_another_route(call, model)
  # The order of a time series is its time.
  if (route != "other" && !grepl("NeweyWest", r_table)) data <- in_order(data, route, r_call)
  if (route == "other" && model == "finegray") {
    data <- stats::na.omit(data[names(data) != "unused"])
    x <- model.matrix(eval(str2lang(r_call)[[2]][-2]), data)[, -1]
    found <- cmprsk::crr(data$time, data$fate, x, failcode = "relapse", cencode = "censored")
    return(found$coef)
  }
  # These standard errors count the residuals that are zero, which an interior point leaves none of.
  if (is.null(call) || route == "other" && grepl("iid", r_table)) {
    return(NULL)
  }
  assign("data", data, globalenv())
  set.seed(42)
  assign("fit", eval(call, globalenv()), globalenv())
  if (route == "other" && model == "glmer" && is.null(call$nAGQ)) {
    r_table <- sub("^(coef.*)", "\\1$cond", r_table)
    r_table <- sub("^subset.*", "cbind(variance = c(lme4::VarCorr(fit)$cond$unit))", r_table)
  }
  eval(str2lang(r_table), globalenv())
}

answers <- function(...) {
  attempt <- function(arguments) {
    tryCatch(
      suppressMessages(suppressWarnings(do.call(answer, arguments))),
      error = function(failure) data.frame(failure = conditionMessage(failure))
    )
  }
  Filter(length, lapply(list(...), attempt))
}
