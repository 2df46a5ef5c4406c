"""Averages, predictions that are not estimable, and marginal means."""

import numpy as np
import pandas as pd
from support import data

import rparity as rp
from repairs.proof import proves

BOTH = ["estimate", "std_error"]


def repeated(rows, weights):
    return rows.loc[rows.index.repeat(rows[weights].astype(int))].reset_index(drop=True)


def births():
    rows = data("MASS::birthwt").reset_index(drop=True)
    return rows.assign(n=np.where(rows["lwt"] > 130, 4, 1), race=rows["race"].astype("category"))


def looms(first):
    rows = data("warpbreaks")
    rows = rows[(rows["wool"] == "A") | (rows["tension"] != "H")]
    order = [first, *sorted({"L", "M", "H"} - {first})]
    return rows.assign(tension=rows["tension"].cat.reorder_categories(order))


def wine():
    rows = data("ordinal::wine").reset_index(drop=True)
    return rows.assign(x=np.arange(len(rows)) % 9 / 4)


def by_emmeans(fit, *specs, **options):
    return rp.emmeans(fit, *specs, **options).means()["estimate"]


@proves("weighted-averages", "invariance", reaches="estimates", rtol=1e-5)
def average_with_case_weights(repair, twin=False):
    rows, weights = (repeated(births(), "n"), None) if twin else (births(), "n")
    fit = rp.glm("low ~ lwt + smoke", rows, family="binomial", weights=weights, repair=repair)
    return rp.avg_predictions(fit, "smoke")["estimate"]


@proves("weighted-averages", "invariance", reaches="estimates", rtol=1e-5)
def average_with_sampling_weights(repair, twin=False):
    """Splitting a row into several that share its weight cannot matter."""
    rows = repeated(births(), "n").assign(n=0.7) if twin else births().eval("n = 0.7 * n")
    fit = rp.svyglm("bwt ~ lwt * smoke", rp.svydesign(rows, weights="n"), repair=repair)
    return rp.avg_comparisons(fit, "smoke")["estimate"]


@proves("weighted-averages", "invariance", reaches="estimates")
def average_with_weights_of_zero(repair, twin=False):
    rows = births().eval("n = 1.0 * (lwt < 150)")
    fit = rp.lm(
        "bwt ~ lwt * smoke", rows.query("n > 0") if twin else rows, weights="n", repair=repair
    )
    return rp.avg_comparisons(fit, "smoke")["estimate"]


@proves("theta-estimated", "error rate", reaches="inference", rtol=1e-3)
def average_of_a_hurdle(repair):
    fit = rp.hurdle("art ~ 1", data("pscl::bioChemists"), dist="negbin", repair=repair)
    return rp.avg_predictions(fit)["std_error"]


@proves("not-estimable", "invariance", reaches="estimates")
def average_over_an_empty_cell(repair, twin=False):
    fit = rp.lm("breaks ~ wool * tension", looms("M" if twin else "L"), repair=repair)
    table = rp.avg_comparisons(fit, "wool", by="tension").sort_values("by")
    return table["estimate"]


@proves("not-estimable", "invariance", reaches="estimates")
def prediction_in_an_empty_cell(repair, twin=False):
    fit = rp.lm("breaks ~ wool * tension", looms("M" if twin else "L"), repair=repair)
    return fit.predict(pd.DataFrame({"wool": "B", "tension": ["L", "H"]}))["estimate"]


@proves("emmeans-nesting", "consistency", reaches="estimates")
def means_at_a_level_with_an_empty_cell(repair, twin=False):
    rows = births().query("race.astype('int') != 3 or smoke == 0")
    fit = rp.lm("bwt ~ race + smoke + ui", rows, repair=repair)
    means = rp.emmeans(fit, "ui", by="race", at=None if twin else {"race": 3}).means()
    return means["estimate"][-2:]


@proves("emmeans-groups", "invariance", reaches="estimates")
def means_over_groups_of_a_number(repair, twin=False):
    term = "heavy" if twin else "I(lwt > 150)"
    fit = rp.lm(f"bwt ~ race + {term}", births().eval("heavy = lwt > 150"), repair=repair)
    return by_emmeans(fit, "race")


