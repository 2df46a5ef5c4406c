"""The café: whether an effect differs between the branches, or with the wait."""

import rparity as rp
from rparity.parity.verify.cases import Numbers, coefficient, row


def a_slope_in_each_branch() -> Numbers:
    fit = rp.lm("spend_after ~ spend_before * branch", rp.datasets.load("cafe"))
    slopes = rp.simple_slopes(fit, "spend_before", "branch").slopes().set_index("probe")
    yield "branch.riverside_slope", slopes.loc["Riverside", "estimate"]
    yield "branch.station_slope", slopes.loc["Station", "estimate"]
    yield from coefficient("branch.interaction", fit.coefficients().iloc[-1], "se", "p")
    against_additive = rp.anova(fit.update(". ~ spend_before + branch"), fit).iloc[-1]
    yield from row("branch", against_additive, f="statistic", f_df1="df", f_df2="df_residual")


def the_waits_at_which_taste_matters() -> Numbers:
    cafe = rp.datasets.load("cafe")
    fit = rp.lm("overall ~ taste * wait", cafe)
    yield "taste_wait.n", fit.provenance.rows_used
    yield from coefficient("taste_wait.interaction", fit.coefficients().iloc[-1], "p")
    # The text probes at the mean and SD of every wait, where the default takes the fit's rows.
    mean, sd = cafe["wait"].mean(), cafe["wait"].std()
    slopes = rp.simple_slopes(fit, "taste", "wait", at=[mean - sd, mean, mean + sd]).slopes()
    for probe, (_, slope) in zip(("low", "mean", "high"), slopes.iterrows(), strict=True):
        yield f"taste_wait.probe_{probe}", slope["moderator_value"]
        yield f"taste_wait.slope_{probe}", slope["estimate"]

    region = rp.johnson_neyman(fit, "taste", "wait")
    boundary = region.boundaries().iloc[0]
    yield "taste_wait.jn_boundary", boundary["moderator_value"]
    yield from coefficient("taste_wait.jn_boundary_slope", boundary, "se")
    other = region.boundaries(all_roots=True).query("extrapolated").iloc[0]
    yield "taste_wait.jn_other_root", other["moderator_value"]
    yield from row(
        "taste_wait",
        region.glance().iloc[0],
        wait_min="moderator_low",
        wait_max="moderator_high",
        jn_pct_significant="share_significant",
    )
    yield from coefficient("taste_wait.slope_at_max", region.band().iloc[-1], "se")
