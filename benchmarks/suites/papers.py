"""Subgroups, propensity scores, surveys and pooled follow-ups, against the bare R calls."""

import numpy as np
import pandas as pd
from harness import OURS, BareR, race

import rparity as rp

LOGIT, COX = "y ~ t + x0 + x1 + x2", "Surv(time, y) ~ t + x0 + x1 + x2"
TREATMENT, ITEMS = "t ~ x0 + x1 + x2", ["x0", "x1", "x2", "x3"]
DESIGN = "s <- survey::svydesign(~psu, strata = ~stratum, weights = ~w, data = d); "
WHOLE = f"f <- glm({LOGIT}, binomial, d); "
IMPUTED = "i <- mice::mice(d[c('time', 'y', 't', 'x0', 'gappy')], printFlag = FALSE)"


def _logit(rows):
    return rp.glm(LOGIT, rows, family="binomial")


def _design(rows):
    return rp.svydesign(rows, ids="psu", strata="stratum", weights="w")


WORKS = {
    "`glm` and `subgroups` by two variables": (
        100_000,
        lambda d: rp.subgroups(_logit(d), "t", ["g", "h"]),
        WHOLE + "for (by in d[c('g', 'h')]) { "
        "for (level in levels(factor(by))) summary(update(f, subset = by == level)); "
        "anova(update(f, . ~ . + by), update(f, . ~ . + by * t)) }",
    ),
    "`glm` and `univariable`": (
        100_000,
        lambda d: rp.univariable(_logit(d)).coefficients(),
        WHOLE + "for (x in labels(terms(f))) summary(update(f, reformulate(x, 'y')))",
    ),
    "`propensity` by matching, with its balance": (
        20_000,
        lambda d: rp.propensity(TREATMENT, d, "match").balance(),
        f"summary(MatchIt::matchit({TREATMENT}, d))",
    ),
    "`svydesign` and `svycoxph`": (
        20_000,
        lambda d: rp.svycoxph(COX, _design(d)).coefficients(),
        DESIGN + f"vcov(survey::svycoxph(survival::{COX}, s))",
    ),
    "`table_one` of a design, with tests": (
        20_000,
        lambda d: rp.table_one(_design(d), ["x0", "g"], "t", tests=True),
        DESIGN + "for (part in list(s, s[d$t == 0, ], s[d$t == 1, ])) { "
        "survey::svymean(~ x0 + g, part); survey::svyvar(~x0, part) }; "
        "survey::regTermTest(survey::svyglm(x0 ~ t, s), ~t); survey::svychisq(~ g + t, s)",
    ),
    "`cronbach_alpha`": (
        100_000,
        lambda d: rp.cronbach_alpha(d, ITEMS),
        "x <- d[paste0('x', 0:3)]; performance::cronbachs_alpha(x); "
        "performance::item_reliability(x)",
    ),
}
POOLED = {
    "a pooled `lm` and its `predict`": (
        lambda i: rp.pool(rp.Model(rp.lm, "x0 ~ t + gappy"), i).predict(),
        "f <- with(i, lm(x0 ~ t + gappy)); mice::pool(f); "
        "mice::predict_mi(f, mice::complete(i, 'all'), se.fit = TRUE, interval = 'confidence')",
    ),
    "a pooled `coxph` and its `cox_zph`": (
        lambda i: rp.cox_zph(rp.pool(rp.Model(rp.coxph, "Surv(time, y) ~ t + gappy"), i)),
        "f <- with(i, survival::coxph(survival::Surv(time, y) ~ t + gappy, x = TRUE)); "
        "mice::pool(f); lapply(f$analyses, survival::cox.zph)",
    ),
}


def _sample(seed, rows):
    random = np.random.default_rng(seed)
    shared = random.normal(size=(rows, 1))
    frame = pd.DataFrame(shared + random.normal(size=(rows, 4))).add_prefix("x")
    psu = random.integers(0, 400, rows).astype(float)
    return frame.assign(
        t=1.0 * (frame["x0"] / 4 + random.logistic(size=rows) > 1),
        y=1.0 * (frame["x1"] / 4 + random.logistic(size=rows) > 0),
        time=random.exponential(size=rows),
        g=random.choice(list("abc"), rows),
        h=random.choice(list("ab"), rows),
        gappy=frame["x3"].mask(random.random(rows) < 0.1),
        psu=psu,
        stratum=psu // 10,
        w=random.uniform(1, 9, rows),
    )


def figures():
    with BareR() as r:

        def sample(seed, rows):
            r.put("d", frame := _sample(seed, rows))
            return frame

        def imputed(seed):
            frame = sample(seed, 5_000)
            r(IMPUTED)
            return rp.mice(frame[["time", "y", "t", "x0", "gappy"]])

        def raced(work, ours, theirs, prepare):
            contenders = {OURS: ours, "bare R": lambda _: r(theirs)}
            return race(work, contenders, {"bare R": 1.2}, prepare=prepare, rounds=3)

        for work, (rows, *both) in WORKS.items():
            yield from raced(f"{work}, {rows:,} rows", *both, lambda seed, n=rows: sample(seed, n))
        for work, both in POOLED.items():
            yield from raced(f"{work}, 5,000 rows", *both, imputed)