@proves("emmeans-summaries", "invariance", reaches="estimates")
def means_beside_a_centred_number(repair, twin=False):
    term = "lwt" if twin else "I(lwt - mean(lwt))"
    fit = rp.lm(f"bwt ~ race + {term}", births(), repair=repair)
    return by_emmeans(fit, "race", at={"lwt": 160})


@proves("emmeans-dropped-rows", "invariance", reaches="estimates", rtol=1e-5)
def means_of_a_two_part_fit_with_missing_outcomes(repair, twin=False):
    rows = data("pscl::bioChemists")
    rows["art"] = rows["art"].where(rows["ment"] < 15)
    fit = rp.hurdle("art ~ fem + ment", rows.dropna() if twin else rows, repair=repair)
    return by_emmeans(fit, "fem", mode="count")


@proves("emmeans-cases", "invariance", reaches="estimates", rtol=1e-5)
def means_with_case_weights(repair, twin=False):
    rows, weights = (repeated(births(), "n"), None) if twin else (births(), "n")
    fit = rp.glm("low ~ lwt + race", rows, family="binomial", weights=weights, repair=repair)
    return by_emmeans(fit, "race")


@proves("emmeans-cases", "invariance", reaches="estimates")
def means_with_weights_of_zero(repair, twin=False):
    rows = births().eval("n = 1.0 * (lwt < 150)")
    fit = rp.lm(
        "bwt ~ lwt + race", rows.query("n > 0") if twin else rows, weights="n", repair=repair
    )
    return by_emmeans(fit, "race")


@proves("emmeans-inverse", "consistency", reaches="estimates")
def means_of_a_shifted_logarithm(repair, twin=False):
    """Transforming them again must give the means on the model's scale."""
    fit = rp.lm("log(1 + breaks) ~ tension", data("warpbreaks"), repair=repair)
    if twin:
        return np.expm1(by_emmeans(fit, "tension"))
    return by_emmeans(fit, "tension", scale="response")


@proves("emmeans-link", "consistency", reaches="estimates")
def means_under_a_power_link(repair, twin=False):
    fit = rp.glm(
        "breaks ~ tension",
        data("warpbreaks"),
        family="quasi",
        link=1 / 3,
        variance="mu",
        repair=repair,
    )
    if twin:
        return fit.predict(pd.DataFrame({"tension": ["L", "M", "H"]}))["estimate"]
    return by_emmeans(fit, "tension", scale="response")


@proves("emmeans-link", "consistency", reaches="estimates", rtol=1e-3)
def probabilities_under_the_loglog_link(repair, twin=False):
    fit = rp.polr("rating ~ temp", wine(), method="loglog", repair=repair)
    if twin:
        return fit.predict(pd.DataFrame({"temp": ["warm"]}))["estimate"]
    return by_emmeans(fit, at={"temp": "warm"}, scale="response")


@proves("emmeans-units", "invariance", reaches="estimates")
def errors_beside_a_large_predictor(repair, twin=False):
    rows = data("mtcars").eval(f"wt = wt * {1 if twin else 1e8}")
    fit = rp.lm("mpg ~ wt + factor(am) + factor(cyl)", rows, repair=repair)
    return rp.emmeans(fit, "am").means()["std_error"]


@proves("emmeans-units", "invariance", reaches="estimates")
def empty_cell_beside_a_large_predictor(repair, twin=False):
    rows = data("mtcars").eval(f"wt = wt * {1 if twin else 1e8}")
    fit = rp.lm("mpg ~ wt + factor(cyl) * factor(gear)", rows, repair=repair)
    return by_emmeans(fit, "gear", at={"cyl": 8})


SEXES = pd.DataFrame({"fem": ["Men", "Women"], "phd": 3.0})


