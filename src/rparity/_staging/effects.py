from rparity.analyses.marginal_means import MarginalMeans, MarginalTrends, emmeans, emtrends
from rparity.analyses.mediation import CausalMediation, Mediation, OrdinalMediation, mediate
from rparity.analyses.moderated_mediation import ModeratedMediation, moderated_mediation
from rparity.analyses.moderation import JohnsonNeyman, SimpleSlopes, johnson_neyman, simple_slopes
from rparity.analyses.sensitivity import Sensitivity

__all__ = [
    "CausalMediation",
    "JohnsonNeyman",
    "MarginalMeans",
    "MarginalTrends",
    "Mediation",
    "ModeratedMediation",
    "OrdinalMediation",
    "Sensitivity",
    "SimpleSlopes",
    "emmeans",
    "emtrends",
    "johnson_neyman",
    "mediate",
    "moderated_mediation",
    "simple_slopes",
]

GLOSSARY: dict[str, str] = {
    "effect": "Which path or effect of a mediation the row is",
    "mediator": "The variable that an effect passes through",
    "equation": "Which regression of a mediation: mediator, outcome or total",
    "method": "How the row's interval or test was found",
    "control_value": "The treatment's value that the effects start from",
    "treat_value": "The treatment's value that the effects go to",
    "n_draws": "The resamples or simulations asked for",
    "n_failed": "The resamples in which the model could not be estimated",
    "assumption": "What must hold for the effects to be causal",
    "draw": "The number of a resample, from 1",
    "rho": "The correlation between the errors of the mediator's and the outcome's equations",
    "residual_share": "The product of the shares of unexplained variance that a confounder takes",
    "total_share": "The product of the shares of total variance that a confounder takes",
    "probe": "How a moderator's value was chosen, or its level",
    "moderator_value": "The moderator's value or level",
    "extrapolated": "Whether a predictor or a probe lies outside its range in the fit's rows",
    "contrast": "What is compared with what",
    "predictor_value": "The predictor's value or level",
    "moderator_low": "Where a stretch of the moderator starts",
    "moderator_high": "Where it ends",
    "significant": "Whether the slope's interval excludes zero",
    "sign": "The slope's sign where it is significant, and 0 elsewhere",
    "share": "The share of the fit's rows that the row is about",
    "share_significant": "The share of rows at whose moderator the slope is significant",
    "critical_value": "The ratio of a slope to its standard error at which it is significant",
    "n_boundaries": "The Johnson-Neyman boundaries inside the observed range",
    "level": "The levels or values of the variables in `term`",
    "by": "The group of estimates that the row is in",
    "adjust": "The correction for multiplicity in the p-value",
}
