"""Times to an event."""

import numpy as np
import pandas as pd
from support import cell, data

import rparity as rp
from repairs.proof import proves

BY_SEX = "Surv(time, status) ~ sex"


def lung(origin=0.0, unit=1.0):
    frame = data("survival::lung")
    return frame.assign(time=frame["time"] * unit + origin, status=frame["status"] - 1)


def melanoma(origin):
    return data("MASS::Melanoma").assign(time=lambda frame: frame["time"] + origin)


@proves("merged-times", "invariance", reaches="estimates")
def cox_far_from_zero(repair, twin=False):
    fit = rp.coxph(BY_SEX, lung(0 if twin else 1.7e9), ties="breslow", repair=repair)
    return fit.coefficients()["estimate"]


@proves("merged-times", "invariance", reaches="estimates")
def cox_in_a_huge_unit(repair, twin=False):
    fit = rp.coxph(BY_SEX, lung(unit=1 if twin else 1e-9), ties="breslow", repair=repair)
    return fit.coefficients()["estimate"]


@proves("merged-times", "invariance", reaches="estimates")
def curve_far_from_zero(repair, twin=False):
    origin = 0 if twin else 1.7e9
    curves = rp.survfit("Surv(time, status) ~ 1", lung(origin), repair=repair)
    return curves.at([origin + 100, origin + 365])["estimate"]


@proves("merged-times", "invariance", reaches="inference")
def log_rank_far_from_zero(repair, twin=False):
    return rp.survdiff(BY_SEX, lung(0 if twin else 1.7e9), repair=repair)["statistic"]


@proves("merged-times", "invariance", reaches="estimates")
def fine_gray_far_from_zero(repair, twin=False):
    frame = melanoma(0 if twin else 1.7e9)
    fit = rp.finegray("Surv(time, status) ~ ulcer", frame, event=1, censored=2, repair=repair)
    return fit.coefficients()["estimate"]


def adeno_without_squamous(model, repair, twin, **options):
    frame = data("survival::veteran").query("celltype != 'squamous'")
    frame = frame.assign(cause=frame["status"] * np.where(frame["prior"] > 0, 2, 1))
    if twin:
        frame["celltype"] = frame["celltype"].cat.remove_unused_categories()
    status = "cause" if options else "status"
    fit = model(f"Surv(time, {status}) ~ celltype", frame, repair=repair, **options)
    return [cell(fit.coefficients(), "celltypeadeno")]


@proves("survival-empty-levels", "invariance", reaches="estimates")
def cox_empty_level(repair, twin=False):
    return adeno_without_squamous(rp.coxph, repair, twin)


@proves("survival-empty-levels", "invariance", reaches="estimates")
def survreg_empty_level(repair, twin=False):
    return adeno_without_squamous(rp.survreg, repair, twin)


@proves("survival-empty-levels", "invariance", reaches="estimates")
def fine_gray_empty_level(repair, twin=False):
    return adeno_without_squamous(rp.finegray, repair, twin, event=1)


@proves("survreg-start", "optimum", reaches="estimates", rtol=1e-5)
def survreg_out_of_iterations(repair):
    times = [1.4, 4.2, 7.6, 10.7, 12.1, 27.3, 32.6, 71.3, 81.9, 192.6, 222.4, 434.8]
    frame = pd.DataFrame({"time": times, "x": range(1, 13)})
    frame["status"] = frame["x"].isin([3, 4, 6, 8, 12])
    fit = rp.survreg("Surv(time, status) ~ x", frame, repair=repair)
    return fit.coefficients()["estimate"][:2]


@proves("survreg-start", "invariance", reaches="estimates", rtol=1e-5)
def tobit_in_a_small_unit(repair, twin=False):
    unit = 1 if twin else 1e6
    formula = "Surv(time, status) ~ sex + age"
    fit = rp.survreg(formula, lung(unit=unit), dist="gaussian", repair=repair)
    return fit.coefficients()["estimate"][:3] / unit


@proves("offset-in-new-rows", "consistency", reaches="estimates")
def survreg_offset(repair, twin=False):
    fit = rp.survreg(f"{BY_SEX} + offset(log(age))", lung(), repair=repair)
    return fit.predict(None if twin else lung(), scale="link")["estimate"][:5]


@proves("cox-offset-centre", "invariance", reaches="estimates")
def cox_average_with_offset(repair, twin=False):
    frame = lung().assign(age=lambda frame: frame["age"] * (1 if twin else 12))
    fit = rp.coxph(f"{BY_SEX} + offset(log(age))", frame, repair=repair)
    return rp.avg_predictions(fit)["estimate"]


