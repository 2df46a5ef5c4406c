"""The café: whether taste and waiting act through overall satisfaction."""

import rparity as rp
from rparity.parity.verify.cases import Numbers


def continuous_outcome() -> Numbers:
    mediation = rp.mediate(
        rp.datasets.load("cafe"), treatment="taste", mediators=["overall"], outcome="spend_after"
    )
    assert isinstance(mediation, rp.Mediation)
    yield "linear.n", mediation.provenance.rows_used
    yield "linear", mediation.effects().set_index("effect")
    yield "linear.sobel", mediation.sobel().iloc[0]

    sensitivity = mediation.sensitivity(rho_by=0.1)
    yield "sensitivity.acme_rho", sensitivity.curve().set_index("rho").rename({0: "0", 0.1: "01"})
    threshold = sensitivity.threshold().iloc[0]
    yield "sensitivity.rho_at_zero", threshold["rho"]
    yield "sensitivity.residual_variance_share", threshold["residual_share"]
    yield "sensitivity.total_variance_share", threshold["total_share"]


def binary_outcome() -> Numbers:
    cafe = rp.datasets.load("cafe")
    for treatment in ("taste", "wait"):
        mediation = rp.mediate(cafe, treatment, ["overall"], "recommend", family="binomial")
        yield f"causal_{treatment}", mediation.glance().iloc[0]
        effects = mediation.effects().set_index("effect")
        yield f"causal_{treatment}", effects.rename({"indirect": "acme", "direct": "ade"})


def waiting_moderates_both_paths() -> Numbers:
    moderated = rp.moderated_mediation(
        rp.datasets.load("cafe"), "taste", ["overall"], "spend_after", moderator="wait"
    )
    yield "moderated.n", moderated.provenance.rows_used
    indirect = moderated.effects().query("effect == 'indirect'").set_axis(["low", "mean", "high"])
    yield "moderated.probe", indirect["moderator_value"]
    yield "moderated.indirect", indirect
    yield "moderated.change", moderated.index().iloc[0]


def waiting_moderates_the_first_path() -> Numbers:
    moderated = rp.moderated_mediation(
        rp.datasets.load("cafe"), "taste", ["overall"], "spend_after", "wait", stage="first"
    )
    estimates = moderated.coefficients().set_index(["equation", "term"])["estimate"]
    yield "first_stage.interaction", estimates["mediator", "taste:wait"]
    yield "first_stage.b", estimates["outcome", "overall"]
    yield "first_stage.index", moderated.index().iloc[0]
