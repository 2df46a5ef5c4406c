"""A correct program passes, or fails with its convention named; `allow` accepts just that."""

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from support import ROOT, data, quietly

import rparity as rp
from rparity.parity.compare import causes, student

FORMULA = "mpg ~ wt + hp"
LOG = sm.families.links.Log()


@pytest.fixture(scope="module")
def cars():
    return data("mtcars")


def names(verdict):
    return [text.partition(":")[0] for text in verdict.causes]


def test_students_t_is_rs():
    grid = rp.evaluate_r(
        """d <- expand.grid(t = c(0, 1e-4, 0.7, 1.8, 6, 30), df = c(1, 2.5, 29, 5e3, 1e6, Inf))
        transform(d, p = 2 * pt(-t, df), q = qt(0.95, df))"""
    )["result"]
    t, df = grid["t"].to_numpy(), grid["df"].to_numpy()
    np.testing.assert_allclose(student.p_values(t, df), grid["p"], 5e-9)
    np.testing.assert_allclose(student.critical_values(0.9, df), grid["q"], 5e-9)


@pytest.mark.parametrize("weights", [None, "carb"])
@pytest.mark.parametrize(
    ("options", "family"),
    [
        ({}, sm.families.Gaussian()),
        ({"link": "log"}, sm.families.Gaussian(LOG)),
        ({"family": "Gamma", "link": "log"}, sm.families.Gamma(LOG)),
        ({"family": "inverse.gaussian", "link": "log"}, sm.families.InverseGaussian(LOG)),
    ],
)
def test_a_glm_with_a_dispersion_passes_with_the_use_t_that_it_is_told(
    options, family, weights, cars
):
    reference = rp.record(rp.glm(FORMULA, cars, weights=weights, **options))
    model = smf.glm(FORMULA, cars, family=family, var_weights=weights and cars[weights])
    (cause,) = rp.compare(reference, model.fit()).causes
    assert "use_t=True" in cause
    verdict = rp.compare(reference, model.fit(use_t=True))
    assert verdict and "allowing 't limits'" in repr(verdict)
    assert "log_lik" in set(verdict.table["quantity"])


def test_what_a_fit_says_of_itself_is_judged(cars):
    class Shifted(sm.OLS):
        def loglike(self, *arguments):
            return super().loglike(*arguments) + 5

    verdict = rp.compare(rp.lm(FORMULA, cars), Shifted.from_formula(FORMULA, cars).fit())
    assert not verdict and "'log_lik'" in verdict.causes[0]
    assert rp.compare(rp.lm("mpg ~ 0 + factor(cyl)", cars), smf.ols("mpg ~ 0 + C(cyl)", cars).fit())


def conventions(cars):
    fit, ols = rp.lm(FORMULA, cars), smf.ols(FORMULA, cars)
    yield fit.coefficients(vcov="HC3"), ols.fit(cov_type="HC3"), ["z for t"]
    yield fit.coefficients(vcov="HC3"), ols.fit(cov_type="HC1"), ["Another HC type", "z for t"]
    lagged = ols.fit(cov_type="HAC", cov_kwds={"maxlags": 2, "use_correction": True}, use_t=True)
    yield fit.coefficients(vcov="newey_west", lag=2), lagged, ["Prewhitening", "Constant ratio"]
    clusters = {"groups": cars["carb"], "use_correction": False}
    plain = ols.fit(cov_type="cluster", cov_kwds=clusters, use_t=True)
    yield fit.coefficients(cluster="carb"), plain, ["Constant ratio"]
    subtracted = fit.coefficients().eval("p_value = 2 - 2 * (1 - p_value / 2)")
    yield fit, subtracted, ["Tiny p-values by subtraction"]
    yield fit, fit.coefficients(level=0.9), ["Another level"]
    yield (
        fit,
        fit.coefficients().eval("conf_low = estimate - 1.96 * std_error").iloc[:, :-1],
        ["Rounded critical value"],
    )
    yield rp.rlm(FORMULA, cars), smf.rlm(FORMULA, cars).fit(), ["Huber's own constants"]
    aliased = "mpg ~ wt + I(2 * wt) + hp"
    yield rp.lm(aliased, cars), smf.ols(aliased, cars).fit(), ["Aliased terms shared out"]
    zeros = rp.lm(aliased, cars).coefficients().fillna({"estimate": 0})
    yield rp.lm(aliased, cars), zeros, ["Zero for an aliased term"]
    crossed = smf.ols("mpg ~ C(cyl) * C(am)", cars).fit()
    for ours, theirs in ((2, 1), (2, 3), (3, 2), (3, 3)):
        table = rp.anova(rp.lm("mpg ~ factor(cyl) * factor(am)", cars), type=ours)
        yield table, sm.stats.anova_lm(crossed, typ=theirs), ["Another ANOVA type"]
    logit = rp.glm("am ~ wt", cars, family="binomial")
    profile = (logit.coefficients(interval="profile", level=level) for level in (0.95, 0.9))
    yield *profile, ["Another level"]
    articles = data("pscl::bioChemists")
    free = smf.negativebinomial("art ~ kid5 + phd", articles).fit(disp=0, method="newton")
    yield (
        rp.glm_nb("art ~ kid5 + phd", articles),
        free,
        ["Errors with theta free", "alpha for 1/theta"],
    )


