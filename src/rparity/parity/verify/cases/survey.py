"""Lumley's vignettes of the survey package."""

import rparity as rp
from rparity.parity.verify.cases import Numbers, coefficient, row


def schools() -> Numbers:
    design = rp.svydesign(rp.datasets.load("survey::apiclus1"), ids="dnum", weights="pw", fpc="fpc")
    yield from row("mean", rp.svymean("api00", design).iloc[0], mean="estimate", se="std_error")
    linear = rp.svyglm("api00 ~ ell + meals", design).coefficients()
    yield from coefficient("linear.intercept", linear.iloc[0], "se")
    yield from coefficient("linear.meals", linear.iloc[2], "se", "p")
    logistic = rp.svyglm("sch.wide ~ ell + meals", design, family="quasibinomial").coefficients()
    yield from coefficient("logistic.ell", logistic.iloc[1], "se", "p")


def domain() -> Numbers:
    rows = rp.datasets.load("survey::fpc")
    design = rp.svydesign(rows, ids="psuid", strata="stratid", weights="weight", nest=True)
    found = rp.svymean("x", design.subset("x > 4"))
    yield from row("domain", found.iloc[0], mean="estimate", se="std_error")
