"""HSE UX LAB, "Data Analysis + R: World of Linear Models" (2021), chapter 21.

Who is a manager: from a linear model, through a logistic one, to held-out metrics.
"""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers, row

FORMULA = "lvl ~ ."


def the_data() -> Numbers:
    published = rp.datasets.load("managers", raw=True)
    yield "data.n_rows", len(published)
    yield "data.n_columns", len(published.columns)
    yield "data.n_missing", published.isna().sum().sum()
    counts = rp.datasets.load("managers")["lvl"].value_counts()
    yield "data.n_managers", counts[1]
    yield "data.n_employees", counts[0]


def linear_probability_model() -> Numbers:
    fit = rp.lm(FORMULA, rp.datasets.load("managers"))
    yield from _quartiles("lm.residual", fit.augment()["residual"])
    yield from _coefficients("lm", fit, statistic="t_value")
    yield from row(
        "lm",
        fit.glance().iloc[0],
        "sigma",
        "r_squared",
        "adj_r_squared",
        f_statistic="statistic",
        model_df="df",
        residual_df="df_residual",
        f_p_value="p_value",
    )


def full_model_and_backward_elimination() -> Numbers:
    full = rp.glm(FORMULA, rp.datasets.load("managers"), family="binomial")
    yield from _logistic("full", full)
    against_null = rp.anova(full.update("lvl ~ 1"), full).iloc[-1]
    yield from row("full", against_null, lr_df="df", lr_chisq="statistic", lr_p_value="p_value")

    elimination = rp.backward(full)
    for _, test in elimination.tests().query("step > 0").iterrows():
        prefix = f"step_{test['step']}.drop1.{test['term'].strip('<>')}"
        yield from row(prefix, test, deviance="deviance", aic="aic")
        if test["term"] != "<none>":
            yield from row(prefix, test, df="df", lrt="statistic", p_value="p_value")
    yield from _logistic("final", elimination.fit)
    assert isinstance(elimination.fit, rp.GlmFit)
    ratios = elimination.fit.coefficients(exponentiate=True).set_index("term")
    yield "final.qualification.odds_ratio", ratios.loc["qualification", "estimate"]


def a_classifier_that_always_says_no() -> Numbers:
    toy = pd.DataFrame({"truth": [0, 0, 0, 0, 0, 1, 0, 0, 0, 1, 1], "guess": 0})
    yield "toy.accuracy", rp.confusion_matrix("truth ~ guess", toy).metrics().loc[0, "accuracy"]


def held_out_metrics() -> Numbers:
    train, test = rp.train_test_split(rp.datasets.load("managers"), 0.7, seed=5432)
    fit = rp.glm(FORMULA, train, family="binomial")
    for number, probability in enumerate(fit.predict()["estimate"].head(6), start=1):
        yield f"train.fitted_{number}", probability
    scores = ("accuracy", "precision", "recall", "f1")
    on_train = rp.confusion_matrix(fit, threshold=0.8).metrics().iloc[0]
    yield from row("train", on_train, "tn", "fp", "fn", "tp", *scores)
    yield "train.auc", rp.roc(fit).auc().loc[0, "estimate"]
    on_test = rp.confusion_matrix(fit, test, threshold=0.8).metrics().iloc[0]
    yield from row("test", on_test, *scores)


def _logistic(name: str, fit: rp.Fit) -> Numbers:
    assert isinstance(fit, rp.GlmFit)
    yield from _quartiles(f"{name}.deviance_residual", fit.augment()["deviance_residual"])
    yield from _coefficients(name, fit, statistic="z_value")
    same = ("null_deviance", "deviance", "aic", "n_parameters", "iterations")
    yield from row(name, fit.glance().iloc[0], *same, null_df="df_null", residual_df="df_residual")
    for _, test in rp.anova(fit).iterrows():
        prefix = f"{name}.anova.{test['term']}"
        yield from row(prefix, test, lr_chisq="statistic", df="df", p_value="p_value")


def _coefficients(name: str, fit: rp.Fit, statistic: str) -> Numbers:
    same = ("estimate", "std_error", "p_value")
    for _, values in fit.coefficients().iterrows():
        term = values["term"].replace("(Intercept)", "intercept")
        yield from row(f"{name}.{term}", values, *same, **{statistic: "statistic"})


def _quartiles(prefix: str, values: pd.Series) -> Numbers:
    for name, share in {"min": 0, "q1": 0.25, "median": 0.5, "q3": 0.75, "max": 1}.items():
        yield f"{prefix}_{name}", values.quantile(share)
