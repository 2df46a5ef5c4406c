"""Lumley's vignettes of the survey package."""

import rparity as rp
from rparity.parity.verify.cases import Numbers


def schools() -> Numbers:
    design = rp.svydesign(rp.datasets.load("survey::apiclus1"), ids="dnum", weights="pw", fpc="fpc")
    yield "mean", rp.svymean("api00", design).iloc[0].rename({"estimate": "mean"})
    yield "linear", rp.svyglm("api00 ~ ell + meals", design).coefficients().set_index("term")
    logistic = rp.svyglm("sch.wide ~ ell + meals", design, family="quasibinomial").coefficients()
    yield "logistic", logistic.set_index("term")


def domain() -> Numbers:
    rows = rp.datasets.load("survey::fpc")
    design = rp.svydesign(rows, ids="psuid", strata="stratid", weights="weight", nest=True)
    yield "domain", rp.svymean("x", design.subset("x > 4")).iloc[0].rename({"estimate": "mean"})
