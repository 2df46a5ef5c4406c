"""Awkward but ordinary designs for every model, drawn from a seed."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from differential.families import Family
from differential.generator import outcome, predictors

import rparity as rp
from rparity.requests.catalog import Signature

_COLUMN = re.compile(r"(?<![\w'])[a-z]+(?![\w(']| = )")


@dataclass(frozen=True)
class Design:
    """A model of `x`, `g` and `z`, and perhaps more. `z` is in no interaction.

    The formula and the options name columns as they were drawn, and `names` has any new names. The
    rows are labelled r0, r1 and so on. `new` are rows to predict, of which the last may be in an
    empty cell.
    """

    family: Family
    seed: int
    response: str
    terms: tuple[str, ...]
    ending: str
    options: dict
    data: pd.DataFrame
    new: pd.DataFrame
    names: dict = field(default_factory=dict)
    weights_mean: str = "none"

    def __str__(self):
        return f"{self.family.name}-{self.seed}"

    def name(self, column):
        return self.names.get(column, column)

    def written(self, text):
        """R text, with the columns under their present names."""
        return _COLUMN.sub(lambda m: f"`{self.names[m[0]]}`" if m[0] in self.names else m[0], text)

    @property
    def formula(self):
        return self.written(f"{self.response} ~ {' + '.join(self.terms)}{self.ending}")

    @property
    def has_empty_cell(self):
        return "g:h" in self.terms

    def takes(self, argument):
        function = self.family.function or getattr(rp, self.family.name)
        if self.family.name == "pool":
            function = rp.glm
        elif self.family.name.startswith("svy"):
            function = getattr(rp, self.family.name)
        return argument in Signature.of(function).keys()  # noqa: SIM118  It is no dict.

    def rows(self, which="data"):
        return getattr(self, which).rename(columns=self.names)

    def fit(self):
        options = dict(self.options)
        for key in options.keys() & {"weights", "variance_by"}:
            options[key] = options[key] and self.name(options[key])
        for key in options.keys() & {"ziformula", "subset"}:
            options[key] = options[key] and self.written(options[key])
        return self.family.fit(self.formula, self.rows(), **options)

    def on_both(self, change):
        """With the same `change` to the data and to the new rows."""
        return replace(self, data=change(self.data), new=change(self.new))


def weight_meaning(fit):
    """As the model's record declares it."""
    query = "new_table(measure = fit$weights_mean)"
    return fit.handle.table(query)["measure"][0] if isinstance(fit, rp.FitWithRows) else "none"


def _weights(rng, n):
    """Whole numbers, whole numbers with zeros, or fractions."""
    return rng.choice([rng.integers(1, 4, n), rng.integers(0, 4, n), rng.uniform(0.3, 3, n)])


def draw(family, seed, empty_cell=True):
    """Seeds 0 and 1 have, between them, every feature that the family takes."""
    rng = np.random.default_rng([seed, *family.name.encode()])
    coin = iter((rng.random(20) < 0.45).tolist()) if seed > 1 else iter([seed == 0, seed == 1] * 10)
    has = dict(zip(["weights", "empty cell", "offset", "sum contrasts", "x:g", "x:u",
                    "late entry", "missing values", "logarithm"], coin, strict=False))  # fmt: skip
    n = 180
    data = predictors(rng, n).assign(
        u=rng.normal(size=n),
        site=pd.Categorical(rng.permutation(n) % 15),
        visit=rng.permutation(n).astype(float),
        fold=rng.permutation(n) % 4 + 1,
        clinic=rng.choice(["east", "west"], n),
    )
    data["h"] = pd.Categorical(data["h"])
    data.index = [f"r{at}" for at in range(n)]
    terms = ["x", "g", "z", *["x:g"] * has["x:g"], *["u", "x:u"] * has["x:u"]]
    terms += ["log(income)"] * has["logarithm"]
    if has["empty cell"] and empty_cell:
        data.loc[data["g"] == "c", "h"] = "no"
        terms += ["h", "g:h"]
    eta = 0.6 * data["x"] + 0.5 * (data["g"] == "b") + 0.06 * (data["z"] - 5)
    ending = family.endings[seed % len(family.endings)]
    if family.bar:
        shifts, slopes, gaps = rng.normal(size=(3, 15))[:, data["site"].cat.codes]
        eta += 0.8 * shifts + 0.5 * slopes * data["x"] + 0.8 * gaps * (data["h"] == "yes")
        if seed % 4 == 1:
            ending = " + (h || site)" if has["sum contrasts"] else " + (x || site)"
        elif seed % 4 == 3:
            ending = " + (x || site)"
    options = dict(family.variants[seed % len(family.variants)])
    if "||" in ending:
        options.pop("nagq", None)
    data["y"] = outcome(rng, options.pop("outcome", family.outcome), eta.to_numpy())
    design = Design(family, seed, family.response, (), ending, options, data, data)
    response = family.response
    if family.outcome == "time":
        data["status"] = rng.choice([0.0, 1, 2], n, p=[0.15, 0.7, 0.15])
        if has["late entry"] and family.name == "coxph":
            data["entry"] = np.floor(data["y"] * rng.uniform(0, 0.6, n))
            response = response.replace("Surv(y", "Surv(entry, y")
    if has["offset"] and family.offsets:
        terms += ["offset(log(exposure))"]
    if has["weights"] and design.takes("weights") and family.name != "pool":
        if options.get("method") == "exact":  # It takes no weights.
            options["method"] = "breslow"
        data["w"] = _weights(rng, n) if seed else rng.integers(0, 4, n)
        options["weights"] = "w"
        if family.name == "clogit" and (data["w"] % 1).any():  # It asks for that.
            options["cluster"] = "site"
    if has["sum contrasts"]:
        options["contrasts"] = "sum"
    # What would otherwise follow the order of the rows.
    if options.get("correlation") == "ar1":
        options["time"] = "visit"
    if options.get("corstr") == "ar1":
        data["visit"] = data.groupby("site", observed=True)["visit"].rank()
        options["time"] = "visit"
    if design.takes("foldid"):
        options["foldid"] = "fold"
    new = data.iloc[:40].set_axis([f"new{at}" for at in range(40)])
    new = new.assign(w=1.0) if "w" in new else new.copy()
    new.loc["new39", ["g", "h"]] = ["c", "yes"]
    if has["missing values"] or family.name == "pool":
        for name in ("x", "g"):
            data.loc[rng.random(n) < 0.04, name] = np.nan
    return replace(design, response=response, terms=tuple(terms), new=new)
