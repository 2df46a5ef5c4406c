"""The pooled regression in mice's README."""

import rparity as rp
from rparity.parity.verify.cases import Numbers, coefficient


def nhanes() -> Numbers:
    imputations = rp.mice(rp.datasets.load("mice::nhanes"), m=2, maxit=2, seed=1)
    table = rp.pool(rp.Model(rp.lm, "chl ~ age + bmi"), imputations).coefficients()
    intercept, age, bmi = (found for _, found in table.iterrows())
    yield "nhanes.intercept", intercept["estimate"]
    yield from coefficient("nhanes.age", age, "se", "df")
    yield from coefficient("nhanes.bmi", bmi, "se", "df", "p")
