"""Holds `r_model` to plain R for functions of many packages, and writes the table of what works.

`python tools/any_package.py` installs the packages in a temporary folder, or in RPARITY_PACKAGES,
and rewrites the table in docs/any-package.md. With names of functions, it only prints their rows.
"""

import os
import re
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import rparity as rp
from rparity.script import rcode

PAGE = Path(__file__).parents[1] / "docs/any-package.md"
SUMMARY = "coef(summary(m))"
LIMITS = """
    t <- if (inherits(m, "lme")) intervals(m, 0.9)$fixed[, -2] else
      tryCatch(confint(m, level = 0.9), error = function(e) confint.default(m, level = 0.9))
    if (inherits(m, "glmmTMB")) t <- t[names(fixef(m)$cond), 1:2]
    if (inherits(m, "merMod")) t[names(fixef(m)), ] else t"""
# Without `newdata`, which a method may treat otherwise than the fit's own rows.
OWN_VALUES = """
    t <- tryCatch(predict(m), error = function(e) fitted(m))
    if (is.factor(t)) as.integer(factor(as.character(t))) - 1 else t(as.matrix(t))"""
IN_ORDER = "`predict`"
OF_RMS = "cbind(coef(m), sqrt(diag(vcov(m))))"


class Case(NamedTuple):
    """`arguments` are R text. `table` is plain R for the table of coefficients."""

    function: str
    formula: str
    data: str
    number: str
    factor: str
    arguments: dict[str, str] = {}  # noqa: RUF012
    table: str = SUMMARY
    variant: str = ""


LOOMS = ("breaks ~ wool + tension", "datasets::warpbreaks", "", "tension")
TEETH = ("distance ~ age + Sex", "nlme::Orthodont", "age", "Sex")
BIRTHS = ("low ~ lwt + factor(race)", "MASS::birthwt", "lwt", "race")
CHICKS = ("weight ~ Time + Diet", "datasets::ChickWeight", "Time", "Diet")
LUNG = ("Surv(time, status) ~ wt.loss + sex", "survival::lung", "wt.loss", "sex")
HOUSES = ("Sat ~ Infl + Cont", "MASS::housing", "", "Infl", {"weights": "Freq"})
FIRMS = ("plm::Grunfeld", "value", "")
BY_CHICK = {"vcov": "~Chick"}
CASES = [
    Case("AER::tobit", "affairs ~ age + gender", "AER::Affairs", "age", "gender"),
    Case(
        "betareg::betareg",
        "yield ~ temp + batch | temp",
        "betareg::GasolineYield",
        "temp",
        "batch",
        table="do.call(rbind, coef(summary(m)))",
    ),
    Case(
        "estimatr::iv_robust",
        "Temp ~ Ozone | Wind",
        "datasets::airquality",
        "Ozone",
        "",
        table="coef(summary(m))[, 1:4]",
    ),
    Case(
        "estimatr::lm_robust", *CHICKS, {"clusters": "as.integer(Chick)"}, "coef(summary(m))[, 1:4]"
    ),
    Case(
        "fixest::feglm",
        "low ~ lwt + smoke | race",
        "MASS::birthwt",
        "lwt",
        "smoke",
        {"family": "binomial"},
        "coeftable(m)",
    ),
    Case(
        "fixest::feols", "weight ~ Time + Time:Diet | Chick", *CHICKS[1:], BY_CHICK, "coeftable(m)"
    ),
    Case("fixest::fepois", *CHICKS, BY_CHICK, "coeftable(m)"),
    Case("flexsurv::flexsurvreg", *LUNG, {"dist": '"weibull"'}, 'm$res[, c("est", "se")]'),
    Case(
        "glmmTMB::glmmTMB",
        "distance ~ age + Sex + (1 | Subject)",
        *TEETH[1:],
        table=f"{SUMMARY}$cond",
    ),
    Case("ivreg::ivreg", "Q ~ P + D | D + F + A", "ivreg::Kmenta", "D", ""),
    Case("lmerTest::lmer", "distance ~ age + Sex + (1 | Subject)", *TEETH[1:]),
    Case("MASS::polr", *HOUSES[:4], {"weights": "Freq", "Hess": "TRUE"}, f"{SUMMARY}[, 1:2]"),
    Case("mgcv::gam", "weight ~ s(Time, k = 5) + Diet", *CHICKS[1:], {}, "summary(m)$p.table"),
    Case("nlme::gls", *TEETH, {"correlation": "corAR1(form = ~1 | Subject)"}),
    Case("nlme::lme", *TEETH, {"random": "~1 | Subject"}),
    Case("nnet::multinom", *HOUSES, "cbind(c(t(coef(m))), c(t(summary(m)$standard.errors)))"),
    Case("plm::pgmm", "emp ~ lag(emp, 1) + wage | lag(emp, 2:99)", "plm::EmplUK", "wage", ""),
    *(
        Case("plm::plm", f"inv ~ value + {term}", *FIRMS, {"model": f'"{model}"'}, variant=variant)
        for model, term, variant in [
            ("fd", "capital", ", first differences"),
            ("pooling", "lag(capital, 1)", ", with a lag"),
            ("random", "capital", ", random effects"),
            ("within", "capital", ", within"),
        ]
    ),
    Case(
        "pscl::hurdle",
        "art ~ fem + ment",
        "pscl::bioChemists",
        "ment",
        "fem",
        {},
        "do.call(rbind, coef(summary(m)))",
    ),
    Case("rms::cph", *LUNG, table=OF_RMS),
    Case("rms::lrm", "low ~ lwt + smoke", "MASS::birthwt", "lwt", "smoke", table=OF_RMS),
    Case("rms::ols", *CHICKS, table="coef(summary.lm(m))"),
    Case("robustbase::glmrob", *LOOMS, {"family": "poisson"}),
    Case("robustlmm::rlmer", "distance ~ age + Sex + (1 | Subject)", *TEETH[1:]),
    Case("stats::glm", *BIRTHS, {"family": "binomial"}),
    Case(
        "stats::nls",
        "rate ~ Vm * conc / (K + conc)",
        "datasets::Puromycin",
        "conc",
        "",
        {"start": "list(Vm = 200, K = 0.1)"},
    ),
    Case("survival::coxph", *LUNG, {"cluster": "age"}, f"{SUMMARY}[, c(1, 4, 6)]"),
    Case("truncreg::truncreg", *CHICKS, {"point": "30"}),
    Case("VGAM::vglm", *HOUSES[:4], {"weights": "Freq", "family": "cumulative(parallel = TRUE)"}),
]


