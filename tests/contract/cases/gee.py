from contract.cases import Model

MODELS = [
    Model(
        "geeglm",
        "geepack::respiratory",
        "outcome ~ treat + age",
        "age",
        ". ~ treat",
        {"id": "id", "family": "binomial", "corstr": "exchangeable", "subset": "center == 2"},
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
