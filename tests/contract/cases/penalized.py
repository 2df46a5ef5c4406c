from contract.cases import Model
from support import data, needs_cran

import rparity as rp

MODELS = [
    Model(
        "glmnet",
        "mtcars",
        "mpg ~ scale(wt) + factor(cyl) + hp",
        "hp",
        ". ~ . - hp",
        {"alpha": 0.5, "weights": "qsec", "unpenalized": "hp"},
    ),
    Model(
        "glmnet",
        "iris",
        "Species ~ Sepal.Length + Sepal.Width + I(Petal.Width %% 0.3)",
        "Petal.Width",
        ". ~ Sepal.Length + Sepal.Width",
        {"family": "multinomial", "nfolds": 3, "nlambda": 12, "lambda_min_ratio": 0.05},
    ),
    Model(
        "group_lasso",
        "MASS::birthwt",
        "low ~ lwt + factor(race) + smoke",
        "lwt",
        ". ~ . - lwt",
        {"family": "binomial", "penalty": "min", "nlambda": 20},
    ),
]


def _stability():
    fit = rp.glmnet("mpg ~ .", data("mtcars"))
    return rp.stability_selection(fit, subsamples=6, jobs=2)


def _multi_split():
    needs_cran("hdi")
    return rp.multi_split("Fertility ~ .", data("swiss"), splits=4, nfolds=3)


ANALYSES = {
    "stability_selection": _stability,
    "multi_split": _multi_split,
    "group_lasso": lambda: rp.group_lasso("breaks ~ .", data("warpbreaks"), jobs=2).cv_curve(),
}
