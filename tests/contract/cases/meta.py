from contract.cases import Model
from support import data

import rparity as rp

COUNTS = {"ai": "tpos", "bi": "tneg", "ci": "cpos", "di": "cneg"}
MODELS = [
    Model(
        "rma",
        "metadat::dat.raudenbush1985",
        "yi ~ weeks + setting",
        "weeks",
        ". ~ setting",
        {"variance": "vi", "test": "knha", "measure": "SMD"},
    ),
]


def _other_forms():
    trials = rp.escalc("OR", data("metadat::dat.bcg").head(6), **COUNTS)
    pooled = rp.rma("yi ~ 1", trials, variance="vi")
    rows, known = data("metadat::dat.berkey1998"), {"PD": "v1i", "AL": "v2i"}
    formula = "yi ~ outcome + (outcome | trial)"
    return [
        pooled,
        rp.rma("yi ~ 1", trials, variance="vi", method="MH", counts=COUNTS),
        rp.rma(formula, rows, variance="vi", covariance=known, struct="ID", test="t"),
    ]


ANALYSES = {
    "escalc": lambda: rp.escalc("RR", data("metadat::dat.bcg"), **COUNTS, append=False),
    "rma": _other_forms,
}
