from contract.cases import Model

MODELS = [
    Model(
        "geeglm",
        "MASS::bacteria",
        "y ~ trt + week",
        "week",
        ". ~ trt",
        {"id": "ID", "family": "binomial", "corstr": "exchangeable"},
    ),
    Model(
        "geeglm",
        "nlme::Orthodont",
        "distance ~ scale(age) + Sex",
        "age",
        ". ~ Sex",
        {"id": "Subject", "corstr": "ar1", "time": "age", "std_err": "jackknife"},
    ),
]
