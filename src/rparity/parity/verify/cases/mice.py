"""The pooled regression in mice's README."""

import rparity as rp
from rparity.parity.verify.cases import Numbers


def nhanes() -> Numbers:
    imputations = rp.mice(rp.datasets.load("mice::nhanes"), m=2, maxit=2, seed=1)
    table = rp.pool(rp.Model(rp.lm, "chl ~ age + bmi"), imputations).coefficients()
    yield "nhanes", table.set_index("term")
