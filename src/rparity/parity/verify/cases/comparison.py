"""DataSuite's guide to regression: nested models, information criteria and model averaging."""

import rparity as rp
from rparity.parity.verify.cases import Numbers

THREE = "spend_after ~ spend_before + age + branch"
SMALLER = {
    "null": "spend_after ~ 1",
    "before": "spend_after ~ spend_before",
    "before_branch": "spend_after ~ spend_before + branch",
}


def nested_models_and_information_criteria() -> Numbers:
    cafe = rp.datasets.load("cafe")
    three = rp.lm(THREE, cafe)
    small, middle = three.update(SMALLER["before"]), three.update(SMALLER["before_branch"])
    yield "add_branch", rp.anova(small, middle).iloc[1]
    yield "add_age", rp.anova(middle, three).iloc[1]
    logistic = rp.glm("recommend ~ overall", cafe, family="binomial")
    yield "logistic.lr", logistic.glance().iloc[0]

    names = [*SMALLER, "three"]
    table = rp.aic_table(*map(three.update, SMALLER.values()), three, names=names)
    null, before, before_branch, full = models = [values for _, values in table.iterrows()]
    yield from zip(names, models, strict=True)
    yield "before.aic_gain", null["aic"] - before["aic"]
    yield "before_branch.aic_cost", before_branch["aic"] - before["aic"]
    yield "three.aic_cost", full["aic"] - before_branch["aic"]
    yield "three.k", full["n_parameters"]
    yield "before.bic_penalty", (before["bic"] + 2 * before["log_lik"]) / before["n_parameters"]
    yield "visits_before.aic", three.update(". ~ visits_before").glance().loc[0, "aic"]


def the_correction_for_small_samples() -> Numbers:
    complete = rp.datasets.load("cafe").dropna(subset=["spend_after", "age"])
    for name, formula in {"before": SMALLER["before"], "three": THREE}.items():
        for suffix, rows in {"": complete, "_n20": complete.sample(20, random_state=0)}.items():
            criteria = rp.lm(formula, rows).glance().iloc[0]
            yield f"{name}.aicc_correction{suffix}", criteria["aicc"] - criteria["aic"]


def all_subsets() -> Numbers:
    subsets = rp.all_subsets(rp.lm(THREE, rp.datasets.load("cafe")))
    models = subsets.models().set_index("model")
    yield "subsets.n_models", len(models)
    yield "subsets.confidence_set_size", models["in_confidence_set"].sum()
    rivals = {**SMALLER, "before_age": "spend_after ~ spend_before + age", "three": THREE}
    yield "subsets", models.rename({formula: name for name, formula in rivals.items()}).T
    yield "subsets.cumulative_weight", models["cumulative_weight"].set_axis(range(1, 9))
    without = models[~models.index.str.contains("spend_before")]
    yield "subsets.delta_without_before", without["delta_aicc"].min()
    yield "subsets.weight_without_before", without["weight"].sum()
    yield "subsets.evidence_ratio_without_before", without["evidence_ratio"].min()

    importance = subsets.importance().set_index("term")
    yield "subsets.importance", importance["importance"]
    yield "subsets.prior_inclusion", importance.loc["branch", "prior_share"]

    for average in ("full", "conditional"):
        table = subsets.coefficients(average=average).replace("branchStation", "station")
        yield "averaging", table.set_index("term").add_suffix(f"_{average}", axis=0)


def two_predictors_share_their_importance() -> Numbers:
    fit = rp.lm("overall ~ visits_before + visits_after", rp.datasets.load("cafe"))
    yield "visits.importance", rp.all_subsets(fit).importance().set_index("term")["importance"]
