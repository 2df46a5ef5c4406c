"""The café: whether taste and waiting act through overall satisfaction."""

import rparity as rp
from rparity.parity.verify.cases import Numbers, coefficient


def continuous_outcome() -> Numbers:
    mediation = rp.mediate(
        rp.datasets.load("cafe"), treatment="taste", mediators=["overall"], outcome="spend_after"
    )
    assert isinstance(mediation, rp.Mediation)
    yield "linear.n", mediation.provenance.rows_used
    effects = mediation.effects().set_index("effect")
    for path in ("a", "b", "direct", "total"):
        yield from coefficient(f"linear.{path}", effects.loc[path], "se", "p")
    yield from coefficient("linear.indirect", effects.loc["indirect"], "ci_low", "ci_high")
    yield from coefficient("linear.proportion", effects.loc["proportion"])
    sobel = mediation.sobel().iloc[0]
    yield "linear.sobel_z", sobel["statistic"]
    yield from list(coefficient("linear.sobel", sobel, "se", "p", "ci_low", "ci_high"))[1:]

    sensitivity = mediation.sensitivity(rho_by=0.1)
    curve = sensitivity.curve().set_index("rho")
    yield from coefficient("sensitivity.acme_rho_0", curve.loc[0])
    yield from coefficient("sensitivity.acme_rho_01", curve.loc[0.1], "ci_low", "ci_high")
    threshold = sensitivity.threshold().iloc[0]
    yield "sensitivity.rho_at_zero", threshold["rho"]
    yield "sensitivity.residual_variance_share", threshold["residual_share"]
    yield "sensitivity.total_variance_share", threshold["total_share"]


def binary_outcome() -> Numbers:
    cafe = rp.datasets.load("cafe")
    for treatment in ("taste", "wait"):
        mediation = rp.mediate(cafe, treatment, ["overall"], "recommend", family="binomial")
        prefix, about = f"causal_{treatment}", mediation.glance().iloc[0]
        yield f"{prefix}.n", about["n_obs"]
        yield f"{prefix}.control_value", about["control_value"]
        yield f"{prefix}.treat_value", about["treat_value"]
        effects = mediation.effects().set_index("effect")
        yield from coefficient(f"{prefix}.acme", effects.loc["indirect"], "ci_low", "ci_high", "p")
        yield from coefficient(f"{prefix}.ade", effects.loc["direct"], "ci_low", "ci_high", "p")
        yield from coefficient(f"{prefix}.total", effects.loc["total"], "ci_low", "ci_high")
        if treatment == "taste":
            yield from coefficient(f"{prefix}.proportion", effects.loc["proportion"])
        else:
            yield f"{prefix}.total_p", effects.loc["total", "p_value"]


def waiting_moderates_both_paths() -> Numbers:
    moderated = rp.moderated_mediation(
        rp.datasets.load("cafe"), "taste", ["overall"], "spend_after", moderator="wait"
    )
    yield "moderated.n", moderated.provenance.rows_used
    indirect = moderated.effects().query("effect == 'indirect'")
    for probe, (_, effect) in zip(("low", "mean", "high"), indirect.iterrows(), strict=True):
        yield f"moderated.probe_{probe}", effect["moderator_value"]
        yield from coefficient(f"moderated.indirect_{probe}", effect, "ci_low", "ci_high")
    yield from coefficient("moderated.change", moderated.index().iloc[0], "ci_low", "ci_high")


def waiting_moderates_the_first_path() -> Numbers:
    moderated = rp.moderated_mediation(
        rp.datasets.load("cafe"), "taste", ["overall"], "spend_after", "wait", stage="first"
    )
    estimates = moderated.coefficients().set_index(["equation", "term"])["estimate"]
    yield "first_stage.interaction", estimates["mediator", "taste:wait"]
    yield "first_stage.b", estimates["outcome", "overall"]
    yield from coefficient("first_stage.index", moderated.index().iloc[0], "ci_low", "ci_high")
