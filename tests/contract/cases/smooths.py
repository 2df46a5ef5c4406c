from contract.cases import Model
from support import data

import rparity as rp

MODELS = [
    Model("gam", "mtcars", "mpg ~ s(disp, k = 5) + factor(am) + wt", "wt", ". ~ . - wt"),
    Model(
        "bam",
        "MASS::Pima.tr",
        "type ~ s(glu, k = 4) + bmi",
        "bmi",
        ". ~ . - bmi",
        {"family": "binomial", "discrete": True},
    ),
]


def _survey():
    return rp.svydesign(data("survey::apistrat"), strata="stype", weights="pw", fpc="fpc")


def _imputed():
    return rp.mice(data("mice::nhanes2"), m=3, maxit=2)


ANALYSES = {
    "svydesign": lambda: _survey().subset("ell > 10"),
    "svymean": lambda: rp.svymean(["api00", "awards"], _survey(), by="stype"),
    "svytotal": lambda: rp.svytotal("enroll", _survey()),
    "svyciprop": lambda: rp.svyciprop("awards", _survey(), by="stype"),
    "svyglm": lambda: rp.svyglm("awards ~ ell", _survey().subset("meals > 5"), family="binomial"),
    "mice": _imputed,
    "pool": lambda: rp.pool(rp.Model(rp.lm, "chl ~ age + bmi"), _imputed(), vcov="HC3", jobs=2),
}
