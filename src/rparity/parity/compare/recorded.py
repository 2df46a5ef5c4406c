"""The causes that need R's answer to another question, which the reference carries."""

from dataclasses import replace
from functools import partial

import numpy as np

from rparity.parity.compare import student
from rparity.parity.compare.causes import cause
from rparity.parity.compare.guess import Evidence, Explained, Guess, Hypothesis

_LAMBDA = (
    "{}. glmnet penalizes z-scores of the predictors (with n for n - 1), averages the loss, and "
    "divides the ridge's part of a Gaussian penalty by the outcome's SD. To match it, fit the "
    "output of StandardScaler and transform the coefficients back, with Lasso(alpha=lambda), "
    "Ridge(alpha=n * lambda / sd(y)) or LogisticRegression(C=1 / (n * lambda))."
)
_PENALTIES = {
    "raw_columns": "the candidate puts the same lambda on the predictors in their own units",
    "summed_loss": "the candidate adds the same penalty to the summed loss, on raw predictors",
    "unscaled_outcome": "the candidate scales the predictors, but not the outcome",
    "z_scores": "the candidate's coefficients are those of z-scores of the predictors",
}

# By the name of an alternative: its cause, and the words for it.
_WORDS = {
    "complete_rows": (
        "Different rows",
        "the estimates are R's on the rows that are complete in every column, as after dropna(). R "
        "looks only at the formula's variables: pass those as subset=.",
    ),
    "probit": (
        "Probit for logit",
        "the numbers are R's under the probit link. statsmodels' OrderedModel is probit by "
        'default: pass distr="logit"; for a binary outcome use Logit.',
    ),
    "logit": (
        "Logit for probit",
        'the numbers are R\'s under the logit link. Use Probit, or distr="probit" in OrderedModel.',
    ),
    "censored_zeros": (
        "The hurdle's censored zero part",
        "the candidate's is a censored Poisson, as in statsmodels' HurdleCountModel, and R's a "
        "logit. statsmodels has no setting for it: fit Logit to y > 0 and a truncated model to the "
        'rest, or give R zero_dist="poisson".',
    ),
    "theta_one": (
        "theta is fixed at 1",
        "that is the default of statsmodels' NegativeBinomial family, where R estimates it. Pass "
        "NegativeBinomial(alpha=1 / theta).",
    ),
    "default_penalty": (
        "scikit-learn's default penalty",
        "the estimates are those of a ridge at C=1 or alpha=1, where R has no penalty. Pass "
        'C=numpy.inf (alpha=0 to a regressor), solver="newton-cholesky" and tol=1e-12.',
    ),
    **{
        name: ("glmnet's lambda scale", _LAMBDA.format(words)) for name, words in _PENALTIES.items()
    },
    "theta_free": (
        "Errors with theta free",
        "the negative binomial's standard errors come from the observed information of all "
        "parameters; R's glm.nb holds theta fixed at its estimate. For R's, use GLM with "
        "family=NegativeBinomial(alpha=1 / theta), and fit(tol=1e-14).",
    ),
    "observed_information": (
        "Observed for expected information",
        "the standard errors come from the observed information, and R's from the expected one. "
        "statsmodels' GLM gives R's.",
    ),
    "separate_parts": (
        "Errors of each part alone",
        "the standard errors leave out the covariance between the count part and the zero part, as "
        "the Hessian of statsmodels' ZeroInflatedPoisson does. It has no setting for it: invert "
        "minus statsmodels.tools.numdiff.approx_hess(params, model.loglike).",
    ),
    "variances_free": (
        "Errors with the variances free",
        "the standard errors come from the information of all parameters, as in statsmodels' "
        "MixedLM, which has no setting for it. lme4 holds the variances at their estimates.",
    ),
    "by_ml": (
        "ML for REML",
        "the numbers are R's by maximum likelihood, whose variances and standard errors are "
        "smaller. Pass reml=True to MixedLM's fit(), or give R reml=False.",
    ),
    "by_reml": (
        "REML for ML",
        "the numbers are R's by REML. Pass reml=False to MixedLM's fit(), or give R reml=True.",
    ),
    "breslow": (
        "Breslow ties",
        "the numbers are R's with Breslow's handling of tied times, the default of statsmodels' "
        'PHReg, SAS and Stata. Pass ties="efron", or give R ties="breslow".',
    ),
    "efron": (
        "Efron ties",
        "the numbers are R's with Efron's handling of tied times. Give both the same `ties`.",
    ),
    "other_status": (
        "Censoring for the event",
        "the numbers are R's with the two swapped, and Breslow's ties. PHReg takes a status of 1 "
        "for the event, so give it 0 and 1 in place of 1 and 2.",
    ),
    "profile": (
        "Profile for Wald",
        "the candidate has profile-likelihood confidence intervals, as R's confint() gives, and "
        'the reference has Wald intervals. Ask it for coefficients(interval="profile").',
    ),
    "no_weights": ("Weights dropped", "the numbers are R's with every weight 1."),
    "no_offset": ("Offset dropped", "the numbers are R's without the offset."),
    "least_norm": (
        "Aliased terms shared out",
        "the candidate has the minimum-norm solution, as from a pseudo-inverse, where R drops the "
        "last of the collinear predictors. The fitted values are the same.",
    ),
    **{
        kind: (
            "Another HC type",
            f"the standard errors are R's {kind}, of independent rows. Give both the same: `vcov` "
            "and `cluster` here, `cov_type` in statsmodels.",
        )
        for kind in ("HC0", "HC1", "HC2", "HC3")
    },
    "model_errors": (
        "Another kind of error",
        "the standard errors are model-based, where the reference has robust (sandwich) ones.",
    ),
    **{
        kind: ("Another kind of error", f'the standard errors are R\'s with se="{kind}".')
        for kind in ("iid", "nid", "ker")
    },
    "not_prewhitened": (
        "Prewhitening",
        "the Newey-West standard errors are not prewhitened, as in statsmodels and Stata; R "
        "prewhitens. Give R prewhite=False.",
    ),
    "prewhitened": (
        "Prewhitening",
        "the Newey-West standard errors are prewhitened, as by R's default.",
    ),
    "huber_constants": (
        "Huber's own constants",
        "the numbers are R's with the exact quartile for 0.6745 in the scale, and n for n - 1 in "
        "the correction of the standard errors, as in statsmodels' RLM, which has no such setting.",
    ),
    **{
        f"type_{at}": (
            "Another ANOVA type",
            f"the tests are R's of type {'I' * at}. Give both the same: `type` here, `typ` in "
            "statsmodels.",
        )
        for at in (1, 2, 3)
    },
    "type_3_as_coded": (
        "Another ANOVA type",
        "the tests are of type III under the fit's own contrasts, which tests each main effect at "
        "a reference level. Use contrasts that sum to zero: C(g, Sum) in statsmodels.",
    ),
    **{
        f"level_{percent}": ("Another level", f"the confidence intervals are R's at {percent}%.")
        for percent in (90, 95, 99)
    },
    "other_likelihood": (
        "Another likelihood",
        "the candidate's uses Pearson's dispersion and inverse-variance weights, as statsmodels' "
        "GLM does. R's uses the deviance over n, and takes a binomial's weights as trials.",
    ),
    "unrepaired": (
        "R's unrepaired answer",
        "the numbers are those of R's default call, which goes wrong here. The reference's "
        "warnings say how.",
    ),
}


