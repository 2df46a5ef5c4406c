ohio <- geepack::ohio
dietox <- geepack::dietox
muscatine <- geepack::muscatine

emit_fit <- function(name, fit) {
  found <- summary(fit)
  emit(paste0(name, "/coefficients"), c(coef(fit), found$coefficients$Std.err))
  emit(paste0(name, "/correlation"), unlist(found$corr))
  emit(paste0(name, "/glance"), c(geepack::QIC(fit)[c("QIC", "QICu", "CIC")], fit$geese$gamma))
}

for (corstr in c("exchangeable", "ar1", "unstructured")) {
  fit <- do.call(geepack::geeglm, list(
    resp ~ age + smoke, binomial, ohio, id = quote(id), corstr = corstr
  ))
  emit_fit(corstr, fit)
}
emit_fit("jackknife", geepack::geeglm(
  resp ~ age + smoke, binomial("probit"), ohio, id = id, corstr = "exchangeable", std.err = "jack"
))

smaller <- geepack::geeglm(Weight ~ Time, data = dietox, id = Pig, corstr = "exchangeable")
larger <- geepack::geeglm(Weight ~ Time + Cu, data = dietox, id = Pig, corstr = "exchangeable")
emit("nested", unlist(anova(larger, smaller)))

sequence <- geepack::geeglm(
  Weight ~ Time * Cu + Evit + offset(Start), data = dietox, id = Pig, corstr = "ar1"
)
# anova.geeglm looks for it by name.
invisible(list2env(list(geese.fit = geepack::geese.fit), globalenv()))
emit("sequential", unlist(anova(sequence)[1:2]))

weighed <- muscatine[!is.na(muscatine$obese), ]
weighed <- weighed[order(weighed$id, weighed$occasion), ]
pairs <- geepack::genZcor(rle(weighed$id)$lengths, weighed$occasion, 4)
emit("skipped", geepack::geeglm(
  numobese ~ gender, binomial, weighed, id = id, corstr = "userdefined", zcor = pairs
)$geese$alpha)

even <- dietox[dietox$Time %% 2 == 0, ]
emit("even", geepack::geeglm(
  Weight ~ Time + Cu, data = even, id = Pig, waves = Time / 2, corstr = "ar1"
)$geese$alpha)

quebec <- CO2[CO2$Type == "Quebec", ]
few <- geepack::geeglm(uptake ~ Treatment, data = as.data.frame(quebec), id = as.integer(Plant))
emit("few", unlist(coef(summary(few))[2, ]))
