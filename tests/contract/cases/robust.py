from contract.cases import Model
from support import data

import rparity as rp

MODELS = [
    Model("rlm", "mtcars", "mpg ~ wt + factor(cyl) + hp", "hp", ". ~ wt", {"weights": "qsec"}),
    Model("lmrob", "iris", "Sepal.Length ~ .", "Petal.Width", ". ~ Species", {"seed": 7}),
    Model("rq", "mtcars", "mpg ~ scale(wt) + hp", "hp", ". ~ . - hp"),
    Model("rq", "swiss", "Fertility ~ .", "Catholic", ". ~ Education", {"tau": 0.4, "se": "boot"}),
]


def _quantiles():
    return rp.rq("foodexp ~ income", data("quantreg::engel"), resamples=20, jobs=2)


ANALYSES = {
    "equal_slopes_test": lambda: rp.equal_slopes_test(_quantiles()),
    "rq": lambda: _quantiles().coefficients(se="boot", standardize=True),
    "rlm": lambda: rp.anova(rp.rlm("breaks ~ wool * tension", data("warpbreaks")), type=3),
    "lmrob": lambda: rp.lmrob("stack.loss ~ .", data("stackloss")).coefficients(standardize=True),
}