@proves("emmeans-two-part", "consistency", reaches="estimates", rtol=1e-4)
def zeros_of_a_hurdle_with_an_offset(repair, twin=False):
    fit = rp.hurdle("art ~ fem + offset(log(phd)) | fem", data("pscl::bioChemists"), repair=repair)
    if twin:
        return fit.probabilities(SEXES)["estimate"]
    return by_emmeans(fit, "fem", at={"phd": 3}, mode="prob0")


@proves("emmeans-two-part", "invariance", reaches="estimates", rtol=1e-3)
def errors_of_a_probit_hurdle(repair, twin=False):
    """With a parameter for each group, the link is only a way to write the model."""
    link = "logit" if twin else "probit"
    fit = rp.hurdle("art ~ fem", data("pscl::bioChemists"), link=link, repair=repair)
    return rp.emmeans(fit, "fem").means()["std_error"]


@proves("emmeans-two-part", "invariance", reaches="estimates", rtol=1e-3)
def errors_of_inflated_zeros(repair, twin=False):
    """With a parameter for each group, a hurdle is the same model."""
    fit = (rp.hurdle if twin else rp.zeroinfl)(
        "art ~ fem", data("pscl::bioChemists"), repair=repair
    )
    return rp.emmeans(fit, "fem", mode="prob0").means()["std_error"]


@proves("emmeans-two-part", "error rate", reaches="estimates", rtol=1e-3)
def errors_of_a_hurdle_with_a_theta(repair):
    fit = rp.hurdle("art ~ 1", data("pscl::bioChemists"), dist="negbin", repair=repair)
    return rp.emmeans(fit).means()["std_error"]


@proves("emmeans-firth-contrasts", "consistency", reaches="estimates", rtol=1e-4)
def means_of_an_ordered_factor(repair, twin=False):
    rows = births()
    fit = rp.firth("low ~ race", rows.assign(race=rows["race"].cat.as_ordered()), repair=repair)
    if twin:
        return fit.predict(rows.drop_duplicates("race").sort_values("race"), scale="link")[
            "estimate"
        ]
    return by_emmeans(fit, "race")


@proves("emmeans-paired-rows", "consistency", reaches="estimates", rtol=1e-3)
def trends_of_ordinal_probabilities(repair, twin=False):
    """A trend is the difference of two predictions over a thousandth of the range."""
    fit = rp.clm("rating ~ x + temp", wine(), repair=repair)
    if twin:
        rows = pd.DataFrame({"x": [1, 1, 1.002, 1.002], "temp": ["cold", "warm"] * 2})
        before, after = fit.predict(rows)["estimate"].to_numpy().reshape(2, 2, 5).mean(axis=1)
        return (after - before) / 0.002
    return rp.emtrends(fit, "x", scale="response").trends()["estimate"]


@proves("emmeans-paired-rows", "consistency", reaches="inference", rtol=1e-3)
def degrees_of_freedom_beside_an_empty_cell(repair, twin=False):
    """After regrid, a difference has the lesser degrees of freedom of its two means."""
    rows = data("datasets::CO2").query("Type != 'Quebec' or Treatment != 'nonchilled'")
    rows = rows[(rows["Treatment"] == "nonchilled") | (rows["conc"] < 300)]
    fit = rp.lmer("uptake ~ Type * Treatment + (1 | conc)", rows, repair=repair)
    means = rp.emmeans(fit, ["Type", "Treatment"], scale="response")
    if twin:
        df = means.means()["df"].dropna().to_numpy()
        return [min(df[0], df[1]), min(df[0], df[2]), min(df[1], df[2])]
    table = means.contrasts(differences=True)
    return table.loc[table["estimate"].notna(), "df"]


@proves("emmeans-paired-rows", "consistency", reaches="estimates", rtol=1e-3)
def multinomial_means_at_some_levels(repair, twin=False):
    fit = rp.multinom("race ~ factor(ftv)", births().query("ftv < 3"), repair=repair)
    if twin:
        return fit.predict(pd.DataFrame({"ftv": [0, 2]}))["estimate"]
    table = rp.emmeans(fit, "ftv", at={"ftv": [0, 2]}).means()
    return table.sort_values(["level", "response"])["estimate"]