@pytest.mark.filterwarnings("ignore")
def test_each_convention_is_named_and_can_be_allowed(cars):
    for ours, theirs, wanted in conventions(cars):
        reference = rp.record(ours)
        verdict = rp.compare(reference, theirs)
        assert names(verdict) == wanted
        assert not rp.compare(reference, theirs, allow=wanted[1:])
        for allow in (wanted, verdict.causes):
            allowed = rp.compare(reference, theirs, allow=allow)
            assert allowed and allowed.allowed[: len(wanted)] == wanted, allowed
            assert wanted[0] in repr(allowed).splitlines()[0]


@pytest.mark.filterwarnings("ignore:At tau")
@pytest.mark.parametrize("tau", [0.5, 0.25])
def test_quantreg_needs_its_kernel_and_a_tolerance(tau, cars):
    fit, theirs = rp.rq(FORMULA, cars, tau=tau), smf.quantreg(FORMULA, cars).fit(tau)
    assert names(rp.compare(fit, theirs))[0] == "Kernel errors"
    assert not rp.compare(fit, theirs, tolerance=1e-4)
    assert rp.compare(fit, theirs, tolerance=1e-4, allow="kernel_errors")


def test_mixedlm_frees_the_variances():
    sleep = data("lme4::sleepstudy").iloc[lambda rows: np.arange(len(rows)) % 7 > 1]
    fit = rp.lmer("Reaction ~ Days + (1 | Subject)", sleep)
    theirs = smf.mixedlm("Reaction ~ Days", sleep, groups="Subject").fit(gtol=1e-10)
    assert names(rp.compare(fit, theirs)) == ["z for t", "Errors with the variances free"]


@pytest.mark.parametrize("column", ["estimate", "std_error", "statistic", "p_value", "conf_high"])
def test_allow_hides_no_other_difference(column, cars):
    robust = rp.lm(FORMULA, cars).coefficients(vcov="HC3")
    normal = rp.lm(FORMULA, cars).coefficients(vcov="HC3", df=np.inf).drop(columns="df")
    assert rp.compare(robust, normal, allow="z for t")
    normal.loc[2, column] *= 1 + 1e-5
    assert not rp.compare(robust, normal, allow="z for t")


def test_allow_does_not_vouch_for_numbers_that_r_lacks():
    warps = data("warpbreaks")
    fit, theirs = (
        rp.lm("breaks ~ tension", warps),
        smf.ols("breaks ~ tension", warps.astype({"tension": str})).fit(),
    )
    assert rp.compare(fit, theirs.params, allow="another reference level")
    assert (
        "does not have 'std_error'"
        in rp.compare(fit, theirs, allow="another reference level").causes[0]
    )


def test_a_mistake_cannot_be_allowed(cars):
    fit = rp.lm(FORMULA, cars)
    for allow, message in (("Swapped rows", "is no convention"), ("z for tt", "mean 'z for t'")):
        with pytest.raises(rp.InputError, match=message):
            rp.compare(fit, fit, allow=[allow])
    doubled = fit.coefficients().eval("std_error = 2 * std_error")[["term", "std_error"]]
    assert "times 2." in rp.compare(fit, doubled, allow="constant ratio").causes[0]


def test_rs_own_wrong_answer_is_named():
    births = data("MASS::birthwt").assign(grade=lambda rows: rows["ftv"].clip(upper=2))
    with quietly():
        right, raw = (
            rp.multinom("grade ~ I(1000 * bwt) + age", births, repair=r) for r in (True, False)
        )
        assert names(rp.compare(right, raw.coefficients())) == ["R's unrepaired answer"]


def test_small_differences_are_not_blamed_on_an_optimizer(cars):
    """One table cannot tell an early stop from a slightly different model."""
    x = cars[["wt", "hp"]] - cars[["wt", "hp"]].mean()
    z, y = x / x.std(ddof=1), cars["mpg"]
    slopes = np.linalg.solve(z.T @ z / 32 + np.eye(2) / y.std(ddof=0), z.T @ y / 32) / x.std(ddof=1)
    with quietly():
        ridge = rp.glmnet(FORMULA, cars, alpha=0, penalty=1.0)
    found = rp.compare(ridge, [y.mean() - slopes @ cars[["wt", "hp"]].mean(), *slopes])
    assert found.causes == ["No known cause fits the differences in 'estimate'."]


def test_the_docs_list_every_cause_under_its_kind():
    page = (ROOT / "docs/comparing.md").read_text("utf-8")
    parts = page.partition("### Conventions")[2].partition("\n## ")[0].split("\n### ")
    kinds = dict(zip(("convention", "choice", "mistake"), parts, strict=True))
    assert [name for name, kind in causes.KINDS.items() if name not in kinds[kind]] == []
