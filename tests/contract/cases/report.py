from support import data

import rparity as rp

ANALYSES = {
    "count_frequencies": lambda: [
        rp.count_frequencies(model("art ~ ment", data("pscl::bioChemists")))
        for model in (rp.glm_nb, rp.hurdle)
    ]
}
