"""The names of distributions in a model's title, where R's own are a shorthand."""

_NAMES = {
    "gaussian": "Gaussian",
    "poisson": "Poisson",
    "quasipoisson": "quasi-Poisson",
    "quasibinomial": "quasi-binomial",
    "quasi": "quasi-likelihood",
    "Gamma": "gamma",
    "inverse.gaussian": "inverse Gaussian",
    "negbin": "negative binomial",
    "nbinom2": "negative binomial",
    "nbinom1": "negative binomial with linear variance",
    "tweedie": "Tweedie",
    "weibull": "Weibull",
    "lognormal": "log-normal",
    "loglogistic": "log-logistic",
}


def proper_name(distribution: str) -> str:
    return _NAMES.get(distribution, distribution)
