"""Ordinary data and formulas, drawn from a seed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from differential.families import Family

TERMS = (
    "z", "h", "flag", "income", "year", "grade", "log(income)", "poly(z, 2)", "I(x^2)", "scale(z)",
    "I(year - mean(year))", "x:g", "g:h",
)  # fmt: skip
# R would find these aliased with one another.
RIVALS = ({"z", "poly(z, 2)", "scale(z)"}, {"year", "I(year - mean(year))"})
LEVELS = {"g": ["a", "b", "c"], "grade": ["low", "mid", "high"], "stage": ["s1", "s2", "s3", "s4"]}


@dataclass
class Case:
    """Every formula has `x` and `g`. `new` are rows to predict, and `site` names clusters."""

    name: str
    family: Family
    formula: str
    options: dict
    data: pd.DataFrame
    new: pd.DataFrame

    def r_call(self):
        options = {key: value for key, value in self.options.items() if key != "weights"}
        weights = "weights = w" if "weights" in self.options else "weights = NULL"
        return self.family.r_call.format(formula=self.formula, weights=weights, **options)


def predictors(rng, n):
    sites = rng.choice([6, 25, 70])
    return pd.DataFrame({
        "x": rng.normal(size=n),
        "z": rng.uniform(0, 10, n),
        "income": np.round(rng.lognormal(10.5, 0.5, n)),
        "year": rng.integers(1990, 2025, n).astype(float),
        "g": pd.Categorical(rng.choice(LEVELS["g"], n, p=[0.4, 0.35, 0.25])),
        "h": rng.choice(["no", "yes"], n),
        "flag": rng.random(n) < 0.4,
        "grade": pd.Categorical(rng.choice(LEVELS["grade"], n), LEVELS["grade"], ordered=True),
        "exposure": rng.uniform(0.5, 3, n),
        "site": pd.Categorical(rng.integers(0, sites, n), range(sites + rng.choice([0, 0, 3]))),
    })  # fmt: skip


def outcome(rng, kind, eta):
    n, mean = len(eta), np.exp(0.8 + 0.6 * eta)
    latent = eta + rng.logistic(size=n)
    stage = pd.cut(latent, [-np.inf, -0.8, 0.4, 1.6, np.inf], labels=LEVELS["stage"])
    if kind == "time":
        return np.ceil(100 * rng.weibull(1.3, n) / mean)
    counts = rng.negative_binomial(3, 3 / (3 + 2 * mean))
    return {
        "number": 10 + 2 * eta + rng.standard_t(5, n),
        "positive": rng.gamma(6, mean / 6),
        "binary": (latent > 0.3).astype(float),
        "count": counts.astype(float),
        "zeros": counts * (rng.logistic(size=n) + 0.5 * eta > -0.6).astype(float),
        "ordered": stage,
        "classes": stage.as_unordered(),
    }[kind]


def weights(rng, kind, n):
    drawn = rng.integers(1, 5, n).astype(float) if kind == "cases" else rng.uniform(0.3, 3, n)
    return drawn * (rng.random(n) > 0.05) if rng.random() < 0.25 else drawn


def right_side(rng):
    terms = ["x", "g"]
    for term in rng.choice(TERMS, rng.integers(0, 4), replace=False).tolist():
        if not any(term in rivals and rivals.intersection(terms) for rivals in RIVALS):
            terms.append(term)
    return terms + ["h"] * ("g:h" in terms and "h" not in terms)


def draw(family, seed):
    rng = np.random.default_rng([seed, *family.name.encode()])
    n = int(rng.choice([90, 160, 300]))
    data = predictors(rng, n)
    if family.name == "geeglm":  # The repair of scattered clusters would excuse any difference.
        data = data.sort_values("site", kind="stable", ignore_index=True)
    eta = 0.6 * data["x"] + 0.5 * (data["g"] == "b") + 0.3 * (data["h"] == "yes")
    eta += 0.4 * (np.log(data["income"]) - 10.5) + 0.01 * (data["year"] - 2007)
    if family.bar:
        shifts, slopes = rng.normal(size=(2, 100))[:, data["site"].cat.codes]
        eta += 0.7 * shifts + 0.4 * slopes * data["x"]
    options = dict(family.variants[rng.integers(len(family.variants))])
    data["y"] = outcome(rng, options.pop("outcome", family.outcome), eta.to_numpy())
    if family.outcome == "time":
        data["status"] = rng.choice([0.0, 1, 2], n, p=[0.15, 0.7, 0.15])
        data["clinic"] = rng.choice(["east", "west"], n)
    terms = right_side(rng)
    if family.offsets and rng.random() < 0.25:
        terms.append("offset(log(exposure))")
    if family.weights and rng.random() < 0.4:
        data["w"], options["weights"] = weights(rng, family.weights, n), "w"
    new = data.iloc[rng.choice(n, 6, replace=False)].reset_index(drop=True)
    for name in rng.choice(["y", "x", "g", "income"], rng.integers(0, 3), replace=False):
        data.loc[rng.random(n) < 0.05, name] = np.nan
    formula = f"{family.response} ~ {' + '.join(terms)}{rng.choice(family.endings)}"
    return Case(f"{family.name}-{seed}", family, formula, options, data, new)
