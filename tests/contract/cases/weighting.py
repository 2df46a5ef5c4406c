from support import data

import rparity as rp


def _survey():
    return rp.svydesign(data("survey::apiclus1"), ids="dnum", weights="pw")


def _replicated():
    rows = data("survey::apiclus1")
    kept = {f"r{name}": rows["pw"] * (rows["dnum"] != name) for name in rows["dnum"].unique()}
    options = {"repweights": list(kept), "type": "JK1", "scale": 14 / 15}
    design = rp.svrepdesign(rows.assign(**kept), weights="pw", **options)
    return [design, rp.svyglm("api00 ~ ell", design.subset("meals > 20"))]


def _scores():
    men = data("MatchIt::lalonde")
    found = [rp.propensity("treat ~ age + race", men, method) for method in ("weights", "match")]
    return [table for each in found for table in (each.balance(), each.glance(), each.augment())]


def _hazards():
    design = rp.svydesign(data("survival::kidney"), ids="id", weights="age").subset("age > 15")
    return rp.svycoxph("Surv(time, status) ~ sex + disease", design)


ANALYSES = {
    "propensity": _scores,
    "svrepdesign": _replicated,
    "svychisq": lambda: rp.svychisq("awards", "stype", _survey()),
    "svycoxph": _hazards,
    "svyquantile": lambda: rp.svyquantile("api00", _survey(), 0.5, by="awards"),
    "svytable": lambda: rp.svytable("awards", _survey(), by="stype"),
}