def questions(case: Case) -> dict[str, tuple[Callable[[Any], Any], str]]:
    """By heading, what rparity is asked, and plain R for the same numbers."""
    number, factor = case.number or case.factor, case.factor or case.number
    errors = ["estimate", "std_error"]

    def coefficients(fit: Any) -> Any:
        with_p = "[, 1:2]" not in case.table and not case.table.startswith(("cbind", "m$"))
        return fit.coefficients()[errors + ["p_value"] * with_p]

    def predicted(fit: Any) -> Any:
        found = fit.predict()["estimate"]
        return found if found.dtype == float else pd.factorize(found, sort=True)[0]

    return {
        "coefficients": (coefficients, f"t <- {case.table}; t[, unique(c(1, 2, ncol(t)))]"),
        "intervals": (
            lambda fit: fit.coefficients(level=0.9)[["conf_low", "conf_high"]],
            LIMITS,
        ),
        "log-likelihood": (lambda fit: fit.glance().filter(["log_lik"]), "c(logLik(m))"),
        "`vcov`": (lambda fit: fit.vcov(), "t <- vcov(m); if (is.list(t)) t$cond else t"),
        "hypotheses": (
            lambda fit: rp.linear_hypothesis(fit, f"{fit.vcov().index[1]} = 0")[errors],
            "t <- " + case.table + "; t[2, 1:2]",
        ),
        IN_ORDER: (predicted, OWN_VALUES),
        "`anova`": (lambda fit: rp.anova(fit)["p_value"], "t <- car::Anova(m); t[[ncol(t)]]"),
        "`emmeans`": (
            lambda fit: rp.emmeans(fit, factor).means()[errors],
            "g <- emmeans::ref_grid(m, data = complete); "
            f't <- summary(emmeans::emmeans(g, c("{factor}", g@roles$multresp))); '
            't[which(names(t) == "SE") - 1:0]',
        ),
        "`avg_slopes`": (
            lambda fit: rp.avg_slopes(fit, number)[[*errors, "p_value"]],
            f't <- marginaleffects::avg_slopes(m, variables = "{number}"); '
            "c(t$estimate, t$std.error, t$p.value)",
        ),
    }


