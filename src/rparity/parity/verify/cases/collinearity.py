"""DataSuite's guide to regression: predictors that carry the same information."""

import rparity as rp
from rparity.parity.verify.cases import Numbers, coefficient, row

ITEMS = ["taste", "fresh", "value", "friendly", "quick", "slow"]


def two_counts_of_visits() -> Numbers:
    cafe = rp.datasets.load("cafe")
    both = rp.lm("overall ~ visits_before + visits_after", cafe)
    for at, when in enumerate(("before", "after"), start=1):
        alone = both.update(f". ~ visits_{when}").coefficients().iloc[1]
        together = both.coefficients().iloc[at]
        yield from coefficient(f"visits_{when}_only.slope", alone, "p")
        yield from coefficient(f"visits.{when}", together, "p")
        yield f"visits.{when}_se_ratio", together["std_error"] / alone["std_error"]
    pair = rp.correlations(cafe.dropna(subset="overall"), ["visits_before", "visits_after"])
    yield "visits.r", pair.loc[0, "estimate"]
    yield from row("visits", rp.vif(both).iloc[0], "vif", "tolerance", sqrt_vif="se_inflation")


def six_items_and_their_two_scores() -> Numbers:
    cafe = rp.datasets.load("cafe").dropna(subset="overall")
    sizes = rp.correlations(cafe, ITEMS)["estimate"].abs()
    yield from row("items", sizes.describe(), abs_r_min="min", abs_r_max="max")
    factors = rp.vif(rp.lm(f"overall ~ {' + '.join(ITEMS)}", cafe))["vif"]
    yield from row("items", factors.describe(), vif_min="min", vif_max="max")

    food, service = "I(taste + fresh + value)", "I(friendly + quick + (6 - slow))"
    factors = rp.vif(rp.lm(f"overall ~ {food} + {service} + wait", cafe))["vif"]
    yield "scores.food_vif", factors[0]
    yield "scores.service_vif", factors[1]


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
        factors = rp.vif(rp.lm(formula, cafe), center=False)["vif"]
        for term, factor in zip(("taste", "wait", "product"), factors, strict=True):
            yield f"interaction.{term}_vif_{kind}", factor
