from support import data

import rparity as rp

MODELS_BY_NAME = {
    "line": rp.Model(rp.lm, "mpg ~ wt", weights="qsec"),
    "curve": rp.Model(rp.glm, "mpg ~ wt + hp", link="log"),
}
ANALYSES = {"fit_many": lambda: rp.fit_many(MODELS_BY_NAME, data("mtcars"), by="am")}
