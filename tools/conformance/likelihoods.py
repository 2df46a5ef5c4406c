"""A second route to the iterative fits, which shares no code with R.

It is what a careful stranger would write: a likelihood, SciPy's general optimizer on orthogonal
columns, and a Hessian by finite differences. Its distance from R goes into the tolerances.
"""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, optimize, special, stats
from statsmodels.genmod import families
from statsmodels.tools.numdiff import approx_hess

from rparity.suite import Case

CDF = {"logit": special.expit, "logistic": special.expit, "probit": special.ndtr}
CDF["cloglog"] = lambda eta: -np.expm1(-np.exp(eta))
LINKS = {"log": "Log", "probit": "Probit", "cloglog": "CLogLog", "cauchit": "Cauchy"}
FAMILIES = {"inverse.gaussian": "InverseGaussian"}


class Parts:
    def __init__(self, case: Case) -> None:
        self.case, self.options, self.outcome = case, case.options, case.read("outcome")
        self.rows = case.read().iloc[self.outcome["row"] - 1]
        self.x = case.read("matrix").drop(columns="total", errors="ignore").to_numpy(float)
        n = len(self.x)
        self.w = np.asarray(self.outcome.get("weights", np.ones(n)), float)
        self.offset = np.asarray(self.outcome.get("offset", np.zeros(n)), float)
        self.y = np.asarray(self.outcome.get("y", np.zeros(n)), float)
        if "successes" in self.outcome:
            self.w = (self.outcome["successes"] + self.outcome["failures"]).to_numpy(float)
            self.y = self.outcome["successes"].to_numpy() / self.w


def whitening(x: np.ndarray) -> np.ndarray:
    """`x @ whitening(x)` has orthogonal columns of unit size."""
    return linalg.inv(np.linalg.qr(x, "r")) * np.sqrt(len(x))


def maximum(log_lik: Callable[[np.ndarray], float], basis: np.ndarray, start: Any = 0.0) -> Any:
    """The estimates and their covariance. The search is over u, where they are `basis @ u`."""

    def loss(u: np.ndarray) -> float:
        return np.nan_to_num(-log_lik(basis @ u), nan=1e10, posinf=1e10)

    first = (
        linalg.solve(basis, np.broadcast_to(start, len(basis))) if np.any(start) else 0 * basis[0]
    )
    u = optimize.minimize(loss, first, method="BFGS", jac="3-point").x
    return basis @ u, basis @ linalg.inv(approx_hess(u, loss, 1e-3)) @ basis.T


def table(estimate: np.ndarray, covariance: np.ndarray, keep: Any = slice(None)) -> pd.DataFrame:
    return pd.DataFrame({"estimate": estimate, "std_error": np.sqrt(np.diag(covariance))})[keep]