def numbers(values: Any, heading: str) -> Any:
    flat = pd.DataFrame(values).select_dtypes("number").to_numpy(float).ravel()
    known = flat[~np.isnan(flat)]
    return known if heading == IN_ORDER else np.sort(known)


def plain_r(case: Case, data: pd.DataFrame) -> dict[str, pd.DataFrame]:
    arguments = "".join(f", {name} = {text}" for name, text in case.arguments.items())
    asked = (
        f"{rcode.name(name)} = numbers({{{plain}}})" for name, (_, plain) in questions(case).items()
    )
    code = f"""
        library({case.function.partition(":")[0]})
        m <- {case.function}({case.formula}, data = d{arguments})
        complete <- d[complete.cases(d[names(d) %in% all.vars(quote({case.formula})[[3]])]), ]
        numbers <- function(x) {{
          found <- tryCatch(as.numeric(as.matrix(x)), error = function(e) NULL)
          c(found, NA_real_)
        }}
        list({", ".join(asked)})"""
    return rp.evaluate_r(code, {"d": data})


def verdict(heading: str, ask: Callable[[Any], Any], fit: Any, plain: pd.DataFrame) -> str:
    expected = numbers(plain, heading)
    try:
        found = numbers(ask(fit), heading)
    except rp.InputError as error:
        print(f"    {error}"[:300], file=sys.stderr)
        found = np.array([])
    if not len(found):
        return "not here" if len(expected) else "no"
    if len(found) == len(expected) and np.allclose(found, expected, rtol=1e-6, atol=1e-12):
        return "yes"
    is_part = len(expected) and np.isclose(found[:, None], expected, rtol=1e-6).any(axis=1).all()
    if not (is_part := is_part and heading != IN_ORDER):
        print(f"    {found[:6]} against {expected[:6]}", file=sys.stderr)
    return "in part" if is_part else "DIFFERS"


def row(case: Case) -> list[str]:
    package, asked = case.function.partition(":")[0], questions(case)
    try:
        rp.install(package)
    except rp.SetupError as error:
        print(f"    {error}", file=sys.stderr)
        return [f"`{case.function}`", "cannot be installed", *[""] * len(asked)]
    data = rp.datasets.load(case.data)
    arguments = {name: rp.r(text) for name, text in case.arguments.items()}
    fit, plain = rp.r_model(case.function, case.formula, data, **arguments), plain_r(case, data)
    version = rp.evaluate_r(f'packageDescription("{package}")$Version')["result"]["estimate"][0]
    cells = [verdict(name, ask, fit, plain[name]) for name, (ask, _) in asked.items()]
    with tempfile.TemporaryDirectory() as folder:
        rp.report({"fit": fit, "table": rp.model_table(fit)}, Path(folder, "page.html"))
    assert fit.summary()
    return [f"`{case.function}`{case.variant}", version, *cells]


def line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |\n"


def main(names: list[str]) -> None:
    warnings.simplefilter("ignore", rp.RWarning)
    headings = ["function", "version", *questions(CASES[0])]
    table = line(headings) + line(["---"] * len(headings))
    for case in (case for case in CASES if not names or case.function in names):
        table += (own := line(row(case)))
        print(own, end="", flush=True)
    if "DIFFERS" in table:
        sys.exit("Some numbers differ from plain R's.")
    if not names:
        text = PAGE.read_text("utf-8")
        PAGE.write_text(re.sub(r"(?m)^\| function \| version .*\n(\|.*\n)*", table, text), "utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as packages:
        os.environ.setdefault("RPARITY_PACKAGES", packages)
        main(sys.argv[1:])
