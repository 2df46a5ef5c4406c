"""Robust and clustered standard errors."""

import pandas as pd
from support import data

import rparity as rp
from repairs.proof import proves


@proves("unused-clusters", "invariance", reaches="inference")
def unused_cluster_levels(repair, twin=False):
    chicks = data("ChickWeight")
    ids = chicks["Chick"].astype(int)
    chicks["id"] = pd.Categorical(ids, range(1, 51 if twin else 500))
    fit = rp.lm("weight ~ Time", chicks, repair=repair)
    return fit.coefficients(cluster="id")["std_error"]