def _alternative(name: str, guess: Guess, seen: Evidence) -> Explained | None:
    carried = seen.table.alternatives[name].items()
    columns = {n: np.where(guess.foreign, np.nan, own[guess.origin]) for n, own in carried}
    refitted = "estimate" in columns
    changed = (guess.knowing_only("estimate") if refitted else guess).showing(columns)
    if name.startswith("type_") and "term" in seen.given.keys:
        changed = _with_their_intercept(changed, seen)
    if name == "other_likelihood":
        changed = replace(changed, leeway=_through_the_dispersion(seen))
    rough = seen.given.lenient and name in ("default_penalty", *_PENALTIES)
    return Explained(changed, cause(*_WORDS[name]), rough, refitted)


def _through_the_dispersion(seen: Evidence) -> dict[str, float]:
    """R's likelihood is flat at its optimum. One at Pearson's dispersion moves as that does."""
    share = seen.table.tolerance["dispersion"][0] / seen.start.numbers["dispersion"][0]
    deviance = float(share * seen.counts().get("n", 0))
    return {"log_lik": deviance / 2, "aic": deviance, "bic": deviance}


def _with_their_intercept(guess: Guess, seen: Evidence) -> Guess:
    """Only type III tests it."""
    other = guess.with_row({"term": "(Intercept)"})
    return other if len(seen.rows(other).extra) < len(seen.rows(guess).extra) else guess


def _kernel_errors(guess: Guess, seen: Evidence) -> Explained | None:
    """A row on the line counts as above or below it, as the candidate's last digits fall."""
    if "std_error" not in seen.given.numbers or guess.keys != seen.start.keys:
        return None
    least, most = (seen.table.alternatives[f"kernel_{end}"]["std_error"] for end in ("low", "high"))
    errors = np.clip(seen.theirs(guess, "std_error")[0], least, most)
    changed = guess.having(std_error=errors, statistic=guess.numbers["estimate"] / errors)
    df = seen.residual_df()
    changed = changed.tested_on(df).with_margin(student.critical_values(seen.level, df))
    words = (
        "the standard errors take one density for all rows, by Epanechnikov's kernel, as "
        "statsmodels' QuantReg does. quantreg has no such option."
    )
    return Explained(changed, cause("Kernel errors", words))


def hypotheses(seen: Evidence) -> list[Hypothesis]:
    carried = seen.table.alternatives
    found: list[Hypothesis] = [partial(_alternative, name) for name in _WORDS if name in carried]
    return found + [_kernel_errors] * ({"kernel_low", "kernel_high"} <= carried.keys())
