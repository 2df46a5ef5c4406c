"""What is asked of a fit. plain.R answers under the same names, in the same order of rows."""

import rparity as rp
from rparity.fitting import capabilities as can


def _used(fit, table):
    """Without the gaps for the rows that were dropped."""
    return table[~table.index.isin(fit.provenance.rows_dropped)]


def _terms(table):
    return table[~table["term"].isin(["Residuals", "<none>", "(Intercept)"])]


def _slopes(table):
    return table[table["component"] == "location"] if "component" in table else table


def _nested(fit, case):
    rows = case.data.drop(index=list(fit.provenance.rows_dropped))
    offset = " + offset(log(exposure))" * ("offset" in case.formula)
    rest = f"{offset}{case.family.bar}" + " + strata(clinic)" * ("strata" in case.formula)
    null = case.family.fit(f"{case.family.response} ~ 1{rest}", rows, **case.options)
    return rp.anova(null, fit).tail(1)


def _with_formula(case, formula, **columns):
    formula = formula.replace("y", case.family.response, 1)
    return case.family.fit(
        formula + case.family.needed, case.data.assign(**columns), **case.options
    )


def _null_and_full(fit, case):
    models = rp.all_subsets(fit).models().sort_values("n_terms", kind="stable")
    return models.iloc[[0, -1]]


def _separated(fit, case):
    """`apart` marks some rows of the lowest outcome, and no other."""
    y = case.data["y"]
    y = case.data.get("status", y)
    apart = (y == (y.cat.categories[0] if y.dtype == "category" else 0)) & (case.data["z"] < 5)
    formula = "y ~ x | apart" if " | x" in case.family.endings else "y ~ x + apart"
    table = rp.separation(_with_formula(case, formula, apart=apart.astype(float)))
    table = _slopes(table) if case.family.bar else table
    return table[table["term"].isin(["x", "apart"])]


def _hypothesis(fit, case):
    name = {"multinom": "s2:x", "zeroinfl": "count_x", "hurdle": "count_x"}.get(case.family.name)
    return rp.linear_hypothesis(fit, f"{name or 'x'} = 0.3")


def _pooled_hazards(fit, case):
    """The generated pooled model is a glm, so this is of a Cox model of the same rows."""
    imputations = rp.mice(case.data[["exposure", "x", "z"]], m=4, maxit=2)
    return rp.cox_zph(rp.pool(rp.Model(rp.coxph, "Surv(exposure, z > 4) ~ x"), imputations))[:1]


QUESTIONS = {
    "hypothesis": _hypothesis,
    "average": lambda fit, case: rp.avg_comparisons(fit, "g"),
    "coefficients": lambda fit, case: fit.coefficients(),
    "slopes": lambda fit, case: _slopes(fit.coefficients(level=0.9)),
    "profile": lambda fit, case: _slopes(fit.coefficients(interval="profile")),
    "rank_limits": lambda fit, case: fit.coefficients(se="rank", level=0.9),
    "off_path": lambda fit, case: fit.coefficients(penalty=0.02),
    "glance": lambda fit, case: fit.glance(),
    "pseudo_r_squared": lambda fit, case: fit.glance(),
    "overall_test": lambda fit, case: fit.glance(),
    "augment": lambda fit, case: _used(fit, fit.augment()),
    "predict": lambda fit, case: fit.predict(case.new),
    "hc0": lambda fit, case: fit.coefficients(vcov="HC0"),
    "hc3": lambda fit, case: fit.coefficients(vcov="HC3"),
    "newey_west": lambda fit, case: fit.coefficients(vcov="newey_west", lag=2),
    "clustered": lambda fit, case: fit.coefficients(cluster="site"),
    "type_1": lambda fit, case: _terms(rp.anova(fit, type=1)),
    "type_2": lambda fit, case: _terms(rp.anova(fit)),
    "type_3": lambda fit, case: _terms(rp.anova(fit, type=3)),
    "type_2_hc3": lambda fit, case: _terms(rp.anova(fit, vcov="HC3")),
    "drop1": lambda fit, case: _terms(rp.drop1(fit)),
    "nested": _nested,
    "criteria": lambda fit, case: rp.aic_table(fit),
    "subsets": _null_and_full,
    "simple_slopes": lambda fit, case: rp.simple_slopes(
        _with_formula(case, "y ~ x * g"), "x", "g"
    ).slopes(),
    "confusion": lambda fit, case: rp.confusion_matrix(fit).counts(),
    "zeros": lambda fit, case: rp.excess_zeros(fit).head(1),
    "separation": _separated,
    "vif": lambda fit, case: rp.vif(fit),
    "bptest": lambda fit, case: rp.bptest(fit),
    "dwtest": lambda fit, case: rp.dwtest(fit),
    "resettest": lambda fit, case: rp.resettest(fit),
    "shapiro": lambda fit, case: rp.shapiro_test(fit),
    "influence": lambda fit, case: rp.influence(fit).augment().dropna(subset="leverage"),
    "means": lambda fit, case: rp.emmeans(fit, "g").means(),
    "contrasts": lambda fit, case: rp.emmeans(fit, "g").contrasts(),
    "trends": lambda fit, case: rp.emtrends(fit, "x", "g").trends(),
    "dispersion": lambda fit, case: rp.dispersion_test(fit),
    "count_fit": lambda fit, case: rp.count_fit_test(fit),
    "auc": lambda fit, case: rp.roc(fit).auc(),
    "brant": lambda fit, case: rp.brant(fit),
    "nominal": lambda fit, case: rp.nominal_test(fit),
    "variances": lambda fit, case: fit.variance_components(),
    "modes": lambda fit, case: fit.random_effects(),
    "random_terms": lambda fit, case: fit.random_term_tests(),
    "typical": lambda fit, case: fit.predict(case.new, random_effects=False),
    "kenward_roger": lambda fit, case: fit.coefficients(df="kenward_roger"),
    "smooths": lambda fit, case: fit.smooths(),
    "smooth_curves": lambda fit, case: fit.curves(n=5),
    "hazards": lambda fit, case: rp.cox_zph(fit),
    "pooled_hazards": _pooled_hazards,
    "linear": lambda fit, case: fit.predict(case.new, scale="link"),
    "curves": lambda fit, case: (getattr(fit, "incidence", 0) or fit.survival)(case.new, [10, 40]),
    "equal_slopes": lambda fit, case: rp.equal_slopes_test(fit).head(1),
}

SHOWN_BY = {
    can.TermTests: {"type_2", "drop1"},
    can.Likelihood: {"criteria"},
    can.Subsets: {"subsets"},
    can.Covariance: {"type_2_hc3"},
    can.Parameters: {"hypothesis"},
    can.Means: {"average"},
    can.Grid: {"means"},
    can.Slopes: {"simple_slopes"},
    can.Probabilities: {"auc"},
    can.Classes: {"confusion"},
    can.Counts: {"zeros"},
    can.Discrete: {"separation"},
    can.Groups: {"variances"},
    can.Smooths: {"smooths"},
    can.Hazards: {"hazards", "pooled_hazards"},
    can.Survival: {"curves"},
    can.Vif: {"vif"},
    can.Leverage: {"influence"},
    can.LeastSquares: {"bptest"},
}
"""A model that declares a capability must have plain R's answer to one of these."""
