"""Work that is slow unless it is done with care, against the bare R calls and statsmodels."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from harness import OURS, BareR, race
from peers import with_categories
from workloads import MODELS, TERMS, fitted, sample

import rparity as rp

BARE = "bare R"
PLAIN = TERMS.removesuffix(" + age:dose")
SPLINES = "Surv(days, died) ~ splines::ns(age, 4) + splines::ns(dose, 4) + region + sex"
FORTY = "Surv(days, died) ~ " + " + ".join(f"x{at}" for at in range(40))


def _with_forty(seed):
    frame = sample(seed, 1000)
    noise = np.random.default_rng(seed).normal(size=(1000, 40))
    noise[:, :30] -= 0.3 * np.log(frame[["days"]].to_numpy())
    return frame.join(pd.DataFrame(noise).add_prefix("x"))


def _series_with_a_gap(seed):
    frame = sample(seed, 400).assign(clinic=0, visit=range(400))
    return frame.assign(score=frame["score"].ewm(alpha=0.5).mean()).drop(index=200)


def _heavy_tails(seed):
    frame = with_categories(sample(seed, 100_000).sample(frac=0.9997, random_state=seed))
    errors = np.random.default_rng(seed).standard_t(1.5, len(frame))
    return frame.assign(score=frame["score"] + errors)


def _rows(rows):
    return lambda seed: sample([3, seed], rows)


def _margins(frame):
    return smf.logit(f"event ~ {PLAIN}", frame).fit(disp=False).get_margeff(dummy=True).pvalues


def _plot_of_cox(frame):
    plt.close(rp.plot_predictions(rp.coxph(SPLINES, frame), "age").figure)


def _in_r(name):
    return MODELS[name].r_call()


# The work, its data, rparity's way, the other's name and way, and the goal.
CASES = [
    *(
        (
            f"`{name}` and `avg_slopes`, {rows:,} rows",
            _rows(rows),
            lambda d, name=name: rp.avg_slopes(fitted(name, d)),
            *(BARE, f"marginaleffects::avg_slopes({_in_r(name)})", 0.1),
        )
        for name, rows in (("glm", 200), ("glm", 20_000), ("clm", 20_000))
    ),
    (
        "a logit and its average slopes, 20,000 rows",
        lambda seed: with_categories(sample([3, seed], 20_000)),
        lambda d: rp.avg_slopes(rp.glm(f"event ~ {PLAIN}", d, family="binomial")),
        *("statsmodels", _margins, 2),
    ),
    (
        "`plot_predictions` of a Cox model with splines, 500 rows",
        _rows(500),
        _plot_of_cox,
        *("its own fit", lambda d: rp.coxph(SPLINES, d[::-1]).coefficients(), 20),
    ),
    (
        "`polr` and its `anova`, 20,000 rows",
        _rows(20_000),
        lambda d: rp.anova(fitted("polr", d)),
        *(BARE, f"car::Anova({_in_r('polr')})", 1.2),
    ),
    (
        "`clmm`, 5,000 rows",
        _rows(5000),
        lambda d: fitted("clmm", d).coefficients(),
        *(BARE, f"summary({_in_r('clmm')})", 1.2),
    ),
    (
        "`step` of a Cox model, 40 terms and 1,000 rows",
        _with_forty,
        lambda d: rp.step(rp.coxph(FORTY, d)),
        *(BARE, f"step(survival::coxph(survival::{FORTY}, d), trace = 0)", 1.2),
    ),
    (
        "`gls` of 400 times with a gap",
        _series_with_a_gap,
        lambda d: fitted("gls", d).coefficients(),
        *(BARE, f"summary({_in_r('gls')})", 1.2),
    ),
    (
        "`rq` at three quantiles, 100,000 rows with heavy tails",
        _heavy_tails,
        lambda d: fitted("rq", d).coefficients(),
        "statsmodels",
        lambda d: [smf.quantreg(f"score ~ {TERMS}", d).fit(q).pvalues for q in (0.25, 0.5, 0.75)],
        1.5,
    ),
]


def _race(r, work, data_of, ours, against, theirs, goal):
    def prepare(seed, rows=None):
        r.put("d", frame := data_of(seed).iloc[:rows])
        return frame

    contenders = {OURS: ours, against: theirs if callable(theirs) else lambda _: r(theirs)}
    small = prepare(0, 300)
    for contender in contenders.values():
        contender(small)
    return race(work, contenders, {against: goal}, prepare=prepare, rounds=3, warm_up=False)


def figures():
    plt.switch_backend("agg")
    with BareR() as r:
        for case in CASES:
            yield from _race(r, *case)
