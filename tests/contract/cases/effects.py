from support import data

import rparity as rp


def _mediations():
    cars, air = data("mtcars"), data("airquality")
    linear = rp.mediate(cars, "am", "wt", "mpg", ["log(hp)"], sims=40)
    binary = rp.mediate(air, "Wind", "Temp", "I(Ozone > 50)", family="binomial", sims=20)
    return [
        linear,
        linear.sensitivity(rho_by=0.4),
        rp.mediate(
            data("iris"), "Species", ["Petal.Length", "Petal.Width"], "Sepal.Length", sims=9
        ),
        binary,
        binary.sensitivity(sims=20),
        rp.mediate(cars, "qsec", "drat", "gear", family="ordinal", sims=5),
    ]


def _interacting():
    cars = data("mtcars")
    return [rp.lm("mpg ~ wt * hp", cars), rp.rq("mpg ~ wt * hp", cars, tau=[0.4, 0.6])]


def _counts():
    return rp.glm("breaks ~ wool * tension", data("warpbreaks"), family="poisson")


def _logistic():
    return rp.glm("low ~ smoke + lwt + factor(race)", data("MASS::birthwt"), family="binomial")


ANALYSES = {
    "simple_slopes": lambda: [rp.simple_slopes(fit, "wt", "hp") for fit in _interacting()],
    "johnson_neyman": lambda: [rp.johnson_neyman(fit, "wt", "hp") for fit in _interacting()],
    "emmeans": lambda: rp.emmeans(_counts(), "tension", by="wool", scale="response"),
    "emtrends": lambda: [
        rp.emtrends(fit, "wt", "hp", at={"hp": [100, 200]}) for fit in _interacting()
    ],
    "subgroups": lambda: rp.subgroups(_logistic(), "smoke", ["race", "ftv"], overall=True),
    "univariable": lambda: rp.univariable(_logistic()),
    "cronbach_alpha": lambda: rp.cronbach_alpha(data("attitude"), reverse="critical"),
    "avg_slopes": lambda: [rp.avg_slopes(fit, "wt") for fit in _interacting()],
    "avg_comparisons": lambda: rp.avg_comparisons(_counts(), "wool", by="tension"),
    "avg_predictions": lambda: rp.avg_predictions(_counts(), "wool", vcov="HC3"),
    "mediate": _mediations,
    "moderated_mediation": lambda: [
        rp.moderated_mediation(data("mtcars"), "hp", "wt", "mpg", moderator, sims=40)
        for moderator in ("qsec", "factor(am)")
    ],
}
