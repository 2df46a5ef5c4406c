"""statsmodels' nearest equivalents of the models and follow-ups in workloads.py."""

import statsmodels.api as sm
import statsmodels.formula.api as smf
from patsy import dmatrices
from statsmodels.discrete.truncated_model import HurdleCountModel
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.stats import diagnostic
from workloads import TERMS


def with_categories(frame):
    """statsmodels' formulas read text a cell at a time, which would be most of its time."""
    return frame.astype({"region": "category", "sex": "category"})


def _two_parts(kind):
    def fit(frame):
        y, x = dmatrices(f"visits ~ {TERMS}", frame, return_type="dataframe")
        more = {"exog_infl": x} if kind is sm.ZeroInflatedPoisson else {}
        return kind(y, x, **more).fit(maxiter=500, disp=False)

    return fit


def _ordered(frame):
    model = OrderedModel.from_formula(f"grade ~ {TERMS}", frame, distr="logit")
    return model.fit(method="bfgs", maxiter=500, disp=False)


def _multinomial(frame):
    return smf.mnlogit(f"grade ~ {TERMS}", frame.astype({"grade": int})).fit(disp=False)


def _quartiles(frame):
    return [smf.quantreg(f"score ~ {TERMS}", frame).fit(tau) for tau in (0.25, 0.5, 0.75)][1]


def _gee(frame):
    own = {"family": sm.families.Binomial(), "cov_struct": sm.cov_struct.Exchangeable()}
    return smf.gee(f"event ~ {TERMS}", "clinic", frame, **own).fit()


PEER_FITS = {
    "lm": lambda d: smf.ols(f"score ~ {TERMS}", d).fit(),
    "glm": lambda d: smf.glm(f"event ~ {TERMS}", d, family=sm.families.Binomial()).fit(),
    "glm_nb": lambda d: smf.negativebinomial(f"visits ~ {TERMS}", d).fit(maxiter=500, disp=False),
    "polr": _ordered,
    "clm": _ordered,
    "multinom": _multinomial,
    "zeroinfl": _two_parts(sm.ZeroInflatedPoisson),
    "hurdle": _two_parts(HurdleCountModel),
    "rlm": lambda d: smf.rlm(f"score ~ {TERMS}", d).fit(),
    "rq": _quartiles,
    "geeglm": _gee,
    "lmer": lambda d: smf.mixedlm(f"score ~ {TERMS}", d, groups="clinic").fit(),
    "coxph": lambda d: smf.phreg(f"days ~ {TERMS}", d, status=d["died"], ties="efron").fit(),
}


def _slopes(fit):
    return fit.get_margeff(dummy=True).pvalues


def _predictions(fit):
    return fit.get_prediction().summary_frame()


PEER_FOLLOW_UPS = {
    **{(name, "summary"): lambda fit: str(fit.summary()) for name in PEER_FITS},
    **{(name, "avg_slopes"): _slopes for name in ("glm", "glm_nb")},
    **{(name, "predict"): _predictions for name in ("lm", "glm", "glm_nb", "zeroinfl")},
    ("lm", "anova"): lambda fit: sm.stats.anova_lm(fit, typ=2),
    ("lm", "bptest"): lambda fit: diagnostic.het_breuschpagan(fit.resid, fit.model.exog),
    ("lm", "bgtest"): lambda fit: diagnostic.acorr_breusch_godfrey(fit, 1),
    ("lm", "resettest"): diagnostic.linear_reset,
    ("glm", "influence"): lambda fit: fit.get_influence().summary_frame(),
}
