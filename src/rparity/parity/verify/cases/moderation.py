"""The café: whether an effect differs between the branches, or with the wait."""

import rparity as rp
from rparity.parity.verify.cases import Numbers


def a_slope_in_each_branch() -> Numbers:
    fit = rp.lm("spend_after ~ spend_before * branch", rp.datasets.load("cafe"))
    slopes = rp.simple_slopes(fit, "spend_before", "branch").slopes().set_index("probe")
    yield "branch", slopes["estimate"].add_suffix("_slope")
    yield "branch.interaction", fit.coefficients().iloc[-1]
    yield "branch", rp.anova(fit.update(". ~ spend_before + branch"), fit).iloc[-1]


def the_waits_at_which_taste_matters() -> Numbers:
    cafe = rp.datasets.load("cafe")
    fit = rp.lm("overall ~ taste * wait", cafe)
    yield "taste_wait.n", fit.provenance.rows_used
    yield "taste_wait.interaction", fit.coefficients().iloc[-1]
    # The text probes at the mean and SD of every wait, where the default takes the fit's rows.
    mean, sd = cafe["wait"].mean(), cafe["wait"].std()
    slopes = rp.simple_slopes(fit, "taste", "wait", at=[mean - sd, mean, mean + sd]).slopes()
    slopes = slopes.set_axis(["low", "mean", "high"])
    yield "taste_wait.probe", slopes["moderator_value"]
    yield "taste_wait.slope", slopes

    region = rp.johnson_neyman(fit, "taste", "wait")
    boundary = region.boundaries().iloc[0]
    yield "taste_wait.jn_boundary", boundary["moderator_value"]
    yield "taste_wait.jn_boundary_slope", boundary
    other = region.boundaries(all_roots=True).query("extrapolated").iloc[0]
    yield "taste_wait.jn_other_root", other["moderator_value"]
    glance = region.glance().iloc[0]
    yield "taste_wait.wait", glance.rename({"moderator_low": "min", "moderator_high": "max"})
    yield "taste_wait.jn_pct_significant", glance["share_significant"]
    yield "taste_wait.slope_at_max", region.band().iloc[-1]
