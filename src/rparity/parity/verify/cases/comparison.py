"""DataSuite's guide to regression: nested models, information criteria and model averaging."""

import rparity as rp
from rparity.parity.verify.cases import Numbers, coefficient, row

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
    for name, pair in {"branch": (small, middle), "age": (middle, three)}.items():
        test = rp.anova(*pair).iloc[1]
        yield from row(f"add_{name}", test, f="statistic", df1="df", df2="df_residual", p="p_value")
    logistic = rp.glm("recommend ~ overall", cafe, family="binomial")
    yield from row("logistic", logistic.glance().iloc[0], lr_chisq="statistic", lr_df="df")

    names = [*SMALLER, "three"]
    table = rp.aic_table(*map(three.update, SMALLER.values()), three, names=names)
    null, before, before_branch, full = (values for _, values in table.iterrows())
    for model in (null, before, before_branch, full):
        yield from row(model["model"], model, loglik="log_lik", aic="aic")
    for model in (before, before_branch, full):
        yield from row(model["model"], model, bic="bic")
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
    yield "subsets.weight_before", models.loc[SMALLER["before"], "weight"]
    rivals = {
        "before_branch": SMALLER["before_branch"],
        "before_age": "spend_after ~ spend_before + age",
        "three": THREE,
    }
    for name, formula in rivals.items():
        yield f"subsets.weight_{name}", models.loc[formula, "weight"]
        yield f"subsets.evidence_ratio_{name}", models.loc[formula, "evidence_ratio"]
    for rank in (2, 3, 4):
        yield f"subsets.cumulative_weight_{rank}", models["cumulative_weight"].iloc[rank - 1]
    without = models[~models.index.str.contains("spend_before")]
    yield "subsets.delta_without_before", without["delta_aicc"].min()
    yield "subsets.weight_without_before", without["weight"].sum()
    yield "subsets.evidence_ratio_without_before", without["evidence_ratio"].min()

    importance = subsets.importance().set_index("term")
    for term, value in importance["importance"].items():
        yield f"subsets.importance_{term}", value
    yield "subsets.prior_inclusion", importance.loc["branch", "prior_share"]

    for average in ("full", "conditional"):
        table = subsets.coefficients(average=average).set_index("term")
        for name, term in {"station": "branchStation", "spend_before": "spend_before"}.items():
            yield from coefficient(
                f"averaging.{name}_{average}", table.loc[term], "ci_low", "ci_high"
            )
    yield "averaging.age_full", subsets.coefficients().set_index("term").loc["age", "estimate"]


def two_predictors_share_their_importance() -> Numbers:
    fit = rp.lm("overall ~ visits_before + visits_after", rp.datasets.load("cafe"))
    for _, values in rp.all_subsets(fit).importance().iterrows():
        yield f"visits.importance_{values['term']}", values["importance"]
