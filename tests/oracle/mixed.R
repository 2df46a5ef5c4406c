sleep <- lme4::sleepstudy
teeth <- as.data.frame(nlme::Orthodont)[-c(3, 10, 41, 77, 78), ]
slopes <- lmerTest::lmer(Reaction ~ Days + (Days | Subject), sleep)
plain <- lmerTest::lmer(distance ~ age * Sex + (1 | Subject), teeth)

emit("profile", confint(plain, level = 0.9))
set.seed(7)
drawn <- confint(slopes, "theta_", 0.9, "boot", nsim = 50, signames = FALSE)
emit("bootstrap", drawn[order(startsWith(rownames(drawn), "cor")), ])
emit("own coefficients", coef(slopes)$Subject)
emit("modes", as.data.frame(lme4::ranef(slopes))[c("condval", "condsd")])
emit("ranova", as.data.frame(lmerTest::ranova(plain))[2, c("LRT", "Df", "Pr(>Chisq)")])

for (df in c("satterthwaite", "kenward-roger")) {
  trends <- summary(emmeans::emtrends(plain, "Sex", "age", lmer.df = df))
  emit(paste("slopes", df), trends[2:6])
  means <- emmeans::emmeans(plain, c("age", "Sex"), at = list(age = c(8, 13)), lmer.df = df)
  emit(paste("means", df), summary(means)[c(3, 4, 6, 7)])
}
emit("kenward-roger F", anova(plain, type = 2, ddf = "Kenward-Roger")[4:6])

machines <- lme4::lmer(score ~ Machine + diag(Machine | Worker), nlme::Machines)
emit("uncorrelated", c(diag(lme4::VarCorr(machines)$Worker), sigma(machines)^2))

set.seed(3)
big <- data.frame(g = gl(6, 501), arm = gl(2, 1503))
big$y <- rnorm(6)[big$g] + 2 * (big$arm == 2) + rnorm(3006)
emit("big y", big$y)
emit("big", t.test(y ~ arm, aggregate(y ~ g + arm, big, mean), var.equal = TRUE)$p.value)

counts <- glmmTMB::Salamanders
inflated <- glmmTMB::glmmTMB(
  count ~ mined + (1 | site), counts, poisson, ziformula = ~ mined + (1 | spp)
)
emit("inflated", do.call(rbind, coef(summary(inflated))))
for (type in c("response", "conditional", "zprob")) {
  emit(paste("inflated", type), predict(inflated, counts[c(1, 30, 200), ], type = type))
}
emit("inflated sd", sqrt(unlist(glmmTMB::VarCorr(inflated))))
sleep$share <- sleep$Reaction / 500
sleep$excess <- pmax(sleep$Reaction - 250, 0)
shares <- glmmTMB::glmmTMB(share ~ Days + (1 | Subject), sleep, glmmTMB::beta_family())
emit("beta", c(coef(summary(shares))$cond[, 1:2], sigma(shares)))
amounts <- glmmTMB::glmmTMB(excess ~ Days + (1 | Subject), sleep, glmmTMB::tweedie())
emit("tweedie", c(coef(summary(amounts))$cond[, 1:2], sigma(amounts)))

# With as many groups of each, clmm swaps their names. Two classes make it a logit.
set.seed(1)
tied <- data.frame(a = gl(12, 20), b = factor(sample(12, 240, TRUE)))
tied$y <- findInterval(2 * rnorm(12)[tied$a] + 0.5 * rnorm(12)[tied$b] + rlogis(240), c(-1, 1))
emit("tied", data.matrix(tied))
emit("tied sd", lme4::getME(lme4::glmer(y > 0 ~ (1 | a) + (1 | b), tied, binomial), "theta"))

wide <- carData::OBrienKaiser
design <- expand.grid(hour = factor(1:5), phase = factor(c("pre", "post", "fup")))
cells <- lm(
  as.matrix(wide[3:17]) ~ treatment * gender, wide,
  contrasts = list(treatment = "contr.sum", gender = "contr.sum")
)
for (type in 2:3) {
  found <- car::Anova(cells, idata = design, idesign = ~ phase * hour, type = type)
  found <- summary(found, multivariate = FALSE)
  emit(paste("repeated terms", type), rownames(found$univariate.tests)[-1])
  emit(paste("repeated", type), unclass(found$univariate.tests)[-1, ])
  emit(paste("corrected", type), unclass(found$pval.adjustments))
  emit(paste("mauchly", type), unclass(found$sphericity.tests))
}

machines <- droplevels(subset(as.data.frame(nlme::Machines), Machine != "C"))
machines$sign <- 1 - 2 * (machines$Machine == "B")
signed <- lme4::lmer(score ~ sign + (sign || Worker), machines)
emit("signed errors", sqrt(diag(as.matrix(vcov(signed)))))
emit("signed fitted", fitted(signed))
emit("signed own", coef(signed)$Worker[order(rownames(coef(signed)$Worker)), ])
alone <- lme4::lmer(score ~ (sign | Worker), machines)
emit("signed alone", diag(lme4::VarCorr(alone)$Worker))

# These groups have no variance, so a mixed model is the one without them.
set.seed(2)
emit("idle groups", sample(6, 72, TRUE))
emit("clm", coef(summary(ordinal::clm(rating ~ temp, data = ordinal::wine)))[c(5, 1:4), 2])
emit("glm", logLik(glm(breaks ~ wool, poisson, warpbreaks[rep(1:54, 3), ])))

# Two copies of one grouping let clmm fit uncorrelated effects.
sleep <- transform(lme4::sleepstudy, y = ordered(findInterval(Reaction, c(270, 320))))
sleep <- transform(sleep, x = Days / 3 - 1.5, copy = Subject)
parted <- ordinal::clmm(y ~ x + (1 | Subject) + (0 + x | copy), data = sleep)
emit("parted", c(parted$beta, logLik(parted)))
