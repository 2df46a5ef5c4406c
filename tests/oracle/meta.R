attachNamespace("metafor")
bcg <- escalc("RR", ai = tpos, bi = tneg, ci = cpos, di = cneg, data = metadat::dat.bcg)
row_of <- function(fit) with(fit, cbind(beta, se, pval, ci.lb, ci.ub))
tight <- list(tol = 1e-12, threshold = 1e-12)

two <- data.frame(
  a = c(3, 0, 12), b = c(40, 25, 60), c = c(7, 4, 9), d = c(38, 22, 70), n = c(43, 25, 72),
  m = c(45, 26, 79), u = c(5.1, 6.2, 4.4), w = c(4.2, 6.5, 3), s = c(1.1, 2, 0.7),
  r = c(0.3, -0.1, 0.6)
)
inputs <- list(
  "RR OR PETO RD" = alist(ai = a, n1i = n, ci = c, n2i = m),
  "IRR IRD" = alist(x1i = a, t1i = n, x2i = c, t2i = m),
  "MD SMD SMDH ROM" = alist(m1i = u, sd1i = s, n1i = n, m2i = w, sd2i = u, n2i = m),
  "COR ZCOR" = alist(ri = r, ni = n), "PR PLO PLN" = alist(xi = a, ni = n),
  "IR IRLN" = alist(xi = a, ti = n), MN = alist(mi = u, sdi = s, ni = n)
)
for (group in names(inputs)) {
  for (measure in strsplit(group, " ")[[1]]) {
    found <- do.call(escalc, c(list(measure, data = two), inputs[[group]]))
    emit(measure, c(found$yi, found$vi))
  }
}
found <- escalc("OR", ai = a, bi = b, ci = c, di = d, data = two, add = 0.25, to = "all")
emit("added to all", c(found$yi, found$vi))

fit <- rma(yi, vi, data = bcg)
emit("limits", confint(fit, control = tight)$random[1, ])
emit("PM", with(rma(yi, vi, data = bcg, method = "PM", control = tight), c(tau2, pval)))
rates <- metadat::dat.nielweise2008
rates <- escalc("IRD", x1i = x1i, t1i = t1i, x2i = x2i, t2i = t2i, data = rates)
emit("rates", rma(yi * 1000, vi * 1e6, data = rates, control = tight)$pval)
emit("raw rates", rma(yi, vi, data = rates)$pval)
emit("four trials", rma(yi, vi, data = bcg[5:8, ], test = "knha")$pval)
lidocaine <- escalc("RD", ai = ai, n1i = n1i, ci = ci, n2i = n2i, data = metadat::dat.hine1989)
emit("adhoc", rma(yi, vi, data = lidocaine, test = "adhoc")$pval)
emit("riley", predict(fit, pi.type = "Riley")$pi.ub)
emit("egger", c(regtest(fit, model = "lm")$pval, regtest(fit)$pval))
emit("by name", predict(rma(yi ~ ablat + year, vi, data = bcg), newmods = c(40, 1970))$pred)
emit("equal means", rma(yi ~ alloc, vi, data = bcg)$QMp)
each <- lapply(split(bcg, bcg$alloc), function(own) rma(yi, vi, data = own))
emit("subgroups", t(sapply(each, function(own) with(own, c(beta, se, tau2, I2)))))
apart <- rma(sapply(each, coef), sapply(each, vcov), mods = ~ names(each), method = "EE")
emit("between", c(apart$QM, apart$QMp))

schools <- metadat::dat.konstantopoulos2011
nested <- rma.mv(
  yi, vi, random = ~ 1 | district / school, data = schools, test = "t", dfs = "contain"
)
emit("nested", row_of(nested))
emit("nested limits", t(sapply(confint(nested)[1:2], function(own) own$random[1, ])))
emit("without a district", row_of(update(nested, subset = district != 12)))
emit("nested weights", weights(nested, type = "rowsum"))
inverse <- diag(1 / schools$vi)
typical <- 55 / sum(diag(inverse - tcrossprod(diag(inverse)) / sum(inverse)))
emit("nested I2", 100 * sum(nested$sigma2) / (sum(nested$sigma2) + typical))

teeth <- metadat::dat.berkey1998
blocks <- bldiag(lapply(split(teeth[c("v1i", "v2i")], teeth$trial), as.matrix))
both <- rma.mv(yi ~ 0 + outcome, blocks, random = ~ outcome | trial, struct = "UN", data = teeth)
emit("bivariate", with(predict(both, diag(2), tau2.levels = 1:2), c(pred, se, pi.lb)))
less <- rma.mv(
  yi ~ 0 + outcome, blocks[-3, -3], random = ~ outcome | trial, struct = "UN", data = teeth[-3, ]
)
emit("one outcome missing", row_of(less))

arms <- aggregate(cbind(infarcts, n) ~ study + group, metadat::dat.tian2009, sum)
drug <- arms[arms$group == "Rosiglitazone", ]
control <- arms[arms$group == "Control", ]
rare <- suppressWarnings(
  rma.mh(ai = drug$infarcts, n1i = drug$n, ci = control$infarcts, n2i = control$n, measure = "OR")
)
emit("rare", c(exp(rare$beta), rare$pval, rare$QE, rare$QEp))
rare <- suppressWarnings(
  rma.peto(ai = drug$infarcts, n1i = drug$n, ci = control$infarcts, n2i = control$n)
)
emit("Peto", c(rare$beta, rare$se))