def counted_by_age(repair, twin):
    """The twin has each row as often as its weight says."""
    frame = lung().assign(w=lambda frame: 1 + 4 * (frame["age"] > 65))
    if twin:
        frame = frame.loc[frame.index.repeat(frame["w"])].reset_index(drop=True).assign(w=1)
    formula = "Surv(time, status) ~ I(sex + 1) + offset(log(age))"
    return rp.coxph(formula, frame, weights="w", ties="breslow", repair=repair)


@proves("cox-offset-weights", "invariance", reaches="estimates")
def cox_offset_of_cases(repair, twin=False):
    return counted_by_age(repair, twin).predict(lung().head())["estimate"]


@proves("late-entry-at-risk", "invariance", reaches="estimates")
def at_risk_with_late_entry(repair, twin=False):
    heart, times = data("survival::heart"), [3.3, 20.2, 50.2]
    for time in times * twin:
        is_cut = (heart["start"] < time) & (time < heart["stop"])
        first = heart[is_cut].assign(stop=time, event=0)
        heart = pd.concat([first, heart.assign(start=heart["start"].mask(is_cut, time))])
    curves = rp.survfit("Surv(start, stop, event) ~ transplant", heart, repair=repair)
    return curves.at(times)["n_risk"]


def ratio_of_sex(model, terms, type, repair, twin, *, smaller, larger=None, **options):
    """The twin is the comparison of two fits."""
    frame = lung().assign(w=lambda frame: 1 + frame["age"] % 3)
    if twin:
        frame = frame.dropna(subset=["meal.cal"] * ("meal.cal" in terms))
        fits = [
            model(f"Surv(time, status) ~ {each}", frame, **options)
            for each in (smaller, larger or terms)
        ]
        return rp.anova(*fits)["statistic"][1:]
    fit = model(f"Surv(time, status) ~ {terms}", frame, repair=repair, **options)
    return [cell(rp.anova(fit, type=type), "sex", "statistic")]


@proves("survival-term-tests", "consistency", reaches="inference")
def cox_type_1_offset(repair, twin=False):
    rest = "offset(age / 20) + strata(w)"
    models = {"smaller": rest, "larger": f"sex + {rest}"}
    return ratio_of_sex(rp.coxph, f"sex + age + {rest}", 1, repair, twin, **models)


@proves("survival-term-tests", "consistency", reaches="inference")
def cox_type_1_weights(repair, twin=False):
    return ratio_of_sex(rp.coxph, "age + sex", 1, repair, twin, smaller="age", weights="w")


@proves("survival-term-tests", "consistency", reaches="inference")
def cox_type_2_offset(repair, twin=False):
    rest = "w + offset(age / 20)"
    return ratio_of_sex(rp.coxph, f"sex + {rest}", 2, repair, twin, smaller=rest)


@proves("survival-term-tests", "consistency", reaches="inference")
def survreg_type_1_missing_values(repair, twin=False):
    models = {"smaller": "age", "larger": "age + sex"}
    return ratio_of_sex(rp.survreg, "age + sex + meal.cal", 1, repair, twin, **models)


@proves("survival-term-tests", "consistency", reaches="inference")
def survreg_type_3_offset(repair, twin=False):
    rest = "w + offset(age / 20)"
    return ratio_of_sex(rp.survreg, f"sex + {rest}", 3, repair, twin, smaller=rest)


@proves("survival-term-tests", "consistency", reaches="inference")
def survreg_type_2_no_intercept(repair, twin=False):
    return ratio_of_sex(rp.survreg, "0 + sex + log(age)", 2, repair, twin, smaller="0 + log(age)")


@proves("schoenfeld-weights", "invariance", reaches="estimates")
def the_smooth_of_weighted_residuals(repair, twin=False):
    rows = data("survival::veteran").reset_index(drop=True).eval("w = 1 + karno // 20")
    rows, weights = (rows.loc[rows.index.repeat(rows["w"])], None) if twin else (rows, "w")
    options = {"weights": weights, "ties": "breslow", "repair": repair}
    ax = rp.plot_schoenfeld(
        rp.coxph("Surv(time, status) ~ karno + age", rows, **options), transform="log"
    )
    band = max((path.vertices for c in ax.collections for path in c.get_paths()), key=len)
    return [*ax.lines[0].get_ydata(), band[:, 1].min(), band[:, 1].max()]