def inverse_of(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    root = whitening(x * np.sqrt(weights)[:, None])
    return root @ root.T / len(x)


def family_of(options: dict[str, Any]) -> Any:
    name = options.get("family", "gaussian").removeprefix("quasi")
    link = [getattr(families.links, LINKS[options["link"]])()] if "link" in options else []
    return getattr(families, FAMILIES.get(name, name.title()))(*link)


def by_deviance(x: np.ndarray, y: np.ndarray, w: np.ndarray, family: Any, offset: Any = 0) -> Any:
    start = np.eye(x.shape[1])[0] * family.link(y.mean())
    estimate, _ = maximum(
        lambda b: -family.deviance(y, family.fitted(x @ b + offset), w) / 2, whitening(x), start
    )
    mu = family.fitted(x @ estimate + offset)
    return estimate, mu, inverse_of(x, w * family.weights(mu))


def glm(p: Parts) -> pd.DataFrame | None:
    if p.case.answer["unjudged"]:
        return None
    family = family_of(p.options)
    estimate, mu, covariance = by_deviance(p.x, p.y, p.w, family, p.offset)
    if p.options.get("family") not in ("binomial", "poisson"):
        covariance *= p.w @ ((p.y - mu) ** 2 / family.variance(mu)) / (len(mu) - len(estimate))
    return table(estimate, covariance)


def count_density(y: Any, mu: np.ndarray, log_theta: np.ndarray) -> np.ndarray:
    if not len(log_theta):
        return special.xlogy(y, mu) - mu - special.gammaln(y + 1)
    theta = np.exp(log_theta[0])
    return stats.nbinom.logpmf(y, theta, theta / (theta + mu))


def glm_nb(p: Parts) -> pd.DataFrame:
    found, _ = maximum(
        lambda b: p.w @ count_density(p.y, np.exp(p.x @ b[:-1] + p.offset), b[-1:]),
        linalg.block_diag(whitening(p.x), 1),
    )
    mu = np.exp(p.x @ found[:-1] + p.offset)
    return table(found[:-1], inverse_of(p.x, p.w * mu / (1 + mu / np.exp(found[-1]))))


def zeroinfl(p: Parts) -> pd.DataFrame:
    z = p.case.read("zero_matrix").to_numpy(float)
    k, n = p.x.shape[1], p.x.shape[1] + z.shape[1]

    def log_lik(b: np.ndarray) -> float:
        mu, chance = np.exp(p.x @ b[:k] + p.offset), special.expit(z @ b[k:n])
        count, zero = (np.exp(count_density(y, mu, b[n:])) for y in (p.y, 0))
        if p.case.model == "hurdle":
            return p.w @ np.log(np.where(p.y > 0, chance * count / (1 - zero), 1 - chance))
        return p.w @ np.log(chance * (p.y == 0) + (1 - chance) * count)

    theta = [1] * ("dist" in p.options)
    basis = linalg.block_diag(whitening(p.x), whitening(z), *theta)
    return table(*maximum(log_lik, basis), slice(n))


def firth(p: Parts) -> pd.DataFrame:
    basis = whitening(p.x)
    q = p.x @ basis

    def log_lik(b: np.ndarray) -> float:
        mu = special.expit(p.x @ b)
        penalty = np.linalg.slogdet(q.T * (p.w * mu * (1 - mu)) @ q)[1] / 2
        return p.w @ special.log_expit((2 * p.y - 1) * (p.x @ b)) + penalty

    estimate, _ = maximum(log_lik, basis)
    variance = special.expit(p.x @ estimate) * special.expit(-p.x @ estimate)
    leverage = p.w * variance * (p.x @ inverse_of(p.x, p.w * variance) * p.x).sum(axis=1)
    return table(estimate, inverse_of(p.x, (p.w + leverage) * variance))


def polr(p: Parts) -> pd.DataFrame:
    cdf = CDF[p.options.get("method", p.options.get("link", "logit"))]
    k, y, spread = p.x.shape[1], p.y.astype(int), int("scale" in p.options)

    def log_lik(b: np.ndarray) -> float:
        cuts, eta = np.r_[-np.inf, b[-3:], np.inf], p.x @ b[:k] + p.offset
        scale = np.exp(spread * b[k] * p.x[:, 0])
        return p.w @ np.log(cdf((cuts[y] - eta) / scale) - cdf((cuts[y - 1] - eta) / scale))

    basis = linalg.block_diag(whitening(p.x - p.x.mean(axis=0)), np.eye(3 + spread))
    basis[-3:, :k] = p.x.mean(axis=0) @ basis[:k, :k]
    return table(*maximum(log_lik, basis, np.r_[np.zeros(k + spread), -1, 0, 1]))


def multinom(p: Parts) -> pd.DataFrame:
    base = p.case.levels["choice"].index(p.options.get("reference", "bus"))

    def log_lik(b: np.ndarray) -> float:
        logs = special.log_softmax(p.x @ np.insert(b.reshape(2, -1), base, 0, axis=0).T, axis=1)
        return p.w @ logs[np.arange(len(logs)), p.y.astype(int)]

    return table(*maximum(log_lik, linalg.block_diag(*[whitening(p.x)] * 2)))


def partial_likelihood(p: Parts) -> Callable[..., float]:
    time, is_event = p.outcome["time"].to_numpy(), p.outcome["status"].to_numpy() > 0
    strata = p.rows["g"].to_numpy() if "strata" in p.case.formula else 0 * time
    x, start = p.x - p.x.mean(axis=0), np.asarray(p.outcome.get("start", 0 * time))
    at, is_alike = time[is_event, None], strata[is_event, None] == strata
    at_risk, tied = is_alike & (start < at) & (at <= time), is_alike & (at == time) & is_event
    gone = np.tril(tied[:, is_event], -1).sum(axis=1) / tied.sum(axis=1)
    counted = at_risk - (p.options.get("ties") != "breslow") * gone[:, None] * tied
    shares = tied / tied.sum(axis=1)[:, None]

    def log_lik(b: np.ndarray, w: np.ndarray = p.w) -> float:
        eta = x @ b + p.offset
        return (w * eta)[is_event].sum() - (shares @ w) @ np.log(counted @ (w * np.exp(eta)))

    return log_lik


def coxph(p: Parts) -> pd.DataFrame | None:
    if p.options.get("ties") == "exact" or "cluster" in p.options:
        return None
    return table(*maximum(partial_likelihood(p), whitening(p.x - p.x.mean(axis=0))))


def clogit(p: Parts) -> pd.DataFrame:
    sets = [np.flatnonzero(p.rows["unit"] == unit) for unit in p.rows["unit"].unique()]
    every = [list(itertools.combinations(rows, int(p.y[rows].sum()))) for rows in sets]
    sums = np.array([p.x[list(rows)].sum(axis=0) for own in every for rows in own])
    owner = np.repeat(np.arange(len(sets)), list(map(len, every)))
    return table(
        *maximum(
            lambda b: p.y @ p.x @ b - np.log(np.bincount(owner, np.exp(sums @ b))).sum(),
            whitening(p.x),
        )
    )


def survreg(p: Parts) -> pd.DataFrame:
    dist, k = p.options.get("dist"), p.x.shape[1]
    errors = {"lognormal": stats.norm, "loglogistic": stats.logistic}.get(dist, stats.gumbel_l)

    def log_lik(b: np.ndarray) -> float:
        z = (np.log(p.outcome["time"].to_numpy()) - p.x @ b[:k]) / np.exp(b[k:].sum())
        return p.w @ np.where(p.outcome["status"], errors.logpdf(z) - b[k:].sum(), errors.logsf(z))

    basis = linalg.block_diag(whitening(p.x), *[1] * (dist != "exponential"))
    return table(*maximum(log_lik, basis))


def rlm(p: Parts) -> pd.DataFrame:
    """The estimating equations, solved by Powell's method."""
    x, y = p.x * np.sqrt(p.w)[:, None], p.y * np.sqrt(p.w)
    basis = whitening(x)

    def equations(u: np.ndarray) -> np.ndarray:
        residuals = y - x @ basis @ u
        z = residuals / (np.median(np.abs(residuals)) / 0.6745)
        bisquare = z * np.maximum(1 - (z / 4.685) ** 2, 0) ** 2
        return (bisquare if "psi" in p.options else z.clip(-1.345, 1.345)) @ x @ basis

    return pd.DataFrame({"estimate": basis @ optimize.root(equations, y @ x @ basis / len(y)).x})


def glmnet(p: Parts) -> pd.DataFrame:
    """Proximal gradient descent, on groups of columns."""
    w, family, alpha = p.w / p.w.sum(), family_of(p.options), p.options.get("alpha", 1)
    centre, penalty = w @ p.x, p.options["penalty"]
    spread = np.sqrt(w @ (p.x - centre) ** 2) if p.options.get("standardize", True) else 1
    x = np.c_[np.ones(len(w)), (p.x - centre) / spread]
    ridge = penalty * (1 - alpha)
    if p.options.get("family", "gaussian") == "gaussian":
        ridge /= np.sqrt(w @ (p.y - w @ p.y) ** 2)
    names = [name[0] if p.case.model == "group_lasso" else name for name in p.case.read("matrix")]
    group, b, step = np.unique(names, return_inverse=True)[1], np.zeros(x.shape[1]), 0.1
    for _ in range(5000):
        b -= step * (w * (family.fitted(x @ b + p.offset) - p.y) @ x + ridge * np.r_[0, b[1:]])
        sizes = np.sqrt(np.bincount(group, b[1:] ** 2) / np.bincount(group))
        b[1:] *= np.fmax(1 - step * penalty * alpha / sizes, 0)[group]
    return pd.DataFrame({"estimate": np.r_[b[0] - b[1:] / spread @ centre, b[1:] / spread]})


def geeglm(p: Parts) -> pd.DataFrame:
    family, kind, unit = family_of(p.options), p.options.get("corstr"), p.rows["unit"].to_numpy()
    visit = p.rows["visit"].to_numpy() if kind == "ar1" else np.arange(len(unit))
    lags, is_alike = np.abs(visit[:, None] - visit), unit[:, None] == unit
    lags = lags if kind == "ar1" else np.sign(lags)
    pairs, b = np.triu(is_alike, 1), np.zeros(p.x.shape[1])
    for _ in range(25):
        mu = family.fitted(p.x @ b)
        r, x = (p.y - mu) / np.sqrt(family.variance(mu)), p.x * np.sqrt(family.weights(mu))[:, None]
        products = np.outer(r, r)[pairs] / np.mean(r**2)
        found = optimize.least_squares(
            lambda a, seen: a ** lags[pairs] - seen, 0.3, args=[products]
        )
        solved = linalg.solve(is_alike * (found.x[0] * bool(kind)) ** lags, x)
        bread = linalg.inv(x.T @ solved)
        b += bread @ solved.T @ r
    return table(b, bread @ solved.T @ (is_alike * np.outer(r, r)) @ solved @ bread)


def svyglm(p: Parts) -> pd.DataFrame:
    estimate, mu, bread = by_deviance(p.x, p.y, p.w / p.w.mean(), family_of(p.options))
    data = p.case.read()
    scores = pd.DataFrame(p.x * (p.w / p.w.mean() * (p.y - mu))[:, None] @ bread, p.rows.index)
    units = [data.get("stratum", 0 * data.index), data.get("psu", data.index)]
    totals = scores.reindex(data.index, fill_value=0).groupby(units).sum()
    sampled = 1 / 40 * ("fpc" in p.options)
    each = [own.cov() * len(own) * (1 - sampled * len(own)) for _, own in totals.groupby(level=0)]
    return table(estimate, sum(each).to_numpy())


def svycoxph(p: Parts) -> pd.DataFrame:
    """A cluster's influence is how the estimates move with its weights."""
    log_lik, w = partial_likelihood(p), p.w / p.w.mean()
    estimate, bread = maximum(lambda b: log_lik(b, w), whitening(p.x - p.x.mean(axis=0)))

    def influence(rows: pd.DataFrame) -> pd.Series:
        inside = p.rows.index.isin(rows.index)
        both = approx_hess(
            np.append(estimate, 0), lambda u: log_lik(u[:-1], w * (1 + u[-1] * inside)), 1e-3
        )
        return pd.Series(bread @ both[-1, :-1])

    totals = p.rows.groupby(["stratum", "psu"])[["time"]].apply(influence)
    each = [own.cov() * len(own) for _, own in totals.groupby(level=0)]
    return table(estimate, sum(each).to_numpy())


def pool(p: Parts) -> pd.DataFrame | None:
    if p.options["model"] != "glm":
        return None
    sets = np.split(np.arange(len(p.y)), 5)
    fits = [by_deviance(p.x[at], p.y[at], p.w[at], family_of(p.options)) for at in sets]
    estimates, within = np.array([fit[0] for fit in fits]), sum(fit[2] for fit in fits) / 5
    return table(estimates.mean(axis=0), within + (1 + 1 / 5) * np.cov(estimates.T))


def tukey(case: Case, known: pd.DataFrame) -> pd.DataFrame:
    """R integrates the studentized range to 8 digits, and inverts it to about 4."""
    spread = stats.studentized_range(len(case.levels["g"]), known["df"][0])
    margin = spread.ppf(0.95) / np.sqrt(2) * known["std_error"]
    found = {"conf_low": known["estimate"] - margin, "conf_high": known["estimate"] + margin}
    return pd.DataFrame(found).assign(p_value=spread.sf(np.sqrt(2) * known["statistic"].abs()))


def profile(case: Case, known: pd.DataFrame) -> pd.DataFrame:
    """The exact roots, where R interpolates."""
    p, family = Parts(case), family_of(case.options)
    least = family.deviance(p.y, by_deviance(p.x, p.y, p.w, family)[1])

    def excess(value: float, at: int) -> float:
        mu = by_deviance(np.delete(p.x, at, 1), p.y, p.w, family, value * p.x[:, at])[1]
        return family.deviance(p.y, mu) - least - stats.chi2.ppf(0.95, 1)

    def root(at: int, side: int) -> float:
        middle, error = known.loc[at, ["estimate", "std_error"]]
        return optimize.brentq(excess, middle, middle + 4 * side * error, (at,))

    sides = {"conf_low": -1, "conf_high": 1}
    return pd.DataFrame({n: [root(at, side) for at in known.index] for n, side in sides.items()})


ROUTES = {"hurdle": zeroinfl, "clm": polr, "group_lasso": glmnet} | {
    route.__name__: route
    for route in (
        *(glm, glm_nb, zeroinfl, firth, polr, multinom, coxph, clogit, survreg),
        *(rlm, glmnet, geeglm, svyglm, svycoxph, pool),
    )
}


def answer(case: Case, known: pd.DataFrame) -> pd.DataFrame | None:
    """`known` is R's table, for the routes that redo only its last step."""
    with np.errstate(all="ignore"):
        if case.table["options"].get("adjust") == "tukey":
            return tukey(case, known).assign(estimate=known["estimate"])
        if case.table["options"].get("interval") == "profile":
            return profile(case, known).assign(estimate=known["estimate"])
        if case.table != {"call": "coefficients", "options": {}} or case.model not in ROUTES:
            return None
        return ROUTES[case.model](Parts(case))
