from rparity.analyses.counts import count_fit_test, dispersion_test, excess_zeros
from rparity.analyses.proportional_odds import brant, nominal_test
from rparity.analyses.separation import separation
from rparity.models.firth import FirthFit, firth
from rparity.models.glm_nb import GlmNbFit, glm_nb
from rparity.models.multinom import MultinomFit, multinom
from rparity.models.ordinal import ClmFit, PolrFit, clm, polr
from rparity.models.two_part import HurdleFit, ZeroinflFit, hurdle, zeroinfl

__all__ = [
    "ClmFit",
    "FirthFit",
    "GlmNbFit",
    "HurdleFit",
    "MultinomFit",
    "PolrFit",
    "ZeroinflFit",
    "brant",
    "clm",
    "count_fit_test",
    "dispersion_test",
    "excess_zeros",
    "firth",
    "glm_nb",
    "hurdle",
    "multinom",
    "nominal_test",
    "polr",
    "separation",
    "zeroinfl",
]

GLOSSARY: dict[str, str] = {
    "component": "The part of the model: location or threshold, count or zero",
    "response": "The level, or the count, of the outcome that the row is about",
    "n_cases": "The sum of the case weights",
    "null_log_lik": "The log-likelihood with only the intercepts and offsets, on the same rows",
    "penalized_log_lik": "The log-likelihood plus Firth's penalty",
    "r2_mcfadden": "McFadden's pseudo-R-squared: 1 less the log-likelihood over the null's",
    "adj_r2_mcfadden": "McFadden's, with the log-likelihood less the number of parameters",
    "r2_cox_snell": "Cox and Snell's pseudo-R-squared",
    "r2_nagelkerke": "Cox and Snell's over its greatest possible value",
    "events_per_parameter": "The rarest class, or the sum of the counts, over the number of slopes",
    "theta": "The negative binomial's shape: the variance is mu + mu^2 / theta",
    "theta_std_error": "The standard error of theta",
    "observed_zeros": "The number of zero counts",
    "expected_zeros": "The sum of the fitted probabilities of a zero",
    "aic_gain": "The one-equation model's AIC less this model's",
    "bic_gain": "The one-equation model's BIC less this model's",
    "split": "The threshold at which an ordinal outcome is cut in two",
    "test": "The name of the test",
    "infinite": "Whether the likelihood keeps rising as the estimate grows in size",
    "observed_probability": "The fitted probability of the class that was observed",
}
