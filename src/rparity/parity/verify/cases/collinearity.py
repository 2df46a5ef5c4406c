"""DataSuite's guide to regression: predictors that carry the same information."""

import rparity as rp
from rparity.parity.verify.cases import Numbers

ITEMS = ["taste", "fresh", "value", "friendly", "quick", "slow"]


def two_counts_of_visits() -> Numbers:
    cafe = rp.datasets.load("cafe")
    both = rp.lm("overall ~ visits_before + visits_after", cafe)
    for at, when in enumerate(("before", "after"), start=1):
        alone = both.update(f". ~ visits_{when}").coefficients().iloc[1]
        together = both.coefficients().iloc[at]
        yield f"visits_{when}_only.slope", alone
        yield f"visits.{when}", together
        yield f"visits.{when}_se_ratio", together["std_error"] / alone["std_error"]
    pair = rp.correlations(cafe.dropna(subset="overall"), ["visits_before", "visits_after"])
    yield "visits.r", pair.loc[0, "estimate"]
    yield "visits", rp.vif(both).iloc[0].rename({"se_inflation": "sqrt_vif"})


def six_items_and_their_two_scores() -> Numbers:
    cafe = rp.datasets.load("cafe").dropna(subset="overall")
    yield "items.abs_r", rp.correlations(cafe, ITEMS)["estimate"].abs().describe()
    yield "items.vif", rp.vif(rp.lm(f"overall ~ {' + '.join(ITEMS)}", cafe))["vif"].describe()

    food, service = "I(taste + fresh + value)", "I(friendly + quick + (6 - slow))"
    factors = rp.vif(rp.lm(f"overall ~ {food} + {service} + wait", cafe))
    yield "scores", factors.set_axis(["food", "service", "wait"])


def three_predictors() -> Numbers:
    fit = rp.lm("spend_after ~ spend_before + age + branch", rp.datasets.load("cafe"))
    yield "three.spend_before_tolerance", rp.vif(fit).loc[0, "tolerance"]


def a_product_and_its_parents() -> Numbers:
    cafe = rp.datasets.load("cafe")
    # The text takes the means of whole columns, as scale() does; vif() takes the fit's rows.
    formulas = {
        "raw": "overall ~ taste * wait",
        "centred": "overall ~ scale(taste, scale = FALSE) * scale(wait, scale = FALSE)",
    }
    for kind, formula in formulas.items():
        factors = rp.vif(rp.lm(formula, cafe), center=False).set_axis(["taste", "wait", "product"])
        yield "interaction", factors.add_suffix(f"_{kind}")
