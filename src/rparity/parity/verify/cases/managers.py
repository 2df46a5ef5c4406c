"""HSE UX LAB, "Data Analysis + R: World of Linear Models" (2021), chapter 21.

Who is a manager: from a linear model, through a logistic one, to held-out metrics.
"""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers

FORMULA = "lvl ~ ."


def the_data() -> Numbers:
    published = rp.datasets.load("managers", raw=True)
    yield "data.n_rows", len(published)
    yield "data.n_columns", len(published.columns)
    yield "data.n_missing", published.isna().sum().sum()
    counts = rp.datasets.load("managers")["lvl"].value_counts()
    yield "data.n", counts.rename({1: "managers", 0: "employees"})


def linear_probability_model() -> Numbers:
    fit = rp.lm(FORMULA, rp.datasets.load("managers"))
    yield "lm.residual", _quartiles(fit.augment()["residual"])
    yield "lm", fit.coefficients().set_index("term")
    yield "lm", fit.glance().iloc[0]


def full_model_and_backward_elimination() -> Numbers:
    full = rp.glm(FORMULA, rp.datasets.load("managers"), family="binomial")
    yield from _logistic("full", full)
    yield "full.lr", rp.anova(full.update("lvl ~ 1"), full).iloc[-1]

    elimination = rp.backward(full)
    for step, tests in elimination.tests().groupby("step"):
        yield f"step_{step}.drop1", tests.set_index("term")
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
    yield "train.fitted", fit.predict().head(6).set_axis(range(1, 7))
    yield "train", rp.confusion_matrix(fit, threshold=0.8).metrics().iloc[0]
    yield "train.auc", rp.roc(fit).auc().loc[0, "estimate"]
    yield "test", rp.confusion_matrix(fit, test, threshold=0.8).metrics().iloc[0]


def _logistic(name: str, fit: rp.Fit) -> Numbers:
    assert isinstance(fit, rp.GlmFit)
    yield f"{name}.deviance_residual", _quartiles(fit.augment()["deviance_residual"])
    yield name, fit.coefficients().set_index("term")
    yield name, fit.glance().iloc[0].drop("statistic")  # The text takes it from anova().
    yield f"{name}.anova", rp.anova(fit).set_index("term")


def _quartiles(values: pd.Series) -> pd.Series:
    return values.describe().rename({"25%": "q1", "50%": "median", "75%": "q3"})
